//! A model as C to ship: a header and a source file for each reactor and for the monitor of each contract.

mod composed;
mod fields;
mod monitor;
mod shared;

use crate::cfront::BodyId;
use crate::declaration::Role;
use crate::diagnostic::Diagnostic;
use crate::emit::c::user::Paster;
use crate::emit::text::{place, render};
use crate::model::{Behaviour, ContractId, Model, ReactorId, Selection};
use crate::source::Span;
use fields::Fields;
use minijinja::{Value, context};
use rustc_hash::FxHashSet;
use shared::Shared;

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
    paster: Paster<'a>,
    shared: Shared,
    /// By reactor.
    units: Vec<Unit>,
    fields: Vec<Fields>,
}

/// Fails if `selection` leaves open which transitions a contract has.
pub fn extract(model: &Model, selection: &Selection) -> Result<Vec<File>, Diagnostic> {
    model.setting(selection)?;
    let (units, monitors) = units(model);
    let paster = Paster::new(model);
    let mut fields: Vec<_> = model.reactors.iter().map(Fields::of_reactor).collect();
    fields.iter_mut().zip(&model.reactors).for_each(|(fields, reactor)| fields.add_network(model, reactor, &units));
    let extractor = Extractor { model, shared: Shared::new(model, &paster), paster, units, fields };
    let mut files = extractor.shared.files(model, &extractor.paster);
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
            Behaviour::Body(body) => self.pair(unit, fields, "body", self.body(unit, fields, body)),
            Behaviour::Composed(_) => {
                let step = composed::step(self.model, id, &self.units, &self.fields);
                self.pair(unit, fields, "composed", context! { step })
            }
            Behaviour::Extern => self.pair(unit, fields, "extern", context! {}),
        }
    }

    fn body(&self, unit: &Unit, fields: &Fields, id: BodyId) -> Value {
        let body = &self.model.bodies[id.0];
        let arguments = body.variables.iter().zip(&fields.variables).map(|(variable, field)| {
            let is_passed_as_it_is = variable.role == Role::Input || variable.ty.length.is_some();
            format!("{}state->{field}", if is_passed_as_it_is { "" } else { "&" })
        });
        let (pasted, text) = (self.paster.body(id), self.paster.paste(body.text));
        let own_names = ["{}_state", "init_{}", "next_{}"].map(|pattern| pattern.replace("{}", &unit.name));
        let is_taken = |name: &String| self.shared.uses(name) && !self.shared.defines(name);
        context! {
            body => pasted,
            arguments => arguments.collect::<Vec<_>>(),
            wrapping => body.arithmetic.wrapping,
            taken => own_names.into_iter().filter(is_taken).collect::<Vec<_>>(),
            needs => self.shared.needs(&text),
            shared => self.shared.header.as_str(),
        }
    }

    fn pair(&self, unit: &Unit, fields: &Fields, kind: &str, particular: Value) -> [File; 2] {
        let types = self.shared.types.iter().filter(|_| fields.has_enums);
        let values = context! {
            kind,
            p => self.paster.prefix.as_str(),
            name => unit.name.as_str(),
            stem => unit.stem.as_str(),
            place => place(&self.model.sources, unit.span),
            headers => types.chain(&fields.headers).cloned().collect::<Vec<_>>(),
            fields => fields.declarations(),
            initial => fields.initial.clone(),
            ..particular
        };
        [("h", "extracted.h"), ("c", "extracted.c")].map(|(extension, template)| {
            let name = format!("{}.{extension}", unit.stem);
            File { text: self.paster.number_lines(&render(template, values.clone()), &name), name }
        })
    }
}
