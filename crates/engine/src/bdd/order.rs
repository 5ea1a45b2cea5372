//! The order of the variables, which decides whether BDDs stay small and never what they mean.
//!
//! Words that meet in arithmetic form a group, whose bits are interleaved from the highest down. Groups that steer many
//! registers come first. The others follow in the reverse of the order in which the step first reads them, which keeps
//! neighbours together and lets a long chain of connectives grow at its top. Buffers come last, below their indices.

use super::Level;
use cagen_ir::{Binary, Op, Register, Term, Terms, Var};
use petgraph::unionfind::UnionFind;
use std::cmp::Reverse;

const WIDEST: u32 = 128;
/// A group steers many registers if it steers this many groups, and a quarter of all.
const MIN_STEERED: u32 = 3;
const MIN_BUFFER_WORDS: usize = 6;

#[derive(Clone)]
pub struct Order {
    /// For each variable, the place of its highest possible bit and the distance to the next.
    places: Vec<(u32, u32)>,
}

impl Order {
    pub fn of(terms: &Terms, registers: &[Register]) -> Order {
        let groups = groups(terms, registers);
        let group = |term: Term| groups[term.index()] as usize;
        // Which groups of registers read each term. Past 128 groups some share a bit.
        let (mut readers, mut numbers, mut count) = (vec![0u128; terms.count()], vec![None; terms.count()], 0);
        for register in registers {
            let number = *numbers[group(terms.var(register.var))].get_or_insert_with(|| {
                count += 1;
                count
            });
            readers[register.next.index()] |= 1 << (number % u128::BITS);
        }
        let (mut steered, mut first_reads) = (vec![0u128; terms.count()], vec![usize::MAX; terms.count()]);
        for term in terms.all().rev() {
            let own = readers[term.index()];
            steered[group(term)] |= own;
            for operand in terms.op(term).operands() {
                readers[operand.index()] |= own;
                first_reads[group(operand)] = term.index();
            }
        }
        let mut sizes = vec![0; terms.count()];
        terms.vars().for_each(|var| sizes[group(terms.var(var))] += usize::from(terms.word(var).bits > 1));
        let many = MIN_STEERED.max(count.min(u128::BITS) / 4);
        let rank = |var: &Var| {
            let group = group(terms.var(*var));
            let steered = Some(steered[group].count_ones()).filter(|&steered| steered >= many);
            (steered.is_none() && sizes[group] >= MIN_BUFFER_WORDS, Reverse((steered, first_reads[group])), group)
        };
        let mut vars: Vec<Var> = terms.vars().collect();
        vars.reverse();
        vars.sort_by_cached_key(rank);
        let (mut places, mut next) = (vec![(0, 0); vars.len()], 0u32);
        for members in vars.chunk_by(|a, b| rank(a) == rank(b)) {
            let size = members.len() as u32;
            (0..).zip(members).for_each(|(member, var)| places[var.index()] = (next.wrapping_add(member), size));
            next = next.wrapping_add(size.wrapping_mul(WIDEST));
        }
        Order { places }
    }

    /// The level of a bit. It is even, which leaves the odd one after it for the next value.
    pub fn level(&self, var: Var, bit: usize) -> Option<Level> {
        let &(first, stride) = self.places.get(var.index())?;
        (WIDEST - 1).checked_sub(bit as u32)?.checked_mul(stride)?.checked_add(first)?.checked_mul(2)
    }
}

/// For each term, the index of its group's representative.
fn groups(terms: &Terms, registers: &[Register]) -> Vec<u32> {
    let mut groups = UnionFind::<u32>::new(terms.count());
    let mut join = |a: Term, b: Term| {
        if [a, b].iter().all(|&term| !terms.is_bool(term) && terms.value(term).is_none()) {
            groups.union(a.index() as u32, b.index() as u32);
        }
    };
    for term in terms.all() {
        match terms.op(term) {
            Op::Binary(Binary::Eq | Binary::Le, a, b) => join(a, b),
            Op::Binary(Binary::Shl | Binary::Shr, a, _) => join(term, a),
            op => op.operands().for_each(|operand| join(term, operand)),
        }
    }
    registers.iter().for_each(|register| join(terms.var(register.var), register.next));
    // A flag that is a delayed copy or a snapshot of another belongs beside it.
    for register in registers.iter().filter(|register| terms.word(register.var).bits == 1) {
        let own = terms.var(register.var);
        let source = match terms.op(register.next) {
            Op::Ite(_, source, kept) | Op::Ite(_, kept, source) if kept == own => source,
            _ => register.next,
        };
        if matches!(terms.op(source), Op::Var(_)) {
            groups.union(own.index() as u32, source.index() as u32);
        }
    }
    groups.into_labeling()
}
