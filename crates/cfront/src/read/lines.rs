//! A text as logical lines of tokens.

use rucc_base::Interner;
use rucc_diag::Diagnostic;
use rucc_lex::{Lexer, Options, PpToken, PpTokenKind, Punct, TokenFlags};

pub struct Lines<'a> {
    lexer: Lexer<'a>,
    next: PpToken,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8], start: u32, options: Options, interner: &mut Interner) -> Lines<'a> {
        let mut lexer = Lexer::new(text, start, options);
        Lines { next: lexer.next_token(interner), lexer }
    }

    /// False at the end of the text.
    pub fn read(&mut self, line: &mut Vec<PpToken>, interner: &mut Interner) -> bool {
        line.clear();
        while !self.next.is_eof() && (line.is_empty() || !self.next.flags.has(TokenFlags::START_OF_LINE)) {
            line.push(self.next);
            let header = precedes_header(line, interner).then(|| self.lexer.header_name(interner)).flatten();
            self.next = header.unwrap_or_else(|| self.lexer.next_token(interner));
        }
        !line.is_empty()
    }

    pub fn is_at_end(&self) -> bool {
        self.next.is_eof()
    }

    pub fn errors(&mut self) -> impl Iterator<Item = Diagnostic> + use<> {
        self.lexer.take_diagnostics().into_iter().filter(|it| it.severity.is_fatal())
    }
}

pub fn is_directive(line: &[PpToken]) -> bool {
    line[0].punct() == Some(Punct::Hash)
}

fn precedes_header(line: &[PpToken], interner: &Interner) -> bool {
    is_directive(line)
        && match line {
            [_, name] => matches!(word(name, interner), "include" | "include_next"),
            [.., name, open] => {
                open.punct() == Some(Punct::LParen) && word(name, interner).starts_with("__has_include")
            }
            _ => false,
        }
}

pub fn ident(token: &PpToken) -> Option<rucc_base::Symbol> {
    token.value.filter(|_| token.kind == PpTokenKind::Ident)
}

/// Empty unless the token is an identifier.
pub fn word<'a>(token: &PpToken, interner: &'a Interner) -> &'a str {
    ident(token).map_or("", |name| interner.resolve(name))
}

pub fn spelling<'a>(token: &PpToken, interner: &'a Interner) -> &'a str {
    token.punct().map(Punct::as_str).or_else(|| Some(interner.resolve(token.value?))).unwrap_or_default()
}

/// With a space wherever the text had any.
pub fn spell(tokens: &[PpToken], interner: &Interner) -> String {
    let mut text = String::new();
    for token in tokens {
        if !text.is_empty() && token.flags.has(TokenFlags::LEADING_SPACE) {
            text.push(' ');
        }
        text.push_str(spelling(token, interner));
    }
    text
}
