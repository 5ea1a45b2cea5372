//! Makes a trace with floats real: the library returns what it really does, the compiler fuses an operation in all
//! steps or in none, and it takes no liberty that the violation does not need.

use super::{Expansion, Failure, FailureKind, Step, Watch};
use cagen_cfront::{Elementary, FaultKind, Liberty, Origin};
use cagen_declaration::Scalar;
use cagen_engine::{Limits, Outcome};
use cagen_ir::{FoldedTrace, Format, Gate, GateKind, Row, StepEnd, Term, Trace};
use cagen_source::Span;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// How many terms are evaluated in the search for a run that fails with the real library.
const EFFORT: usize = 10_000_000;
/// By how many steps that search may prolong a trace.
const EXTRA_STEPS: usize = 1000;

/// A longer trace is tried only as it is folded.
const UNFOLDED_STEPS: usize = 1_000_000;

/// Which checks a run may end with.
type Wanted<'a> = &'a dyn Fn(&Failure) -> bool;
/// A run, and the gate that its last step fails.
type Found = (Trace, usize);

/// A call of `sin` or its like, whose result is the input at `slot`.
pub(super) struct LibraryCall {
    pub slot: usize,
    pub function: Elementary,
    pub format: Format,
    pub arguments: [Term; 2],
}

impl Step {
    /// What the compiler and the library choose in an expanded step, each with its place among the inputs.
    pub fn float_choices(&self) -> impl Iterator<Item = (usize, &Origin)> {
        let of_floats = self.call_choices.iter().filter(|choice| choice.origin.is_of_floats());
        let origins: FxHashMap<_, _> = of_floats.map(|choice| (choice.var, &choice.origin)).collect();
        self.choices().enumerate().filter_map(move |(slot, var)| Some((slot, *origins.get(&var)?)))
    }

    pub(super) fn library_calls(&self) -> Vec<LibraryCall> {
        let call = |(slot, origin): (usize, &Origin)| match *origin {
            Origin::Library { function, format, arguments } => Some(LibraryCall { slot, function, format, arguments }),
            _ => None,
        };
        self.float_choices().filter_map(call).collect()
    }
}

impl Expansion<'_> {
    /// A real run in place of the given one. If none is found, the error is an obstacle that says so.
    pub fn realistic(
        &self,
        (trace, gate): (FoldedTrace, usize),
        wanted: Wanted,
        limits: &Limits,
    ) -> Result<(FoldedTrace, usize), Failure> {
        if self.step.float_choices().next().is_none() {
            return Ok((trace, gate));
        } else if let Some(plain) = self.folded_without_liberties(&trace, wanted) {
            return Ok(plain);
        }
        let found = (trace.unfolded(UNFOLDED_STEPS).ok_or_else(|| self.unconfirmed(gate))?, gate);
        let is_fusing =
            |(slot, origin): (usize, &Origin)| matches!(origin, Origin::Compiler(Liberty::Fusing, _)).then_some(slot);
        let fusing: Vec<usize> = self.step.float_choices().filter_map(is_fusing).collect();
        let real = |trace: &Trace| self.with_one_build(trace, &fusing, wanted, limits);
        let mut pins = [Term::FALSE, Term::TRUE].into_iter().filter(|_| !fusing.is_empty());
        let real = real(&found.0).or_else(|| pins.find_map(|pin| real(&self.pinned(&fusing, pin, wanted, limits)?)));
        let (trace, gate) = self.with_fewest_liberties(real.ok_or_else(|| self.unconfirmed(gate))?, limits);
        Ok((trace.into(), gate))
    }

    /// A folded trace is real if it calls no library and fails with a compiler that takes no liberty.
    fn folded_without_liberties(&self, trace: &FoldedTrace, wanted: Wanted) -> Option<(FoldedTrace, usize)> {
        let mut rows: Vec<_> = (trace.is_folded() && self.library.is_empty()).then(|| trace.rows().collect())?;
        self.step.float_choices().for_each(|(slot, _)| rows.iter_mut().for_each(|row: &mut Row| row.inputs[slot] = 0));
        let plain = FoldedTrace::from_rows(rows).ok()?;
        let gate = cagen_engine::replay(&self.system, &plain).filter(|&gate| wanted(self.failure(gate)))?;
        Some((plain, gate))
    }

    /// Those that the trace takes.
    pub fn liberties(&self, trace: &FoldedTrace) -> Vec<(Liberty, Span)> {
        let listed = self.step.float_choices().next().and_then(|_| trace.unfolded(0)).unwrap_or_default();
        self.taken(&listed).map(|(_, liberty, span)| (liberty, span)).collect()
    }

    fn taken<'a>(&'a self, trace: &'a Trace) -> impl Iterator<Item = (usize, Liberty, Span)> + 'a {
        self.step.float_choices().filter_map(|(slot, origin)| match *origin {
            Origin::Compiler(liberty, span) if trace.steps.iter().any(|it| it[slot] != 0) => {
                Some((slot, liberty, span))
            }
            _ => None,
        })
    }

    /// Tries the trace with the `fusing` of its last or first step in all steps, and with none and all.
    fn with_one_build(&self, trace: &Trace, fusing: &[usize], wanted: Wanted, limits: &Limits) -> Option<Found> {
        let (last, first) = (trace.steps.last()?, trace.steps.first()?);
        let of_step = |row: &[i128]| fusing.iter().map(|&slot| row[slot]).collect();
        let mut builds: Vec<Vec<i128>> =
            vec![vec![0; fusing.len()], of_step(last), of_step(first), vec![1; fusing.len()]];
        builds.dedup();
        let steps = |build: &Vec<i128>| {
            let mut steps = trace.steps.clone();
            steps.iter_mut().for_each(|row| fusing.iter().zip(build).for_each(|(&slot, &value)| row[slot] = value));
            steps
        };
        let direct = builds.iter().find_map(|build| violation(self, steps(build), wanted, &mut 0));
        direct.or_else(|| (!self.library.is_empty()).then(|| search(self, &steps(&builds[0]), wanted, limits))?)
    }

    /// A violation that the checker finds with all the inputs at `slots` fixed.
    fn pinned(&self, slots: &[usize], value: Term, wanted: Wanted, limits: &Limits) -> Option<Trace> {
        let mut system = super::search::assuming(self, |failure| !wanted(failure)).into_owned();
        for &slot in slots {
            let holds = system.terms.eq(system.terms.var(system.inputs[slot]), value);
            system.gates.insert(0, Gate { kind: GateKind::Assume, holds });
        }
        match cagen_engine::check(&system, limits) {
            Outcome::Violated { trace, .. } => trace.unfolded(UNFOLDED_STEPS),
            Outcome::Fault { reason } => panic!("{reason}"),
            Outcome::Proved(_) | Outcome::Unknown(_) => None,
        }
    }

    fn with_fewest_liberties(&self, mut found: Found, limits: &Limits) -> Found {
        let (failure, mut watch) = (self.failure(found.1), Watch::new(limits));
        let taken: Vec<usize> = self.taken(&found.0).map(|(slot, ..)| slot).collect();
        for slots in std::iter::once(&taken[..]).chain(taken.chunks(1)) {
            if watch.look().is_err() || self.taken(&found.0).next().is_none() {
                break;
            }
            let mut plain = found.0.steps.clone();
            plain.iter_mut().for_each(|inputs| slots.iter().for_each(|&slot| inputs[slot] = 0));
            found = violation(self, plain, &|other| std::ptr::eq(other, failure), &mut 0).unwrap_or(found);
        }
        found
    }

    fn unconfirmed(&self, gate: usize) -> Failure {
        let names = self.library.iter().map(|call| format!("`{}`", call.function.name()));
        let why = match names.sorted_unstable().dedup().join(", ").as_str() {
            "" => "a failure was found only where the compiler fuses a multiply-add in some steps and not in others, \
                   which `-ffp-contract=off` rules out"
                .to_owned(),
            names => format!("the known range of {names} allows a failure, but none was found with the real library"),
        };
        let Failure { message, span, .. } = self.failure(gate);
        let kind = FailureKind::Code(FaultKind::Unsupported);
        Failure { kind, message: format!("{why}: {message}"), span: *span, suspects: Vec::new() }
    }
}

/// Runs the `steps` with the real library, up to a violation. Counts the steps that it has `run`.
fn violation(expansion: &Expansion, mut steps: Vec<Vec<i128>>, wanted: Wanted, run: &mut usize) -> Option<Found> {
    let mut replay = expansion.replay();
    for index in 0..steps.len() {
        *run += 1;
        match replay.step_with_library(&mut steps[index]) {
            StepEnd::Continues => {}
            StepEnd::Violated(gate) if wanted(expansion.failure(gate)) => {
                steps.truncate(index + 1);
                return Some((Trace { steps }, gate));
            }
            StepEnd::Violated(_) | StepEnd::Stopped(_) => break,
        }
    }
    None
}

/// Tries longer traces, and ones with other values for an input.
fn search(expansion: &Expansion, trace: &[Vec<i128>], wanted: Wanted, limits: &Limits) -> Option<Found> {
    let (step, mut rng, mut watch, mut run) = (&expansion.step, fastrand::Rng::with_seed(0), Watch::new(limits), 0);
    let types: FxHashMap<_, _> = step.signals.iter().map(|signal| (signal.value, &signal.ty)).collect();
    let inputs: Vec<_> =
        step.choices().enumerate().filter_map(|(slot, var)| Some((slot, *types.get(&step.terms.var(var))?))).collect();
    let mut steps = trace.to_vec();
    for attempt in 0.. {
        if attempt % 256 == 0 {
            steps.resize(steps.len() + EXTRA_STEPS, steps.last()?.clone());
        }
        if let Some(found) = violation(expansion, steps, wanted, &mut run) {
            return Some(found);
        }
        if inputs.is_empty() || run * step.terms.count() > EFFORT || watch.look().is_err() {
            break;
        }
        steps = trace.to_vec();
        for _ in 0..=rng.usize(..inputs.len()) {
            let (slot, ty) = inputs[rng.usize(..inputs.len())];
            let scaled = (rng.f64() - 0.5) * f64::from(rng.i32(-2..12)).exp2();
            let value = match ty {
                Scalar::Float(format) => format.encode(scaled),
                _ => (scaled as i128).clamp(ty.values().lo, ty.values().hi),
            };
            steps[rng.usize(..trace.len())..].iter_mut().for_each(|row| row[slot] = value);
        }
    }
    None
}
