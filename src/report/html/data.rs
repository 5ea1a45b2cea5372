//! What the page's script is told.

use crate::draw::Subject;
use crate::model::{ContractId, Model, ReactorId};
use crate::report::{About, Counterexample, Finding, Kind, Message, Results, Verdict, terminal};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::io;

/// The page of an obligation without a trace draws the contracts of at most this many kinds of instance.
const INSTANCE_AUTOMATA: usize = 8;

#[derive(Serialize)]
pub struct Page<'a> {
    version: &'a str,
    files: &'a [String],
    targets: &'a [String],
    targets_left_out: Vec<String>,
    obligations: Vec<Obligation<'a>>,
    not_selected: usize,
    uncovered: &'a [String],
    assumed: &'a [String],
    warnings: &'a [Message],
    errors: Vec<&'a Message>,
    interrupted: bool,
    /// The text of each file that something points into.
    sources: BTreeMap<String, &'a str>,
    /// What needs a diagram, with the index of its model.
    #[serde(skip)]
    pub subjects: BTreeSet<(usize, Subject)>,
}

#[derive(Serialize)]
struct Obligation<'a> {
    name: &'a str,
    verdict: Verdict,
    certified: Option<bool>,
    when: Option<String>,
    targets: &'a [String],
    assumes: Vec<String>,
    about: &'a About,
    reason: &'a Option<Message>,
    notes: &'a [String],
    unproved_below: &'a [String],
    checkers: Vec<(&'a str, Verdict, &'a str)>,
    counterexample: &'a Option<Counterexample>,
    diagrams: Vec<String>,
}

/// The script makes the same key for the contract of a trace's monitor.
pub fn diagram_key(models: &[Model], model: usize, subject: Subject) -> String {
    match subject {
        Subject::Reactor(id) => format!("{model}:reactor:{}", models[model].reactor(id).name),
        Subject::Contract(id) => format!("{model}:contract:{}", models[model].contract(id).name),
    }
}

/// A model's reactors and contracts by name.
struct Index<'a> {
    model: &'a Model,
    reactors: FxHashMap<&'a str, ReactorId>,
    contracts: FxHashMap<&'a str, ContractId>,
}

impl<'a> Index<'a> {
    fn new(model: &'a Model) -> Index<'a> {
        let reactors = model.reactors.iter().map(|it| it.name.as_str()).zip((0..).map(ReactorId)).collect();
        let contracts = model.contracts.iter().map(|it| it.name.as_str()).zip((0..).map(ContractId)).collect();
        Index { model, reactors, contracts }
    }

    fn subjects(&self, Finding { about, counterexample, .. }: &Finding) -> Vec<Subject> {
        let own = (about.kind == Kind::Refinement).then_some(&about.subject);
        let monitored = counterexample.iter().flat_map(|it| &it.trace.monitors).map(|monitor| &monitor.contract);
        let named = own.into_iter().chain(&about.contract).chain(monitored);
        let mut contracts: Vec<ContractId> =
            named.filter_map(|name| self.contracts.get(name.as_str()).copied()).collect();
        let reactor = self.reactors.get(about.subject.as_str()).copied();
        let reactor = reactor.filter(|_| !matches!(about.kind, Kind::Refinement | Kind::Function));
        if let Some(reactor) = reactor.map(|id| self.model.reactor(id)) {
            let bound = |id| self.model.reactor(id).contracts.iter().map(|binding| binding.contract);
            let mut below: Vec<_> = reactor.instances().iter().flat_map(|instance| bound(instance.reactor)).collect();
            crate::report::remove_repeats(&mut below);
            match about.kind {
                Kind::Composition => contracts.extend(below.into_iter().take(INSTANCE_AUTOMATA)),
                Kind::Realisability => contracts.extend(reactor.contracts.iter().map(|binding| binding.contract)),
                _ => {}
            }
        }
        crate::report::remove_repeats(&mut contracts);
        reactor.map(Subject::Reactor).into_iter().chain(contracts.into_iter().map(Subject::Contract)).collect()
    }
}

impl<'a> Page<'a> {
    pub fn new(results: &'a Results, models: &'a [Model]) -> Page<'a> {
        let (indices, mut subjects): (Vec<_>, _) = (models.iter().map(Index::new).collect(), BTreeSet::new());
        let obligations = results.obligations.iter().map(|finding| {
            let Finding { name, verdict, about, reason, notes, unproved_below, counterexample, .. } = finding;
            let own = indices[about.model].subjects(finding);
            subjects.extend(own.iter().map(|&subject| (about.model, subject)));
            Obligation {
                name,
                verdict: *verdict,
                certified: finding.certified,
                when: finding.steps.map(|_| terminal::when(finding)),
                targets: &finding.targets,
                assumes: crate::report::assumption_lines(&finding.assumptions),
                about,
                reason,
                notes,
                unproved_below,
                checkers: finding
                    .checkers
                    .iter()
                    .map(|it| (it.checker.as_str(), it.verdict, it.detail.as_str()))
                    .collect(),
                counterexample,
                diagrams: own.into_iter().map(|subject| diagram_key(models, about.model, subject)).collect(),
            }
        });
        let obligations = obligations.collect();
        let errors: Vec<&Message> = results.errors.iter().chain(&results.faults).collect();
        let reasons = results.obligations.iter().flat_map(|finding| &finding.reason);
        let marks = reasons.chain(&results.warnings).chain(errors.iter().copied()).flat_map(|message| &message.marks);
        let places = marks.map(|mark| &mark.place).chain(results.obligations.iter().map(|it| &it.about.place));
        let named: FxHashSet<&String> = places.map(|place| &place.file).collect();
        let files = models.iter().flat_map(Model::each_target).flat_map(|model| model.sources.files());
        let sources = files.map(|(_, file)| (file.path.to_string_lossy().into_owned(), file.text.as_str()));
        Page {
            version: &results.cagen_version,
            files: &results.files,
            targets: &results.targets,
            targets_left_out: results.targets_left_out.iter().map(Message::to_string).collect(),
            obligations,
            not_selected: results.skipped.len() + results.excluded.len(),
            uncovered: &results.uncovered,
            assumed: &results.assumed,
            warnings: &results.warnings,
            errors,
            interrupted: results.interrupted,
            sources: sources.filter(|(path, _)| named.contains(path)).collect(),
            subjects,
        }
    }

    /// With no `<`, so that nothing in it can end its script element.
    pub fn to_json(&self) -> String {
        let mut json = Vec::new();
        self.serialize(&mut serde_json::Serializer::with_formatter(&mut json, ExactValues))
            .expect("a vector takes any text");
        String::from_utf8_lossy(&json).replace('<', "\\u003c")
    }
}

/// The values of signals become strings, since a script's numbers have only 53 bits.
struct ExactValues;

impl serde_json::ser::Formatter for ExactValues {
    fn write_i128<W: io::Write + ?Sized>(&mut self, out: &mut W, value: i128) -> io::Result<()> {
        write!(out, "\"{value}\"")
    }
}
