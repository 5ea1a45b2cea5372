//! Diagnostics that carry their source lines, so that they outlive the model and can be saved and merged.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use cagen_source::{Diagnostic, MAX_FILE_BYTES, Severity, Sources, Span};
use serde::{Deserialize, Serialize};
use std::fmt;

/// An excerpt holds at most this many lines.
const EXCERPT_LINES: usize = 6;
/// Of very long lines, it holds this many bytes on either side of where the place starts.
const EXCERPT_REACH: usize = 1000;

/// A stretch of a source file. Lines and columns count from 1, columns in characters; the end is exclusive.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    /// The first few lines of the stretch.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub excerpt: String,
    /// The column at which the excerpt starts, if it is cut out of very long lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt_column: Option<usize>,
}

impl Place {
    pub fn without_excerpt(span: Span, sources: &Sources) -> Place {
        let (start, end) = (sources.position(span), sources.position(Span { start: span.end, ..span }));
        Place {
            file: start.path.to_string_lossy().into_owned(),
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
            excerpt: String::new(),
            excerpt_column: None,
        }
    }

    pub fn new(span: Span, sources: &Sources) -> Place {
        let (place, file) = (Place::without_excerpt(span, sources), sources.file(span.file));
        let after = (place.end_line + 1).min(place.line + EXCERPT_LINES);
        let (lines, start) = (file.line_start(place.line)..file.line_start(after), span.start as usize);
        let whole = |at: &usize| file.text.is_char_boundary(*at);
        let from = (start.saturating_sub(EXCERPT_REACH).max(lines.start)..).find(whole).unwrap_or(start);
        let to = ((start + EXCERPT_REACH).min(lines.end)..).find(whole).unwrap_or(start);
        let excerpt_column = ((from..to) != lines).then(|| place.column - file.text[from..start].chars().count());
        Place { excerpt: file.text[from..to].to_owned(), excerpt_column, ..place }
    }
}

/// The byte of `text` at a column of the line that has `skipped` lines before it, or its end.
fn offset(text: &str, skipped: usize, column: usize) -> usize {
    let start = text.split_inclusive('\n').take(skipped).map(str::len).sum();
    text[start..].char_indices().nth(column.saturating_sub(1)).map_or(text.len(), |(at, _)| start + at)
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Mark {
    pub place: Place,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub label: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Message {
    pub text: String,
    /// The main place comes first. There is none for trouble with the command line or with a file as a whole.
    #[serde(default)]
    pub marks: Vec<Mark>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
}

impl Message {
    pub fn plain(text: impl Into<String>) -> Message {
        Message { text: text.into(), marks: Vec::new(), help: None }
    }

    pub fn with_help(self, help: impl Into<String>) -> Message {
        Message { help: Some(help.into()), ..self }
    }

    pub fn new(diagnostic: &Diagnostic, sources: &Sources) -> Message {
        let main = diagnostic.span.map(|span| (span, String::new()));
        let marks = main.into_iter().chain(diagnostic.related.iter().cloned());
        Message {
            text: diagnostic.message.clone(),
            marks: marks.map(|(span, label)| Mark { place: Place::new(span, sources), label }).collect(),
            help: diagnostic.help.clone(),
        }
    }

    pub fn place(&self) -> Option<&Place> {
        self.marks.first().map(|mark| &mark.place)
    }

    /// The message with its source lines, in ANSI colours that the output stream strips where they are unwanted.
    pub fn render(&self, severity: Severity) -> String {
        self.render_as(severity, None)
    }

    /// As [`Message::render`], under a `heading` other than "error" or "warning".
    pub fn render_as(&self, severity: Severity, heading: Option<&str>) -> String {
        let mut level = match severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        if heading.is_some() {
            level = level.with_name(heading);
        }
        let mut group = Group::with_title(level.primary_title(&self.text));
        let mut kind = AnnotationKind::Primary;
        for (first, text, marks) in self.passages() {
            let mut snippet = Snippet::source(text.clone()).line_start(first.line).path(&first.file);
            for Mark { place, label } in marks {
                let offset = |line: usize, column| offset(&text, line.saturating_sub(first.line), column);
                let (start, end) = (offset(place.line, place.column), offset(place.end_line, place.end_column));
                snippet =
                    snippet.annotation(kind.span(start..end.max(start)).label((!label.is_empty()).then_some(label)));
                kind = AnnotationKind::Context;
            }
            group = group.element(snippet);
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(help));
        }
        Renderer::styled().render(&[group])
    }

    /// The excerpts, joined where they touch, each with its first place and its marks.
    fn passages(&self) -> Vec<(&Place, String, Vec<&Mark>)> {
        let mut passages: Vec<(&Place, String, Vec<&Mark>)> = Vec::new();
        for mark @ Mark { place, .. } in &self.marks {
            let joins = |first: &Place| {
                let uncut = first.excerpt_column.or(place.excerpt_column).is_none();
                uncut && first.file == place.file && first.line <= place.line
            };
            let known = passages.last().filter(|(first, ..)| joins(first));
            let overlap = known.and_then(|(first, text, _)| text.lines().count().checked_sub(place.line - first.line));
            match (overlap, passages.last_mut()) {
                (Some(overlap), Some((_, text, marks))) => {
                    text.extend(place.excerpt.split_inclusive('\n').skip(overlap));
                    marks.push(mark);
                }
                _ => {
                    // Blanks for what was cut keep the columns right, and the renderer does not show them.
                    let cut = place.excerpt_column.unwrap_or(1).clamp(1, MAX_FILE_BYTES as usize) - 1;
                    passages.push((place, " ".repeat(cut) + &place.excerpt, vec![mark]));
                }
            }
        }
        passages
    }
}

/// On one line, after the place.
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place().map_or(Ok(()), |place| write!(f, "{place}: "))?;
        f.write_str(&self.text)
    }
}

impl From<anyhow::Error> for Message {
    fn from(error: anyhow::Error) -> Message {
        Message::plain(format!("{error:#}"))
    }
}
