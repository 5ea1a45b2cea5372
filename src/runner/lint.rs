//! The sanity checks of contracts: which contracts a run looks at, and what it finds.

use super::{Agenda, Budget, Task, threads};
use crate::model::{ContractId, Model};
use crate::obligation::{self, Effort};
use crate::report::{Message, Results, remove_repeats};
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

/// The warnings about one contract, or a fault.
pub struct Advice(Result<Vec<Message>, Message>);

pub fn advise(agenda: &Agenda, (index, id): ContractRef, effort: Effort, budget: &Budget) -> Advice {
    let (model, selection) = &agenda.models[index];
    Advice(match threads::catching(|| obligation::lint(model, id, selection, effort, &budget.limits(1))) {
        Ok(lint) => Ok(lint.warnings.iter().map(|warning| Message::new(warning, &model.sources)).collect()),
        Err(fault) => Err(Message::plain(format!("{}: {fault}", model.contract(id).name))),
    })
}

/// A contract that several models include is warned of once.
pub fn add_advice(results: &mut Results, advice: impl IntoIterator<Item = Advice>) {
    for Advice(outcome) in advice {
        match outcome {
            Ok(warnings) => results.warnings.extend(warnings),
            Err(fault) => results.faults.push(fault),
        }
    }
    remove_repeats(&mut results.warnings);
}
