//! From syntax trees to checked and linked C. Nothing after this module sees the parser's types.
//!
//! Invalid C is an error. Valid C outside the subset becomes an `Unsupported` node, which matters only if a run gets
//! there. Both leave a value of type `Other`, about which nothing more is said, so one mistake draws one message.

mod annotation;
mod assembly;
mod attribute;
mod builtin;
mod call;
mod constant;
mod conversion;
mod declaration;
mod enumeration;
mod expression;
mod float;
mod function;
mod initialiser;
mod jump;
mod link;
mod literal;
mod operator;
mod quantifier;
mod record;
mod specifier;
mod statement;

use super::Code;
use super::limits::MAX_ERRORS;
use super::read::Syntax;
use super::target::DataModel;
use super::tree::*;
use super::types::{Qualified, SignatureId, Type, Types};
use cagen_source::{Diagnostic, Span};
use rucc_ast::Ast;
use rucc_base::{ScopeMap, Symbol};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

pub struct Checked {
    pub tree: Tree,
    pub bodies: Vec<Reactor>,
    pub constants: BTreeMap<String, super::NamedValue>,
    pub findings: Findings,
}

/// The C of one reactor.
#[derive(Debug)]
pub struct Reactor {
    pub step: RoutineId,
    pub init: Option<RoutineId>,
    /// With their initial values, cell by cell, where those are known.
    pub variables: Vec<(GlobalId, Vec<Option<i128>>)>,
    pub typed_state: Vec<GlobalId>,
}

#[derive(Default)]
pub struct Findings {
    pub errors: Vec<Diagnostic>,
    pub fails_static_assertion: bool,
    /// Something that may change the meaning of any code.
    pub obstacle: Option<(Span, String)>,
    /// Each declaration at file scope, repeated ones included.
    pub declarations: Vec<Declaration>,
}

#[derive(Debug)]
pub struct Declaration {
    pub name: String,
    pub span: Span,
    pub is_definition: bool,
}

/// What a name means in one unit. Another unit may give the same function or global another type.
#[derive(Clone, Debug)]
enum Entity {
    Local(LocalId),
    Global(GlobalId, Qualified),
    Function(RoutineId, SignatureId),
    Enumerator(i128, Type),
    Typedef(Qualified),
    Unsupported(&'static str),
}

struct Declared {
    name: Symbol,
    span: Span,
    entity: Entity,
}

/// What is known of the function whose text is being checked.
#[derive(Default)]
struct Context {
    routine: Option<RoutineId>,
    facts: Facts,
    /// Absent in a reactor's body.
    result: Option<Type>,
    loops: usize,
    jumps: jump::Jumps,
    clause: Option<annotation::Clause>,
    /// An array length in the open statement that a compiler evaluates and that is not in the tree.
    lost_effects: Option<Span>,
}

/// Checks one translation unit.
struct Checker<'a> {
    syntax: &'a Syntax,
    ast: &'a Ast,
    /// An index into [`Code::units`]; absent for the model's own C.
    unit: Option<usize>,
    tree: &'a mut Tree,
    linker: &'a mut link::Linker,
    findings: &'a mut Findings,
    /// Indices into `declared`.
    names: ScopeMap<usize>,
    tags: ScopeMap<usize>,
    /// The functions and globals that the unit declares, in any scope.
    linked: FxHashMap<Symbol, usize>,
    declared: Vec<Declared>,
    /// The locals of the open scopes, the innermost last.
    locals: Vec<LocalId>,
    context: Context,
}

pub fn check(model: &Syntax, units: &[Syntax], code: &Code, data_model: DataModel) -> Checked {
    let (mut tree, mut linker, mut findings) =
        (Tree::new(Types::new(data_model)), Default::default(), Findings::default());
    for (index, syntax) in units.iter().enumerate() {
        let mut checker = Checker::new(syntax, Some(index), &mut tree, &mut linker, &mut findings);
        checker.declarations(syntax.ast.top_level());
    }
    let mut checker = Checker::new(model, None, &mut tree, &mut linker, &mut findings);
    let all = model.ast.top_level();
    let structs =
        |body: &super::Body| body.variables.iter().filter(|it| it.ty.innermost().as_scalar().is_none()).count();
    let count =
        code.bodies.iter().map(|body| 1 + usize::from(body.init.is_some()) + body.c_state.len() + structs(body)).sum();
    let (shared, wrappers) = all.split_at(all.len().saturating_sub(count));
    checker.declarations(shared);
    let mut wrappers = wrappers.iter().copied();
    let bodies = code.bodies.iter().filter_map(|body| checker.reactor(body, &mut wrappers)).collect();
    let macros = checker.parse_macros();
    let constants = checker.constants(&macros);
    linker.finish(&mut tree, code.stubs, &mut findings);
    Checked { tree, bodies, constants, findings }
}

impl<'a> Checker<'a> {
    fn new(
        syntax: &'a Syntax,
        unit: Option<usize>,
        tree: &'a mut Tree,
        linker: &'a mut link::Linker,
        findings: &'a mut Findings,
    ) -> Checker<'a> {
        tree.strict_aliasing |= syntax.dialect.strict_aliasing;
        tree.may_fuse |= syntax.dialect.may_fuse;
        tree.fast_math |= syntax.dialect.fast_math;
        let (names, tags) = (ScopeMap::new(), ScopeMap::new());
        let (linked, declared, locals, context) = Default::default();
        Checker {
            syntax,
            ast: &syntax.ast,
            unit,
            tree,
            linker,
            findings,
            names,
            tags,
            linked,
            declared,
            locals,
            context,
        }
    }

    fn declarations(&mut self, list: &[rucc_ast::DeclId]) {
        list.iter().for_each(|&declaration| self.declaration(declaration, &mut Vec::new()));
        self.resolve_aliases();
    }

    fn text(&self, name: Symbol) -> &'a str {
        self.syntax.interner.resolve(name)
    }

    fn span(&self, span: rucc_diag::Span) -> Span {
        self.syntax.positions.span(span)
    }

    fn report(&mut self, error: Diagnostic) {
        let errors = &mut self.findings.errors;
        if errors.len() < MAX_ERRORS && !errors.contains(&error) {
            errors.push(error);
        }
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::error(span, message));
    }

    fn node(&mut self, kind: ExprKind, ty: Type, span: Span) -> ExprId {
        let id = ExprId(self.tree.expressions.len());
        self.context.facts.unsupported.extend(matches!(kind, ExprKind::Unsupported(_)).then_some(id));
        self.tree.expressions.push(Expr { kind, ty, span });
        id
    }

    fn add(&mut self, statement: Stmt) -> StmtId {
        self.tree.statements.push(statement);
        StmtId(self.tree.statements.len() - 1)
    }

    fn unsupported(&mut self, span: Span, reason: impl AsRef<str>) -> ExprId {
        self.node(ExprKind::Unsupported(reason.as_ref().to_owned()), Type::other(reason.as_ref()), span)
    }

    fn invalid(&mut self, span: Span, message: impl Into<String>) -> ExprId {
        self.error(span, message);
        self.unsupported(span, INVALID)
    }

    fn type_name(&self, value: ExprId) -> String {
        self.tree.types.name(&self.tree[value].ty)
    }

    /// Runs `inside` in a new scope, and also returns the locals that it declares.
    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> (T, Vec<LocalId>) {
        let outer = self.locals.len();
        self.names.push();
        self.tags.push();
        let result = inside(self);
        self.tags.pop();
        self.names.pop();
        (result, self.locals.split_off(outer))
    }

    fn new_local(&mut self, name: &str, ty: Qualified) -> LocalId {
        let local = LocalId(self.tree.locals.len());
        self.tree.locals.push(Local { name: name.to_owned(), ty });
        self.locals.push(local);
        local
    }

    fn lookup(&self, name: Symbol) -> Option<&Entity> {
        self.names.get(name).map(|index| &self.declared[index].entity)
    }

    fn note_declaration(&mut self, name: Symbol, span: Span, is_definition: bool) {
        if self.names.at_file_scope() {
            self.findings.declarations.push(Declaration { name: self.text(name).to_owned(), span, is_definition });
        }
    }

    /// Declaring a name twice in one scope is an error.
    fn declare(&mut self, name: Symbol, span: Span, entity: Entity) {
        self.declared.push(Declared { name, span, entity });
        if let Some(earlier) = self.names.declare(name, self.declared.len() - 1) {
            self.clash(name, span, self.declared[earlier].span, "is declared twice");
        }
    }

    fn clash(&mut self, name: Symbol, span: Span, earlier: Span, trouble: &str) {
        let error = Diagnostic::error(span, format!("`{}` {trouble}", self.text(name)));
        self.report(if earlier.start == earlier.end {
            error.with_help("it is declared by a standard header that is always included")
        } else {
            error.with_related(earlier, "the first is here")
        });
    }

    fn undeclared(&mut self, name: Symbol, span: Span, is_called: bool) -> ExprId {
        let text = self.text(name);
        let looks_standard = is_called || text.starts_with(char::is_uppercase) || text.starts_with("std");
        if self.syntax.partial_header && looks_standard || text.starts_with("__") {
            return self.unsupported(span, format!("`{text}` is not known to the built-in checker"));
        }
        if self.findings.errors.len() < MAX_ERRORS {
            let visible = self.declared.iter().filter(|it| self.names.get(it.name).is_some());
            let known = visible.map(|it| self.text(it.name)).chain(self.syntax.macro_names.iter().map(String::as_str));
            let error = Diagnostic::error(span, format!("`{text}` is not declared"));
            self.report(match text {
                "abs" | "min" | "max" => error.with_help("contracts have it built in; for C, define it in shared code"),
                "NULL" | "size_t" => error.with_help("add `#include <stddef.h>` to the shared code"),
                _ => error.suggesting(text, known),
            });
        }
        self.unsupported(span, INVALID)
    }
}

/// The reason that goes with an error, which no run will ever show.
const INVALID: &str = "this code is not supported";
