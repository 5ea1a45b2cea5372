//! Runs a program within limits, and ends all that it started.

use crate::engine::Limits;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

/// A program that writes more than this to one stream is stopped.
const MAX_OUTPUT_BYTES: u64 = 512 << 20;
/// Between the request to end and the kill, so that a container's client can stop the container.
const GRACE: Duration = Duration::from_millis(500);
/// Checkers recurse over expressions, and an unrolled loop makes a deep one.
const STACK_BYTES: u64 = 512 << 20;
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    Interrupted,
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
        let is_remark = |line: &&str| line.starts_with("***") || line.to_lowercase().contains("warning");
        let complaint = self.stderr.lines().map(str::trim).find(|line| !line.is_empty() && !is_remark(line));
        let complaint = complaint.map_or_else(String::new, |line| format!(": {line:.200}"));
        match self.ending {
            Ending::Exited(0) => format!("gave no verdict{complaint}"),
            Ending::Exited(status) => format!("failed with exit status {status}{complaint}"),
            Ending::Signalled(signal) => format!("was killed by signal {signal}{complaint}"),
            Ending::TimedOut => "timed out".to_owned(),
            Ending::Interrupted => "was interrupted".to_owned(),
            Ending::Flooded => format!("wrote more than {} MiB", MAX_OUTPUT_BYTES >> 20),
        }
    }
}

pub fn run(command: &mut Command, limits: &Limits) -> io::Result<Finished> {
    // Files, unlike pipes, neither fill up nor stay open in a process that lingers.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let memory = limits.memory.bytes();
    // SAFETY: between fork and exec, `confine` makes only system calls.
    let mut child = unsafe { command.pre_exec(move || confine(memory)) }.spawn()?;

    let is_flooded = |file: &File| file.metadata().is_ok_and(|metadata| metadata.len() > MAX_OUTPUT_BYTES);
    let started = Instant::now();
    let stopped = loop {
        match () {
            _ if has_ended(&child) => break None,
            _ if limits.cancelled.load(Ordering::Relaxed) => break Some(Ending::Interrupted),
            _ if limits.deadline.is_some_and(|deadline| deadline <= Instant::now()) => break Some(Ending::TimedOut),
            _ if is_flooded(&stdout) || is_flooded(&stderr) => break Some(Ending::Flooded),
            _ => std::thread::sleep((started.elapsed() / 20).clamp(Duration::from_micros(200), LONGEST_PAUSE)),
        }
    };
    end_family(&child);
    let status = child.wait()?;
    let ended = status.code().map_or_else(|| Ending::Signalled(status.signal().unwrap_or_default()), Ending::Exited);
    Ok(Finished { ending: stopped.unwrap_or(ended), stdout: read(stdout)?, stderr: read(stderr)? })
}

/// Gives the child a session of its own, by which its descendants are found later.
fn confine(memory: Option<u64>) -> io::Result<()> {
    let limit = |bytes| libc::rlimit { rlim_cur: bytes as libc::rlim_t, rlim_max: bytes as libc::rlim_t };
    // SAFETY: plain system calls on valid arguments. A limit that cannot be set is one that is lower already.
    unsafe {
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::setrlimit(libc::RLIMIT_CORE, &limit(0));
        let mut stack = limit(0);
        if libc::getrlimit(libc::RLIMIT_STACK, &mut stack) == 0 {
            let wanted = memory.map_or(STACK_BYTES, |bytes| STACK_BYTES.min(bytes / 8)) as libc::rlim_t;
            stack.rlim_cur = stack.rlim_cur.max(wanted.min(stack.rlim_max));
            libc::setrlimit(libc::RLIMIT_STACK, &stack);
        }
        memory.map(|bytes| libc::setrlimit(libc::RLIMIT_DATA, &limit(bytes)));
        if libc::setsid() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
    }
}

/// Leaves the child unreaped, so that its id cannot pass to another process before its family is ended.
fn has_ended(child: &Child) -> bool {
    // SAFETY: `info` is valid for writing, and all zeroes is a valid value of it.
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        let result = libc::waitid(libc::P_PID, child.id(), &mut info, libc::WEXITED | libc::WNOHANG | libc::WNOWAIT);
        result == 0 && info.si_signo != 0
    }
}

fn end_family(child: &Child) {
    let leader = child.id() as libc::pid_t;
    // SAFETY: `kill` takes any numbers. These are the child's process group and its descendants.
    let send = |family: &[libc::pid_t], signal| {
        family.iter().chain([&-leader]).for_each(|&id| _ = unsafe { libc::kill(id, signal) })
    };
    let mut family = descendants(leader, &[]);
    if !has_ended(child) {
        send(&family, libc::SIGTERM);
        let asked = Instant::now();
        while !has_ended(child) && asked.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(2));
        }
        family = descendants(leader, &family);
    }
    send(&family, libc::SIGKILL);
}

/// The processes in the leader's session, those of `known` that are still there, and all their descendants. Without
/// `/proc` there are none, and the process group has to do.
fn descendants(leader: libc::pid_t, known: &[libc::pid_t]) -> Vec<libc::pid_t> {
    let relations = |entry: io::Result<fs::DirEntry>| {
        let id: libc::pid_t = entry.ok()?.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
        // After the name in parentheses come the state, the parent, the process group and the session.
        let stat = String::from_utf8_lossy(&stat);
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace().skip(1).map(str::parse::<libc::pid_t>);
        Some((id, fields.next()?.ok()?, fields.nth(1)?.ok()?))
    };
    let all: Vec<_> = fs::read_dir("/proc").into_iter().flatten().filter_map(relations).collect();
    let is_member = |&&(id, _, session): &&(_, _, _)| session == leader || known.contains(&id);
    let mut family: Vec<_> = all.iter().filter(is_member).map(|&(id, ..)| id).collect();
    let mut visited = 0;
    while let Some(&member) = family.get(visited) {
        family.extend(all.iter().filter(|process| process.1 == member && !is_member(process)).map(|&(id, ..)| id));
        visited += 1;
    }
    family
}

fn read(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
