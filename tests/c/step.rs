//! Runs one step of a body with the variables `input x : int`, `output y : int64` and `state s : uint8[4]`.

use cagen_cfront::{
    Body, BodyId, Callee, Code, Event, FaultKind, LoopBounds, Options, Program, Rejection, arbitrary_cells,
};
use cagen_declaration::{Constant, Role, Scalar, Type, Variable};
use cagen_ir::{Evaluator, Terms, Word};
use cagen_source::{Sources, Span};
use std::path::Path;

/// `y` after the step, or what stopped it and where. Shared code comes before a `@`.
pub fn step(code: &str, x: i128) -> String {
    let thread = std::thread::Builder::new().stack_size(1 << 30);
    std::thread::scope(|scope| thread.spawn_scoped(scope, || outcome(code, x)).unwrap().join().unwrap())
}

fn outcome(code: &str, x: i128) -> String {
    let mut sources = Sources::default();
    let file = sources.add(Path::new("model.sys"), code);
    let (shared_end, body_start) = code.find('@').map_or((0, 0), |at| (at, at + 1));
    let span = Span::new(file, 0, 0);
    let variable = |name: &str, role, word, length: Option<usize>| Variable {
        starts_unknown: false,
        name: name.to_owned(),
        role,
        ty: length.into_iter().fold(Type::Scalar(Scalar::Int(word)), |cell, length| Type::Array(cell.into(), length)),
        initial: vec![0; length.unwrap_or(1)],
        span,
    };
    let variables = vec![
        variable("x", Role::Input, Word::signed(32), None),
        variable("y", Role::Output, Word::signed(64), None),
        variable("s", Role::State, Word::unsigned(8), Some(4)),
    ];
    let constant = |name: &str, word, value| Constant { name: name.to_owned(), ty: Scalar::Int(word), value, span };
    let constants = [constant("THREE", Word::unsigned(8), 3), constant("LEAST", Word::signed(32), i32::MIN.into())];
    let bodies =
        [Body { reactor: "R".to_owned(), variables, text: Span::new(file, body_start, code.len()), ..Body::default() }];
    let code =
        Code { constants: &constants, shared: &[Span::new(file, 0, shared_end)], bodies: &bodies, ..Code::default() };
    let program = match Program::parse(&mut sources, &code, &Options::default(), &Default::default()) {
        Ok(program) => program,
        Err(Rejection { errors, .. }) => {
            let show = |error: &cagen_source::Diagnostic| {
                let (text, help) =
                    (error.span.map_or("", |span| sources.text(span)), error.help.as_deref().unwrap_or(""));
                format!("invalid `{text}`: {} {help}", error.message)
            };
            return errors.iter().map(show).collect::<Vec<_>>().join("\n");
        }
    };
    let mut loop_bounds = LoopBounds::default();
    loop {
        let mut terms = Terms::default();
        let mut arguments = arbitrary_cells(&bodies[0].variables, &mut terms);
        arguments.extend(program.state(BodyId(0)).cells.iter().map(|cell| terms.constant(cell.initial)));
        let effect = program.call(Callee::Body(BodyId(0)), &arguments, &mut terms, &loop_bounds);
        let mut values = Evaluator::new(&terms);
        values.set(terms.vars().next().unwrap(), x);
        values.update();
        let failed = effect.events.iter().find_map(|event| match event {
            Event::Check { holds, fault } if !values.holds(*holds) => Some(fault),
            _ => None,
        });
        match failed {
            None => return values.value(effect.results[1]).to_string(),
            Some(fault) if fault.kind == FaultKind::LoopBound && loop_bounds.deepen(fault.span) => {}
            Some(fault) => {
                let kind = if fault.kind == FaultKind::Error { "error" } else { "unknown" };
                return format!("{kind} `{}`: {}", sources.text(fault.span), fault.message);
            }
        }
    }
}

/// Each case is code, `x` and the outcome. A number must match exactly; in a message, `…` stands for any text.
pub fn expect(cases: &[(&str, i128, &str)]) {
    let mut wrong = Vec::new();
    for &(code, x, expected) in cases {
        let found = step(code, x);
        let in_order = |rest, part: &str| str::split_once(rest, part).map(|(_, rest)| rest);
        let matches = if expected.parse::<i128>().is_ok() {
            found == expected
        } else {
            found.starts_with(expected.split('…').next().unwrap())
                && expected.split('…').try_fold(&*found, in_order).is_some()
        };
        if !matches {
            wrong.push(format!("{code:.300}\n  with x = {x}, expected {expected}\n  found {found:.300}"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
