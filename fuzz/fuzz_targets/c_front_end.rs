//! Any text is rejected with messages that can be shown, or is C that can be run. Shared code comes before a `@`.

#![no_main]

use cagen_cfront::{Body, BodyId, Callee, Code, Event, FunctionId, LoopBounds, Program, STANDARD_HEADERS, Target};
use cagen_declaration::{Role, Scalar, Type, Variable};
use cagen_source::{Diagnostic, Sources, Span};
use cagen_ir::{Terms, Word};
use cagen_report::Message;
use cagen_runner::threads::with_large_stack;
use std::path::Path;

libfuzzer_sys::fuzz_target!(|text: &str| {
    // Any other include could name any file on this machine.
    let rest = STANDARD_HEADERS
        .iter()
        .fold(text.to_owned(), |rest, (name, _)| rest.replace(&format!("#include <{name}>"), ""));
    if !rest.contains("include") {
        with_large_stack(|| run(text));
    }
});

fn run(text: &str) {
    let mut sources = Sources::default();
    let file = sources.add(Path::new("model.sys"), text);
    let text = &sources.file(file).text;
    let (shared_end, body_start) = text.find('@').map_or((0, 0), |at| (at, at + 1));
    let variable = |name: &str, role, word, length: Option<usize>| {
        let scalar = Type::Scalar(Scalar::Int(word));
        let ty = length.map_or(scalar.clone(), |length| Type::Array(scalar.into(), length));
        Variable::new(name.to_owned(), role, ty, Span::new(file, 0, 0))
    };
    let variables = vec![
        variable("x", Role::Input, Word::signed(32), None),
        variable("y", Role::Output, Word::signed(64), None),
        variable("s", Role::State, Word::unsigned(8), Some(4)),
    ];
    let targets: Vec<_> = Target::names().filter_map(Target::named).collect();
    let target = &targets[text.len() % targets.len()];
    let text = Span::new(file, body_start, text.len());
    let bodies = [Body { reactor: "R".to_owned(), variables, text, ..Body::default() }];
    let code = Code { shared: &[Span::new(file, 0, shared_end)], bodies: &bodies, ..Code::default() };
    match Program::parse(&mut sources, &code, &Default::default(), target) {
        Err(rejection) => rejection.errors.iter().for_each(|error| show(error, &sources)),
        Ok(program) => {
            let own = bodies[0].variables.iter().flat_map(|it| (0..it.ty.cells()).map(|at| it.ty.cell(at).word()));
            let words: Vec<Word> = own.chain(program.state(BodyId(0)).cells.iter().map(|cell| cell.word)).collect();
            call(&program, Callee::Body(BodyId(0)), &words, &sources);
            (0..program.annotated_functions().len())
                .for_each(|it| call(&program, Callee::Function(FunctionId(it)), &[], &sources));
        }
    }
}

fn call(program: &Program, callee: Callee, words: &[Word], sources: &Sources) {
    let mut terms = Terms::default();
    let cells: Vec<_> = words.iter().map(|&word| terms.new_var(word)).collect();
    let arguments: Vec<_> = cells.into_iter().map(|var| terms.var(var)).collect();
    let effect = program.call(callee, &arguments, &mut terms, &LoopBounds::default());
    assert!(effect.results.iter().zip(&arguments).all(|(&result, &cell)| terms.range(result).within(terms.range(cell))));
    let chosen = effect.events.iter().filter(|event| matches!(event, Event::Choose { .. })).count();
    assert_eq!(arguments.len() + chosen, terms.vars().len());
    for event in effect.events.iter().rev().take(20) {
        if let Event::Check { holds, fault } = event {
            assert!(terms.is_bool(*holds));
            show(&Diagnostic::error(fault.span, &fault.message), sources);
        }
    }
}

fn show(error: &Diagnostic, sources: &Sources) {
    Message::new(error, sources).render(error.severity);
}
