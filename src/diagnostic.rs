//! The one shape of every message about a model, and the one place that renders it.

use crate::source::{Sources, Span};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// Absent only when the trouble is with the command line or with a file as a whole.
    pub span: Option<Span>,
    pub related: Vec<(Span, String)>,
    pub help: Option<String>,
}

/// A marked span shows at most this many lines.
const SHOWN_LINES: usize = 6;

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { span: Some(span), ..Diagnostic::unlocated(message) }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(span, message) }
    }

    pub fn unlocated(message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Error, message: message.into(), span: None, related: Vec::new(), help: None }
    }

    pub fn with_related(mut self, span: Span, label: impl Into<String>) -> Diagnostic {
        self.related.push((span, label.into()));
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Diagnostic {
        self.help = Some(help.into());
        self
    }

    /// Adds "did you mean …?" if one of the `known` names is close to `wrong`.
    pub fn suggesting<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        let (lower, tolerance) = (wrong.to_lowercase(), wrong.len().div_ceil(3).min(3));
        let near = known.into_iter().filter(|name| *name != wrong && name.len().abs_diff(wrong.len()) <= tolerance);
        let closest = near.map(|name| (strsim::osa_distance(&lower, &name.to_lowercase()), name)).min();
        match closest {
            Some((distance, name)) if distance <= tolerance && distance < wrong.len() => {
                self.with_help(format!("did you mean `{name}`?"))
            }
            _ => self,
        }
    }

    /// The message with its source lines, in ANSI colours that the output stream strips where they are unwanted.
    pub fn render(&self, sources: &Sources) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(&self.message));
        let primary = self.span.iter().map(|&span| (span, AnnotationKind::Primary, None));
        let related = self.related.iter().map(|(span, label)| (*span, AnnotationKind::Context, Some(label.as_str())));
        for (span, kind, label) in primary.chain(related) {
            let file = sources.file(span.file);
            let first = file.line_of(span.start);
            let last = file.line_of(span.end).min(first + SHOWN_LINES - 1);
            let (from, to) = (file.line_start(first), file.line_start(last + 1));
            let marked = span.start as usize - from..(span.end as usize).min(to) - from;
            let snippet = Snippet::source(&file.text[from..to]).line_start(first).path(file.path.to_string_lossy());
            group = group.element(snippet.annotation(kind.span(marked).label(label)));
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(help));
        }
        Renderer::styled().render(&[group])
    }
}
