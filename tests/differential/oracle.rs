//! Finds the true verdict by trying every run.

use crate::contract::{Contract, Reaction};
use crate::dice::Dice;
use crate::native::Library;
use crate::network::{Kind, Network};
use crate::variable::valuations;
use std::collections::HashSet;

/// The search gives up after so many steps.
const EFFORT: usize = 6_000;
const SAMPLE_RUNS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Truth {
    Holds,
    Vacuous,
    /// In this step at the earliest.
    Violated(u64),
    /// Nothing is known about longer runs.
    HoldsFor(u64),
}

/// A contract for the whole network that is fitted to random runs of it.
pub fn top_contract(network: &Network, library: &Library, dice: &mut Dice) -> Contract {
    let mut choices = valuations(&network.inputs);
    let mut excluded = Vec::new();
    // Most models should get past their first step.
    if choices.len() < 256 && !dice.one_in(4) {
        (excluded, choices) =
            choices.into_iter().partition(|inputs| network.step(library, &network.start(), inputs).is_violation);
        if choices.is_empty() {
            excluded.clear();
        }
    }
    let mut random = fastrand::Rng::with_seed(0);
    let length = dice.pick(&[12, 12, 4, 30]);
    let run = |_| {
        let (mut state, mut ports) = (network.start(), Vec::new());
        while let Some(inputs) = random.choice(&choices).filter(|_| ports.len() < length) {
            let Some(next) = random.choice(network.step(library, &state, inputs).states) else { break };
            ports.push(network.ports(inputs, &next));
            state = next;
        }
        ports
    };
    let runs: Vec<_> = (0..SAMPLE_RUNS).map(run).collect();
    if network.kind == Kind::OneLiner {
        return Contract::plain(&network.inputs, &network.outputs, &runs, dice);
    }
    Contract::fitted(&network.inputs, &network.outputs, &excluded, &runs, dice)
}

/// What the search saw on its way.
#[derive(Default)]
pub struct Seen {
    /// Several modes of the contract were active at once.
    pub mode_set: bool,
    pub taken: HashSet<usize>,
    /// A run-time error or an unmet assumption of an instance.
    pub error: bool,
}

pub fn truth(network: &Network, top: &Contract, library: &Library, seen: &mut Seen) -> Truth {
    explore(network, top, library, true, seen)
}

/// The truth of the invariant alone, on the runs up to an error.
pub fn truth_of_invariant(network: &Network, top: &Contract, library: &Library) -> Option<(Truth, Seen)> {
    let mut seen = Seen::default();
    Some((explore(network, &top.for_invariant()?, library, false, &mut seen), seen))
}

/// It is violated in the first step in which the first output can have this value.
pub fn truth_of_goal(network: &Network, top: &Contract, library: &Library, value: i128) -> Truth {
    explore(network, &top.for_goal(value), library, false, &mut Seen::default())
}

fn explore(network: &Network, top: &Contract, library: &Library, errors_count: bool, seen: &mut Seen) -> Truth {
    let mut choices = valuations(&network.inputs);
    choices.retain(|inputs| network.forbidden_setting != Some(inputs[0]));
    // A state has the value of the parameter, once there is one.
    let mut frontier: Vec<_> = network.starts().into_iter().map(|start| (start, top.start(), None)).collect();
    let mut visited: HashSet<_> = frontier.iter().cloned().collect();
    let (mut effort, mut ever_bound, mut step) = (0, false, 0);
    while !frontier.is_empty() {
        step += 1;
        for (state, monitor, setting) in std::mem::take(&mut frontier) {
            if effort > EFFORT {
                return Truth::HoldsFor(step - 1);
            }
            for inputs in choices.iter().filter(|inputs| setting.is_none_or(|value| value == inputs[0])) {
                // An assumption does not read the present outputs, so the old ones serve.
                if matches!(top.react(&monitor, &network.ports(inputs, &state)), Reaction::Released) {
                    continue;
                }
                let successors = network.step(library, &state, inputs);
                (ever_bound, effort) = (true, effort + 1 + successors.states.len());
                seen.error |= successors.is_violation;
                if successors.is_violation && errors_count {
                    return Truth::Violated(step);
                }
                if successors.is_partial {
                    return Truth::HoldsFor(step - 1);
                }
                for next in successors.states {
                    let ports = network.ports(inputs, &next);
                    seen.taken.extend(top.taken(&monitor, &ports));
                    let Reaction::Kept(monitor) = top.react(&monitor, &ports) else { return Truth::Violated(step) };
                    seen.mode_set |= monitor.active.len() > 1;
                    let reached = (next, monitor, network.forbidden_setting.map(|_| inputs[0]));
                    if visited.insert(reached.clone()) {
                        frontier.push(reached);
                    }
                }
            }
        }
    }
    if ever_bound { Truth::Holds } else { Truth::Vacuous }
}
