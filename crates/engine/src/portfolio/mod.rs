//! Runs the stages side by side and turns the first result into a verdict.

mod reductions;

use super::ahead::run_ahead;
use super::bmc::bmc;
use super::concrete::{Roles, TICKS_PER_TERM, Tape, Walker, accelerate, probe, shrink, swarm};
use super::cone::Cone;
use super::houdini::{Guesser, Level};
use super::intervals::Intervals;
use super::recheck::{Flaw, recheck, replay};
use super::schedule::{Phase, SHORTEST_STEPS, Schedule};
use super::search::{Notes, Search};
use super::stage::{Stage, StageResult};
use super::work::{Meter, Runner};
use super::{Account, Limits, Outcome, Proof, Request, Stop};
use cagen_ir::{FoldedTrace, System, Trace};
use std::cell::{Cell, OnceCell, RefCell};
use std::pin::Pin;

const LONG_TRACE: usize = 1000;
const TICKS_PAST_LONG_TRACE: u64 = 500_000_000;
const MAX_WALKER_BYTES: usize = 256 << 20;
/// A folded trace of at most this many steps is spelled out, and simplified like any other. In a large system
/// they are fewer, so that a run evaluates at most this many terms.
const UNFOLDED_STEPS: usize = 100_000;
const UNFOLDED_TERMS: usize = 40_000_000;

/// What the stages share. The parts that only some need are made when the first of these starts.
struct Portfolio<'a> {
    system: &'a System,
    stages: &'a [Stage],
    meter: &'a Meter,
    /// Whether the system was cut at its latches. Its proofs are then rechecked on the original.
    is_cut: bool,
    /// See [`Request::any_trace_to`].
    any_trace_to: &'a dyn Fn(usize) -> bool,
    cone: Cone,
    tape: OnceCell<Tape<'a>>,
    roles: OnceCell<Roles<'a>>,
    walker: OnceCell<RefCell<Walker<'a>>>,
    /// No trace of at most this length violates a check.
    safe_steps: &'a Cell<usize>,
    /// The length beyond which the searches have nothing to find.
    max_steps: Cell<usize>,
    schedule: Schedule,
    /// Inductive lemmas that were not enough for a proof.
    invariant: RefCell<Proof>,
    publish: Publish<'a>,
}

/// Is told of each set of inductive lemmas.
type Publish<'a> = &'a dyn Fn(&Proof);

pub fn decide(Request { system, any_trace_to, .. }: Request, stages: &[Stage], limits: &Limits) -> (Outcome, Account) {
    let (meter, safe_steps, lemmas) = (Meter::new(limits), Cell::new(0), RefCell::new(Proof::empty(system, "")));
    let publish = &|proof: &Proof| lemmas.borrow_mut().extend(proof);
    let outcome = Portfolio { publish, any_trace_to, ..Portfolio::new(system, stages, &safe_steps, &meter) }.outcome();
    (outcome, Account { safe_steps: safe_steps.get(), lemmas: lemmas.into_inner(), work: meter.into_ledger() })
}

/// The verdict for a violating trace that was found earlier.
pub fn confirm(system: &System, trace: FoldedTrace, limits: &Limits) -> Outcome {
    let (meter, safe_steps) = (Meter::new(limits), Cell::new(0));
    let portfolio = Portfolio::new(system, &Stage::ALL, &safe_steps, &meter);
    portfolio.violation(trace, portfolio.runners())
}

impl<'a> Portfolio<'a> {
    fn new(system: &'a System, stages: &'a [Stage], safe_steps: &'a Cell<usize>, meter: &'a Meter) -> Portfolio<'a> {
        let phase = if stages.contains(&Stage::OneStepInduction) { Phase::Opening } else { Phase::Race };
        let cone = Cone::of(system, []);
        Portfolio {
            schedule: Schedule::new(system.terms.count(), cone.registers.len(), phase),
            system,
            stages,
            meter,
            is_cut: false,
            any_trace_to: &|_| false,
            cone,
            tape: OnceCell::new(),
            roles: OnceCell::new(),
            walker: OnceCell::new(),
            safe_steps,
            max_steps: Cell::new(usize::MAX),
            invariant: RefCell::new(Proof::empty(system, "")),
            publish: &|_| {},
        }
    }

    fn outcome(&'a self) -> Outcome {
        let mut runners = self.runners();
        let trace = match self.meter.run(self.meter.race(&mut runners)) {
            Ok(Some(StageResult::Proof(rechecked))) => {
                return Outcome::Proved(Proof { effort: self.meter.spent(), ..rechecked.into_proof() });
            }
            Ok(Some(StageResult::Trace(trace))) => trace,
            Ok(Some(StageResult::Folded(trace))) => {
                let steps = (UNFOLDED_TERMS / self.system.terms.count()).clamp(SHORTEST_STEPS + 1, UNFOLDED_STEPS);
                let Some(unfolded) = trace.unfolded(steps) else { return self.violation(trace, runners) };
                unfolded
            }
            Ok(Some(StageResult::Fault(reason))) => return Outcome::Fault { reason },
            Ok(Some(StageResult::Unchecked(_))) => unreachable!("a runner rechecks its stage's proof"),
            Ok(None) => return Outcome::Unknown(Stop::Exhausted),
            Err(stop) => return Outcome::Unknown(stop),
        };
        self.violation(self.shrunk(trace), runners)
    }

    fn tape(&'a self) -> &'a Tape<'a> {
        self.tape.get_or_init(|| {
            self.meter.charge(TICKS_PER_TERM * self.system.terms.count() as u64);
            Tape::new(self.system, &self.cone)
        })
    }

    fn roles(&'a self) -> &'a Roles<'a> {
        self.roles.get_or_init(|| Roles::of(self.tape()))
    }

    fn walker(&'a self) -> &'a RefCell<Walker<'a>> {
        self.walker.get_or_init(|| RefCell::new(Walker::new(self.roles(), &self.tape().initial, 0)))
    }

    fn runners(&'a self) -> Vec<Runner<'a, StageResult>> {
        let runner = |&stage: &Stage| {
            let share = move |spent| self.schedule.of(stage, spent, self.meter.spent());
            let work = async move {
                match self.run(stage).await? {
                    StageResult::Unchecked(proof) if !self.is_cut => {
                        self.schedule.finishing.set(Some(stage));
                        Some(StageResult::checked(self.system, &proof, self.meter).await)
                    }
                    result => Some(result),
                }
            };
            Runner::new(share, work).after(self.schedule.delay(stage)).booked_to(stage)
        };
        self.stages.iter().map(runner).collect()
    }

    fn run(&'a self, stage: Stage) -> Pin<Box<dyn Future<Output = Option<StageResult>> + 'a>> {
        let Portfolio { schedule, meter, .. } = self;
        match stage {
            Stage::OneStepInduction => Box::pin(self.induct_one_step()),
            Stage::Intervals => Box::pin(self.intervals()),
            Stage::Latches => Box::pin(self.without_latches()),
            Stage::Decomposition => Box::pin(self.decompose()),
            Stage::Simulation => Box::pin(self.simulate()),
            Stage::Houdini => Box::pin(self.houdini()),
            Stage::Bmc => Box::pin(self.bmc()),
            Stage::ExplicitReach => Box::pin(self.search(stage, Search::Explicit)),
            Stage::BddReach => {
                let seen = (0..self.cone.registers.len()).map(|slot| self.walker().borrow().extent(slot));
                Box::pin(self.search(stage, Search::Symbolic(seen.collect())))
            }
            Stage::KInduction => Box::pin(self.with_lemmas(stage, Search::KInduction)),
            Stage::Ic3 => Box::pin(self.with_lemmas(stage, Search::Ic3)),
            Stage::LinearIc3 => Box::pin(self.with_lemmas(stage, Search::LinearIc3)),
            Stage::Acceleration => Box::pin(async {
                accelerate(self.tape(), &schedule.is_acceleration_promising, meter).await.map(StageResult::Folded)
            }),
            Stage::Swarm => Box::pin(async { swarm(self.tape(), meter).await.map(StageResult::Trace) }),
            Stage::Buffers => Box::pin(self.without_cells()),
            Stage::Probing => {
                Box::pin(async { probe(self.tape(), self.walker(), meter).await.map(StageResult::Trace) })
            }
        }
    }

    fn note_safe(&self, steps: usize) {
        self.safe_steps.set(self.safe_steps.get().max(steps));
        if steps >= self.max_steps.get() {
            self.meter.end_turn();
        }
    }

    async fn search(&'a self, stage: Stage, search: Search) -> Option<StageResult> {
        let report = |notes: &Notes| {
            self.schedule.note(stage, notes);
            self.note_safe(notes.safe_steps.get());
        };
        run_ahead(search, self.roles(), report, self.meter).await
    }

    fn shrunk(&'a self, trace: Trace) -> FoldedTrace {
        let is_shortest = self.safe_steps.get() + 1 >= trace.steps.len();
        shrink(self.tape(), trace, is_shortest, &self.meter.limits).into()
    }

    /// Replays the trace, or a shorter one if there is one within [`SHORTEST_STEPS`].
    fn violation(&'a self, mut trace: FoldedTrace, mut runners: Vec<Runner<'_, StageResult>>) -> Outcome {
        self.schedule.phase.set(Phase::Shortening);
        // Heavy code may never let the searches exclude a short trace, and they have long tried beside this one.
        let last_tick = if trace.length() > LONG_TRACE { self.meter.spent() + TICKS_PAST_LONG_TRACE } else { u64::MAX };
        loop {
            let Some(gate) = replay(self.system, &trace) else {
                return Outcome::Fault { reason: "a trace does not replay".to_owned() };
            };
            self.max_steps.set(if (self.any_trace_to)(gate) { 0 } else { SHORTEST_STEPS.min(trace.length() - 1) });
            let excluded = || self.safe_steps.get() >= self.max_steps.get() || self.meter.spent() > last_tick;
            match self.meter.run(self.meter.until(excluded, self.meter.race(&mut runners))).ok().flatten().flatten() {
                Some(StageResult::Trace(other)) if other.steps.len() < trace.length() => trace = self.shrunk(other),
                Some(StageResult::Trace(_)) => {}
                Some(_) => return Outcome::Fault { reason: "a violated system was proved".to_owned() },
                None => {
                    return Outcome::Violated { shortest: self.safe_steps.get() + 1 >= trace.length(), trace, gate };
                }
            }
        }
    }

    async fn induct_one_step(&self) -> Option<StageResult> {
        let rechecked = recheck(self.system, &Proof::empty(self.system, "induction"), self.meter).await;
        self.schedule.phase.set(Phase::Race);
        rechecked.ok().map(StageResult::Proof)
    }

    async fn intervals(&self) -> Option<StageResult> {
        let proof = Intervals::of(self.system, &self.cone, self.meter).await?.invariant(self.system, &self.cone);
        proof.lemmas.first()?;
        self.share(&proof);
        match recheck(self.system, &proof, self.meter).await {
            Ok(rechecked) => Some(StageResult::Proof(rechecked)),
            Err(Flaw::Safety) => None,
            Err(flaw) => Some(StageResult::flawed(&proof, flaw)),
        }
    }

    async fn bmc(&self) -> Option<StageResult> {
        let reached = |steps| {
            self.schedule.bounded_steps.set(steps);
            self.note_safe(steps);
        };
        bmc(self.system, &self.cone, self.safe_steps, reached, self.meter).await.map(StageResult::Trace)
    }

    /// One step of the simulation.
    async fn walk(&'a self) -> Option<StageResult> {
        let trace = self.walker().borrow_mut().advance();
        let ticks = self.walker().borrow_mut().take_work();
        if trace.is_none() {
            self.meter.spend(ticks).await;
        }
        trace.map(StageResult::Trace)
    }

    async fn simulate(&'a self) -> Option<StageResult> {
        while self.walker().borrow().bytes() < MAX_WALKER_BYTES {
            self.schedule.is_simulation_progressing.set(self.walker().borrow().is_progressing());
            if let Some(result) = self.walk().await {
                return Some(result);
            }
        }
        None
    }

    async fn houdini(&'a self) -> Option<StageResult> {
        let (few, more) = (40, 300 + 40 * self.roles().delayed_flags);
        self.schedule.has_buffer.set(self.roles().registers.iter().any(|register| register.buffer.is_some()));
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
            self.schedule.level.set(level);
            while !self.walker().borrow().has_settled(steps, 3000 * steps as u64) {
                if let Some(result) = self.walk().await {
                    return Some(result);
                }
            }
            let mut guesser = Guesser::new(self.roles(), level, self.meter);
            if let Some(rechecked) = guesser.prove(self.walker()).await {
                return Some(StageResult::Proof(rechecked));
            }
            per_mode = per_mode.or((level == Level::PerMode).then_some(guesser));
        }
        None
    }

    /// Shares the inductive part of a failed guess.
    async fn hand_over(&'a self, mut guesser: Guesser<'_>) {
        if let Some(invariant) = self.meter.within(self.meter.spent(), guesser.invariant(self.walker())).await {
            self.share(&invariant);
        }
    }

    /// Gives inductive lemmas to the stages that can build on them.
    fn share(&self, proof: &Proof) {
        self.invariant.borrow_mut().extend(proof);
        (self.publish)(proof);
    }

    /// Runs a stage with the shared lemmas, and starts it again whenever there are more.
    async fn with_lemmas(&'a self, stage: Stage, search: fn(Proof) -> Search) -> Option<StageResult> {
        loop {
            let proof = self.invariant.borrow().clone();
            let known = proof.lemmas.len();
            let has_more = || self.invariant.borrow().lemmas.len() > known;
            match self.meter.until(has_more, self.search(stage, search(proof))).await {
                Some(None) if !has_more() => return None,
                Some(Some(result)) => return Some(result),
                _ => {}
            }
        }
    }
}
