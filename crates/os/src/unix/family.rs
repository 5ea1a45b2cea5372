//! A child process and all its descendants.
//!
//! The child leads a session of its own, by which the descendants are found. No code of ours runs on SIGKILL, so each
//! family also has a guard: a second cagen, which waits until its standard input closes and then ends the family.
//! Linux's signal on the death of a parent would end the child first, and so hide its descendants in other sessions.

use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions};
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs};

/// Between the request to end and the kill, so that a container's client can stop the container.
const GRACE: Duration = Duration::from_millis(500);
/// Checkers recurse over expressions, and an unrolled loop makes a deep one.
const STACK_BYTES: u64 = 512 << 20;
/// The limit on the stack is also the size of each thread's stack. Where address space is scarce, this many have to fit.
const THREADS: u64 = 32;
/// A guard's first argument. The second is the id of the family's leader.
const GUARD: &str = "--guard-family";

/// This program heeds [`GUARD`], which one that only uses the library does not.
static CAN_GUARD: AtomicBool = AtomicBool::new(false);

pub struct Family {
    leader: Child,
    guard: Option<Child>,
}

impl Family {
    pub fn spawn(command: &mut Command) -> io::Result<Family> {
        let wanted = crate::usable_address_space().map_or(STACK_BYTES, |bytes| STACK_BYTES.min(bytes / THREADS));
        let Rlimit { current, maximum } = process::getrlimit(Resource::Stack);
        let current = current.map(|bytes| bytes.max(wanted).min(maximum.unwrap_or(u64::MAX)));
        let confine = move || {
            // The checker can do without these.
            _ = process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
            _ = process::setrlimit(Resource::Stack, Rlimit { current, maximum });
            Ok(process::setsid().map(drop)?)
        };
        // SAFETY: between fork and exec, `confine` makes only system calls.
        let leader = unsafe { command.pre_exec(confine) }.spawn()?;
        Ok(Family { guard: start_guard(&leader), leader })
    }

    /// Whether the child itself has ended. It stays unreaped, so that its id cannot pass to another process yet.
    pub fn has_ended(&mut self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        matches!(process::waitid(WaitId::Pid(Pid::from_child(&self.leader)), options), Ok(Some(_)))
    }

    /// Of all members together; 0 where there is no `/proc`.
    pub fn memory(&self) -> u64 {
        let pages: u64 = members(Pid::from_child(&self.leader), &[]).iter().map(|member| member.resident_pages).sum();
        pages * rustix::param::page_size() as u64
    }

    /// Ends whatever still runs, and tells how the child ended.
    pub fn end(mut self) -> io::Result<ExitStatus> {
        end_members(Pid::from_child(&self.leader), || self.has_ended());
        if let Some(guard) = &mut self.guard {
            guard.kill()?;
            guard.wait()?;
        }
        self.leader.wait()
    }
}

/// The guard has a process group of its own, so that a signal to ours spares it.
fn start_guard(leader: &Child) -> Option<Child> {
    let program = env::current_exe().ok().filter(|_| CAN_GUARD.load(Ordering::Relaxed))?;
    let mut guard = Command::new(program);
    guard.arg(GUARD).arg(leader.id().to_string()).process_group(0);
    guard.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}

pub fn guard_if_asked() {
    let mut arguments = env::args_os().skip(1);
    let leader = arguments.next().filter(|first| first == GUARD).and_then(|_| parse_id(arguments.next()?.to_str()?));
    // To signal the group of process 1 is to signal every process.
    let Some(leader) = leader.filter(|leader| !leader.is_init()) else {
        return CAN_GUARD.store(true, Ordering::Relaxed);
    };
    _ = io::stdin().read_to_end(&mut Vec::new());
    end_members(leader, || false);
    std::process::exit(0);
}

/// Asks the family to end unless its leader has, and then kills it.
fn end_members(leader: Pid, mut has_ended: impl FnMut() -> bool) {
    // Without `/proc` no members are known, and the process group has to do.
    let send = |members: &[Process], signal| {
        members.iter().for_each(|member| _ = process::kill_process(member.id, signal));
        _ = process::kill_process_group(leader, signal);
    };
    let mut family = members(leader, &[]);
    if !has_ended() {
        send(&family, Signal::TERM);
        let asked = Instant::now();
        while !has_ended() && asked.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(2));
        }
        family = members(leader, &family);
    }
    send(&family, Signal::KILL);
}

#[derive(Clone, Copy)]
struct Process {
    id: Pid,
    parent: Option<Pid>,
    session: Option<Pid>,
    resident_pages: u64,
}

impl Process {
    fn read(id: &str) -> Option<Process> {
        let (id, stat) = (parse_id(id)?, fs::read(format!("/proc/{id}/stat")).ok()?);
        let stat = String::from_utf8_lossy(&stat);
        // proc_pid_stat(5) numbers the fields from 1. The second is a name in parentheses, which can hold anything.
        let fields: Vec<&str> = stat.rsplit_once(')')?.1.split_whitespace().collect();
        let field = |number: usize| fields.get(number - 3);
        let (parent, session) = (parse_id(field(4)?), parse_id(field(6)?));
        Some(Process { id, parent, session, resident_pages: field(24)?.parse().ok()? })
    }
}

fn parse_id(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok().filter(|&id| id > 0)?)
}

/// The processes in the leader's session, those of `known` that are still there, and all their descendants.
fn members(leader: Pid, known: &[Process]) -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let all = entries.filter_map(|entry| Process::read(entry.file_name().to_str()?));
    let (mut family, others): (Vec<_>, Vec<_>) =
        all.partition(|it| it.session == Some(leader) || known.iter().any(|member| member.id == it.id));
    let mut visited = 0;
    while let Some(&Process { id, .. }) = family.get(visited) {
        family.extend(others.iter().filter(|other| other.parent == Some(id)));
        visited += 1;
    }
    family
}
