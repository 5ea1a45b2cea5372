//! An obligation as a C program around the user's own C: a harness, a certificate, or a trace to run.
//!
//! All that we write comes first and the user's C last, so that none of the user's names and macros can change it.

mod called;
mod contracts;
mod errors;
pub mod expression;
mod files;
pub mod float;
pub mod guards;
pub mod layout;
mod limits;
mod needs;
mod platform;
mod replay;
mod state;
mod step;
mod stubs;
mod table;
pub mod unit_text;
pub mod user;

use super::text::comment;
use super::{C_CERTIFICATE, Format, REPRODUCER, Subject};
use cagen_cfront::Callee;
use cagen_engine::Proof;
use cagen_ir::FoldedTrace;
use cagen_model::Model;
use cagen_obligation::{Action, Step};
use called::{Called, called_bodies};
use errors::Selection;
use expression::Block;
use files::{Checks, Draft};
use minijinja::context;
use replay::Script;
use step::Main;
use user::Paster;

pub use contracts::{applies_invariants, enforced};
pub use files::Harness;
pub use needs::{CBMC_OPTIONS, Needs, STEPS_MACRO};
pub use platform::HEADERS;

#[derive(Clone, Copy)]
enum Purpose<'a> {
    Harness,
    Certificate(&'a Proof),
    Reproducer(Rerun<'a>),
}

impl Purpose<'_> {
    /// Its run is known to be free of run-time errors, so it does not look into the C, and links with the user's build.
    fn is_test(self) -> bool {
        matches!(self, Purpose::Reproducer(Rerun { is_test: true, .. }))
    }
}

/// A trace for a compiled program to follow.
#[derive(Clone, Copy)]
struct Rerun<'a> {
    trace: &'a FoldedTrace,
    /// It is to pass all checks, and to print nothing.
    is_test: bool,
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
pub fn reproducer(subject: &Subject, trace: &FoldedTrace) -> Option<Harness> {
    contracts::enforced(subject)
        .is_none()
        .then(|| program(subject, Purpose::Reproducer(Rerun { trace, is_test: false })))
}

/// A program that runs a trace of bodies, and succeeds if all checks hold.
pub fn test(subject: &Subject, trace: &FoldedTrace) -> Harness {
    program(subject, Purpose::Reproducer(Rerun { trace, is_test: true }))
}

fn program(subject: &Subject, purpose: Purpose) -> Harness {
    let (model, paster) = (subject.model, paster(subject));
    let (proof, trace) = match purpose {
        Purpose::Harness => (None, None),
        Purpose::Certificate(proof) => (Some(proof), None),
        Purpose::Reproducer(rerun) => (None, Some(rerun.trace)),
    };
    let instrument = if trace.is_none() { contracts::options(subject, &paster) } else { Vec::new() };
    let called = called_bodies(subject, &paster.prefix, purpose, !instrument.is_empty());
    let analyses = || called.iter().map(|called| &called.analysis);
    let arithmetic: Vec<_> = called.iter().map(|called| model.bodies[called.id.0].arithmetic).collect();
    let checks = Checks::of(model, &paster, &arithmetic, || analyses().any(|it| it.steps_narrow_type()));
    let selection = match purpose {
        // The steps before the last of an induction are assumed to be free of errors, which CBMC's checks cannot say.
        Purpose::Certificate(proof) if proof.depth > 1 => Selection::Faults,
        Purpose::Reproducer(_) => Selection::Determined,
        _ if checks.needs_all_errors || paster.mentions("NDEBUG") => Selection::Errors,
        Purpose::Harness => Selection::ByChecker,
        Purpose::Certificate(_) => Selection::Unseen,
    };
    let (script, unscripted) = match trace.map(|trace| Script::of(subject, &called, trace)).transpose() {
        Ok(script) => (script, None),
        Err(reason) => (None, Some(reason)),
    };

    let main = Main::new(subject, &paster.prefix, &called, proof, script.as_ref());
    let (mut bodies, mut errors) = (Vec::new(), Vec::new());
    for called in &called {
        let Called { id, errors: name, analysis, mirrors, .. } = called;
        // Only the search for a lasso compares the state of one step with that of another.
        let (names, watched) = ([name, &model.bodies[id.0].reactor, &*paster.prefix], subject.step.in_loop.is_some());
        let function = analysis.function(names, selection, &mirrors.cells, watched).filter(|_| !purpose.is_test());
        bodies.extend(called.functions(model, &paster, function.is_some()));
        errors.extend(function);
    }
    let warms_up = called.iter().any(|called| called.mirrors.started().is_some());
    let mut needs =
        Needs::new(model, &paster, analyses(), proof.map(|proof| proof.depth + 1 + usize::from(warms_up)), instrument);
    needs.is_approximate |= called.iter().flat_map(|it| &it.mirrors.cells).any(|mirror| !mirror.is_reachable());
    let (template, suffix, particular) = match purpose {
        Purpose::Harness => ("harness.c", Format::C.suffix(), context! {}),
        Purpose::Certificate(proof) => (
            "certificate.c",
            C_CERTIFICATE,
            context! { warms_up, depth => proof.depth, method => comment(&proof.method) },
        ),
        Purpose::Reproducer(Rerun { is_test: true, .. }) => {
            ("test.c", Format::C.suffix(), table::packed(script.as_ref().map_or(&[], |script| &script.rows)))
        }
        Purpose::Reproducer(Rerun { trace, .. }) => {
            let tables = script.as_ref().map_or_else(|| context! {}, Script::tables);
            ("reproducer.c", REPRODUCER, context! { steps => trace.length(), ..tables })
        }
    };
    let obstacle = unscripted.or_else(|| limits::obstacle(subject, &called, purpose));
    let obstacle = obstacle.or_else(|| stubs::obstacle(model, &called, trace.is_some()));
    let values = context! {
        bodies, errors,
        flags => called.iter().flat_map(Called::flags).collect::<Vec<_>>(),
        seahorn_obstacle => limits::seahorn_obstacle(&called),
        main => main.into_value(),
        purpose => particular,
    };
    let draft = Draft { subject, paster: &paster, called: &called, script: script.as_ref(), checks, needs, obstacle };
    draft.finish(template, suffix, values, None)
}

/// An empty stretch of C for the model's target.
fn block(model: &Model) -> Block {
    Block::for_int_bits(8 * model.target.model.int.size)
}

pub fn calls(step: &Step) -> impl Iterator<Item = Callee> {
    step.actions.iter().filter_map(|action| if let Action::Call(call) = action { Some(call.callee) } else { None })
}

/// For the C that the obligation runs.
pub fn paster<'a>(subject: &Subject<'a>) -> Paster<'a> {
    Paster::for_calls(subject.model, calls(subject.step))
}

/// For each input of the expansion, whether the harness chooses it. The others arise inside calls.
pub fn own_inputs(subject: &Subject) -> Vec<bool> {
    subject.expansion.step.choices().map(|var| var.index() < subject.step.terms.vars().len()).collect()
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
