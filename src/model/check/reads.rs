//! What a name in an expression reads: a local, a constant, or a variable's cell now or in the past.

use super::Namespace;
use super::counters::COUNTER;
use super::expression::{Lowering, Value};
use crate::diagnostic::Diagnostic;
use crate::ir::{Range, Term};
use crate::model::{Read, path};
use crate::source::Span;
use crate::syntax::{Expr, Name};

pub const MAX_HISTORY: usize = 65_536;

impl Lowering<'_, '_> {
    pub fn reference(&mut self, owner: Option<&Name>, name: &Name) -> Option<Value> {
        let text = name.text.as_str();
        if let Some(owner) = owner.filter(|owner| owner.text != "self") {
            return match self.instance_ports.get(&path(&owner.text, text)).filter(|_| self.calling.is_empty()) {
                Some(&variable) => self.read(variable, 0, name.span),
                None => self.checker.fail(owner.span, "only `ltl` and `cover` read the port of an instance"),
            };
        }
        if let Some((_, value)) = self.locals.iter().rfind(|local| local.0 == text && owner.is_none()) {
            return Some(value.clone());
        }
        if let Some(variable) = self.variables.and_then(|variables| variables.position(text)) {
            return self.read(variable, 0, name.span);
        }
        if self.checker.globals.constants.position(text).is_some() {
            let (ty, value) = self.checker.constant(name)?;
            return Some(Value::of(&ty, self.terms().constant(value)));
        }
        if let Some((variable, steps)) = self.history_name(text) {
            let of = &self.variable(variable).name;
            if self.history.get(&variable).is_some_and(|&depth| steps <= depth) {
                return self.read(variable, steps, name.span);
            }
            let error = Diagnostic::error(name.span, format!("`{text}` is beyond the declared history of `{of}`"));
            let old = format!("old({of}, {steps})");
            let error = error.with_help(format!("declare `history {of}({steps})`, or write `{old}`"));
            return self.checker.report(error.with_fix(name.span, old));
        }
        if let Some(value) = self.checker.program.as_ref().and_then(|program| program.constant(text)) {
            self.checker.c_constants.entry(text.to_owned()).or_insert((value, name.span));
            return Some(Value::Int(self.terms().constant(value), None));
        }
        if text == "dwell" {
            return self.dwell(&[], name.span);
        }
        if self.checker.has_bad_c && self.checker.shared_c.contains(text) {
            return None;
        }
        let what = if self.variables.is_some() { "variable or constant" } else { "constant" };
        let known = self.variables.into_iter().flat_map(Namespace::names).chain(self.checker.globals.constants.names());
        let known = known.chain(self.locals.iter().map(|local| local.0.as_str())).chain(["TRUE", "FALSE"]);
        let error = super::unknown(self.checker.errors.len(), name, format!("there is no {what} `{text}`"), known);
        self.checker.report(error)
    }

    /// The variable and the distance in `h_x_3`.
    pub fn history_name(&self, text: &str) -> Option<(usize, usize)> {
        let (variable, steps) = text.strip_prefix("h_")?.rsplit_once('_')?;
        Some((self.variables?.position(variable)?, steps.parse().ok()?))
    }

    pub fn read(&mut self, variable: usize, earlier: usize, span: Span) -> Option<Value> {
        // A counter is not declared.
        let declared = self.declared.get(variable);
        let varies = declared.is_none_or(|declared| !declared.is_parameter());
        self.varying_reads += usize::from(varies);
        let steps_ago = if varies { self.steps_ago + earlier } else { 0 };
        if steps_ago > MAX_HISTORY {
            return self.checker.fail(span, format!("this is over the history depth limit of {MAX_HISTORY} steps"));
        }
        if steps_ago == 0 && declared.is_some() {
            self.present_reads.push((variable, span));
        }
        match declared.and_then(|declared| declared.ty.length) {
            Some(_) => Some(Value::Array { variable, steps_ago }),
            None => self.cell(Read { variable, cell: 0, steps_ago }, span),
        }
    }

    pub fn cell(&mut self, read: Read, span: Span) -> Option<Value> {
        let ty = &self.declared.get(read.variable).map_or(COUNTER, |declared| declared.ty.scalar.clone());
        if !self.read_terms.contains_key(&read) {
            // Each step further back costs the monitor a register.
            let deepest = self.deepest_reads.entry((read.variable, read.cell)).or_default();
            let registers = read.steps_ago.saturating_sub(*deepest);
            *deepest += registers;
            self.checker.spend(1 + registers, span)?;
            let var = self.terms().new_var(ty.word());
            self.expressions.reads.push(read);
            self.read_terms.insert(read, self.expressions.terms.var(var));
        }
        Some(Value::of(ty, self.read_terms[&read]))
    }

    pub fn index(&mut self, array: &Expr, index: &Expr) -> Option<Value> {
        let (whole, at) = (self.value(array), self.integer(index));
        let (variable, steps_ago) = match whole? {
            Value::Array { variable, steps_ago } => (variable, steps_ago),
            other => return self.checker.fail(array.span, format!("expected an array, found {}", other.kind())),
        };
        let (declared, at) = (self.variable(variable), at?);
        let cells = Range { lo: 0, hi: declared.ty.cells() as i128 - 1 };
        let inside = self.terms().in_range(at, cells);
        let context = if inside == Term::TRUE { Vec::new() } else { self.context.clone() };
        let matters = self.terms().conjunction(context);
        let safe = self.terms().implies(matters, inside);
        let claim = || format!("this index can be outside 0..{} of `{}`", cells.hi, declared.name);
        self.demand(safe, index.span, claim, "guard it, as in `i < 4 => a[i] > 0`, or bound it in the assumption")?;
        let possible = self.terms().range(at).intersect(cells).unwrap_or(Range::point(0));
        self.checker.spend((possible.hi - possible.lo) as usize, index.span)?;
        let mut selected = None;
        for cell in (possible.lo..=possible.hi).rev() {
            let value = self.cell(Read { variable, cell: cell as usize, steps_ago }, index.span)?;
            let (value, number) = (self.alike(&value.clone(), value, index.span)?, self.terms().constant(cell));
            let here = self.terms().eq(at, number);
            selected = Some(selected.map_or(value, |later| self.terms().ite(here, value, later)));
        }
        Some(Value::of(&declared.ty.scalar, selected?))
    }
}
