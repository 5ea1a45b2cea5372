//! A run as a value change dump (IEEE 1364), for waveform viewers. Step `n` is at `n` periods, or `n` seconds if there is none.

use super::{Columns, RecordedStep, Recording};
use cagen_declaration::Role;
use cagen_ir::Format;
use std::io::{self, Write};

pub struct Writer<W> {
    out: W,
    wires: Vec<Wire>,
    time: u128,
    /// The period, in the dump's unit of time.
    ticks: u128,
}

struct Wire {
    source: Source,
    code: String,
    bits: u8,
    /// What was last written: nothing, an unknown value, or a value.
    last: Option<Option<i128>>,
    /// The step in which that was.
    since: usize,
    /// Whether a repetition that begins and ends with it steady keeps it so. Anything else can change unseen.
    is_repeated: bool,
}

#[derive(Clone, Copy)]
enum Source {
    Signal(usize),
    Real(usize, Format),
    Mode { monitor: usize, mode: usize },
    InLoop,
}

impl<W: Write> Writer<W> {
    /// Writes the header, with `room` for this many signals: a scope for each instance, and one for each monitor with a wire for each of its modes.
    pub fn new(mut out: W, layout: &Recording, room: usize, lasso: bool) -> io::Result<Self> {
        let Columns { signals, monitors } = layout.columns(room);
        let scope_of = |instance: &str| instance.split_terminator('.').map(str::to_owned).collect::<Vec<_>>();
        let mut declared = Vec::new();
        for index in signals {
            let signal = &layout.signals[index];
            let (kind, bits, source) = match signal.format() {
                Some(format) => ("real", 64, Source::Real(index, format)),
                None => (if signal.signed { "integer" } else { "wire" }, signal.bits, Source::Signal(index)),
            };
            declared.push((scope_of(&signal.instance), kind, bits, signal.name.as_str(), source));
        }
        for monitor in monitors {
            let view = &layout.monitors[monitor];
            let scope = scope_of(&format!("{}_modes", view.path()));
            let modes = view.modes.iter().enumerate();
            declared
                .extend(modes.map(|(mode, name)| (scope.clone(), "wire", 1, &**name, Source::Mode { monitor, mode })));
        }
        declared.extend(lasso.then(|| (vec!["lasso".to_owned()], "wire", 1, "in_loop", Source::InLoop)));
        declared.sort_by(|a, b| a.0.cmp(&b.0));

        let period = layout.period_ns.unwrap_or(1_000_000_000);
        let units = [("s", 1_000_000_000), ("ms", 1_000_000), ("us", 1_000)];
        let (unit, length) = units.into_iter().find(|unit| period.is_multiple_of(unit.1)).unwrap_or(("ns", 1));
        writeln!(out, "$comment {} $end\n$timescale 1 {unit} $end\n$scope module top $end", cagen_output::MARK)?;
        let (mut open, mut wires) = (&[][..], Vec::new());
        for (scope, kind, bits, name, source) in &declared {
            let shared = open.iter().zip(scope).take_while(|(a, b)| a == b).count();
            out.write_all("$upscope $end\n".repeat(open.len() - shared).as_bytes())?;
            scope[shared..].iter().try_for_each(|name| writeln!(out, "$scope module {name} $end"))?;
            open = scope;
            // Viewers would take the index of an array's cell for the number of a bit.
            let (code, name) = (code(wires.len()), name.replace('[', "(").replace(']', ")"));
            writeln!(out, "$var {kind} {bits} {code} {name} $end")?;
            let is_repeated = match *source {
                Source::Signal(index) | Source::Real(index, _) => {
                    layout.signals[index].role == Role::Input && layout.signals[index].instance.is_empty()
                }
                Source::Mode { .. } | Source::InLoop => false,
            };
            wires.push(Wire { source: *source, code, bits: *bits, last: None, since: 0, is_repeated });
        }
        writeln!(out, "{}$enddefinitions $end", "$upscope $end\n".repeat(open.len() + 1))?;
        Ok(Writer { out, wires, time: 0, ticks: (period / length).into() })
    }

    pub fn step(&mut self, step: &RecordedStep) -> io::Result<()> {
        let next = (self.time / self.ticks) as usize + 1;
        if let Some(period) = step.repeats.filter(|_| next < step.step) {
            self.write(next, step, |wire, value| {
                value.filter(|_| wire.is_repeated && wire.last == Some(value) && wire.since + period <= next)
            })?;
        }
        self.write(step.step, step, |_, value| value)
    }

    /// For the step with this `number`, what is `shown` of each value in `step`.
    fn write(
        &mut self,
        number: usize,
        step: &RecordedStep,
        shown: impl Fn(&Wire, Option<i128>) -> Option<i128>,
    ) -> io::Result<()> {
        self.time = number as u128 * self.ticks;
        writeln!(self.out, "#{}", self.time)?;
        for wire in &mut self.wires {
            let value = match wire.source {
                Source::Signal(index) | Source::Real(index, _) => step.values[index],
                Source::Mode { monitor, mode } => {
                    Some(step.monitors[monitor].active.binary_search(&mode).is_ok().into())
                }
                Source::InLoop => Some(step.in_loop.into()),
            };
            let value = shown(wire, value);
            if wire.last.replace(value) == Some(value) {
                continue;
            }
            wire.since = number;
            let Wire { source, code, bits, .. } = wire;
            match (value, *bits, *source) {
                // A real has no unknown value.
                (_, _, Source::Real(_, format)) => {
                    writeln!(self.out, "r{} {code}", format.show(value.unwrap_or(format.nan())))?
                }
                (None, 1, _) => writeln!(self.out, "x{code}")?,
                (None, ..) => writeln!(self.out, "bx {code}")?,
                (Some(value), 1, _) => writeln!(self.out, "{value}{code}")?,
                (Some(value), ..) => writeln!(self.out, "b{:b} {code}", value as u128 & (u128::MAX >> (128 - *bits)))?,
            }
        }
        Ok(())
    }

    /// Gives the last step its width.
    pub fn finish(mut self) -> io::Result<()> {
        writeln!(self.out, "#{}", self.time + self.ticks)
    }
}

/// A short name in letters, which no reader mistakes for a keyword.
fn code(number: usize) -> String {
    let digits = std::iter::successors(Some(number), |rest| Some(rest / 26).filter(|&rest| rest > 0));
    digits.map(|rest| char::from(b'A' + (rest % 26) as u8)).collect()
}
