//! Reads the values of signals, a row for each step, from CSV as loggers, spreadsheets and people write it.
//!
//! No line that could be a step is passed over in silence, since the step might be the one that violates the contract.

use super::cell::{self, integer};
use super::execute::{ComingStep, Stimulus};
use super::folds::Folds;
use super::header::Header;
use super::sheet::{Cells, Sheet};
use cagen_declaration::Scalar;
use cagen_ir::FoldedTrace;
use cagen_obligation::Signal;
use cagen_report::{Message, csv::REPEATS};
use std::collections::BTreeMap;

pub struct Log {
    sheet: Sheet,
    cells: Cells,
    header: Header,
    names: Vec<String>,
    types: Vec<Scalar>,
    columns: Vec<usize>,
    numbering: Option<usize>,
    last_number: Option<i128>,
    /// For a folded trace, the column that says what a row repeats.
    folds: Option<(usize, Folds)>,
    /// No more steps than this are wanted.
    pub last_step: Option<usize>,
    /// The columns of what the C asks its environment for, by name.
    optional: BTreeMap<String, Option<usize>>,
    /// The length of the current row, which is passed when the next is wanted.
    length: usize,
    /// The fewest cells that a row had so far.
    narrowest: usize,
    /// How many rows were read.
    steps: usize,
    first: Option<Vec<i128>>,
    /// The line below the header, if it was taken for units.
    pub units: Option<usize>,
    /// Why the rows ended before the file did.
    pub error: Option<Message>,
}

impl Log {
    /// Reads up to the first row of values. Columns that name none of the `signals` are ignored.
    pub fn open(mut sheet: Sheet, signals: &[&Signal]) -> Result<Log, Message> {
        let (names, types): (Vec<_>, _) = signals.iter().map(|it| (it.name.clone(), it.ty.clone())).unzip();
        let header = Header::find(&mut sheet, &names)?;
        let mut log = Log {
            cells: Cells::new(header.delimiter),
            narrowest: header.width(),
            sheet,
            header,
            names,
            types,
            columns: Vec::new(),
            numbering: None,
            last_number: None,
            folds: None,
            last_step: None,
            optional: BTreeMap::new(),
            length: 0,
            steps: 0,
            first: None,
            units: None,
            error: None,
        };
        log.find_columns()?;
        log.first = log.next_row()?;
        match log.first {
            Some(_) => Ok(log),
            None => Err(log.header.line.error("there is no row of values below this header")),
        }
    }

    fn find_columns(&mut self) -> Result<(), Message> {
        self.columns = self.header.columns(&self.names)?;
        self.numbering = self.header.numbering().filter(|column| !self.columns.contains(column));
        self.folds = self.header.column(REPEATS, &Default::default())?.map(|column| (column, Folds::default()));
        if self.folds.is_some() && self.numbering.is_none() {
            return Err(self.header.line.error(format!("the column `{REPEATS}` needs a column `step` beside it")));
        }
        Ok(())
    }

    fn next_row(&mut self) -> Result<Option<Vec<i128>>, Message> {
        loop {
            self.sheet.pass(std::mem::take(&mut self.length));
            let Some(line_length) = self.sheet.next_line()? else { return Ok(None) };
            self.length = line_length;
            if self.is_comment(&self.sheet.ahead()[..line_length]) {
                continue;
            }
            match self.sheet.split(&mut self.cells)? {
                Some(length) if length == line_length || !self.hides_rows(length) => self.length = length,
                _ => {
                    let error = self.sheet.coming_line().error("a quote in this row is not closed in it");
                    return Err(error.with_help("close it or remove it, since it would hide the rows below"));
                }
            }
            if self.cells.iter().all(|cell| cell.is_empty()) {
                continue;
            }
            let values = self.values();
            if values.is_ok() || self.steps > 0 || !self.takes_heading()? {
                let values =
                    self.check_shape().and(values).and_then(|values| self.check_number(&values).map(|()| values));
                self.steps += 1;
                return values.map(Some).map_err(|error| self.blame_break(error));
            }
        }
    }

    /// `#7,1,5` and `#N/A,5` are rows: a numbered one, and one with a spreadsheet's error in it.
    fn is_comment(&self, line: &[u8]) -> bool {
        let [b'#', rest @ ..] = line.trim_ascii_start() else { return false };
        let cells = self.cells.lines_of(line).next().unwrap_or_default();
        rest.starts_with(b" ") || !(self.has_values(&cells) || cell::is_spreadsheet_error(&cells[0]))
    }

    fn has_values(&self, cells: &[impl AsRef<str>]) -> bool {
        let has = |(&column, ty)| {
            cells.get::<usize>(column).is_some_and(|it| cell::value(it.as_ref().trim_matches('"'), ty).is_ok())
        };
        self.columns.iter().zip(&self.types).all(has)
    }

    /// A quoted cell may have line breaks. But two stray quotes look the same, and would join several rows into one.
    fn hides_rows(&self, length: usize) -> bool {
        self.cells.lines_of(&self.sheet.ahead()[..length]).filter(|line| self.has_values(line)).count() > 1
    }

    /// Before the first values may come the real header, if the one so far was a title, and a row of units.
    fn takes_heading(&mut self) -> Result<bool, Message> {
        let header = Header::new(self.sheet.coming_line(), &self.cells);
        if header.count_named(&self.names) == self.names.len() {
            (self.narrowest, self.header) = (header.width(), header);
            return self.find_columns().map(|()| true);
        }
        let is_value = |(&column, ty)| cell::value(&self.cells.get(column), ty).is_ok();
        let is_units = self.units.is_none()
            && self.cells.iter().all(|it| cell::may_be_unit(&it))
            && !self.columns.iter().zip(&self.types).any(is_value);
        self.units = self.units.or(is_units.then_some(header.line.number));
        Ok(is_units)
    }

    fn values(&self) -> Result<Vec<i128>, Message> {
        let signals = self.columns.iter().zip(&self.names).zip(&self.types);
        signals.map(|((&column, name), ty)| self.value(column, name, ty, self.steps + 1)).collect()
    }

    fn value(&self, column: usize, name: &str, ty: &Scalar, step: usize) -> Result<i128, Message> {
        let cell = self.cells.get(column);
        cell::value(&cell, ty).map_err(|why| {
            let found = if cell.is_empty() { "the cell is empty".to_owned() } else { format!("`{cell}` {why}") };
            self.error_at(column, format!("no value for `{name}` in step {step}: {found}"))
        })
    }

    fn check_shape(&mut self) -> Result<(), Message> {
        let (count, width) = (self.cells.count(), self.header.width());
        let is_long = (width..count).any(|column| !self.cells.get(column).is_empty());
        // The last of its cells may have lost digits.
        let is_cut = count < self.narrowest && self.steps > 0 && self.sheet.breaks_off_after(self.length);
        self.narrowest = self.narrowest.min(count);
        if !is_long && !is_cut {
            return Ok(());
        }
        let error = self.sheet.coming_line().error(format!("this row has {count} cells, but the header has {width}"));
        Err(if is_long { error.with_help("write numbers without separators") } else { error })
    }

    fn check_number(&mut self, values: &[i128]) -> Result<(), Message> {
        let Some(column) = self.numbering else { return Ok(()) };
        let cell = self.cells.get(column);
        let number = integer(&cell).map_err(|why| self.error_at(column, format!("the step number `{cell}` {why}")))?;
        let previous = self.last_number.replace(number);
        if previous >= Some(number) {
            let error = self.error_at(column, "the step numbers do not go up here".to_owned());
            return Err(error.with_help("each row is one step: sort the rows, and remove those that are no steps"));
        }
        let Some((column, folds)) = &mut self.folds else { return Ok(()) };
        let (column, distance) = (*column, previous.map_or(1, |previous| number.saturating_sub(previous)));
        folds.begin_row(values, &self.cells.get(column), distance).map_err(|why| self.error_at(column, why))?;
        Ok(())
    }

    fn blame_break(&self, error: Message) -> Message {
        match error.help.is_none() && self.steps > 1 && self.sheet.breaks_off_after(self.length) {
            true => error.with_help("the file ends in this line; remove it if the logger stopped while writing it"),
            false => error,
        }
    }

    fn error_at(&self, column: usize, text: String) -> Message {
        self.sheet.coming_line().error_at((0..=column).map(|column| self.cells.get(column)), text)
    }

    /// What the C can ask its environment for and the log has no column for, which is taken as 0.
    pub fn lacking(&self) -> impl Iterator<Item = &String> {
        self.optional.iter().filter(|(_, column)| column.is_none()).map(|(name, _)| name)
    }

    /// A trace file leaves the cell empty in the steps in which the C does not ask.
    fn optional_value(&mut self, signal: &Signal) -> Result<Option<i128>, Message> {
        let name = cagen_model::path(&signal.instance, &signal.name);
        if !self.optional.contains_key(&name) {
            let column = self.header.column(&name, &self.names.iter().map(String::as_str).collect())?;
            self.optional.insert(name.clone(), column);
        }
        let column = self.optional[&name].filter(|&column| !self.cells.get(column).is_empty());
        column.map(|column| self.value(column, &name, &signal.ty, self.steps)).transpose()
    }
}

impl Stimulus for Log {
    fn row(&mut self, _: &ComingStep) -> Option<Vec<i128>> {
        self.first.take().or_else(|| self.next_row().map_err(|error| self.error = Some(error)).ok()?)
    }

    fn answers(&mut self, asked: &[&Signal]) -> Option<Vec<i128>> {
        let values = asked.iter().map(|signal| self.optional_value(signal).map(Option::unwrap_or_default));
        let values: Vec<_> = values.collect::<Result<_, _>>().map_err(|error| self.error = Some(error)).ok()?;
        if let Some((column, folds)) = &mut self.folds {
            let column = *column;
            folds.end_row(&values).map_err(|why| self.error = Some(self.error_at(column, why))).ok()?;
        }
        Some(values)
    }

    fn is_folded(&self) -> bool {
        self.folds.is_some()
    }

    fn repetition(&self) -> Option<&FoldedTrace> {
        self.folds.as_ref()?.1.repetition()
    }

    fn last_step(&self) -> Option<usize> {
        self.last_step
    }
}
