//! Typed C: names are resolved, conversions are explicit, and constants are folded.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use super::types::CType;
use crate::arith::{BinaryOp, Constant, Math, Type, UnaryOp};

/// A position in the list of a function's objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub usize);

/// Where an object lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Local,
    Parameter {
        restrict: bool,
    },
    Static,
    /// A global that no pointer in the function reaches. Calls and the caller still see it.
    Counter,
    /// The length of a variable array or a part of a larger value: it has no name, and is assigned once.
    Temporary,
}

/// A variable of any type.
#[derive(Clone, Debug)]
pub struct Object {
    pub name: String,
    pub ty: CType,
    pub storage: Storage,
    /// Whether a pointer to it is ever made.
    pub addressed: bool,
}

impl Object {
    /// Its type, if it is a scalar that only its name reaches.
    pub fn register(&self) -> Option<Type> {
        self.ty.scalar().filter(|_| !self.addressed && self.storage != Storage::Static)
    }
}

/// Why an expression has no model.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// A name that nothing declares.
    Unknown(String),
    /// An operand that has too many or too few subscripts for its operator, and the name at its root.
    Operand(Option<String>),
    /// Anything else, as a noun phrase.
    Other(String),
}

impl Fault {
    /// The fault of a call that has no model.
    pub fn call(function: &str) -> Fault {
        Fault::Other(format!("a call of `{function}`"))
    }
}

impl From<&str> for Fault {
    fn from(what: &str) -> Fault {
        Fault::Other(what.to_owned())
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Fault::Unknown(name) => write!(f, "`{name}`, whose declaration is missing or not understood"),
            Fault::Operand(_) => write!(f, "an operand of the wrong type"),
            Fault::Other(what) => write!(f, "{what}"),
        }
    }
}

/// What can be read and assigned.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Object(ObjectId),
    /// What a pointer points at.
    At(Box<Expr>),
}

impl Place {
    /// A place with no real address, for listing the parts of a type.
    pub fn nowhere() -> Place {
        Place::At(Box::new(Expr::integer(Type::Ptr, 0)))
    }

    /// The member of type `inner` that starts `bytes` into what is here, which is an `outer`.
    pub fn member(self, outer: &CType, bytes: u64, name: &str, inner: &CType) -> Place {
        let whole = Box::new(Expr::new(ExprKind::Address(self), outer.clone().pointer()));
        Place::At(Box::new(Expr::new(ExprKind::Member(whole, bytes, name.to_owned()), inner.clone().pointer())))
    }

    /// The object that it is or that it is a member of, and its offset there.
    pub fn holder(&self) -> Option<(ObjectId, u64)> {
        let pointer = match self {
            Place::Object(object) => return Some((*object, 0)),
            Place::At(pointer) => pointer,
        };
        let ExprKind::Member(record, bytes, _) = &pointer.kind else { return None };
        let ExprKind::Address(outer) = &record.kind else { return None };
        outer.holder().map(|(object, offset)| (object, offset + bytes))
    }

    /// Whether finding it changes nothing.
    pub fn is_pure(&self) -> bool {
        if let Place::At(pointer) = self { pointer.is_pure() } else { true }
    }
}

/// An expression that gives a scalar, an [aggregate](ExprKind::Aggregate) or nothing. A comparison is a `Bool`, which
/// promotes to the `int` that it is in C.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: CType,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Constant(Constant),
    /// A pointer to a string literal.
    String,
    Read(Place),
    Address(Place),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<[Expr; 2]>),
    Abs(Box<Expr>),
    Convert(Box<Expr>),
    /// Evaluates only the alternative that it takes.
    Select(Box<[Expr; 3]>),
    Math(Math, Vec<Expr>),
    /// A pointer, an `I64` index and an `I64` stride in bytes.
    Offset(Box<[Expr; 3]>),
    /// A pointer to a struct, and the offset and name of the member that it gives a pointer to.
    Member(Box<Expr>, u64, String),
    /// Finds the place once and writes the value.
    Assign(Place, Box<Expr>, Assignment),
    /// What the place of the innermost updating [`ExprKind::Assign`] holds.
    Current,
    /// Evaluates each; the last gives the value.
    Sequence(Vec<Expr>),
    /// The scalars of a struct or a complex number, in order.
    Aggregate(Vec<Expr>),
    /// Runs statements, then gives a value.
    Block(Vec<Stmt>, Box<Expr>),
    /// Starts the life of an object.
    Declare(ObjectId),
    /// `memset`.
    Fill(Box<[Expr; 3]>),
    /// `memcpy`, or `memmove` if the two may overlap.
    Copy(Box<[Expr; 3]>, bool),
    /// A call of a helper, whose body runs in its place.
    Inline(Rc<Definition>, Vec<Expr>),
    Call(String, Vec<Expr>),
    /// Code with no model. It may do anything to memory, use the objects in `uses` and assign those in `assigns`.
    Opaque {
        fault: Fault,
        uses: Vec<ObjectId>,
        assigns: Vec<ObjectId>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Assignment {
    /// `=`.
    Plain,
    /// `+=` and `++x`, which read the place and give the new value.
    Update,
    /// `x++`, which gives the old value.
    PostUpdate,
}

impl Expr {
    pub fn new(kind: ExprKind, ty: CType) -> Expr {
        Expr { kind, ty }
    }

    pub fn constant(constant: Constant) -> Expr {
        Expr::new(ExprKind::Constant(constant), CType::of(constant.ty()))
    }

    pub fn integer(ty: Type, value: i128) -> Expr {
        Expr::constant(Constant::integer(ty, value))
    }

    /// Starts the life of an object.
    pub fn declare(object: ObjectId) -> Expr {
        Expr::new(ExprKind::Declare(object), CType::Void)
    }

    /// The value of an object, whose type is `ty`.
    pub fn read(object: ObjectId, ty: CType) -> Expr {
        Expr::new(ExprKind::Read(Place::Object(object)), ty)
    }

    /// Does nothing.
    pub fn void() -> Expr {
        Expr::new(ExprKind::Sequence(Vec::new()), CType::Void)
    }

    /// `place = self`.
    pub fn assigned_to(self, place: Place) -> Expr {
        let ty = self.ty.clone();
        Expr::new(ExprKind::Assign(place, Box::new(self), Assignment::Plain), ty)
    }

    /// `effects, self`.
    pub fn after(self, mut effects: Vec<Expr>) -> Expr {
        if effects.is_empty() {
            return self;
        }
        let ty = self.ty.clone();
        effects.push(self);
        Expr::new(ExprKind::Sequence(effects), ty)
    }

    /// The expression without the conversion to `void` that an expression statement has.
    pub fn effect(&self) -> &Expr {
        match &self.kind {
            ExprKind::Sequence(parts) if parts.len() == 2 && parts[1] == Expr::void() => parts[0].effect(),
            _ => self,
        }
    }

    pub fn as_constant(&self) -> Option<Constant> {
        if let ExprKind::Constant(constant) = self.kind { Some(constant) } else { None }
    }

    pub fn as_integer(&self) -> Option<i128> {
        self.as_constant()?.as_integer()
    }

    /// The object that a chain of subscripts starts from.
    pub fn root(&self) -> Option<ObjectId> {
        match &self.kind {
            ExprKind::Read(Place::Object(object)) | ExprKind::Address(Place::Object(object)) => Some(*object),
            ExprKind::Read(Place::At(inner)) | ExprKind::Address(Place::At(inner)) => inner.root(),
            ExprKind::Offset(operands) => operands[0].root(),
            _ => None,
        }
    }

    /// Whether evaluating it changes nothing.
    pub fn is_pure(&self) -> bool {
        use ExprKind::*;
        match &self.kind {
            Constant(_) | Current | Read(Place::Object(_)) | Address(Place::Object(_)) => true,
            Read(Place::At(inner)) | Address(Place::At(inner)) | Unary(_, inner) | Abs(inner) | Convert(inner) => {
                inner.is_pure()
            }
            Member(inner, ..) => inner.is_pure(),
            Binary(_, operands) => operands.iter().all(Expr::is_pure),
            Select(operands) | Offset(operands) => operands.iter().all(Expr::is_pure),
            Math(_, operands) => operands.iter().all(Expr::is_pure),
            _ => false,
        }
    }
}

/// A statement or a declaration.
#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub kind: StmtKind,
    /// Its positions among the tokens that were parsed.
    pub tokens: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    Block(Vec<Stmt>),
    /// Its effects, and all the names and tags that it declares.
    Declaration(Vec<Expr>, Vec<String>),
    Expr(Expr),
    If(Expr, Box<Stmt>, Option<Box<Stmt>>),
    Loop(Box<Loop>),
    /// A statement under an OpenMP directive, with what comes before and after it.
    Construct(Vec<Expr>, Box<Stmt>, Expr),
    Switch(Expr, Box<Stmt>),
    Case(Case, Box<Stmt>),
    Label(String, Box<Stmt>),
    Goto(String),
    Continue,
    Break,
    Return(Expr),
}

/// A label in a `switch`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Case {
    /// Its least and greatest value, in the type of the switch.
    Between(Constant, Constant),
    Default,
    /// A value that is not understood.
    Unknown,
}

/// A `for`, `while` or `do`.
#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub start: Vec<Expr>,
    /// A `Bool`.
    pub test: Expr,
    /// False for `do`.
    pub tests_first: bool,
    pub step: Expr,
    pub body: Stmt,
    /// The objects that are undefined at the start of each iteration.
    pub private: Vec<ObjectId>,
    /// Those of them that `#pragma scop private` lists. Each iteration clears them, so no read sees an earlier one.
    pub cleared: Vec<ObjectId>,
    /// What runs after the last iteration.
    pub finish: Vec<Expr>,
    /// See [`Block::forces_vectors`](crate::ssa::Block::forces_vectors).
    pub forces_vectors: bool,
}

impl Loop {
    pub fn new(start: Vec<Expr>, test: Expr, step: Expr, body: Stmt) -> Box<Loop> {
        Box::new(Loop {
            start,
            test,
            tests_first: true,
            step,
            body,
            private: Vec::new(),
            cleared: Vec::new(),
            finish: Vec::new(),
            forces_vectors: false,
        })
    }
}

/// Memory, as far as the text of an access tells.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    /// What is reached from an object by a path, in which `*` follows a pointer and `.name;` picks a member.
    Path(ObjectId, String),
    Unknown,
}

/// The memory that some code may read and write.
#[derive(Debug, Default, PartialEq)]
pub struct Effects {
    pub reads: BTreeSet<Location>,
    pub writes: BTreeSet<Location>,
}

/// A typed function.
#[derive(Debug, PartialEq)]
pub struct Definition {
    pub name: String,
    /// The types of the arguments and of the result.
    pub signature: (Vec<CType>, CType),
    /// A helper has one for each scalar of a struct or a complex number.
    pub parameters: Vec<ObjectId>,
    /// The variables in which a helper leaves the scalars of such a result.
    pub results: Vec<ObjectId>,
    /// What a helper does that its callers can see.
    pub effects: Effects,
    pub has_loop: bool,
    /// The tokens from and to which each `goto` and `switch` leads, in the order of the second.
    pub jumps: Vec<(usize, usize)>,
    /// The position of its first token in the unit, if it is in the main file.
    pub first_token: Option<usize>,
    /// Sets the extents in the parameters' types, and the parameters that are passed in parts.
    pub prologue: Vec<Expr>,
    pub body: Stmt,
    /// The positions of all the objects that it declares.
    pub objects: Range<usize>,
}
