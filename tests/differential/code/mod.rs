//! Random C whose result does not depend on an order of evaluation, and whose loops end.
//!
//! One text serves both sides. `«e»` is `(e)` in the model; for gcc it passes through a variable, since gcc folds away
//! overflows that UBSan should see. `⟦text⟧` is for gcc alone, and catches the indeterminate values that UBSan misses.
//! `⟪text⟫` is for the model alone.

mod annotation;
mod expression;
mod statement;

pub use annotation::{Annotated, annotated};

use crate::dice::Dice;
use crate::variable::{Type, Variable, declarations, enums};

pub struct Code {
    pub shared: String,
    pub body: String,
}

fn without(text: &str, open: char, close: char) -> String {
    text.split(open).map(|part| part.split_once(close).map_or(part, |(_, rest)| rest)).collect()
}

pub fn for_model(text: &str) -> String {
    without(text, '⟦', '⟧').replace(['⟪', '⟫'], "").replace('«', "(").replace('»', ")")
}

pub fn for_gcc(text: &str) -> String {
    without(text, '⟪', '⟫').replace(['⟦', '⟧'], "").replace('«', "OPAQUE(").replace('»', ")")
}

/// The model with the enums and the header that it uses.
pub fn with_headers(model: &str) -> String {
    let used = enums().filter(|(name, _)| model.contains(name)).map(|(name, list)| format!("enum {name} {list}\n"));
    let string = if model.contains("mem") { "{=\n#include <string.h>\n=}\n" } else { "" };
    used.collect::<String>() + string + model
}

#[derive(Clone, Default)]
struct Scope {
    readable: Vec<String>,
    writable: Vec<String>,
    /// With their lengths, and whether they can be written.
    arrays: Vec<(String, usize, bool)>,
    /// The inputs that have a few values in a row, with the least.
    narrow: Vec<(String, i128)>,
    structs: Vec<String>,
    uninitialised: Vec<String>,
    in_loop: bool,
    in_switch: bool,
    returns_value: bool,
}

struct Writer<'a> {
    dice: &'a mut Dice,
    /// Keeps the shared names of different reactors apart.
    prefix: &'a str,
    names: usize,
    scope: Scope,
    /// Each takes two integers.
    functions: Vec<String>,
    /// Each takes a pointer to this type and an integer.
    procedures: Vec<(String, String)>,
    has_struct: bool,
}

/// It says nothing of what the loop computes, so it may raise a false alarm, but must never give a false proof.
pub const INVARIANT: &str = "__CPROVER_loop_invariant";

/// One conditional on an input that has a few values in a row.
pub fn one_liner(input: &Variable, output: &Variable, dice: &mut Dice) -> Code {
    let mut writer = Writer::new("", dice);
    writer.scope.readable.push(input.text());
    writer.scope.narrow.push((input.text(), input.domain[0]));
    let other = if writer.dice.one_in(3) { writer.expression(1) } else { writer.dice.below(4).to_string() };
    Code { shared: String::new(), body: format!("{} = {};", output.text(), writer.choice_on_offset(other)) }
}

pub fn generate(prefix: &str, inputs: &[Variable], others: &[Variable], dice: &mut Dice) -> Code {
    let mut writer = Writer::new(prefix, dice);
    let shared = writer.shared_code();
    for (variables, is_writable) in [(inputs, false), (others, true)] {
        for Variable { name, cell, ty, .. } in declarations(variables).map(|cells| &cells[0]) {
            writer.scope.arrays.extend(cell.map(|cell| (name.clone(), cell.length, is_writable)));
            writer.scope.readable.extend(ty.enumerators.map(|_| ty.literal(1)));
        }
    }
    writer.scope.readable.extend(inputs.iter().map(Variable::text));
    let narrow = inputs.iter().filter(|it| it.is_confined()).filter_map(|it| Some((it.text(), *it.range()?.start())));
    writer.scope.narrow.extend(narrow.filter(|(_, least)| least.abs() < 100));
    others.iter().for_each(|other| writer.add_variable(&other.text()));
    let mut body = writer.statements(2);
    for other in others {
        if !writer.dice.one_in(4) {
            let value = writer.expression(2);
            body += &match other.ty.enumerators.filter(|_| !writer.dice.one_in(8)) {
                Some(count) => format!("\n{} = ««(unsigned){value}» % {count}»;", other.text()),
                None => format!("\n{} = {value};", other.text()),
            };
        }
    }
    Code { shared, body }
}

impl<'a> Writer<'a> {
    fn new(prefix: &'a str, dice: &'a mut Dice) -> Writer<'a> {
        let (scope, functions, procedures) = Default::default();
        Writer { dice, prefix, names: 0, scope, functions, procedures, has_struct: false }
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{}{stem}{}", self.prefix, self.names)
    }

    fn add_variable(&mut self, name: &str) {
        self.scope.readable.push(name.to_owned());
        self.scope.writable.push(name.to_owned());
    }

    fn ty(&mut self) -> String {
        if self.dice.one_in(6) {
            return self.dice.pick(&["int", "char", "unsigned", "short", "long long", "unsigned long"]).to_owned();
        }
        Type::random(self.dice).c_name()
    }

    fn literal(&mut self) -> String {
        let value = Type { signed: false, ..Type::integer(self.dice) }.value(self.dice);
        match self.dice.below(8) {
            5 => format!("{value}u"),
            6 => format!("{value:#x}"),
            7 => format!("{value:#x}L"),
            _ => (value % 128).to_string(),
        }
    }

    fn list(&mut self, count: usize, item: impl Fn(&mut Self) -> String) -> String {
        (0..count).map(|_| item(self)).collect::<Vec<_>>().join(", ")
    }

    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let result = inside(self);
        self.scope = outer;
        result
    }

    fn shared_code(&mut self) -> String {
        (0..self.dice.below(4)).map(|_| self.shared() + "\n").collect()
    }

    fn shared(&mut self) -> String {
        let (name, ty, prefix) = (self.name("s"), self.ty(), self.prefix);
        match self.dice.below(9) {
            0 => {
                let filled = 1 + self.dice.below(4);
                self.scope.arrays.push((name.clone(), 4, false));
                format!("static const {ty} {name}[4] = {{ {} }};", self.list(filled, Self::literal))
            }
            1 => {
                self.scope.readable.extend([format!("{name}_a"), format!("{name}_b"), format!("(({name}){name}_b)")]);
                format!("typedef enum {{ {name}_a = {}, {name}_b }} {name};", self.dice.pick(&[0, -3, 40]))
            }
            2 if !self.has_struct => {
                self.has_struct = true;
                let (row, low, high) = (self.ty(), 1 + self.dice.below(32), 2 + self.dice.below(31));
                let bits = format!("unsigned low : {low}; int high : {high};");
                let bits = if self.dice.one_in(2) { format!("struct {{ {bits} }};") } else { bits };
                format!("typedef struct {{ {ty} plain; {row} row[2]; {bits} }} {prefix}t;")
            }
            3 => {
                self.functions.push(name.clone());
                format!("#define {name}(p, q) ««p» {} «q» ? «p» : «q»»", self.dice.pick(&["<", ">", "&"]))
            }
            4 => {
                let parameters = ["(*p)", "q"].map(str::to_owned);
                let (amount, body) = (self.ty(), self.routine(&parameters, &parameters, false));
                self.procedures.push((name.clone(), ty.clone()));
                format!("static void {name}({ty} *p, {amount} q) {{\n{body}\n}}")
            }
            7 | 8 => self.replaced_function(&name, &ty),
            _ => {
                let parameters = ["p", "q"].map(str::to_owned);
                let (first, second, body) = (self.ty(), self.ty(), self.routine(&parameters, &parameters, true));
                self.functions.push(name.clone());
                format!("static {ty} {name}({first} p, {second} q) {{\n{body}\n⟦fail();⟧}}")
            }
        }
    }

    fn routine(&mut self, readable: &[String], writable: &[String], returns_value: bool) -> String {
        self.nested(|this| {
            this.scope.readable.extend_from_slice(readable);
            this.scope.writable.extend_from_slice(writable);
            this.scope.returns_value = returns_value;
            let body = this.statements(1);
            if this.dice.one_in(12) { body } else { format!("{body}\n{}", this.exit()) }
        })
    }

    fn exit(&mut self) -> String {
        if self.scope.returns_value { format!("return {};", self.expression(2)) } else { "return;".to_owned() }
    }
}
