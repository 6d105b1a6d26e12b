//! Programs that a careless optimizer changes. The first comment of each gives the rule, and a comment
//! `/* build: FLAGS */` the flags that it is compiled with, of which the tool is not told.

use std::process::Command;

use super::{Folder, includes, rewritten};
use crate::support::{CLANG, files, run};

fn compare(build: &[&str]) {
    let (folder, mut changed) = (Folder::new(), 0);
    for file in files("tests/kernels/hazards", "c") {
        let text = std::fs::read_to_string(&file).unwrap();
        let flags = text.split_once("/* build: ").map_or("", |(_, rest)| rest.split_once(" */").unwrap().0);
        let output = rewritten(&file, &["-O", "--thread-work", "0"]).0;
        changed += usize::from(output != text.as_bytes());
        let [expected, got] = [text.as_bytes(), &output].map(|text| {
            let (source, mut compile) = (folder.write("program.c", text), Command::new(build[0]));
            compile.args(&build[1..]).args(["-w", "-ffp-contract=off"]).args(flags.split_whitespace()).args(includes());
            run(compile.arg(&source).arg("-o").arg(source.with_extension("")).arg("-lm"));
            let mut program = Command::new(source.with_extension(""));
            let output = program.env("OMP_NUM_THREADS", "3").env("OMP_WAIT_POLICY", "passive").output().unwrap();
            (output.status.success(), String::from_utf8(output.stdout).unwrap())
        });
        assert!(expected.0 && !expected.1.is_empty(), "{file:?} fails as it is");
        assert_eq!(got, expected, "{file:?} with {build:?}");
    }
    assert!(changed >= 20, "only {changed} programs were changed");
}

#[test]
fn hazards_behave_alike_with_gcc() {
    compare(&["gcc", "-O2", "-fopenmp"]);
}

#[test]
fn hazards_behave_alike_with_clang() {
    compare(&[CLANG, "-O2", "-fopenmp"]);
}
