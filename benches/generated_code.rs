//! The run time of generated code beside gcc, clang and Polly. Arguments are parts of the kernels' paths.

#[path = "../tests/suite/support.rs"]
#[allow(dead_code)]
mod support;

use std::path::Path;
use std::process::Command;

use support::{CLANG, EXACT, files, project, run, tool};

const POLLY: &str =
    "-mllvm -polly -mllvm -polly-only-func=kernel -mllvm -polly-vectorizer=stripmine -mllvm -polly-parallel";
const GRAPHITE: &str = "-floop-nest-optimize -floop-parallelize-all -ftree-parallelize-loops=2";
const PEERS: [(&str, &str, &str); 4] =
    [("gcc", "gcc", ""), ("Graphite", "gcc", GRAPHITE), ("clang", CLANG, ""), ("Polly", CLANG, POLLY)];
const ROUNDS: usize = 3;

fn compiler(name: &str, flags: &str) -> Command {
    let mut command = Command::new(name);
    command
        .args(["-march=native", "-fno-trapping-math", "-w", "-I"])
        .arg(project("tests/kernels"))
        .args(EXACT)
        .args(flags.split_whitespace());
    command
}

/// The hashes of the arrays, and the best time in milliseconds.
fn measure(mut compiler: Command, source: &Path, work: &Path) -> (Vec<u8>, f64) {
    let program = work.join("program");
    run(compiler.args(["-O3", "-fopenmp"]).arg(source).arg("-o").arg(&program).arg("-lm"));
    let round = |_| {
        let output = run(Command::new(&program).env("REPEAT", "3").env("OMP_PROC_BIND", "true"));
        (output.stdout, 1e3 * String::from_utf8_lossy(&output.stderr).trim().parse::<f64>().unwrap())
    };
    (0..ROUNDS).map(round).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
}

/// Prints one row, and returns the speed of both routes as a multiple of the best right peer's.
fn compare(kernel: &Path) -> [f64; 2] {
    let work = tempfile::tempdir().unwrap();
    let (work, file) = (work.path(), |name| work.path().join(name));
    let peers = PEERS.map(|(_, name, flags)| measure(compiler(name, flags), kernel, work));
    run(tool()
        .arg(kernel)
        .arg("-I")
        .arg(project("tests/kernels"))
        .args(["-O", "--emit", "c", "-o"])
        .arg(file("fast.c")));
    run(compiler(CLANG, "-O1 -fno-unroll-loops -S -emit-llvm").arg(kernel).arg("-o").arg(file("input.ll")));
    run(tool().arg(file("input.ll")).args(["-O", "--emit", "llvm", "-o"]).arg(file("fast.ll")));
    let ours =
        [("gcc", "fast.c"), (CLANG, "fast.ll")].map(|(name, source)| measure(compiler(name, ""), &file(source), work));
    let expected = &peers[0].0;
    assert!(ours.iter().all(|(hashes, _)| hashes == expected), "{} gave another result", kernel.display());
    let best = peers.iter().filter(|peer| peer.0 == *expected).map(|peer| peer.1).fold(f64::MAX, f64::min);
    let time =
        |(hashes, time): &(Vec<u8>, f64)| if hashes == expected { format!(" {time:.1} |") } else { " wrong |".into() };
    let times: String = peers.iter().chain(&ours).map(time).collect();
    let gains = ours.map(|(_, time)| best / time);
    println!("| {} |{times} {:.1}x | {:.1}x |", kernel.file_stem().unwrap().display(), gains[0], gains[1]);
    gains
}

fn main() {
    run(Command::new(project("scripts/setup")).arg("benchmarks"));
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for folder in ["tests/kernels/speed", "tests/kernels/held_out"] {
        let mut kernels = files(folder, "c");
        kernels.retain(|kernel| wanted.is_empty() || wanted.iter().any(|part| kernel.to_string_lossy().contains(part)));
        if kernels.is_empty() {
            continue;
        }
        println!(
            "\n| {folder}, ms | {} | `-O`, C | `-O`, IR | Gain, C | Gain, IR |",
            PEERS.map(|peer| peer.0).join(" | ")
        );
        println!("|---|{}", "--:|".repeat(PEERS.len() + 4));
        let gains: Vec<_> = kernels.iter().map(|kernel| compare(kernel)).collect();
        let [c, llvm] =
            [0, 1].map(|route| gains.iter().map(|gain| gain[route].powf(1.0 / gains.len() as f64)).product::<f64>());
        println!("| Geometric mean |{} {c:.1}x | {llvm:.1}x |", " |".repeat(PEERS.len() + 2));
    }
}
