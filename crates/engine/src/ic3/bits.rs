//! One step of a system as clauses. The features of a state are the bits of its registers and the comparisons that the
//! system makes, which let one clause do the work of many.

use super::encoding::{Cube, Encoding, Entry, Literal, Purpose};
use crate::Proof;
use crate::circuit::Wire;
use crate::concrete::{Register, Roles};
use crate::houdini::{Level, Vocabulary, evaluate};
use crate::rewrite::{Graph, Id, Node, Step};
use crate::solver::Bitwise;
use crate::work::Meter;
use batsat::Lit;
use cagen_ir::{Term, Terms};

struct Atom {
    /// Over the registers of the proof.
    term: Term,
    now: Lit,
    next: Lit,
}

pub struct Bits<'a> {
    solver: Bitwise,
    /// The features. The comparisons come first.
    atoms: Vec<Atom>,
    comparisons: usize,
    initial: Vec<i128>,
    passed: Lit,
    violated: Lit,
    input_bits: Vec<Lit>,
    meter: &'a Meter,
}

impl<'a> Bits<'a> {
    /// For states that satisfy the lemmas of the proof, whose arena gains the atoms.
    pub async fn new(roles: &Roles<'_>, proof: &mut Proof, meter: &'a Meter) -> Bits<'a> {
        let (tape, system, registers) = (roles.tape, roles.tape.system, proof.registers(roles.tape.cone));
        let mut graph = Graph::default();
        let Step { inputs, state, next, passed, violated } =
            Step::new(&mut graph, system, tape.cone, |graph, _, state| {
                let mut lemmas = proof.reader(tape.cone, state);
                proof.lemmas.iter().for_each(|&lemma| lemmas.assume(graph, lemma));
            });
        let wrapped = |(register, next): (&Register, Id)| graph.wrap(register.word, next);
        let next_state: Vec<Id> = tape.registers.iter().zip(next).map(wrapped).collect();

        let mut terms = comparisons(roles, proof);
        let comparisons = terms.len();
        for (&register, &id) in registers.iter().zip(&state) {
            let range = graph.range(id);
            if range.value().is_none() && !follows_from_others(&mut graph, id) {
                terms.extend((0..range.bits()).rev().map(|index| proof.terms.bit(register, index)));
            }
        }
        let (mut before, mut after) = (proof.reader(tape.cone, &state), proof.reader(tape.cone, &next_state));
        let pairs: Vec<_> =
            terms.iter().map(|&it| [before.truth(&mut graph, it), after.truth(&mut graph, it)]).collect();
        meter.spend(graph.take_work()).await;

        let mut solver = Bitwise::new(meter);
        solver.cnf.decides_gates = false;
        for &id in pairs.iter().flatten().chain(&inputs).chain([&passed, &violated]) {
            while !solver.prepare(&graph, id, meter.left(), meter) {
                meter.pause().await;
            }
        }
        let initial = evaluate(&proof.terms, tape, &tape.initial);
        let initial = terms.iter().map(|&term| initial.value(term)).collect();
        let mut literal = |id| solver.literal(&graph, id);
        let atom = |(&term, [now, next]): (&Term, [Id; 2])| Atom { term, now: literal(now), next: literal(next) };
        let atoms = terms.iter().zip(pairs).map(atom).collect();
        let (passed, violated) = (literal(passed), literal(violated));
        let mut input_bits = Vec::new();
        for &id in &inputs {
            let bits = solver.blaster.bits(&graph, id);
            let wires = (0..bits.width()).map(|index| bits.bit(index)).filter(|&wire| wire > Wire::TRUE);
            input_bits.extend(wires.map(|wire| solver.cnf.literal(&solver.blaster.circuit, wire)));
        }
        Bits { solver, atoms, comparisons, initial, passed, violated, input_bits, meter }
    }

    async fn solve(&mut self, assumptions: &[Lit]) -> bool {
        self.meter.charge(2000 + 50 * assumptions.len() as u64);
        loop {
            self.meter.pause().await;
            if let Some(answer) = self.solver.cnf.sat.solve(assumptions, self.meter.left(), self.meter) {
                return answer;
            }
        }
    }

    /// Solves under the assumptions `first` and `cube`, and keeps the literals of the cube that a refutation needs.
    async fn refute(&mut self, first: &[Lit], cube: &[Literal], next: bool) -> Option<Cube> {
        let assumed = self.literals(cube, next);
        if self.solve(&[first, &assumed].concat()).await {
            return None;
        }
        Some(cube.iter().zip(assumed).filter(|it| self.solver.cnf.sat.needed(it.1)).map(|it| *it.0).collect())
    }

    fn literals(&self, cube: &[Literal], next: bool) -> Vec<Lit> {
        let literal = |literal: &Literal| {
            let atom = &self.atoms[literal.feature];
            if next { atom.next } else { atom.now }.apply_sign(literal.is_lower)
        };
        cube.iter().map(literal).collect()
    }

    fn negation(&self, cube: &[Literal], next: bool) -> Vec<Lit> {
        self.literals(cube, next).into_iter().map(|literal| !literal).collect()
    }

    /// The assumption that switches on a clause until the next call.
    fn temporary(&mut self, clause: &[Lit]) -> Lit {
        self.solver.cnf.sat.set_temporary(clause, &self.meter.limits)
    }
}

impl Encoding for Bits<'_> {
    const METHOD: &'static str = "IC3";

    fn initial(&self) -> &[i128] {
        &self.initial
    }

    fn term(&self, feature: usize, _: &mut Terms) -> Option<Term> {
        Some(self.atoms[feature].term)
    }

    fn frame(&mut self, previous: Option<Lit>) -> Lit {
        let switch = self.solver.cnf.sat.literal();
        previous.inspect(|&previous| self.solver.cnf.sat.add(&[!previous, switch]));
        switch
    }

    fn exclude(&mut self, frame: Lit, cube: &[Literal]) -> Option<()> {
        // No truth value lies outside `0..=1`.
        if cube.iter().all(|literal| literal.holds(0) || literal.holds(1)) {
            let clause = [self.negation(cube, false), vec![!frame]].concat();
            self.solver.cnf.sat.add(&clause);
        }
        Some(())
    }

    async fn violates(&mut self, frame: Lit) -> Option<bool> {
        Some(self.solve(&[frame, self.violated]).await)
    }

    async fn enters(&mut self, frame: Lit, cube: &[Literal], purpose: Purpose) -> Option<Entry> {
        let outside = (purpose != Purpose::Propagating).then(|| self.temporary(&self.negation(cube, false)));
        let first: Vec<Lit> = outside.into_iter().chain([frame, self.passed]).collect();
        Some(self.refute(&first, cube, true).await.map_or(Entry::Possible, Entry::Blocked))
    }

    /// Lifting: with the model's inputs, it keeps the bits that a proof of reaching the target needs.
    async fn predecessors(&mut self, target: Option<&[Literal]>) -> Option<Cube> {
        let sat = &self.solver.cnf.sat;
        let state: Cube = self.atoms.iter().enumerate().map(|(at, it)| Literal::truth(at, sat.holds(it.now))).collect();
        let mut first: Vec<Lit> = self.input_bits.iter().map(|&bit| bit.apply_sign(sat.holds(bit))).collect();
        let missed =
            target.map_or(vec![!self.violated], |cube| [self.negation(cube, true), vec![!self.passed]].concat());
        first.insert(0, self.temporary(&missed));
        let core = self.refute(&first, &state, false).await.unwrap_or_else(|| state.clone());
        // The comparisons stay, as material for generalising.
        let bits = core.into_iter().filter(|literal| literal.feature >= self.comparisons);
        Some(state[..self.comparisons].iter().copied().chain(bits).collect())
    }

    fn is_preferred(&self, feature: usize) -> bool {
        feature < self.comparisons
    }
}

/// Whether the lemmas fix a register by other registers. An alias such as `x = x % 127` does not: it may read the
/// register itself, unless it is linear.
fn follows_from_others(graph: &mut Graph, register: Id) -> bool {
    let alias = graph.resolve(register);
    let is_other = |id: Id| id != register && *graph.node(id) == Node::Var;
    match graph.node(alias) {
        Node::Sum(sum) => sum.terms.iter().all(|&(term, _)| is_other(term)),
        _ => is_other(alias),
    }
}

fn comparisons(roles: &Roles, proof: &mut Proof) -> Vec<Term> {
    let Vocabulary { blank, features, predicates, .. } = Vocabulary::new(roles, Level::Relational);
    let mut import = cagen_ir::Import::new(&blank.terms);
    blank.terms.vars().for_each(|var| import.bind(var, proof.terms.var(var)));
    features[predicates].iter().map(|&predicate| import.term(&mut proof.terms, predicate)).collect()
}
