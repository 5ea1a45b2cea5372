//! Ports for the data that a module's functions find in memory and leave there: globals, and the structs that they get.

use super::usage::{Access, Write};
use super::{Drafter, Phase, Port, PortKind};
use crate::types::{Field, Flavour, Integer, Qualified, RecordId, Type, port_type};
use cagen_ir::Range;

/// A longer array of numbers gets no port.
const MAX_PORT_CELLS: u64 = 256;
/// Of a longer array of structs, no element gets ports.
const MAX_ELEMENTS: u64 = 8;
/// A struct that keeps more numbers than this between steps shows none of them.
const MAX_SHOWN_STATE: usize = 16;

/// What is done with some data.
#[derive(Clone, Copy, Default)]
pub struct Use {
    pub step: Access,
    pub init: Access,
    /// By the module's functions that are not called.
    pub others: Write,
    /// It holds for each member, whatever is done with that member of other structs.
    pub is_uniform: bool,
    /// The caller sets it only before `init`.
    pub is_setting: bool,
    pub hides_state: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Unused,
    Port(PortKind),
    /// The step reads and writes it.
    State,
    /// Only other functions write it.
    Kept,
}

impl Use {
    pub fn uniform(step: Access, phase: Phase) -> Use {
        Use { step, is_uniform: true, is_setting: phase == Phase::Init, ..Use::default() }
    }

    fn direction(self) -> Direction {
        match (self.step.reads, self.step.writes()) {
            (true, true) => Direction::State,
            (false, true) => Direction::Port(PortKind::Output),
            (false, false) if !self.init.reads => Direction::Unused,
            _ if self.init.write > Write::Zero || self.others > Write::Argument => Direction::Kept,
            _ if self.init.reads || self.is_setting => Direction::Port(PortKind::Parameter),
            _ => Direction::Port(PortKind::Input),
        }
    }
}

/// A place in C, with the names that a port for it might have.
#[derive(Clone)]
pub struct Data {
    pub place: String,
    pub names: Vec<String>,
}

impl Data {
    pub fn named(place: &str, name: &str) -> Data {
        Data { place: place.to_owned(), names: vec![name.to_owned()] }
    }

    fn member(&self, name: &str) -> Data {
        if name.is_empty() {
            return self.clone();
        }
        let names = vec![name.to_owned(), format!("{}_{name}", self.names[0])];
        Data { place: format!("{}.{name}", self.place), names }
    }

    fn element(&self, index: u64) -> Data {
        Data::named(&format!("{}[{index}]", self.place), &format!("{}{index}", self.names[0]))
    }
}

/// The lengths of an array, and none for anything else.
pub fn dimensions(mut ty: &Type) -> Vec<u64> {
    let mut lengths = Vec::new();
    while let Type::Array(element, length) = ty {
        lengths.push(length.unwrap_or(0));
        ty = element;
    }
    lengths
}

impl Drafter<'_> {
    /// Gives it the ports and the values that its `usage` calls for.
    pub(super) fn supply(&mut self, data: &Data, ty: &Qualified, usage: Use) {
        let cells: u64 = dimensions(&ty.ty).iter().product();
        let kind = match self.direction(&ty.ty, usage) {
            Some(Direction::Port(kind)) => Some(kind),
            Some(Direction::State) if !usage.hides_state && cells == 1 => Some(PortKind::Output),
            _ => None,
        };
        // Each read of a `volatile` has any value already.
        let kind = kind.filter(|&kind| kind == PortKind::Output || !ty.qualifiers.volatile);
        match (&ty.ty, kind.filter(|_| self.fits_port(&ty.ty) && (1..=MAX_PORT_CELLS).contains(&cells))) {
            (_, Some(kind)) => {
                let port = self.port_for(kind, data, &ty.ty);
                self.connect(kind, &port, &data.place, &dimensions(&ty.ty));
            }
            (&Type::Record(record), None) => self.supply_members(data, record, usage),
            (Type::Array(element, Some(length @ ..=MAX_ELEMENTS)), None) if element.is_aggregate() => {
                let element = Qualified { ty: (**element).clone(), ..*ty };
                (0..*length).for_each(|index| self.supply(&data.element(index), &element, usage));
            }
            (Type::Pointer(pointee), None) => _ = self.supply_pointer(data, pointee, usage, false),
            _ => {}
        }
    }

    /// Whether one port can stand for it. The enums of a struct could not be kept to their enumerators there.
    pub(super) fn fits_port(&self, ty: &Type) -> bool {
        fn has_enum(drafter: &Drafter, ty: &Type) -> bool {
            match *ty.innermost() {
                Type::Record(id) => drafter.tree.types.fields(id).iter().any(|it| has_enum(drafter, &it.ty.ty)),
                ref other => matches!(other, Type::Int(Integer { flavour: Flavour::Enum(_), .. })),
            }
        }
        ty.innermost().is_arithmetic() || port_type(&self.tree.types, &ty.clone().into()).is_ok() && !has_enum(self, ty)
    }

    /// None if its members differ.
    pub(super) fn direction(&self, ty: &Type, usage: Use) -> Option<Direction> {
        let &Type::Record(record) = ty.innermost() else { return Some(usage.direction()) };
        let members = self.members(record, usage).map(|(field, usage)| self.direction(&field.ty.ty, usage));
        let mut used = members.filter(|&direction| direction != Some(Direction::Unused));
        let first = used.next().unwrap_or(Some(Direction::Unused));
        first.filter(|&it| it != Direction::State && used.all(|other| other == first))
    }

    fn members(&self, record: RecordId, whole: Use) -> impl Iterator<Item = (&Field, Use)> {
        let is_uniform = whole.is_uniform || self.tree.types.record(record).is_union;
        self.tree.types.fields(record).iter().enumerate().map(move |(position, field)| {
            let own = || Use {
                step: whole.step.meet(self.step.member(record, position)),
                init: whole.init.meet(self.init.member(record, position)),
                others: whole.others.min(self.others.member(record, position).write),
                ..whole
            };
            (field, if is_uniform { Use { is_uniform, ..whole } } else { own() })
        })
    }

    fn supply_members(&mut self, data: &Data, record: RecordId, usage: Use) {
        let types = &self.tree.types;
        let uses: Vec<Use> = self.members(record, usage).map(|(_, usage)| usage).collect();
        let mut members: Vec<_> = types.fields(record).iter().zip(uses).collect();
        if types.record(record).is_union {
            members = Vec::from_iter(members.into_iter().rev().max_by_key(|(field, _)| types.size(&field.ty.ty)));
        }
        let state = members.iter().filter(|(_, usage)| usage.direction() == Direction::State).count();
        let mut members = members.into_iter().filter(|(field, _)| !field.ty.qualifiers.constant).peekable();
        while let Some((field, usage)) = members.next() {
            let (own, hides_state) = (data.member(&field.name), usage.hides_state || state > MAX_SHOWN_STATE);
            let Type::Pointer(pointee) = &field.ty.ty else {
                self.supply(&own, &field.ty, Use { hides_state, ..usage });
                continue;
            };
            let is_length = |(next, _): &(&Field, Use)| super::arguments::is_length(&next.name, &next.ty.ty);
            if let Some(length) = self.supply_pointer(&own, pointee, usage, members.peek().is_some_and(is_length))
                && let Some((field, _)) = members.next_if(is_length)
            {
                self.wrapper.setup.push(format!("{} = {length};", data.member(&field.name).place));
            }
        }
    }

    /// Yields the length of the buffer that it points to, if it does.
    fn supply_pointer(&mut self, data: &Data, pointee: &Qualified, usage: Use, has_length: bool) -> Option<i128> {
        let is_given = (usage.step.reads || usage.init.reads) && !usage.step.writes() && !usage.init.writes();
        let names = is_given.then_some(&data.names)?;
        let (target, length) = self.lasting_target(names, pointee, has_length, usage.is_setting)?;
        let lines =
            if usage.is_uniform && !usage.is_setting { &mut self.wrapper.before } else { &mut self.wrapper.setup };
        lines.push(format!("{} = {target};", data.place));
        length
    }

    /// The type fits a port.
    pub(super) fn port_for(&mut self, kind: PortKind, data: &Data, ty: &Type) -> String {
        let element = match ty.innermost() {
            record @ Type::Record(_) => self.speller.declare(&record.clone().into(), ""),
            number => self.speller.number(number).in_model,
        };
        let lengths: String = dimensions(ty).iter().map(|length| format!("[{length}]")).collect();
        let name = self.add_port(kind, data, format!("{element}{lengths}"));
        match *ty {
            Type::Int(Integer { flavour: Flavour::Enum(id), .. }) => {
                self.keep_to_listed(&name, kind, self.tree.types.enumerators(id))
            }
            Type::Int(Integer { word, .. }) if self.tree.types.is_bit_field(ty) => {
                let Range { lo, hi } = word.range();
                let below = if word.signed { format!("{name} < {lo} || ") } else { String::new() };
                self.restrict(kind, format!("{below}{name} > {hi}"), format!("{lo} <= {name} & {name} <= {hi}"));
            }
            _ => {}
        }
        name
    }

    pub(super) fn add_port(&mut self, kind: PortKind, Data { place, names }: &Data, ty: String) -> String {
        let ending = match kind {
            PortKind::Parameter => "setting",
            PortKind::Input => "in",
            PortKind::Output => "out",
        };
        let name = self.fresh(&[names, &[format!("{}_{ending}", names[names.len() - 1])][..]].concat());
        let origin = if *place == name { String::new() } else { place.clone() };
        self.wrapper.ports.push(Port { kind, name: name.clone(), ty, allowed: None, origin });
        name
    }

    /// Limits the latest port to the `enumerators`, without a last one that counts the others.
    fn keep_to_listed(&mut self, port: &str, kind: PortKind, mut enumerators: &[(i128, String)]) {
        if let [others @ .., (value, name)] = enumerators
            && *value == others.len() as i128
            && !others.is_empty()
            && super::likely::words(name).iter().any(|word| ["count", "num"].contains(&word.as_str()))
        {
            enumerators = others;
        }
        let mut listed: Vec<_> = enumerators.iter().filter(|_| kind != PortKind::Output).collect();
        listed.sort();
        listed.dedup_by_key(|it| it.0);
        let ([(low, first), .., (high, last)] | [(low @ high, first @ last)]) = listed[..] else { return };
        let (c, model) = if high - low < listed.len() as i128 {
            let below = if *low == 0 { String::new() } else { format!("{port} < {} || ", self.speller.need(first)) };
            (format!("{below}{port} > {}", self.speller.need(last)), format!("{low} <= {port} & {port} <= {high}"))
        } else {
            let differs: Vec<_> = listed.iter().map(|it| format!("{port} != {}", self.speller.need(&it.1))).collect();
            let values: Vec<_> = listed.iter().map(|it| it.0.to_string()).collect();
            (differs.join(" && "), format!("{port} in {{{}}}", values.join(", ")))
        };
        self.restrict(kind, c, model);
    }

    /// Limits the latest port. `excluded` is C, and `allowed` its opposite as a model says it.
    fn restrict(&mut self, kind: PortKind, excluded: String, allowed: String) {
        match (kind, self.wrapper.ports.last_mut()) {
            (PortKind::Input, _) => self.wrapper.guards.push(format!("if ({excluded}) return;")),
            (PortKind::Parameter, Some(latest)) => latest.allowed = Some(allowed),
            _ => {}
        }
    }

    /// Copies a port to its place before the call, or the reverse after it.
    pub(super) fn connect(&mut self, kind: PortKind, port: &str, place: &str, lengths: &[u64]) {
        let counters: Vec<String> = (0..lengths.len()).map(|depth| self.counter(depth)).collect();
        let heads =
            counters.iter().zip(lengths).map(|(i, length)| format!("for (int {i} = 0; {i} < {length}; {i}++) "));
        let (heads, at): (String, String) = (heads.collect(), counters.iter().map(|i| format!("[{i}]")).collect());
        let (lines, to, from) = match kind {
            PortKind::Parameter => (&mut self.wrapper.setup, place, port),
            PortKind::Input => (&mut self.wrapper.before, place, port),
            PortKind::Output => (&mut self.wrapper.after, port, place),
        };
        lines.push(format!("{heads}{to}{at} = {from}{at};"));
    }
}
