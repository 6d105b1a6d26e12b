//! Compiles the code of many regions into one program, runs it, and compares it with the interpreter.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use scop_expand::arith::Constant;
use scop_expand::check::{Data, Memory, Sizes};
use scop_expand::scop::{ArrayId, Scop};
use tempfile::TempDir;

use super::Case;
use super::replay::extents;
use crate::support::{CLANG, EXACT, SANITIZED, project, run, tool};

const WARNINGS: [&str; 4] = ["-std=c99", "-Wall", "-Wextra", "-Werror"];

/// A folder in which regions, which start as `regions.ron`, are translated and compiled together.
pub struct Batch(TempDir);

impl Batch {
    pub fn new(cases: &[Case]) -> Batch {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("regions.ron"), cases.iter().map(|case| &*case.text).collect::<String>()).unwrap();
        fs::write(folder.path().join("calls.h"), calls(cases)).unwrap();
        Batch(folder)
    }

    /// Runs the tool. The extension of `output` gives its language. Returns what it wrote.
    pub fn translate(&self, input: &str, output: &str, flags: &[&str]) -> String {
        let language = if output.ends_with(".c") { "c" } else { "llvm" };
        run(tool().current_dir(&self.0).args([input, "--emit", language, "-o", output]).args(flags));
        fs::read_to_string(self.0.path().join(output)).unwrap()
    }

    pub fn compiler(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.current_dir(&self.0).args(EXACT).args(["-I", "."]);
        command
    }

    /// The program of a C file, under the sanitizers. No compiler may warn about the file.
    pub fn link_c(&self, file: &str) -> PathBuf {
        for (name, threads) in [(CLANG, "-fopenmp"), (CLANG, "-fno-openmp"), ("gcc", "-fno-openmp")] {
            run(self.compiler(name).args(WARNINGS).args([threads, "-fsyntax-only", file]));
        }
        self.link(self.compiler("gcc").args(WARNINGS).args(SANITIZED), file)
    }

    /// The program of an LLVM module, which must pass the verifier.
    pub fn link_llvm(&self, file: &str) -> PathBuf {
        run(Command::new("opt-22").current_dir(&self.0).args(["-passes=verify", "-disable-output", file]));
        self.link(self.compiler(CLANG).arg("-O2"), file)
    }

    fn link(&self, compiler: &mut Command, file: &str) -> PathBuf {
        let program = self.0.path().join(file.replace('.', "_"));
        let driver = project("tests/suite/random_regions/driver.c");
        run(compiler.arg(driver).args(["-fopenmp", file, "-lm", "-o"]).arg(&program));
        program
    }
}

/// The `call` of the driver.
fn calls(regions: &[Case]) -> String {
    let (mut declarations, mut cases) = (String::new(), String::new());
    for (number, Case { scop, .. }) in regions.iter().enumerate() {
        let parameters = ["n", "m"].iter().take(scop.parameters.len()).map(|name| ("int64_t", name.to_string()));
        let arrays = (0..scop.arrays.len()).map(|id| ("void *", format!("arrays[{id}]")));
        let (types, arguments): (Vec<_>, Vec<_>) = parameters.chain(arrays).unzip();
        declarations += &format!("int {}({});\n", scop.name, types.join(", "));
        cases += &format!("  if (function == {number}) return {}({});\n", scop.name, arguments.join(", "));
    }
    let head = "static int call(int64_t function, int64_t n, int64_t m, void **arrays)";
    format!("{declarations}{head} {{\n{cases}  (void)n, (void)m;\n  abort();\n}}\n")
}

/// One run of one function, and what it must leave.
pub struct Call {
    description: String,
    request: Vec<u8>,
    /// For each array: its name, the bytes of a cell, and what each cell must end with, in memory order.
    arrays: Vec<(String, usize, Vec<Option<Constant>>)>,
}

/// The cells of an array in memory order.
fn cells(scop: &Scop, array: ArrayId, sizes: &Sizes) -> Vec<Vec<i64>> {
    let extend = |cells: Vec<Vec<i64>>, extent: i64| {
        cells.iter().flat_map(|cell| (0..extent).map(|at| [&cell[..], &[at]].concat())).collect()
    };
    extents(scop, array, sizes).into_iter().fold(vec![Vec::new()], extend)
}

impl Call {
    /// `expected` is what the interpreter made of `data`.
    pub fn new(function: usize, scop: &Scop, sizes: &Sizes, data: &Data, expected: &Memory) -> Call {
        let size = |position: usize| sizes.0.get(position).map_or(0, |size| size.1);
        let mut request = [function as i64, size(0), size(1), scop.arrays.len() as i64].map(i64::to_le_bytes).concat();
        let mut arrays = Vec::new();
        for (id, array) in scop.arrays_by_id() {
            let (cells, width) = (cells(scop, id, sizes), array.element.bytes() as usize);
            request.extend((cells.len() * width).to_le_bytes());
            for cell in &cells {
                request.extend(&data.cell(id, array.element, cell).bits().to_le_bytes()[..width]);
            }
            let values = cells.iter().map(|cell| expected.get(id, cell).filter(|_| array.live_out));
            arrays.push((array.name.clone(), width, values.collect()));
        }
        Call { description: format!("{} with {sizes}", scop.name), request, arrays }
    }

    /// Takes its reply off the front of `replies`. Returns whether the new version ran.
    fn verify(&self, replies: &mut &[u8]) -> Result<bool, String> {
        let mut number = |width: usize| {
            let bytes = replies.split_off(..width).ok_or("the program died")?;
            Ok::<_, String>(bytes.iter().rfold(0u64, |bits, &byte| bits << 8 | u64::from(byte)))
        };
        let is_new = number(8)? == 1;
        for (name, width, cells) in &self.arrays {
            for (offset, &expected) in cells.iter().enumerate() {
                let bits = number(*width)?;
                let Some(expected) = expected else { continue };
                let actual = Constant::from_bits(expected.ty(), bits);
                // The sign of a NaN is the compiler's to choose.
                if actual != expected && !(actual.as_float().is_nan() && expected.as_float().is_nan()) {
                    return Err(format!("{name} + {offset} is {}, not {}", actual.as_float(), expected.as_float()));
                }
            }
        }
        Ok(is_new)
    }
}

/// Makes the calls, which must all give the expected results. Returns for each whether the new version ran.
pub fn execute(program: &Path, threads: usize, calls: &[Call]) -> Vec<bool> {
    let requests = program.with_extension("requests");
    fs::write(&requests, calls.iter().flat_map(|call| &call.request).copied().collect::<Vec<u8>>()).unwrap();
    let mut command = Command::new(program);
    command.env("OMP_NUM_THREADS", threads.to_string()).env("OMP_WAIT_POLICY", "passive");
    let output = command.stdin(File::open(requests).unwrap()).output().unwrap();
    let (mut replies, log) = (output.stdout.as_slice(), String::from_utf8_lossy(&output.stderr));
    let verify = |call: &Call| {
        let blame = |fault| panic!("{}, in {program:?} on {threads} threads: {fault}\n{log}", call.description);
        call.verify(&mut replies).unwrap_or_else(blame)
    };
    let versions = calls.iter().map(verify).collect();
    assert!(output.status.success(), "{program:?}: {log}");
    versions
}
