//! Proves a sequence of claims, each from those before it: by simplification, or else by a checked proof of a solver.

use super::abstraction::Abstraction;
use super::blast::Blaster;
use super::simplify::Simplifier;
use super::{Answer, Budget, Clauses, Flaw, Literal, Objection, Solver};
use cagen_ir::{Binary, Evaluator, Range, Term, Terms};

/// The two encodings of a goal take turns, and each round is twice as long as the one before.
const FIRST_TURN: u64 = 1_000_000;

#[derive(Clone, Copy)]
pub struct Claim {
    pub holds: Term,
    /// What is wrong if it does not follow. Without a flaw it is an assumption.
    pub unless: Option<Flaw>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Inequalities,
    Bits,
}

pub struct Prover<'a, S> {
    terms: &'a Terms,
    claims: &'a [Claim],
    simplifier: Simplifier<'a>,
    abstraction: Abstraction<'a>,
    blaster: Blaster<'a>,
    /// By encoding.
    solvers: [Option<S>; 2],
    new_solver: &'a dyn Fn() -> S,
    /// The encoding that proved the last goal goes first.
    favourite: Encoding,
    budget: Budget<'a>,
}

impl<'a, S: Solver> Prover<'a, S> {
    pub fn new(terms: &'a Terms, claims: &'a [Claim], new_solver: &'a dyn Fn() -> S, budget: Budget<'a>) -> Self {
        Prover {
            terms,
            claims,
            simplifier: Simplifier::new(terms, budget),
            abstraction: Abstraction::new(budget),
            blaster: Blaster::new(budget),
            solvers: [None, None],
            new_solver,
            favourite: Encoding::Inequalities,
            budget,
        }
    }

    pub fn prove(mut self) -> Result<(), Objection> {
        for claim in self.claims {
            for conjunct in self.terms.operands_of(Binary::And, claim.holds) {
                let holds = self.simplifier.simplify(conjunct)?;
                if claim.unless.is_some() && holds != Term::TRUE && !self.simplifier.facts.are_contradictory {
                    self.show(holds)?;
                }
                self.simplifier.facts.narrow(holds, Range::point(1));
                if self.simplifier.facts.are_contradictory {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Shows that the facts imply the truth value.
    fn show(&mut self, holds: Term) -> Result<(), Objection> {
        let (mut encoding, mut ticks, mut needs_bits) = (self.favourite, FIRST_TURN, false);
        loop {
            self.budget.spend(0)?;
            let facts = &mut self.simplifier.facts;
            let (goal, clauses) = match encoding {
                Encoding::Inequalities => (self.abstraction.goal(facts, holds)?, &mut self.abstraction.circuit.clauses),
                Encoding::Bits => (self.blaster.goal(facts, holds)?, &mut self.blaster.circuit.clauses),
            };
            let solver = self.solvers[encoding as usize].get_or_insert_with(self.new_solver);
            match (ask(solver, clauses, goal, ticks), encoding) {
                (Ok(Answer::Implied(_)), _) => {
                    self.favourite = encoding;
                    return Ok(());
                }
                (Ok(Answer::Unknown), _) => {}
                (_, Encoding::Inequalities) => needs_bits = true,
                (Ok(Answer::Model(model)), Encoding::Bits) => return Err(self.refutation(&model)),
                (Err(objection), Encoding::Bits) => return Err(objection),
            }
            encoding = if encoding == Encoding::Bits && !needs_bits { Encoding::Inequalities } else { Encoding::Bits };
            ticks = ticks.saturating_mul(if encoding == self.favourite || needs_bits { 2 } else { 1 });
        }
    }

    /// What a model of the bits shows, on the plain evaluator and the claims as they were given.
    fn refutation(&self, model: &[bool]) -> Objection {
        let mut evaluator = Evaluator::new(self.terms);
        for (var, copy) in self.terms.vars().filter_map(|var| Some((var, self.simplifier.variable(var)?))) {
            evaluator.set(var, self.blaster.value(&self.simplifier.facts, copy, model));
        }
        evaluator.update();
        let broken = self.claims.iter().find(|claim| !evaluator.holds(claim.holds));
        broken.and_then(|claim| claim.unless).map_or(Objection::BadAnswer, Objection::Refuted)
    }
}

/// The solver's answer. If it is that the goal is implied, its proof has been checked.
fn ask(solver: &mut impl Solver, clauses: &mut Clauses, goal: Literal, ticks: u64) -> Result<Answer, Objection> {
    let answer = solver.solve(clauses, goal, ticks);
    if let Answer::Implied(antecedents) = &answer {
        clauses.derive(&[goal], antecedents)?;
    }
    Ok(answer)
}
