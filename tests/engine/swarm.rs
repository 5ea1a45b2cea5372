//! Long runs with some inputs held and the others noisy.

use cagen_engine::{Limits, Outcome, Stage, check_with};
use cagen_ir::{Binary, Gate, GateKind, Register, System, Term, Word};

/// The sum grows only when `edge` changes, and is lost when `gain` does.
#[test]
fn an_integrator_is_wound_up_by_one_held_and_one_noisy_input() {
    let mut system = System::default();
    let words = [Word::BOOL, Word::unsigned(8), Word::BOOL, Word::unsigned(8), Word::signed(32)];
    let vars = words.map(|word| system.terms.new_var(word));
    let (terms, limit) = (&mut system.terms, 255 * 1000);
    let [edge, gain, old_edge, old_gain, sum] = vars.map(|var| terms.var(var));
    let (changes, is_held) = (terms.ne(edge, old_edge), terms.eq(gain, old_gain));
    let added = terms.ite(changes, gain, Term::ZERO);
    let larger = terms.binary(Binary::Add, sum, added);
    let next = terms.ite(is_held, larger, Term::ZERO);
    let (next, most) = (terms.wrap(words[4], next), terms.constant(limit));
    system.gates.push(Gate { kind: GateKind::Check, holds: terms.le(sum, most) });
    system.inputs = vars[..2].to_vec();
    system.registers =
        vars[2..].iter().zip([edge, gain, next]).map(|(&var, next)| Register { var, initial: 0, next }).collect();

    let limits = Limits { effort: Some(100_000_000), ..Limits::default() };
    match check_with(&system, &[Stage::Swarm], &limits) {
        Outcome::Violated { trace, shortest, .. } => assert!(trace.length() > 1000 && !shortest),
        other => panic!("{other:?}"),
    }
}
