//! All the C of a model, once it is read and checked.

mod boundary;
mod mutation;
mod others;
mod port_type;
mod sites;
mod survey;
mod wrapper;

use super::limits::MAX_ERRORS;
use super::sema::{self, Declaration, Reactor};
use super::symex::{self, Environment, Settings};
use super::tree::{Closure, ExprKind, Global, GlobalValue, Linkage, RoutineId, Storage, Tree};
use super::uses::{Piece, Uses};
use super::{AnnotatedFunction, Arithmetic, BodyId, Callee, Code, FunctionId, Include, Options, State, Target};
use super::{Aspect, Effect, Event, Fault, LoopBounds, NamedValue, Translation, read, read_only};
pub use boundary::{Boundary, Passed};
use cagen_ir::{Term, Terms};
use cagen_source::{Diagnostic, Sources, Span};
pub use mutation::{Change, Mutation};
pub use port_type::port_types;
use rustc_hash::{FxHashMap, FxHashSet};
pub use sites::{Inventory, Owner, Site, SiteKind};
use std::collections::{BTreeMap, BTreeSet};
use survey::Survey;
pub use wrapper::{Candidate, Port, PortKind, Request, Spellings, Wrapper};

#[derive(Debug)]
struct CheckedBody {
    reactor: Reactor,
    arithmetic: Arithmetic,
    survey: Survey,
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
    tree: Tree,
    bodies: Vec<CheckedBody>,
    functions: Vec<AnnotatedFunction>,
    function_routines: Vec<(RoutineId, Arithmetic)>,
    /// For the proofs of the functions.
    environment: Environment,
    function_ids: FxHashMap<RoutineId, FunctionId>,
    recursive: FxHashSet<RoutineId>,
    /// See [`Program::boundary`].
    outside: Vec<RoutineId>,
    constants: BTreeMap<String, NamedValue>,
    translations: Vec<Translation>,
    body_macros: Vec<Vec<String>>,
    defines: Vec<String>,
    uses: Option<Uses>,
    declarations: Vec<Declaration>,
    /// Each may change the meaning of any of the code, as a header that we lack may.
    obstacles: Vec<Fault>,
}

impl Program {
    /// Reports all input errors, such as a write to an input. Included C files join `sources`.
    pub fn parse(sources: &mut Sources, code: &Code, options: &Options, target: &Target) -> Result<Program, Rejection> {
        let read::Reading { syntax, units, translations, body_macros, mut obstacles, lacks_header, mut refuses_target } =
            read::read(sources, code, options, target);
        let mut program = Program { translations, body_macros, defines: options.defines.clone(), ..Program::default() };
        // The model's own floats are not among the words of the C.
        let mut variables = code.bodies.iter().flat_map(|body| &body.variables);
        if variables.any(|it| it.ty.formats().next().is_some())
            || code.constants.iter().any(|it| it.ty.format().is_some())
        {
            program.translations.iter_mut().take(1).for_each(|own| _ = own.aspects.insert(Aspect::Floats));
        }
        let mut errors = syntax.map_or_else(
            |errors| errors,
            |syntax| {
                let findings = program.adopt(sema::check(&syntax, &units, code, target.model), code);
                let macros = syntax.shared_macros.iter().map(|&(name, span)| (syntax.interner.resolve(name), span));
                let macros =
                    macros.map(|(name, span)| Declaration { name: name.to_owned(), span, is_definition: true });
                program.declarations = findings.declarations.into_iter().chain(macros).collect();
                obstacles.extend(findings.obstacle);
                refuses_target |= findings.fails_static_assertion;
                findings.errors
            },
        );
        program.obstacles = obstacles.into_iter().map(|(span, reason)| Fault::unsupported(span, reason)).collect();
        if lacks_header {
            // What looks like an error may be valid with the declarations of that header.
            return Ok(program);
        }
        if errors.is_empty() && program.obstacles.is_empty() {
            errors = program.survey();
            if Uses::is_worthwhile(code) {
                let declared = program.declarations.iter().map(|it| (it.name.clone(), it.span)).collect();
                program.uses = Uses::new(code, declared, program.includes(), &program.defines, sources);
            }
        }
        errors.sort_by_key(|error| error.span);
        errors.dedup();
        errors.truncate(MAX_ERRORS);
        if errors.is_empty() { Ok(program) } else { Err(Rejection { errors, refuses_target }) }
    }

    fn adopt(&mut self, checked: sema::Checked, code: &Code) -> sema::Findings {
        (self.tree, self.constants) = (checked.tree, checked.constants);
        let bodies = checked.bodies.into_iter().zip(code.bodies);
        let bodies =
            bodies.map(|(reactor, it)| CheckedBody { reactor, arithmetic: it.arithmetic, survey: Survey::default() });
        self.bodies = bodies.collect();
        self.outside = boundary::outside(&self.tree);
        self.list_functions();
        checked.findings
    }

    /// Finds each body's state, and returns its writes to inputs.
    fn survey(&mut self) -> Vec<Diagnostic> {
        let (loop_bounds, mut errors) = (LoopBounds::default(), Vec::new());
        for CheckedBody { reactor, arithmetic, survey } in &mut self.bodies {
            let (recursive, environment) = (&self.recursive, &self.environment);
            let settings = Settings { loop_bounds: &loop_bounds, arithmetic: *arithmetic, recursive, environment };
            *survey = survey::survey(&self.tree, reactor, settings);
            let writes = survey.footprint.input_writes.iter();
            errors.extend(writes.map(|&(span, input)| read_only::input_error(&self.tree[input].name, span)));
        }
        errors
    }

    fn list_functions(&mut self) {
        let tree = &self.tree;
        let is_annotated = |routine: &RoutineId| tree[*routine].contract.is_some();
        let annotated: Vec<RoutineId> = (0..tree.routines.len()).map(RoutineId).filter(is_annotated).collect();
        if annotated.is_empty() {
            return;
        }
        (self.recursive, self.environment.arbitrary) = (tree.recursive(), others::changeable(tree));
        // A function is proved with the strictest arithmetic of its callers.
        let mut flavours = FxHashMap::<RoutineId, Arithmetic>::default();
        let restrict = |flavours: &mut FxHashMap<_, _>, code: Closure, caller: Arithmetic| {
            for routine in code.routines.into_iter().filter(is_annotated) {
                let own: &mut Arithmetic = flavours.entry(routine).or_insert(caller);
                own.wrapping &= caller.wrapping;
                own.signed_shifts &= caller.signed_shifts;
                own.no_unsigned_wrap |= caller.no_unsigned_wrap;
                own.no_narrowing |= caller.no_narrowing;
                own.finite |= caller.finite;
            }
        };
        for (index, body) in self.bodies.iter().enumerate() {
            restrict(&mut flavours, self.closure(Callee::Body(BodyId(index))), body.arithmetic);
        }
        let uncalled = tree.closure(annotated.iter().copied().filter(|routine| !flavours.contains_key(routine)));
        restrict(&mut flavours, uncalled, Arithmetic::default());
        for (index, routine) in annotated.into_iter().enumerate() {
            let (function, arithmetic) = (&tree[routine], flavours[&routine]);
            let parameters = tree.types.signature(function.signature).parameters.iter().flatten();
            self.functions.push(AnnotatedFunction {
                name: function.name.clone(),
                span: function.span,
                parameters: parameters.map(|ty| tree.types.argument_type(ty)).collect(),
                wrapping: arithmetic.wrapping,
                is_assumed: function.definition.is_none(),
            });
            self.function_routines.push((routine, arithmetic));
            self.function_ids.insert(routine, FunctionId(index));
        }
    }

    /// The value of an enumerator, or of a `const` or a macro that is a number, that the model's own text names.
    pub fn constant(&self, name: &str) -> Option<NamedValue> {
        self.constants.get(name).copied()
    }

    pub fn state(&self, body: BodyId) -> &State {
        static NONE: State = State { cells: Vec::new(), settled: None, assumptions: Vec::new() };
        self.bodies.get(body.0).map_or(&NONE, |body| &body.survey.state)
    }

    /// A global that an instance of `writer` writes and an instance of `other` touches, with its declaration.
    pub fn shared_global(&self, writer: BodyId, other: BodyId) -> Option<(&str, Span)> {
        let (written, touched) =
            (&self.bodies.get(writer.0)?.survey.written, &self.bodies.get(other.0)?.survey.footprint.touched);
        // One that is not defined is a register, whose reads are arbitrary whoever writes it.
        let mut shared = written.intersection(touched).map(|&global| &self.tree[global]);
        shared
            .find(|it| !matches!(it.value, GlobalValue::Undefined | GlobalValue::Opaque))
            .map(|it| (it.name.as_str(), it.span))
    }

    /// The bytes of one of [`Body::c_state`](super::Body::c_state).
    pub fn c_state_size(&self, body: BodyId, index: usize) -> u64 {
        let global = self.bodies.get(body.0).map(|body| &self.tree[body.reactor.typed_state[index]]);
        global.and_then(|global| self.tree.types.size(&global.ty.ty)).unwrap_or(0)
    }

    /// Everything outside the subset in the code that this call may reach, whether or not a run gets there.
    pub fn unsupported(&self, callee: Callee) -> Vec<Fault> {
        let (tree, mut faults) = (&self.tree, self.obstacles.clone());
        let Closure { routines, globals } = self.closure(callee);
        for function in tree.plainly_recursive(&routines).into_iter().map(|it| &tree[it]) {
            faults.push(Fault::unsupported(function.span, symex::calls_itself(&function.name)));
        }
        for Global { name, ty, value, span, .. } in globals.into_iter().map(|it| &tree[it]) {
            let reason = match value {
                GlobalValue::Unsupported(reason) => format!("the value of `{name}` is not known: {reason}"),
                GlobalValue::Undefined if !ty.qualifiers.volatile && ty.ty.innermost().is_arithmetic() => {
                    symex::no_definition(name)
                }
                _ => continue,
            };
            faults.push(Fault::unsupported(*span, reason));
        }
        for function in routines.into_iter().map(|it| &tree[it]).filter(|it| self.obstacles.is_empty() && !it.is_stub) {
            let is_known = function.definition.is_some() || function.contract.is_some() || function.library.is_some();
            let reason = function.obstacle.clone().or_else(|| (!is_known).then(|| symex::no_body(&function.name)));
            faults.extend(reason.map(|reason| Fault::unsupported(function.span, reason)));
            for node in function.facts.unsupported.iter().map(|&node| &tree[node]) {
                let ExprKind::Unsupported(reason) = &node.kind else { continue };
                faults.push(Fault::unsupported(node.span, reason.clone()));
            }
        }
        faults.dedup_by(|a, b| (a.span, &a.message) == (b.span, &b.message));
        faults
    }

    /// Where a name or a macro at file scope is defined, or else last declared.
    pub fn declaration(&self, name: &str) -> Option<Span> {
        self.declarations.iter().filter(|it| it.name == name).max_by_key(|it| it.is_definition).map(|it| it.span)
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

    /// The variables at file scope that are not `const`.
    pub fn mutable_globals(&self) -> impl Iterator<Item = (&str, Span)> {
        let globals = self.tree.globals.iter().filter(|it| it.storage == Storage::FileScope && !it.is_constant());
        globals.filter(|it| matches!(it.value, GlobalValue::Given(_))).map(|it| (it.name.as_str(), it.span))
    }

    /// The functions and the variables at file scope that the shared code defines.
    pub fn defined_names(&self) -> impl Iterator<Item = &str> {
        let globals = self.tree.globals.iter().filter(|it| it.storage == Storage::FileScope && it.unit.is_none());
        let globals = globals.filter(|it| !matches!(it.value, GlobalValue::Undefined | GlobalValue::Opaque));
        self.defined_functions().chain(globals.map(|it| it.name.as_str()))
    }

    /// Whether the shared code does.
    pub fn defines_function(&self, name: &str) -> bool {
        self.defined_functions().any(|defined| defined == name)
    }

    fn defined_functions(&self) -> impl Iterator<Item = &str> {
        let functions = self.tree.routines.iter().filter(|it| it.linkage != Linkage::None);
        functions.filter(|it| it.definition.as_ref().is_some_and(|it| it.unit.is_none())).map(|it| it.name.as_str())
    }

    fn closure(&self, callee: Callee) -> Closure {
        match callee {
            Callee::Body(body) => {
                let reactor = self.bodies.get(body.0).map(|body| &body.reactor);
                self.tree.closure(reactor.into_iter().flat_map(|it| [it.step].into_iter().chain(it.init)))
            }
            Callee::Function(function) => self.tree.closure([self.function_routines[function.0].0]),
        }
    }

    /// The annotated functions whose contracts stand in for their bodies in this call.
    pub fn relies_on(&self, callee: Callee) -> Vec<FunctionId> {
        if self.functions.is_empty() {
            return Vec::new();
        }
        let called = self.closure(callee).routines.into_iter().skip(1).filter(|&routine| !self.tree[routine].is_stub);
        called.filter_map(|routine| self.function_ids.get(&routine).copied()).collect()
    }

    /// Whether this call may reach a loop with a contract.
    pub fn annotates_loop(&self, callee: Callee) -> bool {
        self.closure(callee).routines.into_iter().any(|routine| self.tree[routine].facts.annotates_loop)
    }

    /// Runs `callee` symbolically. Unsupported C gives a failing check, never an error.
    pub fn call(&self, callee: Callee, arguments: &[Term], terms: &mut Terms, loop_bounds: &LoopBounds) -> Effect {
        let settings =
            |arithmetic, environment| Settings { loop_bounds, arithmetic, recursive: &self.recursive, environment };
        match (self.obstacles.first().cloned(), callee) {
            (Some(fault), _) => Effect {
                events: vec![Event::Check { holds: Term::FALSE, fault }],
                results: arguments.to_vec(),
                ..Effect::default()
            },
            (None, Callee::Body(BodyId(index))) => {
                let CheckedBody { reactor, arithmetic, survey: Survey { plan, .. } } = &self.bodies[index];
                symex::step(&self.tree, reactor, plan, arguments, terms, settings(*arithmetic, &plan.environment))
            }
            (None, Callee::Function(FunctionId(index))) => {
                let (routine, arithmetic) = self.function_routines[index];
                symex::function(&self.tree, routine, terms, settings(arithmetic, &self.environment))
            }
        }
    }
}
