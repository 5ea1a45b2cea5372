//! Feeds a file to the grammar piece by piece, and finds the way back in after a mistake.

use super::builder::Builder;
use super::errors;
use super::grammar::{Grammar, Pair, Rule};
use super::tree::{Block, File, Item, Spanned};
use cagen_source::{Diagnostic, FileId, Sources, Span};
use pest::Parser;

/// More would mostly be echoes of the first ones.
const MAX_SYNTAX_ERRORS: usize = 20;
/// How many lines are tried after a mistake; each try may read far ahead.
const MAX_SKIPPED_LINES: usize = 200;

/// The tree of all that could be read. The mistakes join `errors`.
pub fn parse(sources: &Sources, id: FileId, errors: &mut Vec<Diagnostic>) -> File {
    let mut reader = Reader {
        text: &sources.file(id).text,
        file: id,
        at: 0,
        errors: Vec::new(),
        unread: Vec::new(),
        has_clock: false,
    };
    let mut items = Vec::new();
    while reader.skip_blank() {
        let start = reader.at;
        match reader.piece(Rule::item) {
            Ok((_, pair)) if pair.as_rule() == Rule::semicolon => {}
            Ok((mut builder, pair)) => {
                let mut item = builder.item(pair);
                let is_whole = builder.errors.is_empty();
                reader.errors.append(&mut builder.errors);
                match &mut item.node {
                    Item::Contract(block) => reader.members(block, Rule::contract_member),
                    Item::Reactor { block, .. } => reader.members(block, Rule::reactor_member),
                    _ => {}
                }
                item.span.end = item.span.end.max(reader.closed_at(&item));
                if is_whole { items.push(item) } else { reader.unread.push(item.span) }
            }
            Err(error) => {
                reader.recover(error, Rule::next_item);
                reader.unread.push(Span::new(id, start, reader.at));
            }
        }
    }
    errors.append(&mut reader.errors);
    let names_file = |&span: &Span| ["include", "source"].iter().any(|word| sources.text(span).starts_with(word));
    File {
        id,
        items,
        is_beyond_checking: reader.has_clock || reader.unread.iter().any(names_file),
        unread: reader.unread,
    }
}

struct Reader<'a> {
    text: &'a str,
    file: FileId,
    at: usize,
    errors: Vec<Diagnostic>,
    unread: Vec<Span>,
    has_clock: bool,
}

impl<'a> Reader<'a> {
    fn members(&mut self, block: &mut Block, rule: Rule) {
        while self.skip_blank() {
            match self.piece(rule) {
                Ok((_, pair)) if pair.as_rule() == Rule::close_brace => return,
                Ok((_, pair)) if pair.as_rule() == Rule::semicolon => {}
                Ok((mut builder, pair)) => {
                    block.members.push(builder.member(pair));
                    block.damaged |= !builder.errors.is_empty();
                    self.errors.append(&mut builder.errors);
                }
                Err(_) if self.matches(Rule::next_item) => break,
                Err(error) => {
                    block.damaged = true;
                    self.recover(error, rule);
                }
            }
        }
        if !block.damaged {
            let message = format!("`{}` is never closed", block.name.text);
            let error = Diagnostic::error(block.name.span, message).with_help("add `}` after its last line");
            self.errors.push(error.with_fix(Span::new(self.file, self.at, self.at), "}\n"));
        }
        block.damaged = true;
    }

    fn closed_at(&self, item: &Spanned<Item>) -> u32 {
        if matches!(item.node, Item::Contract(_) | Item::Reactor { .. }) { self.at as u32 } else { 0 }
    }

    fn piece(&mut self, rule: Rule) -> Result<(Builder, Pair<'a>), Diagnostic> {
        let rest = &self.text[self.at..];
        let builder = Builder { file: self.file, offset: self.at, depth: 0, errors: Vec::new() };
        let mut pairs = Grammar::parse(rule, rest).map_err(|error| errors::explain(&error, rule, rest, &builder))?;
        let pair = pairs.next().expect("every piece is one rule");
        self.at += pair.as_span().end();
        Ok((builder, pair))
    }

    fn matches(&self, rule: Rule) -> bool {
        Grammar::parse(rule, &self.text[self.at..]).is_ok()
    }

    /// False at the end of the file.
    fn skip_blank(&mut self) -> bool {
        self.piece(Rule::blank).is_ok() && self.at < self.text.len()
    }

    /// Goes on at the first line past the mistake that starts with `resume` or with an item.
    fn recover(&mut self, error: Diagnostic, resume: Rule) {
        if self.matches(Rule::clock) {
            // Every use of a clock would be a mistake too.
            self.errors = vec![errors::clock(Span::new(self.file, self.at, self.at + "clock".len()))];
            self.unread.push(Span::new(self.file, self.at, self.text.len()));
            (self.at, self.has_clock) = (self.text.len(), true);
            return;
        }
        let mistake = error.span.map_or(self.at, |span: Span| span.start as usize);
        self.errors.push(error);
        for _ in 0..MAX_SKIPPED_LINES {
            let rest = &self.text[self.at..];
            let line = rest.split_inclusive('\n').next().unwrap_or("");
            let past_code = line.find("{=").map_or(0, |open| rest[open..].find("=}").map_or(rest.len(), |n| open + n));
            self.at += line.len().max(past_code);
            if !self.skip_blank() || self.errors.len() >= MAX_SYNTAX_ERRORS {
                break;
            }
            if self.at >= mistake && (self.matches(resume) || self.matches(Rule::next_item)) {
                return;
            }
        }
        self.unread.push(Span::new(self.file, self.at.min(self.text.len()), self.text.len()));
        self.at = self.text.len();
    }
}
