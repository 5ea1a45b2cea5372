//! The calls of a module's functions: an argument for each parameter, and something to point to for each pointer.

use super::data::{Data, Direction, Use};
use super::likely::words;
use super::usage::{Access, PointerUse, Write};
use super::{Drafter, Phase, PortKind};
use crate::tree::*;
use crate::types::{Flavour, Integer, Qualified, RecordId, SignatureId, Type};
use cagen_ir::Word;

/// The elements of a buffer that a step is given, and of one that the module keeps, unless the code needs more.
const STEP_BUFFER: i128 = 8;
const LASTING_BUFFER: i128 = 16;
/// Of one that a step fills without being told its length.
const RESULT_BUFFER: i128 = 32;
/// A larger constant is not taken for the length of a buffer.
const MAX_BUFFER: i128 = 1024;

const LENGTH_WORDS: [&str; 12] =
    ["len", "length", "size", "sz", "n", "num", "count", "cnt", "bytes", "capacity", "cap", "dlc"];

pub fn is_length(name: &str, ty: &Type) -> bool {
    let says_so =
        |word: &String| LENGTH_WORDS.contains(&word.as_str()) || word.ends_with("size") || word.ends_with("len");
    matches!(ty, Type::Int(Integer { flavour: Flavour::Standard, .. })) && words(name).iter().any(says_so)
}

/// A struct that calls get a pointer to: the name of its type, and how many such parameters come before.
pub type Handle = (String, usize);

impl Drafter<'_> {
    pub(super) fn parameters(&self, routine: RoutineId) -> &[LocalId] {
        self.tree[routine].definition.as_ref().map_or(&[], |definition| &definition.parameters)
    }

    /// For each parameter that points to a struct.
    fn handles(&self, routine: RoutineId) -> Vec<Option<(Handle, RecordId)>> {
        let mut found: Vec<Option<(Handle, RecordId)>> = Vec::new();
        for &parameter in self.parameters(routine) {
            let record = match self.tree[parameter].ty.ty.pointee().map(|it| &it.ty) {
                Some(&Type::Record(record)) => Some(record),
                Some(Type::Void) => self.pointer_use(parameter).record,
                _ => None,
            };
            found.push(record.filter(|&it| self.tree.types.members(it).is_some()).map(|record| {
                let name = self.tree.types.name(&Type::Record(record));
                let earlier = found.iter().flatten().filter(|(handle, _)| handle.0 == name).count();
                ((name, earlier), record)
            }));
        }
        found
    }

    /// Each call that gets the `handle`, with its parameter.
    fn users(&self, handle: &Handle) -> Vec<(Phase, LocalId)> {
        let of_call = |&(phase, routine): &(Phase, RoutineId)| {
            let position = self.handles(routine).iter().position(|it| it.as_ref().is_some_and(|it| it.0 == *handle))?;
            Some((phase, self.parameters(routine)[position]))
        };
        self.calls.iter().filter_map(of_call).collect()
    }

    fn pointer_use(&self, parameter: LocalId) -> PointerUse {
        let is_the_steps =
            self.calls.iter().any(|it| it.0 == Phase::Step && self.parameters(it.1).contains(&parameter));
        let mut found = if is_the_steps { &self.step } else { &self.init }.pointer(parameter);
        if self.tree[parameter].ty.ty.pointee().is_some_and(|pointee| pointee.qualifiers.constant) {
            found.access = Access::READ;
        }
        found
    }

    pub(super) fn call(&mut self, phase: Phase, routine: RoutineId) {
        let (tree, mut arguments) = (self.tree, Vec::new());
        let (parameters, handles) = (self.parameters(routine).to_vec(), self.handles(routine));
        let mut pending = parameters.into_iter().zip(handles).peekable();
        while let Some((parameter, handle)) = pending.next() {
            let (Local { name, ty }, pointer) = (&tree[parameter], self.pointer_use(parameter));
            let Type::Pointer(pointee) = &ty.ty else {
                arguments.push(self.given(phase, name, &ty.ty));
                continue;
            };
            // An initialisation only stores its arrays. Its first struct is the module's own, and no array.
            let may_be_array =
                pointer.is_indexed || phase == Phase::Init && (handle.is_none() || !arguments.is_empty());
            let is_its_length = |(next, _): &(LocalId, _)| {
                let Local { name, ty } = &tree[*next];
                let is_raw = pointee.ty == Type::Void && matches!(ty.ty, Type::Int(it) if !it.word.signed);
                may_be_array && (is_raw || is_length(name, &ty.ty))
            };
            let length = pending.next_if(is_its_length).map(|(length, _)| &tree[length]);
            let (argument, elements) = match (handle, phase, &pointee.ty) {
                (Some((handle, record)), ..) => (self.handle(name, handle, record), 1),
                (None, Phase::Step, ty) if ty.innermost().is_arithmetic() || *ty == Type::Void => {
                    self.step_buffer(name, ty, &pointer, length.is_some())
                }
                _ => match self.lasting_target(
                    std::slice::from_ref(name),
                    pointee,
                    length.is_some(),
                    phase == Phase::Init,
                ) {
                    Some((target, elements)) => (target, elements.unwrap_or(1)),
                    None => (format!("0 /* {name} */"), 0),
                },
            };
            arguments.push(argument);
            arguments.extend(length.map(|Local { name, ty }| {
                if phase == Phase::Init {
                    return elements.to_string();
                }
                let port = self.given(phase, name, &ty.ty);
                let below =
                    if ty.ty.word().is_some_and(|it| it.signed) { format!("{port} < 0 || ") } else { String::new() };
                self.wrapper.guards.push(format!("if ({below}{port} > {elements}) return;"));
                port
            }));
        }
        self.declare_function(routine);
        let call = format!("{}({})", tree[routine].name, arguments.join(", "));
        let line = self.take_result(phase, &tree.types.signature(tree[routine].signature).result, call);
        if phase == Phase::Init { &mut self.wrapper.init_calls } else { &mut self.wrapper.before }.push(line);
    }

    fn take_result(&mut self, phase: Phase, ty: &Type, call: String) -> String {
        let (data, usage) = (Data::named("result", "result"), Use::uniform(Access::WRITE, Phase::Step));
        match (phase, ty) {
            (Phase::Init, Type::Pointer(pointee)) => {
                let handle = (self.tree.types.name(&pointee.ty), 0);
                if self.users(&handle).is_empty() || self.objects.contains_key(&handle) {
                    return format!("{call};");
                }
                let name = self.define_static("handle", ty);
                self.objects.insert(handle, name.clone());
                format!("{name} = {call};")
            }
            (Phase::Step, ty) if self.fits_port(ty) => {
                format!("{} = {call};", self.port_for(PortKind::Output, &data, ty))
            }
            (Phase::Step, Type::Record(_)) => {
                let name = self.fresh(&data.names);
                self.supply(&Data::named(&name, &name), &ty.clone().into(), usage);
                format!("{} = {call};", self.speller.declare(&ty.clone().into(), &name))
            }
            _ => format!("{call};"),
        }
    }

    /// An argument that is no pointer.
    fn given(&mut self, phase: Phase, name: &str, ty: &Type) -> String {
        if self.fits_port(ty) {
            let kind = if phase == Phase::Init { PortKind::Parameter } else { PortKind::Input };
            return self.port_for(kind, &Data::named(name, name), ty);
        }
        let object = self.define_static(name, ty);
        self.supply(&Data::named(&object, name), &ty.clone().into(), Use::uniform(Access::READ, phase));
        object
    }

    fn handle(&mut self, name: &str, handle: Handle, record: RecordId) -> String {
        if let Some(known) = self.objects.get(&handle) {
            return known.clone();
        }
        let (users, ty) = (self.users(&handle), Type::Record(record));
        let is_written = users.iter().any(|&(_, parameter)| self.pointer_use(parameter).access.writes());
        let has_user = |phase| users.iter().any(|user| user.0 == phase);
        let usage = Use { is_setting: !has_user(Phase::Step), ..Use::of_object(is_written) };
        let usage = if has_user(Phase::Init) { usage } else { Use { init: Access::default(), ..usage } };
        let pointer = match self.direction(&ty, usage) {
            Some(Direction::Port(kind)) if self.fits_port(&ty) && !has_user(Phase::Init) => {
                format!("&{}", self.port_for(kind, &Data::named(name, name), &ty))
            }
            _ => self.object(&[name.to_owned()], record, usage),
        };
        self.objects.insert(handle, pointer.clone());
        pointer
    }

    /// The address of a struct: one that the sources have filled in, or else a new one.
    fn object(&mut self, names: &[String], record: RecordId, usage: Use) -> String {
        let (tree, ty) = (self.tree, Type::Record(record));
        let is_ready = |&global: &GlobalId| {
            let is_filled = matches!(&tree[global].value, GlobalValue::Given(it) if !it.values.is_empty());
            is_filled && self.sees(global) && tree.types.name(&tree[global].ty.ty) == tree.types.name(&ty)
        };
        let ready = (0..tree.globals.len()).map(GlobalId).find(is_ready);
        if let Some(global) = ready.filter(|_| usage.is_setting || !self.enclosing.is_empty()) {
            self.declare_global(global);
            return format!("&{}", tree[global].name);
        }
        let object = self.define_static(&names[names.len() - 1], &ty);
        self.enclosing.push(record);
        self.supply(&Data { place: object.clone(), names: names.to_vec() }, &ty.into(), usage);
        self.enclosing.pop();
        format!("&{object}")
    }

    /// Something that outlives a step for a pointer to point to, with its length if it is a buffer.
    pub(super) fn lasting_target(
        &mut self,
        names: &[String],
        pointee: &Qualified,
        has_length: bool,
        is_setting: bool,
    ) -> Option<(String, Option<i128>)> {
        let name = &names[names.len() - 1];
        let element = match pointee.ty {
            Type::Function(signature) => return Some((self.callback(name, signature), None)),
            Type::Record(record) if self.tree.types.members(record).is_some() && !self.enclosing.contains(&record) => {
                let usage = Use { is_setting, ..Use::of_object(!pointee.qualifiers.constant) };
                return Some((self.object(names, record, usage), has_length.then_some(1)));
            }
            Type::Void if has_length => self.byte(),
            ref number if number.is_arithmetic() => number.clone(),
            _ => return None,
        };
        let buffer = self.define_static(name, &Type::Array(element.into(), Some(LASTING_BUFFER as u64)));
        Some((buffer, Some(LASTING_BUFFER)))
    }

    fn byte(&self) -> Type {
        self.tree.types.model.exact(Word::unsigned(8)).map_or(Type::Bool, |it| self.tree.types.integer(it))
    }

    /// A stub would write anything into the module's struct, so a callback that may be given one gets a body.
    fn callback(&mut self, name: &str, signature: SignatureId) -> String {
        let (name, signature) = (self.fresh(&[name.to_owned()]), self.tree.types.signature(signature));
        let mut parameters = signature.parameters.iter().flatten().filter_map(Type::pointee);
        if !parameters.any(|pointee| matches!(pointee.ty, Type::Record(_) | Type::Void) && !pointee.qualifiers.constant)
        {
            self.wrapper.definitions.push(self.speller.function(signature, &name, &[]) + ";");
            self.wrapper.stubs.push(name.clone());
            return name;
        }
        let names: Vec<String> =
            (1..=signature.parameters.iter().flatten().count()).map(|it| format!("p{it}")).collect();
        let head = self.speller.function(signature, &name, &names.iter().map(String::as_str).collect::<Vec<_>>());
        let mut body = String::new();
        if signature.result != Type::Void {
            let stub = self.fresh(&[format!("{name}_result")]);
            self.wrapper
                .definitions
                .push(self.speller.declare(&signature.result.clone().into(), &format!("{stub}(void)")) + ";");
            body = format!(" return {stub}(); ");
            self.wrapper.stubs.push(stub);
        }
        self.wrapper.definitions.push(format!("static {head} {{{body}}}"));
        name
    }

    /// For a pointer to numbers: the argument, and how many it points to.
    fn step_buffer(&mut self, name: &str, ty: &Type, pointer: &PointerUse, has_length: bool) -> (String, i128) {
        let Access { reads, write } = pointer.access;
        if *ty == Type::Void && !reads && write == Write::Nothing {
            return (format!("0 /* {name} */"), 0);
        }
        let needed = Some(pointer.extent).filter(|extent| (1..=MAX_BUFFER).contains(extent));
        let elements = match needed {
            _ if !pointer.is_indexed && *ty != Type::Void => 1,
            Some(needed) if !has_length && needed > 2 => needed,
            _ if !has_length && write > Write::Nothing => RESULT_BUFFER,
            _ => needed.unwrap_or(0).max(STEP_BUFFER),
        };
        let element = if *ty == Type::Void { self.byte() } else { ty.clone() };
        let (number, data) = (self.speller.number(element.innermost()), Data::named(name, name));
        let outer = (elements > 1 || element.is_aggregate()).then_some(elements as u64);
        let lengths: Vec<u64> = outer.into_iter().chain(super::data::dimensions(&element)).collect();
        let spelled = |lengths: &[u64]| lengths.iter().map(|length| format!("[{length}]")).collect::<String>();
        // A single number that is read and written is state, and a buffer is filled anew.
        let kinds = match (write == Write::Nothing, reads && outer.is_some()) {
            (true, _) => &[PortKind::Input][..],
            (false, true) => &[PortKind::Input, PortKind::Output],
            (false, false) => &[PortKind::Output],
        };
        let port_type = format!("{}{}", number.in_model, spelled(&lengths));
        let ports: Vec<String> = kinds.iter().map(|&kind| self.add_port(kind, &data, port_type.clone())).collect();
        let address = |name: &str| if outer.is_some() { name.to_owned() } else { format!("&{name}") };
        if let ([only], true) = (&ports[..], number.is_port()) {
            return (address(only), elements);
        }
        let (copy, mut room) = (self.fresh(&[format!("{name}_copy")]), lengths.clone());
        // A text ends in a zero.
        room.iter_mut().take(usize::from(number.in_c == "char" && !has_length)).for_each(|length| *length += 1);
        self.wrapper.before.push(format!("{} {copy}{} = {{0}};", number.in_c, spelled(&room)));
        self.connect(PortKind::Input, &ports[0], &copy, &lengths);
        if kinds.contains(&PortKind::Output) {
            self.connect(PortKind::Output, &ports[ports.len() - 1], &copy, &lengths);
        }
        (address(&copy), elements)
    }
}

impl Use {
    /// Of a struct that is reached through a pointer.
    fn of_object(may_be_written: bool) -> Use {
        let access = if may_be_written { Access::ALL } else { Access::READ };
        Use { step: access, init: access, others: access.write, ..Use::default() }
    }
}
