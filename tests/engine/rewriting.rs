//! The word-level rewriting against the evaluator. Most rules fire only where facts leave a variable a few values.

use crate::random::{Builder, seeds};
use cagen::engine::{Limits, Satisfiable, satisfy};
use cagen::ir::{Evaluator, Range, Term, Terms, Var};

fn evaluated<'t>(terms: &'t Terms, vars: &[Var], point: &[i128]) -> Evaluator<'t> {
    let mut evaluator = Evaluator::new(terms);
    vars.iter().zip(point).for_each(|(&var, &value)| evaluator.set(var, value));
    evaluator.update();
    evaluator
}

/// The facts come first and hold at one point; so do the equations after them, which must therefore have a solution.
#[test]
fn terms_keep_their_values_under_narrow_facts() {
    for seed in seeds(30_000) {
        let mut builder = Builder::new(seed);
        builder.max_wrap = [2, 3, 5, 8, 32][builder.rng.usize(..5)];
        let vars: Vec<_> = (0..builder.rng.usize(1..=3)).map(|_| builder.variable(builder.max_wrap.max(4))).collect();
        let mut point = Vec::new();
        for &var in &vars {
            let value = if builder.rng.bool() { builder.rng.i128(-3..6) } else { builder.rng.i128(..) };
            point.push(builder.terms.word(var).wrap(value));
            (0..2).for_each(|_| builder.distance(var, point[point.len() - 1]));
        }
        let mut probes = Vec::new();
        for _ in 0..builder.rng.usize(1..=3) {
            builder.grow(4);
            probes.extend([builder.pick(), builder.newest()]);
        }
        let Builder { terms, mut rng, .. } = builder;
        let values = evaluated(&terms, &vars, &point);
        let (mut goals, mut goal) = (terms.clone(), Term::TRUE);
        let facts = vars.iter().map(|&var| (terms.var(var), 2));
        for (term, slack) in facts.chain(probes.into_iter().map(|probe| (probe, 1))) {
            let [below, above] = [(); 2].map(|()| if terms.is_bool(term) { 0 } else { rng.i128(0..=slack) });
            let value = values.value(term);
            let near = goals.in_range(term, Range { lo: value.saturating_sub(below), hi: value.saturating_add(above) });
            goal = goals.and(goal, near);
        }
        match satisfy(&goals, goal, &Limits { effort: Some(2_000_000), ..Limits::default() }) {
            Satisfiable::Yes(found) => assert!(evaluated(&goals, &vars, &found).holds(goal), "seed {seed}"),
            Satisfiable::No => panic!("seed {seed} has the solution {point:?}"),
            Satisfiable::Unknown => {}
        }
    }
}
