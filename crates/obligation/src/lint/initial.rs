//! Modes that are initial by accident. Without an `initial` line, every mode whose name starts in lower case is initial,
//! and a run may then start in whichever of them suits the code.

use super::Linter;
use cagen_source::Diagnostic;

/// Of the further modes that are initial by accident.
const MAX_SHOWN: usize = 4;

impl Linter<'_> {
    /// `successors` is by mode.
    pub(super) fn accidental_starts(&self, successors: &[Vec<usize>]) -> Option<Diagnostic> {
        let modes = &self.contract.modes;
        let initial: Vec<usize> = (0..modes.len()).filter(|&mode| modes[mode].initial).collect();
        if self.contract.lists_initial_modes {
            return None;
        }
        // Of modes that lead to each other, the first to be mentioned is the one that was meant.
        let mut meant = not_reached_from_earlier(successors, initial.iter().copied());
        meant = not_reached_from_earlier(successors, meant.into_iter().rev());
        meant.reverse();
        let mut accidental = initial.iter().filter(|mode| meant.binary_search(mode).is_err()).map(|&mode| &modes[mode]);
        let first = accidental.next()?;
        let message = format!(
            "`{}` can start in the mode `{}` just because that name is in lower case, though another initial mode leads to it",
            self.contract.name, first.name
        );
        let meant: Vec<&str> = meant.iter().map(|&mode| modes[mode].name.as_str()).collect();
        let help = format!("list the modes that it starts in, as in `initial {}`", meant.join(", "));
        let warning = Diagnostic::warning(first.span, message).with_help(help);
        Some(accidental.take(MAX_SHOWN).fold(warning, |it, mode| it.with_related(mode.span, "this is initial too")))
    }
}

fn not_reached_from_earlier(successors: &[Vec<usize>], modes: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut reached = vec![false; successors.len()];
    modes.filter(|&mode| mark_reachable(successors, mode, &mut reached)).collect()
}

/// Marks `start` and the modes that it leads to. False if it was marked already.
pub(super) fn mark_reachable(successors: &[Vec<usize>], start: usize, marked: &mut [bool]) -> bool {
    let is_new = !std::mem::replace(&mut marked[start], true);
    let mut pending = Vec::from_iter(is_new.then_some(start));
    while let Some(mode) = pending.pop() {
        pending.extend(successors[mode].iter().filter(|&&next| !std::mem::replace(&mut marked[next], true)));
    }
    is_new
}
