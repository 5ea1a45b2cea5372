//! Why a check failed, as a message that points into the model.

use super::{Message, remove_repeats};
use cagen_model::Model;
use cagen_obligation::{Failure, Replay};
use cagen_source::Diagnostic;

/// An explanation points at no more than this many places.
const PLACES: usize = 6;

/// The failure, pointing at the places that explain it in the last step of the `run`.
pub fn cause(model: &Model, failure: &Failure, run: &Replay) -> Message {
    let values = run.all_values();
    let applying = failure.suspects.iter().filter(|suspect| values.holds(suspect.applies));
    let mut related: Vec<_> = applying.map(|suspect| (suspect.span, suspect.label.text(model))).collect();
    remove_repeats(&mut related);
    related.truncate(PLACES);
    let span = related.is_empty().then_some(failure.span);
    Message::new(&Diagnostic { span, related, ..Diagnostic::unlocated(&failure.message) }, &model.sources)
}
