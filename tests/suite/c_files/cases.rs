//! The programs in `tests/c`. Comments in them say what must happen:
//!
//! - `/*original*/` stands in a loop. Where the program calls `expect_new`, no such loop may have run.
//! - `// left alone: TEXT` asks for a remark about that line with `TEXT` in it.

use std::path::Path;

use scop_expand::rewrite::c::CFile;
use scop_expand::rewrite::{Host, HostOptions};
use serde_json::Value;

use super::{Folder, ORIGINAL, assert_same_lines, rewritten};
use crate::support::{CLANG, SANITIZED, project, stdout, tool};

const OPTIMIZE: [&str; 3] = ["-O", "--thread-work", "0"];

fn check_remarks(file: &Path, text: &str) {
    let options = HostOptions { path: Some(file.to_owned()), ..HostOptions::default() };
    let host = CFile::parse(text.as_bytes(), &options).unwrap();
    let remarks: Vec<_> = (0..host.functions().len()).flat_map(|function| host.regions(function).remarks).collect();
    for (line, number) in text.lines().zip(1..) {
        if let Some((_, cause)) = line.split_once("// left alone: ") {
            let is_given = remarks.iter().any(|remark| remark.line == Some(number) && remark.message.contains(cause));
            assert!(is_given, "no remark for line {number} has \"{cause}\": {remarks:#?}");
        }
    }
}

/// `text` without `/*original*/` in the regions that `-O` reports as unchanged, as it rightly leaves some alone.
fn with_marks_in_changed_regions(file: &Path, text: &str) -> String {
    let report = stdout(tool().arg(file).args(OPTIMIZE).args(["--emit", "json"]));
    let report: Value = serde_json::from_str(&report).unwrap();
    let regions = report["scops"].as_array().unwrap();
    let keep = |(line, number): (&str, u64)| {
        let holds =
            |region: &&Value| (region["lines"][0].as_u64()..=region["lines"][1].as_u64()).contains(&Some(number));
        let is_unchanged = regions.iter().filter(holds).any(|region| region["changed"] == false);
        if is_unchanged { line.replace(ORIGINAL, "") } else { line.to_owned() }
    };
    text.split_inclusive('\n').zip(1..).map(keep).collect()
}

fn check(name: &str) {
    let (folder, file) = (Folder::new(), project("tests/c").join(name));
    let text = std::fs::read_to_string(&file).unwrap();
    check_remarks(&file, &text);
    let (expected, _) = folder.build(text.as_bytes(), &["gcc", "-w", "-fopenmp"]).run("", 2);
    let marked = with_marks_in_changed_regions(&file, &text);
    assert!(marked.contains(ORIGINAL), "-O changes no marked loop of {name}");
    let sanitized = [&["gcc", "-w", "-fopenmp"], &SANITIZED[..]].concat();
    let clang = [CLANG, "-w", "-Wno-implicit-int", "-fopenmp"];
    for (file, flags, compiler) in
        [(file, &OPTIMIZE[1..], &sanitized[..]), (folder.write(name, marked), &OPTIMIZE, &clang)]
    {
        let (got, fell_back) = folder.build(&rewritten(&file, flags).0, compiler).run("", 2);
        assert_same_lines(&got, &expected, &format!("{name} with {flags:?}"));
        assert!(fell_back.is_empty(), "with {flags:?} the original code ran in:\n{fell_back}");
    }
}

#[test]
fn types_and_conversions() {
    check("types.c");
}

#[test]
fn structs_globals_and_pointers() {
    check("memory.c");
}

#[test]
fn tables_to_fill_and_to_look_things_up_in() {
    check("tables.c");
}

#[test]
fn regions_in_awkward_places() {
    check("placement.c");
}

#[test]
fn loops_in_a_file_with_no_pragma() {
    check("unmarked.c");
}

#[test]
fn what_has_no_model_is_left_alone() {
    check("left_alone.c");
}

#[test]
fn helpers_and_heap_scratch() {
    check("calls.c");
}

#[test]
fn switch_and_goto() {
    check("jumps.c");
}

#[test]
fn complex_numbers() {
    check("complex.c");
}

#[test]
fn loops_under_pragmas() {
    check("threads.c");
}

#[test]
fn old_and_gnu_c() {
    check("dialects.c");
}

#[test]
fn forms_from_simulation_codes() {
    check("grids.c");
}

#[test]
fn types_keep_a_table_of_counts_apart_only_where_the_compiler_relies_on_them() {
    let text = r#"#include "case.h"
static void tally(int n, const float *x, int *counts) {
  for (int i = 0; i < n; i++) { /*original*/
    counts[(int)(3 * sqrtf(x[i] / (1 + x[i] * x[i])))]++;
  }
}
int main(void) {
  float x[3000];
  int counts[4] = {0};
  for (int i = 0; i < 3000; i++) x[i] = i / 999.0f;
  expect_new((tally(3000, x, counts), out[0][0] = counts[1]));
}
"#;
    let folder = Folder::new();
    let include = format!("-I{}", project("tests/c").display());
    let new = rewritten(&folder.write("tally.c", text), &[&OPTIMIZE[..], &[&include]].concat()).0;
    for compiler in ["gcc", CLANG] {
        let (expected, _) = folder.build(text.as_bytes(), &[compiler, "-O2"]).run("", 2);
        for (flag, is_new) in [("-fstrict-aliasing", true), ("-fno-strict-aliasing", false)] {
            let (got, fell_back) = folder.build(&new, &[compiler, "-O2", "-fopenmp", flag]).run("", 2);
            assert_eq!((got, fell_back.is_empty()), (expected.clone(), is_new), "{compiler} {flag}");
        }
    }
}
