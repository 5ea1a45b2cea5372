//! Statements.

use super::{INVARIANT, Writer, for_gcc};

const MEMBERS: [&str; 5] = ["plain", "row[0]", "row[1]", "low", "high"];

impl Writer<'_> {
    fn condition(&mut self) -> String {
        let plain = self.expression(2);
        match self.dice.below(8) {
            4 | 5 => self.offsets()[0].clone(),
            6 => format!("{plain} && {}++", self.place()),
            7 => format!("{plain} || ({} = {})", self.place(), self.expression(1)),
            _ => plain,
        }
    }

    pub(super) fn statements(&mut self, depth: usize) -> String {
        (0..=self.dice.below(2 + depth)).map(|_| self.statement(depth)).collect::<Vec<_>>().join("\n")
    }

    fn block(&mut self, depth: usize) -> String {
        self.nested(|this| format!("{{\n{}\n}}", this.statements(depth - 1)))
    }

    fn statement(&mut self, depth: usize) -> String {
        match self.dice.below(if depth == 0 { 12 } else { 20 }) {
            1 if !self.writable_arrays().is_empty() => self.bulk(),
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

    fn bulk(&mut self) -> String {
        let (array, length) = self.dice.pick(&self.writable_arrays());
        let count = format!("««(unsigned){}» % {length}»", self.expression(0));
        match self.dice.below(3) {
            // Any larger byte would not be a `bool`.
            0 => format!("memset({array}, {} & 1, ({count} + 1) * sizeof *{array});", self.expression(1)),
            1 => format!("memmove({array} + 1, {array}, {count} * sizeof *{array});"),
            _ => {
                let copy = self.name("v");
                self.scope.arrays.push((copy.clone(), length, true));
                format!("__typeof__(*{array}) {copy}[{length}];\nmemcpy({copy}, {array}, sizeof {copy});")
            }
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
