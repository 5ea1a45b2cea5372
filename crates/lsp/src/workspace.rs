//! The editor's open files, and what is known of the models among them.

use super::location::{self, find_file};
use super::problems::{Locator, Problem};
use super::symbols::Symbols;
use super::verification::{Answer, Run, Verifier};
use cagen_model::{Model, Rejected};
use cagen_runner::{Agenda, threads};
use cagen_source::{Buffers, Diagnostic, FileId, Sources, Span, real_path};
use lsp_types::{Location, PublishDiagnosticsParams, TextDocumentPositionParams, TextEdit, Uri};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub struct Workspace {
    options: cagen_cfront::Options,
    verifier: Verifier,
    pub buffers: Buffers,
    /// How the editor spells the address of each open file.
    uris: BTreeMap<PathBuf, Uri>,
    models: BTreeMap<PathBuf, OpenModel>,
    published: BTreeMap<Uri, Vec<lsp_types::Diagnostic>>,
}

#[derive(Default)]
struct OpenModel {
    is_checked: bool,
    wants_verdicts: bool,
    sources: Sources,
    /// The real paths of the files in `sources`.
    read: BTreeSet<PathBuf>,
    problems: Vec<Problem>,
    run: Option<Run>,
}

impl Workspace {
    pub fn new(options: cagen_cfront::Options, verifier: Verifier) -> Workspace {
        let (buffers, uris, models, published) = Default::default();
        Workspace { options, verifier, buffers, uris, models, published }
    }

    /// Sets the text of a file, or closes it.
    pub fn edit(&mut self, uri: &Uri, text: Option<String>) {
        let path = real_path(&location::path(uri));
        self.outdate(&path, text.is_none());
        if let Some(text) = text {
            if path.extension().is_none_or(|extension| extension != "c" && extension != "h") {
                self.models.entry(path.clone()).or_default();
            }
            self.buffers.insert(path.clone(), text.into());
            self.uris.insert(path, uri.clone());
        } else {
            self.buffers.remove(&path);
            self.models.remove(&path);
            self.uris.remove(&path);
        }
    }

    pub fn saved(&mut self, uri: &Uri) {
        self.outdate(&real_path(&location::path(uri)), true);
    }

    /// Cancels the verification of each model that reads the file.
    fn outdate(&mut self, changed: &Path, wants_verdicts: bool) {
        for (_, model) in
            self.models.iter_mut().filter(|(path, model)| *path == changed || model.read.contains(changed))
        {
            (model.is_checked, model.wants_verdicts, model.run) = (false, wants_verdicts, None);
        }
    }

    pub fn load(&self, root: &Path, buffers: &Buffers) -> Result<Model, Rejected> {
        let load = || cagen_model::load_into(Sources::with_buffers(buffers.clone()), root, &self.options);
        threads::catching(load).unwrap_or_else(|panic| {
            let errors = vec![Diagnostic::unlocated(format!("cagen has a bug; please report it: {panic}"))];
            Err(Rejected { sources: Sources::default(), errors })
        })
    }

    /// Checks the models that have changed, and starts to verify those that are saved and free of errors.
    pub fn check(&mut self) {
        let outdated: Vec<_> = self.models.iter().filter(|(_, it)| !it.is_checked).map(|it| it.0.clone()).collect();
        for root in outdated {
            let locator = |sources| Locator { sources, uris: &self.uris, root: &root };
            let (sources, errors, refusal) = match self.load(&root, &self.buffers) {
                Ok(model) => {
                    let refusal = Agenda::new(std::slice::from_ref(&model), &Default::default()).err();
                    (model.sources, Vec::new(), refusal)
                }
                Err(Rejected { sources, errors }) => (sources, errors, None),
            };
            let locator = locator(&sources);
            let mut problems: Vec<_> = errors.iter().map(|error| locator.diagnostic(error)).collect();
            problems.extend(refusal.map(|error| locator.error(&error)));
            let read: BTreeSet<_> = sources.files().map(|(_, file)| real_path(&file.path)).collect();
            let mut run = None;
            if self.models[&root].wants_verdicts && problems.is_empty() && read.iter().all(|it| self.is_saved(it)) {
                match self.verifier.start(&root) {
                    Ok(started) => run = Some(started),
                    Err(error) => problems.push(locator.diagnostic(&Diagnostic::unlocated(format!("{error:#}")))),
                }
            }
            let model = OpenModel { is_checked: true, wants_verdicts: false, sources, read, problems, run };
            self.models.insert(root, model);
        }
    }

    fn is_saved(&self, path: &Path) -> bool {
        self.buffers.get(path).is_none_or(|text| {
            let mut sources = Sources::default();
            let edited = sources.add(path, text);
            sources.read(path).is_ok_and(|saved| sources.file(saved).text == sources.file(edited).text)
        })
    }

    pub fn adopt(&mut self, answer: Answer) {
        let awaits = |model: &OpenModel| model.run.as_ref().is_some_and(|run| run.number == answer.number);
        let Some((root, model)) = self.models.iter_mut().find(|(_, model)| awaits(model)) else { return };
        let locator = Locator { sources: &model.sources, uris: &self.uris, root };
        let problems = answer.results.and_then(|results| self.verifier.problems(results, &locator));
        model.problems =
            problems.unwrap_or_else(|error| vec![locator.diagnostic(&Diagnostic::unlocated(format!("{error:#}")))]);
        model.run = None;
    }

    /// The open models that no other includes. An included file may use names that only its includer declares.
    fn roots(&self) -> impl Iterator<Item = (&PathBuf, &OpenModel)> {
        self.models.iter().filter(|&(path, model)| {
            !self.models.iter().any(|(other, includer)| includer.read.contains(path) && !model.read.contains(other))
        })
    }

    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.roots().flat_map(|(_, model)| &model.problems)
    }

    pub fn changed_diagnostics(&mut self) -> Vec<PublishDiagnosticsParams> {
        let mut now: BTreeMap<Uri, Vec<_>> = self.published.keys().map(|uri| (uri.clone(), Vec::new())).collect();
        for Problem { uri, diagnostic, .. } in self.problems() {
            let list = now.entry(uri.clone()).or_default();
            if !list.contains(diagnostic) {
                list.push(diagnostic.clone());
            }
        }
        let changed = now.iter().filter(|&(uri, list)| self.published.get(uri) != Some(list));
        let changed =
            changed.map(|(uri, list)| PublishDiagnosticsParams::new(uri.clone(), list.clone(), None)).collect();
        self.published = now;
        changed
    }

    /// The names of each model that reads this file, with the file's id there.
    pub fn symbols(&self, uri: &Uri) -> impl Iterator<Item = (Symbols, FileId)> {
        let path = real_path(&location::path(uri));
        self.roots().filter_map(move |(root, model)| {
            let symbols = model.read.contains(&path).then(|| Symbols::read(root, &self.buffers))??;
            let file = find_file(&symbols.sources, &path)?;
            Some((symbols, file))
        })
    }

    pub fn symbols_at(&self, at: &TextDocumentPositionParams) -> impl Iterator<Item = (Symbols, Span)> {
        self.symbols(&at.text_document.uri).map(|(symbols, file)| {
            let cursor = location::cursor(&symbols.sources, file, at.position);
            (symbols, cursor)
        })
    }

    pub fn locate(&self, sources: &Sources, span: Span) -> Location {
        Locator { sources, uris: &self.uris, root: Path::new("") }.span(span)
    }

    /// None while the text has a syntax error.
    pub fn format(&self, uri: &Uri) -> Option<Vec<TextEdit>> {
        let (path, mut sources) = (real_path(&location::path(uri)), Sources::default());
        let edited = self.buffers.get(&path)?;
        let file = sources.add(&path, edited);
        let text = &sources.file(file).text;
        let formatted = cagen_transform::format(text)?;
        let whole = location::range(&sources, Span::new(file, 0, text.len()));
        // Editors turn the line ends of an edit into those of the buffer.
        Some(Vec::from_iter((formatted != *text).then(|| TextEdit::new(whole, formatted))))
    }
}
