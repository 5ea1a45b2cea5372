//! The stages that run the others on simpler systems.

use super::{Portfolio, UNFOLDED_STEPS};
use crate::buffers::{Buffered, LONG, View};
use crate::concrete::TICKS_PER_TERM;
use crate::decomposition::decompose;
use crate::latch::Cut;
use crate::stage::{Stage, StageResult};
use crate::work::{Meter, Runner};
use crate::{Limits, Proof};
use cagen_ir::System;
use std::cell::Cell;

impl Portfolio<'_> {
    /// Runs the other stages on the system whose runs end at its latches.
    pub(super) async fn without_latches(&self) -> Option<StageResult> {
        let cut = Cut::of(self.system, self.meter).await?;
        self.schedule.finishing.set(Some(Stage::Latches));
        let stages: Vec<Stage> =
            self.stages.iter().copied().filter(|&stage| stage != Stage::Latches && !stage.is_for_original()).collect();
        let publish = &|proof: &Proof| (self.publish)(&cut.lift(proof));
        let portfolio =
            Portfolio { is_cut: true, publish, ..Portfolio::new(&cut.system, &stages, self.safe_steps, self.meter) };
        portfolio.share(&cut.invariant);
        let result = self.meter.race(&mut portfolio.runners()).await?;
        Some(match result {
            StageResult::Proof(rechecked) => StageResult::Unchecked(cut.lift(&rechecked.into_proof())),
            StageResult::Unchecked(proof) => StageResult::Unchecked(cut.lift(&proof)),
            other => other,
        })
    }

    /// Runs all the other stages on each abstraction of the buffers. Alone, it does so for short ones too.
    pub(super) async fn without_cells(&self) -> Option<StageResult> {
        self.meter.charge(TICKS_PER_TERM * self.system.terms.count() as u64);
        let buffered = Buffered::of(self.system).filter(|it| it.longest() >= LONG || self.stages.len() == 1)?;
        self.schedule.longest_buffer.set(buffered.longest());
        let stages: Vec<Stage> = Stage::ALL.into_iter().filter(|&stage| stage != Stage::Buffers).collect();
        let prove = async |view: View| {
            let (smaller, safe_steps) = (buffered.abstraction(view)?, Cell::new(0));
            let portfolio = Portfolio::new(&smaller.system, &stages, &safe_steps, self.meter);
            let trace = match self.meter.race(&mut portfolio.runners()).await? {
                StageResult::Proof(rechecked) => {
                    return Some(StageResult::Unchecked(rechecked.into_proof().abstracting(self.system, view)));
                }
                StageResult::Trace(trace) => trace,
                StageResult::Folded(trace) => trace.unfolded(UNFOLDED_STEPS)?,
                other => return Some(other),
            };
            // What the smaller system cannot do, the original cannot either.
            self.note_safe(safe_steps.get());
            smaller.confirm(self.system, &trace, self.meter).await.map(StageResult::Trace)
        };
        self.meter.race(&mut View::ALL.map(|view| Runner::new(|_| 1, prove(view))).into()).await
    }

    pub(super) async fn decompose(&self) -> Option<StageResult> {
        // Lemmas can be put together only if they are inductive in one step.
        let is_suited =
            |stage: &Stage| !matches!(stage, Stage::Decomposition | Stage::KInduction) && !stage.is_for_original();
        let stages: Vec<Stage> = self.stages.iter().copied().filter(is_suited).collect();
        let decide = |part: &System, effort| {
            let (meter, steps) =
                (Meter::new(&Limits { effort: Some(effort), ..self.meter.limits.clone() }), Cell::new(0));
            let outcome = Portfolio::new(part, &stages, &steps, &meter).outcome();
            self.meter.charge(meter.spent());
            (outcome, steps.get())
        };
        let note = |is_promising| self.schedule.is_decomposition_promising.set(is_promising);
        decompose(self.system, &self.cone, decide, note, self.safe_steps, self.meter).await
    }
}
