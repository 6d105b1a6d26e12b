//! A block of its own before each loop that a branch enters directly. A region starts with a terminator, so without
//! one the loops on the two sides of a branch could not be versioned apart.

use super::Splice;
use crate::frontend::llvm::Syntax;
use crate::frontend::llvm::lexer::{span, unquoted};
use crate::ssa::{Dominators, Function, Graph, Terminator};

/// The changes that add those blocks to a function. No name in it starts with `prefix`.
pub(super) fn added(syntax: &Syntax, function: &Function, prefix: &str) -> Vec<Splice> {
    let (graph, mut splices) = (Graph::new(function), Vec::new());
    let dominators = Dominators::new(&graph);
    for &from in graph.order() {
        let Terminator::Branch(_, then, otherwise) = function[from].terminator else { continue };
        let Some(branch) = syntax.blocks[from.0].instructions.last().filter(|_| then != otherwise) else { continue };
        for (header, label) in [then, otherwise].into_iter().zip(branch.targets()) {
            let is_loop = graph.predecessors(header).iter().any(|&latch| dominators.dominates(header, latch));
            if !is_loop || dominators.dominates(header, from) {
                continue;
            }
            let (name, end) = (format!("{prefix}{}.{}", from.0, header.0), span(&branch.tokens).end);
            let phis = syntax.blocks[header.0].instructions.iter().filter(|instruction| instruction.is_phi());
            let sources = phis.flat_map(|phi| phi.incoming().unwrap_or_default()).map(|(_, source)| source);
            let mentions = sources.filter(|source| source.name() == unquoted(&function[from].name)).chain([label]);
            splices.extend(mentions.map(|token| (span(&[token]), format!("%{name}"))));
            splices.push((end..end, format!("\n{name}:\n  br label {}", label.text)));
        }
    }
    splices
}
