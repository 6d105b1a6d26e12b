//! The changes to one function's text that put new versions beside its regions.
//!
//! Each head is split before its terminator: the guard comes there, and the terminator starts the fallback. Edges
//! to the exit go through the merge block, and code after it uses the merge phis. Every new value and block has a
//! name, so the numbers of those without one stay as they are.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::site::Owners;
use super::{Edit, Splice};
use crate::codegen::llvm::{Context, Printer};
use crate::frontend::llvm::lexer::{Kind, span, spelled, unquoted};
use crate::frontend::llvm::{Definitions, Instruction, Syntax};
use crate::ssa::{BlockId, Dominators, Function, Graph};

/// How new code is named and marked.
pub(super) struct Style<'a> {
    /// What every new name starts with.
    pub prefix: &'a str,
    /// The function's position in its module.
    pub position: usize,
    /// The attributes of outlined functions.
    pub attributes: &'a str,
}

struct Writer<'a> {
    syntax: &'a Syntax<'a>,
    edits: &'a [Edit],
    contexts: Vec<Context<'a>>,
    dominators: Dominators,
    definitions: Definitions<'a>,
    owners: Owners,
    /// The merge phi for a region and a name: of a value in it, or of a phi of its exit.
    merges: IndexMap<(usize, &'a str), String>,
}

pub(super) fn versioned(
    syntax: &Syntax,
    function: &Function,
    edits: &[Edit],
    style: &Style,
    printer: &mut Printer,
) -> Vec<Splice> {
    let Style { prefix, position, attributes } = *style;
    let names = |region| (format!("{prefix}{region}."), format!("{prefix}{position}.{region}"));
    let names: Vec<_> = (0..edits.len()).map(names).collect();
    let contexts = names.iter().map(|(prefix, symbols)| Context { prefix, symbols, attributes, ..Context::default() });
    let (contexts, mut merges): (Vec<_>, _) = (contexts.collect(), IndexMap::new());
    for (region, edit) in edits.iter().enumerate() {
        for (position, merged) in edit.site.merged.iter().enumerate() {
            merges.insert((region, merged.name.as_str()), edit.code.phi(position, &contexts[region]));
        }
    }
    let owners = Owners::new(function, edits.iter().map(|edit| (edit.site.head, &edit.site.blocks[..])));
    let (dominators, definitions) = (Dominators::new(&Graph::new(function)), Definitions::new(syntax));
    let writer = Writer { syntax, edits, contexts, dominators, definitions, owners, merges };
    let (mut splices, mut stack) = (Vec::new(), String::new());
    for region in 0..edits.len() {
        splices.push(writer.insertion(region, printer, &mut stack));
    }
    if !stack.is_empty() {
        let start = syntax.blocks[0].instructions[0].tokens[0].start;
        splices.insert(0, (start..start, format!("{}  ", stack.trim_start())));
    }
    writer.redirect(&mut splices);
    splices
}

/// The variable that a lifetime marker is about.
fn marked<'a>(instruction: &Instruction<'a>) -> Option<&'a str> {
    let (_, arguments) = instruction.callee().filter(|(callee, _)| callee.name().starts_with("llvm.lifetime."))?;
    arguments.rest().iter().find(|token| token.kind == Kind::Local).map(|token| token.name())
}

impl Writer<'_> {
    /// The guard, the new version and the merge block of a region. Its allocas are added to `stack`.
    fn insertion(&self, region: usize, printer: &mut Printer, stack: &mut String) -> Splice {
        let (Edit { site, code }, blocks) = (&self.edits[region], &self.syntax.blocks);
        let terminator = blocks[site.head.0].instructions.last().expect("a block is never empty");
        let original = site.blocks.iter().flat_map(|block| &blocks[block.0].instructions);
        let location = std::iter::once(terminator).chain(original).find_map(|each| each.attachment("!dbg"));
        let renamed = |text: &str| self.merge_phi(unquoted(text.strip_prefix('%')?), site.head);
        let context = Context { location, renamed: Some(&renamed), ..self.contexts[region] };
        let (allocas, text) = code.print(printer, &context, &format!("%{}", blocks[site.exit.0].name));
        *stack += &allocas;
        (terminator.tokens[0].start..terminator.tokens[0].start, text)
    }

    /// The region that computes a value, unless `user` is in it too.
    fn origin(&self, name: &str, user: BlockId) -> Option<usize> {
        let region = self.owners.instructions[self.definitions.value(name)?.0.0];
        region.filter(|_| self.owners.instructions[user.0] != region)
    }

    /// What stands for a value in the block `user`, if that comes after the value's region.
    fn merge_phi(&self, name: &str, user: BlockId) -> Option<String> {
        let region = self.origin(name, user)?;
        self.merges
            .get(&(region, name))
            .filter(|_| self.dominators.dominates(self.edits[region].site.exit, user))
            .cloned()
    }

    /// Changes the function's own instructions.
    fn redirect(&self, splices: &mut Vec<Splice>) {
        // A new version has no lifetime markers, so a variable with one in a region must live throughout.
        let inside = self.edits.iter().flat_map(|edit| &edit.site.blocks).map(|block| &self.syntax.blocks[block.0]);
        let immortal: BTreeSet<_> = inside.flat_map(|block| &block.instructions).filter_map(marked).collect();
        for (id, block) in self.syntax.blocks.iter().enumerate() {
            for instruction in &block.instructions {
                if instruction.is_phi() {
                    splices.extend(self.phi(BlockId(id), instruction));
                } else if marked(instruction).is_some_and(|variable| immortal.contains(variable)) {
                    splices.push((span(&instruction.tokens), String::new()));
                } else {
                    self.instruction(BlockId(id), instruction, splices);
                }
            }
        }
    }

    fn instruction(&self, block: BlockId, instruction: &Instruction, splices: &mut Vec<Splice>) {
        let names: Vec<_> = self.definitions.uses(block, instruction).into_iter().map(|(name, _)| name).collect();
        let is_lost = |name: &str| self.origin(name, block).is_some() && self.merge_phi(name, block).is_none();
        let is_assumption = instruction.callee().is_some_and(|(callee, _)| callee.name() == "llvm.assume");
        if is_assumption && names.iter().any(|name| is_lost(name.name())) {
            return splices.push((span(&instruction.tokens), String::new()));
        }
        splices.extend(names.iter().filter_map(|name| Some((name.span(), self.merge_phi(name.name(), block)?))));
        if let Some(region) = self.owners.terminators[block.0].filter(|_| instruction.is_terminator()) {
            let Edit { site, code } = &self.edits[region];
            let exits = instruction.targets().filter(|&target| self.definitions.block(target) == site.exit);
            splices.extend(exits.map(|target| (target.span(), code.join(&self.contexts[region]))));
        }
    }

    /// The new list of a phi's values and blocks, if it changes.
    fn phi(&self, block: BlockId, phi: &Instruction) -> Option<Splice> {
        let (incoming, name) = (phi.incoming().ok()?, phi.result?.name());
        let (mut pairs, mut joined, mut changed) = (Vec::new(), BTreeSet::new(), false);
        for &(value, label) in &incoming {
            let from = self.definitions.block(label);
            let merged = (value[0].kind == Kind::Local).then(|| self.merge_phi(value[0].name(), from)).flatten();
            let old = (spelled(value), label.text.to_owned());
            let mut new = (merged.unwrap_or_else(|| old.0.clone()), old.1.clone());
            if let Some(region) = self.owners.terminators[from.0] {
                let (Edit { site, code }, context) = (&self.edits[region], &self.contexts[region]);
                if block == site.exit && !joined.insert(region) {
                    continue;
                } else if block == site.exit {
                    new = (self.merges[&(region, name)].clone(), code.join(context));
                } else if from == site.head {
                    new.1 = code.fallback(context);
                }
            }
            changed |= new != old;
            pairs.push(format!("{}, {}", new.0, new.1));
        }
        changed.then(|| (incoming[0].0[0].start..incoming[incoming.len() - 1].1.span().end, pairs.join(" ], [ ")))
    }
}
