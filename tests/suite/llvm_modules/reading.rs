//! The reader: real modules come back as they were, and damaged ones give an error with its line.

use scop_expand::frontend::InputError;
use scop_expand::rewrite::llvm::Module;
use scop_expand::rewrite::{Host, HostOptions};

use super::{clang_ir, input, rustc_ir};
use crate::support::{project, seeds};

const LOOP: &str = "define void @fill(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %cell = getelementptr inbounds double, ptr %a, i64 %i
  store double 1.0, ptr %cell, align 8
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
";

fn parse(text: impl AsRef<[u8]>) -> Result<Module, InputError> {
    Module::parse(text.as_ref(), &HostOptions { budget: 1_000_000, ..HostOptions::default() })
}

#[test]
fn real_modules_come_back_identical() {
    let modules = [
        clang_ir(&input("library.cpp"), &["-O1", "-g"]),
        clang_ir(&input("library.cpp"), &["-O0", "-fno-discard-value-names"]),
        rustc_ir(&input("library.rs"), &["-Copt-level=1", "-g"]),
    ];
    for text in modules {
        let module = parse(&text).unwrap();
        assert!(text.lines().count() > 5_000 && !module.functions().is_empty());
        (0..module.functions().len()).for_each(|function| drop(module.regions(function)));
        assert!(module.rewrite(Vec::new()) == text.as_bytes());
    }
}

#[test]
fn damage_is_reported_with_its_line() {
    let cases = [
        ("ptr %a, i64 %i", "ptr %b, i64 %i", 6, "`%b` is not defined"),
        ("ptr %a, i64 %i", "ptr @a, i64 %i", 6, "`@a` is not defined"),
        ("double, ptr %a", "%pair, ptr %a", 6, "the type `%pair` is not defined"),
        ("label %done", "label %gone", 10, "the block `%gone` is not defined"),
        ("label %done", "label %entry", 10, "entry block"),
        ("%done\n", "%done, !llvm.loop !4\n", 10, "`!4` is not defined"),
        ("%more = icmp", "%next = icmp", 9, "defined twice"),
        ("add nsw", "plus nsw", 8, "`plus` is not an instruction"),
        ("add nsw i64 %i, 1", "add nsw i64 %i,", 8, "expected"),
        ("add nsw i64 %i", "add nsw i64 %next", 8, "may not have been computed"),
        ("slt i64", "slt i32", 9, "another type"),
        ("slt i64", "less i64", 9, "expected a predicate"),
        ("[ 0, %entry ], ", "", 5, "predecessors"),
        ("%entry ]", "%entry", 5, "never closed"),
        ("  ret void\n", "", 12, "no terminator"),
        ("}\n", "", 1, "never closed"),
        ("1.0", "\"1.0", 7, "string"),
        ("ptr %cell", "double* %cell", 7, "typed pointers"),
        ("define", "int main", 1, "expected a function"),
    ];
    for (good, bad, line, cause) in cases {
        let error = parse(LOOP.replacen(good, bad, 1)).err().unwrap_or_else(|| panic!("`{bad}` was accepted"));
        assert!(error.line == line && error.cause.contains(cause), "`{bad}` gave {error}");
    }
}

#[test]
fn bitcode_gets_advice() {
    assert!(parse(b"BC\xc0\xde\x35\x14").err().unwrap().cause.contains("llvm-dis"));
}

#[test]
fn deep_nesting_is_refused() {
    let brackets = format!("%t = type {}i8{}", "[1 x ".repeat(100_000), "]".repeat(100_000));
    let names: String = (0..1000).map(|k| format!("%t{k} = type {{ %t{} }}\n", k + 1)).collect();
    let innermost_first = "%t1000 = type i8\n".to_owned() + &names.split_inclusive('\n').rev().collect::<String>();
    for text in [brackets, names, innermost_first] {
        assert!(parse(text).err().unwrap().cause.contains("deep"));
    }
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let dump = |text: &[u8]| parse(text).unwrap().dump(0);
    let latin = [LOOP.as_bytes(), b"; caf\xe9\n"].concat();
    let others = [LOOP.replace('\n', "\r\n"), format!("\u{feff}{LOOP}"), LOOP.trim_end().replace("  ", "\t")];
    for text in others.map(String::into_bytes).into_iter().chain([latin]) {
        assert_eq!(dump(&text), dump(LOOP.as_bytes()));
        assert_eq!(parse(&text).unwrap().rewrite(Vec::new()), text);
    }
}

/// Changes a few words or lines, to others from the same text.
fn mutated(text: &str, random: &mut fastrand::Rng) -> String {
    let separator = if random.bool() { ' ' } else { '\n' };
    let mut pieces: Vec<_> = text.split(separator).collect();
    let odd = ["0", "-1", "9223372036854775808", "i1", "i128", "ptr", "float", "undef", "[", ")", ",", "\"", "label"];
    for _ in 0..random.usize(1..3) {
        let (here, there) = (random.usize(..pieces.len()), random.usize(..pieces.len()));
        match random.u8(..16) {
            0 => pieces.truncate(here + 1),
            1..3 if pieces.len() > 1 => drop(pieces.remove(here)),
            3..5 => pieces.insert(here, pieces[there]),
            5..7 => pieces[here] = odd[there % odd.len()],
            7 => pieces[here] = pieces[here].get(..there % 8).unwrap_or_default(),
            // A word of the same kind often leaves the module valid, so that the extractor sees it.
            _ => {
                let alike = |other: &&&str| other.get(..1) == pieces[here].get(..1);
                pieces[here] = pieces[there..].iter().find(alike).unwrap_or(&pieces[there]);
            }
        }
    }
    pieces.join(&separator.to_string())
}

#[test]
fn mutated_modules_never_panic() {
    let kernels = [("speed/kmeans", "-O1"), ("traps/struct_fields", "-O1"), ("traps/pointer_walk", "-O0")];
    let texts = kernels.map(|(name, level)| clang_ir(&project(format!("tests/kernels/{name}.c")), &[level]));
    let (mut refused, mut read) = (0, 0);
    for seed in seeds(400) {
        let mut random = fastrand::Rng::with_seed(seed);
        let whole = &texts[random.usize(..texts.len())];
        let start = whole.find("define").unwrap();
        let end = start + whole[start..].find("\n}").unwrap();
        let text = match random.u8(..4) {
            0 => mutated(whole, &mut random),
            _ => [&whole[..start], &mutated(&whole[start..end], &mut random), &whole[end..]].concat(),
        };
        match parse(&text) {
            Ok(module) if module.functions().is_empty() => {}
            Ok(module) => {
                module.regions(0);
                read += 1;
            }
            Err(error) => {
                assert!((1..=text.lines().count()).contains(&(error.line as usize)), "seed {seed}: {error}");
                assert!(text.get(error.span.clone()).is_some(), "seed {seed}: {error}");
                refused += 1;
            }
        }
    }
    assert!(refused > 0 && read > 0, "{refused} refused, {read} read");
}
