//! From what the built-in checker had learnt when it stopped, to what helps the user on.

use cagen_declaration::Role;
use cagen_emit::Subject;
use cagen_engine::{Account, Limits, Standing};
use cagen_ir::{Binary, Op, StepEnd, Term, Var};
use cagen_model::path;
use cagen_obligation::{Expansion, Failure, Replay};
use cagen_report::{Check, Example, NamedValue, Place, Progress, Recording};
use rustc_hash::{FxHashMap, FxHashSet};

/// The open checks that get an example, and the values that one shows of the state and of the inputs.
const EXAMPLES: usize = 3;
const SHOWN_VALUES: usize = 16;

const ADVICE: &str = "if no run gets to this state, exclude it: with an `invariant` in the contract, \
                      or for other state with an `assert` at the end of the body";

pub fn progress(subject: &Subject, account: &Account, limits: &Limits) -> Progress {
    let Subject { model, expansion, .. } = *subject;
    // A check in a loop or a function is many gates.
    let (mut places, mut checks) = (FxHashMap::default(), Vec::<(&Failure, Vec<_>)>::new());
    for (gate, standing) in cagen_engine::diagnose(&expansion.system, &account.lemmas, limits) {
        let failure = expansion.failure(gate);
        let place = *places.entry((failure.span, &failure.message)).or_insert(checks.len());
        checks.extend((place == checks.len()).then(|| (failure, Vec::new())));
        checks[place].1.extend((!matches!(standing, Standing::Holds)).then_some((gate, standing)));
    }
    let (mut progress, mut examples) =
        (Progress { safe_steps: account.safe_steps, proved: Vec::new(), open: Vec::new() }, 0);
    for (failure, open) in checks {
        let example =
            open.iter().filter(|_| examples < EXAMPLES).find_map(|(gate, standing)| example(subject, *gate, standing));
        examples += usize::from(example.is_some());
        let place = Place::without_excerpt(failure.span, &model.sources);
        let list = if open.is_empty() { &mut progress.proved } else { &mut progress.open };
        list.push(Check { failure: failure.message.clone(), place, example });
    }
    progress
}

fn example(&Subject { model, expansion, .. }: &Subject, gate: usize, standing: &Standing) -> Option<Example> {
    let Standing::Fails { state, inputs } = standing else { return None };
    let (system, mut replay) = (&expansion.system, expansion.replay());
    replay.run().resume(&Vec::from_iter(state.iter().copied().map(Some)));
    (replay.step(inputs) == StepEnd::Violated(gate)).then_some(())?;
    let read = deciding(expansion, &mut replay, gate);
    let layout = Recording::empty(&expansion.step, model);
    // A signal of the trace has the name that the user knows. State comes before an output that only copies it.
    let mut signals: Vec<_> = expansion.step.signals.iter().zip(&layout.signals).collect();
    signals.sort_by_key(|(signal, _)| signal.role == Role::State);
    let signals: FxHashMap<Term, _> =
        signals.into_iter().map(|(it, shown)| (expansion.in_system(it.value), shown)).collect();
    let modes = expansion.step.monitors.iter().flat_map(|view| {
        let contract = model.contract(view.contract);
        let name = |mode: &str| format!("{} in {mode}", path(&view.instance, &contract.name));
        view.active_before
            .iter()
            .zip(&contract.modes)
            .map(move |(&active, mode)| (expansion.in_system(active), name(&mode.name)))
    });
    let modes: FxHashMap<Term, String> = modes.collect();
    let nexts: FxHashMap<Term, Term> = system.registers.iter().map(|it| (system.terms.var(it.var), it.next)).collect();
    let past = |next: Term| {
        let newer = std::iter::successors(Some(next), |term| nexts.get(term).copied()).take(nexts.len());
        newer.zip(1..).find_map(|(term, steps)| Some((signals.get(&term)?, steps)))
    };
    let mut before = Vec::new();
    for ((register, named), &value) in system.registers.iter().zip(&expansion.step.registers).zip(state) {
        let (name, value) = match (modes.get(&system.terms.var(register.var)), signals.get(&register.next)) {
            _ if !read.contains(&register.var) => continue,
            (Some(mode), _) => (mode.clone(), (value != 0).to_string()),
            (_, Some(signal)) if signal.role == Role::Input => (format!("old({})", signal.path()), signal.show(value)),
            (_, Some(signal)) => (signal.path(), signal.show(value)),
            (None, None) => match past(register.next) {
                Some((signal, steps)) => (format!("old({}, {steps})", signal.path()), signal.show(value)),
                None => (expansion.step.name(named.var).to_owned(), value.to_string()),
            },
        };
        before.push(NamedValue { name, value });
    }
    let given =
        system.inputs.iter().zip(inputs).filter(|(input, _)| read.contains(input)).filter_map(|(&input, &value)| {
            signals
                .get(&system.terms.var(input))
                .map(|signal| NamedValue { name: signal.path(), value: signal.show(value) })
        });
    before.truncate(SHOWN_VALUES);
    let cause = cagen_report::cause(model, expansion.failure(gate), &replay);
    let cause = if before.is_empty() { cause } else { cause.with_help(ADVICE) };
    Some(Example { cause, state: before, inputs: given.take(SHOWN_VALUES).collect() })
}

/// The variables that gave the gate its value in the last step. Branches that were not taken have no part in it.
fn deciding(expansion: &Expansion, replay: &mut Replay, gate: usize) -> FxHashSet<Var> {
    let (terms, values) = (&expansion.system.terms, replay.run().values());
    let (mut pending, mut seen, mut read) =
        (vec![expansion.system.gates[gate].holds], FxHashSet::default(), FxHashSet::default());
    while let Some(term) = pending.pop() {
        match terms.op(term) {
            _ if !seen.insert(term) => {}
            Op::Var(var) => _ = read.insert(var),
            Op::Ite(condition, a, b) => pending.extend([condition, if values.holds(condition) { a } else { b }]),
            Op::Binary(op @ (Binary::And | Binary::Or), a, b)
                if terms.is_bool(a) && terms.is_bool(b) && values.holds(term) == (op == Binary::Or) =>
            {
                pending.push(if values.holds(a) == values.holds(term) { a } else { b });
            }
            op => pending.extend(op.operands()),
        }
    }
    read
}
