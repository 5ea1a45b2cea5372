//! What was measured, as CSV with a row for each obligation and checker.

use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

pub const HEADER: &str = "model,obligation,checker,verdict,seconds,megabytes,limit";
pub const CAGEN: &str = "cagen";
/// The verdict of a peer that was stopped because another had answered.
pub const OUTRUN: &str = "outrun";

#[derive(Clone)]
pub struct Row {
    pub model: String,
    pub obligation: String,
    pub checker: String,
    pub verdict: String,
    pub seconds: f64,
    pub megabytes: u64,
    pub limit: f64,
}

impl Row {
    pub fn holds(&self) -> Option<bool> {
        match &self.verdict[..] {
            "proved" | "vacuous" => Some(true),
            "violated" => Some(false),
            _ => None,
        }
    }

    /// The time of its answer, if it has one.
    pub fn decided_in(&self) -> Option<f64> {
        self.holds().map(|_| self.seconds)
    }

    fn parse(line: &str) -> Option<Row> {
        let cells: Vec<String> = line.split(',').map(str::to_owned).collect();
        let [model, obligation, checker, verdict, seconds, megabytes, limit] = cells.try_into().ok()?;
        let (seconds, megabytes, limit) = (seconds.parse().ok()?, megabytes.parse().ok()?, limit.parse().ok()?);
        Some(Row { model, obligation, checker, verdict, seconds, megabytes, limit })
    }
}

impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Row { obligation, checker, verdict, seconds, megabytes, limit, .. } = self;
        // A file's name must neither split the row nor read as a formula.
        let model = self.model.replace(|it: char| !it.is_alphanumeric() && !"/._-".contains(it), "_");
        write!(
            out,
            "{},{obligation},{checker},{verdict},{seconds:.4},{megabytes},{limit}",
            model.trim_start_matches('-')
        )
    }
}

pub fn read(path: &Path) -> Result<Vec<Row>> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let row =
        |(line, number)| Row::parse(line).with_context(|| format!("{}:{number}: expected {HEADER}", path.display()));
    text.lines().zip(1..).skip(1).map(row).collect()
}

/// The rows of one obligation.
pub struct Contest<'a> {
    pub own: &'a Row,
    pub peers: Vec<&'a Row>,
}

impl<'a> Contest<'a> {
    pub fn all(rows: &'a [Row]) -> Vec<Contest<'a>> {
        let mut groups = BTreeMap::<_, Vec<&Row>>::new();
        rows.iter().for_each(|row| groups.entry((&row.model, &row.obligation)).or_default().push(row));
        let contest = |rows: Vec<&'a Row>| {
            let (own, peers): (Vec<_>, _) = rows.into_iter().partition(|row| row.checker == CAGEN);
            Some(Contest { own: own.last()?, peers })
        };
        groups.into_values().filter_map(contest).collect()
    }

    pub fn best_peer(&self) -> Option<&'a Row> {
        self.peers.iter().copied().filter(|row| row.holds().is_some()).min_by(|a, b| a.seconds.total_cmp(&b.seconds))
    }
}

/// A checker's name and the times of its answers, in order. With several peers, the best of them in each row is one more.
pub fn answers(rows: &[Row]) -> Vec<(String, Vec<f64>)> {
    let mut checkers: Vec<&str> = rows.iter().map(|row| &row.checker[..]).collect();
    cagen_report::remove_repeats(&mut checkers);
    let of = |checker: &str| rows.iter().filter(|row| row.checker == checker).filter_map(Row::decided_in).collect();
    let has_full_times = |checker: &&&str| !rows.iter().any(|row| row.checker == **checker && row.verdict == OUTRUN);
    let mut answers: Vec<(String, Vec<f64>)> =
        checkers.iter().filter(has_full_times).map(|&it| (it.to_owned(), of(it))).collect();
    if checkers.len() > 2 {
        let best = Contest::all(rows).iter().filter_map(|contest| contest.best_peer()?.decided_in()).collect();
        answers.insert(1, ("best peer".to_owned(), best));
    }
    answers.iter_mut().for_each(|(_, times)| times.sort_by(f64::total_cmp));
    answers
}
