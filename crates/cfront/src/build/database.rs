//! A JSON compilation database, as CMake, Meson and Bear write it. Its commands are read, and never run.

use super::command::Command;
use anyhow::Context;
use cagen_source::real_path;
use serde::Deserialize;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct CompileCommands {
    path: PathBuf,
    entries: Arc<[Entry]>,
}

#[derive(Debug, Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl CompileCommands {
    /// `path` is the file, or the folder that has `compile_commands.json`.
    pub fn read(path: &Path) -> anyhow::Result<CompileCommands> {
        let path = if path.is_dir() { path.join("compile_commands.json") } else { path.to_owned() };
        let text = std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let entries = serde_json::from_str(text.trim_start_matches('\u{feff}'));
        let mut entries: Vec<Entry> =
            entries.with_context(|| format!("{} is no compilation database", path.display()))?;
        entries.retain(|entry| entry.file.extension().is_some_and(|it| it == "c"));
        for entry in &mut entries {
            entry.directory = path.with_file_name(&entry.directory);
            entry.file = real_path(&entry.directory.join(&entry.file));
        }
        Ok(CompileCommands { path, entries: entries.into() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// For the file whose path ends so. Several commands must come to the same.
    pub(super) fn of(&self, file: &Path) -> Result<Option<Command>, String> {
        let entries = self.entries.iter().filter(|entry| entry.file.ends_with(file));
        let mut commands = entries.map(|entry| self.parse(entry)).collect::<Result<Vec<_>, _>>()?;
        if commands.iter().any(|command| *command != commands[0]) {
            return Err(format!("{self} has several different commands for {}; keep one", file.display()));
        }
        Ok(commands.pop())
    }

    pub(super) fn all(&self) -> Result<Vec<Command>, String> {
        if self.entries.is_empty() {
            return Err(format!("{self} has no command for a C file"));
        }
        self.entries.iter().map(|entry| self.parse(entry)).collect()
    }

    fn parse(&self, entry: &Entry) -> Result<Command, String> {
        let words = entry.arguments.clone().or_else(|| shlex::split(entry.command.as_ref()?));
        let command = words.ok_or("its words cannot be told apart".to_owned());
        let command = command.and_then(|words| Command::parse(&entry.file, &entry.directory, words));
        command.map_err(|why| format!("cannot follow the command for {} in {self}: {why}", entry.file.display()))
    }
}

impl fmt::Display for CompileCommands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)
    }
}
