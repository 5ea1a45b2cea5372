//! The fields of a state struct, and the statements that give them their initial values.

use super::Unit;
use cagen_cfront::{Body, BodyId, Program};
use cagen_declaration::{Role, Scalar, Type, Variable};
use cagen_emit::c::expression::Expr;
use cagen_emit::c::layout::{self, Piece};
use cagen_emit::names::Words;
use cagen_model::{Behaviour, Model, Port, Reactor, path};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// Keywords, and the lower-case macros of compilers and common headers.
static RESERVED: Words = Words::new(
    "alignas alignof asm auto bool break case char const constexpr continue default do double else \
    enum errno extern false float for goto i386 if inline int linux long nullptr register restrict return short signed \
    sizeof static static_assert struct switch thread_local true typedef typeof typeof_unqual union unix unsigned void \
    volatile while _Alignas _Alignof _Atomic _Bool _Complex _Generic _Noreturn _Static_assert _Thread_local CHAR_BIT \
    NULL",
);
/// What the macros of `<stdint.h>` and `<limits.h>` start with.
static LIMITED_TYPES: Words = Words::new(
    "CHAR SCHAR UCHAR SHRT USHRT INT UINT LONG ULONG LLONG ULLONG INT8 UINT8 INT16 UINT16 INT32 \
    UINT32 INT64 UINT64 INTPTR UINTPTR INTMAX UINTMAX PTRDIFF SIZE SSIZE WCHAR WINT",
);

fn is_reserved(name: &str) -> bool {
    let limited = name.strip_suffix("_MAX").or(name.strip_suffix("_MIN"));
    RESERVED.contains(name) || limited.is_some_and(|ty| LIMITED_TYPES.contains(ty))
}

#[derive(Default)]
pub struct Fields {
    /// The field of each variable, and of each instance.
    pub variables: Vec<String>,
    pub instances: Vec<String>,
    /// For a variable that a delayed wire drives, what the wire will deliver in the next step.
    pub delays: FxHashMap<Port, String>,
    /// For each state variable of a C type, a field of so many bytes.
    pub c_state: Vec<(String, u64)>,
    /// Whether `init` has run.
    pub started: Option<String>,
    pub initial: Vec<String>,
    pub headers: BTreeSet<String>,
    pub has_enums: bool,
    /// Each with a comment.
    declared: Vec<(String, String)>,
    taken: FxHashSet<String>,
}

impl Fields {
    /// A name of the model stays as it is unless C takes it.
    pub fn new(variables: &[Variable], instances: &[&str]) -> Fields {
        let names = || variables.iter().map(|variable| variable.name.as_str()).chain(instances.iter().copied());
        let mut fields = Fields { taken: names().map(str::to_owned).collect(), ..Fields::default() };
        let own = |name: &str| if is_reserved(name) { fields.fresh(name) } else { name.to_owned() };
        let mut own: Vec<String> = names().map(own).collect();
        fields.instances = own.split_off(variables.len());
        for (variable, field) in variables.iter().zip(&own) {
            fields.add_variable(field, variable, variable.keyword());
        }
        Fields { variables: own, ..fields }
    }

    pub fn of_reactor(reactor: &Reactor) -> Fields {
        Fields::new(&reactor.variables, &reactor.instances().iter().map(|it| it.name.as_str()).collect::<Vec<_>>())
    }

    pub fn fresh(&mut self, wanted: &str) -> String {
        let mut name = wanted.replace(['.', '['], "_").replace(']', "");
        while is_reserved(&name) || !self.taken.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    pub fn add_variable(&mut self, field: &str, Variable { ty, initial, .. }: &Variable, comment: String) {
        let declared = match ty.innermost() {
            Type::Scalar(Scalar::Enum(names)) => {
                self.has_enums = true;
                format!("{} {field}{}", names.name, ty.dimensions())
            }
            _ => layout::declaration(ty, field),
        };
        self.declared.push((declared + ";", comment));
        let mut rest = &initial[..];
        for Piece { path, ty } in layout::pieces(ty) {
            let values = rest.split_off(..ty.cells()).expect("there is a value for each cell");
            let set =
                |indices: String, value| format!("state->{field}{path}{indices} = {};", literal(ty.cell(0), value));
            if ty.as_scalar().is_some() || values.iter().any(|&it| it != values[0]) {
                self.initial.extend(values.iter().enumerate().map(|(cell, &value)| set(ty.path(cell, None), value)));
                continue;
            }
            let (mut loops, mut indices, mut counter, mut part) = (String::new(), String::new(), String::new(), ty);
            while let Type::Array(element, length) = part {
                counter.push('i');
                loops += &format!("for (int32_t {counter} = 0; {counter} < {length}; ++{counter}) ");
                indices += &format!("[{counter}]");
                part = element;
            }
            let value = number(ty.cell(0), values[0]);
            self.initial.push(format!("{loops}state->{field}{path}{indices} = {value};"));
        }
    }

    /// A header cannot have the shared code's types, so it has room for them under any of the `programs`.
    pub fn add_state_in_c(&mut self, body: &Body, id: BodyId, programs: &[&Program]) {
        for (index, state) in body.c_state.iter().enumerate() {
            let size = programs.iter().map(|program| program.c_state_size(id, index)).fold(1, u64::max);
            let field = self.fresh(&state.name);
            self.declared.push((format!("unsigned char {field}[{size}];"), format!("state: {}", state.type_name)));
            self.initial.push(format!("for (int32_t i = 0; i < {size}; ++i) state->{field}[i] = 0;"));
            self.c_state.push((field, size));
        }
        if body.init.is_some() {
            let field = self.fresh("started");
            self.declared.push((format!("bool {field};"), "`init` has run".to_owned()));
            self.initial.push(format!("state->{field} = false;"));
            self.started = Some(field);
        }
    }

    /// The instances and the delayed wires, if `reactor` is composed. `units` is by reactor.
    pub fn add_network(&mut self, model: &Model, reactor: &Reactor, units: &[Unit]) {
        let Behaviour::Composed(network) = &reactor.behaviour else { return };
        for (instance, field) in network.instances.iter().zip(&self.instances) {
            let Unit { name, stem, .. } = &units[instance.reactor.0];
            self.declared.push((format!("{name}_state {field};"), "instance".to_owned()));
            self.initial.push(format!("init_{name}(&state->{field});"));
            self.headers.insert(format!("{stem}.h"));
        }
        let mut delayed = BTreeMap::<Port, Variable>::new();
        for wire in network.wires.iter().filter(|wire| wire.delayed) {
            let [source, target] = [wire.from, wire.to].map(|port| reactor.variable(&model.reactors, port));
            let whole = Port { cell: None, ..wire.to };
            let memory = delayed.entry(whole).or_insert_with(|| Variable { role: Role::State, ..target.clone() });
            memory.initial[wire.to.cells(target)].copy_from_slice(&source.initial[wire.from.cells(source)]);
        }
        for (port, memory) in delayed {
            let target = path(port.instance.map_or("", |instance| &network.instances[instance].name), &memory.name);
            let field = self.fresh(&format!("{target}.delayed"));
            self.add_variable(&field, &memory, format!("on its way to {target}"));
            self.delays.insert(port, field);
        }
    }

    pub fn declarations(&self) -> Vec<String> {
        let width = self.declared.iter().map(|(declaration, _)| declaration.len()).max().unwrap_or(0).min(48);
        self.declared.iter().map(|(declaration, comment)| format!("{declaration:width$} /* {comment} */")).collect()
    }
}

/// A constant of this type in C.
pub fn literal(ty: &Scalar, value: i128) -> String {
    match ty {
        Scalar::Enum(_) => ty.show(value),
        _ => number(ty, value),
    }
}

/// The same without the name of an enumerator.
fn number(ty: &Scalar, value: i128) -> String {
    match ty {
        Scalar::Float(format) => format.literal(value),
        _ => Expr::constant(value).stored(ty.word().range(), ty.word()).to_string(),
    }
}

/// A cell of the field for `variable`.
pub fn cell(field: &str, variable: &Variable, cell: usize) -> String {
    format!("{field}{}", variable.ty.path(cell, None))
}
