//! Programs that a careless optimizer changes. The first comment of each gives the rule, and a comment
//! `/* build: FLAGS */` the flags that it is compiled with, of which the tool is not told.

use std::process::Command;

use super::{Folder, includes, rewritten};
use crate::support::{CLANG, files, run};

#[test]
fn hazards_behave_as_their_originals_do() {
    let (folder, mut changed) = (Folder::new(), 0);
    for file in files("tests/kernels/hazards", "c") {
        let text = std::fs::read_to_string(&file).unwrap();
        let flags = text.split_once("/* build: ").map_or("", |(_, rest)| rest.split_once(" */").unwrap().0);
        let output = rewritten(&file, &["-O", "--thread-work", "0"]).0;
        if output == text.as_bytes() {
            continue;
        }
        changed += 1;
        for compiler in ["gcc", CLANG] {
            let [expected, got] = [text.as_bytes(), &output].map(|text| behaviour(&folder, text, compiler, flags));
            assert!(expected.0 && !expected.1.is_empty(), "{file:?} fails as it is");
            assert_eq!(got, expected, "{file:?} with {compiler}");
        }
    }
    assert!(changed >= 20, "only {changed} programs were changed");
}

/// Whether a program succeeds, and what it prints.
fn behaviour(folder: &Folder, text: &[u8], compiler: &str, flags: &str) -> (bool, String) {
    let (source, mut compile) = (folder.write("program.c", text), Command::new(compiler));
    compile.args(["-O2", "-fopenmp", "-w", "-ffp-contract=off"]).args(flags.split_whitespace()).args(includes());
    run(compile.arg(&source).arg("-o").arg(source.with_extension("")).arg("-lm"));
    let mut program = Command::new(source.with_extension(""));
    let output = program.env("OMP_NUM_THREADS", "3").env("OMP_WAIT_POLICY", "passive").output().unwrap();
    (output.status.success(), String::from_utf8(output.stdout).unwrap())
}
