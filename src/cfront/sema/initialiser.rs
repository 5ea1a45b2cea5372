//! Initialisers, with designators and left-out braces, as values at offsets.

use super::Checker;
use crate::cfront::limits::MAX_OBJECT_CELLS;
use crate::cfront::tree::{ExprId, ExprKind, Initialiser};
use crate::cfront::types::Type;
use crate::source::Span;
use rucc_ast::{self as ast, Designator, Init};
use std::collections::BTreeMap;

/// For the first cell of each value, the cell after its last, and the value.
type Values = BTreeMap<usize, (usize, ExprId)>;

/// Fails with the node that says why.
type Filled<T> = Result<T, ExprId>;

/// An aggregate that is being filled, with the position of its next member.
struct Cursor {
    ty: Type,
    offset: usize,
    next: usize,
}

impl Checker<'_> {
    /// Also completes the type of an array whose length is left out.
    pub(super) fn initialiser(&mut self, ty: &Type, init: ast::InitId, span: Span) -> (Type, Initialiser) {
        let mut values = Values::new();
        match (self.fill(ty, 0, init, span, &mut values), ty) {
            (Ok(length), _) => {
                let ty = match ty {
                    Type::Array(element, 0) => self.sized_array((**element).clone(), length, span),
                    _ => ty.clone(),
                };
                (ty, values.into_iter().map(|(offset, (_, value))| (offset, value)).collect())
            }
            (Err(why), Type::Array(_, 0)) => {
                (Type::Other("the initialiser of this array is not supported"), vec![(0, why)])
            }
            (Err(why), _) => (ty.clone(), vec![(0, why)]),
        }
    }

    /// Returns how many members the initialiser reaches.
    fn fill(&mut self, ty: &Type, offset: usize, init: ast::InitId, span: Span, values: &mut Values) -> Filled<usize> {
        let items = match self.ast[init] {
            Init::Expr(expression) => {
                if let Some(text) = self.string_for(ty, expression) {
                    return self.fill_text(ty, offset, text, span, values);
                }
                let value = self.value(expression);
                return self.put(ty, offset, value, values).map(|()| 1);
            }
            Init::List(items) => &self.ast[items],
        };
        if let Some(reason) = self.unit.structs.unsupported(ty) {
            return Err(self.unsupported(span, reason));
        }
        self.require_vacant(offset, offset + self.unit.structs.cells(ty), span, values)?;
        match items {
            [] => return Ok(0),
            [item] if item.designators.is_empty() && self.fills_whole(ty, item.init) => {
                return self.fill(ty, offset, item.init, span, values);
            }
            _ if !ty.is_aggregate() => return Err(self.invalid(span, "a scalar takes one initial value")),
            _ => {}
        }
        let (mut cursors, mut reach) = (vec![Cursor { ty: ty.clone(), offset, next: 0 }], 0);
        for item in items {
            let span = self.span(item.span);
            self.seek(&mut cursors, &self.ast[item.designators], span)?;
            self.fill_member(&mut cursors, item.init, span, values)?;
            reach = reach.max(cursors[0].next);
        }
        Ok(reach)
    }

    fn fills_whole(&self, ty: &Type, init: ast::InitId) -> bool {
        !ty.is_aggregate() || matches!(self.ast[init], Init::Expr(text) if self.string_for(ty, text).is_some())
    }

    /// Moves to the member that the designators name, or else to the next one.
    fn seek(&mut self, cursors: &mut Vec<Cursor>, designators: &[Designator], span: Span) -> Filled<()> {
        while cursors.len() > 1 && (!designators.is_empty() || self.member(&cursors[cursors.len() - 1]).is_none()) {
            cursors.pop();
        }
        for (index, designator) in designators.iter().enumerate() {
            if index > 0 {
                self.enter(cursors, span)?;
            }
            let path = match (*designator, &cursors[cursors.len() - 1].ty) {
                (Designator::Field(name) | Designator::ObsoleteField(name), &Type::Struct(id)) => {
                    self.field(id, name, span)?
                }
                (Designator::Index(index), Type::Array(..)) => match self.constant(index, "a designator") {
                    Some(index) => vec![usize::try_from(index).unwrap_or(usize::MAX)],
                    None => return Err(self.unsupported(span, "this designator is not supported")),
                },
                (Designator::Range { .. }, _) => {
                    return Err(self.unsupported(span, "a range of indices is not supported"));
                }
                _ => return Err(self.invalid(span, "this designator does not fit the type that is initialised")),
            };
            for (level, position) in path.into_iter().enumerate() {
                if level > 0 {
                    self.enter(cursors, span)?;
                }
                cursors.last_mut().expect("the outermost cursor stays").next = position;
            }
        }
        Ok(())
    }

    fn enter(&mut self, cursors: &mut Vec<Cursor>, span: Span) -> Filled<()> {
        let (ty, offset) = self.take(cursors, span)?;
        self.descend(cursors, ty, offset, span)
    }

    fn fill_member(
        &mut self,
        cursors: &mut Vec<Cursor>,
        init: ast::InitId,
        span: Span,
        values: &mut Values,
    ) -> Filled<()> {
        let (mut ty, mut offset) = self.take(cursors, span)?;
        let Init::Expr(expression) = self.ast[init] else {
            return self.fill(&ty, offset, init, span, values).map(drop);
        };
        let value = self.value(expression);
        while ty.is_aggregate() && self.unit[value].ty != ty {
            if let Some(text) = self.string_for(&ty, expression) {
                return self.fill_text(&ty, offset, text, span, values).map(drop);
            }
            if self.is_other(value) {
                return Err(value);
            }
            self.descend(cursors, ty, offset, span)?;
            (ty, offset) = self.take(cursors, span)?;
        }
        self.put(&ty, offset, value, values)
    }

    fn descend(&mut self, cursors: &mut Vec<Cursor>, ty: Type, offset: usize, span: Span) -> Filled<()> {
        if let Some(reason) = self.unit.structs.unsupported(&ty) {
            return Err(self.unsupported(span, reason));
        }
        cursors.push(Cursor { ty, offset, next: 0 });
        Ok(())
    }

    fn member(&self, Cursor { ty, offset, next }: &Cursor) -> Option<(Type, usize)> {
        match ty {
            Type::Array(element, length) if next < length || *length == 0 && *next <= MAX_OBJECT_CELLS => {
                Some(((**element).clone(), offset + next * self.unit.structs.cells(element)))
            }
            Type::Struct(id) => {
                self.unit.structs.fields(*id).get(*next).map(|it| (it.ty.ty.clone(), offset + it.offset))
            }
            _ => None,
        }
    }

    fn take(&mut self, cursors: &mut [Cursor], span: Span) -> Filled<(Type, usize)> {
        let cursor = cursors.last_mut().expect("the outermost cursor stays");
        let Some(member) = self.member(cursor) else {
            return Err(if matches!(cursor.ty, Type::Array(_, 0)) && !self.fits_limit(cursor.next, span) {
                self.unsupported(span, super::INVALID)
            } else {
                self.invalid(span, format!("this value is past the end of `{}`", self.unit.structs.name(&cursor.ty)))
            });
        };
        cursor.next += 1;
        Ok(member)
    }

    fn require_vacant(&mut self, start: usize, end: usize, span: Span, values: &Values) -> Filled<()> {
        match values.range(..end).next_back() {
            Some((_, &(last, _))) if last > start => {
                Err(self.unsupported(span, "initialising a member twice is not supported"))
            }
            _ => Ok(()),
        }
    }

    fn put(&mut self, ty: &Type, offset: usize, value: ExprId, values: &mut Values) -> Filled<()> {
        let value = self.convert(value, ty);
        if matches!(self.unit[value].kind, ExprKind::Unsupported(_)) {
            return Err(value);
        }
        let end = offset + self.unit.structs.cells(ty);
        self.require_vacant(offset, end, self.unit[value].span, values)?;
        values.insert(offset, (end, value));
        Ok(())
    }

    /// The characters of `expression`, if it is a string that can initialise an array of this type.
    fn string_for(&self, ty: &Type, expression: ast::ExprId) -> Option<Vec<u32>> {
        match (ty, self.ast[expression]) {
            (Type::Array(element, _), ast::Expr::Str(text)) if element.word().is_some_and(|word| word.bits == 8) => {
                self.plain_string(text).map(<[u32]>::to_vec)
            }
            _ => None,
        }
    }

    fn fill_text(
        &mut self,
        ty: &Type,
        offset: usize,
        text: Vec<u32>,
        span: Span,
        values: &mut Values,
    ) -> Filled<usize> {
        self.require_vacant(offset, offset + self.unit.structs.cells(ty), span, values)?;
        let mut cursor = [Cursor { ty: ty.clone(), offset, next: 0 }];
        for &letter in &text {
            let (ty, offset) = self.take(&mut cursor, span)?;
            let value = self.int(letter.into(), span);
            self.put(&ty, offset, value, values)?;
        }
        Ok(text.len() + 1)
    }
}
