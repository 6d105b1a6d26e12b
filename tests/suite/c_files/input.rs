//! Files as people save them, and files that are wrong or huge.

use std::process::Stdio;

use super::{Folder, expanded, rewritten};
use crate::support::{CLANG, run, tool};

const KERNEL: &str = "#include \"size.h\"
/* Doubles a row. */
void twice(int n, double a[restrict][SIZE]) {
\tdouble t;
#pragma scop
\tfor (int i = 0; i < n; i++) { // each row
\t\tt = a[i][0];
\t\ta[i][1] = 2 * t;
\t}
#pragma endscop
}
";

fn replace(text: &[u8], from: &str, to: &[u8]) -> Vec<u8> {
    str::from_utf8(text).unwrap().split(from).map(str::as_bytes).collect::<Vec<_>>().join(to)
}

#[test]
fn the_way_that_a_file_is_saved_changes_only_those_bytes() {
    let folder = Folder::new();
    folder.write("dossier été/size.h", "\u{feff}#define SIZE 8\r\n");
    let output = |text: &[u8]| rewritten(&folder.write("dossier été/my kernel.C", text), &[]).0;
    let clean = output(KERNEL.as_bytes());
    let mut lines = str::from_utf8(&clean).unwrap().lines();
    assert!(KERNEL.lines().all(|line| lines.any(|kept| kept == line)) && clean.len() > 2 * KERNEL.len());
    type Variant = fn(&[u8]) -> Vec<u8>;
    let variants: [Variant; 5] = [
        |text| ["\u{feff}".as_bytes(), text].concat(),
        |text| replace(text, "\n", b"\r\n"),
        |text| text.trim_ascii_end().to_vec(),
        |text| replace(text, "each row", "chaque rangée".as_bytes()),
        |text| replace(text, "Doubles", b"D\xe9doubles \xff"),
    ];
    for (position, variant) in variants.iter().enumerate() {
        assert!(output(&variant(KERNEL.as_bytes())) == variant(&clean), "variant {position}");
    }
}

#[test]
fn includes_are_found_beside_the_file_and_in_named_folders() {
    let folder = Folder::new();
    let (beside, elsewhere) =
        (folder.write("source/size.h", "#define SIZE 8"), folder.write("size.h", "#error not this one"));
    let (file, here) = (folder.write("source/kernel.c", KERNEL), elsewhere.parent().unwrap());
    let expected = rewritten(&file, &[]).0;
    assert_eq!(
        run(tool().current_dir(here).args(["source/kernel.c", "--emit", "c"]).env("CC", CLANG)).stdout,
        expected
    );
    std::fs::remove_file(&elsewhere).unwrap();
    let mut piped = tool();
    piped.current_dir(here).args(["-", "--format", "c", "--emit", "c", "-I", "source"]);
    assert_eq!(run(piped.stdin(Stdio::from(std::fs::File::open(&file).unwrap()))).stdout, expected);
    std::fs::remove_file(beside).unwrap();
    let output = tool().arg(&file).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && message.contains("size.h") && message.contains("-I"), "{message}");
}

#[test]
fn faults_of_the_whole_file_name_their_line() {
    let folder = Folder::new();
    for (text, compiler, expected) in [
        ("\n\n#error too old\n", "cc", ["too old", ":3"]),
        ("int a;\n#pragma scop\nvoid f(void) {}\n#pragma endscop\n", "cc", ["outside the body", ":2"]),
        ("int a;\n", "no-such-compiler", ["no-such-compiler", "CC"]),
        ("int a;\n", "gcc -m32", ["64 bits", ":1"]),
    ] {
        let output = tool().arg(folder.write("bad.c", text)).env("CC", compiler).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && expected.iter().all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn a_function_past_a_limit_is_left_alone_and_the_next_is_not() {
    let nested = |open: &str, middle: &str, close: &str, depth| open.repeat(depth) + middle + &close.repeat(depth);
    let folder = Folder::new();
    for (statement, cause) in [
        (nested("(", "n", ")", 5_000), "brackets"),
        (nested("{", "", "}", 5_000), "brackets"),
        (nested("-", "n", "", 30_000), "tokens"),
        (nested("if (n) n++; else ", "", "", 5_000), "tokens"),
        (nested("struct { ", "int a;", "} a;", 40), "types"),
        (nested("sizeof(int[", "1", "])", 40), "types"),
        (nested("__typeof__(", "int", ")", 40) + " a", "types"),
        (format!("int {}", nested("(*", "a", ")", 40)), "types"),
        ("n = = 1".to_owned(), "syntax error at `=`"),
    ] {
        let kernel =
            |name, first| format!("void {name}(int n, double *a) {{ {first}; for (int i = 0; i < n; i++) *a = i; }}\n");
        let file = folder.write("deep.c", kernel("deep", statement) + &kernel("plain", String::new()));
        let (_, remarks) = rewritten(&file, &[]);
        assert!(remarks.contains(cause), "{cause}: {:.300}", remarks);
        assert_eq!(expanded(&file), ["plain"]);
    }
}

#[test]
fn a_file_that_is_cut_short_is_no_crash() {
    let folder = Folder::new();
    folder.write("size.h", "#define SIZE 8");
    for end in (0..KERNEL.len()).step_by(7) {
        let output = tool().arg(folder.write("cut.c", &KERNEL[..end])).args(["--emit", "c"]).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(0 | 1)) && !message.contains("panicked"), "{end}: {message}");
    }
}

#[test]
fn a_long_table_is_read_but_not_counted() {
    let (folder, rows) = (Folder::new(), "{1, -2.5, 'c'},\n".repeat(20_000));
    let text = format!(
        "#include \"case.h\"\nstatic const double table[][3] = {{{rows}}};\nstatic void kernel(int n) {{
           const double own[] = {{{}}};
           double t;
           for (int i = 0; i < n; i++) {{ /*original*/ t = table[9000 + i][1]; out[i][0] = t * __LINE__; }}
           for (int i = 0; i < n; i++) t = own[i], out[i][1] = t * sizeof own;
         }}\nint main(void) {{ expect_new(kernel(5)); }}\n",
        "7, ".repeat(10_000)
    );
    let output = rewritten(&folder.write("table.c", &text), &["--thread-work", "0"]).0;
    let [expected, got] = [text.as_bytes(), &output].map(|text| folder.build(text, &["gcc"]).run("", 1));
    assert_eq!(got, (expected.0, String::new()));
}
