//! The manners of the command: bad input, files as people save them, output files and repeatability.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, symlink};
use std::process::{Output, Stdio};

use crate::support::{files, project, run, stdout, tool};

const REGION: &str = r#"Scop(
    name: "sums",
    parameters: ["N"],
    arrays: [
        (name: "A", element: F64, sizes: ["N"]),
        (name: "t", kind: Value, element: F64),
    ],
    statements: [
        (
            domain: "{ S[i] : 0 <= i < N }",
            schedule: "{ S[i] -> [i] }",
            body: "t = A[i]; A[i] = t * t;",
        ),
    ],
)
"#;

fn with_input(input: &[u8], arguments: &[&str]) -> Output {
    let mut child = tool()
        .arg("-")
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A usage error comes before the input is read.
    let _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap()
}

#[track_caller]
fn assert_fails(output: &Output, status: i32, parts: &[&str]) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{message}");
    assert!(
        output.stdout.is_empty() && !message.contains('\x1b') && parts.iter().all(|part| message.contains(part)),
        "{message}"
    );
}

#[test]
fn bad_input_gets_its_line_an_excerpt_and_the_cause() {
    let [open, close] = ["(", ")"].map(|bracket| bracket.repeat(100_000));
    let cases = [
        ("sizes: [\"N\"])", "sizes: [\"N\"", 6, "xpected"),
        ("kind: Value", "knd: Value", 6, "did you mean `kind`?"),
        ("t = A[i];", "t = B[i];", 12, "`B`"),
        ("t = A[i];", "t = A[i][0];", 12, "takes 1 subscript"),
        ("0 <= i < N", "0 <= i", 10, "unbounded"),
        ("0 <= i < N", "0 <= i < M", 10, "`M` is neither"),
        ("0 <= i < N", "0 <= i < N * N", 10, "affine"),
        ("0 <= i < N }", "0 <= i < N } }", 10, "braces"),
        ("0 <= i < N", "0 <= i \\0 < N", 10, "NUL"),
        ("0 <= i < N", &format!("0 <= {open}i{close} < N"), 10, "nested"),
        ("0 <= i < N", &format!("0 <= {}i < N", "-".repeat(100_000)), 10, "nested"),
        ("t * t", &format!("{open}t{close}"), 12, "deep"),
        ("-> [i]", "-> [0]", 11, "same time"),
        ("S[i] -> [i]", "T[i] -> [i]", 11, "must start at `S[i]`"),
        ("\"sums\"", &"[".repeat(100_000), 2, "limit"),
    ];
    for (good, bad, line, cause) in cases {
        let output = with_input(REGION.replace(good, bad).as_bytes(), &["--format", "ron"]);
        assert_fails(&output, 1, &[&format!("<stdin>:{line}:"), &format!("{line} | "), cause]);
    }
    assert_fails(&with_input(b"", &["--format", "ron"]), 1, &["<stdin>:1"]);
    assert_fails(&with_input(b"{\n\"name\": 1 }", &["--format", "jscop"]), 1, &["<stdin>:2", "expected a string"]);
    let bare = std::fs::read(project("examples/regions/may_write.ron")).unwrap();
    assert_fails(&with_input(&bare, &["--format", "ron", "--emit", "c"]), 1, &["<stdin>:11", "no body"]);
}

#[test]
fn bad_usage_exits_with_2() {
    assert_fails(&with_input(b"", &[]), 2, &["--format"]);
    assert_fails(&with_input(REGION.as_bytes(), &["--format", "ron", "--only", "a"]), 2, &["did you mean `A`?"]);
    assert_fails(
        &with_input(REGION.as_bytes(), &["--format", "ron", "--check", "--set", "M=1"]),
        2,
        &["did you mean `N`?"],
    );
    assert_fails(&tool().arg("absent.ron").output().unwrap(), 1, &["cannot read absent.ron"]);
}

#[test]
fn only_and_keep_choose_arrays() {
    let report =
        |option| String::from_utf8(with_input(REGION.as_bytes(), &["--format", "ron", option, "t"]).stdout).unwrap();
    assert!(report("--only").contains("t_S_expanded[N];") && !report("--only").contains("A_S_expanded"));
    assert!(report("--keep").contains("A_S_expanded[N];") && report("--keep").contains("t: not expanded, as asked"));
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let folder = tempfile::Builder::new().prefix("with space é").tempdir().unwrap();
    let report = |name: &str, bytes: &[u8]| {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        stdout(tool().arg(folder.path().join(name)).args(["--emit", "json"]))
    };
    let jscop = r#"{ "name": "r", "context": "{ : }",
        "statements": [{ "domain": "{ S[i] : 0 <= i < 9 }", "schedule": "{ S[i] -> [i] }",
            "accesses": [{ "kind": "write", "relation": "{ S[i] -> t[] }" }] }] }
"#;
    for (clean, extension) in [(REGION, "ron"), (jscop, "jscop")] {
        let saved = format!("\u{feff}{}", clean.trim_end().replace("    ", "\t").replace('\n', "\r\n"));
        let expected = report(&format!("clean.{extension}"), clean.as_bytes());
        assert_eq!(report(&format!("saved.{}", extension.to_uppercase()), saved.as_bytes()), expected);
    }
    let latin1 = [REGION.as_bytes(), b"// caf\xe9"].concat();
    assert_eq!(report("latin1.ron", &latin1), report("clean.ron", REGION.as_bytes()));
}

#[test]
fn a_failed_run_leaves_the_output_file_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.c");
    std::fs::write(&out, "old").unwrap();
    let arguments = ["--format", "ron", "--emit", "c", "-o", out.to_str().unwrap()];
    assert_fails(&with_input(b"Scop(", &arguments), 1, &[]);
    assert_eq!(std::fs::read_to_string(&out).unwrap(), "old");
    assert!(with_input(REGION.as_bytes(), &arguments).status.success());
    assert!(std::fs::read_to_string(&out).unwrap().contains("int sums("));
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert!(run(tool().arg(project("examples/regions/phi_chain.ron")).stdout(writer)).stderr.is_empty());
}

#[test]
fn output_depends_on_neither_the_run_nor_the_threads_nor_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    let function = |k| {
        format!(
            "void f{k}(int n, double *a, double *b) {{ double t; for (int i = 0; i < n; i++) {{ t = {k}; for (int j = 0; j < n; j++) t = t * a[i] + j; b[i] = t; }} }}\n"
        )
    };
    let many = folder.path().join("many.c");
    std::fs::write(&many, (0..6).map(function).collect::<String>()).unwrap();
    for (file, emit) in [
        (&many, "report"),
        (&many, "json"),
        (&many, "c"),
        (&many, "ron"),
        (&files("examples/regions", "ron")[1], "llvm"),
    ] {
        let output = |jobs, cwd: &std::path::Path| {
            stdout(tool().current_dir(cwd).arg(file).args(["-O", "--emit", emit, "--jobs", jobs]))
        };
        assert_eq!(output("1", folder.path()), output("4", &project("")));
    }
}

#[test]
fn the_version_names_the_build_of_isl_and_completions_name_the_options() {
    assert!(stdout(tool().arg("--version")).contains("IMath-32"));
    assert!(stdout(tool().args(["--completions", "bash"])).contains("--max-memory"));
}

#[test]
fn a_remainder_that_isl_cannot_coalesce_is_still_expanded() {
    let source =
        "void f(unsigned u, double *b, long w) { for (unsigned long i = 0; i < u; i++) b[((int)i + -1) % 3] = w; }";
    let output = with_input(source.as_bytes(), &["--format", "c", "--emit", "c", "--check"]);
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("_expanded"));
}

const KERNEL: &str = "#include \"my sizes.h\"
void sums(double *restrict a, double *restrict b) {
  for (int i = 0; i < N; i++) { double t = a[i]; b[i] = t * t; }
}
";

/// A folder with `k.c`, which includes `my sizes.h`.
fn with_kernel() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.c"), KERNEL).unwrap();
    std::fs::write(folder.path().join("my sizes.h"), "#ifndef N\n#define N 1000\n#endif\n").unwrap();
    folder
}

#[test]
fn no_output_replaces_an_input_under_any_name() {
    let folder = with_kernel();
    let path = |name: &str| folder.path().join(name);
    symlink("k.c", path("soft.c")).unwrap();
    std::fs::hard_link(path("k.c"), path("hard.c")).unwrap();
    for name in ["k.c", "./k.c", "soft.c", "hard.c", "my sizes.h"] {
        for option in [&["-o"][..], &["--report"], &["-o", "out.c", "-MD", "-MF"]] {
            let output = tool().current_dir(&folder).arg("k.c").args(option).arg(name).output().unwrap();
            assert_fails(&output, 2, &["would replace the input"]);
        }
    }
    let mut redirected = tool();
    redirected.current_dir(&folder).args(["-", "--format", "c", "-o", "k.c"]).stdin(File::open(path("k.c")).unwrap());
    assert_fails(&redirected.output().unwrap(), 2, &["would replace the input"]);
    assert_eq!(std::fs::read_to_string(path("k.c")).unwrap(), KERNEL);
}

#[test]
fn output_goes_through_a_dangling_link_and_after_what_a_log_holds() {
    let folder = with_kernel();
    let path = |name: &str| folder.path().join(name);
    symlink("target.txt", path("link")).unwrap();
    run(tool().current_dir(&folder).args(["k.c", "-o", "link"]));
    assert!(path("link").is_symlink() && path("target.txt").metadata().unwrap().mode() & 0o111 == 0);

    std::fs::write(path("log"), "earlier\n").unwrap();
    let log = File::options().append(true).open(path("log")).unwrap();
    run(tool().current_dir(&folder).args(["k.c", "-o", "/dev/stdout"]).stdout(log));
    let [log, report] = ["log", "target.txt"].map(|name| std::fs::read_to_string(path(name)).unwrap());
    assert!(report.contains("Region sums") && log == format!("earlier\n{report}"));
}

#[test]
fn a_log_that_cannot_be_written_is_no_error() {
    let (reader, closed) = std::io::pipe().unwrap();
    drop(reader);
    for log in [Stdio::from(closed), File::create("/dev/full").unwrap().into()] {
        assert!(
            stdout(tool().arg(project("examples/regions/phi_chain.ron")).arg("-vv").stderr(log)).contains("Region")
        );
    }
}

#[test]
fn compiler_flags_are_taken_as_cc_takes_them() {
    let folder = with_kernel();
    let json = |flags: &str| stdout(tool().current_dir(&folder).args(["k.c", "--emit", "json"]).args(flags.split(' ')));
    std::fs::write(folder.path().join("first.h"), "#define N 77\n").unwrap();
    assert!(json("-std=c11 -isystem . -include first.h -fwrapv -Wall -g").contains("<= 76"));
    assert!(json("-DN=55 -UN").contains("<= 999") && json("-U N -D N=55").contains("<= 54"));
    assert_eq!(json("-O3 -march=x86-64-v2"), json("-O --target x86-64-v2"));
    assert_fails(&tool().args(["k.c", "--target", "z80"]).output().unwrap(), 2, &["`z80` is no known processor"]);

    json("-o k.json --report again.json -MD -MF rule");
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(read("rule").starts_with("k.json: k.c") && read("rule").contains("my\\ sizes.h"));
    assert_eq!(read("again.json"), read("k.json"));
}

#[test]
fn a_proof_that_does_not_finish_exits_with_3() {
    let check = |budget| with_input(REGION.as_bytes(), &["--format", "ron", "--check", "--budget", budget]);
    let (unfinished, finished) = (check("1"), check("0"));
    assert_eq!((unfinished.status.code(), finished.status.code()), (Some(3), Some(0)));
    assert!(!unfinished.stdout.is_empty() && String::from_utf8_lossy(&unfinished.stderr).contains("NOT proved"));
}
