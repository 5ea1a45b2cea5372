//! What the gates of a step say about the state after it, such as that some mode of a contract is active.
//!
//! A part of a gate that reads nothing but next values holds in every later state. If it holds in the initial one too,
//! it is an inductive lemma.

use crate::Proof;
use crate::cone::Cone;
use cagen_ir::{Binary, Op, System, Term};

/// Adds the lemmas that relate flags, about which ranges cannot speak.
pub fn add_lemmas_of_gates(system: &System, cone: &Cone, proof: &mut Proof) {
    let terms = &system.terms;
    // For each term: itself over the next state, and its value if that state is the initial one.
    let mut readings: Vec<Option<(Term, bool)>> = vec![None; terms.count()];
    for (&index, flag) in cone.registers.iter().zip(proof.registers(cone)) {
        let register = system.registers[index];
        if proof.terms.is_bool(flag) {
            readings[register.next.index()] = Some((flag, register.initial != 0));
        }
    }
    for term in terms.all() {
        let read = |operand: Term| readings[operand.index()];
        readings[term.index()] = read(term).or_else(|| match terms.op(term) {
            Op::Not(a) => read(a).map(|(a, holds)| (proof.terms.not(a), !holds)),
            Op::Binary(op @ (Binary::And | Binary::Or), a, b) => {
                let (a, b) = (read(a)?, read(b)?);
                Some((proof.terms.binary(op, a.0, b.0), op.apply(a.1.into(), b.1.into()) != 0))
            }
            _ => None,
        });
    }
    for (part, holds) in system.gates.iter().flat_map(|gate| terms.conjuncts(gate.holds, true)) {
        if let Some((reading, _)) = readings[part.index()].filter(|it| it.1 == holds)
            && matches!(proof.terms.op(reading), Op::Binary(..))
        {
            proof.lemmas.push(if holds { reading } else { proof.terms.not(reading) });
        }
    }
}
