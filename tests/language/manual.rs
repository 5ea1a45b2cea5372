//! The models and commands in the manual work as printed.

use crate::common::{Finished, Sandbox, path_with_cagen, project_path};
use crate::files;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Each fenced block of one language, with its page.
fn blocks(language: &str) -> Vec<(PathBuf, String)> {
    let mut blocks = Vec::new();
    for page in files(Path::new("docs"), "md", false).into_iter().chain([project_path("README.md")]) {
        let text = std::fs::read_to_string(&page).unwrap();
        let fenced = text.split("```").skip(1).step_by(2);
        let bodies = fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
        blocks.extend(bodies.map(|body| (page.clone(), body.to_owned())));
    }
    assert!(!blocks.is_empty());
    blocks
}

#[test]
fn models_give_the_verdicts_that_they_state() {
    for (page, model) in blocks("sys") {
        let sandbox = Sandbox::with_model(&model);
        let checked = sandbox.run(&["check", "model.sys"]);
        assert_eq!(checked.status, Some(0), "{}: {checked}", page.display());
        let expected: Vec<&str> = model.lines().filter_map(|line| line.strip_prefix("// expect: ")).collect();
        if !expected.is_empty() {
            assert_eq!(sandbox.verify(&[]).verdicts(), expected, "{}", page.display());
        }
    }
}

/// The crates and libraries that one of our crates may import.
fn dependencies(name: &str) -> Vec<String> {
    let manifest = std::fs::read_to_string(project_path("crates").join(name).join("Cargo.toml")).unwrap();
    let listed = manifest.split_once("[dependencies]").unwrap().1.lines().filter(|line| !line.is_empty());
    listed.map(|line| line.split(['.', ' ']).next().unwrap().to_owned()).collect()
}

#[test]
fn a_crate_imports_only_from_those_above_it() {
    let page = std::fs::read_to_string(project_path("docs/architecture.md")).unwrap();
    let rows = page.split("\n## ").next().unwrap().lines().filter_map(|line| line.strip_prefix("| `"));
    let crates: Vec<&str> = rows.skip(1).filter_map(|row| row.split('`').next()).collect();
    assert_eq!(crates.len(), std::fs::read_dir(project_path("crates")).unwrap().count());
    for (place, name) in crates.iter().enumerate() {
        for other in dependencies(name).iter().filter_map(|it| it.strip_prefix("cagen-")) {
            assert!(crates[..place].contains(&other), "{name} imports {other}");
        }
    }
}

#[test]
fn the_kernel_is_small_and_uses_no_solver() {
    let sources = files(Path::new("crates/kernel"), "rs", true);
    let text: String = sources.into_iter().map(|it| std::fs::read_to_string(it).unwrap()).collect();
    assert!(text.lines().count() <= 2000, "the kernel has {} lines", text.lines().count());
    assert!(!text.contains("unsafe"));
    assert_eq!(dependencies("kernel"), ["cagen-ir", "rustc-hash"]);
    assert_eq!(dependencies("ir"), ["rustc-hash"]);
}

/// A command succeeds, unless it ends in a comment such as `# exits 1`.
#[test]
fn commands_exit_as_they_state() {
    let path = path_with_cagen();
    for (page, script) in blocks("sh") {
        let sandbox = Sandbox::new();
        Finished::of(Command::new("cp").arg("-r").arg(project_path("examples")).arg(sandbox.path(""))).exits(0);
        let script = script.replace("\\\n", " ");
        // A watching command never ends.
        for line in script.lines().filter(|line| line.starts_with("cagen ") && !line.contains("--watch")) {
            let mut shell = Command::new("sh");
            let finished = Finished::of(
                shell.args(["-c", line]).env("PATH", &path).current_dir(sandbox.path("")).stdin(Stdio::null()),
            );
            let stated = line.split_once("# exits ").map_or(0, |(_, status)| status.parse().unwrap());
            assert_eq!(finished.status, Some(stated), "{}: {line}: {finished}", page.display());
        }
    }
}
