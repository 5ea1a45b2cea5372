//! The cone of influence: the part of a system that its gates depend on, in any number of steps.

use cagen_ir::{Gate, Import, Register, System};

pub struct Cone {
    /// Indices into the system's lists, in order.
    pub registers: Vec<usize>,
    pub inputs: Vec<usize>,
    /// For each term, whether it is in the cone.
    pub terms: Vec<bool>,
}

impl Cone {
    /// The cone of the gates and of the registers `also`.
    pub fn of(system: &System, also: impl IntoIterator<Item = usize>) -> Cone {
        let terms = &system.terms;
        let seen = system.influence(also.into_iter().map(|index| terms.var(system.registers[index].var)));
        let matters = |var| seen[terms.var(var).index()];
        Cone {
            registers: (0..system.registers.len()).filter(|&index| matters(system.registers[index].var)).collect(),
            inputs: (0..system.inputs.len()).filter(|&index| matters(system.inputs[index])).collect(),
            terms: seen,
        }
    }

    /// Values for all inputs of the system, from those of the cone. The others are 0.
    pub fn all_inputs(&self, system: &System, own: impl Iterator<Item = i128>) -> Vec<i128> {
        let mut all = vec![0; system.inputs.len()];
        self.inputs.iter().zip(own).for_each(|(&index, value)| all[index] = value);
        all
    }
}

/// The system without the registers and terms that no gate depends on, and for each of its registers the index of
/// the original. Inputs and gates keep their places, so both systems have the same traces.
pub fn simplify(system: &System) -> (System, Vec<usize>) {
    let kept = Cone::of(system, []).registers;
    let (mut smaller, mut import) = (System::default(), Import::new(&system.terms));
    let mut declare = |var| {
        let copy = smaller.terms.new_var(system.terms.word(var));
        import.bind(var, smaller.terms.var(copy));
        copy
    };
    let vars: Vec<_> = kept.iter().map(|&index| declare(system.registers[index].var)).collect();
    smaller.inputs = system.inputs.iter().map(|&input| declare(input)).collect();
    for gate in &system.gates {
        smaller.gates.push(Gate { holds: import.term(&mut smaller.terms, gate.holds), ..*gate });
    }
    for (&index, var) in kept.iter().zip(vars) {
        let Register { initial, next, .. } = system.registers[index];
        smaller.registers.push(Register { var, initial, next: import.term(&mut smaller.terms, next) });
    }
    (smaller, kept)
}
