//! Reads the values of signals, a row for each step, from CSV as people and spreadsheets save it.

use crate::declaration::Scalar;
use crate::diagnostic::Diagnostic;
use crate::obligation::Signal;
use crate::report::terminal::list;
use crate::source::{FileId, Sources, Span};
use csv::StringRecord;
use rustc_hash::FxHashMap;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header may stand below this many rows of titles and remarks.
const TITLE_ROWS: usize = 50;

/// A value for each of some signals, for each step.
pub struct Samples {
    values: Vec<i128>,
    width: usize,
    steps: usize,
}

impl Samples {
    pub fn row(&self, index: usize) -> Option<Vec<i128>> {
        (index < self.steps).then(|| self.values[index * self.width..][..self.width].to_vec())
    }
}

/// Columns are found by name. Those that name none of the `signals` are ignored.
pub fn read(sources: &Sources, file: FileId, signals: &[&Signal]) -> Result<Samples, Diagnostic> {
    let sheet = Sheet { file, text: &sources.file(file).text };
    let (delimiter, header) = sheet.header(signals)?;
    let columns = sheet.columns(&header, signals)?;
    let numbering = header.iter().position(|name| ["step", "step number"].contains(&&*name.to_lowercase()));
    let numbering = numbering.filter(|column| !columns.contains(column));
    let mut samples = Samples { values: Vec::new(), width: signals.len(), steps: 0 };
    let mut last_number = None;
    for row in sheet.rows(delimiter).filter(|row| start(row) > start(&header)) {
        if row.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            let error = format!("this row has {} cells, but the header has {}", row.len(), header.len());
            return Err(Diagnostic::error(sheet.line(&row), error).with_help("write numbers without separators"));
        }
        for (signal, &column) in signals.iter().zip(&columns) {
            let cell = row.get(column).unwrap_or_default();
            samples.values.push(value(cell, &signal.ty).map_err(|why| {
                let found = if cell.is_empty() { "the cell is empty".to_owned() } else { format!("`{cell}` {why}") };
                let error = format!("no value for `{}` in step {}: {found}", signal.name, samples.steps + 1);
                Diagnostic::error(sheet.cell(&row, column), error)
            })?);
        }
        if let Some(column) = numbering {
            let (cell, place) = (row.get(column).unwrap_or_default(), || sheet.cell(&row, column));
            let number = Some(
                integer(cell).map_err(|why| Diagnostic::error(place(), format!("the step number `{cell}` {why}")))?,
            );
            if number <= last_number {
                let error = Diagnostic::error(place(), "the step numbers do not go up here");
                return Err(error.with_help("each row is one step: sort the rows, and remove those that are no steps"));
            }
            last_number = number;
        }
        samples.steps += 1;
    }
    if samples.steps == 0 {
        return Err(Diagnostic::error(sheet.line(&header), "there is no row of values below this header"));
    }
    Ok(samples)
}

struct Sheet<'a> {
    file: FileId,
    text: &'a str,
}

fn start(row: &StringRecord) -> usize {
    row.position().map_or(0, |position| position.byte() as usize)
}

impl Sheet<'_> {
    /// Without the empty ones.
    fn rows(&self, delimiter: u8) -> impl Iterator<Item = StringRecord> {
        let mut reader = csv::ReaderBuilder::new();
        reader.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
        // Reading valid UTF-8 from memory, with rows of any length, cannot fail.
        let rows = reader.from_reader(self.text.as_bytes()).into_records().flatten();
        rows.filter(|row| row.iter().any(|cell| !cell.is_empty()))
    }

    /// The first row that names the most signals, under the delimiter that makes it do so.
    fn header(&self, signals: &[&Signal]) -> Result<(u8, StringRecord), Diagnostic> {
        let whole = Span::new(self.file, 0, 0);
        if self.text.contains('\0') {
            return Err(Diagnostic::error(whole, "this is not UTF-8 text").with_help("save it as \"CSV UTF-8\""));
        }
        let wanted: rustc_hash::FxHashSet<_> = signals.iter().map(|signal| signal.name.to_lowercase()).collect();
        let rows = DELIMITERS.iter().flat_map(|&it| self.rows(it).take(TITLE_ROWS + 1).map(move |row| (it, row)));
        let best = rows.min_by_key(|(_, row)| {
            let named = row.iter().filter(|cell| wanted.contains(&cell.to_lowercase())).count();
            (std::cmp::Reverse(named), start(row), std::cmp::Reverse(row.len()))
        });
        best.ok_or_else(|| Diagnostic::error(whole, "this file has no rows"))
    }

    /// Case counts only where it has to.
    fn columns(&self, header: &StringRecord, signals: &[&Signal]) -> Result<Vec<usize>, Diagnostic> {
        let mut alike: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        header.iter().zip(0..).for_each(|(name, column)| alike.entry(name.to_lowercase()).or_default().push(column));
        let names: rustc_hash::FxHashSet<_> = signals.iter().map(|signal| signal.name.as_str()).collect();
        let (mut columns, mut missing) = (Vec::new(), Vec::new());
        for Signal { name, .. } in signals {
            let mut found = alike.get(&name.to_lowercase()).cloned().unwrap_or_default();
            let exact = found.iter().any(|&column| header[column] == *name);
            found.retain(|&column| header[column] == *name || !(exact || names.contains(&header[column])));
            match found[..] {
                [] => missing.push(name),
                [column] => columns.push(column),
                [_, second, ..] => {
                    return Err(Diagnostic::error(
                        self.cell(header, second),
                        format!("two columns are named `{name}`"),
                    ));
                }
            }
        }
        if missing.is_empty() {
            return Ok(columns);
        }
        let error = format!("there is no column for {}", list(missing.iter().map(|name| format!("`{name}`"))));
        let help = "a header row names the columns, with commas, semicolons or tabs between them";
        Err(Diagnostic::error(self.line(header), error).with_help(help))
    }

    fn line(&self, row: &StringRecord) -> Span {
        let rest = self.text[start(row)..].trim_start_matches('\n');
        let from = self.text.len() - rest.len();
        Span::new(self.file, from, from + rest.find('\n').unwrap_or(rest.len()))
    }

    /// The whole line where the cell's text cannot be found in it.
    fn cell(&self, row: &StringRecord, column: usize) -> Span {
        let line = self.line(row);
        let after = |from: usize, cell: &str| Some(from + self.text[from..line.end as usize].find(cell)? + cell.len());
        let end = row.iter().take(column + 1).try_fold(line.start as usize, after);
        let cell = row.get(column).filter(|cell| !cell.is_empty());
        end.zip(cell).map_or(line, |(end, cell)| Span::new(self.file, end - cell.len(), end))
    }
}

/// The error completes a sentence that starts with the cell's text.
fn value(cell: &str, ty: &Scalar) -> Result<i128, String> {
    match ty {
        Scalar::Bool if cell.eq_ignore_ascii_case("true") => Ok(1),
        Scalar::Bool if cell.eq_ignore_ascii_case("false") => Ok(0),
        Scalar::Bool => integer(cell).ok().filter(|it| (0..=1).contains(it)).ok_or("is not true, false, 1 or 0".into()),
        Scalar::Enum(listed) => {
            let names = || listed.enumerators.iter().map(|(name, _)| name);
            let numbered = || usize::try_from(integer(cell).ok()?).ok().filter(|&index| index < names().len());
            let alike =
                || names().enumerate().filter(|(_, name)| name.eq_ignore_ascii_case(cell)).map(|(index, _)| index);
            let in_any_case = || alike().next().filter(|_| alike().count() == 1);
            let index =
                names().position(|name| name == cell).or_else(in_any_case).or_else(numbered).map(|it| it as i128);
            index.ok_or_else(|| format!("is none of {}", list(names().map(|name| format!("`{name}`")))))
        }
        Scalar::Int(word) => {
            let (value, range) = (integer(cell)?, word.range());
            let misfit = || format!("does not fit `{ty}`, which holds {} to {}", range.lo, range.hi);
            range.contains(value).then_some(value).ok_or_else(misfit)
        }
    }
}

fn integer(cell: &str) -> Result<i128, &'static str> {
    let (sign, digits) = match cell.strip_prefix(['-', '−']) {
        Some(digits) => (-1, digits),
        None => (1, cell.strip_prefix('+').unwrap_or(cell)),
    };
    let plain = |digits: &str, radix| {
        i128::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with(['+', '-'])).map(|value| sign * value)
    };
    if let Some(value) = plain(digits, 10).or_else(|| plain(digits.to_ascii_lowercase().strip_prefix("0x")?, 16)) {
        return Ok(value);
    }
    if let Some((mantissa, exponent)) =
        digits.split_once(['e', 'E']).and_then(|(it, power)| Some((it, power.parse().ok()?)))
    {
        let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
        let lossy = "is in scientific notation that drops digits; format the column as plain numbers";
        let (units, rest) = fraction.split_at_checked(exponent).ok_or(lossy)?;
        let value = plain(&format!("{whole}{units}"), 10).filter(|_| rest.bytes().all(|digit| digit == b'0'));
        return value.ok_or("is not a whole number");
    }
    let (whole, rest) = digits.split_once(['.', ',', ' ', '\'', '\u{a0}', '\u{202f}']).unwrap_or((digits, ""));
    let decimal = digits[whole.len()..].starts_with(['.', ',']);
    match plain(whole, 10) {
        Some(value) if value != 0 && rest.bytes().take_while(u8::is_ascii_digit).count() == 3 => {
            Err("may have a thousands separator or a decimal mark; write it without either")
        }
        Some(value) if decimal && rest.bytes().all(|digit| digit == b'0') => Ok(value),
        _ => Err("is not a whole number"),
    }
}

#[cfg(test)]
mod tests {
    use super::integer;

    #[test]
    fn numbers_are_read_only_where_they_have_one_meaning() {
        for (cell, value) in [
            ("+5", 5),
            ("−5", -5),
            ("007", 7),
            ("0xFF", 255),
            ("5.0", 5),
            ("-5,00", -5),
            ("0.000", 0),
            ("-1.200e+02", -120),
        ] {
            assert_eq!(integer(cell), Ok(value), "{cell}");
        }
        for cell in [
            "", "--5", "-+5", "1.000", "1,000", "1 000", "1 0", "1.5", "1E+05", "1,2E+11", "1.25e1", "5e-1", "5 mA",
            "NaN",
        ] {
            assert!(integer(cell).is_err(), "{cell}");
        }
    }
}
