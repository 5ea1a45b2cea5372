//! Generated models, each family at several sizes. A model has one obligation that counts, and a known verdict.

mod arithmetic;
mod automata;
mod compositions;
mod counters;
mod memory;

pub struct Generated {
    pub name: String,
    pub text: String,
    pub obligation: &'static str,
    pub is_safe: bool,
}

const IMPLEMENTATION: &str = "PO_R_fulfills_C";
const COMPOSITION: &str = "PO_Top_composition_refine";

fn safe(family: &str, size: impl std::fmt::Display, text: String) -> Generated {
    let obligation = if text.contains("reactor Top") { COMPOSITION } else { IMPLEMENTATION };
    Generated { name: format!("{family}-{size}"), text, obligation, is_safe: true }
}

fn faulty(family: &str, size: impl std::fmt::Display, text: String) -> Generated {
    Generated { is_safe: false, ..safe(family, size, text) }
}

/// A reactor `R` that is to fulfil a contract `C` with the same ports.
fn implementation(ports: &str, contract: &str, state: &str, body: &str) -> String {
    format!(
        "contract C {{\n{ports}\n{contract}\n}}\nreactor R {{\n{ports}\n{state}\ncontract C\n{{=\n{body}\n=}}\n}}\n"
    )
}

fn joined(count: usize, separator: &str, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect::<Vec<_>>().join(separator)
}

pub fn all() -> Vec<Generated> {
    [counters::all(), arithmetic::all(), automata::all(), memory::all(), compositions::all()]
        .into_iter()
        .flatten()
        .collect()
}
