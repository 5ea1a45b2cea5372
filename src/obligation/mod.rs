//! The meaning of the language, written once: monitors, wiring and the obligations over them.

mod expand;
mod step;

pub use expand::{Expansion, Replay};
pub use step::{Action, Call, Failure, FailureKind, MonitorView, Signal, Step, Suspect};

use crate::cfront::FunctionId;
use crate::diagnostic::Diagnostic;
use crate::engine::Limits;
use crate::model::{ContractId, Model, ReactorId, Selection};
use crate::source::Span;

/// Something to prove. It is cheap to list; [`Obligation::lower`] does the work.
#[derive(Clone, Debug)]
pub struct Obligation {
    /// Unique in its model, and made of ASCII letters, digits and `_`.
    pub name: String,
    pub claim: Claim,
    /// The variants and version that it is about, such as `sport, v1.2`; empty if they make no difference.
    pub configuration: String,
    pub span: Span,
    /// The names of the obligations directly below it, whose claims its proof takes for granted.
    pub relies_on: Vec<String>,
}

/// `binding` and `property` are indices into the lists of the reactor or contract beside them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Claim {
    Implementation {
        reactor: ReactorId,
        binding: usize,
    },
    Refinement {
        contract: ContractId,
        binding: usize,
    },
    Composition {
        reactor: ReactorId,
        binding: usize,
    },
    /// A composition with all bodies inlined.
    Monolithic {
        reactor: ReactorId,
        binding: usize,
    },
    Function(FunctionId),
    Temporal {
        reactor: ReactorId,
        property: usize,
    },
    Noninterference {
        reactor: ReactorId,
        property: usize,
    },
    /// The contracts of an `extern reactor` can always be kept.
    Realisability {
        reactor: ReactorId,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub selection: Selection,
    /// Verify composed reactors with all bodies inlined.
    pub monolithic: bool,
}

#[derive(Debug)]
pub struct Plan {
    pub obligations: Vec<Obligation>,
    /// The reactors that no obligation covers.
    pub uncovered: Vec<ReactorId>,
    /// The `extern` reactors, whose contracts are taken on trust.
    pub assumed: Vec<ReactorId>,
}

/// Fails on a selection that the model does not have, or past the limit on configurations.
pub fn plan(_model: &Model, _scope: &Scope) -> Result<Plan, Diagnostic> {
    todo!()
}

/// Whether a proof says anything.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Vacuity {
    Meaningful,
    Vacuous { reason: String },
    Unknown { reason: String },
}

impl Obligation {
    pub fn lower(&self, _model: &Model) -> Step {
        todo!()
    }

    /// To be asked before any checker's pass is reported as `proved` or `bounded`.
    pub fn vacuity(&self, _model: &Model, _limits: &Limits) -> Vacuity {
        todo!()
    }
}

/// `name` inside the instance at the dotted path `instance`.
pub fn path(instance: &str, name: &str) -> String {
    if instance.is_empty() { name.to_owned() } else { format!("{instance}.{name}") }
}
