//! The runs of one checker on one obligation: their scratch folder, their time and their log.

use super::process::{self, Ending, Finished};
use super::{Checker, Request, Tool};
use anyhow::Context;
use cagen_emit::c;
use cagen_engine::{Limits, Stop};
use cagen_output::MARK;
use cagen_source::Diagnostic;
use std::fmt::Write;
use std::fs;
use std::time::Instant;
use tempfile::TempDir;

/// The log keeps this much of the start, and of the end, of each stream.
const LOGGED_BYTES: usize = 256 << 10;

/// Why there is no answer.
#[derive(Debug)]
pub enum Trouble {
    OutOfTime(String),
    Failed(String),
    /// The checker, or our C front end, cannot express the obligation. No log would help.
    Unmodelled(String),
    /// The checker speaks against a proof, without a violation that we can show.
    Objection(Diagnostic),
    Contradiction(String),
}

impl Trouble {
    pub fn objection(text: impl Into<String>) -> Trouble {
        Trouble::Objection(Diagnostic::unlocated(text))
    }
}

impl From<anyhow::Error> for Trouble {
    fn from(error: anyhow::Error) -> Trouble {
        Trouble::Failed(format!("{error:#}"))
    }
}

pub struct Session<'a> {
    pub request: Request<'a>,
    folder: TempDir,
    log: String,
}

impl<'a> Session<'a> {
    pub fn new(request: &Request<'a>) -> anyhow::Result<Session<'a>> {
        let folder = tempfile::Builder::new().prefix("cagen-").tempdir();
        // A container may run as another user.
        let folder = folder.and_then(|folder| cagen_os::let_others_read(folder.path()).map(|()| folder));
        let folder = folder.context("cannot create a temporary folder")?;
        Ok(Session { request: *request, folder, log: format!("{MARK}\n") })
    }

    /// Writes the obligation's file with this suffix, and returns its name.
    pub fn write(&self, suffix: &str, content: impl AsRef<[u8]>) -> Result<String, Trouble> {
        let file = self.request.subject.file(suffix);
        self.put(&file, content.as_ref())?;
        Ok(file)
    }

    /// Writes a C program, and returns the names of the files to compile.
    pub fn write_program(&self, program: &c::Harness) -> Result<Vec<String>, Trouble> {
        if let Some(obstacle) = &program.obstacle {
            return Err(Trouble::Unmodelled(obstacle.clone()));
        }
        program
            .headers
            .iter()
            .try_for_each(|(name, text)| self.put(&format!("{}/{name}", c::HEADERS), text.as_bytes()))?;
        program.files.iter().map(|(file, text)| self.put(file, text.as_bytes()).map(|()| file.clone())).collect()
    }

    fn put(&self, file: &str, content: &[u8]) -> Result<(), Trouble> {
        let path = self.folder.path().join(file);
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, content));
        Ok(written.with_context(|| format!("cannot write {}", path.display()))?)
    }

    /// What a tool wrote; nothing if it wrote no such file.
    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.path().join(file)).unwrap_or_default()
    }

    /// Runs the tool for the rest of the time. It has exited by itself, with whatever status.
    pub fn run(&mut self, tool: &Tool, arguments: &[&str]) -> Result<Finished, Trouble> {
        self.run_for(1, tool, arguments)
    }

    /// Like [`Session::run`], for the rest of the time divided by `share`.
    pub fn run_for(&mut self, share: u32, tool: &Tool, arguments: &[&str]) -> Result<Finished, Trouble> {
        let (found, now) = (tool.find()?, Instant::now());
        let deadline = self.request.limits.deadline.map(|end| now + end.saturating_duration_since(now) / share);
        let limits = Limits { deadline, ..self.request.limits.clone() };
        let _ = writeln!(self.log, "\n$ {found} {}", arguments.join(" "));
        let mut command = found.command(self.folder.path());
        // A checker that is killed cannot remove its own temporary files.
        command.args(arguments).envs(["TMPDIR", "TMP"].map(|name| (name, self.folder.path())));
        // goto-instrument compiles CBMC's C library, and has no `-I`.
        command.envs(self.folder.path().join(c::HEADERS).exists().then_some(("C_INCLUDE_PATH", c::HEADERS)));
        let finished = process::run(&mut command, &limits).with_context(|| format!("cannot run {}", tool.title))?;
        for text in [&finished.stdout, &finished.stderr] {
            self.record(text);
        }
        let _ = writeln!(self.log, "[{:?} after {:.2} s]", finished.ending, now.elapsed().as_secs_f64());
        match finished.ending {
            Ending::Exited(_) => Ok(finished),
            Ending::Stopped(Stop::Deadline) => {
                Err(Trouble::OutOfTime(format!("{} {}", tool.title, finished.describe())))
            }
            _ => Err(no_verdict(tool, &finished)),
        }
    }

    fn record(&mut self, text: &str) {
        let bytes = text.as_bytes();
        if bytes.len() <= 2 * LOGGED_BYTES {
            return self.log.push_str(text);
        }
        let [start, end] = [&bytes[..LOGGED_BYTES], &bytes[bytes.len() - LOGGED_BYTES..]].map(String::from_utf8_lossy);
        let _ = write!(self.log, "{start}\n[...]\n{end}");
    }

    /// Writes the log if there is an output folder, and adds its place to the reason.
    pub fn keep_log(&self, checker: Checker, reason: String) -> String {
        let file = self.request.subject.file(&format!(".{}.log", checker.name()));
        match self.request.part.map(|part| part.write(&file, self.log.as_bytes())) {
            None => reason,
            Some(Ok(path)) => format!("{reason} (see {})", path.display()),
            Some(Err(error)) => format!("{reason} ({error:#})"),
        }
    }
}

pub fn no_verdict(tool: &Tool, finished: &Finished) -> Trouble {
    Trouble::Failed(format!("{} {}", tool.title, finished.describe()))
}

/// For an attempt that has a share of the time: nothing if it ran out.
pub fn unless_out_of_time<T>(attempt: Result<T, Trouble>) -> Result<Option<T>, Trouble> {
    match attempt {
        Err(Trouble::OutOfTime(_)) => Ok(None),
        other => other.map(Some),
    }
}

impl Finished {
    /// Whether the program exited with 0 and printed a line that `accepts`.
    pub fn says(&self, accepts: impl Fn(&str) -> bool) -> bool {
        self.ending == Ending::Exited(0) && self.stdout.lines().any(|line| accepts(line.trim()))
    }
}
