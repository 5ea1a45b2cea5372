//! Whether an obligation that cannot fail checks anything at all.

use super::builder::{Builder, Cells};
use super::monitor::Afterlife;
use super::{Action, Claim, Failure, FailureKind, Obligation, Step, Undecided, find_violation};
use cagen_cfront::LoopBounds;
use cagen_declaration::Role;
use cagen_engine::{Limits, Satisfiable, Stop};
use cagen_ir::{GateKind, Import, Run, System, Term, Terms};
use cagen_model::{Binding, Formula, Model, Property, ReactorId};

#[derive(Clone, Debug)]
pub enum Vacuity {
    Meaningful,
    Vacuous { reason: String },
}

impl Obligation {
    /// To be asked before any checker's pass is reported as `proved` or `bounded`.
    pub fn vacuity(&self, model: &Model, limits: &Limits) -> Result<Vacuity, Undecided> {
        let mut builder = Builder::new(model, &self.setting);
        let mut of_reactor = |id| (builder.choose_inputs(model.reactor(id)), &model.reactor(id).contracts[..]);
        let (inputs, bindings) = match self.claim {
            Claim::Implementation { reactor, binding }
            | Claim::Composition { reactor, binding }
            | Claim::Monolithic { reactor, binding } => {
                let (inputs, bindings) = of_reactor(reactor);
                (inputs, &bindings[binding..=binding])
            }
            Claim::Refinement { contract, binding } => {
                let contract = model.contract(contract);
                (builder.choose_all(&contract.variables, Role::Input), &contract.refines[binding..=binding])
            }
            Claim::Realisability { reactor } | Claim::Temporal { reactor, .. } => of_reactor(reactor),
            Claim::Noninterference { reactor, .. } | Claim::NoErrors { reactor, .. } => {
                (of_reactor(reactor).0, &[][..])
            }
            Claim::Cover { .. } => return Ok(Vacuity::Meaningful),
            Claim::Function(_) => {
                return first_step(model, &self.lower(model), limits, "no arguments meet the precondition".to_owned());
            }
        };
        match (engagement(builder, &inputs, bindings, limits)?, self.claim) {
            (Vacuity::Meaningful, Claim::Temporal { reactor, .. }) => self.endless_run(model, reactor, limits),
            (Vacuity::Meaningful, Claim::Implementation { .. } | Claim::NoErrors { .. })
                if model.program.annotated_functions().iter().any(|function| function.is_assumed) =>
            {
                let reason = "the contracts that are assumed cannot be kept in step 1 of any run".to_owned();
                first_step(model, &self.lower_within(model, limits)?, limits, reason)
            }
            (answer, _) => Ok(answer),
        }
    }

    /// Whether some run never releases a contract: that run is a counterexample to `F false`.
    fn endless_run(&self, model: &Model, reactor: ReactorId, limits: &Limits) -> Result<Vacuity, Undecided> {
        if self.some_input_always_fits(model, reactor, limits)? {
            return Ok(Vacuity::Meaningful);
        }
        let formulas = vec![Formula::Atom(Term::TRUE), Formula::Atom(Term::FALSE), Formula::Until(0, 1, None)];
        let impossible = Property { formulas, span: self.span, ..Property::default() };
        let mut builder = Builder::new(model, &self.setting);
        builder.temporal(reactor, &impossible, limits)?;
        let Some(run) = find_violation(model, &builder.step, self.loop_bounds(), limits)? else {
            return Ok(Vacuity::Vacuous { reason: "every run releases a contract sooner or later".to_owned() });
        };
        match run.expansion.failure(run.gate) {
            Failure { kind: FailureKind::Property, .. } => Ok(Vacuity::Meaningful),
            failure => Err(Undecided::Obstacle(failure.clone())),
        }
    }

    /// Whatever the outputs are. This spares the search for a loop, which may be very long.
    fn some_input_always_fits(&self, model: &Model, id: ReactorId, limits: &Limits) -> Result<bool, Stop> {
        let (reactor, mut builder) = (model.reactor(id), Builder::new(model, &self.setting));
        let inputs = builder.choose_inputs(reactor);
        let (mut monitors, engaged) = builder.enable_all(reactor, &inputs);
        let holds = builder.exists(0, engaged, limits)?.holds;
        builder.step.actions.insert(0, Action::Check { holds, failure: Failure::unexplained() });
        builder.assume(engaged, String::new());
        let results = builder.choose_results("", reactor);
        builder.advance_all(reactor, &mut monitors, &results);
        Ok(matches!(find_violation(model, &builder.step, LoopBounds::default(), limits), Ok(None)))
    }
}

/// Whether some `inputs`, which meet the reactor's `where`, get past the contracts' assumptions in the first step.
fn engagement(
    mut builder: Builder,
    inputs: &[Cells],
    bindings: &[Binding],
    limits: &Limits,
) -> Result<Vacuity, Undecided> {
    let (model, has_parameters) = (builder.model, !builder.step.settings.is_empty());
    for binding in bindings {
        let monitor = builder.enable_bound("", binding, inputs, Afterlife::RunEnds);
        builder.assume_engaged(&monitor);
    }
    let names: Vec<_> = bindings.iter().map(|binding| format!("`{}`", model.contract(binding.contract).name)).collect();
    let released = (!names.is_empty()).then(|| format!("{} is released in step 1 of every run", names.join(" or ")));
    let causes = released.into_iter().chain(has_parameters.then(|| "no parameters meet their `where`".to_owned()));
    first_step(model, &builder.step, limits, causes.collect::<Vec<_>>().join(", or "))
}

/// Vacuous, for `reason`, if no inputs pass all assumptions of the first step.
fn first_step(model: &Model, step: &Step, limits: &Limits, reason: String) -> Result<Vacuity, Undecided> {
    let system = step.expand_within(&model.program, &LoopBounds::default(), limits)?.system;
    match passing_inputs(&system, Run::new(&system).state(), limits) {
        Satisfiable::Yes(_) => Ok(Vacuity::Meaningful),
        Satisfiable::No => Ok(Vacuity::Vacuous { reason }),
        Satisfiable::Unknown => Err(limits.reached().unwrap_or(Stop::Exhausted).into()),
    }
}

/// Inputs that pass all assumptions of a step from this `state`.
pub(super) fn passing_inputs(system: &System, state: &[i128], limits: &Limits) -> Satisfiable {
    let (mut terms, mut import) = (Terms::default(), Import::new(&system.terms));
    system.registers.iter().zip(state).for_each(|(register, &value)| import.bind(register.var, terms.constant(value)));
    for &input in &system.inputs {
        let copy = terms.new_var(system.terms.word(input));
        import.bind(input, terms.var(copy));
    }
    let assumptions = system.gates.iter().filter(|gate| gate.kind == GateKind::Assume);
    let assumptions: Vec<Term> = assumptions.map(|gate| import.term(&mut terms, gate.holds)).collect();
    let passes = terms.conjunction(assumptions);
    cagen_engine::satisfy(&terms, passes, limits)
}
