//! A small part of a wide system, as a system of its own.

use super::Proof;
use super::rewrite::{Graph, Id, Node};
use cagen_ir::{Binary, Gate, GateKind, Import, Op, Range, Register, System, Term, Terms};
use rustc_hash::FxHashMap;

/// It is built from the nodes of one step of the whole. Each variable that is not made a register becomes an input.
/// A method returns `None` if a number grows too large.
pub struct Subsystem<'a> {
    graph: &'a Graph,
    pub system: System,
    /// The variables of the graph that its inputs stand for.
    pub inputs: Vec<Id>,
    /// The indices of its registers in the whole.
    registers: Vec<usize>,
    copies: FxHashMap<Id, Term>,
}

impl<'a> Subsystem<'a> {
    /// `register` gives the index in the whole of a variable that is to be a register.
    pub fn new(
        graph: &'a Graph,
        whole: &System,
        variables: &[Id],
        register: impl Fn(Id) -> Option<usize>,
    ) -> Subsystem<'a> {
        let (system, inputs, registers, copies) = Default::default();
        let mut part = Subsystem { graph, system, inputs, registers, copies };
        for &id in variables {
            let var = part.system.terms.new_var(whole.terms.word(graph.var(id)));
            part.copies.insert(id, part.system.terms.var(var));
            if let Some(index) = register(id) {
                let next = part.system.terms.var(var);
                part.system.registers.push(Register { var, next, ..whole.registers[index] });
                part.registers.push(index);
            } else {
                part.system.inputs.push(var);
                part.inputs.push(id);
            }
        }
        part
    }

    /// Adds a gate: where the premises have their values, the node lies in the range.
    pub fn gate(&mut self, kind: GateKind, premises: &[(Id, bool)], id: Id, range: Range) -> Option<()> {
        let value = self.term(id)?;
        let mut holds = self.system.terms.in_range(value, range);
        for &(premise, is_true) in premises {
            let (premise, terms) = (self.term(premise)?, &mut self.system.terms);
            let unless = terms.in_range(premise, Range::point((!is_true).into()));
            holds = terms.or(unless, holds);
        }
        self.system.gates.extend((holds != Term::TRUE).then_some(Gate { kind, holds }));
        Some(())
    }

    /// Gives the registers their next values, by their indices in the whole. This comes after all gates.
    pub fn connect(&mut self, next: impl Fn(usize) -> Id) -> Option<()> {
        for slot in 0..self.registers.len() {
            let (id, word) = (next(self.registers[slot]), self.system.terms.word(self.system.registers[slot].var));
            // In the whole, a step that overflows fails a check.
            self.gate(GateKind::Assume, &[], id, word.range())?;
            let value = self.term(id)?;
            self.system.registers[slot].next = self.system.terms.fit(word, value);
        }
        Some(())
    }

    /// Adds the lemmas of its own proof to one about the whole.
    pub fn lift(&self, own: &Proof, whole: &mut Proof) {
        let (mut import, vars) = (Import::new(&own.terms), whole.terms.vars().collect::<Vec<_>>());
        own.terms.vars().zip(&self.registers).for_each(|(var, &index)| import.bind(var, whole.terms.var(vars[index])));
        whole.lemmas.extend(own.lemmas.iter().map(|&lemma| import.term(&mut whole.terms, lemma)));
    }

    fn term(&mut self, root: Id) -> Option<Term> {
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            let node = self.graph.node(id);
            if !self.copies.contains_key(&id) {
                if let Some(operand) = node.operands().find(|it| !self.copies.contains_key(it)) {
                    pending.push(operand);
                    continue;
                }
                let operands: Vec<Term> = node.operands().map(|it| self.copies[&it]).collect();
                self.copies.insert(id, build(&mut self.system.terms, node, &operands)?);
            }
            pending.pop();
        }
        Some(self.copies[&root])
    }
}

/// The graph may know from its facts that an operand is a truth value or a float. A term has to show that by its range.
fn build(terms: &mut Terms, node: &Node, operands: &[Term]) -> Option<Term> {
    let mut within = |term, range: Range| terms.clamp(term, range.lo, range.hi);
    let op = match (node, operands) {
        (&Node::Const(value), _) => Op::Const(value),
        (Node::Sum(sum), _) => {
            let offset = terms.constant(sum.offset);
            return operands.iter().zip(&sum.terms).try_fold(offset, |total, (&term, &(_, factor))| {
                let weight = terms.constant(factor.abs());
                let part = terms.try_binary(Binary::Mul, term, weight)?;
                terms.try_binary(if factor > 0 { Binary::Add } else { Binary::Sub }, total, part)
            });
        }
        (Node::Not(_), &[a]) => Op::Not(within(a, Range::BOOL)),
        (Node::And(..), &[a, b]) => Op::Binary(Binary::And, a, b),
        (Node::Xor(..), &[a, b]) => Op::Binary(Binary::Xor, a, b),
        (Node::Ite(..), &[condition, a, b]) => Op::Ite(within(condition, Range::BOOL), a, b),
        (&Node::AtMost(_, bound), &[a]) => Op::Binary(Binary::Le, a, terms.constant(bound)),
        (&Node::Equals(_, value), &[a]) => Op::Binary(Binary::Eq, a, terms.constant(value)),
        (&Node::Wrap(word, _), &[a]) => Op::Wrap(word, a),
        (&Node::Binary(op, ..), &[a, b]) => Op::Binary(op, a, b),
        (&Node::Float(float, _), &[a, b, c]) => Op::Float(float, [a, b, c].map(|it| within(it, float.domain()))),
        _ => unreachable!("all variables are declared"),
    };
    terms.try_build(op)
}
