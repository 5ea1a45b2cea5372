//! Works out which integers stand for floats. Terms do not say so, and nothing but a search may rest on the answer.

use super::{Float, Format, Operation};

/// The formats of values that are known by their indices.
pub struct FloatUses {
    formats: Vec<Option<Format>>,
    links: Vec<Vec<usize>>,
}

impl Float {
    pub fn uses_among(values: usize) -> FloatUses {
        FloatUses { formats: vec![None; values], links: vec![Vec::new(); values] }
    }
}

impl FloatUses {
    /// Constants are left out of the `operands`, since one constant serves all types.
    pub fn operator(&mut self, float: Float, result: usize, operands: impl Iterator<Item = usize>) {
        self.formats[result] = (float.operation != Operation::ToInteger).then_some(float.format);
        operands.for_each(|operand| self.formats[operand] = self.formats[operand].or(float.operand_format()));
    }

    /// These are copied to each other or compared, so they have one type.
    pub fn alike(&mut self, mut values: impl Iterator<Item = usize>) {
        let Some(first) = values.next() else { return };
        for other in values {
            self.links[first].push(other);
            self.links[other].push(first);
        }
    }

    pub fn formats(mut self) -> Vec<Option<Format>> {
        let mut pending: Vec<usize> = (0..self.formats.len()).filter(|&it| self.formats[it].is_some()).collect();
        while let Some(known) = pending.pop() {
            for &other in &self.links[known] {
                if self.formats[other].is_none() {
                    self.formats[other] = self.formats[known];
                    pending.push(other);
                }
            }
        }
        self.formats
    }
}
