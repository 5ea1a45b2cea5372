//! The command line: arguments and exit status. Each command has a file with its `Arguments` and its `run`.

mod check;
mod construct;
mod derived;
mod diagram;
mod doctor;
mod extract_code;
mod fmt;
mod format;
mod global_options;
mod init;
mod input;
mod lint;
mod list;
mod lsp;
mod monitor;
mod mutate;
mod options;
mod output;
mod playback;
mod progress;
mod refusal;
mod report;
mod simulate;
mod tests;
mod verify;
mod vvslice;
mod watch;
mod watchdog;

pub use watchdog::out_of_memory;

use cagen_report::Status;
use cagen_runner::threads;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use refusal::Refusal;
use std::ffi::OsString;
use std::process::ExitCode;

/// A verifier for mode-based embedded software, specified by contract automata
#[derive(Parser)]
#[command(name = "cagen", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Example:
  cagen verify --output out examples/counter/Counter.sys

Exit status:
  0 all is proved, 1 something is violated, 2 bad usage or input, 3 something is undecided, 4 internal fault";

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    Init(init::Arguments),
    Verify(verify::Arguments),
    Check(check::Arguments),
    Lint(lint::Arguments),
    Simulate(simulate::Arguments),
    Monitor(monitor::Arguments),
    Mutate(mutate::Arguments),
    Tests(tests::Arguments),
    List(list::Arguments),
    Report(report::Arguments),
    Dot(diagram::Dot),
    Tikz(diagram::Tikz),
    ExtractCode(extract_code::Arguments),
    Construct(construct::Arguments),
    Vvslice(vvslice::Arguments),
    Fmt(fmt::Arguments),
    Lsp(lsp::Arguments),
    /// List the external checkers that are installed, and how to get the others
    #[command(after_help = "Example:\n  cagen doctor")]
    Doctor,
    /// Print a script that completes cagen's arguments in a shell
    #[command(after_help = "Example:\n  cagen completions bash")]
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Command {
    fn run(&self) -> Result<Status, Refusal> {
        match self {
            Command::Init(arguments) => init::run(arguments),
            Command::Verify(arguments) => verify::run(arguments),
            Command::Check(arguments) => check::run(arguments),
            Command::Lint(arguments) => lint::run(arguments),
            Command::Simulate(arguments) => simulate::run(arguments),
            Command::Monitor(arguments) => monitor::run(arguments),
            Command::Mutate(arguments) => mutate::run(arguments),
            Command::Tests(arguments) => tests::run(arguments),
            Command::List(arguments) => list::run(arguments),
            Command::Report(arguments) => report::run(arguments),
            Command::Dot(arguments) => diagram::dot(arguments),
            Command::Tikz(arguments) => diagram::tikz(arguments),
            Command::ExtractCode(arguments) => extract_code::run(arguments),
            Command::Construct(arguments) => construct::run(arguments),
            Command::Vvslice(arguments) => vvslice::run(arguments),
            Command::Fmt(arguments) => fmt::run(arguments),
            Command::Lsp(arguments) => lsp::run(arguments),
            Command::Doctor => {
                output::show(doctor::run)?;
                Ok(Status::Success)
            }
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut Cli::command(), "cagen", &mut script);
                output::to_stdout(|out| out.write_all(&script))?;
                Ok(Status::Success)
            }
        }
    }
}

fn parse(words: &[OsString]) -> Result<Cli, clap::Error> {
    let mut all = Cli::command();
    // A command's arguments and summary are made when it is called, or else for the list in the help.
    if words.get(1).and_then(|word| all.find_subcommand(word)).is_none() {
        all.build();
    }
    Cli::from_arg_matches_mut(&mut all.try_get_matches_from_mut(words)?).map_err(|error| error.format(&mut all))
}

pub fn main() -> ExitCode {
    cagen_os::set_up_process();
    std::panic::set_hook(Box::new(|panic| {
        output::to_stderr(|out| writeln!(out, "cagen has a bug; please report it with the model: {panic}"));
    }));
    watchdog::start();
    let status = match parse(&global_options::move_behind_command(std::env::args_os().collect())) {
        Ok(cli) => threads::with_large_stack(|| Refusal::catching(|| cli.command.run()).unwrap_or_else(Refusal::tell)),
        Err(error) => format::tell_usage(&error),
    };
    u8::from(status).into()
}
