//! The text of every file that a model is read from, and positions in it.

mod diagnostic;

pub use diagnostic::{Diagnostic, Fix, Severity};

use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The largest model or C file that is read.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

pub fn sha256(bytes: &[u8]) -> [u8; 32] {
    Sha256::digest(bytes).into()
}

/// All of a stream, which may be endless.
pub fn read_at_most(stream: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if stream.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::other(format!("it is over the file size limit of {} MiB", limit >> 20)));
    }
    Ok(bytes)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, start: usize, end: usize) -> Span {
        Span { file, start: start as u32, end: end as u32 }
    }

    /// From the start of `self` to the end of `last`, which is in the same file.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A place as users name it. Lines and columns count from 1, columns in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position<'a> {
    pub path: &'a Path,
    pub line: usize,
    pub column: usize,
}

impl fmt::Display for Position<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.path.display(), self.line, self.column)
    }
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    /// Without a byte-order mark, and with `\n` line ends.
    pub text: String,
    /// Of the bytes that were read, if the text comes from a file.
    pub sha256: Option<[u8; 32]>,
    line_starts: Vec<u32>,
}

impl SourceFile {
    /// The line, from 1, that holds the byte at `offset`.
    pub fn line_of(&self, offset: u32) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The offset at which `line`, from 1, starts; the end of the text for a line past it.
    pub fn line_start(&self, line: usize) -> usize {
        self.line_starts.get(line - 1).map_or(self.text.len(), |&start| start as usize)
    }
}

/// An editor's texts, which stand in for the saved files, by [`real_path`].
pub type Buffers = BTreeMap<PathBuf, Arc<str>>;

/// One spelling for all paths to a file, which need not exist.
pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<SourceFile>,
    buffers: Buffers,
    c_files: BTreeMap<PathBuf, FileId>,
}

impl Sources {
    pub fn with_buffers(buffers: Buffers) -> Sources {
        Sources { buffers, ..Sources::default() }
    }

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.buffers.get(&real_path(path)) {
            Some(text) => read_at_most(text.as_bytes(), MAX_FILE_BYTES),
            None => read_at_most(std::fs::File::open(path)?, MAX_FILE_BYTES),
        }
    }

    pub fn read(&mut self, path: &Path) -> io::Result<FileId> {
        let bytes = self.bytes(path)?;
        let valid = match str::from_utf8(&bytes) {
            Ok(text) => return Ok(self.add_read(path, text, &bytes)),
            Err(error) => &bytes[..error.valid_up_to()],
        };
        let readable = self.add(path, &String::from_utf8_lossy(valid));
        let end = self.file(readable).text.len();
        let place = self.position(Span::new(readable, end, end));
        Err(io::Error::other(format!("the text at {place} is not UTF-8; save the file as UTF-8")))
    }

    /// C is bytes. One that is not UTF-8 becomes its octal escape, which means the same in a literal and in a comment.
    pub fn c_text(&self, path: &Path) -> io::Result<String> {
        Self::decode_c(&self.bytes(path)?)
    }

    fn decode_c(bytes: &[u8]) -> io::Result<String> {
        let mut text = String::new();
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            return Err(io::Error::other("it is UTF-16, which gcc does not read either; save it as UTF-8"));
        }
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            for byte in chunk.invalid() {
                let is_escaped = (text.len() - text.trim_end_matches('\\').len()) % 2 == 1;
                text.push_str(&format!("{}{byte:o}", if is_escaped { "" } else { "\\" }));
            }
        }
        Ok(text)
    }

    /// Reads each path once.
    pub fn read_c(&mut self, path: &Path) -> io::Result<FileId> {
        if !self.c_files.contains_key(path) {
            let bytes = self.bytes(path)?;
            let file = self.add_read(path, &Self::decode_c(&bytes)?, &bytes);
            self.c_files.insert(path.to_owned(), file);
        }
        Ok(self.c_files[path])
    }

    pub fn model_files(&self) -> impl Iterator<Item = FileId> {
        self.files().filter(|(id, file)| self.c_files.get(&file.path) != Some(id)).map(|(id, _)| id)
    }

    fn add_read(&mut self, path: &Path, text: &str, bytes: &[u8]) -> FileId {
        let file = self.add(path, text);
        self.files[file.0 as usize].sha256 = Some(sha256(bytes));
        file
    }

    pub fn add(&mut self, path: &Path, text: &str) -> FileId {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n");
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect();
        self.files.push(SourceFile { path: path.to_owned(), text, sha256: None, line_starts });
        FileId(self.files.len() as u32 - 1)
    }

    pub fn file(&self, file: FileId) -> &SourceFile {
        &self.files[file.0 as usize]
    }

    pub fn files(&self) -> impl Iterator<Item = (FileId, &SourceFile)> {
        self.files.iter().enumerate().map(|(index, file)| (FileId(index as u32), file))
    }

    pub fn text(&self, span: Span) -> &str {
        &self.file(span.file).text[span.range()]
    }

    pub fn position(&self, span: Span) -> Position<'_> {
        let file = self.file(span.file);
        let line = file.line_of(span.start);
        let column = file.text[file.line_start(line)..span.start as usize].chars().count() + 1;
        Position { path: &file.path, line, column }
    }
}
