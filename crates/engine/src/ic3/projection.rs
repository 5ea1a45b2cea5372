//! Model-based projection: Komuravelli, Gurfinkel and Chaki, "SMT-Based Model Checking for Recursive Programs" (2014).
//!
//! A model picks one branch of each choice and one reason for each truth value. Along these, the step is linear. The
//! inputs are then eliminated, each by the bound that is nearest in the model. The result is a conjunction of
//! inequalities over the state that the model satisfies, and all of whose solutions have such a step.

use crate::rewrite::{Graph, Id, Node};
use crate::solver::Form;
use cagen_ir::{Binary, Range};
use rustc_hash::FxHashMap;

/// What the constraints have to guarantee of a node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Nothing,
    /// That it equals a linear form.
    Form,
    /// That it has its value in the model.
    Value,
}

/// The unknowns of its forms are indices into `variables`.
pub struct Projection<'a> {
    graph: &'a Graph,
    model: &'a [i128],
    variables: &'a [Id],
    /// A needed node without a form is constant.
    forms: FxHashMap<Id, Form>,
    /// Each is at most 0.
    constraints: Vec<Form>,
}

impl<'a> Projection<'a> {
    /// Constraints under which `goal` keeps its value and the `numbers` have linear forms. `reads_state` tells which
    /// nodes to avoid where there is a choice. `None` on overflow.
    pub fn new(
        graph: &'a Graph,
        model: &'a [i128],
        variables: &'a [Id],
        reads_state: &[bool],
        goal: Id,
        numbers: impl Iterator<Item = Id>,
    ) -> Option<Projection<'a>> {
        let forms = variables.iter().enumerate().map(|(unknown, &id)| (id, unknown.into())).collect();
        let mut projection = Projection { graph, model, variables, forms, constraints: Vec::new() };
        let mut needs = vec![Need::Nothing; graph.count()];
        numbers.for_each(|id| needs[id.index()] = Need::Form);
        needs[goal.index()] = Need::Value;
        for id in graph.all().rev() {
            if needs[id.index()] > Need::Nothing && graph.value(id).is_none() {
                projection.mark_operands(id, &mut needs, reads_state);
            }
        }
        for id in graph.all().filter(|&id| needs[id.index()] > Need::Nothing) {
            if graph.value(id).is_none() {
                projection.linearise(id)?;
            }
            let is_fixed = needs[id.index()] == Need::Value || graph.is_bool(id) || graph.value(id).is_some();
            if is_fixed && let Some(form) = projection.forms.remove(&id) {
                projection.confine(&form, Range::point(model[id.index()]))?;
            }
        }
        Some(projection)
    }

    fn mark_operands(&self, id: Id, needs: &mut [Need], reads_state: &[bool]) {
        let value = |id: Id| self.model[id.index()];
        let (fixed, linear) = match *self.graph.node(id) {
            Node::And(a, b) if value(id) == 0 => {
                let cost = |it: &Id| (value(*it), needs[it.index()] == Need::Nothing && reads_state[it.index()]);
                (Some(std::cmp::min_by_key(a, b, cost)), None)
            }
            Node::Ite(condition, a, b) => (Some(condition), Some(if value(condition) != 0 { a } else { b })),
            Node::Binary(Binary::Mul, a, b) => {
                let narrow = std::cmp::min_by_key(a, b, |&it| self.graph.range(it).bits());
                (Some(narrow), Some(if narrow == a { b } else { a }))
            }
            Node::Binary(Binary::Div | Binary::Rem | Binary::Shr, a, b) => (Some(b), Some(a)),
            ref node => {
                let need = if matches!(node, Node::Binary(..) | Node::Float(..)) { Need::Value } else { Need::Form };
                return node.operands().for_each(|it| needs[it.index()] = needs[it.index()].max(need));
            }
        };
        fixed.inspect(|it| needs[it.index()] = Need::Value);
        linear.inspect(|it| needs[it.index()] = needs[it.index()].max(Need::Form));
    }

    /// Gives the node its form, with the constraints under which that is right.
    fn linearise(&mut self, id: Id) -> Option<()> {
        let value = |id: Id| self.model[id.index()];
        let form = match *self.graph.node(id) {
            Node::Sum(ref sum) => self.sum(sum.terms.iter().copied(), sum.offset)?,
            Node::Ite(condition, a, b) => self.form(if value(condition) != 0 { a } else { b }),
            Node::AtMost(a, bound) if value(id) == 1 => return self.at_most(&self.form(a), 1, bound),
            Node::Equals(a, bound) if value(id) == 1 => return self.confine(&self.form(a), Range::point(bound)),
            Node::AtMost(a, bound) | Node::Equals(a, bound) => {
                let sign = if value(a) > bound { -1 } else { 1 };
                return self.at_most(&self.form(a), sign, sign * bound - 1);
            }
            Node::Wrap(word, a) => {
                let form = self.sum([(a, 1)], value(id).checked_sub(value(a))?)?;
                self.confine(&form, word.range())?;
                form
            }
            Node::Binary(Binary::Mul, a, b) if self.forms.contains_key(&a) => self.sum([(a, value(b))], 0)?,
            Node::Binary(Binary::Mul, a, b) => self.sum([(b, value(a))], 0)?,
            Node::Binary(op @ (Binary::Div | Binary::Rem | Binary::Shr), a, b) => {
                let divisor = if op == Binary::Shr { 1 << value(b) } else { value(b).checked_abs()? };
                let rest =
                    if op == Binary::Shr { value(a).rem_euclid(divisor) } else { Binary::Rem.apply(value(a), divisor) };
                // The quotient keeps its value, and so does the sign of the dividend.
                let form = self.sum([(a, 1)], rest.checked_sub(value(a))?)?;
                match divisor - 1 {
                    -1 => {}
                    hi if op == Binary::Shr || value(a) >= 0 => self.confine(&form, Range { lo: 0, hi })?,
                    hi => self.confine(&form, Range { lo: -hi, hi: 0 })?,
                }
                if op == Binary::Rem { form } else { return Some(()) }
            }
            _ => return Some(()),
        };
        self.forms.extend((!form.entries.is_empty()).then_some((id, form)));
        Some(())
    }

    fn form(&self, id: Id) -> Form {
        self.forms.get(&id).cloned().unwrap_or(Form::constant(self.model[id.index()]))
    }

    /// A weighted sum of nodes that have forms.
    pub fn sum(&self, terms: impl IntoIterator<Item = (Id, i128)>, offset: i128) -> Option<Form> {
        let forms: Vec<(Form, i128)> = terms.into_iter().map(|(id, factor)| (self.form(id), factor)).collect();
        Form::sum(&forms.iter().map(|(form, factor)| (form, *factor)).collect::<Vec<_>>(), offset)
    }

    /// Requires `sign * form <= limit`.
    pub fn at_most(&mut self, form: &Form, sign: i128, limit: i128) -> Option<()> {
        if !form.entries.is_empty() {
            self.constraints.push(Form::sum(&[(form, sign)], limit.checked_neg()?)?);
        }
        Some(())
    }

    fn confine(&mut self, form: &Form, range: Range) -> Option<()> {
        self.at_most(form, 1, range.hi)?;
        self.at_most(form, -1, range.lo.checked_neg()?)
    }

    /// The constraints, each at most 0, after eliminating all variables but the first `kept`.
    pub fn onto(mut self, kept: usize) -> Option<Vec<Form>> {
        let last = |form: &Form| form.entries.last().copied().filter(|entry| entry.0 >= kept);
        while let Some(unknown) = self.constraints.iter().filter_map(|form| Some(last(form)?.0)).max() {
            let id = self.variables[unknown];
            self.confine(&unknown.into(), self.graph.range(id))?;
            let factor = |form: &Form| last(form).filter(|entry| entry.0 == unknown).map_or(0, |entry| entry.1);
            let slack =
                |form: &Form| form.range(|it| Range::point(self.model[self.variables[it].index()])).map(|it| -it.lo);
            // Moving the variable to its nearest bound keeps all constraints true. That needs a bound without a fraction.
            let room = |form: &&Form| (slack(form).map(|it| it / factor(form).abs()), factor(form).abs());
            let nearest = self.constraints.iter().filter(|form| factor(form) != 0).min_by_key(room)?;
            let zero = match factor(nearest) {
                sign @ (1 | -1) => Form::sum(&[(nearest, sign)], 0)?,
                _ => Form { offset: -self.model[id.index()], ..unknown.into() },
            };
            for form in self.constraints.iter_mut().filter(|form| factor(form) != 0) {
                *form = Form::sum(&[(form, 1), (&zero, -factor(form))], 0)?;
            }
            self.constraints.retain(|form| !form.entries.is_empty());
        }
        Some(self.constraints)
    }
}
