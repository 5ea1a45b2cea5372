//! A call's run-time errors as our own front end finds them, for checkers and compilers that would not see them.

use super::expression::{Block, Expr, storage, type_name};
use super::layout::pieces;
use super::state::Mirror;
use super::{joined, string};
use crate::Subject;
use crate::printer::Printer;
use crate::text::{comment, place};
use cagen_cfront::{Callee, Cause, Event, Fault, FaultKind, Origin};
use cagen_declaration::{Scalar, Variable};
use cagen_ir::{Binary, Op, Operation, Range, Term, Terms, Var};
use cagen_model::Model;
use minijinja::{Value, context};
use rustc_hash::FxHashSet;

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

/// One symbolic call. The first variables of `terms` are the cells of `variables`, and then those of the state in C.
pub struct Analysis<'a> {
    model: &'a Model,
    variables: &'a [Variable],
    terms: Terms,
    /// The checks that the values of a body's variables decide.
    determined: Vec<Event>,
    /// The choices that annotations and the environment leave open, what is assumed of them, and the checks that depend on them.
    open: Vec<Event>,
    /// The state in C after the call.
    state: Vec<Term>,
    pub iterations: u32,
}

impl<'a> Analysis<'a> {
    pub fn of(subject: &Subject<'a>, callee: Callee) -> Analysis<'a> {
        let (model, mut terms) = (subject.model, Terms::default());
        let variables = if let Callee::Body(id) = callee { &model.bodies[id.0].variables[..] } else { &[] };
        let mut arguments = cagen_cfront::arbitrary_cells(variables, &mut terms);
        let first_cell = arguments.len();
        if let Callee::Body(id) = callee {
            for cell in &model.program.state(id).cells {
                let var = terms.new_var(cell.word);
                arguments.push(terms.var(var));
            }
        }
        let mut effect = model.program.call(callee, &arguments, &mut terms, subject.loop_bounds);
        if terms.floats().any(|float| needs_circuit(float.operation)) {
            let conditions = effect.events.iter_mut().filter_map(|event| match event {
                Event::Choose { .. } => None,
                Event::Assume { holds } | Event::Check { holds, .. } => Some(holds),
            });
            terms.lower_some_floats(needs_circuit, conditions.chain(&mut effect.results));
        }
        // CBMC's library makes one of the choices that C leaves open, and so would not see what the others lead to.
        let unspecified = effect.events.iter().filter_map(|event| match event {
            Event::Choose { var, origin: Origin::Unspecified, .. } => Some(*var),
            _ => None,
        });
        let unspecified: FxHashSet<Var> = unspecified.collect();
        let is_unspecified = dependents(&terms, |var| unspecified.contains(&var));
        for event in &mut effect.events {
            if let Event::Check { holds, fault } = event
                && is_unspecified[holds.index()]
            {
                fault.cause = Cause::Other;
            }
        }
        let is_open = dependents(&terms, |var| var.index() >= arguments.len());
        // All of a function's checks rest on its preconditions.
        let (determined, open) = effect.events.into_iter().partition(
            |event| matches!((callee, event), (Callee::Body(_), Event::Check { holds, .. }) if !is_open[holds.index()]),
        );
        let state = effect.results[first_cell..].to_vec();
        Analysis { model, variables, terms, determined, open, state, iterations: effect.iterations }
    }

    /// The names of the choices that no program could make.
    pub fn unspecified(&self) -> impl Iterator<Item = &str> {
        self.open.iter().filter_map(|event| match event {
            Event::Choose { name, origin: Origin::Unspecified, .. } => Some(name.as_str()),
            _ => None,
        })
    }

    pub fn range(&self, term: Term) -> Range {
        self.terms.range(term)
    }

    pub fn choices(&self) -> impl Iterator<Item = (&Origin, Scalar)> {
        self.open.iter().filter_map(|event| match event {
            Event::Choose { var, origin, format, .. } => Some((origin, Scalar::of(self.terms.word(*var), *format))),
            _ => None,
        })
    }

    pub fn has_floats(&self) -> bool {
        self.terms.floats().next().is_some()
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
    /// It reads the state in C from the `mirrors`, and brings those up to date that C has no name for, if its own checks
    /// need them or if they are `watched`.
    pub fn function(
        &self,
        [name, owner, prefix]: [&str; 3],
        selection: Selection,
        mirrors: &[Mirror],
        watched: bool,
    ) -> Option<Value> {
        let mut block = super::block(self.model);
        let (mut parameters, mut cells) = (Vec::new(), Vec::new());
        for (variable, piece) in
            self.variables.iter().flat_map(|it| pieces(&it.ty).into_iter().map(move |piece| (it, piece)))
        {
            let (name, word) = (block.names.fresh(&format!("{}{}", variable.name, piece.path)), piece.word());
            let Some(length) = piece.length() else {
                parameters.push(format!("{} {name}", type_name(word)));
                cells.push(Expr::variable(name, word));
                continue;
            };
            parameters.push(format!("const {} *{name}", type_name(word)));
            cells.extend((0..length).map(|cell| Expr::variable(format!("{name}[{cell}]"), word)));
        }
        let first_cell = cells.len();
        cells.extend(mirrors.iter().map(|mirror| Expr::variable(&mirror.name, mirror.word)));
        let is_unnamed = |var: Var| {
            var.index().checked_sub(first_cell).and_then(|at| mirrors.get(at)).is_some_and(|it| !it.is_reachable())
        };
        let needs_unnamed = dependents(&self.terms, is_unnamed);
        let reads_unnamed =
            |event: &&Event| matches!(event, Event::Check { holds, .. } if needs_unnamed[holds.index()]);

        let statements = |events: &[&Event], updates: &[(&Mirror, Term)]| {
            self.statements(events, updates, block.clone(), &cells, prefix)
        };
        let (mut determined, mut open) = (selected(&self.determined, selection), selected(&self.open, selection));
        let mut updates = Vec::new();
        if selection == Selection::Determined {
            determined.retain(|event| !reads_unnamed(event));
            open.clear();
        } else if watched || determined.iter().chain(&open).any(reads_unnamed) {
            updates.extend(mirrors.iter().zip(self.state.iter().copied()).filter(|(mirror, _)| !mirror.is_reachable()));
        }
        if updates.is_empty() {
            open.truncate(
                open.iter().rposition(|event| matches!(event, Event::Check { .. })).map_or(0, |last| last + 1),
            );
        }
        let checks = joined(&statements(&determined, &[]), 4);
        let for_seahorn = (selection == Selection::ByChecker)
            .then(|| statements(&selected(&self.determined, Selection::Errors), &[]));
        let for_seahorn = for_seahorn.map(|all| joined(&all, 4)).filter(|all| *all != checks);
        let open = statements(&open, &updates);
        (!checks.is_empty() || for_seahorn.is_some() || !open.is_empty())
            .then(|| context! { name, owner, parameters, checks, for_seahorn, open => joined(&open, 8) })
    }

    fn statements(
        &self,
        events: &[&Event],
        updates: &[(&Mirror, Term)],
        block: Block,
        cells: &[Expr],
        prefix: &str,
    ) -> Vec<String> {
        let conditions = events.iter().filter_map(|event| match **event {
            Event::Choose { .. } => None,
            Event::Assume { holds, .. } | Event::Check { holds, .. } => Some(holds),
        });
        let mut printer = Printer::new(block, &self.terms, conditions.chain(updates.iter().map(|update| update.1)));
        self.terms.vars().zip(cells).for_each(|(var, cell)| printer.bind(var, cell.clone()));
        for event in events {
            let line = match event {
                Event::Choose { var, .. } if !printer.reads(*var) => continue,
                Event::Choose { var, name, .. } => self.choose(&mut printer, *var, name, prefix),
                Event::Assume { holds, .. } => format!("if ({}) return;", printer.print(*holds).condition().negated()),
                Event::Check { holds, fault } => {
                    let what =
                        string(&comment(&format!("{}: {}", place(&self.model.sources, fault.span), fault.message)));
                    format!("{prefix}no_error({}, {what});", printer.print(*holds).condition())
                }
            };
            printer.notation.lines.push(line);
        }
        let mut assignments = Vec::new();
        for &(Mirror { name, word, .. }, value) in updates {
            let (value, next) =
                (printer.print(value).stored(self.terms.range(value), *word), printer.notation.names.fresh("next"));
            printer.notation.lines.push(format!("const {} {next} = {value};", type_name(*word)));
            assignments.push(format!("{name} = {next};"));
        }
        [printer.notation.lines, assignments].concat()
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

/// The operations that C has no operator for.
pub fn needs_circuit(operation: Operation) -> bool {
    matches!(operation, Operation::Fma | Operation::Sqrt)
}

/// The selected checks, with all choices and assumptions.
fn selected(events: &[Event], selection: Selection) -> Vec<&Event> {
    let is_left_out = |event: &Event| matches!(event, Event::Check { holds, fault } if *holds == Term::TRUE || !selection.includes(fault));
    events.iter().filter(|event| !is_left_out(event)).collect()
}

/// By term: whether it reads one of the chosen variables.
fn dependents(terms: &Terms, is_chosen: impl Fn(Var) -> bool) -> Vec<bool> {
    let mut depends = vec![false; terms.count()];
    for term in terms.all() {
        depends[term.index()] = match terms.op(term) {
            Op::Var(var) => is_chosen(var),
            op => op.operands().any(|operand| depends[operand.index()]),
        };
    }
    depends
}
