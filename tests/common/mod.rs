//! Helpers for tests that run the binary. Use them with `#[path = "../common/mod.rs"] mod common;`.

// Each test binary uses only some of these.
#![allow(dead_code)]

use assert_cmd::assert::{Assert, OutputAssertExt};
use assert_cmd::cargo_bin;
use predicates::str::contains;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// A file of the project, such as `examples/counter/Counter.sys`.
pub fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// `cagen` with these arguments, ready to run in the project's root, without colours.
pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(cargo_bin!("cagen"));
    command.args(arguments).current_dir(project_path("")).env("NO_COLOR", "1").stdin(Stdio::null());
    command
}

/// The search path, with `cagen` first on it.
pub fn path_with_cagen() -> String {
    let binaries = cargo_bin!("cagen").parent().unwrap();
    format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap())
}

/// A test that lacks a tool is skipped, but fails in CI.
pub fn has(tool: &str) -> bool {
    let is_installed = which::which(tool).is_ok();
    if !is_installed {
        assert!(std::env::var_os("CI").is_none(), "{tool} is not installed");
        eprintln!("skipped: {tool} is not installed");
    }
    is_installed
}

/// Runs `cagen` in the project's root.
pub fn cagen(arguments: &[&str]) -> Finished {
    Finished::of(&mut command(arguments))
}

/// Runs `cagen verify --format json` on the text of a model.
pub fn verify(model: &str) -> Finished {
    Sandbox::with_model(model).verify(&[])
}

/// A temporary folder to put files in and to run `cagen` in.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(tempfile::tempdir().unwrap())
    }

    /// With the text as `model.sys`.
    pub fn with_model(text: &str) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.write("model.sys", text);
        sandbox
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> &Sandbox {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        std::fs::read_to_string(self.path(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    /// The sorted names in a folder; `""` is the sandbox itself.
    pub fn list(&self, relative: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(relative)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = command(arguments);
        command.current_dir(self.path(""));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Finished {
        Finished::of(&mut self.command(arguments))
    }

    /// Runs `cagen verify --format json OPTIONS model.sys`.
    pub fn verify(&self, options: &[&str]) -> Finished {
        self.run(&[&["verify", "--format", "json"], options, &["model.sys"]].concat())
    }
}

/// The assertions of `assert_cmd` on a process that has ended, with its output as text and as results.
pub struct Finished {
    assert: Assert,
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Assert> for Finished {
    fn from(assert: Assert) -> Finished {
        let Output { status, stdout, stderr } = assert.get_output();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        Finished { status: status.code(), stdout, stderr, assert }
    }
}

impl From<Output> for Finished {
    fn from(output: Output) -> Finished {
        output.assert().into()
    }
}

impl Finished {
    #[track_caller]
    pub fn of(command: &mut Command) -> Finished {
        command.assert().into()
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Finished {
        Finished { assert: self.assert.code(status), ..self }
    }

    /// Asserts that standard output has this text in it.
    #[track_caller]
    pub fn prints(self, text: &str) -> Finished {
        Finished { assert: self.assert.stdout(contains(text)), ..self }
    }

    /// Asserts that standard error has this text in it.
    #[track_caller]
    pub fn complains(self, text: &str) -> Finished {
        Finished { assert: self.assert.stderr(contains(text)), ..self }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self}"))
    }

    /// The JSON result for one obligation.
    #[track_caller]
    pub fn obligation(&self, name: &str) -> Value {
        let found = self.json()["obligations"].as_array().unwrap().iter().find(|it| it["name"] == name).cloned();
        found.unwrap_or_else(|| panic!("no {name} in {self}"))
    }

    /// Each obligation of the JSON result as `NAME proved` or `NAME violated 3`, in order.
    #[track_caller]
    pub fn verdicts(&self) -> Vec<String> {
        let line = |it: &Value| {
            let steps = it["steps"].as_u64().map_or_else(String::new, |steps| format!(" {steps}"));
            format!("{} {}{steps}", it["name"].as_str().unwrap(), it["verdict"].as_str().unwrap())
        };
        self.json()["obligations"].as_array().unwrap().iter().map(line).collect()
    }
}

impl std::fmt::Display for Finished {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.assert.fmt(f)
    }
}
