//! The original cagen took the configuration before the command: `cagen --variant sport --version v1 vvslice FILE`.

use std::ffi::OsString;

/// Moves such options to just after the command. There, `--version` with a value is `--model-version`.
pub fn move_behind_command(mut words: Vec<OsString>) -> Vec<OsString> {
    let (mut moved, mut next) = (Vec::new(), 1);
    while let Some(word) = words.get(next).and_then(|word| word.to_str()) {
        let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let name = match name {
            "--variant" | "--model-version" => name,
            "--version" => "--model-version",
            _ => break,
        };
        let Some(given) = value.map(OsString::from).or_else(|| words.get(next + 1).cloned()) else { break };
        moved.extend([name.into(), given]);
        next += if value.is_some() { 1 } else { 2 };
    }
    if let Some(command) = words.get(next).cloned() {
        words.splice(1..=next, std::iter::once(command).chain(moved));
    }
    words
}
