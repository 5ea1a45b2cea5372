//! Live progress on a terminal. It is wiped before the results are printed.

use super::{output, watchdog};
use cagen_report::terminal::style;
use cagen_runner::{Progress, Standing};
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// A run that is over within one tick shows nothing.
const TICK: Duration = Duration::from_millis(120);
/// At most this many failed obligations are listed, and as many running ones.
const LISTED: usize = 5;

/// Runs `work`, showing its progress if that is `wanted` and standard error is a terminal.
pub fn showing<T>(wanted: bool, work: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Arc::default();
    watchdog::follow(progress);
    if !wanted || !io::stderr().is_terminal() || std::env::var_os("TERM").is_some_and(|term| term == "dumb") {
        return work(progress);
    }
    std::thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        scope.spawn(move || {
            let mut drawn = 0;
            while done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                let lines = lines(&progress.standing(), output::width(io::stderr()));
                redraw(std::mem::replace(&mut drawn, lines.len()), &lines);
            }
            redraw(drawn, &[]);
        });
        work(progress)
    })
}

fn lines(standing: &Standing, width: usize) -> Vec<String> {
    // A line that wraps would throw off the count of lines to wipe.
    let room = width.saturating_sub(20);
    let failed = standing.failed.iter().take(LISTED).map(|(name, verdict)| {
        let colour = style(*verdict);
        format!("{colour}{verdict:>8}{colour:#}  {name:.room$}")
    });
    let running = standing.running.iter().take(LISTED);
    let running = running.map(|(name, since)| format!("checking  {name:.room$}  {} s", since.elapsed().as_secs()));
    let count = format!("{:>8}  done", format!("{}/{}", standing.finished, standing.total));
    failed.chain(running).chain([count]).collect()
}

fn redraw(drawn: usize, lines: &[String]) {
    if drawn > 0 {
        let _ = write!(io::stderr(), "\r\x1b[{drawn}A\x1b[J");
    }
    output::to_stderr(|out| lines.iter().try_for_each(|line| writeln!(out, "{line}")));
}
