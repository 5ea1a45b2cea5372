//! A transition system in BTOR2 (Niemetz, Preiner, Wolf, Biere: "Btor2, BtorMC and Boolector 3.0", CAV 2018).

use super::bitvector::{BitVectors, Bits, Sort, Spelling, pattern};
use super::netlist::Netlist;
use super::printer::Printer;
use cagen_ir::{Binary, Var};
use rustc_hash::FxHashMap;
use std::fmt::Write;

#[derive(Default)]
struct Nodes {
    text: String,
    count: usize,
    known: FxHashMap<String, usize>,
}

impl Nodes {
    fn line(&mut self, line: String) -> usize {
        *self.known.entry(line).or_insert_with_key(|line| {
            self.count += 1;
            let _ = writeln!(self.text, "{} {line}", self.count);
            self.count
        })
    }

    fn node(&mut self, operator: &str, sort: Sort, operands: std::fmt::Arguments) -> usize {
        let sort = self.line(format!("sort bitvec {}", sort.word().bits));
        self.line(format!("{operator} {sort} {operands}"))
    }
}

impl Spelling for Nodes {
    type Text = usize;

    fn constant(&mut self, value: i128, sort: Sort) -> usize {
        let bits = sort.word().bits;
        self.node("const", sort, format_args!("{:0width$b}", pattern(value, bits), width = bits.into()))
    }

    fn convert(&mut self, node: &usize, from: Sort, to: Sort) -> usize {
        let (from, bits) = (from.word(), to.word().bits);
        match bits.checked_sub(from.bits) {
            Some(0) => *node,
            Some(more) => self.node(if from.signed { "sext" } else { "uext" }, to, format_args!("{node} {more}")),
            None => self.node("slice", to, format_args!("{node} {} 0", bits - 1)),
        }
    }

    fn not(&mut self, node: &usize) -> usize {
        self.node("not", Sort::Bool, format_args!("{node}"))
    }

    fn binary(&mut self, op: Binary, sort: Sort, a: &usize, b: &usize) -> usize {
        let by_sign = |signed, unsigned| if sort.word().signed { signed } else { unsigned };
        let operator = match op {
            Binary::Add => "add",
            Binary::Sub => "sub",
            Binary::Mul => "mul",
            Binary::Div => by_sign("sdiv", "udiv"),
            Binary::Rem => by_sign("srem", "urem"),
            Binary::Shl => "sll",
            Binary::Shr => by_sign("sra", "srl"),
            Binary::And => "and",
            Binary::Or => "or",
            Binary::Xor => "xor",
            Binary::Eq => "eq",
            Binary::Le => by_sign("slte", "ulte"),
            Binary::Min | Binary::Max => unreachable!("these become conditionals"),
        };
        self.node(
            operator,
            if matches!(op, Binary::Eq | Binary::Le) { Sort::Bool } else { sort },
            format_args!("{a} {b}"),
        )
    }

    fn ite(&mut self, sort: Sort, condition: &usize, then: &usize, otherwise: &usize) -> usize {
        self.node("ite", sort, format_args!("{condition} {then} {otherwise}"))
    }

    fn is_long(&self, _: &usize) -> bool {
        false
    }

    fn name(&mut self, node: usize) -> usize {
        node
    }
}

pub fn text(circuit: &Netlist) -> String {
    let Netlist { terms, .. } = circuit;
    let sort = |var: Var| Sort::of(terms.word(var));
    let nodes = Nodes { text: circuit.heading(";"), ..Nodes::default() };
    let roots = circuit.registers.iter().map(|register| register.next).chain([circuit.bad]);
    let mut printer = Printer::new(BitVectors::new(nodes), terms, roots);
    for &var in &circuit.inputs {
        let input = printer.notation.spelling.node("input", sort(var), format_args!("{}", circuit.name(var)));
        printer.bind(var, Bits::Sorted(input, sort(var)));
    }
    let mut states = Vec::new();
    for register in &circuit.registers {
        // The format wants an initial value declared before its state.
        let (nodes, sort) = (&mut printer.notation.spelling, sort(register.var));
        let initial = nodes.constant(register.initial, sort);
        let state = nodes.node("state", sort, format_args!("{}", circuit.name(register.var)));
        nodes.node("init", sort, format_args!("{state} {initial}"));
        printer.bind(register.var, Bits::Sorted(state, sort));
        states.push(state);
    }
    for (register, state) in circuit.registers.iter().zip(states) {
        let next = printer.print(register.next);
        let next = printer.notation.fitted(&next, sort(register.var));
        printer.notation.spelling.node("next", sort(register.var), format_args!("{state} {next}"));
    }
    let bad = printer.print(circuit.bad);
    let bad = printer.notation.fitted(&bad, Sort::Bool);
    printer.notation.spelling.line(format!("bad {bad} violation"));
    printer.notation.spelling.text
}
