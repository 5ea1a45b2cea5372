//! NuSMV and nuXmv: the certificate if there is one, then a bounded search, then their own proof methods.

use super::process::Finished;
use super::session::{Session, Trouble, no_verdict, unless_out_of_time};
use super::{Answer, Checker, Tool, replay};
use cagen_emit::smv::{self, Script, SmvModel};
use cagen_emit::{Format, SMV_CERTIFICATE};
use rustc_hash::FxHashMap;

/// nuXmv's bounded search gets the time divided by this, and IC3 the rest.
const SEARCH_SHARE: u32 = 4;

enum Verdict {
    True,
    False,
    /// No violation in so many steps.
    Open(usize),
}

pub fn check(session: &mut Session, checker: Checker) -> Result<Answer, Trouble> {
    let (request, tool) = (session.request, checker.tool());
    if let Some(proof) = request.proof() {
        let file = session.write(SMV_CERTIFICATE, smv::model(&request.subject, Some(proof)).text)?;
        let attempt = run(session, 1, tool, Script::Certificate { depth: proof.depth }, &file)?;
        if let (Verdict::True, _) = attempt {
            return Ok(Answer::Proved { method: "induction on the built-in checker's invariant".to_owned() });
        }
    }
    let model = smv::model(&request.subject, None);
    let file = session.write(Format::Smv.suffix(), &model.text)?;
    let refuted = |finished: &Finished, shortest| {
        let steps = read_trace(&finished.stdout, &model);
        Ok(replay::confirm(&request.subject, steps).map_err(|it| it.into_trouble(tool.title))?.answer(shortest))
    };
    // Bounded model checking is much faster than k-induction, which needs constraints that keep its states distinct.
    let search = Script::Search { steps: request.depth };
    let (verdict, finished) = match checker {
        Checker::Nuxmv => match unless_out_of_time(run(session, SEARCH_SHARE, tool, search, &file))? {
            Some((Verdict::False, finished)) => return refuted(&finished, true),
            _ => run(session, 1, tool, Script::Ic3, &file)?,
        },
        _ => run(session, 1, tool, search, &file)?,
    };
    match verdict {
        Verdict::False => refuted(&finished, checker == Checker::Nusmv),
        Verdict::True if checker == Checker::Nuxmv => Ok(Answer::Proved { method: "IC3".to_owned() }),
        Verdict::Open(_) if request.proof().is_some() => {
            Err(Trouble::objection(format!("{} does not confirm the built-in checker's invariant", tool.title)))
        }
        Verdict::Open(steps) if checker == Checker::Nusmv && steps == request.depth => {
            Ok(Answer::Bounded { depth: steps })
        }
        Verdict::True | Verdict::Open(_) => Err(no_verdict(tool, &finished)),
    }
}

fn run(
    session: &mut Session,
    share: u32,
    tool: &Tool,
    script: Script,
    file: &str,
) -> Result<(Verdict, Finished), Trouble> {
    let script = session.write(".xmv", script.text())?;
    let finished = session.run_for(share, tool, &["-source", &script, file])?;
    // "-- cannot prove the invariant p is true or false" is no verdict, so both ends of the line count.
    let states = |value: &str| finished.says(|line| line.starts_with("-- invariant ") && line.ends_with(value));
    let bound =
        |line: &str| line.strip_prefix("-- no proof or counterexample found with bound ")?.trim().parse::<usize>().ok();
    let verdict = match finished.stdout.lines().rev().find_map(bound) {
        _ if states(" is false") => Verdict::False,
        _ if states(" is true") => Verdict::True,
        Some(bound) if finished.says(|_| true) => Verdict::Open(bound),
        _ if finished.stderr.contains("1..64") => {
            let limit = "has no words over 64 bits, which exact arithmetic needs here; use NuSMV 2.7 or nuXmv";
            return Err(Trouble::Unmodelled(format!("this version of {} {limit}", tool.title)));
        }
        _ => return Err(no_verdict(tool, &finished)),
    };
    Ok((verdict, finished))
}

/// NuSMV prints each state and then the inputs of the step that starts in it, but only those that have changed. After
/// the last state it prints none if the violation does not depend on them.
fn read_trace(output: &str, model: &SmvModel) -> Vec<Vec<i128>> {
    let positions: FxHashMap<&str, usize> = model.inputs.iter().map(String::as_str).zip(0..).collect();
    let mut steps: Vec<Vec<i128>> = Vec::new();
    for line in output.lines().map(str::trim) {
        if line.starts_with("-> State:") {
            steps.push(steps.last().cloned().unwrap_or_else(|| vec![0; positions.len()]));
        } else if let Some((name, value)) = line.split_once(" = ")
            && let (Some(&position), Some(value), Some(step)) =
                (positions.get(name), read_value(value), steps.last_mut())
        {
            step[position] = value;
        }
    }
    steps
}

/// `TRUE`, `FALSE`, or a word such as `-0sd8_128`.
fn read_value(text: &str) -> Option<i128> {
    let Some((kind, digits)) = text.split_once('_') else { return Some((text == "TRUE").into()) };
    let radix = [('b', 2), ('o', 8), ('d', 10), ('h', 16)].into_iter().find(|&(letter, _)| kind.contains(letter))?.1;
    let magnitude = i128::from_str_radix(digits, radix).ok()?;
    Some(if kind.starts_with('-') { -magnitude } else { magnitude })
}
