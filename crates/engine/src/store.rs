//! Proofs and traces in a form that can be kept between runs. Nothing that is read back is trusted.

use super::buffers::View;
use super::{Limits, Outcome, Proof, portfolio, recheck, replay};
use cagen_ir::{Binary, Float, FoldedTrace, Op, Row, System, Term, Trace, Word};
use cagen_kernel::States;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// A stored proof that claims more is damaged, and rechecking it could take all the time there is.
const MAX_DEPTH: usize = 1000;

const OPERATORS: [Binary; 14] = {
    use Binary::*;
    [Add, Sub, Mul, Div, Rem, Shl, Shr, And, Or, Xor, Min, Max, Eq, Le]
};

/// 16 hexadecimal digits that depend on the system's content alone.
pub fn key(system: &System) -> String {
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(system.content()))
}

/// What supports a verdict.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence(Stored);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stored {
    Proof {
        terms: Vec<StoredTerm>,
        lemmas: Vec<usize>,
        depth: usize,
        method: String,
        /// The registers and rows of [`States`].
        #[serde(default)]
        states: Option<(Vec<usize>, Vec<Vec<i128>>)>,
        #[serde(default)]
        effort: u64,
    },
    /// A proof for a view of the buffers.
    Abstracted(View, Box<Stored>),
    Trace {
        steps: Vec<Vec<i128>>,
    },
    /// The fields of each [`Row`].
    Folded {
        rows: Vec<(usize, Vec<i128>, Option<usize>)>,
    },
}

/// Operands are indices of earlier terms.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredTerm {
    Const(i128),
    Register(usize),
    Not(usize),
    Binary(usize, usize, usize),
    Ite(usize, usize, usize),
    Wrap(u8, bool, usize),
    Float(usize, [usize; 3]),
}

impl Evidence {
    pub fn of(outcome: &Outcome) -> Option<Evidence> {
        match outcome {
            Outcome::Proved(proof) => Some(Evidence(store(proof))),
            Outcome::Violated { trace, .. } => Some(Evidence(match trace.unfolded(0) {
                Some(Trace { steps }) => Stored::Trace { steps },
                None => Stored::Folded { rows: trace.rows().map(|row| (row.step, row.inputs, row.period)).collect() },
            })),
            Outcome::Unknown(_) | Outcome::Fault { .. } => None,
        }
    }

    /// The verdict, if the evidence holds up for this system. A shorter trace is looked for as for a new one.
    pub fn recheck(self, system: &System, limits: &Limits) -> Option<Outcome> {
        let confirmed = |trace| replay(system, &trace).map(|_| portfolio::confirm(system, trace, limits));
        match self.0 {
            proof @ (Stored::Proof { .. } | Stored::Abstracted(..)) => {
                recheck(system, &proof.into_proof(system)?, limits).ok().map(Outcome::Proved)
            }
            Stored::Trace { steps } => confirmed(Trace { steps }.into()),
            Stored::Folded { rows } => {
                let rows = rows.into_iter().map(|(step, inputs, period)| Row { step, inputs, period });
                confirmed(FoldedTrace::from_rows(rows).ok()?)
            }
        }
    }
}

impl Stored {
    fn into_proof(self, system: &System) -> Option<Proof> {
        match self {
            Stored::Proof { terms, lemmas, depth, method, states, effort } => {
                let states = states.map(|(registers, rows)| States { registers, rows });
                let proof = Proof { depth, states, effort, ..Proof::empty(system, &method) };
                restore(proof, &terms, &lemmas).filter(|_| depth <= MAX_DEPTH)
            }
            Stored::Abstracted(view, inner) => Some(inner.into_proof(&view.of(system)?)?.abstracting(system, view)),
            Stored::Trace { .. } | Stored::Folded { .. } => None,
        }
    }
}

fn store(proof: &Proof) -> Stored {
    if let Some((view, inner)) = proof.abstraction.as_deref() {
        return Stored::Abstracted(*view, Box::new(store(inner)));
    }
    let cone = proof.terms.cone(proof.lemmas.iter().copied());
    let places: FxHashMap<Term, usize> = cone.iter().enumerate().map(|(place, &term)| (term, place)).collect();
    let stored = |&term: &Term| match proof.terms.op(term) {
        Op::Const(value) => StoredTerm::Const(value),
        Op::Var(var) => StoredTerm::Register(var.index()),
        Op::Not(a) => StoredTerm::Not(places[&a]),
        Op::Binary(op, a, b) => {
            let operator = OPERATORS.iter().position(|&known| known == op).expect("all operators are listed");
            StoredTerm::Binary(operator, places[&a], places[&b])
        }
        Op::Ite(c, a, b) => StoredTerm::Ite(places[&c], places[&a], places[&b]),
        Op::Wrap(word, a) | Op::Fit(word, a) => StoredTerm::Wrap(word.bits, word.signed, places[&a]),
        Op::Float(float, operands) => {
            let operator = Float::all().position(|known| known == float).expect("all operators are listed");
            StoredTerm::Float(operator, operands.map(|it| places[&it]))
        }
    };
    Stored::Proof {
        terms: cone.iter().map(stored).collect(),
        lemmas: proof.lemmas.iter().map(|lemma| places[lemma]).collect(),
        depth: proof.depth,
        method: proof.method.clone(),
        states: proof.states.clone().map(|states| (states.registers, states.rows)),
        effort: proof.effort,
    }
}

fn restore(mut proof: Proof, stored: &[StoredTerm], lemmas: &[usize]) -> Option<Proof> {
    let registers: Vec<_> = proof.terms.vars().collect();
    let mut built: Vec<Term> = Vec::new();
    for &term in stored {
        let any = |place: usize| built.get(place).copied();
        let truth = |place| any(place).filter(|&term| proof.terms.is_bool(term));
        let op = match term {
            StoredTerm::Const(value) => Op::Const(value),
            StoredTerm::Register(index) => Op::Var(*registers.get(index)?),
            StoredTerm::Not(a) => Op::Not(truth(a)?),
            StoredTerm::Binary(operator, a, b) => Op::Binary(*OPERATORS.get(operator)?, any(a)?, any(b)?),
            StoredTerm::Ite(c, a, b) => Op::Ite(truth(c)?, any(a)?, any(b)?),
            StoredTerm::Wrap(bits @ 1..=127, signed, a) => Op::Wrap(Word { bits, signed }, any(a)?),
            StoredTerm::Wrap(..) => return None,
            StoredTerm::Float(operator, [a, b, c]) => {
                Op::Float(Float::all().nth(operator)?, [any(a)?, any(b)?, any(c)?])
            }
        };
        built.push(proof.terms.try_build(op)?);
    }
    proof.lemmas = lemmas.iter().map(|&place| built.get(place).copied()).collect::<Option<_>>()?;
    Some(proof)
}
