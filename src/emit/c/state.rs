//! How a program's `main` gets at what a body keeps in C, and at the globals that its environment sets.
//!
//! Each such value has a *mirror*, a global of ours, since `main` cannot name the user's variables. `main` fills the
//! mirrors from its registers before a call and reads them afterwards. Beside the user's C, assignments move values
//! between the mirrors and the real variables.

use super::errors::Analysis;
use super::expression::storage;
use crate::cfront::{BodyId, Lvalue, Origin, Scope, Shown};
use crate::ir::Word;
use crate::model::Model;

pub struct Mirror {
    pub name: String,
    pub word: Word,
    /// Absent if C has no name for the value. Cagen's front end then works out what the body leaves in it.
    pub place: Option<Lvalue>,
    /// As a trace shows it, if it does.
    pub shown: Option<String>,
}

impl Mirror {
    /// Whether the mirror and the C can be kept equal.
    pub fn is_reachable(&self) -> bool {
        self.place.is_some()
    }
}

pub struct Mirrors {
    /// For the cells of the body's state.
    pub cells: Vec<Mirror>,
    /// For what is set from outside before each step.
    pub settings: Vec<Mirror>,
}

/// One movement of values between the mirrors and the C.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    /// Before the first step, asserts that the C starts as cagen takes it to.
    Compare,
    Load,
    Set,
    Store,
}

impl Transfer {
    pub const ALL: [Transfer; 4] = [Transfer::Compare, Transfer::Load, Transfer::Set, Transfer::Store];

    pub fn name(self) -> &'static str {
        ["compare", "load", "set", "store"][self as usize]
    }
}

impl Mirrors {
    /// Their names start with `stem`. A checker makes `volatile` reads arbitrary by itself, but a compiled program has
    /// to set such objects, which `sets_volatiles` asks for.
    pub fn of(model: &Model, body: BodyId, analysis: &Analysis, stem: &str, sets_volatiles: bool) -> Mirrors {
        let cells = model.program.state(body).cells.iter().enumerate().map(|(index, cell)| Mirror {
            name: format!("{stem}_cell{index}"),
            word: cell.word,
            place: cell.lvalue.clone(),
            shown: (cell.shown != Shown::Hidden && cell.lvalue.is_some()).then(|| cell.name.clone()),
        });
        let (mut settings, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        for (origin, word) in analysis.choices() {
            let place = match origin {
                Origin::Environment(Some(place)) => place,
                Origin::Volatile(Some(place)) if sets_volatiles => place,
                _ => continue,
            };
            if seen.insert((&place.text, place.unit())) {
                let (name, shown) = (format!("{stem}_outside{}", settings.len()), Some(place.text.clone()));
                settings.push(Mirror { name, word, place: Some(place.clone()), shown });
            }
        }
        Mirrors { cells: cells.collect(), settings }
    }

    pub fn all(&self) -> impl Iterator<Item = &Mirror> {
        self.cells.iter().chain(&self.settings)
    }

    /// The statements of a transfer that have to stand in `scope`.
    pub fn statements(&self, transfer: Transfer, scope: Scope, model: &Model) -> Vec<String> {
        let mirrors = if transfer == Transfer::Set { &self.settings } else { &self.cells };
        let statement = |mirror: &Mirror| {
            let (name, text) = (&mirror.name, &mirror.place.as_ref().filter(|place| place.scope == scope)?.text);
            Some(match transfer {
                Transfer::Compare => {
                    let what = super::string(&format!("{text} starts with the value that cagen takes"));
                    format!("__CPROVER_assert(({}){text} == {name}, {what});", plain_type(model, mirror.word))
                }
                // A calibration constant is `const volatile`.
                Transfer::Set if !text.contains('.') => {
                    format!("*(volatile {} *)&{text} = {name};", plain_type(model, mirror.word))
                }
                Transfer::Load | Transfer::Set => format!("{text} = {name};"),
                Transfer::Store => format!("{name} = {text};"),
            })
        };
        mirrors.iter().filter_map(statement).collect()
    }
}

impl Lvalue {
    /// The index of its source file; none for the model's own C.
    pub(super) fn unit(&self) -> Option<usize> {
        if let Scope::Unit(unit) = self.scope { Some(unit) } else { None }
    }
}

/// A type for the word that needs no header, and whose name the user's C cannot have changed.
pub fn plain_type(model: &Model, word: Word) -> &'static str {
    let exact = storage(word).and_then(|stored| model.target.model.exact(stored));
    exact.map_or(if word == Word::BOOL { "_Bool" } else { "__int128" }, |ty| ty.spelling())
}
