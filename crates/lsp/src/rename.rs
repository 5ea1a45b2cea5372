//! Renames a symbol in the model and in its blocks of C, or says why that could change what the model means.

use super::symbols::{Kind, SymbolId, Symbols, c_names, is_in_word};
use super::workspace::Workspace;
use anyhow::{Result, bail, ensure};
use cagen_model::Model;
use cagen_source::{Span, real_path};
use itertools::Itertools;
use lsp_types::{RenameParams, TextEdit, WorkspaceEdit};
use std::collections::BTreeMap;

pub fn rename(workspace: &Workspace, asked: &RenameParams) -> Result<WorkspaceEdit> {
    let name = &asked.new_name;
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_in_word);
    ensure!(is_name, "a name is made of ASCII letters, digits and `_`, and does not start with a digit");
    let mut changes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (symbols, cursor) in workspace.symbols_at(&asked.text_document_position) {
        let Some((_, symbol)) = symbols.at(cursor) else { continue };
        for span in places(workspace, &symbols, symbol, name)? {
            let location = workspace.locate(&symbols.sources, span);
            let (edits, edit) = (changes.entry(location.uri).or_default(), TextEdit::new(location.range, name.clone()));
            if !edits.contains(&edit) {
                edits.push(edit);
            }
        }
    }
    ensure!(!changes.is_empty(), "nothing that the model declares stands here");
    Ok(WorkspaceEdit::new(changes.into_iter().collect()))
}

fn places(workspace: &Workspace, symbols: &Symbols, symbol: SymbolId, name: &str) -> Result<Vec<Span>> {
    let Ok(model) = workspace.load(&symbols.root, &workspace.buffers) else {
        bail!("the model has errors, which may hide uses of this name; mend them first");
    };
    let group = symbols.tied_to(symbol);
    keeps_meaning(symbols, &model, &group, name)?;
    let places: Vec<Span> = symbols.uses_of(&group).sorted_unstable().dedup().collect();
    let mut buffers = workspace.buffers.clone();
    for in_file in places.chunk_by(|a, b| a.file == b.file) {
        let file = symbols.sources.file(in_file[0].file);
        let mut text = file.text.clone();
        in_file.iter().rev().for_each(|span| text.replace_range(span.range(), name));
        buffers.insert(real_path(&file.path), text.into());
    }
    match workspace.load(&symbols.root, &buffers) {
        Ok(_) => Ok(places),
        Err(rejected) => bail!("with that name the model has an error: {}", rejected.errors[0].message),
    }
}

/// Looks for the changes of meaning that would give no error.
fn keeps_meaning(symbols: &Symbols, model: &Model, group: &[SymbolId], name: &str) -> Result<()> {
    let old = &symbols[group[0]];
    let shares_scope = |owner: Option<SymbolId>| {
        let is_global = |owner: Option<SymbolId>| owner.is_none_or(|owner| symbols[owner].kind == Kind::Enum);
        is_global(owner) || group.iter().any(|&it| is_global(symbols[it].owner) || symbols[it].owner == owner)
    };
    ensure!(!symbols.all().any(|(_, it)| it.name == name && shares_scope(it.owner)), "`{name}` is in use already");
    let is_lower = |name: &str| name.starts_with(|c: char| c.is_ascii_lowercase());
    let by_spelling = old.kind == Kind::Mode && symbols.initial_by_spelling.iter().any(|&it| Some(it) == old.owner);
    ensure!(
        !by_spelling || is_lower(&old.name) == is_lower(name),
        "a lower-case first letter makes a mode initial here; list the initial modes with `initial` first"
    );
    if matches!(old.kind, Kind::Variable | Kind::Define | Kind::Enum | Kind::Enumerator) {
        let names = |text: &str, wanted: &str| c_names(text).iter().any(|&(_, word)| word == wanted);
        let is_model = |path| symbols.sources.files().any(|(_, file)| file.path == path);
        let c_files: Vec<_> =
            model.sources.files().map(|(_, file)| file).filter(|file| !is_model(&*file.path)).collect();
        let mut blocks = symbols.code.iter().map(|&block| symbols.sources.text(block));
        ensure!(!blocks.any(|text| names(text, name)), "the C uses the name `{name}` already");
        ensure!(model.program.declaration(name).is_none(), "the C declares the name `{name}` already");
        if let Some(file) = c_files.iter().find(|file| old.kind != Kind::Variable && names(&file.text, &old.name)) {
            bail!("{} uses `{}` too, and C files are never changed", file.path.display(), old.name);
        }
    }
    Ok(())
}
