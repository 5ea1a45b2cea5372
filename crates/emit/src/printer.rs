//! Prints terms in linear time and space: a term that is shared or long is given a name.

use cagen_ir::{Binary, Op, Range, Term, Terms, Var};

/// A language that terms are printed in.
pub trait Notation {
    type Expr: Clone;

    /// Told, before anything is printed, what will be.
    fn prepare(&mut self, _terms: &Terms, _roots: &[Term]) {}

    /// The expression for `term`, which is no variable, given those for its operands.
    fn apply(&mut self, terms: &Terms, term: Term, operands: &[Self::Expr]) -> Self::Expr;

    fn is_long(&self, expr: &Self::Expr) -> bool;

    /// Declares a temporary for `expr`, whose values lie in `range`.
    fn name(&mut self, expr: Self::Expr, range: Range) -> Self::Expr;
}

/// Temporaries are declared when first needed and then reused, so all terms must be printed into one scope, in which
/// no variable changes.
pub struct Printer<'a, N: Notation> {
    pub notation: N,
    terms: &'a Terms,
    uses: Vec<u32>,
    printed: Vec<Option<Box<N::Expr>>>,
}

impl<'a, N: Notation> Printer<'a, N> {
    /// `roots` are the terms that will be printed, as often as they will be.
    pub fn new(mut notation: N, terms: &'a Terms, roots: impl IntoIterator<Item = Term>) -> Printer<'a, N> {
        let (roots, mut uses) = (Vec::from_iter(roots), vec![0; terms.count()]);
        notation.prepare(terms, &roots);
        roots.into_iter().for_each(|root| uses[root.index()] += 1);
        for term in terms.all().rev() {
            if uses[term.index()] > 0 {
                terms.op(term).operands().for_each(|operand| uses[operand.index()] += 1);
            }
        }
        Printer { notation, terms, uses, printed: vec![None; terms.count()] }
    }

    /// Whether some root reads the variable.
    pub fn reads(&self, var: Var) -> bool {
        self.uses[self.terms.var(var).index()] > 0
    }

    pub fn bind(&mut self, var: Var, expr: N::Expr) {
        self.printed[self.terms.var(var).index()] = Some(Box::new(expr));
    }

    /// All variables of `root` are bound.
    pub fn print(&mut self, root: Term) -> N::Expr {
        self.walk(root, self.is_shared(root))
    }

    /// Prints `value`, to be stored in `var`, and lets `name` stand for `var` and for later uses of `value`.
    pub fn define(&mut self, var: Var, value: Term, name: N::Expr) -> N::Expr {
        let is_new = self.printed[value.index()].is_none();
        let expr = self.walk(value, false);
        let is_exact = self.terms.range(value).within(self.terms.word(var).range());
        if is_new && is_exact && self.is_shared(value) {
            self.printed[value.index()] = Some(Box::new(name.clone()));
        }
        self.bind(var, name);
        expr
    }

    fn walk(&mut self, root: Term, name_root: bool) -> N::Expr {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            if self.printed[term.index()].is_none() {
                let (op, waiting) = (self.terms.op(term), pending.len());
                assert!(!matches!(op, Op::Var(_)), "a printed term reads a variable that is not bound");
                pending.extend(op.operands().rev().filter(|operand| self.printed[operand.index()].is_none()));
                if pending.len() > waiting {
                    continue;
                }
                let operands: Vec<_> = op.operands().filter_map(|part| self.fetch(part)).collect();
                let expr = self.notation.apply(self.terms, term, &operands);
                let named = if term == root { name_root } else { self.is_shared(term) || self.notation.is_long(&expr) };
                let expr = if named { self.notation.name(expr, self.terms.range(term)) } else { expr };
                self.printed[term.index()] = Some(Box::new(expr));
            }
            pending.pop();
        }
        self.printed[root.index()].as_deref().cloned().expect("the root is printed last")
    }

    /// The text of a term with one use is handed over, so that no more is kept than is still to be used.
    fn fetch(&mut self, term: Term) -> Option<N::Expr> {
        let printed = &mut self.printed[term.index()];
        if self.uses[term.index()] == 1 && !matches!(self.terms.op(term), Op::Var(_)) {
            printed.take().map(|expr| *expr)
        } else {
            printed.as_deref().cloned()
        }
    }

    /// A term such as `!x` or `x <= 3` reads better repeated than named.
    fn is_shared(&self, term: Term) -> bool {
        let is_leaf = |term| matches!(self.terms.op(term), Op::Const(_) | Op::Var(_));
        let is_simple = |term| match self.terms.op(term) {
            Op::Binary(Binary::Eq | Binary::Le, a, b) => is_leaf(a) && is_leaf(b),
            _ => is_leaf(term),
        };
        let positive = if let Op::Not(inner) = self.terms.op(term) { inner } else { term };
        self.uses[term.index()] > 1 && !is_simple(positive)
    }
}
