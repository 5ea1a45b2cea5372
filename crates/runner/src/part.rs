//! The part of the obligations that `--only` and `--shard` select.

use super::Task;
use cagen_report::Message;
use cagen_source::Diagnostic;
use std::str::FromStr;

#[derive(Clone, Debug, Default)]
pub struct Part {
    pub only: Vec<String>,
    pub shard: Option<Shard>,
}

/// Every `count`-th obligation, from number `index`, which counts from 1.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, &'static str> {
        let numbers = text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        let shard =
            numbers.map(|(index, count)| Shard { index, count }).filter(|it| (1..=it.count).contains(&it.index));
        shard.ok_or("write I/N with I from 1 to N, such as 1/4")
    }
}

#[derive(Default)]
pub struct Split<'a> {
    pub selected: Vec<Task<'a>>,
    pub skipped: Vec<String>,
    pub excluded: Vec<String>,
}

impl Part {
    /// Fails on a pattern that matches nothing.
    pub fn split<'a>(&self, tasks: Vec<Task<'a>>) -> Result<Split<'a>, Message> {
        let names: Vec<&str> = tasks.iter().map(|task| task.name.as_str()).collect();
        let mut matched = vec![self.only.is_empty(); tasks.len()];
        for pattern in &self.only {
            matching(pattern, &names)?.into_iter().for_each(|index| matched[index] = true);
        }
        let (mut split, mut rank) = (Split::default(), 0);
        for (task, matched) in tasks.into_iter().zip(matched) {
            // `cagen report` demands a result for each skipped obligation. For a shard, those are the other matches of
            // the patterns; without shards, they are all that is not selected.
            match self.shard {
                None if matched => split.selected.push(task),
                Some(shard) if matched && rank % shard.count + 1 == shard.index => split.selected.push(task),
                Some(_) if !matched => split.excluded.push(task.name),
                _ => split.skipped.push(task.name),
            }
            rank += usize::from(matched);
        }
        Ok(split)
    }
}

/// A whole name selects that obligation alone, so that the lines of `cagen list` never overlap.
fn matching(pattern: &str, names: &[&str]) -> Result<Vec<usize>, Message> {
    if let Some(exact) = names.iter().position(|&name| name == pattern) {
        return Ok(vec![exact]);
    }
    let matches = |name: &str| if pattern.contains(['*', '?']) { glob(pattern, name) } else { name.contains(pattern) };
    let found: Vec<_> = (0..names.len()).filter(|&index| matches(names[index])).collect();
    if found.is_empty() {
        let error = Diagnostic::unlocated(format!("`--only {pattern}` matches no obligation"));
        let error = error.with_help("`cagen list FILE` prints their names").suggesting(pattern, names.iter().copied());
        return Err(Message::new(&error, &Default::default()));
    }
    Ok(found)
}

/// Whether the whole of `name` matches, with `*` for any text and `?` for any one character.
fn glob(pattern: &str, name: &str) -> bool {
    // For each length, whether the pattern so far matches that much of the name.
    let mut reached: Vec<bool> = (0..=name.len()).map(|length| length == 0).collect();
    for symbol in pattern.bytes() {
        if symbol == b'*' {
            (1..reached.len()).for_each(|length| reached[length] |= reached[length - 1]);
        } else {
            let longer =
                reached.iter().zip(name.bytes()).map(|(&so_far, byte)| so_far && [byte, b'?'].contains(&symbol));
            reached = std::iter::once(false).chain(longer).collect();
        }
    }
    reached[name.len()]
}

#[cfg(test)]
mod tests {
    use super::matching;

    #[test]
    fn patterns() {
        let names = ["PO_A_fulfills_B", "PO_A_fulfills_B_2", "PO_B_refines_C"];
        let select = |pattern| matching(pattern, &names).unwrap_or_default();
        assert_eq!(select("PO_A_fulfills_B"), [0]);
        assert_eq!(select("fulfills"), [0, 1]);
        assert_eq!(select("*_B"), [0]);
        assert_eq!(select("PO_?_*s_?"), [0, 2]);
        assert_eq!(select("*"), [0, 1, 2]);
        assert_eq!(select("A*"), [0; 0]);
    }
}
