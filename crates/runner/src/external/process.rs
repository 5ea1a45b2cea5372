//! Runs a program within limits, and ends all that it started.

use anyhow::{Context, Result};
use cagen_engine::{Limits, Stop};
use cagen_os::Family;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// A program that writes more than this to one stream is stopped.
const MAX_OUTPUT_BYTES: u64 = 512 << 20;
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    Stopped(Stop),
    Flooded,
}

pub struct Finished {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// What became of the program, to follow its name.
    pub fn describe(&self) -> String {
        let complaint = self.complaint().map_or_else(String::new, |line| format!(": {line:.200}"));
        match self.ending {
            Ending::Exited(0) => format!("gave no verdict{complaint}"),
            Ending::Exited(status) => format!("failed with exit status {status}{complaint}"),
            Ending::Signalled(signal) => format!("was killed by signal {signal}{complaint}"),
            Ending::Stopped(Stop::Deadline) => "timed out".to_owned(),
            Ending::Stopped(Stop::Memory) => "reached the memory limit".to_owned(),
            Ending::Stopped(_) => "was interrupted".to_owned(),
            Ending::Flooded => format!("wrote more than {} MiB", MAX_OUTPUT_BYTES >> 20),
        }
    }

    /// The first line of standard error that speaks of an error, or else the first that is no banner or warning. An
    /// error can come after a text on usage or after a Python traceback.
    fn complaint(&self) -> Option<&str> {
        let has = |line: &str, word| line.to_lowercase().contains(word);
        let is_remark = |line: &str| line.is_empty() || line.starts_with("***") || has(line, "warning");
        let mut lines = self.stderr.lines().map(str::trim).filter(|line| !is_remark(line));
        lines.clone().find(|line| has(line, "error:")).or_else(|| lines.next())
    }
}

pub fn run(command: &mut Command, limits: &Limits) -> Result<Finished> {
    // Files, unlike pipes, neither fill up nor stay open in a process that lingers.
    let scratch = || tempfile::tempfile().context("cannot create a temporary file");
    let (stdout, stderr) = (scratch()?, scratch()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut family = Family::spawn(command).context("it does not start")?;
    let stopped = supervise(&mut family, [&stdout, &stderr], limits);
    let status = family.end().context("cannot wait for it")?;
    let ended = cagen_os::ending_signal(status).map_or(Ending::Exited(status.code().unwrap_or(-1)), Ending::Signalled);
    let [stdout, stderr] = [stdout, stderr].map(|file| read(file).context("cannot read its output"));
    Ok(Finished { ending: stopped.unwrap_or(ended), stdout: stdout?, stderr: stderr? })
}

/// Waits until the program has ended, or tells why it has to be stopped.
///
/// Its memory is watched and not limited by the system, whose limits count address space: threads, Go and Java reserve
/// far more of that than they use.
fn supervise(family: &mut Family, outputs: [&File; 2], limits: &Limits) -> Option<Ending> {
    let is_flooded = |file: &File| file.metadata().is_ok_and(|metadata| metadata.len() > MAX_OUTPUT_BYTES);
    let (started, memory) = (Instant::now(), limits.memory.bytes().unwrap_or(u64::MAX));
    let mut next_weighing = cagen_os::time_to_fill(memory);
    while !family.has_ended() {
        if let Some(stop) = limits.interruption() {
            return Some(Ending::Stopped(stop));
        }
        if outputs.into_iter().any(is_flooded) {
            return Some(Ending::Flooded);
        }
        if started.elapsed() >= next_weighing {
            let Some(room) = memory.checked_sub(family.memory()) else { return Some(Ending::Stopped(Stop::Memory)) };
            next_weighing = started.elapsed() + cagen_os::time_to_fill(room);
        }
        std::thread::sleep((started.elapsed() / 20).clamp(Duration::from_micros(200), LONGEST_PAUSE));
    }
    None
}

fn read(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
