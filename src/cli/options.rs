//! The options that several commands share.

use super::watch::Watched;
use super::{Refusal, watchdog};
use cagen_cfront::{CompileCommands, Target};
use cagen_engine::Memory;
use cagen_model::{Model, ReactorId, Selection};
use cagen_obligation::Scope;
use cagen_report::terminal;
use cagen_runner::{Budget, Part, Shard};
use cagen_source::{Diagnostic, Sources};
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueHint};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

#[derive(Args, Default)]
#[command(next_help_heading = "C code")]
pub struct CodeOptions {
    /// Look for `#include` files in DIR too
    #[arg(short = 'I', value_name = "DIR", value_hint = ValueHint::DirPath)]
    include_dirs: Vec<PathBuf>,
    /// Define a C macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Verify for this chip, in place of the model's targets [default: x86_64-linux and arm-none-eabi]
    #[arg(long = "target", value_name = "NAME", value_parser = PossibleValuesParser::new(Target::names()))]
    targets: Vec<String>,
    /// Take each C file's folders, macros and options from this compilation database
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    compile_commands: Option<PathBuf>,
    /// Ask this gcc or clang for its target, macros and headers, as in 'arm-none-eabi-gcc -mcpu=cortex-m4'
    #[arg(long, value_name = "COMMAND", conflicts_with = "targets", value_hint = ValueHint::CommandString)]
    cc: Option<String>,
    #[arg(skip)]
    asked: OnceLock<Target>,
    /// The files that were read, for `--watch`.
    #[arg(skip)]
    pub read: Watched,
}

impl CodeOptions {
    pub fn options(&self) -> Result<cagen_cfront::Options, Refusal> {
        if let (Some(command), None) = (&self.cc, self.asked.get()) {
            let _ = self.asked.set(Target::of_compiler(command)?);
        }
        let named = self.targets.iter().filter_map(|name| Target::named(name));
        let commands = self.compile_commands.as_deref().map(CompileCommands::read).transpose()?;
        self.read.add_paths(commands.iter().map(|commands| commands.path().to_owned()));
        Ok(cagen_cfront::Options {
            include_dirs: self.include_dirs.clone(),
            defines: self.defines.clone(),
            targets: named.chain(self.asked.get().cloned()).collect(),
            commands,
        })
    }

    /// As they would be given again. A model can name its targets itself.
    pub fn words(&self, with_targets: bool) -> Vec<String> {
        let text = |path: &PathBuf| path.to_string_lossy().into_owned();
        let options: [(&str, Vec<String>); 5] = [
            ("-I", self.include_dirs.iter().map(text).collect()),
            ("-D", self.defines.clone()),
            ("--target", self.targets.iter().filter(|_| with_targets).cloned().collect()),
            ("--compile-commands", self.compile_commands.iter().map(text).collect()),
            ("--cc", self.cc.iter().cloned().collect()),
        ];
        let pairs =
            options.into_iter().flat_map(|(option, values)| values.into_iter().map(|it| [option.to_owned(), it]));
        pairs.flatten().collect()
    }

    pub fn load(&self, file: &Path) -> Result<Model, Refusal> {
        self.load_with(file, &self.options()?)
    }

    /// For a command that needs the `options` too, which may have taken a large compilation database to read.
    pub fn load_with(&self, file: &Path, options: &cagen_cfront::Options) -> Result<Model, Refusal> {
        let loaded = cagen_model::load(file, options);
        match &loaded {
            Ok(model) => model.each_target().for_each(|model| self.read.add(&model.sources)),
            Err(rejected) => self.read.add(&rejected.sources),
        }
        Ok(loaded?)
    }

    /// Each file is a model of its own. The errors of all are reported together, each once.
    pub fn load_all(&self, files: &[PathBuf], options: &cagen_cfront::Options) -> Result<Vec<Model>, Refusal> {
        let (mut models, mut errors) = (Vec::new(), Vec::new());
        for file in files {
            match self.load_with(file, options) {
                Ok(model) => models.push(model),
                Err(Refusal::Errors(found)) => errors.extend(found),
                Err(fault) => return Err(fault),
            }
        }
        cagen_report::remove_repeats(&mut errors);
        if models.len() == files.len() { Ok(models) } else { Err(Refusal::Errors(errors)) }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Configuration")]
pub struct VariantOptions {
    /// Select a variant; repeat it for each family
    #[arg(long = "variant", value_name = "NAME", value_delimiter = ',')]
    variants: Vec<String>,
    /// Select a version of the model, such as v1.2
    #[arg(long, value_name = "VERSION")]
    model_version: Option<String>,
}

impl VariantOptions {
    pub fn selection(&self) -> Selection {
        Selection { variants: self.variants.clone(), version: self.model_version.clone() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Obligations")]
pub struct ObligationOptions {
    /// Only the obligations with this name or part of a name; `*` and `?` are wildcards; repeatable
    #[arg(long, value_name = "PATTERN")]
    only: Vec<String>,
    /// Only the I-th of N equal parts, with I from 1 to N
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Verify composed reactors on the bodies of their instances instead of on their contracts
    #[arg(long)]
    monolithic: bool,
    #[command(flatten)]
    variants: VariantOptions,
}

impl ObligationOptions {
    pub fn scope(&self) -> Scope {
        Scope { selection: self.variants.selection(), monolithic: self.monolithic }
    }

    pub fn part(&self) -> Part {
        Part { only: self.only.clone(), shard: self.shard }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitOptions {
    /// How many checks to run at once [default: one for each processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The time for each checker on each obligation or contract
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
    timeout: Duration,
    /// The memory for the whole run, such as 512M or 4G [default: two thirds of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    memory: Option<u64>,
}

impl LimitOptions {
    /// The memory limit holds for the whole process from now on.
    pub fn budget(&self, cancelled: Arc<AtomicBool>) -> Budget {
        self.memory.into_iter().for_each(watchdog::limit_memory);
        let memory = self.memory.map_or(Memory::Asked(cagen_os::default_memory), Memory::Bytes);
        Budget { jobs: self.jobs.map(usize::from), timeout: self.timeout, memory, cancelled }
    }
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds =
        text.parse().ok().filter(|&seconds: &f64| seconds > 0.0).ok_or("write a number of seconds above 0")?;
    Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

/// A number of bytes, from `512M`, `4G`, `1.5GiB` or a bare number of megabytes.
fn parse_memory(text: &str) -> Result<u64, &'static str> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let shift = match unit.to_ascii_uppercase().as_str() {
        "K" | "KB" | "KIB" => Some(10),
        "" | "M" | "MB" | "MIB" => Some(20),
        "G" | "GB" | "GIB" => Some(30),
        "T" | "TB" | "TIB" => Some(40),
        _ => None,
    };
    let bytes = number.trim().parse::<f64>().ok().zip(shift).map(|(number, shift)| number * (1u64 << shift) as f64);
    bytes.filter(|&bytes| bytes >= 1.0).map(|bytes| bytes as u64).ok_or("write a size such as 512M or 4G")
}

pub fn find_reactor(model: &Model, wanted: &str) -> Result<ReactorId, Refusal> {
    let names: Vec<_> = model.reactors.iter().map(|reactor| reactor.name.as_str()).collect();
    find_named(wanted, &names, "reactor").map(ReactorId)
}

/// The index of the `wanted` name among the `known` ones, which are each a `noun`.
pub fn find_named(wanted: &str, known: &[&str], noun: &str) -> Result<usize, Refusal> {
    known.iter().position(|&name| name == wanted).ok_or_else(|| {
        let names = terminal::list(known.iter().map(|name| format!("`{name}`")));
        let error = Diagnostic::unlocated(format!("the model has no {noun} `{wanted}`"));
        let error = if known.is_empty() { error } else { error.with_help(format!("it has {names}")) };
        Refusal::located(&error.suggesting(wanted, known.iter().copied()), &Sources::default())
    })
}
