//! Names, places, and the operators on types.

use super::{Checker, Entity, INVALID};
use crate::symex;
use crate::tree::*;
use crate::types::{Qualified, Qualifiers, RecordId, Type};
use cagen_source::{Diagnostic, Span};
use rucc_ast::{self as ast, Designator, UnaryOp};
use rucc_base::Symbol;

/// An expression before it is converted to a value.
#[derive(Clone, Copy)]
pub struct Operand {
    pub id: ExprId,
    pub category: Category,
    pub qualifiers: Qualifiers,
    pub is_bit_field: bool,
    /// Part of a struct value, such as a call's result, which C drops at the end of the full expression.
    pub is_transient: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Category {
    Value,
    Place,
    /// The expression is its address already.
    Function,
}

impl From<ExprId> for Operand {
    fn from(id: ExprId) -> Operand {
        let qualifiers = Qualifiers::default();
        Operand { id, category: Category::Value, qualifiers, is_bit_field: false, is_transient: false }
    }
}

impl Operand {
    pub fn is_place(self) -> bool {
        self.category == Category::Place
    }

    pub fn qualify(self, ty: Type) -> Qualified {
        Qualified { ty, qualifiers: self.qualifiers }
    }
}

impl Checker<'_> {
    pub(super) fn operand(&mut self, expression: ast::ExprId) -> Operand {
        use ast::Expr::*;
        let span = self.span(self.ast.expr_span(expression));
        let value = match self.ast[expression] {
            Name(name) => return self.name(name, span),
            Str(text) => return self.string(self.letters(text), span),
            Index { base, index } => return self.index(base, index, span),
            Member { base, name, arrow } => return self.member_access(base, name, arrow, span),
            Unary { op: UnaryOp::Deref, operand } => {
                let pointer = self.value(operand);
                return self.element(pointer, None, span);
            }
            CompoundLiteral { ty, init } => return self.compound_literal(ty, init, span),
            Extension(inner) => return self.operand(inner),
            Generic { control, assocs } => return self.generic(control, &self.ast[assocs], span),
            ChooseExpr { cond, then, otherwise } => match self.constant(cond, "this condition") {
                Some(condition) => return self.operand(if condition != 0 { then } else { otherwise }),
                None => self.unsupported(span, "this condition is not supported"),
            },
            Int(literal) => self.integer_literal(&self.ast[literal], span),
            Char(letter) => self.character(&self.ast[letter], span),
            Float(literal) => self.float_literal(&self.ast[literal], span),
            Bool(value) => self.number(value.into(), Type::Bool, span),
            Nullptr => self.number(0, Type::pointer_to(Type::Void), span),
            Call { callee, args } => self.call(callee, &self.ast[args], span),
            Unary { op, operand } => self.unary(op, operand, span),
            Binary { op, lhs, rhs } => self.binary(op, lhs, rhs, span),
            Assign { op, lhs, rhs } => self.assignment(op, lhs, rhs, span),
            Cond { cond, then, otherwise } => self.conditional(cond, then, otherwise, span),
            Comma { lhs, rhs } => self.comma(lhs, rhs, span),
            Cast { ty, operand } => {
                let (ty, value) = (self.named_type(ty), self.value(operand));
                self.cast(value, &ty.ty, Conversion::Cast, span)
            }
            SizeofExpr(operand) => {
                let ty = self.type_of(operand);
                self.size_of(&ty.ty, span)
            }
            SizeofType(name) => {
                let ty = self.named_type(name);
                self.size_of(&ty.ty, span)
            }
            AlignofType(name) => {
                let ty = self.named_type(name);
                self.measure(self.tree.types.alignment(&ty), span)
            }
            Offsetof { ty, path } => self.offset_of(ty, &self.ast[path], span),
            TypesCompatible { a, b } => {
                let (a, b) = (self.named_type(a).ty, self.named_type(b).ty);
                match self.tree.types.unsupported(&a).or(self.tree.types.unsupported(&b)) {
                    Some(reason) => self.unsupported(span, reason),
                    None => self.int(self.tree.types.compatible(&a, &b).into(), span),
                }
            }
            StmtExpr(block) => self.statement_expression(block, span),
            other @ (VaArg { .. } | VaStart { .. } | VaEnd { .. } | VaCopy { .. }) => self.variadic(other, span),
            _ => self.unsupported(span, "this kind of expression is not supported"),
        };
        value.into()
    }

    /// The text is not evaluated, so what it does is forgotten.
    pub(super) fn unevaluated<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let facts = std::mem::take(&mut self.context.facts);
        let (result, _) = self.scoped(inside);
        self.context.facts = facts;
        result
    }

    pub(super) fn type_of(&mut self, expression: ast::ExprId) -> Qualified {
        let operand = self.unevaluated(|this| this.operand(expression));
        match &self.tree[operand.id].ty {
            ty if operand.is_bit_field || self.tree.types.is_bit_field(ty) => Type::other(BIT_FIELD_TYPE).into(),
            Type::Pointer(function) if operand.category == Category::Function => (**function).clone(),
            ty => operand.qualify(ty.clone()),
        }
    }

    pub(super) fn type_of_value(&mut self, expression: ast::ExprId) -> Type {
        let value = self.unevaluated(|this| this.value(expression));
        let ty = &self.tree[value].ty;
        if self.tree.types.is_bit_field(ty) { Type::other(BIT_FIELD_TYPE) } else { ty.clone() }
    }

    fn generic(&mut self, control: ast::ExprId, choices: &[ast::GenericAssoc], span: Span) -> Operand {
        let ty: Qualified = self.type_of_value(control).into();
        if let Type::Other(reason) = &ty.ty {
            return self.unsupported(span, reason).into();
        }
        let mut matches = |choice: &&ast::GenericAssoc| {
            let listed = choice.ty.map(|name| self.named_type(name)).filter(|it| !matches!(it.ty, Type::Other(_)));
            listed.is_some_and(|listed| self.tree.types.compatible_qualified(&listed, &ty))
        };
        match choices.iter().find(&mut matches).or(choices.iter().find(|choice| choice.ty.is_none())) {
            Some(choice) => self.operand(choice.value),
            None => self.invalid(span, format!("no choice is for `{}`", self.tree.types.name(&ty.ty))).into(),
        }
    }

    fn size_of(&mut self, ty: &Type, span: Span) -> ExprId {
        self.measure(if *ty == Type::Void { Some(1) } else { self.tree.types.size(ty) }, span)
    }

    fn measure(&mut self, bytes: Option<u64>, span: Span) -> ExprId {
        match bytes {
            Some(bytes) => self.number(bytes.into(), self.tree.types.size_t(), span),
            None => self.unsupported(span, "the size of this type is not known to the built-in checker"),
        }
    }

    fn offset_of(&mut self, ty: ast::TypeNameId, path: &[Designator], span: Span) -> ExprId {
        let ty = Type::pointer_to(self.named_type(ty));
        let null = self.number(0, ty, span);
        let mut place = self.element(null, None, span);
        for step in path {
            place = match *step {
                Designator::Field(name) | Designator::ObsoleteField(name) => self.member(place, name, span),
                Designator::Index(index) => self.indexed(place, index, span),
                Designator::Range { .. } => self.invalid(span, "this is not a member").into(),
            };
        }
        self.measure(self.fixed_address(place.id).and_then(|bytes| u64::try_from(bytes).ok()), span)
    }

    /// The address of a place that lies at a constant distance from a constant pointer, as in a classic `offsetof`.
    pub(super) fn fixed_address(&self, place: ExprId) -> Option<i128> {
        match self.tree[place].kind {
            ExprKind::Member { base, record, position } => {
                Some(self.fixed_address(base)? + i128::from(self.tree.types.fields(record)[position].offset / 8))
            }
            ExprKind::Element { pointer, index } => {
                let start = match self.tree[pointer].kind {
                    ExprKind::Constant(address) => address,
                    ExprKind::Decay(array) => self.fixed_address(array)?,
                    _ => return None,
                };
                let index = index.map_or(Ok(0), |index| symex::constant(self.tree, index)).ok()?;
                Some(start + index * i128::from(self.tree.types.size(&self.tree[place].ty)?))
            }
            _ => None,
        }
    }

    pub(super) fn place(&mut self, kind: ExprKind, ty: Qualified, span: Span) -> Operand {
        Operand { category: Category::Place, qualifiers: ty.qualifiers, ..self.node(kind, ty.ty, span).into() }
    }

    pub(super) fn local_place(&mut self, local: LocalId, span: Span) -> Operand {
        self.place(ExprKind::Local(local), self.tree[local].ty.clone(), span)
    }

    fn name(&mut self, name: Symbol, span: Span) -> Operand {
        let value = match self.lookup(name).cloned() {
            Some(Entity::Local(local)) => return self.local_place(local, span),
            Some(Entity::Global(global, ty)) => {
                self.context.facts.mentions.push(global);
                return self.place(ExprKind::Global(global), ty, span);
            }
            Some(Entity::Enumerator(value, ty)) => self.number(value, ty, span),
            Some(Entity::Function(routine, signature)) => {
                self.context.facts.addressed.push(routine);
                return Operand {
                    category: Category::Function,
                    ..self.function_address(routine, signature, span).into()
                };
            }
            Some(Entity::Unsupported(reason)) => self.unsupported(span, reason),
            Some(Entity::Typedef(_)) => self.invalid(span, format!("`{}` is a type, not a value", self.text(name))),
            None => match (self.text(name), self.context.routine) {
                ("__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__", Some(routine)) => {
                    let letters = self.tree[routine].name.bytes().map(u32::from).collect();
                    return self.string((self.tree.types.char(), letters), span);
                }
                _ => {
                    return self
                        .annotation_name(name, span)
                        .unwrap_or_else(|| self.undeclared(name, span, false).into());
                }
            },
        };
        value.into()
    }

    fn index(&mut self, base: ast::ExprId, index: ast::ExprId, span: Span) -> Operand {
        let base = self.operand(base);
        self.indexed(base, index, span)
    }

    fn indexed(&mut self, base: Operand, index: ast::ExprId, span: Span) -> Operand {
        let (first, second) = (self.load(base), self.value(index));
        let (pointer, index) = if self.tree[second].ty.pointee().is_some() { (second, first) } else { (first, second) };
        let index = self.integer(index, "an index");
        if self.is_other(index) {
            return index.into();
        }
        Operand {
            is_transient: base.is_transient && matches!(self.tree[base.id].ty, Type::Array(..)),
            ..self.element(pointer, Some(index), span)
        }
    }

    pub(super) fn element(&mut self, pointer: ExprId, index: Option<ExprId>, span: Span) -> Operand {
        match self.tree[pointer].ty.pointee().cloned() {
            None if self.is_other(pointer) => pointer.into(),
            None => {
                let message = format!("this needs an array or a pointer, not `{}`", self.type_name(pointer));
                self.invalid(span, message).into()
            }
            Some(Qualified { ty: Type::Void, .. }) => self.invalid(span, "a `void *` points to no value").into(),
            Some(Qualified { ty: Type::Function(_), .. }) if index.is_none() => {
                Operand { category: Category::Function, ..pointer.into() }
            }
            Some(pointee) => self.place(ExprKind::Element { pointer, index }, pointee, span),
        }
    }

    /// The positions of the anonymous members that lead to a field, and then its own.
    pub(super) fn field(&mut self, id: RecordId, name: Symbol, span: Span) -> Result<Vec<usize>, ExprId> {
        let (name, types) = (self.text(name), &self.tree.types);
        if let Some(path) = types.path(id, name) {
            return Ok(path);
        }
        let error = Diagnostic::error(span, format!("`{}` has no member `{name}`", types.name(&Type::Record(id))));
        self.report(error.suggesting(name, types.member_names(id)));
        Err(self.unsupported(span, INVALID))
    }

    fn member_access(&mut self, base: ast::ExprId, name: Symbol, arrow: bool, span: Span) -> Operand {
        let base = self.operand(base);
        let base = if arrow { self.pointed_to(base, span) } else { base };
        self.member(base, name, span)
    }

    fn pointed_to(&mut self, pointer: Operand, span: Span) -> Operand {
        let pointer = self.load(pointer);
        self.element(pointer, None, span)
    }

    fn member(&mut self, mut base: Operand, name: Symbol, span: Span) -> Operand {
        let ty = self.tree[base.id].ty.clone();
        let id = match (self.tree.types.unsupported(&ty), &ty) {
            (Some(_), Type::Other(_)) => return self.load(base).into(),
            (Some(reason), _) => return self.unsupported(span, reason).into(),
            (None, &Type::Record(id)) => id,
            (None, _) => {
                let error = Diagnostic::error(span, format!("`{}` has no members", self.type_name(base.id)));
                self.report(if ty.pointee().is_some() { error.with_help("use `->` on a pointer") } else { error });
                return self.unsupported(span, INVALID).into();
            }
        };
        let path = match self.field(id, name, span) {
            Ok(path) => path,
            Err(invalid) => return invalid.into(),
        };
        if !base.is_place() {
            base = Operand { is_transient: true, ..self.temporary(ty.into(), base.id.into(), span) };
        }
        path.into_iter().fold(base, |base, position| self.select(base, position, span))
    }

    fn select(&mut self, base: Operand, position: usize, span: Span) -> Operand {
        let Type::Record(record) = self.tree[base.id].ty else { unreachable!("a path leads through records") };
        let mut field = self.tree.types.fields(record)[position].clone();
        field.ty.qualifiers.constant |= base.qualifiers.constant;
        field.ty.qualifiers.volatile |= base.qualifiers.volatile;
        field.ty.qualifiers.flash |= base.qualifiers.flash;
        let member = self.place(ExprKind::Member { base: base.id, record, position }, field.ty, span);
        Operand { is_bit_field: field.width.is_some(), is_transient: base.is_transient, ..member }
    }
}

const BIT_FIELD_TYPE: &str = "the type of a bit-field is not supported";
