//! Generated loop nests, with callers whose arrays overlap. A failure leaves its program in Cargo's `tmp` folder.

use std::path::Path;

use super::generator::Generator;
use super::{Folder, assert_same_lines, expanded, rewritten};
use crate::support::{CLANG, SANITIZED, seeds};

/// The functions in one file.
const BATCH: usize = 10;

pub fn program(seeds: &[u64], marked: bool) -> String {
    let (functions, entries): (String, Vec<_>) = seeds.iter().map(|&seed| Generator::function(seed, marked)).unzip();
    let calls: String = entries.iter().map(|entry| format!("  drive(&(struct kernel){entry});\n")).collect();
    format!("#include \"driver.h\"\n\n{functions}int main(void) {{\n{calls}}}\n")
}

#[test]
fn random_loop_nests_keep_their_results() {
    let (folder, seeds) = (Folder::new(), seeds(20).collect::<Vec<_>>());
    let (mut marked_functions, mut with_new_arrays, mut new_code_ran) = (0, 0, 0);
    for batch in seeds.chunks(BATCH) {
        let marked = batch[0] / BATCH as u64 % 4 != 1;
        let (text, file) =
            (program(batch, marked), Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random{}.c", batch[0])));
        std::fs::write(&file, &text).unwrap();
        let (expected, _) = folder.build(text.as_bytes(), &["gcc", "-w", "-fopenmp"]).run("", 1);
        let (sanitized, other) = ([&["gcc", "-w", "-fopenmp"], &SANITIZED[..]].concat(), batch[0] as usize / BATCH % 2);
        let lenient = [["gcc", CLANG][other], "-w", "-fopenmp", "-O2", "-fwrapv", "-fno-strict-aliasing", "-flto"];
        let flags = [&["--thread-work", "0"][..], &["-O", "--thread-work", "0"]];
        let [plain, optimized] = flags.map(|flags| rewritten(&file, flags).0);
        for (output, compiler, threads) in
            [(&plain, &sanitized[..], &[2][..]), (&optimized, &sanitized, &[1, 2, 7]), (&optimized, &lenient, &[3])]
        {
            let program = folder.build(output, compiler);
            for &threads in threads {
                let (got, ran) = program.run("", threads);
                assert_same_lines(
                    &got,
                    &expected,
                    &format!("{} with {compiler:?} on {threads} threads", file.display()),
                );
                new_code_ran += if std::ptr::eq(output, &plain) { ran.lines().count() } else { 0 };
            }
        }
        if marked {
            marked_functions += batch.len();
            with_new_arrays += expanded(&file).len();
        }
        std::fs::remove_file(file).unwrap();
    }
    println!(
        "{with_new_arrays} of {marked_functions} marked regions expanded; new code ran in {new_code_ran} of {}",
        seeds.len()
    );
    assert!(2 * with_new_arrays >= marked_functions && 2 * new_code_ran >= seeds.len());
}
