//! A translation unit as the user wrote it, with `#line` marks, with its guards, and with the user's files pasted in.

use super::guards::{Guards, Reading};
use super::string;
use cagen_model::Model;
use cagen_source::{SourceFile, Span};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::path::Path;

/// Of one file in one block. It keeps headers that include each other from growing exponentially.
const MAX_COPIES: usize = 256;

pub struct UnitText<'a> {
    /// The first is the one that spans belong to.
    readings: Vec<Reading<'a>>,
    prefix: String,
    guards: Guards<'a>,
    /// By file, start and end. Each reading numbers its files in its own way, so they go by their paths.
    edits: BTreeMap<(&'a Path, u32, u32), Edit<'a>>,
    /// The user's files in the unit, each with a number.
    files: FxHashMap<&'a Path, usize>,
}

/// Lines to insert, and what takes the place of an `#include`.
#[derive(Default)]
struct Edit<'a> {
    lines: String,
    files: Vec<&'a SourceFile>,
}

/// What is known while one block is pasted.
#[derive(Default)]
struct Progress<'a> {
    text: String,
    /// The files being pasted, whose guards would stop a cycle.
    open: Vec<&'a Path>,
    copies: FxHashMap<&'a Path, usize>,
}

impl<'a> UnitText<'a> {
    /// For the model's own C, or for one of its sources, on the model's one target.
    pub fn of(model: &'a Model, unit: Option<usize>, prefix: &str) -> UnitText<'a> {
        let translation = &model.program.translations()[unit.map_or(0, |index| index + 1)];
        UnitText::new(vec![Reading { target: &model.target, sources: &model.sources, translation }], prefix)
    }

    /// One text that serves all the readings. `prefix` starts no name in the user's C.
    pub fn new(readings: Vec<Reading<'a>>, prefix: &str) -> UnitText<'a> {
        let guards = Guards::new(&readings, prefix);
        UnitText::guarded_by(guards, readings, prefix)
    }

    /// The model's own C for all its targets, for cagen itself to read again.
    pub fn unguarded(model: &'a Model, prefix: &str) -> UnitText<'a> {
        let reading = |model: &'a Model| Reading {
            target: &model.target,
            sources: &model.sources,
            translation: &model.program.translations()[0],
        };
        UnitText::guarded_by(Guards::default(), model.each_target().map(reading).collect(), prefix)
    }

    fn guarded_by(guards: Guards<'a>, readings: Vec<Reading<'a>>, prefix: &str) -> UnitText<'a> {
        let (mut edits, mut paths) = (BTreeMap::<_, Edit>::new(), Vec::new());
        for Reading { sources, translation, .. } in &readings {
            let place = |span: Span| (&*sources.file(span.file).path, span.start, span.end);
            translation.idle_includes.iter().for_each(|&directive| _ = edits.entry(place(directive)).or_default());
            for include in &translation.includes {
                let (files, file) =
                    (&mut edits.entry(place(include.directive)).or_default().files, sources.file(include.file));
                files.extend(files.iter().all(|known| known.path != file.path).then_some(file));
            }
            for (&at, lines) in &translation.patches {
                let known = &mut edits.entry(place(at)).or_default().lines;
                known.push_str(if known.contains(lines) { "" } else { lines });
            }
            let files =
                translation.includes.iter().map(|it| &it.file).chain(&translation.forced).chain(&translation.file);
            paths.extend(files.map(|&file| &*sources.file(file).path));
        }
        for (&(path, at), lines) in &guards.inline {
            edits.entry((path, at, at)).or_default().lines.push_str(lines);
        }
        UnitText {
            readings,
            prefix: prefix.to_owned(),
            guards,
            edits,
            files: paths.into_iter().sorted_unstable().dedup().zip(0..).collect(),
        }
    }

    /// Adds whole lines at a place in one of the `sources` of the first reading.
    pub fn insert(&mut self, at: Span, lines: &str) {
        let path = &*self.readings[0].sources.file(at.file).path;
        self.edits.entry((path, at.start, at.start)).or_default().lines.push_str(lines);
    }

    /// Comes before all else.
    pub fn opening(&self) -> &str {
        self.guards.opening.trim_end()
    }

    /// Comes after all else.
    pub fn closing(&self) -> &str {
        self.guards.closing.trim_end()
    }

    /// What a model's C sees without including it. The library's other macros, such as `MAX_INPUT`, are kept from it.
    pub fn prelude(&self) -> String {
        let branches = self.readings.iter().flat_map(|reading| reading.translation.branches.values());
        let patched = |name: &&String| self.edits.values().any(|edit| edit.lines.contains(&format!("#undef {name}\n")));
        let names = branches.flat_map(|branch| &branch.undefined).filter(|name| !name.starts_with('_'));
        let names: Vec<_> = names.filter(|name| !patched(name)).sorted_unstable().dedup().collect();
        let each = |verb| names.iter().map(|name| format!("#pragma {verb}_macro(\"{name}\")\n")).collect::<String>();
        let includes = "#include <assert.h>\n#include <limits.h>\n#include <stdbool.h>\n#include <stdint.h>\n";
        format!("{}{includes}{}#undef TRUE\n#define TRUE 1\n#undef FALSE\n#define FALSE 0", each("push"), each("pop"))
    }

    /// What stands for `-D`, `-U` and `-include`.
    pub fn preamble(&self) -> String {
        let Reading { sources, translation, .. } = self.readings[0];
        let mut text = String::new();
        for line in &translation.preamble {
            if let Some(name) = line.strip_prefix("#define ").and_then(|rest| rest.split([' ', '(']).next()) {
                let _ = writeln!(text, "#undef {name}");
            }
            let _ = writeln!(text, "{line}");
        }
        for &file in &translation.forced {
            let _ = writeln!(text, "{}", self.marked(|progress| self.paste_file(sources.file(file), progress)));
        }
        text.trim_end().to_owned()
    }

    /// The preamble and the text of a source.
    pub fn source(&self) -> String {
        let Reading { sources, translation, .. } = self.readings[0];
        let file = sources.file(translation.file.expect("the unit is a source"));
        format!("{}\n{}", self.preamble(), self.marked(|progress| self.paste_file(file, progress)))
    }

    /// A block of the model.
    pub fn paste(&self, span: Span) -> String {
        self.marked(|progress| self.paste_part(self.readings[0].sources.file(span.file), span.range(), progress))
    }

    /// Whether the span is in a file that the unit includes, or in its source.
    pub fn has(&self, span: Span) -> bool {
        self.files.contains_key(&*self.readings[0].sources.file(span.file).path)
    }

    /// The last line is completed by [`number_lines`].
    fn marked(&self, write: impl FnOnce(&mut Progress<'a>)) -> String {
        let mut progress = Progress::default();
        write(&mut progress);
        progress.text + &closing_mark(&self.prefix)
    }

    fn paste_part(&self, file: &'a SourceFile, part: Range<usize>, progress: &mut Progress<'a>) {
        let (path, mut done) = (&*file.path, part.start);
        for (&(_, start, end), edit) in
            self.edits.range((path, part.start as u32, 0)..=(path, part.end as u32, u32::MAX))
        {
            verbatim(file, done..done.max(start as usize), &mut progress.text);
            done = done.max(end as usize);
            progress.text.push_str(&edit.lines);
            match edit.files[..] {
                [] => {}
                [included] => self.paste_file(included, progress),
                _ => progress.text.push_str("#error \"cagen cannot paste an #include that opens different files\"\n"),
            }
        }
        verbatim(file, done..part.end, &mut progress.text);
    }

    fn paste_file(&self, file: &'a SourceFile, progress: &mut Progress<'a>) {
        let copies = progress.copies.entry(&file.path).or_default();
        if progress.open.contains(&&*file.path) {
            return;
        }
        *copies += 1;
        if *copies > MAX_COPIES {
            let _ = writeln!(progress.text, "#error cagen pastes a file at most {MAX_COPIES} times");
            return;
        }
        let is_once = file.text.lines().any(is_pragma_once);
        if is_once {
            let _ = writeln!(
                progress.text,
                "#ifndef {0}once_{1}\n#define {0}once_{1}",
                self.prefix, self.files[&*file.path]
            );
        }
        progress.open.push(&file.path);
        self.paste_part(file, 0..file.text.len(), progress);
        progress.open.pop();
        progress.text.push_str(if is_once { "#endif\n" } else { "" });
    }
}

fn verbatim(file: &SourceFile, part: Range<usize>, text: &mut String) {
    let _ = writeln!(text, "#line {} {}", file.line_of(part.start as u32), string(&file.path.to_string_lossy()));
    for line in file.text[part].lines() {
        text.push_str(if is_pragma_once(line) { "" } else { line });
        text.push('\n');
    }
    if text.trim_end().ends_with('\\') {
        text.push('\n');
    }
}

fn is_pragma_once(line: &str) -> bool {
    line.trim_start().strip_prefix('#').is_some_and(|rest| rest.split_whitespace().take(2).eq(["pragma", "once"]))
}

fn closing_mark(prefix: &str) -> String {
    format!("#line {prefix}here")
}

/// Makes the marks after the user's text point back into `file`, which will hold `text`.
pub fn number_lines(text: &str, file: &str, prefix: &str) -> String {
    let (mark, mut numbered) = (closing_mark(prefix), String::with_capacity(text.len()));
    for (line, next) in text.lines().zip(2usize..) {
        let _ = match line == mark {
            true => writeln!(numbered, "#line {next} {}", string(file)),
            false => writeln!(numbered, "{line}"),
        };
    }
    numbered
}
