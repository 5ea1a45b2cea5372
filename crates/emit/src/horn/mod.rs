//! A transition system as constrained Horn clauses in SMT-LIB, in the form of the CHC competition. They are
//! satisfiable exactly if no run is violated.

mod bits;
mod integers;

use super::Subject;
use super::bitvector::BitVectors;
use super::netlist::Netlist;
use super::printer::{Notation, Printer};
use super::text::render;
use cagen_ir::{Term, Word};
use minijinja::context;

const LONG: usize = 140;

/// Temporaries, as the openings of nested `let`s.
#[derive(Default)]
struct Lets(Vec<String>);

impl Lets {
    fn bind(&mut self, text: String) -> String {
        if !text.starts_with('(') {
            return text;
        }
        let name = format!("t{}", self.0.len() + 1);
        self.0.push(format!("(let (({name} {text}))"));
        name
    }
}

/// How words are represented.
trait Theory: Notation + Default {
    const NAME: &str;

    fn sort(word: Word) -> String;

    fn variable(name: &str, word: Word) -> Self::Expr;

    /// What keeps a variable of the sort within the word.
    fn bounds(name: &str, word: Word) -> Option<String>;

    fn constant(&mut self, value: i128, word: Word) -> String;

    /// `expr`, whose value lies in the word, in the word's sort.
    fn stored(&mut self, expr: &Self::Expr, word: Word) -> String;

    fn lets(self) -> Lets;
}

pub fn over_bit_vectors(subject: &Subject) -> String {
    clauses::<BitVectors<Lets>>(&Netlist::partial(subject))
}

/// Fails with the name of an operator that integer arithmetic lacks.
pub fn over_integers(subject: &Subject) -> Result<String, &'static str> {
    let circuit = &Netlist::partial(subject);
    let roots = circuit.registers.iter().map(|register| register.next).chain([circuit.bad, circuit.passes]);
    match circuit.terms.cone(roots).into_iter().find_map(|term| integers::obstacle(&circuit.terms, term)) {
        Some(operator) => Err(operator),
        None => Ok(clauses::<integers::Integers>(circuit)),
    }
}

fn clauses<T: Theory>(circuit: &Netlist) -> String {
    let word = |var| circuit.terms.word(var);
    let variables = || circuit.registers.iter().map(|register| register.var).chain(circuit.inputs.iter().copied());
    let clause = |results: Vec<(Term, Word)>| {
        let mut printer = Printer::new(T::default(), &circuit.terms, results.iter().map(|&(term, _)| term));
        variables().for_each(|var| printer.bind(var, T::variable(circuit.name(var), word(var))));
        let mut print = |(term, word)| {
            let expr = printer.print(term);
            printer.notation.stored(&expr, word)
        };
        let results: Vec<String> = results.into_iter().map(&mut print).collect();
        let inputs = circuit.inputs.iter().filter(|&&var| printer.reads(var));
        let bounds: Vec<_> = inputs.clone().filter_map(|&var| T::bounds(circuit.name(var), word(var))).collect();
        let inputs: Vec<_> = inputs.map(|&var| format!("({} {})", circuit.name(var), T::sort(word(var)))).collect();
        let lets = printer.notation.lets().0;
        context! { inputs, bounds, results, closing => ")".repeat(lets.len()), lets }
    };
    let nexts = circuit.registers.iter().map(|register| (register.next, word(register.var)));
    let registers = circuit.registers.iter().map(|register| {
        let (name, word) = (circuit.name(register.var), word(register.var));
        let initial = T::default().constant(register.initial, word);
        context! { name, initial, sort => T::sort(word), bounds => T::bounds(name, word) }
    });
    let values = context! {
        heading => circuit.heading(";"),
        theory => T::NAME,
        registers => registers.collect::<Vec<_>>(),
        step => clause([(circuit.passes, Word::BOOL)].into_iter().chain(nexts).collect()),
        violation => clause(vec![(circuit.bad, Word::BOOL)]),
    };
    render("horn.smt2", values)
}
