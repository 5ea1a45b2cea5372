//! Spreads the obligations, and after them the sanity checks of the contracts, over the threads.

use super::decide::Decision;
use super::lint::{self, Advice, ContractRef};
use super::{Agenda, Progress, Settings, Task, targets, threads};
use cagen_engine::Stop;
use cagen_obligation::Effort;
use cagen_output::{Folder, ModelFiles};
use cagen_report::Verdict;

/// A thread is started for the warnings of this many contracts, or of one with more transitions than this. For less,
/// starting it would take longer than the work.
const FEW_CONTRACTS: usize = 8;
const SMALL_CONTRACT: usize = 64;

pub struct Pool<'a> {
    pub agenda: &'a Agenda<'a>,
    pub settings: &'a Settings,
    pub progress: &'a Progress,
    pub folder: Option<&'a Folder>,
    /// For each model, if there is a folder.
    pub files: &'a [ModelFiles<'a>],
}

impl Pool<'_> {
    pub fn run(&self, tasks: &[Task], contracts: &[ContractRef]) -> (Vec<Decision>, Vec<Advice>) {
        let (budget, count) = (&self.settings.budget, tasks.len() + contracts.len());
        let is_large =
            |&&(model, id): &&ContractRef| self.agenda.models[model].0.contract(id).transitions.len() > SMALL_CONTRACT;
        let jobs =
            budget.threads(tasks.len() + contracts.iter().filter(is_large).count() + contracts.len() / FEW_CONTRACTS);
        let done = threads::parallel_map(count, jobs, |index| match index.checked_sub(tasks.len()) {
            None => {
                let decision = self.decide(&tasks[index]);
                let has_passed = matches!(decision.finding.verdict, Verdict::Proved | Verdict::Bounded);
                (Some(decision), has_passed.then(|| lint::advise_on_task(&tasks[index], Effort::Quick, budget)))
            }
            Some(index) => (None, Some(lint::advise(self.agenda, contracts[index], Effort::Quick, budget))),
        });
        let (decisions, advice): (Vec<_>, Vec<_>) = done.into_iter().unzip();
        let mut decisions: Vec<_> = decisions.into_iter().flatten().collect();
        // The memory limit is on the whole process. So that no verdict depends on `--jobs`, an obligation that reached it
        // is tried again alone.
        for (task, decision) in tasks.iter().zip(&mut decisions) {
            if decision.stop == Some(Stop::Memory) && budget.threads(tasks.len()) > 1 {
                self.progress.reopen(&task.name);
                cagen_os::release_free_memory();
                *decision = self.decide(task);
            }
        }
        (decisions, advice.into_iter().flatten().collect())
    }

    fn decide(&self, task: &Task) -> Decision {
        self.progress.start(&task.name);
        let part = self.files.get(task.about.model).map(|files| files.part(&task.obligation.name));
        let decision = targets::decide(task, self.settings, self.folder.zip(part));
        if decision.stop == Some(Stop::Memory) {
            cagen_os::release_free_memory();
        }
        self.progress.finish(&decision);
        decision
    }
}
