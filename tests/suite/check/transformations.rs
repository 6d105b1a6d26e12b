//! The checker accepts right results of the classic transformations, and refutes their wrong neighbours.

use scop_expand::check::{self, Fault, Options};
use scop_expand::scop::{AccessKind, ArrayId, LoopKind, Parts, Scop, Storage};
use scop_expand::{Builder, Kind, Type, expand};

use super::faults::{assert_accepted, assert_refuted, changed, map};
use super::{A, B, T, region};

fn dead(name: &str) -> String {
    format!(r#"(name: "{name}", kind: Value, element: F64, live_out: false)"#)
}

#[test]
fn lanes_along_a_wavefront() {
    let grid = r#"(name: "G", element: F64, sizes: ["N", "N"])"#;
    let original =
        region(&[grid], &[("sweep[i, j] : 1 <= i, j < N", "[i, j]", "G[i][j] += G[i - 1][j] * G[i][j - 1];")]);
    let in_lanes = |time: &str| {
        changed(&original, |parts| {
            parts.statements[0].schedule = map(&format!("sweep[i, j] -> {time}"));
            parts.statements[0].loops = vec![LoopKind::Serial, LoopKind::Lanes];
        })
    };
    assert_accepted(&original, &in_lanes("[i + j, -i]"));
    assert_refuted(&original, &in_lanes("[i, -j]"), Fault::Race, &["dimension 1"]);
}

#[test]
fn a_loop_distributed_in_blocks() {
    let original = region(
        &[A, B, &dead("u"), T],
        &[("term[i] : 0 <= i < N", "[i, 0]", "u = A[i] * B[i];"), ("sum[i] : 0 <= i < N", "[i, 1]", "t += u;")],
    );
    let expansion = expand(&original, &expand::Options { only: vec!["u".into()], ..Default::default() }).unwrap();
    let with_buffer = |size: u32| {
        changed(&expansion.scop, |parts| {
            parts.arrays[4].sizes = vec![Some(format!("{{ [{size}] }}").parse().unwrap())];
            for (position, statement) in parts.statements.iter_mut().enumerate() {
                let name = statement.name();
                statement.schedule = map(&format!("{name}[i] -> [floor(i/32), {position}, i]"));
                statement.loops = vec![LoopKind::Serial; 3];
                let pieces = statement.accesses.iter_mut().flat_map(|access| &mut access.pieces);
                for piece in pieces.filter(|piece| piece.array == ArrayId(4)) {
                    piece.relation = map(&format!("{name}[i] -> u_term_expanded[i mod {size}]"));
                }
            }
        })
    };
    assert_accepted(&original, &with_buffer(32));
    assert_refuted(&original, &with_buffer(31), Fault::WrongSource, &["sum[0]", "term[31]"]);
}

#[test]
fn a_chain_of_copies_forwarded_but_for_its_last_instances() {
    let original = region(
        &[A, B, T, &dead("u")],
        &[
            ("use[i] : 2 <= i < N", "[i, 0]", "B[i] = -t;"),
            ("second[i] : 0 <= i < N", "[i, 1]", "t = u;"),
            ("first[i] : 0 <= i < N", "[i, 2]", "u = A[i];"),
        ],
    );
    let forwarded = |first_kept: &str| {
        changed(&original, |parts| {
            let piece = &mut parts.statements[0].accesses[0].pieces[0];
            (piece.array, piece.relation) = (ArrayId(0), map("use[i] -> A[i - 2]"));
            parts.statements[1].domain = "[N] -> { second[N - 1] : N > 0 }".parse().unwrap();
            parts.statements[2].domain = format!("[N] -> {{ first[i] : 0 <= i = {first_kept} }}").parse().unwrap();
        })
    };
    assert_accepted(&original, &forwarded("N - 2"));
    assert_refuted(&original, &forwarded("N - 1"), Fault::WrongFinalValue, &["after the region, t[]"]);
}

/// For each `i`, a loop that ends on data. `step` is written under the loop's guard, and marked as certain.
fn halving(after_the_loop: &str) -> Scop {
    let mut region = Builder::new("halving", &["N", "forever"]).unwrap();
    region.array("A", Type::F64, &["N"]).unwrap();
    for (name, ty) in [("go", Type::Bool), ("small", Type::Bool), ("step", Type::F64), ("spare", Type::F64)] {
        region.scalar(name, Kind::Value, ty).live_out = false;
    }
    let mut add = |name: &str, position: usize, body: &str| {
        let domain = format!("{{ {name}[i, k] : 0 <= i < N and 0 <= k < forever }}");
        let statement = region.statement(domain, format!("{{ {name}[i, k] -> [i, 1, k, {position}] }}"), body).unwrap();
        if name == "halve" {
            let writes = statement.accesses.iter_mut().filter(|access| access.kind.writes());
            writes.for_each(|write| write.kind = AccessKind::Write);
        }
    };
    add("halve", 0, "if (go) { step = A[i] / 2; small = step * step < 0.1; }");
    add("idle", 1, "if (small) spare = step;");
    add("apply", 2, "if (go & !small) A[i] = step;");
    add("test", 3, "go = go & !small;");
    add("after", 4, after_the_loop);
    region.statement("{ start[i] : 0 <= i < N }", "{ start[i] -> [i, 0] }", "go = true;").unwrap();
    region.finish().unwrap()
}

/// Gives each iteration of the inner loop cells of its own for what `halve` writes.
fn with_private_steps(parts: &mut Parts) {
    for id in [2, 3] {
        let (mut copy, scratch) = (parts.arrays[id].clone(), ArrayId(parts.arrays.len()));
        copy.name += "_private";
        (copy.base, copy.storage) = (copy.name.clone(), Storage::Scratch { private: 3 });
        let accesses = parts.statements.iter_mut().flat_map(|statement| &mut statement.accesses);
        for piece in accesses.flat_map(|access| &mut access.pieces).filter(|piece| piece.array == ArrayId(id)) {
            let name = scop_expand::isl::Id::new(&copy.name);
            (piece.array, piece.relation) = (scratch, piece.relation.with_tuple(scop_expand::isl::Dim::Out, &name));
        }
        parts.arrays.push(copy);
    }
}

#[test]
fn a_skipped_write_whose_value_is_never_used() {
    let original = halving("spare = step + 1;");
    let verdict = check::check(&original, &changed(&original, with_private_steps), &Options::default()).unwrap();
    assert!(verdict.is_proved() && verdict.runs.len() > 3, "{verdict}");
    assert!(verdict.to_string().contains("assuming that where `halve`"), "{verdict}");
}

#[test]
fn a_skipped_write_whose_value_is_used() {
    for body in ["A[i] += step;", "if (small) A[i] = 7;"] {
        let original = halving(body);
        assert_refuted(&original, &changed(&original, with_private_steps), Fault::Differs, &["an undefined value"]);
    }
}
