//! A model for a selection of variants and version, as one file that needs no other.

use super::tokens::tokens;
use super::{contract_blocks, edited, format, items};
use cagen_cfront::{Target, option_definition};
use cagen_emit::c::unit_text::UnitText;
use cagen_emit::c::user::Paster;
use cagen_model::{Contract, GhostKind, Model, Selection, Setting};
use cagen_source::{Diagnostic, FileId, Span};
use cagen_syntax::{Block, GuardEntry, Item, Member, Rule};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::path::Path;

/// What `selection` leaves open keeps its guards.
pub fn slice(model: &Model, selection: &Selection) -> Result<String, Diagnostic> {
    slice_with(model, selection, Vec::new())
}

/// As [`slice`], with further `edits`.
pub(super) fn slice_with(
    model: &Model,
    selection: &Selection,
    edits: Vec<(Span, String)>,
) -> Result<String, Diagnostic> {
    let mut slicer = Slicer::new(model, selection, edits)?;
    contract_blocks(model).zip(&model.contracts).for_each(|(block, contract)| slicer.contract(block, contract));
    slicer.paste_c_files();
    for item in items(model) {
        match &item.node {
            Item::Include(_) | Item::Targets(_) | Item::Sources(_) => slicer.remove(item.span),
            Item::Variants(names) => {
                let chosen = names.iter().find(|name| selection.variants.contains(&name.text));
                slicer.edits.extend(chosen.map(|name| (item.span, format!("variants {}", name.text))));
            }
            _ => {}
        }
    }
    let mut edits = slicer.edits;
    edits.sort();
    let mut text = build(model)?;
    for file in &model.files {
        let first = edits.partition_point(|edit| edit.0.file < file.id);
        let own = &edits[first..edits.partition_point(|edit| edit.0.file <= file.id)];
        text += &edited(model, whole(model, file.id), own);
        text += "\n\n";
    }
    let unprintable = "the C that the model includes or defines has a `=}`, so it cannot stand inside a model";
    format(&text).ok_or_else(|| Diagnostic::unlocated(unprintable))
}

/// The lines that say what the options and the model said about the build.
fn build(model: &Model) -> Result<String, Diagnostic> {
    let mut text = String::new();
    for Model { target, .. } in model.each_target().filter(|_| model.names_targets) {
        text += &match Target::named(&target.name).as_ref() == Some(target) {
            true => format!("target \"{}\"\n", target.name),
            false => {
                format!("// This needs the same `--cc` or `--compile-commands`.\ntarget \"{}\"\n", target.family())
            }
        };
    }
    // A translation unit cannot be pasted, and the slice may be saved anywhere.
    for unit in &model.units {
        let path = std::path::absolute(&unit.path).ok();
        let path = path.as_deref().and_then(Path::to_str).filter(|path| !path.contains(['"', '\n']));
        let unprintable = || Diagnostic::error(unit.span, "the full path of this file cannot stand inside a model");
        text += &format!("source \"{}\" // with the same `-I` and `-D` options\n", path.ok_or_else(unprintable)?);
    }
    let defines: String = model.program.defines().iter().map(|define| option_definition(define) + "\n").collect();
    if !defines.is_empty() {
        text += &format!("{{=\n{defines}=}}\n");
    }
    Ok(if text.is_empty() { text } else { text + "\n" })
}

fn whole(model: &Model, file: FileId) -> Span {
    Span::new(file, 0, model.sources.file(file).text.len())
}

struct Slicer<'a> {
    model: &'a Model,
    setting: Setting,
    /// For each variant, whether one of its family is selected.
    is_decided: FxHashMap<&'a str, bool>,
    has_version: bool,
    /// The `]` of each guard.
    guard_ends: BTreeSet<Span>,
    edits: Vec<(Span, String)>,
}

impl<'a> Slicer<'a> {
    fn new(model: &'a Model, selection: &Selection, edits: Vec<(Span, String)>) -> Result<Slicer<'a>, Diagnostic> {
        let is_decided = model.families.iter().flat_map(|family| {
            let is_decided = family.variants.iter().any(|variant| selection.variants.contains(variant));
            family.variants.iter().map(move |variant| (variant.as_str(), is_decided))
        });
        let guard_ends = model.files.iter().flat_map(|file| {
            let text = &model.sources.file(file.id).text;
            let tokens = text.contains("#[").then(|| tokens(text)).flatten().into_iter().flatten();
            let ends = tokens.filter(|token| (token.parent, token.rule) == (Rule::guard, Rule::close_bracket));
            ends.map(|token| Span::new(file.id, token.offset, token.offset + 1))
        });
        Ok(Slicer {
            model,
            setting: model.setting(selection)?,
            is_decided: is_decided.collect(),
            has_version: selection.version.is_some(),
            guard_ends: guard_ends.collect(),
            edits,
        })
    }

    fn contract(&mut self, block: &Block, contract: &Contract) {
        let mut is_mentioned = vec![false; contract.modes.len()];
        for transition in contract.transitions.iter().filter(|transition| transition.guard.admits(&self.setting)) {
            (is_mentioned[transition.from], is_mentioned[transition.to]) = (true, true);
        }
        let lists_initial = block.members.iter().any(|member| matches!(member.node, Member::Initial(_)));
        let mut starts = contract.modes.iter().zip(&is_mentioned).any(|(mode, &mentioned)| mode.initial && mentioned);
        let texts = block.members.iter().map(|member| self.model.sources.text(member.span));
        let names_modes = texts.flat_map(cagen_syntax::words).collect::<String>().contains("dwell(");
        let is_timed = |mode| {
            let mut kinds = contract.ghosts.iter().map(|ghost| &ghost.kind);
            names_modes && kinds.any(|kind| matches!(kind, GhostKind::Dwell(modes) if modes.contains(&mode)))
        };
        let written = block.members.iter().filter_map(|member| match &member.node {
            Member::Transition(written) => Some(written),
            _ => None,
        });
        for (written, transition) in written.zip(&contract.transitions) {
            if transition.guard.admits(&self.setting) {
                self.narrow_guard(&written.guard, Span { end: written.from.span.start, ..transition.span });
                continue;
            }
            // A mode exists only by being mentioned, and the contract cannot do without these.
            let mut stand_ins = String::new();
            for mode in [transition.from, transition.to] {
                let is_initial = contract.modes[mode].initial;
                let is_needed = is_initial && (lists_initial || !starts) || is_timed(mode);
                if is_needed && !std::mem::replace(&mut is_mentioned[mode], true) {
                    stand_ins += &format!("{0} -> {0} :: FALSE ==> TRUE ", contract.modes[mode].name);
                    starts |= is_initial;
                }
            }
            match stand_ins.is_empty() {
                true => self.remove(transition.span),
                false => self.edits.push((transition.span, stand_ins)),
            }
        }
    }

    /// `place` reaches from the guard to the transition's first mode.
    fn narrow_guard(&mut self, entries: &[GuardEntry], place: Span) {
        let is_open = |entry: &&GuardEntry| !self.is_decided.get(&*entry.first.text).unwrap_or(&self.has_version);
        let spell = |entry: &GuardEntry| match &entry.last {
            Some(last) => format!("{}..{}", entry.first.text, last.text),
            None => entry.first.text.clone(),
        };
        let open: Vec<String> = entries.iter().filter(is_open).map(spell).collect();
        let last_end = self.guard_ends.range(..Span { start: place.end, ..place }).next_back();
        let Some(guard) = last_end.filter(|_| open.len() < entries.len()).map(|&end| place.to(end)) else { return };
        let only_blanks = self.model.sources.text(Span { start: guard.end, ..place }).trim().is_empty();
        self.edits.push(match open.is_empty() {
            true => (if only_blanks { place } else { guard }, String::new()),
            false => (guard, format!("#[{}]", open.join(", "))),
        });
    }

    /// What stands alone on its lines takes them with it, and a comment at their end.
    fn remove(&mut self, span: Span) {
        let text = &self.model.sources.file(span.file).text;
        let before = text[..span.start as usize].trim_end_matches([' ', '\t']);
        let after = text[span.end as usize..].trim_start_matches([' ', '\t', ';']);
        let is_alone =
            (before.is_empty() || before.ends_with('\n')) && (after.starts_with('\n') || after.starts_with("//"));
        let line_rest = if is_alone { after.split_inclusive('\n').next().map_or(0, str::len) } else { 0 };
        let start = if is_alone { before.len() } else { span.start as usize };
        self.edits.push((Span::new(span.file, start, text.len() - after.len() + line_rest), String::new()));
    }

    fn paste_c_files(&mut self) {
        let (model, text) = (self.model, UnitText::unguarded(self.model, &Paster::new(self.model).prefix));
        let programs = || model.each_target().map(|model| &model.program);
        let opening = programs().flat_map(|program| program.includes()).map(|include| &include.directive);
        let directives: BTreeSet<&Span> =
            opening.chain(programs().flat_map(|program| program.idle_includes())).collect();
        let bodies = model.bodies.iter().flat_map(|body| body.init.iter().chain([&body.text]));
        for &block in model.shared.iter().chain(bodies) {
            if directives.range(Span { end: 0, ..block }..Span { start: block.end, ..block }).next().is_some() {
                let pasted = text.paste(block);
                let lines = pasted.lines().filter(|line| !line.starts_with("#line "));
                self.edits.push((block, lines.flat_map(|line| [line, "\n"]).collect()));
            }
        }
    }
}
