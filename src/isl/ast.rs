//! isl's AST generator, which isl-rs does not bind, with its output as plain Rust trees.

use std::ffi::c_int;

use super::binding::{Returned, Taken};
use super::context::last_error;
use super::{Dim, Error, Id, Map, PwAff, Result, Set, UnionMap};

/// The name of a loop's counter in its expressions.
pub const COUNTER: &str = "#counter";

object!(/** Generates code that is valid where a set of parameter values holds. */ AstBuild: isl_ast_build_copy, isl_ast_build_free);
object!(RawExpr: isl_ast_expr_copy, isl_ast_expr_free);
object!(RawNode: isl_ast_node_copy, isl_ast_node_free);
object!(NodeList: isl_ast_node_list_copy, isl_ast_node_list_free);
object!(IdList: isl_id_list_copy, isl_id_list_free);
collector!(NodeList: nodes = isl_ast_node_list_foreach -> (node: RawNode));

/// An operation on mathematical integers or truth values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AstOp {
    And,
    Or,
    Max,
    Min,
    Neg,
    Add,
    Sub,
    Mul,
    /// A division that rounds toward 0.
    Div,
    FloorDiv,
    /// A remainder of a dividend of at least 0, or one that is only compared with 0.
    Rem,
    Select,
    Eq,
    Le,
    Lt,
    Ge,
    Gt,
    Call,
}

/// An expression.
#[derive(Clone, Debug)]
pub enum AstExpr {
    Integer(i64),
    Name(String),
    Op(AstOp, Vec<AstExpr>),
}

/// A statement.
#[derive(Debug)]
pub enum AstNode {
    /// Counts up from `first` by `step` while below `end`.
    For {
        first: AstExpr,
        end: AstExpr,
        step: i64,
        body: Vec<AstNode>,
    },
    If {
        condition: AstExpr,
        then: Vec<AstNode>,
        otherwise: Vec<AstNode>,
    },
    /// Runs the body of the part at this position for one value of the counter.
    Visit {
        part: usize,
        value: AstExpr,
    },
}

// The values of `isl_ast_expr_type`.
const EXPR_OP: c_int = 0;
const EXPR_ID: c_int = 1;
const EXPR_INT: c_int = 2;

// The values of `isl_ast_node_type`.
const NODE_FOR: c_int = 1;
const NODE_IF: c_int = 2;
const NODE_BLOCK: c_int = 3;
const NODE_USER: c_int = 5;

/// A value of one of isl's enumerations.
struct Tag(c_int);

impl Returned for Tag {
    type Raw = c_int;
    unsafe fn from_raw(raw: c_int) -> Self {
        Tag(raw)
    }
}

constructors! { AstBuild: new = isl_ast_build_from_context(context: &Set); }
methods! { take AstBuild: with_options = isl_ast_build_set_options(options: &UnionMap) -> AstBuild; }

/// The loops that visit the values of `parts` in rising order, where `known` holds. The parts are disjoint and have
/// one dimension, and each gets loops of its own.
pub(super) fn scan(parts: &[Set], known: &Set) -> Result<Vec<AstNode>> {
    let named = |(part, values): (usize, &Set)| values.identity().with_tuple(Dim::In, &Id::new(&part.to_string()));
    let schedule = parts.iter().enumerate().map(named).fold(UnionMap::empty(&known.space()), |all, map| all.add(&map));
    // `atomic` keeps one loop; `separate` splits it wherever the part changes.
    let (option, one) = (Id::new(if parts.len() == 1 { "atomic" } else { "separate" }), known.space().tuple(1));
    let build =
        &AstBuild::new(known).with_options(&Map::universe(&one.to(&one)).with_tuple(Dim::Out, &option).to_union());
    let counter = &Id::new(COUNTER);
    let counters = &call!(take isl_id_list_from_id(counter: &Id) -> IdList);
    let build = &call!(take isl_ast_build_set_iterators(build: &AstBuild, counters: &IdList) -> AstBuild);
    let schedule = Taken(&schedule);
    nodes(&call!(keep isl_ast_build_node_from_schedule_map(build: &AstBuild, schedule: Taken<&UnionMap>) -> RawNode))
}

/// The value of a function of the parameters, wherever it is defined and `known` holds.
pub(super) fn value(function: &PwAff, known: &Set) -> Result<AstExpr> {
    let (build, function) = (&AstBuild::new(known), Taken(function));
    expr(&call!(keep isl_ast_build_expr_from_pw_aff(build: &AstBuild, function: Taken<&PwAff>) -> RawExpr))
}

/// The test that the parameters lie in `set`, where `known` holds.
pub(super) fn test(set: &Set, known: &Set) -> Result<AstExpr> {
    let (build, set) = (&AstBuild::new(known), Taken(set));
    expr(&call!(keep isl_ast_build_expr_from_set(build: &AstBuild, set: Taken<&Set>) -> RawExpr))
}

fn expr(raw: &RawExpr) -> Result<AstExpr> {
    use AstOp::*;
    /// In the order of `isl_ast_expr_op_type`.
    const OPS: [AstOp; 23] = [
        And, And, Or, Or, Max, Min, Neg, Add, Sub, Mul, Div, FloorDiv, Div, Rem, Rem, Select, Select, Eq, Le, Lt, Ge,
        Gt, Call,
    ];
    match call!(keep isl_ast_expr_get_type(raw: &RawExpr) -> Tag).0 {
        EXPR_OP => {
            let op = call!(keep isl_ast_expr_op_get_type(raw: &RawExpr) -> Tag).0;
            let operands = (0..call!(keep isl_ast_expr_op_get_n_arg(raw: &RawExpr) -> usize))
                .map(|at| expr(&call!(keep isl_ast_expr_op_get_arg(raw: &RawExpr, at: usize) -> RawExpr)));
            Ok(AstExpr::Op(*OPS.get(op as usize).ok_or_else(last_error)?, operands.collect::<Result<_>>()?))
        }
        EXPR_ID => {
            call!(keep isl_ast_expr_id_get_id(raw: &RawExpr) -> Id).name().map(AstExpr::Name).ok_or_else(last_error)
        }
        EXPR_INT => call!(keep isl_ast_expr_int_get_val(raw: &RawExpr) -> Result<Option<i64>>)?
            .map(AstExpr::Integer)
            .ok_or_else(|| Error::Invalid("a constant does not fit in 64 bits".into())),
        _ => Err(last_error()),
    }
}

fn nodes(raw: &RawNode) -> Result<Vec<AstNode>> {
    let node = match call!(keep isl_ast_node_get_type(raw: &RawNode) -> Tag).0 {
        NODE_FOR => {
            let condition = expr(&call!(keep isl_ast_node_for_get_cond(raw: &RawNode) -> RawExpr))?;
            let step = expr(&call!(keep isl_ast_node_for_get_inc(raw: &RawNode) -> RawExpr))?;
            let (AstExpr::Op(op @ (AstOp::Le | AstOp::Lt), operands), AstExpr::Integer(step)) = (condition, step)
            else {
                return Err(unexpected());
            };
            let [AstExpr::Name(_), bound] = &operands[..] else { return Err(unexpected()) };
            AstNode::For {
                first: expr(&call!(keep isl_ast_node_for_get_init(raw: &RawNode) -> RawExpr))?,
                end: exclusive_end(bound, op == AstOp::Le),
                step,
                body: nodes(&call!(keep isl_ast_node_for_get_body(raw: &RawNode) -> RawNode))?,
            }
        }
        NODE_IF => AstNode::If {
            condition: expr(&call!(keep isl_ast_node_if_get_cond(raw: &RawNode) -> RawExpr))?,
            then: nodes(&call!(keep isl_ast_node_if_get_then_node(raw: &RawNode) -> RawNode))?,
            otherwise: match call!(keep isl_ast_node_if_has_else_node(raw: &RawNode) -> Result<bool>)? {
                true => nodes(&call!(keep isl_ast_node_if_get_else_node(raw: &RawNode) -> RawNode))?,
                false => Vec::new(),
            },
        },
        NODE_BLOCK => {
            let children = call!(keep isl_ast_node_block_get_children(raw: &RawNode) -> NodeList).nodes()?;
            return Ok(children.iter().map(nodes).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect());
        }
        NODE_USER => match &expr(&call!(keep isl_ast_node_user_get_expr(raw: &RawNode) -> RawExpr))? {
            AstExpr::Op(AstOp::Call, call) if let [AstExpr::Name(name), value] = &call[..] => {
                AstNode::Visit { part: name.parse().map_err(|_| unexpected())?, value: value.clone() }
            }
            _ => return Err(unexpected()),
        },
        _ => return Err(last_error()),
    };
    Ok(vec![node])
}

fn unexpected() -> Error {
    Error::Invalid("isl generated a loop of an unexpected form".into())
}

/// The first value that a loop does not reach.
fn exclusive_end(bound: &AstExpr, inclusive: bool) -> AstExpr {
    match bound {
        AstExpr::Op(AstOp::Min, bounds) => {
            AstExpr::Op(AstOp::Min, bounds.iter().map(|bound| exclusive_end(bound, inclusive)).collect())
        }
        _ => AstExpr::Op(AstOp::Add, vec![bound.clone(), AstExpr::Integer(inclusive.into())]),
    }
}
