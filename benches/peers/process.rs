//! How a whole process is timed.

use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

/// A time is the best of this many runs, unless the first takes longer than `LONG_RUN`.
const RUNS: usize = 3;
const LONG_RUN: Duration = Duration::from_millis(30);

pub struct Measurement {
    pub time: Duration,
    pub megabytes: u64,
    /// It starts with a line break. There is none if the process was killed at the limit.
    pub output: Option<String>,
}

/// Keeps this process and those that it starts on one core.
#[cfg(target_os = "linux")]
pub fn pin(core: Option<usize>) -> std::io::Result<()> {
    // SAFETY: a set of cores is plain data, and `CPU_SET` checks its index.
    let status = unsafe {
        let mut cores: libc::cpu_set_t = std::mem::zeroed();
        libc::CPU_SET(core.unwrap_or_else(|| libc::sched_getcpu().max(0) as usize), &mut cores);
        libc::sched_setaffinity(0, size_of_val(&cores), &cores)
    };
    if status == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}

/// Other systems have no such call. Each checker is still run on one thread.
#[cfg(not(target_os = "linux"))]
pub fn pin(_: Option<usize>) -> std::io::Result<()> {
    Ok(())
}

pub fn best_of_runs(command: &mut Command, limit: Duration) -> Measurement {
    let first = run(command, limit);
    let more =
        (1..if first.time < LONG_RUN && first.output.is_some() { RUNS } else { 1 }).map(|_| run(command, limit).time);
    Measurement { time: more.fold(first.time, Duration::min).saturating_sub(launcher_time(command)), ..first }
}

/// What a shell script in front of the program adds to its time, if there is one.
fn launcher_time(command: &Command) -> Duration {
    static SHELL: OnceLock<Duration> = OnceLock::new();
    let best = |command: &mut Command| (0..50).map(|_| run(command, Duration::from_secs(1)).time).min();
    let measure = || {
        best(Command::new("/bin/sh").args(["-c", "exec /bin/true"]))?.checked_sub(best(&mut Command::new("/bin/true"))?)
    };
    let (program, mut start) = (which::which(command.get_program()).expect("the program has just run"), [0; 2]);
    let is_script = File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok() && &start == b"#!";
    if is_script { *SHELL.get_or_init(|| measure().unwrap_or_default()) } else { Duration::ZERO }
}

#[expect(clippy::zombie_processes, reason = "`wait4` reaps the child, and tells its peak memory too")]
pub fn run(command: &mut Command, limit: Duration) -> Measurement {
    let mut log = tempfile::tempfile().expect("there is a folder for temporary files");
    command.stdin(Stdio::null()).stdout(log.try_clone().expect("a file can be shared")).stderr(Stdio::null());
    let (send_id, id) = mpsc::channel();
    let (finish, finished) = mpsc::channel::<()>();
    let (time, usage) = std::thread::scope(|scope| {
        scope.spawn(move || {
            if let Ok(id) = id.recv()
                && finished.recv_timeout(limit).is_err()
            {
                // SAFETY: `kill` has no preconditions, and the process is our child.
                unsafe { libc::kill(id, libc::SIGKILL) };
            }
        });
        let start = Instant::now();
        let child = command.spawn().unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
        send_id.send(child.id() as libc::pid_t).expect("the watchdog is waiting");
        // SAFETY: `rusage` is plain data, and both pointers are valid for the call.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::wait4(child.id() as libc::pid_t, &mut 0, 0, &mut usage);
            usage
        };
        let time = start.elapsed();
        _ = finish.send(());
        (time, usage)
    });
    let mut output = b"\n".to_vec();
    log.rewind().and_then(|()| log.read_to_end(&mut output)).expect("the output was written");
    let megabytes = usage.ru_maxrss as u64 >> if cfg!(target_os = "macos") { 20 } else { 10 };
    Measurement { time, megabytes, output: (time < limit).then(|| String::from_utf8_lossy(&output).into_owned()) }
}
