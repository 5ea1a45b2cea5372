//! Contracts: random ones, their text and their monitors, written from the manual alone.
//!
//! A guarantee drawn blindly fails in the first step or says nothing. So it is fitted to sample runs: it allows a
//! random expression just the values that were seen. It then holds, or fails late and by a hair.

use crate::dice::Dice;
use crate::formula::{Formula, HISTORY, any_of, binary, has_history, is_counter, is_value};
use crate::variable::{Type, Variable, declare};
use crate::vocabulary::{COMPARISONS, Vocabulary, as_integer};

/// The values of a contract's variables now, a step ago, and so on.
type Window = Vec<Vec<i128>>;

/// Where the counters behind `held` and `dwell` stop.
const LONG: i128 = 3;

#[derive(Clone)]
pub struct Contract {
    /// The inputs, the outputs and the ghosts.
    variables: Vec<Variable>,
    inputs: usize,
    /// The `next` of each ghost, which reads only the ghosts before it in the present.
    ghosts: Vec<Formula>,
    /// The ghost that counts the steps in a mode, and that mode.
    dwell: Option<(usize, usize)>,
    invariant: Option<Formula>,
    judged: Judged,
    initial: Vec<usize>,
    /// The initial modes are named in a line, and not by their spelling.
    lists_initial: bool,
    transitions: Vec<Transition>,
    /// How far back each variable is read.
    depths: Vec<usize>,
}

/// What makes a step a violation. Unless that is the whole, all enabled transitions are taken where none can be.
#[derive(Clone, Copy, PartialEq)]
enum Judged {
    Whole,
    Invariant,
    /// The first output has this value.
    Goal(i128),
}

#[derive(Clone)]
struct Transition {
    from: usize,
    to: usize,
    assumption: Formula,
    guarantee: Formula,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Monitor {
    pub active: Vec<usize>,
    past: Window,
}

pub enum Reaction {
    Released,
    Violated,
    Kept(Monitor),
}

fn in_domains(variables: &[Variable], confined: std::ops::Range<usize>) -> Formula {
    let wide = confined.filter(|&index| variables[index].is_confined());
    let each = wide.map(|index| {
        let compare = |op, value| binary(op, Formula::Read(index, 0), Formula::Number(value));
        match variables[index].range().filter(|_| variables[index].ty.enumerators.is_none()) {
            // A range tells a checker more at a glance than a list does.
            Some(range) => binary("&", compare(">=", *range.start()), compare("<=", *range.end())),
            None => any_of(variables[index].domain.iter().map(|&value| is_value(variables, index, value))),
        }
    });
    each.reduce(|all, next| binary("&", all, next)).unwrap_or(Formula::Truth(true))
}

impl Contract {
    /// Its guarantees only steer between modes.
    fn skeleton(inputs: &[Variable], outputs: &[Variable], dice: &mut Dice) -> Contract {
        let mut variables = [inputs, outputs].concat();
        variables.iter_mut().for_each(|it| it.initial = if dice.one_in(4) { it.ty.value(dice) } else { it.initial });
        let ports = variables.len();
        let count = dice.pick(&[0, 0, 0, 1, 2]);
        let ghost = |k| Variable::scalar(&format!("g{k}"), Type::random(dice), dice);
        variables.extend((0..count).map(ghost));
        // A ghost that reads a present output is not for assumptions.
        let (mut assumable, mut ghosts) = ((1 << inputs.len()) - 1, Vec::new());
        for ghost in ports..variables.len() {
            let reads_outputs = dice.one_in(2);
            let present = if reads_outputs { (1 << ghost) - 1 } else { assumable };
            ghosts.push(next_of(ghost, Vocabulary { variables: &variables, present, history: HISTORY }, dice));
            assumable |= u64::from(!reads_outputs) << ghost;
        }
        let modes = 1 + dice.below(3);
        let initial: Vec<_> = (0..modes).filter(|&mode| mode == 0 || dice.one_in(3)).collect();
        let (lists_initial, mut dwell, mut counter) = (dice.one_in(4), None, None);
        if dice.one_in(3) {
            let (ghost, mode) = (variables.len(), dice.below(modes));
            let (mut holds, mut text) =
                (Formula::Truth(true), format!("dwell({})", mode_name(mode, &initial, lists_initial)));
            let reads_outputs = dice.one_in(3);
            if dice.one_in(2) {
                dwell = Some((ghost, mode));
            } else {
                let present = if reads_outputs { u64::MAX } else { assumable };
                holds = Vocabulary { variables: &variables, present, history: HISTORY }.boolean(1, dice);
                text = format!("held({})", holds.text(&variables, 0));
            }
            let more = binary("min", binary("+", Formula::Read(ghost, 1), Formula::Number(1)), Formula::Number(LONG));
            ghosts.push(Formula::Choice(false, [holds, more, Formula::Number(0)].into()));
            let plain = Variable::scalar(&format!("min({text}, {LONG})"), Type::INT, dice);
            variables.push(Variable { initial: 0, ..plain });
            assumable |= u64::from(!reads_outputs) << ghost;
            counter = Some((ghost, text)).filter(|_| !reads_outputs);
        }
        let all = Vocabulary { variables: &variables, present: u64::MAX, history: HISTORY };
        let mut transitions = Vec::new();
        for from in 0..modes {
            let assumptions = match counter.as_ref().filter(|_| dice.one_in(2)) {
                Some((ghost, text)) => {
                    let text = if dwell == Some((*ghost, from)) { "dwell" } else { text };
                    let (op, steps) = (dice.pick(&COMPARISONS), dice.below(LONG as usize) as i128);
                    let meaning = binary(op, Formula::Read(*ghost, 0), Formula::Number(steps));
                    let timed = Formula::Spelled(format!("({text} {op} {}ms)", 5 * steps), meaning.into());
                    vec![Formula::Unary("!", timed.clone().into()), timed]
                }
                None => cases(Vocabulary { present: assumable, ..all }, dice),
            };
            for assumption in assumptions {
                for guarantee in cases(all, dice) {
                    transitions.push(Transition {
                        from,
                        to: dice.below(modes),
                        assumption: assumption.clone(),
                        guarantee,
                    });
                }
            }
        }
        let (depths, inputs, invariant, judged) = (vec![HISTORY; variables.len()], inputs.len(), None, Judged::Whole);
        Contract { variables, inputs, ghosts, dwell, invariant, judged, initial, lists_initial, transitions, depths }
    }

    fn finish(mut self) -> Contract {
        self.depths.fill(0);
        let formulas = self.transitions.iter().flat_map(|it| [&it.assumption, &it.guarantee]);
        formulas
            .chain(&self.ghosts)
            .chain(&self.invariant)
            .for_each(|formula| formula.note_depths(0, &mut self.depths));
        self
    }

    /// One that stands in for a reactor, and so keeps its outputs in their domains.
    pub fn free(inputs: &[Variable], outputs: &[Variable], dice: &mut Dice) -> Contract {
        let mut contract = Contract::skeleton(inputs, outputs, dice);
        let confined = in_domains(&contract.variables, inputs.len()..inputs.len() + outputs.len());
        if dice.one_in(2) {
            return Contract { invariant: Some(confined), ..contract }.finish();
        }
        for transition in &mut contract.transitions {
            transition.guarantee = binary("&", confined.clone(), transition.guarantee.clone());
        }
        contract.finish()
    }

    /// One that keeps its inputs in their domains, avoids those in `excluded`, and nearly holds on the `runs`.
    pub fn fitted(
        inputs: &[Variable],
        outputs: &[Variable],
        excluded: &[Vec<i128>],
        runs: &[Window],
        dice: &mut Dice,
    ) -> Contract {
        let mut contract = Contract::skeleton(inputs, outputs, dice);
        let samples = contract.samples(runs);
        let everywhere = samples.concat();
        let variables = &contract.variables;
        let avoids = |tuple: &Vec<i128>| {
            any_of(
                tuple.iter().enumerate().map(|(k, &value)| Formula::Unary("!", is_value(variables, k, value).into())),
            )
        };
        let confined =
            excluded.iter().map(avoids).fold(in_domains(variables, 0..inputs.len()), |all, it| binary("&", all, it));
        let vocabulary = Vocabulary { variables, present: u64::MAX, history: HISTORY };
        let too_tight = dice.one_in(3).then(|| dice.below(samples.len()));
        for (index, (transition, samples)) in contract.transitions.iter_mut().zip(samples).enumerate() {
            transition.assumption = binary("&", confined.clone(), transition.assumption.clone());
            let output = inputs.len() + dice.below(outputs.len());
            let (plain, _) = as_integer(Formula::Read(output, 0), variables[output].ty);
            let subject = match dice.below(4) {
                0 => plain,
                1 => binary("-", plain, vocabulary.integer(1, dice).0),
                2 => binary("xor", plain, vocabulary.integer(2, dice).0),
                _ => vocabulary.integer(3, dice).0,
            };
            let fit = fit(subject, &samples, too_tight == Some(index), dice);
            transition.guarantee = binary("&", transition.guarantee.clone(), fit);
        }
        if dice.one_in(2) {
            let (output, _) = as_integer(Formula::Read(inputs.len(), 0), outputs[0].ty);
            contract.invariant = Some(fit(output, &everywhere, dice.one_in(3), dice));
        }
        contract.finish()
    }

    /// The contract by which the invariant gets its own verdict, if there is one.
    pub fn for_invariant(&self) -> Option<Contract> {
        self.invariant.is_some().then(|| Contract { judged: Judged::Invariant, ..self.clone() })
    }

    /// The contract that is violated by the witnesses of a `cover` that the first output has this value.
    pub fn for_goal(&self, value: i128) -> Contract {
        Contract { judged: Judged::Goal(value), ..self.clone() }
    }

    /// The indices of the transitions that are taken.
    pub fn taken(&self, monitor: &Monitor, ports: &[i128]) -> Vec<usize> {
        let window = self.window(monitor, ports);
        let is_taken = |it: &Transition| it.is_enabled(monitor, &window) && it.guarantee.holds(&window);
        (0..self.transitions.len()).filter(|&index| is_taken(&self.transitions[index])).collect()
    }

    /// One transition, which confines the inputs and nearly fits the first output.
    pub fn plain(inputs: &[Variable], outputs: &[Variable], runs: &[Window], dice: &mut Dice) -> Contract {
        let mut contract = Contract::skeleton(inputs, outputs, &mut Dice::replaying(Vec::new()));
        let guarantee = fit(Formula::Read(inputs.len(), 0), &contract.samples(runs)[0], !dice.one_in(3), dice);
        contract.transitions =
            vec![Transition { from: 0, to: 0, assumption: in_domains(inputs, 0..inputs.len()), guarantee }];
        contract.finish()
    }

    /// For each transition, the moments of the `runs` at which it is taken.
    fn samples(&self, runs: &[Window]) -> Vec<Vec<Window>> {
        let mut samples = vec![Vec::new(); self.transitions.len()];
        for run in runs {
            let mut monitor = self.start();
            for values in run {
                let window = self.window(&monitor, values);
                for (transition, samples) in self.transitions.iter().zip(&mut samples) {
                    if transition.is_enabled(&monitor, &window) && transition.guarantee.holds(&window) {
                        samples.push(window.clone());
                    }
                }
                let Reaction::Kept(next) = self.react(&monitor, values) else { break };
                monitor = next;
            }
        }
        samples
    }

    pub fn start(&self) -> Monitor {
        let initial: Vec<i128> = self.variables.iter().map(|variable| variable.initial).collect();
        self.monitor(self.initial.clone(), vec![initial; HISTORY])
    }

    /// Forgets what is never read, so that it does not tell states apart.
    fn monitor(&self, mut active: Vec<usize>, mut past: Window) -> Monitor {
        active.sort_unstable();
        active.dedup();
        past.truncate(HISTORY);
        for (ago, values) in past.iter_mut().enumerate() {
            values.iter_mut().zip(&self.depths).filter(|(_, depth)| **depth <= ago).for_each(|(value, _)| *value = 0);
        }
        Monitor { active, past }
    }

    fn window(&self, monitor: &Monitor, ports: &[i128]) -> Window {
        let mut window = [&[ports.to_vec()], &monitor.past[..]].concat();
        for (ghost, next) in self.variables[ports.len()..].iter().zip(&self.ghosts) {
            let is_away = self.dwell.is_some_and(|(it, mode)| it == window[0].len() && !monitor.active.contains(&mode));
            let value = if is_away { 0 } else { ghost.ty.wrap(next.value(&window)) };
            window[0].push(value);
        }
        window
    }

    pub fn react(&self, monitor: &Monitor, ports: &[i128]) -> Reaction {
        let window = self.window(monitor, ports);
        let enabled: Vec<&Transition> = self.transitions.iter().filter(|it| it.is_enabled(monitor, &window)).collect();
        let mut targets: Vec<usize> = enabled.iter().filter(|it| it.guarantee.holds(&window)).map(|it| it.to).collect();
        let breaks_invariant = self.invariant.as_ref().is_some_and(|it| !it.holds(&window));
        let is_violation = match self.judged {
            Judged::Goal(value) => ports[self.inputs] == value,
            _ => breaks_invariant,
        };
        if self.judged != Judged::Whole && (targets.is_empty() || breaks_invariant) {
            targets.extend(enabled.iter().map(|it| it.to));
        }
        match (&enabled[..], &targets[..]) {
            ([], _) => Reaction::Released,
            (_, []) => Reaction::Violated,
            _ if is_violation => Reaction::Violated,
            _ => Reaction::Kept(self.monitor(targets, window)),
        }
    }

    /// `extra` is one more line inside it.
    pub fn text(&self, name: &str, extra: &str) -> String {
        let mode = |mode| mode_name(mode, &self.initial, self.lists_initial);
        let (ports, ghosts) = self.variables.split_at(self.variables.len() - self.ghosts.len());
        let (inputs, outputs) = ports.split_at(self.inputs);
        let mut text = format!("contract {name} {{\n{}{}", declare("input", inputs), declare("output", outputs));
        for (variable, depth) in
            self.variables.iter().zip(&self.depths).filter(|(it, depth)| has_history(it) && **depth > 0)
        {
            text += &format!("    history {}({depth})\n", variable.name);
        }
        for (Variable { name, ty, initial, .. }, next) in
            ghosts.iter().zip(&self.ghosts).filter(|(it, _)| !is_counter(it))
        {
            let (initial, next) = (ty.literal(*initial), next.text(&self.variables, 0));
            text += &format!("    ghost {name} : {} := {initial} next {next}\n", ty.name());
        }
        text.extend(
            self.invariant.iter().map(|it| format!("    invariant always : {}\n", it.text(&self.variables, 0))),
        );
        if self.lists_initial {
            text +=
                &format!("    initial {}\n", self.initial.iter().map(|&it| mode(it)).collect::<Vec<_>>().join(", "));
        }
        for Transition { from, to, assumption, guarantee } in &self.transitions {
            let [assumption, guarantee] = [assumption, guarantee].map(|formula| formula.text(&self.variables, 0));
            text += &format!("    {} -> {} :: {assumption} ==> {guarantee}\n", mode(*from), mode(*to));
        }
        format!("{text}{extra}}}\n")
    }
}

impl Transition {
    fn is_enabled(&self, monitor: &Monitor, window: &[Vec<i128>]) -> bool {
        monitor.active.contains(&self.from) && self.assumption.holds(window)
    }
}

fn mode_name(mode: usize, initial: &[usize], lists_initial: bool) -> String {
    format!("{}{mode}", if initial.contains(&mode) != lists_initial { 'm' } else { 'M' })
}

/// Often a function of the ghost's own past, and mostly with few values.
fn next_of(ghost: usize, vocabulary: Vocabulary, dice: &mut Dice) -> Formula {
    let (is_flag, accumulates) = (vocabulary.variables[ghost].ty == Type::BOOL, dice.one_in(2));
    let (op, new) = if is_flag { ("xor", vocabulary.boolean(1, dice)) } else { ("+", vocabulary.integer(1, dice).0) };
    let next = if accumulates { binary(op, Formula::Read(ghost, 1), new) } else { new };
    if is_flag || dice.one_in(3) { next } else { binary("%", next, Formula::Number(dice.pick(&[3, 5]))) }
}

/// Conditions that mostly cover all cases, and sometimes overlap.
fn cases(vocabulary: Vocabulary, dice: &mut Dice) -> Vec<Formula> {
    let shape = dice.below(16);
    if shape < 9 {
        return vec![Formula::Truth(true)];
    }
    let condition = vocabulary.boolean(2, dice);
    match shape {
        9..=12 => vec![Formula::Unary("!", condition.clone().into()), condition],
        13 | 14 => vec![Formula::Truth(true), condition],
        _ => vec![condition],
    }
}

/// Says that `subject` takes only values that it has in the `samples`, less one of them if `too_tight`.
fn fit(subject: Formula, samples: &[Window], too_tight: bool, dice: &mut Dice) -> Formula {
    let mut seen: Vec<i128> = samples.iter().map(|window| subject.value(window)).collect();
    // A late value makes a long trace, and an extreme one tests what a checker knows of ranges.
    let left_out = dice.pick(&[seen.last(), seen.iter().max(), seen.iter().min()]).copied().filter(|_| too_tight);
    seen.sort_unstable();
    seen.dedup();
    let compare = |op, value| binary(op, subject.clone(), Formula::Number(value));
    let allowed = match seen[..] {
        [least, .., most] if seen.len() > 5 || dice.one_in(4) => binary("&", compare(">=", least), compare("<=", most)),
        _ => any_of(seen.iter().map(|&value| compare("=", value))),
    };
    left_out.into_iter().fold(allowed, |allowed, value| binary("&", allowed, compare("!=", value)))
}
