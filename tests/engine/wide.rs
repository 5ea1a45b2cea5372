//! Wide, long and table-driven models, whose cost must follow their size. Effort is counted, so no test is timed.

use crate::random::{explore, seeds, system};
use cagen_engine::{Limits, Outcome, Stage, check, check_with};
use cagen_ir::{Binary, Gate, GateKind, Import, Range, Register, System, Term, Terms, Word};

const INT: Word = Word::signed(32);

fn within(ticks: u64) -> Limits {
    Limits { effort: Some(ticks), ..Limits::default() }
}

fn binary(terms: &mut Terms, op: Binary, a: Term, b: i128) -> Term {
    let b = terms.constant(b);
    terms.binary(op, a, b)
}

fn input(system: &mut System, range: Range) -> Term {
    let var = system.terms.new_var(INT);
    system.inputs.push(var);
    system.terms.clamp(system.terms.var(var), range.lo, range.hi)
}

fn require(system: &mut System, kind: GateKind, term: Term, lo: i128, hi: i128) {
    let holds = system.terms.in_range(term, Range { lo, hi });
    system.gates.push(Gate { kind, holds });
}

/// Filters that keep a multiple of their output, under a maximum that is kept too. The `faulty` one has an offset.
fn channels(count: i128, faulty: Option<i128>) -> System {
    let mut system = System::default();
    let record = system.terms.new_var(INT);
    let mut worst = system.terms.var(record);
    for channel in 0..count {
        let offset = if faulty == Some(channel) { 500 } else { 0 };
        let (sample, var) = (input(&mut system, Range { lo: offset, hi: 4000 + offset }), system.terms.new_var(INT));
        let (sum, terms) = (system.terms.var(var), &mut system.terms);
        let (leak, raised) = (binary(terms, Binary::Div, sum, 3 + channel % 4), terms.binary(Binary::Add, sum, sample));
        let next = terms.binary(Binary::Sub, raised, leak);
        let output = binary(terms, Binary::Div, next, 3 + channel % 4);
        worst = terms.binary(Binary::Max, worst, output);
        system.registers.push(Register { var, initial: 0, next: terms.wrap(INT, next) });
    }
    require(&mut system, GateKind::Check, worst, INT.range().lo, 4000);
    system.registers.push(Register { var: record, initial: 0, next: system.terms.wrap(INT, worst) });
    system
}

#[test]
fn channels_are_proved_one_by_one() {
    let Outcome::Proved(proof) = check(&channels(60, None), &within(300_000_000)) else { panic!("it is not proved") };
    assert!(proof.method.starts_with("decomposition"), "{}", proof.method);
}

#[test]
fn one_faulty_channel_gives_a_shortest_trace() {
    // With the largest sample, the output of channel 28 is 1500, 2500, 3166, 3611, 3907 and 4105.
    let outcome = check(&channels(60, Some(28)), &within(300_000_000));
    assert!(matches!(&outcome, Outcome::Violated { trace, shortest: true, .. } if trace.length() == 6), "{outcome:?}");
}

/// Copies of the parts side by side, with all their gates in one check.
fn side_by_side(parts: &[System]) -> System {
    let (mut whole, mut holds) = (System::default(), Term::TRUE);
    for part in parts {
        let (mut import, terms) = (Import::new(&part.terms), &mut whole.terms);
        let vars: Vec<_> = part.terms.vars().map(|var| terms.new_var(part.terms.word(var))).collect();
        part.terms.vars().for_each(|var| import.bind(var, terms.var(vars[var.index()])));
        whole.inputs.extend(part.inputs.iter().map(|var| vars[var.index()]));
        for &Register { var, initial, next } in &part.registers {
            whole.registers.push(Register { var: vars[var.index()], initial, next: import.term(terms, next) });
        }
        for gate in &part.gates {
            let own = import.term(terms, gate.holds);
            holds = terms.and(holds, own);
        }
    }
    whole.gates.push(Gate { kind: GateKind::Check, holds });
    whole
}

#[test]
fn random_systems_side_by_side_get_the_verdict_of_the_worst() {
    let mut parts = (0..).map(system).filter(|part| part.gates.len() == 1).map(|part| (explore(&part).err(), part));
    let mut decomposed = 0;
    for seed in seeds(30) {
        let mut chosen: Vec<System> = parts.by_ref().filter(|it| it.0.is_none()).map(|it| it.1).take(30).collect();
        let faulty = parts.find(|it| it.0.is_some_and(|length| (2..=20).contains(&length))).filter(|_| seed % 2 == 0);
        let length = faulty.and_then(|(length, part)| {
            chosen.insert(seed as usize % 30, part);
            length
        });
        let stages = [Stage::Decomposition, Stage::ExplicitReach];
        match (check_with(&side_by_side(&chosen), &stages, &within(200_000_000)), length) {
            (Outcome::Proved(_), None) => decomposed += 1,
            (Outcome::Violated { trace, shortest, .. }, Some(length)) => {
                assert!(!shortest || trace.length() == length, "seed {seed}");
                decomposed += 1;
            }
            (Outcome::Unknown(_), _) => {}
            (outcome, expected) => panic!("seed {seed}: {outcome:?}, expected {expected:?}"),
        }
    }
    assert!(decomposed >= seeds(20).end, "{decomposed}");
}

/// Bilinear interpolation in a table of values in `100..=900`, one of which is `highest`.
fn table(size: usize, highest: i128) -> System {
    let (mut system, mut rng) = (System::default(), fastrand::Rng::with_seed(0));
    let axis: Vec<i128> = (0..size as i128).map(|place| 300 * place + rng.i128(0..200)).collect();
    let mut values: Vec<i128> = (0..size * size).map(|_| rng.i128(100..=900)).collect();
    values[size * size / 2 + 3] = highest;
    let read = |terms: &mut Terms, cells: &[i128], index: Term| {
        cells.iter().zip(0..).fold(Term::ZERO, |rest, (&cell, place)| {
            let (is_here, cell) = (binary(terms, Binary::Eq, index, place), terms.constant(cell));
            terms.ite(is_here, cell, rest)
        })
    };
    let [x, y] = [(); 2].map(|()| {
        let (at, terms) = (input(&mut system, Range { lo: axis[0], hi: axis[size - 1] }), &mut system.terms);
        let index = (1..size - 1).fold(Term::ZERO, |below, place| {
            let (is_below, place) = (binary(terms, Binary::Le, at, axis[place] - 1), terms.constant(place as i128));
            terms.ite(is_below, below, place)
        });
        let (start, end) = (read(terms, &axis, index), read(terms, &axis[1..], index));
        (index, terms.binary(Binary::Sub, at, start), terms.binary(Binary::Sub, end, start))
    });
    let between = |terms: &mut Terms, [a, b]: [Term; 2], (_, distance, width): (Term, Term, Term)| {
        let rise = terms.binary(Binary::Sub, b, a);
        let scaled = terms.binary(Binary::Mul, rise, distance);
        let part = terms.binary(Binary::Div, scaled, width);
        terms.binary(Binary::Add, a, part)
    };
    let terms = &mut system.terms;
    let row = binary(terms, Binary::Mul, x.0, size as i128);
    let cell = terms.binary(Binary::Add, row, y.0);
    let sides = [0, 1].map(|column| {
        let corners = [column, size + column].map(|offset| read(terms, &values[offset..], cell));
        between(terms, corners, x)
    });
    let result = between(terms, sides, y);
    require(&mut system, GateKind::Check, result, 100, 900);
    system
}

#[test]
fn an_interpolated_table_is_decided_cell_by_cell() {
    let outcome = check(&table(12, 900), &within(300_000_000));
    assert!(matches!(outcome, Outcome::Proved(_)), "{outcome:?}");
    let outcome = check(&table(12, 901), &within(300_000_000));
    assert!(matches!(outcome, Outcome::Violated { .. }), "{outcome:?}");
}

/// Each stage is only known to stay below the mean of its last three inputs.
#[test]
fn a_bound_travels_down_a_pipeline_with_history() {
    let mut system = System::default();
    let mut signal = input(&mut system, Range { lo: 0, hi: 3000 });
    for _ in 0..300 {
        let (output, [old, older]) = (input(&mut system, INT.range()), [(); 2].map(|()| system.terms.new_var(INT)));
        let terms = &mut system.terms;
        let sum = [old, older].into_iter().fold(signal, |sum, var| terms.binary(Binary::Add, sum, terms.var(var)));
        let tripled = binary(terms, Binary::Mul, output, 3);
        let slack = terms.binary(Binary::Sub, sum, tripled);
        let nexts = [(old, signal), (older, terms.var(old))];
        system.registers.extend(nexts.map(|(var, next)| Register { var, initial: 0, next }));
        require(&mut system, GateKind::Assume, output, 0, INT.range().hi);
        require(&mut system, GateKind::Assume, slack, 0, 1 << 40);
        signal = output;
    }
    require(&mut system, GateKind::Check, signal, 0, 3000);
    let outcome = check_with(&system, &[Stage::Intervals], &within(100_000_000));
    assert!(matches!(outcome, Outcome::Proved(_)), "{outcome:?}");
}
