//! The meaning of the language, written once: monitors, wiring and the obligations over them.

mod builder;
mod claims;
mod eliminate;
mod exercise;
mod expand;
mod hollow;
mod instance;
mod lint;
mod monitor;
mod observe;
mod plan;
mod reading;
mod realisability;
mod realism;
mod requirements;
mod search;
mod settings;
mod step;
mod tableau;
mod temporal;
mod timer;
mod vacuity;
mod watch;
mod wiring;

pub use claims::RUNS;
pub use exercise::{Exercise, Stated};
pub use expand::{Expansion, Replay};
pub use lint::{Effort, Lint, lint, lint_obligation};
pub use observe::{monitoring, run_setting, simulation};
pub use plan::{Plan, Scope, plan};
pub use search::{Search, Undecided, Violation, find_violation};
pub use step::{Action, Call, Failure, FailureKind, Label, MonitorView, PropertyView, Signal, Step, Suspect};
pub use vacuity::Vacuity;
pub use watch::Watch;

use builder::{Builder, Focus};
use cagen_cfront::{FunctionId, LoopBounds};
use cagen_engine::{Limits, Stop};
use cagen_model::{ContractId, Depth, Model, ReactorId, Setting};
use cagen_source::Span;

/// Something to prove. It is cheap to list; [`Obligation::lower`] does the work.
#[derive(Clone, Debug)]
pub struct Obligation {
    /// Unique in its model, and made of ASCII letters, digits and `_`.
    pub name: String,
    pub claim: Claim,
    /// The variants and version that it is about, such as `sport, v1.2`; empty if they make no difference.
    pub configuration: String,
    pub setting: Setting,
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
    /// A reactor of which nothing else is claimed keeps a contract that says nothing.
    NoErrors {
        reactor: ReactorId,
        monolithic: bool,
    },
    Function(FunctionId),
    Temporal {
        reactor: ReactorId,
        property: usize,
    },
    /// Its step fails the check of its kind in a run that gets to the goal, which proves the claim.
    Cover {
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

impl Obligation {
    pub fn lower(&self, model: &Model) -> Step {
        watch::unlimited(|limits| self.lower_within(model, limits))
    }

    /// The same step as [`Obligation::lower`] gives, or none: a step never depends on the machine.
    pub fn lower_within(&self, model: &Model, limits: &Limits) -> Result<Step, Stop> {
        self.build(model, Focus::Whole, limits).map(|builder| builder.step)
    }

    fn build<'m>(&'m self, model: &'m Model, focus: Focus, limits: &Limits) -> Result<Builder<'m>, Stop> {
        let mut builder = Builder::new(model, &self.setting);
        builder.focus = focus;
        match self.claim {
            Claim::Implementation { reactor, binding } | Claim::Composition { reactor, binding } => {
                builder.fulfilment(reactor, binding, Depth::Contracts, limits)?;
            }
            Claim::Monolithic { reactor, binding } => builder.fulfilment(reactor, binding, Depth::Bodies, limits)?,
            Claim::NoErrors { reactor, monolithic } => {
                builder.no_errors(reactor, if monolithic { Depth::Bodies } else { Depth::Contracts }, limits)?
            }
            Claim::Refinement { contract, binding } => builder.refinement(contract, binding),
            Claim::Function(function) => builder.function(function),
            Claim::Temporal { reactor, property } => {
                builder.temporal(reactor, &model.reactor(reactor).temporal[property], limits)?
            }
            Claim::Cover { reactor, property } => {
                builder.cover(reactor, &model.reactor(reactor).covers[property], limits)?
            }
            Claim::Noninterference { reactor, property } => builder.noninterference(reactor, property, limits)?,
            Claim::Realisability { reactor } => builder.realisability(reactor, limits)?,
        }
        Ok(builder)
    }

    /// What to expand its step with at first. A claim about the real bodies takes no annotation for granted.
    pub fn loop_bounds(&self) -> LoopBounds {
        if self.claim.is_about_real_bodies() { LoopBounds::default().exact() } else { LoopBounds::default() }
    }
}

impl Claim {
    fn is_about_real_bodies(self) -> bool {
        matches!(
            self,
            Claim::Monolithic { .. }
                | Claim::NoErrors { monolithic: true, .. }
                | Claim::Temporal { .. }
                | Claim::Cover { .. }
                | Claim::Noninterference { .. }
        )
    }
}
