//! The names and keywords that may stand at the cursor.

use super::navigation::documentation;
use super::symbols::{Kind, Symbol, SymbolId, Symbols, covers};
use super::workspace::Workspace;
use cagen_model::{BUILT_IN_FUNCTIONS, TYPE_NAMES};
use cagen_source::Span;
use cagen_syntax::{CONTRACT_WORDS, ITEM_WORDS, REACTOR_WORDS};
use lsp_types::{CompletionItem, CompletionItemKind, Documentation, TextDocumentPositionParams};

pub fn complete(workspace: &Workspace, at: &TextDocumentPositionParams) -> Option<Vec<CompletionItem>> {
    let (symbols, cursor) = workspace.symbols_at(at).next()?;
    let word = symbols.word_at(cursor);
    let before = &symbols.sources.file(cursor.file).text[..word.start as usize];
    let has_scope = |it: &Symbol| matches!(it.kind, Kind::Contract | Kind::Reactor | Kind::Function);
    let scope = symbols.all().find(|(_, it)| has_scope(it) && covers(it.extent, cursor)).map(|(id, _)| id);
    let is_in_c = symbols.code.iter().any(|&block| covers(block, cursor));
    let items = |wanted: &dyn Fn(&Symbol) -> bool| {
        let offered = symbols.symbols.iter().filter(|it| it.span != word && wanted(it));
        offered.map(|symbol| item(&symbols, symbol)).collect::<Vec<_>>()
    };
    if before.ends_with('.') {
        let end = before.len() - 1;
        let reactor =
            owner(&symbols, scope?, symbols.word_at(Span::new(cursor.file, end, end))).filter(|_| !is_in_c)?;
        return Some(items(&|it| it.owner == Some(reactor) && it.kind == Kind::Variable));
    }
    let is_visible = |it: &Symbol| it.owner.is_none() || it.owner == scope || it.kind == Kind::Enumerator;
    if is_in_c {
        let is_seen = |kind| matches!(kind, Kind::Variable | Kind::Define | Kind::Enum | Kind::Enumerator);
        return Some(items(&|it| is_visible(it) && is_seen(it.kind)));
    }
    let starts_line = before.rsplit('\n').next().is_some_and(|line| line.trim().is_empty());
    let (keywords, mut found) = match scope.map(|scope| symbols[scope].kind) {
        None if starts_line => (ITEM_WORDS.to_vec(), Vec::new()),
        Some(Kind::Contract) if starts_line => {
            (CONTRACT_WORDS.to_vec(), items(&|it| it.owner == scope && it.kind == Kind::Mode))
        }
        Some(Kind::Reactor) if starts_line => {
            (REACTOR_WORDS.to_vec(), items(&|it| it.owner == scope && it.kind == Kind::Variable))
        }
        _ => {
            let built_in = TYPE_NAMES.into_iter().chain(BUILT_IN_FUNCTIONS);
            (built_in.chain(["true", "false"]).collect(), items(&|it| is_visible(it) && it.kind != Kind::Property))
        }
    };
    let keyword = |word: &str| CompletionItem {
        label: word.into(),
        kind: Some(CompletionItemKind::KEYWORD),
        ..Default::default()
    };
    found.extend(keywords.into_iter().map(keyword));
    Some(found)
}

/// The reactor whose ports may follow this word and a dot.
fn owner(symbols: &Symbols, scope: SymbolId, word: Span) -> Option<SymbolId> {
    match symbols.sources.text(word) {
        "self" => Some(scope),
        name => symbols.symbols.iter().find(|it| it.owner == Some(scope) && it.name == name)?.reactor,
    }
}

fn item(symbols: &Symbols, symbol: &Symbol) -> CompletionItem {
    let kind = match symbol.kind {
        Kind::Contract | Kind::Reactor | Kind::Enum => CompletionItemKind::CLASS,
        Kind::Enumerator | Kind::Variant | Kind::Mode | Kind::Define => CompletionItemKind::CONSTANT,
        Kind::Function => CompletionItemKind::FUNCTION,
        Kind::Variable | Kind::Local | Kind::Clause | Kind::Property => CompletionItemKind::VARIABLE,
    };
    let text = Some(documentation(symbols, symbol)).filter(|text| !text.is_empty());
    CompletionItem {
        kind: Some(kind),
        documentation: text.map(Documentation::String),
        ..CompletionItem::new_simple(symbol.name.clone(), symbol.signature.clone())
    }
}
