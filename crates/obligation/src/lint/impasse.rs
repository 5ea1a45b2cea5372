//! Points where the assumption holds and no output can meet a guarantee, so that nothing implements the contract.

use super::{FreeRun, Linter, Query, Question};
use crate::Undecided;
use crate::builder::Builder;
use cagen_declaration::{Role, Variable};
use cagen_engine::Stop;
use cagen_ir::{Binary, Term};
use cagen_model::Setting;
use cagen_source::Diagnostic;
use rustc_hash::FxHashSet;

/// Of the further guarantees that cannot be met there.
const MAX_SHOWN: usize = 4;

impl Linter<'_> {
    pub(super) fn impasse(&mut self, setting: &Setting) -> Option<Diagnostic> {
        self.find_impasse(setting).map_err(|cause| self.give_up(Question::Impasse, cause)).ok()?
    }

    fn find_impasse(&self, setting: &Setting) -> Result<Option<Diagnostic>, Undecided> {
        let found = self.impasse_in(self.free_run(setting))?;
        let bindings = self.model.reactors.iter().flat_map(|it| it.contracts.iter().map(move |binding| (it, binding)));
        let mut users = bindings.filter(|(_, binding)| binding.contract == self.id).peekable();
        if found.is_none() || !self.contract.variables.iter().any(Variable::is_parameter) || users.peek().is_none() {
            return Ok(found);
        }
        // A value of a parameter does no harm unless some reactor may have it.
        let for_user = |(reactor, binding)| {
            let mut builder = Builder::new(self.model, setting);
            let own = builder.choose_inputs(reactor);
            let inputs = builder.bound(binding, Role::Input, |port| own[port.variable].clone());
            self.impasse_in(self.free_run_on(builder, inputs)).transpose()
        };
        users.find_map(for_user).transpose()
    }

    fn impasse_in(&self, mut run: FreeRun) -> Result<Option<Diagnostic>, Undecided> {
        let escape = run.builder.exists(run.outputs, Term::TRUE, &self.limits(Query::Routine))?;
        // Mostly each guarantee can be met whenever its transition is enabled, which needs no search.
        let ways_out: FxHashSet<Term> = run.builder.terms().operands_of(Binary::Or, escape.holds).into_iter().collect();
        if run.monitor.view.enabled.iter().all(|enabled| *enabled == Term::FALSE || ways_out.contains(enabled)) {
            return Ok(None);
        }
        let (stuck, place) = (run.builder.terms().not(escape.holds), run.outputs);
        let Some(witness) = self.search(&mut run, place, stuck, Query::Routine)? else { return Ok(None) };
        if !escape.exact {
            // There may be outputs for that point which the elimination did not find.
            return Err(Stop::Effort.into());
        }
        let transitions = self.contract.transitions.iter().zip(&run.monitor.view.enabled);
        let mut guarantees =
            transitions.filter(|(_, enabled)| witness.ends_with(**enabled)).map(|(t, _)| t.guarantee.span);
        let message = format!(
            "`{}` can come to a point where its assumption holds but no output meets a guarantee",
            self.contract.name
        );
        let warning = Diagnostic::warning(guarantees.next().expect("the contract is not released there"), message);
        let warning =
            guarantees.take(MAX_SHOWN).fold(warning, |warning, span| warning.with_related(span, "nor can this be met"));
        Ok(Some(warning.with_help(witness.story)))
    }
}
