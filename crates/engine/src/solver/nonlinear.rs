//! Incremental linearisation: Cimatti, Griggio, Irfan, Roveri and Sebastiani, "Experimenting on Solving Nonlinear
//! Integer Arithmetic with Incremental Linearization" (2018).
//!
//! The result of an operator that is not linear starts as a free unknown. When a model gives it a wrong value, linear
//! lemmas that are true of the operator and exclude that model are added.

use super::theory::{Constraints, Form};
use batsat::Lit;
use cagen_ir::{Binary, Range, Word};
use rustc_hash::FxHashMap;

/// A product of sums with more pairs of terms is not multiplied out.
const MAX_EXPANSION: usize = 9;
/// With how many earlier applications one is compared.
const MAX_COMPARED: usize = 32;

#[derive(Clone)]
struct Application {
    op: Binary,
    operands: [Form; 2],
    result: Form,
}

#[derive(Default)]
pub struct Nonlinear {
    applications: Vec<Application>,
    known: FxHashMap<(Binary, [Form; 2]), Form>,
}

/// A clause: at least one of the forms is not negative.
type Lemma = Vec<Form>;

impl Nonlinear {
    /// A form that stands for the result, which lies in `range`.
    pub fn apply(&mut self, solver: &mut Constraints, op: Binary, operands: [Form; 2], range: Range) -> Option<Form> {
        let key = (op, operands.clone());
        if let Some(known) = self.known.get(&key) {
            return Some(known.clone());
        }
        let result = Form::from(solver.unknown(range));
        self.known.insert(key, result.clone());
        self.applications.push(Application { op, operands: operands.clone(), result: result.clone() });
        let [a, b] = &operands;
        match op {
            Binary::Mul => self.expand(solver, a, b, &result)?,
            Binary::Div => self.relate_division(solver, a, b, &result)?,
            Binary::Rem => _ = self.derived(solver, Binary::Div, a, b)?,
            _ => {}
        }
        Some(result)
    }

    fn derived(&mut self, solver: &mut Constraints, op: Binary, a: &Form, b: &Form) -> Option<Form> {
        let range = |form: &Form| form.range(|unknown| solver.bounds.simplex.bounds(unknown));
        let range = op.range(range(a)?, range(b)?)?;
        self.apply(solver, op, [a.clone(), b.clone()], range)
    }

    /// Ties a product of sums to the products of their terms.
    fn expand(&mut self, solver: &mut Constraints, a: &Form, b: &Form, product: &Form) -> Option<()> {
        if a.entries.len() * b.entries.len() > MAX_EXPANSION {
            return Some(());
        }
        let mut rest = Form::sum(&[(product, 1), (a, -b.offset), (b, -a.offset)], a.offset.checked_mul(b.offset)?)?;
        for &(x, x_factor) in &a.entries {
            for &(y, y_factor) in &b.entries {
                let part = self.derived(solver, Binary::Mul, &x.min(y).into(), &x.max(y).into())?;
                rest = Form::sum(&[(&rest, 1), (&part, x_factor.checked_mul(-y_factor)?)], 0)?;
            }
        }
        solver.require(solver.always, &rest, 0, 0)
    }

    /// `a = quotient * b + rest`, where the rest has the sign of `a` and is smaller than `b`.
    fn relate_division(&mut self, solver: &mut Constraints, a: &Form, b: &Form, quotient: &Form) -> Option<()> {
        let product = self.derived(solver, Binary::Mul, quotient, b)?;
        let rest = self.derived(solver, Binary::Rem, a, b)?;
        solver.require(solver.always, &Form::sum(&[(a, 1), (&product, -1), (&rest, -1)], 0)?, 0, 0)?;
        for sign in [1, -1] {
            let opposite = Form::sum(&[(a, -sign)], -1)?;
            add(solver, &[opposite.clone(), Form::sum(&[(&rest, sign)], 0)?])?;
            add(solver, &[opposite.clone(), Form::sum(&[(&product, sign)], 0)?])?;
            for other in [1, -1] {
                let not_strictly = Form::sum(&[(b, -other)], 0)?;
                add(solver, &[not_strictly.clone(), Form::sum(&[(b, other), (&rest, -sign)], -1)?])?;
                add(solver, &[opposite.clone(), not_strictly, Form::sum(&[(quotient, sign * other)], 0)?])?;
            }
        }
        Some(())
    }

    /// Adds lemmas that the last model breaks, and tells whether there were any.
    pub fn refine(&self, solver: &mut Constraints) -> Option<bool> {
        let holds = |form: &Form| solver.value(form).is_none_or(|value| value >= 0);
        let mut broken: Vec<Lemma> = Vec::new();
        let exact = |application: &Application| {
            let [a, b] = application.operands.each_ref().map(|form| solver.value(form).map(Range::point));
            let result = a.zip(b).and_then(|(a, b)| application.range(a, b));
            result.and_then(Range::value) == solver.value(&application.result)
        };
        let wrong: Vec<bool> = self.applications.iter().map(|application| !exact(application)).collect();
        for (index, application) in self.applications.iter().enumerate() {
            let mut lemmas = Vec::new();
            if wrong[index] {
                let bounds = |form: &Form| form.range(|unknown| solver.bounds.in_model[unknown]);
                lemmas.extend(application.within(bounds).into_iter().flatten());
            }
            let earlier = (0..index).rev().filter(|&other| self.applications[other].op == application.op);
            for other in earlier.take(MAX_COMPARED).filter(|&other| wrong[index] || wrong[other]) {
                lemmas.extend(application.compared(&self.applications[other]).into_iter().flatten());
            }
            broken.extend(lemmas.into_iter().filter(|lemma| !lemma.iter().any(holds)));
        }
        // Next come lemmas for operands of the model's magnitude, and last those for its values, which always exclude it.
        let magnitude = |value: i128| Word::signed(Range::point(value).signed_bits().min(127) as u8).range();
        for around in [magnitude, Range::point] {
            if broken.is_empty() {
                let bounds = |form: &Form| solver.value(form).map(around);
                let products = self.applications.iter().zip(&wrong).filter(|it| *it.1 && it.0.op == Binary::Mul);
                let lemmas = products.filter_map(|(application, _)| application.within(bounds)).flatten();
                broken.extend(lemmas.filter(|lemma| !lemma.iter().any(holds)));
            }
        }
        solver.bounds.simplex.work += 3000 * self.applications.len().pow(2).min(MAX_COMPARED * wrong.len()) as u64;
        broken.iter().try_for_each(|lemma| add(solver, lemma))?;
        Some(!broken.is_empty())
    }
}

fn add(solver: &mut Constraints, lemma: &[Form]) -> Option<()> {
    let clause: Vec<Lit> = lemma.iter().map(|form| solver.at_least(form, 0)).collect::<Option<_>>()?;
    solver.sat.add(&clause);
    Some(())
}

/// For `quotient = x * part / whole`, however it is rounded: where `0 <= part <= whole`, it lies between 0 and `x`.
pub fn bound_fraction(solver: &mut Constraints, x: &Form, part: &Form, whole: &Form, quotient: &Form) -> Option<()> {
    let (zero, rest) = (Form::default(), x.minus(quotient)?);
    for sign in [1, -1] {
        let signed = |form: &Form| Form::sum(&[(form, sign)], 0);
        for inside in [quotient, &rest] {
            add(solver, &[less(part, &zero)?, less(whole, part)?, less(&signed(x)?, &zero)?, signed(inside)?])?;
        }
    }
    Some(())
}

/// The form that is not negative where `a < b`.
fn less(a: &Form, b: &Form) -> Option<Form> {
    Form::sum(&[(b, 1), (a, -1)], -1)
}

impl Application {
    fn range(&self, a: Range, b: Range) -> Option<Range> {
        let is_shift = matches!(self.op, Binary::Shl | Binary::Shr);
        if is_shift && !b.within(Range { lo: 0, hi: 63 }) { None } else { self.op.range(a, b) }
    }

    /// Lemmas for operands within the given bounds: the result's range, and for a product McCormick's envelope.
    fn within(&self, bounds: impl Fn(&Form) -> Option<Range>) -> Option<Vec<Lemma>> {
        let [a, b] = &self.operands;
        let (a_range, b_range) = (bounds(a)?, bounds(b)?);
        // For each end of a range: the sign that points inward, and the form that says that the operand is beyond it.
        let ends = |form: &Form, range: Range| {
            let (lo, hi) = (Form::constant(range.lo), Form::constant(range.hi));
            Some([(range.lo, 1, less(form, &lo)?), (range.hi, -1, less(&hi, form)?)])
        };
        let (a_ends, b_ends) = (ends(a, a_range)?, ends(b, b_range)?);
        let mut lemmas = Vec::new();
        if self.op == Binary::Mul {
            for (a_end, a_sign, a_beyond) in &a_ends {
                for (b_end, b_sign, b_beyond) in &b_ends {
                    let sign = a_sign * b_sign;
                    let parts = [(&self.result, sign), (a, b_end.checked_mul(-sign)?), (b, a_end.checked_mul(-sign)?)];
                    let plane = Form::sum(&parts, a_end.checked_mul(*b_end)?.checked_mul(sign)?)?;
                    lemmas.push(vec![a_beyond.clone(), b_beyond.clone(), plane]);
                }
            }
            return Some(lemmas);
        }
        let outside: Lemma = a_ends.into_iter().chain(b_ends).map(|end| end.2).collect();
        let range = self.range(a_range, b_range)?;
        for inside in [self.result.minus(&Form::constant(range.lo))?, Form::constant(range.hi).minus(&self.result)?] {
            lemmas.push([&outside[..], &[inside]].concat());
        }
        Some(lemmas)
    }

    /// Equal operands give equal results, and a product grows with operands that are not negative.
    fn compared(&self, other: &Application) -> Option<Vec<Lemma>> {
        let mut lemmas = Vec::new();
        for swapped in 0..=usize::from(self.op.is_commutative()) {
            for (small, large) in [(self, other), (other, self)] {
                let ([a, b], c, d) = (&small.operands, &large.operands[swapped], &large.operands[1 - swapped]);
                let gain = large.result.minus(&small.result)?;
                lemmas.push(vec![less(a, c)?, less(c, a)?, less(b, d)?, less(d, b)?, gain.clone()]);
                if self.op == Binary::Mul {
                    let zero = Form::default();
                    let unordered = [less(a, &zero)?, less(b, &zero)?, less(c, a)?, less(d, b)?];
                    lemmas.push([&unordered[..], &[a.minus(c)?, gain.minus(d)?]].concat());
                    lemmas.push([&unordered[..], &[b.minus(d)?, gain.minus(c)?]].concat());
                }
            }
        }
        Some(lemmas)
    }
}
