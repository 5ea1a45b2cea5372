//! Which parts of a model the page shows with an obligation.

use crate::{About, Counterexample, Finding, Kind, MonitorOutcome, Place, Recording, remove_repeats};
use cagen_draw::Subject;
use cagen_model::{Behaviour, ContractId, Model, ReactorId, path};
use cagen_obligation::RUNS;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

/// The page of an obligation without a trace draws the contracts of at most this many kinds of instance.
const INSTANCE_AUTOMATA: usize = 8;

#[derive(Default, Serialize)]
pub struct Scene {
    /// The dotted path of the instance that fails.
    failing: String,
    /// From the top reactor down to that instance: its path and the key of its picture.
    wirings: Vec<(String, String)>,
    automata: Vec<String>,
    pub body: Option<Body>,
    #[serde(skip)]
    pub has_trace: bool,
    /// What needs a picture.
    #[serde(skip)]
    pub subjects: Vec<Subject>,
}

/// The C that runs in the failing reactor.
#[derive(Serialize)]
pub struct Body {
    reactor: String,
    pub place: Place,
}

/// The script makes the same key for the contract of a trace's monitor.
pub fn diagram_key(models: &[Model], model: usize, subject: Subject) -> String {
    match subject {
        Subject::Reactor(id) => format!("{model}:reactor:{}", models[model].reactor(id).name),
        Subject::Contract(id) => format!("{model}:contract:{}", models[model].contract(id).name),
    }
}

/// The reactors and contracts of one of the models, by name.
pub struct Index<'a> {
    models: &'a [Model],
    model: &'a Model,
    reactors: FxHashMap<&'a str, ReactorId>,
    contracts: FxHashMap<&'a str, ContractId>,
    has_externs: bool,
}

impl<'a> Index<'a> {
    pub fn new(models: &'a [Model], model: &'a Model) -> Index<'a> {
        let reactors = model.reactors.iter().map(|it| it.name.as_str()).zip((0..).map(ReactorId)).collect();
        let contracts = model.contracts.iter().map(|it| it.name.as_str()).zip((0..).map(ContractId)).collect();
        let has_externs = model.reactors.iter().any(|it| matches!(it.behaviour, Behaviour::Extern));
        Index { models, model, reactors, contracts, has_externs }
    }

    fn reactor(&self, about: &About) -> Option<ReactorId> {
        let reactor = self.reactors.get(about.subject.as_str()).copied();
        reactor.filter(|_| !matches!(about.kind, Kind::Refinement | Kind::Function))
    }

    /// The `extern` reactors that the subject is or has in it, at any depth.
    pub fn externs(&self, about: &About) -> Vec<&'a str> {
        let (mut pending, mut seen) =
            (Vec::from_iter(self.reactor(about).filter(|_| self.has_externs)), FxHashSet::default());
        let mut names = Vec::new();
        while let Some(reactor) = pending.pop().map(|id| self.model.reactor(id)) {
            names.extend(matches!(reactor.behaviour, Behaviour::Extern).then_some(reactor.name.as_str()));
            pending.extend(reactor.instances().iter().rev().map(|it| it.reactor).filter(|&id| seen.insert(id)));
        }
        names
    }

    pub fn scene(&self, finding: &Finding) -> Scene {
        let Finding { about, counterexample, witness, .. } = finding;
        let trace = counterexample.as_ref().map(|it| &it.trace).or(witness.as_ref().map(|it| &it.trace));
        let failing = counterexample.as_ref().and_then(failing_instance).unwrap_or_default();
        let mut scene = Scene { failing: failing.to_owned(), has_trace: trace.is_some(), ..Scene::default() };
        let mut names = failing.split_terminator('.');
        let run = (about.kind == Kind::Noninterference).then(|| names.next().unwrap_or(RUNS[0]));
        let (mut instance, mut next) = (run.unwrap_or_default().to_owned(), self.reactor(about));
        while let Some(id) = next.take() {
            let reactor = self.model.reactor(id);
            if scene.wirings.is_empty() || !reactor.instances().is_empty() {
                scene.wirings.push((instance.clone(), diagram_key(self.models, about.model, Subject::Reactor(id))));
                scene.subjects.push(Subject::Reactor(id));
            }
            if let (Behaviour::Body(body), Some(_)) = (&reactor.behaviour, trace) {
                let place = Place::without_excerpt(self.model.bodies[body.0].text, &self.model.sources);
                scene.body = Some(Body { reactor: reactor.name.clone(), place });
            }
            if let Some(inner) = names.next().and_then(|name| reactor.instances().iter().find(|it| it.name == name)) {
                (instance, next) = (path(&instance, &inner.name), Some(inner.reactor));
            }
        }
        for subject in self.contracts(about, trace).into_iter().map(Subject::Contract) {
            scene.automata.push(diagram_key(self.models, about.model, subject));
            scene.subjects.push(subject);
        }
        scene
    }

    fn contracts(&self, about: &About, trace: Option<&Recording>) -> Vec<ContractId> {
        let own = (about.kind == Kind::Refinement).then_some(&about.subject);
        let monitored = trace.iter().flat_map(|it| &it.monitors).map(|monitor| &monitor.contract);
        let named = own.into_iter().chain(&about.contract).chain(monitored);
        let mut contracts: Vec<_> = named.filter_map(|name| self.contracts.get(name.as_str()).copied()).collect();
        if let Some(reactor) = self.reactor(about).map(|id| self.model.reactor(id)) {
            let bound = |id| self.model.reactor(id).contracts.iter().map(|binding| binding.contract);
            let mut below: Vec<_> = reactor.instances().iter().flat_map(|instance| bound(instance.reactor)).collect();
            remove_repeats(&mut below);
            match about.kind {
                Kind::Composition => contracts.extend(below.into_iter().take(INSTANCE_AUTOMATA)),
                Kind::Realisability => contracts.extend(reactor.contracts.iter().map(|binding| binding.contract)),
                _ => {}
            }
        }
        remove_repeats(&mut contracts);
        contracts
    }
}

/// The one whose C fails, or else one whose contract the last step breaks.
fn failing_instance(Counterexample { instance, trace, .. }: &Counterexample) -> Option<&str> {
    let mut monitors =
        trace.monitors.iter().zip(&trace.steps.last()?.monitors).filter(|(it, _)| !it.instance.is_empty());
    let broken = monitors.find(|(_, now)| matches!(now.outcome, MonitorOutcome::Violated | MonitorOutcome::Released));
    instance.as_deref().or(broken.map(|(monitor, _)| monitor.instance.as_str()))
}
