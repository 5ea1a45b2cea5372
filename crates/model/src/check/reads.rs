//! What a name in an expression reads: a local, a constant, or a variable's cell now or in the past.

use super::Namespace;
use super::aggregate::Aggregate;
use super::counters::COUNTER;
use super::expression::{Lowering, Value};
use crate::{Read, path};
use cagen_source::{Diagnostic, Span};
use cagen_syntax::Name;

pub const MAX_HISTORY: usize = 65_536;

impl Lowering<'_, '_> {
    pub fn reference(&mut self, owner: Option<&Name>, name: &Name) -> Option<Value> {
        let text = name.text.as_str();
        if let Some(owner) = owner.filter(|owner| owner.text != "self") {
            let is_value = self.locals.iter().any(|local| local.0 == owner.text)
                || self.variables.is_some_and(|variables| variables.get(&owner.text).is_some());
            return match self.instance_ports.get(&path(&owner.text, text)).filter(|_| self.calling.is_empty()) {
                _ if is_value => self.reference(None, owner).and_then(|whole| self.field((whole, owner.span), name)),
                Some(&variable) => self.read(variable, 0, name.span),
                None => {
                    let message = format!(
                        "`{}` is no struct here, and only `ltl` and `cover` read the port of an instance",
                        owner.text
                    );
                    self.checker.fail(owner.span, message)
                }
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
        if let Some((value, format)) = self.checker.program.as_ref().and_then(|program| program.constant(text)) {
            self.checker.c_constants.entry(text.to_owned()).or_insert((value, name.span));
            let term = self.terms().constant(value);
            return Some(format.map_or(Value::Int(term, None), |format| Value::Float(term, format)));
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
        match declared.filter(|declared| declared.ty.as_scalar().is_none()) {
            Some(declared) => Some(Aggregate::whole(variable, steps_ago, &declared.ty)),
            None => self.cell(Read { variable, cell: 0, steps_ago }, span),
        }
    }

    pub fn cell(&mut self, read: Read, span: Span) -> Option<Value> {
        let ty = &self.declared.get(read.variable).map_or(COUNTER, |declared| declared.ty.cell(read.cell).clone());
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
}
