//! Checked C: names are resolved and every conversion is explicit. Nodes live in arenas, so dropping never recurses.

use super::types::{Qualified, Signature, Structs, Type};
use crate::ir::Word;
use crate::source::Span;
pub use rucc_ast::BinaryOp;
use std::ops::Index;
use std::sync::Arc;

macro_rules! arenas {
    ($($field:ident: $id:ident => $node:ty),*) => {
        $(
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub struct $id(pub usize);

            impl Index<$id> for Unit {
                type Output = $node;

                fn index(&self, id: $id) -> &$node {
                    &self.$field[id.0]
                }
            }
        )*

        #[derive(Debug, Default)]
        pub struct Unit {
            pub structs: Structs,
            /// With `NDEBUG`, a compiler does not evaluate the condition of an `assert`.
            pub skips_assertions: bool,
            $(pub $field: Vec<$node>,)*
        }
    };
}

arenas!(
    expressions: ExprId => Expr,
    statements: StmtId => Stmt,
    locals: LocalId => Local,
    globals: GlobalId => Global,
    routines: RoutineId => Routine
);

#[derive(Debug)]
pub struct Local {
    pub name: String,
    pub ty: Qualified,
    pub is_input: bool,
    pub is_restrict: bool,
}

/// Also a `static` local or a string literal. It never changes.
#[derive(Debug)]
pub struct Global {
    pub name: String,
    pub ty: Qualified,
    pub span: Span,
    pub is_static_local: bool,
    pub value: GlobalValue,
}

impl Global {
    pub const STRING: &str = "(string)";

    pub fn is_string(&self) -> bool {
        self.name == Global::STRING
    }

    pub fn holds_address(&self) -> bool {
        matches!(&self.value, GlobalValue::Cells(cells) if cells.iter().any(|it| matches!(it, Datum::Address { .. })))
    }
}

#[derive(Clone, Debug)]
pub enum GlobalValue {
    /// Only declared `extern`.
    Undefined,
    Zero,
    Cells(Vec<Datum>),
    Unsupported(String),
}

/// The value of a cell before any run.
#[derive(Clone, Copy, Debug)]
pub enum Datum {
    /// Also the null pointer.
    Int(i128),
    /// Element `index` of the `length` that start at the cell `base`.
    Address { global: GlobalId, base: usize, length: i128, index: i128 },
}

/// A function, or a reactor's body with its variables as parameters.
#[derive(Debug)]
pub struct Routine {
    pub name: String,
    pub span: Span,
    pub signature: Arc<Signature>,
    pub definition: Option<Definition>,
    pub contract: Option<Contract>,
    /// A built-in header declares it.
    pub is_library: bool,
    pub is_body: bool,
    pub facts: Facts,
}

#[derive(Debug)]
pub struct Definition {
    pub parameters: Vec<LocalId>,
    pub body: StmtId,
}

/// What a routine's own text does, whether or not a run gets there.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub calls: Vec<RoutineId>,
    pub global_writes: Vec<(GlobalId, Span)>,
    /// Takes the address of an input or of a global that is not `const`.
    pub exposes_read_only: bool,
    pub writes_through_pointer: bool,
    pub annotates_loop: bool,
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
    pub assigns: Vec<Target>,
    /// Stores the operand of each `__CPROVER_old`.
    pub snapshots: Vec<StmtId>,
}

#[derive(Clone, Copy, Debug)]
pub enum Requirement {
    Holds(ExprId),
    /// `pointer` is a place.
    Fresh {
        pointer: ExprId,
        bytes: ExprId,
        span: Span,
    },
}

/// An entry of `__CPROVER_assigns`.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    Place(ExprId),
    Whole(ExprId),
    /// From a pointer on, for so many bytes or to the end of its array.
    From(ExprId, Option<ExprId>),
}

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
        offset: usize,
    },
    /// A local that is initialised here.
    Temporary(LocalId, Initialiser),

    // Values.
    /// Also the null pointer.
    Constant(i128),
    Load(ExprId),
    /// Of a place that is not an element.
    Address(ExprId),
    /// The address of an array's first element.
    Decay(ExprId),
    /// To this expression's type: between integers, from a pointer to `bool`, or to `void`.
    Convert(ExprId),
    Not(ExprId),
    /// Of two integers that are converted as the operator wants, of a pointer and an integer, or of two pointers.
    Binary(BinaryOp, ExprId, ExprId),
    /// The condition is a `bool`.
    Conditional(ExprId, ExprId, ExprId),
    Comma(ExprId, ExprId),
    Assign {
        place: ExprId,
        value: ExprId,
    },
    /// `place op= value`, where an integer place is first converted to `word`.
    Update {
        place: ExprId,
        op: BinaryOp,
        word: Word,
        value: ExprId,
        yields_old: bool,
    },
    Call(RoutineId, Vec<ExprId>),
    Bulk(Bulk),
    Assert(ExprId),
    /// `body` holds for all, or some, `variable` that lie within each of the `bounds`.
    Quantifier {
        universal: bool,
        variable: LocalId,
        bounds: Vec<(BinaryOp, ExprId)>,
        body: ExprId,
    },
    Unsupported(String),
}

/// A call of `memset`, `memcpy` or `memmove`. Its pointers have one type.
#[derive(Clone, Copy, Debug)]
pub struct Bulk {
    pub routine: RoutineId,
    pub to: ExprId,
    pub source: Source,
    pub size: Size,
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    Byte(ExprId),
    Copy { pointer: ExprId, may_overlap: bool },
}

#[derive(Clone, Copy, Debug)]
pub enum Size {
    Bytes(ExprId),
    Elements(usize),
}

/// Values with their offsets; the other cells become zero.
pub type Initialiser = Vec<(usize, ExprId)>;

#[derive(Debug)]
pub enum Stmt {
    Expr(ExprId),
    /// Makes the local indeterminate, and then initialises it.
    Declare(LocalId, Option<Initialiser>),
    Block {
        locals: Vec<LocalId>,
        statements: Vec<StmtId>,
    },
    If {
        arms: Vec<(ExprId, StmtId)>,
        otherwise: Option<StmtId>,
    },
    Switch {
        value: ExprId,
        locals: Vec<LocalId>,
        sections: Vec<Section>,
    },
    Loop(Box<Loop>),
    Break,
    Continue,
    Return(Option<ExprId>),
}

/// The statements from a run of labels to the next.
#[derive(Debug, Default)]
pub struct Section {
    pub cases: Vec<crate::ir::Range>,
    pub is_default: bool,
    pub statements: Vec<StmtId>,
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
    pub assigns: Option<Vec<Target>>,
    /// Compared in lexicographic order.
    pub decreases: Vec<ExprId>,
    /// The loop's condition may change what decreases.
    pub test_has_effects: bool,
    /// Stores the operand of each `__CPROVER_loop_entry`.
    pub snapshots: Vec<StmtId>,
}

impl Unit {
    /// `root` and all that it may call, each once.
    pub fn reachable(&self, roots: impl IntoIterator<Item = RoutineId>) -> Vec<RoutineId> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut found: Vec<RoutineId> = roots.into_iter().filter(|&root| seen.insert(root)).collect();
        let mut visited = 0;
        while let Some(&routine) = found.get(visited) {
            found.extend(self[routine].facts.calls.iter().filter(|&&callee| seen.insert(callee)));
            visited += 1;
        }
        found
    }

    /// The routines that may call themselves, directly or not.
    pub fn recursive(&self) -> rustc_hash::FxHashSet<RoutineId> {
        let calls = self.routines.iter().enumerate();
        let calls =
            calls.flat_map(|(caller, it)| it.facts.calls.iter().map(move |callee| (caller as u32, callee.0 as u32)));
        let graph = petgraph::graph::DiGraph::<(), ()>::from_edges(calls);
        let cycles = petgraph::algo::kosaraju_scc(&graph).into_iter();
        let cycles = cycles.filter(|group| group.len() > 1 || graph.contains_edge(group[0], group[0]));
        cycles.flatten().map(|node| RoutineId(node.index())).collect()
    }

    /// The variable or temporary that a place is part of, unless a pointer leads to it.
    pub fn root(&self, mut place: ExprId) -> Option<&ExprKind> {
        loop {
            match &self[place].kind {
                ExprKind::Member { base, .. } => place = *base,
                ExprKind::Element { pointer, .. } => match self[*pointer].kind {
                    ExprKind::Decay(array) => place = array,
                    _ => return None,
                },
                root => return Some(root),
            }
        }
    }
}
