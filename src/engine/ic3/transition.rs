//! One step of a system as clauses, with the truth values that describe its states.

use crate::engine::Proof;
use crate::engine::circuit::Wire;
use crate::engine::concrete::{Register, Roles, Tape};
use crate::engine::houdini::{Level, Vocabulary, evaluate};
use crate::engine::rewrite::{Graph, Id, Node, Rewriter, Step};
use crate::engine::solver::Bitwise;
use crate::engine::work::Meter;
use crate::ir::{self, Term};
use batsat::Lit;

/// A bit of a register, or a comparison that the system makes. Comparisons let one clause do the work of many.
pub struct Atom {
    /// Over the registers of the proof.
    pub term: Term,
    pub now: Lit,
    pub next: Lit,
    pub initially: bool,
}

pub struct Transition {
    graph: Graph,
    pub solver: Bitwise,
    /// The comparisons come first.
    pub atoms: Vec<Atom>,
    pub comparisons: usize,
    pub passed: Lit,
    pub violated: Lit,
    inputs: Vec<Id>,
    pub input_bits: Vec<Lit>,
}

impl Transition {
    /// For states that satisfy the lemmas of the proof, whose arena gains the atoms.
    pub async fn new(roles: &Roles<'_>, proof: &mut Proof, meter: &Meter) -> Transition {
        let (tape, system, registers) = (roles.tape, roles.tape.system, proof.registers(roles.tape.cone));
        let mut graph = Graph::default();
        let Step { inputs, state, next, passed, violated } =
            Step::new(&mut graph, system, tape.cone, |graph, _, state| {
                let mut lemmas = reader(proof, tape, state);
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
        let (mut before, mut after) = (reader(proof, tape, &state), reader(proof, tape, &next_state));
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
        let mut literal = |id| solver.literal(&graph, id);
        let atom = |(&term, [now, next]): (&Term, [Id; 2])| Atom {
            term,
            now: literal(now),
            next: literal(next),
            initially: initial.holds(term),
        };
        let atoms = terms.iter().zip(pairs).map(atom).collect();
        let (passed, violated) = (literal(passed), literal(violated));
        let mut input_bits = Vec::new();
        for &id in &inputs {
            let bits = solver.blaster.bits(&graph, id);
            let wires = (0..bits.width()).map(|index| bits.bit(index)).filter(|&wire| wire > Wire::TRUE);
            input_bits.extend(wires.map(|wire| solver.cnf.literal(&solver.blaster.circuit, wire)));
        }
        Transition { graph, solver, atoms, comparisons, passed, violated, inputs, input_bits }
    }

    /// The values of the inputs in the last model.
    pub fn inputs(&self) -> Vec<i128> {
        self.inputs.iter().map(|&id| self.solver.value(&self.graph, id)).collect()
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

fn reader<'p>(proof: &'p Proof, tape: &Tape, state: &[Id]) -> Rewriter<'p> {
    let (mut import, vars) = (Rewriter::exact(&proof.terms), proof.terms.vars().collect::<Vec<_>>());
    tape.cone.registers.iter().zip(state).for_each(|(&index, &id)| import.bind(vars[index], id));
    import
}

fn comparisons(roles: &Roles, proof: &mut Proof) -> Vec<Term> {
    let Vocabulary { blank, features, predicates, .. } = Vocabulary::new(roles, Level::Relational);
    let mut import = ir::Import::new(&blank.terms);
    blank.terms.vars().for_each(|var| import.bind(var, proof.terms.var(var)));
    features[predicates].iter().map(|&predicate| import.term(&mut proof.terms, predicate)).collect()
}
