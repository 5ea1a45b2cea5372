//! The arena that interns terms.
//!
//! Equal terms of one arena have equal handles, and a term's operands are older than it, so a pass is a loop and
//! never a recursion. A handle means nothing in another arena: carry terms over with [`Import`].

use super::{Binary, Op, Range, Word};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);
    /// Truth values are the integers 0 and 1, so these are the same terms under the names that arithmetic uses.
    pub const ZERO: Term = Term::FALSE;
    pub const ONE: Term = Term::TRUE;

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A variable that takes every value of its word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(u32);

impl Var {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub struct Terms {
    nodes: Vec<(Op, Range)>,
    /// By term: the first whose newest operand it is. Most terms are found here, near what was just built, which
    /// spares them a look into a table that is too large for the processor's cache.
    first_users: Vec<Option<Term>>,
    /// The constants and all further users.
    interned: FxHashMap<Op, Term>,
    variables: Vec<(Word, Term)>,
}

impl Default for Terms {
    fn default() -> Terms {
        let (nodes, first_users, interned, variables) = Default::default();
        let mut terms = Terms { nodes, first_users, interned, variables };
        terms.constant(0);
        terms.constant(1);
        terms
    }
}

impl Terms {
    pub fn constant(&mut self, value: i128) -> Term {
        self.intern(Op::Const(value), Range::point(value))
    }

    pub fn new_var(&mut self, word: Word) -> Var {
        let var = Var(self.variables.len() as u32);
        let term = self.push(Op::Var(var), word.range());
        self.variables.push((word, term));
        var
    }

    pub fn var(&self, var: Var) -> Term {
        self.variables[var.index()].1
    }

    pub fn word(&self, var: Var) -> Word {
        self.variables[var.index()].0
    }

    pub fn vars(&self) -> impl ExactSizeIterator<Item = Var> + use<> {
        (0..self.variables.len() as u32).map(Var)
    }

    /// Every term, operands first.
    pub fn all(&self) -> impl ExactSizeIterator<Item = Term> + DoubleEndedIterator + use<> {
        (0..self.nodes.len() as u32).map(Term)
    }

    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    pub fn op(&self, term: Term) -> Op {
        self.nodes[term.index()].0
    }

    pub fn range(&self, term: Term) -> Range {
        self.nodes[term.index()].1
    }

    pub fn value(&self, term: Term) -> Option<i128> {
        self.range(term).value()
    }

    pub fn is_bool(&self, term: Term) -> bool {
        self.range(term).within(Range::BOOL)
    }

    /// The `roots` and all that they are made of, operands first.
    pub fn cone(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut cone: Vec<Term> = roots.into_iter().filter(|&root| seen.insert(root)).collect();
        let mut visited = 0;
        while let Some(&term) = cone.get(visited) {
            cone.extend(self.op(term).operands().filter(|&operand| seen.insert(operand)));
            visited += 1;
        }
        cone.sort_unstable();
        cone
    }

    /// The variables that the `roots` read, oldest first.
    pub fn vars_in(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Var> {
        let var = |term| if let Op::Var(var) = self.op(term) { Some(var) } else { None };
        self.cone(roots).into_iter().filter_map(var).collect()
    }

    /// The leaves of a tree of one connective.
    pub fn operands_of(&self, connective: Binary, root: Term) -> Vec<Term> {
        leaves(root, |term| self.connected(connective, term))
    }

    /// Like [`Terms::operands_of`], but it also looks through negations. `fact` has the value `holds` exactly where
    /// each of the returned truth values has the value beside it.
    pub fn conjuncts(&self, fact: Term, holds: bool) -> Vec<(Term, bool)> {
        let positive = |term, holds: bool| if let Op::Not(a) = self.op(term) { (a, !holds) } else { (term, holds) };
        leaves(positive(fact, holds), |(term, holds)| {
            let operands = self.connected(if holds { Binary::And } else { Binary::Or }, term)?;
            Some(operands.map(|operand| positive(operand, holds)))
        })
    }

    /// The operands of `term`, if it is that connective of two truth values.
    fn connected(&self, connective: Binary, term: Term) -> Option<[Term; 2]> {
        let Op::Binary(op, a, b) = self.op(term) else { return None };
        (op == connective && self.is_bool(a) && self.is_bool(b)).then_some([a, b])
    }

    /// `root` with variables replaced by terms whose ranges lie in those of their words.
    pub fn substitute(&mut self, root: Term, mut replacement: impl FnMut(&mut Terms, Var) -> Option<Term>) -> Term {
        let mut copies = FxHashMap::default();
        for term in self.cone([root]) {
            let copy = match self.op(term) {
                Op::Var(var) => replacement(self, var).unwrap_or(term),
                op => self.build(op.map(|operand| copies[&operand])),
            };
            copies.insert(term, copy);
        }
        copies[&root]
    }

    pub(super) fn intern(&mut self, op: Op, range: Range) -> Term {
        let fresh = Term(self.nodes.len() as u32);
        let first = op.operands().max().map(|newest| *self.first_users[newest.index()].get_or_insert(fresh));
        let known = match first {
            Some(first) if first == fresh || self.op(first) == op => first,
            _ => *self.interned.entry(op).or_insert(fresh),
        };
        if known == fresh { self.push(op, range) } else { known }
    }

    fn push(&mut self, op: Op, range: Range) -> Term {
        self.nodes.push((op, range));
        self.first_users.push(None);
        Term(self.nodes.len() as u32 - 1)
    }
}

/// The distinct leaves of a binary tree, from left to right.
fn leaves<T: Copy + Eq + std::hash::Hash>(root: T, children: impl Fn(T) -> Option<[T; 2]>) -> Vec<T> {
    let (mut pending, mut seen, mut leaves) = (vec![root], FxHashSet::default(), Vec::new());
    while let Some(node) = pending.pop() {
        match children(node) {
            _ if !seen.insert(node) => {}
            Some([left, right]) => pending.extend([right, left]),
            None => leaves.push(node),
        }
    }
    leaves
}

/// Copies terms from one arena to another, replacing variables and folding what then can be folded.
pub struct Import<'a> {
    from: &'a Terms,
    copies: Vec<Option<Term>>,
}

impl<'a> Import<'a> {
    pub fn new(from: &'a Terms) -> Import<'a> {
        Import { from, copies: vec![None; from.count()] }
    }

    /// Makes `value`, whose range lies in that of the variable's word, stand for `var`.
    pub fn bind(&mut self, var: Var, value: Term) {
        self.copies[self.from.var(var).index()] = Some(value);
    }

    /// The copy of `root`, all of whose variables are bound.
    pub fn term(&mut self, into: &mut Terms, root: Term) -> Term {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            if self.copies[term.index()].is_none() {
                let (op, waiting) = (self.from.op(term), pending.len());
                pending.extend(op.operands().rev().filter(|operand| self.copies[operand.index()].is_none()));
                if pending.len() > waiting {
                    continue;
                }
                assert!(!matches!(op, Op::Var(_)), "an imported term reads a variable that is not bound");
                let copy = op.map(|operand| self.copies[operand.index()].expect("operands are copied first"));
                self.copies[term.index()] = Some(into.build(copy));
            }
            pending.pop();
        }
        self.copies[root.index()].expect("the root is copied last")
    }
}
