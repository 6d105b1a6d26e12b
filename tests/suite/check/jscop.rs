//! What the reader of JSCoP assumes where the file does not tell.

use scop_expand::frontend::jscop;
use scop_expand::scop::{AccessKind, Scop};
use scop_expand::{check, expand};

/// Polly's default export of `if (x[i][j] > 0) t[j] = x[i][j];` and `y[i][j] = t[j] * 2;`, in loops over `i` and `j`.
const NUMBERED: &str = include_str!("conditional_store.jscop");

fn writes(scop: &Scop) -> Vec<AccessKind> {
    let accesses = scop.statements.iter().flat_map(|statement| &statement.accesses);
    accesses.map(|access| access.kind).filter(|kind| kind.writes()).collect()
}

fn new_arrays(scop: &Scop) -> usize {
    let expansion = expand(scop, &Default::default()).unwrap();
    assert!(check::check(scop, &expansion.scop, &Default::default()).unwrap().is_proved());
    expansion.scop.arrays.len() - scop.arrays.len()
}

#[test]
fn a_numbered_statement_may_skip_its_stores() {
    let (region, remarks) = jscop::parse_with_remarks(NUMBERED).unwrap();
    assert_eq!(writes(&region.scop), [AccessKind::MayWrite; 2]);
    assert!(matches!(&remarks[..], [only] if only.message.contains("-polly-use-llvm-names") && only.line.is_some()));
    assert_eq!(new_arrays(&region.scop), 0);
}

#[test]
fn names_tell_blocks_from_subregions() {
    // A block that has no name keeps its number even with Polly's flag.
    let (region, remarks) = jscop::parse_with_remarks(&NUMBERED.replace("Stmt1", "Stmt__3__TO___7")).unwrap();
    assert_eq!((writes(&region.scop), remarks.len()), (vec![AccessKind::MayWrite, AccessKind::Write], 0));
    let (region, remarks) = jscop::parse_with_remarks(&NUMBERED.replace("Stmt", "Stmt_for_body")).unwrap();
    assert_eq!((writes(&region.scop), remarks.len()), (vec![AccessKind::Write; 2], 0));
    assert!(new_arrays(&region.scop) > 0);
}

#[test]
fn an_older_file_has_no_arrays() {
    let text = r#"{ "name": "for.cond => for.end", "context": "[n] -> { [] : n >= 0 }", "statements": [
        { "domain": "[n] -> { Stmt_a[i, j] : 0 <= i, j < n }", "schedule": "{ Stmt_a[i, j] -> scattering[i, 0, j] }",
          "accesses": [{ "kind": "write", "relation": "{ Stmt_a[i, j] -> MemRef_t[j] }" }] },
        { "domain": "[n] -> { Stmt_b[i, j] : 0 <= i, j < n }", "schedule": "{ Stmt_b[i, j] -> scattering[i, 1, j] }",
          "accesses": [{ "kind": "read", "relation": "{ Stmt_b[i, j] -> MemRef_t[j] }" },
                       { "kind": "write", "relation": "{ Stmt_b[i, j] -> MemRef_A[i, j] }" }] }] }"#;
    let scop = jscop::parse(text).unwrap().scop;
    assert_eq!(scop.arrays.iter().map(|array| array.rank()).collect::<Vec<_>>(), [1, 2]);
    assert_eq!(new_arrays(&scop), 2);
    let error = jscop::parse(&text.replace("MemRef_A", "MemRef_t")).unwrap_err();
    assert!(error.to_string().contains("has rank 1"), "{error}");
}
