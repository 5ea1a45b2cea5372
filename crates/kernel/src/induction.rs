//! What a proof by induction has to show, as formulas over runs of the system.
//!
//! The method is k-induction with lemmas (Sheeran, Singh and Stålmarck, "Checking Safety Properties Using Induction
//! and a SAT-Solver", 2000).

use super::prover::{Claim, Prover};
use super::{Budget, Flaw, Objection, Solver, require};
use cagen_ir::{GateKind, Import, System, Term, Terms};

const TICKS_PER_TERM: u64 = 60;

/// The claim that no run violates a check, because for k = `depth`:
///
/// - in every run, the `lemmas` hold in the first k states and no check fails in the steps between them;
/// - after any k states that satisfy the lemmas, with steps between them that pass all gates, no check fails in the
///   next step, and if that step passes all gates the lemmas hold again.
pub struct Induction<'a> {
    /// Its variables, in order, stand for the system's registers.
    pub terms: &'a Terms,
    pub lemmas: &'a [Term],
    pub depth: usize,
    /// A hint: conditions on the first of the k states. The second part is shown under each of them, and then under
    /// none of them, so they need not cover all states.
    pub cases: &'a [Term],
}

impl Induction<'_> {
    /// `new_solver` makes a solver that has seen no clause.
    pub fn check<S: Solver>(
        &self,
        system: &System,
        new_solver: impl Fn() -> S,
        budget: Budget,
    ) -> Result<(), Objection> {
        let words = self.terms.vars().map(|var| self.terms.word(var));
        let is_well_formed = words.eq(system.registers.iter().map(|register| system.terms.word(register.var)))
            && self.lemmas.iter().chain(self.cases).all(|&term| self.terms.is_bool(term))
            && system.gates.iter().all(|gate| system.terms.is_bool(gate.holds))
            && self.depth > 0;
        require(is_well_formed, Flaw::Malformed)?;

        let mut base = Runs::new(system, self.terms, budget);
        base.state = system.registers.iter().map(|register| base.terms.constant(register.initial)).collect();
        for state in 0..self.depth {
            if state > 0 {
                base.step(Some(Flaw::Initiation))?;
            }
            base.claim(self.lemmas, Some(Flaw::Initiation))?;
        }
        Prover::new(&base.terms, &base.claims, &new_solver, budget).prove()?;

        let mut step = Runs::new(system, self.terms, budget);
        let cases = step.read(self.cases)?;
        let no_case: Vec<Term> = cases.iter().map(|&case| step.terms.not(case)).collect();
        for state in 1..=self.depth {
            step.claim(self.lemmas, None)?;
            step.step((state == self.depth).then_some(Flaw::Safety))?;
        }
        step.claim(self.lemmas, Some(Flaw::Consecution))?;
        for conditions in cases.chunks(1).chain([&no_case[..]]) {
            let assumed = conditions.iter().map(|&holds| Claim { holds, unless: None });
            let claims: Vec<Claim> = assumed.chain(step.claims.iter().copied()).collect();
            Prover::new(&step.terms, &claims, &new_solver, budget).prove()?;
        }
        Ok(())
    }
}

/// The runs from any state, with fresh variables for the inputs of each step.
struct Runs<'a> {
    system: &'a System,
    lemma_terms: &'a Terms,
    budget: Budget<'a>,
    terms: Terms,
    /// The registers' values after the steps so far.
    state: Vec<Term>,
    claims: Vec<Claim>,
}

impl<'a> Runs<'a> {
    fn new(system: &'a System, lemma_terms: &'a Terms, budget: Budget<'a>) -> Runs<'a> {
        let mut terms = Terms::default();
        let vars: Vec<_> = lemma_terms.vars().map(|var| terms.new_var(lemma_terms.word(var))).collect();
        let state = vars.into_iter().map(|var| terms.var(var)).collect();
        Runs { system, lemma_terms, budget, terms, state, claims: Vec::new() }
    }

    /// Terms over the registers, in the present state.
    fn read(&mut self, roots: &[Term]) -> Result<Vec<Term>, Objection> {
        let (mut import, before) = (Import::new(self.lemma_terms), self.terms.count());
        self.lemma_terms.vars().zip(&self.state).for_each(|(var, &value)| import.bind(var, value));
        let copies = roots.iter().map(|&root| import.term(&mut self.terms, root)).collect();
        self.budget.spend(TICKS_PER_TERM * (roots.len() + self.terms.count() - before) as u64)?;
        Ok(copies)
    }

    fn claim(&mut self, lemmas: &[Term], unless: Option<Flaw>) -> Result<(), Objection> {
        let lemmas = self.read(lemmas)?;
        self.claims.extend(lemmas.into_iter().map(|holds| Claim { holds, unless }));
        Ok(())
    }

    /// Adds a step that passes all gates. With a flaw, its checks are to be shown; without one they are assumed.
    fn step(&mut self, flaw: Option<Flaw>) -> Result<(), Objection> {
        let System { terms, inputs, registers, gates } = self.system;
        self.budget.spend(TICKS_PER_TERM * terms.count() as u64)?;
        let mut import = Import::new(terms);
        for &input in inputs {
            let fresh = self.terms.new_var(terms.word(input));
            import.bind(input, self.terms.var(fresh));
        }
        registers.iter().zip(&self.state).for_each(|(register, &value)| import.bind(register.var, value));
        for gate in gates {
            let holds = import.term(&mut self.terms, gate.holds);
            self.claims.push(Claim { holds, unless: flaw.filter(|_| gate.kind == GateKind::Check) });
        }
        for (register, value) in registers.iter().zip(&mut self.state) {
            let next = import.term(&mut self.terms, register.next);
            *value = self.terms.wrap(terms.word(register.var), next);
        }
        Ok(())
    }
}
