//! A command line of gcc or clang.

use super::Flags;
use crate::Target;
use crate::target::bears_on_target;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};

/// Programs that run the compiler which follows them.
const LAUNCHERS: [&str; 4] = ["ccache", "sccache", "distcc", "icecc"];
/// Each has an operand, joined to it or as the next word.
const WITH_OPERAND: [&str; 9] = ["-I", "-D", "-U", "-iquote", "-isystem", "-idirafter", "-include", "-imacros", "-x"];
/// Other names of those. The operand follows a `=` or is the next word.
const LONG: [(&str, &str); 8] = [
    ("--include-directory", "-I"),
    ("--include-directory-after", "-idirafter"),
    ("--define-macro", "-D"),
    ("--undefine-macro", "-U"),
    ("--include", "-include"),
    ("--imacros", "-imacros"),
    ("--language", "-x"),
    ("--output", "-o"),
];
/// gcc takes most other words with `--` for `-f` options.
const HARMLESS_LONG: &str = "all-warnings compile coverage debug extra-warnings gcc-toolchain no-warnings param pedantic \
    pedantic-errors pipe save-temps specs sysroot verbose";
/// The next word is the operand, and neither matters.
const SKIPPED: [&str; 14] = [
    "--specs",
    "--serialize-diagnostics",
    "-o",
    "-MF",
    "-MT",
    "-MQ",
    "-Xassembler",
    "-Xlinker",
    "-mllvm",
    "--param",
    "-T",
    "-L",
    "--sysroot",
    "-isysroot",
];
const UNSUPPORTED: [&str; 8] =
    ["-I-", "-iprefix", "-iwithprefix", "-Xpreprocessor", "-Xclang", "-trigraphs", "-undef", "-traditional"];
const MAX_RESPONSE_FILES: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub file: PathBuf,
    /// Without its folder.
    compiler: String,
    pub flags: Flags,
    /// Those that bear on the target.
    pub options: Vec<String>,
}

impl Command {
    pub fn parse(file: &Path, directory: &Path, words: Vec<String>) -> Result<Command, String> {
        let name = |program: &String| program.rsplit(['/', '\\']).next().unwrap_or_default().replace(".exe", "");
        let mut words: VecDeque<_> =
            words.into_iter().skip_while(|it| LAUNCHERS.contains(&name(it).as_str())).collect();
        let compiler = name(&words.pop_front().ok_or("it is empty")?);
        let is_gnu = compiler == "cc" || compiler.contains("gcc") || compiler.contains("clang");
        let (mut flags, mut options, mut response_files) = (Flags::default(), Vec::new(), 0);
        while let Some(word) = words.pop_front() {
            let mut inserted = Vec::new();
            let (head, value) = word.split_once('=').map_or((word.as_str(), None), |(head, it)| (head, Some(it)));
            if let Some(name) = word.strip_prefix('@') {
                response_files += 1;
                let text = std::fs::read_to_string(directory.join(name)).map_err(|why| format!("{name}: {why}"))?;
                let split = shlex::split(&text).filter(|_| response_files <= MAX_RESPONSE_FILES);
                inserted = split.ok_or(format!("the words of {name} cannot be told apart"))?;
            } else if let Some(list) = word.strip_prefix("-Wp,") {
                inserted = list.split(',').map(str::to_owned).collect();
            } else if let Some(&(_, short)) = LONG.iter().find(|(long, _)| *long == head) {
                inserted = std::iter::once(short).chain(value).map(str::to_owned).collect();
            } else if word == "-pthread" {
                inserted.push("-D_REENTRANT".into());
            } else if UNSUPPORTED.iter().any(|it| word.starts_with(it)) {
                return Err(format!("`{word}` is not supported"));
            } else if SKIPPED.contains(&word.as_str()) {
                words.pop_front();
            } else if word == "-target" {
                options.extend(words.pop_front().map(|triple| format!("--target={triple}")));
            } else if let Some((option, joined)) =
                WITH_OPERAND.iter().find_map(|&it| Some((it, word.strip_prefix(it)?)))
            {
                let operand = if joined.is_empty() { words.pop_front() } else { Some(joined.to_owned()) };
                flags.add(option, operand.ok_or(format!("nothing follows `{option}`"))?, directory)?;
            } else if bears_on_target(&word) {
                options.push(word);
            } else if is_gnu
                && head.strip_prefix("--").is_some_and(|name| !HARMLESS_LONG.split(' ').any(|it| it == name))
            {
                return Err(format!("`{word}` is not supported"));
            }
            inserted.into_iter().rev().for_each(|word| words.push_front(word));
        }
        Ok(Command { file: file.to_owned(), compiler, flags, options })
    }

    /// The built-in target that the name of the compiler stands for.
    fn family(&self) -> Option<&'static str> {
        let name = self.compiler.trim_end_matches(|it: char| it.is_ascii_digit() || matches!(it, '.' | '-'));
        let is_on_x86_linux = cfg!(all(target_arch = "x86_64", target_os = "linux"));
        let has_triple = self.options.iter().any(|option| option.starts_with("--target="));
        match name {
            "cc" | "gcc" | "clang" => (is_on_x86_linux && !has_triple).then_some("x86_64-linux"),
            _ => Target::family_of(name.strip_suffix("-gcc")?),
        }
    }

    pub fn target(&self) -> Result<Target, String> {
        self.family().and_then(Target::named).ok_or_else(|| {
            let (file, compiler) = (self.file.display(), &self.compiler);
            format!(
                "{file} is compiled with `{compiler}`, whose target is not known; name it with `--cc` or `--target`"
            )
        })
    }

    /// Options for the processor of another target are left out.
    pub fn apply(&self, target: &Target) -> Result<Target, String> {
        let architecture = |name: &'static str| name.replace("i386", "x86_64").chars().take(3).collect::<String>();
        let is_foreign = self.family().is_some_and(|family| architecture(family) != architecture(target.family()));
        let options: Vec<_> = self.options.iter().filter(|it| !(is_foreign && it.starts_with("-m"))).cloned().collect();
        target
            .with_options(&options)
            .map_err(|why| format!("cannot follow the command for {}: {why:#}", self.file.display()))
    }
}

impl Flags {
    fn add(&mut self, option: &str, operand: String, directory: &Path) -> Result<(), String> {
        match option {
            "-I" => self.include_dirs.push(directory.join(operand)),
            "-iquote" => self.quote_dirs.push(directory.join(operand)),
            "-isystem" => self.system_dirs.push(directory.join(operand)),
            "-idirafter" => self.last_dirs.push(directory.join(operand)),
            "-include" | "-imacros" => self.forced.push((directory.to_owned(), operand)),
            "-D" | "-U" => {
                let (name, value) = operand.split_once('=').unwrap_or((&operand, "1"));
                self.macros.retain(|known, _| known.split('(').next() != name.split('(').next());
                self.macros.insert(name.to_owned(), (option == "-D").then(|| value.to_owned()));
            }
            _ if matches!(operand.as_str(), "c" | "none") => {}
            _ => return Err(format!("it compiles {operand}, not C")),
        }
        Ok(())
    }
}
