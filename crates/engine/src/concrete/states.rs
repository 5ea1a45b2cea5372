//! A set of states, packed, in the order in which they were added.

use super::Tape;
use cagen_ir::Word;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

pub struct States {
    /// For each register: its word, its limb and its place in that.
    fields: Vec<(Word, usize, u32)>,
    limbs_per_state: usize,
    limbs: Vec<u128>,
    /// By hash; a collision moves on to the next key.
    indices: FxHashMap<u64, u32>,
}

impl States {
    pub fn new(tape: &Tape) -> States {
        let (mut limb, mut used) = (0, 0);
        let place = |word: Word| {
            if used + u32::from(word.bits) > u128::BITS {
                (limb, used) = (limb + 1, 0);
            }
            used += u32::from(word.bits);
            (word, limb, used - u32::from(word.bits))
        };
        let fields = tape.registers.iter().map(|register| register.word).map(place).collect();
        States { fields, limbs_per_state: limb + 1, limbs: Vec::new(), indices: FxHashMap::default() }
    }

    pub fn count(&self) -> usize {
        self.indices.len()
    }

    pub fn bytes(&self) -> usize {
        16 * (self.limbs.len() + self.indices.capacity())
    }

    /// The state's index, and whether it is new.
    pub fn insert(&mut self, state: &[i128]) -> (usize, bool) {
        let (index, start) = (self.count(), self.limbs.len());
        self.limbs.resize(start + self.limbs_per_state, 0);
        for (&(word, limb, shift), &value) in self.fields.iter().zip(state) {
            self.limbs[start + limb] |= (Word::unsigned(word.bits).wrap(value) as u128) << shift;
        }
        let mut key = FxBuildHasher.hash_one(&self.limbs[start..]);
        while let Some(&known) = self.indices.get(&key) {
            if self.packed(known as usize) == self.packed(index) {
                self.limbs.truncate(start);
                return (known as usize, false);
            }
            key = key.wrapping_add(1);
        }
        self.indices.insert(key, index as u32);
        (index, true)
    }

    pub fn get(&self, index: usize) -> Vec<i128> {
        let packed = self.packed(index);
        self.fields.iter().map(|&(word, limb, shift)| word.wrap((packed[limb] >> shift) as i128)).collect()
    }

    fn packed(&self, index: usize) -> &[u128] {
        &self.limbs[index * self.limbs_per_state..][..self.limbs_per_state]
    }
}
