//! Any text is a model or is rejected with messages that can be shown. A model's obligations can be lowered.

#![no_main]

use cagen_obligation::{Scope, plan};
use cagen_report::Message;
use cagen_runner::threads::with_large_stack;
use cagen_source::Sources;
use std::path::Path;

const LOWERED: usize = 8;

libfuzzer_sys::fuzz_target!(|text: &str| {
    // An include could name any file on this machine.
    if !text.contains("include") {
        with_large_stack(|| read(text));
    }
});

fn read(text: &str) {
    let mut sources = Sources::default();
    let root = sources.add(Path::new("model.sys"), text);
    match cagen_model::load_source(sources, root, &Default::default()) {
        Err(rejected) => {
            assert!(!rejected.errors.is_empty());
            rejected
                .errors
                .iter()
                .for_each(|error| drop(Message::new(error, &rejected.sources).render(error.severity)));
        }
        Ok(model) => {
            let obligations = plan(&model, &Scope::default()).map(|plan| plan.obligations).unwrap_or_default();
            for obligation in obligations.iter().take(LOWERED) {
                obligation.lower(&model).expand(&model.program, &obligation.loop_bounds());
            }
        }
    }
}
