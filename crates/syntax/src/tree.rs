//! The syntax tree. Everything keeps its source order and its span. Large or rare parts are boxed, since each node
//! takes as much room as the largest of its kind.

use cagen_declaration::Role;
use cagen_source::{FileId, Span};
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct File {
    pub id: FileId,
    pub items: Vec<Spanned<Item>>,
    /// The items that have a syntax error outside the braces of a contract or reactor.
    pub unread: Vec<Span>,
    /// Another file was to be read and was not, so any name may be declared there; or the file has clocks.
    pub is_beyond_checking: bool,
}

#[derive(Clone, Debug)]
pub struct Spanned<T> {
    pub node: T,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Item {
    /// The path without its quotes.
    Include(Name),
    /// Names of targets, without their quotes.
    Targets(Vec<Name>),
    /// Paths of C files, without their quotes.
    Sources(Vec<Name>),
    Stubs(Vec<Name>),
    Period(Duration),
    Defines(Vec<Definition>),
    Variants(Vec<Name>),
    /// The text between `{=` and `=}`.
    Code(Span),
    Enum {
        name: Name,
        enumerators: Vec<Name>,
    },
    Function(Box<Function>),
    Contract(Block),
    Reactor {
        block: Block,
        external: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: Name,
    pub ty: TypeName,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Name,
    pub parameters: Vec<Group>,
    pub result: TypeName,
    pub body: Expr,
}

/// A contract or a reactor.
#[derive(Clone, Debug)]
pub struct Block {
    pub name: Name,
    pub members: Vec<Spanned<Member>>,
    /// A syntax error hid a member.
    pub damaged: bool,
}

#[derive(Clone, Debug)]
pub enum Member {
    Declaration { role: Role, groups: Vec<Group> },
    Parameters { groups: Vec<Group>, allowed: Option<Box<Expr>> },
    Bindings(Vec<Binding>),
    // Only in a contract:
    History(Vec<(Name, Expr)>),
    Initial(Vec<Name>),
    NamedClause { name: Name, clause: Box<Clause> },
    Invariant { name: Name, holds: Box<Expr> },
    Ghost { variable: Box<Group>, next: Box<Expr> },
    Transition(Box<Transition>),
    // Only in a reactor:
    Body(Span),
    Init(Span),
    Wire { from: Box<Source>, to: Vec<Port>, delayed: bool },
    Temporal { name: Name, formula: Box<Expr> },
    Cover { name: Name, goal: Box<Expr> },
    Noninterference { name: Name, secrets: Vec<Name>, observed: Vec<Name> },
    Arithmetic(Vec<Name>),
}

/// `a, b : int := 5`.
#[derive(Clone, Debug)]
pub struct Group {
    pub names: Vec<Name>,
    pub ty: TypeName,
    pub initial: Option<Initial>,
}

#[derive(Clone, Debug)]
pub enum Initial {
    Every(Expr),
    /// One for each element or field.
    Parts(Spanned<Vec<Initial>>),
}

impl Initial {
    pub fn span(&self) -> Span {
        match self {
            Initial::Every(value) => value.span,
            Initial::Parts(values) => values.span,
        }
    }
}

#[derive(Clone, Debug)]
pub struct TypeName {
    /// Two words for a C type such as `struct ring`.
    pub name: Name,
    /// For an array, outermost first.
    pub lengths: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Transition {
    pub guard: Vec<GuardEntry>,
    pub from: Name,
    pub to: Name,
    pub clause: ClauseUse,
}

/// A variant or version, or a range of them.
#[derive(Clone, Debug)]
pub struct GuardEntry {
    pub first: Name,
    pub last: Option<Name>,
}

#[derive(Clone, Debug)]
pub enum ClauseUse {
    Inline(Clause),
    Named(Name),
}

#[derive(Clone, Debug)]
pub struct Clause {
    pub assumption: Expr,
    pub guarantee: Expr,
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub contract: Name,
    pub bound: Vec<(Name, Source)>,
    pub span: Span,
}

/// Where a wire or a contract's variable gets its value. A constant that is only a name looks like a port.
#[derive(Clone, Debug)]
pub enum Source {
    Port(Port),
    Constant(Initial),
}

/// `x`, `self.x` or `instance.x`, or a part of one. `u.speed`, for a struct `u`, looks like the port of an instance.
#[derive(Clone, Debug)]
pub struct Port {
    pub owner: Option<Name>,
    pub name: Name,
    pub selectors: Vec<Selector>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Selector {
    Index(Expr),
    Field(Name),
}

pub type Expr = Spanned<ExprKind>;

#[derive(Clone, Debug)]
pub enum ExprKind {
    Bool(bool),
    Number(i128),
    /// With its ordinal.
    Float(i128, cagen_ir::Format),
    Time(Duration),
    Reference {
        owner: Option<Box<Name>>,
        name: Name,
    },
    Parenthesised(Box<Expr>),
    Index {
        array: Box<Expr>,
        index: Box<Expr>,
    },
    /// A field directly after a name is a `Reference` with an owner instead.
    Field {
        of: Box<Expr>,
        name: Name,
    },
    Not(Box<Expr>),
    Negate(Box<Expr>),
    /// Operators of one precedence, grouped to the left; a list, so that its length costs no stack. An operator
    /// that groups to the right has a chain of one.
    Chain {
        first: Box<Expr>,
        rest: Vec<(Spanned<Operator>, Expr)>,
    },
    Choice {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Case(Vec<(Expr, Expr)>),
    /// `value in {…}`.
    Among {
        value: Box<Expr>,
        options: Vec<Expr>,
    },
    Call {
        function: Box<Name>,
        arguments: Vec<Expr>,
    },
    Quantified {
        quantifier: Quantifier,
        variable: Box<Name>,
        range: Box<[Expr; 2]>,
        body: Box<Expr>,
    },
    Temporal {
        operator: Temporal,
        /// Present for an operator between two formulas.
        left: Option<Box<Expr>>,
        window: Option<Box<[Expr; 2]>>,
        operand: Box<Expr>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
    /// `&`, which also takes integers.
    And,
    AndAlso,
    /// `|`, which also takes integers.
    Or,
    OrElse,
    Xor,
    /// Also spelled `<->`, which binds less tightly.
    Xnor,
    Implies,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    Forall,
    Exists,
    Sum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Temporal {
    Globally,
    Finally,
    Next,
    /// `Y`: false in the first step.
    Yesterday,
    /// `Z`: true in the first step.
    WeakYesterday,
    Historically,
    Once,
    Until,
    /// `V`.
    Release,
    /// `W`.
    WeakUntil,
    Since,
    Triggered,
}

impl Expr {
    /// The expressions directly inside this one, in source order.
    pub fn children(&self) -> Vec<&Expr> {
        match &self.node {
            ExprKind::Bool(_)
            | ExprKind::Number(_)
            | ExprKind::Float(..)
            | ExprKind::Time(_)
            | ExprKind::Reference { .. } => Vec::new(),
            ExprKind::Parenthesised(inner) | ExprKind::Not(inner) | ExprKind::Negate(inner) => vec![inner],
            ExprKind::Field { of, .. } => vec![of],
            ExprKind::Index { array, index } => vec![array, index],
            ExprKind::Chain { first, rest } => [&**first].into_iter().chain(rest.iter().map(|link| &link.1)).collect(),
            ExprKind::Choice { condition, then, otherwise } => vec![condition, then, otherwise],
            ExprKind::Case(arms) => arms.iter().flat_map(|(condition, value)| [condition, value]).collect(),
            ExprKind::Among { value, options } => [&**value].into_iter().chain(options).collect(),
            ExprKind::Call { arguments, .. } => arguments.iter().collect(),
            ExprKind::Quantified { range, body, .. } => vec![&range[0], &range[1], body],
            ExprKind::Temporal { left, window, operand, .. } => {
                let bounds = window.iter().flat_map(|window| window.iter());
                left.as_deref().into_iter().chain(bounds).chain([&**operand]).collect()
            }
        }
    }

    /// The names that it reads, each with its owner, in source order.
    pub fn references(&self) -> Vec<(Option<&Name>, &Name)> {
        let (mut pending, mut found) = (vec![self], Vec::new());
        while let Some(expr) = pending.pop() {
            match &expr.node {
                ExprKind::Reference { owner, name } => found.push((owner.as_deref(), name)),
                _ => pending.extend(expr.children().into_iter().rev()),
            }
        }
        found
    }
}
