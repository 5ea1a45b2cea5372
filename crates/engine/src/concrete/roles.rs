//! A syntactic analysis of what each register is for: a mode, a quantity, a delayed copy or a cell of a buffer. It only
//! guides the searches, so a wrong guess costs time and never changes a verdict.

use super::tape::{Register, Tape};
use super::thresholds::{comparisons, is_near_overflow, sorted};
use crate::rewrite::{Graph, Id, Node};
use cagen_ir::Word;
use rustc_hash::{FxHashMap, FxHashSet};

/// A number that is tested for equality with this many constants is an enumeration or an index.
const MIN_TESTS: usize = 3;
const MIN_BUFFER_CELLS: usize = 4;
/// The nodes below a comparison that are searched for the registers which it is about.
const MAX_VISITED: usize = 24;

pub struct Role {
    pub word: Word,
    /// Its next value is that of an input or another register, as in a history.
    pub is_copy: bool,
    /// Shared by the cells of an array or a long history: the value that they store, and their word.
    pub buffer: Option<(Id, Word)>,
    /// The values by which it selects among behaviours, as a mode or an enumeration does, in order.
    pub cases: Vec<i128>,
    /// The constants that it is compared with and their neighbours, in order.
    pub thresholds: Vec<i128>,
}

impl Role {
    pub fn is_control(&self) -> bool {
        !self.cases.is_empty()
    }

    pub fn is_control_flag(&self) -> bool {
        self.is_control() && self.word == Word::BOOL
    }
}

pub struct Roles<'a> {
    pub tape: &'a Tape<'a>,
    /// For each register of the tape.
    pub registers: Vec<Role>,
    /// The registers that are wider than a flag, with only one cell of each buffer if an index tracks the rest.
    pub numbers: Vec<usize>,
    /// The number of flags that are mere copies, whose combinations take many states to show.
    pub delayed_flags: usize,
    /// The number of registers that are not control registers.
    pub quantities: usize,
}

impl<'a> Roles<'a> {
    pub fn of(tape: &'a Tape<'a>) -> Roles<'a> {
        let comparisons =
            Comparisons::new(&tape.graph, &tape.code, tape.registers.iter().flat_map(|it| [it.id, it.next]));
        let role = |(register, buffer): (&Register, _)| Role {
            word: register.word,
            is_copy: *tape.graph.node(register.next) == Node::Var,
            buffer,
            cases: comparisons.cases(&tape.graph, register.id, register.next),
            thresholds: comparisons.bounds(register.id, register.next),
        };
        let registers: Vec<Role> = tape.registers.iter().zip(buffers(tape)).map(role).collect();
        let (has_index, mut seen) = (registers.iter().any(|role| role.cases.len() > 2), FxHashSet::default());
        let mut is_number =
            |role: &Role| role.word.bits > 1 && role.buffer.is_none_or(|it| seen.insert(it) || !has_index);
        Roles {
            tape,
            numbers: (0..registers.len()).filter(|&slot| is_number(&registers[slot])).collect(),
            delayed_flags: registers.iter().filter(|role| role.word.bits == 1 && role.is_copy).count(),
            quantities: registers.iter().filter(|role| !role.is_control()).count(),
            registers,
        }
    }
}

/// The constants that nodes are compared with, directly or after a choice or a shift.
struct Comparisons {
    bounds: FxHashMap<Id, Vec<i128>>,
    tests: FxHashMap<Id, Vec<i128>>,
}

impl Comparisons {
    fn new(graph: &Graph, code: &[(Id, Node)], watched: impl Iterator<Item = Id>) -> Comparisons {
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
    fn bounds(&self, id: Id, next: Id) -> Vec<i128> {
        sorted([&self.bounds[&id][..], &self.bounds[&next]].concat())
    }

    /// The values by which a register selects among behaviours, in order. A quantity or a mere copy has none.
    fn cases(&self, graph: &Graph, id: Id, next: Id) -> Vec<i128> {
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
fn buffers(tape: &Tape) -> Vec<Option<(Id, Word)>> {
    let stored = |id: Id, next: Id| {
        let inner = |&value: &Id| match *tape.graph.node(value) {
            Node::Ite(_, then, otherwise) if otherwise == id => Some(then),
            Node::Ite(_, then, otherwise) if then == id => Some(otherwise),
            _ => None,
        };
        std::iter::successors(Some(next), inner).last().unwrap_or(next)
    };
    // A cell that is fed by an earlier one joins its buffer.
    let (mut roots, mut sizes) = (FxHashMap::default(), FxHashMap::<_, usize>::default());
    for &Register { id, next, word } in &tape.registers {
        let value = stored(id, next);
        let root = (roots.get(&value).map_or(value, |root: &(Id, Word)| root.0), word);
        roots.insert(id, root);
        *sizes.entry(root).or_default() += usize::from(word.bits > 1 && tape.graph.value(value).is_none());
    }
    tape.registers.iter().map(|it| Some(roots[&it.id]).filter(|root| sizes[root] >= MIN_BUFFER_CELLS)).collect()
}
