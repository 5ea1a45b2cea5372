//! Finds the external programs.

use super::process::{self, Ending};
use anyhow::{Context, Result, bail, ensure};
use cagen_engine::Limits;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

/// A container may take this long to start and print its version.
const VERSION_TIME: Duration = Duration::from_secs(20);

pub struct Tool {
    pub title: &'static str,
    /// The environment variable that names the program or a wrapper command.
    pub variable: &'static str,
    /// What it may be called on PATH.
    programs: &'static [&'static str],
    version_arguments: &'static [&'static str],
    pub source: &'static str,
}

pub const CBMC: Tool = Tool {
    title: "CBMC",
    variable: "CAGEN_CBMC",
    programs: &["cbmc"],
    version_arguments: &["--version"],
    source: "the package `cbmc` of Debian 13, Ubuntu or Homebrew, or https://github.com/diffblue/cbmc/releases",
};

pub const GOTO_CC: Tool = Tool {
    title: "goto-cc",
    variable: "CAGEN_GOTO_CC",
    programs: &["goto-cc"],
    source: "CBMC, which needs it for function contracts and loop invariants",
    ..CBMC
};

pub const GOTO_INSTRUMENT: Tool =
    Tool { title: "goto-instrument", variable: "CAGEN_GOTO_INSTRUMENT", programs: &["goto-instrument"], ..GOTO_CC };

pub const SEAHORN: Tool = Tool {
    title: "SeaHorn",
    variable: "CAGEN_SEAHORN",
    programs: &["sea"],
    // It has no option for its version, but this shows that it starts.
    version_arguments: &["--help"],
    source: "its container image, see https://github.com/seahorn/seahorn; \
        then set CAGEN_SEAHORN='podman run --rm --init -v \"$PWD:/host\" -w /host IMAGE sea'",
};

pub const NUSMV: Tool = Tool {
    title: "NuSMV",
    variable: "CAGEN_NUSMV",
    programs: &["NuSMV", "nusmv"],
    // It prints its banner, finds standard input closed, and ends.
    version_arguments: &["-int"],
    source: "https://nusmv.fbk.eu",
};

pub const NUXMV: Tool = Tool {
    title: "nuXmv",
    variable: "CAGEN_NUXMV",
    programs: &["nuXmv", "nuxmv"],
    source: "https://nuxmv.fbk.eu, for non-commercial use only",
    ..NUSMV
};

pub const Z3: Tool = Tool {
    title: "Z3",
    variable: "CAGEN_Z3",
    programs: &["z3"],
    version_arguments: &["--version"],
    source: "`pip install z3-solver`, or your system's package `z3`",
};

pub const ABC: Tool = Tool {
    title: "ABC",
    variable: "CAGEN_ABC",
    programs: &["abc", "berkeley-abc", "yosys-abc"],
    version_arguments: &["-q", "version"],
    source: "the package `yosys-abc` or `berkeley-abc`, or https://github.com/berkeley-abc/abc",
};

pub enum Found {
    Program(PathBuf),
    /// A program, with the rest of a wrapper command for the shell to read.
    Wrapper(PathBuf, String),
    /// A wrapper command in which the shell has to read the first word too.
    Line(String),
}

impl Tool {
    /// Checkers run in a folder of their own, so the program's path is made absolute.
    pub fn find(&self) -> Result<Found> {
        let locate = |name: &OsStr| which::which(name).ok().and_then(|path| std::path::absolute(path).ok());
        let Tool { title, variable, .. } = self;
        let Some(setting) = std::env::var_os(variable).filter(|setting| !setting.is_empty()) else {
            let program = self.programs.iter().find_map(|name| locate(name.as_ref())).map(Found::Program);
            return program.with_context(|| format!("{title} is not installed; `cagen doctor` says how to get it"));
        };
        if let Some(program) = locate(&setting) {
            return Ok(Found::Program(program));
        }
        let setting = setting.to_string_lossy();
        let (first, rest) = setting.trim().split_once(char::is_whitespace).unwrap_or((setting.trim(), ""));
        match locate(first.as_ref()) {
            Some(program) => Ok(Found::Wrapper(program, rest.to_owned())),
            None if first.contains(['"', '\'', '$', '%', '=', '~', '\\']) => Ok(Found::Line(setting.into_owned())),
            None => bail!("{title} is not installed: {variable} names `{first}`, which is no program"),
        }
    }

    /// The version that the found program reports.
    pub fn version(&self, found: &Found) -> Result<String> {
        let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
        let limits = Limits { deadline: Some(Instant::now() + VERSION_TIME), ..Limits::default() };
        let finished = process::run(found.command(folder.path()).args(self.version_arguments), &limits)?;
        ensure!(finished.ending == Ending::Exited(0), "asked for its version, it {}", finished.describe());
        let is_version = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.');
        let mut words = finished.stdout.split_whitespace().chain(finished.stderr.split_whitespace());
        Ok(words.find(is_version).unwrap_or("of unknown version").to_owned())
    }
}

impl Found {
    pub fn command(&self, folder: &Path) -> Command {
        let mut command = match self {
            Found::Program(program) => Command::new(program),
            Found::Wrapper(program, rest) => cagen_os::shell_command(program, rest),
            Found::Line(line) => cagen_os::shell_line(line),
        };
        command.current_dir(folder).env("PWD", folder);
        command
    }
}

impl std::fmt::Display for Found {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Found::Program(program) => write!(f, "{}", program.display()),
            Found::Wrapper(program, rest) => write!(f, "{} {rest}", program.display()),
            Found::Line(line) => f.write_str(line),
        }
    }
}
