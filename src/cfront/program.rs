//! All the C of a model, once it is read and checked.

use super::limits::MAX_ERRORS;
use super::tree::{self, RoutineId, Unit};
use super::uses::{Piece, Uses};
use super::{AnnotatedFunction, Body, BodyId, Callee, Code, FunctionId, Include, Options, State, Target, Translation};
use super::{Effect, Event, Fault, LoopBounds, read, read_only, sema, symex};
use crate::diagnostic::Diagnostic;
use crate::ir::{Term, Terms};
use crate::source::{Sources, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug)]
struct CheckedBody {
    routine: RoutineId,
    wrapping: bool,
    state: State,
}

/// Why there is no [`Program`].
#[derive(Debug)]
pub struct Rejection {
    pub errors: Vec<Diagnostic>,
    /// An `#error` or a static assertion is among the errors, so the code may be meant for other targets.
    pub refuses_target: bool,
}

/// Parsed and checked C.
#[derive(Debug, Default)]
pub struct Program {
    unit: Unit,
    bodies: Vec<CheckedBody>,
    functions: Vec<AnnotatedFunction>,
    function_routines: Vec<RoutineId>,
    function_ids: FxHashMap<RoutineId, FunctionId>,
    recursive: FxHashSet<RoutineId>,
    constants: BTreeMap<String, i128>,
    translations: Vec<Translation>,
    body_macros: Vec<Vec<String>>,
    defines: Vec<String>,
    uses: Option<Uses>,
    declarations: Vec<(String, Span)>,
    /// Something that may change the meaning of any of the code, such as a header that we lack.
    obstacle: Option<Fault>,
}

impl Program {
    /// Reports all input errors, such as a write to an input or a global. Included C files join `sources`.
    pub fn parse(sources: &mut Sources, code: &Code, options: &Options, target: &Target) -> Result<Program, Rejection> {
        let read::Reading { syntax, units: _units, translations, body_macros, obstacles, lacks_header, refuses_target } =
            read::read(sources, code, options, target);
        let mut program = Program { translations, body_macros, defines: options.defines.clone(), ..Program::default() };
        let mut errors = syntax.map_or_else(|errors| errors, |syntax| program.adopt(&syntax, code, sources));
        if let Some((span, reason)) = obstacles.into_iter().next() {
            (program.obstacle, program.uses) = (Some(Fault::unsupported(span, reason)), None);
        }
        if lacks_header {
            // What looks like an error may be valid with the declarations of that header.
            return Ok(program);
        }
        if errors.is_empty() && program.obstacle.is_none() {
            errors = program.indirect_writes(code.bodies);
        }
        errors.sort_by_key(|error| error.span);
        errors.dedup();
        errors.truncate(MAX_ERRORS);
        if errors.is_empty() { Ok(program) } else { Err(Rejection { errors, refuses_target }) }
    }

    fn adopt(&mut self, syntax: &read::Syntax, code: &Code, sources: &Sources) -> Vec<Diagnostic> {
        let sema::Checked { unit, bodies, constants, unsupported, declarations, mut errors } =
            sema::check(syntax, code);
        let declared = declarations.iter().chain(&syntax.shared_macros);
        self.declarations = declared.map(|&(name, span)| (syntax.interner.resolve(name).to_owned(), span)).collect();
        if Uses::is_worthwhile(code) && unsupported.is_none() {
            self.uses = Uses::new(code, self.declarations.clone(), self.includes(), &self.defines, sources);
        }
        let annotated = (0..unit.routines.len()).map(RoutineId).filter(|&routine| unit[routine].contract.is_some());
        self.function_routines = annotated.collect();
        errors.extend(read_only::direct_writes(&unit, bodies.iter().chain(&self.function_routines).copied()));
        let checked_body = |(routine, body): (RoutineId, &Body)| CheckedBody {
            routine,
            wrapping: body.arithmetic.wrapping,
            state: State::default(),
        };
        self.bodies = bodies.into_iter().zip(code.bodies).map(checked_body).collect();
        let lacking = |span| (span, "this is not supported".to_owned());
        let in_body = |body: &Body| {
            let stricter = body.arithmetic.no_narrowing || body.arithmetic.no_unsigned_wrap;
            body.init.or(body.c_state.first().map(|it| it.span)).or(stricter.then_some(body.text))
        };
        let unsupported = unsupported.or(code.bodies.iter().find_map(in_body).map(lacking));
        let unsupported =
            unsupported.or(code.units.first().map(|it| it.span).or(code.stubs.first().map(|it| it.1)).map(lacking));
        self.obstacle = unsupported.map(|(span, reason)| Fault::unsupported(span, reason));
        (self.unit, self.constants) = (unit, constants);
        self.list_functions();
        errors
    }

    /// Follows pointers to inputs and globals by running the bodies that may write through one.
    fn indirect_writes(&self, bodies: &[Body]) -> Vec<Diagnostic> {
        let (unit, mut errors) = (&self.unit, Vec::new());
        if !unit.routines.iter().any(|routine| routine.facts.writes_through_pointer) {
            return errors;
        }
        let holds_addresses = unit.globals.iter().any(|global| global.holds_address());
        for (index, body) in self.bodies.iter().enumerate() {
            if read_only::may_write_indirectly(unit, body.routine, holds_addresses) {
                let (mut terms, exact) = (Terms::default(), LoopBounds::default().exact());
                let arguments = super::arbitrary_cells(&bodies[index].variables, &mut terms);
                let mut writes = self.run(Callee::Body(BodyId(index)), &arguments, &mut terms, &exact).forbidden_writes;
                writes.sort_by_key(|(_, span)| *span);
                writes.dedup_by_key(|(_, span)| *span);
                errors.extend(writes.into_iter().map(|(target, span)| read_only::error(unit, target, span)));
            }
        }
        errors
    }

    fn list_functions(&mut self) {
        if self.function_routines.is_empty() {
            return;
        }
        let unit = &self.unit;
        let called: FxHashSet<_> = unit.reachable(self.bodies.iter().map(|body| body.routine)).into_iter().collect();
        let strict_bodies = self.bodies.iter().filter(|body| !body.wrapping).map(|body| body.routine);
        let uncalled = self.function_routines.iter().copied().filter(|routine| !called.contains(routine));
        let strict: FxHashSet<_> = unit.reachable(strict_bodies.chain(uncalled)).into_iter().collect();
        self.recursive = unit.recursive();
        for (index, &routine) in self.function_routines.iter().enumerate() {
            let tree::Routine { name, span, signature, .. } = &unit[routine];
            let parameters = signature.parameters.iter().flatten().map(|ty| unit.structs.argument_type(ty)).collect();
            let is_assumed = unit[routine].definition.is_none();
            let wrapping = !strict.contains(&routine);
            self.functions.push(AnnotatedFunction {
                name: name.clone(),
                span: *span,
                parameters,
                wrapping,
                is_assumed,
            });
            self.function_ids.insert(routine, FunctionId(index));
        }
    }

    /// The value of an enumerator, an integer `const` or an integer macro that the model's own text names.
    pub fn constant(&self, name: &str) -> Option<i128> {
        self.constants.get(name).copied()
    }

    pub fn state(&self, body: BodyId) -> &State {
        static NONE: State = State { cells: Vec::new(), assumptions: Vec::new() };
        self.bodies.get(body.0).map_or(&NONE, |body| &body.state)
    }

    /// A global that an instance of `writer` writes and an instance of `other` touches, with its declaration.
    pub fn shared_global(&self, _writer: BodyId, _other: BodyId) -> Option<(&str, Span)> {
        None
    }

    /// Everything outside the subset in the code that this call may reach, whether or not a run gets there.
    pub fn unsupported(&self, _callee: Callee) -> Vec<Fault> {
        self.obstacle.iter().cloned().collect()
    }

    /// The last declaration of a name or macro at file scope, which is its definition if it has one.
    pub fn declaration(&self, name: &str) -> Option<Span> {
        self.declarations.iter().rfind(|(declared, _)| declared == name).map(|&(_, span)| span)
    }

    pub fn annotated_functions(&self) -> &[AnnotatedFunction] {
        &self.functions
    }

    /// All that C made of these texts needs before it; none if it gets everything.
    pub fn used_by<'a>(&'a self, texts: impl IntoIterator<Item = &'a str>) -> Option<BTreeSet<Piece>> {
        Some(self.uses.as_ref()?.of(texts))
    }

    /// The model's own C, and then each source.
    pub fn translations(&self) -> &[Translation] {
        &self.translations
    }

    pub fn includes(&self) -> &[Include] {
        self.translations.first().map_or(&[], |it| &it.includes)
    }

    /// The `#include` lines of users' files that open nothing, because of a guard.
    pub fn idle_includes(&self) -> &[Span] {
        self.translations.first().map_or(&[], |it| &it.idle_includes)
    }

    /// The `-D` options.
    pub fn defines(&self) -> &[String] {
        &self.defines
    }

    /// The macros that a body defines or undefines, which it does only for itself.
    pub fn body_macros(&self, body: BodyId) -> &[String] {
        &self.body_macros[body.0]
    }

    /// The variables at file scope that are not `const`. No body changes them.
    pub fn mutable_globals(&self) -> impl Iterator<Item = (&str, Span)> {
        self.unit
            .globals
            .iter()
            .filter(|it| !it.is_static_local && !it.ty.constant)
            .map(|it| (it.name.as_str(), it.span))
    }

    /// The functions and the variables at file scope that the shared code defines.
    pub fn defined_names(&self) -> impl Iterator<Item = &str> {
        let functions = self.unit.routines.iter().filter(|it| it.definition.is_some() && !it.is_body);
        let globals = self.unit.globals.iter().filter(|it| !it.is_static_local && !it.is_string());
        let globals = globals.filter(|it| !matches!(it.value, tree::GlobalValue::Undefined));
        functions.map(|it| it.name.as_str()).chain(globals.map(|it| it.name.as_str()))
    }

    pub fn defines_function(&self, name: &str) -> bool {
        let is_function = |routine: &tree::Routine| routine.definition.is_some() && !routine.is_body;
        self.unit.routines.iter().any(|routine| routine.name == name && is_function(routine))
    }

    fn reachable(&self, callee: Callee) -> Vec<RoutineId> {
        self.unit.reachable(match callee {
            Callee::Body(body) => self.bodies.get(body.0).map(|body| body.routine),
            Callee::Function(function) => Some(self.function_routines[function.0]),
        })
    }

    /// The annotated functions whose contracts stand in for their bodies in this call.
    pub fn relies_on(&self, callee: Callee) -> Vec<FunctionId> {
        if self.functions.is_empty() {
            return Vec::new();
        }
        self.reachable(callee).iter().skip(1).filter_map(|routine| self.function_ids.get(routine).copied()).collect()
    }

    /// Whether this call may reach a loop with a contract.
    pub fn annotates_loop(&self, callee: Callee) -> bool {
        self.reachable(callee).into_iter().any(|routine| self.unit[routine].facts.annotates_loop)
    }

    /// Runs `callee` symbolically. Unsupported C gives a failing check, never an error.
    pub fn call(&self, callee: Callee, arguments: &[Term], terms: &mut Terms, loop_bounds: &LoopBounds) -> Effect {
        match self.obstacle.clone() {
            Some(fault) => Effect {
                events: vec![Event::Check { holds: Term::FALSE, fault }],
                results: arguments.to_vec(),
                iterations: 0,
            },
            None => self.run(callee, arguments, terms, loop_bounds).effect,
        }
    }

    fn run(&self, callee: Callee, arguments: &[Term], terms: &mut Terms, loop_bounds: &LoopBounds) -> symex::Outcome {
        let settings = |wrapping| symex::Settings { loop_bounds, wrapping, recursive: &self.recursive };
        match callee {
            Callee::Body(BodyId(index)) => {
                let body = &self.bodies[index];
                symex::body(&self.unit, body.routine, arguments, terms, settings(body.wrapping))
            }
            Callee::Function(FunctionId(index)) => symex::function(
                &self.unit,
                self.function_routines[index],
                terms,
                settings(self.functions[index].wrapping),
            ),
        }
    }
}
