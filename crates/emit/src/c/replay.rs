//! What a trace program is told of its trace: the inputs, and what the C gets from outside.

use super::called::Called;
use crate::Subject;
use cagen_cfront::{FaultKind, Origin};
use cagen_ir::{Evaluator, FoldedTrace, Row, StepEnd};
use cagen_obligation::{Action, Failure, FailureKind};
use minijinja::{Value, context};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Script<'a> {
    /// For each step that is spelled out, the values that `main` takes, in its order.
    pub rows: Vec<Vec<i128>>,
    /// For each of those, its number and the period of the repetition that it ends.
    steps: Vec<(usize, Option<usize>)>,
    /// For each function that is replaced, its calls in the order in which they run.
    pub calls: BTreeMap<&'a str, Vec<Answer>>,
    /// A run-time error in the last step that the program cannot foresee from the values that it has, and its instance.
    pub foretold: Option<(&'a Failure, &'a str)>,
}

/// What one call of a stub does.
#[derive(Default)]
pub struct Answer {
    /// Each as a parameter, an offset from it, a number of bytes and their value.
    pub writes: Vec<[i128; 4]>,
    pub result: i128,
    /// The index of the row in which it is called.
    pub row: usize,
}

impl<'a> Script<'a> {
    /// Fails with what a compiled program cannot be made to do.
    pub fn of(subject: &Subject<'a>, called: &[Called], trace: &FoldedTrace) -> Result<Script<'a>, String> {
        let (expansion, mut script) = (subject.expansion, Script::default());
        let step = &expansion.step;
        if step.call_choices.is_empty() && called.iter().all(|it| it.mirrors.all().next().is_none()) {
            (script.rows, script.steps) = trace.rows().map(|row| (row.inputs, (row.step, row.period))).unzip();
            return Ok(script);
        }
        let (mut is_real, mut answered) = (true, Vec::new());
        expansion.replay().play(trace, |replay, &Row { step: number, period, .. }, end| {
            let (values, mut row) = (replay.all_values(), Vec::new());
            let answers = step
                .call_choices
                .iter()
                .filter(|it| matches!(it.origin, Origin::Result { .. } | Origin::Written { .. }));
            let answers: Vec<_> = answers.map(|it| values.value(step.terms.var(it.var))).collect();
            if std::mem::replace(&mut answered, answers) != answered && period.is_some() {
                return Err("what a stub answers changes in the steps that are folded".to_owned());
            }
            for action in &subject.step.actions {
                match action {
                    &Action::Choose(var) => row.push(values.value(step.terms.var(var))),
                    Action::Call(call) => {
                        row.extend(script.call(subject, super::step::find(called, call), &call.instance, &values)?);
                    }
                    _ => {}
                }
            }
            script.rows.push(row);
            script.steps.push((number, period));
            is_real &= !step.call_choices.iter().any(|it| it.origin == Origin::Annotation && values.holds(it.reached));
            if let StepEnd::Violated(gate) = end {
                let (failure, instance) = (expansion.failure(gate), expansion.instance_at(gate).unwrap_or_default());
                let is_error = failure.kind == FailureKind::Code(FaultKind::Error);
                script.foretold = (is_error && is_real).then_some((failure, instance));
            }
            Ok(())
        })?;
        Ok(script)
    }

    pub fn is_folded(&self) -> bool {
        self.steps.iter().any(|(_, period)| period.is_some())
    }

    /// For the template `reproducer.c`. A row that ends a repetition has what each round adds to the inputs.
    pub fn tables(&self) -> Value {
        let (mut rows, mut repeats) = (Vec::new(), Vec::new());
        for (index, (row, &(step, period))) in self.rows.iter().zip(&self.steps).enumerate() {
            let Some(period) = period else {
                rows.push(initialisers(row.iter().copied()));
                continue;
            };
            let last = self.steps[index - 1].0;
            let (first, rounds) = (self.steps.partition_point(|it| it.0 + period <= last), (step - last) / period);
            let drift = row.iter().zip(&self.rows[index - 1]).map(|(after, before)| (after - before) / rounds as i128);
            rows.push(initialisers(drift));
            repeats.push(context! { row => index, first, rounds });
        }
        let (width, count) = (self.rows.first().map_or(0, Vec::len), rows.len());
        rows.retain(|row| !row.is_empty());
        context! { rows, repeats, width, count }
    }

    /// Records the answers of stubs in one call of a body, and yields the values for its settings.
    fn call(
        &mut self,
        subject: &Subject<'a>,
        called: &Called,
        instance: &str,
        values: &Evaluator,
    ) -> Result<Vec<i128>, String> {
        let (step, settings) = (&subject.expansion.step, &called.mirrors.settings);
        let (mut set, mut last_call) = (vec![None; settings.len()], None);
        for choice in step.call_choices.iter().filter(|it| it.instance == instance && values.holds(it.reached)) {
            let (value, name) = (values.value(step.terms.var(choice.var)), step.name(choice.var));
            match &choice.origin {
                Origin::Annotation | Origin::Argument => {}
                // The compiler and the library have their own way with these.
                Origin::Unspecified | Origin::Compiler(..) | Origin::Library { .. } => {}
                Origin::Environment(place) | Origin::Volatile(place) => {
                    let at = settings.iter().position(|it| it.place == *place);
                    let at = at.ok_or_else(|| format!("a program cannot set `{name}`"))?;
                    if set[at].replace(value).is_some_and(|earlier| earlier != value) {
                        return Err(format!("a program cannot change `{name}` between two reads"));
                    }
                }
                Origin::Result { function, call, .. } | Origin::Written { function, call, .. } => {
                    let calls = self.calls.entry(function).or_default();
                    calls.extend(
                        (last_call.replace(call) != Some(call))
                            .then(|| Answer { row: self.rows.len(), ..Answer::default() }),
                    );
                    let answer = calls.last_mut().expect("a call has begun");
                    match choice.origin {
                        Origin::Written { parameter, offset, bytes, .. } => {
                            let value = choice.format.map_or(value, |format| format.reorder(value));
                            answer.writes.push([parameter as i128, values.value(offset), bytes.into(), value]);
                        }
                        _ => answer.result = value,
                    }
                }
            }
        }
        Ok(set.into_iter().map(Option::unwrap_or_default).collect())
    }
}

/// The values as initialisers of `long long`, which keep the bits of an unsigned one.
pub fn initialisers(values: impl IntoIterator<Item = i128>) -> String {
    let spelled = values.into_iter().map(|value| match value as i64 {
        i64::MIN => "INT64_MIN,".to_owned(),
        value => format!("{value},"),
    });
    spelled.collect::<Vec<_>>().join(" ")
}
