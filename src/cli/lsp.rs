//! `cagen lsp`.

use super::Refusal;
use super::options::CodeOptions;
use cagen_report::Status;
use clap::Args;

/// Serve an editor: errors as you type, navigation, and verdicts on save
#[derive(Args)]
#[command(after_help = "Example:\n  cagen lsp -I include")]
pub struct Arguments {
    #[command(flatten)]
    code: CodeOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Refusal> {
    let after_command = std::env::args_os().skip(2).collect();
    cagen_lsp::serve(arguments.code.options()?, after_command).map_err(|error| Refusal::new(format!("{error:#}")))?;
    Ok(Status::Success)
}
