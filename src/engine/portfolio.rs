//! Runs the stages side by side and turns the first finding into a verdict.

use super::bdd::search_symbolically;
use super::concrete::{Roles, Tape, Walker, probe, search_breadth_first, shrink};
use super::cone::Cone;
use super::houdini::{Guesser, Level};
use super::ic3::ic3;
use super::recheck::{Flaw, recheck, replay};
use super::schedule::{Phase, SHORTEST_STEPS, Schedule};
use super::stage::{Milestone, Stage, StageResult};
use super::unroll::{Checks, Start, Unrolling};
use super::work::{Meter, Runner};
use super::{Limits, Outcome, Proof, Stop};
use crate::ir::{System, Trace};
use std::cell::{Cell, OnceCell, RefCell};

const MAX_INDUCTION_DEPTH: usize = 64;
/// More steps would only take the memory that other stages need.
const MAX_UNROLLED_SIZE: usize = 2_000_000;
const MAX_WALKER_BYTES: usize = 256 << 20;

/// What the stages share. The parts that only some need are made when the first of these starts.
struct Portfolio<'a> {
    system: &'a System,
    cone: &'a Cone,
    meter: &'a Meter,
    tape: &'a OnceCell<Tape<'a>>,
    roles: &'a OnceCell<Roles<'a>>,
    walker: OnceCell<RefCell<Walker<'a>>>,
    /// No trace of at most this length violates a check.
    safe_steps: Cell<usize>,
    /// The length beyond which the searches have nothing to find.
    max_steps: Cell<usize>,
    schedule: Schedule,
    /// Inductive lemmas that were not enough for a proof.
    invariant: OnceCell<Proof>,
}

pub fn decide(system: &System, stages: &[Stage], limits: &Limits) -> Outcome {
    let phase = if stages.contains(&Stage::OneStepInduction) { Phase::Opening } else { Phase::Race };
    with_portfolio(system, phase, limits, |portfolio| {
        let mut runners = portfolio.runners(stages);
        let finding = portfolio.meter.run(portfolio.meter.race(&mut runners));
        match finding {
            Ok(Some(StageResult::Proof(rechecked))) => {
                Outcome::Proved(Proof { effort: portfolio.meter.spent(), ..rechecked.into_proof() })
            }
            Ok(Some(StageResult::Trace(trace))) => portfolio.violation(portfolio.shrunk(&trace), runners),
            Ok(Some(StageResult::Fault(reason))) => Outcome::Fault { reason },
            Ok(None) => Outcome::Unknown(Stop::Exhausted),
            Err(stop) => Outcome::Unknown(stop),
        }
    })
}

/// The verdict for a violating trace that was found earlier.
pub fn confirm(system: &System, trace: Trace, limits: &Limits) -> Outcome {
    with_portfolio(system, Phase::Shortening, limits, |it| it.violation(trace, it.runners(&Stage::ALL)))
}

fn with_portfolio(system: &System, phase: Phase, limits: &Limits, work: impl FnOnce(&Portfolio) -> Outcome) -> Outcome {
    let (cone, meter) = (&Cone::of(system, []), &Meter::new(limits));
    let (tape, roles) = (&OnceCell::new(), &OnceCell::new());
    work(&Portfolio {
        system,
        cone,
        meter,
        tape,
        roles,
        walker: OnceCell::new(),
        safe_steps: Cell::new(0),
        max_steps: Cell::new(usize::MAX),
        schedule: Schedule::new(system.terms.count(), cone.registers.len(), phase),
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

    fn roles(&self) -> &'a Roles<'a> {
        self.roles.get_or_init(|| Roles::of(self.tape()))
    }

    fn walker(&self) -> &RefCell<Walker<'a>> {
        self.walker.get_or_init(|| RefCell::new(Walker::new(self.roles(), &self.tape().initial, 0)))
    }

    fn runners(&self, stages: &[Stage]) -> Vec<Runner<'_, StageResult>> {
        let runner = |&stage: &Stage| {
            let share = move |spent| self.schedule.of(stage, spent, self.meter.spent());
            let runner = match stage {
                Stage::OneStepInduction => Runner::new(share, self.induct_one_step()),
                Stage::Simulation => Runner::new(share, self.simulate()),
                Stage::Houdini => Runner::new(share, self.houdini()),
                Stage::Bmc => Runner::new(share, self.bmc()),
                Stage::ExplicitReach => Runner::new(share, self.explicit()),
                Stage::BddReach => Runner::new(share, self.symbolic()),
                Stage::KInduction => Runner::new(share, self.k_induction()),
                Stage::Ic3 => Runner::new(share, self.ic3()),
                Stage::Probing => Runner::new(share, self.probe()),
            };
            runner.after(self.schedule.delay(stage))
        };
        stages.iter().map(runner).collect()
    }

    fn note_safe(&self, steps: usize) {
        self.safe_steps.set(self.safe_steps.get().max(steps));
        if steps >= self.max_steps.get() {
            self.meter.end_turn();
        }
    }

    fn note(&self, search: &Cell<Option<Milestone>>, milestone: Milestone) {
        search.set(Some(milestone));
        if let Milestone::Safe { steps, .. } = milestone {
            self.note_safe(steps);
        }
    }

    fn shrunk(&self, trace: &Trace) -> Trace {
        shrink(self.tape(), trace, self.safe_steps.get() + 1 >= trace.steps.len())
    }

    /// Replays the trace, or a shorter one if there is one within [`SHORTEST_STEPS`].
    fn violation(&self, mut trace: Trace, mut runners: Vec<Runner<'_, StageResult>>) -> Outcome {
        let needed = SHORTEST_STEPS.min(trace.steps.len() - 1);
        let excluded = || self.safe_steps.get() >= needed;
        self.max_steps.set(needed);
        self.schedule.phase.set(Phase::Shortening);
        match self.meter.run(self.meter.until(excluded, self.meter.race(&mut runners))).ok().flatten().flatten() {
            Some(StageResult::Trace(shorter)) => trace = self.shrunk(&shorter),
            Some(_) => return Outcome::Fault { reason: "a violated system was proved".to_owned() },
            None => {}
        }
        let shortest = self.safe_steps.get() + 1 >= trace.steps.len();
        match replay(self.system, &trace) {
            Some(gate) => Outcome::Violated { trace, gate, shortest },
            None => Outcome::Fault { reason: "a trace does not replay".to_owned() },
        }
    }

    async fn induct_one_step(&self) -> Option<StageResult> {
        let rechecked = recheck(self.system, &Proof::empty(self.system, "induction"), self.meter).await;
        self.schedule.phase.set(Phase::Race);
        rechecked.ok().map(StageResult::Proof)
    }

    async fn explicit(&self) -> Option<StageResult> {
        search_breadth_first(self.tape(), |it| self.note(&self.schedule.explicit, it), self.meter).await
    }

    async fn symbolic(&self) -> Option<StageResult> {
        let seen = |slot| self.walker().borrow().extent(slot);
        search_symbolically(self.roles(), seen, |it| self.note(&self.schedule.symbolic, it), self.meter).await
    }

    async fn probe(&self) -> Option<StageResult> {
        probe(self.tape(), self.walker(), self.meter).await.map(StageResult::Trace)
    }

    /// Bounded model checking (BMC): Biere, Cimatti, Clarke and Zhu, "Symbolic Model Checking without BDDs" (1999).
    /// It asks a solver for a violation in step 1, then in step 2, and so on, so the first trace is a shortest one.
    async fn bmc(&self) -> Option<StageResult> {
        let mut runs = Unrolling::new(self.system, self.cone, Start::Initial, self.meter);
        for steps in 1.. {
            let size_before = runs.size();
            let checks = if steps <= self.safe_steps.get() { Checks::Assumed } else { Checks::Tested };
            if let Some(witness) = runs.step(checks).await {
                return Some(StageResult::Trace(witness.trace));
            }
            self.note_safe(steps);
            self.schedule.bounded_steps.set(steps);
            // Fresh memory is a good part of what a long unrolling costs.
            self.meter.spend(((runs.size() - size_before) * steps.min(100)) as u64).await;
            if runs.size() > MAX_UNROLLED_SIZE {
                break;
            }
        }
        None
    }

    /// One step of the simulation.
    async fn walk(&self) -> Option<StageResult> {
        let trace = self.walker().borrow_mut().advance();
        let ticks = self.walker().borrow_mut().take_work();
        if trace.is_none() {
            self.meter.spend(ticks).await;
        }
        trace.map(StageResult::Trace)
    }

    async fn simulate(&self) -> Option<StageResult> {
        while self.walker().borrow().bytes() < MAX_WALKER_BYTES {
            self.schedule.is_simulation_progressing.set(self.walker().borrow().is_progressing());
            if let Some(finding) = self.walk().await {
                return Some(finding);
            }
        }
        None
    }

    async fn houdini(&self) -> Option<StageResult> {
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
                if let Some(finding) = self.walk().await {
                    return Some(finding);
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

    /// Gives the inductive part of a failed guess to the stages that can build on it.
    async fn hand_over(&self, mut guesser: Guesser<'_>) {
        if let Some(invariant) = self.meter.within(self.meter.spent(), guesser.invariant(self.walker())).await {
            self.invariant.get_or_init(|| invariant);
        }
    }

    /// Runs a stage without lemmas until there are some, and then again with them.
    async fn with_lemmas<F: Future<Output = Option<StageResult>>>(
        &self,
        stage: impl Fn(Proof) -> F,
    ) -> Option<StageResult> {
        let has_lemmas = || self.invariant.get().is_some_and(|proof| !proof.lemmas.is_empty());
        if let Some(Some(finding)) = self.meter.until(has_lemmas, stage(Proof::empty(self.system, ""))).await {
            return Some(finding);
        }
        stage(self.invariant.get().filter(|_| has_lemmas())?.clone()).await
    }

    /// k-induction: Sheeran, Singh and Stålmarck, "Checking Safety Properties Using Induction and a SAT-Solver" (2000).
    /// For a growing k, it asks whether a check can fail after k - 1 steps without a failure, starting from any state.
    async fn k_induction(&self) -> Option<StageResult> {
        let stage = |mut proof: Proof| async move {
            let mut runs = Unrolling::new(self.system, self.cone, Start::Within(&[]), self.meter);
            for depth in 1..=MAX_INDUCTION_DEPTH {
                self.schedule.induction_depth.set(depth);
                runs.assume_lemmas(&proof);
                if runs.step(Checks::Tested).await.is_none() {
                    (proof.depth, proof.method) = (depth, format!("induction over {depth} steps"));
                    return match recheck(self.system, &proof, self.meter).await {
                        Ok(rechecked) => Some(StageResult::Proof(rechecked)),
                        // This stage has not looked at the base case. If that fails, other stages find the trace.
                        Err(Flaw::Initiation) => None,
                        Err(flaw) => Some(StageResult::flawed(&proof, flaw)),
                    };
                }
            }
            None
        };
        self.with_lemmas(stage).await
    }

    async fn ic3(&self) -> Option<StageResult> {
        self.with_lemmas(|proof| async { Some(ic3(self.roles(), proof, &self.safe_steps, self.meter).await) }).await
    }
}
