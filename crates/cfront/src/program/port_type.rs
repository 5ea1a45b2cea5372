//! The types of the shared C that a model gives its ports.

use super::{Program, Rejection};
use crate::types::port_type;
use crate::{Body, Code, Options, Target, TypedState};
use cagen_source::{Diagnostic, Sources, Span};

/// What each of the `names` means in the shared `code`, which has no bodies.
pub fn port_types(
    sources: &mut Sources,
    code: &Code,
    names: &[(&str, Span)],
    options: &Options,
    target: &Target,
) -> Result<Vec<Result<cagen_declaration::Type, Diagnostic>>, Rejection> {
    let Some(&(_, first)) = names.first() else { return Ok(Vec::new()) };
    // The front end already resolves the types of state, so each name is asked about as one.
    let state = |(&(name, span), index): (&(&str, Span), usize)| TypedState {
        name: format!("cagen_port_{index}"),
        span,
        type_name: name.to_owned(),
        type_span: span,
        length: None,
    };
    let c_state = names.iter().zip(0..).map(state).collect();
    let bodies = [Body { text: Span { end: first.start, ..first }, c_state, ..Body::default() }];
    let program = Program::parse(sources, &Code { bodies: &bodies, units: &[], stubs: &[], ..*code }, options, target)?;
    let convert = |(&(name, span), index): (&(&str, Span), usize)| {
        let found = program.bodies.first().and_then(|body| body.reactor.typed_state.get(index));
        let converted = match (program.obstacles.first(), found) {
            (None, Some(&global)) => port_type(&program.tree.types, &program.tree[global].ty),
            (obstacle, _) => Err(obstacle.map_or("the C cannot be read", |it| &it.message).to_owned()),
        };
        converted.map_err(|why| Diagnostic::error(span, format!("`{name}` cannot be the type of a port: {why}")))
    };
    Ok(names.iter().zip(0..).map(convert).collect())
}
