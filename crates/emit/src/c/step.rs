//! The statements of `main`: the registers, and one step's actions.

use super::called::Called;
use super::errors::needs_circuit;
use super::expression::{Block, Expr, storage, type_name};
use super::layout::pieces;
use super::replay::Script;
use super::{float, joined, string};
use crate::printer::Printer;
use crate::text::{comment, place, quote};
use crate::{Subject, roots};
use cagen_cfront::Callee;
use cagen_declaration::Role;
use cagen_engine::Proof;
use cagen_ir::{Format, Op, Term, Var, Word};
use cagen_obligation::{Action, Call, Step};
use minijinja::{Value, context};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

pub struct Main<'a> {
    subject: &'a Subject<'a>,
    step: &'a Step,
    prefix: &'a str,
    printer: Printer<'a, Block>,
    names: Vec<String>,
    /// The types of which some value is arbitrary.
    arbitrary: BTreeSet<Word>,
    invariant: Vec<String>,
    havoc: Vec<String>,
    /// In a trace program, the values that are printed as floats.
    formats: FxHashMap<Term, Format>,
}

impl<'a> Main<'a> {
    /// With a `script`, what each call leaves behind is printed.
    pub fn new(
        subject: &'a Subject<'a>,
        prefix: &'a str,
        called: &[Called],
        proof: Option<&Proof>,
        script: Option<&Script>,
    ) -> Main<'a> {
        let (step, mut block) = (subject.step, super::block(subject.model));
        let names: Vec<String> = step.terms.vars().map(|var| block.names.fresh(step.name(var))).collect();
        let printer = Printer::new(block, &step.terms, roots(step));
        let (arbitrary, invariant, havoc) = Default::default();
        let shown = step.signals.iter().filter(|_| script.is_some());
        let formats = shown.filter_map(|signal| Some((signal.value, signal.ty.format()?))).collect();
        let mut main = Main { subject, step, prefix, printer, names, arbitrary, invariant, havoc, formats };
        step.registers.iter().for_each(|register| main.printer.bind(register.var, main.variable(register.var)));
        if let Some(proof) = proof {
            main.induction(proof, called);
        }
        let mut last_origin = None;
        for action in &step.actions {
            match action {
                &Action::Choose(var) => main.choose(var),
                &Action::Define { var, value, origin } => {
                    if let Some(origin) = origin.filter(|_| last_origin != origin) {
                        main.push(format!("/* {} */", quote(&subject.model.sources, origin)));
                    }
                    last_origin = origin;
                    main.define(var, value);
                }
                Action::Call(call) => main.call(call, called, script),
                Action::Assume { holds, meaning } => main.gate("assume", *holds, meaning),
                Action::Check { holds, failure } => {
                    let what = format!("{}: {}", place(&subject.model.sources, failure.span), failure.message);
                    main.gate("check", *holds, &what);
                }
            }
        }
        main.advance();
        main
    }

    pub fn into_value(self) -> Value {
        let declarations = self.step.registers.iter().flat_map(|register| {
            let (name, word) = (self.name(register.var), self.word(register.var));
            let initial = Expr::constant(register.initial).stored(word.range(), word);
            let unread = (!self.printer.reads(register.var)).then(|| format!("(void){name};"));
            std::iter::once(format!("{} {name} = {initial};", type_name(word))).chain(unread)
        });
        let types = self.arbitrary.iter().map(|&word| {
            let (range, is_narrow) = (word.range(), word.bits < 64);
            context! { name => type_name(word), is_narrow, lo => format!("{}LL", range.lo), hi => format!("{}LL", range.hi) }
        });
        context! {
            types => types.collect::<Vec<_>>(),
            registers => joined(&declarations.collect::<Vec<_>>(), 4),
            havoc => joined(&self.havoc, 12),
            invariant => joined(&self.invariant, 8),
            step => joined(&self.printer.notation.lines, 8).trim(),
        }
    }

    fn name(&self, var: Var) -> &str {
        &self.names[var.index()]
    }

    fn word(&self, var: Var) -> Word {
        self.step.terms.word(var)
    }

    fn variable(&self, var: Var) -> Expr {
        Expr::variable(self.name(var), self.word(var))
    }

    fn push(&mut self, line: String) {
        self.printer.notation.lines.push(line);
    }

    fn paragraph(&mut self) {
        if self.printer.notation.lines.last().is_some_and(|line| !line.is_empty()) {
            self.push(String::new());
        }
    }

    fn excuse_if_unread(&mut self, var: Var) {
        if !self.printer.reads(var) {
            self.push(format!("(void){};", self.name(var)));
        }
    }

    fn stored(&mut self, value: Term, word: Word) -> String {
        self.printer.print(value).stored(self.step.terms.range(value), word).to_string()
    }

    /// The C type that an arbitrary value of `word` is drawn from.
    fn draw(&mut self, word: Word) -> Word {
        let drawn = storage(word).unwrap_or(Word::signed(128));
        self.arbitrary.insert(drawn);
        drawn
    }

    fn induction(&mut self, proof: &Proof, called: &[Called]) {
        self.draw(Word::BOOL);
        // Whether the C has been set up is a fact of the program, which a real first step brings about.
        let started = self.step.actions.iter().filter_map(|action| {
            let Action::Call(call) = action else { return None };
            let mirrors = &find(called, call).mirrors;
            mirrors.started().map(|_| call.arguments[call.arguments.len() - mirrors.cells.len()])
        });
        let started: FxHashSet<Term> = started.collect();
        for register in self.step.registers.iter().filter(|it| !started.contains(&self.step.terms.var(it.var))) {
            let (word, drawn) = (self.word(register.var), self.draw(self.word(register.var)));
            let any = Expr::variable(format!("nondet_{}{}()", self.prefix, type_name(drawn)), drawn);
            let value = if drawn == word { any } else { any.wrapped(word) };
            self.havoc.push(format!("{} = {value};", self.name(register.var)));
        }
        let block = std::mem::take(&mut self.printer.notation);
        let mut proof = proof.clone();
        proof.terms.lower_some_floats(needs_circuit, &mut proof.lemmas);
        let mut printer = Printer::new(block, &proof.terms, proof.lemmas.iter().copied());
        for (var, register) in proof.terms.vars().zip(&self.step.registers) {
            printer.bind(var, self.variable(register.var));
        }
        for &lemma in &proof.lemmas {
            let lemma = printer.print(lemma).condition();
            printer.notation.lines.push(format!("{}invariant({lemma});", self.prefix));
        }
        self.invariant = std::mem::take(&mut printer.notation.lines);
        self.printer.notation = printer.notation;
    }

    fn choose(&mut self, var: Var) {
        let (word, drawn, name) = (self.word(var), self.draw(self.word(var)), self.name(var).to_owned());
        let input =
            if drawn == word { name.clone() } else { self.printer.notation.names.fresh(&format!("{name}.bits")) };
        self.push(match self.format(var) {
            Some(format) => self.read_float(&format!("const {} ", type_name(word)), &name, &name, format),
            None => format!("{}input({}, {input});", self.prefix, type_name(drawn)),
        });
        if drawn != word {
            self.push(format!("const {} {name} = {};", type_name(word), Expr::variable(input, drawn).wrapped(word)));
        }
        self.printer.bind(var, self.variable(var));
        self.excuse_if_unread(var);
    }

    fn format(&self, var: Var) -> Option<Format> {
        self.formats.get(&self.step.terms.var(var)).copied()
    }

    /// The statement of a trace program that prints a variable.
    fn print(&self, shown: &str, variable: &str, format: Option<Format>) -> String {
        let (prefix, shown) = (self.prefix, string(shown));
        let Some(format) = format else { return format!("{prefix}print({shown}, {variable});") };
        let (digits, value) = (if format == Format::SINGLE { 9 } else { 17 }, float::real(Some(format), variable));
        format!("{prefix}print_float({shown}, {value}, {digits});")
    }

    /// The statements of a trace program that give a variable its next input, and print that.
    fn read_float(&self, ty: &str, variable: &str, shown: &str, format: Format) -> String {
        format!("{ty}{variable} = {}next_input; {}", self.prefix, self.print(shown, variable, Some(format)))
    }

    fn define(&mut self, var: Var, value: Term) {
        let word = self.word(var);
        let value = self.printer.define(var, value, self.variable(var)).stored(self.step.terms.range(value), word);
        self.push(format!("const {} {} = {value};", type_name(word), self.name(var)));
        self.excuse_if_unread(var);
    }

    fn gate(&mut self, kind: &str, holds: Term, what: &str) {
        let holds = self.printer.print(holds).condition();
        self.push(format!("{}{kind}({holds}, {});", self.prefix, string(&comment(what))));
        self.paragraph();
    }

    fn call(&mut self, call: &Call, called: &[Called], script: Option<&Script>) {
        self.paragraph();
        let called = find(called, call);
        let function = called.function(&call.instance);
        let mut cells = call.arguments.iter().copied().zip(call.results.iter().copied());
        let (mut arguments, mut afterwards) = (Vec::new(), Vec::new());
        let variables = self.subject.model.bodies[called.id.0].variables.iter();
        for (variable, piece) in variables.flat_map(|it| pieces(&it.ty).into_iter().map(move |piece| (it, piece))) {
            let (word, ty) = (piece.word(), type_name(piece.word()));
            let (values, results): (Vec<_>, Vec<_>) =
                cells.by_ref().take(piece.ty.cells()).map(|(value, result)| (self.stored(value, word), result)).unzip();
            let path = cagen_model::path(&call.instance, &variable.name) + &piece.path;
            let mut scratch = || self.printer.notation.names.fresh(&path);
            match (piece.length(), results[0]) {
                (None, _) if variable.role == Role::Input => arguments.extend(values),
                (None, result) => {
                    let name = result.map_or_else(scratch, |result| self.names[result.index()].clone());
                    self.push(format!("{ty} {name} = {};", values[0]));
                    arguments.push(format!("&{name}"));
                }
                (Some(length), _) => {
                    let array = scratch();
                    self.push(format!("{ty} {array}[{length}] = {{{}}};", values.join(", ")));
                    for (cell, var) in results.iter().enumerate().filter_map(|(cell, result)| Some((cell, (*result)?)))
                    {
                        afterwards.push(format!("const {ty} {} = {array}[{cell}];", self.name(var)));
                        afterwards.extend((!self.printer.reads(var)).then(|| format!("(void){};", self.name(var))));
                    }
                    arguments.push(array);
                }
            }
        }
        let mut changes = Vec::new();
        for (mirror, (value, result)) in called.mirrors.cells.iter().zip(cells) {
            let (value, result) = (self.stored(value, mirror.word), result.expect("state is written back"));
            self.push(format!("{} = {value};", mirror.name));
            afterwards.push(format!("const {} {} = {};", type_name(mirror.word), self.name(result), mirror.name));
            let print = |shown| self.print(shown, &mirror.name, mirror.format);
            changes.extend(
                mirror.shown.as_deref().map(|shown| format!("if ({} != {value}) {}", mirror.name, print(shown))),
            );
        }
        for mirror in called.mirrors.settings.iter().filter(|_| script.is_some()) {
            let shown = mirror.shown.as_deref().unwrap_or_default();
            self.push(match mirror.format {
                Some(format) => self.read_float("", &mirror.name, shown, format),
                None => format!("{}outside({}, {});", self.prefix, mirror.name, string(shown)),
            });
        }
        if let Some((failure, _)) = script.and_then(|it| it.foretold).filter(|(_, at)| *at == call.instance) {
            let what = format!("{}: {}", place(&self.subject.model.sources, failure.span), failure.message);
            self.push(format!("{0}no_error({0}step < {0}steps, {1});", self.prefix, string(&comment(&what))));
        }
        let statement = format!("{function}({});", arguments.join(", "));
        let guard = self.printer.print(call.guard).condition();
        self.push(if call.guard == Term::TRUE { statement } else { format!("if ({guard}) {statement}") });
        self.printer.notation.lines.extend(afterwards);
        call.results.iter().flatten().for_each(|&var| self.printer.bind(var, self.variable(var)));
        if script.is_some() {
            for &var in call.results[..call.results.len() - called.mirrors.cells.len()].iter().flatten() {
                self.push(self.print(self.name(var), self.name(var), self.format(var)));
            }
            self.printer.notation.lines.extend(changes);
        }
        self.paragraph();
    }

    /// The registers change all at once, so a value that reads one is computed before any is assigned.
    fn advance(&mut self) {
        self.paragraph();
        let mut is_register = vec![false; self.names.len()];
        self.step.registers.iter().for_each(|register| is_register[register.var.index()] = true);
        let mut assignments = Vec::new();
        for register in &self.step.registers {
            let (word, name) = (self.word(register.var), self.name(register.var).to_owned());
            let mut value = self.stored(register.next, word);
            let is_settled = match self.step.terms.op(register.next) {
                Op::Var(var) => var == register.var || !is_register[var.index()],
                op => matches!(op, Op::Const(_)),
            };
            if !is_settled {
                let next = self.printer.notation.names.fresh(&format!("{name}.next"));
                self.push(format!("const {} {next} = {value};", type_name(word)));
                value = next;
            }
            assignments.push(format!("{name} = {value};"));
        }
        self.printer.notation.lines.extend(assignments);
    }
}

pub fn find<'c, 'a>(called: &'c [Called<'a>], call: &Call) -> &'c Called<'a> {
    let Callee::Body(id) = call.callee else { unreachable!("an annotated function has a harness of its own") };
    &called[called.partition_point(|called| called.id.0 < id.0)]
}
