//! The functions that run a body in a harness, a certificate or a trace program.

use super::Purpose;
use super::errors::Analysis;
use super::expression::type_name;
use super::state::{Mirrors, Transfer, plain_type};
use super::user::Paster;
use super::{float, layout};
use crate::Subject;
use crate::names::Names;
use cagen_cfront::{BodyId, Callee, Scope, TypedState};
use cagen_declaration::{Role, Scalar, Type, Variable};
use cagen_ir::Format;
use cagen_model::Model;
use cagen_obligation::{Action, RUNS};
use minijinja::{Value, context};
use std::collections::BTreeMap;

/// A body that the step calls.
pub struct Called<'a> {
    pub id: BodyId,
    /// The function for each instance, by its path. One serves all, under the empty path, unless the C may remember
    /// something of an instance: its state, or the address of one of its variables.
    functions: BTreeMap<&'a str, String>,
    is_stateful: bool,
    is_paired: bool,
    /// Starts the names of its mirrors and transfers.
    stem: String,
    /// Names the function that checks its run-time errors.
    pub errors: String,
    pub analysis: Analysis<'a>,
    pub mirrors: Mirrors,
    transfers: Vec<Transfer>,
}

/// In the order of the model. With annotations, `goto-instrument` lets `static` variables start with any value.
pub fn called_bodies<'a>(subject: &Subject<'a>, prefix: &str, purpose: Purpose, is_annotated: bool) -> Vec<Called<'a>> {
    let (model, mut instances) = (subject.model, BTreeMap::<usize, Vec<&str>>::new());
    for action in &subject.step.actions {
        if let Action::Call(call) = action
            && let Callee::Body(id) = call.callee
        {
            instances.entry(id.0).or_default().push(&call.instance);
        }
    }
    let is_certificate = matches!(purpose, Purpose::Certificate(_));
    let is_wanted = |transfer: &Transfer| match transfer {
        Transfer::Compare => is_certificate && !subject.step.is_paired && !is_annotated,
        Transfer::Load => is_certificate || subject.step.is_paired || is_annotated,
        Transfer::Bound => is_certificate,
        Transfer::Store => !purpose.is_test(),
        Transfer::Set => true,
    };
    let mut stems = Names::new(|_| false);
    let called = |(id, paths): (usize, Vec<&'a str>)| {
        let (id, body) = (BodyId(id), &model.bodies[id]);
        let is_stateful = subject.step.is_paired
            || body.init.is_some()
            || !body.c_state.is_empty()
            || !model.program.state(id).cells.is_empty();
        let name = stems.fresh(&body.reactor);
        let paths = if is_stateful { paths } else { vec![""] };
        let mut function =
            |path: &str| if path.is_empty() { name.clone() } else { stems.fresh(&format!("{name}.{path}")) };
        let functions = paths.into_iter().map(|path| (path, format!("{prefix}step_{}", function(path)))).collect();
        let (stem, analysis) = (format!("{prefix}c_{name}"), Analysis::of(subject, Callee::Body(id)));
        let mirrors = Mirrors::of(model, id, &analysis, &stem, purpose);
        let (errors, transfers) =
            (format!("{prefix}errors_{name}"), Transfer::ALL.into_iter().filter(is_wanted).collect());
        Called {
            id,
            functions,
            is_stateful,
            is_paired: subject.step.is_paired,
            stem,
            errors,
            analysis,
            mirrors,
            transfers,
        }
    };
    instances.into_iter().map(called).collect()
}

impl Called<'_> {
    pub fn function(&self, instance: &str) -> &str {
        &self.functions[if self.is_stateful { instance } else { "" }]
    }

    /// The variables that tell whether each of its functions has run.
    pub fn flags(&self) -> impl Iterator<Item = String> {
        self.functions.values().filter(|_| self.is_stateful).map(|function| format!("{function}_has_run"))
    }

    /// For the template `user.c`: its functions, which take the scalar inputs by value and the rest by address.
    pub fn functions(&self, model: &Model, paster: &Paster, has_errors: bool) -> Vec<Value> {
        let (body, prefix) = (&model.bodies[self.id.0], &paster.prefix);
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        let (mut locals, mut inputs, mut before, mut after) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut aliases = Vec::new();
        for Variable { name, role, ty, .. } in &body.variables {
            let is_input = *role == Role::Input;
            // No loop and no `memcpy`, which would need unwinding.
            let mut cells: Vec<(String, String, Option<Format>)> = Vec::new();
            for (index, piece) in layout::pieces(ty).into_iter().enumerate() {
                let (at, is_scalar) = (layout::parameter(prefix, name, index), piece.length().is_none());
                parameters.push(format!(
                    "{prefix}{} {}{at}",
                    type_name(piece.word()),
                    if is_input && is_scalar { "" } else { "*" }
                ));
                arguments.push(if !is_input && is_scalar { format!("*{at}") } else { at.clone() });
                for cell in 0..piece.ty.cells() {
                    let outer =
                        if is_scalar { arguments[arguments.len() - 1].clone() } else { format!("{at}[{cell}]") };
                    cells.push((
                        format!("{name}{}{}", piece.path, piece.ty.path(cell, None)),
                        outer,
                        piece.ty.cell(0).format(),
                    ));
                }
            }
            let element = match ty.innermost().as_scalar() {
                Some(Scalar::Float(format)) => format.name().to_owned(),
                Some(scalar) => format!("{prefix}{}", type_name(scalar.word())),
                None => {
                    aliases.push(format!("typedef {} {prefix}type_{name};", ty.innermost()));
                    format!("{prefix}type_{name}")
                }
            };
            let declared = format!("{element} {name}{}", ty.dimensions());
            let loads =
                || cells.iter().map(|(inner, outer, format)| format!("{inner} = {};", float::real(*format, outer)));
            let values =
                cells.iter().map(|(_, outer, format)| float::real(*format, outer)).collect::<Vec<_>>().join(", ");
            let initialised = match ty {
                Type::Scalar(_) => format!("{declared} = {values};"),
                Type::Array(element, _) if element.as_scalar().is_some() => format!("{declared} = {{{values}}};"),
                _ => format!("{declared}; {}", loads().collect::<Vec<_>>().join(" ")),
            };
            if is_input {
                inputs.push(format!("{initialised} (void){name};"));
                continue;
            } else if self.is_stateful {
                locals.push(format!("static {declared};"));
                before.extend(loads());
            } else {
                locals.push(initialised);
            }
            after.extend(
                cells.iter().map(|(inner, outer, format)| format!("{outer} = {};", float::ordinal(*format, inner))),
            );
        }
        // These come first, since a variable may hide the name of a type.
        let typed = body.c_state.iter().map(|TypedState { name, type_name, length, .. }| {
            format!("static {type_name} {name}{};", length.map_or(String::new(), |it| format!("[{it}]")))
        });
        let block = |span| {
            let text = model.sources.text(span);
            let returns_call = text.split("return").skip(1).any(|rest| !rest.trim_start().starts_with(';'));
            context! { text => paster.paste(span), returns_call }
        };
        let [compare, mut load, set, store, mut bound] = Transfer::ALL.map(|transfer| self.transfer(transfer, model));
        if let Some(settled) =
            model.program.state(self.id).settled.as_ref().filter(|_| self.transfers.contains(&Transfer::Bound))
        {
            let cells: Vec<_> = body
                .variables
                .iter()
                .flat_map(|it| (0..it.ty.cells()).map(|cell| (it.cell_name(cell), it.ty.cell(cell).format())))
                .collect();
            for ((cell, format), value) in settled.iter().map(|&(position, value)| (&cells[position], value as i64)) {
                load.push(format!("{cell} = {};", float::real(*format, &format!("{value}LL"))));
                let own = float::ordinal(*format, cell);
                bound.push(format!("__CPROVER_assert({own} == {value}LL, \"{cell} keeps the value of step 1\");"));
            }
        }
        let shared = context! {
            is_stateful => self.is_stateful,
            parameters,
            locals => aliases.into_iter().chain(typed).chain(locals).collect::<Vec<_>>(),
            inputs, before, after,
            errors => has_errors.then(|| format!("{}({});", self.errors, arguments.join(", "))),
            macros => model.program.body_macros(self.id).to_vec(),
            init => body.init.map(block),
            started => self.mirrors.started().map(|mirror| mirror.name.clone()),
            code => block(body.text),
            compare, load, store, bound,
        };
        let function = |(path, name): (&&str, &String)| {
            // The second of two runs finds the globals as other code has left them for the first.
            let is_second = self.is_paired && !self.mirrors.is_scripted && path.starts_with(RUNS[1]);
            context! { name => name.as_str(), set => if is_second { Vec::new() } else { set.clone() }, ..shared.clone() }
        };
        self.functions.iter().map(function).collect()
    }

    /// The statements in the body's function that carry out a transfer.
    fn transfer(&self, transfer: Transfer, model: &Model) -> Vec<String> {
        // What a first step sets up cannot be compared before it.
        if !self.transfers.contains(&transfer) || transfer == Transfer::Compare && self.mirrors.started().is_some() {
            return Vec::new();
        }
        let units = std::iter::once(None).chain((0..model.units.len()).map(Some));
        let helpers = units.filter_map(|unit| self.helper(transfer, unit, model));
        let mut statements = self.mirrors.statements(transfer, Scope::Instance, model);
        statements.extend(helpers.map(|(name, _)| format!("{{ void {name}(void); {name}(); }}")));
        statements
    }

    /// The name and the statements of the function that carries out the part of a transfer in one translation unit.
    fn helper(&self, transfer: Transfer, unit: Option<usize>, model: &Model) -> Option<(String, Vec<String>)> {
        let statements = self.mirrors.statements(transfer, unit.map_or(Scope::Shared, Scope::Unit), model);
        let name = format!("{}_{}{}", self.stem, transfer.name(), unit.map_or(0, |unit| unit + 1));
        (!statements.is_empty()).then_some((name, statements))
    }

    /// The functions to put at the end of a translation unit.
    pub fn helpers(&self, unit: Option<usize>, model: &Model) -> Vec<Value> {
        let helpers = self.transfers.iter().filter_map(|&transfer| self.helper(transfer, unit, model));
        helpers.map(|(name, statements)| context! { name, statements }).collect()
    }

    /// Such as `int cagen_c_R_cell0`, for the mirrors that one source file needs, or for all.
    pub fn declarations(&self, unit: Option<usize>, model: &Model) -> Vec<String> {
        let needed =
            self.mirrors.all().filter(|it| unit.is_none() || it.place.as_ref().is_some_and(|it| it.unit() == unit));
        needed.map(|mirror| format!("{} {}", plain_type(model, mirror.word), mirror.name)).collect()
    }
}
