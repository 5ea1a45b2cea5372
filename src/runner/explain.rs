//! From a violating trace to what the user is shown.

use crate::cfront::FaultKind;
use crate::emit::{self, Subject};
use crate::ir::{StepEnd, Trace};
use crate::obligation::FailureKind;
use crate::output::PartFiles;
use crate::report::{self, Broken, Counterexample, Message, Recorder, Recording, Snapshot, csv, vcd};

/// A trace with more values than this is written with fewer signals.
const FILE_VALUES: usize = 10_000_000;

/// Replays `trace`, whose last step violates `gate`; fails if it does not.
pub fn explain(subject: &Subject, trace: &Trace, gate: usize) -> Result<(Message, Counterexample), String> {
    let Subject { model, expansion, .. } = subject;
    let mut replay = expansion.replay();
    let mut recorder = Recorder::new(&expansion.step, model);
    let length = trace.steps.len();
    for (inputs, number) in trace.steps.iter().zip(1..) {
        let expected = if number == length { StepEnd::Violated(gate) } else { StepEnd::Continues };
        if replay.step(inputs) != expected {
            return Err(format!("the trace does not replay in step {number}"));
        }
        if recorder.needs(number, length) {
            recorder.record(Snapshot::after(expected, &expansion.step, &replay).record(number));
        }
    }
    let (failure, mut recording) = (expansion.failure(gate), recorder.finish());
    recording.loop_start.take_if(|_| failure.kind != FailureKind::Property);
    let counterexample = Counterexample {
        failure: match failure.kind {
            FailureKind::Guarantee => Broken::Guarantee,
            FailureKind::Assumption => Broken::Assumption,
            FailureKind::Property => Broken::Property,
            FailureKind::Code(FaultKind::Error | FaultKind::LoopBound | FaultKind::Unsupported) => Broken::RunTimeError,
        },
        instance: expansion.instance_at(gate).map(str::to_owned),
        shortest: false,
        blame: None,
        files: Vec::new(),
        trace: recording,
    };
    Ok((report::cause(model, failure, &replay), counterexample))
}

/// Writes the trace as CSV, as VCD and as a C program. Returns the files' names, and remarks on what they lack.
pub fn write_trace(
    part: &PartFiles,
    subject: &Subject,
    trace: &Trace,
    lasso: bool,
) -> anyhow::Result<(Vec<String>, Vec<String>)> {
    let step = &subject.expansion.step;
    let layout = Recording::empty(step, subject.model);
    let room = FILE_VALUES / trace.steps.len().max(1);
    let (mut table, mut dump) = (Vec::new(), Vec::new());
    let mut rows = csv::Writer::new(&mut table, &layout, room, lasso)?;
    let mut waves = vcd::Writer::new(&mut dump, &layout, room, lasso)?;
    let mut replay = subject.expansion.replay();
    for (inputs, number) in trace.steps.iter().zip(1..) {
        let recorded = Snapshot::after(replay.step(inputs), step, &replay).record(number);
        rows.step(&recorded)?;
        waves.step(&recorded)?;
    }
    waves.finish()?;
    let stem = &subject.obligation.name;
    let mut paths = vec![part.write(&format!("{stem}.trace.csv"), &table)?];
    paths.push(part.write(&format!("{stem}.trace.vcd"), &dump)?);
    let mut remarks = Vec::new();
    paths.extend(emit::reproducer(part, subject, trace, &mut remarks)?);
    let names = paths.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned())).collect();
    let remark = format!("the trace has over {FILE_VALUES} values, so its files have only about {room} signals");
    remarks.extend((layout.signals.len() + layout.monitors.len() > room).then_some(remark));
    Ok((names, remarks))
}
