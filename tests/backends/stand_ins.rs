//! Scripts in the place of checkers: for nuXmv and SeaHorn, which cannot be installed, and for tools that misbehave.
//! What they print follows the tools' manuals and source.

use crate::common::{Finished, Sandbox};
use crate::{COUNTER, counter};
use std::process::{Command, Stdio};
use std::time::Duration;

const CHECKERS: [&str; 6] = ["cbmc", "seahorn", "nuxmv", "nusmv", "z3", "abc"];

/// Verifies `model.sys` with a shell script, started through a wrapper command, as the checker.
fn command(sandbox: &Sandbox, checker: &str, script: &str, options: &[&str]) -> Command {
    sandbox.write("stand in.sh", script);
    let mut command = sandbox.command(&["verify", "--format", "json", "--checker", checker, "model.sys"]);
    let wrapper = format!("sh '{}'", sandbox.path("stand in.sh").display());
    command.args(options).env(format!("CAGEN_{}", checker.to_uppercase()), wrapper).env("SANDBOX", sandbox.path(""));
    command
}

fn run(model: &str, checker: &str, script: &str) -> Finished {
    Finished::of(&mut command(&Sandbox::with_model(model), checker, script, &[]))
}

#[track_caller]
fn assert_verdict(finished: Finished, verdict: &str, detail: &str) {
    assert_eq!(finished.verdicts(), [format!("{COUNTER} {verdict}")], "{finished}");
    finished.prints(detail);
}

#[test]
fn silence_a_crash_and_a_kill_are_unknown() {
    let endings = [
        ("true", "gave no verdict"),
        ("echo oh dear >&2; exit 7", "exit status 7: oh dear"),
        ("printf 'usage: tool [-h]\\ntool: error: no such file' >&2; exit 2", "status 2: tool: error: no such file"),
        ("kill -9 $$", "signal 9"),
    ];
    for checker in CHECKERS {
        for (script, reason) in endings {
            assert_verdict(run(&counter(3), checker, script).exits(3), "unknown", reason);
        }
    }
}

#[test]
fn a_pass_from_a_process_that_then_fails_is_no_pass() {
    let passes = [
        r#"[{"cProverStatus":"success"}]"#,
        "unsat",
        "-- invariant p is true",
        "-- invariant p is true",
        "sat",
        "Property proved.",
    ];
    for (checker, pass) in CHECKERS.into_iter().zip(passes) {
        assert_verdict(run(&counter(3), checker, &format!("echo '{pass}'")).exits(0), "proved", checker);
        assert_verdict(
            run(&counter(3), checker, &format!("echo '{pass}'; exit 1")).exits(3),
            "unknown",
            "exit status 1",
        );
    }
}

#[test]
fn lines_that_only_resemble_a_pass_are_none() {
    for (checker, line) in [
        ("nusmv", "-- cannot prove the invariant p  is true or false : the induction fails"),
        ("nuxmv", "-- invariant p is unknown"),
        ("nusmv", "-- no proof or counterexample found with bound 3"),
        ("z3", "(error \"line 3: unknown constant\")\nsat"),
        ("z3", "unknown"),
        ("seahorn", "WARNING: unsat core"),
        ("abc", "Property UNDECIDED."),
        ("cbmc", "[]"),
    ] {
        run(&counter(2), checker, &format!("echo '{line}'")).exits(3).prints("\"unknown\"");
    }
}

#[test]
fn the_log_of_a_failure_is_kept_until_the_checker_works() {
    let (sandbox, log) = (Sandbox::with_model(&counter(3)), format!("out/{COUNTER}.z3.log"));
    Finished::of(&mut command(&sandbox, "z3", "echo out of cheese; exit 1", &["--output", "out"]))
        .exits(3)
        .prints(&log);
    assert!(sandbox.read(&log).contains("out of cheese"));
    Finished::of(&mut command(&sandbox, "z3", "echo sat", &["--output", "out"])).exits(0);
    assert!(!sandbox.path(&log).exists());
}

#[test]
fn a_missing_checker_is_unknown() {
    let sandbox = Sandbox::with_model(&counter(3));
    let mut command = sandbox.command(&["verify", "--format", "json", "--checker", "nuxmv", "model.sys"]);
    assert_verdict(
        Finished::of(command.env("PATH", "").env_remove("CAGEN_NUXMV")).exits(3),
        "unknown",
        "not installed",
    );
    assert_verdict(
        Finished::of(command.env("CAGEN_NUXMV", "./gone -x")).exits(3),
        "unknown",
        "CAGEN_NUXMV names `./gone`",
    );
}

#[test]
fn contradictions_fail_the_run() {
    for (limit, answer) in [(2, "sat"), (3, "unsat")] {
        run(&counter(limit), "z3", &format!("echo {answer}")).exits(4).prints("contradict");
    }
}

#[test]
fn an_objection_outweighs_a_proof() {
    let unconfirmed = "echo '-- no proof or counterexample found with bound 20'";
    for (checker, script, reason) in [("nusmv", unconfirmed, "does not confirm"), ("seahorn", "echo sat", "no trace")] {
        let sandbox = Sandbox::with_model(&counter(3));
        let finished = Finished::of(&mut command(&sandbox, checker, script, &["--checker", "builtin"]));
        assert_verdict(finished.exits(3), "unknown", reason);
    }
}

const NUXMV_TRACE: &str = "cat <<END
*** This is nuXmv 2.0.0
-- no proof or counterexample found with bound 0
-- invariant 'safe'   is false
-- as demonstrated by the following execution sequence
Trace Type: Counterexample
  -> State: 1.1 <-
    n = 0sd32_0
  -> Input: 1.2 <-
    tick = TRUE
  -> State: 1.2 <-
  -> Input: 1.3 <-
  -> State: 1.3 <-
  -> Input: 1.4 <-
  -> State: 1.4 <-
END";

#[test]
fn nuxmv_traces_are_replayed() {
    assert_verdict(run(&counter(2), "nuxmv", NUXMV_TRACE).exits(1), "violated 3", "nuxmv");
    assert_verdict(
        run(&counter(2), "nuxmv", &NUXMV_TRACE.replace("TRUE", "FALSE")).exits(4),
        "unknown",
        "does not replay",
    );
}

#[test]
fn nuxmv_falls_back_on_ic3() {
    let script = r#"if grep -q 'check_invar_ic3 -P never_failed' "$2" && grep -q INVARSPEC "$3"; then echo "-- invariant 'safe' is true"
        else echo '-- no proof or counterexample found with bound 2'; fi"#;
    assert_verdict(run(&counter(3), "nuxmv", script).exits(0), "proved", "IC3");
}

#[test]
fn seahorn_proves_only_what_unbounded_integers_can() {
    let script = r#"[ "$1 $2 $3" = "pf -m64 -DSEAHORN" ] && gcc "$3" -Wall -Werror -c "$4" && echo unsat"#;
    assert_verdict(run(&counter(3), "seahorn", script).exits(0), "proved", "Spacer");
    let wrapping = counter(3).replace("n + 1", "(int8_t)(n + 257)");
    assert_verdict(run(&wrapping, "seahorn", script).exits(3), "unknown", "arithmetic that wraps");
    let overflowing = counter(3).replace("n + 1", "n + INT_MAX - (INT_MAX - 1)");
    assert_verdict(run(&overflowing, "seahorn", script).exits(3), "unknown", "may have run-time errors");
    let filling = "echo 'WARNING: initializing DSA node due to memset()' >&2; echo unsat";
    assert_verdict(run(&counter(3), "seahorn", filling).exits(3), "unknown", "fills or copies memory");
}

#[test]
fn seahorns_violation_needs_a_trace_of_ours() {
    assert_verdict(run(&counter(2), "seahorn", "echo sat").exits(1), "violated 3", "seahorn");
    assert_verdict(run(&counter(3), "seahorn", "echo sat").exits(3), "unknown", "no trace");
}

/// Starts a child that ignores the request to end, and one in a session of its own.
const LINGERING: &str = r#"(trap '' TERM; exec sleep 600) & a=$!
    setsid sleep 600 & echo $$ $a $! > "$SANDBOX/ids.new"; mv "$SANDBOX/ids.new" "$SANDBOX/ids"; wait"#;

#[track_caller]
fn eventually(what: &str, holds: impl Fn() -> bool) {
    let held = (0..3000).any(|_| holds() || (std::thread::sleep(Duration::from_millis(10)), false).1);
    assert!(held, "never: {what}");
}

#[track_caller]
fn assert_all_ended(sandbox: &Sandbox) {
    for id in sandbox.read("ids").split_whitespace() {
        let is_gone = || std::fs::read_to_string(format!("/proc/{id}/stat")).map_or(true, |stat| stat.contains(") Z "));
        eventually("a checker's process ends", is_gone);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn no_process_survives_a_time_out() {
    let sandbox = Sandbox::with_model(&counter(3));
    let finished = Finished::of(&mut command(&sandbox, "seahorn", LINGERING, &["--timeout", "2"]));
    assert_verdict(finished.exits(3), "unknown", "SeaHorn timed out");
    assert_all_ended(&sandbox);
}

#[test]
fn a_checker_that_is_killed_leaves_no_temporary_file() {
    let sandbox = Sandbox::with_model(&counter(3));
    std::fs::create_dir(sandbox.path("tmp")).unwrap();
    let mut command = command(&sandbox, "seahorn", "mktemp && kill -KILL $$", &[]);
    assert_verdict(Finished::of(command.env("TMPDIR", sandbox.path("tmp"))).exits(3), "unknown", "signal 9");
    assert_eq!(sandbox.list("tmp"), [""; 0]);
}

#[test]
#[cfg(target_os = "linux")]
fn no_process_survives_a_signal_and_finished_verdicts_are_reported() {
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let sandbox =
            Sandbox::with_model(&(counter(3) + &counter(3).replace("Count", "Later").replace("Small", "Spec")));
        let script = format!("case $4 in *Count*) echo unsat; exit;; esac\n{LINGERING}");
        let mut command = command(&sandbox, "seahorn", &script, &["--jobs", "1"]);
        let cagen = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        eventually("the checker starts", || sandbox.path("ids").exists());
        // SAFETY: the id is that of a child that has not been waited for.
        unsafe { libc::kill(cagen.id() as libc::pid_t, signal) };
        let finished = Finished::from(cagen.wait_with_output().unwrap());
        assert_eq!(finished.verdicts(), [format!("{COUNTER} proved"), "PO_Later_fulfills_Spec unknown".to_owned()]);
        assert_all_ended(&sandbox);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn no_process_survives_a_signal_that_cannot_be_handled() {
    // A shell starts its background jobs with SIGQUIT ignored, and cagen would inherit that.
    // SAFETY: the default action runs none of our code.
    unsafe { libc::signal(libc::SIGQUIT, libc::SIG_DFL) };
    for signal in [libc::SIGQUIT, libc::SIGKILL] {
        let sandbox = Sandbox::with_model(&counter(3));
        let mut command = command(&sandbox, "seahorn", LINGERING, &[]);
        let mut cagen = command.env("TMPDIR", sandbox.path("")).spawn().unwrap();
        eventually("the checker starts", || sandbox.path("ids").exists());
        // SAFETY: the id is that of a child that has not been waited for.
        unsafe { libc::kill(cagen.id() as libc::pid_t, signal) };
        assert_eq!(cagen.wait().unwrap().code(), None);
        assert_all_ended(&sandbox);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_checker_may_have_many_threads_but_not_more_memory_than_the_limit() {
    if !crate::common::has("python3") {
        return;
    }
    let sandbox = Sandbox::with_model(&counter(3));
    let python = |code: &str| {
        let script = format!("python3 -c 'import threading, time\n{code}\nprint(\"sat\")'; exit");
        Finished::of(&mut command(&sandbox, "z3", &script, &["--memory", "200M"]))
    };
    python("for _ in range(50): threading.Thread(target=time.sleep, args=[600], daemon=True).start()").exits(0);
    let greedy = python("kept = b\"x\" * (400 << 20); time.sleep(600)");
    assert_verdict(greedy.exits(3), "unknown", "Z3 reached the memory limit");
}

#[test]
fn doctor_tells_what_is_there_and_how_to_get_the_rest() {
    let sandbox = Sandbox::new();
    sandbox.write("old cbmc.sh", "echo '5.95.1 (cbmc-5.95.1)'");
    let mut command = sandbox.command(&["doctor"]);
    let wrapper = format!("/bin/sh '{}'", sandbox.path("old cbmc.sh").display());
    command.env_clear().env("PATH", "").env("CAGEN_CBMC", wrapper).env("CAGEN_Z3", "/bin/sh -c 'exit 9'");
    let finished = Finished::of(&mut command).exits(0).prints("CBMC 5.95.1 at /bin/sh").prints("exit status 9");
    finished.prints("set CAGEN_NUXMV").prints("https://nuxmv.fbk.eu");
}
