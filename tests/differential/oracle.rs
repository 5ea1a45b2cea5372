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

/// Sets `has_mode_set` if some run has several modes of `top` active at once.
pub fn truth(network: &Network, top: &Contract, library: &Library, has_mode_set: &mut bool) -> Truth {
    let choices = valuations(&network.inputs);
    let mut frontier = vec![(network.start(), top.start())];
    let mut seen: HashSet<_> = frontier.iter().cloned().collect();
    let (mut effort, mut ever_bound, mut step) = (0, false, 0);
    while !frontier.is_empty() {
        step += 1;
        for (state, monitor) in std::mem::take(&mut frontier) {
            if effort > EFFORT {
                return Truth::HoldsFor(step - 1);
            }
            for inputs in &choices {
                // An assumption does not read the present outputs, so the old ones serve.
                if matches!(top.react(&monitor, &network.ports(inputs, &state)), Reaction::Released) {
                    continue;
                }
                let successors = network.step(library, &state, inputs);
                (ever_bound, effort) = (true, effort + 1 + successors.states.len());
                if successors.is_violation {
                    return Truth::Violated(step);
                }
                if successors.is_partial {
                    return Truth::HoldsFor(step - 1);
                }
                for next in successors.states {
                    let Reaction::Kept(monitor) = top.react(&monitor, &network.ports(inputs, &next)) else {
                        return Truth::Violated(step);
                    };
                    *has_mode_set |= monitor.active.len() > 1;
                    if seen.insert((next.clone(), monitor.clone())) {
                        frontier.push((next, monitor));
                    }
                }
            }
        }
    }
    if ever_bound { Truth::Holds } else { Truth::Vacuous }
}
