//! Refutes a box by linear inequalities over the reals, which keep what intervals lose: that two values have a common
//! part. See Belaid, Michel and Rueher, "Boosting Local Consistency Algorithms over Floating-Point Numbers" (2012).
//!
//! A float operator is its exact result plus an error of half the widest gap in its range. A product of two unknowns
//! lies within the four planes of McCormick, "Computability of Global Solutions to Factorable Nonconvex Programs"
//! (1976). A value that may be infinite or NaN is left out.

use super::form::{Form, TINY};
use super::orders::{Signed, complemented};
use super::{Causes, Intervals, feasibility};
use crate::rewrite::{Graph, Id, Node};
use cagen_ir::{Float, Format, Operation, Range, Word};
use rustc_hash::FxHashMap;

/// How a node is read as a real: as a float of this format, or else as the integer that it is.
type Reading = Option<Format>;

/// A form, with bounds that may be tighter than its own.
#[derive(Clone)]
struct Bounded {
    form: Form,
    ends: [f64; 2],
}

struct Relaxation<'a> {
    search: &'a Intervals,
    graph: &'a Graph,
    forms: FxHashMap<(Id, Reading), Form>,
    products: FxHashMap<([Id; 2], Format), Form>,
    /// Each is at most 0.
    rows: Vec<Form>,
    unknowns: usize,
}

impl Intervals {
    pub(super) fn check_relaxation(&self, graph: &Graph, live: &[Id], work: &mut u64) -> Result<(), Causes> {
        let (forms, products, rows) = Default::default();
        let mut relaxation = Relaxation { search: self, graph, forms, products, rows, unknowns: 0 };
        live.iter().for_each(|&id| _ = relaxation.add(id));
        let Relaxation { forms, rows, unknowns, .. } = relaxation;
        *work += ((forms.len() + rows.len()) * (200 + 6 * unknowns)) as u64;
        feasibility::check(&rows, unknowns, work)
    }
}

impl Relaxation<'_> {
    fn ends(&self, id: Id, reading: Reading) -> Option<[f64; 2]> {
        let range @ Range { lo, hi } = self.search.range(id);
        match reading {
            Some(format) => range.within(format.finite()).then(|| [format.decode(lo), format.decode(hi)]),
            None if range.within(Word::signed(54).range()) => Some([lo as f64, hi as f64]),
            None => Some([(lo as f64).next_down(), (hi as f64).next_up()]),
        }
    }

    fn unknown(&mut self, ends: [f64; 2]) -> Form {
        self.unknowns += 1;
        Form::between(ends, self.unknowns - 1)
    }

    fn value(&mut self, id: Id, reading: Reading) -> Option<Bounded> {
        let (ends, causes) = (self.ends(id, reading)?, self.search.causes([id]));
        let form = match self.forms.get(&(id, reading)) {
            _ if ends[0] == ends[1] => Form::constant(ends[0]),
            Some(form) => form.clone(),
            None => {
                let form = self.unknown(ends);
                self.forms.entry((id, reading)).or_insert(form).clone()
            }
        };
        Some(Bounded { form: form.because(causes), ends })
    }

    fn signed(&mut self, value: Signed, reading: Reading) -> Option<Form> {
        Some(self.value(value.id, reading)?.form.times(if value.is_negated { -1.0 } else { 1.0 }))
    }

    fn confine(&mut self, form: &Form, [lo, hi]: [f64; 2], causes: Causes) {
        let rows = [Form::constant(lo).plus(-1.0, form), Form::constant(-hi).plus(1.0, form)];
        self.rows.extend(rows.map(|row| row.because(causes)));
    }

    /// Gives the node a form in those of its operands, if it can have one.
    fn add(&mut self, id: Id) -> Option<()> {
        let (search, node) = (self.search, self.graph.node(id));
        let (reading, is_open) = (search.formats[id.index()], search.bounds[id.index()].is_open);
        let form = match *node {
            Node::Float(float, operands) if float.operation != Operation::ToInteger => {
                let form = self.rounded(id, float, operands)?;
                self.forms.insert((id, Some(float.format)), form);
                return Some(());
            }
            Node::Float(float, [a, ..]) if reading.is_none() => self.truncated(id, float.format, a)?,
            Node::Ite(..) if !self.graph.is_bool(id) => self.either(&search.live_operands(node)[1..], node, reading)?,
            Node::Sum(_) if reading.is_some() => self.signed(!Signed::from(complemented(node)?), reading)?,
            Node::Sum(ref sum) => match node.operands().find_map(|term| search.formats[term.index()]) {
                Some(format) => return if is_open { self.compare(id, format) } else { None },
                None => {
                    let offset = Form::constant(1.0).times(sum.offset as f64);
                    let add = |sum: Form, &(term, factor): &(Id, i128)| {
                        Some(sum.plus(factor as f64, &self.value(term, None)?.form))
                    };
                    sum.terms.iter().try_fold(offset, add)?
                }
            },
            _ => return None,
        };
        if is_open && let Some(ends) = self.ends(id, reading) {
            self.confine(&form, ends, search.causes([id]));
        }
        self.forms.insert((id, reading), form);
        Some(())
    }

    fn compare(&mut self, difference: Id, format: Format) -> Option<()> {
        for order in self.search.compared(difference, self.graph.node(difference)) {
            let [less, more] = order.pair.map(|side| self.signed(side, Some(format)));
            self.rows.push(less?.plus(-1.0, &more?).because(order.causes));
        }
        Some(())
    }

    /// Two arms that are nearly the same, as a fused and a plain sum are, need no decision.
    fn either(&mut self, arms: &[Id], node: &Node, reading: Reading) -> Option<Form> {
        let first = self.value(arms[0], reading)?.form;
        let [_, second] = *arms else { return Some(first.because(self.search.causes(node.operands().take(1)))) };
        let difference = self.value(second, reading)?.form.plus(-1.0, &first);
        let [lo, hi] = Some(difference.ends()).filter(|[lo, hi]| hi - lo < first.radius())?;
        Some(first.plus(1.0, &self.unknown([lo.min(0.0), hi.max(0.0)])).because(difference.causes))
    }

    fn truncated(&mut self, id: Id, format: Format, operand: Id) -> Option<Form> {
        let (range, Bounded { form, ends: [lo, hi] }) = (self.search.range(id), self.value(operand, Some(format))?);
        (Float::INTEGERS.lo < range.lo && range.hi < Float::INTEGERS.hi).then_some(())?;
        let (root, causes) = self.search.root(self.graph, operand.into());
        let form = form.because(causes | self.search.causes([id]));
        if let Node::Float(float, _) = self.graph.node(root.id)
            && *float == (Float { operation: Operation::FromInteger, format })
        {
            return Some(form);
        }
        Some(form.plus(-1.0, &self.unknown([lo.clamp(-1.0, 0.0), hi.clamp(0.0, 1.0)])))
    }

    fn rounded(&mut self, id: Id, float: Float, [a, b, c]: [Id; 3]) -> Option<Form> {
        let (format, from, causes) = (float.format, float.operand_format(), self.search.causes([id]));
        let Range { lo, hi } = self.search.range(id);
        Range { lo: lo - 1, hi: hi + 1 }.within(format.finite()).then_some(())?;
        let halfway = |ordinal| format.decode(ordinal) / 2.0 + format.decode(ordinal + 1) / 2.0;
        let ends = [(halfway(lo - 1) - TINY).next_down(), (halfway(hi) + TINY).next_up()];
        let exact = match float.operation {
            Operation::Add => self.value(a, from)?.form.plus(1.0, &self.value(b, from)?.form),
            Operation::Mul => self.product([a, b], format)?,
            Operation::Fma => self.product([a, b], format)?.plus(1.0, &self.value(c, from)?.form),
            Operation::Div | Operation::Sqrt => {
                let whole = self.value(a, from)?.form;
                let divisor = if float.operation == Operation::Div { Some(self.value(b, from)?) } else { None };
                match divisor {
                    Some(Bounded { form, ends: [lo, hi] }) if lo == hi && lo.recip().is_normal() => {
                        whole.times(lo.recip()).because(form.causes)
                    }
                    _ => {
                        let result = Bounded { form: self.unknown(ends).because(causes), ends };
                        self.envelop(&whole, [&result, divisor.as_ref().unwrap_or(&result)]);
                        result.form
                    }
                }
            }
            Operation::Convert(_) | Operation::FromInteger | Operation::ToInteger => self.value(a, from)?.form,
        };
        if self.search.bounds[id.index()].is_open {
            self.confine(&exact, ends, causes);
        }
        let is_exact = match float.operation {
            Operation::Convert(from) => from < format,
            Operation::FromInteger => self.search.range(a).within(Word::signed(format.fraction_bits + 2).range()),
            _ => false,
        };
        let largest = hi.max(!lo);
        let error = (format.decode(largest + 1) - format.decode(largest)) / 2.0;
        Some(if is_exact { exact } else { exact.plus(1.0, &self.unknown([-error, error])).because(causes) })
    }

    /// A fused and a plain sum share it, whatever the signs of its factors.
    fn product(&mut self, factors: [Id; 2], format: Format) -> Option<Form> {
        let [(a, first), (b, second)] = factors.map(|factor| self.search.root(self.graph, factor.into()));
        let key = ([a.id.min(b.id), a.id.max(b.id)], format);
        if !self.products.contains_key(&key) {
            let (x, y) = (self.value(a.id, Some(format))?, self.value(b.id, Some(format))?);
            let product = match (x.ends, y.ends) {
                ([lo, hi], _) if lo == hi => y.form.times(lo),
                (_, [lo, hi]) if lo == hi => x.form.times(lo),
                ([a, b], [c, d]) => {
                    let corners = [a * c, a * d, b * c, b * d].into_iter();
                    let product = self.unknown([corners.clone().reduce(f64::min)?, corners.reduce(f64::max)?]);
                    let product = product.because(x.form.causes | y.form.causes);
                    self.envelop(&product, [&x, &y]);
                    product
                }
            };
            self.products.insert(key, product.because(x.form.causes | y.form.causes));
        }
        Some(self.products[&key].times(if a.is_negated == b.is_negated { 1.0 } else { -1.0 }).because(first | second))
    }

    /// The distances of two factors from ends of their ranges have a product of a known sign.
    fn envelop(&mut self, product: &Form, [x, y]: [&Bounded; 2]) {
        for (i, j) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let (a, b) = (x.ends[i], y.ends[j]);
            let distances = product.clone().plus(-a, &y.form).plus(-b, &x.form).plus(a, &Form::constant(b));
            self.rows.push(distances.times(if i == j { -1.0 } else { 1.0 }));
        }
    }
}
