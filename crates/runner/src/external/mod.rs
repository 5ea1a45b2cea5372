//! Runs external checkers and reads their answers.
//!
//! A pass needs the line that says so from a process that ended well, and a violation needs a trace that replays.
//! Everything else is `unknown`, and whatever speaks against a proof keeps the run from passing.

mod abc;
mod cbmc;
mod process;
mod replay;
mod seahorn;
mod session;
mod smv;
mod tool;
mod z3;

pub use tool::Tool;

use super::Reason;
use cagen_emit::Subject;
use cagen_engine::{Limits, Outcome, Proof};
use cagen_ir::FoldedTrace;
use cagen_output::PartFiles;
use cagen_source::Diagnostic;
use session::{Session, Trouble};

/// How many steps a bounded checker explores unless told otherwise.
pub const DEFAULT_DEPTH: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Checker {
    Cbmc,
    Seahorn,
    Nuxmv,
    Nusmv,
    Z3,
    Abc,
}

impl Checker {
    pub const ALL: [Checker; 6] =
        [Checker::Cbmc, Checker::Seahorn, Checker::Nuxmv, Checker::Nusmv, Checker::Z3, Checker::Abc];

    /// As `--checker` spells it.
    pub fn name(self) -> &'static str {
        ["cbmc", "seahorn", "nuxmv", "nusmv", "z3", "abc"][self as usize]
    }

    pub fn tool(self) -> &'static Tool {
        [&tool::CBMC, &tool::SEAHORN, &tool::NUXMV, &tool::NUSMV, &tool::Z3, &tool::ABC][self as usize]
    }

    pub fn is_installed(self) -> bool {
        self.tool().find().is_ok()
    }
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub subject: Subject<'a>,
    /// What the built-in checker found on the subject's expansion. A proof is handed on as a certificate to check.
    pub built_in: Option<&'a Outcome>,
    pub depth: usize,
    /// Where the log of a checker that gives no verdict is kept.
    pub part: Option<&'a PartFiles<'a>>,
    pub limits: &'a Limits,
}

impl<'a> Request<'a> {
    fn proof(&self) -> Option<&'a Proof> {
        if let Some(Outcome::Proved(proof)) = self.built_in {
            proof.abstraction.is_none().then_some(proof)
        } else {
            None
        }
    }

    /// The built-in checker's violation, for a checker that reports one without a trace.
    fn known_violation(&self) -> Option<Answer> {
        let &Outcome::Violated { ref trace, gate, shortest } = self.built_in? else { return None };
        Some(Answer::Violated { trace: trace.clone(), gate, shortest })
    }
}

#[derive(Clone, Debug)]
pub enum Answer {
    Proved {
        method: String,
    },
    Bounded {
        depth: usize,
    },
    /// The trace was replayed on the expansion: its last step, and no other, fails `gate`, which is a real violation.
    Violated {
        trace: FoldedTrace,
        gate: usize,
        shortest: bool,
    },
    Unknown(Reason),
}

/// Blocks until the checker answers or the limits end it. No process that it started outlives the call. Fails if the
/// checker contradicts cagen: its trace does not replay, or it refutes a proof.
pub fn check(checker: Checker, request: &Request) -> Result<Answer, String> {
    let mut session = match checker.tool().find().and_then(|_| Session::new(request)) {
        Ok(session) => session,
        Err(error) => return Ok(Answer::Unknown(Reason::Checker(format!("{error:#}")))),
    };
    let answer = match checker {
        Checker::Cbmc => cbmc::check(&mut session),
        Checker::Seahorn => seahorn::check(&mut session),
        Checker::Nuxmv | Checker::Nusmv => smv::check(&mut session, checker),
        Checker::Z3 => z3::check(&mut session),
        Checker::Abc => abc::check(&mut session),
    };
    let with_log = |reason| session.keep_log(checker, reason);
    match answer {
        Ok(answer) => Ok(answer),
        Err(Trouble::Unmodelled(reason)) => Ok(Answer::Unknown(Reason::Checker(reason))),
        Err(Trouble::OutOfTime(reason) | Trouble::Failed(reason)) => {
            Ok(Answer::Unknown(Reason::Checker(with_log(reason))))
        }
        Err(Trouble::Objection(objection)) => {
            Ok(Answer::Unknown(Reason::Objection(Diagnostic { message: with_log(objection.message), ..objection })))
        }
        Err(Trouble::Contradiction(reason)) => Err(with_log(reason)),
    }
}

/// The tools that only some obligations need, beside the checker's own.
pub const HELPERS: [&Tool; 2] = [&tool::GOTO_CC, &tool::GOTO_INSTRUMENT];
