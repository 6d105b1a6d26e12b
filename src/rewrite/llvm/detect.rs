//! The regions of one function, in a form that fits its text.

use std::collections::BTreeSet;

use crate::arith::Math;
use crate::frontend::extract::{self, Candidate, Extracted, Named};
use crate::frontend::llvm::{Exceptions, Instruction, Outline, Syntax, Translation, View};
use crate::scop::{Entry, Remark, Semantics, Source, Threading};
use crate::ssa::{Analyses, BlockId, Function};

/// How often a function is read again because a region cuts through a temporary, before all of them stay on the heap.
const MAX_RETRIES: usize = 2;

/// The regions of a function in order, and a remark for each loop that is in none.
pub(super) fn regions(
    outline: &Outline,
    syntax: &Syntax,
    translation: &Translation,
    budget: u64,
) -> (Vec<Extracted>, Vec<Remark>) {
    let is_in_text = |block: &BlockId| block.0 < translation.function.blocks.len();
    let mut exceptions = Exceptions::default();
    for attempt in 0.. {
        let (view, function) = View::new(translation, &exceptions);
        let (mut regions, mut remarks) = detect(function, budget);
        let mut owners = vec![None; translation.function.blocks.len()];
        for (position, region) in regions.iter_mut().enumerate() {
            region.blocks.retain(is_in_text);
            region.blocks.iter().for_each(|block| owners[block.0] = Some(position));
        }
        let before = exceptions.clone();
        // A region may hold a `switch`, but cannot start or end between its cases.
        exceptions.keeps_switches |= !regions.iter().all(|region| is_in_text(&region.head) && is_in_text(&region.exit));
        let is_cut = |blocks: [BlockId; 2]| owners[blocks[0].0] != owners[blocks[1].0];
        if view.temporaries.iter().any(|temporary| is_cut(temporary.blocks)) {
            let unfit = view.temporaries.iter().filter(|it| attempt >= MAX_RETRIES || is_cut(it.blocks));
            exceptions.on_heap.extend(unfit.map(|temporary| temporary.allocation));
        }
        if exceptions != before {
            continue;
        }
        for region in &mut regions {
            let instructions = region.blocks.iter().flat_map(|block| &syntax.blocks[block.0].instructions);
            let embedding = &mut region.region.embedding;
            embedding.semantics = semantics(outline, instructions);
            if is_outlined_for_openmp(&translation.function.name) {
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
fn detect(function: Function, budget: u64) -> (Vec<Extracted>, Vec<Remark>) {
    let (ssa, semantics) = (Analyses::new(function), Semantics::default());
    let (found, mut remarks) = extract::detect(&ssa, semantics, budget);
    let (mut regions, mut lost) = (Vec::new(), BTreeSet::new());
    for mut region in found {
        let is_lost = |entry: &Entry| matches!(entry, Entry::Define { source: Source::Host(text), .. } if lost.contains(text.as_str()));
        if region.region.embedding.entry.iter().any(is_lost) {
            let visible = |name| match name {
                Named::Value(value) => ssa.function[value].host.as_deref().is_none_or(|host| !lost.contains(host)),
                Named::Variable(_) => true,
            };
            let candidate =
                Candidate { head: region.head, exit: region.exit, visible: &visible, is_c: false, semantics };
            match extract::extract(&ssa, &candidate, budget) {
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
        call.callee().is_some_and(|(callee, _)| Math::named(callee.name()).is_some())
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
