//! Pipes, disks and signals.

use crate::common::{Finished, Sandbox};
use crate::models::{HARD, LATCH, counter};
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

#[track_caller]
pub fn wait_for(condition: impl Fn() -> bool) {
    let met = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        condition()
    });
    assert!(met, "waited for a minute");
}

pub fn signal(child: &Child, signal: i32) {
    // SAFETY: the process is our child, and has not been waited for.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

/// Runs `cagen` under a limit of the shell's `ulimit`.
fn limited(sandbox: &Sandbox, limit: &str, arguments: &str) -> Finished {
    let script = format!("ulimit {limit} && exec \"$0\" {arguments}");
    Finished::of(Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_cagen")]).current_dir(sandbox.path("")))
}

const PRINTING: [&[&str]; 6] = [
    &["verify", "model.sys"],
    &["verify", "--format", "json", "model.sys"],
    &["simulate", "model.sys", "--entry", "Count", "--steps", "50"],
    &["list", "model.sys"],
    &["completions", "bash"],
    &["--help"],
];

#[test]
fn a_closed_pipe_is_quiet_and_changes_no_status() {
    let sandbox = Sandbox::with_model(&counter(20_000));
    for arguments in PRINTING {
        let open = sandbox.run(arguments);
        let (_, writer) = std::io::pipe().unwrap();
        let closed = Finished::of(sandbox.command(arguments).stdout(writer));
        assert_eq!((closed.status, closed.stderr), (open.status, open.stderr), "{arguments:?}");
    }
    let (_, writer) = std::io::pipe().unwrap();
    let mut endless = sandbox.command(&["simulate", "model.sys", "--entry", "Count", "--steps", "1000000000000"]);
    assert_eq!(Finished::of(endless.stdout(writer)).exits(3).stderr, "");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_under_standard_output_is_an_error() {
    let sandbox = Sandbox::with_model(&counter(3));
    for arguments in PRINTING {
        let run = Finished::of(sandbox.command(arguments).stdout(File::create("/dev/full").unwrap()));
        run.exits(2).complains("cannot write to standard output");
    }
}

#[test]
fn a_disk_that_fills_up_leaves_no_half_written_file() {
    let sandbox = Sandbox::with_model(&counter(5000));
    sandbox.verify(&["-o", "whole"]).exits(1);
    let run =
        limited(&sandbox, "-f 16", "verify --format json -o out model.sys").exits(2).complains("cannot write out/");
    assert_eq!(run.verdicts(), ["PO_Count_fulfills_Small violated 5000"]);
    for name in sandbox.list("out").iter().filter(|name| name.starts_with("PO_")) {
        assert_eq!(sandbox.read(&format!("out/{name}")), sandbox.read(&format!("whole/{name}")));
    }
    sandbox.verify(&["-o", "out"]).exits(1);
    assert_eq!(sandbox.list("out"), sandbox.list("whole"));

    sandbox.write("run/run.csv", "the last good run");
    limited(&sandbox, "-f 16", "simulate model.sys --entry Count --steps 5000 -o run/run.csv").exits(2);
    assert_eq!(
        (sandbox.list("run"), sandbox.read("run/run.csv")),
        (vec!["run.csv".into()], "the last good run".into())
    );
}

#[test]
fn an_output_folder_that_cannot_be_made_is_named() {
    let sandbox = Sandbox::with_model(LATCH);
    sandbox.verify(&["-o", "model.sys/out"]).exits(2).complains("model.sys/out");
    sandbox.verify(&["-o", "-"]).exits(2).complains("takes a folder");
}

/// Permissions do not bind root, so it runs a copy of `cagen` as a user who owns nothing.
fn unprivileged(sandbox: &Sandbox, arguments: &[&str]) -> Finished {
    const NOBODY: u32 = 65534;
    let mut command = Command::new(sandbox.path("cagen"));
    // SAFETY: `geteuid` has no preconditions.
    if unsafe { libc::geteuid() } == 0 {
        command.uid(NOBODY).gid(NOBODY);
    }
    Finished::of(command.args(arguments).current_dir(sandbox.path("")))
}

#[test]
fn a_read_only_output_folder_is_named_and_left_as_it_is() {
    let sandbox = Sandbox::with_model(&counter(3));
    sandbox.verify(&["-o", "used"]).exits(1);
    sandbox.write("model.sys", counter(4));
    let shell = |script| {
        let mut shell = Command::new("sh");
        Finished::of(shell.args(["-c", script, env!("CARGO_BIN_EXE_cagen")]).current_dir(sandbox.path(""))).exits(0)
    };
    shell("cp \"$0\" cagen && mkdir empty && chmod -R a+rX . && chmod -R a-w empty used");
    let contents = || shell("find empty used | sort && cat used/PO_*").stdout;
    let before = contents();
    for folder in ["empty", "used", "empty/new"] {
        let page = &format!("{folder}/page");
        let commands: [&[&str]; 4] =
            [&["verify", "-o", folder], &["extract-code", "-o", folder], &["dot", "-o", page], &["fmt", "-o", page]];
        for command in commands {
            let run = unprivileged(&sandbox, &[command, &["model.sys"]].concat());
            run.exits(2).complains("cannot write").complains(folder).complains("ermission denied");
        }
    }
    assert_eq!(contents(), before);
    shell("chmod -R u+w .");
}

#[test]
fn a_small_address_space_is_enough() {
    limited(&Sandbox::with_model(&(counter(3) + LATCH)), "-v 300000", "verify model.sys").exits(1).prints("1 proved");
}

/// Starts a run, and returns once its first obligation is decided and its second, which never ends, has begun.
fn stuck(sandbox: &Sandbox) -> Child {
    sandbox.write("model.sys", LATCH.to_owned() + HARD + &counter(3));
    let mut command = sandbox.command(&["verify", "--format", "json", "--jobs", "2", "-o", "out", "model.sys"]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_for(|| sandbox.path("out/PO_Count_fulfills_Small.trace.csv").exists());
    child
}

#[test]
fn an_interrupt_still_reports_what_is_finished() {
    for interrupt in [libc::SIGINT, libc::SIGTERM] {
        let sandbox = Sandbox::new();
        let child = stuck(&sandbox);
        signal(&child, interrupt);
        let run = Finished::from(child.wait_with_output().unwrap()).exits(1).prints("the run was interrupted");
        let expected = [
            "PO_Latch_fulfills_Holds proved",
            "PO_Hash_fulfills_Unfound unknown",
            "PO_Count_fulfills_Small violated 3",
        ];
        assert_eq!(run.verdicts(), expected);
    }
}

#[test]
fn the_folder_of_a_killed_run_serves_the_next() {
    let sandbox = Sandbox::new();
    let mut child = stuck(&sandbox);
    child.kill().unwrap();
    child.wait().unwrap();
    sandbox.write("model.sys", LATCH);
    sandbox.verify(&["-o", "out"]).exits(0);
    sandbox.verify(&["-o", "fresh"]).exits(0);
    assert_eq!(sandbox.list("out"), sandbox.list("fresh"));
}

#[test]
fn the_way_a_file_is_saved_or_named_changes_no_verdict() {
    let model = format!("// Zähler ≥ 0\n{}{LATCH}", counter(3));
    let expected = crate::common::verify(&model).verdicts();
    let saved = [format!("\u{feff}{model}"), model.replace('\n', "\r\n"), model.trim_end().replace("    ", "\t")];
    for text in saved {
        let sandbox = Sandbox::new();
        let run = sandbox.write("mein Ordner/Zähler 1.sys", text).run(&[
            "verify",
            "--format=json",
            "--output=aus gabe/ü",
            "mein Ordner/Zähler 1.sys",
        ]);
        assert_eq!(run.exits(1).verdicts(), expected);
    }
}
