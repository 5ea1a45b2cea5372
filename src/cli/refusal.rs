//! Why a command stopped short of its result.

use super::output;
use cagen_model::Rejected;
use cagen_report::{Message, Results, Status, terminal};
use cagen_runner::threads;
use cagen_source::{Diagnostic, Sources};

#[derive(Debug)]
pub enum Refusal {
    /// Bad usage, bad input, or a file that cannot be written.
    Errors(Vec<Message>),
    Fault(String),
}

impl Refusal {
    pub fn new(text: impl Into<String>) -> Refusal {
        Message::plain(text).into()
    }

    pub fn located(error: &Diagnostic, sources: &Sources) -> Refusal {
        Message::new(error, sources).into()
    }

    /// Runs `work`, with a panic as a fault.
    pub fn catching<T>(work: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
        threads::catching(work).map_err(Refusal::Fault)?
    }

    pub fn add_to(self, results: &mut Results) {
        match self {
            Refusal::Errors(errors) => results.errors.extend(errors),
            Refusal::Fault(text) => results.faults.push(Message::plain(text)),
        }
    }

    /// Prints it on standard error.
    pub fn tell(self) -> Status {
        let mut results = Results::new();
        self.add_to(&mut results);
        results.conclude();
        output::to_stderr(|out| terminal::write_messages(out, &results));
        results.exit_status
    }
}

impl From<Message> for Refusal {
    fn from(error: Message) -> Refusal {
        Refusal::Errors(vec![error])
    }
}

impl From<Rejected> for Refusal {
    fn from(Rejected { sources, errors }: Rejected) -> Refusal {
        Refusal::Errors(errors.iter().map(|error| Message::new(error, &sources)).collect())
    }
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Refusal {
        Message::from(error).into()
    }
}
