//! `cagen fmt`.

use super::options::CodeOptions;
use super::output::{self, Target};
use super::{Refusal, input};
use cagen_model::Rejected;
use cagen_output::Inputs;
use cagen_report::{Message, Status};
use cagen_source::{MAX_FILE_BYTES, Sources};
use clap::{Args, ValueHint};
use std::path::{Path, PathBuf};

/// Format models; comments and C stay as they are
#[derive(Args)]
#[command(after_help = "Example:\n  cagen fmt examples/counter/Counter.sys")]
pub struct Arguments {
    /// The models; `-` is standard input
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// Write the formatted model to FILE
    #[arg(short, long, value_name = "FILE", default_value = "-", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// Replace each model by its formatted text
    #[arg(short, long, visible_alias = "in-place", conflicts_with_all = ["output", "check"])]
    write: bool,
    /// Change nothing; name the models that are not formatted, and exit with 1 if there are any
    #[arg(long, conflicts_with = "output")]
    check: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    if arguments.files.len() > 1 && !arguments.write && !arguments.check {
        return Err(Refusal::new("several files need `--write`, which formats each in place, or `--check`"));
    }
    let (mut status, mut errors) = (Status::Success, Vec::new());
    for file in &arguments.files {
        match format_file(arguments, file) {
            Ok(Status::Success) => {}
            Ok(other) => status = other,
            Err(Refusal::Errors(found)) => errors.extend(found),
            Err(fault) => return Err(fault),
        }
    }
    if errors.is_empty() { Ok(status) } else { Err(Refusal::Errors(errors)) }
}

fn format_file(arguments: &Arguments, file: &Path) -> Result<Status, Refusal> {
    let is_piped = file == Path::new("-");
    let saved = input::text(file, MAX_FILE_BYTES).map_err(|error| input::unreadable(file, &error))?;
    let formatted = formatted(file, &saved)?;
    if arguments.check {
        if formatted == saved {
            return Ok(Status::Success);
        }
        let line = 1 + saved.split('\n').zip(formatted.split('\n')).take_while(|(old, new)| old == new).count();
        output::to_stdout(|out| writeln!(out, "{}:{line}: not formatted", file.display()))?;
        return Ok(Status::Violated);
    }
    if !arguments.write || is_piped || formatted != saved {
        arguments.target(file)?.write(|out| out.write_all(formatted.as_bytes()))?;
    }
    Ok(Status::Success)
}

impl Arguments {
    fn target<'a>(&'a self, file: &'a Path) -> Result<Target<'a>, Refusal> {
        if self.write {
            return Ok(Target::new(file, &Inputs::default())?);
        }
        // Formatting does not need the included files, but must not overwrite one either.
        let code = CodeOptions::default();
        let _ = self.output.is_file().then(|| code.load(file));
        let target = Target::new(&self.output, &code.read.inputs().and([file]));
        Ok(target.map_err(|error| Message::from(error).with_help("`--write` formats a file in place"))?)
    }
}

/// A byte-order mark and CRLF line ends are the editor's business, so they stay.
fn formatted(path: &Path, saved: &str) -> Result<String, Refusal> {
    let mut sources = Sources::default();
    let file = sources.add(path, saved);
    let Some(text) = cagen_transform::format(&sources.file(file).text) else {
        let mut errors = Vec::new();
        cagen_syntax::parse(&sources, file, &mut errors);
        return Err(Rejected { sources, errors }.into());
    };
    let has_crlf = saved.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let mark = if saved.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    Ok(mark.to_owned() + &if has_crlf { text.replace('\n', "\r\n") } else { text })
}
