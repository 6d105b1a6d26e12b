//! The regions of one function, in a form that fits its text.

use std::collections::{BTreeMap, BTreeSet};

use crate::arith::Math;
use crate::frontend::extract::{self, Candidate, Effort, Extracted, Named};
use crate::frontend::llvm::{Exceptions, Instruction, Outline, Substitute, Syntax, Translation, View};
use crate::scop::{Entry, Remark, Semantics, Source, Threading};
use crate::ssa::{Analyses, BlockId, Function};

/// How often a function is read again because a substitute does not fit the regions, before it gets none at all.
const MAX_RETRIES: usize = 2;

/// The regions of a function in order, and a remark for each loop that is in none.
pub(super) fn regions(
    outline: &Outline,
    syntax: &Syntax,
    translation: &Translation,
    effort: Effort,
) -> (Vec<Extracted>, Vec<Remark>) {
    let is_in_text = |block: &BlockId| block.0 < translation.function.blocks.len();
    let is_in_team = is_outlined_for_openmp(&translation.function.name);
    let effort = Effort { has_threads: effort.has_threads && !is_in_team, ..effort };
    let mut exceptions = Exceptions::default();
    for attempt in 0.. {
        let (view, function) = View::new(translation, &exceptions);
        let (mut regions, mut remarks) = detect(function, effort);
        let owners = regions.iter().enumerate().flat_map(|(id, region)| region.blocks.iter().map(move |&it| (it, id)));
        let (owners, before) = (BTreeMap::from_iter(owners), exceptions.clone());
        // A region may hold blocks that only the view has, but cannot start or end with one.
        let is_placed = regions.iter().all(|region| is_in_text(&region.head) && is_in_text(&region.exit));
        exceptions.keeps_switches |= !is_placed;
        let fits = |Substitute { blocks, needs_guard, .. }: &Substitute| {
            let owner = owners.get(&blocks[0]);
            blocks.iter().all(|block| owners.get(block) == owner) && (!needs_guard || owner.is_some() && is_placed)
        };
        if !view.substitutes.iter().all(fits) {
            let unfit = view.substitutes.iter().filter(|it| attempt >= MAX_RETRIES || !fits(it));
            exceptions.values.extend(unfit.map(|substitute| substitute.value));
        }
        if exceptions != before {
            continue;
        }
        for region in &mut regions {
            region.blocks.retain(is_in_text);
            let instructions = region.blocks.iter().flat_map(|block| &syntax.blocks[block.0].instructions);
            let embedding = &mut region.region.embedding;
            embedding.semantics = semantics(outline, instructions);
            if is_in_team {
                embedding.threading = Threading::InTeam;
            }
            view.embed(embedding);
        }
        // Such loops are the compiler's copies for the case that the view rules out.
        remarks.retain(|remark| !(view.has_premises() && remark.message.ends_with("it never runs")));
        return (regions, remarks);
    }
    unreachable!("each attempt but the last adds an exception")
}

/// Whether clang or flang made the function from the body of a parallel construct.
fn is_outlined_for_openmp(symbol: &str) -> bool {
    symbol.contains(".omp_outlined") || symbol.contains("..omp_par")
}

/// Finds regions whose guards need no value that is lost when an earlier region runs its new version.
fn detect(function: Function, effort: Effort) -> (Vec<Extracted>, Vec<Remark>) {
    let (ssa, semantics) = (Analyses::new(function), Semantics::default());
    let (found, mut remarks) = extract::detect(&ssa, semantics, effort);
    let (mut regions, mut lost) = (Vec::new(), BTreeSet::new());
    for mut region in found {
        let is_lost = |entry: &Entry| match entry {
            Entry::Define { source: Source::Host(text), .. } => lost.contains(text.as_str()),
            _ => false,
        };
        if region.region.embedding.entry.iter().any(is_lost) {
            let visible = |name| match name {
                Named::Value(value) => ssa.function[value].host.as_deref().is_none_or(|host| !lost.contains(host)),
                Named::Variable(_) => true,
            };
            let candidate = Candidate::in_ir(region.head, region.exit, &visible, semantics);
            match extract::extract(&ssa, &candidate, effort) {
                Ok(again) => region = again,
                Err(cause) => {
                    remarks.push(Remark::at(cause.line, format!("this loop is left alone: {}", cause.message)));
                    continue;
                }
            }
        }
        let merged: BTreeSet<_> = region.results.iter().map(|&(_, value)| value).collect();
        let inside = region.blocks.iter().flat_map(|&block| &ssa.function[block].instructions);
        lost.extend(inside.filter(|value| !merged.contains(value)).filter_map(|&it| ssa.function[it].host.as_deref()));
        regions.push(region);
    }
    (regions, remarks)
}

/// What the instructions of a region let new code do.
fn semantics<'a>(outline: &Outline, instructions: impl Iterator<Item = &'a Instruction<'a>> + Clone) -> Semantics {
    let sets_errno = |call: &Instruction| {
        call.callee().is_some_and(|(callee, _)| Math::named(callee.name()).is_some() || callee.name() == "cabs")
            && !outline.attributes(&call.tokens).any(|attribute| matches!(attribute, "memory(none)" | "readnone"))
    };
    let may_regroup = |operation: &Instruction| operation.tokens.iter().any(|it| matches!(it.text, "reassoc" | "fast"));
    let mut arithmetic =
        instructions.clone().filter(|it| matches!(it.opcode().text, "fadd" | "fsub" | "fmul")).peekable();
    Semantics {
        reassociates: arithmetic.peek().is_some() && arithmetic.all(may_regroup),
        sets_errno: { instructions }.any(sets_errno),
        ..Semantics::default()
    }
}
