//! What a program around the user's C has to know to stand in for its hardware, and to get at its state.

use super::Program;
use crate::tree::{GlobalId, GlobalValue, Linkage, Routine, RoutineId, Storage, Tree};
use crate::types::Type;
use cagen_ir::{Format, Word};
use cagen_source::Span;
use itertools::Itertools;

/// A stub, or a function that has a contract and no body.
#[derive(Clone, Debug)]
pub struct Boundary<'a> {
    pub name: &'a str,
    pub is_stub: bool,
    /// Its body and the names of its parameters, if the C defines it.
    pub definition: Option<(Span, Vec<&'a str>)>,
    pub result: Passed,
    pub parameters: Vec<Passed>,
    pub is_variadic: bool,
}

/// As much of a type as decides how its values are passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passed {
    Nothing,
    Integer(Word),
    Float(Format),
    Pointer,
    Other,
}

pub(super) fn outside(tree: &Tree) -> Vec<RoutineId> {
    let is_outside = |it: &Routine| it.is_stub || it.definition.is_none() && it.contract.is_some();
    tree.routines.iter().positions(is_outside).map(RoutineId).collect()
}

impl Program {
    pub fn boundary(&self) -> Vec<Boundary<'_>> {
        let tree = &self.tree;
        let passed = |ty: &Type| match ty {
            Type::Void => Passed::Nothing,
            Type::Pointer(_) => Passed::Pointer,
            Type::Bool | Type::Int(_) => ty.word().map_or(Passed::Other, Passed::Integer),
            _ => tree.types.format(ty).map_or(Passed::Other, Passed::Float),
        };
        let outside = self.outside.iter().map(|&id| &tree[id]).map(|routine| {
            let signature = tree.types.signature(routine.signature);
            let definition = routine.definition.as_ref().map(|definition| {
                let names = definition.parameters.iter().map(|&local| tree[local].name.as_str());
                (definition.braces, names.collect())
            });
            Boundary {
                name: &routine.name,
                is_stub: routine.is_stub,
                definition,
                result: passed(&signature.result),
                parameters: signature.parameters.iter().flatten().map(passed).collect(),
                is_variadic: signature.variadic,
            }
        });
        outside.collect()
    }

    /// The one `static` local that traces call `name`, if it holds only numbers: its unit, and the text from the start of
    /// its function's body up to its declaration.
    pub fn static_local(&self, name: &str) -> Option<(Option<usize>, Span)> {
        let tree = &self.tree;
        let mut named = (0..tree.globals.len()).map(GlobalId).filter(|&id| tree.global_name(id) == name);
        let global = &tree[named.next().filter(|_| named.next().is_none())?];
        let Storage::StaticLocal(routine) = global.storage else { return None };
        let definition = tree[routine].definition.as_ref().filter(|_| tree[routine].linkage != Linkage::None)?;
        let (braces, is_plain) = (definition.braces, global.ty.ty.innermost().is_arithmetic());
        let is_inside = braces.file == global.span.file && braces.range().contains(&(global.span.start as usize));
        (is_plain && is_inside).then_some((definition.unit, Span { end: global.span.start, ..braces }))
    }

    /// The variables that are declared `extern` and that no unit defines, with their bytes where those are known.
    pub fn undefined_globals(&self) -> impl Iterator<Item = (&str, u64)> {
        let globals = self.tree.globals.iter().filter(|it| it.storage == Storage::FileScope);
        let undefined = globals.filter(|it| matches!(it.value, GlobalValue::Undefined));
        undefined.filter_map(|it| Some((it.name.as_str(), self.tree.types.size(&it.ty.ty)?)))
    }
}
