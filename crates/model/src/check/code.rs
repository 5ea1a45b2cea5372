//! Gathers what a model says about its C: bodies, state of C types, source files and stubs.

use super::variables::{Interface, built_in_type, literal_as_name};
use super::{Checker, declared_twice};
use cagen_cfront::{Arithmetic, Body, BodyId, SourceUnit, TypedState};
use cagen_declaration::Role;
use cagen_source::{Diagnostic, Sources, Span};
use cagen_syntax::{Block, File, Group, Item, Member, Name};
use rustc_hash::FxHashSet;
use std::path::Path;

const ARITHMETIC: [&str; 5] = ["wrapping", "signed_shifts", "no_unsigned_wrap", "no_narrowing", "finite"];

/// The files after `source`. One that several included models name is still one translation unit.
pub fn source_units(files: &[File], sources: &Sources) -> Vec<SourceUnit> {
    let items = files.iter().flat_map(|file| &file.items);
    let names = items.flat_map(|item| if let Item::Sources(names) = &item.node { &names[..] } else { &[] });
    let units = names.map(|name| {
        let folder = sources.file(name.span.file).path.parent().unwrap_or(Path::new(""));
        SourceUnit { path: folder.join(&name.text), span: name.span }
    });
    let mut seen = FxHashSet::default();
    units.filter(|unit| seen.insert(unit.path.canonicalize().unwrap_or_else(|_| unit.path.clone()))).collect()
}

/// The names after `stub`, each once.
pub fn stubs(files: &[File]) -> Vec<(String, Span)> {
    let items = files.iter().flat_map(|file| &file.items);
    let names = items.flat_map(|item| if let Item::Stubs(names) = &item.node { &names[..] } else { &[] });
    let mut seen = FxHashSet::default();
    names.filter(|name| seen.insert(&name.text)).map(|name| (name.text.clone(), name.span)).collect()
}

impl<'a> Checker<'a> {
    /// Adds the reactor's C, if it has any, to `bodies`.
    pub fn body(&mut self, own: &Interface<'a>, bodies: &mut Vec<Body>) -> Option<BodyId> {
        let text =
            self.only_code(own.block, "body", |it| if let Member::Body(text) = it { Some(*text) } else { None })?;
        let init =
            self.only_code(own.block, "`init`", |it| if let Member::Init(text) = it { Some(*text) } else { None });
        bodies.push(Body {
            reactor: own.block.name.text.clone(),
            variables: own.variables.values.clone(),
            text,
            init,
            arithmetic: self.arithmetic(own.block),
            c_state: own.c_state.values.clone(),
        });
        Some(BodyId(bodies.len() - 1))
    }

    fn only_code(&mut self, block: &Block, what: &str, code: fn(&Member) -> Option<Span>) -> Option<Span> {
        let mut found = block.members.iter().filter_map(|member| Some((code(&member.node)?, member.span)));
        let (text, _) = found.next()?;
        self.errors.extend(found.next().map(|(_, at)| Diagnostic::error(at, format!("a reactor has only one {what}"))));
        Some(text)
    }

    fn arithmetic(&mut self, block: &Block) -> Arithmetic {
        let lists = block.members.iter().map(|member| &member.node);
        let words: Vec<&Name> =
            lists.flat_map(|member| if let Member::Arithmetic(words) = member { &words[..] } else { &[] }).collect();
        for word in words.iter().filter(|word| !ARITHMETIC.contains(&word.text.as_str())) {
            let error = Diagnostic::error(word.span, format!("there is no arithmetic `{}`", word.text));
            let error = error.with_help(format!("write any of `{}`", ARITHMETIC.join("`, `")));
            self.errors.push(error.suggesting(&word.text, ARITHMETIC));
        }
        let [wrapping, signed_shifts, no_unsigned_wrap, no_narrowing, finite] =
            ARITHMETIC.map(|known| words.iter().any(|word| word.text == known));
        Arithmetic { wrapping, signed_shifts, no_unsigned_wrap, no_narrowing, finite }
    }

    /// Whether to leave this type to the C front end. A name that the C cannot declare is judged
    /// here, where a misspelt type of the model gets a better message.
    pub fn is_c_type(&self, name: &str) -> bool {
        let is_standard = name.ends_with("_t") || name.contains([' ', '\t']) || matches!(name, "char" | "unsigned");
        let is_the_models = built_in_type(name).is_some() || self.globals.enums.get(name).is_some();
        let may_be_declared = || self.shared_c.contains("include") || self.shared_c.contains(name);
        !is_the_models && (is_standard || may_be_declared())
    }

    /// The types that are left to the C front end among those of ports, parameters, ghosts and functions.
    pub fn port_type_names(&self) -> Vec<(&'a str, Span)> {
        let globals = &self.globals;
        let blocks = globals.contracts.values.iter().chain(globals.reactors.values.iter().map(|reactor| &reactor.0));
        let groups = blocks.flat_map(|&block| &block.members).flat_map(|member| match &member.node {
            Member::Declaration { role: Role::Input | Role::Output, groups } | Member::Parameters { groups, .. } => {
                &groups[..]
            }
            Member::Ghost { variable, .. } => std::slice::from_ref(&**variable),
            _ => &[],
        });
        let functions = globals.functions.values.iter().copied();
        let written = groups.chain(functions.clone().flat_map(|it| &it.parameters)).map(|group| &group.ty);
        let names = written.chain(functions.map(|it| &it.result)).map(|ty| (ty.name.text.as_str(), ty.name.span));
        let is_block = |name| globals.reactors.get(name).is_some() || globals.contracts.get(name).is_some();
        let mut seen = FxHashSet::default();
        names.filter(|&(name, _)| seen.insert(name) && self.is_c_type(name) && !is_block(name)).collect()
    }

    pub fn typed_state(&mut self, group: &'a Group, into: &mut Interface<'a>) -> Option<()> {
        let ty = &group.ty.name;
        if group.initial.is_some() {
            let error = Diagnostic::error(ty.span, "state of a C type starts as zero, like a `static` variable");
            return self.report(error.with_help("give it other values in `init {= … =}`"));
        }
        if let Some(second) = group.ty.lengths.get(1) {
            let error = Diagnostic::error(second.span, "state of a C type has one dimension at most");
            return self.report(error.with_help("name the rows with a `typedef`"));
        }
        let (length, earlier) = (self.lengths(&group.ty)?.pop(), self.errors.len());
        for name in &group.names {
            self.errors.extend(literal_as_name(name));
            self.errors.extend(self.globals.constants.span(&name.text).map(|constant| declared_twice(name, constant)));
            let (type_name, type_span) = (ty.text.clone(), ty.span);
            let state = TypedState { name: name.text.clone(), span: name.span, type_name, type_span, length };
            into.c_state.declare(name, state, &mut self.errors);
        }
        (self.errors.len() == earlier).then_some(())
    }
}
