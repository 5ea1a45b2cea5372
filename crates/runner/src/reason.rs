//! Why an obligation has no verdict, and how that is put to the user.

use super::Budget;
use cagen_engine::Stop;
use cagen_obligation::Undecided;
use cagen_source::Diagnostic;

#[derive(Clone, Debug)]
pub enum Reason {
    /// Cagen's own work came to a limit, or to C that it does not model.
    Undecided(Undecided),
    /// No checker found a violation, but the obligation may be vacuous.
    VacuityOpen(Undecided),
    /// What an external checker did in place of answering.
    Checker(String),
    /// What an external checker has found against a proof, short of a violation that replays. It outweighs any proof.
    Objection(Diagnostic),
    /// It is proved, but the user demands a certified proof.
    Uncertified(Obstruction),
}

/// What keeps the kernel from certifying a proof.
#[derive(Clone, Copy, Debug)]
pub enum Obstruction {
    /// Only an external checker has a proof.
    NoProof,
    BadAnswer,
    Abstracted,
    Stopped(Stop),
}

impl From<Stop> for Reason {
    fn from(stop: Stop) -> Reason {
        Reason::Undecided(stop.into())
    }
}

impl Reason {
    pub fn stop(&self) -> Option<Stop> {
        match *self {
            Reason::Undecided(Undecided::Stopped(stop)) | Reason::VacuityOpen(Undecided::Stopped(stop)) => Some(stop),
            Reason::Uncertified(Obstruction::Stopped(stop)) => Some(stop),
            _ => None,
        }
    }

    pub fn describe(&self, budget: &Budget) -> Diagnostic {
        let cause = |undecided: &Undecided| match undecided {
            Undecided::Stopped(stop) => Diagnostic::unlocated(budget.describe(*stop)),
            Undecided::Obstacle(failure) => Diagnostic::error(failure.span, &failure.message),
        };
        match self {
            Reason::Undecided(undecided) | Reason::VacuityOpen(undecided @ Undecided::Stopped(Stop::Cancelled)) => {
                cause(undecided)
            }
            Reason::VacuityOpen(undecided) => {
                let cause = cause(undecided);
                let message = format!("it is open whether any run keeps the assumptions: {}", cause.message);
                Diagnostic { message, ..cause }
            }
            Reason::Checker(text) => Diagnostic::unlocated(text),
            Reason::Objection(objection) => objection.clone(),
            Reason::Uncertified(Obstruction::NoProof) => {
                Diagnostic::unlocated("it is proved by an external checker only, whose proof the kernel cannot certify")
            }
            Reason::Uncertified(Obstruction::BadAnswer) => Diagnostic::unlocated(
                "a proof was found, but not certified: the kernel rejects the SAT solver's answer",
            ),
            Reason::Uncertified(Obstruction::Abstracted) => Diagnostic::unlocated(
                "a proof was found, but not certified: it leaves out the cells of a buffer, which the kernel cannot",
            ),
            Reason::Uncertified(Obstruction::Stopped(stop)) => {
                Diagnostic::unlocated(format!("a proof was found, but not certified: {}", budget.describe(*stop)))
            }
        }
    }
}

impl Budget {
    /// The limit that was reached, with the option that sets it.
    pub fn describe(&self, stop: Stop) -> String {
        match stop {
            Stop::Cancelled => "the run was interrupted".to_owned(),
            Stop::Memory => format!("{stop} (--memory {}M)", self.memory.bytes().unwrap_or_default() >> 20),
            Stop::Deadline => format!("{stop} (--timeout {})", self.timeout.as_secs_f64()),
            Stop::Effort | Stop::Exhausted => stop.to_string(),
        }
    }
}
