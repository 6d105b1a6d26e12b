//! Generated loop nests as C and as LLVM IR, with callers whose arrays overlap. A file has many functions, so that they
//! share the cost of its builds. A failure leaves its files in Cargo's `tmp` folder.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::generator::Generator;
use crate::support::{CLANG, EXACT, SANITIZED, project, run, seeds, stdout};

/// Each file gets the builds of one of so many turns, besides those that all get.
const TURNS: usize = 4;
const LENIENT: [&str; 3] = ["-fwrapv", "-fno-strict-aliasing", "-flto"];
const GENERATOR: &str = "tests/suite/c_files/generator";

/// What the tool says when it has caught a fault of its own.
const CONFESSIONS: [&str; 3] = ["panicked", "failed on", "not valid"];

/// What came of all files.
#[derive(Default)]
struct Tally {
    /// For each kind of build, the functions that agreed, and those of them in which new code ran.
    agreed: BTreeMap<String, (usize, usize)>,
    failures: Vec<String>,
}

/// One file of functions.
struct Batch<'a> {
    folder: PathBuf,
    count: usize,
    number: usize,
    driver: &'a Path,
    /// The library that tells ThreadSanitizer how OpenMP's threads synchronize.
    archer: &'a str,
    tally: &'a mut Tally,
}

fn program(seeds: &[u64], marked: bool) -> String {
    let (functions, entries): (String, Vec<_>) = seeds.iter().map(|&seed| Generator::function(seed, marked)).unzip();
    let calls: String = entries.iter().map(|entry| format!("  drive(&(struct kernel){entry});\n")).collect();
    let later = "static double later(double x, double y) { return x < y ? x : y / 2; }";
    format!("#include \"driver.h\"\n\n{functions}{later}\n\nint main(void) {{\n{calls}}}\n")
}

/// A command that cannot hang the test.
fn limited(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("timeout");
    command.arg("300").arg(program);
    command
}

/// The text with `old` replaced, which must occur if there is new code.
fn patched(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old) || !text.contains("scop_run"), "the runtime no longer has `{old}`");
    text.replace(old, new)
}

impl Batch<'_> {
    /// Standard output and standard error, if the command succeeds.
    fn attempt(&mut self, command: &mut Command) -> Option<(String, String)> {
        let output = command.current_dir(&self.folder).output().unwrap();
        let [printed, errors] = [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
        let confession = errors.lines().find(|line| CONFESSIONS.iter().any(|words| line.contains(words)));
        if !output.status.success() || confession.is_some() {
            let lines: Vec<_> = errors
                .lines()
                .filter(|line| !["kernel", "remark", "INFO"].iter().any(|noise| line.contains(noise)))
                .collect();
            let why = confession.map_or_else(|| lines[..lines.len().min(8)].join("\n"), str::to_owned);
            self.tally.failures.push(format!(
                "{command:?}: {} after {:?}\n{why}",
                output.status,
                printed.lines().last()
            ));
        }
        output.status.success().then_some((printed, errors))
    }

    /// Optimizes `source` into `name`, whose new versions tell the driver that they run.
    fn rewrite(&mut self, source: &str, name: &str, flags: &[&str]) -> Option<()> {
        let is_c = name.ends_with(".c");
        let mut tool = limited(env!("CARGO_BIN_EXE_scop-expand"));
        tool.args([source, "-v", "-j1", "--thread-work=0", "--emit", if is_c { "c" } else { "llvm" }]).args(flags);
        let text = self.attempt(&mut tool)?.0;
        let text = if is_c {
            patched(&text, "SCOP_FENCE(frame);", "{ void note_new_code(void); note_new_code(); } SCOP_FENCE(frame);")
        } else {
            let call =
                |line: &str| if line.contains("call i32 @scop_run(") { "call void @note_new_code()\n" } else { "" };
            let lines = text.lines().flat_map(|line| [call(line), line, "\n"]);
            lines.collect::<String>().replacen("\ndefine ", "\ndeclare void @note_new_code()\ndefine ", 1)
        };
        std::fs::write(self.folder.join(name), text).ok()
    }

    fn build(&mut self, source: &str, compiler: &[&str]) -> Option<()> {
        let mut command = limited(compiler[0]);
        command.args(&compiler[1..]).args(EXACT).args(["-w", "-fopenmp", source]).arg(self.driver);
        self.attempt(command.args(["-lm", "-o", &format!("{source}.run")])).map(drop)
    }

    fn run(&mut self, source: &str, threads: usize) -> Option<(String, String)> {
        let mut command = limited(format!("./{source}.run"));
        command.env("ASAN_OPTIONS", "detect_leaks=0").env("TSAN_OPTIONS", "ignore_noninstrumented_modules=1");
        command.env("OMP_TOOL_LIBRARIES", if source == "apart.c" { self.archer } else { "" });
        self.attempt(command.env("OMP_NUM_THREADS", threads.to_string()).env("OMP_WAIT_POLICY", "passive"))
    }

    /// Builds `source`, and compares what it prints on each number of threads.
    fn compare(
        &mut self,
        kind: &str,
        source: &str,
        compiler: &[&str],
        threads: &[usize],
        expected: &str,
    ) -> Option<()> {
        self.build(source, compiler)?;
        let mut new_code_ran = 0;
        for &threads in threads {
            let (got, ran) = self.run(source, threads)?;
            if got != expected {
                let mut lines: Vec<_> =
                    got.lines().zip(expected.lines()).filter(|(a, b)| a != b).map(|it| it.0).collect();
                lines.dedup_by_key(|line| line.split(' ').next());
                let file = self.folder.join(source);
                self.tally
                    .failures
                    .push(format!("{file:?} with {compiler:?} on {threads} threads differs at {lines:?}"));
                return None;
            }
            new_code_ran = ran.lines().count();
        }
        let counts = self.tally.agreed.entry(kind.into()).or_default();
        *counts = (counts.0 + self.count, counts.1 + new_code_ran);
        Some(())
    }

    /// Options that lead the planner to other choices.
    fn planning(&self) -> &'static [&'static str] {
        let choices: [&[&str]; 5] = [
            &["-O"],
            &["-O", "--target=x86-64-v3"],
            &["-O", "--serial"],
            &["-O", "-fno-wrapv", "-fno-math-errno"],
            &["-O", "--target=x86-64"],
        ];
        choices[self.number % choices.len()]
    }

    fn as_c(&mut self) -> Option<()> {
        self.build("nests.c", &["gcc"])?;
        let expected = self.run("nests.c", 1)?.0;
        let sanitized = [&[CLANG][..], &SANITIZED].concat();
        self.rewrite("nests.c", "fast.c", self.planning())?;
        self.compare("C, sanitized", "fast.c", &sanitized, &[1, 2, 7], &expected)?;
        match self.number % TURNS {
            0 => {
                self.rewrite("nests.c", "maximal.c", &[])?;
                self.compare("C, maximal", "maximal.c", &[CLANG, "-fsanitize=address"], &[2], &expected)
            }
            1 => {
                // No thread takes the chunks of another, so all of them touch the data however late they wake.
                let text = std::fs::read_to_string(self.folder.join("fast.c")).unwrap();
                std::fs::write(self.folder.join("apart.c"), patched(&text, "turn < team->threads", "turn < 1"))
                    .unwrap();
                self.compare("C, ThreadSanitizer", "apart.c", &[CLANG, "-fsanitize=thread"], &[2], &expected)
            }
            2 => {
                let compiler = [["gcc", CLANG][self.number / TURNS % 2], "-O2"];
                self.rewrite("nests.c", "lenient.c", &["-O"])?;
                self.compare("C, lenient", "lenient.c", &[&compiler[..], &LENIENT].concat(), &[3], &expected)
            }
            _ => Some(()),
        }
    }

    fn as_llvm(&mut self) -> Option<()> {
        let levels: [&[&str]; 7] = [
            &["-O1", "-march=native"],
            &["-O1", LENIENT[0], LENIENT[1], LENIENT[2]],
            &["-O0"],
            &["-O1", "-g", "-fopenmp"],
            &["-O2", "-fno-vectorize", "-fno-slp-vectorize"],
            &["-O1", "-march=native"],
            &["-O1"],
        ];
        let mut clang = limited(CLANG);
        clang.args(EXACT).args(["-w", "-fno-unroll-loops", "-S", "-emit-llvm", "nests.c", "-o", "nests.ll"]);
        self.attempt(clang.args(levels[self.number % levels.len()]))?;
        self.build("nests.ll", &[CLANG])?;
        let expected = self.run("nests.ll", 1)?.0;
        self.rewrite("nests.ll", "fast.ll", self.planning())?;
        // This runs LLVM's verifier too.
        let marks = ["-passes=forceattrs", "-force-attribute=sanitize_address", "fast.ll", "-o", "fast.bc"];
        self.attempt(limited("opt-22").args(marks))?;
        self.compare("LLVM IR, sanitized", "fast.bc", &[CLANG, "-fsanitize=address"], &[1, 2, 7], &expected)?;
        match self.number % (2 * TURNS) {
            1 => {
                self.rewrite("nests.ll", "maximal.ll", &[])?;
                self.compare("LLVM IR, maximal", "maximal.ll", &[CLANG, "-fverify-intermediate-code"], &[2], &expected)
            }
            3 => self.compare("LLVM IR, optimized", "fast.ll", &[CLANG, "-O2", "-flto"], &[3], &expected),
            _ => Some(()),
        }
    }
}

#[test]
fn random_loop_nests_keep_their_results() {
    let (scratch, seeds, mut tally) = (tempfile::tempdir().unwrap(), seeds(24).collect::<Vec<_>>(), Tally::default());
    let (driver, size) = (scratch.path().join("driver.o"), (seeds.len() / TURNS).clamp(1, 25));
    run(Command::new("gcc").args(["-O2", "-fPIC", "-c", "-o"]).arg(&driver).arg(project(GENERATOR).join("driver.c")));
    let archer = stdout(Command::new(CLANG).arg("-print-file-name=libarcher.so"));
    for seeds in seeds.chunks(size) {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random{}", seeds[0]));
        let (number, failures) = (seeds[0] as usize / size, tally.failures.len());
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::copy(project(GENERATOR).join("driver.h"), folder.join("driver.h")).unwrap();
        std::fs::write(folder.join("nests.c"), program(seeds, number % 3 == 0)).unwrap();
        let mut batch = Batch {
            folder: folder.clone(),
            count: seeds.len(),
            number,
            driver: &driver,
            archer: archer.trim(),
            tally: &mut tally,
        };
        batch.as_c();
        batch.as_llvm();
        if tally.failures.len() == failures {
            std::fs::remove_dir_all(folder).unwrap();
        }
    }
    for (kind, (agreed, new_code_ran)) in &tally.agreed {
        println!("{kind}: {agreed} functions agreed, and new code ran in {new_code_ran}");
    }
    assert!(tally.failures.is_empty(), "{}", tally.failures.join("\n\n"));
    for kind in ["C, sanitized", "LLVM IR, sanitized"] {
        assert!(3 * tally.agreed[kind].1 >= seeds.len(), "{kind}: too little new code ran");
    }
}
