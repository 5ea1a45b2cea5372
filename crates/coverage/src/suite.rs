//! The tests of one reactor: its goals, the runs that get to them, and their files.

use super::hunt::{Catch, Reach, Thrift, hunt};
use super::owners;
use super::run::{NamedRun, input_keys};
use cagen_cfront::{Site, SiteKind};
use cagen_declaration::Role;
use cagen_emit::Subject;
use cagen_ir::{Term, Trace};
use cagen_model::{Behaviour, Depth, Model, ReactorId, Selection};
use cagen_obligation::{Action, Claim, Exercise, Failure, FailureKind, Obligation, Signal, Stated, Step};
use cagen_report::{Recording, Snapshot, csv};
use cagen_runner::Budget;
use cagen_source::{Diagnostic, Span};
use std::collections::BTreeMap;
use std::io;

const THRIFT: Thrift = Thrift { ticks: None, steps: 1_000_000 };

pub enum Aim {
    Stated(Stated),
    Code(SiteKind),
}

pub struct Goal {
    pub aim: Aim,
    pub span: Span,
    pub reach: Reach,
}

pub struct Suite<'m> {
    pub(super) model: &'m Model,
    pub(super) goals: Vec<Goal>,
    pub(super) catch: Catch,
    exercise: Exercise,
}

/// The outermost reactors that can be run, which takes a body for each part.
pub fn default_entries(model: &Model) -> Vec<ReactorId> {
    let is_extern = |id| matches!(model.reactor(id).behaviour, Behaviour::Extern);
    let can_run = |&id: &ReactorId| !model.flatten(id, Depth::Bodies).parts.iter().any(|part| is_extern(part.reactor));
    let runnable: Vec<_> = (0..model.reactors.len()).map(ReactorId).filter(can_run).collect();
    let inner: Vec<_> = runnable.iter().flat_map(|&id| model.reactor(id).instances()).map(|it| it.reactor).collect();
    runnable.into_iter().filter(|id| !inner.contains(id)).collect()
}

impl<'m> Suite<'m> {
    pub fn generate(
        model: &'m Model,
        reactor: ReactorId,
        selection: &Selection,
        budget: &Budget,
    ) -> Result<Suite<'m>, Diagnostic> {
        let exercise =
            Exercise { reactor, binding: None, setting: cagen_obligation::run_setting(model, reactor, selection)? };
        let (step, each_instance) = exercise.lower_with_goals(model);
        let mut stated = BTreeMap::<(Span, Stated), Vec<Term>>::new();
        each_instance.into_iter().for_each(|goal| stated.entry((goal.span, goal.kind)).or_default().push(goal.holds));
        let (owners, inventory) = (owners(model, &step), model.program.inventory());
        let is_wanted = |site: &&Site| owners.contains(&site.owner) && site.kind != SiteKind::Code;
        let sites: Vec<&Site> = inventory.sites.iter().filter(is_wanted).collect();
        // Code without a branch, under no contract, still deserves one step.
        let others: Vec<_> = stated.values().cloned().chain([vec![Term::TRUE]]).collect();
        let catch = hunt(model, &step, &sites, &others, THRIFT, budget);

        let in_code = sites.iter().map(|site| (site.span, Aim::Code(site.kind.clone())));
        let aims = in_code.chain(stated.into_keys().map(|(span, kind)| (span, Aim::Stated(kind))));
        let mut goals: Vec<_> =
            aims.zip(&catch.reach).map(|((span, aim), reach)| Goal { aim, span, reach: reach.clone() }).collect();
        goals.sort_by_key(|goal| goal.span);
        Ok(Suite { model, goals, catch, exercise })
    }

    pub fn reactor(&self) -> &str {
        &self.model.reactor(self.exercise.reactor).name
    }

    /// What the files of a run start with.
    pub(super) fn run_name(&self, run: usize) -> String {
        format!("{}_test_{}", self.reactor(), run + 1)
    }

    /// Gives `write` the name and the text of each file. Yields why a run has no C program, for each that has none.
    pub fn write_files(&self, mut write: impl FnMut(&str, &[u8]) -> anyhow::Result<()>) -> anyhow::Result<Vec<String>> {
        let (step, mut obstacles) = (self.exercise.lower(self.model), Vec::new());
        for (index, run) in self.catch.runs.iter().enumerate() {
            let (name, mut table) = (self.run_name(index), Vec::new());
            let trace = self.record(&step, run, &mut table)?;
            write(&format!("{name}.csv"), &table)?;
            let program = self.program(name.clone(), &step, &trace);
            match program.obstacle {
                Some(obstacle) => obstacles.push(format!("{name} has no C program: {obstacle}")),
                None => program.files.iter().try_for_each(|(file, text)| write(file, text.as_bytes()))?,
            }
        }
        write(&format!("{}_goals.txt", self.reactor()), self.list_goals().as_bytes())?;
        Ok(obstacles)
    }

    /// Writes the run as CSV, and yields its inputs with the outputs after them.
    fn record(&self, step: &Step, run: &NamedRun, table: &mut Vec<u8>) -> io::Result<Trace> {
        let expansion = step.expand(&self.model.program, &self.catch.loop_bounds);
        let (layout, inputs) = (Recording::empty(&expansion.step, self.model), input_keys(&expansion));
        let (mut writer, mut replay) = (csv::Writer::new(table, &layout, usize::MAX, false)?, expansion.replay());
        let mut trace = Trace::default();
        for mut row in run.rows(&inputs) {
            let end = replay.step_with_library(&mut row);
            writer.step(&Snapshot::after(end, &expansion.step, &replay).record(trace.steps.len() + 1))?;
            row.extend(outputs(step).map(|output| replay.value(output.value)));
            trace.steps.push(row);
        }
        Ok(trace)
    }

    /// It takes the expected outputs as further inputs.
    fn program(&self, name: String, plain: &Step, trace: &Trace) -> cagen_emit::c::Harness {
        let (model, Exercise { reactor, setting, .. }, mut step) = (self.model, self.exercise.clone(), plain.clone());
        let span = model.reactor(reactor).span;
        for Signal { name, ty, value, .. } in outputs(plain) {
            let expected = step.terms.new_var(ty.word());
            step.names.push(format!("expected.{name}"));
            let mut holds = step.terms.eq(*value, step.terms.var(expected));
            if let Some(format) = ty.format() {
                // Processors differ in the bits of a NaN.
                let numbers = [*value, step.terms.var(expected)].map(|it| step.terms.is_number(format, it));
                let is_either = step.terms.disjunction(numbers);
                holds = step.terms.implies(is_either, holds);
            }
            let message = format!("`{name}` is not as expected");
            let failure = Failure { kind: FailureKind::Property, message, span, suspects: Vec::new() };
            step.actions.extend([Action::Choose(expected), Action::Check { holds, failure }]);
        }
        let (claim, configuration) = (Claim::NoErrors { reactor, monolithic: true }, String::new());
        let obligation = &Obligation { name, claim, configuration, setting, span, relies_on: Vec::new() };
        let (targets, loop_bounds) = (std::slice::from_ref(&model.target.name), &self.catch.loop_bounds);
        let expansion = &step.expand(&model.program, loop_bounds);
        cagen_emit::c::test(
            &Subject { model, targets, obligation, step: &step, loop_bounds, expansion },
            &trace.clone().into(),
        )
    }
}

fn outputs(step: &Step) -> impl Iterator<Item = &Signal> {
    step.signals.iter().filter(|signal| signal.instance.is_empty() && signal.role == Role::Output)
}
