//! Schedules obligations and collects their verdicts.

mod agenda;
mod builtin;
mod decide;
mod explain;
pub mod external;
mod memory;
mod part;
mod progress;
pub mod threads;

pub use agenda::{Agenda, Task, remove_repeats};
pub use memory::default_memory;
pub use part::{Part, Shard};
pub use progress::{Progress, Standing};

use crate::cfront;
use crate::engine::Limits;
use crate::ir::System;
use crate::model::Model;
use crate::obligation::Scope;
use crate::report::{Finding, Message, Results};
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

#[derive(Clone, Debug)]
pub struct Settings {
    pub c_options: cfront::Options,
    pub scope: Scope,
    pub part: Part,
    /// Unless given, one for each processor.
    pub jobs: Option<usize>,
    /// For each checker on each obligation.
    pub timeout: Duration,
    /// In bytes, for the whole process.
    pub memory: Option<u64>,
    pub cancelled: Arc<AtomicBool>,
}

impl Settings {
    /// The limits for a check that starts now.
    fn limits(&self) -> Limits {
        let deadline = Instant::now().checked_add(self.timeout);
        Limits { deadline, memory: self.memory, cancelled: self.cancelled.clone() }
    }

    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    fn jobs(&self, tasks: usize) -> usize {
        let processors = || std::thread::available_parallelism().map_or(1, usize::from);
        if tasks < 2 { 1 } else { self.jobs.unwrap_or_else(processors) }
    }
}

/// Decides the selected obligations of the `models` and adds what it finds to `results`.
pub fn verify(
    models: &[Model],
    settings: &Settings,
    progress: &Progress,
    results: &mut Results,
) -> Result<(), Message> {
    let Agenda { tasks, uncovered, assumed } = Agenda::new(models, &settings.scope)?;
    let (tasks, skipped) = settings.part.split(tasks)?;
    (results.uncovered, results.assumed, results.skipped) = (uncovered, assumed, skipped);
    results.fingerprint = fingerprint(models, settings);
    progress.standing().total = tasks.len();
    let decided = threads::parallel_map(&tasks, settings.jobs(tasks.len()), |task| {
        progress.start(&task.name);
        let started = Instant::now();
        let mut decision = threads::catching(|| decide::decide(task, settings)).unwrap_or_else(|panic| {
            decide::Decision::fault(Finding::unknown(task.name.clone(), task.about.clone(), ""), &panic)
        });
        decision.finding.seconds = started.elapsed().as_secs_f64();
        progress.finish(&task.name, Some(decision.finding.verdict));
        decision
    });
    for decision in decided {
        results.obligations.push(decision.finding);
        results.faults.extend(decision.fault);
    }
    results.interrupted = settings.is_cancelled();
    Ok(())
}

/// Leaves out the paths, which differ between the machines that run the parts of one job.
fn fingerprint(models: &[Model], settings: &Settings) -> String {
    let mut hasher = std::hash::DefaultHasher::new();
    models.iter().flat_map(|model| model.sources.files()).for_each(|(_, file)| file.text.hash(&mut hasher));
    let Scope { selection, monolithic } = &settings.scope;
    (&selection.variants, &selection.version, monolithic, &settings.c_options.defines).hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// All that a verdict depends on.
fn content(system: &System) -> impl Hash + Eq {
    let System { terms, inputs, registers, gates } = system;
    let ops: Vec<_> = terms.all().map(|term| terms.op(term)).collect();
    let words: Vec<_> = terms.vars().map(|var| terms.word(var)).collect();
    (ops, words, inputs, registers, gates)
}
