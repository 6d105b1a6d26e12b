//! isl's AST generator, which isl-rs does not bind, with its output as plain Rust trees.

use std::ffi::c_int;

use super::binding::Returned;
use super::context::last_error;
use super::{Error, Id, PwAff, Result, Set, UnionMap};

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
    /// A division that is exact or has a dividend of at least 0.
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
    /// Counts up from `first` by `step` while `condition`, an upper bound on the counter, holds.
    For {
        first: AstExpr,
        condition: AstExpr,
        step: AstExpr,
        body: Vec<AstNode>,
    },
    If {
        condition: AstExpr,
        then: Vec<AstNode>,
        otherwise: Vec<AstNode>,
    },
    /// An instance of the named statement.
    Instance {
        name: String,
        coordinates: Vec<AstExpr>,
    },
}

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

impl AstBuild {
    /// The loops that visit the domain of `schedule`, which has one output, with a counter of this name.
    pub fn scan(&self, schedule: &UnionMap, counter: &str) -> Result<Vec<AstNode>> {
        let (this, counter) = (self, &Id::new(counter));
        let counters = &call!(take isl_id_list_from_id(counter: &Id) -> IdList);
        let build = &call!(take isl_ast_build_set_iterators(this: &AstBuild, counters: &IdList) -> AstBuild);
        let schedule = Given(schedule);
        nodes(
            &call!(keep isl_ast_build_node_from_schedule_map(build: &AstBuild, schedule: Given<&UnionMap>) -> RawNode),
        )
    }

    /// The value of a function of the parameters, wherever it is defined.
    pub fn value(&self, function: &PwAff) -> Result<AstExpr> {
        let (this, function) = (self, Given(function));
        expr(&call!(keep isl_ast_build_expr_from_pw_aff(this: &AstBuild, function: Given<&PwAff>) -> RawExpr))
    }

    /// The test that the parameters lie in `set`.
    pub fn test(&self, set: &Set) -> Result<AstExpr> {
        let (this, set) = (self, Given(set));
        expr(&call!(keep isl_ast_build_expr_from_set(this: &AstBuild, set: Given<&Set>) -> RawExpr))
    }
}

/// An argument that is taken by a function that keeps its others.
struct Given<T>(T);

impl<T: super::binding::Argument> super::binding::Argument for Given<T> {
    type Raw = T::Raw;
    fn take(self) -> T::Raw {
        self.0.take()
    }
}

fn expr(raw: &RawExpr) -> Result<AstExpr> {
    use AstOp::*;
    /// In the order of `isl_ast_expr_op_type`.
    const OPS: [AstOp; 23] = [
        And, And, Or, Or, Max, Min, Neg, Add, Sub, Mul, Div, FloorDiv, Div, Rem, Rem, Select, Select, Eq, Le, Lt, Ge,
        Gt, Call,
    ];
    match call!(keep isl_ast_expr_get_type(raw: &RawExpr) -> Tag).0 {
        0 => {
            let op = call!(keep isl_ast_expr_op_get_type(raw: &RawExpr) -> Tag).0;
            let operands = (0..call!(keep isl_ast_expr_op_get_n_arg(raw: &RawExpr) -> usize))
                .map(|at| expr(&call!(keep isl_ast_expr_op_get_arg(raw: &RawExpr, at: usize) -> RawExpr)));
            Ok(AstExpr::Op(*OPS.get(op as usize).ok_or_else(last_error)?, operands.collect::<Result<_>>()?))
        }
        1 => call!(keep isl_ast_expr_id_get_id(raw: &RawExpr) -> Id).name().map(AstExpr::Name).ok_or_else(last_error),
        2 => call!(keep isl_ast_expr_int_get_val(raw: &RawExpr) -> Result<Option<i64>>)?
            .map(AstExpr::Integer)
            .ok_or_else(|| Error::Invalid("a constant does not fit in 64 bits".into())),
        _ => Err(last_error()),
    }
}

fn nodes(raw: &RawNode) -> Result<Vec<AstNode>> {
    let node = match call!(keep isl_ast_node_get_type(raw: &RawNode) -> Tag).0 {
        1 => AstNode::For {
            first: expr(&call!(keep isl_ast_node_for_get_init(raw: &RawNode) -> RawExpr))?,
            condition: expr(&call!(keep isl_ast_node_for_get_cond(raw: &RawNode) -> RawExpr))?,
            step: expr(&call!(keep isl_ast_node_for_get_inc(raw: &RawNode) -> RawExpr))?,
            body: nodes(&call!(keep isl_ast_node_for_get_body(raw: &RawNode) -> RawNode))?,
        },
        2 => AstNode::If {
            condition: expr(&call!(keep isl_ast_node_if_get_cond(raw: &RawNode) -> RawExpr))?,
            then: nodes(&call!(keep isl_ast_node_if_get_then_node(raw: &RawNode) -> RawNode))?,
            otherwise: match call!(keep isl_ast_node_if_has_else_node(raw: &RawNode) -> Result<bool>)? {
                true => nodes(&call!(keep isl_ast_node_if_get_else_node(raw: &RawNode) -> RawNode))?,
                false => Vec::new(),
            },
        },
        3 => {
            let children = call!(keep isl_ast_node_block_get_children(raw: &RawNode) -> NodeList).nodes()?;
            return Ok(children.iter().map(nodes).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect());
        }
        5 => match expr(&call!(keep isl_ast_node_user_get_expr(raw: &RawNode) -> RawExpr))? {
            AstExpr::Op(AstOp::Call, mut coordinates) if !coordinates.is_empty() => match coordinates.remove(0) {
                AstExpr::Name(name) => AstNode::Instance { name, coordinates },
                _ => return Err(last_error()),
            },
            _ => return Err(last_error()),
        },
        _ => return Err(last_error()),
    };
    Ok(vec![node])
}
