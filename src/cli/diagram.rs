//! `cagen dot` and `cagen tikz`.

use super::options::{CodeOptions, VariantOptions, find_named};
use super::{Refusal, derived};
use cagen_draw::{Diagram, Subject};
use cagen_model::{ContractId, Model, ReactorId};
use cagen_report::Status;
use clap::{Args, ValueHint};
use std::path::PathBuf;

/// Draw the wiring of reactors and the automata of contracts, for Graphviz
#[derive(Args)]
#[command(after_help = "Example:\n  cagen dot examples/design/Pump.sys --entry Pump")]
pub struct Dot {
    #[command(flatten)]
    options: DiagramOptions,
}

/// Draw the wiring of reactors and the automata of contracts, for LaTeX
#[derive(Args)]
#[command(after_help = "Example:\n  cagen tikz examples/heater/Heater.sys --fragment")]
pub struct Tikz {
    /// Print only the pictures, to be put into a document that loads TikZ
    #[arg(long)]
    fragment: bool,
    #[command(flatten)]
    options: DiagramOptions,
}

#[derive(Args)]
struct DiagramOptions {
    /// The model
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// A contract, or a reactor with all that it is made of [default: the whole model]
    #[arg(long, visible_alias = "tl", value_name = "NAME")]
    entry: Option<String>,
    /// Write the diagrams to FILE
    #[arg(short, long, value_name = "FILE", default_value = "-", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// Draw again whenever the model is saved
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    variants: VariantOptions,
    #[command(flatten)]
    code: CodeOptions,
}

pub fn dot(arguments: &Dot) -> Result<Status, Refusal> {
    arguments.options.run(cagen_draw::dot)
}

pub fn tikz(arguments: &Tikz) -> Result<Status, Refusal> {
    arguments.options.run(|diagrams| cagen_draw::tikz(diagrams, arguments.fragment))
}

impl DiagramOptions {
    fn run(&self, print: impl Fn(&[Diagram]) -> String) -> Result<Status, Refusal> {
        let once = || {
            let model = self.code.load(&self.file)?;
            let setting = model.setting(&self.variants.selection());
            let setting = setting.map_err(|error| Refusal::located(&error, &model.sources))?;
            let entry = self.entry.as_deref().map(|name| find_subject(&model, name)).transpose()?;
            derived::write(&self.code, &self.output, &print(&cagen_draw::diagrams(&model, entry, &setting)))
        };
        if self.watch { Ok(self.code.read.repeat(std::slice::from_ref(&self.file), |_| once())) } else { once() }
    }
}

/// A reactor comes before a contract of the same name.
fn find_subject(model: &Model, name: &str) -> Result<Subject, Refusal> {
    let reactors = model.reactors.iter().map(|reactor| reactor.name.as_str());
    let names: Vec<_> = reactors.chain(model.contracts.iter().map(|contract| contract.name.as_str())).collect();
    let index = find_named(name, &names, "reactor or contract")?;
    Ok(index
        .checked_sub(model.reactors.len())
        .map_or(Subject::Reactor(ReactorId(index)), |it| Subject::Contract(ContractId(it))))
}
