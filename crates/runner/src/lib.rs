//! Schedules obligations and collects their verdicts.

mod agenda;
mod blame;
mod budget;
mod cache;
mod cover;
mod cross_check;
mod decide;
mod explain;
pub mod external;
mod floats;
pub mod lint;
mod part;
mod pool;
mod premises;
mod progress;
mod reason;
mod requirements;
mod targets;
pub mod threads;
mod unknown;

pub use agenda::{Agenda, Task};
pub use budget::Budget;
pub use part::{Part, Shard};
pub use progress::{Progress, Standing};
pub use reason::Reason;

use cagen_model::Model;
use cagen_obligation::Scope;
use cagen_output::{Folder, Inputs};
use cagen_report::{Configuration, Message, Results, SourceDigest, html};
use cagen_source::SourceFile;
use pool::Pool;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::PathBuf;

/// A full disk fails every write; the results name only this many.
const WRITE_ERRORS: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub c_options: cagen_cfront::Options,
    pub scope: Scope,
    pub part: Part,
    pub checkers: Checkers,
    /// The kernel gets the whole time limit, and what it does not certify is not proved.
    pub must_certify: bool,
    /// Each finding says where its time went.
    pub stats: bool,
    /// For the bounded checkers.
    pub depth: usize,
    pub output: Option<PathBuf>,
    /// To be written beside C and SMV.
    pub formats: Vec<cagen_emit::Format>,
    pub budget: Budget,
}

/// Who is asked for a verdict.
#[derive(Clone, Debug, Default)]
pub struct Checkers {
    pub built_in: bool,
    pub external: Vec<external::Checker>,
}

impl Checkers {
    pub fn is_none(&self) -> bool {
        !self.built_in && self.external.is_empty()
    }
}

/// Decides the selected obligations of the `models`. What it finds is in `results` even if it fails later on.
pub fn verify(
    models: &[Model],
    settings: &Settings,
    progress: &Progress,
    results: &mut Results,
) -> Result<(), Message> {
    let mut agenda = Agenda::new(models, &settings.scope)?;
    let used = lint::contracts_of(&agenda.tasks);
    let part::Split { selected: tasks, skipped, excluded } = settings.part.split(std::mem::take(&mut agenda.tasks))?;
    results.assumed = agenda.assumed.clone();
    let database = settings.c_options.commands.as_ref().map(|commands| commands.path());
    (results.sources, results.configuration) = (SourceDigest::of(models, database), configuration(settings));
    targets::name(models, results);
    (results.skipped, results.excluded) = (skipped, excluded);
    (results.fingerprint, results.write_only) = (fingerprint(models, settings), settings.checkers.is_none());

    let sources = || source_files(models).map(|file| &file.path);
    let folder = settings.output.as_deref().map(|root| Folder::open(root, Inputs::default().and(sources())));
    let folder = folder.transpose()?;
    let files = folder.iter().flat_map(|folder| models.iter().map(|model| folder.model(model, &settings.c_options)));
    let files = files.collect::<Result<Vec<_>, _>>()?;
    // A part answers for the contracts of its own obligations. Those of no obligation are left out only by `--only`.
    let (mut contracts, selected) = (lint::all_contracts(models), lint::contracts_of(&tasks));
    contracts.retain(|it| selected.contains(it) || (settings.part.only.is_empty() && !used.contains(it)));
    let pool = Pool { agenda: &agenda, settings, progress, folder: folder.as_ref(), files: &files };
    progress.begin(results, &tasks);
    let (decisions, advice) = pool.run(&tasks, &contracts);
    let mut hollow = Vec::new();
    for decide::Decision { finding, fault, error, warnings, .. } in decisions {
        hollow.extend(warnings);
        results.faults.extend(fault.map(|fault| Message::plain(format!("{}: {fault}", finding.name))));
        results.errors.extend(error.filter(|_| results.errors.len() < WRITE_ERRORS).map(Message::from));
        results.obligations.push(finding);
    }
    lint::add_advice(results, advice);
    results.add_warnings(hollow);
    results.interrupted = settings.budget.is_cancelled();
    let Some(folder) = &folder else { return Ok(()) };
    if !results.write_only {
        results.conclude();
        let written = folder.write(html::FILE, html::render(results, models).as_bytes());
        results.errors.extend(written.err().map(Message::from));
    }
    Ok(cagen_emit::finish(folder, settings.depth)?)
}

/// What [`Results::fingerprint`] starts with. It leaves out the paths, which differ between the machines that run the
/// parts of one job.
pub fn text_digest(models: &[Model]) -> String {
    digest(models.iter().flat_map(|model| model.sources.files()).map(|(_, file)| &file.text).collect::<Vec<_>>())
}

fn source_files(models: &[Model]) -> impl Iterator<Item = &SourceFile> {
    models.iter().flat_map(Model::each_target).flat_map(|model| model.sources.files()).map(|(_, file)| file)
}

fn configuration(Settings { scope, c_options, .. }: &Settings) -> Configuration {
    Configuration {
        variants: scope.selection.variants.clone(),
        model_version: scope.selection.version.clone(),
        defines: c_options.defines.clone(),
        include_dirs: c_options.include_dirs.iter().map(|folder| folder.to_string_lossy().into_owned()).collect(),
        compile_commands: c_options.commands.as_ref().map(|it| it.path().to_string_lossy().into_owned()),
        monolithic: scope.monolithic,
    }
}

fn fingerprint(models: &[Model], settings: &Settings) -> String {
    let Scope { selection, monolithic } = &settings.scope;
    let targets: Vec<_> =
        models.iter().flat_map(Model::each_target).map(|model| (&model.target.name, model.target.model)).collect();
    let texts: Vec<_> = source_files(models).map(|file| &file.text).collect();
    let options = (&selection.variants, &selection.version, monolithic, &settings.c_options.defines);
    text_digest(models) + &digest((options, targets, texts))
}

fn digest(value: impl Hash) -> String {
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(value))
}
