//! A call's run-time errors as our own front end finds them, for checkers and compilers that would not see them.

use super::expression::{Block, Expr, storage, type_name};
use super::{joined, string};
use crate::cfront::{self, Callee, Cause, Event, Fault, FaultKind};
use crate::declaration::Variable;
use crate::emit::Subject;
use crate::emit::printer::Printer;
use crate::emit::text::{comment, place};
use crate::ir::{Binary, Op, Term, Terms, Var};
use crate::source::Sources;
use minijinja::{Value, context};

/// Which conditions a program spells out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    /// The errors that CBMC can miss.
    Unseen,
    Errors,
    /// The errors that the values of the body's variables decide, for a program that makes no choices.
    Determined,
    /// `Errors` for SeaHorn and `Unseen` otherwise.
    ByChecker,
    /// The errors, and the places where the front end gives up.
    Faults,
}

impl Selection {
    fn includes(self, fault: &Fault) -> bool {
        // Through a pointer, CBMC checks an index against the whole object and not against its row or member.
        // Where it runs the real bodies, it ignores their annotations.
        let is_seen = matches!(fault.cause, Cause::Overflow | Cause::DivisionByZero | Cause::Shift | Cause::Assertion);
        match self {
            Selection::Faults => true,
            Selection::Errors | Selection::Determined => fault.kind == FaultKind::Error,
            Selection::Unseen | Selection::ByChecker => fault.kind == FaultKind::Error && !is_seen,
        }
    }
}

/// One symbolic call. The first variables of `terms` are the cells of `variables`.
pub struct Analysis<'a> {
    sources: &'a Sources,
    variables: &'a [Variable],
    terms: Terms,
    /// The checks that the values of a body's variables decide.
    determined: Vec<Event>,
    /// The choices that annotations leave open, what is assumed of them, and the checks that depend on them.
    open: Vec<Event>,
    pub iterations: u32,
}

impl<'a> Analysis<'a> {
    pub fn of(subject: &Subject<'a>, callee: Callee) -> Analysis<'a> {
        let (model, mut terms) = (subject.model, Terms::default());
        let variables = if let Callee::Body(id) = callee { &model.bodies[id.0].variables[..] } else { &[] };
        let arguments = cfront::arbitrary_cells(variables, &mut terms);
        let effect = model.program.call(callee, &arguments, &mut terms, subject.loop_bounds);
        let mut is_open = vec![false; terms.count()];
        for term in terms.all() {
            is_open[term.index()] = match terms.op(term) {
                Op::Var(var) => var.index() >= arguments.len(),
                op => op.operands().any(|operand| is_open[operand.index()]),
            };
        }
        // All of a function's checks rest on its preconditions.
        let (determined, open) = effect.events.into_iter().partition(
            |event| matches!((callee, event), (Callee::Body(_), Event::Check { holds, .. }) if !is_open[holds.index()]),
        );
        Analysis { sources: &model.sources, variables, terms, determined, open, iterations: effect.iterations }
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

    /// The function `name` of the variables, which checks the selected conditions of `owner`; none if there are none.
    pub fn function(&self, name: &str, owner: &str, prefix: &str, selection: Selection) -> Option<Value> {
        let mut block = Block::default();
        let (mut parameters, mut cells) = (Vec::new(), Vec::new());
        for variable in self.variables {
            let (name, word) = (block.names.fresh(&variable.name), variable.ty.scalar.word());
            let Some(length) = variable.ty.length else {
                parameters.push(format!("{} {name}", type_name(word)));
                cells.push(Expr::variable(name, word));
                continue;
            };
            parameters.push(format!("const {} *{name}", type_name(word)));
            cells.extend((0..length).map(|cell| Expr::variable(format!("{name}[{cell}]"), word)));
        }
        let statements = |events: &[Event], selection: Selection| {
            let block = Block { names: block.names.clone(), lines: Vec::new() };
            self.statements(&selected(events, selection), block, &cells, prefix)
        };
        let checks = joined(&statements(&self.determined, selection), 4);
        let for_seahorn = (selection == Selection::ByChecker).then(|| statements(&self.determined, Selection::Errors));
        let for_seahorn = for_seahorn.map(|all| joined(&all, 4)).filter(|all| *all != checks);
        let open = if selection == Selection::Determined { Vec::new() } else { statements(&self.open, selection) };
        (!checks.is_empty() || for_seahorn.is_some() || !open.is_empty())
            .then(|| context! { name, owner, parameters, checks, for_seahorn, open => joined(&open, 8) })
    }

    fn statements(&self, events: &[&Event], block: Block, cells: &[Expr], prefix: &str) -> Vec<String> {
        let conditions = events.iter().filter_map(|event| match **event {
            Event::Choose { .. } => None,
            Event::Assume { holds, .. } | Event::Check { holds, .. } => Some(holds),
        });
        let mut printer = Printer::new(block, &self.terms, conditions);
        self.terms.vars().zip(cells).for_each(|(var, cell)| printer.bind(var, cell.clone()));
        for event in events {
            let line = match event {
                Event::Choose { var, .. } if !printer.reads(*var) => continue,
                Event::Choose { var, name, .. } => self.choose(&mut printer, *var, name, prefix),
                Event::Assume { holds, .. } => format!("if ({}) return;", printer.print(*holds).condition().negated()),
                Event::Check { holds, fault } => {
                    let what = string(&comment(&format!("{}: {}", place(self.sources, fault.span), fault.message)));
                    format!("{prefix}no_error({}, {what});", printer.print(*holds).condition())
                }
            };
            printer.notation.lines.push(line);
        }
        printer.notation.lines
    }

    fn choose(&self, printer: &mut Printer<Block>, var: Var, name: &str, prefix: &str) -> String {
        let (word, name) = (self.terms.word(var), printer.notation.names.fresh(name));
        let (stored, ty) = (storage(word).expect("a C integer has a C type"), type_name(word));
        let any = format!("nondet_{prefix}open_{ty}");
        let value = Expr::variable(format!("{any}()"), stored).stored(stored.range(), word);
        printer.bind(var, Expr::variable(&name, word));
        format!("{ty} {any}(void); const {ty} {name} = {value};")
    }
}

/// The selected checks, and the choices and assumptions before them.
fn selected(events: &[Event], selection: Selection) -> Vec<&Event> {
    let is_left_out = |event: &Event| matches!(event, Event::Check { holds, fault } if *holds == Term::TRUE || !selection.includes(fault));
    let mut kept: Vec<&Event> = events.iter().filter(|event| !is_left_out(event)).collect();
    kept.truncate(kept.iter().rposition(|event| matches!(event, Event::Check { .. })).map_or(0, |last| last + 1));
    kept
}
