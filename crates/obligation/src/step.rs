//! One step of an obligation as a straight-line program: the form that every back end starts from.

use cagen_cfront::{Callee, FaultKind, Origin, Probe};
use cagen_declaration::{Role, Scalar};
use cagen_ir::{Format, Register, Term, Terms, Var};
use cagen_model::{Contract, ContractId, Model, ReactorId, Transition};
use cagen_source::Span;
use std::sync::Arc;

/// The actions run in order, for ever; after the last one the registers take their next values, all at once.
/// Every variable is a register or is set by exactly one action, before any use.
#[derive(Clone, Debug, Default)]
pub struct Step {
    pub terms: Terms,
    /// For each variable, the model's name as a dotted path, such as `logic.wheel[2]` or `UpDown.mode.up`. Names
    /// may repeat and may be keywords of a target language.
    pub names: Vec<String>,
    pub registers: Vec<Register>,
    pub actions: Vec<Action>,
    /// The columns of a trace.
    pub signals: Vec<Signal>,
    pub monitors: Vec<MonitorView>,
    /// The values that are chosen in the first step and then kept, each with its choice.
    pub settings: Vec<(Term, Var)>,
    /// The `ltl` properties that a simulation follows.
    pub properties: Vec<PropertyView>,
    /// For a liveness property: true in the steps of a violating trace that repeat for ever.
    pub in_loop: Option<Term>,
    /// Once the calls are expanded: the choices that they make, in order.
    pub call_choices: Vec<CallChoice>,
    /// Likewise, the probes that the loop bounds ask for.
    pub probes: Vec<Probe>,
    /// The instances are two runs of one reactor, for which other code sets the globals alike.
    pub is_paired: bool,
}

/// A value that the C does not determine, such as the result of a stub.
#[derive(Clone, Debug)]
pub struct CallChoice {
    pub var: Var,
    /// If it is a float.
    pub format: Option<Format>,
    /// The dotted path of the instance that is called.
    pub instance: String,
    pub origin: Origin,
    /// The C uses the value only if this holds.
    pub reached: Term,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// Gives the variable an arbitrary value of its word. The choices, in order, are the inputs of the system.
    Choose(Var),
    /// Names a value; `origin` is the transition, wire or clause that it comes from.
    Define {
        var: Var,
        value: Term,
        origin: Option<Span>,
    },
    Call(Call),
    /// Ends the run, without a violation, unless the condition holds.
    Assume {
        holds: Term,
        meaning: String,
    },
    Check {
        holds: Term,
        failure: Failure,
    },
}

/// Runs the user's C if `guard` holds. Otherwise nothing is checked and the results do not matter.
#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Callee,
    /// The dotted path of the instance; empty for the reactor under proof.
    pub instance: String,
    pub guard: Term,
    pub arguments: Vec<Term>,
    /// For each argument, the variable that receives its value after the call; none for an input.
    pub results: Vec<Option<Var>>,
}

/// What it means that a check fails.
#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    pub span: Span,
    /// Finer places. Those that apply in the failing step explain it; `span` serves if none does.
    pub suspects: Vec<Suspect>,
}

impl Failure {
    /// For a question to the checker whose answer no user is shown as a failure.
    pub(super) fn unexplained() -> Failure {
        Failure { kind: FailureKind::Property, message: String::new(), span: Span::default(), suspects: Vec::new() }
    }

    /// Whether it marks a limit of cagen and no fault of the model.
    pub fn is_obstacle(&self) -> bool {
        matches!(self.kind, FailureKind::Code(FaultKind::LoopBound | FaultKind::Unsupported))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FailureKind {
    Guarantee,
    /// An instance's, or a refining contract's, assumption is not met.
    Assumption,
    /// A temporal, information-flow or realisability property.
    Property,
    Code(FaultKind),
}

#[derive(Clone, Debug)]
pub struct Suspect {
    pub applies: Term,
    pub span: Span,
    pub label: Label,
}

/// What is said of a suspect. There is one for each conjunct of each monitor, so its text is made only when shown.
#[derive(Clone, Copy, Debug)]
pub enum Label {
    Plain(&'static str),
    FalseConjunct { contract: ContractId, transition: usize },
    DeadEnd { contract: ContractId, mode: usize },
}

impl Label {
    pub fn text(self, model: &Model) -> String {
        match self {
            Label::Plain(text) => text.to_owned(),
            Label::FalseConjunct { contract, transition } => {
                let Contract { modes, transitions, .. } = model.contract(contract);
                let Transition { from, to, .. } = transitions[transition];
                match modes.len() {
                    1 => "this is false".to_owned(),
                    _ => format!("this is false for `{} -> {}`", modes[from].name, modes[to].name),
                }
            }
            Label::DeadEnd { contract, mode } => {
                format!("no transition leaves the active mode `{}`", model.contract(contract).modes[mode].name)
            }
        }
    }
}

/// One cell of a port or variable, as it is at the end of a step.
#[derive(Clone, Debug)]
pub struct Signal {
    /// The dotted path of the instance that has it; empty at the top.
    pub instance: String,
    pub name: String,
    pub role: Role,
    pub ty: Scalar,
    pub value: Term,
    /// It has a value only in the steps in which this holds.
    pub exists: Term,
    /// Names for some values of state in C: its enumerators, or what a pointer points to.
    pub names: Option<Arc<[(i128, String)]>>,
}

impl Signal {
    pub(super) fn new(instance: &str, name: String, role: Role, ty: Scalar, value: Term) -> Signal {
        Signal { instance: instance.to_owned(), name, role, ty, value, exists: Term::TRUE, names: None }
    }
}

/// What a trace shows of a contract's monitor. The vectors follow the contract's modes and transitions.
#[derive(Clone, Debug)]
pub struct MonitorView {
    pub instance: String,
    pub contract: ContractId,
    pub active_before: Vec<Term>,
    pub active_after: Vec<Term>,
    pub enabled: Vec<Term>,
    pub taken: Vec<Term>,
    /// No transition is enabled in this step.
    pub released: Term,
    /// Some transition is taken in this step.
    pub kept: Term,
}

/// What a simulation needs of an `ltl` property. The terms are variables.
#[derive(Clone, Debug)]
pub struct PropertyView {
    pub instance: String,
    pub reactor: ReactorId,
    /// Its index in the reactor.
    pub property: usize,
    /// In the order of the property's formulas.
    pub atoms: Vec<Term>,
    /// None of the reactor's contracts is released in this step.
    pub engaged: Term,
}

impl MonitorView {
    pub(super) fn terms(&self) -> impl Iterator<Item = Term> {
        let lists = [&self.active_before, &self.active_after, &self.enabled, &self.taken];
        lists.into_iter().flatten().copied().chain([self.released, self.kept])
    }
}

impl Step {
    pub fn name(&self, var: Var) -> &str {
        &self.names[var.index()]
    }

    /// The variables that get arbitrary values: in order, the inputs of the step's system.
    pub fn choices(&self) -> impl Iterator<Item = Var> {
        self.actions.iter().filter_map(|action| if let Action::Choose(var) = action { Some(*var) } else { None })
    }

    /// What it means that each of its checks fails.
    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.actions.iter().filter_map(|it| if let Action::Check { failure, .. } = it { Some(failure) } else { None })
    }
}
