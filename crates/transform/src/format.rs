//! The formatter. It changes only the blanks between tokens, and keeps the author's line breaks within a member.

use super::tokens::{Token, tokens};
use cagen_syntax::Rule;

const INDENT: usize = 4;
/// Neighbouring lines are not aligned if more than a few blanks would take one of them past this column.
const WIDTH: usize = 120;
const FEW_BLANKS: usize = 16;

/// None if `text` does not follow the grammar.
pub fn format(text: &str) -> Option<String> {
    let before = tokens(text)?;
    let formatted = join(align(lines(&before)));
    let is_same = formatted == text || tokens(&formatted).is_some_and(|after| essence(&after).eq(essence(&before)));
    assert!(is_same, "formatting would have changed the model");
    Some(formatted)
}

fn essence<'a>(tokens: &'a [Token]) -> impl Iterator<Item = (Rule, Option<Rule>, &'a str)> {
    tokens.iter().map(|token| (token.rule, token.starts, token.text))
}

#[derive(Default)]
struct Line {
    after_blank: bool,
    /// The member that it belongs to, unless it only continues one.
    kind: Option<Rule>,
    text: String,
    /// Where blanks may be added to align it with its neighbours, last first.
    stops: Vec<usize>,
    /// Where its trailing comment starts.
    comment: Option<usize>,
}

/// Where the formatter stands in the nesting.
#[derive(Default)]
struct Nesting {
    in_block: bool,
    brackets: usize,
    in_quotes: bool,
    member: Option<Rule>,
    /// All of the member so far is a guard.
    in_guard: bool,
}

fn is_list(token: &Token) -> bool {
    matches!(token.parent, Rule::values | Rule::among)
}

fn opens_block(token: &Token) -> bool {
    token.rule == Rule::open_brace && !is_list(token)
}

fn closes_block(token: &Token) -> bool {
    token.rule == Rule::close_brace && !is_list(token)
}

fn opens(token: &Token) -> bool {
    matches!(token.rule, Rule::open | Rule::open_bracket | Rule::open_guard | Rule::kw_case)
        || (token.rule == Rule::open_brace && is_list(token))
}

fn closes(token: &Token) -> bool {
    matches!(token.rule, Rule::close | Rule::close_bracket | Rule::kw_esac)
        || (token.rule == Rule::close_brace && is_list(token))
}

fn needs_own_line(token: &Token) -> bool {
    token.starts.is_some_and(|piece| piece != Rule::semicolon) || (closes_block(token) && token.parent == Rule::defines)
}

impl Nesting {
    /// For a line that starts with `token`, or with a comment before it.
    fn level(&self, token: Option<&Token>, is_comment: bool) -> usize {
        let block = usize::from(self.in_block);
        match token {
            None => 0,
            Some(token) if closes_block(token) => usize::from(is_comment),
            Some(token) if token.starts.is_some() || self.member == Some(Rule::enumeration) => block,
            Some(token) if opens_block(token) || (self.in_guard && self.brackets == 0) => block,
            Some(token) => block + 1 + self.brackets - usize::from(closes(token) && !is_comment),
        }
    }

    fn pass(&mut self, token: &Token) {
        self.in_guard = token.parent == Rule::guard || token.parent == Rule::guard_entry;
        self.in_block = opens_block(token) || (self.in_block && !closes_block(token));
        self.brackets = self.brackets + usize::from(opens(token)) - usize::from(closes(token));
        self.in_quotes ^= token.rule == Rule::quote;
        self.member = token.starts.or(self.member);
    }

    fn is_spaced(&self, left: &Token, right: &Token) -> bool {
        let clings_right = match left.rule {
            Rule::dot | Rule::dots | Rule::not | Rule::minus => true,
            Rule::comma => matches!(left.parent, Rule::temporal_prefix | Rule::temporal_infix),
            Rule::quote => self.in_quotes,
            rule => opens(left) && rule != Rule::kw_case,
        };
        let clings_left = match right.rule {
            Rule::dot | Rule::dots | Rule::comma | Rule::semicolon => true,
            Rule::quote => self.in_quotes,
            Rule::open => matches!(right.parent, Rule::call | Rule::depth | Rule::function),
            Rule::open_bracket => right.parent != Rule::values,
            rule => closes(right) && rule != Rule::kw_esac,
        };
        left.is_comment() || right.is_comment() || !(clings_right || clings_left)
    }
}

fn is_stop(token: &Token, member: Option<Rule>) -> bool {
    match (token.parent, token.rule) {
        (Rule::transition | Rule::wire, Rule::arrow | Rule::delay_arrow | Rule::double_colon) => true,
        (Rule::definition, Rule::colon | Rule::assign) => true,
        (Rule::clause, Rule::entails) => member == Some(Rule::transition),
        _ => false,
    }
}

fn lines(tokens: &[Token]) -> Vec<Line> {
    let (mut lines, mut nesting) = (Vec::<Line>::new(), Nesting::default());
    let (mut upcoming, mut wants_blank) = (0, false);
    for (index, token) in tokens.iter().enumerate() {
        upcoming = (upcoming.max(index)..tokens.len()).find(|&at| !tokens[at].is_comment()).unwrap_or(tokens.len());
        let (previous, next) = (tokens[..index].last(), tokens.get(upcoming));
        let after_comment = previous.is_some_and(Token::is_comment);
        let is_joined = matches!(token.rule, Rule::semicolon) || (opens_block(token) && !after_comment);
        let breaks = needs_own_line(token) || (token.breaks > 0 && (after_comment || !is_joined));
        if breaks || previous.is_none() {
            let is_between =
                next.is_none_or(needs_own_line) && !closes_block(token) && !previous.is_none_or(opens_block);
            let is_head =
                next.is_some_and(|next| matches!(next.starts, Some(Rule::contract_head | Rule::reactor_head)));
            let after_blank = is_between && (token.breaks > 1 || wants_blank || (is_head && !after_comment));
            let text = " ".repeat(INDENT * nesting.level(next, token.is_comment()));
            let kind = if nesting.in_guard && nesting.brackets == 0 { nesting.member } else { token.starts };
            lines.push(Line { after_blank, kind, text, ..Line::default() });
            wants_blank = false;
        }
        let line = lines.last_mut().expect("the first token starts a line");
        if let Some(previous) = previous.filter(|_| !breaks) {
            if token.is_comment() && tokens.get(index + 1).is_none_or(|next| next.breaks > 0 || needs_own_line(next)) {
                line.comment = Some(line.text.len());
                line.text.push(' ');
            } else if line.kind.is_some() && is_stop(token, nesting.member) {
                line.stops.insert(0, line.text.len());
            }
            line.text.extend(nesting.is_spaced(previous, token).then_some(' '));
        }
        line.text += token.text;
        if !token.is_comment() {
            nesting.pass(token);
            wants_blank |= closes_block(token) && token.parent != Rule::enumeration;
        }
    }
    lines
}

fn align(mut lines: Vec<Line>) -> Vec<Line> {
    // Comments, guards and continued lines do not end a table.
    let mut kind = None;
    let mut tables = vec![0];
    for (index, line) in lines.iter().enumerate() {
        if line.after_blank || line.kind.is_some_and(|own| kind.replace(own) != Some(own)) {
            tables.push(index);
        }
        kind = line.kind.or(kind);
    }
    tables.push(lines.len());
    for bounds in tables.windows(2) {
        let table = &mut lines[bounds[0]..bounds[1]];
        while table.iter().any(|line| !line.stops.is_empty()) {
            align_column(table, |line| line.stops.pop());
        }
    }
    for run in lines.chunk_by_mut(|a, b| a.comment.is_some() && b.comment.is_some() && !b.after_blank) {
        align_column(run, |line| line.comment.filter(|_| !line.text.contains('\n')));
    }
    lines
}

/// `stop` yields the byte of each line that is to come under the others'.
fn align_column(lines: &mut [Line], stop: impl Fn(&mut Line) -> Option<usize>) {
    let mut rows: Vec<_> = lines.iter_mut().filter_map(|line| Some((stop(line)?, line))).collect();
    let width = |text: &str| text.chars().count();
    let column = rows.iter().map(|(at, line)| width(&line.text[..*at])).max().unwrap_or(0);
    let fits = |(at, line): &(usize, &mut Line)| {
        let end = line.comment.filter(|comment| comment > at).unwrap_or(line.text.len());
        width(&line.text[..*at]) + FEW_BLANKS >= column || column + width(&line.text[*at..end]) <= WIDTH
    };
    if !rows.iter().all(fits) {
        return;
    }
    for (at, line) in &mut rows {
        let blanks = column - width(&line.text[..*at]);
        line.text.insert_str(*at, &" ".repeat(blanks));
        line.stops.iter_mut().chain(&mut line.comment).for_each(|later| *later += blanks);
    }
}

fn join(lines: Vec<Line>) -> String {
    lines.iter().flat_map(|line| [if line.after_blank { "\n" } else { "" }, &line.text, "\n"]).collect()
}
