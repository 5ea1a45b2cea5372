//! What the user's build gives each translation unit: folders, macros and the target.

mod command;
mod database;

pub use database::CompileCommands;

use super::{SourceUnit, Target};
use cagen_source::{Sources, Span, real_path};
use command::Command;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// How C is read.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub include_dirs: Vec<PathBuf>,
    /// Each as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// If there are any, they take the place of the model's.
    pub targets: Vec<Target>,
    pub commands: Option<CompileCommands>,
}

/// The preprocessor's options for one translation unit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flags {
    /// `-iquote`, `-I`, `-isystem` and `-idirafter`.
    pub quote_dirs: Vec<PathBuf>,
    pub include_dirs: Vec<PathBuf>,
    pub system_dirs: Vec<PathBuf>,
    pub last_dirs: Vec<PathBuf>,
    /// A compile command's `-D` and `-U`: a name with its parameters, and its replacement.
    pub macros: BTreeMap<String, Option<String>>,
    /// The macros on which the commands for this unit disagree.
    pub disputed: Vec<String>,
    /// Our own `-D`, which comes after those.
    pub defines: Vec<String>,
    /// Each `-include`, with the folder where its search starts.
    pub forced: Vec<(PathBuf, String)>,
}

/// The compile commands that bear on one model.
pub struct Build<'a> {
    options: &'a Options,
    /// For each source.
    units: Vec<Option<Command>>,
    /// Of the `.c` files that the shared code includes; of all files if the model names none.
    others: Vec<Command>,
}

impl Options {
    /// Fails on a source without a command, and on a command that we cannot follow.
    pub fn build(&self, units: &[SourceUnit], shared: &[Span], sources: &Sources) -> Result<Build<'_>, String> {
        let Some(commands) = &self.commands else {
            return Ok(Build { options: self, units: vec![None; units.len()], others: Vec::new() });
        };
        let of_unit = |unit: &SourceUnit| match commands.of(&real_path(&unit.path))? {
            None if unit.path.exists() => Err(format!("{commands} has no command for {}", unit.path.display())),
            command => Ok(command),
        };
        let units = units.iter().map(of_unit).collect::<Result<Vec<_>, _>>()?;
        let mut others = Vec::new();
        for &block in shared {
            let folder = sources.file(block.file).path.parent().unwrap_or(Path::new(""));
            for name in sources.text(block).lines().filter_map(included_c_file) {
                let folders = [folder].into_iter().chain(self.include_dirs.iter().map(PathBuf::as_path));
                let found = folders.map(|folder| folder.join(name)).find(|path| path.is_file());
                others.extend(commands.of(&found.map_or(name.into(), |path| real_path(&path)))?);
            }
        }
        if units.is_empty() && others.is_empty() {
            others = commands.all()?;
        }
        Ok(Build { options: self, units, others })
    }
}

fn included_c_file(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    rest.split(['"', '<', '>']).nth(1).filter(|name| name.ends_with(".c"))
}

impl Build<'_> {
    fn commands(&self) -> impl Iterator<Item = &Command> {
        self.units.iter().flatten().chain(&self.others)
    }

    /// The `named` targets as the commands change them; if none is named, the one that the commands compile for.
    pub fn targets(&self, mut named: Vec<Target>) -> Result<Vec<Target>, String> {
        if let (Some(first), true) = (self.commands().next(), named.is_empty()) {
            named.push(first.target()?);
        }
        named.iter().map(|target| self.common_target(target)).collect()
    }

    /// Where the commands differ in dialect, it promises the least.
    fn common_target(&self, target: &Target) -> Result<Target, String> {
        let Some(first) = self.commands().next() else { return Ok(target.clone()) };
        let mut common = first.apply(target)?;
        for command in self.commands().filter(|it| it.options != first.options) {
            let other = command.apply(target)?;
            if other.model != common.model {
                let [first, other] = [first, command].map(|it| it.file.display());
                return Err(format!("{first} and {other} are compiled with different data models"));
            }
            common.dialect.wrapping &= other.dialect.wrapping;
            common.dialect.strict_aliasing |= other.dialect.strict_aliasing;
            common.dialect.may_fuse |= other.dialect.may_fuse;
            common.dialect.fast_math |= other.dialect.fast_math;
        }
        Ok(common)
    }

    pub fn for_source(&self, index: usize, target: &Target) -> Result<(Flags, Target), String> {
        let command = self.units[index].as_ref();
        Ok((self.flags(command.into_iter()), command.map_or(Ok(target.clone()), |it| it.apply(target))?))
    }

    /// The model's C includes the sources' headers, so it must read them as they do.
    pub fn for_model(&self) -> Flags {
        self.flags(self.commands())
    }

    fn flags<'a>(&self, commands: impl Iterator<Item = &'a Command>) -> Flags {
        let Options { include_dirs, defines, .. } = self.options.clone();
        let mut all = Flags { include_dirs, defines, ..Flags::default() };
        let commands: Vec<&Flags> = commands.map(|command| &command.flags).collect();
        for &flags in &commands {
            add_new(&mut all.quote_dirs, &flags.quote_dirs);
            add_new(&mut all.include_dirs, &flags.include_dirs);
            add_new(&mut all.system_dirs, &flags.system_dirs);
            add_new(&mut all.last_dirs, &flags.last_dirs);
            add_new(&mut all.forced, &flags.forced);
            all.macros.extend(flags.macros.clone());
        }
        let is_agreed = |name: &String, value: &_| commands.iter().all(|flags| flags.macros.get(name) == Some(value));
        let (agreed, disputed): (_, BTreeMap<_, _>) =
            all.macros.into_iter().partition(|(name, it)| is_agreed(name, it));
        let disputed = disputed.keys().filter_map(|name| name.split('(').next()).map(str::to_owned).collect();
        Flags { macros: agreed, disputed, ..all }
    }
}

fn add_new<T: Clone + PartialEq>(list: &mut Vec<T>, items: &[T]) {
    for item in items {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}
