//! Expressions, statements and contracts.

use super::{ExprId, GlobalId, LocalId, RoutineId, StmtId};
use crate::types::{RecordId, Type};
use cagen_source::Span;
use std::ops::Range;

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    // Places.
    Local(LocalId),
    Global(GlobalId),
    /// `pointer[index]`, or `*pointer`.
    Element {
        pointer: ExprId,
        index: Option<ExprId>,
    },
    Member {
        base: ExprId,
        record: RecordId,
        position: usize,
    },
    /// A local that is initialised here.
    Temporary(LocalId, Box<Initialiser>),

    // Values.
    /// Also a fixed address, and the ordinal of a floating-point number.
    Constant(i128),
    /// The address of a function.
    Function(RoutineId),
    Load(ExprId),
    /// Of a place that is not an element.
    Address(ExprId),
    /// The address of an array's first element.
    Decay(ExprId),
    /// To this expression's type, which is a scalar or `void`.
    Convert(ExprId, Conversion),
    Not(ExprId),
    /// Of a floating-point number.
    Negate(ExprId),
    /// Of two numbers that are converted as the operator wants, of a pointer and an integer, or of two pointers.
    Binary(BinaryOp, ExprId, ExprId),
    /// The condition is a `bool`.
    Conditional(ExprId, ExprId, ExprId),
    Comma(ExprId, ExprId),
    Assign {
        place: ExprId,
        value: ExprId,
    },
    /// `place op= value`, where the place's value is first converted to `operand`.
    Update {
        place: ExprId,
        op: BinaryOp,
        operand: Type,
        value: ExprId,
        yields_old: bool,
    },
    /// Of a pointer to a function.
    Call(ExprId, Vec<ExprId>),
    /// Runs a statement, and then yields what it has left in the local.
    Statement(StmtId, Option<LocalId>),
    Intrinsic(Intrinsic, Vec<ExprId>),
    Assert {
        condition: ExprId,
        /// A compiler may leave it out, as it does under `NDEBUG`.
        is_optional: bool,
    },
    /// `body` holds for all, or some, `variable` that lie within each of the `bounds`. One with `!=` is a
    /// condition without which no value counts.
    Quantifier {
        universal: bool,
        variable: LocalId,
        bounds: Vec<(BinaryOp, ExprId)>,
        body: ExprId,
    },
    Unsupported(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    Cast,
    /// As in an assignment, which `no_narrowing` checks.
    Assignment,
    /// One of the promotions, or a step that the source does not show.
    Usual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Mul,
    Div,
    Rem,
    Add,
    Sub,
    Shl,
    Shr,
    Lt,
    Gt,
    Le,
    Ge,
    Eq,
    Ne,
    BitAnd,
    BitXor,
    BitOr,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Lt | Gt | Le | Ge | Eq | Ne)
    }

    pub fn spelling(self) -> &'static str {
        ["*", "/", "%", "+", "-", "<<", ">>", "<", ">", "<=", ">=", "==", "!=", "&", "^", "|"][self as usize]
    }
}

/// An operation that no function could declare, since it takes operands of any type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// The exact result of two integers, wrapped to the expression's type.
    Wrapped(BinaryOp),
    /// Whether that wrapping, to the word, changes the result.
    Overflows(BinaryOp, cagen_ir::Word),
    /// Where the running function's unnamed arguments start.
    FirstArgument,
    /// The unnamed argument at a position.
    Argument,
    /// Runs its operands, in no particular order.
    Unordered,
    /// `isnan` and its like.
    Classify(super::math::Class, cagen_ir::Format),
    /// Any value of the type.
    Arbitrary,
    /// Whether an optimiser finds a constant where the language has none. In a constant expression it does not.
    Folds,
    /// `__CPROVER_r_ok` and `__CPROVER_w_ok`, of a pointer and a size.
    Valid {
        writable: bool,
    },
    SameObject,
    PointerOffset,
    ObjectSize,
}

/// The scalars that get no value become zero.
#[derive(Debug, Default)]
pub struct Initialiser {
    pub values: Vec<Initial>,
    /// The bits of unions past the members that it names. A compiler need not clear them in a local.
    pub unset: Vec<Range<u64>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Initial {
    /// In bits.
    pub offset: u64,
    /// Of a bit-field.
    pub width: Option<u8>,
    pub value: ExprId,
}

impl From<ExprId> for Initialiser {
    fn from(value: ExprId) -> Initialiser {
        Initialiser { values: vec![Initial { offset: 0, width: None, value }], unset: Vec::new() }
    }
}

/// Labels, those of `case` included, are numbered in the order of the text. A statement thus has a range of them.
pub type LabelId = u32;

#[derive(Debug)]
pub enum Stmt {
    Expr(ExprId),
    /// Makes the local indeterminate, and then initialises it.
    Declare(LocalId, Option<Initialiser>),
    /// Makes a variable-length array with so many elements.
    Allocate(LocalId, ExprId),
    Block {
        locals: Vec<LocalId>,
        statements: Vec<StmtId>,
    },
    /// A block that has labels, at any depth.
    Labelled {
        locals: Vec<LocalId>,
        sections: Vec<Section>,
    },
    If {
        arms: Vec<(ExprId, StmtId)>,
        otherwise: Option<StmtId>,
        /// Of each arm, and then of `otherwise`.
        labels: Vec<Range<LabelId>>,
    },
    Switch(Box<Switch>),
    Loop(Box<Loop>),
    Break,
    Continue,
    Goto(LabelId, Span),
    Return(Option<ExprId>),
}

/// The statements from some labels to the next.
#[derive(Debug)]
pub struct Section {
    pub labels: Range<LabelId>,
    /// The labels are inside the first statement, and not before it.
    pub is_nested: bool,
    pub statements: Vec<StmtId>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Switch {
    pub value: ExprId,
    pub cases: Vec<(LabelId, cagen_ir::Range)>,
    /// Without a `default`, a label at the end of the body.
    pub default: LabelId,
    pub body: StmtId,
}

#[derive(Debug)]
pub struct Loop {
    /// Its first word.
    pub span: Span,
    pub condition: Option<ExprId>,
    /// False for `do`.
    pub tests_first: bool,
    pub body: StmtId,
    pub step: Option<ExprId>,
    pub contract: Option<LoopContract>,
}

#[derive(Debug, Default)]
pub struct LoopContract {
    pub invariants: Vec<ExprId>,
    pub assigns: Option<Vec<Assigned>>,
    /// Compared in lexicographic order.
    pub decreases: Vec<ExprId>,
    /// The loop's condition may change what decreases.
    pub test_has_effects: bool,
    /// Stores the operand of each `__CPROVER_loop_entry`.
    pub snapshots: Vec<StmtId>,
}

/// It has parameters of its own, which keep their values when the body assigns to its.
#[derive(Debug)]
pub struct Contract {
    pub parameters: Vec<LocalId>,
    pub result: LocalId,
    /// The result, the snapshots and the temporaries of the clauses.
    pub locals: Vec<LocalId>,
    pub requires: Vec<Requirement>,
    pub ensures: Vec<ExprId>,
    pub assigns: Vec<Assigned>,
    /// Stores the operand of each `__CPROVER_old`.
    pub snapshots: Vec<StmtId>,
}

#[derive(Clone, Copy, Debug)]
pub enum Requirement {
    Holds(ExprId),
    Memory(Claim),
}

/// `pointer`, which is a place, points to so many bytes.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub pointer: ExprId,
    pub bytes: ExprId,
    pub kind: ClaimKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClaimKind {
    /// They overlap no other claim.
    Fresh,
    Readable,
    Writable,
}

/// An entry of `__CPROVER_assigns`.
#[derive(Clone, Copy, Debug)]
pub enum Assigned {
    Place(ExprId),
    Whole(ExprId),
    /// From a pointer on, for so many bytes or to the end of its array.
    From(ExprId, Option<ExprId>),
}
