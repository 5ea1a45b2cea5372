//! The manual's recipes for schedulers, as they are printed there.

use crate::common::{Finished, Sandbox, has, path_with_cagen, project_path};
use crate::models::many;
use std::process::Command;

const SUMMARY: &str = "4 proved, 3 violated";

/// Runs the wrapped script at once, for each task of an array but the one in `LOST`, and logs its output and status.
const SBATCH: &str = r#"
sbatch() {
    tasks=only
    for word; do
        case $word in --array=*) tasks=$(seq $(echo "${word#*=}" | tr - ' ')) ;; esac
    done
    for task in $tasks; do
        [ "$task" = "$LOST" ] || SLURM_ARRAY_TASK_ID=$task sh -c "$word" > slurm.out 2>&1
        echo "status $?" >> slurm.out
    done
    echo 1
}
"#;

/// The fenced blocks under one heading.
fn recipes(heading: &str) -> Vec<String> {
    let page = std::fs::read_to_string(project_path("docs/scaling.md")).unwrap();
    let section = page.split("\n### ").find(|section| section.starts_with(heading)).unwrap();
    section.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap().1.to_owned()).collect()
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("Model.sys", many());
    sandbox
}

fn shell(sandbox: &Sandbox, options: &str, script: &str) -> Finished {
    let mut shell = Command::new("sh");
    shell.args([options, script]).current_dir(sandbox.path("")).env("PATH", path_with_cagen()).env("NO_COLOR", "1");
    Finished::of(shell.env("PARALLEL_HOME", sandbox.path("")))
}

#[test]
fn gnu_parallel() {
    if !has("parallel") {
        return;
    }
    let (sandbox, recipes) = (sandbox(), recipes("GNU parallel"));
    let [by_name, by_shard] = &recipes[..] else { panic!("{recipes:?}") };
    shell(&sandbox, "-c", by_shard).exits(1).prints(SUMMARY);
    shell(&sandbox, "-c", &by_name.replace("verify", "verify -o out")).exits(1).prints(SUMMARY);
    sandbox.run(&["verify", "-o", "whole", "Model.sys"]).exits(1);
    assert_eq!(sandbox.list("out"), sandbox.list("whole"));
}

#[test]
fn a_slurm_array() {
    for (lost, said, status) in [(0, SUMMARY, 1), (2, "a part is missing", 2)] {
        let sandbox = sandbox();
        shell(&sandbox, "-c", &format!("LOST={lost} {SBATCH} {}", recipes("A Slurm array")[0])).exits(0);
        let log = sandbox.read("slurm.out");
        assert!(log.contains(said) && log.ends_with(&format!("status {status}\n")), "{log}");
    }
}

#[test]
fn a_ci_matrix() {
    let workflow = &recipes("A CI matrix")[0];
    let values = |key| workflow.lines().filter_map(move |line| line.trim_start_matches([' ', '-']).strip_prefix(key));
    let value = |key| values(key).next().unwrap();
    let shards: Vec<&str> = value("shard: ").trim_matches(['[', ']']).split(", ").collect();
    for (lost, said, status) in [(0, SUMMARY, 1), (1, "1 error", 2)] {
        // Each job has a machine of its own, and an artifact is downloaded into a folder of its name.
        let reporter = Sandbox::new();
        for shard in &shards[lost..] {
            let [script, name, path] =
                ["run: ", "name: ", "path: "].map(|key| value(key).replace("${{ matrix.shard }}", shard));
            let worker = sandbox();
            shell(&worker, "-ec", &script).exits(0);
            reporter.write(&format!("{name}/{path}"), worker.read(&path));
        }
        shell(&reporter, "-ec", values("run: ").nth(1).unwrap()).exits(status).prints(said);
    }
}
