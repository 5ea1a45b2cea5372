//! CBMC on the user's C: the certificate if there is one, else ever more steps of the harness.

use super::Answer;
use super::process::{Ending, Finished};
use super::replay::{self, Mismatch, Violation};
use super::session::{Session, Trouble, no_verdict};
use super::tool::{CBMC, GOTO_CC, GOTO_INSTRUMENT};
use cagen_emit::Subject;
use cagen_emit::c::{self, CBMC_OPTIONS, Needs, STEPS_MACRO};
use cagen_engine::Outcome;
use cagen_source::Diagnostic;
use serde::Deserialize;

/// No loop of the user's is unwound further than this unless our front end shows that it needs to be.
const MAX_GUESSED_UNWIND: u32 = 256;

/// Of a trace that does not replay, so many steps are shown, and so many inputs of each.
const SHOWN_STEPS: usize = 5;
const SHOWN_INPUTS: usize = 10;
/// With which CBMC's programs refuse an option.
const USAGE_ERROR: Ending = Ending::Exited(64);

const UNSEEN: &str = "; cagen's front end excludes the run-time errors that CBMC does not see";

/// An element of what `--json-ui --stop-on-fail` prints.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Element {
    c_prover_status: String,
    message_type: String,
    message_text: String,
    property: String,
    description: String,
    trace: Option<Vec<TraceStep>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TraceStep {
    step_type: String,
    values: Vec<TraceValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TraceValue {
    binary: String,
}

struct Failure {
    property: String,
    description: String,
    /// The harness's inputs, in the order in which it chose them.
    inputs: Vec<i128>,
}

impl Failure {
    /// The run calls a function that CBMC's C library does not have.
    fn lacks_body(&self) -> bool {
        self.property.contains(".no-body.")
    }
}

pub fn check(session: &mut Session) -> Result<Answer, Trouble> {
    let request = session.request;
    if c::enforced(&request.subject).is_some() {
        return enforce(session);
    }
    let mut objection = None;
    let certificate = request.proof().and_then(|proof| c::certificate(&request.subject, proof));
    if let Some(mut certificate) = certificate.filter(|certificate| certificate.obstacle.is_none()) {
        let files = session.write_program(&certificate)?;
        let mut attempt = run(session, &files, &mut certificate.needs, 0);
        // The instrumentation rejects some valid C, such as a plain loop beside an annotated one. A proof on the real
        // bodies is as good.
        let is_rejected = matches!(attempt, Ok(Some(_)) | Err(Trouble::Failed(_)));
        if is_rejected && !std::mem::take(&mut certificate.needs.instrument).is_empty() {
            attempt = run(session, &files, &mut certificate.needs, 0).or(attempt);
        }
        let Some(failure) = attempt? else {
            return Ok(Answer::Proved { method: format!("induction on the built-in checker's invariant{UNSEEN}") });
        };
        objection = (!failure.lacks_body()).then_some(failure.description);
    }
    match (search(session), objection) {
        (Ok(Answer::Bounded { .. }) | Err(Trouble::OutOfTime(_)), Some(objection)) => {
            Err(Trouble::objection(format!("CBMC does not confirm the built-in checker's invariant: {objection}")))
        }
        (answer, _) => answer,
    }
}

/// One call on arbitrary arguments decides an annotated function.
fn enforce(session: &mut Session) -> Result<Answer, Trouble> {
    let mut harness = c::harness(&session.request.subject);
    let files = session.write_program(&harness)?;
    match run(session, &files, &mut harness.needs, 1)? {
        Some(failure) => Ok(confirm(session, &failure, &harness.needs, 1)?.answer(true)),
        None => Ok(Answer::Proved { method: format!("`--enforce-contract`{UNSEEN}") }),
    }
}

/// CBMC's traces are of any length within the bound. So the bound doubles until there is one, and then closes in.
fn search(session: &mut Session) -> Result<Answer, Trouble> {
    let (subject, depth) = (session.request.subject, session.request.depth);
    let mut harness = c::harness(&subject);
    let files = session.write_program(&harness)?;
    let (mut safe, mut found) = (0, None::<Violation>);
    // CBMC runs a loop's first iteration before it turns to the invariant, so it can rightly miss a failure that a weak
    // invariant allows.
    let disputed = match session.request.built_in {
        Some(Outcome::Violated { trace, .. }) if c::applies_invariants(&subject) => trace.length(),
        _ => usize::MAX,
    };
    loop {
        let steps = match found {
            Some(violation) if safe >= disputed => return Ok(violation.answer(false)),
            None if safe >= disputed => {
                return Err(Trouble::Failed(format!(
                    "the built-in checker finds a violation in step {disputed} and CBMC does not; \
                     the invariant of a loop may be too weak"
                )));
            }
            Some(violation) if violation.steps() <= safe + 1 => return Ok(violation.answer(true)),
            Some(ref violation) => (safe + violation.steps()) / 2,
            None if safe >= depth => return Ok(Answer::Bounded { depth }),
            None => (2 * safe).clamp(1, depth),
        };
        let attempt = run(session, &files, &mut harness.needs, steps);
        match attempt
            .and_then(|failure| failure.map(|failure| confirm(session, &failure, &harness.needs, steps)).transpose())
        {
            Ok(None) => safe = steps,
            Ok(Some(violation)) => found = Some(violation),
            Err(trouble) => {
                return found.map(|violation| violation.answer(false)).ok_or(match trouble {
                    Trouble::OutOfTime(reason) if safe > 0 => {
                        Trouble::OutOfTime(format!("{reason}; it found no violation up to step {safe}"))
                    }
                    other => other,
                });
            }
        }
    }
}

fn confirm(session: &Session, failure: &Failure, needs: &Needs, steps: usize) -> Result<Violation, Trouble> {
    let subject = &session.request.subject;
    let own = c::own_inputs(subject);
    let chosen = own.iter().filter(|&&own| own).count();
    let steps = failure.inputs.len().checked_div(chosen).map_or(steps, |complete| steps.min(complete + 1));
    let mut values = failure.inputs.iter().copied();
    let mut step = || own.iter().map(|&own| own.then(|| values.next().unwrap_or(0))).collect();
    let steps =
        replay::complete(&subject.expansion.system, (0..steps).map(|_| step()).collect(), session.request.limits);
    let steps = steps.ok_or_else(|| {
        Trouble::OutOfTime("CBMC reports a violation, but cagen ran out of time or memory to replay it".to_owned())
    })?;
    let mismatch = match replay::confirm(subject, steps) {
        Ok(violation) => return Ok(violation),
        Err(mismatch) => mismatch,
    };
    let text = format!("{}; the failed property is: {}", mismatch.describe(CBMC.title), failure.description);
    let inputs = describe_inputs(subject, &own, &failure.inputs);
    Err(match mismatch {
        // CBMC knows no more of a function without a body than we do.
        Mismatch::Obstacle(obstacle) if failure.lacks_body() => Trouble::Unmodelled(obstacle.message.clone()),
        _ if failure.lacks_body() => Trouble::Unmodelled(format!("CBMC has {}", failure.description)),
        Mismatch::Obstacle(obstacle) => Trouble::Objection(Diagnostic::error(obstacle.span, text).with_help(inputs)),
        // The instrumentation has false alarms, such as a fresh `bool` that holds any byte. So have stubs and other targets.
        _ if needs.is_approximate => Trouble::Objection(Diagnostic::unlocated(text).with_help(inputs)),
        _ => Trouble::Contradiction(format!("{text}; {inputs}. So CBMC and cagen read the C differently")),
    })
}

/// The last steps of the `values` that CBMC chose for the harness's `own` inputs.
fn describe_inputs(subject: &Subject, own: &[bool], values: &[i128]) -> String {
    let step = &subject.expansion.step;
    let inputs: Vec<_> = step.choices().zip(own).filter(|(_, own)| **own).map(|(var, _)| var).collect();
    let rows = values.chunks(inputs.len().max(1)).enumerate();
    let rows = rows.clone().skip(rows.len().saturating_sub(SHOWN_STEPS)).map(|(index, row)| {
        let pairs = inputs.iter().zip(row).take(SHOWN_INPUTS);
        let pairs = pairs.map(|(&var, &value)| format!("{} = {}", step.name(var), step.terms.word(var).wrap(value)));
        format!("in step {}: {}", index + 1, pairs.collect::<Vec<_>>().join(", "))
    });
    if values.is_empty() {
        "it needs no inputs".to_owned()
    } else {
        format!("its inputs {}", rows.collect::<Vec<_>>().join("; "))
    }
}

/// Runs CBMC, again with a higher bound while only a loop's unwinding fails. `steps` counts if the harness leaves it open.
fn run(session: &mut Session, files: &[String], needs: &mut Needs, steps: usize) -> Result<Option<Failure>, Trouble> {
    let rounds = needs.rounds.unwrap_or(steps);
    let define = format!("-D{STEPS_MACRO}={rounds}");
    let program = if needs.passes().next().is_none() {
        format!("{define} {}", files.join(" "))
    } else {
        instrument(session, &define, files, needs)?
    };
    loop {
        let bounds = needs.options(rounds + 1);
        let options = [CBMC_OPTIONS, &bounds, "--json-ui --stop-on-fail --trace", &program];
        let arguments: Vec<&str> = options.iter().flat_map(|options| options.split_whitespace()).collect();
        match read(&session.run(&CBMC, &arguments)?)? {
            Some(failure) if failure.property.contains(".unwind.") || failure.property.ends_with(".recursion") => {
                if needs.unwind >= MAX_GUESSED_UNWIND {
                    let (unwind, property) = (needs.unwind, failure.property);
                    return Err(Trouble::Failed(format!(
                        "CBMC finds no bound for a loop: {property} fails at {unwind} rounds"
                    )));
                }
                needs.unwind = (4 * needs.unwind).min(MAX_GUESSED_UNWIND);
            }
            other => return Ok(other),
        }
    }
}

/// Returns the name of the program with its annotations applied.
fn instrument(session: &mut Session, define: &str, files: &[String], needs: &Needs) -> Result<String, Trouble> {
    let program = session.request.subject.file(".gb");
    let passes =
        needs.passes().map(|options| options.iter().map(String::as_str).chain([&*program, &program]).collect());
    // Unlike cbmc, goto-cc does not define this macro.
    let compile = needs.platform.goto_cc.split_whitespace().chain(["-D__CPROVER__", define, "-o", &program]);
    let compile: Vec<_> = compile.chain(files.iter().map(String::as_str)).collect();
    for (tool, arguments) in std::iter::once((&GOTO_CC, compile)).chain(passes.map(|pass| (&GOTO_INSTRUMENT, pass))) {
        let finished = session.run(tool, &arguments)?;
        if finished.ending == USAGE_ERROR {
            let lack = "is too old for function contracts and loop invariants; they need CBMC 6";
            return Err(Trouble::Failed(format!("this {} {lack}", tool.title)));
        }
        // Its reason comes last, after remarks about its own library.
        if let Some(reason) = finished.stderr.lines().last().filter(|line| line.contains(" loop"))
            && finished.ending != Ending::Exited(0)
        {
            return Err(Trouble::Failed(format!("CBMC cannot use the invariant of a loop: {reason:.200}")));
        }
        if finished.ending != Ending::Exited(0) {
            return Err(no_verdict(tool, &finished));
        }
    }
    Ok(program)
}

fn read(finished: &Finished) -> Result<Option<Failure>, Trouble> {
    let elements: Vec<Element> = serde_json::from_str(&finished.stdout).unwrap_or_default();
    let has_status = |status| elements.iter().any(|element| element.c_prover_status == status);
    if finished.ending == Ending::Exited(0) && has_status("success") && !has_status("failure") {
        return Ok(None);
    }
    let error = elements.iter().find(|element| element.message_type == "ERROR");
    let error =
        error.map(|error| format!("CBMC failed: {:.200}", error.message_text.lines().next().unwrap_or_default()));
    let failed = elements.into_iter().find(|element| element.trace.is_some() && finished.ending == Ending::Exited(10));
    let Some(Element { property, description, trace, .. }) = failed else {
        return Err(error.map_or_else(|| no_verdict(&CBMC, finished), Trouble::Failed));
    };
    let inputs = trace.iter().flatten().filter(|step| step.step_type == "input").flat_map(|step| &step.values);
    let inputs = inputs.map(|value| u128::from_str_radix(&value.binary, 2).unwrap_or(0) as i128).collect();
    Ok(Some(Failure { property, description, inputs }))
}
