//! From syntax trees to a model. A check that fails records its error and yields `None`; whatever depends on it is
//! then skipped in silence, so that each mistake is reported once and independent ones together.

mod aggregate;
mod binding;
mod calls;
mod code;
mod contract;
mod counters;
mod cycle;
mod expression;
mod float;
mod ghosts;
mod globals;
mod guard;
mod hierarchy;
mod network;
mod operators;
mod parameters;
mod reactor;
mod reads;
mod sharing;
mod temporal;
mod variables;

pub use calls::BUILT_IN_FUNCTIONS;
pub use variables::TYPE_NAMES;

pub(super) use code::source_units;

use super::targets::Unfit;
use super::{Model, Rejected};
use cagen_cfront::{Program, Target};
use cagen_declaration::Type;
use cagen_source::{Diagnostic, Sources, Span};
use cagen_syntax::{File, Name};
use globals::{Globals, MAX_EXPANDED_NODES};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

pub(super) fn model(
    mut sources: Sources,
    files: &[File],
    options: &cagen_cfront::Options,
    target: &Target,
    mut errors: Vec<Diagnostic>,
) -> Result<Model, Unfit> {
    if files.iter().any(|file| file.is_beyond_checking) {
        return Err(Unfit { rejected: Rejected { sources, errors }, is_refused: false });
    }
    let mut checker = Checker::new(files, &sources, target);
    let (units, stubs) = (code::source_units(files, &sources), code::stubs(files));
    let constants = checker.constants();
    let (enums, shared) = (checker.globals.enums.values.clone(), checker.globals.shared.clone());
    let (contract_blocks, reactor_blocks) =
        (checker.globals.contracts.values.clone(), checker.globals.reactors.values.clone());

    let code = cagen_cfront::Code {
        constants: &constants,
        enums: &enums,
        shared: &shared,
        bodies: &[],
        units: &units,
        stubs: &stubs,
    };
    let names = checker.port_type_names();
    if !names.is_empty() {
        // The C files are read again with the bodies, and must join the sources only once.
        let mut with_c = sources.clone();
        match cagen_cfront::port_types(&mut with_c, &code, &names, options, target) {
            Ok(types) => {
                for ((name, _), ty) in names.into_iter().zip(types) {
                    let ty = ty.map_err(|error| checker.errors.push(error)).ok();
                    checker.c_types.insert(name.to_owned(), ty);
                }
            }
            Err(rejection) => {
                errors.extend(checker.errors.into_iter().chain(rejection.errors));
                return Err(Unfit {
                    rejected: Rejected { sources: with_c, errors },
                    is_refused: rejection.refuses_target,
                });
            }
        }
    }

    let reactor_ports: Vec<_> = reactor_blocks.iter().map(|&(block, _)| checker.reactor_interface(block)).collect();
    let mut bodies = Vec::new();
    let body_ids: Vec<_> = reactor_ports.iter().map(|ports| checker.body(ports.as_ref()?, &mut bodies)).collect();
    let code = cagen_cfront::Code { bodies: &bodies, ..code };
    let mut is_refused = false;
    match Program::parse(&mut sources, &code, options, target) {
        Ok(program) => checker.program = Some(program),
        Err(rejection) => {
            checker.errors.extend(rejection.errors);
            (checker.has_bad_c, is_refused) = (true, rejection.refuses_target);
        }
    }

    checker.check_functions();
    let contract_ports: Vec<_> = contract_blocks.iter().map(|block| checker.contract_interface(block)).collect();
    let interfaces = variables::Interfaces { contracts: &contract_ports, reactors: &reactor_ports };
    let contracts: Vec<_> = contract_ports.iter().map(|own| checker.contract(own.as_ref()?, interfaces)).collect();
    let reactors = reactor_ports.iter().zip(reactor_blocks).zip(body_ids);
    let reactors =
        reactors.map(|((own, (_, external)), body)| checker.reactor(own.as_ref()?, external, body, interfaces));
    let reactors = all(reactors);
    if let Some(reactors) = &reactors {
        let mut found = hierarchy::errors(reactors, &contracts);
        if let Some(program) = checker.program.as_ref().filter(|_| found.is_empty()) {
            found = sharing::errors(reactors, program);
        }
        checker.errors.append(&mut found);
    }

    errors.append(&mut checker.errors);
    let families = std::mem::take(&mut checker.globals.families);
    match (all(contracts), reactors, checker.program) {
        (Some(contracts), Some(reactors), Some(program)) if errors.is_empty() => Ok(Model {
            target: target.clone(),
            others: Vec::new(),
            left_out: Vec::new(),
            names_targets: false,
            sources,
            files: Vec::new(),
            constants,
            enums,
            c_types: checker.c_types.into_iter().filter_map(|(name, ty)| Some((name, ty?))).collect(),
            families,
            contracts,
            reactors,
            shared,
            bodies,
            units,
            stubs,
            program,
            c_constants: checker.c_constants,
        }),
        _ => Err(Unfit { rejected: Rejected { sources, errors }, is_refused }),
    }
}

struct Checker<'a> {
    globals: Globals<'a>,
    errors: Vec<Diagnostic>,
    program: Option<Program>,
    /// The format of variables of the type `double`, which is the target's.
    double: cagen_ir::Format,
    c_constants: BTreeMap<String, (i128, Span)>,
    /// The C types of ports, by name; absent for one that no port can have.
    c_types: FxHashMap<String, Option<Type>>,
    shared_c: String,
    /// Then any name that stands in the shared C may be a constant.
    has_bad_c: bool,
    /// How many more expression nodes may be lowered; quantifiers and functions multiply them.
    fuel: usize,
    /// How deeply lowering has recursed, through constants and functions too.
    depth: usize,
}

impl Checker<'_> {
    fn report<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.errors.push(error);
        None
    }

    fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Option<T> {
        self.report(Diagnostic::error(span, message))
    }

    /// Once the fuel has run out, which is reported once, all lowering fails.
    fn spend(&mut self, nodes: usize, span: Span) -> Option<()> {
        let before = self.fuel;
        self.fuel = before.saturating_sub(nodes);
        if self.fuel == 0 && before > 0 {
            let message = format!("the model is over the expansion limit of {MAX_EXPANDED_NODES} terms");
            return self.fail(span, message);
        }
        (self.fuel > 0).then_some(())
    }

    fn unknown<'k, T>(&mut self, name: &Name, message: String, known: impl IntoIterator<Item = &'k str>) -> Option<T> {
        self.report(unknown(self.errors.len(), name, message, known))
    }
}

/// Looking for a similar name reads all names, so only the first errors get a suggestion.
fn unknown<'k>(earlier: usize, name: &Name, message: String, known: impl IntoIterator<Item = &'k str>) -> Diagnostic {
    let error = Diagnostic::error(name.span, message);
    if earlier < 100 { error.suggesting(&name.text, known) } else { error }
}

/// Unlike `collect`, this goes on after a failure, so that the later errors are recorded too.
fn all<T>(results: impl IntoIterator<Item = Option<T>>) -> Option<Vec<T>> {
    results.into_iter().collect::<Vec<_>>().into_iter().collect()
}

/// Values by name, in the order of their declarations.
struct Namespace<'a, T> {
    positions: FxHashMap<&'a str, (usize, Span)>,
    values: Vec<T>,
}

impl<T> Default for Namespace<'_, T> {
    fn default() -> Self {
        Namespace { positions: FxHashMap::default(), values: Vec::new() }
    }
}

impl<'a, T> Namespace<'a, T> {
    fn declare(&mut self, name: &'a Name, value: T, errors: &mut Vec<Diagnostic>) {
        match self.span(&name.text) {
            Some(first) => errors.push(declared_twice(name, first)),
            None => {
                self.positions.insert(&name.text, (self.values.len(), name.span));
                self.values.push(value);
            }
        }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).map(|entry| entry.0)
    }

    fn span(&self, name: &str) -> Option<Span> {
        self.positions.get(name).map(|entry| entry.1)
    }

    fn get(&self, name: &str) -> Option<&T> {
        self.position(name).map(|position| &self.values[position])
    }

    fn names(&self) -> impl Iterator<Item = &'a str> + '_ {
        self.positions.keys().copied()
    }

    /// The position of a name in use; `message` says what is missing if there is none.
    fn find(&self, name: &Name, errors: &mut Vec<Diagnostic>, message: impl FnOnce() -> String) -> Option<usize> {
        let position = self.position(&name.text);
        if position.is_none() {
            errors.push(unknown(errors.len(), name, message(), self.names()));
        }
        position
    }
}

fn declared_twice(name: &Name, other: Span) -> Diagnostic {
    Diagnostic::error(name.span, format!("`{}` is declared twice", name.text)).with_related(other, "also declared here")
}
