//! A stream of CSV text, seen a row at a time in bounded memory. The coming row can be tried under several delimiters.

use anyhow::Context;
use cagen_report::Message;
use cagen_source::{Diagnostic, Sources, Span};
use csv_core::ReadRecordResult;
use std::borrow::Cow;
use std::io::{ErrorKind, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

const MAX_ROW_BYTES: usize = 16 << 20;
const CHUNK_BYTES: usize = 64 << 10;

pub struct Sheet {
    path: PathBuf,
    /// Absent once it has ended.
    stream: Option<Box<dyn Read>>,
    /// From `start` on, it holds what is not yet passed. After the stream's last byte comes an extra line break.
    buffer: Vec<u8>,
    start: usize,
    /// Of the byte at `start`, from 1.
    line: usize,
    after_return: bool,
}

/// The cells of one row, without their quotes.
pub struct Cells {
    parser: csv_core::Reader,
    pub delimiter: u8,
    text: Vec<u8>,
    ends: Vec<usize>,
    count: usize,
}

/// One line of the file, kept for a message.
pub struct Line {
    path: PathBuf,
    pub number: usize,
    text: String,
}

fn is_break(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

impl Sheet {
    pub fn new(path: &Path, stream: Box<dyn Read>) -> Sheet {
        let (path, stream) = (path.to_owned(), Some(stream));
        Sheet { path, stream, buffer: Vec::new(), start: 0, line: 1, after_return: false }
    }

    /// What has been read and not yet passed.
    pub fn ahead(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// False if there is no more, or if the coming row is too long for more.
    fn read_more(&mut self) -> Result<bool, Message> {
        let has_room = self.ahead().len() <= MAX_ROW_BYTES;
        let Some(stream) = self.stream.as_mut().filter(|_| has_room) else { return Ok(false) };
        self.buffer.drain(..std::mem::take(&mut self.start));
        let mut chunk = [0; CHUNK_BYTES];
        match stream.read(&mut chunk) {
            Ok(0) => {
                self.stream = None;
                self.buffer.push(b'\n');
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            read => {
                let count = read.with_context(|| format!("cannot read `{}`", self.path.display()))?;
                self.buffer.extend(&chunk[..count]);
            }
        }
        Ok(true)
    }

    pub fn pass(&mut self, bytes: usize) {
        for &byte in &self.buffer[self.start..][..bytes] {
            self.line += usize::from(byte == b'\r' || (byte == b'\n' && !self.after_return));
            self.after_return = byte == b'\r';
        }
        self.start += bytes;
    }

    /// Moves to the next line that is not empty and gives its length, or nothing at the end of the file.
    pub fn next_line(&mut self) -> Result<Option<usize>, Message> {
        let mut searched = 0;
        loop {
            self.pass(self.ahead().iter().take_while(|byte| is_break(byte)).count());
            if let Some(length) = self.ahead()[searched..].iter().position(is_break) {
                return Ok(Some(searched + length));
            }
            searched = self.ahead().len();
            if !self.read_more()? {
                let (path, limit) = (self.path.display(), MAX_ROW_BYTES >> 20);
                let error = || format!("line {} of `{path}` is over the row size limit of {limit} MiB", self.line);
                return if searched == 0 { Ok(None) } else { Err(Message::plain(error())) };
            }
        }
    }

    /// Splits the coming row and gives its length without the line break, or nothing if a quote in it is never closed.
    pub fn split(&mut self, cells: &mut Cells) -> Result<Option<usize>, Message> {
        cells.clear();
        let mut length = 0;
        loop {
            if let Some(rest) = cells.take(&self.ahead()[length..]) {
                return Ok(Some(length + rest - 1));
            }
            length = self.ahead().len();
            if !self.read_more()? {
                return Ok(None);
            }
        }
    }

    /// Whether the file ends after so many bytes, with no line break of its own.
    pub fn breaks_off_after(&self, length: usize) -> bool {
        self.stream.is_none() && self.ahead().len() == length + 1
    }

    pub fn coming_line(&self) -> Line {
        let text = String::from_utf8_lossy(self.ahead().split(is_break).next().unwrap_or_default()).into_owned();
        Line { path: self.path.clone(), number: self.line, text }
    }
}

impl Cells {
    pub fn new(delimiter: u8) -> Cells {
        let parser = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        Cells { parser, delimiter, text: Vec::new(), ends: Vec::new(), count: 0 }
    }

    fn clear(&mut self) {
        self.parser.reset();
        self.text.clear();
        self.count = 0;
    }

    /// Takes in more of the row. If that completes it, gives the number of bytes that belong to it.
    fn take(&mut self, input: &[u8]) -> Option<usize> {
        let mut taken = 0;
        // A line at a time, so that the room for the cells is no larger than the row.
        for line in input.split_inclusive(is_break) {
            let filled = self.text.len();
            self.text.resize(filled + line.len(), 0);
            self.ends.resize(self.count + line.len(), 0);
            let (result, read, written, ended) =
                self.parser.read_record(line, &mut self.text[filled..], &mut self.ends[self.count..]);
            self.text.truncate(filled + written);
            (taken, self.count) = (taken + read, self.count + ended);
            if result == ReadRecordResult::Record {
                return Some(taken);
            }
        }
        None
    }

    /// Each line of a row, split as if quotes meant nothing.
    pub fn lines_of<'a>(&self, row: &'a [u8]) -> impl Iterator<Item = Vec<Cow<'a, str>>> {
        row.split(is_break).map(|line| line.split(|&byte| byte == self.delimiter).map(trimmed).collect())
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Without the spaces around it, and empty past the row's end.
    pub fn get(&self, column: usize) -> Cow<'_, str> {
        let Some(&end) = self.ends[..self.count].get(column) else { return Cow::Borrowed("") };
        trimmed(&self.text[column.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }

    pub fn iter(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.count).map(|column| self.get(column))
    }
}

fn trimmed(bytes: &[u8]) -> Cow<'_, str> {
    match String::from_utf8_lossy(bytes) {
        Cow::Borrowed(text) => Cow::Borrowed(text.trim()),
        Cow::Owned(text) => Cow::Owned(text.trim().to_owned()),
    }
}

impl Line {
    pub fn error(&self, text: impl Into<String>) -> Message {
        self.error_in(0..self.text.len(), text)
    }

    /// Points at the last of the `cells`, which begin the line, or at the whole line if its text cannot be found.
    pub fn error_at(&self, cells: impl Iterator<Item: AsRef<str>>, text: impl Into<String>) -> Message {
        let mut found = Some(0..0);
        for cell in cells {
            let start = found.and_then(|before| Some(before.end + self.text[before.end..].find(cell.as_ref())?));
            found = start.map(|start| start..start + cell.as_ref().len());
        }
        self.error_in(found.filter(|cell| !cell.is_empty()).unwrap_or(0..self.text.len()), text)
    }

    fn error_in(&self, bytes: Range<usize>, text: impl Into<String>) -> Message {
        let mut sources = Sources::default();
        let file = sources.add(&self.path, &self.text);
        let mark = self.text.len() - sources.file(file).text.len();
        let span = Span::new(file, bytes.start.saturating_sub(mark), bytes.end.saturating_sub(mark));
        let mut message = Message::new(&Diagnostic::error(span, text), &sources);
        message.marks.iter_mut().for_each(|mark| (mark.place.line, mark.place.end_line) = (self.number, self.number));
        message
    }
}
