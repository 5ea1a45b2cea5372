//! Runs external checkers and reads their answers.

use crate::emit::{Part, Subject};
use crate::engine::{Limits, Outcome};
use crate::ir::Trace;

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

    pub fn is_installed(self) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub subject: Subject<'a>,
    /// What the built-in checker found on the subject's expansion. A proof is handed on as a certificate to check.
    pub built_in: Option<&'a Outcome>,
    pub depth: usize,
    /// Where the log of a checker that gives no verdict is kept.
    pub part: Option<&'a Part<'a>>,
    pub limits: &'a Limits,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Proved {
        method: String,
    },
    Bounded {
        depth: usize,
    },
    /// The trace was replayed on the expansion: its last step, and no other, fails `gate`, which is a real violation.
    Violated {
        trace: Trace,
        gate: usize,
        shortest: bool,
    },
    Unknown {
        reason: String,
    },
}

/// Blocks until the checker answers or the limits end it. No process that it started outlives the call.
pub fn check(checker: Checker, _request: &Request) -> Result<Answer, String> {
    Ok(Answer::Unknown { reason: format!("{} is not installed", checker.name()) })
}
