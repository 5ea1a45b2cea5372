//! The files that the extracted reactors share: the model's enums, its shared C, and its sources.

use super::File;
use cagen_cfront::{AssumptionKind, BodyId, Translation};
use cagen_emit::c::guards::Reading;
use cagen_emit::c::unit_text::{UnitText, number_lines};
use cagen_emit::c::user::free_prefix;
use cagen_emit::text::{comment, render};
use cagen_model::Model;
use minijinja::{Value, context};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// Where the shared C is compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// It has no state and nothing links with it, so each reactor compiles a copy under names of its own.
    Copies,
    /// Once and under its own names, in the file of the only reactor with a body.
    InReactor,
    /// The same in a file of its own, with all bodies.
    Apart,
}

pub struct Shared<'a> {
    model: &'a Model,
    pub prefix: String,
    pub layout: Layout,
    /// The model's own C, then each source.
    pub texts: Vec<UnitText<'a>>,
    stem: String,
    /// Absent for a model without enums.
    pub types: Option<String>,
    /// Of all files, comments included.
    pub words: FxHashSet<&'a str>,
}

fn translations(model: &Model, unit: usize) -> impl Iterator<Item = &Translation> {
    model.each_target().map(move |it| &it.program.translations()[unit])
}

fn layout(model: &Model) -> Layout {
    let is_linked = model.each_target().any(|Model { program, .. }| {
        let states = || (0..model.bodies.len()).map(|index| program.state(BodyId(index)));
        let assumed = states().flat_map(|state| &state.assumptions).filter(|it| it.kind == AssumptionKind::Constant);
        let constant: FxHashSet<&str> = assumed.map(|it| it.name.as_str()).collect();
        // A macro that renames these would change a conditional.
        let tested: FxHashSet<_> = program.translations()[0].branches.values().flat_map(|it| &it.undefined).collect();
        program.mutable_globals().any(|(name, _)| !constant.contains(name))
            || program.defined_names().any(|name| tested.contains(&name.to_owned()))
    });
    match model.bodies.len() {
        _ if !is_linked && model.units.is_empty() => Layout::Copies,
        1 => Layout::InReactor,
        _ => Layout::Apart,
    }
}

impl<'a> Shared<'a> {
    /// `readings` has a list for the model's own C and for each source.
    pub fn new(model: &'a Model, readings: Vec<Vec<Reading<'a>>>) -> Shared<'a> {
        let files = readings[0].iter().flat_map(|it| it.sources.files()).map(|(_, file)| &file.text);
        let texts: Vec<&String> = files.chain(readings.iter().flat_map(|unit| &unit[0].translation.preamble)).collect();
        let prefix = free_prefix(texts.into_iter().map(String::as_str));
        let main = model.files.last().map(|file| &model.sources.file(file.id).path);
        let stem = file_stem(main.map_or("".as_ref(), AsRef::as_ref));
        let files = model.each_target().flat_map(|it| it.sources.files());
        Shared {
            model,
            words: files.flat_map(|(_, file)| cagen_cfront::words(&file.text)).collect(),
            layout: layout(model),
            texts: readings.into_iter().map(|unit| UnitText::new(unit, &prefix)).collect(),
            types: (!model.enums.is_empty()).then(|| format!("{stem}.types.h")),
            prefix,
            stem,
        }
    }

    pub fn header(&self) -> String {
        format!("{}.shared.h", self.stem)
    }

    /// For the templates: the options that a unit was verified under, and that no guard can see.
    pub fn options(&self, unit: usize, bodies: impl IntoIterator<Item = BodyId>) -> Value {
        let dialects = || translations(self.model, unit).filter_map(|it| it.dialect);
        let wraps = bodies.into_iter().any(|id| self.model.bodies[id.0].arithmetic.wrapping);
        let has_floats = translations(self.model, unit).any(|it| it.aspects.contains(&cagen_cfront::Aspect::Floats));
        context! {
            wrapping => wraps || dialects().any(|it| it.wrapping),
            aliasing => dialects().any(|it| !it.strict_aliasing),
            unfused => has_floats && dialects().any(|it| !it.may_fuse),
        }
    }

    pub fn render(&self, template: &str, name: String, values: Value) -> File {
        let text = render(template, context! { p => self.prefix.as_str(), ..values });
        File { text: number_lines(&text, &name, &self.prefix), name }
    }

    /// `functions` has those of all bodies.
    pub fn files(&self, functions: &[Value]) -> Vec<File> {
        let (model, text, mut files) = (self.model, &self.texts[0], Vec::new());
        let all_bodies = || (0..model.bodies.len()).map(BodyId);
        let is_annotated = self.words.iter().any(|word| word.contains("__CPROVER"));
        if let Some(name) = self.types.clone() {
            let (guard, enums) = (name.replace(['.', '-'], "_"), cagen_cfront::declarations(&[], &model.enums));
            files.push(self.render("types.h", name, context! { guard, enums => enums.trim_end() }));
        }
        if !model.bodies.is_empty() || !model.units.is_empty() {
            let defined = model.each_target().flat_map(|it| it.program.defined_names());
            let renamed: BTreeSet<_> =
                defined.filter(|&name| self.layout == Layout::Copies || name == "main").collect();
            let values = context! {
                is_annotated,
                is_copied => self.layout == Layout::Copies,
                types => self.types.clone(),
                renamed => renamed.into_iter().map(str::to_owned).collect::<Vec<_>>(),
                opening => text.opening(),
                prelude => text.prelude(),
                preamble => text.preamble(),
                constants => cagen_cfront::declarations(&model.constants, &[]).trim_end(),
                blocks => model.shared.iter().map(|&block| text.paste(block)).collect::<Vec<_>>(),
            };
            files.push(self.render("shared.h", self.header(), values));
        }
        if self.layout == Layout::Apart {
            let (options, functions) = (self.options(0, all_bodies()), functions.to_vec());
            let values = context! { options, functions, shared => self.header(), closing => text.closing() };
            files.push(self.render("shared.c", format!("{}.shared.c", self.stem), values));
        }
        let mut stems = FxHashSet::from_iter(["shared".to_owned()]);
        for (index, (unit, text)) in model.units.iter().zip(&self.texts[1..]).enumerate() {
            let mut stem = file_stem(&unit.path);
            while !stems.insert(stem.to_lowercase()) {
                stem.push('_');
            }
            let values = context! {
                is_annotated,
                path => comment(&unit.path.to_string_lossy()),
                options => self.options(index + 1, all_bodies()),
                opening => text.opening(),
                text => text.source(),
                closing => text.closing(),
            };
            files.push(self.render("source.c", format!("{}.{stem}.c", self.stem), values));
        }
        files
    }
}

fn file_stem(path: &std::path::Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}
