//! Compositional checking of wide systems, such as hundreds of filtered channels under one maximum.
//!
//! The checks are divided into local claims, and the claims are grouped by the registers that they depend on. Each group
//! is a small system that the other stages decide, so the cost is linear in the width. Their lemmas together are the
//! proof. Since a claim may say more than its check, a group's trace counts only if the whole system follows it.

use super::cone::Cone;
use super::recheck::recheck;
use super::rewrite::{Claim, Graph, Id, MAX_LOCAL, Rewriter, Supports, nearest};
use super::stage::StageResult;
use super::subsystem::Subsystem;
use super::work::Meter;
use super::{Outcome, Proof, key};
use cagen_ir::{GateKind, Range, Run, StepEnd, System, Trace};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::Cell;
use std::cmp::Reverse;

/// With fewer groups, the other stages do as well on the whole.
const MIN_GROUPS: usize = 3;
const MAX_VARIABLES: usize = 4 * MAX_LOCAL;
/// What a group gets at first. Those that stay open get four times as much in each further round.
const FIRST_TRY: u64 = 20_000_000;

/// One step of the whole, under all of its assumptions.
struct Whole<'a> {
    system: &'a System,
    graph: Graph,
    supports: Supports,
    /// For the variable of each register in the cone, its index.
    registers: FxHashMap<Id, usize>,
    /// By index.
    nexts: FxHashMap<usize, Id>,
    inputs: Vec<Option<Id>>,
}

struct Group {
    /// Sorted. It has all that the claims and facts depend on, in any number of steps.
    variables: Vec<Id>,
    facts: Vec<Id>,
    claims: Vec<Claim>,
}

/// `decide` gives the verdict on a small system within some ticks, and the steps in which no check of it fails.
/// `is_promising` is set while the groups get their verdicts at the first try.
pub async fn decompose(
    system: &System,
    cone: &Cone,
    decide: impl Fn(&System, u64) -> (Outcome, usize),
    is_promising: impl Fn(bool),
    safe_steps: &Cell<usize>,
    meter: &Meter,
) -> Option<StageResult> {
    (cone.registers.len() >= MIN_GROUPS && cone.registers.len() + cone.inputs.len() > MAX_LOCAL).then_some(())?;
    let (whole, checks) = Whole::new(system, cone, meter).await;
    let mut proof = Proof::empty(system, "");
    let claims = whole.local_claims(checks, &mut proof)?;
    meter.spend(2000 * claims.len() as u64).await;
    let mut groups = whole.groups(claims).filter(|groups| groups.len() >= MIN_GROUPS)?;
    proof.method = format!("decomposition into {} parts", groups.len());
    // An assumption after a check was used for that check too, which only the recheck can justify.
    let is_exact = system.gates.is_sorted_by_key(|gate| gate.kind == GateKind::Check);
    let (mut shortest, mut safe) = (None::<Trace>, if is_exact { usize::MAX } else { 0 });
    let (mut verdicts, mut effort) = (FxHashMap::default(), FIRST_TRY);
    while !groups.is_empty() && shortest.is_none() {
        is_promising(effort == FIRST_TRY);
        let mut open_for = usize::MAX;
        for group in std::mem::take(&mut groups) {
            let part = whole.subsystem(&group)?;
            meter.spend(300 * part.system.terms.count() as u64).await;
            let (outcome, steps) =
                verdicts.entry((key(&part.system), effort)).or_insert_with(|| decide(&part.system, effort));
            match outcome {
                Outcome::Proved(own) => part.lift(own, &mut proof),
                Outcome::Violated { trace, .. } => {
                    let trace = trace.unfolded(usize::MAX).and_then(|trace| whole.follow(&part, &trace, meter));
                    shortest = shortest.into_iter().chain(trace).min_by_key(|trace| trace.steps.len());
                    safe = safe.min(*steps);
                    shortest.as_ref()?;
                }
                Outcome::Fault { reason } => return Some(StageResult::Fault(reason.clone())),
                Outcome::Unknown(_) => {
                    open_for = open_for.min(*steps);
                    groups.push(group);
                    is_promising(groups.len() < MIN_GROUPS && effort == FIRST_TRY);
                }
            }
        }
        safe_steps.set(safe_steps.get().max(Some(safe.min(open_for)).filter(|&it| it < usize::MAX).unwrap_or(0)));
        effort = effort.saturating_mul(4);
    }
    match shortest {
        Some(trace) => Some(StageResult::Trace(trace)),
        None => {
            is_promising(true);
            recheck(system, &proof, meter).await.ok().map(StageResult::Proof)
        }
    }
}

impl<'a> Whole<'a> {
    /// Also gives the truth values of the checks.
    async fn new(system: &'a System, cone: &Cone, meter: &Meter) -> (Whole<'a>, Vec<Id>) {
        let (mut graph, mut import, mut checks) = (Graph::default(), Rewriter::of_step(&system.terms), Vec::new());
        let mut variable =
            |&index: &usize| (import.term(&mut graph, system.terms.var(system.registers[index].var)), index);
        let registers = cone.registers.iter().map(&mut variable).collect();
        for gate in &system.gates {
            match gate.kind {
                GateKind::Assume => import.assume(&mut graph, gate.holds),
                GateKind::Check => checks.push(import.truth(&mut graph, gate.holds)),
            }
            meter.spend(graph.take_work()).await;
        }
        let nexts = cone.registers.iter().map(|&it| (it, import.term(&mut graph, system.registers[it].next))).collect();
        let (inputs, mut supports) =
            (system.inputs.iter().map(|&it| import.variable(it)).collect(), Supports::default());
        meter.spend(graph.take_work() + supports.update(&graph)).await;
        (Whole { system, graph, supports, registers, nexts, inputs }, checks)
    }

    /// The variables that a register's next value reads, unless these are many.
    fn sources(&self, variable: Id) -> Option<&[Id]> {
        self.supports.of(self.nexts[self.registers.get(&variable)?])
    }

    /// Local claims that imply the checks. A claim about a register that collects from many, such as a running
    /// maximum, becomes a lemma and is divided in turn.
    fn local_claims(&self, checks: Vec<Id>, proof: &mut Proof) -> Option<Vec<Claim>> {
        let widest = self.registers.keys().filter_map(|&id| self.sources(id)).map(<[Id]>::len).max()?;
        let collects = |id: &Id| self.registers.contains_key(id) && self.sources(*id).is_none();
        let is_local = |id| self.supports.of(id).is_some_and(|it| it.len() <= 2 * widest && !it.iter().any(collects));
        let mut pending: Vec<Claim> = checks.into_iter().map(|id| Claim::truth(id, true)).collect();
        let (mut claims, mut lemmas, vars) = (Vec::new(), FxHashSet::default(), proof.terms.vars().collect::<Vec<_>>());
        while let Some(whole) = pending.pop() {
            for claim in self.graph.parts(whole, is_local) {
                self.supports.of(claim.id)?;
                match self.registers.get(&claim.id).filter(|_| collects(&claim.id)) {
                    None => claims.push(claim),
                    Some(_) if !lemmas.insert((claim.id, claim.range)) => {}
                    Some(&index) => {
                        (lemmas.len() <= MAX_LOCAL && claim.range.contains(self.system.registers[index].initial))
                            .then_some(())?;
                        proof.lemmas.push(proof.terms.in_range(proof.terms.var(vars[index]), claim.range));
                        pending.push(Claim { premises: Vec::new(), id: self.nexts[&index], ..claim });
                    }
                }
            }
        }
        Some(claims)
    }

    /// A claim joins a group that has all of its variables, if there is one.
    fn groups(&self, claims: Vec<Claim>) -> Option<Vec<Group>> {
        let mut singles: Vec<Group> = claims.into_iter().map(|claim| self.group(claim)).collect::<Option<_>>()?;
        singles.sort_by_key(|group| Reverse(group.variables.len()));
        let (mut groups, mut by_variable) = (Vec::<Group>::new(), FxHashMap::<Id, Vec<usize>>::default());
        for single in singles {
            let holders = single.variables.iter().map(|it| by_variable.get(it).map_or(&[][..], Vec::as_slice));
            let has_all =
                |&&it: &&usize| single.variables.iter().all(|id| groups[it].variables.binary_search(id).is_ok());
            match holders.min_by_key(|it| it.len()).and_then(|it| it.iter().find(has_all)) {
                Some(&holder) => groups[holder].claims.extend(single.claims),
                None => {
                    single.variables.iter().for_each(|&id| by_variable.entry(id).or_default().push(groups.len()));
                    groups.push(single);
                }
            }
        }
        // The smallest come first, to show early whether the work pays.
        groups.reverse();
        Some(groups)
    }

    /// `None` if the claim depends on many variables.
    fn group(&self, claim: Claim) -> Option<Group> {
        let mut variables: Vec<Id> = claim.nodes().filter_map(|id| self.supports.of(id)).flatten().copied().collect();
        loop {
            variables
                .extend(variables.iter().filter_map(|&id| self.sources(id)).flatten().copied().collect::<Vec<_>>());
            variables.sort_unstable();
            variables.dedup();
            let facts = self.supports.facts_near(&mut variables);
            if variables.len() > MAX_VARIABLES.min(self.graph.variables().len() / 2) {
                return None;
            }
            variables.sort_unstable();
            if self.is_closed(&variables) {
                return Some(Group { variables, facts, claims: vec![claim] });
            }
        }
    }

    fn is_closed(&self, variables: &[Id]) -> bool {
        variables.iter().filter_map(|&id| self.sources(id)).flatten().all(|id| variables.binary_search(id).is_ok())
    }

    fn subsystem(&self, group: &Group) -> Option<Subsystem<'_>> {
        let register = |id| self.sources(id).map(|_| self.registers[&id]);
        let mut part = Subsystem::new(&self.graph, self.system, &group.variables, register);
        for &id in group.variables.iter().chain(&group.facts) {
            part.gate(GateKind::Assume, &[], id, self.graph.range(id))?;
        }
        for Claim { premises, id, range } in &group.claims {
            part.gate(GateKind::Check, premises, *id, *range)?;
        }
        part.connect(|index| self.nexts[&index]).map(|()| part)
    }

    /// The run of the whole with a part's inputs and all others near 0, if it violates a check.
    fn follow(&self, part: &Subsystem, own: &Trace, meter: &Meter) -> Option<Trace> {
        let (mut run, mut steps) = (Run::new(self.system), Vec::new());
        for inputs in &own.steps {
            let value = |id: &Option<Id>| match id.map(|id| (id, part.inputs.binary_search(&id))) {
                Some((_, Ok(place))) => inputs[place],
                other => nearest(other.map_or(Range::point(0), |it| self.graph.range(it.0)), 0),
            };
            steps.push(self.inputs.iter().map(value).collect::<Vec<_>>());
            meter.charge(10 * self.system.terms.count() as u64);
            match run.step(&steps[steps.len() - 1]) {
                StepEnd::Continues => {}
                StepEnd::Stopped(_) => return None,
                StepEnd::Violated(_) => return Some(Trace { steps }),
            }
        }
        None
    }
}
