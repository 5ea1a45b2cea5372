//! The runs that an `ltl` property is about: those of the real bodies that release no contract.

use super::builder::{Builder, Cells};
use super::history::History;
use super::monitor::{Afterlife, Monitor};
use super::tableau::Tableau;
use crate::declaration::Role;
use crate::engine::{Limits, Stop};
use crate::ir::{Import, Term};
use crate::model::{Depth, Reactor, ReactorId, TemporalProperty};

impl<'m> Builder<'m> {
    pub fn temporal(&mut self, id: ReactorId, property: &TemporalProperty, limits: &Limits) -> Result<(), Stop> {
        let reactor = self.model.reactor(id);
        let inputs = self.choose_all(&reactor.variables, Role::Input);
        let (mut monitors, engaged) = self.enable_all(reactor, &inputs);
        self.assume(engaged, "no contract is released".to_owned());
        let wired = self.run(id, "", Depth::Bodies, &inputs, limits)?;
        for (monitor, binding) in monitors.iter_mut().zip(&reactor.contracts) {
            let outputs = self.bound(binding, Role::Output, |port| wired.whole(0, port));
            self.advance(monitor, outputs);
        }

        let present: Vec<Cells> = (0..reactor.variables.len()).map(|variable| wired.own(0, variable)).collect();
        let import = self.read_property(reactor, property, &present);
        Tableau::new(self, &property.formulas, import).refute(property, limits)
    }

    /// Binds all that the property reads. `present` is by variable.
    pub fn read_property<'p>(
        &mut self,
        reactor: &Reactor,
        property: &'p TemporalProperty,
        present: &[Cells],
    ) -> Import<'p> {
        let expressions = &property.expressions;
        let mut import = Import::new(&expressions.terms);
        History::new(self, "ltl", &reactor.variables, expressions, &mut import).shift(self, present);
        for (var, read) in expressions.terms.vars().zip(&expressions.reads).filter(|(_, read)| read.steps_ago == 0) {
            import.bind(var, present[read.variable][read.cell]);
        }
        import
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
