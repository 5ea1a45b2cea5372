//! BDD reachability: Burch, Clarke, McMillan, Dill and Hwang, "Symbolic Model Checking: 10^20 States and Beyond"
//! (1990).
//!
//! A breadth-first search whose layers are sets of states, each held as one BDD. It ends with a shortest trace, or with
//! the set of all reachable states, which is an inductive invariant. It suits state spaces that are irregular but need
//! few bits.

use super::image::Relation;
use super::{Bdds, Edge, Level, MAX_NODES, Order, Spent, Wires, widths};
use crate::Proof;
use crate::circuit::{Bits, StepCircuit, Wire};
use crate::concrete::{Roles, Tape};
use crate::stage::{Milestone, StageResult};
use crate::work::Meter;
use cagen_ir::{Range, Term, Terms, Trace};
use rustc_hash::FxHashMap;

/// An operation is given up after this many ticks, so that the limits are looked at in time.
const MAX_OPERATION: u64 = 1_000_000_000;
/// Unused nodes are dropped when all are this many more than twice those last in use, which keeps the tables in the
/// processor's cache.
const SPARE_NODES: usize = 30_000;
/// A larger BDD is too much for a certificate.
const MAX_PROOF_NODES: usize = 1_000_000;

struct StateBit {
    level: Level,
    /// The register's place in the cone.
    slot: usize,
    index: usize,
}

/// A search with the registers cut to some ranges.
struct Search<'a> {
    tape: &'a Tape<'a>,
    meter: &'a Meter,
    step: StepCircuit,
    bdds: Bdds,
    wires: Wires,
    /// In the order of their levels.
    bits: Vec<StateBit>,
    relation: Relation,
    /// Layer `n` has the states that are first reached after `n` steps.
    layers: Vec<Edge>,
}

enum Ending {
    Violated(Trace),
    Reached(Edge),
    /// The steps from the last layer that leave a range.
    Escaped(Edge),
}

/// `seen` has the values that a register of the cone is known to take.
pub async fn search_symbolically(
    roles: &Roles<'_>,
    seen: impl Fn(usize) -> Range,
    reached: impl Fn(Milestone),
    meter: &Meter,
) -> Option<StageResult> {
    let (tape, mut ranges) = (roles.tape, widths::first_guess(roles, seen));
    let order = Order::of(&tape.system.terms, &tape.system.registers);
    meter.charge(40 * tape.system.terms.count() as u64);
    let proof = loop {
        widths::follow_copies(tape, &mut ranges);
        let mut search = Search::new(tape, &ranges, order.clone(), meter).await?;
        match search.explore(&reached).await? {
            Ending::Violated(trace) => return Some(StageResult::Trace(trace)),
            Ending::Reached(states) => break search.proof(states, &ranges).await?,
            Ending::Escaped(steps) => search.widen(steps, &mut ranges).await?,
        }
    };
    Some(StageResult::Unchecked(proof))
}

/// Tries `work` with ever larger budgets.
async fn finish<T>(bdds: &mut Bdds, meter: &Meter, mut work: impl FnMut(&mut Bdds) -> Result<T, Spent>) -> Option<T> {
    let mut tried = 0;
    while tried < MAX_OPERATION && !bdds.is_full() {
        meter.pause().await;
        let ticks = meter.left().max(50_000).max(tried / 4);
        if let Some(result) = bdds.within(ticks, meter, &mut work) {
            return Some(result);
        }
        tried += ticks;
    }
    None
}

impl<'a> Search<'a> {
    async fn new(tape: &'a Tape<'a>, ranges: &[Range], order: Order, meter: &'a Meter) -> Option<Search<'a>> {
        let (system, cone) = (tape.system, tape.cone);
        let input_vars = || cone.inputs.iter().map(|&index| system.inputs[index]);
        let allowed =
            input_vars().zip(&tape.inputs).map(|(var, it)| widths::enclosing(it.range, system.terms.word(var)));
        let step = StepCircuit::new(system, cone, &allowed.collect::<Vec<_>>(), ranges, meter).await?;
        let (mut bdds, mut wires) = (Bdds::default(), Wires::new(order));
        meter.charge(20_000);
        let (mut present, mut bits) = (Vec::new(), Vec::new());
        for (var, word) in input_vars().zip(&step.inputs) {
            present.extend(wires.declare(&mut bdds, var, word)?.iter().map(|bit| bit.0));
        }
        for (slot, (&index, word)) in cone.registers.iter().zip(&step.state).enumerate() {
            let declared = wires.declare(&mut bdds, system.registers[index].var, word)?;
            bits.extend(declared.into_iter().map(|(level, index)| StateBit { level, slot, index }));
        }
        bits.sort_unstable_by_key(|bit| bit.level);
        present.extend(bits.iter().map(|bit| bit.level));
        present.sort_unstable();

        let mut relation = Relation::default();
        let add_gates = |bdds: &mut Bdds| {
            let passed = wires.edge(bdds, &step.circuit, step.passed)?;
            relation.add(bdds, passed)
        };
        finish(&mut bdds, meter, add_gates).await?;
        for bit in bits.iter().rev() {
            let add_bit = |bdds: &mut Bdds| {
                let value = wires.edge(bdds, &step.circuit, step.next[bit.slot].bit(bit.index))?;
                let next = bdds.variable(bit.level + 1);
                let differs = bdds.xor(next, value)?;
                relation.add(bdds, !differs)
            };
            finish(&mut bdds, meter, add_bit).await?;
        }
        finish(&mut bdds, meter, |it| relation.finish(it, &present)).await?;
        let start = bdds.cube(bits.iter().map(|bit| (bit.level, tape.initial[bit.slot] >> bit.index & 1 == 1)));
        Some(Search { tape, meter, step, bdds, wires, bits, relation, layers: vec![start] })
    }

    async fn edge(&mut self, wire: Wire) -> Option<Edge> {
        finish(&mut self.bdds, self.meter, |it| self.wires.edge(it, &self.step.circuit, wire)).await
    }

    async fn and(&mut self, a: Edge, b: Edge) -> Option<Edge> {
        finish(&mut self.bdds, self.meter, |it| it.and(a, b)).await
    }

    async fn explore(&mut self, reached: impl Fn(Milestone)) -> Option<Ending> {
        let StepCircuit { circuit, escapes, passed, violated, .. } = &mut self.step;
        let escapes = escapes.iter().flatten().fold(Wire::FALSE, |any, &wire| circuit.or(any, wire));
        let (escapes, violated) = (circuit.and(*passed, escapes), *violated);
        let (mut escapes, mut violated) = (self.edge(escapes).await?, self.edge(violated).await?);
        let (mut all, mut live_nodes) = (self.layers[0], 0);
        while let Some(&layer) = self.layers.last().filter(|&&layer| layer != Edge::FALSE) {
            let violations = self.and(layer, violated).await?;
            if violations != Edge::FALSE {
                return self.trace(violations).await.map(Ending::Violated);
            }
            reached(Milestone { steps: self.layers.len(), ..Milestone::default() });
            let leaving = self.and(layer, escapes).await?;
            if leaving != Edge::FALSE {
                return Some(Ending::Escaped(leaving));
            }
            let advance = |bdds: &mut Bdds| {
                let image = self.relation.image(bdds, layer)?;
                Ok((bdds.and(image, !all)?, bdds.or(image, all)?))
            };
            let next;
            (next, all) = finish(&mut self.bdds, self.meter, advance).await?;
            self.layers.push(next);
            self.meter.charge(300);
            if self.bdds.count() > (SPARE_NODES + 2 * live_nodes).min(live_nodes.midpoint(MAX_NODES)) {
                self.meter.charge(10 * self.bdds.count() as u64);
                let own = self.layers.iter_mut().chain([&mut all, &mut escapes, &mut violated]);
                let roots = own.chain(self.relation.edges_mut()).chain(self.wires.keep_inputs(&self.step.circuit));
                self.bdds.keep_only(roots.collect());
                live_nodes = self.bdds.count();
            }
        }
        Some(Ending::Reached(all))
    }

    async fn widen(&mut self, steps: Edge, ranges: &mut [Range]) -> Option<()> {
        for (slot, range) in ranges.iter_mut().enumerate() {
            for (wire, is_below) in self.step.escapes[slot].into_iter().zip([true, false]) {
                let escapes = self.edge(wire).await?;
                if self.and(steps, escapes).await? != Edge::FALSE {
                    *range = widths::widened(*range, self.tape.registers[slot].word, is_below);
                }
            }
        }
        Some(())
    }

    /// A shortest trace that ends with one of the `last` steps, which start in the last layer.
    async fn trace(&mut self, last: Edge) -> Option<Trace> {
        let mut steps = vec![last];
        for &earlier in self.layers.iter().rev().skip(1) {
            let set = self.bdds.solution(steps[steps.len() - 1]);
            let state: Vec<_> =
                self.bits.iter().map(|bit| (bit.level, set.binary_search(&bit.level).is_ok())).collect();
            steps.push(finish(&mut self.bdds, self.meter, |it| self.relation.steps_into(it, earlier, &state)).await?);
        }
        let inputs = |&step: &Edge| {
            let solution = self.wires.solution(&self.bdds, step);
            let value = |word: &Bits| word.value(|wire| solution.holds(wire));
            self.tape.cone.all_inputs(self.tape.system, self.step.inputs.iter().map(value))
        };
        Some(Trace { steps: steps.iter().rev().map(inputs).collect() })
    }

    /// One lemma: the registers lie in their ranges, and their bits in the BDD.
    async fn proof(&mut self, states: Edge, ranges: &[Range]) -> Option<Proof> {
        let members = finish(&mut self.bdds, self.meter, |it| it.members(states)).await?;
        (members.len() <= MAX_PROOF_NODES).then_some(())?;
        let mut proof = Proof::empty(self.tape.system, "search of all reachable states with decision diagrams");
        let registers = proof.registers(self.tape.cone);
        let terms = &mut proof.terms;
        let bounds: Vec<Term> = registers.iter().zip(ranges).map(|(&it, &range)| terms.in_range(it, range)).collect();
        let bounds = terms.conjunction(bounds);
        let test = |bit: &StateBit| (bit.level, terms.bit(registers[bit.slot], bit.index as u32));
        let tests: FxHashMap<Level, Term> = self.bits.iter().map(test).collect();
        let mut built = FxHashMap::from_iter([(0, Term::FALSE)]);
        let of = |edge: Edge, built: &FxHashMap<usize, Term>, terms: &mut Terms| {
            if edge.is_negated() { terms.not(built[&edge.node()]) } else { built[&edge.node()] }
        };
        for &member in &members {
            let level = self.bdds.level(member);
            let [low, high] = self.bdds.branches(member, level).map(|edge| of(edge, &built, terms));
            built.insert(member.node(), terms.ite(tests[&level], high, low));
        }
        self.meter.charge(120 * members.len() as u64);
        let diagram = of(states, &built, terms);
        proof.lemmas.push(terms.and(bounds, diagram));
        Some(proof)
    }
}
