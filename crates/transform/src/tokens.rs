//! A file as the grammar's own tokens, with the comments between them.

use cagen_syntax::{Grammar, Rule};
use pest::Parser;
use pest::iterators::Pair;

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    /// A block of C is one token, and a comment has the rule `COMMENT`.
    pub rule: Rule,
    pub parent: Rule,
    /// The item, member or definition that starts here, if any.
    pub starts: Option<Rule>,
    pub text: &'a str,
    pub offset: usize,
    /// The line ends since the token before.
    pub breaks: usize,
}

impl Token<'_> {
    pub fn is_comment(&self) -> bool {
        self.rule == Rule::comment
    }
}

/// None if the text does not follow the grammar.
pub fn tokens(text: &str) -> Option<Vec<Token<'_>>> {
    let mut reader = Reader { text, tokens: Vec::new(), end: 0 };
    let (mut at, mut expected) = (0, Rule::item);
    loop {
        at += Grammar::parse(Rule::blank, &text[at..]).ok()?.next()?.as_span().end();
        if at == text.len() {
            reader.gap(at);
            return (expected == Rule::item).then_some(reader.tokens);
        }
        let piece = Grammar::parse(expected, &text[at..]).ok()?.next()?;
        let (rule, length) = (piece.as_rule(), piece.as_span().end());
        reader.leaves(piece, at, expected, &mut Some(rule));
        at += length;
        expected = match rule {
            Rule::contract_head => Rule::contract_member,
            Rule::reactor_head => Rule::reactor_member,
            Rule::close_brace => Rule::item,
            _ => expected,
        };
    }
}

struct Reader<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    /// Of the last token.
    end: usize,
}

impl<'a> Reader<'a> {
    /// The grammar bounds the depth.
    fn leaves(&mut self, pair: Pair<'a, Rule>, base: usize, parent: Rule, starts: &mut Option<Rule>) {
        let (rule, text, offset) = (pair.as_rule(), pair.as_str(), base + pair.as_span().start());
        let inner = pair.into_inner();
        if rule == Rule::definition {
            *starts = Some(rule);
        }
        if rule != Rule::code && !inner.is_empty() {
            inner.for_each(|child| self.leaves(child, base, rule, starts));
        } else if !text.is_empty() {
            let breaks = self.gap(offset);
            self.tokens.push(Token { rule, parent, starts: starts.take(), text, offset, breaks });
            self.end = offset + text.len();
        }
    }

    /// Takes the comments before `until`, and counts the line ends after the last.
    fn gap(&mut self, until: usize) -> usize {
        loop {
            let gap = &self.text[self.end..until];
            let (blank, rest) = gap.split_at(gap.find('/').unwrap_or(gap.len()));
            let (breaks, offset) = (blank.matches('\n').count(), self.end + blank.len());
            let text = match rest.strip_prefix("/*") {
                _ if rest.is_empty() => return breaks,
                Some(inside) => &rest[..inside.find("*/").map_or(rest.len(), |end| end + 4)],
                None => rest.lines().next().unwrap_or(rest),
            };
            self.end = offset + text.len();
            let rule = Rule::comment;
            self.tokens.push(Token { rule, parent: rule, starts: None, text: text.trim_end(), offset, breaks });
        }
    }
}
