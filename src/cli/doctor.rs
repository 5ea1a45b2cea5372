//! `cagen doctor`: which external checkers were found, and how to get the rest.

use cagen_runner::external::{Checker, HELPERS, Tool};
use std::io::{self, Write};

pub fn run(out: &mut dyn Write) -> io::Result<()> {
    let checkers = Checker::ALL.map(|checker| (checker.name(), checker.tool()));
    let tools: Vec<_> = checkers.into_iter().chain(HELPERS.map(|tool| (tool.title, tool))).collect();
    let states: Vec<_> = std::thread::scope(|scope| {
        let probes: Vec<_> = tools.iter().map(|&(_, tool)| scope.spawn(|| state(tool))).collect();
        probes.into_iter().map(|probe| probe.join().expect("a probe does not panic")).collect()
    });
    writeln!(out, "{:<16} cagen {}, which needs no other tool", "builtin", env!("CARGO_PKG_VERSION"))?;
    for ((name, _), state) in tools.iter().zip(states) {
        writeln!(out, "{name:<16} {}", state.replace('\n', &format!("\n{:<16} ", "")))?;
    }
    writeln!(out, "\nEach variable may hold a program's path or a wrapper command.")
}

fn state(tool: &Tool) -> String {
    let Tool { title, variable, source, .. } = tool;
    match tool.find() {
        Ok(found) => match tool.version(&found) {
            Ok(version) => format!("{title} {version} at {found}"),
            Err(reason) => format!("found at {found}, but {reason:#}"),
        },
        Err(reason) if std::env::var_os(variable).is_some_and(|setting| !setting.is_empty()) => reason.to_string(),
        Err(_) => format!("not found; put it on PATH or set {variable}\nget it from {source}"),
    }
}
