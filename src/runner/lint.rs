//! Schedules the sanity checks of contracts.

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

/// Adds the warnings about these contracts to `results`.
pub fn lint(agenda: &Agenda, contracts: &[ContractRef], effort: Effort, budget: &Budget, results: &mut Results) {
    let found = threads::parallel_map(contracts, budget.threads(contracts.len()), |&(index, id)| {
        let (model, selection) = &agenda.models[index];
        let warnings = threads::catching(|| obligation::lint(model, id, selection, effort, &budget.limits(1)));
        let warnings = warnings.map_err(|fault| Message::plain(format!("{}: {fault}", model.contract(id).name)))?;
        Ok(warnings.iter().map(|warning| Message::new(warning, &model.sources)).collect::<Vec<_>>())
    });
    for outcome in found {
        match outcome {
            Ok(warnings) => results.warnings.extend(warnings),
            Err(fault) => results.faults.push(fault),
        }
    }
    remove_repeats(&mut results.warnings);
}
