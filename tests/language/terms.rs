//! The term constructors fold to what the operators mean, and their ranges hold.

use cagen_ir::{Binary, Evaluator, Op, Term, Terms, Word};
use proptest::prelude::*;

const WORDS: [Word; 6] =
    [Word::BOOL, Word::BOOL, Word::signed(3), Word::unsigned(8), Word::signed(32), Word::unsigned(64)];
const OPERATORS: [Binary; 14] = {
    use Binary::*;
    [Add, Sub, Mul, Div, Rem, Shl, Shr, And, Or, Xor, Min, Max, Eq, Le]
};

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, failure_persistence: None, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn folding_keeps_values_and_ranges_contain_them(
        values in prop::array::uniform6(prop_oneof![-2i128..3, any::<i64>().prop_map(i128::from), Just(i32::MIN as i128)]),
        program in prop::collection::vec((0..19usize, any::<[prop::sample::Index; 3]>()), 1..40),
    ) {
        let mut terms = Terms::default();
        let vars = WORDS.map(|word| terms.new_var(word));
        let mut pool: Vec<(Term, i128)> = [0, 1, -1, 7].map(|value| (terms.constant(value), value)).to_vec();
        pool.extend((0..WORDS.len()).map(|index| (terms.var(vars[index]), WORDS[index].wrap(values[index]))));
        for (choice, operands) in program {
            let [(a, x), (b, y), (c, z)] = operands.map(|index| *index.get(&pool));
            let built = match (choice, OPERATORS.get(choice)) {
                (_, Some(&op)) => terms.try_build(Op::Binary(op, a, b)).map(|term| {
                    (term, op.apply(x, if matches!(op, Binary::Shl | Binary::Shr) { y.clamp(0, 63) } else { y }))
                }),
                (14, _) => Some((terms.nonzero(a), (x != 0).into())),
                (15, _) => Some((terms.wrap(*operands[1].get(&WORDS), a), operands[1].get(&WORDS).wrap(x))),
                (16, _) => {
                    let less = terms.lt(a, b);
                    Some((terms.ite(less, a, b), x.min(y)))
                }
                _ => {
                    let condition = terms.nonzero(c);
                    Some((terms.ite(condition, a, b), if z != 0 { x } else { y }))
                }
            };
            pool.extend(built);
        }
        let mut evaluator = Evaluator::new(&terms);
        vars.into_iter().zip(values).for_each(|(var, value)| evaluator.set(var, value));
        evaluator.update();
        for (term, expected) in pool {
            prop_assert_eq!(evaluator.value(term), expected);
            prop_assert!(terms.range(term).contains(expected));
        }
    }
}
