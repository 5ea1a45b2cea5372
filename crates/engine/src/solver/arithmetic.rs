//! Decides queries about a graph by linear integer arithmetic (simplex with branch and bound), at a cost that does not
//! depend on word widths.
//!
//! What is not linear starts as an arbitrary value of its range and is refined on demand. The constraints are thus
//! weaker than the graph: a refutation stands, while a model counts only after the graph has been evaluated on it.

use super::Progress;
use super::nonlinear::{Nonlinear, bound_fraction};
use super::sat::Light;
use super::simplex::Unknown;
use super::theory::{Constraints, Form, Relaxed, Use};
use crate::rewrite::{Graph, Id, Node, nearest};
use crate::work::Meter;
use batsat::Lit;
use cagen_ir::{Binary, Range};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// The rounds of branching and refinement after which a query is left to the other solvers.
const MAX_ROUNDS: u32 = 300;
/// A quotient with fewer values is split into cases from the start.
const FEW_VALUES: i128 = 4;
/// A choice that is nested in more choices than this gets its own unknown, which keeps the encoding linear in size.
const MAX_INLINED: u8 = 2;
/// At first, a table or an array with more cells than this is just some value of its range. That is often enough.
const FIRST_CELLS: usize = 64;
/// Products are refined for this many rounds before larger tables are translated.
const ROUNDS_PER_SIZE: u32 = 16;

/// A constant operand of a bitwise operator is cut into fields if its bits change at most this often.
const MAX_BORDERS: usize = 6;

/// The places of the bits that differ from the next lower one.
fn borders(mask: i128) -> impl Iterator<Item = u32> {
    (1..i128::BITS - 1).filter(move |&place| (mask ^ mask << 1) >> place & 1 == 1)
}

/// A translated node, as a truth value, as a number, or as both. The missing one is made on demand.
#[derive(Clone, Default)]
struct Meaning {
    literal: Option<Lit>,
    form: Option<Form>,
    /// For a choice, how many other choices have taken its branches as their own.
    inlined: u8,
}

pub struct Arithmetic {
    pub constraints: Constraints,
    nonlinear: Nonlinear,
    meanings: Vec<Meaning>,
    /// By dividend, divisor and whether it rounds down.
    quotients: FxHashMap<(Id, i128, bool), Form>,
    /// The choices that were too large to translate, and the size that is the limit at present.
    postponed: Vec<Id>,
    max_cells: usize,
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
            postponed: Vec::new(),
            max_cells: FIRST_CELLS,
            asserted: 0,
            rounds: 0,
            model: None,
        }
    }

    /// `None` after an overflow, from which there is no recovery.
    pub fn solve(&mut self, graph: &Graph, goal: Id, ticks: u64, meter: &Meter) -> Option<Progress> {
        let literal = self.truth(graph, goal)?;
        self.solve_under(graph, &[literal], |values, _| values[goal.index()] == 1, ticks, meter)
    }

    /// `accepts` judges a possible model. It gets the values of all nodes. If some had to be rounded, it also gets the
    /// SAT solver, whose literals may then disagree with them.
    pub fn solve_under(
        &mut self,
        graph: &Graph,
        assumptions: &[Lit],
        accepts: impl Fn(&[i128], Option<&Light>) -> bool,
        ticks: u64,
        meter: &Meter,
    ) -> Option<Progress> {
        match self.constraints.solve(assumptions, ticks, meter)? {
            Relaxed::Infeasible => return Some(Progress::Answer(false)),
            Relaxed::Unfinished => return Some(Progress::Open),
            Relaxed::Feasible => {}
        }
        meter.charge(25 * graph.count() as u64);
        let fractions = self.narrowest_fractions();
        let rounded = fractions.first().map(|_| &self.constraints.sat);
        self.model = graph.evaluate(|id| self.guess(graph, id)).filter(|values| accepts(values, rounded));
        if self.model.is_some() {
            return Some(Progress::Answer(true));
        }
        self.rounds += 1;
        let parts: Vec<_> = self.constraints.bounds.simplex.fractional_parts().take(fractions.len()).collect();
        for (entries, bound) in parts {
            self.constraints.at_most(&Form { entries, offset: 0 }, bound)?;
        }
        for &unknown in &fractions {
            // Branch and bound: the new atom makes the solver choose a side.
            self.constraints.atom(unknown, self.constraints.bounds.simplex.value(unknown).0, Use::InClauses);
        }
        let mut refined = !fractions.is_empty() || self.nonlinear.refine(&mut self.constraints)?;
        if !refined || self.rounds.is_multiple_of(ROUNDS_PER_SIZE) {
            refined |= self.translate_postponed(graph)?;
        }
        Some(if refined && self.rounds < MAX_ROUNDS { Progress::Open } else { Progress::Stuck })
    }

    /// Translates the next larger choices, and tells whether any were waiting.
    fn translate_postponed(&mut self, graph: &Graph) -> Option<bool> {
        let postponed = std::mem::take(&mut self.postponed);
        self.max_cells *= if postponed.is_empty() { 1 } else { 8 };
        for &id in &postponed {
            let vague = std::mem::take(&mut self.meanings[id.index()]).form?;
            self.prepare(graph, id)?;
            let difference = vague.minus(&self.form(id))?;
            self.constraints.require(self.constraints.always, &difference, 0, 0)?;
        }
        Some(!postponed.is_empty())
    }

    /// The literal for a truth value.
    pub fn truth(&mut self, graph: &Graph, id: Id) -> Option<Lit> {
        self.load(graph, id)?;
        self.literal(id)
    }

    /// The form for a number.
    pub fn number(&mut self, graph: &Graph, id: Id) -> Option<Form> {
        self.load(graph, id)?;
        Some(self.form(id))
    }

    /// Translates the graph's new facts and the node.
    fn load(&mut self, graph: &Graph, root: Id) -> Option<()> {
        self.meanings.resize(graph.count(), Meaning::default());
        for &(id, range) in &graph.facts()[self.asserted..] {
            self.prepare(graph, id)?;
            self.assert(id, range)?;
        }
        self.asserted = graph.facts().len();
        self.prepare(graph, root)
    }

    fn guess(&self, graph: &Graph, variable: Id) -> i128 {
        let value = match &self.meanings[variable.index()] {
            Meaning { literal: Some(literal), .. } => self.constraints.sat.holds(*literal).into(),
            Meaning { form, .. } => form.as_ref().and_then(|form| self.constraints.value(form)).unwrap_or(0),
        };
        nearest(graph.range(variable), value)
    }

    /// The unknowns to branch on. Most are quotients that have nothing to do with each other, so the longer a query
    /// takes, the more are taken at once.
    fn narrowest_fractions(&self) -> Vec<Unknown> {
        let bounds = &self.constraints.bounds;
        let is_fraction = |&unknown: &Unknown| !bounds.simplex.value(unknown).1;
        let mut fractions: Vec<Unknown> = (0..bounds.simplex.count()).filter(is_fraction).collect();
        fractions.sort_by_key(|&unknown| bounds.in_model[unknown].hi.abs_diff(bounds.in_model[unknown].lo));
        fractions.truncate(1 + self.rounds as usize);
        fractions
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
            if self.is_new(id) {
                let (waiting, choices) = (pending.len(), self.nested_choices(graph, id));
                if choices.len() > self.max_cells {
                    self.meanings[id.index()].form = Some(self.constraints.unknown(graph.natural_range(id)).into());
                    self.postponed.push(id);
                    continue;
                }
                let parts = if choices.is_empty() { &[id][..] } else { &choices };
                // A condition, which is the first operand, always needs a translation of its own.
                let is_inlined = |place, it: Id| place > 0 && choices.binary_search_by(|other| it.cmp(other)).is_ok();
                let operands = parts.iter().flat_map(|&part| graph.node(part).operands().enumerate());
                pending.extend(operands.filter(|&(at, it)| self.is_new(it) && !is_inlined(at, it)).map(|it| it.1));
                if pending.len() > waiting {
                    continue;
                }
                self.meanings[id.index()] = match choices.is_empty() {
                    true => self.translate(graph, id)?,
                    false => Meaning { form: Some(self.choice(graph, &choices)?), ..Meaning::default() },
                };
            }
            pending.pop();
        }
        Some(())
    }

    fn is_new(&self, id: Id) -> bool {
        matches!(self.meanings[id.index()], Meaning { literal: None, form: None, .. })
    }

    /// If `root` is a choice between numbers: itself and the untranslated choices in its branches, outermost first.
    /// The list ends once it is too long to translate.
    fn nested_choices(&self, graph: &Graph, root: Id) -> Vec<Id> {
        let (mut pending, mut choices) = (BTreeSet::from([root]), Vec::new());
        while let Some(id) = pending.pop_last().filter(|_| choices.len() <= self.max_cells) {
            if let Node::Ite(_, a, b) = *graph.node(id)
                && !(graph.is_bool(a) && graph.is_bool(b))
                && (id == root || self.is_new(id) && self.meanings[id.index()].inlined < MAX_INLINED)
            {
                choices.push(id);
                pending.extend([a, b]);
            }
        }
        choices
    }

    /// One unknown for nested choices. Only the branch that the conditions select gives the simplex an equation.
    fn choice(&mut self, graph: &Graph, choices: &[Id]) -> Option<Form> {
        let result = Form::from(self.constraints.unknown(graph.natural_range(choices[0])));
        let mut selected = BTreeMap::from([(choices[0], self.constraints.always)]);
        for &id in choices {
            let Node::Ite(condition, a, b) = *graph.node(id) else { unreachable!("these are choices") };
            let (path, condition) = (selected.remove(&id)?, self.literal(condition)?);
            self.meanings[id.index()].inlined += 1;
            if !graph.natural_range(choices[0]).within(graph.natural_range(id)) {
                // This often spares the solver the search through the branches.
                self.constraints.require(path, &result, graph.natural_range(id).lo, graph.natural_range(id).hi)?;
            }
            for (taken, branch) in [(condition, a), (!condition, b)] {
                let literal = *selected.entry(branch).or_insert_with(|| self.constraints.sat.implied_literal());
                self.constraints.sat.add(&[!path, !taken, literal]);
            }
        }
        for (branch, literal) in selected {
            let difference = result.minus(&self.form(branch))?;
            self.constraints.require(literal, &difference, 0, 0)?;
        }
        Some(result)
    }

    fn literal(&mut self, id: Id) -> Option<Lit> {
        if self.meanings[id.index()].literal.is_none() {
            let form = self.form(id);
            self.meanings[id.index()].literal = Some(self.constraints.at_least(&form, 1)?);
        }
        self.meanings[id.index()].literal
    }

    fn form(&mut self, id: Id) -> Form {
        let Meaning { literal, form, .. } = &mut self.meanings[id.index()];
        let number = || {
            let (literal, unknown) = (literal.expect("the node is prepared"), self.constraints.unknown(Range::BOOL));
            let zero = self.constraints.atom(unknown, 0, Use::InClauses);
            self.constraints.sat.add(&[zero, literal]);
            self.constraints.sat.add(&[!zero, !literal]);
            Form::from(unknown)
        };
        form.get_or_insert_with(number).clone()
    }

    fn translate(&mut self, graph: &Graph, id: Id) -> Option<Meaning> {
        let truth = |literal| Some(Meaning { literal: Some(literal), ..Meaning::default() });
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
            Node::Ite(condition, a, b) => {
                let (condition, a, b) = (self.literal(condition)?, self.literal(a)?, self.literal(b)?);
                return truth(self.constraints.sat.mux(condition, a, b));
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
            Node::Float(..) => Form::from(self.constraints.unknown(range)),
            Node::Binary(op, a, b) => {
                let result = self.binary(graph, op, a, b, range)?;
                self.bound_fraction(graph, op, a, b, &result)?;
                result
            }
        };
        Some(Meaning { form: Some(form), ..Meaning::default() })
    }

    fn binary(&mut self, graph: &Graph, op: Binary, a: Id, b: Id, range: Range) -> Option<Form> {
        let (left, right) = (self.form(a), self.form(b));
        match (op, graph.value(b)) {
            (Binary::Shr, Some(distance)) => self.turns(graph, a, 1 << distance, 0),
            (Binary::Div, Some(divisor)) if divisor != 0 => self.truncated(graph, a, divisor),
            (Binary::Rem, Some(divisor)) if divisor != 0 => {
                Form::sum(&[(&left, 1), (&self.truncated(graph, a, divisor)?, divisor.checked_neg()?)], 0)
            }
            (Binary::And | Binary::Or | Binary::Xor, Some(mask))
                if mask.unsigned_abs() < 1 << 100 && borders(mask).count() <= MAX_BORDERS =>
            {
                let common = self.masked(graph, a, mask)?;
                let [own, shared] =
                    if op == Binary::And { [0, 1] } else { [1, if op == Binary::Or { -1 } else { -2 }] };
                Form::sum(&[(&left, own), (&right, own), (&common, shared)], 0)
            }
            _ => self.nonlinear.apply(&mut self.constraints, op, [left, right], range),
        }
    }

    /// `a & mask`, as a sum of fields. The bits from `k` on are `2^k * (a >> k)`.
    fn masked(&mut self, graph: &Graph, a: Id, mask: i128) -> Option<Form> {
        let (mut upper, mut start, mut result) = (self.form(a), 0, Form::default());
        for end in borders(mask) {
            let rest = Form::sum(&[(&self.turns(graph, a, 1 << end, 0)?, 1 << end)], 0)?;
            let field = upper.minus(&rest)?;
            self.constraints.require(self.constraints.always, &field, 0, (1 << end) - (1 << start))?;
            result = Form::sum(&[(&result, 1), (&field, mask >> start & 1)], 0)?;
            (upper, start) = (rest, end);
        }
        Form::sum(&[(&result, 1), (&upper, (mask < 0).into())], 0)
    }

    /// Says that `x * part / whole` lies between 0 and `x`, as in interpolation and in scaling by a percentage.
    fn bound_fraction(&mut self, graph: &Graph, op: Binary, a: Id, b: Id, quotient: &Form) -> Option<()> {
        let (product, factor) = match graph.node(a) {
            Node::Sum(sum) if sum.terms.len() == 1 && sum.offset == 0 => sum.terms[0],
            _ => (a, 1),
        };
        let (x, y, factor) = match *graph.node(product) {
            Node::Binary(Binary::Mul, x, y) => (self.form(x), self.form(y), factor),
            // A constant `x` has been multiplied into the sum. With a constant divisor too, all is linear.
            _ if graph.value(b).is_none() => match self.form(a).factored() {
                (part, scale @ 2..) => (Form::constant(1), part, scale),
                _ => return Some(()),
            },
            _ => return Some(()),
        };
        let whole = match (op, graph.value(b)) {
            (Binary::Div, _) => self.form(b),
            (Binary::Shr, Some(distance)) => Form::constant(1 << distance),
            _ => return Some(()),
        };
        for (x, part, sign) in [(&x, &y, 1), (&x, &y, -1), (&y, &x, 1), (&y, &x, -1)] {
            let x = Form::sum(&[(x, factor.checked_mul(sign)?)], 0)?;
            let part = Form::sum(&[(part, sign)], 0)?;
            bound_fraction(&mut self.constraints, &x, &part, &whole, quotient)?;
        }
        Some(())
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
            (range.lo..range.hi).for_each(|value| _ = self.constraints.atom(quotient, value, Use::InClauses));
        }
        let rest = Form::sum(&[(&self.form(a), 1), (&quotient.into(), divisor.checked_neg()?)], 0)?;
        Some((quotient.into(), rest))
    }
}
