//! Respells CBMC's annotations as plain C, which the parser accepts and the checker recognises.
//!
//! | written | parsed |
//! | --- | --- |
//! | `while (c) CLAUSES body` | `while (c) switch (MARK(CLAUSES)) body` |
//! | `f() CLAUSES { body }` | `f() { switch (MARK(CLAUSES)); body }` |
//! | `f() CLAUSES;` | `f() { switch (MARK(CLAUSES)) break; }` |
//! | `a ==> b` | `a ? IMPLIES : b` |
//! | `__CPROVER_forall { int i; e }` | `__CPROVER_forall(({ int i; e; }))` |

use rucc_base::{Interner, Symbol};
use rucc_diag::Span;
use rucc_lex::{PpToken, PpTokenKind, Punct, TokenFlags};

pub const MARK: &str = "__cagen_clauses";
pub const IMPLIES: &str = "__cagen_implies";
const CLAUSES: [&str; 6] = [
    "__CPROVER_requires",
    "__CPROVER_ensures",
    "__CPROVER_assigns",
    "__CPROVER_frees",
    "__CPROVER_loop_invariant",
    "__CPROVER_decreases",
];
const QUANTIFIERS: [&str; 2] = ["__CPROVER_forall", "__CPROVER_exists"];

pub struct Writer<'a> {
    pub interner: &'a mut Interner,
    pub tokens: &'a mut Vec<PpToken>,
}

type Outcome = Result<(), (Span, String)>;

impl Writer<'_> {
    /// Appends `text`, whose tokens are blamed on `span`.
    pub fn write(&mut self, text: &str, span: Span) {
        let (tokens, _) = rucc_lex::tokenize(text.as_bytes(), 0, rucc_lex::Options::new(), self.interner);
        let written = tokens.into_iter().filter(|token| !token.is_eof());
        self.tokens.extend(written.map(|token| PpToken { span, ..token }));
    }

    /// Appends `text`, whose brackets are balanced.
    pub fn respell(&mut self, mut text: &[PpToken], mut braces: usize) -> Outcome {
        let clauses: Vec<Symbol> = CLAUSES.iter().filter_map(|name| self.interner.find(name)).collect();
        let starts_clause = |text: &[PpToken]| is_one_of(text, &clauses, Punct::LParen);
        while let Some(&token) = text.first() {
            if !starts_clause(text) {
                match token.punct() {
                    Some(Punct::LBrace) => braces += 1,
                    Some(Punct::RBrace) => braces -= 1,
                    _ => {}
                }
                self.tokens.push(token);
                text = &text[1..];
                continue;
            }
            self.write(&format!("{}switch ({MARK}(", if braces == 0 { "{" } else { "" }), token.span);
            while starts_clause(text) {
                let (clause, rest) = text.split_at(1 + group_length(&text[1..]));
                self.clause(clause)?;
                text = rest;
                self.write(if starts_clause(text) { "," } else { "))" }, clause[clause.len() - 1].span);
            }
            if braces == 0 {
                match text.first().and_then(|next| next.punct()) {
                    Some(Punct::Semi) => self.write("break; }", text[0].span),
                    Some(Punct::LBrace) => {
                        self.write(";", text[0].span);
                        braces = 1;
                    }
                    _ => return Err((token.span, "a function's contract stands just before its body or `;`".into())),
                }
                text = &text[1..];
            }
        }
        Ok(())
    }

    fn clause(&mut self, clause: &[PpToken]) -> Outcome {
        self.tokens.push(clause[0]);
        self.group(&clause[1..])
    }

    /// Appends a bracketed part of a clause.
    fn group(&mut self, group: &[PpToken]) -> Outcome {
        let quantifiers: Vec<Symbol> = QUANTIFIERS.iter().filter_map(|name| self.interner.find(name)).collect();
        let (open, close) = (group[0], group[group.len() - 1]);
        let mut text = &group[1..group.len() - 1];
        let (mut after_implication, mut open_conditionals) = (false, 0);
        self.tokens.push(open);
        while let Some(&token) = text.first() {
            let mut length = 1;
            match (token.punct(), text.get(1)) {
                _ if is_one_of(text, &quantifiers, Punct::LBrace) => {
                    length += group_length(&text[1..]);
                    self.tokens.push(token);
                    self.write("((", token.span);
                    self.group(&text[1..length])?;
                    self.tokens.pop();
                    self.write(";}))", text[length - 1].span);
                }
                (Some(Punct::LParen | Punct::LBracket | Punct::LBrace), _) => {
                    length = group_length(text);
                    self.group(&text[..length])?;
                }
                (Some(Punct::EqEq), Some(next))
                    if next.punct() == Some(Punct::Gt) && !next.flags.has(TokenFlags::LEADING_SPACE) =>
                {
                    self.write(&format!("? {IMPLIES} :"), token.span.to(next.span));
                    (length, after_implication) = (2, true);
                }
                (Some(Punct::Question), _) if after_implication => {
                    return Err((token.span, "`?:` after `==>` needs parentheses".into()));
                }
                (Some(Punct::Colon), _) if open_conditionals == 0 && open.punct() == Some(Punct::LParen) => {
                    // The condition of an `assigns` group: the checker does not know this name, and so gives up here.
                    self.write(", __CPROVER_conditional_target,", token.span);
                }
                (Some(Punct::Semi), _) if open.punct() == Some(Punct::LParen) => {
                    self.write(if text.len() > 1 { "," } else { "" }, token.span);
                }
                (punct, _) => {
                    open_conditionals += i32::from(punct == Some(Punct::Question));
                    open_conditionals -= i32::from(punct == Some(Punct::Colon));
                    self.tokens.push(token);
                }
            }
            text = &text[length..];
        }
        self.tokens.push(close);
        Ok(())
    }
}

fn is_one_of(text: &[PpToken], names: &[Symbol], opener: Punct) -> bool {
    matches!(text, [name, next, ..] if name.kind == PpTokenKind::Ident
        && name.value.is_some_and(|name| names.contains(&name))
        && next.punct() == Some(opener))
}

/// The number of tokens from the bracket that starts `text` to its partner.
fn group_length(text: &[PpToken]) -> usize {
    let mut depth = 0;
    let partner = text.iter().position(|token| {
        match token.punct() {
            Some(Punct::LParen | Punct::LBracket | Punct::LBrace) => depth += 1,
            Some(Punct::RParen | Punct::RBracket | Punct::RBrace) => depth -= 1,
            _ => {}
        }
        depth == 0
    });
    partner.map_or(text.len(), |index| index + 1)
}
