//! The example run of a warning: a counterexample to the one check that was put into a step, told in a few lines.

use crate::{Replay, Step, Undecided, Violation, find_violation};
use cagen_cfront::LoopBounds;
use cagen_declaration::Role;
use cagen_engine::Limits;
use cagen_ir::Term;
use cagen_model::Model;

const SHOWN_STEPS: usize = 5;
const SHOWN_VALUES: usize = 10;

pub struct Witness {
    pub story: String,
    /// By transition: it is taken in some step.
    pub taken: Vec<bool>,
    /// By term of the step: it is true at the end.
    last: Vec<bool>,
}

impl Witness {
    pub fn ends_with(&self, term: Term) -> bool {
        self.last[term.index()]
    }
}

pub fn search(model: &Model, step: &Step, limits: &Limits) -> Result<Option<Witness>, Undecided> {
    let Some(Violation { expansion, trace, .. }) = find_violation(model, step, LoopBounds::default(), limits)? else {
        return Ok(None);
    };
    let (view, mut replay) = (&step.monitors[0], expansion.replay());
    let (mut story, mut taken) = ("for example".to_owned(), vec![false; view.taken.len()]);
    let mut player = trace.player();
    while let Some(row) = player.next_row(replay.run()) {
        replay.step(&row.inputs);
        taken.iter_mut().zip(&view.taken).for_each(|(ever, &now)| *ever |= replay.holds(now));
        let remaining = trace.length() - row.step;
        if remaining < SHOWN_STEPS {
            story += &format!("\nstep {} {}", row.step, describe(model, step, &replay, remaining > 0));
        }
    }
    let last = replay.all_values();
    Ok(Some(Witness { story, taken, last: step.terms.all().map(|term| last.holds(term)).collect() }))
}

fn describe(model: &Model, step: &Step, values: &Replay, with_outputs: bool) -> String {
    let view = &step.monitors[0];
    let modes = model.contract(view.contract).modes.iter().zip(&view.active_before);
    let modes: Vec<&str> =
        modes.filter(|(_, active)| values.holds(**active)).map(|(mode, _)| &*mode.name).take(SHOWN_VALUES).collect();
    let signals = step.signals.iter().filter(|signal| with_outputs || signal.role == Role::Input);
    let signals = signals.filter(|signal| values.knows(signal.value)).take(SHOWN_VALUES);
    let signals: Vec<String> =
        signals.map(|signal| format!("{} = {}", signal.name, signal.ty.show(values.value(signal.value)))).collect();
    format!("in {}{}{}", modes.join(" and "), if signals.is_empty() { "" } else { ": " }, signals.join(", "))
}
