//! A recording in JSON, where a float is a string with its decimal, since JSON has no infinities and no NaN.

use super::{RecordedSignal, RecordedStep, Recording};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

#[derive(Serialize)]
#[serde(untagged)]
enum Written {
    Integer(i128),
    Float(String),
}

fn convert<A, B, E>(
    Recording { signals, monitors, loop_start, period_ns, folded, steps }: Recording<A>,
    change: impl Fn(&RecordedSignal, A) -> Result<B, E>,
) -> Result<Recording<B>, E> {
    let step = |RecordedStep { step, repeats, in_loop, values, monitors }: RecordedStep<A>| {
        let values = values.into_iter().zip(&signals).map(|(it, signal)| it.map(|it| change(signal, it)).transpose());
        Ok(RecordedStep { step, repeats, in_loop, values: values.collect::<Result<_, E>>()?, monitors })
    };
    let steps = steps.into_iter().map(step).collect::<Result<_, E>>()?;
    Ok(Recording { signals, monitors, loop_start, period_ns, folded, steps })
}

pub fn serialize<S: Serializer>(recording: &Recording, serializer: S) -> Result<S::Ok, S::Error> {
    let written = |signal: &RecordedSignal, value| {
        Ok(signal.format().map_or(Written::Integer(value), |format| Written::Float(format.show(value))))
    };
    convert(recording.clone(), written)?.serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Recording, D::Error> {
    convert(Recording::<Value>::deserialize(deserializer)?, |signal, value| {
        let read = match signal.format() {
            Some(format) => value.as_str().and_then(|text| format.parse(text)),
            None => value.as_number().and_then(|number| number.as_i128()),
        };
        read.ok_or_else(|| D::Error::custom(format!("{value} is no value of `{}`", signal.ty)))
    })
}
