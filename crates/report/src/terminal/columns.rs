//! Which columns the table of a run has, and what they say.

use super::{BAD, DIM, DOUBTFUL, mentions};
use crate::{Message, MonitorOutcome, RecordedStep, Recording};
use anstyle::Style;
use cagen_declaration::Role;
use cagen_obligation::RUNS;
use rustc_hash::{FxHashMap, FxHashSet};

/// A table has at most this many columns.
const COLUMNS: usize = 40;
/// A cell names at most this many active modes.
const MODES: usize = 4;

pub struct Column {
    /// Neighbours with the same group stand under one heading.
    pub group: String,
    pub name: String,
    pub cells: Vec<(String, Style)>,
}

#[derive(Clone, Copy)]
enum Source {
    Signal(usize),
    Monitor(usize),
}

impl Source {
    fn instance(self, run: &Recording) -> &str {
        match self {
            Source::Signal(index) => &run.signals[index].instance,
            Source::Monitor(index) => &run.monitors[index].instance,
        }
    }

    fn name(self, run: &Recording) -> &str {
        match self {
            Source::Signal(index) => &run.signals[index].name,
            Source::Monitor(index) => &run.monitors[index].contract,
        }
    }

    /// The heading for it at the top level, with its rank from the left.
    fn heading(self, run: &Recording) -> (usize, &'static str) {
        match self {
            Source::Signal(index) => match run.signals[index].role {
                Role::Input => (0, "inputs"),
                Role::Output => (1, "outputs"),
                Role::State => (2, "state"),
                Role::Ghost => (3, "ghosts"),
            },
            Source::Monitor(_) => (4, "modes"),
        }
    }

    /// Whether it is a cell of an array in the state, and has one value in all the steps that it has any in.
    fn is_idle_cell(self, run: &Recording, steps: &[&RecordedStep]) -> bool {
        let Source::Signal(index) = self else { return false };
        let mut values = steps.iter().filter_map(|step| step.values.get(index).copied().flatten());
        let first = values.next();
        run.signals[index].role == Role::State && self.name(run).ends_with(']') && values.all(|it| Some(it) == first)
    }

    fn cell(self, run: &Recording, step: &RecordedStep) -> (String, Style) {
        match self {
            Source::Signal(index) => match step.values.get(index).copied().flatten() {
                Some(value) => (run.signals[index].show(value), Style::new()),
                None => ("-".to_owned(), DIM),
            },
            Source::Monitor(index) => {
                let (monitor, Some(now)) = (&run.monitors[index], step.monitors.get(index)) else {
                    return Default::default();
                };
                let show = |modes: &[usize]| match modes.len() {
                    ..=MODES => monitor.show(modes),
                    count => format!("{},+{}", monitor.show(&modes[..MODES - 1]), count + 1 - MODES),
                };
                let active = show(&now.active);
                match now.outcome {
                    _ if now.active.is_empty() => ("-".to_owned(), DIM),
                    MonitorOutcome::Released => (format!("{active} -> (released)"), DOUBTFUL),
                    MonitorOutcome::Violated => (format!("{active} -> (violated)"), BAD),
                    MonitorOutcome::Kept if now.next != now.active => {
                        (format!("{active} -> {}", show(&now.next)), Style::new())
                    }
                    MonitorOutcome::Kept | MonitorOutcome::Unfinished => (active, Style::new()),
                }
            }
        }
    }

    fn column(self, run: &Recording, steps: &[&RecordedStep], group: &str, name: &str) -> Column {
        let cells = steps.iter().map(|step| self.cell(run, step)).collect();
        Column { group: group.to_owned(), name: name.to_owned(), cells }
    }
}

fn sources(run: &Recording) -> Vec<Source> {
    (0..run.signals.len()).map(Source::Signal).chain((0..run.monitors.len()).map(Source::Monitor)).collect()
}

/// The columns for these `steps`, and how many more there was no room for. The top level comes first, and the
/// instances at fault are the last to be left out.
pub fn by_instance(run: &Recording, steps: &[&RecordedStep], cause: Option<&Message>) -> (Vec<Column>, usize) {
    let mut sources = sources(run);
    let mut order = FxHashMap::from_iter([("", 0)]);
    for source in &sources {
        let next = order.len();
        order.entry(source.instance(run)).or_insert(next);
    }
    let outcomes = run.monitors.iter().zip(steps.last().map_or(&[][..], |step| &step.monitors));
    let released = outcomes.filter(|(_, now)| now.outcome == MonitorOutcome::Released);
    let mut at_fault: FxHashSet<&str> = released.map(|(monitor, _)| monitor.instance.as_str()).take(1).collect();
    at_fault.extend(order.keys().filter(|name| name.is_empty() || cause.is_some_and(|it| mentions(it, name))));

    let count = sources.len();
    if count > COLUMNS {
        sources.retain(|source| !source.is_idle_cell(run, steps));
    }
    // Taking turns keeps a long array from crowding out the other groups.
    let mut turns = FxHashMap::default();
    sources.sort_by_cached_key(|source| {
        let turn = turns.entry((source.instance(run), source.heading(run))).or_insert(0);
        *turn += 1;
        if at_fault.contains(source.instance(run)) { (0, *turn) } else { (order[source.instance(run)], *turn) }
    });
    sources.truncate(COLUMNS);
    sources.sort_by_key(|source| (order[source.instance(run)], source.heading(run)));
    let columns = sources.iter().map(|source| {
        let group = Some(source.instance(run)).filter(|it| !it.is_empty()).unwrap_or(source.heading(run).1);
        source.column(run, steps, group, source.name(run))
    });
    (columns.collect(), count - sources.len())
}

/// As [`by_instance`], with each signal of the first run beside that of the second, starred where they differ.
pub fn side_by_side(run: &Recording, steps: &[&RecordedStep]) -> (Vec<Column>, usize) {
    let within = |source: Source, copy: &str| {
        let rest = source.instance(run).strip_prefix(copy)?;
        let inner = if rest.is_empty() { rest } else { rest.strip_prefix('.')? };
        Some((!inner.is_empty(), source.heading(run), cagen_model::path(inner, source.name(run))))
    };
    let sources = sources(run);
    let twins: FxHashMap<_, _> = sources.iter().filter_map(|&it| Some((within(it, RUNS[1])?, it))).collect();
    let firsts = sources.iter().filter_map(|&it| Some((within(it, RUNS[0])?, it)));
    let mut pairs: Vec<_> = firsts.filter_map(|(key, first)| Some((*twins.get(&key)?, first, key))).collect();
    pairs.sort_by_key(|&(.., (nested, heading, _))| (nested, heading));
    let mut columns = Vec::new();
    for (second, first, (.., name)) in pairs.iter().take(COLUMNS / 2) {
        let mut pair = [first.column(run, steps, name, "run 1"), second.column(run, steps, name, "run 2")];
        let [left, right] = &mut pair;
        for (left, right) in left.cells.iter_mut().zip(&mut right.cells).filter(|(left, right)| left.0 != right.0) {
            for cell in [left, right] {
                *cell = (format!("*{}", cell.0), DOUBTFUL);
            }
        }
        columns.extend(pair);
    }
    let left_out = sources.len() - columns.len();
    (columns, left_out)
}
