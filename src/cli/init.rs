//! `cagen init`.

use super::options::CodeOptions;
use super::{Refusal, output};
use anyhow::Context;
use cagen_cfront::Candidate;
use cagen_report::Status;
use cagen_transform::{Module, Order};
use clap::{Args, ValueHint};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The list has at most this many functions of each kind.
const LISTED: usize = 12;

/// Write a first model for a C module, which checks it for run-time errors as it stands
#[derive(Args)]
#[command(after_help = "Example:\n  cagen init examples/c-files/pid.c --step pid_step --output Pid.sys")]
pub struct Arguments {
    /// The C files of the module
    #[arg(required = true, value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// The function that runs once a step [default: list the likely ones]
    #[arg(long, value_name = "FUNCTION")]
    step: Option<String>,
    /// A function that runs before the first step; repeatable
    #[arg(long, value_name = "FUNCTION", requires = "step")]
    init: Vec<String>,
    /// Write the model to FILE, which must not exist
    #[arg(short, long, value_name = "FILE", default_value = "-", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    #[command(flatten)]
    code: CodeOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    let (options, file) = (arguments.code.options()?, Some(&*arguments.output).filter(|&it| it != Path::new("-")));
    let module = Module::read(&arguments.files, &options)?;
    let candidates = module.model.program.candidates();
    let Some(step) = &arguments.step else {
        if candidates.is_empty() {
            return Err(Refusal::new("the C defines no function that other files can call; name one with `--step`"));
        }
        output::to_stdout(|out| list(out, arguments, &module, &candidates))?;
        return Ok(Status::Success);
    };
    if let Some(file) = file.filter(|file| file.symlink_metadata().is_ok()) {
        return Err(Refusal::new(format!(
            "`{}` exists, and `init` overwrites nothing; choose another output",
            file.display()
        )));
    }
    let path = file.unwrap_or(Path::new("model.sys"));
    let cannot_write = || format!("cannot write {}", path.display());
    path.parent().map_or(Ok(()), fs::create_dir_all).with_context(cannot_write)?;
    let command = &command_line(&["verify"], arguments.code.words(false), [path.to_string_lossy().into_owned()]);
    let text = module.scaffold(&Order { step, inits: &arguments.init, path, command })?;
    match file {
        Some(file) => {
            File::create_new(file).and_then(|mut it| it.write_all(text.as_bytes())).with_context(cannot_write)?;
            output::to_stdout(|out| writeln!(out, "Wrote {}. Read it, and then run\n\n    {command}", file.display()))?;
        }
        None => output::to_stdout(|out| out.write_all(text.as_bytes()))?,
    }
    if let Some(init) =
        candidates.iter().find(|it| it.is_init && arguments.init.is_empty() && !text.contains(&format!("{}(", it.name)))
    {
        output::to_stderr(|out| writeln!(out, "note: if `{0}` has to run first, add `--init {0}`", init.name));
    }
    Ok(Status::Success)
}

fn command_line(start: &[&str], options: Vec<String>, end: impl IntoIterator<Item = String>) -> String {
    let words = ["cagen"].iter().chain(start).map(|word| word.to_string()).chain(options).chain(end);
    let quoted = words.map(|word| shlex::try_quote(&word).map_or(word.clone(), |it| it.into_owned()));
    quoted.collect::<Vec<_>>().join(" ")
}

fn list(out: &mut dyn Write, arguments: &Arguments, module: &Module, candidates: &[Candidate]) -> io::Result<()> {
    let width = candidates.iter().map(|it| it.name.len()).max().unwrap_or(0);
    let mut words: Vec<String> = arguments.files.iter().map(|file| file.to_string_lossy().into_owned()).collect();
    let has_step = candidates.iter().any(|it| !it.is_init);
    for (option, is_init) in [("--step", !has_step), ("--init", true)].into_iter().take(1 + usize::from(has_step)) {
        let found: Vec<_> = candidates.iter().filter(|it| it.is_init == is_init).collect();
        let Some(first) = found.first() else { continue };
        words.extend([option, first.name].map(str::to_owned));
        writeln!(out, "For {option}, the likeliest first:")?;
        for Candidate { name, span, .. } in found.iter().take(LISTED) {
            writeln!(out, "    {name:width$}  {}", module.model.sources.position(*span))?;
        }
        if found.len() > LISTED {
            writeln!(out, "    and {} more", found.len() - LISTED)?;
        }
    }
    words.extend(["--output", "model.sys"].map(str::to_owned));
    writeln!(out, "\nFor example:\n\n    {}", command_line(&["init"], arguments.code.words(true), words))
}
