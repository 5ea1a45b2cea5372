//! What a run found, as plain data. This is the JSON format, and every other format is drawn from it.

use super::{
    Assumption, Configuration, Message, OtherFailure, Place, Progress, Recording, Requirement, SourceDigest, Work,
};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Goes up when a field is removed or changes its meaning.
pub const FORMAT_VERSION: u32 = 1;

pub(super) const NOTHING_VERIFIED: &str = "There is no obligation, so nothing was verified";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Results {
    pub format_version: u32,
    pub cagen_version: String,
    pub exit_status: Status,
    /// The models, as the command line names them.
    pub files: Vec<String>,
    /// Stands for the models' text and the options that change their obligations. Only equal ones are merged.
    pub fingerprint: String,
    #[serde(default)]
    pub sources: Vec<SourceDigest>,
    #[serde(default)]
    pub configuration: Configuration,
    /// The targets that the models' C is verified for; none if they have no C.
    #[serde(default)]
    pub targets: Vec<String>,
    /// The default targets that the code refuses.
    #[serde(default)]
    pub targets_left_out: Vec<Message>,
    pub obligations: Vec<Finding>,
    /// The obligations that are left to other parts of the job.
    pub skipped: Vec<String>,
    /// The obligations that `--only` keeps out of all the shards of the job.
    pub excluded: Vec<String>,
    /// The reactors that no obligation covers. Only results of earlier releases have any.
    pub uncovered: Vec<String>,
    /// The `extern` reactors and the C functions without a body, whose contracts are taken on trust.
    pub assumed: Vec<String>,
    pub warnings: Vec<Message>,
    /// The searches for a warning that gave up although they had their full effort.
    #[serde(default)]
    pub unsettled: Vec<Message>,
    /// The contracts for which a quick search for a warning gave up, which `lint` may finish.
    #[serde(default)]
    pub skimmed: Vec<String>,
    pub deny_warnings: bool,
    /// Bad usage, bad input and files that could not be written.
    pub errors: Vec<Message>,
    /// Faults of cagen itself, and checkers that contradict each other.
    pub faults: Vec<Message>,
    /// `--checker none`: no verdict was asked for, so `unknown` does not count against the exit status.
    pub write_only: bool,
    pub interrupted: bool,
    pub seconds: f64,
}

/// The exit status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "u8", try_from = "u8")]
pub enum Status {
    #[default]
    Success = 0,
    Violated = 1,
    BadInput = 2,
    Undecided = 3,
    Fault = 4,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Proved,
    Violated,
    Vacuous,
    Bounded,
    Unknown,
}

/// The result for one obligation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub name: String,
    pub verdict: Verdict,
    /// Those that have this verdict, for this reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
    /// The other targets, on which the C means something else.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub elsewhere: Vec<Elsewhere>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<Assumption>,
    /// When proved: whether the kernel has checked the proof.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certified: Option<bool>,
    /// The length of the counterexample or of the witness.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<usize>,
    /// When bounded: no run of up to this many steps is a violation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub depth: Option<usize>,
    /// Why the verdict is not `proved`, with the places to look at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Message>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    pub seconds: f64,
    pub about: About,
    /// When proved: what it relies on, directly or not, that these results do not prove.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unproved_below: Vec<String>,
    pub checkers: Vec<CheckerAnswer>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
    /// For a proved `cover`: a run that gets there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub witness: Option<Witness>,
    #[serde(default)]
    pub requirements: Vec<Requirement>,
    /// Beside that of the counterexample.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_failures: Vec<OtherFailure>,
    /// When unknown because the built-in checker came to a limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub progress: Option<Progress>,
    /// With `--stats`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stats: Vec<Work>,
}

/// The verdict on one more target.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Elsewhere {
    pub target: String,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<usize>,
}

/// What an obligation claims.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct About {
    /// Its place among all the obligations of the job, from 0.
    pub number: usize,
    pub kind: Kind,
    /// An index into [`Results::files`].
    pub model: usize,
    /// The reactor, contract or C function that the claim is about.
    pub subject: String,
    /// The contract to be established, where there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contract: Option<String>,
    /// The variants and version, where they make a difference.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub configuration: String,
    pub place: Place,
    /// The obligations directly below this one, whose claims its proof takes for granted.
    pub relies_on: Vec<String>,
    /// What the names of its files in the output folder start with.
    pub stem: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Implementation,
    Refinement,
    Composition,
    Monolithic,
    Function,
    Temporal,
    Cover,
    Noninterference,
    Realisability,
    #[serde(rename = "no-errors")]
    NoErrors,
}

/// What one checker said.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckerAnswer {
    pub checker: String,
    pub verdict: Verdict,
    /// The proof method, the trace's length, the depth, or why there is no answer.
    pub detail: String,
    /// The proof or trace comes from an earlier run, and was checked again.
    pub cached: bool,
    pub seconds: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counterexample {
    pub failure: Broken,
    /// The dotted path of the instance whose C has a run-time error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
    /// No shorter trace exists.
    pub shortest: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blame: Option<Blame>,
    /// The trace in other forms, relative to the output folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    #[serde(with = "super::decimals")]
    pub trace: Recording,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Witness {
    /// The trace in other forms, relative to the output folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    #[serde(with = "super::decimals")]
    pub trace: Recording,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Broken {
    Guarantee,
    Assumption,
    Property,
    RunTimeError,
}

/// What the real code does on the inputs of a trace that was found with contracts in its place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blame {
    pub culprit: Culprit,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Culprit {
    /// The code fails too.
    Code,
    /// The code does not fail on these inputs: contracts or loop invariants allow more than it does.
    Contracts,
    Unclear,
}

impl Results {
    pub fn new() -> Results {
        Results {
            format_version: FORMAT_VERSION,
            cagen_version: env!("CARGO_PKG_VERSION").into(),
            ..Results::default()
        }
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.obligations.iter().filter(|finding| finding.verdict == verdict).count()
    }

    /// Leaves out those about a place that has a warning already, which names the deeper cause.
    pub fn add_warnings(&mut self, mut warnings: Vec<Message>) {
        let warned: FxHashSet<_> = self.warnings.iter().filter_map(Message::place).collect();
        warnings.retain(|warning| warning.place().is_none_or(|place| !warned.contains(place)));
        super::remove_repeats(&mut warnings);
        self.warnings.append(&mut warnings);
    }

    /// Works out the fields that follow from the others.
    pub fn conclude(&mut self) {
        self.note_unproved_below();
        super::requirement::withdraw_leaning(&mut self.obligations);
        self.exit_status = if !self.faults.is_empty() {
            Status::Fault
        } else if !self.errors.is_empty() {
            Status::BadInput
        } else if self.count(Verdict::Violated) > 0 || (self.deny_warnings && !self.warnings.is_empty()) {
            Status::Violated
        } else if (self.count(Verdict::Proved) < self.obligations.len() && !self.write_only)
            || self.interrupted
            || self.verified_nothing()
            || !self.failing_questions().is_empty()
        {
            Status::Undecided
        } else {
            Status::Success
        };
    }

    /// They come from `verify`, and not from `lint` or from a refusal.
    fn is_verification(&self) -> bool {
        !self.fingerprint.is_empty()
    }

    /// Verdicts were asked for, and the whole job has no obligation. An empty shard of a larger job does not count.
    pub fn verified_nothing(&self) -> bool {
        let is_empty = self.obligations.is_empty() && self.skipped.is_empty() && self.excluded.is_empty();
        self.is_verification() && is_empty && !self.write_only
    }

    /// The unsettled searches, if the run is meant to show that there are no warnings.
    pub fn failing_questions(&self) -> &[Message] {
        if self.deny_warnings || !self.is_verification() { &self.unsettled } else { &[] }
    }

    /// Climbs from each obligation that is not proved, so that a run in which all hold costs nothing.
    fn note_unproved_below(&mut self) {
        let mut users: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (index, finding) in self.obligations.iter().enumerate() {
            finding.about.relies_on.iter().for_each(|below| users.entry(below).or_default().push(index));
        }
        let failed = self.obligations.iter().filter(|it| it.verdict != Verdict::Proved).map(|it| &it.name);
        let mut unproved = vec![Vec::new(); self.obligations.len()];
        for open in failed.chain(&self.skipped).chain(&self.excluded) {
            let (mut pending, mut seen) = (vec![open.as_str()], FxHashSet::default());
            while let Some(name) = pending.pop() {
                for &user in users.get(name).into_iter().flatten().filter(|&&user| seen.insert(user)) {
                    let Finding { name, verdict, .. } = &self.obligations[user];
                    pending.push(name);
                    unproved[user].extend((*verdict == Verdict::Proved).then(|| open.clone()));
                }
            }
        }
        self.obligations.iter_mut().zip(unproved).for_each(|(finding, below)| finding.unproved_below = below);
    }
}

impl Finding {
    pub fn unknown(name: String, about: About, reason: impl Into<String>) -> Finding {
        Finding {
            name,
            verdict: Verdict::Unknown,
            targets: Vec::new(),
            elsewhere: Vec::new(),
            assumptions: Vec::new(),
            certified: None,
            steps: None,
            depth: None,
            reason: Some(Message::plain(reason)),
            notes: Vec::new(),
            seconds: 0.0,
            about,
            unproved_below: Vec::new(),
            checkers: Vec::new(),
            counterexample: None,
            witness: None,
            requirements: Vec::new(),
            other_failures: Vec::new(),
            progress: None,
            stats: Vec::new(),
        }
    }
}

impl Verdict {
    pub const ALL: [Verdict; 5] =
        [Verdict::Proved, Verdict::Violated, Verdict::Vacuous, Verdict::Bounded, Verdict::Unknown];

    pub fn name(self) -> &'static str {
        match self {
            Verdict::Proved => "proved",
            Verdict::Violated => "violated",
            Verdict::Vacuous => "vacuous",
            Verdict::Bounded => "bounded",
            Verdict::Unknown => "unknown",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl From<Status> for u8 {
    fn from(status: Status) -> u8 {
        status as u8
    }
}

impl TryFrom<u8> for Status {
    type Error = String;

    fn try_from(code: u8) -> Result<Status, String> {
        let all = [Status::Success, Status::Violated, Status::BadInput, Status::Undecided, Status::Fault];
        all.into_iter().find(|&status| status as u8 == code).ok_or_else(|| format!("{code} is no exit status"))
    }
}
