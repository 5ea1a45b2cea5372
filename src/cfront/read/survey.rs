//! A look at a block before it is preprocessed, to learn its macros and includes.

use super::preprocess::{Preprocessor, lexing};
use crate::cfront::limits::MAX_INCLUDE_DEPTH;
use crate::source::Span;
use rucc_base::Symbol;
use rucc_lex::{PpToken, PpTokenKind, Punct, TokenFlags};
use rucc_session::IncludeForm;
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};

/// What a text and the files that it includes hold, whatever their conditionals say.
#[derive(Default)]
pub struct Survey {
    /// Everything that macros are expanded in, for each file with its place in the block.
    pub texts: Vec<(Vec<PpToken>, Option<rucc_diag::Span>)>,
    /// The names in `#define` and `#undef` lines.
    pub macros: Vec<Symbol>,
    files: FxHashSet<PathBuf>,
}

impl Preprocessor<'_> {
    pub(super) fn survey(&mut self, text: &str, path: &Path, block: Span) -> Survey {
        let mut survey = Survey::default();
        self.survey_file(text.as_bytes(), path, Some(block), None, 0, &mut survey);
        self.files.opened().failures.clear();
        survey.macros.sort_unstable_by_key(|name| name.raw());
        survey.macros.dedup();
        survey
    }

    fn survey_file(
        &mut self,
        text: &[u8],
        path: &Path,
        source: Option<Span>,
        at: Option<rucc_diag::Span>,
        depth: u32,
        survey: &mut Survey,
    ) {
        let (tokens, _) = rucc_lex::tokenize(text, 0, lexing(), &mut self.interner);
        let mut expanded = Vec::with_capacity(tokens.len());
        for line in tokens.chunk_by(|_, next| !next.flags.has(TokenFlags::START_OF_LINE) && !next.is_eof()) {
            let directive = line.get(1).and_then(|word| word.value).filter(|_| line[0].punct() == Some(Punct::Hash));
            match (directive.map(|word| self.interner.resolve_bytes(word)), line.get(2..).unwrap_or_default()) {
                (Some(word @ (b"define" | b"undef")), rest @ [name, ..]) if name.kind == PpTokenKind::Ident => {
                    survey.macros.extend(name.value);
                    if word == b"define"
                        && let (Some(definition), _) = rucc_pp::parse_define(rest, &mut self.interner)
                    {
                        self.growth.define(definition);
                    }
                }
                (Some(b"include"), [first, .., last] | [first @ last]) if depth < MAX_INCLUDE_DEPTH => {
                    let spelling = String::from_utf8_lossy(&text[first.span.lo as usize..last.span.hi as usize]);
                    let form = if spelling.starts_with('<') { IncludeForm::Angled } else { IncludeForm::Quoted };
                    let name = spelling.trim_matches(['"', '<', '>']);
                    let partial_header = self.files.opened().partial_header;
                    let found = self.search.resolve(&self.files, name, form, path.parent(), 0);
                    self.files.opened().partial_header = partial_header;
                    let Some(found) = found else { continue };
                    let included = self.files.opened().by_path.get(&found.path).map(|(file, _)| Span::new(*file, 0, 0));
                    if let (Some(source), Some(_)) = (source, included) {
                        let (start, end) = (source.start + line[0].span.lo, source.start + last.span.hi);
                        self.written_includes.push(Span { start, end, ..source });
                    }
                    if survey.files.insert(found.path.clone()) {
                        self.survey_file(
                            &found.bytes,
                            &found.path,
                            included,
                            at.or(Some(first.span)),
                            depth + 1,
                            survey,
                        );
                    }
                }
                _ => expanded.extend_from_slice(line),
            }
        }
        survey.texts.push((expanded, at));
    }
}
