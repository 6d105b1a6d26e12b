//! LLVM IR in, LLVM IR out.

mod reading;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{CLANG, EXACT, project, stdout};

/// A file in `inputs`.
fn input(name: &str) -> PathBuf {
    project("tests/suite/llvm_modules/inputs").join(name)
}

/// What clang makes of a C or C++ file.
fn clang_ir(source: &Path, flags: &[&str]) -> String {
    let mut clang = Command::new(CLANG);
    clang
        .args(EXACT)
        .args(["-w", "-fno-unroll-loops", "-S", "-emit-llvm", "-o", "-", "-I"])
        .arg(project("tests/kernels"));
    stdout(clang.args(flags).arg(source))
}

/// What rustc makes of a file.
fn rustc_ir(source: &Path, flags: &[&str]) -> String {
    stdout(Command::new("rustc").args(["--edition=2021", "--emit=llvm-ir", "-o", "-"]).args(flags).arg(source))
}
