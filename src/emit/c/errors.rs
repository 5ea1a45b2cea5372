//! A body's run-time errors as our own front end finds them, for checkers and compilers that would not see them.

use super::expression::{Block, Expr, type_name};
use super::{joined, string};
use crate::cfront::{BodyId, Callee, Cause, Event, Fault, FaultKind};
use crate::emit::Subject;
use crate::emit::printer::Printer;
use crate::emit::text::{comment, place};
use crate::ir::{Binary, Op, Term, Terms};
use crate::model::Model;
use minijinja::{Value, context};

/// Which conditions a program spells out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    /// The errors that CBMC can miss.
    Unseen,
    Errors,
    /// `Errors` for SeaHorn and `Unseen` otherwise.
    ByChecker,
    /// The errors, and the places where the front end gives up.
    Faults,
}

impl Selection {
    fn includes(self, fault: &Fault) -> bool {
        // Through a pointer, CBMC checks an index against the whole object and not against its row or member.
        // Where it runs the real bodies, it ignores their annotations.
        let is_unseen =
            matches!(fault.cause, Cause::Uninitialised | Cause::MissingReturn | Cause::Index | Cause::Annotation);
        match self {
            Selection::Faults => true,
            Selection::Errors => fault.kind == FaultKind::Error,
            Selection::Unseen | Selection::ByChecker => fault.kind == FaultKind::Error && is_unseen,
        }
    }
}

/// One symbolic call. The first variables of `terms` are the cells of a body's variables.
pub struct Analysis {
    terms: Terms,
    checks: Vec<(Term, Fault)>,
    pub iterations: u32,
}

impl Analysis {
    pub fn of(subject: &Subject, callee: Callee) -> Analysis {
        let mut terms = Terms::default();
        let mut arguments = Vec::new();
        let variables = if let Callee::Body(id) = callee { &subject.model.bodies[id.0].variables[..] } else { &[] };
        for variable in variables {
            for _ in 0..variable.ty.cells() {
                let var = terms.new_var(variable.ty.scalar.word());
                arguments.push(terms.var(var));
            }
        }
        let effect = subject.model.program.call(callee, &arguments, &mut terms, subject.unrolling);
        // What a contract or a loop invariant leaves open has no name before the body runs.
        let mut is_open = vec![false; terms.count()];
        for term in terms.all() {
            is_open[term.index()] = match terms.op(term) {
                Op::Var(var) => var.index() >= arguments.len(),
                op => op.operands().any(|operand| is_open[operand.index()]),
            };
        }
        let checks = effect.events.into_iter().filter_map(|event| match event {
            Event::Check { holds, fault } if holds != Term::TRUE && !is_open[holds.index()] => Some((holds, fault)),
            _ => None,
        });
        Analysis { checks: checks.collect(), terms, iterations: effect.iterations }
    }

    /// Whether a signed type narrower than `int` may wrap by a step of one.
    pub fn steps_narrow_type(&self) -> bool {
        let is_step = |term| match self.terms.op(term) {
            Op::Binary(Binary::Add | Binary::Sub, _, by) => matches!(self.terms.value(by), Some(1 | -1)),
            _ => false,
        };
        let wraps =
            |term| matches!(self.terms.op(term), Op::Wrap(word, a) if word.signed && word.bits < 32 && is_step(a));
        self.terms.all().any(wraps)
    }

    /// A function of the body's variables that checks the selected conditions; none if there are none.
    pub fn function(&self, model: &Model, id: BodyId, prefix: &str, selection: Selection) -> Option<Value> {
        let mut block = Block::default();
        let (mut parameters, mut cells) = (Vec::new(), Vec::new());
        for variable in &model.bodies[id.0].variables {
            let (name, word) = (block.names.fresh(&variable.name), variable.ty.scalar.word());
            let Some(length) = variable.ty.length else {
                parameters.push(format!("{} {name}", type_name(word)));
                cells.push(Expr::variable(name, word));
                continue;
            };
            parameters.push(format!("const {} *{name}", type_name(word)));
            cells.extend((0..length).map(|cell| Expr::variable(format!("{name}[{cell}]"), word)));
        }
        let statements = |selection: Selection| {
            let selected = || self.checks.iter().filter(|(_, fault)| selection.includes(fault));
            let block = Block { names: block.names.clone(), lines: Vec::new() };
            let mut printer = Printer::new(block, &self.terms, selected().map(|&(holds, _)| holds));
            self.terms.vars().zip(&cells).for_each(|(var, cell)| printer.bind(var, cell.clone()));
            for (holds, fault) in selected() {
                let what = string(&comment(&format!("{}: {}", place(&model.sources, fault.span), fault.message)));
                let holds = printer.print(*holds).condition();
                printer.notation.lines.push(format!("{prefix}no_error({holds}, {what});"));
            }
            joined(&printer.notation.lines, 4)
        };
        let checks = statements(selection);
        let for_seahorn = if selection == Selection::ByChecker { statements(Selection::Errors) } else { String::new() };
        let for_seahorn = Some(for_seahorn).filter(|all| !all.is_empty() && *all != checks);
        (!checks.is_empty() || for_seahorn.is_some()).then(|| context! { parameters, checks, for_seahorn })
    }
}
