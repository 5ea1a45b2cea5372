//! Expressions and places.

use super::Writer;

impl Writer<'_> {
    pub(super) fn index(&mut self, length: usize, depth: usize) -> String {
        let raw = self.expression(depth);
        if self.dice.one_in(12) {
            format!("⟦INDEX(⟧{raw}⟦, {length})⟧")
        } else {
            format!("««(unsigned){raw}» % {length}»")
        }
    }

    pub(super) fn expression(&mut self, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        let text = match self.dice.below(if depth == 0 { 4 } else { 18 }) {
            0..=2 if !self.scope.readable.is_empty() => self.dice.pick(&self.scope.readable),
            0..=3 => self.literal(),
            4 => format!("{}{}", self.dice.pick(&["!", "~", "-", "+"]), self.expression(inner)),
            5 => format!("({}){}", self.ty(), self.expression(inner)),
            6 => format!("{} ? {} : {}", self.expression(inner), self.expression(inner), self.expression(inner)),
            7 if !self.scope.arrays.is_empty() => {
                let (name, length, _) = self.dice.pick(&self.scope.arrays);
                format!("{name}[{}]", self.index(length, inner))
            }
            8 if !self.functions.is_empty() => {
                format!("{}({})", self.dice.pick(&self.functions), self.list(2, |this| this.expression(inner)))
            }
            9 if !self.scope.uninitialised.is_empty() => {
                format!("⟦{0}_set || fail(), ⟧{0}", self.dice.pick(&self.scope.uninitialised))
            }
            10..=12 => {
                let op = self.dice.pick(&["<", "<=", ">", ">=", "==", "!=", "&&", "||"]);
                format!("{} {op} {}", self.expression(inner), self.expression(inner))
            }
            17 => {
                let other = self.expression(inner);
                self.choice_on_offset(other)
            }
            _ => {
                let (left, (op, right)) = (self.expression(inner), self.operation(inner));
                format!("{left} {op} {right}")
            }
        };
        let is_atom = text.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        if is_atom { format!("⟦OPAQUE(⟧{text}⟦)⟧") } else { format!("«{text}»") }
    }

    /// An input less its least value, which on a narrow range looks like a truth value, and the input moved a little.
    pub(super) fn offsets(&mut self) -> [String; 2] {
        let (name, least) =
            if self.scope.narrow.is_empty() { (self.expression(0), 1) } else { self.dice.pick(&self.scope.narrow) };
        [least + self.dice.pick(&[0, 0, 0, 1]), self.dice.pick(&[-1, 1, -2, 3])].map(|by| format!("««{name}» - {by}»"))
    }

    pub(super) fn choice_on_offset(&mut self, other: String) -> String {
        let [condition, moved] = self.offsets();
        let [then, otherwise] = if self.dice.one_in(3) { [other, moved] } else { [moved, other] };
        format!("{condition} ? {then} : {otherwise}")
    }

    /// An arithmetic operator and a right operand that mostly suits it.
    pub(super) fn operation(&mut self, depth: usize) -> (&'static str, String) {
        let op = self.dice.pick(&["+", "-", "&", "|", "^", "*", "/", "%", "<<", ">>"]);
        let right = self.expression(depth);
        match op {
            _ if self.dice.one_in(4) => (op, right),
            "/" | "%" => (op, format!("«{right} | 1»")),
            "<<" | ">>" => (op, format!("«{right} & {}»", self.dice.pick(&[3, 7, 31]))),
            _ => (op, right),
        }
    }

    pub(super) fn writable_arrays(&self) -> Vec<(String, usize)> {
        self.scope.arrays.iter().filter(|it| it.2).map(|(name, length, _)| (name.clone(), *length)).collect()
    }

    pub(super) fn place(&mut self) -> String {
        let arrays = self.writable_arrays();
        if arrays.is_empty() || !self.dice.one_in(3) {
            return self.dice.pick(&self.scope.writable);
        }
        let (name, length) = self.dice.pick(&arrays);
        format!("{name}[{}]", self.index(length, 1))
    }
}
