//! Random choices that are recorded, so that a model can be made again from fewer and smaller ones.

/// Generators make their simplest choice on 0, which is all that a used-up tape gives.
pub struct Dice {
    pub tape: Vec<u32>,
    position: usize,
    source: Option<fastrand::Rng>,
}

impl Dice {
    pub fn seeded(seed: u64) -> Dice {
        Dice { tape: Vec::new(), position: 0, source: Some(fastrand::Rng::with_seed(seed)) }
    }

    pub fn replaying(tape: Vec<u32>) -> Dice {
        Dice { tape, position: 0, source: None }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.tape.extend(self.source.as_mut().map(|source| source.u32(..bound as u32)));
        self.position += 1;
        self.tape.get(self.position - 1).map_or(0, |&choice| choice as usize % bound)
    }

    pub fn one_in(&mut self, bound: usize) -> bool {
        self.below(bound) == bound - 1
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }
}

/// A tape that still `fails`, with as many stretches removed or zeroed as `attempts` tries allow.
pub fn shrink(mut tape: Vec<u32>, mut attempts: usize, mut fails: impl FnMut(&[u32]) -> bool) -> Vec<u32> {
    let mut width = tape.len().div_ceil(2);
    while width > 0 {
        let mut end = tape.len();
        while end > 0 && attempts > 0 {
            let start = end.saturating_sub(width);
            let removed = [&tape[..start], &tape[end..]].concat();
            let zeroed = [&tape[..start], &vec![0; end - start], &tape[end..]].concat();
            attempts -= 1;
            if let Some(smaller) = [removed, zeroed].into_iter().find(|other| *other != tape && fails(other)) {
                tape = smaller;
            }
            end = start;
        }
        width /= 2;
    }
    tape
}

#[test]
fn shrinking_keeps_only_what_makes_the_failure() {
    let tape = (0..200).map(|k| k * 7 % 31).collect();
    assert_eq!(shrink(tape, 1000, |tape| tape.contains(&30)), [30]);
}
