//! What a checker has to be told to run a harness.

use super::errors::Analysis;
use super::platform::Platform;
use super::user::Paster;
use cagen_cfront::{Origin, Scope};
use cagen_model::Model;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::fmt::Display;

/// Makes the harness's loop end after so many steps.
pub const STEPS_MACRO: &str = "CAGEN_STEPS";

/// CBMC 6 makes these checks by default and CBMC 5 only on request. Unwinding assertions keep a bound that is too
/// small from cutting a loop short unnoticed. MiniSat's preprocessor costs more than it saves on these programs.
pub const CBMC_OPTIONS: &str = "--bounds-check --pointer-check --div-by-zero-check --signed-overflow-check \
    --undefined-shift-check --unwinding-assertions --object-bits 12 --no-sat-preprocessor";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Needs {
    /// A bound that lets CBMC run every loop of the user's to its end.
    pub unwind: u32,
    /// How often the loop of `main` runs; none if [`STEPS_MACRO`] says so.
    pub rounds: Option<usize>,
    /// The options with which `goto-instrument` applies the C's annotations; empty if there are none.
    pub instrument: Vec<String>,
    /// Those with which it makes reads of `volatile` objects arbitrary.
    pub volatiles: Vec<String>,
    /// The other files of the program.
    pub companions: Vec<String>,
    pub platform: Platform,
    /// CBMC's short enums are signed where gcc's are not, so they agree only on the listed values.
    pub checks_enums: bool,
    /// CBMC may find failures that the C does not have.
    pub is_approximate: bool,
}

impl Needs {
    pub(super) fn new<'a>(
        model: &Model,
        paster: &Paster,
        analyses: impl Iterator<Item = &'a Analysis<'a>> + Clone,
        rounds: Option<usize>,
        instrument: Vec<String>,
    ) -> Needs {
        let origins = || analyses.clone().flat_map(Analysis::choices).map(|(origin, _)| origin);
        let platform = Platform::of(&model.target);
        Needs {
            unwind: analyses.clone().map(|analysis| analysis.iterations).max().unwrap_or(0) + 2,
            rounds,
            volatiles: volatiles(origins(), paster),
            companions: Vec::new(),
            // A certificate starts from any state, and only confirms a proof.
            checks_enums: model.target.model.short_enums && paster.mentions("enum") && rounds.is_none(),
            is_approximate: !instrument.is_empty()
                || !platform.is_pc()
                || origins().next().is_some()
                || paster.mentions("math.h"),
            instrument,
            platform,
        }
    }

    /// CBMC's options beside [`CBMC_OPTIONS`]. `main` is the bound for the loop of `main`: one more than its rounds.
    pub fn options(&self, main: impl Display) -> String {
        // This loop of the instrumentation runs once for each target of an `assigns` clause.
        let library = ",__CPROVER_contracts_write_set_check_assigns_clause_inclusion.0:1000";
        let library = if self.instrument.is_empty() { "" } else { library };
        let enums = if self.checks_enums { " --enum-range-check" } else { "" };
        let options =
            format!("{}{enums} --unwindset main.0:{main}{library} --unwind {}", self.platform.cbmc, self.unwind);
        options.trim_start().to_owned()
    }

    /// The options for each run of `goto-instrument`, in order.
    pub fn passes(&self) -> impl Iterator<Item = &Vec<String>> {
        [&self.volatiles, &self.instrument].into_iter().filter(|options| !options.is_empty())
    }
}

/// Naming the objects spares those that are the reactor's own state. That works only for a scalar that is read by name.
fn volatiles<'a>(origins: impl Iterator<Item = &'a Origin>, paster: &Paster) -> Vec<String> {
    let read =
        origins.filter_map(|origin| if let Origin::Volatile(place) = origin { Some(place.as_ref()) } else { None });
    let names = read
        .map(|place| place.filter(|it| matches!(it.scope, Scope::Shared | Scope::Unit(_))).map(|it| it.text.as_str()));
    let is_plain = |name: &&str| {
        !name.contains(['.', '[']) && ["&", "& ", "&("].iter().all(|sign| !paster.mentions(&format!("{sign}{name}")))
    };
    match names.sorted_unstable().dedup().map(|name| name.filter(is_plain)).collect::<Option<Vec<_>>>() {
        Some(names) => {
            names.into_iter().flat_map(|name| ["--nondet-volatile-variable", name]).map(str::to_owned).collect()
        }
        None => vec!["--nondet-volatile".to_owned()],
    }
}
