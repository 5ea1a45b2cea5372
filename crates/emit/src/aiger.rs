//! A transition system in binary AIGER (Biere: "The AIGER And-Inverter Graph (AIG) Format Version 20071012").
//!
//! The single output is true in a violating step. Every latch starts at zero, as the oldest readers assume; one that
//! should start at one holds its negation.

use super::Subject;
use super::text::about;
use cagen_engine::{Aig, Latch};
use cagen_output::MARK;
use std::fmt::Write;

pub struct Aiger {
    pub bytes: Vec<u8>,
    /// For each of the file's inputs, the expansion's input and its bit.
    pub inputs: Vec<(usize, u8)>,
}

pub fn circuit(subject: &Subject) -> Aiger {
    let (Aig { inputs, mut latches, mut ands, mut bad }, step) =
        (Aig::of(&subject.expansion.system), &subject.expansion.step);
    if bad == 0 {
        // ABC leaves a constant output undecided, but proves that a latch stays false.
        (latches, ands, bad) =
            (vec![Latch { origin: None, initial: false, next: 0 }], Vec::new(), 2 * (inputs.len() as u32 + 1));
    }
    // ABC's `dprove` aborts on a circuit without inputs, so that gets one which nothing reads.
    let unused = usize::from(inputs.is_empty());
    let first_gate = 1 + unused + inputs.len() + latches.len();
    let written = |literal: u32| {
        let latch = (literal as usize / 2).checked_sub(1 + inputs.len()).and_then(|index| latches.get(index));
        let moved = if literal < 2 { literal } else { literal + 2 * unused as u32 };
        moved ^ u32::from(latch.is_some_and(|latch| latch.initial))
    };
    let mut text =
        format!("aig {} {} {} 1 {}\n", first_gate - 1 + ands.len(), unused + inputs.len(), latches.len(), ands.len());
    for literal in latches.iter().map(|latch| written(latch.next) ^ u32::from(latch.initial)).chain([written(bad)]) {
        let _ = writeln!(text, "{literal}");
    }
    let mut bytes = std::mem::take(&mut text).into_bytes();
    for (operands, gate) in ands.iter().zip(first_gate as u32..) {
        let [a, b] = operands.map(written);
        push_number(&mut bytes, 2 * gate - a.max(b));
        push_number(&mut bytes, a.abs_diff(b));
    }

    let mut names = super::names::Names::new(|name| name == "ended" || name == "violation");
    let chosen: Vec<_> = step.choices().map(|var| names.fresh(step.name(var))).collect();
    let stored: Vec<_> = step.registers.iter().map(|register| names.fresh(step.name(register.var))).collect();
    for (index, (input, bit)) in inputs.iter().enumerate() {
        let _ = writeln!(text, "i{index} {}[{bit}]", chosen[*input]);
    }
    for (index, latch) in latches.iter().enumerate() {
        let name =
            latch.origin.map_or_else(|| "ended".to_owned(), |(register, bit)| format!("{}[{bit}]", stored[register]));
        let _ = writeln!(text, "l{index} {}{name}", if latch.initial { "not." } else { "" });
    }
    let _ = writeln!(text, "o0 violation\nc\n{MARK}\n{}, from {}", subject.obligation.name, about(subject));
    bytes.extend(text.as_bytes());
    Aiger { bytes, inputs }
}

/// Seven bits a byte, lowest first; the top bit says that more follow.
fn push_number(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}
