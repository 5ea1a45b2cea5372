//! The templates, and the model's text made safe for comments.

use super::Subject;
use cagen_output::MARK;
use cagen_source::{Sources, Span};
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use std::sync::LazyLock;

/// A comment quotes at most this many characters of the model.
const QUOTED: usize = 160;

macro_rules! templates {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../templates/", $name, ".jinja")))),*] };
}

const TEMPLATES: &[(&str, &str)] = &templates![
    "common.c",
    "harness.c",
    "certificate.c",
    "reproducer.c",
    "test.c",
    "function.c",
    "floats.c",
    "library.c",
    "user.c",
    "unit.c",
    "stubs.c",
    "parts.c",
    "target.h",
    "model.smv",
    "model.sys",
    "commands.smv",
    "horn.smt2",
    "extracted.h",
    "extracted.c",
    "code.c",
    "shared.h",
    "shared.c",
    "source.c",
    "types.h",
    "diagrams.tex",
    "report",
    "Makefile"
];

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build();
    environment.set_syntax(syntax.expect("the default delimiters are valid"));
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_loader(|name| Ok(TEMPLATES.iter().find(|(known, _)| *known == name).map(|t| t.1.to_owned())));
    environment.add_global("mark", MARK);
    environment
});

pub fn render(template: &str, values: Value) -> String {
    let rendered = ENVIRONMENT.get_template(template).and_then(|template| template.render(values));
    rendered.unwrap_or_else(|error| panic!("the template {template} is broken: {:#}", anyhow::Error::new(error)))
}

/// What the head of every file says about its obligation.
pub fn heading(subject: &Subject) -> Value {
    context! { name => subject.obligation.name.as_str(), about => about(subject) }
}

/// Where the obligation is stated, and for which configuration and targets.
pub fn about(Subject { model, targets, obligation, .. }: &Subject) -> String {
    let mut text = place(&model.sources, obligation.span);
    for (word, what) in [("for", obligation.configuration.clone()), ("on", targets.join(" and "))] {
        text.extend((!what.is_empty()).then(|| format!(", {word} {}", comment(&what))));
    }
    text
}

/// `file:line`, fit for a comment.
pub fn place(sources: &Sources, span: Span) -> String {
    let file = sources.file(span.file);
    format!("{}:{}", comment(&file.path.to_string_lossy()), file.line_of(span.start))
}

/// `file:line: text`, fit for a comment.
pub fn quote(sources: &Sources, span: Span) -> String {
    let text = sources.text(span);
    let end = text.char_indices().nth(QUOTED).map_or(text.len(), |(end, _)| end);
    format!("{}: {}{}", place(sources, span), comment(&text[..end]), if end < text.len() { " ..." } else { "" })
}

/// `text` on one line, without anything that would open or close a comment in C or SMV, or reorder the display.
pub fn comment(text: &str) -> String {
    let is_blank =
        |c: char| c.is_whitespace() || c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let (mut line, mut after_blank) = (String::with_capacity(text.len()), false);
    for c in text.chars() {
        if is_blank(c) {
            after_blank = !line.is_empty();
            continue;
        }
        if std::mem::take(&mut after_blank)
            || matches!((line.as_bytes().last(), c), (Some(b'*'), '/') | (Some(b'/'), '*'))
        {
            line.push(' ');
        }
        line.push(c);
    }
    line
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_comment_stays_one() {
        assert_eq!(super::comment(" a\n\t*/*b \u{202e} /**/ "), "a * / *b / ** /");
    }
}
