//! The runs that `ltl` and `cover` are about: those of the real bodies that release no contract.

use super::builder::{Builder, Cells, Focus};
use super::monitor::{Afterlife, Monitor};
use super::reading::Reading;
use super::tableau::Tableau;
use super::wiring::Wired;
use super::{Failure, FailureKind};
use cagen_declaration::Role;
use cagen_engine::{Limits, Stop};
use cagen_ir::Term;
use cagen_model::{Depth, Property, Reactor, ReactorId};

/// What a broken guarantee means for the rest of a run.
#[derive(PartialEq)]
enum Breach {
    /// Any inputs may follow, which errs on the safe side of a proof.
    EndsAssumptions,
    /// The assumptions still count, since a witness has to keep them.
    IsPassedOver,
}

impl<'m> Builder<'m> {
    pub fn temporal(&mut self, id: ReactorId, property: &Property, limits: &Limits) -> Result<(), Stop> {
        let wants_goals = matches!(self.focus, Focus::Goals);
        let mut tableau = self.watch_real_run(id, property, Breach::EndsAssumptions, limits)?;
        if !wants_goals {
            return tableau.refute(property, limits);
        }
        let premises = tableau.premises(property);
        self.add_premises(premises);
        Ok(())
    }

    pub fn cover(&mut self, id: ReactorId, goal: &Property, limits: &Limits) -> Result<(), Stop> {
        let is_reached = self.watch_real_run(id, goal, Breach::IsPassedOver, limits)?.exact(goal.formulas.len() - 1);
        let holds = self.terms().not(is_reached.expect("a goal has no temporal operator"));
        let message = format!("the goal `{}` is reached", goal.name);
        self.check(holds, Failure { kind: FailureKind::Property, message, span: goal.span, suspects: Vec::new() });
        Ok(())
    }

    /// Yields the tableau with the values of the property's atoms.
    fn watch_real_run<'b>(
        &'b mut self,
        id: ReactorId,
        property: &'b Property,
        breach: Breach,
        limits: &Limits,
    ) -> Result<Tableau<'b, 'm>, Stop> {
        let reactor = self.model.reactor(id);
        let inputs = self.choose_inputs(reactor);
        let (mut monitors, engaged) = self.enable_all(reactor, &inputs);
        self.assume(engaged, "no contract is released".to_owned());
        let wired = self.run(id, "", Depth::Bodies, &inputs, limits)?;
        for (monitor, binding) in monitors.iter_mut().zip(&reactor.contracts) {
            let outputs = self.bound(binding, Role::Output, |port| wired.whole(0, port));
            self.advance(monitor, outputs);
            if breach == Breach::IsPassedOver {
                self.go_on(monitor, &monitor.view.taken.clone());
            }
        }

        let reading = self.read_property(property, &wired, 0);
        Ok(Tableau::new(self, &property.formulas, reading))
    }

    /// Gives a property of one of the parts all that it reads.
    pub fn read_property<'p>(&mut self, property: &'p Property, wired: &Wired, part: usize) -> Reading<'p> {
        let (starts, reactors) = (self.starts.clone(), &self.model.reactors);
        let start = |variable: usize, cell| {
            let slots = wired.flat.slots_of(reactors, part, *property.ports.get(variable)?);
            starts.get(&(slots.start + cell)).copied()
        };
        let mut reading = Reading::new(self, "ltl".to_owned(), &property.variables, &property.expressions, start);
        let present = property.ports.iter().map(|&port| wired.whole(part, port)).collect();
        reading.learn(self, present, &property.counters, &wired.flat.parts[part].path, &[]);
        reading.remember(self);
        reading
    }

    /// The monitors of all of a reactor's contracts, and whether none is released.
    pub fn enable_all(&mut self, reactor: &Reactor, inputs: &[Cells]) -> (Vec<Monitor<'m>>, Term) {
        let monitors: Vec<Monitor> = reactor
            .contracts
            .iter()
            .map(|binding| self.enable_bound("", binding, inputs, Afterlife::RunGoesOn))
            .collect();
        let engaged = self.engaged(&monitors);
        (monitors, engaged)
    }

    /// None of the `monitors` is released. One whose guarantee was violated has no modes left either, but that does
    /// not excuse the reactor.
    pub fn engaged<'a>(&mut self, monitors: impl IntoIterator<Item = &'a Monitor<'m>>) -> Term
    where
        'm: 'a,
    {
        let (terms, mut engaged) = (self.terms(), Term::TRUE);
        for Monitor { view, .. } in monitors {
            let intact = terms.disjunction(view.active_before.iter().copied());
            let released = if view.active_before.is_empty() { Term::TRUE } else { terms.and(intact, view.released) };
            let unreleased = terms.not(released);
            engaged = terms.and(engaged, unreleased);
        }
        engaged
    }
}
