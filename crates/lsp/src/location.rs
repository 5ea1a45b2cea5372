//! Between our files and spans and the protocol's URIs and positions, whose columns count UTF-16 units.

use cagen_report::Place;
use cagen_source::{FileId, Sources, Span, real_path};
use lsp_types::{Location, Position, Range, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::path::{Path, PathBuf};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_');

/// A buffer that has never been saved has no file; its URI serves as its path.
pub fn path(uri: &Uri) -> PathBuf {
    let Some(encoded) = uri.as_str().strip_prefix("file://") else { return uri.as_str().into() };
    let decoded = percent_decode_str(encoded).decode_utf8_lossy();
    match decoded.strip_prefix('/') {
        Some(from_drive) if cfg!(windows) => from_drive.into(),
        Some(_) => decoded.as_ref().into(),
        None => format!("//{decoded}").into(),
    }
}

pub fn file_uri(path: &Path) -> Uri {
    let text = real_path(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let plain = text.trim_start_matches("//?/").trim_start_matches('/');
    format!("file:///{}", utf8_percent_encode(plain, ESCAPED)).parse().expect("all else is escaped")
}

pub fn find_file(sources: &Sources, path: &Path) -> Option<FileId> {
    let exact = sources.files().find(|(_, file)| file.path == path);
    let wanted = || real_path(path);
    Some(exact.or_else(|| sources.files().find(|(_, file)| real_path(&file.path) == wanted()))?.0)
}

pub fn range(sources: &Sources, span: Span) -> Range {
    let file = sources.file(span.file);
    let position = |offset: u32| {
        let line = file.line_of(offset);
        let before = &file.text[file.line_start(line)..offset as usize];
        Position::new(line as u32 - 1, before.encode_utf16().count() as u32)
    };
    Range::new(position(span.start), position(span.end))
}

/// The empty span at a position, or at the end of its line.
pub fn cursor(sources: &Sources, file: FileId, position: Position) -> Span {
    let at = offset(sources, file, position.line as usize + 1, position.character as usize, char::len_utf16);
    Span::new(file, at, at)
}

pub fn span_of(sources: &Sources, place: &Place) -> Option<Span> {
    let file = find_file(sources, Path::new(&place.file))?;
    let at = |line, column: usize| offset(sources, file, line, column - 1, |_| 1);
    Some(Span::new(file, at(place.line, place.column), at(place.end_line, place.end_column)))
}

fn offset(sources: &Sources, file: FileId, line: usize, columns: usize, width: fn(char) -> usize) -> usize {
    let (file, mut passed) = (sources.file(file), 0);
    let start = file.line_start(line);
    let before = file.text[start..].chars().take_while(|&c| {
        passed += width(c);
        c != '\n' && passed <= columns
    });
    start + before.map(char::len_utf8).sum::<usize>()
}

pub fn start_of(uri: Uri) -> Location {
    Location::new(uri, Range::default())
}
