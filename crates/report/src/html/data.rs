//! What the page's script is told: the results as JSON has them, and what it needs of the models.
//! `page/data.d.ts` declares the same for the script.

use super::scene::{Index, Scene, diagram_key};
use crate::{Finding, Place, Results, Verdict, assumption_lines, terminal};
use cagen_draw::Subject;
use cagen_model::Model;
use rustc_hash::FxHashSet;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::io;

#[derive(Serialize)]
pub struct Page<'a> {
    /// Its obligations are moved to `findings`.
    #[serde(flatten)]
    results: Results,
    findings: Vec<Obligation<'a>>,
    pub options: String,
    /// The text of each file that something points into.
    texts: BTreeMap<String, &'a str>,
    /// Those that a trace follows, by the key of their picture.
    contracts: BTreeMap<String, Contract>,
    /// What needs a picture, with the index of its model.
    #[serde(skip)]
    pub subjects: BTreeSet<(usize, Subject)>,
}

#[derive(Serialize)]
struct Obligation<'a> {
    #[serde(flatten)]
    finding: Finding,
    when: Option<String>,
    assumes: Vec<String>,
    externs: Vec<&'a str>,
    scene: Scene,
    /// The requirements of its contract, and its other failures.
    parts: Vec<Obligation<'a>>,
    /// For a part: its obligation's own explanation shows the same failure.
    is_repeat: bool,
}

#[derive(Serialize)]
struct Contract {
    place: Place,
    transitions: Vec<Place>,
}

impl<'a> Obligation<'a> {
    /// Without what differs from run to run.
    fn new(mut finding: Finding, index: &Index<'a>) -> Obligation<'a> {
        (finding.seconds, finding.stats) = (0.0, Vec::new());
        finding.checkers.iter_mut().for_each(|answer| (answer.seconds, answer.cached) = (0.0, false));
        let parts = finding.of_requirements().map(|(_, part)| part).chain(finding.of_other_failures());
        let parts = parts.map(|mut part| {
            if part.verdict == Verdict::Proved {
                part.unproved_below.clone_from(&finding.unproved_below);
            }
            Obligation { is_repeat: finding.shows(&part), ..Obligation::new(part, index) }
        });
        let parts = parts.collect();
        // The parts have these traces now.
        finding.requirements.iter_mut().for_each(|requirement| requirement.counterexample = None);
        finding.other_failures.clear();
        Obligation {
            parts,
            is_repeat: false,
            when: finding.steps.map(|_| terminal::when(&finding)),
            assumes: assumption_lines(&finding.assumptions),
            externs: index.externs(&finding.about),
            scene: index.scene(&finding),
            finding,
        }
    }

    fn with_parts(&self) -> impl Iterator<Item = &Obligation<'a>> {
        std::iter::once(self).chain(&self.parts)
    }

    fn places(&self) -> impl Iterator<Item = &Place> {
        let marks = self.finding.reason.iter().flat_map(|reason| &reason.marks).map(|mark| &mark.place);
        let open = self.finding.progress.iter().flat_map(|progress| &progress.open).map(|check| &check.place);
        marks.chain(open).chain([&self.finding.about.place]).chain(self.scene.body.iter().map(|body| &body.place))
    }
}

impl<'a> Page<'a> {
    pub fn new(results: &Results, models: &'a [Model]) -> Page<'a> {
        let mut results = Results { seconds: 0.0, ..results.clone() };
        let indices: Vec<_> = models.iter().map(|model| Index::new(models, model)).collect();
        let (mut findings, mut subjects, mut contracts) = (Vec::new(), BTreeSet::new(), BTreeMap::new());
        for finding in std::mem::take(&mut results.obligations) {
            let number = finding.about.model;
            let (model, obligation) = (&models[number], Obligation::new(finding, &indices[number]));
            let scenes = obligation.with_parts().map(|it| &it.scene);
            for (subject, is_traced) in scenes.flat_map(|it| it.subjects.iter().map(|&subject| (subject, it.has_trace)))
            {
                subjects.insert((number, subject));
                if let (Subject::Contract(id), true) = (subject, is_traced) {
                    let (contract, place) = (model.contract(id), |span| Place::without_excerpt(span, &model.sources));
                    contracts.entry(diagram_key(models, number, subject)).or_insert_with(|| Contract {
                        place: place(contract.span),
                        transitions: contract.transitions.iter().map(|it| place(it.span)).collect(),
                    });
                }
            }
            findings.push(obligation);
        }
        let messages = [&results.warnings, &results.errors, &results.faults].into_iter().flatten();
        let marks = messages.flat_map(|message| &message.marks).map(|mark| &mark.place);
        let places = findings.iter().flat_map(Obligation::with_parts).flat_map(Obligation::places);
        let places = places.chain(contracts.values().map(|it| &it.place));
        let named: FxHashSet<&String> = places.chain(marks).map(|place| &place.file).collect();
        let files = models.iter().flat_map(Model::each_target).flat_map(|model| model.sources.files());
        let texts = files.map(|(_, file)| (file.path.to_string_lossy().into_owned(), file.text.as_str()));
        let texts = texts.filter(|(path, _)| named.contains(path)).collect();
        Page { options: results.configuration.to_string(), results, findings, texts, contracts, subjects }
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
