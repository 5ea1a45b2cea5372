//! Checks a reactor: what it is made of, and the properties stated on it.

use super::expression::Lowering;
use super::variables::{Interface, Interfaces};
use super::{Checker, Namespace, all};
use crate::{Behaviour, Noninterference, Reactor};
use cagen_cfront::BodyId;
use cagen_declaration::Role;
use cagen_source::{Diagnostic, Span};
use cagen_syntax::{Member, Name};

impl<'a> Checker<'a> {
    pub fn reactor(
        &mut self,
        own: &Interface<'a>,
        external: bool,
        body: Option<BodyId>,
        interfaces: Interfaces<'_, 'a>,
    ) -> Option<Reactor> {
        let contracts = self.bindings(own, interfaces);
        let behaviour = self.behaviour(own, external, body, interfaces);
        let (mut names, mut temporal, mut noninterference) = (Namespace::default(), Vec::new(), Vec::new());
        let mut covers = Vec::new();
        let mut lowering = Lowering::new(self, Some(&own.variables));
        let (allowed, expressions) = (lowering.allowed_settings(own.block), lowering.expressions);
        for member in &own.block.members {
            match &member.node {
                Member::Temporal { name, formula } => {
                    names.declare(name, (), &mut self.errors);
                    temporal.push(self.property(own, name, formula, interfaces));
                }
                Member::Cover { name, goal } => {
                    names.declare(name, (), &mut self.errors);
                    covers.push(self.property(own, name, goal, interfaces));
                }
                Member::Noninterference { name, secrets, observed } => {
                    names.declare(name, (), &mut self.errors);
                    let (secrets, observed) =
                        (self.ports(own, secrets, Role::Input), self.ports(own, observed, Role::Output));
                    noninterference.push(secrets.zip(observed).map(|(secrets, observed)| Noninterference {
                        name: name.text.clone(),
                        secrets: secrets.into_iter().map(|secret| secret.0).collect(),
                        observed,
                        span: member.span,
                    }));
                }
                _ => {}
            }
        }
        Some(Reactor {
            name: own.block.name.text.clone(),
            span: own.block.name.span,
            variables: own.variables.values.clone(),
            contracts: contracts?,
            behaviour: behaviour?,
            allowed: allowed?,
            expressions,
            temporal: all(temporal)?,
            covers: all(covers)?,
            noninterference: all(noninterference)?,
        })
    }

    fn behaviour(
        &mut self,
        own: &Interface<'a>,
        external: bool,
        body: Option<BodyId>,
        interfaces: Interfaces<'_, 'a>,
    ) -> Option<Behaviour> {
        let find = |wanted: fn(&Member) -> bool| own.block.members.iter().find(|m| wanted(&m.node)).map(|m| m.span);
        let text = find(|member| matches!(member, Member::Body(_)));
        let wire = find(|member| matches!(member, Member::Wire { .. }));
        let structure = own.instances.values.first().map(|(name, _)| name.span).or(wire);
        if let (None, Some(line)) = (body, find(|member| matches!(member, Member::Arithmetic(_) | Member::Init(_)))) {
            return self.fail(line, "this belongs in a reactor with a C body");
        }
        match (external, text, structure) {
            (true, None, None) => Some(Behaviour::Extern),
            (true, Some(span), _) | (true, _, Some(span)) => self.report(
                Diagnostic::error(span, "an `extern reactor` has neither a body nor instances or wires")
                    .with_help("remove `extern` now that it is implemented"),
            ),
            (false, Some(text), Some(structure)) => self.report(
                Diagnostic::error(text, "a reactor has either a body, or instances and wires, but not both")
                    .with_related(structure, "it is composed here")
                    .with_help("move the C into a reactor of its own, and wire an instance of that"),
            ),
            (false, Some(_), None) => body.map(Behaviour::Body),
            (false, None, _) => self.network(own, interfaces).map(Behaviour::Composed),
        }
    }

    fn ports(&mut self, own: &Interface<'a>, names: &[Name], role: Role) -> Option<Vec<(usize, Span)>> {
        all(names.iter().map(|name| {
            let missing = || format!("`{}` has no {role} `{}`", own.block.name.text, name.text);
            let variable = own.variables.find(name, &mut self.errors, missing)?;
            match own.variables.values[variable].role == role {
                true => Some((variable, name.span)),
                false => self.fail(name.span, format!("`{}` is no {role}; write `inputs -> outputs`", name.text)),
            }
        }))
    }
}
