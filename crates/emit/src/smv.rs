//! An obligation as an SMV model, with the user's C expanded, and the command scripts for NuSMV and nuXmv.

use super::bitvector::{BitVectors, Bits, Sort, Spelling};
use super::infix::{Infix, Level};
use super::names::{Names, Words};
use super::printer::Printer;
use super::text::{comment, heading, place, quote, render};
use super::{Subject, roots};
use cagen_engine::Proof;
use cagen_ir::{Binary, Range, Term, Var, Word};
use cagen_obligation::{Action, Step};
use minijinja::{Value, context};
use std::borrow::Cow;
use std::fmt::{self, Write};

/// Holds in a step in which no check fails.
pub const SAFE: &str = "safe";
/// `SAFE` together with the lemmas of a proof.
pub const CERTIFICATE: &str = "certificate";
/// [`SAFE`] over the state alone. nuXmv's manual does not say that its IC3 takes an invariant that reads inputs.
const NEVER_FAILED: &str = "never_failed";
const RUNNING: &str = "running";
const ZERO: &str = "zero";

static KEYWORDS: Words = Words::new(
    "abs acos array asin at_last at_next atan bool boolean case clock Clock continuous cos count esac \
    exp extend floor in init integer Integer ln max min mod next noncontinuous of pi pow process real Real resize self \
    signed sin sizeof sqrt swconst tan time time_since time_until toint typeof union unsigned uwconst word word1 Word \
    xnor xor",
);

/// Words in capitals, `A` and `X` among them, are operators and section names.
fn is_reserved(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_uppercase()) || KEYWORDS.contains(name)
}

pub struct SmvModel {
    pub text: String,
    /// The `IVAR` for each input of the expansion.
    pub inputs: Vec<String>,
}

struct Smv {
    names: Names,
    /// The lines of the `DEFINE` section.
    defines: String,
    uses_zero: bool,
}

impl Smv {
    fn line(&mut self, line: fmt::Arguments) {
        let _ = writeln!(self.defines, "    {line}");
    }

    fn define(&mut self, wanted: &str, value: &Infix) -> Infix {
        let name = self.names.fresh(wanted);
        self.line(format_args!("{name} := {value};"));
        Infix::atom(name)
    }

    /// NuSMV folds constants even in branches that are never taken, and stops if a divisor or a shift distance is out
    /// of range there. It cannot see through a variable that is always zero.
    fn opaque(&mut self, text: &Infix, sort: Sort) -> Infix {
        self.uses_zero = true;
        Infix::binary(text, "|", Level::Bits, &self.convert(&Infix::atom(ZERO), Sort::Word(Word::BOOL), sort))
    }
}

impl Spelling for Smv {
    type Text = Infix;

    fn constant(&mut self, value: i128, sort: Sort) -> Infix {
        let Sort::Word(word) = sort else { return Infix::atom(if value == 0 { "FALSE" } else { "TRUE" }) };
        let sign = if word.signed { 's' } else { 'u' };
        let magnitude = Infix::atom(format!("0{sign}d{}_{}", word.bits, value.unsigned_abs()));
        if value < 0 { Infix::prefix("-", &magnitude) } else { magnitude }
    }

    fn convert(&mut self, text: &Infix, from: Sort, to: Sort) -> Infix {
        let Sort::Word(to) = to else { return Infix::atom(format!("bool({text})")) };
        let mut text = if from == Sort::Bool { Infix::atom(format!("word1({text})")) } else { text.clone() };
        let mut from = from.word();
        if from.bits < to.bits {
            text = Infix::atom(format!("extend({text}, {})", to.bits - from.bits));
        } else if from.bits > to.bits {
            // `resize` would keep the sign bit of a signed word. A selection of bits can abort NuSMV 2.5.4: its search
            // for a variable order takes a conditional with too many values for an integer, and then asks for its width.
            let bits = if from.signed { format!("unsigned({text})") } else { text.to_string() };
            text = Infix::atom(format!("resize({bits}, {})", to.bits));
            from = Word::unsigned(to.bits);
        }
        let cast = if to.signed { "signed" } else { "unsigned" };
        if from.signed == to.signed { text } else { Infix::atom(format!("{cast}({text})")) }
    }

    fn not(&mut self, text: &Infix) -> Infix {
        text.negated()
    }

    fn binary(&mut self, op: Binary, sort: Sort, a: &Infix, b: &Infix) -> Infix {
        let (operator, level) = match op {
            Binary::Eq => return Infix::compare(a, ["=", "!="], b),
            Binary::Le => return Infix::at_most(a, b),
            Binary::And if sort == Sort::Bool => ("&", Level::And),
            Binary::Or if sort == Sort::Bool => ("|", Level::Or),
            Binary::And => ("&", Level::Bits),
            Binary::Or => ("|", Level::Bits),
            Binary::Xor => ("xor", Level::Bits),
            Binary::Shl => ("<<", Level::Bits),
            Binary::Shr => (">>", Level::Bits),
            Binary::Add => ("+", Level::Sum),
            Binary::Sub => ("-", Level::Sum),
            Binary::Mul => ("*", Level::Product),
            Binary::Div => ("/", Level::Product),
            Binary::Rem => ("mod", Level::Product),
            Binary::Min | Binary::Max => unreachable!("these become conditionals"),
        };
        if matches!(op, Binary::Shl | Binary::Shr) && !b.is_number() {
            return Infix::binary(a, operator, level, &self.opaque(b, Smv::distance(sort)));
        }
        Infix::binary(a, operator, level, b)
    }

    fn ite(&mut self, _: Sort, condition: &Infix, then: &Infix, otherwise: &Infix) -> Infix {
        Infix::conditional(condition, then, otherwise)
    }

    /// NuSMV takes some 64-bit distances to be out of range that are not.
    fn distance(sort: Sort) -> Sort {
        Sort::Word(Word::unsigned(Range::point((sort.word().bits - 1).into()).bits() as u8))
    }

    fn divisor(&mut self, text: Infix, sort: Sort, is_zero: &Infix) -> Infix {
        let one = self.constant(sort.word().wrap(1), sort);
        self.opaque(&Infix::conditional(is_zero, &one, &text), sort)
    }

    fn is_long(&self, text: &Infix) -> bool {
        text.is_long()
    }

    fn name(&mut self, text: Infix) -> Infix {
        if text.is_name() { text } else { self.define("tmp", &text) }
    }
}

fn type_name(sort: Sort) -> String {
    match sort {
        Sort::Bool => "boolean".to_owned(),
        Sort::Word(word) => format!("{} word[{}]", if word.signed { "signed" } else { "unsigned" }, word.bits),
    }
}

/// With a proof, the model also has the property [`CERTIFICATE`], which is to be proved and is never assumed.
pub fn model(subject: &Subject, proof: Option<&Proof>) -> SmvModel {
    let (values, inputs) = sections(subject, proof);
    SmvModel { text: render("model.smv", values), inputs }
}

/// The expanded `step` with a circuit for each float operator.
fn without_floats(step: &Step) -> Cow<'_, Step> {
    let mut step = Cow::Borrowed(step);
    if step.terms.floats().next().is_some() {
        let Step { terms, actions, registers, .. } = step.to_mut();
        let computed = actions.iter_mut().filter_map(|action| match action {
            Action::Define { value: term, .. } | Action::Assume { holds: term, .. } => Some(term),
            Action::Check { holds, .. } => Some(holds),
            Action::Choose(_) | Action::Call(_) => None,
        });
        terms.lower_floats(computed.chain(registers.iter_mut().map(|register| &mut register.next)));
    }
    step
}

/// What the template needs, and the names of the inputs. The tables behind them are freed before the text is made.
fn sections(subject: &Subject, proof: Option<&Proof>) -> (Value, Vec<String>) {
    let (step, sources) = (&*without_floats(&subject.expansion.step), &subject.model.sources);
    let mut smv = Smv { names: Names::new(is_reserved), defines: String::new(), uses_zero: false };
    [SAFE, CERTIFICATE, RUNNING, ZERO, NEVER_FAILED, "failed", "no_failure"]
        .iter()
        .for_each(|name| smv.names.reserve(name));
    let names: Vec<String> = step.terms.vars().map(|var| smv.names.fresh(step.name(var))).collect();
    let sort = |var: Var| Sort::of(step.terms.word(var));
    let variable = |var: Var| Bits::Sorted(Infix::atom(&names[var.index()]), sort(var));
    let name = |var: Var| names[var.index()].as_str();
    let mut printer = Printer::new(BitVectors::new(smv), &step.terms, roots(step));
    step.registers.iter().for_each(|register| printer.bind(register.var, variable(register.var)));

    let (mut inputs, mut checks) = (Vec::new(), Vec::new());
    let (mut reached, mut last_origin) = (Infix::atom(RUNNING), None);
    for action in &step.actions {
        let remark = match action {
            Action::Define { origin, .. } if std::mem::replace(&mut last_origin, *origin) == *origin => None,
            Action::Define { origin, .. } => origin.map(|origin| quote(sources, origin)),
            Action::Assume { meaning, .. } => Some(format!("The run ends unless {}", comment(meaning))),
            Action::Check { failure, .. } => {
                Some(format!("{}: {}", place(sources, failure.span), comment(&failure.message)))
            }
            Action::Choose(_) | Action::Call(_) => None,
        };
        match *action {
            Action::Assume { holds: Term::TRUE, .. } | Action::Check { holds: Term::TRUE, .. } => continue,
            _ => remark.iter().for_each(|remark| printer.notation.spelling.line(format_args!("-- {remark}"))),
        }
        match *action {
            Action::Choose(var) => {
                printer.bind(var, variable(var));
                inputs.push(var);
            }
            Action::Define { var, value, .. } => {
                let value = printer.define(var, value, variable(var));
                let value = printer.notation.fitted(&value, sort(var));
                printer.notation.spelling.line(format_args!("{} := {value};", names[var.index()]));
            }
            Action::Assume { holds, .. } | Action::Check { holds, .. } => {
                let holds = printer.print(holds);
                let mut holds = printer.notation.fitted(&holds, Sort::Bool);
                let smv = &mut printer.notation.spelling;
                if let Action::Check { failure, .. } = action {
                    let stem = if failure.is_obstacle() { "modelled" } else { "check" };
                    let name = smv.names.fresh(stem);
                    holds = smv.define(&format!("{name}.holds"), &holds);
                    checks.push(context! { name, holds => holds.to_string(), reached => reached.to_string(), remark });
                }
                reached = smv.define("passed", &Infix::binary(&reached, "&", Level::And, &holds));
            }
            Action::Call(_) => unreachable!("an expansion has no calls"),
        }
    }

    let mut registers = Vec::new();
    for register in &step.registers {
        let next = printer.print(register.next);
        let [initial, next] = [Bits::Constant(register.initial), next]
            .map(|value| printer.notation.fitted(&value, sort(register.var)).to_string());
        registers.push(context! { name => name(register.var), ty => type_name(sort(register.var)), initial, next });
    }
    let mut notation = printer.notation;
    let mut lemmas = Vec::new();
    if let Some(proof) = proof {
        notation.spelling.line(format_args!("-- The invariant, found by {}", comment(&proof.method)));
        let mut proof = Cow::Borrowed(proof);
        if proof.terms.floats().next().is_some() {
            let Proof { terms, lemmas, .. } = proof.to_mut();
            terms.lower_floats(lemmas);
        }
        let mut printer = Printer::new(notation, &proof.terms, proof.lemmas.iter().copied());
        proof.terms.vars().zip(&step.registers).for_each(|(var, register)| printer.bind(var, variable(register.var)));
        for &lemma in &proof.lemmas {
            let lemma = printer.print(lemma);
            let lemma = printer.notation.fitted(&lemma, Sort::Bool);
            lemmas.push(printer.notation.spelling.define("lemma", &lemma).to_string());
        }
        notation = printer.notation;
    }
    let Smv { defines, uses_zero, .. } = notation.spelling;
    let values = context! {
        inputs => inputs.iter().map(|&var| context! { name => name(var), ty => type_name(sort(var)) }).collect::<Vec<_>>(),
        defines => Value::from(defines),
        passed => reached.to_string(),
        uses_zero,
        is_certificate => proof.is_some(),
        registers, checks, lemmas,
        ..heading(subject)
    };
    (values, inputs.iter().map(|var| names[var.index()].clone()).collect())
}

/// What a command script asks of NuSMV or nuXmv.
#[derive(Clone, Copy, Debug)]
pub enum Script {
    /// Looks for a violation, and tries k-induction, within so many steps.
    Induction {
        steps: usize,
    },
    /// Looks for a violation within so many steps.
    Search {
        steps: usize,
    },
    /// Proves [`CERTIFICATE`] for a proof of this depth.
    Certificate {
        depth: usize,
    },
    Bdd,
    /// nuXmv only.
    Ic3,
}

impl Script {
    pub fn text(self) -> String {
        // NuSMV checks a property that reads inputs one state later, so a bound of k covers k steps.
        let (method, bound, property) = match self {
            Script::Induction { steps } => ("induction", steps, SAFE),
            Script::Search { steps } => ("search", steps, SAFE),
            Script::Certificate { depth } => ("induction", depth + 2, CERTIFICATE),
            Script::Bdd => ("bdd", 0, SAFE),
            Script::Ic3 => ("ic3", 0, NEVER_FAILED),
        };
        render("commands.smv", context! { method, bound, property })
    }
}
