//! How a program's `main` gets at what a body keeps in C, and at the globals that its environment sets.
//!
//! Each such value has a *mirror*, a global of ours, since `main` cannot name the user's variables. `main` fills the
//! mirrors from its registers before a call and reads them afterwards. Beside the user's C, assignments move values
//! between the mirrors and the real variables.

use super::Purpose;
use super::errors::Analysis;
use super::expression::storage;
use super::float;
use super::platform::is_pc;
use cagen_cfront::{BodyId, Lvalue, Origin, Scope, Shown, StateCell};
use cagen_ir::{Format, Range, Word};
use cagen_model::Model;

pub struct Mirror {
    pub name: String,
    pub word: Word,
    /// Of a float, whose ordinal the mirror holds.
    pub format: Option<Format>,
    /// Absent if C has no name for the value. Cagen's front end then works out what the body leaves in it.
    pub place: Option<Lvalue>,
    /// It stands for no variable, but says whether the first step has run.
    is_started: bool,
    /// As a trace shows it, if it does.
    pub shown: Option<String>,
}

impl Mirror {
    /// Whether the mirror and the C can be kept equal.
    pub fn is_reachable(&self) -> bool {
        self.place.is_some() || self.is_started
    }
}

pub struct Mirrors {
    /// For the cells of the body's state.
    pub cells: Vec<Mirror>,
    /// For what is set from outside before each step.
    pub settings: Vec<Mirror>,
    /// The settings come from a trace, and not from a checker.
    pub is_scripted: bool,
}

/// One movement of values between the mirrors and the C.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    /// Before the first step, asserts that the C starts as cagen takes it to.
    Compare,
    Load,
    Set,
    Store,
    /// Asserts that the mirrors, which may be narrower than the variables, have room for the values.
    Bound,
}

impl Transfer {
    pub const ALL: [Transfer; 5] = [Transfer::Compare, Transfer::Load, Transfer::Set, Transfer::Store, Transfer::Bound];

    pub fn name(self) -> &'static str {
        ["compare", "load", "set", "store", "bound"][self as usize]
    }
}

impl Mirrors {
    /// Their names start with `stem`. A checker makes `volatile` reads arbitrary by itself, but a compiled program has
    /// to set such objects, so they are among its settings.
    pub fn of(model: &Model, body: BodyId, analysis: &Analysis, stem: &str, purpose: Purpose) -> Mirrors {
        let is_scripted = matches!(purpose, Purpose::Reproducer(_));
        let is_for_cbmc = matches!(purpose, Purpose::Certificate(_));
        let state = model.program.state(body);
        let cells = state.cells.iter().enumerate().map(|(index, cell)| Mirror {
            name: format!("{stem}_cell{index}"),
            word: cell.word,
            format: Format::of_bits(cell.word.bits).filter(|_| cell.shown == Shown::Float),
            place: cell.lvalue.clone().or_else(|| is_for_cbmc.then(|| in_cbmc(model, cell))?),
            is_started: index == 0 && state.settled.is_some(),
            shown: (cell.shown != Shown::Hidden && cell.lvalue.is_some()).then(|| cell.name.clone()),
        });
        let (mut settings, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        for (origin, ty) in analysis.choices() {
            let place = match origin {
                Origin::Environment(Some(place)) => place,
                // On the chip itself, this would write to the real hardware.
                Origin::Volatile(Some(place)) if place.scope == Scope::Device && !is_pc(&model.target) => continue,
                Origin::Volatile(Some(place)) if is_scripted => place,
                _ => continue,
            };
            if seen.insert((&place.text, place.unit())) {
                let (name, shown) = (format!("{stem}_outside{}", settings.len()), Some(place.text.clone()));
                settings.push(Mirror {
                    name,
                    word: ty.word(),
                    format: ty.format(),
                    place: Some(place.clone()),
                    is_started: false,
                    shown,
                });
            }
        }
        Mirrors { cells: cells.collect(), settings, is_scripted }
    }

    /// Those that are variables of the program.
    pub fn all(&self) -> impl Iterator<Item = &Mirror> {
        self.cells.iter().chain(self.settings.iter().filter(|_| self.is_scripted))
    }

    /// The mirror that says whether the first step has run, if that sets things up.
    pub fn started(&self) -> Option<&Mirror> {
        self.cells.first().filter(|mirror| mirror.is_started)
    }

    /// The statements of a transfer that have to stand in `scope`.
    pub fn statements(&self, transfer: Transfer, scope: Scope, model: &Model) -> Vec<String> {
        let mirrors = if transfer == Transfer::Set { &self.settings } else { &self.cells };
        let statement = |mirror: &Mirror| {
            let is_here = |it: &&Lvalue| it.scope == scope || (it.scope, scope) == (Scope::Device, Scope::Shared);
            let (name, text) = (&mirror.name, &mirror.place.as_ref().filter(is_here)?.text);
            let (own, users) = (float::ordinal(mirror.format, text), float::real(mirror.format, name));
            let (ty, Range { lo, hi }) =
                (mirror.format.map_or(plain_type(model, mirror.word), Format::name), mirror.word.range());
            let assert =
                |holds, what| format!("__CPROVER_assert({holds}, {});", super::string(&format!("{text} {what}")));
            Some(match transfer {
                Transfer::Compare => assert(format!("{own} == {name}"), "starts with the value that cagen takes"),
                Transfer::Bound if mirror.word.bits >= 64 || mirror.format.is_some() => return None,
                Transfer::Bound => assert(
                    format!("{lo}LL <= (long long){text} && (long long){text} <= {hi}LL"),
                    "stays in the range that cagen takes",
                ),
                Transfer::Set if !self.is_scripted => {
                    format!("{{ {ty} nondet_{name}(void); {text} = nondet_{name}(); }}")
                }
                // A calibration constant is `const volatile`.
                Transfer::Set if !text.contains('.') => format!("*(volatile {ty} *)&{text} = {users};"),
                Transfer::Load | Transfer::Set => format!("{text} = {users};"),
                Transfer::Store => format!("{name} = {own};"),
            })
        };
        mirrors.iter().filter_map(statement).collect()
    }
}

/// CBMC has a name of its own for a `static` local, which numbers the blocks around it. Only the outermost is known here.
fn in_cbmc(model: &Model, cell: &StateCell) -> Option<Lvalue> {
    let (root, indices) = cell.name.split_at(cell.name.find('[').unwrap_or(cell.name.len()));
    let (function, name) = root.split_once("::").filter(|_| !indices.contains('('))?;
    let (unit, before) = model.program.static_local(root)?;
    let [opened, closed] = ['{', '}'].map(|brace| model.sources.text(before).matches(brace).count());
    let text = format!("(__CPROVER_ID \"{function}::1::{name}\"){indices}");
    (opened == closed + 1).then_some(Lvalue { text, scope: unit.map_or(Scope::Shared, Scope::Unit) })
}

/// A type for the word that needs no header, and whose name the user's C cannot have changed.
pub fn plain_type(model: &Model, word: Word) -> &'static str {
    let exact = storage(word).and_then(|stored| model.target.model.exact(stored));
    exact.map_or(if word == Word::BOOL { "_Bool" } else { "__int128" }, |ty| ty.spelling())
}
