//! The other checkers, and how a whole process is timed.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

/// CBMC is told the length of our trace, and is not asked beyond this.
const MAX_UNWOUND_STEPS: u64 = 2000;

pub struct Peer {
    pub name: &'static str,
    pub command: Command,
    /// What its output contains when it has proved the obligation, and when it has refuted it.
    pub proof: Option<&'static str>,
    pub refutation: &'static str,
}

/// The peers for the files of an obligation in `folder`, the likeliest to be quick first.
pub fn for_obligation(folder: &Path, obligation: &str, violated_after: Option<u64>) -> Vec<Peer> {
    let peer = |name, program: &str, arguments: &[&str], proof, refutation| {
        let mut command = Command::new(program);
        // A peer that is killed would leave its temporary files behind.
        command.args(arguments).current_dir(folder).env("TMPDIR", folder);
        Peer { name, command, proof, refutation }
    };
    let file = |suffix| format!("{obligation}{suffix}");
    let abc = |name, script: &str, proof, refutation| {
        peer(name, "abc", &["-s", "-c", &format!("read {}; {script}", file(".aig"))], proof, refutation)
    };
    let smv = |name, script| peer(name, "NuSMV", &["-source", script, &file(".smv")], Some(" is true"), " is false");
    let spacer = |name, suffix| peer(name, "z3", &[&file(suffix)], Some("\nsat\n"), "\nunsat\n");
    let mut peers = Vec::new();
    if violated_after.is_some() {
        peers.push(abc("ABC sim3", "sim3 -F 200000 -W 2", None, "was asserted"));
        peers.push(abc("ABC bmc3", "bmc3", None, "was asserted"));
    }
    peers.extend(folder.join(file(".int.smt2")).exists().then(|| spacer("Spacer, integers", ".int.smt2")));
    peers.push(abc("ABC pdr", "pdr", Some("Property proved"), "was asserted"));
    peers.push(abc("ABC dprove", "dprove", Some("Networks are equivalent"), "etworks are not equivalent"));
    peers.push(spacer("Spacer, bit-vectors", ".smt2"));
    peers.push(smv("NuSMV induction", "induction.xmv"));
    peers.push(smv("NuSMV BDD", "bdd.xmv"));
    if let Some(steps) = violated_after.filter(|&steps| steps <= MAX_UNWOUND_STEPS) {
        let (bound, unwinding) = (format!("-DCAGEN_STEPS={steps}"), format!("main.0:{}", steps + 1));
        let mut arguments = vec![&bound[..], "--unwindset", &unwinding, "--unwind", "300", "--stop-on-fail"];
        let harness = file(".c");
        arguments.extend(cagen::emit::c::CBMC_OPTIONS.split_whitespace().chain([&harness[..]]));
        peers.push(peer("CBMC", "cbmc", &arguments, None, "VERIFICATION FAILED"));
    }
    peers
}

/// What a shell script in front of the peer adds to its time, if there is one.
pub fn launcher_time(command: &Command, scratch: &Path) -> Duration {
    static SHELL: OnceLock<Duration> = OnceLock::new();
    let best = |command: &mut Command| (0..50).filter_map(|_| time(command, Duration::from_secs(1), scratch)).min();
    let measure = || {
        let direct = best(&mut Command::new("/bin/true"))?.0;
        best(Command::new("/bin/sh").args(["-c", "exec /bin/true"]))?.0.checked_sub(direct)
    };
    let (program, mut start) = (which::which(command.get_program()).expect("the peer has just run"), [0; 2]);
    let is_script = File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok() && &start == b"#!";
    if is_script { *SHELL.get_or_init(|| measure().unwrap_or_default()) } else { Duration::ZERO }
}

/// The time and output of a process that ends within the limit. The output starts with a line break.
pub fn time(command: &mut Command, limit: Duration, scratch: &Path) -> Option<(Duration, String)> {
    let log = scratch.join("output");
    let output = File::create(&log).expect("the scratch folder is writable");
    command.stdin(Stdio::null()).stdout(output).stderr(Stdio::null());
    let (send_id, id) = mpsc::channel();
    let (finish, finished) = mpsc::channel::<()>();
    let elapsed = std::thread::scope(|scope| {
        scope.spawn(move || {
            if let Ok(id) = id.recv()
                && finished.recv_timeout(limit).is_err()
            {
                // SAFETY: `kill` has no preconditions, and the process is our child.
                unsafe { libc::kill(id, libc::SIGKILL) };
            }
        });
        let start = Instant::now();
        let mut child = command.spawn().unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
        send_id.send(child.id() as libc::pid_t).expect("the watchdog is waiting");
        child.wait().expect("the child was started");
        let elapsed = start.elapsed();
        _ = finish.send(());
        elapsed
    });
    let output = std::fs::read(log).expect("the output was written");
    (elapsed < limit).then(|| (elapsed, format!("\n{}", String::from_utf8_lossy(&output))))
}
