//! The value of an `#if` expression (C11 6.10.1), by precedence climbing.

use super::lines::{ident, spelling, word};
use super::preprocess::{Preprocessor, Text};
use cagen_ir::Word;
use rucc_base::Symbol;
use rucc_diag::Span;
use rucc_lex::{Encoding, PpToken, PpTokenKind, Punct};
use rucc_session::Std;

#[derive(Default)]
pub struct Evaluation {
    pub value: i128,
    /// The names that were tested or read while they were no macros.
    pub undefined: Vec<Symbol>,
    /// Two of these that were compared with each other.
    pub compared: Option<[Symbol; 2]>,
}

#[derive(Clone, Copy)]
struct Value {
    number: i128,
    is_signed: bool,
    /// It is 0 only because this name is no macro.
    undefined: Option<Symbol>,
}

impl Value {
    fn new(number: i128, is_signed: bool) -> Value {
        Value { number: Word { bits: 64, signed: is_signed }.wrap(number), is_signed, undefined: None }
    }

    fn truth(holds: bool) -> Value {
        Value::new(holds.into(), true)
    }
}

type Outcome<T> = Result<T, (Span, String)>;

struct Parser<'a, 'b> {
    preprocessor: &'a mut Preprocessor<'b>,
    rest: &'a [PpToken],
    /// Absent outside a directive.
    text: Option<&'a Text>,
    whole: Span,
    evaluation: Evaluation,
}

/// `tokens` have had their macros expanded.
pub fn evaluate(
    preprocessor: &mut Preprocessor,
    tokens: &[PpToken],
    text: Option<&Text>,
    whole: Span,
) -> Outcome<Evaluation> {
    let mut parser = Parser { preprocessor, rest: tokens, text, whole, evaluation: Evaluation::default() };
    let value = parser.choice(true)?.number;
    if parser.rest.is_empty() { Ok(Evaluation { value, ..parser.evaluation }) } else { parser.expected("an operator") }
}

fn precedence(operator: &str) -> Option<usize> {
    let levels: [&[&str]; 10] = [
        &["||"],
        &["&&"],
        &["|"],
        &["^"],
        &["&"],
        &["==", "!="],
        &["<", ">", "<=", ">="],
        &["<<", ">>"],
        &["+", "-"],
        &["*", "/", "%"],
    ];
    levels.iter().position(|level| level.contains(&operator))
}

impl Parser<'_, '_> {
    fn expected<T>(&self, what: &str) -> Outcome<T> {
        let Some(token) = self.rest.first() else { return Err((self.whole, format!("this condition lacks {what}"))) };
        let found = spelling(token, &self.preprocessor.interner);
        Err((token.span, format!("expected {what} in this condition, found `{found}`")))
    }

    fn next_punct(&self) -> &'static str {
        self.rest.first().and_then(|token| token.punct()).map_or("", Punct::as_str)
    }

    fn eat(&mut self, punct: &str) -> bool {
        let is_there = self.next_punct() == punct;
        self.rest = &self.rest[usize::from(is_there)..];
        is_there
    }

    fn expect(&mut self, punct: &str) -> Outcome<()> {
        if self.eat(punct) { Ok(()) } else { self.expected(&format!("`{punct}`")) }
    }

    /// An operand that is not `live` is parsed, but nothing depends on its value.
    fn choice(&mut self, live: bool) -> Outcome<Value> {
        let condition = self.binary(0, live)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let holds = condition.number != 0;
        let first = self.choice(live && holds)?;
        self.expect(":")?;
        let second = self.choice(live && !holds)?;
        Ok(Value::new(if holds { first.number } else { second.number }, first.is_signed && second.is_signed))
    }

    fn binary(&mut self, lowest: usize, live: bool) -> Outcome<Value> {
        let mut left = self.unary(live)?;
        while let operator = self.next_punct()
            && let Some(level) = precedence(operator).filter(|&level| level >= lowest)
        {
            self.eat(operator);
            let is_settled = matches!((operator, left.number != 0), ("||", true) | ("&&", false));
            let right = self.binary(level + 1, live && !is_settled)?;
            if live && matches!(operator, "==" | "!=" | "<" | ">" | "<=" | ">=") {
                self.evaluation.compared =
                    self.evaluation.compared.or(left.undefined.zip(right.undefined).map(Into::into));
            }
            left = match apply(operator, left, right) {
                None if live => return Err((self.whole, "this condition divides by zero".into())),
                result => result.unwrap_or(left),
            };
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Outcome<Value> {
        let (operator, Some((&token, rest))) = (self.next_punct(), self.rest.split_first()) else {
            return self.expected("a value");
        };
        if !matches!(operator, "" | "(" | "+" | "-" | "~" | "!") {
            return self.expected("a value");
        }
        self.rest = rest;
        let operand = match operator {
            "" => return self.primary(token, live),
            "(" => self.choice(live)?,
            _ => self.unary(live)?,
        };
        Ok(match operator {
            "(" => self.expect(")").map(|()| operand)?,
            "-" => Value::new(-operand.number, operand.is_signed),
            "~" => Value::new(!operand.number, operand.is_signed),
            "!" => Value::truth(operand.number == 0),
            _ => operand,
        })
    }

    fn primary(&mut self, token: PpToken, live: bool) -> Outcome<Value> {
        let (interner, target) = (&self.preprocessor.interner, &self.preprocessor.lexer_target);
        let (text, invalid) = (spelling(&token, interner), |message: &str| (token.span, message.to_owned()));
        match (token.kind, ident(&token)) {
            (PpTokenKind::Number, _) => {
                let value = rucc_lex::integer(text, Std::C11, target).map_err(|it| invalid(it.message()))?.value;
                Ok(Value::new(value as i128, !text.contains(['u', 'U']) && value <= i64::MAX as u128))
            }
            (PpTokenKind::CharConst, _) => {
                let it = rucc_lex::character(text.as_bytes(), Std::C11, true, target);
                let it = it.map_err(|why| invalid(why.message()))?;
                // As in gcc, a constant of several characters is signed.
                let is_several = it.encoding == Encoding::Plain && !(0..256).contains(&it.value);
                Ok(Value::new(it.value.into(), it.encoding.is_signed(target) || is_several))
            }
            (_, Some(_)) if word(&token, interner) == "defined" => self.defined(live),
            (_, Some(name)) if self.preprocessor.is_operator(name) => self.operator(token, live),
            (_, Some(name)) if self.next_punct() == "(" => {
                Err(invalid(&format!("`{}` is not a macro, so `#if` cannot call it", interner.resolve(name))))
            }
            (_, Some(name)) => {
                self.evaluation.undefined.extend(live.then_some(name));
                Ok(Value { undefined: Some(name), ..Value::truth(false) })
            }
            _ => Err(invalid("a condition cannot use this")),
        }
    }

    fn defined(&mut self, live: bool) -> Outcome<Value> {
        let is_bracketed = self.eat("(");
        let Some(name) = self.rest.first().and_then(ident) else { return self.expected("the name of a macro") };
        self.rest = &self.rest[1..];
        if is_bracketed {
            self.expect(")")?;
        }
        let is_defined = self.preprocessor.is_defined(name);
        self.evaluation.undefined.extend((live && !is_defined).then_some(name));
        Ok(Value::truth(is_defined))
    }

    fn operator(&mut self, operator: PpToken, live: bool) -> Outcome<Value> {
        self.expect("(")?;
        let length = self.rest.iter().take_while(|token| token.punct() != Some(Punct::RParen)).count();
        let (operand, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.expect(")")?;
        let answer =
            if live { self.text.and_then(|text| self.preprocessor.ask(&operator, operand, text)) } else { Some(false) };
        answer.map(Value::truth).ok_or((operator.span, "this has an invalid operand".into()))
    }
}

/// None for a division by zero.
fn apply(operator: &str, left: Value, right: Value) -> Option<Value> {
    let is_signed = left.is_signed && right.is_signed;
    let [a, b] = [left, right].map(|it| Value::new(it.number, is_signed).number);
    let number = match operator {
        "<<" | ">>" => {
            let count = right.number.unsigned_abs().min(64) as u32;
            let goes_left = (operator == "<<") == (right.number >= 0);
            return Some(Value::new(
                if goes_left { left.number << count } else { left.number >> count },
                left.is_signed,
            ));
        }
        "+" => a + b,
        "-" => a - b,
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        _ => {
            return Some(Value::truth(match operator {
                "&&" => a != 0 && b != 0,
                "||" => a != 0 || b != 0,
                "==" => a == b,
                "!=" => a != b,
                "<" => a < b,
                ">" => a > b,
                "<=" => a <= b,
                _ => a >= b,
            }));
        }
    };
    Some(Value::new(number, is_signed))
}
