//! The rules of SSA form that the analyses rely on, and that damaged text or a fault of ours may break.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::lexer::{Kind, Result, Statements, Token, unquoted};
use super::module::defined_twice;
use super::syntax::{Instruction, Syntax};
use crate::ssa::{BlockId, Dominators, Graph};

/// Whether some block can run twice.
pub(super) fn has_cycle(graph: &Graph) -> bool {
    let mut passed = vec![false; graph.size()];
    graph.order().iter().any(|&block| {
        passed[block.0] = true;
        graph.successors(block).iter().any(|next| passed[next.0])
    })
}

/// Where the names of a function are defined. All that it mentions must exist.
pub(crate) struct Definitions<'a> {
    blocks: IndexMap<&'a str, BlockId>,
    /// The block of each instruction that has a result, and its position there.
    values: IndexMap<&'a str, (BlockId, usize)>,
}

impl<'a> Definitions<'a> {
    pub fn new(syntax: &'a Syntax) -> Definitions<'a> {
        let mut names = Definitions { blocks: IndexMap::new(), values: IndexMap::new() };
        for (id, block) in syntax.blocks.iter().enumerate() {
            names.blocks.insert(unquoted(&block.name), BlockId(id));
            for (position, instruction) in block.instructions.iter().enumerate() {
                names.values.extend(instruction.result.map(|result| (result.name(), (BlockId(id), position))));
            }
        }
        names
    }

    pub fn block(&self, label: Token) -> BlockId {
        self.blocks[label.name()]
    }

    /// The block and position of the instruction whose result has this name.
    pub fn value(&self, name: &str) -> Option<(BlockId, usize)> {
        self.values.get(name).copied()
    }

    /// The results that an instruction of `block` uses, each with the block where it does: for a phi, the
    /// predecessor.
    pub fn uses<'t>(&self, block: BlockId, instruction: &Instruction<'t>) -> Vec<(Token<'t>, BlockId)> {
        let mut uses: Vec<_> = match instruction.is_phi() {
            true => instruction.incoming().into_iter().flatten().map(|(v, from)| (v[0], self.block(from))).collect(),
            false => instruction.operands().rest().iter().map(|&token| (token, block)).collect(),
        };
        uses.retain(|(token, _)| token.kind == Kind::Local && self.values.contains_key(token.name()));
        uses
    }
}

/// Makes sure that each function that `text` defines is [well formed](well_formed).
pub(crate) fn all_well_formed(text: &str) -> Result<()> {
    let mut statements = Statements::new(text, 0, 1);
    while let Some(statement) = statements.next()? {
        if statement[0].text == "define" {
            well_formed(&Syntax::after(statement, &mut statements)?)?;
        }
    }
    Ok(())
}

/// Makes sure that phis match their blocks, and that definitions dominate their uses.
pub(super) fn well_formed(syntax: &Syntax) -> Result<()> {
    let definitions = Definitions::new(syntax);
    let block_named = |label: Token| {
        let block = definitions.blocks.get(label.name()).copied();
        block.ok_or_else(|| label.error(format!("the block `{}` is not defined", label.text)))
    };
    // Unlike the graph, a phi also lists the predecessors that are never reached.
    let (mut successors, mut predecessors) = (Vec::new(), vec![BTreeSet::new(); syntax.blocks.len()]);
    for (from, block) in syntax.blocks.iter().enumerate() {
        let targets = block.instructions.last().into_iter().flat_map(Instruction::targets);
        let targets = targets.map(block_named).collect::<Result<Vec<_>>>()?;
        targets.iter().for_each(|to| predecessors[to.0].extend([BlockId(from)]));
        successors.push(targets);
    }
    let dominators = Dominators::new(&Graph::of(successors));
    for (id, block) in syntax.blocks.iter().enumerate() {
        let (here, mut in_phis) = (BlockId(id), true);
        for (position, instruction) in block.instructions.iter().enumerate().filter(|(_, each)| !each.is_hint()) {
            let opcode = instruction.opcode();
            if let Some(target) = instruction.targets().find(|target| target.name() == unquoted(&syntax.blocks[0].name))
            {
                return Err(target.error("nothing may branch to the entry block"));
            }
            if let Some(result) = instruction.result.filter(|it| definitions.value(it.name()) != Some((here, position)))
            {
                return Err(defined_twice(result));
            }
            in_phis &= instruction.is_phi();
            if instruction.is_phi() {
                let sources =
                    instruction.incoming()?.iter().map(|pair| block_named(pair.1)).collect::<Result<BTreeSet<_>>>()?;
                if !in_phis || instruction.result.is_none() {
                    return Err(opcode.error("a phi must have a name and come first in its block"));
                } else if sources != predecessors[id] {
                    return Err(opcode.error("this phi does not list the predecessors of its block"));
                }
            }
            for (name, site) in definitions.uses(here, instruction) {
                let (home, place) = definitions.values[name.name()];
                let comes_first = home != site || instruction.is_phi() || place < position;
                if dominators.dominates(BlockId(0), site) && !(dominators.dominates(home, site) && comes_first) {
                    return Err(name.error(format!("`{}` is used where it may not have been computed", name.text)));
                }
            }
        }
    }
    Ok(())
}
