//! What the text of a system says about the values that matter.

use crate::engine::rewrite::{Graph, Id, Node};
use crate::ir::{Op, System, Word};
use rustc_hash::{FxHashMap, FxHashSet};

/// A number that is tested for equality with this many constants is an enumeration or an index.
const MIN_TESTS: usize = 3;
const MIN_BUFFER_CELLS: usize = 4;
/// The nodes below a comparison that are searched for the registers which it is about.
const MAX_VISITED: usize = 24;

/// The constants of the system and their neighbours, in order.
pub fn of_system(system: &System, code: &[(Id, Node)]) -> Vec<i128> {
    let written = system.terms.all().filter_map(|term| match system.terms.op(term) {
        Op::Const(value) => Some(value),
        _ => None,
    });
    let all = written.chain(comparisons(code).map(|it| it.1)).chain(system.registers.iter().map(|it| it.initial));
    sorted(all.filter(|value| value.unsigned_abs() < 1 << 100).flat_map(|it| [it - 1, it, it + 1, -it]).collect())
}

/// Whether a comparison with the value is likely to be a check for signed overflow.
pub fn is_near_overflow(value: i128) -> bool {
    [31, 63].into_iter().any(|bits| value.unsigned_abs().abs_diff(1 << bits) < 1 << (bits - 5))
}

fn sorted(mut values: Vec<i128>) -> Vec<i128> {
    values.sort_unstable();
    values.dedup();
    values
}

fn comparisons(code: &[(Id, Node)]) -> impl Iterator<Item = (Id, i128, bool)> {
    code.iter().filter_map(|(_, node)| match *node {
        Node::AtMost(operand, value) => Some((operand, value, false)),
        Node::Equals(operand, value) => Some((operand, value, true)),
        _ => None,
    })
}

/// The constants that nodes are compared with, directly or after a choice or a shift.
pub struct Comparisons {
    bounds: FxHashMap<Id, Vec<i128>>,
    tests: FxHashMap<Id, Vec<i128>>,
}

impl Comparisons {
    pub fn new(graph: &Graph, code: &[(Id, Node)], watched: impl Iterator<Item = Id>) -> Comparisons {
        let mut bounds: FxHashMap<Id, Vec<i128>> = watched.map(|id| (id, Vec::new())).collect();
        let (mut tests, mut pending) = (bounds.clone(), Vec::new());
        for (operand, value, is_test) in comparisons(code).filter(|it| !is_near_overflow(it.1)) {
            if let Some(tests) = tests.get_mut(&operand).filter(|_| is_test) {
                tests.push(value);
            }
            pending.clear();
            pending.push((operand, value));
            for _ in 0..MAX_VISITED {
                let Some((id, value)) = pending.pop() else { break };
                if let Some(bounds) = bounds.get_mut(&id) {
                    bounds.extend([value.saturating_sub(is_test.into()), value, value.saturating_add(1)]);
                }
                match *graph.node(id) {
                    Node::Ite(_, a, b) => pending.extend([(a, value), (b, value)]),
                    Node::Wrap(_, a) => pending.push((a, value)),
                    Node::Sum(ref sum) if sum.terms.len() == 1 => {
                        pending.push((sum.terms[0].0, value.saturating_sub(sum.offset) / sum.terms[0].1));
                    }
                    _ => {}
                }
            }
        }
        Comparisons { bounds, tests }
    }

    /// The likeliest bounds of a register, in order.
    pub fn bounds(&self, id: Id, next: Id) -> Vec<i128> {
        sorted([&self.bounds[&id][..], &self.bounds[&next]].concat())
    }

    /// The values by which a register selects among behaviours, in order. A quantity or a mere copy has none.
    pub fn cases(&self, graph: &Graph, id: Id, next: Id) -> Vec<i128> {
        if *graph.node(next) == Node::Var {
            return Vec::new();
        }
        let tests = sorted([&self.tests[&id][..], &self.tests[&next]].concat());
        match assigned_constants(graph, id, next) {
            _ if graph.is_bool(id) => vec![0, 1],
            Some(assigned) => sorted([tests, assigned].concat()),
            None if tests.len() >= MIN_TESTS => tests,
            None => Vec::new(),
        }
    }
}

/// What the register is set to, if it is only ever set to constants.
fn assigned_constants(graph: &Graph, id: Id, next: Id) -> Option<Vec<i128>> {
    let (mut pending, mut seen, mut constants) = (vec![next], FxHashSet::default(), Vec::new());
    while let Some(value) = pending.pop() {
        match *graph.node(value) {
            _ if value == id || !seen.insert(value) => {}
            Node::Const(constant) => constants.push(constant),
            _ if graph.is_bool(value) => constants.extend([0, 1]),
            Node::Ite(_, then, otherwise) => pending.extend([then, otherwise]),
            Node::Sum(ref sum) if sum.terms.len() == 1 && graph.is_bool(sum.terms[0].0) => {
                constants.extend([sum.offset, sum.offset + sum.terms[0].1]);
            }
            _ => return None,
        }
    }
    Some(constants)
}

/// For each register that is one of several to store a value unchanged, that value and its word.
pub fn buffers(graph: &Graph, registers: &[Id], nexts: &[Id], words: &[Word]) -> Vec<Option<(Id, Word)>> {
    let stored = |(&id, &next): (&Id, &Id)| {
        let inner = |&value: &Id| match *graph.node(value) {
            Node::Ite(_, then, otherwise) if otherwise == id => Some(then),
            Node::Ite(_, then, otherwise) if then == id => Some(otherwise),
            _ => None,
        };
        std::iter::successors(Some(next), inner).last().unwrap_or(next)
    };
    // A cell that is fed by an earlier one joins its buffer.
    let (mut roots, mut sizes) = (FxHashMap::default(), FxHashMap::<_, usize>::default());
    for ((&id, value), &word) in registers.iter().zip(registers.iter().zip(nexts).map(stored)).zip(words) {
        let root = (roots.get(&value).map_or(value, |root: &(Id, Word)| root.0), word);
        roots.insert(id, root);
        *sizes.entry(root).or_default() += usize::from(word.bits > 1 && graph.value(value).is_none());
    }
    registers.iter().map(|id| Some(roots[id]).filter(|root| sizes[root] >= MIN_BUFFER_CELLS)).collect()
}
