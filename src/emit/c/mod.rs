//! An obligation as a C program around the user's own C: a harness, a certificate, or a trace to run.
//!
//! All that we write comes first and the user's C last, so that none of the user's names and macros can change it.

mod contracts;
mod errors;
pub mod expression;
mod step;
pub mod user;

use super::names::Names;
use super::text::{comment, heading, render};
use super::{C_CERTIFICATE, Format, REPRODUCER, Subject};
use crate::cfront::{BodyId, Callee};
use crate::engine::Proof;
use crate::ir::Trace;
use crate::obligation::{Action, Step};
use errors::{Analysis, Selection};
use expression::{Block, Expr};
use minijinja::{Value, context};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fmt::Display;
use step::Main;
use user::Paster;

pub use contracts::enforced;

/// Makes the harness's loop end after so many steps.
pub const STEPS_MACRO: &str = "CAGEN_STEPS";
/// The option of `goto-instrument` that puts invariants in the place of loops.
pub const APPLY_LOOP_CONTRACTS: &str = "--apply-loop-contracts";

pub struct Harness {
    pub text: String,
    pub needs: Needs,
}

/// What a checker has to know of a harness.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Needs {
    /// A bound that lets CBMC run every loop of the user's to its end.
    pub unwind: u32,
    /// How often the loop of `main` runs; none if [`STEPS_MACRO`] says so.
    pub rounds: Option<usize>,
    /// The options with which `goto-instrument` applies the C's annotations; empty if there are none.
    pub instrument: Vec<String>,
}

impl Needs {
    /// CBMC's options for unwinding. `main` is the bound for the loop of `main`: one more than its rounds.
    pub fn bounds(&self, main: impl Display) -> String {
        // This loop of the instrumentation runs once for each target of an `assigns` clause.
        let library = ",__CPROVER_contracts_write_set_check_assigns_clause_inclusion.0:1000";
        let library = if self.instrument.is_empty() { "" } else { library };
        format!("--unwindset main.0:{main}{library} --unwind {}", self.unwind)
    }
}

/// CBMC 6 makes these checks by default and CBMC 5 only on request. Unwinding assertions keep a bound that is too
/// small from cutting a loop short unnoticed. MiniSat's preprocessor costs more than it saves on these programs.
pub const CBMC_OPTIONS: &str = "--bounds-check --pointer-check --div-by-zero-check --signed-overflow-check \
    --undefined-shift-check --unwinding-assertions --object-bits 12 --no-sat-preprocessor";

/// A body that the step calls.
struct Called<'a> {
    id: BodyId,
    /// Identifiers for the function that runs it and for the one that checks its run-time errors.
    step: String,
    errors: String,
    analysis: Analysis<'a>,
}

#[derive(Clone, Copy)]
enum Purpose<'a> {
    Harness,
    Certificate(&'a Proof),
    Reproducer(&'a Trace),
}

/// For CBMC and SeaHorn.
pub fn harness(subject: &Subject) -> Harness {
    match contracts::enforced(subject) {
        Some(function) => contracts::harness(subject, function),
        None => program(subject, Purpose::Harness),
    }
}

/// A program without an endless loop whose assertions hold only if the proof is right about the user's C. An annotated
/// function needs none, since its harness covers every call.
pub fn certificate(subject: &Subject, proof: &Proof) -> Option<Harness> {
    contracts::enforced(subject).is_none().then(|| program(subject, Purpose::Certificate(proof)))
}

/// A program that runs the trace and aborts where it is violated. There is none for an annotated function, whose
/// contract a compiler cannot run.
pub fn reproducer(subject: &Subject, trace: &Trace) -> Option<String> {
    contracts::enforced(subject).is_none().then(|| program(subject, Purpose::Reproducer(trace)).text)
}

fn program(subject: &Subject, purpose: Purpose) -> Harness {
    let model = subject.model;
    let paster = paster(subject);
    let called = called_bodies(subject, &paster.prefix);
    let wraps = called.iter().any(|called| model.bodies[called.id.0].arithmetic.wrapping);
    let own_overflow_checks =
        wraps || (increments(&paster) && called.iter().any(|called| called.analysis.steps_narrow_type()));
    let selection = match purpose {
        // The steps before the last of an induction are assumed to be free of errors, which CBMC's checks cannot say.
        Purpose::Certificate(proof) if proof.depth > 1 => Selection::Faults,
        Purpose::Reproducer(_) => Selection::Determined,
        _ if own_overflow_checks || paster.mentions("NDEBUG") => Selection::Errors,
        Purpose::Harness => Selection::ByChecker,
        Purpose::Certificate(_) => Selection::Unseen,
    };

    let mut block = Block::default();
    called.iter().flat_map(|called| [&called.step, &called.errors]).for_each(|name| block.names.reserve(name));
    let proof = if let Purpose::Certificate(proof) = purpose { Some(proof) } else { None };
    let main = Main::new(subject, &paster.prefix, &called, block, proof, matches!(purpose, Purpose::Reproducer(_)));
    let (mut bodies, mut errors) = (Vec::new(), Vec::new());
    for Called { id, step, errors: name, analysis } in &called {
        let function = analysis.function(name, &model.bodies[id.0].reactor, &paster.prefix, selection);
        let name = function.is_some().then_some(name.as_str());
        bodies.push(context! { step => step.as_str(), errors => name, ..paster.body(*id) });
        errors.extend(function);
    }
    let unwind = called.iter().map(|called| called.analysis.iterations).max().unwrap_or(0) + 2;
    let needs =
        Needs { unwind, rounds: proof.map(|proof| proof.depth + 1), instrument: contracts::options(subject, &paster) };
    let (template, file, particular) = match purpose {
        Purpose::Harness => ("harness.c", subject.file(Format::C.suffix()), context! {}),
        Purpose::Certificate(proof) => {
            let values = context! { depth => proof.depth, method => comment(&proof.method) };
            ("certificate.c", subject.file(C_CERTIFICATE), values)
        }
        Purpose::Reproducer(trace) => {
            let values = context! { steps => trace.steps.len(), rows => rows(subject, trace) };
            ("reproducer.c", subject.file(REPRODUCER), values)
        }
    };
    let values = context! {
        p => paster.prefix.as_str(),
        file => file.as_str(),
        bounds => needs.bounds(needs.rounds.unwrap_or(20) + 1),
        instrument => needs.instrument.join(" "),
        bodies, errors,
        shared => calls(subject.step).next().map(|_| paster.shared()),
        wraps, own_overflow_checks,
        main => main.into_value(),
        purpose => particular,
        ..heading(subject)
    };
    Harness { text: paster.number_lines(&render(template, values), &file), needs }
}

/// CBMC 6 takes `y++` on a narrow signed type for an overflow where C wraps.
fn increments(paster: &Paster) -> bool {
    paster.mentions("++") || paster.mentions("--")
}

pub fn calls(step: &Step) -> impl Iterator<Item = Callee> {
    step.actions.iter().filter_map(|action| if let Action::Call(call) = action { Some(call.callee) } else { None })
}

/// The bodies that the step calls, in the order of the model.
fn body_ids(step: &Step) -> impl Iterator<Item = BodyId> {
    let ids = calls(step).filter_map(|callee| if let Callee::Body(id) = callee { Some(id.0) } else { None });
    BTreeSet::from_iter(ids).into_iter().map(BodyId)
}

/// For the C that the obligation runs.
pub fn paster<'a>(subject: &Subject<'a>) -> Paster<'a> {
    Paster::for_calls(subject.model, calls(subject.step))
}

fn called_bodies<'a>(subject: &Subject<'a>, prefix: &str) -> Vec<Called<'a>> {
    let mut stems = Names::new(|_| false);
    let called = body_ids(subject.step).map(|id| {
        let (stem, analysis) =
            (stems.fresh(&subject.model.bodies[id.0].reactor), Analysis::of(subject, Callee::Body(id)));
        Called { id, step: format!("{prefix}step_{stem}"), errors: format!("{prefix}errors_{stem}"), analysis }
    });
    called.collect()
}

/// For each input of the expansion, whether the harness chooses it. The others arise inside calls.
pub fn own_inputs(subject: &Subject) -> Vec<bool> {
    subject.expansion.step.choices().map(|var| var.index() < subject.step.terms.vars().len()).collect()
}

fn rows(subject: &Subject, trace: &Trace) -> Vec<Value> {
    let own = own_inputs(subject);
    let row = |inputs: &Vec<i128>| {
        let values = inputs.iter().zip(&own).filter(|(_, own)| **own);
        Value::from(values.map(|(&value, _)| format!("{},", Expr::constant(value))).collect::<Vec<_>>().join(" "))
    };
    if own.contains(&true) { trace.steps.iter().map(row).collect() } else { Vec::new() }
}

/// `text` as a C string literal.
pub fn string(text: &str) -> String {
    let mut literal = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => literal.extend(['\\', c]),
            '?' if literal.ends_with('?') => literal.push_str("\\?"),
            _ if c.is_ascii_control() => literal.push_str(&format!("\\{:03o}", c as u32)),
            _ => literal.push(c),
        }
    }
    literal + "\""
}

/// `lines` for a place in a template that is indented by `indent` blanks.
fn joined(lines: &[String], indent: usize) -> String {
    lines.join(&format!("\n{:indent$}", "")).replace(&format!("\n{:indent$}\n", ""), "\n\n")
}
