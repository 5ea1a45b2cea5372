//! Which of a model's constants, enums and shared blocks some code can depend on.
//!
//! Code uses a piece if it has a word that the piece declares, even in a comment. A program for one reactor of a large
//! model can then leave out the rest, so that all programs together grow linearly with the model.

use super::{Code, Include};
use cagen_source::{Sources, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// Up to so many bytes of constants, enums and shared code, every program has them all.
const SMALL: usize = 16 << 10;
const DECLARATION_BYTES: usize = 32;

/// An index into the model's list of that kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Piece {
    Enum(usize),
    Constant(usize),
    Block(usize),
}

#[derive(Debug, Default)]
pub struct Uses {
    declarers: FxHashMap<String, Vec<Piece>>,
    /// The declared names in each block.
    mentions: Vec<Vec<String>>,
    /// The blocks that act other than through names, with what they and the included files use.
    always: BTreeSet<Piece>,
}

impl Uses {
    pub fn is_worthwhile(code: &Code) -> bool {
        let blocks: usize = code.shared.iter().map(|block| block.range().len()).sum();
        blocks + DECLARATION_BYTES * (code.constants.len() + code.enums.len()) > SMALL
    }

    /// `declared` has each declaration at file scope and each macro. None if the code may make names by pasting.
    pub fn new(
        code: &Code,
        declared: Vec<(String, Span)>,
        includes: &[Include],
        defines: &[String],
        sources: &Sources,
    ) -> Option<Uses> {
        let files: FxHashSet<_> = includes.iter().map(|include| include.file).collect();
        let roots = || files.iter().map(|&file| &sources.file(file).text).chain(defines).map(String::as_str);
        let blocks = || code.shared.iter().map(|&block| sources.text(block));
        if blocks().chain(roots()).chain(code.bodies.iter().map(|body| sources.text(body.text))).any(may_paste) {
            return None;
        }
        let by_start: BTreeMap<_, _> =
            code.shared.iter().zip(0..).map(|(it, index)| ((it.file, it.start), index)).collect();
        let in_blocks = declared.into_iter().filter_map(|(name, at)| {
            let (&(file, _), &index) = by_start.range(..=(at.file, at.start)).next_back()?;
            (file == at.file && at.end <= code.shared[index].end).then_some((name, Piece::Block(index)))
        });
        let constants = code.constants.iter().zip(0..).map(|(it, index)| (it.name.clone(), Piece::Constant(index)));
        let enums = code.enums.iter().zip(0..).flat_map(|(it, index)| {
            it.enumerators
                .iter()
                .map(|(name, _)| name)
                .chain([&it.name])
                .map(move |name| (name.clone(), Piece::Enum(index)))
        });
        let mut uses = Uses::default();
        for (name, piece) in in_blocks.chain(constants).chain(enums) {
            uses.declarers.entry(name).or_default().push(piece);
        }
        let is_declared = |word: &&str| uses.declarers.contains_key(*word);
        let mentions = |text| FxHashSet::from_iter(words(text).filter(is_declared)).into_iter().map(str::to_owned);
        uses.mentions = blocks().map(|text| mentions(text).collect()).collect();
        let acting = blocks().zip(0..).filter(|(text, _)| text.contains("include") || text.contains("ragma"));
        let (acting, indices): (Vec<_>, Vec<_>) = acting.unzip();
        uses.always = uses.of(roots().chain(acting));
        uses.always.extend(indices.into_iter().map(Piece::Block));
        Some(uses)
    }

    pub fn of<'a>(&'a self, texts: impl IntoIterator<Item = &'a str>) -> BTreeSet<Piece> {
        let (mut used, mut seen) = (self.always.clone(), FxHashSet::default());
        let mut pending: Vec<&str> = texts.into_iter().flat_map(words).collect();
        while let Some(word) = pending.pop() {
            for &piece in self.declarers.get(word).filter(|_| seen.insert(word)).into_iter().flatten() {
                if let (true, Piece::Block(index)) = (used.insert(piece), piece) {
                    pending.extend(self.mentions[index].iter().map(String::as_str));
                }
            }
        }
        used
    }
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '$') || !letter.is_ascii()
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_in_word(letter)).filter(|word| !word.is_empty())
}

/// Whether a name could arise that does not stand in the text: through `##`, or a line that goes on inside a word.
pub fn may_paste(text: &str) -> bool {
    let joins = |(at, _): (usize, &str)| {
        let next_line = text[at + 1..].trim_start_matches([' ', '\t', '\r']).strip_prefix('\n');
        let goes_on = |letter| is_in_word(letter) || matches!(letter, '#' | '%' | ':' | '\\');
        text[..at].ends_with(goes_on) && next_line.is_some_and(|line| line.starts_with(goes_on))
    };
    text.contains("##") || text.contains("%:") || text.match_indices('\\').any(joins)
}
