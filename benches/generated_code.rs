//! The run time of generated code beside gcc, clang and Polly. Arguments are parts of the kernels' paths.

mod common;

use std::path::{Path, PathBuf};
use std::process::Command;

use common::{CLANG, EXACT, files, is_selected, optimize_c, project, run, set_up, time_kernel, tool};

const POLLY: &str =
    "-mllvm -polly -mllvm -polly-only-func=kernel -mllvm -polly-vectorizer=stripmine -mllvm -polly-parallel";
const GRAPHITE: &str = "-floop-nest-optimize -floop-parallelize-all -ftree-parallelize-loops=2";
const TUNED: &str = "-O3 -march=native";
/// The name, the compiler and the further flags of each build that ours are compared with.
const PEERS: [(&str, &str, &str); 4] =
    [("gcc", "gcc", ""), ("Graphite", "gcc", GRAPHITE), ("clang", CLANG, ""), ("Polly", CLANG, POLLY)];
/// Each round runs every program, so that a busy spell of the machine spoils no one program's time.
const ROUNDS: usize = 3;
const FOLDERS: [&str; 6] = ["speed", "held_out", "irregular", "studied/irregular", "carried", "studied/carried"];

fn compiler(name: &str, flags: &str) -> Command {
    let mut command = Command::new(name);
    command
        .args(["-fno-trapping-math", "-w", "-I"])
        .arg(project("tests/kernels"))
        .args(EXACT)
        .args(flags.split_whitespace());
    command
}

struct Program {
    path: PathBuf,
    /// The hashes of its arrays, by which results are compared.
    hashes: Vec<u8>,
    /// The best time so far, in milliseconds.
    time: f64,
}

impl Program {
    fn build(mut compiler: Command, source: &Path, path: PathBuf) -> Program {
        run(compiler.arg("-fopenmp").arg(source).arg("-o").arg(&path).arg("-lm"));
        Program { path, hashes: Vec::new(), time: f64::MAX }
    }

    fn measure(&mut self) {
        let (seconds, hashes) = time_kernel(Command::new(&self.path).env("OMP_PROC_BIND", "true"));
        (self.time, self.hashes) = (self.time.min(1e3 * seconds), hashes);
    }
}

/// The builds of the peers, then ours: the C by both compilers, the IR, and the C with no tuning.
fn programs(kernel: &Path, work: &Path) -> Vec<Program> {
    let file = |name: &str| work.join(kernel.file_stem().unwrap()).with_extension(name);
    let peers = PEERS
        .map(|(peer, name, flags)| Program::build(compiler(name, &format!("{TUNED} {flags}")), kernel, file(peer)));
    optimize_c(kernel, &file("c"));
    run(compiler(CLANG, "-O1 -march=native -fno-unroll-loops -S -emit-llvm")
        .arg(kernel)
        .arg("-o")
        .arg(file("input.ll")));
    run(tool().arg(file("input.ll")).args(["-O", "--emit", "llvm", "-o"]).arg(file("ll")));
    let ours =
        [("gcc", TUNED, "c"), (CLANG, TUNED, "c"), (CLANG, TUNED, "ll"), ("gcc", "-O2", "c")].into_iter().enumerate();
    let ours = ours.map(|(id, (name, flags, route))| {
        Program::build(compiler(name, flags), &file(route), file(&format!("ours{id}")))
    });
    peers.into_iter().chain(ours).collect()
}

/// Prints one row, and returns the speed of the C, the IR and the plain build as a multiple of the best right peer's.
fn compare(kernel: &Path, programs: &[Program]) -> [f64; 3] {
    let (peers, ours) = programs.split_at(PEERS.len());
    let is_right = |program: &Program| program.hashes == peers[0].hashes;
    assert!(ours.iter().all(is_right), "{} gave another result", kernel.display());
    let best = peers.iter().filter(|peer| is_right(peer)).map(|peer| peer.time).fold(f64::MAX, f64::min);
    let gains = [ours[0].time.min(ours[1].time), ours[2].time, ours[3].time].map(|time| best / time);
    println!("| {} | {best:.1} |{}", kernel.file_stem().unwrap().display(), cells(gains));
    gains
}

fn cells(gains: [f64; 3]) -> String {
    gains.map(|gain| format!(" {gain:.1}x |")).concat()
}

fn main() {
    set_up();
    for folder in FOLDERS {
        let mut kernels = files(&format!("tests/kernels/{folder}"), "c");
        kernels.retain(|kernel| is_selected(&kernel.to_string_lossy()));
        if kernels.is_empty() {
            continue;
        }
        println!("\n| {folder} | Best peer, ms | C | IR | C, `gcc -O2` |\n|---|--:|--:|--:|--:|");
        let work = tempfile::tempdir().unwrap();
        let mut built: Vec<_> = kernels.iter().map(|kernel| programs(kernel, work.path())).collect();
        (0..ROUNDS).for_each(|_| built.iter_mut().flatten().for_each(Program::measure));
        let gains: Vec<_> = kernels.iter().zip(&built).map(|(kernel, programs)| compare(kernel, programs)).collect();
        let mean = |build: usize| gains.iter().map(|gain| gain[build].powf(1.0 / gains.len() as f64)).product();
        println!("| Geometric mean | |{}", cells([0, 1, 2].map(mean)));
    }
}
