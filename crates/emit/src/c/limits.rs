//! What the C back ends cannot express. A file for such an obligation does not compile, so that nothing passes it.

use super::Purpose;
use super::called::Called;
use crate::Subject;
use cagen_cfront::{Aspect, Origin};
use cagen_ir::Format;

/// Why a program for this purpose would not mean what the obligation does.
pub fn obstacle(subject: &Subject, called: &[Called], purpose: Purpose) -> Option<String> {
    let (model, is_paired) = (subject.model, subject.step.is_paired);
    let is_double_narrow = model.target.model.double.supported() != Some(Format::DOUBLE);
    let is_misread = || match purpose {
        // The target's compiler takes a `double` of ours for 32 bits, and a checker takes one of the user's for 64.
        Purpose::Reproducer(_) => subject.expansion.step.terms.floats().any(|float| float.format == Format::DOUBLE),
        _ => !called.is_empty() && model.program.translations().iter().any(|it| it.aspects.contains(&Aspect::Floats)),
    };
    if is_double_narrow && is_misread() {
        return Some("a `double` has only 32 bits on this target".to_owned());
    }
    called.iter().find_map(|called| {
        let (state, body) = (model.program.state(called.id), &model.bodies[called.id.0]);
        let unnamed = state.cells.iter().zip(&called.mirrors.cells).find(|(_, mirror)| !mirror.is_reachable());
        let is_unset = |(origin, _): (&Origin, _)| *origin == Origin::Environment(None);
        match (unnamed, purpose) {
            (Some((cell, _)), Purpose::Certificate(_)) => {
                Some(format!("C cannot give `{}` an arbitrary value", cell.name))
            }
            (Some((cell, _)), _) if is_paired => Some(format!("C cannot keep `{}` apart for two runs", cell.name)),
            _ if is_paired && (body.init.is_some() || state.settled.is_some()) => {
                Some("C cannot set up its state apart for two runs".to_owned())
            }
            (_, Purpose::Reproducer(_)) => None,
            _ if called.analysis.choices().any(is_unset) => {
                Some(format!("C has no name for a global that other code sets for `{}`", body.reactor))
            }
            _ => None,
        }
    })
}

/// The same for SeaHorn alone.
pub fn seahorn_obstacle(called: &[Called]) -> Option<&'static str> {
    let is_outside = |(origin, _): (&Origin, _)| {
        matches!(origin, Origin::Volatile(_) | Origin::Result { .. } | Origin::Written { .. })
    };
    called.iter().find_map(|called| match () {
        _ if called.analysis.has_floats() => Some("floating-point numbers"),
        _ if called.analysis.choices().any(is_outside) => Some("stubs and `volatile` objects"),
        _ if called.mirrors.cells.iter().any(|it| !it.is_reachable()) => Some("state that C has no name for"),
        _ => None,
    })
}
