//! Types, declarations and initial values: what a contract or reactor shows to its users.

use super::{Checker, Namespace, all, declared_twice};
use crate::ReactorId;
use cagen_cfront::TypedState;
use cagen_declaration::{Role, Scalar, Struct, Type, Variable};
use cagen_ir::{Format, Word};
use cagen_source::Diagnostic;
use cagen_syntax::{Block, ExprKind, Group, Initial, Member, Name, TypeName};
use std::sync::Arc;

const MAX_CELLS: usize = 65_536;
const MAX_DIMENSIONS: usize = 16;

pub const TYPE_NAMES: [&str; 15] = [
    "bool", "int8", "int16", "short", "int32", "int", "int64", "long", "uint8", "uint16", "uint32", "uint", "uint64",
    "float", "double",
];

pub struct Interface<'a> {
    pub block: &'a Block,
    pub variables: Namespace<'a, Variable>,
    pub instances: Namespace<'a, (&'a Name, ReactorId)>,
    pub c_state: Namespace<'a, TypedState>,
}

impl<'a> Interface<'a> {
    fn of(block: &'a Block) -> Interface<'a> {
        let (variables, instances, c_state) = Default::default();
        Interface { block, variables, instances, c_state }
    }
}

/// By id; absent where a declaration has an error.
#[derive(Clone, Copy)]
pub struct Interfaces<'i, 'a> {
    pub contracts: &'i [Option<Interface<'a>>],
    pub reactors: &'i [Option<Interface<'a>>],
}

pub fn built_in_type(name: &str) -> Option<Scalar> {
    Some(Scalar::Int(match name {
        "bool" => return Some(Scalar::Bool),
        "float" => return Some(Scalar::Float(Format::SINGLE)),
        "double" => return Some(Scalar::Float(Format::DOUBLE)),
        "int8" => Word::signed(8),
        "int16" | "short" => Word::signed(16),
        "int32" | "int" => Word::signed(32),
        "int64" | "long" => Word::signed(64),
        "uint8" => Word::unsigned(8),
        "uint16" => Word::unsigned(16),
        "uint32" | "uint" => Word::unsigned(32),
        "uint64" => Word::unsigned(64),
        _ => return None,
    }))
}

pub fn literal_as_name(name: &Name) -> Option<Diagnostic> {
    let is_literal = matches!(name.text.as_str(), "TRUE" | "true" | "FALSE" | "false");
    is_literal.then(|| Diagnostic::error(name.span, format!("`{}` is a value, so it cannot be a name", name.text)))
}

impl<'a> Checker<'a> {
    pub fn contract_interface(&mut self, block: &'a Block) -> Option<Interface<'a>> {
        let mut interface = Interface::of(block);
        let mut declared = Vec::new();
        for member in &block.members {
            match &member.node {
                Member::Declaration { role: Role::State, .. } => declared.push(
                    self.report(
                        Diagnostic::error(member.span, "a contract has no state variables")
                            .with_help("use modes, `old(…)` or a `ghost` variable"),
                    ),
                ),
                Member::Declaration { role, groups } => {
                    declared.extend(groups.iter().map(|group| self.variables(group, *role, &mut interface)));
                }
                Member::Parameters { groups, .. } => declared.push(self.declare_parameters(groups, &mut interface)),
                _ => {}
            }
        }
        for member in &block.members {
            if let Member::Ghost { variable, .. } = &member.node {
                let scalar = self.scalar_type(&variable.ty, "a ghost");
                declared.push(scalar.and_then(|_| self.variables(variable, Role::Ghost, &mut interface)));
            }
        }
        all(declared).filter(|_| !block.damaged).map(|_| interface)
    }

    pub fn reactor_interface(&mut self, block: &'a Block) -> Option<Interface<'a>> {
        let mut interface = Interface::of(block);
        let mut declared = Vec::new();
        let has_body = block.members.iter().any(|member| matches!(member.node, Member::Body(_)));
        for member in &block.members {
            if let Member::Parameters { groups, .. } = &member.node {
                declared.push(self.declare_parameters(groups, &mut interface));
            }
            let Member::Declaration { role, groups } = &member.node else { continue };
            for group in groups {
                let reactor = self.globals.reactors.position(&group.ty.name.text);
                declared.push(match reactor.filter(|_| built_in_type(&group.ty.name.text).is_none()) {
                    _ if has_body && *role == Role::State && self.is_c_type(&group.ty.name.text) => {
                        self.typed_state(group, &mut interface)
                    }
                    Some(reactor) => self.instances(group, *role, ReactorId(reactor), &mut interface),
                    None => self.variables(group, *role, &mut interface),
                });
            }
        }
        for (name, _) in &interface.instances.values {
            self.errors.extend(interface.variables.span(&name.text).map(|variable| declared_twice(name, variable)));
        }
        for state in &interface.c_state.values {
            let name = Name { text: state.name.clone(), span: state.span };
            self.errors.extend(interface.variables.span(&name.text).map(|variable| declared_twice(&name, variable)));
        }
        all(declared).filter(|_| !block.damaged).map(|_| interface)
    }

    fn instances(&mut self, group: &'a Group, role: Role, reactor: ReactorId, into: &mut Interface<'a>) -> Option<()> {
        let ty = &group.ty.name;
        if role != Role::State {
            return self.fail(ty.span, format!("`{}` is a reactor; declare an instance of it with `state`", ty.text));
        }
        if !group.ty.lengths.is_empty() || group.initial.is_some() {
            return self.fail(ty.span, "an instance has neither a length nor an initial value");
        }
        for name in &group.names {
            if name.text == "self" {
                return self.fail(name.span, "an instance cannot be called `self`, since `self.x` is an own port");
            }
            into.instances.declare(name, (name, reactor), &mut self.errors);
        }
        Some(())
    }

    fn variables(&mut self, group: &'a Group, role: Role, into: &mut Interface<'a>) -> Option<()> {
        let ty = self.ty(&group.ty)?;
        self.spend(ty.cells() * group.names.len(), group.ty.name.span)?;
        let starts_unknown = group.initial.as_ref().is_some_and(|initial| self.is_any(initial));
        let has_body = || into.block.members.iter().any(|member| matches!(member.node, Member::Body(_)));
        let initial = match &group.initial {
            Some(any) if starts_unknown && (role == Role::Input || !has_body()) => {
                return self
                    .fail(any.span(), "only the state and the outputs of a reactor with a body start with `any`");
            }
            Some(initial) if !starts_unknown => self.cells(initial, &ty)?,
            _ => vec![0; ty.cells()],
        };
        let earlier = self.errors.len();
        for name in &group.names {
            self.errors.extend(literal_as_name(name));
            self.errors.extend(self.globals.constants.span(&name.text).map(|constant| declared_twice(name, constant)));
            let plain = Variable::new(name.text.clone(), role, ty.clone(), name.span);
            into.variables.declare(
                name,
                Variable { initial: initial.clone(), starts_unknown, ..plain },
                &mut self.errors,
            );
        }
        (self.errors.len() == earlier).then_some(())
    }

    fn declare_parameters(&mut self, groups: &'a [Group], into: &mut Interface<'a>) -> Option<()> {
        let first = into.variables.values.len();
        all(groups.iter().map(|group| match &group.initial {
            Some(initial) => self.report(
                Diagnostic::error(initial.span(), "a parameter has no value of its own")
                    .with_help("limit it with `where`, or set it where it is used, as in `500 -> a.limit`"),
            ),
            None => self.variables(group, Role::Input, into),
        }))?;
        into.variables.values[first..].iter_mut().for_each(|variable| variable.starts_unknown = true);
        Some(())
    }

    /// A constant of that name comes first.
    fn is_any(&self, initial: &Initial) -> bool {
        let Initial::Every(value) = initial else { return false };
        matches!(&value.node, ExprKind::Reference { owner: None, name } if name.text == "any")
            && self.globals.constants.position("any").is_none()
    }

    /// The value of each cell of a constant of this type.
    pub fn cells(&mut self, written: &Initial, ty: &Type) -> Option<Vec<i128>> {
        match written {
            Initial::Every(value) => {
                let one = ty.innermost();
                let cells = (0..one.cells()).map(|cell| match (&value.node, one) {
                    (ExprKind::Number(0), Type::Struct(_)) => Some(0),
                    _ => self.value_of_type(value, one.cell(cell)),
                });
                Some(cells.collect::<Option<Vec<_>>>()?.repeat(ty.cells() / one.cells()))
            }
            Initial::Parts(values) if ty.parts().len() == values.node.len() => {
                Some(all(values.node.iter().zip(ty.parts()).map(|(value, part)| self.cells(value, part)))?.concat())
            }
            Initial::Parts(values) => {
                self.fail(values.span, format!("a list of {} does not fit the type {ty}", values.node.len()))
            }
        }
    }

    pub fn ty(&mut self, written: &TypeName) -> Option<Type> {
        let element = match self.c_types.get(&written.name.text) {
            Some(of_c) => of_c.clone()?,
            None => Type::Scalar(self.scalar(&written.name)?),
        };
        let lengths = self.lengths(written)?.into_iter().rev();
        let ty = lengths.fold(element, |element, length| Type::Array(Arc::new(element), length));
        match ty.cells() {
            ..=MAX_CELLS => Some(ty),
            _ => {
                self.fail(written.name.span, format!("the type {ty} is over the array size limit of {MAX_CELLS} cells"))
            }
        }
    }

    pub fn lengths(&mut self, written: &TypeName) -> Option<Vec<usize>> {
        if let Some(length) = written.lengths.get(MAX_DIMENSIONS) {
            return self.fail(length.span, format!("this is over the limit of {MAX_DIMENSIONS} dimensions"));
        }
        all(written.lengths.iter().map(|length| self.count(length, 1..=MAX_CELLS, "array size")))
    }

    pub fn scalar_type(&mut self, written: &TypeName, what: &str) -> Option<Scalar> {
        match (written.lengths.first(), self.c_types.get(&written.name.text).cloned()) {
            (Some(length), _) => self.fail(length.span, format!("{what} cannot be an array")),
            (None, Some(of_c)) => of_c?
                .as_scalar()
                .cloned()
                .or_else(|| self.fail(written.name.span, format!("{what} cannot be a struct or an array"))),
            (None, None) => self.scalar(&written.name),
        }
    }

    /// Its first cell, and its type.
    pub fn field<'s>(&mut self, declared: &'s Struct, name: &Name) -> Option<(usize, &'s Type)> {
        declared.field(&name.text).or_else(|| {
            let known = declared.fields.iter().map(|field| field.0.as_str());
            self.unknown(name, format!("`{}` has no field `{}`", declared.name, name.text), known)
        })
    }

    fn scalar(&mut self, name: &Name) -> Option<Scalar> {
        let (text, globals) = (name.text.as_str(), &self.globals);
        if let Some(scalar) = built_in_type(text).or_else(|| globals.enums.get(text).cloned().map(Scalar::Enum)) {
            return Some(if text == "double" { Scalar::Float(self.double) } else { scalar });
        }
        let error = match text {
            "clock" => cagen_syntax::clock(name.span),
            _ if globals.contracts.get(text).is_some() => {
                Diagnostic::error(name.span, format!("`{text}` is a contract, but a type or a reactor is needed here"))
            }
            _ => {
                let known = TYPE_NAMES.into_iter().chain(globals.enums.names()).chain(globals.reactors.names());
                super::unknown(self.errors.len(), name, format!("there is no type `{text}`"), known)
            }
        };
        self.report(error)
    }
}
