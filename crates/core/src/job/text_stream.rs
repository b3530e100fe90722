//! One stream's bytes to tidy text, as they come.

use super::tidy::Tidy;
use winshell_text::{DecodeOptions, StreamDecoder, Summary};

/// Decoding and tidying are quickest in pieces that fit the processor's cache.
const PIECE: usize = 128 * 1024;

pub struct TextStream {
    decoder: StreamDecoder,
    tidy: Tidy,
    /// Both are kept for their capacity.
    decoded: String,
    tidied: String,
    is_inside_line: bool,
    omitted: u64,
}

impl TextStream {
    pub fn new(options: DecodeOptions) -> Self {
        let (decoder, tidy) = (StreamDecoder::new(options), Tidy::default());
        Self {
            decoder,
            tidy,
            decoded: String::new(),
            tidied: String::new(),
            is_inside_line: false,
            omitted: 0,
        }
    }

    /// The text that is settled; with `last`, all that is left.
    pub fn push(&mut self, bytes: &[u8], last: bool) -> &str {
        self.decoder.push(bytes, last, &mut self.decoded);
        self.tidy(last)
    }

    /// As `push`, for bytes of any length.
    pub fn push_all(&mut self, bytes: &[u8], mut write: impl FnMut(&str)) {
        bytes.chunks(PIECE).for_each(|piece| write(self.push(piece, false)));
    }

    /// All but a split character, so that a prompt shows.
    pub fn flush(&mut self) -> &str {
        self.decoder.flush(&mut self.decoded);
        self.tidy(false);
        self.tidy.flush(&mut self.tidied);
        &self.tidied
    }

    /// The text up to a gap of `count` bytes, and a marker for that. The decoder will also drop
    /// the `remnant` of a character after the gap, which the marker counts if it is known.
    pub fn skip(&mut self, count: u64, remnant: usize) -> &str {
        let omitted = self.decoder.skip(count, &mut self.decoded) + remnant as u64;
        self.omitted += omitted;
        self.note_line();
        let line_end = if self.is_inside_line { "\n" } else { "" };
        self.decoded.extend([line_end, &format!("[... {omitted} bytes omitted ...]\n")]);
        self.tidy(false)
    }

    pub fn summary(&self) -> &Summary {
        self.decoder.summary()
    }

    /// The bytes of all gaps.
    pub fn omitted(&self) -> u64 {
        self.omitted
    }

    fn note_line(&mut self) {
        if let Some(&last) = self.decoded.as_bytes().last() {
            self.is_inside_line = last != b'\n';
        }
    }

    fn tidy(&mut self, last: bool) -> &str {
        self.note_line();
        self.tidied.clear();
        self.tidy.push(&self.decoded, last, &mut self.tidied);
        self.decoded.clear();
        &self.tidied
    }
}
