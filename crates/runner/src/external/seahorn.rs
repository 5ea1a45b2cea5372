//! SeaHorn on the C harness.
//!
//! Its integers are unbounded, have no signedness, and support only linear arithmetic. They behave like C's where all
//! arithmetic is signed and linear, nothing is meant to wrap, and nothing overflows. The harness spells out the
//! run-time errors, but SeaHorn's optimiser may turn such a check into one that relies on wrapping, so a proof counts
//! only if our own checker has excluded them.

use super::session::{Session, Trouble, no_verdict};
use super::tool::SEAHORN;
use super::{Answer, Request};
use cagen_emit::c;
use cagen_ir::{Binary, Op, Word};
use cagen_obligation::{Action, Failure, FailureKind};

const FILLING: &str = "C that fills or copies memory";

pub fn check(session: &mut Session) -> Result<Answer, Trouble> {
    let request = session.request;
    if c::enforced(&request.subject).is_some() {
        return Err(Trouble::Unmodelled("SeaHorn does not check CBMC's function contracts".to_owned()));
    }
    let harness = c::harness(&request.subject);
    let files = session.write_program(&harness)?;
    let options = harness.needs.platform.seahorn().split(' ').chain(["-DSEAHORN"]);
    let arguments: Vec<_> = ["pf"].into_iter().chain(options).chain(files.iter().map(String::as_str)).collect();
    let finished = session.run(&SEAHORN, &arguments)?;
    // It takes a `memset` to fill all memory that may be the same, and warns of that. Clang also makes one of an initialiser.
    let inexact = inexact(&request).or(finished.stderr.contains("due to memset").then_some(FILLING));
    if finished.says(|line| line == "sat") {
        let unconfirmed =
            "SeaHorn reports a violation, but gives no trace to replay, and it can err where it approximates";
        let trouble =
            if inexact.is_none() { Trouble::objection(unconfirmed) } else { Trouble::Failed(unconfirmed.into()) };
        return request.known_violation().ok_or(trouble);
    }
    if !finished.says(|line| line == "unsat") {
        return Err(no_verdict(&SEAHORN, &finished));
    }
    match inexact {
        None => Ok(Answer::Proved { method: "Spacer; cagen's front end excludes the run-time errors".to_owned() }),
        Some(cause) => Err(Trouble::Failed(format!(
            "SeaHorn finds no violation over unbounded integers, which is no proof for {cause}"
        ))),
    }
}

/// What makes SeaHorn's reading of the harness differ from C's.
fn inexact(request: &Request) -> Option<&'static str> {
    let subject = &request.subject;
    let (step, paster) = (&subject.expansion.step, c::paster(subject));
    let terms = &step.terms;
    let is_unsigned = |word: Word| !word.signed && word != Word::BOOL;
    let by_term = |term| match terms.op(term) {
        Op::Var(var) if is_unsigned(terms.word(var)) => Some("unsigned integers"),
        Op::Wrap(..) => Some("arithmetic that wraps"),
        Op::Binary(Binary::Div | Binary::Rem | Binary::Shl | Binary::Shr, ..) => Some("division and shifts"),
        Op::Binary(Binary::Mul, _, b) if terms.value(b).is_none() => Some("products of variables"),
        Op::Binary(Binary::And | Binary::Or | Binary::Xor, a, b) if !terms.is_bool(a) || !terms.is_bool(b) => {
            Some("bitwise operators")
        }
        _ => None,
    };
    let may_fail =
        |action: &Action| matches!(action, Action::Check { failure: Failure { kind: FailureKind::Code(_), .. }, .. });
    match () {
        _ if request.proof().is_none() && step.actions.iter().any(may_fail) => Some("C that may have run-time errors"),
        _ if paster.mentions("__CPROVER") => Some("annotated C"),
        _ if ["memset", "memcpy", "memmove"].iter().any(|name| paster.mentions(name)) => Some(FILLING),
        _ if paster.mentions("unsigned") || paster.mentions("uint") => Some("unsigned integers"),
        _ => terms.all().find_map(by_term),
    }
}
