//! The C in the bodies of RON statements.

use super::{Folder, rewritten};
use crate::support::{SANITIZED, tool};

fn region(body: &str) -> String {
    format!(
        r##"Scop(name: "f", parameters: ["N"], arrays: [
            (name: "grid", element: F64, sizes: [8, 8]), (name: "slot", element: I32, sizes: [8]), (name: "total", element: U8),
        ], statements: [(domain: "{{ S[i] : 0 <= i < 8 }}", schedule: "{{ S[i] -> [i] }}", body: r#"{body}"#)])"##
    )
}

#[test]
fn a_body_means_what_it_does_in_c() {
    let body = "int k = 0, old; /* never mind */ uint8_t small = 250; bool odd = i % 2; // nor this
        grid[i][0] = grid[i][1] = total += small + 9;
        old = slot[slot[i] % 8]++, slot[i] > 3 && (k = 2);
        if (odd || grid[i][2] < 0) { float k = 0.1f; grid[i][2] -= k * N; } else grid[i][3] = odd ? ++k : k--;
        grid[i][4] = (size_t)-1 / 2 > k ? abs(old - 5) : sqrtf(k) + sizeof(long);
        grid[i][5] = (old < k ? old : k) + (slot[i] - 4u > 1) - !total;";
    let folder = Folder::new();
    let (function, _) = rewritten(&folder.write("f.ron", region(body)), &[]);
    let main = format!(
        "#include <math.h>\n#include <stdbool.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>
        struct state {{ double grid[8][8]; int slot[8]; uint8_t total; }} ours = {{.slot = {{3, 1, 4, 1, 5, 9, 2, 6}}}}, theirs;
        int main(void) {{
          memcpy(&theirs, &ours, sizeof ours);
          int ran = f(5, (void *)ours.grid, (void *)ours.slot, &ours.total), *slot = theirs.slot;
          double (*grid)[8] = theirs.grid;
          uint8_t total = 0;
          for (long i = 0, N = 5; i < 8; i++) {{ {body} }}
          theirs.total = total;
          printf(\"%d %d\", ran, memcmp(&ours, &theirs, sizeof ours));
        }}"
    );
    let program = folder.build(&[function, main.into_bytes()].concat(), &[&["gcc", "-w"], &SANITIZED[..]].concat());
    assert_eq!(program.run("", 1).0, "1 0");
}

#[test]
fn a_bad_body_is_refused_with_its_cause() {
    let folder = Folder::new();
    for (body, cause) in [
        ("totl = 1;", "unknown name `totl`; did you mean `total`?"),
        ("grid[i] = 1;", "`grid` takes 2 subscripts"),
        ("total = grid[i] * 2;", "`grid` takes 2 subscripts"),
        ("total = slot[i][0];", "`slot` takes 1 subscript"),
        ("total[0] = 1;", "`total` is a scalar"),
        ("for (;;) total++;", "a loop"),
        ("return;", "a jump"),
        ("i++;", "the iterator `i`"),
        ("N = 2;", "the parameter `N`"),
        ("total = rand();", "`rand`"),
        ("total = pow(2);", "takes 2"),
        ("total = grid[i][0] % 2;", "an integer is needed"),
        ("double row[4];", "`row`"),
        ("total = 1", "`;`"),
        ("total = 1; } void g(void) {", "syntax error"),
        ("total = 99999999999999999999;", "too large"),
        (&format!("total = {}1{};", "(".repeat(300), ")".repeat(300)), "nest"),
    ] {
        let output = tool().arg(folder.write("bad.ron", region(body))).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && message.contains(cause), "{body}: {message}");
    }
}
