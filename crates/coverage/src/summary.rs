//! What `tests` and `mutate` found, as text.

use super::hunt::Reach;
use super::mutants::{Analysis, Fate};
use super::needs_mending;
use super::suite::{Aim, Goal, Suite};
use cagen_cfront::{Change, Mutation, SiteKind};
use cagen_emit::text::comment;
use cagen_model::Model;
use cagen_obligation::{Stated, Undecided};
use cagen_report::Status;
use cagen_report::terminal::counted;
use cagen_source::{Sources, Span};
use std::io::{self, Write};

/// A line quotes at most this many characters of the model.
const QUOTED: usize = 60;
const GOAL_KINDS: [&str; 5] = ["transitions", "premises", "cover goals", "branches", "MC/DC"];

fn quote(sources: &Sources, span: Span) -> String {
    let text = comment(sources.text(span));
    let end = text.char_indices().nth(QUOTED).map_or(text.len(), |(end, _)| end);
    format!("`{}{}`", &text[..end], if end < text.len() { " ..." } else { "" })
}

fn reason(sources: &Sources, undecided: &Undecided) -> String {
    match undecided {
        Undecided::Stopped(stop) => stop.to_string(),
        Undecided::Obstacle(failure) => format!("{}, at {}", failure.message, sources.position(failure.span)),
    }
}

impl Goal {
    fn kind(&self) -> &'static str {
        GOAL_KINDS[match self.aim {
            Aim::Stated(Stated::Transition(_)) => 0,
            Aim::Stated(Stated::Premise) => 1,
            Aim::Stated(Stated::Cover(_)) => 2,
            Aim::Code(SiteKind::Decides { .. }) => 4,
            Aim::Code(_) => 3,
        }]
    }

    fn describe(&self, sources: &Sources) -> String {
        let text = quote(sources, self.span);
        match &self.aim {
            Aim::Stated(Stated::Transition(modes)) => format!("the transition `{modes}`"),
            Aim::Stated(Stated::Premise) => format!("the premise {text}"),
            Aim::Stated(Stated::Cover(name)) => format!("the goal `{name}`"),
            Aim::Code(SiteKind::Code) => text,
            Aim::Code(SiteKind::Branch(value)) => format!("{text} is {value}"),
            Aim::Code(SiteKind::Decides { value, .. }) => format!("{text} is {value} and decides"),
            Aim::Code(SiteKind::Case(values)) if values.lo == values.hi => format!("the case {}", values.lo),
            Aim::Code(SiteKind::Case(values)) => format!("the case {} to {}", values.lo, values.hi),
            Aim::Code(SiteKind::Default(_)) => "no case applies".to_owned(),
        }
    }
}

impl Suite<'_> {
    pub fn status(&self) -> Status {
        let is_open = self.catch.reach.iter().any(|reach| matches!(reach, Reach::Undecided(_)));
        match self.catch.violation {
            Some(_) => Status::Violated,
            None if is_open => Status::Undecided,
            None => Status::Success,
        }
    }

    fn line(&self, goal: &Goal) -> String {
        let sources = &self.model.sources;
        let reach = match &goal.reach {
            Reach::Reached { run, step } => format!("{}, step {}", self.run_name(*run), step + 1),
            Reach::Unreachable => "unreachable".to_owned(),
            Reach::Undecided(undecided) => format!("undecided ({})", reason(sources, undecided)),
        };
        format!("{}: {}: {reach}\n", sources.position(goal.span), goal.describe(sources))
    }

    pub(super) fn list_goals(&self) -> String {
        self.goals.iter().map(|goal| self.line(goal)).collect()
    }

    pub fn write_summary(&self, out: &mut dyn Write) -> io::Result<()> {
        let (runs, steps) = (self.catch.runs.len(), self.catch.runs.iter().map(|run| run.length()).sum());
        writeln!(out, "{}: {} with {}", self.reactor(), counted(runs, "test"), counted(steps, "step"))?;
        for kind in GOAL_KINDS {
            let count =
                |is: fn(&Reach) -> bool| self.goals.iter().filter(|it| it.kind() == kind && is(&it.reach)).count();
            let all = count(|_| true);
            if all > 0 {
                write!(out, "  {kind:<12} {} of {all} covered", count(|it| matches!(it, Reach::Reached { .. })))?;
                write_count(out, count(|it| matches!(it, Reach::Unreachable)), "unreachable")?;
                write_count(out, count(|it| matches!(it, Reach::Undecided(_))), "undecided")?;
                writeln!(out)?;
            }
        }
        let mut missed = self.goals.iter().filter(|goal| !matches!(goal.reach, Reach::Reached { .. }));
        missed.try_for_each(|goal| out.write_all(self.line(goal).as_bytes()))?;
        let Some((failure, step)) = &self.catch.violation else { return Ok(()) };
        writeln!(out, "{}: {}", self.model.sources.position(failure.span), needs_mending(failure, *step).message)
    }
}

fn write_count(out: &mut dyn Write, count: usize, what: &str) -> io::Result<()> {
    if count > 0 { write!(out, ", {count} {what}") } else { Ok(()) }
}

fn describe(sources: &Sources, &Mutation { change, span, .. }: &Mutation) -> String {
    let text = quote(sources, span);
    let [old, new] = match change {
        Change::Delete => return format!("deleting {text}"),
        Change::Truth(value) => return format!("`{value}` for {text}"),
        Change::Number(value) => return format!("`{value}` for {text}"),
        Change::Increase => return format!("adding 1 to {text}"),
        Change::Affirm => return format!("dropping the `!` of {text}"),
        Change::Connective { was_or: true } => ["||", "&&"],
        Change::Connective { was_or: false } => ["&&", "||"],
        Change::Operator(swap) => match (swap.spellings(), sources.text(swap.between)) {
            (["+", _], written) if written.contains("++") => ["++", "--"],
            (["-", _], written) if written.contains("--") => ["--", "++"],
            (["^", _], written) if written.starts_with('~') => return format!("all ones for {text}"),
            (spellings, _) => spellings,
        },
    };
    format!("`{new}` for `{old}` in {text}")
}

impl Analysis {
    fn count(&self, is: impl Fn(&Fate) -> bool) -> usize {
        self.mutants.iter().filter(|(_, fate)| is(fate)).count()
    }

    fn survivors(&self) -> usize {
        self.count(|fate| matches!(fate, Fate::Survived(_)))
    }

    fn undecided(&self) -> usize {
        self.count(|fate| matches!(fate, Fate::Unjudged(..) | Fate::Uncompared(_)))
    }

    pub fn status(&self) -> Status {
        match (self.survivors(), self.undecided()) {
            (0, 0) => Status::Success,
            (0, _) => Status::Undecided,
            _ => Status::Violated,
        }
    }

    /// With `all`, also the mutants that are noticed or not reached.
    pub fn write(&self, out: &mut dyn Write, model: &Model, all: bool) -> io::Result<()> {
        let (sources, mut lines) = (&model.sources, Vec::new());
        for (mutation, fate) in &self.mutants {
            let (heading, ending) = match fate {
                Fate::Noticed | Fate::Unreached if !all => continue,
                Fate::Noticed => ("noticed", String::new()),
                Fate::Unreached => ("unreached", String::new()),
                Fate::Survived(it) => ("survived", format!(" changes `{}` in step {}", it.output, it.step)),
                Fate::Equivalent => ("equivalent", " changes no output".to_owned()),
                Fate::Unjudged(name, why) => {
                    ("undecided", format!(" may be noticed by {name} ({})", reason(sources, why)))
                }
                Fate::Uncompared(why) => {
                    ("undecided", format!(" is not noticed, and may change an output ({})", reason(sources, why)))
                }
            };
            lines.push((mutation.span, format!("{heading}: {}{ending}", describe(sources, mutation))));
        }
        for &(first, last) in &self.unreached {
            let [from, to] = [first, last].map(|span| sources.position(span).line);
            let rest = if to > from { format!(" and what follows, up to line {to}") } else { String::new() };
            lines.push((first, format!("unreached: no run gets to {}{rest}", quote(sources, first))));
        }
        for (name, span) in model.program.uncalled_functions() {
            lines.push((span, format!("unreached: no reactor calls `{name}`")));
        }
        lines.sort_by_key(|(span, _)| (span.file, span.start));
        lines.iter().try_for_each(|(span, line)| writeln!(out, "{}: {line}", sources.position(*span)))?;
        let noticed = self.count(|fate| matches!(fate, Fate::Noticed));
        write!(out, "{}: {noticed} noticed, {} survived", counted(self.mutants.len(), "mutant"), self.survivors())?;
        write_count(out, self.count(|fate| matches!(fate, Fate::Equivalent)), "equivalent")?;
        write_count(out, self.count(|fate| matches!(fate, Fate::Unreached)), "unreached")?;
        write_count(out, self.undecided(), "undecided")?;
        writeln!(out, " (on {})", model.target.name)
    }
}
