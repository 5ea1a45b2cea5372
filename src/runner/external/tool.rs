//! Finds the external programs.

use super::process::{self, Ending};
use crate::engine::Limits;
use std::ffi::OsString;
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
    version_arguments: &["--version"],
    source: "its container image, see https://github.com/seahorn/seahorn; \
        then set CAGEN_SEAHORN='podman run --rm -v \"$PWD:/host\" -w /host IMAGE sea'",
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

pub struct Found {
    program: PathBuf,
    /// The rest of a wrapper command, for the shell to read.
    wrapper: Option<String>,
}

impl Tool {
    /// Fails with the reason. Checkers run in a folder of their own, so the program's path is made absolute.
    pub fn find(&self) -> Result<Found, String> {
        let locate = |name: &OsString| which::which(name).ok().and_then(|path| std::path::absolute(path).ok());
        let Some(setting) = std::env::var_os(self.variable).filter(|setting| !setting.is_empty()) else {
            let program = self.programs.iter().find_map(|name| locate(&name.into()));
            let missing = || format!("{} is not installed; `cagen doctor` says how to get it", self.title);
            return Ok(Found { program: program.ok_or_else(missing)?, wrapper: None });
        };
        if let Some(program) = locate(&setting) {
            return Ok(Found { program, wrapper: None });
        }
        let setting = setting.to_string_lossy();
        let (first, rest) = setting.trim().split_once(char::is_whitespace).unwrap_or((setting.trim(), ""));
        match locate(&first.into()) {
            Some(program) => Ok(Found { program, wrapper: Some(rest.to_owned()) }),
            None if first.contains(['"', '\'', '$', '=', '~', '\\']) => {
                Ok(Found { program: "env".into(), wrapper: Some(setting.into_owned()) })
            }
            None => {
                Err(format!("{} is not installed: {} names `{first}`, which is no program", self.title, self.variable))
            }
        }
    }

    /// The version that the found program reports, or why it reports none.
    pub fn version(&self, found: &Found) -> Result<String, String> {
        let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
        let limits = Limits { deadline: Some(Instant::now() + VERSION_TIME), ..Limits::default() };
        let finished = process::run(found.command(folder.path()).args(self.version_arguments), &limits);
        let finished = finished.map_err(|error| format!("it does not start: {error}"))?;
        let is_version = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.');
        let mut words = finished.stdout.split_whitespace().chain(finished.stderr.split_whitespace());
        match finished.ending {
            Ending::Exited(0) => Ok(words.find(is_version).unwrap_or("of unknown version").to_owned()),
            _ => Err(format!("asked for its version, it {}", finished.describe())),
        }
    }
}

impl Found {
    pub fn command(&self, folder: &Path) -> Command {
        let mut command = Command::new(if self.wrapper.is_some() { Path::new("/bin/sh") } else { &self.program });
        if let Some(rest) = &self.wrapper {
            command.arg("-c").arg(format!("exec \"$0\" {rest} \"$@\"")).arg(&self.program);
        }
        command.current_dir(folder).env("PWD", folder);
        command
    }
}

impl std::fmt::Display for Found {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.program.display())?;
        self.wrapper.iter().try_for_each(|rest| write!(f, " {rest}"))
    }
}
