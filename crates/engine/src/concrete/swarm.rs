//! Long runs in which some inputs are held and the others are noise, for an integrator that winds up over thousands
//! of steps.
//!
//! Each run draws its own set of noisy inputs (Groce, Zhang, Eide, Chen and Regehr, "Swarm testing", 2012). It doubles
//! its length for as long as a register keeps drifting about as fast as in the best run so far, as in successive
//! halving (Karnin, Koren and Somekh, "Almost optimal exploration in multi-armed bandits", 2013).

use super::{Machine, Tape};
use crate::work::Meter;
use cagen_ir::{StepEnd, Trace};
use fastrand::Rng;

const FIRST_LENGTH: usize = 256;
/// The input values of one run.
const MAX_VALUES: usize = 1 << 20;
/// The first runs of `FIRST_LENGTH` steps would see a narrower register overflow.
const MIN_BITS: u8 = 16;

/// How far each wide register has got from its initial value, upward and downward.
type Drift = Vec<i128>;

/// The runs of one length.
struct Rung {
    best: Drift,
    steps: usize,
}

struct Swarm<'a> {
    tape: &'a Tape<'a>,
    machine: Machine<'a>,
    rng: Rng,
    wide: Vec<usize>,
    rungs: Vec<Rung>,
}

pub async fn swarm(tape: &Tape<'_>, meter: &Meter) -> Option<Trace> {
    let wide: Vec<usize> = (0..tape.registers.len()).filter(|&it| tape.registers[it].word.bits >= MIN_BITS).collect();
    if wide.is_empty() || tape.inputs.is_empty() {
        return None;
    }
    let mut swarm = Swarm { tape, machine: Machine::new(tape), rng: Rng::with_seed(0), wide, rungs: Vec::new() };
    loop {
        if let Some(trace) = swarm.run(meter).await {
            return Some(trace);
        }
    }
}

impl Swarm<'_> {
    async fn run(&mut self, meter: &Meter) -> Option<Trace> {
        let (tape, width, noise) = (self.tape, self.tape.inputs.len(), self.rng.u8(1..4));
        let noisy: Vec<usize> = (0..width).filter(|_| self.rng.u8(..4) < noise).collect();
        let (mut state, mut values) = (tape.initial.to_vec(), Vec::new());
        let (mut drift, mut halfway) = (vec![0; 2 * self.wide.len()], Vec::new());
        self.draw(0..width);
        for step in 1..=MAX_VALUES / width {
            self.machine.set_state(&state);
            self.draw(noisy.iter().copied());
            self.machine.repair(&mut self.rng);
            let end = self.machine.step();
            values.extend(self.machine.inputs());
            meter.spend(self.machine.take_work() + 10 * (width + state.len()) as u64).await;
            match end {
                StepEnd::Continues => self.machine.next_state(&mut state),
                StepEnd::Stopped(_) => break,
                StepEnd::Violated(_) => return Some(tape.trace(values.chunks(width))),
            }
            for (sides, &register) in drift.chunks_mut(2).zip(&self.wide) {
                let distance = state[register] - tape.initial[register];
                (sides[0], sides[1]) = (sides[0].max(distance), sides[1].max(-distance));
            }
            if step.is_power_of_two() {
                if step >= FIRST_LENGTH && !self.deserves_more(step, &halfway, &drift) {
                    break;
                }
                halfway.clone_from(&drift);
            }
        }
        None
    }

    fn draw(&mut self, inputs: impl Iterator<Item = usize>) {
        inputs.for_each(|index| self.machine.set_input(index, self.machine.draw(index, &mut self.rng)));
    }

    /// Short of a record, a run goes on only while the longer runs have not had more steps than the shortest.
    fn deserves_more(&mut self, length: usize, halfway: &Drift, drift: &Drift) -> bool {
        let level = (length / FIRST_LENGTH).ilog2() as usize;
        self.rungs.resize_with(self.rungs.len().max(level + 2), || Rung { best: vec![0; drift.len()], steps: 0 });
        self.rungs[level].steps += length;
        let has_room = self.rungs[level + 1].steps <= self.rungs[0].steps;
        let mut deserves = false;
        for ((best, &before), &now) in self.rungs[level].best.iter_mut().zip(halfway).zip(drift) {
            if 2 * now > 3 * before {
                deserves |= now > *best || has_room && 2 * now > *best;
                *best = now.max(*best);
            }
        }
        deserves
    }
}
