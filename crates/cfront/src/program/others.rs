//! What the code that a reactor never calls may do to the globals.

use crate::symex::Key;
use crate::tree::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// For each global that such code may change, how it does so.
pub type Writers = BTreeMap<GlobalId, BTreeSet<Writer>>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Writer {
    /// The uncalled function.
    pub routine: RoutineId,
    pub region: Region,
    /// It takes an address, from which a cast may lead to the rest of the global.
    pub may_stray: bool,
}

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
        for (regions, may_stray) in [(&facts.writes, false), (&facts.exposes, true)] {
            for &region in regions {
                writers.entry(region.global).or_default().insert(Writer { routine: blamed, region, may_stray });
            }
        }
        let calls_outside = facts.calls.iter().any(|&callee| tree[callee].definition.is_none());
        let result = tree.types.signature(tree[routine].signature).result.pointee();
        let hands_out = is_foreign(&routine)
            && tree[routine].definition.is_some()
            && result.is_some_and(|it| !it.qualifiers.constant);
        if facts.writes_through_pointer || calls_outside || hands_out {
            writes_anywhere.get_or_insert(blamed);
        }
    }
    if let Some(routine) = writes_anywhere {
        for region in pointed_into(tree, others.globals, links) {
            writers.entry(region.global).or_default().insert(Writer { routine, region, may_stray: true });
        }
    }
    writers.retain(|&global, _| tree[global].is_shared() && !tree[global].is_constant());
    writers
}

/// What can be reached by following pointers from these.
fn pointed_into(tree: &Tree, mut pending: Vec<GlobalId>, links: &[(GlobalId, GlobalId)]) -> BTreeSet<Region> {
    let mut found = BTreeSet::new();
    while let Some(global) = pending.pop() {
        let stored = links[links.partition_point(|link| link.0 < global)..].iter().take_while(|link| link.0 == global);
        let targets = tree[global].facts.exposes.iter().copied().chain(stored.map(|link| Region::whole(link.1)));
        pending.extend(targets.filter(|&target| found.insert(target)).map(|target| target.global));
    }
    found
}

/// The globals that any code may change. A function's contract is proved for all their values.
pub fn changeable(tree: &Tree) -> BTreeSet<Region> {
    let facts = tree.routines.iter().map(|it| &it.facts).chain(tree.globals.iter().map(|it| &it.facts));
    let changed = facts.flat_map(|facts| facts.writes.iter().chain(&facts.exposes)).map(|it| it.global);
    changed.filter(|&global| tree[global].is_shared() && !tree[global].is_constant()).map(Region::whole).collect()
}

/// What belongs to the environment: a global that other code changes, and of which the reactor writes no cell. Where
/// it does write some, the same goes for each member that the other code names.
pub fn owned(tree: &Tree, writers: &Writers, written: &FxHashSet<Key>) -> BTreeSet<Region> {
    let mut cells = FxHashMap::<GlobalId, Vec<usize>>::default();
    written.iter().for_each(|&(global, index)| cells.entry(global).or_default().push(index));
    let mut owned = BTreeSet::new();
    for (&global, writers) in writers {
        let Some(cells) = cells.get(&global) else {
            owned.insert(Region::whole(global));
            continue;
        };
        let slots = tree.types.shape(&tree[global].ty).unwrap_or_default();
        let is_apart = |region: &Region| !cells.iter().any(|&index| tree.covers(*region, slots[index]));
        owned.extend(writers.iter().map(|it| it.region).filter(is_apart));
    }
    owned
}
