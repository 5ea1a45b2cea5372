//! Decides queries about a graph by linear integer arithmetic (simplex with branch and bound), at a cost that does not
//! depend on word widths.
//!
//! What is not linear starts as an arbitrary value of its range and is refined on demand. The constraints are thus
//! weaker than the graph: a refutation stands, while a model counts only after the graph has been evaluated on it.

use super::Progress;
use super::nonlinear::Nonlinear;
use super::theory::{Constraints, Form, Relaxed};
use crate::engine::rewrite::{Graph, Id, Node, nearest};
use crate::engine::work::Meter;
use crate::ir::{Binary, Range};
use batsat::Lit;
use rustc_hash::FxHashMap;

/// The rounds of branching and refinement after which a query is left to the other solvers.
const MAX_ROUNDS: u32 = 300;
/// A quotient with fewer values is split into cases from the start.
const FEW_VALUES: i128 = 4;

/// A translated node, as a truth value, as a number, or as both. The missing one is made on demand.
#[derive(Clone, Default)]
struct Meaning {
    literal: Option<Lit>,
    form: Option<Form>,
}

pub struct Arithmetic {
    constraints: Constraints,
    nonlinear: Nonlinear,
    meanings: Vec<Meaning>,
    /// By dividend, divisor and whether it rounds down.
    quotients: FxHashMap<(Id, i128, bool), Form>,
    /// How many of the graph's facts the solver has.
    asserted: usize,
    /// The rounds of branching and refinement that the current query has taken.
    pub rounds: u32,
    /// The values of all nodes in the last model.
    pub model: Option<Vec<i128>>,
}

impl Arithmetic {
    pub fn new(meter: &Meter) -> Arithmetic {
        Arithmetic {
            constraints: Constraints::new(meter),
            nonlinear: Nonlinear::default(),
            meanings: Vec::new(),
            quotients: FxHashMap::default(),
            asserted: 0,
            rounds: 0,
            model: None,
        }
    }

    /// `None` after an overflow, from which there is no recovery.
    pub fn solve(&mut self, graph: &Graph, goal: Id, ticks: u64, meter: &Meter) -> Option<Progress> {
        self.meanings.resize(graph.count(), Meaning::default());
        for &(id, range) in &graph.facts()[self.asserted..] {
            self.prepare(graph, id)?;
            self.assert(id, range)?;
        }
        self.asserted = graph.facts().len();
        self.prepare(graph, goal)?;
        let literal = self.literal(goal)?;
        match self.constraints.solve(literal, ticks, meter)? {
            Relaxed::Infeasible => return Some(Progress::Answer(false)),
            Relaxed::Unfinished => return Some(Progress::Open),
            Relaxed::Feasible => {}
        }
        meter.charge(40 * graph.count() as u64);
        if let Some(values) = graph.evaluate(|id| self.guess(graph, id)).filter(|values| values[goal.index()] == 1) {
            self.model = Some(values);
            return Some(Progress::Answer(true));
        }
        self.rounds += 1;
        let refined = self.branch() || self.nonlinear.refine(&mut self.constraints)?;
        Some(if refined && self.rounds < MAX_ROUNDS { Progress::Open } else { Progress::Stuck })
    }

    fn guess(&self, graph: &Graph, variable: Id) -> i128 {
        let value = match &self.meanings[variable.index()] {
            Meaning { literal: Some(literal), .. } => self.constraints.sat.holds(*literal).into(),
            Meaning { form, .. } => form.as_ref().and_then(|form| self.constraints.value(form)).unwrap_or(0),
        };
        nearest(graph.range(variable), value)
    }

    /// Makes the solver choose a side for the narrowest unknown whose value is a fraction, if there is one.
    fn branch(&mut self) -> bool {
        let bounds = &self.constraints.bounds;
        let fractions = (0..bounds.simplex.count()).filter(|&unknown| !bounds.simplex.value(unknown).1);
        let width = |&unknown: &usize| bounds.in_model[unknown].hi.abs_diff(bounds.in_model[unknown].lo);
        let Some(unknown) = fractions.min_by_key(width) else { return false };
        self.constraints.atom(unknown, bounds.simplex.value(unknown).0);
        true
    }

    fn assert(&mut self, id: Id, range: Range) -> Option<()> {
        if let (Some(literal), Some(value)) = (self.meanings[id.index()].literal, range.value()) {
            self.constraints.sat.add(&[literal.apply_sign(value == 1)]);
            return Some(());
        }
        let form = self.form(id);
        for bound in [self.constraints.at_least(&form, range.lo)?, self.constraints.at_most(&form, range.hi)?] {
            self.constraints.sat.add(&[bound]);
        }
        Some(())
    }

    fn prepare(&mut self, graph: &Graph, root: Id) -> Option<()> {
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            let is_new = |id: Id| matches!(self.meanings[id.index()], Meaning { literal: None, form: None });
            if is_new(id) {
                let waiting = pending.len();
                pending.extend(graph.node(id).operands().filter(|&operand| is_new(operand)));
                if pending.len() > waiting {
                    continue;
                }
                self.meanings[id.index()] = self.translate(graph, id)?;
            }
            pending.pop();
        }
        Some(())
    }

    fn literal(&mut self, id: Id) -> Option<Lit> {
        if self.meanings[id.index()].literal.is_none() {
            let form = self.form(id);
            self.meanings[id.index()].literal = Some(self.constraints.at_least(&form, 1)?);
        }
        self.meanings[id.index()].literal
    }

    fn form(&mut self, id: Id) -> Form {
        let Meaning { literal, form } = &mut self.meanings[id.index()];
        let number = || {
            let (literal, unknown) = (literal.expect("the node is prepared"), self.constraints.unknown(Range::BOOL));
            let zero = self.constraints.atom(unknown, 0);
            self.constraints.sat.add(&[zero, literal]);
            self.constraints.sat.add(&[!zero, !literal]);
            Form::from(unknown)
        };
        form.get_or_insert_with(number).clone()
    }

    fn translate(&mut self, graph: &Graph, id: Id) -> Option<Meaning> {
        let truth = |literal| Some(Meaning { literal: Some(literal), form: None });
        let range = graph.natural_range(id);
        let form = match *graph.node(id) {
            Node::Const(value) => Form::constant(value),
            Node::Var if range.within(Range::BOOL) => return truth(self.constraints.sat.literal()),
            Node::Var => self.constraints.unknown(graph.range(id)).into(),
            Node::Sum(ref sum) => {
                let forms: Vec<Form> = sum.terms.iter().map(|&(term, _)| self.form(term)).collect();
                Form::sum(&forms.iter().zip(sum.terms.iter().map(|term| term.1)).collect::<Vec<_>>(), sum.offset)?
            }
            Node::Not(a) => return truth(!self.literal(a)?),
            Node::And(a, b) => {
                let (a, b) = (self.literal(a)?, self.literal(b)?);
                return truth(self.constraints.sat.and(a, b));
            }
            Node::Xor(a, b) => {
                let (a, b) = (self.literal(a)?, self.literal(b)?);
                return truth(self.constraints.sat.mux(a, !b, b));
            }
            Node::Ite(condition, a, b) if graph.is_bool(a) && graph.is_bool(b) => {
                let (condition, a, b) = (self.literal(condition)?, self.literal(a)?, self.literal(b)?);
                return truth(self.constraints.sat.mux(condition, a, b));
            }
            Node::Ite(condition, a, b) => {
                let (condition, result) = (self.literal(condition)?, Form::from(self.constraints.unknown(range)));
                for (taken, branch) in [(condition, a), (!condition, b)] {
                    let difference = result.minus(&self.form(branch))?;
                    self.constraints.require(taken, &difference, 0, 0)?;
                }
                result
            }
            Node::AtMost(a, bound) => {
                let form = self.form(a);
                return truth(self.constraints.at_most(&form, bound)?);
            }
            Node::Equals(a, value) => {
                let form = self.form(a);
                let (above, below) =
                    (self.constraints.at_least(&form, value)?, self.constraints.at_most(&form, value)?);
                return truth(self.constraints.sat.and(above, below));
            }
            Node::Wrap(word, a) => {
                let modulus = 1i128.checked_shl(word.bits.into()).filter(|&modulus| modulus > 0)?;
                let turns = self.turns(graph, a, modulus, word.range().lo)?;
                Form::sum(&[(&self.form(a), 1), (&turns, -modulus)], 0)?
            }
            Node::Binary(op, a, b) => self.binary(graph, op, a, b, range)?,
        };
        Some(Meaning { literal: None, form: Some(form) })
    }

    fn binary(&mut self, graph: &Graph, op: Binary, a: Id, b: Id, range: Range) -> Option<Form> {
        let (left, right) = (self.form(a), self.form(b));
        match (op, graph.value(b)) {
            (Binary::Shr, Some(distance)) => self.turns(graph, a, 1 << distance, 0),
            (Binary::Div, Some(divisor)) if divisor != 0 => self.truncated(graph, a, divisor),
            (Binary::Rem, Some(divisor)) if divisor != 0 => {
                Form::sum(&[(&left, 1), (&self.truncated(graph, a, divisor)?, divisor.checked_neg()?)], 0)
            }
            _ => self.nonlinear.apply(&mut self.constraints, op, [left, right], range),
        }
    }

    /// How often `modulus` is taken from `a` to bring it to `lowest` or just above.
    fn turns(&mut self, graph: &Graph, a: Id, modulus: i128, lowest: i128) -> Option<Form> {
        let key = (a, modulus, true);
        if let Some(known) = self.quotients.get(&key).filter(|_| lowest == 0) {
            return Some(known.clone());
        }
        let turns = |value: i128| Some(value.checked_sub(lowest)?.div_euclid(modulus));
        let range = Range { lo: turns(graph.range(a).lo)?, hi: turns(graph.range(a).hi)? };
        let (quotient, rest) = self.split(a, modulus, range)?;
        self.constraints.require(self.constraints.always, &rest, lowest, lowest + (modulus - 1))?;
        if lowest == 0 {
            self.quotients.insert(key, quotient.clone());
        }
        Some(quotient)
    }

    /// The quotient, rounded toward zero.
    fn truncated(&mut self, graph: &Graph, a: Id, divisor: i128) -> Option<Form> {
        let key = (a, divisor, false);
        if graph.range(a).lo >= 0 && divisor > 0 {
            return self.turns(graph, a, divisor, 0);
        }
        if let Some(known) = self.quotients.get(&key) {
            return Some(known.clone());
        }
        let (quotient, rest) = self.split(a, divisor, Binary::Div.range(graph.range(a), Range::point(divisor))?)?;
        let (dividend, largest) = (self.form(a), divisor.checked_abs()? - 1);
        let negative = self.constraints.at_most(&dividend, -1)?;
        self.constraints.require(negative, &rest, -largest, 0)?;
        self.constraints.require(!negative, &rest, 0, largest)?;
        // The sign of the quotient follows only over the integers.
        let signed = Form::sum(&[(&quotient, divisor.signum())], 0)?;
        let (below, above) = (self.constraints.at_most(&signed, 0)?, self.constraints.at_least(&signed, 0)?);
        self.constraints.sat.add(&[!negative, below]);
        self.constraints.sat.add(&[negative, above]);
        self.quotients.insert(key, quotient.clone());
        Some(quotient)
    }

    /// A new quotient in `range`, and what it leaves of `a`.
    fn split(&mut self, a: Id, divisor: i128, range: Range) -> Option<(Form, Form)> {
        let quotient = self.constraints.unknown(range);
        if range.hi.checked_sub(range.lo)? < FEW_VALUES {
            (range.lo..range.hi).for_each(|value| _ = self.constraints.atom(quotient, value));
        }
        let rest = Form::sum(&[(&self.form(a), 1), (&quotient.into(), divisor.checked_neg()?)], 0)?;
        Some((quotient.into(), rest))
    }
}
