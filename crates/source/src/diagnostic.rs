//! The one shape of every message about a model.

use crate::Span;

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
    pub fix: Option<Box<Fix>>,
}

/// The edit that the help proposes, for an editor to apply.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fix {
    pub span: Span,
    pub text: String,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { span: Some(span), ..Diagnostic::unlocated(message) }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(span, message) }
    }

    pub fn unlocated(message: impl Into<String>) -> Diagnostic {
        let (span, related, help, fix) = Default::default();
        Diagnostic { severity: Severity::Error, message: message.into(), span, related, help, fix }
    }

    pub fn with_related(mut self, span: Span, label: impl Into<String>) -> Diagnostic {
        self.related.push((span, label.into()));
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Diagnostic {
        self.help = Some(help.into());
        self
    }

    pub fn with_fix(self, span: Span, text: impl Into<String>) -> Diagnostic {
        Diagnostic { fix: Some(Box::new(Fix { span, text: text.into() })), ..self }
    }

    /// Adds "did you mean …?" if one of the `known` names is close to `wrong`.
    pub fn suggesting<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        let place = self.span.filter(|span| span.range().len() == wrong.len());
        self.suggesting_at(place, wrong, known)
    }

    /// The same for a name that is written at another `place` than the error's own.
    pub fn suggesting_at<'a>(
        self,
        place: Option<Span>,
        wrong: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Diagnostic {
        let (lower, tolerance) = (wrong.to_lowercase(), wrong.len().div_ceil(3).min(3));
        let near = known.into_iter().filter(|name| *name != wrong && name.len().abs_diff(wrong.len()) <= tolerance);
        let closest = near.map(|name| (strsim::osa_distance(&lower, &name.to_lowercase()), name)).min();
        match closest {
            Some((distance, name)) if distance <= tolerance && distance < wrong.len() => {
                let fix = place.map(|span| Box::new(Fix { span, text: name.to_owned() }));
                Diagnostic { fix, ..self.with_help(format!("did you mean `{name}`?")) }
            }
            _ => self,
        }
    }
}
