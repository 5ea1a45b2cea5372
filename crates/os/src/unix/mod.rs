//! Linux, macOS and the other Unix systems.

mod family;
mod files;

pub use family::Family;
pub use files::*;
pub use std::os::fd::AsRawFd as Stream;

use rustix::process::{Resource, getrlimit};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use std::ffi::c_int;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};

/// For `main` to call first. It does not return if this process was started to guard a [`Family`].
pub fn set_up_process() {
    family::guard_if_asked();
    // A write past `ulimit -f` is to fail like one to a full disk, instead of ending the process.
    // SAFETY: ignoring a signal runs no code of ours.
    unsafe { libc::signal(SIGXFSZ, libc::SIG_IGN) };
    // By default glibc grows a thread's heap with a system call for every page, and maps each large block anew. Huge
    // pages are not asked for: in a virtual machine that lends out free memory, the first touch of one takes milliseconds.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if super::usable_address_space().is_none() {
        // SAFETY: `mallopt` takes no pointer, and only address space is reserved.
        unsafe {
            libc::mallopt(libc::M_TOP_PAD, 64 << 20);
            libc::mallopt(libc::M_MMAP_THRESHOLD, 16 << 20);
        }
    }
}

/// Ctrl-C, SIGTERM and, except under `nohup`, a hang-up.
pub fn interrupt_signals() -> Vec<c_int> {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills in the old one.
    let ignores_hang_up = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    };
    [SIGINT, SIGTERM].into_iter().chain((!ignores_hang_up).then_some(SIGHUP)).collect()
}

/// Returns freed memory to the system, so that it no longer counts as resident.
pub fn release_free_memory() {
    // SAFETY: `malloc_trim` touches only memory that is free.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}

pub(super) fn physical_memory() -> Option<u64> {
    // SAFETY: `sysconf` only reads a setting of the system.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    u64::try_from(pages).ok()?.checked_mul(rustix::param::page_size() as u64)
}

/// `ulimit -v` or `ulimit -d`.
pub(super) fn address_space_limit() -> Option<u64> {
    [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current).min()
}

/// The tightest limit on this process's Linux control group and those above it, in version 2 or version 1.
pub(super) fn container_memory() -> Option<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
    let (root, group, file) = match groups.lines().find_map(|line| line.split_once(":memory:")) {
        Some((_, group)) => ("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"),
        None => ("/sys/fs/cgroup", groups.lines().find_map(|line| line.strip_prefix("0::"))?, "memory.max"),
    };
    let limit =
        |group: &Path| fs::read_to_string(format!("{root}{}/{file}", group.display())).ok()?.trim().parse().ok();
    Path::new(group).ancestors().filter_map(limit).min()
}

/// Runs `program` with the words that the shell makes of `arguments`, and then with those that are added to the command.
pub fn shell_command(program: &Path, arguments: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(format!("exec \"$0\" {arguments} \"$@\"")).arg(program);
    command
}

/// Runs a whole line of the shell, whose program is known only once the shell has read it.
pub fn shell_line(line: &str) -> Command {
    shell_command(Path::new("env"), line)
}

pub fn ending_signal(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// Nothing unless `stream` is a terminal.
pub fn terminal_columns(stream: impl Stream) -> Option<usize> {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: this request fills in a `winsize`, and the pointer is to a live one.
    let known = unsafe { libc::ioctl(stream.as_raw_fd(), libc::TIOCGWINSZ, &mut size) } == 0;
    (known && size.ws_col > 0).then_some(size.ws_col.into())
}
