//! Windows.

pub use std::os::windows::io::AsRawHandle as Stream;

use signal_hook::consts::{SIGBREAK, SIGINT, SIGTERM};
use std::ffi::c_int;
use std::fs::{File, Metadata};
use std::io;
use std::os::windows::fs::MetadataExt;
use std::os::windows::io::{HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::ptr::{null, null_mut};
use windows_sys::Win32::System::Console::{CONSOLE_SCREEN_BUFFER_INFO, GetConsoleScreenBufferInfo};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION as JobLimits, JobObjectExtendedLimitInformation as JOB_LIMITS,
    QueryInformationJobObject, SetInformationJobObject,
};
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};
use windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP;

/// A child process and all its descendants, as a job object. Windows ends them when our handle of it closes, however
/// this process ends.
pub struct Family {
    leader: Child,
    job: OwnedHandle,
}

impl Family {
    pub fn spawn(command: &mut Command) -> io::Result<Family> {
        // SAFETY: both arguments are optional, and the handle is null or ours alone.
        let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null())) };
        let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
        let mut limits = JobLimits::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (handle, size) = (job.as_raw_handle(), size_of::<JobLimits>() as u32);
        // SAFETY: the pointer is to a live value of the class and size that are named.
        succeeded(unsafe { SetInformationJobObject(handle, JOB_LIMITS, (&raw const limits).cast(), size) })?;
        // In a group of its own, it does not get our Ctrl-C.
        let mut leader = command.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()?;
        // SAFETY: both handles are open.
        let assigned = succeeded(unsafe { AssignProcessToJobObject(handle, leader.as_raw_handle()) });
        // A child that has ended already cannot be assigned.
        if assigned.is_err() && leader.try_wait()?.is_none() {
            leader.kill().and(assigned)?;
        }
        Ok(Family { leader, job })
    }

    /// Whether the child itself has ended.
    pub fn has_ended(&mut self) -> bool {
        matches!(self.leader.try_wait(), Ok(Some(_)))
    }

    /// The most that all members together have had.
    pub fn memory(&self) -> u64 {
        let (mut limits, job, size) = (JobLimits::default(), self.job.as_raw_handle(), size_of::<JobLimits>() as u32);
        // SAFETY: the pointer is to a live value of the class and size that are named.
        unsafe { QueryInformationJobObject(job, JOB_LIMITS, (&raw mut limits).cast(), size, null_mut()) };
        limits.PeakJobMemoryUsed as u64
    }

    /// Ends whatever still runs, and tells how the child ended.
    pub fn end(mut self) -> io::Result<ExitStatus> {
        drop(self.job);
        self.leader.wait()
    }
}

fn succeeded(result: c_int) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Windows needs nothing.
pub fn set_up_process() {}

/// Ctrl-C and Ctrl-Break.
pub fn interrupt_signals() -> Vec<c_int> {
    vec![SIGINT, SIGTERM, SIGBREAK]
}

/// The Windows heap does so by itself.
pub fn release_free_memory() {}

pub(super) fn physical_memory() -> Option<u64> {
    let mut status = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: the pointer is to a live value whose length is set.
    succeeded(unsafe { GlobalMemoryStatusEx(&mut status) }).ok().map(|()| status.ullTotalPhys)
}

pub(super) fn address_space_limit() -> Option<u64> {
    None
}

pub(super) fn container_memory() -> Option<u64> {
    None
}

/// Runs `program` with the words that `cmd` makes of `arguments`, and then with those that are added to the command.
pub fn shell_command(program: &Path, arguments: &str) -> Command {
    shell_line(&format!("\"{}\" {arguments}", program.display()))
}

/// Runs a whole line of `cmd`, whose program is known only once `cmd` has read it.
pub fn shell_line(line: &str) -> Command {
    let mut command = Command::new("cmd");
    // Without `call`, `cmd` would strip the first quote of the line and the last.
    command.args(["/D", "/C", "call"]).raw_arg(line);
    command
}

pub fn ending_signal(_: ExitStatus) -> Option<i32> {
    None
}

/// A container on Windows reads a mounted folder with the rights of the user who starts it.
pub fn let_others_read(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Hard links are told apart, which does no harm where files are only ever replaced by renaming.
pub type FileId = PathBuf;

pub fn file_id(path: &Path) -> Option<FileId> {
    path.canonicalize().ok()
}

/// Whether `new` can be renamed over `old` without a loss.
pub fn can_replace(_new: &File, _old: &Metadata) -> bool {
    true
}

pub fn link_unnamed(_: &File, _: &Path) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Changes when another file takes the place of this one.
pub fn file_serial(metadata: &Metadata) -> u64 {
    metadata.creation_time()
}

/// Nothing unless `stream` is a console.
pub fn terminal_columns(stream: impl Stream) -> Option<usize> {
    let mut console = CONSOLE_SCREEN_BUFFER_INFO::default();
    // SAFETY: the pointer is to a live value, and a handle that is no console only makes the call fail.
    succeeded(unsafe { GetConsoleScreenBufferInfo(stream.as_raw_handle(), &mut console) }).ok()?;
    usize::try_from(console.srWindow.Right - console.srWindow.Left + 1).ok()
}
