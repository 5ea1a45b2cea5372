//! The `primaryLocationLineHash` by which GitHub knows an alert again after its line has moved.
//!
//! It has to equal what GitHub's upload action computes, which warns otherwise: a polynomial hash of the 100 UTF-16
//! units from the start of the line on, without blanks and tabs, and then the line's rank among those with that hash.

use rustc_hash::FxHashMap;

const WINDOW: usize = 100;
const BASE: u64 = 37;
const END_OF_FILE: u16 = u16::MAX;

/// One for each line of `text`.
pub fn line_hashes(text: &str) -> Vec<String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace([' ', '\t'], "");
    let units: Vec<u16> = text.encode_utf16().chain([END_OF_FILE]).collect();
    let starts = (0..units.len()).filter(|&index| index == 0 || units[index - 1] == u16::from(b'\n'));
    let mut seen = FxHashMap::<u64, usize>::default();
    let hash_at = |start: usize| {
        let window = units[start..].iter().chain(std::iter::repeat(&0)).take(WINDOW);
        let hash = window.fold(0, |hash: u64, &unit| hash.wrapping_mul(BASE).wrapping_add(unit.into()));
        format!("{hash:x}:{}", seen.entry(hash).and_modify(|rank| *rank += 1).or_insert(1))
    };
    starts.map(hash_at).collect()
}

#[cfg(test)]
mod tests {
    use super::line_hashes;

    #[test]
    fn hashes_are_those_of_the_upload_action() {
        assert_eq!(line_hashes(""), ["c129715d7a2bc9a3:1"]);
        let expected = ["271789c17abda88f:1", "54703d4cd895b18:1", "180aee12dab6264:1", "a23a3dc5e078b07b:1"];
        assert_eq!(line_hashes("a\r\n\tb\nc \rd"), expected);
        assert!(line_hashes(&"again\n".repeat(100))[1].ends_with(":2"));
    }
}
