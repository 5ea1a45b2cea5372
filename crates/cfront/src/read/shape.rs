//! Checks the brackets of a block, and that its chains are short enough for a recursive parser.

use crate::limits::MAX_CHAIN;
use rucc_base::Interner;
use rucc_diag::Span;
use rucc_lex::{PpToken, PpTokenKind, Punct};

/// An open bracket, with how deep the text directly inside it may nest.
#[derive(Default)]
struct Level {
    opener: Option<(Punct, Span)>,
    /// An initialiser, whose items stand side by side.
    is_list: bool,
    /// Of the expression and statement that are open here.
    depth: usize,
    /// The part of `depth` that an `else` carries on.
    statements: usize,
}

/// Without this, a stray `}` would end a body early and turn the rest into shared code.
pub fn check(tokens: &[PpToken], interner: &Interner) -> Result<(), (Span, String)> {
    let word =
        |token: &PpToken| token.value.filter(|_| token.kind == PpTokenKind::Ident).map(|it| interner.resolve_bytes(it));
    let (mut level, mut outer, mut outer_depth) = (Level::default(), Vec::<Level>::new(), 0);
    for (index, token) in tokens.iter().enumerate() {
        match (token.punct(), word(token)) {
            (Some(opener @ (Punct::LParen | Punct::LBracket | Punct::LBrace)), _) => {
                level.depth += usize::from(opener != Punct::LBrace);
                outer_depth += level.depth;
                let before = index.checked_sub(1).and_then(|before| tokens[before].punct());
                let is_list = opener == Punct::LBrace
                    && (before == Some(Punct::Eq)
                        || level.is_list && matches!(before, Some(Punct::Comma | Punct::LBrace)));
                let inner = Level { opener: Some((opener, token.span)), is_list, ..Level::default() };
                outer.push(std::mem::replace(&mut level, inner));
            }
            (Some(closer @ (Punct::RParen | Punct::RBracket | Punct::RBrace)), _) => {
                match level.opener {
                    Some((opener, _)) if closer_of(opener) == closer => {}
                    Some((opener, _)) if opener != Punct::LBrace => return Err(unclosed(&level)),
                    _ => return Err((token.span, format!("this `{}` closes nothing", closer.as_str()))),
                }
                level = outer.pop().unwrap_or_default();
                outer_depth -= level.depth;
            }
            (Some(Punct::Semi), _) => {}
            (Some(Punct::Comma), _) if level.is_list => level.depth = 0,
            (Some(_), _) | (_, Some(b"sizeof" | b"__extension__" | b"_Alignof" | b"__alignof__")) => level.depth += 1,
            (_, Some(b"if" | b"while" | b"for" | b"do" | b"switch")) => {
                level.statements += 1;
                level.depth = level.statements;
            }
            _ => {}
        }
        if outer_depth + level.depth > MAX_CHAIN {
            let message =
                format!("this expression or `else if` chain is past the limit of {MAX_CHAIN} operators and arms");
            return Err((token.span, message));
        }
        // An operator after a `}` may carry on an expression with a compound literal.
        let next = tokens.get(index + 1);
        let ends_block = token.punct() == Some(Punct::RBrace) && next.is_none_or(|next| next.punct().is_none());
        if token.punct() == Some(Punct::Semi) || ends_block {
            let goes_on = matches!(next.and_then(word), Some(b"else" | b"while"));
            level.statements = if goes_on { level.statements } else { 0 };
            level.depth = level.statements;
        }
    }
    if level.opener.is_some() { Err(unclosed(&level)) } else { Ok(()) }
}

fn closer_of(opener: Punct) -> Punct {
    match opener {
        Punct::LParen => Punct::RParen,
        Punct::LBracket => Punct::RBracket,
        _ => Punct::RBrace,
    }
}

fn unclosed(level: &Level) -> (Span, String) {
    let (opener, span) = level.opener.expect("the level is open");
    (span, format!("this `{}` is never closed", opener.as_str()))
}
