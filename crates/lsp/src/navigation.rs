//! Go to definition, references, hover and the outline.

use super::location;
use super::symbols::{Kind, Symbol, SymbolId, Symbols, covers};
use super::workspace::Workspace;
use cagen_source::Span;
use lsp_types::{DocumentSymbol, Hover, HoverContents, Location, MarkupContent, MarkupKind, ReferenceParams};
use lsp_types::{SymbolKind, TextDocumentPositionParams, Uri};

pub fn definition(workspace: &Workspace, at: &TextDocumentPositionParams) -> Option<Location> {
    workspace.symbols_at(at).find_map(|(symbols, cursor)| {
        if let Some((_, symbol)) = symbols.at(cursor) {
            return Some(workspace.locate(&symbols.sources, symbols[symbol].span));
        }
        if let Some((_, path)) = symbols.paths.iter().find(|(span, _)| covers(*span, cursor)) {
            let beside = symbols.sources.file(cursor.file).path.with_file_name(path);
            return Some(location::start_of(location::file_uri(&beside)));
        }
        let model = workspace.load(&symbols.root, &workspace.buffers).ok()?;
        let declared = model.program.declaration(symbols.sources.text(symbols.word_at(cursor)))?;
        Some(workspace.locate(&model.sources, declared))
    })
}

pub fn references(workspace: &Workspace, asked: &ReferenceParams) -> Vec<Location> {
    let mut found = Vec::new();
    for (symbols, cursor) in workspace.symbols_at(&asked.text_document_position) {
        let Some((_, symbol)) = symbols.at(cursor) else { continue };
        let group = symbols.tied_to(symbol);
        let uses =
            symbols.uses_of(&group).filter(|&span| asked.context.include_declaration || span != symbols[symbol].span);
        found.extend(uses.map(|span| workspace.locate(&symbols.sources, span)));
    }
    found.sort_by(|a, b| (&a.uri, a.range.start).cmp(&(&b.uri, b.range.start)));
    found.dedup();
    found
}

pub fn hover(workspace: &Workspace, at: &TextDocumentPositionParams) -> Option<Hover> {
    workspace.symbols_at(at).find_map(|(symbols, cursor)| {
        let (span, symbol) = symbols.at(cursor)?;
        let value = format!("{}\n\n{}", symbols[symbol].signature, documentation(&symbols, &symbols[symbol]));
        // Plain text, so that a comment cannot become a link or a picture.
        let contents =
            HoverContents::Markup(MarkupContent { kind: MarkupKind::PlainText, value: value.trim_end().into() });
        Some(Hover { contents, range: Some(location::range(&symbols.sources, span)) })
    })
}

pub fn documentation(symbols: &Symbols, symbol: &Symbol) -> String {
    match symbol.kind {
        Kind::Mode => String::new(),
        _ => cagen_syntax::doc_comment(&symbols.sources, symbol.extent),
    }
}

pub fn outline(workspace: &Workspace, uri: &Uri) -> Option<Vec<DocumentSymbol>> {
    let (symbols, file) = workspace.symbols(uri).next()?;
    let mut members = vec![Vec::new(); symbols.symbols.len()];
    let mut items = Vec::new();
    // An owner is declared before its members, so they are complete when it is reached from behind.
    for (SymbolId(index), symbol) in symbols.all().collect::<Vec<_>>().into_iter().rev() {
        let range = |span: Span| location::range(&symbols.sources, span);
        members[index].reverse();
        #[expect(deprecated, reason = "the protocol's type has no constructor without that field")]
        let entry = DocumentSymbol {
            name: symbol.name.clone(),
            detail: Some(symbol.signature.clone()),
            kind: icon(symbol.kind),
            tags: None,
            deprecated: None,
            range: range(symbol.extent),
            selection_range: range(symbol.span),
            children: Some(std::mem::take(&mut members[index])),
        };
        match symbol.owner {
            _ if symbol.kind == Kind::Local => {}
            Some(owner) => members[owner.0].push(entry),
            None => items.extend((symbol.span.file == file).then_some(entry)),
        }
    }
    items.sort_by_key(|item| item.range.start);
    Some(items)
}

fn icon(kind: Kind) -> SymbolKind {
    match kind {
        Kind::Contract => SymbolKind::INTERFACE,
        Kind::Reactor => SymbolKind::CLASS,
        Kind::Enum => SymbolKind::ENUM,
        Kind::Enumerator | Kind::Variant | Kind::Mode => SymbolKind::ENUM_MEMBER,
        Kind::Define => SymbolKind::CONSTANT,
        Kind::Function => SymbolKind::FUNCTION,
        Kind::Variable | Kind::Local => SymbolKind::VARIABLE,
        Kind::Clause | Kind::Property => SymbolKind::PROPERTY,
    }
}
