//! Appends variables and actions to a step.

use super::{Action, Failure, Signal, Step};
use cagen_declaration::{Role, Scalar, Variable};
use cagen_ir::{Register, Term, Terms, Var, Word};
use cagen_model::{Binding, Model, Port, Setting, Source, path};
use cagen_source::Span;
use rustc_hash::{FxHashMap, FxHashSet};

/// The value of each cell of one variable.
pub type Cells = Vec<Term>;

/// What a step is to check of the guarantee or property that its obligation is about.
#[derive(Clone)]
pub enum Focus {
    Whole,
    /// Each of the requirements with these spans, by itself.
    Requirements(FxHashSet<Span>),
    /// Nothing; it lists what some run should get to.
    Goals,
}

/// Something that some run should get to.
pub struct Goal {
    pub holds: Term,
    /// If this never holds either, the cause lies elsewhere and has a warning of its own.
    pub given: Term,
    pub span: Span,
    /// Absent for a premise.
    pub transition: Option<String>,
}

pub struct Builder<'m> {
    pub model: &'m Model,
    pub setting: &'m Setting,
    pub step: Step,
    pub focus: Focus,
    pub goals: Vec<Goal>,
    /// True in the first step only; made when it is first needed.
    first: Option<Term>,
    /// By slot: the start of a cell that is declared `:= any`. Two runs of one reactor share it.
    pub starts: FxHashMap<usize, Term>,
}

/// A register whose next value is still to be set; until then it keeps its value.
#[derive(Clone, Copy)]
pub struct Memory {
    index: usize,
    pub value: Term,
}

impl<'m> Builder<'m> {
    pub fn new(model: &'m Model, setting: &'m Setting) -> Builder<'m> {
        Builder {
            model,
            setting,
            step: Step::default(),
            focus: Focus::Whole,
            goals: Vec::new(),
            first: None,
            starts: FxHashMap::default(),
        }
    }

    pub fn terms(&mut self) -> &mut Terms {
        &mut self.step.terms
    }

    /// The caller sets it with an action.
    pub fn variable(&mut self, name: String, word: Word) -> (Var, Term) {
        let var = self.terms().new_var(word);
        self.step.names.push(name);
        (var, self.step.terms.var(var))
    }

    pub fn memory(&mut self, name: String, word: Word, initial: i128) -> Memory {
        let (var, value) = self.variable(name, word);
        self.step.registers.push(Register { var, initial, next: value });
        Memory { index: self.step.registers.len() - 1, value }
    }

    pub fn flag(&mut self, name: String, initial: bool) -> Memory {
        self.memory(name, Word::BOOL, initial.into())
    }

    pub fn is_first_step(&mut self) -> Term {
        self.first.unwrap_or_else(|| {
            let first = self.flag("first".to_owned(), true);
            self.store(first, Term::FALSE);
            *self.first.insert(first.value)
        })
    }

    /// What a register holds if it is to begin with `start` instead of its constant.
    pub fn starting_with(&mut self, start: Option<Term>, stored: Term) -> Term {
        let Some(start) = start else { return stored };
        let first = self.is_first_step();
        self.terms().ite(first, start, stored)
    }

    pub fn store(&mut self, memory: Memory, next: Term) {
        self.step.registers[memory.index].next = next;
    }

    pub fn define(&mut self, name: String, word: Word, value: Term, origin: Option<Span>) -> Term {
        let (var, term) = self.variable(name, word);
        self.step.actions.push(Action::Define { var, value, origin });
        term
    }

    pub fn assume(&mut self, holds: Term, meaning: String) {
        if holds != Term::TRUE {
            self.step.actions.push(Action::Assume { holds, meaning });
        }
    }

    pub fn check(&mut self, holds: Term, failure: Failure) {
        self.step.actions.push(Action::Check { holds, failure });
    }

    /// Any value of the type.
    pub fn choose(&mut self, name: String, ty: &Scalar) -> Term {
        let meaning = matches!(ty, Scalar::Enum(_)).then(|| format!("`{name}` is a value of `{ty}`"));
        let (var, term) = self.variable(name, ty.word());
        self.step.actions.push(Action::Choose(var));
        if let Some(meaning) = meaning {
            let listed = self.terms().in_range(term, ty.values());
            self.assume(listed, meaning);
        }
        term
    }

    /// Any value of the type, the same in all steps: the choice that is read in the first, and the value.
    pub fn choose_once(&mut self, name: String, ty: &Scalar) -> (Term, Term) {
        let kept = self.memory(format!("{name}.kept"), ty.word(), 0);
        let chosen = self.choose(name, ty);
        let value = self.starting_with(Some(chosen), kept.value);
        self.store(kept, value);
        let choice = self.step.terms.vars_in([chosen])[0];
        self.step.settings.push((value, choice));
        (chosen, value)
    }

    pub fn choose_cells(&mut self, instance: &str, variable: &Variable) -> Cells {
        let choose = |cell| {
            let (name, ty) = (path(instance, &variable.cell_name(cell)), variable.ty.cell(cell));
            if variable.is_parameter() { self.choose_once(name, ty).1 } else { self.choose(name, ty) }
        };
        (0..variable.ty.cells()).map(choose).collect()
    }

    /// Arbitrary values, shown in traces, for the top-level variables of one role. The others get no cells.
    pub fn choose_all(&mut self, variables: &[Variable], role: Role) -> Vec<Cells> {
        let choose = |variable: &Variable| {
            let cells = if variable.role == role { self.choose_cells("", variable) } else { Vec::new() };
            self.show("", variable, &cells);
            cells
        };
        variables.iter().map(choose).collect()
    }

    pub fn show(&mut self, instance: &str, variable: &Variable, cells: &[Term]) {
        self.step.signals.extend(cells.iter().enumerate().map(|(cell, &value)| {
            Signal::new(instance, variable.cell_name(cell), variable.role, variable.ty.cell(cell).clone(), value)
        }));
    }

    /// For each of a bound contract's variables of one role, the cells of its port; `whole` yields a port's variable.
    pub fn bound(&mut self, binding: &Binding, role: Role, mut whole: impl FnMut(Port) -> Cells) -> Vec<Cells> {
        let variables = &self.model.contract(binding.contract).variables;
        let cells = |(variable, source): (&Variable, &Source)| match source {
            _ if variable.role != role => Vec::new(),
            Source::Constant(values) => values.iter().map(|&value| self.terms().constant(value)).collect(),
            Source::Port(port @ Port { cell: None, .. }) => whole(*port),
            Source::Port(port @ Port { cell: Some(cell), .. }) => whole(*port)[*cell..][..variable.ty.cells()].to_vec(),
        };
        variables.iter().zip(&binding.sources).map(cells).collect()
    }
}
