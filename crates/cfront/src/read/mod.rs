//! From C text to a syntax tree for each translation unit.

mod annotations;
mod conditional;
mod declarations;
mod dependence;
mod directive;
mod evaluate;
mod files;
mod headers;
mod lines;
mod literals;
mod model;
mod pasting;
mod positions;
mod prelude;
mod preprocess;
mod shape;
mod syntax;

pub use annotations::{IMPLIES, MARK};
pub use declarations::{declarations, option_definition};
pub use dependence::Aspect;
pub use headers::STANDARD_HEADERS;
pub use preprocess::BUILD_TIME;
pub use syntax::{Syntax, parse_macro};

use super::target::Dialect;
use super::{Code, Flags, Include, Options, SourceUnit, Target};
use cagen_source::{Diagnostic, FileId, Sources, Span};
use files::{Found, HeaderName, Shelf};
use positions::Author;
use preprocess::{Findings, Preprocessor};
use rucc_lex::PpToken;
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};

pub struct Reading {
    /// Of the model's own C, or else the errors in all units.
    pub syntax: Result<Syntax, Vec<Diagnostic>>,
    /// For each of [`Code::units`], unless there are errors.
    pub units: Vec<Syntax>,
    /// The model's, then one for each of [`Code::units`].
    pub translations: Vec<Translation>,
    pub body_macros: Vec<Vec<String>>,
    /// Each is a reason why any of the code may mean something else in the user's build.
    pub obstacles: Vec<(Span, String)>,
    /// A missing header is among the obstacles, so what looks like an error may be valid C.
    pub lacks_header: bool,
    /// An `#error` is among the errors.
    pub refuses_target: bool,
}

/// How a translation unit was preprocessed: what it takes to make a compiler read the same.
#[derive(Clone, Debug, Default)]
pub struct Translation {
    /// Absent for the model's own C.
    pub file: Option<FileId>,
    /// Absent only if reading failed.
    pub dialect: Option<Dialect>,
    /// The `#define` and `#undef` lines that come first, as for `-D` and `-U`.
    pub preamble: Vec<String>,
    /// The user's files that `-include` reads after those.
    pub forced: Vec<FileId>,
    pub includes: Vec<Include>,
    /// The `#include` lines of users' files that opened nothing, at least once, because of an include guard.
    pub idle_includes: Vec<Span>,
    /// Whole lines to insert at these places. They keep the prelude out of the code's way.
    pub patches: BTreeMap<Span, String>,
    /// By their directives.
    pub branches: BTreeMap<Span, Branch>,
    pub aspects: BTreeSet<Aspect>,
    /// The integer macros of the compiler and the library that the code uses.
    pub constants: BTreeMap<String, i128>,
}

/// A condition that depends on an undefined name, or on a macro of the compiler or the library.
#[derive(Clone, Debug)]
pub struct Branch {
    /// Just before the `#if` that opens its group.
    pub group: Span,
    /// As it would follow `#if`.
    pub condition: String,
    /// Absent if its file is read several times, with different results.
    pub holds: Option<bool>,
    /// When it was first read.
    pub undefined: Vec<String>,
}

pub fn read(sources: &mut Sources, code: &Code, options: &Options, target: &Target) -> Reading {
    read_units(sources, code, options, target).unwrap_or_else(|why| Reading {
        syntax: Err(vec![Diagnostic::unlocated(why)]),
        units: Vec::new(),
        translations: vec![Translation::default()],
        body_macros: Vec::new(),
        obstacles: Vec::new(),
        lacks_header: false,
        refuses_target: false,
    })
}

/// Fails if the compile commands cannot be followed.
fn read_units(sources: &mut Sources, code: &Code, options: &Options, target: &Target) -> Result<Reading, String> {
    let mut findings = Findings::default();
    let (mut units, mut translations) = (Vec::new(), Vec::new());
    let build = options.build(code.units, code.shared, sources)?;
    for (index, unit) in code.units.iter().enumerate() {
        let (flags, target) = build.for_source(index, target)?;
        let (syntax, translation) = Preprocessor::new(sources, &mut findings, &target, &flags).source(unit, &flags);
        units.extend(syntax);
        translations.push(translation);
    }
    let flags = build.for_model();
    let preprocessor = Preprocessor::new(sources, &mut findings, target, &flags);
    let (syntax, translation, body_macros) = model::read(preprocessor, code, &flags);
    translations.insert(0, translation);
    let Findings { errors, mut obstacles, lacks_header, refuses_target } = findings;
    let mut seen = FxHashSet::default();
    obstacles.retain(|(_, reason)| seen.insert(reason.clone()));
    Ok(Reading {
        syntax: syntax.ok_or(errors),
        units,
        translations,
        body_macros,
        obstacles,
        lacks_header,
        refuses_target,
    })
}

impl Preprocessor<'_> {
    fn source(mut self, unit: &SourceUnit, flags: &Flags) -> (Option<Syntax>, Translation) {
        self.output = self.apply(flags, unit.span);
        self.translation.file = self.enter(Found::new(&unit.path, Shelf::User), unit.span, Author::File);
        let (text, mut tokens) = (std::mem::take(&mut self.output), Vec::new());
        self.append(&mut tokens, &text, 0);
        self.parse(tokens)
    }

    /// Carries out `-D`, `-U` and `-include`, and returns the tokens of the included files.
    fn apply(&mut self, flags: &Flags, cause: Span) -> Vec<PpToken> {
        for (name, value) in &flags.macros {
            let line = value.as_ref().map_or(format!("#undef {name}"), |value| format!("#define {name} {value}"));
            self.preamble(line, Author::Generator, name);
        }
        flags.defines.iter().for_each(|define| self.preamble(option_definition(define), Author::Option, define));
        for (directory, name) in &flags.forced {
            let header = HeaderName { name: name.clone(), is_angled: false, is_next: false };
            match self.folders.find(&header, &Found::new(&directory.join("-"), Shelf::User)) {
                Some(found) if matches!(found.shelf, Shelf::User | Shelf::Quoted) => {
                    let file = self.enter(found, cause, Author::File);
                    self.translation.forced.extend(file);
                }
                Some(found) => {
                    self.enter(found, cause, Author::File);
                    self.translation.preamble.push(format!("#include <{name}>"));
                }
                None => self.findings.errors.push(Diagnostic::error(cause, format!("cannot find `-include {name}`"))),
            }
        }
        std::mem::take(&mut self.output)
    }

    fn preamble(&mut self, line: String, author: Author, option: &str) {
        let errors = self.findings.errors.len();
        let tokens =
            if line.contains(['\n', '\r']) { None } else { Some(self.generated(&line, author, Span::default())) };
        if self.findings.errors.drain(errors..).count() > 0 || tokens.is_none_or(|tokens| !tokens.is_empty()) {
            self.findings.errors.push(Diagnostic::unlocated(format!("`-D {option}` does not define a macro")));
        }
        self.translation.preamble.push(line);
    }
}
