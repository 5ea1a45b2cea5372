//! A first reactor around the functions of a module, for `cagen init`: its ports, and the C that calls the module.
//!
//! Wherever C leaves open what a caller has to provide, this guesses. Each guess ends up as a line for the user to read.

mod arguments;
mod data;
mod likely;
mod spelling;
mod usage;

pub use likely::Candidate;
pub use spelling::Spellings;

use super::Program;
use crate::tree::*;
use crate::types::{RecordId, Type};
use arguments::Handle;
use cagen_source::{Diagnostic, FileId};
use data::{Data, Use};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use spelling::Speller;
use std::collections::BTreeSet;
use usage::{Access, Usage, Write};

pub struct Request<'a> {
    pub step: &'a str,
    /// They run once, in this order.
    pub inits: &'a [String],
    /// The model includes the step's file, and so sees its `static` names.
    pub is_included: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PortKind {
    Parameter,
    Input,
    Output,
}

pub struct Port {
    pub kind: PortKind,
    pub name: String,
    /// As a model spells it.
    pub ty: String,
    /// The `where` of a parameter.
    pub allowed: Option<String>,
    /// What it stands for in the C, if that has another name.
    pub origin: String,
}

/// The lists of text are lines of C.
#[derive(Default)]
pub struct Wrapper {
    /// The index of the source that defines the step.
    pub unit: usize,
    pub ports: Vec<Port>,
    /// Of the functions and globals that it uses, each with its name.
    pub declarations: Vec<(String, String)>,
    /// The tags, typedefs and enumerators that it uses.
    pub types: BTreeSet<String>,
    pub definitions: Vec<String>,
    pub stubs: Vec<String>,
    /// They leave the step out on inputs that no caller may pass.
    pub guards: Vec<String>,
    /// These two run once.
    pub setup: Vec<String>,
    pub init_calls: Vec<String>,
    /// Up to and including the call of the step.
    pub before: Vec<String>,
    pub after: Vec<String>,
    /// The public functions that it does not run.
    pub uncalled: Vec<String>,
    /// Names that nothing else has: for the reactor, its contract, and a flag that tells the first step.
    pub own_names: [String; 3],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Init,
    Step,
}

struct Drafter<'a> {
    tree: &'a Tree,
    calls: Vec<(Phase, RoutineId)>,
    /// Of all that the step calls, that the initialisation calls, and that neither does.
    step: Usage<'a>,
    init: Usage<'a>,
    others: Usage<'a>,
    /// The source whose `static` names can be used.
    included: Option<usize>,
    speller: Speller<'a>,
    taken: FxHashSet<String>,
    counters: Vec<String>,
    /// The C that points to each.
    objects: FxHashMap<Handle, String>,
    /// The structs that are being filled in, since a list has to end.
    enclosing: Vec<RecordId>,
    wrapper: Wrapper,
}

impl Program {
    /// The reactor is called like `name`. Pass the same `spellings` for each target, and use the last result.
    pub fn wrapper(&self, name: &str, request: &Request, spellings: &mut Spellings) -> Result<Wrapper, Diagnostic> {
        let (tree, step) = (&self.tree, self.defined(request.step)?);
        let mut inits = request.inits.iter().map(|name| self.defined(name)).collect::<Result<Vec<_>, _>>()?;
        let in_step = tree.closure([step]);
        let step_usage = Usage::of(tree, in_step.routines.iter().copied());
        inits.extend(self.registrations(&in_step, &step_usage, &inits));
        let in_all = tree.closure(inits.iter().copied().chain([step]));
        let facts =
            in_all.routines.iter().map(|&it| &tree[it].facts).chain(in_all.globals.iter().map(|&it| &tree[it].facts));
        // The initialisation may choose among functions that the step then calls through a pointer.
        let hooks = facts.flat_map(|facts| &facts.addressed).copied().filter(|_| step_usage.calls_by_pointer);
        let in_step = tree.closure([step].into_iter().chain(hooks)).routines;
        let mut in_init = tree.closure(inits.clone()).routines;
        in_init.retain(|it| {
            !step_usage.calls_by_pointer
                || !in_step.contains(it)
                || inits.iter().any(|init| tree[*init].facts.calls.contains(it))
        });
        let is_other = |routine: &RoutineId| !in_all.routines.contains(routine);
        let unit = tree[step].definition.as_ref().and_then(|definition| definition.unit);
        let reserved = ["true", "false", "TRUE", "FALSE", "self", "bool", "assert"].map(str::to_owned);
        let mut drafter = Drafter {
            tree,
            calls: inits.into_iter().map(|init| (Phase::Init, init)).chain([(Phase::Step, step)]).collect(),
            step: Usage::of(tree, in_step),
            init: Usage::of(tree, in_init),
            others: Usage::of(tree, (0..tree.routines.len()).map(RoutineId).filter(is_other)),
            included: unit.filter(|_| request.is_included),
            speller: Speller::new(&tree.types, spellings),
            taken: self.declarations.iter().map(|it| it.name.clone()).chain(reserved).collect(),
            counters: Vec::new(),
            objects: FxHashMap::default(),
            enclosing: Vec::new(),
            wrapper: Wrapper { unit: unit.unwrap_or(0), ..Wrapper::default() },
        };
        let lacks_body = |it: &&Routine| it.definition.is_none() && it.contract.is_none() && it.library.is_none();
        drafter
            .wrapper
            .stubs
            .extend(in_all.routines.iter().map(|&it| &tree[it]).filter(lacks_body).map(|it| it.name.clone()));
        in_all.globals.iter().sorted_unstable().dedup().for_each(|&global| drafter.supply_global(global));
        drafter.calls.clone().into_iter().for_each(|(phase, routine)| drafter.call(phase, routine));
        for routine in self.public_functions().filter(is_other) {
            if !drafter.read_by(routine) {
                drafter.wrapper.uncalled.push(tree[routine].name.clone());
            }
        }
        let wanted = [
            [name.to_owned(), format!("{name}Module")],
            ["Requirements", "Wanted"].map(String::from),
            ["started", "is_started"].map(String::from),
        ];
        let own_names = wanted.map(|names| drafter.fresh(&names));
        Ok(Wrapper { types: drafter.speller.needed, own_names, ..drafter.wrapper })
    }

    /// Something that keeps all of the C from being verified, such as a header that is missing.
    pub fn obstacle(&self) -> Option<Diagnostic> {
        self.obstacles.first().map(|fault| Diagnostic::error(fault.span, &fault.message))
    }

    pub fn files_declaring(&self, name: &str) -> impl Iterator<Item = FileId> {
        self.declarations.iter().filter(move |it| it.name == name).map(|it| it.span.file)
    }

    fn defined(&self, name: &str) -> Result<RoutineId, Diagnostic> {
        let defined = || self.tree.routines.iter().enumerate().filter(|(_, it)| it.definition.is_some());
        defined().find(|(_, it)| it.name == name).map(|(index, _)| RoutineId(index)).ok_or_else(|| {
            Diagnostic::unlocated(format!("the C defines no function `{name}`"))
                .with_help("without `--step`, `cagen init` lists the likely ones")
                .suggesting(name, defined().map(|(_, it)| it.name.as_str()))
        })
    }

    /// The functions that hand the module a pointer which the step reads and nothing else sets, as of a callback.
    fn registrations(&self, in_step: &Closure, step: &Usage, inits: &[RoutineId]) -> Vec<RoutineId> {
        let (tree, mut found) = (&self.tree, Vec::new());
        let init = Usage::of(tree, tree.closure(inits.iter().copied()).routines);
        let is_unset = |it: GlobalId| step.global(it).write.max(init.global(it).write) <= Write::Zero;
        let mut unset: Vec<_> = in_step.globals.iter().copied().filter(|&it| is_unset(it)).collect();
        for routine in self.public_functions().filter(|routine| !in_step.routines.contains(routine)) {
            let (usage, known) = (Usage::of(tree, [routine]), unset.len());
            for &parameter in tree[routine].definition.iter().flat_map(|definition| &definition.parameters) {
                let stored_in = usage.pointer(parameter).stored_in;
                unset.retain(|global| !stored_in.contains(global));
            }
            found.extend((unset.len() < known).then_some(routine));
        }
        found
    }
}

impl Drafter<'_> {
    /// The first of the `wanted` names that is free, or else the last with a number.
    fn fresh(&mut self, wanted: &[String]) -> String {
        let plain = |name: &String| name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let wanted: Vec<String> =
            wanted.iter().map(plain).map(|it| if it.is_empty() { "value".into() } else { it }).collect();
        let numbered = (2..).map(|number| format!("{}_{number}", wanted[wanted.len() - 1]));
        wanted
            .iter()
            .cloned()
            .chain(numbered)
            .find(|name| self.taken.insert(name.clone()))
            .expect("some number is free")
    }

    /// For the loop over one dimension of an array.
    fn counter(&mut self, depth: usize) -> String {
        while self.counters.len() <= depth {
            let name = self.fresh(&["i", "j", "k"].map(String::from));
            self.counters.push(name);
        }
        self.counters[depth].clone()
    }

    fn define_static(&mut self, name: &str, ty: &Type) -> String {
        let name = self.fresh(&[name.to_owned(), format!("{name}_object")]);
        self.wrapper.definitions.push(format!("static {};", self.speller.declare(&ty.clone().into(), &name)));
        name
    }

    fn declare_function(&mut self, routine: RoutineId) {
        let Routine { name, signature, .. } = &self.tree[routine];
        let parameters: Vec<&str> = self.parameters(routine).iter().map(|&it| self.tree[it].name.as_str()).collect();
        let text = self.speller.function(self.tree.types.signature(*signature), name, &parameters);
        self.wrapper.declarations.push((name.clone(), text + ";"));
    }

    fn declare_global(&mut self, global: GlobalId) {
        let Global { name, ty, value, .. } = &self.tree[global];
        let text = self.speller.declare(ty, name);
        match value {
            GlobalValue::Undefined => self.wrapper.definitions.push(format!("{text}; /* defined in another file */")),
            _ => self.wrapper.declarations.push((name.clone(), format!("extern {text};"))),
        }
    }

    fn sees(&self, global: GlobalId) -> bool {
        let Global { storage, is_external, unit, .. } = self.tree[global];
        storage == Storage::FileScope && (is_external || unit == self.included)
    }

    fn supply_global(&mut self, global: GlobalId) {
        let (Global { name, ty, value, .. }, mut init) = (&self.tree[global], self.init.global(global));
        match value {
            _ if !self.sees(global) || ty.qualifiers.constant || !self.tree.types.is_complete(&ty.ty) => return,
            GlobalValue::Given(given) if given.values.iter().all(|it| usage::is_zero(self.tree, it.value)) => {}
            // Such as a table or a calibration value.
            GlobalValue::Given(_) => init.write = Write::Anything,
            GlobalValue::Undefined if !ty.qualifiers.volatile => {}
            _ => return,
        }
        if !self.tree[global].is_external && !self.others.global(global).writes() {
            init.write = Write::Anything;
        }
        let lines = |Wrapper { setup, before, after, .. }: &Wrapper| setup.len() + before.len() + after.len();
        // Other files may set it at any time, whatever the initialisation finds there.
        let (known, init) = (lines(&self.wrapper), Access { reads: false, ..init });
        self.supply(&Data::named(name, name), ty, Use { step: self.step.global(global), init, ..Use::default() });
        if lines(&self.wrapper) > known {
            self.declare_global(global);
        }
    }

    /// Makes an output of a function that only returns what the step has left in the globals, if this is one.
    fn read_by(&mut self, routine: RoutineId) -> bool {
        let Routine { name, facts, signature, .. } = &self.tree[routine];
        let result = &self.tree.types.signature(*signature).result;
        let is_getter = result.is_arithmetic()
            && self.parameters(routine).is_empty()
            && facts.calls.is_empty()
            && facts.writes.is_empty()
            && !facts.writes_through_pointer
            && facts.mentions.iter().any(|&global| self.step.global(global).writes() && !self.sees(global));
        if is_getter {
            let (call, short) = (format!("{name}()"), name.rsplit_once("get_").map_or(name.as_str(), |it| it.1));
            let short = if short.starts_with(|first: char| first.is_ascii_digit()) { name } else { short };
            let port = self.port_for(PortKind::Output, &Data::named(&call, short), result);
            self.connect(PortKind::Output, &port, &call, &[]);
            self.declare_function(routine);
        }
        is_getter
    }
}
