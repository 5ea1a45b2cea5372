//! Checks by evaluation that a listed set of states has the initial one, and that no step leaves it or fails a check.
//!
//! The step is evaluated on intervals: for a group of states at once, and for all inputs. While that leaves its
//! outcome open, the group or the range of an input is split in two. Each part evaluates only the terms that
//! were still open, so a wide input that is compared with a few constants costs a few evaluations, and code that a
//! group of states does not run costs nothing for its members.

use super::interval::{passed_on, range_of};
use super::{Budget, Flaw, Objection, require};
use cagen_ir::{Binary, Gate, GateKind, Op, Range, System, Term, Var};
use std::rc::Rc;

const TICKS_PER_TERM: u64 = 18;
const TICKS_PER_PART: u64 = 150;

/// The states in which some registers have the values of one of the rows. The other registers may have any value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct States {
    /// Indices into the system's registers.
    pub registers: Vec<usize>,
    pub rows: Vec<Vec<i128>>,
}

impl States {
    pub fn check(&self, system: &System, budget: Budget) -> Result<(), Objection> {
        let terms = &system.terms;
        let registers: Option<Vec<_>> = self.registers.iter().map(|&index| system.registers.get(index)).collect();
        let registers = registers.ok_or(Objection::Refuted(Flaw::Malformed))?;
        let whole: Vec<Range> = terms.vars().map(|var| terms.word(var).range()).collect();
        let is_state = |row: &Vec<i128>| {
            row.len() == registers.len()
                && registers.iter().zip(row).all(|(it, &at)| whole[it.var.index()].contains(at))
        };
        require(self.rows.iter().all(is_state), Flaw::Malformed)?;
        let mut rows: Vec<&[i128]> = self.rows.iter().map(Vec::as_slice).collect();
        rows.sort_unstable();
        let is_listed = |row: Vec<i128>| rows.binary_search(&&row[..]).is_ok();
        require(is_listed(registers.iter().map(|register| register.initial).collect()), Flaw::Initiation)?;

        let is_input = |var| registers.iter().all(|register| register.var != var);
        let handles: Vec<Term> = terms.all().collect();
        let step = Step {
            code: terms.all().map(|term| (terms.op(term), terms.range(term))).collect(),
            gates: system.gates.clone(),
            nexts: registers.iter().map(|register| register.next).collect(),
        };
        let mut parts = vec![(Rc::new(step), &rows[..], whole)];
        while let Some((step, group, mut ranges)) = parts.pop() {
            let work = step.code.len() + ranges.len() + group.len() * registers.len() / 8;
            budget.spend(TICKS_PER_PART + TICKS_PER_TERM * work as u64)?;
            for (slot, register) in registers.iter().enumerate() {
                let values = group.iter().map(|row| Range::point(row[slot]));
                ranges[register.var.index()] = values.reduce(Range::hull).expect("a group is not empty");
            }
            let step = Rc::new(step.within(&ranges, &handles));
            let open = match step.gates.first() {
                Some(gate) if step.range(gate.holds).value().is_some() => {
                    require(gate.kind == GateKind::Assume, Flaw::Safety)?;
                    continue;
                }
                Some(gate) => Some(gate.holds),
                None => step.nexts.iter().copied().find(|&next| step.range(next).value().is_none()),
            };
            match open.map(|open| step.cut(open)) {
                None => {
                    require(is_listed(step.nexts.iter().map(|&it| step.range(it).lo).collect()), Flaw::Consecution)?
                }
                Some((var, _, is_compared)) if group.len() > 1 && !(is_compared && is_input(var)) => {
                    let (lower, upper) = group.split_at(group.len() / 2);
                    parts.extend([(step.clone(), lower, ranges.clone()), (step, upper, ranges)]);
                }
                Some((var, cut, _)) => {
                    let Range { lo, hi } = ranges[var.index()];
                    for half in [Range { lo, hi: cut }, Range { lo: cut + 1, hi }] {
                        ranges[var.index()] = half;
                        parts.push((step.clone(), group, ranges.clone()));
                    }
                }
            }
        }
        Ok(())
    }
}

/// What is left of a step where the variables lie in some ranges. A term is an index into `code`.
struct Step {
    code: Vec<(Op, Range)>,
    /// Those that may fail.
    gates: Vec<Gate>,
    nexts: Vec<Term>,
}

impl Step {
    fn range(&self, term: Term) -> Range {
        self.code[term.index()].1
    }

    /// The step for narrower ranges of the variables. `handles` turns an index into a term.
    fn within(&self, variables: &[Range], handles: &[Term]) -> Step {
        // For each term: what computes it now, and the oldest term that is known to be equal to it.
        let mut code: Vec<(Op, Range)> = Vec::with_capacity(self.code.len());
        let mut equal = handles[..self.code.len()].to_vec();
        for (index, &(op, before)) in self.code.iter().enumerate() {
            let (op, of) = (op.map(|operand| equal[operand.index()]), |term: Term| code[term.index()].1);
            let range = if let Op::Var(var) = op { variables[var.index()] } else { range_of(op, of) };
            let range = range.intersect(before).expect("both ranges hold the term's values");
            if let (None, Some(operand)) = (range.value(), passed_on(op, of)) {
                equal[index] = operand;
            }
            code.push((range.value().map_or(op, Op::Const), range));
        }
        let gates = self.gates.iter().map(|gate| Gate { holds: equal[gate.holds.index()], ..*gate });
        let gates = gates.filter(|gate| code[gate.holds.index()].1.contains(0)).collect();
        let nexts = self.nexts.iter().map(|next| equal[next.index()]).collect();
        Step { code, gates, nexts }.without_dead_code(handles)
    }

    fn without_dead_code(mut self, handles: &[Term]) -> Step {
        let mut is_live = vec![false; self.code.len()];
        self.gates.iter().map(|gate| &gate.holds).chain(&self.nexts).for_each(|root| is_live[root.index()] = true);
        for (index, (op, _)) in self.code.iter().enumerate().rev() {
            if is_live[index] {
                op.operands().for_each(|operand| is_live[operand.index()] = true);
            }
        }
        let (mut moved, mut count) = (vec![Term::FALSE; self.code.len()], 0);
        for index in (0..is_live.len()).filter(|&index| is_live[index]) {
            let (op, range) = self.code[index];
            self.code[count] = (op.map(|operand| moved[operand.index()]), range);
            (moved[index], count) = (handles[count], count + 1);
        }
        self.code.truncate(count);
        let roots = self.gates.iter_mut().map(|gate| &mut gate.holds).chain(&mut self.nexts);
        roots.for_each(|root| *root = moved[root.index()]);
        self
    }

    /// A variable that keeps the term open, and a value of it other than its greatest: next to a constant that it is
    /// compared with, or else the middle one. The flag tells which.
    fn cut(&self, mut open: Term) -> (Var, i128, bool) {
        let mut compared = None;
        loop {
            let (op, Range { lo, hi }) = self.code[open.index()];
            if let Op::Var(var) = op {
                return (var, compared.unwrap_or(lo + (hi - lo) / 2).clamp(lo, hi - 1), compared.is_some());
            }
            open = op.operands().find(|&it| self.range(it).value().is_none()).expect("an operand is open too");
            compared = match op {
                Op::Binary(Binary::Le | Binary::Eq, a, b) if a == open => self.range(b).value(),
                Op::Binary(Binary::Le, a, _) => self.range(a).value().map(|least| least - 1),
                Op::Binary(Binary::Eq, a, _) => self.range(a).value(),
                _ => None,
            };
        }
    }
}
