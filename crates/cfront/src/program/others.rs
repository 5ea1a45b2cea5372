//! What the code that a reactor never calls may do to the globals.

use crate::tree::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// For each global that such code may change, the uncalled functions that do so.
pub type Writers = BTreeMap<GlobalId, BTreeSet<RoutineId>>;

/// `own` is all that the reactor's text names, and `called` what its runs call. `links` lead from a global to those
/// that the reactor makes it point into.
pub fn writers(tree: &Tree, own: &Closure, called: &BTreeSet<RoutineId>, links: &[(GlobalId, GlobalId)]) -> Writers {
    let facts = tree.routines.iter().map(|it| &it.facts).chain(tree.globals.iter().map(|it| &it.facts));
    let addressed: FxHashSet<RoutineId> = facts.flat_map(|facts| facts.addressed.iter().copied()).collect();
    // A `static` function that only the reactor's own code names can be called by no one else.
    let is_private = |&routine: &RoutineId| tree[routine].linkage == Linkage::Internal && !addressed.contains(&routine);
    let private: FxHashSet<RoutineId> = own.routines.iter().copied().filter(is_private).collect();
    let is_foreign = |it: &RoutineId| tree[*it].is_stub || !called.contains(it) && !private.contains(it);
    let others = tree.closure((0..tree.routines.len()).map(RoutineId).filter(is_foreign));

    let (mut writers, mut callers) = (Writers::new(), FxHashMap::default());
    let mut writes_anywhere = None;
    for &routine in &others.routines {
        let facts = &tree[routine].facts;
        let blamed = if is_foreign(&routine) { routine } else { callers.get(&routine).copied().unwrap_or(routine) };
        for &callee in &facts.calls {
            callers.entry(callee).or_insert(blamed);
        }
        for &global in facts.writes.iter().chain(&facts.exposes) {
            writers.entry(global).or_default().insert(blamed);
        }
        let calls_outside = facts.calls.iter().any(|&callee| tree[callee].definition.is_none());
        if facts.writes_through_pointer || calls_outside {
            writes_anywhere.get_or_insert(blamed);
        }
    }
    if let Some(writer) = writes_anywhere {
        for global in pointed_into(tree, others.globals, links) {
            writers.entry(global).or_insert_with(|| BTreeSet::from([writer]));
        }
    }
    writers.retain(|&global, _| tree[global].is_shared() && !tree[global].is_constant());
    writers
}

/// The globals that can be reached by following pointers from these.
fn pointed_into(tree: &Tree, mut pending: Vec<GlobalId>, links: &[(GlobalId, GlobalId)]) -> BTreeSet<GlobalId> {
    let mut found = BTreeSet::new();
    while let Some(global) = pending.pop() {
        let stored = links[links.partition_point(|link| link.0 < global)..].iter().take_while(|link| link.0 == global);
        let targets = tree[global].facts.exposes.iter().copied().chain(stored.map(|link| link.1));
        pending.extend(targets.filter(|&target| found.insert(target)));
    }
    found
}

/// The globals that any code may change. A function's contract is proved for all their values.
pub fn changeable(tree: &Tree) -> BTreeSet<GlobalId> {
    let facts = tree.routines.iter().map(|it| &it.facts).chain(tree.globals.iter().map(|it| &it.facts));
    let changed = facts.flat_map(|facts| facts.writes.iter().chain(&facts.exposes).copied());
    changed.filter(|&global| tree[global].is_shared() && !tree[global].is_constant()).collect()
}
