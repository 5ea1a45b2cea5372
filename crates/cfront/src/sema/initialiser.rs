//! Initialisers, with designators and left-out braces, as values at offsets.

use super::Checker;
use crate::limits::MAX_OBJECT_CELLS;
use crate::symex;
use crate::tree::{ExprId, ExprKind, Initial, Initialiser};
use crate::types::{RecordId, Type};
use cagen_source::Span;
use rucc_ast::{self as ast, Designator, Init};
use std::collections::BTreeMap;

/// Fails with the node that says why.
type Filled<T> = Result<T, ExprId>;

/// A union, its chosen member, and where that ends.
type Choice = (RecordId, usize, u64);

/// What has been given so far. Offsets are in bits.
#[derive(Default)]
struct Given {
    /// By offset, with the end.
    values: BTreeMap<u64, (u64, Initial)>,
    /// By offset and end.
    unions: BTreeMap<(u64, u64), Vec<Choice>>,
    /// The expression that was checked last.
    latest: Option<ast::ExprId>,
}

/// A part of the object.
#[derive(Clone)]
struct Part {
    ty: Type,
    offset: u64,
    width: Option<u8>,
}

/// An aggregate that is being filled, with the position of its next member.
#[derive(Clone)]
struct Cursor {
    part: Part,
    next: usize,
}

impl Checker<'_> {
    /// Also completes the type of an array whose length is left out.
    pub(super) fn initialiser(&mut self, ty: &Type, init: ast::InitId, span: Span) -> (Type, Initialiser) {
        let mut given = Given::default();
        let filled = self.fill(&Part { ty: ty.clone(), offset: 0, width: None }, init, span, &mut given);
        if filled.is_err() {
            self.check_rest(init, given.latest);
        }
        match (filled, ty) {
            (Ok(length), _) => {
                let ty = match ty {
                    Type::Array(element, None) => self.sized_array((**element).clone(), length as u64),
                    _ => ty.clone(),
                };
                let rest = |((_, end), chosen): ((u64, u64), Vec<Choice>)| chosen.into_iter().map(move |it| it.2..end);
                let unset = given.unions.into_iter().flat_map(rest).filter(|bits| !bits.is_empty()).collect();
                (ty, Initialiser { values: given.values.into_values().map(|(_, value)| value).collect(), unset })
            }
            (Err(why), Type::Array(_, None)) => {
                (Type::other("the initialiser of this array is not supported"), why.into())
            }
            (Err(why), _) => (ty.clone(), why.into()),
        }
    }

    /// What the expressions after the `latest` write or take the address of counts, also if no run can get there.
    fn check_rest(&mut self, init: ast::InitId, mut latest: Option<ast::ExprId>) {
        let mut pending = vec![init];
        while let Some(init) = pending.pop() {
            match self.ast[init] {
                Init::List(items) => pending.extend(self.ast[items].iter().rev().map(|item| item.init)),
                Init::Expr(expression) if latest.is_none() => _ = self.value(expression),
                Init::Expr(expression) => latest = latest.filter(|&it| it != expression),
            }
        }
    }

    fn end(&self, part: &Part) -> u64 {
        part.offset + part.width.map_or_else(|| 8 * self.tree.types.size(&part.ty).unwrap_or(0), u64::from)
    }

    /// Returns how many members the initialiser reaches.
    fn fill(&mut self, part: &Part, init: ast::InitId, span: Span, given: &mut Given) -> Filled<usize> {
        if let Some(reason) = self.tree.types.unsupported(&part.ty) {
            return Err(self.unsupported(span, reason));
        }
        let items = match self.ast[init] {
            Init::Expr(expression) => {
                if let Some(text) = self.string_for(&part.ty, expression) {
                    return self.fill_text(part, text, span, given);
                }
                let value = self.value(*given.latest.insert(expression));
                return self.put(part, value, given).map(|()| 1);
            }
            Init::List(items) => &self.ast[items],
        };
        self.vacate(part, span, given)?;
        match items {
            [] => return Ok(0),
            [item] if item.designators.is_empty() && self.fills_whole(&part.ty, item.init) => {
                return self.fill(part, item.init, span, given);
            }
            _ if !part.ty.is_aggregate() => return Err(self.invalid(span, "a scalar takes one initial value")),
            _ => {}
        }
        let (mut cursors, mut reach) = (vec![Cursor { part: part.clone(), next: 0 }], 0);
        for item in items {
            let (span, designators) = (self.span(item.span), &self.ast[item.designators]);
            while cursors.len() > 1
                && (!designators.is_empty() || self.next_part(&cursors[cursors.len() - 1]).is_none())
            {
                cursors.pop();
            }
            self.designate(&mut cursors, designators, item.init, span, given)?;
            reach = reach.max(cursors[0].next);
        }
        Ok(reach)
    }

    fn fills_whole(&self, ty: &Type, init: ast::InitId) -> bool {
        !ty.is_aggregate() || matches!(self.ast[init], Init::Expr(text) if self.string_for(ty, text).is_some())
    }

    /// Fills the member that the designators name, or else the next one.
    fn designate(
        &mut self,
        cursors: &mut Vec<Cursor>,
        designators: &[Designator],
        init: ast::InitId,
        span: Span,
        given: &mut Given,
    ) -> Filled<()> {
        let Some((designator, rest)) = designators.split_first() else {
            return self.fill_next(cursors, init, span, given);
        };
        let paths = match (*designator, &cursors[cursors.len() - 1].part.ty) {
            (Designator::Field(name) | Designator::ObsoleteField(name), &Type::Record(id)) => {
                vec![self.field(id, name, span)?]
            }
            (Designator::Index(index), Type::Array(..)) => vec![vec![self.position(index, span)?]],
            (Designator::Range { lo, hi }, Type::Array(..)) => {
                let (lo, hi) = (self.position(lo, span)?, self.position(hi, span)?);
                if hi.saturating_sub(lo).saturating_add(given.values.len()) > MAX_OBJECT_CELLS {
                    return Err(self.unsupported(span, symex::too_large()));
                }
                (lo..=hi).map(|position| vec![position]).collect()
            }
            _ => return Err(self.invalid(span, "this designator does not fit the type that is initialised")),
        };
        let (depth, first_node) = (cursors.len(), self.tree.expressions.len());
        for path in &paths {
            cursors.truncate(depth);
            for (level, &position) in path.iter().enumerate() {
                cursors.last_mut().expect("the outermost cursor stays").next = position;
                if level + 1 < path.len() || !rest.is_empty() {
                    let part = self.take(cursors, span, given)?;
                    cursors.push(Cursor { part, next: 0 });
                }
            }
            self.designate(cursors, rest, init, span, given)?;
        }
        // gcc evaluates the value for a range once.
        let acts =
            |kind: &ExprKind| matches!(kind, ExprKind::Call(..) | ExprKind::Update { .. } | ExprKind::Assign { .. });
        if paths.len() > 1 && self.tree.expressions[first_node..].iter().any(|node| acts(&node.kind)) {
            return Err(self.unsupported(span, "a side effect in the value for a range of indices is not supported"));
        }
        Ok(())
    }

    fn position(&mut self, index: ast::ExprId, span: Span) -> Filled<usize> {
        match self.constant(index, "a designator") {
            Some(index) => Ok(u32::try_from(index).unwrap_or(u32::MAX) as usize),
            None => Err(self.unsupported(span, "this designator is not supported")),
        }
    }

    fn fill_next(&mut self, cursors: &mut Vec<Cursor>, init: ast::InitId, span: Span, given: &mut Given) -> Filled<()> {
        let mut part = self.take(cursors, span, given)?;
        let Init::Expr(expression) = self.ast[init] else { return self.fill(&part, init, span, given).map(drop) };
        let value = self.value(*given.latest.insert(expression));
        while part.ty.is_aggregate() && self.tree[value].ty != part.ty {
            if let Some(text) = self.string_for(&part.ty, expression) {
                return self.fill_text(&part, text, span, given).map(drop);
            }
            if self.is_other(value) {
                return Err(value);
            }
            cursors.push(Cursor { part, next: 0 });
            while cursors.len() > 1 && self.next_part(&cursors[cursors.len() - 1]).is_none() {
                cursors.pop();
            }
            part = self.take(cursors, span, given)?;
        }
        self.put(&part, value, given)
    }

    fn next_part(&self, &Cursor { ref part, next }: &Cursor) -> Option<Part> {
        match &part.ty {
            Type::Array(element, length) if length.is_none_or(|length| (next as u64) < length) => {
                let bytes = self.tree.types.size(element)?.checked_mul(next as u64)?;
                let offset = part.offset + 8 * Some(bytes).filter(|&it| it <= self.tree.types.largest_size())?;
                Some(Part { ty: (**element).clone(), offset, width: None })
            }
            Type::Record(id) => {
                let field = self.tree.types.fields(*id).get(next)?;
                Some(Part { ty: field.ty.ty.clone(), offset: part.offset + field.offset, width: field.width })
            }
            _ => None,
        }
    }

    fn take(&mut self, cursors: &mut [Cursor], span: Span, given: &mut Given) -> Filled<Part> {
        let cursor = cursors.last_mut().expect("the outermost cursor stays");
        let Some(part) = self.next_part(cursor) else {
            let whole = self.tree.types.name(&cursor.part.ty);
            return Err(self.invalid(span, format!("this value is past the end of `{whole}`")));
        };
        if matches!(part.ty, Type::Array(_, None)) {
            return Err(self.unsupported(span, "initialising a flexible array member is not supported"));
        }
        cursor.next += 1;
        if let Type::Record(id) = cursor.part.ty
            && self.tree.types.record(id).is_union
        {
            let (bits, chosen) = ((cursor.part.offset, self.end(&cursor.part)), (id, cursor.next - 1, self.end(&part)));
            let earlier = given.unions.get(&bits).and_then(|all| all.iter().find(|it| it.0 == id)).copied();
            if earlier.is_some_and(|earlier| earlier != chosen) {
                self.vacate(&cursor.part, span, given)?;
            }
            given.unions.entry(bits).or_default().extend((earlier != Some(chosen)).then_some(chosen));
            cursor.next = usize::MAX;
        }
        Ok(part)
    }

    /// A later value replaces the earlier ones for the same part.
    fn vacate(&mut self, part: &Part, span: Span, given: &mut Given) -> Filled<()> {
        let (start, end) = (part.offset, self.end(part));
        while let Some((&from, &(to, _))) = given.values.range(..end).next_back().filter(|(_, (to, _))| *to > start) {
            if from < start || to > end {
                return Err(self.unsupported(span, "replacing a part of a struct's initial value is not supported"));
            }
            given.values.remove(&from);
        }
        let inner = given.unions.range((start, 0)..(end, 0)).map(|(&bits, _)| bits).filter(|bits| bits.1 <= end);
        for bits in inner.collect::<Vec<_>>() {
            // A union around the part may have its very bits.
            let is_outer = |it: &Choice| !self.tree.types.has_at(&part.ty, 0, &Type::Record(it.0));
            given.unions.entry(bits).or_default().retain(|it| bits == (start, end) && is_outer(it));
        }
        Ok(())
    }

    fn put(&mut self, part: &Part, value: ExprId, given: &mut Given) -> Filled<()> {
        let value = self.convert(value, &part.ty);
        if matches!(self.tree[value].kind, ExprKind::Unsupported(_)) {
            return Err(value);
        }
        self.set(part, value, given)
    }

    fn set(&mut self, part: &Part, value: ExprId, given: &mut Given) -> Filled<()> {
        self.vacate(part, self.tree[value].span, given)?;
        given.values.insert(part.offset, (self.end(part), Initial { offset: part.offset, width: part.width, value }));
        Ok(())
    }

    /// The characters of `expression`, if it is a string that can initialise an array of this type.
    fn string_for(&self, ty: &Type, expression: ast::ExprId) -> Option<Vec<u32>> {
        let (Type::Array(element, _), ast::Expr::Str(text)) = (ty, self.ast[expression]) else { return None };
        let (letter, letters) = self.letters(text);
        (element.word()?.bits == letter.word()?.bits).then_some(letters)
    }

    fn fill_text(&mut self, part: &Part, text: Vec<u32>, span: Span, given: &mut Given) -> Filled<usize> {
        self.vacate(part, span, given)?;
        let mut cursor = [Cursor { part: part.clone(), next: 0 }];
        for value in self.letter_values(&text, part.ty.innermost(), span) {
            let part = self.take(&mut cursor, span, given)?;
            self.set(&part, value, given)?;
        }
        Ok(text.len() + 1)
    }
}
