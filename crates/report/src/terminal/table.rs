//! A run as a table with a row for each step. Long runs are folded, and wide ones are cut into bands.

use super::columns::{self, Column};
use super::{BAD, BOLD, DIM, counted};
use crate::{Message, RecordedStep, Recording};
use anstyle::Style;

/// Of a run that is folded, the table shows this many first steps, changes of mode and last steps.
const FIRST: usize = 3;
const CHANGES: usize = 6;
const LAST: usize = 8;

const GAP: &str = "  ";
const RULE: &str = " | ";

#[derive(Clone, Copy)]
pub struct TableStyle<'a> {
    /// The failure in the last step, if there is one.
    pub cause: Option<&'a Message>,
    /// The run is two runs, to be shown side by side.
    pub paired: bool,
    pub width: usize,
    /// A run of more steps than this is folded.
    pub whole: usize,
}

impl TableStyle<'_> {
    /// A shortest trace of up to 20 steps is never folded.
    pub const BRIEF: usize = 24;
}

pub fn table(run: &Recording, TableStyle { cause, paired, width, whole }: TableStyle) -> String {
    let steps = fold(run, whole);
    let (mut columns, left_out) =
        if paired { columns::side_by_side(run, &steps) } else { columns::by_instance(run, &steps, cause) };
    if run.period_ns.is_some() {
        let cells = steps.iter().map(|step| (run.time(step.step).unwrap_or_default(), Style::new())).collect();
        columns.insert(0, Column { group: String::new(), name: "time".to_owned(), cells });
    }
    let last = steps.last().map_or(0, |step| step.step);
    let table = Table { run, steps, last, failed: cause.is_some(), margin: last.to_string().len().max(4) };
    let room = width.saturating_sub(table.margin + 3);
    let mut text = bands(&columns, room).into_iter().map(|band| table.band(band)).collect::<Vec<_>>().join("\n");
    if let Some(start) = run.loop_start {
        text += &format!("{BAD}+-{BAD:#} then back to step {start}, for ever\n");
    }
    if left_out > 0 {
        let more = counted(left_out, "more column");
        text += &format!("{DIM}({more} in the JSON result and in the trace files of --output){DIM:#}\n");
    }
    text
}

fn fold(run: &Recording, whole: usize) -> Vec<&RecordedStep> {
    let count = run.steps.len();
    if count <= whole.max(FIRST + LAST) {
        return run.steps.iter().collect();
    }
    let changes_mode = |&index: &usize| run.steps[index].monitors.iter().any(|now| now.active != now.next);
    let mut changes: Vec<usize> = (FIRST..count - LAST).filter(changes_mode).collect();
    if changes.len() > CHANGES {
        changes.clear();
    }
    let shown = |index: usize| {
        let loop_starts = run.loop_start == Some(run.steps[index].step);
        index < FIRST || index + LAST >= count || loop_starts || changes.contains(&index)
    };
    // A note that one step is left out would take as much room as the step.
    (0..count).filter(|&at| shown(at) || (shown(at - 1) && shown(at + 1))).map(|at| &run.steps[at]).collect()
}

impl Column {
    fn width(&self) -> usize {
        self.cells.iter().map(|(text, _)| text.len()).fold(self.name.len(), usize::max)
    }
}

fn groups(columns: &[Column]) -> impl Iterator<Item = &[Column]> {
    columns.chunk_by(|a, b| a.group == b.group)
}

fn cells_width(group: &[Column]) -> usize {
    group.iter().map(|column| column.width() + GAP.len()).sum::<usize>() - GAP.len()
}

fn group_width(group: &[Column]) -> usize {
    cells_width(group).max(group[0].group.len())
}

/// Cuts between groups, and within one only if it is too wide by itself.
fn bands(columns: &[Column], room: usize) -> Vec<&[Column]> {
    let fits = |band: &[Column]| groups(band).map(|group| RULE.len() + group_width(group)).sum::<usize>() <= room;
    let (mut bands, mut start, mut end) = (Vec::new(), 0, 0);
    for group in groups(columns) {
        for piece in group.chunks(if fits(group) { group.len() } else { 1 }) {
            if end > start && !fits(&columns[start..end + piece.len()]) {
                bands.push(&columns[std::mem::replace(&mut start, end)..end]);
            }
            end += piece.len();
        }
    }
    bands.push(&columns[start..]);
    bands
}

struct Table<'a> {
    run: &'a Recording,
    steps: Vec<&'a RecordedStep>,
    last: usize,
    failed: bool,
    /// The width of the step numbers.
    margin: usize,
}

impl Table<'_> {
    fn band(&self, columns: &[Column]) -> String {
        let margin = self.margin;
        let headings = groups(columns)
            .map(|group| format!("{DIM}{RULE}{:width$}{DIM:#}", group[0].group, width = group_width(group)));
        let headings: String = headings.collect();
        let mut text =
            format!("   {:margin$}{}{DIM:#}\n", "", headings.trim_end_matches(&format!("{DIM:#}")).trim_end());
        text += &line(format!("   {BOLD}{:>margin$}{BOLD:#}", "step"), columns, |column| (&column.name, BOLD));
        let mut previous = 0;
        for (row, &&RecordedStep { step, repeats, .. }) in self.steps.iter().enumerate() {
            if step > previous + 1 {
                let (edge, mut folded) = (self.edge(previous + 1, false), counted(step - previous - 1, "step"));
                folded += &match repeats.filter(|_| self.is_next_recorded(previous, step)) {
                    Some(1) => format!(" like step {previous}"),
                    Some(period) => format!(" like steps {} to {previous}", (previous + 1).saturating_sub(period)),
                    None => String::new(),
                };
                text += &format!("{BAD}{edge}{BAD:#} {DIM}{:>margin$}{RULE}({folded}){DIM:#}\n", "...");
            }
            previous = step;
            text += &line(format!("{BAD}{}{BAD:#} {step:>margin$}", self.edge(step, true)), columns, |column| {
                let (text, style) = &column.cells[row];
                let steady = row > 0 && step != self.last && column.cells[row - 1].0 == *text;
                (text, if steady && style.is_plain() { DIM } else { *style })
            });
        }
        text
    }

    /// Whether the run had no row between these steps.
    fn is_next_recorded(&self, previous: usize, step: usize) -> bool {
        self.run.steps.windows(2).any(|pair| (pair[0].step, pair[1].step) == (previous, step))
    }

    /// The mark on the left: an arrow at the failing step, or a bracket around the loop of a lasso.
    fn edge(&self, step: usize, shown: bool) -> &'static str {
        match self.run.loop_start {
            Some(start) if step == start && shown => "+>",
            Some(start) if step >= start => "| ",
            None if step == self.last && self.failed => " >",
            _ => "  ",
        }
    }
}

fn line<'a>(mut line: String, columns: &'a [Column], cell: impl Fn(&'a Column) -> (&'a String, Style)) -> String {
    for group in groups(columns) {
        let padded = group.iter().map(|column| {
            let (text, style) = cell(column);
            format!("{style}{text}{style:#}{:1$}", "", column.width() - text.len())
        });
        let (cells, spare) = (padded.collect::<Vec<_>>().join(GAP), group_width(group) - cells_width(group));
        line += &format!("{DIM}{RULE}{DIM:#}{cells}{:spare$}", "");
    }
    line.trim_end().to_owned() + "\n"
}
