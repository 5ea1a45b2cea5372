//! Infix text for C and SMV, with the parentheses that a reader or a compiler's warnings ask for.

use std::borrow::Cow;
use std::fmt;

/// An expression longer than this is broken up with temporaries.
const LONG: usize = 140;

/// Tightest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Atom,
    Prefix,
    Product,
    Sum,
    Comparison,
    /// Shifts and bitwise operators, whose precedence nobody remembers.
    Bits,
    And,
    Or,
    Conditional,
}

/// A comparison's spelling and that of its opposite.
pub type Comparison = [&'static str; 2];

#[derive(Clone, Debug)]
pub struct Infix {
    text: String,
    level: Level,
    /// Where a comparison has its operator.
    comparison: Option<(usize, Comparison)>,
}

impl Infix {
    pub fn atom(text: impl Into<String>) -> Infix {
        Infix { text: text.into(), level: Level::Atom, comparison: None }
    }

    fn is_atom(&self) -> bool {
        self.level == Level::Atom
    }

    pub fn is_name(&self) -> bool {
        self.is_atom() && !self.text.contains('(')
    }

    pub fn is_number(&self) -> bool {
        let magnitude = self.text.trim_start_matches('-');
        self.level <= Level::Prefix && magnitude.starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn is_long(&self) -> bool {
        self.text.len() > LONG
    }

    pub fn prefix(operator: &str, operand: &Infix) -> Infix {
        let bare = operand.is_atom() || (operand.level == Level::Prefix && operator != "-");
        Infix { text: [operator, &operand.enclosed(bare)].concat(), level: Level::Prefix, comparison: None }
    }

    pub fn binary(left: &Infix, operator: &str, level: Level, right: &Infix) -> Infix {
        let (bare_left, bare_right) = match level {
            Level::And | Level::Or => {
                let bare = |side: &Infix| side.level == level || side.level <= Level::Comparison;
                (bare(left), bare(right))
            }
            Level::Bits => (left.is_tight(), right.is_tight()),
            _ => (left.level <= level, right.level < level),
        };
        let text = [&left.enclosed(bare_left), operator, &right.enclosed(bare_right)].join(" ");
        Infix { text, level, comparison: None }
    }

    pub fn compare(left: &Infix, comparison: Comparison, right: &Infix) -> Infix {
        let [left, right] = [left, right].map(|side| side.enclosed(side.level <= Level::Sum && !side.is_negation()));
        let text = [&left, comparison[0], &right].join(" ");
        Infix { text, level: Level::Comparison, comparison: Some((left.len() + 1, comparison)) }
    }

    /// `left <= right`, with a constant on the right.
    pub fn at_most(left: &Infix, right: &Infix) -> Infix {
        if left.is_number() {
            Infix::compare(right, [">=", "<"], left)
        } else {
            Infix::compare(left, ["<=", ">"], right)
        }
    }

    pub fn negated(&self) -> Infix {
        let Some((at, [operator, opposite])) = self.comparison else { return Infix::prefix("!", self) };
        let text = [&self.text[..at], opposite, &self.text[at + operator.len()..]].concat();
        Infix { text, level: self.level, comparison: Some((at, [opposite, operator])) }
    }

    pub fn conditional(condition: &Infix, then: &Infix, otherwise: &Infix) -> Infix {
        let [condition, then] = [condition, then].map(|part| part.enclosed(part.level <= Level::Comparison));
        let otherwise = otherwise.enclosed(otherwise.level <= Level::Comparison);
        Infix { text: format!("{condition} ? {then} : {otherwise}"), level: Level::Conditional, comparison: None }
    }

    fn is_negation(&self) -> bool {
        self.text.starts_with('!')
    }

    fn is_tight(&self) -> bool {
        self.level <= Level::Prefix && !self.is_negation()
    }

    fn enclosed(&self, bare: bool) -> Cow<'_, str> {
        if bare { Cow::Borrowed(&self.text) } else { Cow::Owned(["(", &self.text, ")"].concat()) }
    }
}

impl fmt::Display for Infix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
