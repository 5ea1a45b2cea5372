//! Source text without its comments and layout.

/// The words of a text that has no string literals, without its comments.
pub fn words(mut text: &str) -> impl Iterator<Item = &str> {
    let stretches = std::iter::from_fn(move || {
        let opens = |&(at, _): &(usize, &str)| text[at + 1..].starts_with(['/', '*']);
        let Some((at, _)) = text.match_indices('/').find(opens) else {
            return (!text.is_empty()).then(|| std::mem::take(&mut text));
        };
        let (before, close) = (&text[..at], if text[at..].starts_with("//") { "\n" } else { "*/" });
        text = text[at + 2..].split_once(close).map_or("", |(_, rest)| rest);
        Some(before)
    });
    stretches
        .flat_map(|text| text.split(|c: char| c.is_whitespace() || c == '\u{feff}'))
        .filter(|word| !word.is_empty())
}

/// An expression on one line, without its comments.
pub fn one_line(text: &str) -> String {
    words(text).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn comments_are_no_words() {
        assert_eq!(super::one_line("a /* // */ /\tb // /*\n&c/**/|d //"), "a / b &c |d");
    }
}
