//! Says what the grammar expected, in the user's terms.

use super::builder::Builder;
use super::expression::too_deep;
use super::grammar::Rule;
use cagen_source::{Diagnostic, Span};
use pest::error::{Error, ErrorVariant, InputLocation};

pub const ITEM_WORDS: &[&str] = &[
    "include", "defines", "variants", "contract", "reactor", "enum", "function", "extern", "target", "source", "stub",
    "period",
];
pub const CONTRACT_WORDS: &[&str] =
    &["input", "output", "history", "initial", "contract", "refines", "invariant", "ghost", "parameter"];
pub const REACTOR_WORDS: &[&str] =
    &["input", "output", "state", "contract", "ltl", "noninterference", "arithmetic", "init", "parameter", "cover"];

/// `text` starts with the `piece` that could not be read.
pub(super) fn explain(error: &Error<Rule>, piece: Rule, text: &str, builder: &Builder) -> Diagnostic {
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
    let found = token(&text[at..]);
    let span = builder.at(at, at + found.len());
    let ErrorVariant::ParsingError { positives: rules, .. } = &error.variant else { return too_deep(span) };
    if rules.contains(&Rule::within_limit) {
        return too_deep(span);
    }
    if found == "/*" {
        return Diagnostic::error(span, "this comment is never closed").with_help("end it with `*/`");
    }
    let code = text.len() - text.strip_prefix("init").map_or(text, str::trim_start).len();
    if text[code..].starts_with("{=") && at > code {
        return Diagnostic::error(builder.at(code, code + 2), "this C code is never closed")
            .with_help("end it with `=}`");
    }
    let (anything, words) = match piece {
        Rule::contract_member => ("a declaration, a transition or `}`", CONTRACT_WORDS),
        Rule::reactor_member => ("a declaration, a wire, a C body or `}`", REACTOR_WORDS),
        _ => ("`contract`, `reactor`, `defines` or another item", ITEM_WORDS),
    };
    let expected = if at == 0 { anything.to_owned() } else { alternatives(rules) };
    let diagnostic = Diagnostic::error(span, format!("expected {expected}, found {}", show(found)));
    let first_word = token(text);
    let last_word = text[..at].trim_end().rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or("");
    if first_word == "ltl" && matches!(last_word, "G" | "F" | "X" | "Y" | "Z" | "H" | "O") {
        return diagnostic.with_help(format!("`{last_word}` is an operator here; `self.{last_word}` names a port"));
    }
    match hint(found, rules) {
        Some((help, Some(meant))) => diagnostic.with_help(help).with_fix(span, meant),
        Some((help, None)) => diagnostic.with_help(help),
        None if words.contains(&first_word) || !text[..at].trim_end().trim_start_matches(first_word).is_empty() => {
            diagnostic
        }
        None => diagnostic.suggesting_at(Some(builder.at(0, first_word.len())), first_word, words.iter().copied()),
    }
}

/// For a clock, as timed automata declare one.
pub fn clock(span: Span) -> Diagnostic {
    Diagnostic::error(span, "there are no clocks; time is counted in steps").with_help(
        "give the model a `period 10ms`; then `held(p) <= 4s` bounds how long `p` has held, \
         and `dwell < 3s` in a transition how long its mode has been active",
    )
}

fn token(text: &str) -> &str {
    let word = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    let symbols = ["==>", "->", "~>", "<-", "=>", "==", ":=", "::", "{=", "=}", "/*", ".."];
    let symbol = symbols.iter().find(|symbol| text.starts_with(**symbol)).map(|symbol| symbol.len());
    &text[..if word > 0 { word } else { symbol.or(text.chars().next().map(char::len_utf8)).unwrap_or(0) }]
}

fn show(token: &str) -> String {
    match token.chars().next() {
        None => "the end of the file".to_owned(),
        Some(c) if c.is_ascii_graphic() => format!("`{token}`"),
        Some(c) => format!("the character U+{:04X}", c as u32),
    }
}

/// Help with a common slip, and the token that was meant.
fn hint(found: &str, rules: &[Rule]) -> Option<(&'static str, Option<&'static str>)> {
    const TRANSITION: &str = "a transition is `from -> to :: assumption ==> guarantee`";
    let expects = |rule| rules.contains(&rule);
    Some(match found {
        "^" => ("exclusive or is spelled `xor`", Some(" xor ")),
        "~" => ("the bitwise complement is spelled `!`", Some("!")),
        "“" | "”" | "„" => ("use the plain double quote `\"`", Some("\"")),
        "=" if expects(Rule::assign) || expects(Rule::open_bracket) => ("a value is given with `:=`", Some(":=")),
        ":" if expects(Rule::double_colon) => (TRANSITION, Some("::")),
        "->" if expects(Rule::operator) => {
            ("implication is `=>`; if a new line starts here, the one before is unfinished", Some("=>"))
        }
        _ if expects(Rule::entails) => (TRANSITION, None),
        _ => return None,
    })
}

fn alternatives(rules: &[Rule]) -> String {
    if rules == [Rule::number] {
        return "a time, such as `10ms`".to_owned();
    }
    if rules.iter().any(|&rule| starts_expression(rule)) {
        return "an expression".to_owned();
    }
    // After an operand, these only continue it.
    let continues = |rule| {
        rules.contains(&Rule::operator) && matches!(rule, Rule::open | Rule::open_bracket | Rule::dot | Rule::kw_in)
    };
    let mut words: Vec<&str> =
        rules.iter().filter(|&&rule| !continues(rule)).filter_map(|&rule| wording(rule)).collect();
    words.sort_by_key(|word| (!word.starts_with('`'), *word));
    words.dedup();
    match words.split_last() {
        None => "something else".to_owned(),
        Some((only, [])) => (*only).to_owned(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    }
}

fn starts_expression(rule: Rule) -> bool {
    matches!(rule, Rule::expr | Rule::formula | Rule::number | Rule::clause)
}

fn wording(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::name | Rule::names | Rule::group | Rule::definition | Rule::depth | Rule::bound => "a name",
        Rule::type_name => "a type",
        Rule::binding => "the name of a contract",
        Rule::port => "a port",
        Rule::label | Rule::guard_entry => "a variant or a version",
        Rule::path => "a file name in double quotes",
        Rule::target => "the name of a target in double quotes",
        Rule::operator => "an operator",
        Rule::entails => "`==>`",
        Rule::arrow => "`->`",
        Rule::delay_arrow => "`~>`",
        Rule::left_arrow => "`<-`",
        Rule::assign => "`:=`",
        Rule::double_colon => "`::`",
        Rule::colon => "`:`",
        Rule::semicolon => "`;`",
        Rule::comma => "`,`",
        Rule::dots => "`..`",
        Rule::dot => "`.`",
        Rule::quote => "`\"`",
        Rule::open => "`(`",
        Rule::close => "`)`",
        Rule::open_bracket => "`[`",
        Rule::close_bracket => "`]`",
        Rule::open_brace => "`{`",
        Rule::close_brace => "`}`",
        Rule::kw_esac => "`esac`",
        Rule::kw_in => "`in`",
        Rule::kw_next => "`next`",
        Rule::kw_reactor => "`reactor`",
        Rule::code | Rule::open_code => "`{=`",
        _ => return None,
    })
}
