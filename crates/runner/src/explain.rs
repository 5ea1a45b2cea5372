//! From a violating trace to what the user is shown.

use cagen_cfront::FaultKind;
use cagen_emit::Subject;
use cagen_ir::{FoldedTrace, StepEnd};
use cagen_obligation::FailureKind;
use cagen_output::PartFiles;
use cagen_report::{Broken, Counterexample, Message, Recorder, Recording, Snapshot, csv, vcd};

/// A trace with more values than this is written with fewer signals.
const FILE_VALUES: usize = 10_000_000;

/// Replays `trace`, whose last step violates `gate`; fails if it does not.
pub fn explain(subject: &Subject, trace: &FoldedTrace, gate: usize) -> Result<(Message, Counterexample), String> {
    let Subject { model, expansion, .. } = subject;
    let mut replay = expansion.replay();
    let mut recorder = Recorder::new(&expansion.step, model);
    replay.play(trace, |values, row, end| {
        if end != if row.step == trace.length() { StepEnd::Violated(gate) } else { StepEnd::Continues } {
            return Err(format!("the trace does not replay in step {}", row.step));
        }
        if trace.is_folded() || recorder.needs(row.step, trace.length()) {
            recorder.record(Snapshot::after(end, &expansion.step, values).repeating(row.period).record(row.step));
        }
        Ok(())
    })?;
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
    Ok((cagen_report::cause(model, failure, &replay), counterexample))
}

/// Writes the trace as CSV, as VCD and as a C program. Returns the files' names, and remarks on what they lack.
pub fn write_trace(
    part: &PartFiles,
    subject: &Subject,
    trace: &FoldedTrace,
    lasso: bool,
) -> anyhow::Result<(Vec<String>, Vec<String>)> {
    let step = &subject.expansion.step;
    let layout = Recording { folded: trace.is_folded(), ..Recording::empty(step, subject.model) };
    let room = FILE_VALUES / trace.count_rows().max(1);
    let (mut table, mut dump) = (Vec::new(), Vec::new());
    let mut rows = csv::Writer::new(&mut table, &layout, room, lasso)?;
    let mut waves = vcd::Writer::new(&mut dump, &layout, room, lasso)?;
    subject.expansion.replay().play(trace, |values, row, end| {
        let recorded = Snapshot::after(end, step, values).repeating(row.period).record(row.step);
        rows.step(&recorded)?;
        waves.step(&recorded)
    })?;
    waves.finish()?;
    let stem = &subject.obligation.name;
    let mut paths = vec![part.write(&format!("{stem}.trace.csv"), &table)?];
    paths.push(part.write(&format!("{stem}.trace.vcd"), &dump)?);
    let mut remarks = Vec::new();
    paths.extend(cagen_emit::reproducer(part, subject, trace, &mut remarks)?);
    let names = paths.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned())).collect();
    let remark = format!("the trace has over {FILE_VALUES} values, so its files have only about {room} signals");
    remarks.extend((layout.signals.len() + layout.monitors.len() > room).then_some(remark));
    Ok((names, remarks))
}
