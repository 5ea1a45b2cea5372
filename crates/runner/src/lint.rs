//! The sanity checks of contracts: which contracts a run looks at, and what it finds.

use super::{Agenda, Budget, Task, threads};
use cagen_model::{ContractId, Model};
use cagen_obligation::{Effort, Lint};
use cagen_report::{Message, Results, remove_repeats};
use cagen_source::Diagnostic;
use rustc_hash::FxHashSet;

/// A contract, with the index of its model.
pub type ContractRef = (usize, ContractId);

/// The contracts that the `tasks` are about.
pub fn contracts_of(tasks: &[Task]) -> FxHashSet<ContractRef> {
    tasks.iter().flat_map(|task| task.contracts().into_iter().map(|id| (task.about.model, id))).collect()
}

pub fn all_contracts(models: &[Model]) -> Vec<ContractRef> {
    let of_model = |(index, model): (usize, &Model)| (0..model.contracts.len()).map(move |id| (index, ContractId(id)));
    models.iter().enumerate().flat_map(of_model).collect()
}

/// What was found about one contract or obligation.
#[derive(Default)]
pub struct Advice {
    warnings: Vec<Message>,
    /// Warnings about a hollow proof.
    hollow: Vec<Message>,
    unsettled: Vec<Message>,
    /// The contract's name, if a quick search gave up.
    skimmed: Option<String>,
    fault: Option<Message>,
}

impl Advice {
    fn about(model: &Model, name: &str, lint: impl FnOnce() -> Lint) -> Advice {
        let messages = |all: Vec<Diagnostic>| all.iter().map(|it| Message::new(it, &model.sources)).collect();
        match threads::catching(lint) {
            Ok(Lint { warnings, unsettled, is_skimmed }) => Advice {
                warnings: messages(warnings),
                unsettled: messages(unsettled),
                skimmed: is_skimmed.then(|| name.to_owned()),
                ..Advice::default()
            },
            Err(fault) => Advice { fault: Some(Message::plain(format!("{name}: {fault}"))), ..Advice::default() },
        }
    }
}

pub fn advise(agenda: &Agenda, (index, id): ContractRef, effort: Effort, budget: &Budget) -> Advice {
    let (model, selection) = &agenda.models[index];
    Advice::about(model, &model.contract(id).name, || {
        cagen_obligation::lint(model, id, selection, effort, &budget.limits(1))
    })
}

/// What only the code shows about the contract of a task.
pub fn advise_on_task(Task { model, obligation, about, .. }: &Task, effort: Effort, budget: &Budget) -> Advice {
    let name = about.contract.as_ref().unwrap_or(&about.subject);
    let mut hollow = Vec::new();
    let advice = Advice::about(model, name, || {
        // `verify` asks about this where it has its proof at hand.
        if effort == Effort::Thorough {
            hollow = obligation.hollow_parts_if_proved(model, &budget.limits(1));
        }
        cagen_obligation::lint_obligation(model, obligation, effort, &budget.limits(1))
    });
    Advice { hollow: hollow.iter().map(|warning| Message::new(warning, &model.sources)).collect(), ..advice }
}

/// A contract that several models include is warned of once.
pub fn add_advice(results: &mut Results, advice: impl IntoIterator<Item = Advice>) {
    let mut all_hollow = Vec::new();
    for Advice { warnings, hollow, unsettled, skimmed, fault } in advice {
        all_hollow.extend(hollow);
        results.warnings.extend(warnings);
        results.unsettled.extend(unsettled);
        results.skimmed.extend(skimmed);
        results.faults.extend(fault);
    }
    remove_repeats(&mut results.warnings);
    results.add_warnings(all_hollow);
    remove_repeats(&mut results.unsettled);
    remove_repeats(&mut results.skimmed);
}
