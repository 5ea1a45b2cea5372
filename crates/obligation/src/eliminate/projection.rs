//! Model-based projection: Komuravelli, Gurfinkel and Chaki, "SMT-Based Model Checking for Recursive Programs" (2014).
//!
//! Given a point at which a goal holds, it finds terms for some variables that keep the goal true there, by solving the
//! goal's comparisons for each variable in turn. Terms that work at one point mostly work at many.

use super::fuel::Fuel;
use cagen_engine::Stop;
use cagen_ir::{Binary, Op, Operation, Term, Terms, Var};
use rustc_hash::FxHashSet;

/// For one variable: how many comparisons are solved for it, and how many of the operands beside it are tried.
const MAX_ROOTS: usize = 32;
const MAX_NEIGHBOURS: usize = 96;

/// `goal`, which holds at `point`, with terms in place of the `vars` that keep it so; none once the fuel is out.
pub fn project(
    terms: &mut Terms,
    mut goal: Term,
    vars: &[Var],
    point: &[i128],
    fuel: &mut Fuel,
) -> Result<Option<Term>, Stop> {
    for &var in vars {
        let Some(instance) = (Projection { terms, var, point, fuel }).of(goal)? else { return Ok(None) };
        goal = instance;
    }
    Ok(Some(goal))
}

/// `term` with `value`, wrapped to the variable's word, in place of `var`.
pub fn put(terms: &mut Terms, term: Term, var: Var, value: Term) -> Term {
    let value = terms.wrap(terms.word(var), value);
    terms.substitute(term, |_, other| (other == var).then_some(value))
}

struct Projection<'a, 'l> {
    terms: &'a mut Terms,
    var: Var,
    /// A value for each variable.
    point: &'a [i128],
    fuel: &'a mut Fuel<'l>,
}

impl Projection<'_, '_> {
    fn of(&mut self, goal: Term) -> Result<Option<Term>, Stop> {
        let cone = self.terms.cone([goal]);
        let constant = self.terms.constant(self.point[self.var.index()]);
        for candidate in self.candidates(&cone)?.into_iter().chain([constant]) {
            if !self.fuel.spend(2 * cone.len())? {
                break;
            }
            let instance = put(self.terms, goal, self.var, candidate);
            if self.value(instance) != 0 {
                return Ok(Some(instance));
            }
        }
        Ok(None)
    }

    /// Terms to try for the variable. First the root of each comparison in the `cone`, taken as linear in the variable,
    /// with the numbers next to it. Then the other operands of the operators that read the variable.
    fn candidates(&mut self, cone: &[Term]) -> Result<Vec<Term>, Stop> {
        let mut reads_var = FxHashSet::from_iter([self.terms.var(self.var)]);
        let (mut roots, mut neighbours) = (Vec::new(), Vec::new());
        for &term in cone {
            let op = self.terms.op(term);
            if !op.operands().any(|operand| reads_var.contains(&operand)) {
                continue;
            }
            reads_var.insert(term);
            neighbours.extend(op.operands().filter(|operand| !reads_var.contains(operand)));
            if let Op::Binary(Binary::Eq | Binary::Le | Binary::Min | Binary::Max, a, b) = op
                && roots.len() < MAX_ROOTS
                && self.fuel.spend(cone.len())?
            {
                roots.extend(self.root(a, b));
            }
        }
        let near = |root| {
            let [above, below] = [Binary::Add, Binary::Sub].map(|op| self.terms.try_binary(op, root, Term::ONE));
            [Some(root), above, below]
        };
        let solved: Vec<Term> = roots.into_iter().flat_map(near).flatten().collect();
        let floats = self.other_floats(cone, &reads_var);
        Ok(floats.into_iter().chain(solved).chain(neighbours.into_iter().take(MAX_NEIGHBOURS)).collect())
    }

    /// If float operators read the variable: the other values that they work on, in its format. A comparison of floats
    /// is not linear, but an output that follows an input or its own past may as well equal it.
    fn other_floats(&mut self, cone: &[Term], reads_var: &FxHashSet<Term>) -> Vec<Term> {
        let (own, mut format, mut others) = (self.terms.var(self.var), None, Vec::new());
        for &term in cone {
            let Op::Float(float, operands) = self.terms.op(term) else { continue };
            format = format.or(float.operand_format().filter(|_| operands.contains(&own)));
            let values = operands.into_iter().map(|it| (it, float.operand_format()));
            let values = values.chain((float.operation != Operation::ToInteger).then_some((term, Some(float.format))));
            let is_other = |it: Term| !reads_var.contains(&it) && self.terms.value(it).is_none();
            others.extend(values.filter(|&(it, format)| is_other(it) && format.is_some()));
        }
        let Some(format) = format else { return Vec::new() };
        others.into_iter().take(MAX_ROOTS).map(|other| self.terms.rounded(other, format)).collect()
    }

    fn root(&mut self, a: Term, b: Term) -> Option<Term> {
        let difference = self.terms.try_binary(Binary::Sub, b, a)?;
        let [at_zero, at_one] = [Term::ZERO, Term::ONE].map(|value| put(self.terms, difference, self.var, value));
        let slope = self.value(at_zero).checked_sub(self.value(at_one)).filter(|&slope| slope != 0)?;
        let slope = self.terms.constant(slope);
        self.terms.try_binary(Binary::Div, at_zero, slope)
    }

    fn value(&mut self, term: Term) -> i128 {
        let value = self.terms.substitute(term, |terms, var| Some(terms.constant(self.point[var.index()])));
        self.terms.value(value).expect("a term without variables folds")
    }
}
