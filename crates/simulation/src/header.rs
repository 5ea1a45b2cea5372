//! Finds the header of a log, and in it the column of each signal.

use super::sheet::{Cells, Line, Sheet};
use cagen_report::Message;
use cagen_report::terminal::list;
use rustc_hash::{FxHashMap, FxHashSet};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header may stand below this many rows of titles and remarks, and below any number of comments.
const TITLE_ROWS: usize = 50;

pub struct Header {
    pub line: Line,
    pub delimiter: u8,
    names: Vec<String>,
    /// The columns by their names, in lower case and without a unit.
    alike: FxHashMap<String, Vec<usize>>,
}

/// `count` for `count [pulses]` and for `count (pulses)`. The index of `wheel[0]` is no unit.
fn without_unit(name: &str) -> &str {
    let opening = if name.ends_with(']') { '[' } else { '(' };
    match name.strip_suffix([']', ')']).and_then(|rest| rest.rsplit_once(opening)) {
        Some((bare, unit)) if bare.ends_with(' ') || unit.parse::<usize>().is_err() => bare.trim_end(),
        _ => name,
    }
}

impl Header {
    /// Passes the first row that names all the `signals` under some delimiter. Failing that, gives the best row.
    pub fn find(sheet: &mut Sheet, signals: &[String]) -> Result<Header, Message> {
        let (mut splitters, mut best, mut titles) = (DELIMITERS.map(Cells::new), None::<(usize, Header)>, 0);
        let mut start = sheet.coming_line();
        while let Some(length) = sheet.next_line()?.filter(|_| titles <= TITLE_ROWS) {
            if sheet.ahead()[..length].contains(&0) {
                start.number = sheet.coming_line().number;
                return Err(start.error("this is not UTF-8 text").with_help("save it as \"CSV UTF-8\""));
            }
            let mut rows = Vec::new();
            for cells in &mut splitters {
                if let Some(length) = sheet.split(cells)?.filter(|_| cells.iter().any(|cell| !cell.is_empty())) {
                    let header = Header::new(sheet.coming_line(), cells);
                    rows.push((header.count_named(signals), header, length));
                }
            }
            titles += usize::from(!rows.is_empty() && !sheet.ahead().starts_with(b"#"));
            match rows.into_iter().rev().max_by_key(|(named, header, _)| (*named, header.width())) {
                Some((named, header, length)) if named == signals.len() => {
                    sheet.pass(length);
                    return Ok(header);
                }
                Some((named, header, _)) if best.as_ref().is_none_or(|best| named > best.0) => {
                    best = Some((named, header))
                }
                _ => {}
            }
            sheet.pass(length);
        }
        best.map(|(_, header)| header).ok_or_else(|| start.error("this file has no rows"))
    }

    pub fn new(line: Line, cells: &Cells) -> Header {
        let mut names: Vec<String> = cells.iter().map(Into::into).collect();
        // NumPy and many loggers write the header as a comment.
        names[0] = names[0].trim_start_matches('#').trim_start().to_owned();
        let mut alike: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (column, name) in names.iter().enumerate() {
            alike.entry(without_unit(name).to_lowercase()).or_default().push(column);
        }
        Header { line, delimiter: cells.delimiter, names, alike }
    }

    pub fn width(&self) -> usize {
        self.names.len()
    }

    pub fn count_named(&self, signals: &[String]) -> usize {
        signals.iter().filter(|signal| self.alike.contains_key(&signal.to_lowercase())).count()
    }

    /// Units and case count only where they have to. A column that is spelled like one of the `others` is theirs.
    pub fn column(&self, name: &str, others: &FxHashSet<&str>) -> Result<Option<usize>, Message> {
        let mut found = self.alike.get(&name.to_lowercase()).cloned().unwrap_or_default();
        let misfit = |column: usize| {
            let bare = without_unit(&self.names[column]);
            (bare != name, bare != self.names[column])
        };
        found.retain(|&column| !misfit(column).0 || !others.contains(without_unit(&self.names[column])));
        let least = found.iter().map(|&column| misfit(column)).min();
        found.retain(|&column| Some(misfit(column)) == least);
        match found[..] {
            [_, second, ..] => {
                Err(self.line.error_at(self.names[..=second].iter(), format!("two columns are named `{name}`")))
            }
            _ => Ok(found.pop()),
        }
    }

    pub fn columns(&self, signals: &[String]) -> Result<Vec<usize>, Message> {
        let (all, mut columns, mut missing) = (signals.iter().map(String::as_str).collect(), Vec::new(), Vec::new());
        for name in signals {
            match self.column(name, &all)? {
                Some(column) => columns.push(column),
                None => missing.push(format!("`{name}`")),
            }
        }
        if missing.is_empty() {
            return Ok(columns);
        }
        let help = "a header row names the columns, with commas, semicolons or tabs between them";
        Err(self.line.error(format!("there is no column for {}", list(missing.into_iter()))).with_help(help))
    }

    /// The column that numbers the steps.
    pub fn numbering(&self) -> Option<usize> {
        self.names.iter().position(|name| ["step", "step number"].contains(&&*name.to_lowercase()))
    }
}
