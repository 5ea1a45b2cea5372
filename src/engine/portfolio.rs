//! Runs the stages side by side and turns the first finding into a verdict.

use super::cone::Cone;
use super::recheck::{certify, replay};
use super::unroll::{Checks, Start, Unrolling};
use super::work::{Meter, Runner};
use super::{Outcome, Proof};
use crate::ir::System;

pub async fn decide(system: &System, meter: &Meter) -> Outcome {
    let cone = &Cone::of(system, []);
    let bounded = async {
        let mut runs = Unrolling::new(system, cone, Start::Initial, meter);
        loop {
            if let Some(witness) = runs.step(Checks::Tested).await {
                return Some(match replay(system, &witness.trace) {
                    Some(gate) => Outcome::Violated { trace: witness.trace, gate, shortest: true },
                    None => Outcome::Fault { reason: "a trace does not replay".to_owned() },
                });
            }
            meter.spend(1000).await;
        }
    };
    let induction = async {
        let mut runs = Unrolling::new(system, cone, Start::Anywhere, meter);
        let mut proof = Proof::empty(system, "induction");
        while runs.step(Checks::Tested).await.is_some() {
            proof.depth += 1;
        }
        Some(Outcome::Proved(certify(system, proof, meter).await.ok()?.into_proof()))
    };
    meter.race(&mut vec![Runner::new(1, bounded), Runner::new(1, induction)]).await.expect("one stage never gives up")
}
