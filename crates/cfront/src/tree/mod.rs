//! Checked and linked C: names are resolved and every conversion is explicit.
//!
//! All translation units share one set of arenas, so dropping a tree never recurses.

mod code;
mod library;
pub mod math;
mod region;

pub use code::*;
pub use library::{Class, Library};
pub use region::Region;

use super::types::{Qualified, SignatureId, Slot, Types};
use super::{Lvalue, Scope};
use cagen_declaration::Role;
use cagen_source::Span;
use rustc_hash::FxHashSet;
use std::ops::{Index, IndexMut};

macro_rules! arenas {
    ($($field:ident: $id:ident => $node:ty),*) => {
        $(
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub struct $id(pub usize);

            impl Index<$id> for Tree {
                type Output = $node;

                fn index(&self, id: $id) -> &$node {
                    &self.$field[id.0]
                }
            }

            impl IndexMut<$id> for Tree {
                fn index_mut(&mut self, id: $id) -> &mut $node {
                    &mut self.$field[id.0]
                }
            }
        )*

        #[derive(Debug)]
        pub struct Tree {
            pub types: Types,
            /// Some unit is compiled without `-fno-strict-aliasing`.
            pub strict_aliasing: bool,
            /// In some unit, `a * b + c` may be rounded only once.
            pub may_fuse: bool,
            /// Some unit is compiled with `-ffast-math` or a part of it.
            pub fast_math: bool,
            $(pub $field: Vec<$node>,)*
        }

        impl Tree {
            pub fn new(types: Types) -> Tree {
                Tree { types, strict_aliasing: false, may_fuse: false, fast_math: false, $($field: Vec::new(),)* }
            }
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
}

/// An object that outlives a step.
#[derive(Debug)]
pub struct Global {
    pub name: String,
    pub ty: Qualified,
    pub span: Span,
    pub storage: Storage,
    /// Other translation units can name it.
    pub is_external: bool,
    /// The `source` file that defines it; absent for the model's own C.
    pub unit: Option<usize>,
    pub value: GlobalValue,
    /// Of its initialiser.
    pub facts: Facts,
    /// Its section, if start-up code may leave that as it finds it.
    pub unloaded_section: Option<String>,
    pub is_weak: bool,
    /// The definition that counts is weak, so a file that is not given may replace it.
    pub is_replaceable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    FileScope,
    StaticLocal(RoutineId),
    /// A string, or a compound literal at file scope.
    Literal,
    /// One of a reactor's own variables. Each instance has a copy.
    Variable(Role),
    /// Likewise, for `state` of a C type.
    TypedState,
}

#[derive(Debug)]
pub enum GlobalValue {
    /// Only declared `extern`.
    Undefined,
    /// A built-in header declares it, as it does `stderr`.
    Opaque,
    Given(Initialiser),
    Unsupported(String),
}

impl Global {
    pub fn is_constant(&self) -> bool {
        self.ty.qualifiers.constant
    }

    /// Whether all code and all instances see one copy.
    pub fn is_shared(&self) -> bool {
        !matches!(self.storage, Storage::Variable(_) | Storage::TypedState)
    }
}

/// A function, or a reactor's body or `init`.
#[derive(Debug)]
pub struct Routine {
    pub name: String,
    pub span: Span,
    /// That of the definition, if there is one.
    pub signature: SignatureId,
    pub definition: Option<Definition>,
    pub contract: Option<Contract>,
    /// What a function of this name does where the given C does not define it.
    pub library: Option<Library>,
    pub promises: Promises,
    /// Why it cannot be called.
    pub obstacle: Option<String>,
    pub linkage: Linkage,
    pub is_stub: bool,
    /// As for a [`Global`].
    pub is_replaceable: bool,
    pub facts: Facts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    External,
    /// Its address may be null if nothing defines it.
    Weak,
    Internal,
    /// A reactor's body or `init`.
    None,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub parameters: Vec<LocalId>,
    pub body: StmtId,
    /// Of the body.
    pub braces: Span,
    /// The `source` file that has it; absent for the model's own C.
    pub unit: Option<usize>,
    /// Its unit is compiled with `-fwrapv`.
    pub wrapping: bool,
    /// In the user's build, gcc may take a name of the C library for its own function.
    pub builtins: bool,
}

/// What a function's attributes let the compiler rely on.
#[derive(Clone, Debug, Default)]
pub struct Promises {
    /// `pure` or `const`.
    pub writes_nothing: bool,
    /// `const`.
    pub reads_nothing: bool,
    pub never_returns: bool,
    pub returns_nonnull: bool,
    /// Positions of parameters, from 0.
    pub nonnull: Vec<usize>,
}

/// What a piece of text does, whether or not a run gets there.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// The functions that it names, to call them or to take their addresses.
    pub calls: Vec<RoutineId>,
    pub addressed: Vec<RoutineId>,
    pub mentions: Vec<GlobalId>,
    pub writes: Vec<Region>,
    /// What it takes the addresses of.
    pub exposes: Vec<Region>,
    pub writes_through_pointer: bool,
    pub annotates_loop: bool,
    pub unsupported: Vec<ExprId>,
}

/// All that some routines may come to use, each once.
#[derive(Default)]
pub struct Closure {
    /// The roots come first.
    pub routines: Vec<RoutineId>,
    pub globals: Vec<GlobalId>,
}

impl Default for Tree {
    fn default() -> Tree {
        Tree::new(Types::new(super::Target::default().model))
    }
}

impl Tree {
    /// Follows names, also through the initialisers of globals. It does not look into stubs.
    pub fn closure(&self, roots: impl IntoIterator<Item = RoutineId>) -> Closure {
        let (mut routines, mut globals) = (FxHashSet::default(), FxHashSet::default());
        let mut found = Closure::default();
        found.routines.extend(roots.into_iter().filter(|&root| routines.insert(root)));
        let (roots, mut visited) = (found.routines.len(), (0, 0));
        loop {
            let facts = if let Some(&routine) = found.routines.get(visited.0) {
                visited.0 += 1;
                if self[routine].is_stub && visited.0 > roots {
                    continue;
                }
                &self[routine].facts
            } else if let Some(&global) = found.globals.get(visited.1) {
                visited.1 += 1;
                &self[global].facts
            } else {
                return found;
            };
            found.routines.extend(facts.calls.iter().filter(|&&callee| routines.insert(callee)));
            found.globals.extend(facts.mentions.iter().filter(|&&global| globals.insert(global)));
        }
    }

    /// The routines that may call themselves, directly or not.
    pub fn recursive(&self) -> FxHashSet<RoutineId> {
        // A global is a node too, since it may be a table of functions.
        let through_global = |global: usize| (self.routines.len() + global) as u32;
        let edges = |from: u32, facts: &Facts| -> Vec<(u32, u32)> {
            let calls = facts.calls.iter().map(|callee| (from, callee.0 as u32));
            calls.chain(facts.mentions.iter().map(|global| (from, through_global(global.0)))).collect()
        };
        let calls = self.routines.iter().enumerate().flat_map(|(index, it)| edges(index as u32, &it.facts));
        let tables = self.globals.iter().enumerate().flat_map(|(index, it)| edges(through_global(index), &it.facts));
        self.on_cycles(calls.chain(tables))
    }

    /// Those of the `routines` that call themselves without going through a pointer.
    pub fn plainly_recursive(&self, routines: &[RoutineId]) -> FxHashSet<RoutineId> {
        self.on_cycles(routines.iter().filter(|&&caller| !self[caller].is_stub).flat_map(|&caller| {
            let Facts { calls, addressed, .. } = &self[caller].facts;
            calls
                .iter()
                .filter(|callee| !addressed.contains(callee))
                .map(move |callee| (caller.0 as u32, callee.0 as u32))
        }))
    }

    fn on_cycles(&self, edges: impl Iterator<Item = (u32, u32)>) -> FxHashSet<RoutineId> {
        let graph = petgraph::graph::DiGraph::<(), ()>::from_edges(edges);
        let cycles = petgraph::algo::kosaraju_scc(&graph).into_iter();
        let cycles = cycles.filter(|group| group.len() > 1 || graph.contains_edge(group[0], group[0]));
        cycles.flatten().map(|node| RoutineId(node.index())).filter(|it| it.0 < self.routines.len()).collect()
    }

    /// As traces and messages show it.
    pub fn global_name(&self, id: GlobalId) -> String {
        match self[id].storage {
            Storage::StaticLocal(routine) => format!("{}::{}", self[routine].name, self[id].name),
            _ => self[id].name.clone(),
        }
    }

    pub fn slot_name(&self, id: GlobalId, slot: Slot) -> String {
        self.global_name(id) + &self.types.describe(&self[id].ty.ty, slot.offset, slot.bits.into()).0
    }

    /// C text whose value is that of the slot, if it is an integer.
    pub fn lvalue(&self, id: GlobalId, slot: Slot) -> Option<Lvalue> {
        let Global { name, ty, storage, unit, .. } = &self[id];
        let (path, scalar) = self.types.describe(&ty.ty, slot.offset, slot.bits.into());
        let scope = match storage {
            Storage::FileScope => unit.map_or(Scope::Shared, Scope::Unit),
            Storage::TypedState => Scope::Instance,
            _ => return None,
        };
        (scalar?.word()? == slot.word()).then(|| Lvalue { text: format!("{name}{path}"), scope })
    }
}
