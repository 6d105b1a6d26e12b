//! Generated code beside its input, from one iteration to sizes beyond the cache, on one, two and eight threads.
//! Arguments are parts of the kernels' names. The exit status is 1 if any point is slower.

mod common;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use common::{EXACT, is_selected, optimize_c, project, run, time_kernel};

/// Each kernel's arguments, where `N` is the trip count of its free loop and `M` an inner size; the default `N`; and
/// the default and the largest `M`.
const KERNELS: [(&str, &str, u32, [u32; 2]); 14] = [
    ("basis_change", "N 5 M", 500, [150, 700]),
    ("binomial", "N M", 4000, [128, 5000]),
    ("biquad", "N M", 250, [20_000, 200_000]),
    ("blur", "N M", 3000, [3000, 300_000]),
    ("clenshaw", "N M", 200_000, [100, 300_000]),
    ("column", "M N", 15_000, [137, 100_000]),
    ("edit_distance", "N 100 M", 3000, [100, 30_000]),
    ("kmeans", "N 50 M", 20_000, [40, 30_000]),
    ("layernorm", "N M", 6000, [768, 400_000]),
    ("lorenz", "N M", 4000, [1000, 100_000]),
    ("nbody", "N", 3500, [2, 2]),
    ("patch_conv", "N 30 M 32", 100, [16, 1000]),
    ("small_solve", "N M", 30_000, [12, 300]),
    ("thomas", "N M", 20_000, [100, 200_000]),
];
/// A point is slower if it takes this many times as long, and the difference is above [`RESOLUTION`].
const SLOWER: f64 = 1.1;
/// The least seconds for each call that count as more than noise.
const RESOLUTION: f64 = 20e-9;
/// How often a point that seems slower is timed.
const ROUNDS: usize = 10;
/// The least seconds of one timing, which quick calls fill by being repeated.
const BATCH: f64 = 2e-3;

/// The input and the output of the tool, built alike.
fn programs(name: &str, work: &Path) -> [PathBuf; 2] {
    let (headers, output) = (project("tests/kernels"), work.join("output.c"));
    let input = headers.join("speed").join(name).with_extension("c");
    optimize_c(&input, &output);
    [(input, work.join("before")), (output, work.join("after"))].map(|(source, program)| {
        let mut gcc = Command::new("gcc");
        gcc.args(["-O3", "-march=native", "-fopenmp", "-w"]).args(EXACT).arg("-I").arg(&headers);
        run(gcc.arg(source).arg("-o").arg(&program).arg("-lm"));
        program
    })
}

/// The seconds of one call, and the hashes of the arrays.
fn time(program: &Path, sizes: &str, threads: u32, calls: u32) -> (f64, Vec<u8>) {
    let mut command = Command::new(program);
    command.args(sizes.split(' ')).env("OMP_NUM_THREADS", threads.to_string());
    time_kernel(command.env("CALLS", calls.to_string()))
}

fn is_slower([before, after]: [f64; 2]) -> bool {
    after > before * SLOWER && after > before + RESOLUTION
}

/// The best times of both programs.
fn point(programs: &[PathBuf; 2], sizes: &str, threads: u32, calls: u32) -> [f64; 2] {
    let mut best = [f64::MAX; 2];
    for _ in 0..ROUNDS {
        let [before, after] = programs.each_ref().map(|program| time(program, sizes, threads, calls));
        assert_eq!(before.1, after.1, "another result at sizes {sizes}");
        best = [best[0].min(before.0), best[1].min(after.0)];
        if !is_slower(best) {
            break;
        }
    }
    best
}

fn main() -> ExitCode {
    let (work, mut points, mut slower) = (tempfile::tempdir().unwrap(), 0, 0);
    println!("| Kernel | Sizes | ns a call | Gain, 1 thread | 2 threads | 8 threads |\n|---|---|--:|--:|--:|--:|");
    for (name, arguments, default, [usual, largest]) in KERNELS {
        if !is_selected(name) {
            continue;
        }
        let programs = programs(name, work.path());
        let mut inner_sizes = vec![2, 7.min(usual), usual, largest];
        inner_sizes.dedup();
        for (outer, inner) in inner_sizes.iter().flat_map(|&m| [1, 3, 17, 1000, default].map(|n| (n, m))) {
            // Many iterations of the largest size would take minutes and gigabytes.
            if inner > usual && outer > 17 {
                continue;
            }
            let sizes = arguments.replace('N', &outer.to_string()).replace('M', &inner.to_string());
            let calls = (BATCH / time(&programs[0], &sizes, 1, 1).0.max(RESOLUTION)).ceil() as u32;
            let times = [1, 2, 8].map(|threads| point(&programs, &sizes, threads, calls));
            let cell = |it: [f64; 2]| format!("{:.2}x{}", it[0] / it[1], if is_slower(it) { ", slower" } else { "" });
            println!("| {name} | {sizes} | {:.0} | {} |", times[0][0] * 1e9, times.map(cell).join(" | "));
            (points, slower) = (points + times.len(), slower + times.into_iter().filter(|&it| is_slower(it)).count());
        }
    }
    println!("\n{slower} of {points} points are slower");
    ExitCode::from(u8::from(slower > 0))
}
