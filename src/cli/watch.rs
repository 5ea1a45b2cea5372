//! `--watch`: runs a command again whenever a file that it read is saved.

use super::{Refusal, output, watchdog};
use cagen_output::Inputs;
use cagen_report::Status;
use cagen_source::Sources;
use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

/// Polling works on network and container mounts too, and with editors that save by renaming.
const POLL: Duration = Duration::from_millis(50);

/// Absent for a file that is not there.
type Stamp = Option<(SystemTime, u64, u64)>;

fn stamp(path: &Path) -> Stamp {
    let metadata = std::fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len(), cagen_os::file_serial(&metadata)))
}

/// The files that a command has read, as they were then.
#[derive(Default)]
pub struct Watched(Mutex<BTreeMap<PathBuf, Stamp>>);

impl Watched {
    fn files(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Stamp>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, sources: &Sources) {
        self.add_paths(sources.files().map(|(_, file)| file.path.clone()));
    }

    pub fn inputs(&self) -> Inputs {
        Inputs::default().and(self.files().keys())
    }

    pub fn add_paths(&self, paths: impl IntoIterator<Item = PathBuf>) {
        let mut files = self.files();
        for path in paths {
            files.entry(path).or_insert_with_key(|path| stamp(path));
        }
    }

    /// Takes the files as they are now; true if that is news.
    fn refresh(&self) -> bool {
        let mut changed = false;
        for (path, known) in self.files().iter_mut() {
            changed |= std::mem::replace(known, stamp(path)) != *known;
        }
        changed
    }

    /// Runs `command`, which loads `files` and notes them here, until the user interrupts. A save during a run sets
    /// the flag that the command gets. Returns the status of the last run.
    pub fn repeat(&self, files: &[PathBuf], command: impl Fn(&Arc<AtomicBool>) -> Result<Status, Refusal>) -> Status {
        let interrupted = watchdog::interrupt_flag();
        self.add_paths(files.iter().cloned());
        loop {
            if io::stdout().is_terminal() {
                let _ = output::to_stdout(|out| out.write_all(b"\x1b[H\x1b[2J"));
            }
            let cancelled = Arc::new(AtomicBool::new(false));
            let status = std::thread::scope(|scope| {
                scope.spawn(|| {
                    while !interrupted.load(Ordering::Relaxed) && !self.refresh() {
                        std::thread::sleep(POLL);
                    }
                    cancelled.store(true, Ordering::Relaxed);
                });
                let status = Refusal::catching(|| command(&cancelled)).unwrap_or_else(Refusal::tell);
                if status == Status::BadInput {
                    // The cure may be a new file, which is none of those that were read.
                    let folders: Vec<_> =
                        self.files().keys().filter(|it| !it.is_dir()).map(|it| it.with_file_name(".")).collect();
                    self.add_paths(folders);
                }
                output::to_stderr(|out| writeln!(out, "Watching for changes; Ctrl-C ends."));
                status
            });
            if interrupted.load(Ordering::Relaxed) {
                return status;
            }
            // An editor may save in several writes.
            std::thread::sleep(POLL);
            self.files().retain(|path, _| files.contains(path) || !path.is_dir());
            self.refresh();
        }
    }
}
