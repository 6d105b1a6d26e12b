//! The kernels that are meant to get faster, and those that a careless expansion gets wrong.

use super::{Folder, assert_same_lines, expanded, rewritten};
use crate::support::{SANITIZED, files};

/// Compares each kernel of a folder at several sizes, and returns the names of those with no new array.
fn compare(kernels: &str, sizes: &[&str]) -> Vec<String> {
    let (folder, mut unexpanded) = (Folder::new(), Vec::new());
    for kernel in files(kernels, "c") {
        let original = folder.build(&std::fs::read(&kernel).unwrap(), &["gcc", "-w"]);
        let expected: Vec<_> = sizes.iter().map(|sizes| original.run(sizes, 1).0).collect();
        for flags in [&[][..], &["-O"]] {
            let program =
                folder.build(&rewritten(&kernel, flags).0, &[&["gcc", "-w", "-fopenmp"], &SANITIZED[..]].concat());
            for (sizes, expected) in sizes.iter().zip(&expected) {
                assert_same_lines(&program.run(sizes, 3).0, expected, &format!("{kernel:?} with {flags:?} at {sizes}"));
            }
        }
        if expanded(&kernel).is_empty() {
            unexpanded.push(kernel.file_stem().unwrap().to_string_lossy().into_owned());
        }
    }
    unexpanded
}

#[test]
fn speed_kernels_are_expanded_and_keep_their_results() {
    assert_eq!(compare("tests/kernels/speed", &["1 1 1 1", "67 19 9 5", "3 70 2 17"]), [""; 0]);
}

#[test]
fn traps_keep_their_results() {
    let unexpanded = compare("tests/kernels/traps", &["37 21", "0 0", "1 1", "0 5", "5 0", "60 60"]);
    assert!(unexpanded.len() <= 2 && unexpanded.contains(&"early_exit".to_owned()), "{unexpanded:?}");
}
