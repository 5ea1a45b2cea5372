//! The headers that the extracted files share: the model's enums, and its shared C.

use super::File;
use crate::cfront;
use crate::emit::c::user::Paster;
use crate::emit::text::render;
use crate::model::Model;
use crate::transform::words;
use minijinja::{Value, context};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

pub struct Shared {
    pub header: String,
    /// Absent for a model without enums.
    pub types: Option<String>,
    blocks: Vec<String>,
    identifiers: FxHashSet<String>,
    defined: BTreeSet<String>,
    needs: Needs,
}

/// What C leaves to the compiler, and the proofs have taken for granted.
#[derive(Clone, Copy, Default)]
struct Needs {
    wide_long: bool,
    signed_char: bool,
}

fn identifiers(text: &str) -> Vec<&str> {
    let code = text.split("\n#line ").flat_map(|part| words(part.split_once('\n').map_or("", |(_, code)| code)));
    code.flat_map(|word| word.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
        .filter(|it| !it.is_empty())
        .collect()
}

impl Needs {
    /// `text` is pasted C.
    fn with(self, text: &str) -> Needs {
        let words = identifiers(text);
        let has_long_suffix = |word: &&str| {
            word.starts_with(|c: char| c.is_ascii_digit())
                && word.chars().filter(|c| matches!(c, 'l' | 'L')).count() == 1
        };
        let has_long = words.chunk_by(|a, b| a == b).any(|run| run == ["long"]) || words.iter().any(has_long_suffix);
        let is_bare_char =
            |at: usize| words[at] == "char" && !words[..at].last().is_some_and(|it| it.ends_with("signed"));
        Needs {
            wide_long: self.wide_long || has_long,
            signed_char: self.signed_char || (0..words.len()).any(is_bare_char),
        }
    }
}

impl Shared {
    pub fn new(model: &Model, paster: &Paster) -> Shared {
        let main = model.files.last().map(|file| &model.sources.file(file.id).path);
        let stem = main.and_then(|path| path.file_stem()).unwrap_or_default().to_string_lossy();
        let stem = stem.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let blocks: Vec<String> = model.shared.iter().map(|&block| paster.paste(block)).collect();
        Shared {
            header: format!("{stem}.shared.h"),
            types: (!model.enums.is_empty()).then(|| format!("{stem}.types.h")),
            identifiers: blocks.iter().flat_map(|block| identifiers(block)).map(str::to_owned).collect(),
            defined: model.program.defined_names().map(str::to_owned).collect(),
            needs: blocks.iter().fold(Needs::default(), |needs, block| needs.with(block)),
            blocks,
        }
    }

    pub fn uses(&self, identifier: &str) -> bool {
        self.identifiers.contains(identifier)
    }

    pub fn defines(&self, identifier: &str) -> bool {
        self.defined.contains(identifier)
    }

    /// For the template: what a pasted `body` and the shared C need of the compiler.
    pub fn needs(&self, body: &str) -> Value {
        let Needs { wide_long, signed_char } = self.needs.with(body);
        context! { wide_long, signed_char }
    }

    pub fn files(&self, model: &Model, paster: &Paster) -> Vec<File> {
        let mut files = Vec::new();
        if let Some(name) = self.types.clone() {
            let enums = cfront::declarations(&[], &model.enums);
            let text =
                render("types.h", context! { guard => name.replace(['.', '-'], "_"), enums => enums.trim_end() });
            files.push(File { name, text });
        }
        if !model.bodies.is_empty() {
            let defines = model.program.defines().iter().map(|define| define.split_once('=').unwrap_or((define, "1")));
            let values = context! {
                p => paster.prefix.as_str(),
                types => self.types.clone(),
                defined => self.defined.iter().cloned().collect::<Vec<_>>(),
                is_annotated => paster.mentions("__CPROVER"),
                defines => defines.map(|(name, value)| format!("{name} {value}")).collect::<Vec<_>>(),
                constants => constants(model),
                blocks => self.blocks.clone(),
            };
            let text = paster.number_lines(&render("shared.h", values), &self.header);
            files.push(File { name: self.header.clone(), text });
        }
        files
    }
}

/// With `long long` for 64 bits, which a `long` may not have.
fn constants(model: &Model) -> String {
    let widened = |line: &str| {
        let value = line.splitn(3, ' ').last().unwrap_or_default();
        format!("{}{}", &line[..line.len() - value.len()], value.replace('L', "LL"))
    };
    cfront::declarations(&model.constants, &[]).lines().map(widened).collect::<Vec<_>>().join("\n")
}
