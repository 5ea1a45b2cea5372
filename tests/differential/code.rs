//! Random C whose result does not depend on an order of evaluation, and whose loops end.
//!
//! One text serves both sides. `«e»` is `(e)` in the model; for gcc it passes through a variable, since gcc folds away
//! overflows that UBSan should see. `⟦text⟧` is for gcc alone, and catches the indeterminate values that UBSan misses.

use crate::dice::Dice;
use crate::variable::{Type, Variable};

pub struct Code {
    pub shared: String,
    pub body: String,
}

pub fn for_model(text: &str) -> String {
    let visible = text.split('⟦').map(|part| part.split_once('⟧').map_or(part, |(_, rest)| rest));
    visible.collect::<String>().replace('«', "(").replace('»', ")")
}

pub fn for_gcc(text: &str) -> String {
    text.replace(['⟦', '⟧'], "").replace('«', "OPAQUE(").replace('»', ")")
}

#[derive(Clone, Default)]
struct Scope {
    readable: Vec<String>,
    writable: Vec<String>,
    /// With their lengths, and whether they can be written.
    arrays: Vec<(String, usize, bool)>,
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
const MEMBERS: [&str; 5] = ["plain", "row[0]", "row[1]", "low", "high"];

pub fn generate(prefix: &str, inputs: &[Variable], others: &[Variable], dice: &mut Dice) -> Code {
    let (scope, functions, procedures) = Default::default();
    let mut writer = Writer { dice, prefix, names: 0, scope, functions, procedures, has_struct: false };
    let shared = (0..writer.dice.below(4)).map(|_| writer.shared() + "\n").collect();
    writer.scope.readable.extend(inputs.iter().map(|input| input.name.clone()));
    others.iter().for_each(|other| writer.add_variable(&other.name));
    let mut body = writer.statements(2);
    for other in others {
        if !writer.dice.one_in(4) {
            body += &format!("\n{} = {};", other.name, writer.expression(2));
        }
    }
    Code { shared, body }
}

impl Writer<'_> {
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

    fn shared(&mut self) -> String {
        let (name, ty, prefix) = (self.name("s"), self.ty(), self.prefix);
        match self.dice.below(7) {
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
                format!(
                    "typedef struct {{ {ty} plain; {row} row[2]; unsigned low : {low}; int high : {high}; }} {prefix}t;"
                )
            }
            3 => {
                self.functions.push(name.clone());
                format!("#define {name}(p, q) ««p» {} «q» ? «p» : «q»»", self.dice.pick(&["<", ">", "&"]))
            }
            4 => {
                let (amount, body) = (self.ty(), self.routine(&["(*p)", "q"], false));
                self.procedures.push((name.clone(), ty.clone()));
                format!("static void {name}({ty} *p, {amount} q) {{\n{body}\n}}")
            }
            _ => {
                let (first, second, body) = (self.ty(), self.ty(), self.routine(&["p", "q"], true));
                self.functions.push(name.clone());
                format!("static {ty} {name}({first} p, {second} q) {{\n{body}\n⟦fail();⟧}}")
            }
        }
    }

    fn routine(&mut self, parameters: &[&str], returns_value: bool) -> String {
        self.nested(|this| {
            parameters.iter().for_each(|parameter| this.add_variable(parameter));
            this.scope.returns_value = returns_value;
            let body = this.statements(1);
            if this.dice.one_in(12) { body } else { format!("{body}\n{}", this.exit()) }
        })
    }

    fn exit(&mut self) -> String {
        if self.scope.returns_value { format!("return {};", self.expression(2)) } else { "return;".to_owned() }
    }

    fn index(&mut self, length: usize, depth: usize) -> String {
        let raw = self.expression(depth);
        if self.dice.one_in(12) {
            format!("⟦INDEX(⟧{raw}⟦, {length})⟧")
        } else {
            format!("««(unsigned){raw}» % {length}»")
        }
    }

    fn expression(&mut self, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        let text = match self.dice.below(if depth == 0 { 4 } else { 17 }) {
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
            _ => {
                let (left, (op, right)) = (self.expression(inner), self.operation(inner));
                format!("{left} {op} {right}")
            }
        };
        let is_atom = text.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        if is_atom { format!("⟦OPAQUE(⟧{text}⟦)⟧") } else { format!("«{text}»") }
    }

    /// An arithmetic operator and a right operand that mostly suits it.
    fn operation(&mut self, depth: usize) -> (&'static str, String) {
        let op = self.dice.pick(&["+", "-", "&", "|", "^", "*", "/", "%", "<<", ">>"]);
        let right = self.expression(depth);
        match op {
            _ if self.dice.one_in(4) => (op, right),
            "/" | "%" => (op, format!("«{right} | 1»")),
            "<<" | ">>" => (op, format!("«{right} & {}»", self.dice.pick(&[3, 7, 31]))),
            _ => (op, right),
        }
    }

    fn place(&mut self) -> String {
        let arrays: Vec<_> = self.scope.arrays.iter().filter(|(_, _, writable)| *writable).cloned().collect();
        if arrays.is_empty() || !self.dice.one_in(3) {
            return self.dice.pick(&self.scope.writable);
        }
        let (name, length, _) = self.dice.pick(&arrays);
        format!("{name}[{}]", self.index(length, 1))
    }

    fn condition(&mut self) -> String {
        let plain = self.expression(2);
        match self.dice.below(8) {
            6 => format!("{plain} && {}++", self.place()),
            7 => format!("{plain} || ({} = {})", self.place(), self.expression(1)),
            _ => plain,
        }
    }

    fn statements(&mut self, depth: usize) -> String {
        (0..=self.dice.below(2 + depth)).map(|_| self.statement(depth)).collect::<Vec<_>>().join("\n")
    }

    fn block(&mut self, depth: usize) -> String {
        self.nested(|this| format!("{{\n{}\n}}", this.statements(depth - 1)))
    }

    fn statement(&mut self, depth: usize) -> String {
        match self.dice.below(if depth == 0 { 12 } else { 20 }) {
            2 | 3 => {
                let (place, (op, right)) = (self.place(), self.operation(1));
                // gcc would do the operation in the type of the place, and miss its overflow.
                format!("⟦OPAQUE(OPAQUE({0}) {op} {1}); ⟧{place} {op}= {right};", for_gcc(&place), for_gcc(&right))
            }
            4 => self.dice.pick(&["@++;", "@--;", "++@;", "--@;"]).replace('@', &self.place()),
            5..=7 => self.declaration(),
            8 => {
                let jump = match self.dice.below(3) {
                    0 if self.scope.in_loop || self.scope.in_switch => "break;".to_owned(),
                    1 if self.scope.in_loop => "continue;".to_owned(),
                    _ => self.exit(),
                };
                format!("if ({}) {jump}", self.condition())
            }
            9 if !self.procedures.is_empty() => {
                let ((name, ty), local, start) = (self.dice.pick(&self.procedures), self.name("v"), self.expression(1));
                self.add_variable(&local);
                format!("{ty} {local} = {start};\n{name}(&{local}, {});", self.expression(1))
            }
            10 if self.scope.structs.len() > 1 => {
                let [to, first, second] = [(); 3].map(|()| self.dice.pick(&self.scope.structs));
                format!("{to} = {} ? {first} : {second};", self.expression(1))
            }
            11 if self.dice.one_in(4) => format!("assert({} != {});", self.expression(1), self.expression(1)),
            12 | 13 => format!("if ({}) {}", self.condition(), self.block(depth)),
            14 | 15 => {
                let arms: String = (0..=self.dice.pick(&[0, 1, 2, 9])).map(|_| self.arm(depth)).collect();
                arms + &self.block(depth)
            }
            16 | 17 => self.nested(|this| this.iteration(depth)),
            18 | 19 => self.nested(|this| this.switch(depth)),
            _ => format!("{} = {};", self.place(), self.expression(2)),
        }
    }

    fn arm(&mut self, depth: usize) -> String {
        let depth = if self.dice.one_in(4) { depth } else { 1 };
        format!("if ({} && {}) {} else ", self.condition(), self.expression(1), self.block(depth))
    }

    fn declaration(&mut self) -> String {
        let (name, ty) = (self.name("v"), self.ty());
        match self.dice.below(8) {
            3 => {
                let (rows, filled) = (self.dice.pick(&["", "[2]"]), self.dice.below(3) + 1);
                let values = self.list(filled * (1 + rows.len() / 3), |this| this.expression(1));
                let row = if rows.is_empty() { String::new() } else { format!("[{}]", self.index(2, 0)) };
                self.scope.arrays.push((format!("{name}{row}"), 3, true));
                format!("{ty} {name}{rows}[3] = {{ {values} }};")
            }
            4 | 5 if self.has_struct => {
                let values = format!("{}, .high = {}", self.list(2, |this| this.expression(1)), self.expression(1));
                MEMBERS.iter().for_each(|member| self.add_variable(&format!("{name}.{member}")));
                self.scope.arrays.push((format!("{name}.row"), 2, true));
                self.scope.structs.push(name.clone());
                format!("{}t {name} = {{ {values} }};", self.prefix)
            }
            6 => {
                let (values, choice) = (self.list(3, |this| this.expression(0)), self.expression(1));
                let pointer = format!("{choice} ? &{name}_other : {name} + (unsigned){} % 3", self.expression(0));
                self.scope.arrays.push((name.clone(), 3, true));
                [format!("{name}_other"), format!("(*{name}_at)")].iter().for_each(|it| self.add_variable(it));
                format!("{ty} {name}[3] = {{ {values} }}, {name}_other = 1, *{name}_at = {pointer};")
            }
            7 => {
                let (condition, value) = (self.expression(1), self.expression(1));
                self.scope.uninitialised.push(name.clone());
                format!("{ty} {name};⟦ bool {name}_set = 0;⟧\nif ({condition}) {name} = {value}⟦, {name}_set = 1⟧;")
            }
            _ => {
                let value = self.expression(2);
                self.add_variable(&name);
                format!("{ty} {name} = {value};")
            }
        }
    }

    fn iteration(&mut self, depth: usize) -> String {
        let (i, limit) = (self.name("i"), self.expression(1));
        self.scope.readable.push(i.clone());
        self.scope.in_loop = true;
        let body = self.block(depth);
        match self.dice.below(6) {
            5 => format!("for (int {i} = 0; {i} < 3; {i}++) {INVARIANT}({i} >= 0) __CPROVER_decreases(3 - {i}) {body}"),
            0 => format!("for (int {i} = 0; {i} < 3; {i}++) {body}"),
            1 => format!("for (int {i} = 0; {i} < ({limit} & 3); {i}++) {body}"),
            2 => format!("for (uint8_t {i} = {limit}; {i}; {i} >>= 3) {body}"),
            3 => format!("{{ int {i} = 0; do {body} while (++{i} < 3 && {limit}); }}"),
            _ => format!("{{ int {i} = {limit} & 3; while (1) {{ if (!{i}--) break; {body} }} }}"),
        }
    }

    fn switch(&mut self, depth: usize) -> String {
        let value = format!("{}{}", self.expression(1), self.dice.pick(&[" & 3", " % 5", ""]));
        let mut labels =
            vec!["case 0:", "case 1:", "default:", "case 2: case 4:", "case 3:", "case -1:", "case 5 ... 9:"];
        self.scope.in_switch = true;
        let count = 1 + self.dice.below(4);
        let section = |_| {
            let label = labels.remove(self.dice.below(labels.len()));
            format!("{label} {} {}\n", self.block(depth), self.dice.pick(&["break;", "break;", ""]))
        };
        format!("switch ({value}) {{\n{}}}", (0..count).map(section).collect::<String>())
    }
}
