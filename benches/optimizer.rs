//! The time of the optimizer itself, as a library and as a command, beside what Polly adds to `clang -O3`.

mod common;

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use common::{CLANG, files, project, run, set_up, tool};
use scop_expand::frontend::ron;
use scop_expand::{expand, schedule};

/// The least time of several runs, in milliseconds.
fn time<T>(mut work: impl FnMut() -> T) -> f64 {
    let (start, mut best) = (Instant::now(), f64::MAX);
    for _ in (0..20).take_while(|&round| round < 2 || start.elapsed().as_secs_f64() < 0.5) {
        let start = Instant::now();
        std::hint::black_box(work());
        best = best.min(1e3 * start.elapsed().as_secs_f64());
    }
    best
}

/// One region of `count` nests that reuse two arrays.
fn nests(count: usize) -> String {
    let nest = |k| {
        format!(
            "for (int i = 0; i < n; i++) {{\n  for (int j = 0; j < n; j++) T[j] = A[i][j] + {k};\n  \
             for (int j = 0; j < n; j++) A[i][j] = T[n - 1 - j] * 0.5;\n}}\n"
        )
    };
    let body: String = (0..count).map(nest).collect();
    format!(
        "void kernel(int n, double A[restrict n][n], double T[restrict n]) {{\n#pragma scop\n{body}#pragma endscop\n}}\n"
    )
}

/// `count` functions, each with a nest that gets threads and lanes.
fn functions(count: usize) -> String {
    let function = |k| {
        format!(
            "void f{k}(int n, int m, double *restrict a, double *restrict b) {{\n  for (int i = 0; i < n; i++) {{\n    \
             double t = {k};\n    for (int j = 0; j < m; j++) t = t * a[i] + j;\n    b[i] = t;\n  }}\n}}\n"
        )
    };
    (0..count).map(function).collect()
}

/// Prints the times of the command on one file, and the time that Polly adds to its compilation.
fn command_row(name: &str, file: &Path, with_polly: bool) {
    let language = if file.extension().is_some_and(|extension| extension == "ll") { "llvm" } else { "c" };
    let ours = |flags: &[&str]| time(|| run(tool().arg(file).arg("-I").arg(project("tests/kernels")).args(flags)));
    let clang = |flags: &[&str]| {
        time(|| {
            run(Command::new(CLANG)
                .args(["-O3", "-S", "-o", "-", "-I"])
                .arg(project("tests/kernels"))
                .args(flags)
                .arg(file))
        })
    };
    let polly =
        with_polly.then(|| format!("{:.0}", clang(&["-mllvm", "-polly", "-mllvm", "-polly-parallel"]) - clang(&[])));
    println!(
        "| {name} | {:.0} | {:.0} | {} |",
        ours(&[]),
        ours(&["-O", "--emit", language]),
        polly.unwrap_or_default()
    );
}

fn main() {
    set_up();
    println!("| Library, ms | `ron::parse` | `expand` | `optimize` |\n|---|--:|--:|--:|");
    for file in files("examples/regions", "ron") {
        let text = std::fs::read_to_string(&file).unwrap();
        let scop = ron::parse(&text).unwrap().scop;
        let expanded = || expand(&scop, &Default::default()).unwrap();
        let expansion = expanded();
        let times =
            [time(|| ron::parse(&text)), time(expanded), time(|| schedule::optimize(&expansion, &Default::default()))];
        println!(
            "| {} | {} |",
            file.file_stem().unwrap().display(),
            times.map(|time| format!("{time:.2}")).join(" | ")
        );
    }
    println!("\n| Command, ms | Report | `-O` with code | Polly adds to `clang -O3` |\n|---|--:|--:|--:|");
    for file in files("tests/kernels/speed", "c") {
        command_row(&file.file_stem().unwrap().to_string_lossy(), &file, true);
    }
    let work = tempfile::tempdir().unwrap();
    for count in [10, 100, 1000] {
        let file = work.path().join("nests.c");
        std::fs::write(&file, nests(count)).unwrap();
        command_row(&format!("{count} nests in one region"), &file, count <= 10);
    }
    let (source, module) = (work.path().join("functions.c"), work.path().join("functions.ll"));
    std::fs::write(&source, functions(2000)).unwrap();
    run(Command::new(CLANG).args(["-O1", "-S", "-emit-llvm", "-o"]).arg(&module).arg(&source));
    command_row("2000 functions in C", &source, false);
    command_row("2000 functions in LLVM IR", &module, false);
}
