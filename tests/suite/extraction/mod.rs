//! The extractor: the models that it makes, what it refuses, and that its results run like the original.

mod models;
mod running;

use scop_expand::isl::{Map, Set};
use scop_expand::rewrite::c::CFile;
use scop_expand::rewrite::llvm::Module;
use scop_expand::rewrite::{Host, HostOptions};
use scop_expand::scop::{AccessKind, Region, Remark, Semantics};

use crate::support::{CLANG, EXACT, run};

fn found(host: &impl Host) -> (Vec<Region>, Vec<Remark>) {
    let found = host.regions(0);
    (found.regions.into_iter().map(|region| region.0).collect(), found.remarks)
}

/// The regions and remarks of the first function.
fn from_c(source: &str) -> (Vec<Region>, Vec<Remark>) {
    let options =
        HostOptions { semantics: Semantics { wraps: false, ..Semantics::default() }, ..HostOptions::default() };
    found(&CFile::parse(source.as_bytes(), &options).unwrap())
}

/// Likewise, after `clang -O1`.
fn from_llvm(source: &str) -> (Vec<Region>, Vec<Remark>) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.c"), source).unwrap();
    let flags = ["-O1", "-fno-unroll-loops", "-fno-discard-value-names", "-S", "-emit-llvm", "in.c", "-o", "-"];
    let ir = run(std::process::Command::new(CLANG).current_dir(&folder).args(EXACT).args(flags)).stdout;
    found(&Module::parse(&ir, &HostOptions::default()).unwrap())
}

#[track_caller]
fn only((mut regions, remarks): (Vec<Region>, Vec<Remark>)) -> Region {
    assert!(regions.len() == 1 && remarks.is_empty(), "{} regions; {remarks:?}", regions.len());
    regions.remove(0)
}

/// Checks all that a region does to an array, from unnamed instances within their domains.
#[track_caller]
fn assert_accesses(region: &Region, array: &str, kind: AccessKind, expected: &str) {
    let id = region.scop.find_array(array).unwrap_or_else(|| panic!("no `{array}` in {:#?}", region.scop.arrays));
    let mut relations = Vec::new();
    for statement in &region.scop.statements {
        let pieces = statement.accesses.iter().filter(|access| access.kind == kind).flat_map(|access| &access.pieces);
        let relation =
            |relation: &Map| relation.intersect_domain(&statement.domain).without_tuple(scop_expand::isl::Dim::In);
        relations.extend(pieces.filter(|piece| piece.array == id).map(|piece| relation(&piece.relation)));
    }
    let actual = relations.into_iter().reduce(|one, other| one.union(&other)).expect("an access");
    assert!(actual.is_equal(&expected.parse().unwrap()).unwrap(), "{actual}");
}

#[track_caller]
fn assert_context(region: &Region, expected: &str) {
    assert!(region.scop.context.is_equal(&expected.parse::<Set>().unwrap()).unwrap(), "{}", region.scop.context);
}

fn array_names(region: &Region) -> Vec<&str> {
    region.scop.arrays.iter().map(|array| array.name.as_str()).collect()
}
