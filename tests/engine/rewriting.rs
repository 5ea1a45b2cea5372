//! The word-level rewriting against the evaluator. Most rules fire only where facts leave a variable a few values.

use crate::random::{Builder, seeds};
use cagen_engine::{Limits, Satisfiable, satisfy};
use cagen_ir::{Evaluator, Import, Range, Term, Terms, Var};

fn evaluated<'t>(terms: &'t Terms, vars: &[Var], point: &[i128]) -> Evaluator<'t> {
    let mut evaluator = Evaluator::new(terms);
    vars.iter().zip(point).for_each(|(&var, &value)| evaluator.set(var, value));
    evaluator.update();
    evaluator
}

/// A goal is read conjunct by conjunct: facts that hold at one point, then a term's value there, and then the point. It
/// has no solution if the term was rewritten wrongly under the facts.
#[test]
fn terms_keep_their_values_under_narrow_facts() {
    for seed in seeds(10_000) {
        let mut builder = Builder::new(seed);
        builder.max_wrap = [1, 2, 3, 8, 32][builder.rng.usize(..5)];
        let count = [1, 1, 2, 3][builder.rng.usize(..4)];
        let vars: Vec<_> = (0..count).map(|_| builder.variable(builder.max_wrap.max(4))).collect();
        let mut point = Vec::new();
        for &var in &vars {
            let value = if builder.rng.bool() { builder.rng.i128(-3..6) } else { builder.rng.i128(..) };
            point.push(builder.terms.word(var).wrap(value));
            (0..3).for_each(|_| builder.distance(var, point[point.len() - 1]));
        }
        let mut probes = Vec::new();
        for _ in 0..12 {
            builder.grow(1);
            probes.push(builder.newest());
        }
        let Builder { terms, mut rng, .. } = builder;
        let values = evaluated(&terms, &vars, &point);
        for (index, &probe) in probes.iter().enumerate() {
            let slack = [1, 1, 1, 3, 200][rng.usize(..5)];
            let mut conjuncts: Vec<(Term, i128)> = vars.iter().map(|&var| (terms.var(var), slack)).collect();
            conjuncts.extend((index > 0 && rng.u8(..3) == 0).then(|| (probes[rng.usize(..index)], rng.i128(0..2))));
            conjuncts.extend([probe].into_iter().chain(vars.iter().map(|&var| terms.var(var))).map(|term| (term, 0)));
            // Conjuncts are read oldest first, so they are copied in their order.
            let (mut goals, mut import, mut goal) = (Terms::default(), Import::new(&terms), Term::TRUE);
            for &var in &vars {
                let copy = goals.new_var(terms.word(var));
                import.bind(var, goals.var(copy));
            }
            for (term, slack) in conjuncts {
                let [below, above] = [(); 2].map(|()| if terms.is_bool(term) { 0 } else { rng.i128(0..=slack) });
                let (value, copy) = (values.value(term), import.term(&mut goals, term));
                let near =
                    goals.in_range(copy, Range { lo: value.saturating_sub(below), hi: value.saturating_add(above) });
                goal = goals.and(goal, near);
            }
            let answer = satisfy(&goals, goal, &Limits::default());
            assert!(matches!(answer, Satisfiable::Yes(_)), "seed {seed}, probe {index} at {point:?}: {answer:?}");
        }
    }
}
