//! Errors, warnings and verdicts as an editor shows them, each with what the user can do about it.

use super::location;
use cagen_report::Message;
use cagen_source::{Diagnostic, Fix, Sources, Span, real_path};
use lsp_types::{CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, CodeLens, Command};
use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, Location, TextEdit, Uri, WorkspaceEdit};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub struct Problem {
    pub uri: Uri,
    pub diagnostic: lsp_types::Diagnostic,
    pub action: Option<CodeActionOrCommand>,
    /// Shown above the line.
    pub lens: Option<Command>,
}

impl Problem {
    pub fn action_at(&self, asked: &CodeActionParams) -> Option<CodeActionOrCommand> {
        let (own, lines) = (self.diagnostic.range, asked.range);
        let is_near = own.start.line <= lines.end.line && lines.start.line <= own.end.line;
        self.action.clone().filter(|_| is_near && self.uri == asked.text_document.uri)
    }

    pub fn lens_in(&self, uri: &Uri) -> Option<CodeLens> {
        let command = self.lens.clone().filter(|_| self.uri == *uri)?;
        Some(CodeLens { range: self.diagnostic.range, command: Some(command), data: None })
    }

    pub fn relate(&mut self, location: Location, message: &str) {
        let related = DiagnosticRelatedInformation { location, message: message.to_owned() };
        self.diagnostic.related_information.get_or_insert_default().push(related);
    }
}

/// Places the messages about one model.
pub struct Locator<'a> {
    pub sources: &'a Sources,
    pub uris: &'a BTreeMap<PathBuf, Uri>,
    /// A message without a place stands at the start of this file.
    pub root: &'a Path,
}

impl Locator<'_> {
    fn uri(&self, path: &Path) -> Uri {
        self.uris.get(&real_path(path)).cloned().unwrap_or_else(|| location::file_uri(path))
    }

    pub fn span(&self, span: Span) -> Location {
        Location::new(self.uri(&self.sources.file(span.file).path), location::range(self.sources, span))
    }

    pub fn diagnostic(&self, error: &Diagnostic) -> Problem {
        let Diagnostic { message, span, related, help, fix, .. } = error;
        let marks =
            span.iter().map(|&span| (span, "")).chain(related.iter().map(|(span, label)| (*span, label.as_str())));
        let mut problem = self.problem(DiagnosticSeverity::ERROR, message, help.as_deref(), marks);
        problem.action = fix.as_ref().map(|fix| self.quick_fix(fix, &problem.diagnostic).into());
        problem
    }

    pub fn error(&self, error: &Message) -> Problem {
        self.message(DiagnosticSeverity::ERROR, error)
    }

    pub fn message(&self, severity: DiagnosticSeverity, Message { text, marks, help, .. }: &Message) -> Problem {
        let marks =
            marks.iter().filter_map(|it| Some((location::span_of(self.sources, &it.place)?, it.label.as_str())));
        self.problem(severity, text, help.as_deref(), marks)
    }

    fn problem<'m>(
        &self,
        severity: DiagnosticSeverity,
        text: &str,
        help: Option<&str>,
        mut marks: impl Iterator<Item = (Span, &'m str)>,
    ) -> Problem {
        let main = marks.next();
        let Location { uri, range } =
            main.map_or_else(|| location::start_of(self.uri(self.root)), |it| self.span(it.0));
        let lines = [Some(text), main.map(|it| it.1).filter(|label| !label.is_empty()), help];
        let message = lines.into_iter().flatten().collect::<Vec<_>>().join("\n");
        let diagnostic =
            lsp_types::Diagnostic::new(range, Some(severity), None, Some("cagen".into()), message, None, None);
        let mut problem = Problem { uri, diagnostic, action: None, lens: None };
        marks.for_each(|(span, label)| problem.relate(self.span(span), label));
        problem
    }

    fn quick_fix(&self, Fix { span, text }: &Fix, diagnostic: &lsp_types::Diagnostic) -> CodeAction {
        let Location { uri, range } = self.span(*span);
        CodeAction {
            title: match self.sources.text(*span) {
                "" => format!("Insert `{}`", text.trim()),
                old => format!("Replace `{old}` by `{text}`"),
            },
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![diagnostic.clone()]),
            edit: Some(WorkspaceEdit::new([(uri, vec![TextEdit::new(range, text.clone())])].into())),
            is_preferred: Some(true),
            ..CodeAction::default()
        }
    }
}
