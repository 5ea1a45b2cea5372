//! Ports, and the bindings of a contract's variables to them.

use super::variables::{Interface, Interfaces};
use super::{Checker, all};
use crate::{Binding, ContractId, Port, Source};
use cagen_declaration::{Role, Type, Variable};
use cagen_source::{Diagnostic, Span};
use cagen_syntax::{Member, Selector};
use std::borrow::Cow;

/// A port as a wire or binding names it.
pub struct End {
    pub port: Port,
    pub role: Role,
    pub starts_unknown: bool,
    pub ty: Type,
    pub name: String,
    pub span: Span,
    pub declared: Span,
}

impl End {
    /// The port of its cell with this index.
    pub fn cell(&self, index: usize) -> Port {
        Port { cell: Some(self.port.cell.unwrap_or(0) + index), ..self.port }
    }

    pub fn is_parameter(&self) -> bool {
        self.starts_unknown && self.role == Role::Input
    }
}

impl<'a> Checker<'a> {
    pub fn end(
        &mut self,
        own: &Interface<'a>,
        written: &cagen_syntax::Port,
        interfaces: Interfaces<'_, 'a>,
    ) -> Option<End> {
        let mut selectors: Vec<_> = written.selectors.iter().map(Cow::Borrowed).collect();
        let (owner, name) = match &written.owner {
            Some(whole) if whole.text != "self" && own.variables.get(&whole.text).is_some() => {
                selectors.insert(0, Cow::Owned(Selector::Field(written.name.clone())));
                (None, whole)
            }
            owner => (owner.as_ref().filter(|owner| owner.text != "self"), &written.name),
        };
        let (instance, owner) = match owner {
            None => (None, own),
            Some(name) => {
                let missing = || format!("`{}` has no instance `{}`", own.block.name.text, name.text);
                let instance = own.instances.find(name, &mut self.errors, missing)?;
                (Some(instance), interfaces.reactors[own.instances.values[instance].1.0].as_ref()?)
            }
        };
        let missing = || format!("`{}` has no port `{}`", owner.block.name.text, name.text);
        let variable = owner.variables.find(name, &mut self.errors, missing)?;
        let declared = &owner.variables.values[variable];
        let (mut cell, mut ty) = (None, &declared.ty);
        let part_name =
            |cell: Option<usize>, ty| format!("{}{}", declared.name, declared.ty.path(cell.unwrap_or(0), Some(ty)));
        for selector in &selectors {
            let (offset, part) = match (&**selector, ty) {
                (Selector::Index(index), Type::Array(element, length)) => {
                    (self.count(index, 0..=length - 1, "index")? * element.cells(), &**element)
                }
                (Selector::Field(name), Type::Struct(fields)) => self.field(fields, name)?,
                (Selector::Index(index), _) => {
                    return self.fail(index.span, format!("`{}` is not an array", part_name(cell, ty)));
                }
                (Selector::Field(name), _) => {
                    return self.fail(name.span, format!("`{}` is not a struct", part_name(cell, ty)));
                }
            };
            (cell, ty) = (Some(cell.unwrap_or(0) + offset), part);
        }
        let name = part_name(cell, ty);
        Some(End {
            port: Port { instance, variable, cell },
            role: declared.role,
            starts_unknown: declared.starts_unknown,
            ty: ty.clone(),
            name: crate::path(instance.map_or("", |instance| &own.instances.values[instance].0.text), &name),
            span: written.span,
            declared: declared.span,
        })
    }

    pub fn bindings(&mut self, own: &Interface<'a>, interfaces: Interfaces<'_, 'a>) -> Option<Vec<Binding>> {
        let lines = own.block.members.iter().filter_map(|member| match &member.node {
            Member::Bindings(bindings) => Some(bindings),
            _ => None,
        });
        all(lines.flatten().map(|written| self.binding(own, written, interfaces)))
    }

    fn binding(
        &mut self,
        own: &Interface<'a>,
        written: &cagen_syntax::Binding,
        interfaces: Interfaces<'_, 'a>,
    ) -> Option<Binding> {
        let name = &written.contract;
        let missing = || format!("there is no contract `{}`", name.text);
        let id = self.globals.contracts.find(name, &mut self.errors, missing)?;
        let contract = interfaces.contracts[id].as_ref()?;
        let mut listed = vec![None; contract.variables.values.len()];
        all(written.bound.iter().map(|(variable, port)| {
            let missing = || format!("`{}` has no variable `{}`", name.text, variable.text);
            let position = contract.variables.find(variable, &mut self.errors, missing)?;
            if contract.variables.values[position].role == Role::Ghost {
                return self.fail(variable.span, format!("`{}` is a ghost, which is never bound", variable.text));
            }
            match listed[position].replace(port) {
                Some(_) => self.fail(variable.span, format!("`{}` is bound twice", variable.text)),
                None => Some(()),
            }
        }))?;
        let variables =
            contract.variables.values.iter().zip(listed).filter(|(variable, _)| variable.role != Role::Ghost);
        let sources = all(variables.map(|(variable, listed)| {
            let same_name = cagen_syntax::Name { text: variable.name.clone(), span: written.span };
            let implicit =
                cagen_syntax::Port { owner: None, name: same_name, selectors: Vec::new(), span: written.span };
            if listed.is_none() && own.variables.get(&variable.name).is_none() {
                let (role, user) = (variable.keyword(), &own.block.name.text);
                let message =
                    format!("the {role} `{}` of `{}` is not bound to anything in `{user}`", variable.name, name.text);
                let help = format!("declare it in `{user}`, or bind it: `{}[{} <- …]`", name.text, variable.name);
                return self.report(Diagnostic::error(written.span, message).with_help(help));
            }
            match listed.map_or(Err(&implicit), |source| self.constant_source(own, source)) {
                Ok(constant) if variable.role == Role::Input => {
                    self.cells(&constant, &variable.ty).map(Source::Constant)
                }
                Ok(constant) => {
                    self.fail(constant.span(), format!("the output `{}` cannot be bound to a constant", variable.name))
                }
                Err(port) => self.end(own, port, interfaces).and_then(|end| self.bind(variable, end)).map(Source::Port),
            }
        }))?;
        Some(Binding { contract: ContractId(id), sources, span: written.span })
    }

    fn bind(&mut self, variable: &Variable, end: End) -> Option<Port> {
        let (name, target) = (&variable.name, &end.name);
        let message = match (variable.role, end.port.instance, end.role) {
            _ if variable.is_parameter() && !(end.is_parameter() && end.port.instance.is_none()) => {
                format!(
                    "the parameter `{name}` must be bound to an own parameter or a constant, which `{target}` is not"
                )
            }
            (Role::Input, None, Role::Input)
            | (Role::Output, None, Role::Output | Role::State)
            | (Role::Output, Some(_), Role::Input | Role::Output) => match variable.ty == end.ty {
                true => return Some(end.port),
                false => {
                    format!("`{name}` has the type {}, but is bound to `{target}` of type {}", variable.ty, end.ty)
                }
            },
            (Role::Input, ..) => format!("the input `{name}` must be bound to an own input, which `{target}` is not"),
            _ => format!("the output `{name}` cannot be bound to the {} `{target}`", end.role),
        };
        let error = Diagnostic::error(end.span, message).with_related(variable.span, "the contract's variable");
        self.report(error.with_related(end.declared, "is bound to this"))
    }
}
