//! An expansion in the shape that solvers take: one condition for a violation, and only the registers that matter.

use super::Subject;
use super::names::Names;
use super::text::about;
use cagen_ir::{GateResult, Register, System, Term, Terms, Var, Word};
use cagen_output::MARK;

pub struct Netlist {
    pub terms: Terms,
    /// All inputs of the expansion, in order.
    pub inputs: Vec<Var>,
    pub registers: Vec<Register>,
    /// The first gate that fails in this step is a check.
    pub bad: Term,
    /// All gates hold in this step.
    pub passes: Term,
    pub title: String,
    names: Vec<String>,
}

impl Netlist {
    /// For formats that can say that a step happens only if it `passes`.
    pub fn partial(subject: &Subject) -> Netlist {
        let (step, (system, kept)) = (&subject.expansion.step, cagen_engine::simplify(&subject.expansion.system));
        let System { mut terms, inputs, mut registers, gates } = system;
        let GateResult { mut passes, violated: mut bad } = GateResult::of(&gates, &mut terms);
        terms.lower_floats(registers.iter_mut().map(|it| &mut it.next).chain([&mut passes, &mut bad]));

        // The prefix keeps clear of the words of every format.
        let (mut unique, mut names) = (Names::new(|_| false), vec![String::new(); terms.vars().len()]);
        for (original, var) in step.choices().zip(&inputs) {
            names[var.index()] = format!("input.{}", unique.fresh(step.name(original)));
        }
        for (&original, register) in kept.iter().zip(&registers) {
            names[register.var.index()] = format!("state.{}", unique.fresh(step.name(step.registers[original].var)));
        }
        let title = format!("{}, from {}", subject.obligation.name, about(subject));
        Netlist { terms, inputs, registers, bad, passes, title, names }
    }

    /// For formats in which every state has a successor: a register remembers that the run has ended.
    pub fn total(subject: &Subject) -> Netlist {
        let mut circuit = Netlist::partial(subject);
        let var = circuit.terms.new_var(Word::BOOL);
        let running = circuit.terms.not(circuit.terms.var(var));
        let goes_on = circuit.terms.and(running, circuit.passes);
        circuit.bad = circuit.terms.and(running, circuit.bad);
        circuit.registers.push(Register { var, initial: 0, next: circuit.terms.not(goes_on) });
        circuit.names.push("ended".to_owned());
        circuit
    }

    pub fn name(&self, var: Var) -> &str {
        &self.names[var.index()]
    }

    /// The first lines of a file whose comments start with `opener`.
    pub fn heading(&self, opener: &str) -> String {
        format!("{opener} {MARK}\n{opener} {}\n", self.title)
    }
}
