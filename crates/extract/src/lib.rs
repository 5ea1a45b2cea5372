//! A model as C to ship: a header and a source file for each reactor and for the monitor of each contract.

mod body;
mod composed;
mod fields;
mod likeness;
mod monitor;
mod shared;

use cagen_cfront::{BodyId, Options, Program};
use cagen_emit::c::guards::Reading;
use cagen_emit::text::place;
use cagen_model::{Behaviour, ContractId, Model, ReactorId, Selection};
use cagen_source::{Diagnostic, Span};
use fields::Fields;
use minijinja::{Value, context};
use rustc_hash::FxHashSet;
use shared::{Layout, Shared};

/// A header of ours must not hide one of these from a compiler that is told to look in the folder.
const SYSTEM_HEADERS: &str = "alloca assert complex ctype endian errno fcntl features fenv float inttypes limits locale \
    malloc math memory sched setjmp signal stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib string strings \
    threads time unistd wchar";

pub struct File {
    pub name: String,
    pub text: String,
}

/// What a reactor or a monitor is called in C.
struct Unit {
    /// The `R` of `R_state`, `init_R` and `next_R`.
    name: String,
    /// Of its two files.
    stem: String,
    span: Span,
}

struct Extractor<'a> {
    model: &'a Model,
    shared: Shared<'a>,
    /// By reactor.
    units: Vec<Unit>,
    fields: Vec<Fields>,
    /// By body.
    functions: Vec<Value>,
}

/// Fails if `selection` leaves open which transitions a contract has. `options` are those that the model was read with.
pub fn extract(model: &Model, selection: &Selection, options: &Options) -> Result<Vec<File>, Diagnostic> {
    model.setting(selection)?;
    model.demand_one_meaning()?;
    let (units, monitors) = units(model);
    let alike = likeness::alike(model, options);
    let verified = model.each_target().map(|it| (&it.target, &it.sources, &it.program));
    let builds: Vec<_> = verified.chain(alike.iter().map(|it| (&it.target, &it.sources, &it.program))).collect();
    let readings = (0..=model.units.len()).map(|unit| {
        builds.iter().map(move |&(target, sources, it)| Reading {
            target,
            sources,
            translation: &it.translations()[unit],
        })
    });
    let shared = Shared::new(model, readings.map(Iterator::collect).collect());
    let programs: Vec<&Program> = builds.iter().map(|&(_, _, program)| program).collect();
    let mut fields: Vec<_> = model.reactors.iter().map(Fields::of_reactor).collect();
    let mut functions = vec![Value::UNDEFINED; model.bodies.len()];
    for ((fields, reactor), unit) in fields.iter_mut().zip(&model.reactors).zip(&units) {
        fields.add_network(model, reactor, &units);
        if let Behaviour::Body(id) = reactor.behaviour {
            fields.add_state_in_c(&model.bodies[id.0], id, &programs);
            let name = format!("{}step_{}", shared.prefix, unit.name);
            functions[id.0] = body::function(model, id, &name, fields, &shared.texts[0], &shared.prefix);
        }
    }
    let mut files = shared.files(&functions);
    let extractor = Extractor { model, shared, units, fields, functions };
    files.extend((0..model.reactors.len()).flat_map(|index| extractor.reactor(ReactorId(index))));
    for (index, unit) in monitors.iter().enumerate() {
        let (fields, values) = monitor::monitor(model, ContractId(index), selection)?;
        files.extend(extractor.pair(unit, &fields, "monitor", values));
    }
    Ok(files)
}

/// For the reactors and for the contracts. File names differ also where case does not count.
fn units(model: &Model) -> (Vec<Unit>, Vec<Unit>) {
    let mut stems: FxHashSet<String> = SYSTEM_HEADERS.split(' ').map(str::to_owned).collect();
    let is_system = |name: &str| SYSTEM_HEADERS.split(' ').any(|header| header == name);
    let mut unit = |name: String, span| {
        let mut stem = name.clone();
        // `Limits.h` is left alone: it is a likely name, and it hides nothing where case counts.
        if is_system(&stem.to_lowercase()) && !is_system(&stem) && stems.insert(format!("{}.", stem.to_lowercase())) {
            return Unit { name, stem, span };
        }
        while !stems.insert(stem.to_lowercase()) {
            stem.push('_');
        }
        Unit { name, stem, span }
    };
    let reactors = model.reactors.iter().map(|reactor| unit(reactor.name.clone(), reactor.span)).collect();
    let reactor_names: FxHashSet<&String> = model.reactors.iter().map(|reactor| &reactor.name).collect();
    let all = model.contracts.iter().map(|contract| &contract.name).chain(reactor_names.iter().copied());
    let mut names: FxHashSet<String> = all.cloned().collect();
    let monitors = model.contracts.iter().map(|contract| {
        let mut name = contract.name.clone();
        if reactor_names.contains(&name) {
            while !names.insert(name.clone()) {
                name += "_monitor";
            }
        }
        unit(name, contract.span)
    });
    (reactors, monitors.collect())
}

impl Extractor<'_> {
    fn reactor(&self, id: ReactorId) -> [File; 2] {
        let (unit, fields) = (&self.units[id.0], &self.fields[id.0]);
        match self.model.reactor(id).behaviour {
            Behaviour::Body(body) => self.pair(unit, fields, "body", self.body(unit, body)),
            Behaviour::Composed(_) => {
                let step = composed::step(self.model, id, &self.units, &self.fields);
                self.pair(unit, fields, "composed", context! { step })
            }
            Behaviour::Extern => self.pair(unit, fields, "extern", context! {}),
        }
    }

    fn body(&self, unit: &Unit, id: BodyId) -> Value {
        let own_names = ["{}_state", "init_{}", "next_{}"].map(|pattern| pattern.replace("{}", &unit.name));
        context! {
            function => self.functions[id.0].clone(),
            options => self.shared.options(0, [id]),
            taken => own_names.into_iter().filter(|name| self.shared.words.contains(name.as_str())).collect::<Vec<_>>(),
            shared => (self.shared.layout != Layout::Apart).then(|| self.shared.header()),
            closing => self.shared.texts[0].closing(),
        }
    }

    fn pair(&self, unit: &Unit, fields: &Fields, kind: &str, particular: Value) -> [File; 2] {
        let types = self.shared.types.iter().filter(|_| fields.has_enums);
        let values = context! {
            kind,
            name => unit.name.as_str(),
            stem => unit.stem.as_str(),
            place => place(&self.model.sources, unit.span),
            headers => types.chain(&fields.headers).cloned().collect::<Vec<_>>(),
            fields => fields.declarations(),
            initial => fields.initial.clone(),
            ..particular
        };
        [("h", "extracted.h"), ("c", "extracted.c")].map(|(extension, template)| {
            self.shared.render(template, format!("{}.{extension}", unit.stem), values.clone())
        })
    }
}
