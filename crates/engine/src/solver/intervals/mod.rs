//! Decides queries about floats by branch and prune on intervals (Benhamou and Granvilliers, "Continuous and Interval
//! Constraints", 2006).
//!
//! Each node has a range. Ranges are carried forward through all operators and backward through comparisons and
//! connectives. While a required range does not follow from the operands', a condition is decided or a range is halved.
//! Intervals are inexact only where a value is used twice, so such values are halved first. Each range remembers the
//! decisions that it rests on, and a contradiction skips the other half of any that it does not. Before a box is
//! halved, [`orders`] and [`relaxation`] try to refute it as a whole.

mod branching;
mod feasibility;
mod form;
mod orders;
mod relaxation;

use super::Progress;
use crate::rewrite::{Graph, Id, Node, divide_range, nearest};
use crate::work::Meter;

use cagen_ir::{Binary, Float, Format, Range};

const TICKS_PER_VISIT: u64 = 8;
const TICKS_PER_FLOAT: u64 = 150;
/// Bounds that creep towards each other are left to the halving.
const MAX_SWEEPS: usize = 8;
/// Of all the boxes on the way down, in nodes.
const MAX_STORED: usize = 1 << 21;

/// A box with more live nodes is only halved.
const MAX_RELAXED: usize = 2000;

/// A set of decisions by their depth. The deepest share one bit.
type Causes = u128;

#[derive(Clone, Copy)]
struct Bound {
    range: Range,
    causes: Causes,
    /// The range is demanded, and does not follow from those of the operands.
    is_open: bool,
    is_changed: bool,
}

/// The other half of a decision, and why the first half failed if that is known.
struct Decision {
    bounds: Vec<Bound>,
    node: Id,
    rest: Range,
    first_conflict: Option<Causes>,
}

/// The search for one query.
pub struct Intervals {
    /// The nodes that the goal and the facts need, oldest first.
    cone: Vec<Id>,
    /// By node.
    bounds: Vec<Bound>,
    /// By node, for those that seem to be floats.
    formats: Vec<Option<Format>>,
    decisions: Vec<Decision>,
    rng: fastrand::Rng,
    pub model: Option<Vec<i128>>,
}

impl Intervals {
    /// The goal is not known to be false.
    pub fn new(graph: &Graph, goal: Id) -> Intervals {
        let bound = |id| Bound { range: graph.range(id), causes: 0, is_open: false, is_changed: true };
        let mut bounds: Vec<Bound> = graph.all().map(bound).collect();
        bounds[goal.index()].range = Range::point(1);
        let mut is_needed = vec![false; graph.count()];
        for root in graph.facts().iter().map(|fact| fact.0).chain([goal]) {
            (bounds[root.index()].is_open, is_needed[root.index()]) = (true, true);
        }
        for id in graph.all().rev() {
            if is_needed[id.index()] {
                graph.node(id).operands().for_each(|operand| is_needed[operand.index()] = true);
            }
        }
        let cone: Vec<Id> = graph.all().filter(|id| is_needed[id.index()]).collect();
        Intervals {
            formats: formats(graph, &cone),
            cone,
            bounds,
            decisions: Vec::new(),
            rng: fastrand::Rng::with_seed(0),
            model: None,
        }
    }

    pub fn solve(&mut self, graph: &Graph, goal: Id, ticks: u64, meter: &Meter) -> Progress {
        let end = meter.spent() + ticks;
        while meter.spent() < end {
            if let Err(conflict) = self.propagate(graph, meter).and_then(|()| self.relate(graph, meter)) {
                if !self.backtrack(conflict) {
                    return Progress::Answer(false);
                }
            } else if let Some(node) = self.choose(graph) {
                if self.decisions.len() * self.bounds.len() > MAX_STORED {
                    return Progress::Stuck;
                }
                // A bound that can be broken at all is mostly broken by extreme values.
                let (corner, end) =
                    (self.rng.u64(..), |range: Range, is_upper| if is_upper { range.hi } else { range.lo });
                let values = graph.evaluate(|id| end(self.range(id), corner >> (id.index() % 64) & 1 == 1));
                meter.charge(TICKS_PER_VISIT * self.bounds.len() as u64);
                self.model = values.filter(|values| values[goal.index()] == 1);
                if self.model.is_some() {
                    return Progress::Answer(true);
                }
                self.halve(node);
            } else {
                let values = graph.evaluate(|id| nearest(self.range(id), 0));
                self.model = values.filter(|values| values[goal.index()] == 1);
                return if self.model.is_some() { Progress::Answer(true) } else { Progress::Stuck };
            }
            meter.charge(TICKS_PER_VISIT * self.bounds.len() as u64);
        }
        Progress::Open
    }

    fn range(&self, id: Id) -> Range {
        self.bounds[id.index()].range
    }

    fn causes(&self, ids: impl IntoIterator<Item = Id>) -> Causes {
        ids.into_iter().fold(0, |causes, id| causes | self.bounds[id.index()].causes)
    }

    fn latest_decision(&self) -> Causes {
        1 << (self.decisions.len() - 1).min(Causes::BITS as usize - 1)
    }

    /// The half that is nearer to 0 comes first.
    fn halve(&mut self, node: Id) {
        let range = self.range(node);
        let classes = |hi| [Range { hi, ..range }, Range { lo: hi + 1, ..range }];
        let [lower, upper] = self.end_of_class(node).map_or_else(|| range.halves(), classes);
        let (first, rest) = if lower.hi < 0 { (upper, lower) } else { (lower, upper) };
        self.decisions.push(Decision { bounds: self.bounds.clone(), node, rest, first_conflict: None });
        self.demand(node, first, self.latest_decision()).expect("a half is not empty");
    }

    /// False if no half is left.
    fn backtrack(&mut self, mut conflict: Causes) -> bool {
        while !self.decisions.is_empty() {
            let (own, is_shared) = (self.latest_decision(), self.decisions.len() > Causes::BITS as usize);
            let decision = self.decisions.last_mut().expect("there is one");
            if conflict & own != 0 {
                let Some(first) = decision.first_conflict.replace(conflict) else {
                    let (node, rest) = (decision.node, decision.rest);
                    self.bounds = std::mem::take(&mut decision.bounds);
                    self.demand(node, rest, own).expect("a half is not empty");
                    return true;
                };
                conflict = (conflict | first) & if is_shared { !0 } else { !own };
            }
            self.decisions.pop();
        }
        false
    }

    fn narrow(&mut self, id: Id, range: Option<Range>, causes: Causes) -> Result<bool, Causes> {
        let bound = &mut self.bounds[id.index()];
        let both = range.and_then(|range| range.intersect(bound.range)).ok_or(causes | bound.causes)?;
        let is_narrower = both != bound.range;
        if is_narrower {
            *bound = Bound { range: both, causes: causes | bound.causes, is_changed: true, ..*bound };
        }
        Ok(is_narrower)
    }

    fn demand(&mut self, id: Id, range: impl Into<Option<Range>>, causes: Causes) -> Result<(), Causes> {
        self.bounds[id.index()].is_open |= self.narrow(id, range.into(), causes)?;
        Ok(())
    }

    fn propagate(&mut self, graph: &Graph, meter: &Meter) -> Result<(), Causes> {
        for sweep in 1.. {
            let is_changed = |this: &Intervals, id: Id| this.bounds[id.index()].is_changed;
            for place in 0..self.cone.len() {
                let (id, node) = (self.cone[place], graph.node(self.cone[place]));
                if is_changed(self, id) || node.operands().any(|operand| is_changed(self, operand)) {
                    meter.charge(if matches!(node, Node::Float(..)) { TICKS_PER_FLOAT } else { 2 * TICKS_PER_VISIT });
                    let (range, causes) = self.forward(id, node);
                    self.narrow(id, Some(range), causes)?;
                    self.bounds[id.index()].is_open &= self.range(id) != range;
                }
            }
            self.cone.iter().for_each(|id| self.bounds[id.index()].is_changed = false);
            if sweep == MAX_SWEEPS {
                break;
            }
            for place in (0..self.cone.len()).rev() {
                if self.bounds[self.cone[place].index()].is_open {
                    self.backward(self.cone[place], graph.node(self.cone[place]))?;
                }
            }
            meter.charge(TICKS_PER_VISIT * self.cone.len() as u64);
            if !self.cone.iter().any(|&id| is_changed(self, id)) {
                break;
            }
        }
        Ok(())
    }

    /// Looks for a contradiction between the values that the open nodes rest on.
    fn relate(&self, graph: &Graph, meter: &Meter) -> Result<(), Causes> {
        let mut is_live: Vec<bool> = self.bounds.iter().map(|bound| bound.is_open).collect();
        for &id in self.cone.iter().rev() {
            if is_live[id.index()] {
                self.live_operands(graph.node(id)).into_iter().for_each(|operand| is_live[operand.index()] = true);
            }
        }
        let live: Vec<Id> = self.cone.iter().copied().filter(|id| is_live[id.index()]).collect();
        let mut work = 4 * TICKS_PER_VISIT * live.len() as u64;
        let result = match live.len() {
            ..=MAX_RELAXED => {
                self.check_orders(graph, &live, &mut work).and_then(|()| self.check_relaxation(graph, &live, &mut work))
            }
            _ => Ok(()),
        };
        meter.charge(work);
        result
    }

    /// The operands that can still affect the node.
    fn live_operands(&self, node: &Node) -> Vec<Id> {
        match *node {
            Node::Ite(condition, a, b) => match self.range(condition).value() {
                Some(holds) => vec![condition, if holds != 0 { a } else { b }],
                None => vec![condition, a, b],
            },
            Node::And(a, b) => [a, b].into_iter().find(|&it| self.range(it).hi == 0).map_or(vec![a, b], |it| vec![it]),
            _ => node.operands().collect(),
        }
    }

    fn forward(&self, id: Id, node: &Node) -> (Range, Causes) {
        let of = |operand| self.range(operand);
        let range = match *node {
            Node::Const(_) | Node::Var => None,
            Node::Sum(ref sum) => sum_range(sum.terms.iter().map(|&(term, factor)| (of(term), factor)), sum.offset),
            Node::Not(a) => Binary::Sub.range(Range::point(1), of(a)),
            Node::And(a, b) => Binary::Min.range(of(a), of(b)),
            Node::Xor(a, b) => Binary::Xor.range(of(a), of(b)),
            Node::Ite(..) => self.live_operands(node).into_iter().skip(1).map(of).reduce(Range::hull),
            Node::AtMost(a, bound) => Binary::Le.range(of(a), Range::point(bound)),
            Node::Equals(a, value) => Binary::Eq.range(of(a), Range::point(value)),
            Node::Wrap(word, a) => Some(match of(a).value() {
                Some(value) => Range::point(word.wrap(value)),
                None if of(a).within(word.range()) => of(a),
                None => word.range(),
            }),
            Node::Binary(op, a, b) => op.range(of(a), of(b)),
            Node::Float(float, operands) => Some(float.range(operands.map(of))),
        };
        (range.unwrap_or(self.range(id)), self.causes(self.live_operands(node)))
    }

    /// Demands of the operands what the node's range implies.
    fn backward(&mut self, id: Id, node: &Node) -> Result<(), Causes> {
        let (range, causes) = (self.range(id), self.causes(node.operands().chain([id])));
        let (own, holds) = (self.causes([id]), range.lo != 0);
        let from = |lo| Range { lo, hi: i128::MAX };
        let up_to = |hi| Range { lo: i128::MIN, hi };
        match *node {
            Node::Not(a) => self.demand(a, Range::point(1 - range.lo), own),
            Node::And(a, b) if holds => self.demand(a, range, own).and_then(|()| self.demand(b, range, own)),
            Node::And(a, b) if self.range(a).lo == 1 => self.demand(b, range, causes),
            Node::And(a, b) if self.range(b).lo == 1 => self.demand(a, range, causes),
            Node::AtMost(a, bound) => self.demand(a, if holds { up_to(bound) } else { from(bound + 1) }, own),
            Node::Equals(a, value) if holds => self.demand(a, Range::point(value), own),
            Node::Equals(a, value) if self.range(a).lo == value => self.demand(a, from(value + 1), causes),
            Node::Equals(a, value) if self.range(a).hi == value => self.demand(a, up_to(value - 1), causes),
            Node::Ite(condition, a, b) => match self.range(condition).value() {
                Some(holds) => self.demand(if holds != 0 { a } else { b }, range, self.causes([id, condition])),
                None if self.range(a).intersect(range).is_none() => self.demand(condition, Range::point(0), causes),
                None if self.range(b).intersect(range).is_none() => self.demand(condition, Range::point(1), causes),
                None => Ok(()),
            },
            Node::Sum(ref sum) => sum.terms.iter().try_for_each(|&(term, factor)| {
                let others = sum.terms.iter().filter(|it| it.0 != term).map(|&(it, factor)| (self.range(it), factor));
                let Some(left) = sum_range(others, sum.offset).and_then(|rest| Binary::Sub.range(range, rest)) else {
                    return Ok(());
                };
                self.demand(term, divide_range(left.lo, left.hi, factor), causes)
            }),
            _ => Ok(()),
        }
    }
}

fn formats(graph: &Graph, cone: &[Id]) -> Vec<Option<Format>> {
    let mut uses = Float::uses_among(graph.count());
    let varying = |all: Vec<Id>| all.into_iter().filter(|&it| graph.value(it).is_none()).map(Id::index);
    for &id in cone {
        match (graph.node(id), orders::complemented(graph.node(id))) {
            (&Node::Float(float, operands), _) => uses.operator(float, id.index(), varying(operands.into())),
            (&Node::Ite(_, a, b), _) => uses.alike(varying(vec![id, a, b])),
            (_, Some(inner)) => uses.alike(varying(vec![id, inner])),
            (node @ Node::Sum(sum), _) if sum.terms.len() == 2 => uses.alike(varying(node.operands().collect())),
            _ => {}
        }
    }
    uses.formats()
}

fn sum_range(mut terms: impl Iterator<Item = (Range, i128)>, offset: i128) -> Option<Range> {
    terms.try_fold(Range::point(offset), |sum, (term, factor)| {
        Binary::Add.range(sum, Binary::Mul.range(term, Range::point(factor))?)
    })
}
