//! Where a region stands in a function's text, and whether a merge block can join two versions of it.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};

use crate::codegen::llvm::Departure;
use crate::frontend::extract::Extracted;
use crate::frontend::llvm::lexer::{spelled, unquoted};
use crate::frontend::llvm::{Definitions, Syntax};
use crate::scop::{ArrayId, Kind};
use crate::ssa::{BlockId, Dominators, Function, Graph};

/// A region's place in a module.
#[derive(Clone)]
pub struct Site {
    pub(super) candidate: usize,
    /// The region starts with this block's terminator.
    pub(super) head: BlockId,
    pub(super) blocks: Vec<BlockId>,
    pub(super) exit: BlockId,
    /// In insertion order.
    pub(super) merged: Vec<Merged>,
    pub(super) departures: Vec<Departure>,
}

/// A scalar that needs a merge phi.
#[derive(Clone)]
pub(super) struct Merged {
    pub array: ArrayId,
    /// The instruction in the region, or the phi of the exit, that it stands for.
    pub name: String,
    pub is_exit_phi: bool,
}

/// Which region each part of a function belongs to.
pub(super) struct Owners {
    /// By block.
    pub instructions: Vec<Option<usize>>,
    /// By block.
    pub terminators: Vec<Option<usize>>,
}

impl Owners {
    /// `regions` gives the head and the blocks of each.
    pub fn new<'a>(function: &Function, regions: impl Iterator<Item = (BlockId, &'a [BlockId])>) -> Owners {
        let nobody = vec![None; function.blocks.len()];
        let mut owners = Owners { instructions: nobody.clone(), terminators: nobody };
        for (region, (head, blocks)) in regions.enumerate() {
            blocks.iter().for_each(|block| owners.instructions[block.0] = Some(region));
            blocks.iter().chain([&head]).for_each(|block| owners.terminators[block.0] = Some(region));
        }
        owners
    }
}

struct Survey<'a> {
    function: &'a Function,
    syntax: &'a Syntax<'a>,
    graph: Graph,
    dominators: Dominators,
    definitions: Definitions<'a>,
    owners: Owners,
}

/// For each region its site, or why it has none.
pub(super) fn sites(
    candidate: usize,
    function: &Function,
    syntax: &Syntax,
    regions: &[Extracted],
) -> Vec<Result<Site, String>> {
    let owners = Owners::new(function, regions.iter().map(|region| (region.head, &region.blocks[..])));
    let (graph, definitions) = (Graph::new(function), Definitions::new(syntax));
    let survey = Survey { function, syntax, dominators: Dominators::new(&graph), graph, definitions, owners };
    let mut escapes = vec![IndexSet::new(); regions.len()];
    for (id, block) in syntax.blocks.iter().enumerate() {
        for instruction in block.instructions.iter().filter(|instruction| !instruction.is_hint()) {
            for (name, site) in survey.definitions.uses(BlockId(id), instruction) {
                let owner =
                    survey.definitions.value(name.name()).and_then(|(home, _)| survey.owners.instructions[home.0]);
                if let Some(owner) = owner.filter(|_| survey.owners.instructions[site.0] != owner) {
                    escapes[owner].insert((name.name(), site));
                }
            }
        }
    }
    let site = |(index, region)| {
        let site = survey.site(candidate, region)?;
        survey.check(&site, index, &escapes[index]).map(|()| site)
    };
    regions.iter().enumerate().map(site).collect()
}

impl Survey<'_> {
    fn site(&self, candidate: usize, region: &Extracted) -> Result<Site, String> {
        let exits = |&from: &BlockId| {
            self.function[from].terminator.targets().into_iter().filter(|&to| to == region.exit).map(move |_| from)
        };
        let edges: Vec<_> = [region.head].iter().chain(&region.blocks).flat_map(exits).collect();
        let departure = |&from: &BlockId| Departure {
            block: (from != region.head).then(|| self.function[from].name.clone()),
            values: Vec::new(),
        };
        let mut departures: Vec<_> = edges.iter().map(departure).collect();
        let (mut results, mut merged) = (region.results.clone(), Vec::new());
        results.sort();
        for (array, value) in results {
            let host = self.function[value]
                .host
                .as_deref()
                .filter(|host| host.starts_with('%'))
                .ok_or("a value that is used later has no name")?;
            let (name, is_exit_phi) = (unquoted(&host[1..]), region.region.scop[array].kind == Kind::ExitPhi);
            let incoming = if is_exit_phi { self.incoming(name) } else { IndexMap::new() };
            for (departure, from) in departures.iter_mut().zip(&edges) {
                departure.values.push(incoming.get(from).map_or(host, String::as_str).to_owned());
            }
            merged.push(Merged { array, name: name.to_owned(), is_exit_phi });
        }
        Ok(Site { candidate, head: region.head, blocks: region.blocks.clone(), exit: region.exit, merged, departures })
    }

    /// The text of a phi's value for each predecessor.
    fn incoming(&self, phi: &str) -> IndexMap<BlockId, String> {
        let phi = self.definitions.value(phi).map(|(block, place)| &self.syntax.blocks[block.0].instructions[place]);
        let pairs = phi.into_iter().flat_map(|phi| phi.incoming().into_iter().flatten());
        pairs.map(|(value, from)| (self.definitions.block(from), spelled(value))).collect()
    }

    /// Makes sure that all code after the region finds its operands whichever version ran. `escapes` lists the
    /// region's values that are used outside it, and where.
    fn check(&self, site: &Site, index: usize, escapes: &IndexSet<(&str, BlockId)>) -> Result<(), String> {
        let merged: BTreeSet<_> = site.merged.iter().map(|merged| (merged.name.as_str(), merged.is_exit_phi)).collect();
        let phis = self.syntax.blocks[site.exit.0].instructions.iter().filter(|instruction| instruction.is_phi());
        if let Some(phi) = phis.filter_map(|phi| phi.result).find(|phi| !merged.contains(&(phi.name(), true))) {
            return Err(format!("the phi `{}` after it is not modelled", phi.text));
        }
        let is_foreign = |from: &BlockId| self.owners.terminators[from.0] != Some(index);
        let is_own_exit = !self.graph.predecessors(site.exit).iter().any(is_foreign);
        let mut searched = BTreeSet::new();
        for &(name, user) in escapes.iter().filter(|(_, user)| self.dominators.dominates(BlockId(0), *user)) {
            let is_served =
                match self.dominators.dominates(site.exit, user) && !self.dominators.dominates(site.exit, site.head) {
                    true => is_own_exit && merged.contains(&(name, false)),
                    false => self.is_dead_end(user, site, index, &mut searched),
                };
            if !is_served {
                return Err(format!("`%{name}` is used where the two versions cannot be joined"));
            }
        }
        Ok(())
    }

    /// Whether only the original code of the region leads to `block`, as it does to a panic.
    fn is_dead_end(&self, block: BlockId, site: &Site, index: usize, searched: &mut BTreeSet<BlockId>) -> bool {
        let mut pending = vec![block];
        while let Some(block) = pending.pop() {
            if block == site.exit {
                return false;
            } else if self.owners.terminators[block.0] != Some(index) && searched.insert(block) {
                pending.extend(self.graph.predecessors(block));
            }
        }
        true
    }
}
