//! Applies precedence to the flat sequence of operands and operators that the grammar yields.

use super::builder::Builder;
use super::grammar::{Pair, Rule, both, child, children, list};
use super::number;
use super::tree::*;
use cagen_source::{Diagnostic, Span};

/// For operators that group to the right and prefixes. The grammar allows 500 levels of brackets.
const MAX_DEPTH: usize = 5_000;

pub(super) fn too_deep(span: Span) -> Diagnostic {
    let limits = format!("500 levels of brackets, {MAX_DEPTH} of operators");
    Diagnostic::error(span, format!("this expression is over the nesting limit ({limits})"))
}

/// From loosest to tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Implication,
    Equivalence,
    Choice,
    Disjunction,
    Conjunction,
    Until,
    Equality,
    Order,
    Shift,
    Sum,
    Product,
    Prefix,
}

/// The operator, its level, and the loosest level that its right operand takes in.
fn infix(symbol: &str) -> (Operator, Level, Level) {
    let (operator, level) = match symbol {
        "=>" => (Operator::Implies, Level::Implication),
        "<->" => (Operator::Xnor, Level::Equivalence),
        "|" => (Operator::Or, Level::Disjunction),
        "||" => (Operator::OrElse, Level::Disjunction),
        "xor" => (Operator::Xor, Level::Disjunction),
        "xnor" => (Operator::Xnor, Level::Disjunction),
        "&" => (Operator::And, Level::Conjunction),
        "&&" => (Operator::AndAlso, Level::Conjunction),
        "=" | "==" => (Operator::Equal, Level::Equality),
        "!=" => (Operator::Unequal, Level::Equality),
        "<" => (Operator::Less, Level::Order),
        "<=" => (Operator::AtMost, Level::Order),
        ">" => (Operator::Greater, Level::Order),
        ">=" => (Operator::AtLeast, Level::Order),
        "<<" => (Operator::ShiftLeft, Level::Shift),
        ">>" => (Operator::ShiftRight, Level::Shift),
        "+" => (Operator::Add, Level::Sum),
        "-" => (Operator::Subtract, Level::Sum),
        "*" => (Operator::Multiply, Level::Product),
        "/" => (Operator::Divide, Level::Product),
        "%" | "mod" => (Operator::Remainder, Level::Product),
        other => unreachable!("{other} is no operator"),
    };
    let right = match level {
        Level::Implication | Level::Choice => level,
        Level::Equivalence => Level::Choice,
        Level::Disjunction => Level::Conjunction,
        Level::Conjunction => Level::Until,
        Level::Until => Level::Equality,
        Level::Equality => Level::Order,
        Level::Order => Level::Shift,
        Level::Shift => Level::Sum,
        Level::Sum => Level::Product,
        Level::Product | Level::Prefix => Level::Prefix,
    };
    (operator, level, right)
}

fn temporal(letter: &str) -> Temporal {
    match letter {
        "G" => Temporal::Globally,
        "F" => Temporal::Finally,
        "X" => Temporal::Next,
        "Y" => Temporal::Yesterday,
        "Z" => Temporal::WeakYesterday,
        "H" => Temporal::Historically,
        "O" => Temporal::Once,
        "U" => Temporal::Until,
        "V" => Temporal::Release,
        "W" => Temporal::WeakUntil,
        "S" => Temporal::Since,
        "T" => Temporal::Triggered,
        other => unreachable!("{other} is no temporal operator"),
    }
}

fn first_word<'a>(pair: &Pair<'a>) -> &'a str {
    pair.clone().into_inner().next().map_or(pair.as_str(), |word| word.as_str())
}

type Tokens<'a> = std::iter::Peekable<pest::iterators::Pairs<'a, Rule>>;

impl Builder {
    pub fn inner_expr(&mut self, parent: &Pair) -> Expr {
        self.expr(child(parent, Rule::expr))
    }

    pub fn inner_exprs(&mut self, parent: &Pair) -> Vec<Expr> {
        list(children(parent, Rule::expr).map(|expr| self.expr(expr)))
    }

    pub fn expr(&mut self, pair: Pair) -> Expr {
        let mut tokens = pair.into_inner().peekable();
        tokens.next_if(|token| token.as_rule() == Rule::within_limit);
        self.climb(&mut tokens, Level::Implication)
    }

    fn climb(&mut self, tokens: &mut Tokens, loosest: Level) -> Expr {
        let outer_depth = self.depth;
        self.depth += 1;
        let mut left = self.operand(tokens, false);
        let mut open_chain = None;
        while let Some(token) = tokens.peek().cloned() {
            let start = left.span;
            let unchained = match token.as_rule() {
                Rule::choice => Some(Level::Choice),
                Rule::temporal_infix => Some(Level::Until),
                Rule::among => Some(Level::Equality),
                _ => None,
            };
            if let Some(level) = unchained {
                if level < loosest {
                    break;
                }
                tokens.next();
                left = self.unchained(left, &token, tokens);
                continue;
            }
            let (operator, level, right_level) = infix(token.as_str());
            if level < loosest {
                break;
            }
            tokens.next();
            let link = (Spanned { node: operator, span: self.span(&token) }, self.climb(tokens, right_level));
            let span = start.to(link.1.span);
            match &mut left.node {
                ExprKind::Chain { rest, .. } if open_chain == Some(level) => rest.push(link),
                _ => left = Expr { node: ExprKind::Chain { first: Box::new(left), rest: vec![link] }, span },
            }
            (left.span, open_chain) = (span, Some(level));
        }
        self.depth = outer_depth;
        left
    }

    /// An operator with parts of its own, which makes the tree one level deeper each time.
    fn unchained(&mut self, left: Expr, token: &Pair, tokens: &mut Tokens) -> Expr {
        let (start, left) = (left.span, Box::new(left));
        if self.depth > MAX_DEPTH {
            return self.give_up(self.span(token), tokens);
        }
        let (end, node) = match token.as_rule() {
            Rule::choice => {
                let then = Box::new(self.inner_expr(token));
                let otherwise = Box::new(self.climb(tokens, Level::Choice));
                (otherwise.span, ExprKind::Choice { condition: left, then, otherwise })
            }
            Rule::among => {
                let options = self.inner_exprs(token);
                (self.span(token), ExprKind::Among { value: left, options })
            }
            _ => {
                let (operator, window) = (temporal(first_word(token)), self.bounds(token));
                let operand = Box::new(self.climb(tokens, Level::Equality));
                (operand.span, ExprKind::Temporal { operator, left: Some(left), window, operand })
            }
        };
        self.depth += 1;
        Expr { node, span: start.to(end) }
    }

    fn bounds(&mut self, operator: &Pair) -> Option<Box<[Expr; 2]>> {
        let bounds = self.inner_exprs(operator);
        (!bounds.is_empty()).then(|| Box::new(both(bounds.into_iter())))
    }

    fn give_up(&mut self, span: Span, tokens: &mut Tokens) -> Expr {
        self.errors.push(too_deep(span));
        tokens.for_each(drop);
        Expr { node: ExprKind::Bool(false), span }
    }

    fn operand(&mut self, tokens: &mut Tokens, negated: bool) -> Expr {
        let token = tokens.next().expect("the grammar demands an operand");
        let span = self.span(&token);
        if self.depth > MAX_DEPTH {
            return self.give_up(span, tokens);
        }
        let outer_depth = self.depth;
        self.depth += 1;
        let mut expr = match token.as_rule() {
            Rule::not | Rule::minus | Rule::quantifier | Rule::temporal_prefix => self.prefixed(&token, tokens),
            Rule::open => {
                let inner = tokens.next().map(|inner| Box::new(self.expr(inner))).expect("an expression follows `(`");
                let close = tokens.next().expect("a `)` follows");
                Expr { node: ExprKind::Parenthesised(inner), span: span.to(self.span(&close)) }
            }
            _ => Expr { node: self.atom(&token, negated), span },
        };
        while let Some(token) = tokens.next_if(|token| matches!(token.as_rule(), Rule::index | Rule::field)) {
            self.depth += 1;
            let (span, of) = (expr.span.to(self.span(&token)), Box::new(expr));
            expr = match self.selector(&token).filter(|_| self.depth <= MAX_DEPTH) {
                Some(Selector::Index(index)) => {
                    Expr { node: ExprKind::Index { array: of, index: Box::new(index) }, span }
                }
                Some(Selector::Field(name)) => Expr { node: ExprKind::Field { of, name }, span },
                None => self.give_up(span, tokens),
            };
        }
        self.depth = outer_depth;
        expr
    }

    pub fn selector(&mut self, pair: &Pair) -> Option<Selector> {
        match pair.as_rule() {
            Rule::index => Some(Selector::Index(self.inner_expr(pair))),
            Rule::field => Some(Selector::Field(self.first_name(pair))),
            _ => None,
        }
    }

    fn prefixed(&mut self, prefix: &Pair, tokens: &mut Tokens) -> Expr {
        let operand = Box::new(match prefix.as_rule() {
            Rule::quantifier => self.climb(tokens, Level::Implication),
            Rule::temporal_prefix => self.climb(tokens, Level::Equality),
            rule => self.operand(tokens, rule == Rule::minus),
        });
        let span = self.span(prefix).to(operand.span);
        let bounds = self.bounds(prefix);
        let quantified = |quantifier, body, range: Option<_>| ExprKind::Quantified {
            quantifier,
            variable: Box::new(self.first_name(prefix)),
            range: range.expect("the grammar demands a range"),
            body,
        };
        let node = match first_word(prefix) {
            "!" => ExprKind::Not(operand),
            "-" => ExprKind::Negate(operand),
            "forall" => quantified(Quantifier::Forall, operand, bounds),
            "exists" => quantified(Quantifier::Exists, operand, bounds),
            "sum" => quantified(Quantifier::Sum, operand, bounds),
            letter => ExprKind::Temporal { operator: temporal(letter), left: None, window: bounds, operand },
        };
        Expr { node, span }
    }

    fn atom(&mut self, pair: &Pair, negated: bool) -> ExprKind {
        match pair.as_rule() {
            Rule::number => {
                let time = number::duration(pair.as_str()).map(|time| time.map(ExprKind::Time));
                let float =
                    || Some(number::float(pair.as_str())?.map(|(value, format)| ExprKind::Float(value, format)));
                let value =
                    time.or_else(float).unwrap_or_else(|| number::value(pair.as_str(), negated).map(ExprKind::Number));
                value.unwrap_or_else(|message| {
                    self.errors.push(Diagnostic::error(self.span(pair), message));
                    ExprKind::Number(0)
                })
            }
            Rule::case => {
                let mut parts = self.inner_exprs(pair).into_iter();
                ExprKind::Case(std::iter::from_fn(|| parts.next().zip(parts.next())).collect())
            }
            Rule::call => {
                ExprKind::Call { function: Box::new(self.first_name(pair)), arguments: self.inner_exprs(pair) }
            }
            _ => match self.qualified(pair) {
                (None, name) if matches!(name.text.as_str(), "TRUE" | "true") => ExprKind::Bool(true),
                (None, name) if matches!(name.text.as_str(), "FALSE" | "false") => ExprKind::Bool(false),
                (owner, name) => ExprKind::Reference { owner: owner.map(Box::new), name },
            },
        }
    }
}
