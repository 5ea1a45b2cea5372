//! Functions with contracts.

use super::{Code, Writer, for_gcc, for_model};
use crate::dice::Dice;
use crate::variable::Variable;

const RESULT: &str = "__CPROVER_return_value";

/// A function that is to be checked against its contract.
pub struct Annotated {
    /// Up to the postcondition, and after it.
    pub around_postcondition: [String; 2],
    /// An expression for the postcondition to be about.
    pub subject: String,
    /// For gcc: calls the function if the precondition allows, and then sets `admitted` and `subject`.
    pub trial: Code,
}

/// The `parameters` are `p`, which may be an array, and `q`.
pub fn annotated(name: &str, parameters: &[Variable], dice: &mut Dice) -> Annotated {
    let mut writer = Writer::new(name, dice);
    let (shared, result) = (writer.shared_code(), writer.ty());
    let (p, q) = (&parameters[0], &parameters[parameters.len() - 1]);
    let names: Vec<String> = parameters.iter().map(Variable::text).collect();
    let (mut places, mut requires, mut recalled) = (names.clone(), Vec::new(), vec![RESULT.to_owned()]);
    let mut assigns = String::new();
    if p.cell.is_some() {
        requires.push("__CPROVER_is_fresh(p, 2 * sizeof *p)".to_owned());
        recalled.push("⟪__CPROVER_old(p[0])⟫⟦before⟧".to_owned());
        let lists = [("p[0], p[1]", 2), ("p[0]", 1), ("__CPROVER_object_whole(p)", 2), ("", 0)];
        let (list, listed) = writer.dice.pick(&[&lists[..], &[("__CPROVER_object_upto(p, sizeof *p)", 1)]].concat());
        assigns = format!("__CPROVER_assigns({list})\n");
        (listed..2).for_each(|cell| places[cell] = format!("(*(⟦fail(), ⟧p + {cell}))"));
    }
    for parameter in parameters.iter().filter(|it| it.is_confined()) {
        let is = |&value: &i128| format!("(uint64_t){} == {}u", parameter.text(), value as u64);
        requires.push(parameter.domain.iter().map(is).collect::<Vec<_>>().join(" || "));
    }
    let condition = writer.precondition(&names);
    requires.push(condition.clone());
    let requires: String = requires.iter().map(|it| format!("__CPROVER_requires({it})\n")).collect();
    let subject = format!("(uint64_t)({RESULT} ^ {})", writer.clause(&[names.clone(), recalled].concat(), 2));
    let body = writer.routine(&names, &places, true);
    let pointer = if p.cell.is_some() { "*" } else { "" };
    let head = format!("{shared}static {result} {name}_f({} {pointer}p, {} q)\n", p.ty.c_name(), q.ty.c_name());
    let call = format!("{} before = {};\n{result} {RESULT} = {name}_f(p, q);", p.ty.c_name(), names[0]);
    Annotated {
        around_postcondition: [format!("{head}{requires}{assigns}"), format!("{{\n{body}\n}}\n")]
            .map(|it| for_model(&it)),
        trial: Code {
            shared: format!("{head}{{\n{body}\nfail();}}"),
            body: format!("if ({condition}) {{ admitted = 1; {call} subject = {subject}; }}"),
        },
        subject: for_model(&subject),
    }
}

impl Writer<'_> {
    /// A function for others to call. What gcc gets is its contract: it checks the precondition, and `choose`s between
    /// the two results that the postcondition allows.
    pub(super) fn replaced_function(&mut self, name: &str, ty: &str) -> String {
        let (is_procedure, other) = (self.dice.one_in(3), self.ty());
        let first = if is_procedure { "(*p)" } else { "p" };
        let condition = self.precondition(&[first.to_owned(), "q".to_owned()]);
        let real = format!("({ty}){}", self.total(2));
        let allowed = if self.dice.one_in(2) { format!("({ty}){}", self.total(1)) } else { real.clone() };
        let (head, frame, changed, on_entry, give) = if is_procedure {
            self.procedures.push((name.to_owned(), ty.to_owned()));
            let frame = "__CPROVER_requires(__CPROVER_is_fresh(p, sizeof *p)) __CPROVER_assigns(*p)\n";
            (format!("void {name}({ty} *p, {other} q)"), frame, "*p", "__CPROVER_old(*p)", "*p =")
        } else {
            self.functions.push(name.to_owned());
            (format!("{ty} {name}({} p, {other} q)", self.ty()), "", RESULT, "p", "return")
        };
        let ensures = format!("{changed} == {real} || {changed} == {allowed}").replace('@', on_entry);
        let [real, allowed] = [real, allowed].map(|value| value.replace('@', first));
        format!(
            "static {head}\n⟪{frame}__CPROVER_requires({})\n__CPROVER_ensures({ensures})\n{{ {give} {real}; }}⟫\
             ⟦{{ assert({}); {give} {real} != {allowed} && choose() ? {allowed} : {real}; }}⟧",
            for_model(&condition),
            for_gcc(&condition)
        )
    }

    /// It calls nothing, since a clause would run the real body where gcc has the contract.
    fn clause(&mut self, readable: &[String], depth: usize) -> String {
        let functions = std::mem::take(&mut self.functions);
        let clause = self.nested(|this| {
            this.scope.readable.extend_from_slice(readable);
            this.expression(depth)
        });
        self.functions = functions;
        clause
    }

    fn precondition(&mut self, parameters: &[String]) -> String {
        if !self.dice.one_in(2) {
            return "1".to_owned();
        }
        format!("{} != {}", self.clause(parameters, 1), self.literal())
    }

    /// An expression over `@` and `q` that has no run-time error.
    fn total(&mut self, depth: usize) -> String {
        match self.dice.below(if depth == 0 { 3 } else { 6 }) {
            0 => "(uint64_t)@".to_owned(),
            1 => "(uint64_t)q".to_owned(),
            2 => format!("(uint64_t){}", self.literal()),
            _ => {
                let op = self.dice.pick(&["+", "-", "&", "|", "^", "<"]);
                format!("(uint64_t)({} {op} {})", self.total(depth - 1), self.total(depth - 1))
            }
        }
    }
}
