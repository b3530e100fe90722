//! Decodes bytes as they arrive, in bounded memory.

use std::fmt::Write;

use crate::repair::Step;
use crate::{DecodeOptions, Encoding, Excerpt, decode_excerpt};

/// This much is held before any is decoded, since later bytes bear on how earlier ones read.
const BATCH: usize = 64 * 1024;

/// What a stream has held so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// In order of first use. Plain ASCII counts as UTF-8; a stream with no text has none.
    pub encodings: Vec<Encoding>,
    /// Some bytes were undecodable, and became U+FFFD.
    pub lossy: bool,
    /// How many bytes were not text. A marker stands for each stretch of them.
    pub binary_bytes: u64,
    /// The stream began with a byte order mark, which is not in the text.
    pub bom: bool,
    pub garbling: Option<Garbling>,
}

/// The program misread some text itself, and printed the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Garbling {
    /// It printed U+FFFD, or the mojibake of that.
    Replaced,
    Misread(Step),
}

/// Where text goes. A `String` gets a marker for binary data, and a `Vec<u8>` gets its very bytes.
pub trait Sink {
    fn text(&mut self, text: &str);
    fn binary(&mut self, bytes: &[u8]);
}

impl Sink for String {
    fn text(&mut self, text: &str) {
        self.push_str(text);
    }

    fn binary(&mut self, bytes: &[u8]) {
        let _ = write!(self, "[binary data: {} bytes, starting ", bytes.len());
        for byte in bytes.iter().take(32) {
            let _ = write!(self, "{byte:02x}");
        }
        self.push_str("]\n");
    }
}

impl Sink for Vec<u8> {
    fn text(&mut self, text: &str) {
        self.extend_from_slice(text.as_bytes());
    }

    fn binary(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

#[derive(Clone, Debug)]
pub struct StreamDecoder {
    options: DecodeOptions,
    held: Vec<u8>,
    /// Where `held` starts in the stream.
    offset: u64,
    starts_cut: bool,
    summary: Summary,
}

impl StreamDecoder {
    pub fn new(options: DecodeOptions) -> Self {
        Self {
            options,
            held: Vec::new(),
            offset: 0,
            starts_cut: false,
            summary: Summary::default(),
        }
    }

    /// Takes the next bytes, and appends to `out` the text that is settled; with `last`, all of it.
    pub fn push(&mut self, bytes: &[u8], last: bool, out: &mut impl Sink) {
        self.held.extend_from_slice(bytes);
        if last {
            self.decode(self.held.len(), false, out);
        } else if self.held.len() >= BATCH {
            self.flush(out);
        }
    }

    /// Appends all that is held but a split character. Call it when the writer goes idle.
    pub fn flush(&mut self, out: &mut impl Sink) {
        self.decode(self.held.len(), true, out);
    }

    /// Flushes, and takes note that the next `count` bytes are missing. Gives how many bytes are
    /// left out: those, and the start of a character that they cut.
    pub fn skip(&mut self, count: u64, out: &mut impl Sink) -> u64 {
        self.flush(out);
        let omitted = self.held.len() as u64 + count;
        self.held.clear();
        (self.offset, self.starts_cut) = (self.offset + omitted, true);
        omitted
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    fn decode(&mut self, length: usize, ends_cut: bool, out: &mut impl Sink) {
        let Self { offset, starts_cut, .. } = *self;
        let (bytes, summary) = (&self.held[..length], &mut self.summary);
        if bytes.is_empty() {
            return;
        }
        let excerpt = Excerpt { bytes, offset, starts_cut, ends_cut, earlier: &summary.encodings };
        let (decoded, used) = decode_excerpt(excerpt, self.options);
        if decoded.binary {
            summary.binary_bytes += used.len() as u64;
            out.binary(&bytes[used.clone()]);
        } else {
            out.text(&decoded.text);
            summary.lossy |= decoded.lossy;
            for encoding in decoded.encodings {
                summary.bom |=
                    offset == 0 && encoding.bom().is_some_and(|it| bytes.starts_with(it));
                if !summary.encodings.contains(&encoding) {
                    summary.encodings.push(encoding);
                }
            }
        }
        self.held.drain(..used.end);
        (self.offset, self.starts_cut) = (offset + used.end as u64, false);
    }
}
