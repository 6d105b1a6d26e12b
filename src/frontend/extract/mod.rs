//! Regions from SSA, for C and LLVM IR alike.
//!
//! [`extract`] reads top to bottom as the order of the work: which values are fixed, how the others evolve, where
//! each block runs, what must be computed at all, the shapes of the arrays, the statements, and the guard.

mod address;
mod affine;
mod aliases;
mod area;
mod arrays;
mod assume;
mod body;
mod branches;
mod carried;
mod control;
mod coverage;
mod demand;
mod detect;
mod expressions;
mod fixed;
mod floats;
mod guard;
mod inputs;
mod iteration;
mod level;
mod limits;
mod liveness;
mod loops;
mod operation;
mod outputs;
mod ranges;
mod reach;
mod rows;
mod scan;
mod screen;
mod shape;
mod simplify;
mod sites;
mod slice;
mod statements;
mod strides;
mod tidy;
mod totals;
mod webs;

use std::collections::BTreeSet;

pub use detect::detect;

use self::aliases::Aliases;
use self::area::{Area, line_of};
use self::arrays::Arrays;
use self::assume::Model;
use self::control::Control;
use self::demand::Demand;
use self::fixed::Fixed;
use self::inputs::Inputs;
use self::limits::Limits;
use self::reach::Reach;
use self::scan::Scans;
use crate::isl;
use crate::scop::{ArrayId, Embedding, Region, Remark, Scop, Semantics};
use crate::ssa::{Analyses, BlockId, Evolution, Op, Polynomial, ValueId, VariableId};

/// The budget is for this many blocks; a longer region gets it that many times over.
const BLOCKS_PER_BUDGET: usize = 100;
/// How often a region is read again because a load turns out not to be fixed.
const MAX_RETRIES: usize = 4;

/// Something that the host language has a name for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Named {
    /// A variable, by its name.
    Variable(VariableId),
    /// A value, by its [`host`](crate::ssa::Value::host).
    Value(ValueId),
}

/// A part of a function with one entry and one exit.
pub struct Candidate<'a> {
    /// The region starts with this block's terminator; the block's instructions come before it.
    pub head: BlockId,
    /// The first block after the region.
    pub exit: BlockId,
    /// Whether a name means the same thing at the end of `head`. A variable for which it does not, and which
    /// the region uses, is declared in the region.
    pub visible: &'a dyn Fn(Named) -> bool,
    /// Whether the function was lowered from C source, whose declarations and scopes say more than IR does.
    pub is_c: bool,
    /// Whether new code can test that its compiler keeps objects of different types apart.
    pub can_test_types: bool,
    /// What the build lets the model rely on.
    pub semantics: Semantics,
}

impl<'a> Candidate<'a> {
    /// A candidate in a function that was read from LLVM IR.
    pub fn in_ir(head: BlockId, exit: BlockId, visible: &'a dyn Fn(Named) -> bool, semantics: Semantics) -> Self {
        Candidate { head, exit, visible, is_c: false, can_test_types: false, semantics }
    }
}

/// How much work candidates get.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The isl operations for each hundred blocks of one; 0 means no limit.
    pub budget: u64,
    /// Whether one that computes too little to gain gets no model.
    pub is_selective: bool,
    /// Whether new code could add threads, from which more loops gain.
    pub has_threads: bool,
}

/// A region and its place in the function.
#[derive(Clone, Debug)]
pub struct Extracted {
    /// The region, named after the function.
    pub region: Region,
    /// See [`Candidate::head`].
    pub head: BlockId,
    /// See [`Candidate::exit`].
    pub exit: BlockId,
    /// The blocks in between, without those that never return.
    pub blocks: Vec<BlockId>,
    /// Each `Value` array that stands for an instruction that is used after the region, and each `ExitPHI`
    /// array, with its instruction or phi.
    pub results: Vec<(ArrayId, ValueId)>,
    /// Whether the model needs the test of [`Candidate::can_test_types`].
    pub trusts_types: bool,
}

/// Why the work on a candidate ends.
enum Stop {
    Refused(Remark),
    /// These loads cannot be moved to the entry after all.
    Moving(Vec<ValueId>),
}

type Result<T> = std::result::Result<T, Stop>;

impl From<isl::Error> for Stop {
    fn from(error: isl::Error) -> Stop {
        Stop::Refused(Remark::at(None, error.to_string()))
    }
}

fn refuse<T>(line: Option<u32>, cause: impl Into<String>) -> Result<T> {
    Err(Stop::Refused(Remark::at(line, cause)))
}

/// What the analyses say of a candidate.
struct Facts<'a> {
    area: &'a Area<'a>,
    fixed: &'a Fixed<'a>,
    evolution: Evolution<'a>,
}

impl Facts<'_> {
    /// An integer or a pointer in terms of the iterators of `reach`, as far as that goes.
    fn formula(&self, value: ValueId, reach: &Reach) -> Polynomial {
        let innermost = reach.axes.iter().rev().find_map(|axis| axis.id);
        let block = innermost.map_or(self.area.candidate.head, |id| self.area.ssa.loops[id].header);
        reach.localize(&self.evolution.at(value, block))
    }

    /// The pointers that an address may be computed from, through tables of pointers too.
    fn roots(&self, address: ValueId) -> BTreeSet<ValueId> {
        let (ssa, mut roots, mut work) = (self.area.ssa, BTreeSet::new(), vec![address]);
        while let Some(pointer) = work.pop() {
            for origin in ssa.origins(pointer) {
                let leader = self.fixed.leader(origin);
                if roots.insert(leader.unwrap_or(origin))
                    && let (None, &Op::Load(table)) = (leader, &ssa.function[origin].op)
                {
                    work.push(table);
                }
            }
        }
        roots
    }
}

/// Models one candidate, or gives the line and the cause.
pub fn extract(ssa: &Analyses, candidate: &Candidate, effort: Effort) -> std::result::Result<Extracted, Remark> {
    let attempts = Area::new(ssa, candidate).and_then(|area| {
        if effort.is_selective {
            screen::skip_plain_loops(&area, effort.has_threads)?;
        }
        screen::refuse_vectorized_reductions(&area)?;
        let budget = effort.budget.saturating_mul(1 + (area.blocks.len() / BLOCKS_PER_BUDGET) as u64);
        let mut moving = BTreeSet::new();
        for _ in 0..MAX_RETRIES {
            match isl::attempt(budget, || model(&area, &moving)) {
                Err(Stop::Moving(loads)) => moving.extend(loads),
                result => return result,
            }
        }
        isl::attempt(budget, || model(&area, &area.instructions().collect()))
    });
    let first = || ssa.successors(candidate.head).into_iter().find_map(|block| line_of(ssa, block));
    attempts.map_err(|stop| match stop {
        Stop::Refused(remark) => Remark { line: remark.line.or_else(first), ..remark },
        Stop::Moving(_) => Remark::at(first(), "a load cannot be moved to where it starts"),
    })
}

fn model(area: &Area, moving: &BTreeSet<ValueId>) -> Result<Extracted> {
    let fixed = Fixed::new(area, moving);
    let given = |value| fixed.formula(value);
    let facts = Facts { area, fixed: &fixed, evolution: Evolution::new(area.ssa, &area.blocks, &given) };
    let mut model = Model::new(Inputs::new(area, &fixed));
    let control = Control::new(&facts, &mut model)?;
    let scans = Scans::new(&facts, &control);
    scans.make_checks(&mut model.inputs)?;
    let demand = Demand::new(&facts, &model.inputs, &control)?;
    let mut arrays = Arrays::new(&facts, &mut model, &mut Limits::new(&facts, &control, scans), &control, &demand)?;
    let statements = statements::build(&facts, &mut model, &control, &demand, &mut arrays)?;
    let mut aliases = Aliases::new(area);
    let disjoint = guard::overlaps(&facts, &mut model, &control, &arrays, &mut aliases)?;
    guard::place_loads(&facts, &mut model, &control)?;

    let (results, exits) = (arrays.results(&demand), arrays.exits());
    let parts = statements::parts(&area.ssa.function.name, &mut model, arrays.infos, statements);
    let scop = Scop::new(parts).or_else(|invalid| refuse(None, invalid.cause))?;
    let lines = || area.instructions().filter_map(|value| area.ssa.function[value].line);
    let embedding = Embedding {
        entry: model.inputs.entry,
        disjoint,
        exits,
        semantics: area.candidate.semantics,
        has_pragmas: area.candidate.is_c,
        ..Embedding::default()
    };
    let region = Region { scop, embedding, lines: lines().min().zip(lines().max()) };
    let &Candidate { head, exit, .. } = area.candidate;
    Ok(Extracted { region, head, exit, blocks: area.blocks.clone(), results, trusts_types: aliases.trusts_types })
}
