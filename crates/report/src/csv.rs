//! A run as CSV with a row for each step. `cagen simulate` and `cagen monitor` read it back.

use super::{Columns, RecordedStep, Recording};
use std::io::{self, Write};

/// The heading of the column that a folded trace has for [`RecordedStep::repeats`].
pub const REPEATS: &str = "repeats last";

/// Every field is a number or is made of identifiers, so none needs quotes and none reads as a formula.
pub struct Writer<'a, W> {
    out: W,
    layout: &'a Recording,
    signals: Vec<usize>,
    monitors: Vec<usize>,
    lasso: bool,
}

impl<'a, W: Write> Writer<'a, W> {
    /// Writes the header, with `room` for this many columns. Its own headings have a space in them wherever a signal could have the same name.
    pub fn new(mut out: W, layout: &'a Recording, room: usize, lasso: bool) -> io::Result<Self> {
        let Columns { signals, monitors } = layout.columns(room);
        let taken = layout.signals.iter().any(|signal| signal.name.eq_ignore_ascii_case("step"));
        write!(out, "{}", if taken { "step number" } else { "step" })?;
        if layout.folded {
            write!(out, ",{REPEATS}")?;
        }
        signals.iter().try_for_each(|&index| write!(out, ",{}", layout.signals[index].path()))?;
        monitors.iter().try_for_each(|&index| write!(out, ",{} mode", layout.monitors[index].path()))?;
        write!(out, "{}", if lasso { ",in loop" } else { "" })?;
        writeln!(out, "{}", if layout.period_ns.is_some() { ",time in s" } else { "" })?;
        Ok(Writer { out, layout, signals, monitors, lasso })
    }

    pub fn step(&mut self, step: &RecordedStep) -> io::Result<()> {
        write!(self.out, "{}", step.step)?;
        if self.layout.folded {
            write!(self.out, ",{}", step.repeats.map_or_else(String::new, |period| period.to_string()))?;
        }
        for &index in &self.signals {
            self.out.write_all(b",")?;
            if let Some(value) = step.values[index] {
                write!(self.out, "{}", self.layout.signals[index].show(value))?;
            }
        }
        for &index in &self.monitors {
            self.out.write_all(b",")?;
            for (rank, &mode) in step.monitors[index].active.iter().enumerate() {
                write!(self.out, "{}{}", if rank > 0 { " " } else { "" }, self.layout.monitors[index].modes[mode])?;
            }
        }
        if self.lasso {
            write!(self.out, ",{}", step.in_loop)?;
        }
        if let Some(period) = self.layout.period_ns {
            write!(self.out, ",{}", period as f64 * step.step as f64 / 1e9)?;
        }
        self.out.write_all(b"\n")
    }
}
