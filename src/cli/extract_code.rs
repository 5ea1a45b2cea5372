//! `cagen extract-code`.

use super::options::{CodeOptions, VariantOptions};
use super::{Refusal, output};
use cagen_model::Behaviour;
use cagen_output::Folder;
use cagen_report::Status;
use cagen_report::terminal::counted;
use clap::{Args, ValueHint};
use std::path::{Path, PathBuf};

/// Write C for each reactor, and a run-time monitor for each contract
#[derive(Args)]
#[command(after_help = "Example:\n  cagen extract-code -o out/code examples/counter/Counter.sys")]
pub struct Arguments {
    /// The model
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Write the files to DIR
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    output: PathBuf,
    #[command(flatten)]
    variants: VariantOptions,
    #[command(flatten)]
    code: CodeOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    if arguments.output == Path::new("-") {
        return Err(Refusal::new("`extract-code` writes several files, so `--output` takes a folder and not `-`"));
    }
    let options = arguments.code.options()?;
    let model = arguments.code.load_with(&arguments.file, &options)?;
    let files = cagen_extract::extract(&model, &arguments.variants.selection(), &options);
    let files = files.map_err(|error| Refusal::located(&error, &model.sources))?;
    let files: Vec<_> = files.iter().map(|file| (file.name.as_str(), file.text.as_str())).collect();
    Folder::open(&arguments.output, arguments.code.read.inputs())?.write_extracted(&arguments.file, &files)?;
    output::to_stdout(|out| {
        let (reactors, monitors) =
            (counted(model.reactors.len(), "reactor"), counted(model.contracts.len(), "monitor"));
        writeln!(out, "Wrote {reactors} and {monitors} to {}.", arguments.output.display())?;
        let mut external = model.reactors.iter().filter(|reactor| matches!(reactor.behaviour, Behaviour::Extern));
        external.try_for_each(|it| writeln!(out, "`{0}` is `extern`, so `next_{0}` is yours to define.", it.name))
    })?;
    Ok(Status::Success)
}
