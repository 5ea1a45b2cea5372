//! Finds the other builds on which a model's C means just what it means on a verified target, so that guards let them pass.
//!
//! The C is read again for each candidate, and each body is run symbolically. Equal terms are equal meanings.

use cagen_cfront::target::{DataModel, Packing};
use cagen_cfront::{BodyId, Callee, Code, Effect, Event, FaultKind, LoopBounds, Options, Program, Target};
use cagen_emit::c::guards::demands;
use cagen_ir::{Import, Term, Terms, Var, Word};
use cagen_model::Model;
use cagen_source::Sources;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Candidates are tried until they have cost so many terms and bytes of C together. The rest are refused.
const BUDGET: usize = 5_000_000;
/// What each of these options makes of a data model.
const OPTIONS: [(&str, Change); 4] = [
    ("the other char", |model| model.char_is_signed ^= true),
    ("the other enums", |model| model.short_enums ^= true),
    ("the other bit-fields", |model| model.bit_fields_are_signed ^= true),
    ("packed", |model| {
        model.packing = if model.packing == Packing::Packed { Packing::Natural } else { Packing::Packed }
    }),
];

type Change = fn(&mut DataModel);

pub struct Alike {
    pub target: Target,
    pub sources: Sources,
    pub program: Program,
}

/// Of all bodies, in the terms of one [`Arena`].
#[derive(Default, PartialEq)]
struct Meaning {
    initial: Vec<i128>,
    /// Each with whether it is checked, and not assumed.
    conditions: Vec<(bool, Term)>,
    results: Vec<Term>,
    constants: Vec<Option<cagen_cfront::NamedValue>>,
}

#[derive(Default)]
struct Arena {
    terms: Terms,
    /// For each body's first variable, its second, and so on.
    variables: FxHashMap<(usize, Word), Term>,
    cost: usize,
}

pub fn alike(model: &Model, options: &Options) -> Vec<Alike> {
    let mut arena = Arena::default();
    let verified: Vec<_> = model.each_target().filter_map(|it| arena.meaning(model, &it.program)).collect();
    let translations = || model.each_target().flat_map(|it| it.program.translations());
    let aspects = translations().flat_map(|it| &it.aspects).copied().collect();
    let has_tests = translations().any(|it| !it.branches.is_empty() || !it.constants.is_empty());
    let tested = |target: &Target| {
        (demands(target, &aspects), has_tests.then(|| (target.family(), target.model.char_is_signed)))
    };
    let mut seen: BTreeSet<_> = model.each_target().map(|it| tested(&it.target)).collect();
    let Model { constants, enums, shared, bodies, units, stubs, .. } = model;
    let code = Code { constants, enums, shared, bodies, units, stubs };
    let mut found = Vec::new();
    for target in candidates(model).into_iter().filter(|target| seen.insert(tested(target))) {
        if verified.is_empty() || arena.cost > BUDGET {
            break;
        }
        let mut sources = model.sources.clone();
        arena.cost += sources.files().map(|(_, file)| file.text.len()).sum::<usize>();
        if let Ok(program) = Program::parse(&mut sources, &code, options, &target)
            && arena.meaning(model, &program).is_some_and(|meaning| verified.contains(&meaning))
        {
            found.push(Alike { target, sources, program });
        }
    }
    found
}

/// The likeliest come first.
fn candidates(model: &Model) -> Vec<Target> {
    let built_in = Target::names().filter_map(Target::named).map(|mut target| {
        target.dialect = cagen_cfront::target::Dialect { may_fuse: target.dialect.may_fuse, ..model.target.dialect };
        target
    });
    let mut all: Vec<Target> = model.each_target().map(|it| it.target.clone()).chain(built_in).collect();
    let variables = model.bodies.iter().flat_map(|body| &body.variables);
    if variables.flat_map(|it| it.ty.formats()).any(|format| format == cagen_ir::Format::DOUBLE) {
        all.retain(|target| target.model.double.format == model.target.model.double.format);
    }
    // A compiler that was asked has macros that would not follow the change.
    for (name, change) in OPTIONS {
        for mut target in all.clone().into_iter().filter(|target| target.header_folders().is_empty()) {
            change(&mut target.model);
            target.name += &format!(", {name}");
            all.push(target);
        }
    }
    all
}

impl Arena {
    /// None if some of it is not known.
    fn meaning(&mut self, model: &Model, program: &Program) -> Option<Meaning> {
        let constants = model.c_constants.keys().map(|name| program.constant(name)).collect();
        let mut meaning = Meaning { constants, ..Meaning::default() };
        for (index, body) in model.bodies.iter().enumerate() {
            let cells = &program.state(BodyId(index)).cells;
            let own = body.variables.iter().flat_map(|it| (0..it.ty.cells()).map(|cell| it.ty.cell(cell).word()));
            let words: Vec<Word> = own.chain(cells.iter().map(|cell| cell.word)).collect();
            let (terms, effect) = self.run(program, BodyId(index), &words)?;
            let mut import = Import::new(&terms);
            for var in terms.vars() {
                let key = (var.index(), terms.word(var));
                let fresh = |terms: &mut Terms| {
                    let var = terms.new_var(key.1);
                    terms.var(var)
                };
                import.bind(var, *self.variables.entry(key).or_insert_with(|| fresh(&mut self.terms)));
            }
            for event in &effect.events {
                let (is_check, holds) = match *event {
                    Event::Check { holds, .. } => (true, holds),
                    Event::Assume { holds } => (false, holds),
                    Event::Choose { .. } => continue,
                };
                let holds = import.term(&mut self.terms, holds);
                meaning.conditions.extend((holds != Term::TRUE).then_some((is_check, holds)));
            }
            meaning.initial.extend(cells.iter().map(|cell| cell.initial));
            meaning.results.extend(effect.results.iter().map(|&result| import.term(&mut self.terms, result)));
        }
        Some(meaning)
    }

    /// With loops unrolled as far as any proof would.
    fn run(&mut self, program: &Program, body: BodyId, words: &[Word]) -> Option<(Terms, Effect)> {
        let mut bounds = LoopBounds::default().exact();
        while self.cost <= BUDGET {
            let mut terms = Terms::default();
            let cells: Vec<Var> = words.iter().map(|&word| terms.new_var(word)).collect();
            let arguments: Vec<Term> = cells.into_iter().map(|var| terms.var(var)).collect();
            let effect = program.call(Callee::Body(body), &arguments, &mut terms, &bounds);
            self.cost += terms.count();
            let faults = effect.events.iter().filter_map(|event| match event {
                Event::Check { holds, fault } if *holds != Term::TRUE => Some((*holds, fault)),
                _ => None,
            });
            if faults.clone().any(|(holds, fault)| fault.kind == FaultKind::Unsupported && holds == Term::FALSE) {
                return None;
            }
            let loops: BTreeSet<_> =
                faults.filter(|(_, it)| it.kind == FaultKind::LoopBound).map(|(_, it)| it.span).collect();
            let mut deeper = false;
            loops.iter().for_each(|&at| deeper |= bounds.deepen(at));
            if !deeper {
                // An invariant may have proved a loop that goes on further.
                let is_whole = loops.is_empty() || !program.annotates_loop(Callee::Body(body));
                return is_whole.then_some((terms, effect));
            }
        }
        None
    }
}
