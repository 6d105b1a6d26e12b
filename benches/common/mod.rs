//! What the benchmarks share: the helpers of the test suite, and the handling of kernels.

#![allow(dead_code, reason = "each benchmark uses only a part")]

#[path = "../../tests/suite/support.rs"]
mod support;

use std::path::Path;
use std::process::Command;

pub use support::*;

/// Installs the compilers that the benchmarks compare with.
pub fn set_up() {
    run(Command::new(project("scripts/setup")).arg("benchmarks"));
}

/// Whether the command line selects a kernel. Each argument is a part of a name, and none selects all kernels.
pub fn is_selected(name: &str) -> bool {
    let mut parts = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).peekable();
    parts.peek().is_none() || parts.any(|part| name.contains(&part))
}

/// Writes the optimized C of a kernel to `output`.
pub fn optimize_c(kernel: &Path, output: &Path) {
    run(tool().arg(kernel).arg("-I").arg(project("tests/kernels")).args(["-O", "--emit", "c", "-o"]).arg(output));
}

/// Runs the program of a kernel. Returns the seconds of one call, and the hashes of its arrays.
pub fn time_kernel(program: &mut Command) -> (f64, Vec<u8>) {
    let output = run(program.env("REPEAT", "3"));
    (String::from_utf8_lossy(&output.stderr).trim().parse().unwrap(), output.stdout)
}
