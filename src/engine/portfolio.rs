//! Runs the stages side by side and turns the first finding into a verdict.

use super::concrete::{Tape, Walker, probe, search_breadth_first, shrink};
use super::cone::Cone;
use super::guess::{Guesser, Level};
use super::ic3::ic3;
use super::recheck::{Certified, certify, replay};
use super::shares::{self, Shares};
use super::unroll::{Checks, Start, Unrolling};
use super::work::{Meter, Runner};
use super::{Limits, Outcome, Proof};
use crate::ir::{System, Trace};
use std::cell::{Cell, OnceCell, RefCell};

/// A violation within this many steps is reported with a shortest trace.
const SHORTEST_STEPS: usize = 20;
const MAX_INDUCTION_DEPTH: usize = 64;
const MAX_WALKER_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stages {
    All,
    Bounded,
    Induction,
    BreadthFirst,
    Simulation,
    Guessing,
    Ic3,
}

pub enum Finding {
    Proof(Certified),
    Trace(Trace),
    Fault(String),
}

impl Finding {
    /// For a proof that a stage is sure of.
    pub async fn checked(system: &System, proof: &Proof, meter: &Meter) -> Finding {
        let fault = |flaw: super::recheck::Flaw| Finding::Fault(format!("{}: {}", proof.method, flaw.describe()));
        certify(system, proof, meter).await.map_or_else(fault, Finding::Proof)
    }
}

/// What the stages share. The parts that only some need are made when the first of these starts.
struct Portfolio<'a> {
    system: &'a System,
    cone: &'a Cone,
    meter: &'a Meter,
    tape: &'a OnceCell<Tape<'a>>,
    walker: OnceCell<RefCell<Walker<'a>>>,
    /// No trace of at most this length violates a check.
    safe_steps: Cell<usize>,
    /// The length beyond which the searches have nothing to find.
    max_steps: Cell<usize>,
    /// Whether a check can fail in some state, reachable or not.
    needs_state: Cell<bool>,
    shares: Shares,
    /// Inductive lemmas that were not enough for a proof.
    invariant: OnceCell<Proof>,
}

pub fn decide(system: &System, stages: Stages, limits: &Limits) -> Outcome {
    with_portfolio(system, limits, |portfolio| {
        let mut searches = portfolio.searches(stages);
        let finding = portfolio.meter.run(portfolio.race(stages, &mut searches));
        match finding {
            Ok(Some(Finding::Proof(certified))) => Outcome::Proved(certified.into_proof()),
            Ok(Some(Finding::Trace(trace))) => portfolio.violation(shrink(portfolio.tape(), &trace), searches),
            Ok(Some(Finding::Fault(reason))) => Outcome::Fault { reason },
            Ok(None) => Outcome::Unknown { reason: "no stage can decide it".to_owned() },
            Err(stop) => Outcome::Unknown { reason: stop.to_string() },
        }
    })
}

/// The verdict for a violating trace that was found earlier.
pub fn confirm(system: &System, trace: Trace, limits: &Limits) -> Outcome {
    with_portfolio(system, limits, |portfolio| portfolio.violation(trace, portfolio.searches(Stages::All)))
}

fn with_portfolio(system: &System, limits: &Limits, work: impl FnOnce(&Portfolio) -> Outcome) -> Outcome {
    let (cone, meter) = (&Cone::of(system, []), &Meter::new(limits));
    let tape = &OnceCell::new();
    work(&Portfolio {
        system,
        cone,
        meter,
        tape,
        walker: OnceCell::new(),
        safe_steps: Cell::new(0),
        max_steps: Cell::new(usize::MAX),
        needs_state: Cell::new(false),
        shares: Shares::default(),
        invariant: OnceCell::new(),
    })
}

impl<'a> Portfolio<'a> {
    fn tape(&self) -> &'a Tape<'a> {
        self.tape.get_or_init(|| {
            self.meter.charge(300 * self.system.terms.count() as u64);
            Tape::new(self.system, self.cone)
        })
    }

    fn walker(&self) -> &RefCell<Walker<'a>> {
        self.walker.get_or_init(|| RefCell::new(Walker::new(self.tape(), &self.tape().initial, 0)))
    }

    /// The stages that find shortest traces.
    fn searches(&self, stages: Stages) -> Vec<Runner<'_, Finding>> {
        let safe_within = |steps, next_layer| {
            self.shares.reached_layer(next_layer);
            self.note_safe(steps);
        };
        let breadth_first = async move { search_breadth_first(self.tape(), safe_within, self.meter).await };
        let bounded = Runner::new(|| shares::BOUNDED, self.bounded());
        let breadth_first = Runner::new(|| self.shares.breadth_first.get(), breadth_first);
        match stages {
            Stages::Bounded => vec![bounded],
            Stages::BreadthFirst => vec![breadth_first],
            _ => vec![bounded, breadth_first],
        }
    }

    fn note_safe(&self, steps: usize) {
        self.safe_steps.set(self.safe_steps.get().max(steps));
        if steps >= SHORTEST_STEPS {
            self.shares.short_traces_excluded();
        }
        if steps >= self.max_steps.get() {
            self.meter.end_turn();
        }
    }

    /// The `searches` outlive the race, since they go on to look for a shorter trace.
    async fn race(&self, stages: Stages, searches: &mut Vec<Runner<'_, Finding>>) -> Option<Finding> {
        let size = (self.system.terms.count() + self.cone.registers.len().pow(2) / 16) as u64;
        let (soon, later) = (50_000 + 50 * size, 100_000 + 300 * size);
        let stateless = async {
            let proof = Proof::empty(self.system, "induction");
            let certified = certify(self.system, &proof, self.meter).await;
            self.needs_state.set(true);
            certified.ok().map(Finding::Proof)
        };
        let shares = &self.shares;
        let probing = async { probe(self.tape(), self.walker(), self.meter).await.map(Finding::Trace) };
        let simulation = Runner::new(|| shares.simulation.get(), self.simulate()).after(soon);
        let chosen = |runners: &mut dyn Iterator<Item = _>| -> Vec<_> {
            runners.filter(|(stage, _)| stages == Stages::All || stages == *stage).map(|(_, runner)| runner).collect()
        };
        let searching = if stages == Stages::BreadthFirst { stages } else { Stages::Bounded };
        let first =
            [(Stages::Induction, Runner::new(|| shares::STATELESS, stateless)), (Stages::Simulation, simulation)];
        // These would ask the solver the same question as the first, so they wait a while for its answer.
        let second = [
            (Stages::Guessing, Runner::new(|| shares.guessing.get(), self.guess())),
            (searching, Runner::new(|| shares.searches.get(), self.meter.race(searches)).after(soon / 4)),
            (Stages::Induction, Runner::new(|| shares.induction.get(), self.induct()).after(later)),
            (Stages::Ic3, Runner::new(|| shares.ic3.get(), self.ic3()).after(later)),
            (Stages::Simulation, Runner::new(|| shares::PROBING, probing).after(later)),
        ];
        let mut runners = chosen(&mut first.into_iter());
        let patience = if self.cone.registers.is_empty() { u64::MAX } else { 50 * later };
        let has_waited = || stages != Stages::All || self.needs_state.get() || self.meter.spent() > patience;
        if let Some(Some(finding)) = self.meter.until(has_waited, self.meter.race(&mut runners)).await {
            return Some(finding);
        }
        runners.extend(chosen(&mut second.into_iter()));
        self.meter.race(&mut runners).await
    }

    /// Replays the trace, or a shorter one if there is one within [`SHORTEST_STEPS`].
    fn violation(&self, mut trace: Trace, mut searches: Vec<Runner<'_, Finding>>) -> Outcome {
        let needed = SHORTEST_STEPS.min(trace.steps.len() - 1);
        let excluded = || self.safe_steps.get() >= needed;
        self.max_steps.set(needed);
        match self.meter.run(self.meter.until(excluded, self.meter.race(&mut searches))).ok().flatten().flatten() {
            Some(Finding::Trace(shorter)) => trace = shrink(self.tape(), &shorter),
            Some(_) => return Outcome::Fault { reason: "a violated system was proved".to_owned() },
            None => {}
        }
        let shortest = self.safe_steps.get() >= SHORTEST_STEPS.min(trace.steps.len() - 1);
        match replay(self.system, &trace) {
            Some(gate) => Outcome::Violated { trace, gate, shortest },
            None => Outcome::Fault { reason: "a trace does not replay".to_owned() },
        }
    }

    /// Bounded model checking.
    async fn bounded(&self) -> Option<Finding> {
        let mut runs = Unrolling::new(self.system, self.cone, Start::Initial, self.meter);
        for steps in 1.. {
            let checks = if steps <= self.safe_steps.get() { Checks::Assumed } else { Checks::Tested };
            if let Some(witness) = runs.step(checks).await {
                return Some(Finding::Trace(witness.trace));
            }
            self.note_safe(steps);
            self.meter.pause().await;
            if runs.is_too_large() {
                break;
            }
        }
        None
    }

    /// One step of the simulation.
    async fn walk(&self) -> Option<Finding> {
        let trace = self.walker().borrow_mut().advance();
        let ticks = self.walker().borrow_mut().take_work();
        if trace.is_none() {
            self.meter.spend(ticks).await;
        }
        trace.map(Finding::Trace)
    }

    async fn simulate(&self) -> Option<Finding> {
        while self.walker().borrow().bytes() < MAX_WALKER_BYTES {
            self.shares.simulated(self.walker().borrow().is_progressing());
            if let Some(finding) = self.walk().await {
                return Some(finding);
            }
        }
        None
    }

    async fn guess(&self) -> Option<Finding> {
        let (few, more) = (40, 300 + 40 * self.tape().delayed_flags);
        let mut per_mode = None;
        for (level, steps) in [
            (Level::Global, few),
            (Level::PerMode, more / 2),
            (Level::PerValue, more),
            (Level::Relational, 1000),
            (Level::PerCell, 0),
        ] {
            if let Some(guesser) = per_mode.take_if(|_| level == Level::Relational) {
                self.hand_over(guesser).await;
            }
            while !self.walker().borrow().has_settled(steps, 3000 * steps as u64) {
                if let Some(finding) = self.walk().await {
                    return Some(finding);
                }
            }
            let mut guesser = Guesser::new(self.tape(), level, self.meter);
            if let Some(certified) = guesser.prove(self.walker()).await {
                return Some(Finding::Proof(certified));
            }
            per_mode = per_mode.or((level == Level::PerMode).then_some(guesser));
        }
        None
    }

    /// Gives the inductive part of a failed guess to the stages that can build on it.
    async fn hand_over(&self, mut guesser: Guesser<'_>) {
        if let Some(invariant) = self.meter.within(self.meter.spent(), guesser.invariant(self.walker())).await {
            self.invariant.get_or_init(|| invariant);
        }
        self.shares.plain_guesses_failed();
    }

    /// Runs a stage without lemmas until there are some, and then again with them.
    async fn with_lemmas<F: Future<Output = Option<Finding>>>(&self, stage: impl Fn(Proof) -> F) -> Option<Finding> {
        let has_lemmas = || self.invariant.get().is_some_and(|proof| !proof.lemmas.is_empty());
        if let Some(Some(finding)) = self.meter.until(has_lemmas, stage(Proof::empty(self.system, ""))).await {
            return Some(finding);
        }
        stage(self.invariant.get().filter(|_| has_lemmas())?.clone()).await
    }

    /// Induction over ever more steps.
    async fn induct(&self) -> Option<Finding> {
        let stage = |mut proof: Proof| async move {
            let mut runs = Unrolling::new(self.system, self.cone, Start::Within(&[]), self.meter);
            for depth in 1..=MAX_INDUCTION_DEPTH {
                self.shares.reached_induction(depth);
                runs.assume_lemmas(&proof);
                if runs.step(Checks::Tested).await.is_none() {
                    (proof.depth, proof.method) = (depth, format!("induction over {depth} steps"));
                    // It fails only if the first steps violate a check, which other stages find.
                    return certify(self.system, &proof, self.meter).await.ok().map(Finding::Proof);
                }
            }
            None
        };
        self.with_lemmas(stage).await
    }

    async fn ic3(&self) -> Option<Finding> {
        self.with_lemmas(|proof| async { Some(ic3(self.tape(), proof, &self.safe_steps, self.meter).await) }).await
    }
}
