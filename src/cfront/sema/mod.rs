//! From the syntax tree to checked C.
//!
//! Invalid C is an error. Valid C outside the subset becomes an `Unsupported` node, which matters only if a run gets
//! there. Both leave a value of type `Other`, about which nothing more is said, so one mistake draws one message.

mod annotation;
mod bulk;
mod conversion;
mod declaration;
mod expression;
mod initialiser;
mod operator;
mod quantifier;
mod record;
mod specifier;
mod statement;

use super::limits::MAX_ERRORS;
use super::read::{self, Syntax};
use super::symex::{self, NotConstant};
use super::tree::*;
use super::types::{Qualified, Type};
use super::{Code, FaultKind};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use rucc_ast::{self as ast, Ast};
use rucc_base::{ScopeMap, Symbol};
use std::collections::BTreeMap;

/// Attributes that do not change what code computes, except that some change the size of a struct.
const HARMLESS_ATTRIBUTES: [&str; 24] = [
    "aligned",
    "always_inline",
    "cold",
    "const",
    "deprecated",
    "fallthrough",
    "flatten",
    "format",
    "hot",
    "leaf",
    "maybe_unused",
    "nodiscard",
    "noinline",
    "nonnull",
    "noreturn",
    "nothrow",
    "packed",
    "pure",
    "section",
    "unused",
    "used",
    "visibility",
    "warn_unused_result",
    "weak",
];

pub struct Checked {
    pub unit: Unit,
    pub bodies: Vec<RoutineId>,
    pub constants: BTreeMap<String, i128>,
    /// Something that may change the meaning of any code.
    pub unsupported: Option<(Span, String)>,
    /// Each declaration at file scope, repeated ones included.
    pub declarations: Vec<(Symbol, Span)>,
    pub errors: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
enum Entity {
    Local(LocalId),
    Global(GlobalId),
    Function(RoutineId),
    Enumerator(i128),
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
    facts: Facts,
    result: Option<Type>,
    loops: usize,
    /// For each open `switch`, whether it has a label inside another statement.
    switches: Vec<bool>,
    clause: Option<annotation::Clause>,
    /// An array length in the open statement whose side effects are not in the tree.
    lost_effects: Option<Span>,
}

struct Checker<'a> {
    syntax: &'a Syntax,
    ast: &'a Ast,
    unit: Unit,
    errors: Vec<Diagnostic>,
    /// Indices into `declared`.
    names: ScopeMap<usize>,
    tags: ScopeMap<usize>,
    declared: Vec<Declared>,
    declarations: Vec<(Symbol, Span)>,
    /// The locals of the open scopes, the innermost last.
    locals: Vec<LocalId>,
    context: Context,
    /// Whether structs are laid out without packing or extra alignment.
    natural_layout: bool,
    data_cells: usize,
}

pub fn check(syntax: &Syntax, code: &Code) -> Checked {
    let attribute_name = |attribute: &ast::Attribute| syntax.interner.resolve(attribute.name).trim_matches('_');
    let attributes = syntax.ast.attributes();
    let mut checker = Checker {
        syntax,
        ast: &syntax.ast,
        unit: Unit { skips_assertions: syntax.defines_ndebug, ..Unit::default() },
        errors: Vec::new(),
        names: ScopeMap::new(),
        tags: ScopeMap::new(),
        declared: Vec::new(),
        declarations: Vec::new(),
        locals: Vec::new(),
        context: Context::default(),
        data_cells: 0,
        natural_layout: !syntax.packs_structs
            && !attributes.iter().any(|it| matches!(attribute_name(it), "packed" | "aligned")),
    };
    let all = syntax.ast.top_level();
    let (shared, wrappers) = all.split_at(all.len().saturating_sub(code.bodies.len()));
    shared.iter().for_each(|&declaration| checker.declaration(declaration, &mut Vec::new()));
    let bodies = code.bodies.iter().zip(wrappers).filter_map(|(body, &wrapper)| checker.body(body, wrapper)).collect();
    let errors = std::mem::take(&mut checker.errors);

    let macros: Vec<(Symbol, Ast)> =
        syntax.macros.iter().filter_map(|(name, tokens)| Some((*name, checker.parse_macro(tokens)?))).collect();
    let mut constants = checker.named_constants();
    for (name, ast) in &macros {
        constants.extend(checker.macro_value(ast).map(|value| (checker.text(*name).to_owned(), value)));
    }
    let unsupported = attributes
        .iter()
        .find(|it| !HARMLESS_ATTRIBUTES.contains(&attribute_name(it)))
        .map(|it| (syntax.positions.span(it.span), format!("the attribute `{}` is not supported", attribute_name(it))));
    Checked { unit: checker.unit, bodies, constants, unsupported, declarations: checker.declarations, errors }
}

impl<'a> Checker<'a> {
    fn named_constants(&self) -> BTreeMap<String, i128> {
        let value = |declared: &Declared| match *self.lookup(declared.name)? {
            Entity::Enumerator(value) => Some(value),
            Entity::Global(global) => match &self.unit[global] {
                Global {
                    ty: Qualified { ty, constant: true, volatile: false },
                    value: GlobalValue::Cells(cells),
                    ..
                } => {
                    if let (Some(_), [Datum::Int(value)]) = (ty.word(), &cells[..]) {
                        Some(*value)
                    } else {
                        None
                    }
                }
                _ => None,
            },
            _ => None,
        };
        self.declared
            .iter()
            .filter_map(|it| Some((value(it)?, it.name)))
            .map(|(value, name)| (self.text(name).to_owned(), value))
            .collect()
    }

    fn parse_macro(&self, tokens: &rucc_lex::Tokens) -> Option<Ast> {
        let names = tokens.tokens.iter().filter_map(|token| token.ident());
        let types: Vec<Symbol> = names.filter(|&name| matches!(self.lookup(name), Some(Entity::Typedef(_)))).collect();
        read::parse_macro(tokens, &self.syntax.interner, &types)
    }

    fn macro_value(&mut self, ast: &'a Ast) -> Option<i128> {
        let &[declaration] = ast.top_level() else { return None };
        let ast::Decl::Var { declarators, .. } = ast[declaration] else { return None };
        let ast::Init::Expr(expression) = ast[ast[declarators].first()?.init?] else { return None };
        self.ast = ast;
        self.errors.clear();
        let (value, _) = self.scoped(|this| this.value(expression));
        self.unit[value].ty.word().filter(|_| self.errors.is_empty())?;
        symex::constant(&self.unit, value).ok()
    }

    fn text(&self, name: Symbol) -> &'a str {
        self.syntax.interner.resolve(name)
    }

    fn span(&self, span: rucc_diag::Span) -> Span {
        self.syntax.positions.span(span)
    }

    fn report(&mut self, error: Diagnostic) {
        if self.errors.len() < MAX_ERRORS && !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::error(span, message));
    }

    fn node(&mut self, kind: ExprKind, ty: Type, span: Span) -> ExprId {
        self.unit.expressions.push(Expr { kind, ty, span });
        ExprId(self.unit.expressions.len() - 1)
    }

    fn add(&mut self, statement: Stmt) -> StmtId {
        self.unit.statements.push(statement);
        StmtId(self.unit.statements.len() - 1)
    }

    fn unsupported(&mut self, span: Span, reason: impl Into<String>) -> ExprId {
        self.node(ExprKind::Unsupported(reason.into()), Type::Other(INVALID), span)
    }

    fn invalid(&mut self, span: Span, message: impl Into<String>) -> ExprId {
        self.error(span, message);
        self.unsupported(span, INVALID)
    }

    fn type_name(&self, value: ExprId) -> String {
        self.unit.structs.name(&self.unit[value].ty)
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
        let local = LocalId(self.unit.locals.len());
        self.unit.locals.push(Local { name: name.to_owned(), ty, is_input: false, is_restrict: false });
        self.locals.push(local);
        local
    }

    fn lookup(&self, name: Symbol) -> Option<&Entity> {
        self.names.get(name).map(|index| &self.declared[index].entity)
    }

    fn note_declaration(&mut self, name: Symbol, span: Span) {
        self.declarations.extend(self.names.at_file_scope().then_some((name, span)));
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
        if self.errors.len() < MAX_ERRORS {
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

    /// The value of an integer constant expression. Where there is none, an error has been reported, or the
    /// expression is valid C that is not supported.
    fn constant(&mut self, expression: ast::ExprId, role: &str) -> Option<i128> {
        let value = self.value(expression);
        let value = self.integer(value, role);
        symex::constant(&self.unit, value).map_err(|why| self.not_constant(why, role)).ok()
    }

    /// Errs toward yes.
    fn has_effects(&self, expression: ast::ExprId) -> bool {
        use ast::{Expr::*, UnaryOp::*};
        match self.ast[expression] {
            Name(_) | Int(_) | Char(_) | Float(_) | Offsetof { .. } | SizeofExpr(_) | SizeofType(_) => false,
            Unary { op: PreInc | PostInc | PreDec | PostDec, .. } => true,
            Unary { operand, .. } | Cast { operand, .. } | Member { base: operand, .. } => self.has_effects(operand),
            Binary { lhs, rhs, .. } | Index { base: lhs, index: rhs } => self.has_effects(lhs) || self.has_effects(rhs),
            Cond { cond, then, otherwise } => then.into_iter().chain([cond, otherwise]).any(|it| self.has_effects(it)),
            _ => true,
        }
    }

    /// Reports `why`, unless it only says that something is not supported.
    fn not_constant(&mut self, why: NotConstant, role: &str) -> GlobalValue {
        match why {
            NotConstant::Varies(span) => self.error(span, format!("{role} must be constant")),
            NotConstant::Fault(fault) if fault.kind == FaultKind::Error => self.error(fault.span, fault.message),
            NotConstant::Fault(fault) => return GlobalValue::Unsupported(fault.message),
        }
        GlobalValue::Unsupported(INVALID.to_owned())
    }
}

/// The reason that goes with an error, which no run will ever show.
const INVALID: &str = "this code is not supported";
