//! Maximal expansion through the library.

use std::process::Command;

use scop_expand::frontend::{jscop, ron};
use scop_expand::isl::{self, Budget, Map, Set};
use scop_expand::scop::{AccessKind, Role};
use scop_expand::{Builder, Expansion, Kind, Scop, Type, check, expand, report};

use crate::support::{project, run, tool};

fn source(name: &str) -> String {
    std::fs::read_to_string(project(format!("examples/regions/{name}.ron"))).unwrap()
}

fn expanded(scop: &Scop) -> Expansion {
    let expansion = expand(scop, &Default::default()).unwrap();
    assert_eq!(check::prove(scop, &expansion.scop, 0).unwrap(), None);
    expansion
}

fn example(name: &str) -> Expansion {
    expanded(&ron::parse(&source(name)).unwrap().scop)
}

/// The new arrays, as in `A_S_expanded[N]`.
fn new_arrays(expansion: &Expansion) -> Vec<String> {
    let new = expansion.scop.arrays.iter().filter(|array| array.expands.is_some());
    new.map(|array| {
        array.sizes.iter().fold(array.name.clone(), |text, size| format!("{text}[{}]", report::size(size).unwrap()))
    })
    .collect()
}

/// Asserts that an access is `pieces` on its statement's domain.
#[track_caller]
fn assert_access(expansion: &Expansion, statement: &str, access: usize, pieces: &[&str]) {
    let statement = expansion.scop.statements.iter().find(|each| each.name() == statement).unwrap();
    let domain = statement.domain.intersect_params(&expansion.scop.context);
    let actual = &statement.accesses[access].pieces;
    assert_eq!(actual.len(), pieces.len(), "{actual:?}");
    for (actual, expected) in actual.iter().zip(pieces) {
        let expected = expected.parse::<Map>().unwrap().intersect_domain(&domain);
        assert!(actual.relation.intersect_domain(&domain).is_equal(&expected).unwrap(), "{actual:?}");
    }
}

#[test]
fn a_consumer_reads_the_row_of_its_own_iteration() {
    let expansion = example("between_inners");
    assert_eq!(new_arrays(&expansion), ["B_fill_expanded[10000][10000]", "A_use_expanded[10000][10000][10000]"]);
    assert_access(&expansion, "use", 0, &["{ use[i, j, k] -> B_fill_expanded[i, k] }"]);
}

#[test]
fn a_phi_is_indexed_by_its_reader() {
    let expansion = example("phi_chain");
    let arrays = [
        "outer_head_expanded[10000]",
        "inner_step_expanded[10000][10000]",
        "done_tail_expanded[10000]",
        "B_tail_expanded[10000]",
    ];
    assert_eq!(new_arrays(&expansion), arrays);
    assert_access(&expansion, "head", 0, &["{ head[0] -> outer[] }", "{ head[i] -> outer_head_expanded[i] : i > 0 }"]);
    assert_access(&expansion, "head", 1, &["{ head[i] -> inner_step_expanded[i, 0] }"]);
    assert_access(&expansion, "step", 1, &["{ step[i, j] -> inner_step_expanded[i, j + 1] : j <= 9998 }"]);
}

#[test]
fn new_arrays_follow_the_order_of_declaration_whatever_the_names() {
    let expansion = example("two_producers");
    let arrays = [
        "B_first_expanded[10000][10000]",
        "D_second_expanded[10000][10000]",
        "A_end_expanded[10000]",
        "C_end_expanded[10000]",
    ];
    assert_eq!(new_arrays(&expansion), arrays);
    assert_access(&expansion, "end", 0, &["{ end[j] -> B_first_expanded[j, j] }"]);
    let renamed = expanded(&ron::parse(&source("two_producers").replace('B', "Z")).unwrap().scop);
    assert_eq!(new_arrays(&renamed), arrays.map(|array| array.replace('B', "Z")));
}

#[test]
fn one_statement_may_write_two_arrays() {
    let arrays = ["B_fill_expanded[N][N]", "D_fill_expanded[N][N]", "A_end_expanded[N]", "C_end_expanded[N]"];
    assert_eq!(new_arrays(&example("two_writes_one_statement")), arrays);
}

#[test]
fn writes_that_may_reach_one_read_share_a_cell() {
    let expansion = example("may_write");
    assert_eq!(new_arrays(&expansion), ["t_set_expanded[N]", "A_use_expanded[N]"]);
    assert_access(&expansion, "maybe", 0, &["{ maybe[i, j] -> t_set_expanded[i] }"]);
    assert!(matches!(expansion.loops()[0].freedom, expand::Freedom::Freed(_)));
    assert_eq!(expansion.remarks.len(), 1);
}

#[test]
fn each_read_of_a_stencil_has_sources_of_its_own() {
    let mut region = Builder::new("stencil", &["N"]).unwrap();
    region.array("B", Type::F64, &["N + 2"]).unwrap();
    region.statement("{ S[i] : 1 <= i <= N }", "{ S[i] -> [i] }", "B[i] = B[i - 1] + B[i + 1];").unwrap();
    let expansion = expanded(&region.finish().unwrap());
    assert_access(&expansion, "S", 0, &["{ S[1] -> B[0] }", "{ S[i] -> B_S_expanded[i - 2] : i > 1 }"]);
    assert_access(&expansion, "S", 1, &["{ S[i] -> B[i + 1] }"]);
}

#[test]
fn strided_negative_and_empty_domains_get_tight_arrays() {
    let mut region = Builder::new("shapes", &["N"]).unwrap();
    region.scalar("t", Kind::Value, Type::I32);
    region.statement("{ S[i] : -9 <= i <= 9 and i mod 3 = 0 }", "{ S[i] -> [0, -i] }", "t = i; t = t + 1;").unwrap();
    region.statement("{ never[i] : 0 <= i < 0 }", "{ never[i] -> [1, i] }", "t = 0;").unwrap();
    let expansion = expanded(&region.finish().unwrap());
    assert_eq!(new_arrays(&expansion), ["t_S_expanded[7]", "t_S_expanded_2[7]"]);
    let copies: Vec<_> = expansion.scop.statements.iter().filter(|statement| statement.role == Role::CopyOut).collect();
    assert_eq!(copies.len(), 1);
    assert_access(&expansion, &copies[0].name(), 0, &["{ copy_t_S_expanded_2[] -> t_S_expanded_2[0] }"]);
}

#[test]
fn an_array_past_the_budget_stays_with_a_remark() {
    let scop = ron::parse(&source("between_inners")).unwrap().scop;
    let expansion = expand(&scop, &expand::Options { budget: Budget(10), ..Default::default() }).unwrap();
    assert!(new_arrays(&expansion).is_empty());
    assert!(expansion.remarks.iter().all(|remark| remark.message.contains("budget")) && expansion.remarks.len() == 2);
}

#[test]
fn jscop_reads_scalars_first_and_writes_them_last() {
    let text = r#"{ "name": "r", "context": "[n] -> { : n >= 0 }",
        "arrays": [{ "name": "MemRef_A", "sizes": ["*", "(zext i32 %n to i64)"], "type": "float" }],
        "statements": [{ "name": "a__TO__b", "domain": "[n] -> { a__TO__b[i0] : 0 <= i0 < n }", "schedule": "[n] -> { a__TO__b[i0] -> [3, i0, 0] }",
            "accesses": [{ "kind": "write", "relation": "[n] -> { a__TO__b[i0] -> MemRef_x__phi[] }" },
                         { "kind": "write", "relation": "[n] -> { a__TO__b[i0] -> MemRef_A[i0, 0] }" },
                         { "kind": "read", "relation": "[n] -> { a__TO__b[i0] -> MemRef_y[] }" }] }] }"#;
    let scop = jscop::parse(text).unwrap().scop;
    let accesses = scop.statements[0].accesses.iter().map(|access| (access.kind, scop[access.pieces[0].array].kind));
    let expected =
        [(AccessKind::Read, Kind::Value), (AccessKind::MayWrite, Kind::Array), (AccessKind::MayWrite, Kind::Phi)];
    assert_eq!(accesses.collect::<Vec<_>>(), expected);
    assert_eq!(report::size(&scop.arrays[0].sizes[1]).unwrap(), "n");
    assert!(scop.statements[0].schedule.is_equal(&"[n] -> { a__TO__b[i] -> [3, i, 0] }".parse().unwrap()).unwrap());
}

#[test]
fn an_isl_error_spoils_only_its_own_attempt() {
    let (line, plane): (Set, Set) = ("{ [i] : i >= 0 }".parse().unwrap(), "{ [i, j] }".parse().unwrap());
    assert!(isl::attempt(0, || line.intersect(&plane).coalesce().is_empty()).is_err());
    assert!(isl::attempt(0, || Ok::<_, isl::Error>(line.intersect(&plane).dim(isl::Dim::Out))).is_err());
    assert_eq!(isl::attempt(0, || line.is_empty()), Ok(false));
}

#[test]
fn sets_of_isl_rs_can_be_handed_over() {
    let context = isl_rs::Context::alloc();
    let foreign = isl_rs::Set::read_from_str(&context, "[N] -> { S[i] : 0 <= i < N }").unwrap();
    let mut region = Builder::new("foreign", &["N"]).unwrap();
    region.scalar("t", Kind::Value, Type::I64);
    region.statement(Set::try_from(&foreign).unwrap(), "{ S[i] -> [i] }", "t = i;").unwrap();
    assert_eq!(new_arrays(&expanded(&region.finish().unwrap())), ["t_S_expanded[N]"]);
}

/// Run under valgrind by the next test, which compares what is in use at exit after few and many rounds.
#[test]
#[ignore = "a subject of `the_passes_leak_nothing`"]
fn rounds_of_the_passes() {
    for _ in 0..std::env::var("ROUNDS").map_or(1, |rounds| rounds.parse().unwrap()) {
        let expansion = expand(&ron::parse(&source("between_inners")).unwrap().scop, &Default::default()).unwrap();
        assert!(!scop_expand::schedule::optimize(&expansion, &Default::default()).loops[0].is_empty());
        assert!(ron::parse(&source("may_write").replace("-> t[]", "-> t[")).is_err());
    }
}

#[test]
fn the_passes_leak_nothing() {
    let in_use = |rounds: &str| {
        let mut valgrind = Command::new("valgrind");
        valgrind
            .args(["--error-exitcode=1", "--leak-check=full", "--errors-for-leak-kinds=definite"])
            .arg(std::env::current_exe().unwrap());
        let log = run(valgrind.args(["--ignored", "rounds_of_the_passes"]).env("ROUNDS", rounds)).stderr;
        String::from_utf8(log)
            .unwrap()
            .lines()
            .find_map(|line| Some(line.split_once("in use at exit:")?.1.to_owned()))
            .unwrap()
    };
    assert_eq!(in_use("1"), in_use("3"));
}

#[test]
fn code_that_can_never_fit_says_so() {
    let output = run(tool().arg(project("examples/regions/between_inners.ron")).args(["--emit", "c"]));
    assert!(String::from_utf8_lossy(&output.stderr).contains("need at least 8000800000000 bytes"));
    assert!(!String::from_utf8_lossy(&output.stdout).contains("malloc"));
}
