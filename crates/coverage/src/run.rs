//! Runs and proofs by the names of their variables, so that they can be tried on another obligation or on a mutant.

use cagen_engine::Proof;
use cagen_ir::{Import, Register, Terms, Trace, Var};
use cagen_obligation::{Expansion, Step};
use rustc_hash::FxHashMap;

/// The name of a variable, and how many before it have the same.
pub type Key = (String, usize);

fn keys(step: &Step, variables: impl Iterator<Item = Var>) -> Vec<Key> {
    let mut counts = FxHashMap::default();
    let key = |name| (String::from(name), *counts.entry(name).and_modify(|count| *count += 1).or_insert(0));
    variables.map(|var| step.name(var)).map(key).collect()
}

/// For each input of its system.
pub fn input_keys(expansion: &Expansion) -> Vec<Key> {
    keys(&expansion.step, expansion.step.choices())
}

pub fn register_keys(expansion: &Expansion) -> Vec<Key> {
    keys(&expansion.step, expansion.step.registers.iter().map(|register| register.var))
}

pub struct NamedProof {
    registers: Vec<(Key, Register)>,
    proof: Proof,
}

impl NamedProof {
    pub fn new(expansion: &Expansion, proof: Proof) -> NamedProof {
        let registers = register_keys(expansion).into_iter().zip(expansion.system.registers.iter().copied()).collect();
        NamedProof { registers, proof }
    }

    /// Its lemmas about another system, which have yet to be checked. A register that is gone keeps its initial value.
    pub fn for_system(&self, expansion: &Expansion) -> Proof {
        let (mut terms, mut import, system) = (Terms::default(), Import::new(&self.proof.terms), &expansion.system);
        let vars: Vec<Var> = system.registers.iter().map(|it| terms.new_var(system.terms.word(it.var))).collect();
        let vars: FxHashMap<Key, Var> = register_keys(expansion).into_iter().zip(vars).collect();
        for ((key, register), own) in self.registers.iter().zip(self.proof.terms.vars()) {
            let value = vars.get(key).map(|&var| terms.var(var)).unwrap_or_else(|| terms.constant(register.initial));
            import.bind(own, terms.wrap(self.proof.terms.word(own), value));
        }
        let lemmas = self.proof.lemmas.iter().map(|&lemma| import.term(&mut terms, lemma)).collect();
        let Proof { depth, effort, ref method, .. } = self.proof;
        Proof { terms, lemmas, depth, effort, method: method.clone(), ..Proof::default() }
    }
}

pub struct NamedRun {
    columns: FxHashMap<Key, usize>,
    trace: Trace,
}

impl NamedRun {
    pub fn new(expansion: &Expansion, trace: Trace) -> NamedRun {
        NamedRun::with_inputs(input_keys(expansion), trace)
    }

    pub fn with_inputs(inputs: Vec<Key>, trace: Trace) -> NamedRun {
        NamedRun { columns: inputs.into_iter().zip(0..).collect(), trace }
    }

    /// Another run of the same system.
    pub fn with_trace(&self, trace: Trace) -> NamedRun {
        NamedRun { columns: self.columns.clone(), trace }
    }

    pub fn length(&self) -> usize {
        self.trace.steps.len()
    }

    /// For each step, the values of these inputs. One that it does not know is 0.
    pub fn rows(&self, inputs: &[Key]) -> impl Iterator<Item = Vec<i128>> + use<'_> {
        let columns: Vec<_> = inputs.iter().map(|key| self.columns.get(key).copied()).collect();
        self.trace.steps.iter().map(move |row| columns.iter().map(|column| column.map_or(0, |it| row[it])).collect())
    }
}
