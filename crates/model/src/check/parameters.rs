//! The `where` of parameters, and the constants that wires and bindings give them.

use super::expression::Lowering;
use super::variables::Interface;
use super::{Checker, all, variables};
use crate::Condition;
use cagen_syntax::{Block, Expr, ExprKind, Initial, Member, Port, Source};
use std::borrow::Cow;

impl Lowering<'_, '_> {
    /// The `where` of each line of parameters.
    pub fn allowed_settings(&mut self, block: &Block) -> Option<Vec<Condition>> {
        let written = block.members.iter().filter_map(|member| match &member.node {
            Member::Parameters { allowed, .. } => allowed.as_deref(),
            _ => None,
        });
        all(written.map(|allowed| {
            let earlier = self.varying_reads;
            let condition = self.condition(allowed)?;
            match self.varying_reads == earlier {
                true => Some(condition),
                false => self.checker.fail(allowed.span, "a `where` reads only parameters and constants"),
            }
        }))
    }
}

impl Checker<'_> {
    /// The constant that `source` stands for, or else its port.
    pub fn constant_source<'s>(&self, own: &Interface, source: &'s Source) -> Result<Cow<'s, Initial>, &'s Port> {
        let port = match source {
            Source::Constant(value) => return Ok(Cow::Borrowed(value)),
            Source::Port(port) => port,
        };
        let (Port { owner: None, name, span, .. }, []) = (port, &port.selectors[..]) else { return Err(port) };
        let is_constant = self.globals.constants.position(&name.text).is_some()
            || self.program.as_ref().is_some_and(|program| program.constant(&name.text).is_some());
        let node = match variables::literal_as_name(name) {
            Some(_) => ExprKind::Bool(name.text.eq_ignore_ascii_case("true")),
            None if is_constant && own.variables.get(&name.text).is_none() => {
                ExprKind::Reference { owner: None, name: name.clone() }
            }
            None => return Err(port),
        };
        Ok(Cow::Owned(Initial::Every(Expr { node, span: *span })))
    }
}
