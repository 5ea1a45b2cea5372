//! The float operators: their circuits and ranges against the processor, and proofs about them.

use cagen_engine::{Limits, Method, Outcome, Satisfiable};
use cagen_ir::{
    Binary, Evaluator, Float, Format, Gate, GateKind, Op, Operation, Range, Register, Rounding, System, Term, Terms,
};
use fastrand::Rng;

const SMALL: Format = Format { exponent_bits: 3, fraction_bits: 2 };

fn scale() -> usize {
    std::env::var("CAGEN_FUZZ").map_or(1, |factor| factor.parse().unwrap())
}

fn edges(float: Float) -> Vec<i128> {
    let Some(format) = float.operand_format() else {
        let near_powers = (0..=64).flat_map(|bits| [-1, 0, 1, 3].map(|offset| (1i128 << bits) + offset));
        return near_powers.flat_map(|it| [it, -it]).collect();
    };
    let marks = [0.0, 0.5, 1.0, 3.0, 2f64.powi(64), 2f64.powi(65), f64::INFINITY].map(|it| format.encode(it));
    let near = marks.into_iter().chain([1 << format.fraction_bits]).flat_map(|it| [it - 1, it, it + 1]);
    near.flat_map(|it| [it, !it]).collect()
}

/// Many have few bits set and lie close to the `other` operand, which brings ties and cancellation.
fn random_operand(float: Float, other: i128, rng: &mut Rng) -> i128 {
    let Range { lo, hi } = float.domain();
    let bits = float.domain().bits();
    let value = if rng.bool() { rng.i128(lo..=hi) } else { other + (rng.i128(lo..=hi) >> rng.u32(3..bits)) };
    let value = if rng.bool() { value & -1 << rng.u32(..bits - 8) } else { value };
    (if rng.bool() { value } else { !value }).clamp(lo, hi)
}

fn all_tuples(values: &[i128], arity: usize) -> impl Iterator<Item = [i128; 3]> {
    let operand = move |number: usize, place: u32| values[number / values.len().pow(place) % values.len()];
    (0..values.len().pow(arity as u32))
        .map(move |number| [0, 1, 2].map(|place| if place < arity as u32 { operand(number, place) } else { 0 }))
}

fn compare_circuit(float: Float, tuples: impl Iterator<Item = [i128; 3]>, expected: impl Fn([i128; 3]) -> i128) {
    let (terms, result) = float.circuit([float.domain(); 3]);
    let mut values = Evaluator::new(&terms);
    for operands in tuples {
        terms.vars().zip(operands).for_each(|(var, value)| values.set(var, value));
        values.update();
        assert_eq!(values.value(result), expected(operands), "{float:?} of {operands:x?}");
    }
}

#[test]
fn circuits_agree_with_the_processor() {
    let mut rng = Rng::with_seed(1);
    for float in Float::all() {
        let edges = edges(float);
        let sparse = if float.arity() == 3 && scale() == 1 { 17 } else { 1 };
        compare_circuit(float, all_tuples(&edges, float.arity()).step_by(sparse), |operands| float.apply(operands));
        let random = std::iter::repeat_with(|| {
            let first = random_operand(float, 0, &mut rng);
            let second = random_operand(float, first, &mut rng);
            let product = Float { operation: Operation::Mul, ..float }.apply([first, second, 0]);
            [first, second, random_operand(float, product, &mut rng)]
        });
        compare_circuit(float, random.take(2500 * scale()), |operands| float.apply(operands));
    }
}

/// By the standard's definition, without the code under test.
fn small_value(ordinal: i128) -> f64 {
    let magnitude = ordinal.max(!ordinal) as i32;
    let value = match (magnitude >> 2, magnitude & 3) {
        (7, 0) => f64::INFINITY,
        (7, _) => f64::NAN,
        (0, fraction) => f64::from(fraction) / 16.0,
        (exponent, fraction) => f64::from(4 + fraction) * 2f64.powi(exponent - 5),
    };
    if ordinal < 0 { -value } else { value }
}

fn nearest_small(value: f64) -> i128 {
    // Infinity rounds as the power of two that would come next.
    let distance = |ordinal: i128| ((small_value(ordinal).min(16.0) - value.abs().min(16.0)).abs(), ordinal % 2);
    match (0..=SMALL.infinity()).min_by(|&a, &b| distance(a).partial_cmp(&distance(b)).unwrap()).unwrap() {
        _ if value.is_nan() => SMALL.nan(),
        magnitude if value.is_sign_negative() => !magnitude,
        magnitude => magnitude,
    }
}

#[test]
fn circuits_are_right_on_all_values_of_a_small_format() {
    let all: Vec<i128> = (-32..32).collect();
    for Float { operation, .. } in Float::all().filter(|it| it.format == Format::SINGLE) {
        let operation = if let Operation::Convert(_) = operation { Operation::Convert(SMALL) } else { operation };
        let float = Float { operation, format: SMALL };
        compare_circuit(float, all_tuples(&all, float.arity()), |operands| {
            let [a, b, c] = operands.map(small_value);
            nearest_small(match float.operation {
                Operation::Add => a + b,
                Operation::Mul => a * b,
                Operation::Div => a / b,
                Operation::Fma => a * b + c,
                Operation::Sqrt => a.sqrt(),
                Operation::Convert(_) => a,
                Operation::FromInteger => operands[0] as f64,
                Operation::ToInteger if a.is_nan() => return Float::INTEGERS.hi,
                Operation::ToInteger => return (a as i128).clamp(Float::INTEGERS.lo, Float::INTEGERS.hi),
            })
        });
    }
}

#[test]
fn ranges_hold_every_result() {
    let mut rng = Rng::with_seed(2);
    for float in Float::all() {
        let edges = edges(float);
        for _ in 0..1000 * scale() {
            let sorted = [(); 3].map(|()| {
                let mut three = [(); 3].map(|()| match rng.bool() {
                    true => edges[rng.usize(..edges.len())],
                    false => random_operand(float, 0, &mut rng),
                });
                three.sort_unstable();
                three
            });
            let range = float.range(sorted.map(|[lo, _, hi]| Range { lo, hi }));
            assert!(range.contains(float.apply(sorted.map(|it| it[1]))), "{float:?} of {sorted:x?}");
        }
    }
}

#[test]
fn comparisons_and_roundings_are_those_of_the_processor() {
    let (format, mut terms) = (Format::SINGLE, Terms::default());
    let vars = [(); 2].map(|()| terms.new_var(format.word()));
    let [a, b] = vars.map(|var| terms.var(var));
    let roundings = [Rounding::TowardZero, Rounding::Down, Rounding::Up, Rounding::Nearest];
    let rounded = roundings.map(|rounding| terms.round_to_integral(format, rounding, a));
    let mut edges = edges(Float { operation: Operation::Add, format });
    edges.extend([2.5, -2.5, 8388607.5, -8388607.5, 8388609.0].map(|it| format.encode(it)));
    for [x, y, _] in all_tuples(&edges, 2) {
        let (mut terms, [left, right]) = (terms.clone(), [x, y].map(|it| format.decode(it)));
        let pairs = [(a, b), (terms.constant(x), b), (a, terms.constant(y))];
        let compared = pairs
            .map(|(a, b)| [terms.float_le(format, a, b), terms.float_lt(format, a, b), terms.float_eq(format, a, b)]);
        let least = terms.float_extreme(format, Binary::Min, a, b);
        let mut values = Evaluator::new(&terms);
        vars.into_iter().zip([x, y]).for_each(|(var, value)| values.set(var, value));
        values.update();
        let canonical = |term| format.encode(format.decode(values.value(term)));
        assert_eq!(
            compared.map(|it| it.map(|term| values.holds(term))),
            [[left <= right, left < right, left == right]; 3]
        );
        let expected = [left.trunc(), left.floor(), left.ceil(), left.round()];
        assert_eq!(rounded.map(canonical), expected.map(|it| format.encode(it)), "{left}");
        assert!(format.decode(values.value(least)) == left.min(right) || left.is_nan() && right.is_nan());
    }
}

/// A random formula on two floats with few values each, and whether any of these satisfy it.
fn random_query(rng: &mut Rng) -> (Terms, Term, bool) {
    let (format, mut terms) = ([Format::SINGLE, Format::DOUBLE][rng.usize(..2)], Terms::default());
    let ordinary = [0.1, -0.7, 1.0, 3.0, -100.0].map(|it| format.encode(it));
    let edges = if rng.bool() { edges(Float { operation: Operation::Add, format }) } else { ordinary.into() };
    let vars = [(); 2].map(|()| terms.new_var(format.word()));
    let domains = vars.map(|_| edges[rng.usize(..edges.len())]).map(|centre| Range { lo: centre - 5, hi: centre + 5 });
    let (mut floats, mut truths) = (vars.map(|var| terms.var(var)).to_vec(), vec![Term::TRUE]);
    let mut parts: Vec<_> = floats.iter().zip(domains).map(|(&var, domain)| terms.in_range(var, domain)).collect();
    floats.push(terms.constant(edges[rng.usize(..edges.len())]));
    for _ in 0..rng.usize(3..10) {
        let [a, b, c] = [(); 3].map(|()| floats[rng.usize(..floats.len())]);
        let [p, q] = [(); 2].map(|()| truths[rng.usize(..truths.len())]);
        floats.push(match rng.u8(..9) {
            7 => terms.float(format, Operation::Sqrt, &[a]),
            8 => terms.round_to_integral(format, Rounding::Nearest, a),
            0 => terms.float(format, Operation::Add, &[a, b]),
            1 => terms.float_subtract(format, a, b),
            2 => terms.float(format, Operation::Mul, &[a, b]),
            3 => terms.float(format, Operation::Div, &[a, b]),
            4 => terms.float(format, Operation::Fma, &[a, b, c]),
            5 => terms.float_abs(a),
            _ => terms.ite(p, a, b),
        });
        let latest = floats[floats.len() - 1];
        let compared = if rng.bool() { terms.float_lt(format, latest, c) } else { terms.float_le(format, c, latest) };
        let negated = terms.not(q);
        truths.push(terms.build(Op::Binary([Binary::Or, Binary::And, Binary::Xor][rng.usize(..3)], compared, negated)));
    }
    parts.extend(&truths[truths.len() - 2..]);
    let goal = terms.conjunction(parts);
    let mut values = Evaluator::new(&terms);
    let is_possible = (0..121).any(|number| {
        values.set(vars[0], domains[0].lo + number / 11);
        values.set(vars[1], domains[1].lo + number % 11);
        values.update();
        values.holds(goal)
    });
    (terms, goal, is_possible)
}

#[test]
fn intervals_and_clauses_agree_with_trying_all_values() {
    let (mut rng, mut answers) = (Rng::with_seed(3), [0; 2]);
    let limits = Limits { effort: Some(5_000_000), ..Limits::default() };
    for round in 0..600 * scale() {
        let (terms, goal, is_possible) = random_query(&mut rng);
        for method in [Method::Intervals].into_iter().chain((round % 10 == 0).then_some(Method::Clauses)) {
            match cagen_engine::satisfy_with(&terms, goal, Some(method), &limits) {
                Satisfiable::Unknown => {}
                Satisfiable::Yes(model) => {
                    let mut values = Evaluator::new(&terms);
                    terms.vars().zip(model).for_each(|(var, value)| values.set(var, value));
                    values.update();
                    assert!(values.holds(goal), "{method:?} in round {round}");
                    answers[1] += 1;
                }
                Satisfiable::No => {
                    assert!(!is_possible, "{method:?} in round {round}");
                    answers[0] += 1;
                }
            }
        }
    }
    assert!(answers.iter().all(|&count| count > 100) && answers[0] + answers[1] > 600 * scale(), "{answers:?}");
}

/// A random formula on wide ranges that is known to hold at one point, where each comparison is as tight as can be.
fn query_with_a_solution(rng: &mut Rng) -> (Terms, Term) {
    let (format, mut terms) = ([Format::SINGLE, Format::DOUBLE][rng.usize(..2)], Terms::default());
    let scale = f64::from(rng.i32(-20..20)).exp2();
    let any = |rng: &mut Rng| format.encode((rng.f64() - 0.3) * scale);
    let points = [(); 3].map(|()| (terms.new_var(format.word()), any(rng)));
    let mut floats = points.map(|(var, _)| terms.var(var)).to_vec();
    let mut ranges = Vec::from_iter(floats.iter().map(|&var| (var, 1 << rng.u8(..format.fraction_bits + 3))));
    floats.push(terms.constant(any(rng)));
    for _ in 0..rng.usize(2..6) {
        let (operation, [a, b, c]) = (rng.usize(..6), [(); 3].map(|()| floats[rng.usize(..floats.len())]));
        floats.push(match operation {
            0 => terms.float(format, Operation::Add, &[a, b]),
            1 => terms.float_subtract(format, a, b),
            2 => terms.float(format, Operation::Mul, &[a, b]),
            3 => terms.float(format, Operation::Div, &[a, b]),
            4 => terms.float(format, Operation::Fma, &[a, b, c]),
            _ => terms.float_extreme(format, Binary::Max, a, b),
        });
        ranges.push((floats[floats.len() - 1], 0));
    }
    let orders = [(); 3].map(|()| terms.float_le(format, floats[rng.usize(..floats.len())], floats[rng.usize(..3)]));
    let mut values = Evaluator::new(&terms);
    points.into_iter().for_each(|(var, value)| values.set(var, value));
    values.update();
    let facts = ranges.into_iter().chain(orders.map(|it| (it, 0)));
    let facts: Vec<_> = facts.map(|(term, width)| (term, values.value(term), width)).collect();
    let within = |(term, value, width): (Term, i128, i128)| {
        let lo = value - rng.i128(0..=width);
        terms.in_range(term, Range { lo, hi: lo + width })
    };
    let parts: Vec<Term> = facts.into_iter().map(within).collect();
    let goal = terms.conjunction(parts);
    (terms, goal)
}

#[test]
fn intervals_never_refute_what_has_a_solution() {
    let (mut rng, limits) = (Rng::with_seed(4), Limits { effort: Some(1_000_000), ..Limits::default() });
    let answers = (0..200 * scale()).map(|round| {
        let (terms, goal) = query_with_a_solution(&mut rng);
        let answer = cagen_engine::satisfy_with(&terms, goal, Some(Method::Intervals), &limits);
        assert!(!matches!(answer, Satisfiable::No), "in round {round}");
        answer
    });
    assert!(answers.filter(|answer| matches!(answer, Satisfiable::Yes(_))).count() > 20 * scale());
}

/// `y += gain * (x - y)` for `x` in 0 to 100, with a check that `y` stays there.
fn low_pass(gain: f64) -> System {
    let (format, mut terms) = (Format::SINGLE, Terms::default());
    let [input, var] = [(); 2].map(|()| terms.new_var(format.word()));
    let (error, gain) =
        (terms.float_subtract(format, terms.var(input), terms.var(var)), terms.float_constant(format, gain));
    let change = terms.float(format, Operation::Mul, &[gain, error]);
    let next = terms.float(format, Operation::Add, &[terms.var(var), change]);
    let gates = [(GateKind::Assume, terms.var(input)), (GateKind::Check, next)];
    let gates =
        gates.map(|(kind, it)| Gate { kind, holds: terms.in_range(it, Range { lo: -1, hi: format.encode(100.0) }) });
    System { terms, inputs: vec![input], registers: vec![Register { var, initial: 0, next }], gates: gates.to_vec() }
}

#[test]
fn a_filter_stays_in_range_unless_it_overshoots() {
    let limits = Limits { effort: Some(200_000_000), ..Limits::default() };
    let [stable, overshooting] = [0.1, 1.01].map(|gain| cagen_engine::check(&low_pass(gain), &limits));
    assert!(matches!(stable, Outcome::Proved(_)), "{stable:?}");
    assert!(matches!(&overshooting, Outcome::Violated { trace, .. } if trace.length() == 1), "{overshooting:?}");
}
