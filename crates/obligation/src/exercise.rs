//! The runs that tests and mutants are judged on: those of the real bodies that release no contract.

use super::Step;
use super::builder::{Builder, Cells, Focus, Goal};
use super::monitor::Afterlife;
use super::tableau::Tableau;
use super::watch::unlimited;
use super::wiring::Wired;
use cagen_declaration::Role;
use cagen_ir::{Term, Word};
use cagen_model::{Depth, Model, ReactorId, Setting};
use cagen_source::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exercise {
    pub reactor: ReactorId,
    /// The one contract of the reactor that counts. If absent, all do.
    pub binding: Option<usize>,
    pub setting: Setting,
}

/// Something that the model states and that a test should get to.
pub struct StatedGoal {
    pub kind: Stated,
    pub span: Span,
    /// A variable of the step.
    pub holds: Term,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stated {
    /// As in `Idle -> Running`.
    Transition(String),
    Premise,
    Cover(String),
}

impl Exercise {
    /// It checks the C and the contracts at all levels.
    pub fn lower(&self, model: &Model) -> Step {
        self.build(model, Focus::Whole).0
    }

    /// The same step with the goals of all levels. A goal comes once for each instance.
    pub fn lower_with_goals(&self, model: &Model) -> (Step, Vec<StatedGoal>) {
        self.build(model, Focus::Goals)
    }

    fn build(&self, model: &Model, focus: Focus) -> (Step, Vec<StatedGoal>) {
        let (top, wants_goals) = (model.reactor(self.reactor), matches!(focus, Focus::Goals));
        let mut builder = Builder::new(model, &self.setting);
        let inputs = builder.choose_inputs(top);
        let bindings = self.binding.map_or(&top.contracts[..], |binding| &top.contracts[binding..=binding]);
        let own: Vec<_> = bindings.iter().map(|it| builder.enable_bound("", it, &inputs, Afterlife::RunEnds)).collect();
        own.iter().for_each(|monitor| builder.assume_engaged(monitor));
        let wired = unlimited(|limits| builder.run(self.reactor, "", Depth::Bodies, &inputs, limits));

        let (mut own, mut covers) = (own.into_iter(), Vec::new());
        for (index, part) in wired.flat.parts.iter().enumerate() {
            let reactor = model.reactor(part.reactor);
            // The contracts of an `extern` reactor have run in its place.
            if index > 0 && !Depth::Bodies.opens(reactor) {
                continue;
            }
            let values: Vec<Cells> = (0..reactor.variables.len()).map(|variable| wired.own(index, variable)).collect();
            for binding in if index == 0 { bindings } else { &reactor.contracts } {
                let enable = || builder.enable_bound(&part.path, binding, &values, Afterlife::RunGoesOn);
                let mut monitor = own.next().unwrap_or_else(enable);
                let outputs = builder.bound(binding, Role::Output, |port| wired.whole(index, port));
                builder.advance(&mut monitor, outputs);
                if index > 0 {
                    builder.watch_assumption(&mut monitor, Term::FALSE, part.span);
                }
                builder.watch_guarantee(&mut monitor);
                if wants_goals {
                    builder.add_contract_goals(&mut monitor);
                }
            }
            if wants_goals {
                covers.extend(builder.property_goals(&wired, index));
            }
        }
        let stated = |Goal { holds, span, transition, .. }| StatedGoal {
            kind: transition.map_or(Stated::Premise, Stated::Transition),
            span,
            holds,
        };
        let mut goals: Vec<_> = std::mem::take(&mut builder.goals).into_iter().map(stated).chain(covers).collect();
        goals.iter_mut().for_each(|goal| goal.holds = builder.define("goal".to_owned(), Word::BOOL, goal.holds, None));
        (builder.step, goals)
    }
}

impl Builder<'_> {
    /// Adds the premises of a part's `ltl` properties, and yields its `cover` goals.
    fn property_goals(&mut self, wired: &Wired, part: usize) -> Vec<StatedGoal> {
        let (reactor, mut goals) = (self.model.reactor(wired.flat.parts[part].reactor), Vec::new());
        for property in reactor.temporal.iter().filter(|property| !property.premises.is_empty()) {
            let reading = self.read_property(property, wired, part);
            let premises = Tableau::new(self, &property.formulas, reading).premises(property);
            self.add_premises(premises);
        }
        for cover in &reactor.covers {
            let reading = self.read_property(cover, wired, part);
            let holds = Tableau::new(self, &cover.formulas, reading).exact(cover.formulas.len() - 1);
            let holds = holds.expect("a goal has no temporal operator");
            goals.push(StatedGoal { kind: Stated::Cover(cover.name.clone()), span: cover.span, holds });
        }
        goals
    }
}
