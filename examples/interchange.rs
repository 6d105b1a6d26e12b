//! A small loop optimizer that embeds the pass. Its one transformation is to swap the two loops of a nest, which
//! a reused scalar forbids until it is expanded.

use std::error::Error;

use scop_expand::codegen::{self, Language};
use scop_expand::isl::Map;
use scop_expand::{Builder, Kind, LoopKind, Schedule, Scop, Type, check, contract, expand, report};

/// Sums each column of a matrix, walking down it: the worst order for the cache.
fn column_sums() -> Result<Scop, Box<dyn Error>> {
    let mut region = Builder::new("column_sums", &["rows", "columns"])?;
    region.context("{ : rows >= 1 and columns >= 1 }")?;
    region.array("A", Type::F64, &["rows", "columns"])?;
    region.array("sums", Type::F64, &["columns"])?;
    region.scalar("t", Kind::Value, Type::F64).live_out = false;
    region.statement("{ start[c] : 0 <= c < columns }", "{ start[c] -> [c, 0, 0] }", "t = 0;")?;
    region.statement(
        "{ add[c, r] : 0 <= c < columns and 0 <= r < rows }",
        "{ add[c, r] -> [c, 1, r] }",
        "t += A[r][c];",
    )?;
    region.statement("{ end[c] : 0 <= c < columns }", "{ end[c] -> [c, 2, 0] }", "sums[c] = t;")?;
    Ok(region.finish()?)
}

/// Moves the outer loop innermost, and makes it a loop of vector lanes.
fn interchanged(scop: &Scop) -> Result<Schedule, Box<dyn Error>> {
    let swap: Map = "{ [outer, position, inner] -> [position, inner, outer] }".parse()?;
    let mut schedule = Schedule::of(scop);
    for (position, statement) in scop.statements.iter().enumerate() {
        schedule.set(position, statement.schedule.then(&swap), &[LoopKind::Serial, LoopKind::Serial, LoopKind::Lanes]);
    }
    Ok(schedule)
}

fn main() -> Result<(), Box<dyn Error>> {
    let scop = column_sums()?;
    let schedule = interchanged(&scop)?;

    let unexpanded = expand(&scop, &expand::Options { keep: vec!["t".into()], ..Default::default() })?;
    let refusal = contract(&unexpanded, &schedule).err().ok_or("the swap should be illegal while t is one cell")?;
    println!("// Before expansion: {refusal}.");

    let expansion = expand(&scop, &expand::Options::default())?;
    let result = contract(&expansion, &schedule)?;
    let extra = |result: &Scop| report::bytes(&result.arrays[scop.arrays.len()..]);
    println!("// Expanded: {} bytes. Contracted: {} bytes.", extra(&expansion.scop)?, extra(&result)?);

    let verdict = check::check(&scop, &result, &check::Options::default())?;
    verdict.to_string().lines().for_each(|line| println!("// {line}"));

    print!("{}", codegen::functions(&[(&scop, &result)], Language::C, &codegen::Options::default())?.text);
    Ok(())
}

#[test]
fn the_swap_is_illegal_before_expansion_and_proved_after() {
    main().unwrap();
}
