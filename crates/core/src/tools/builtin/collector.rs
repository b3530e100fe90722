//! Stands in for dsh's collector of one stream of its own shell. The cap, the offsets and the
//! spill file are as dsh's, and so is the text of valid UTF-8. Other bytes are decoded.

use serde::Serialize;

use crate::job::{Spill, SpillFile, Spills, Spool};
use crate::process::Stream;
use winshell_text::{DecodeOptions, Encoding, Excerpt, StreamDecoder};

pub struct Collector {
    spool: Spool,
    /// A longer stream has no file at all.
    spill_limit: u64,
    options: DecodeOptions,
    /// What reads have found so far, if that is more than UTF-8.
    encodings: Vec<Encoding>,
    has_ended: bool,
    /// Of a file that is finished.
    spill_path: Option<String>,
}

/// The answer of `readFrom`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Read {
    text: String,
    /// Before a character that has not fully arrived.
    next_offset: u64,
    /// Bytes before the text have left memory.
    lossy: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    spill_path: Option<String>,
}

/// A spill file that still holds the bytes as they came.
pub struct RawSpill {
    file: SpillFile,
    options: DecodeOptions,
}

impl Collector {
    pub(super) fn new(
        stream: Stream,
        (kept, spill_limit): (usize, Option<u64>),
        spills: Spills,
        options: DecodeOptions,
    ) -> Self {
        let spill = spill_limit.map_or(Spill::None, |_| Spill::NotYetNeeded(spills, stream.name()));
        Self {
            spool: Spool::new(kept, spill),
            spill_limit: spill_limit.unwrap_or(u64::MAX),
            options,
            encodings: Vec::new(),
            has_ended: false,
            spill_path: None,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        if self.spool.length() + bytes.len() as u64 > self.spill_limit
            && let Some(file) = self.spool.take_file()
        {
            file.discard();
        }
        self.spool.push(bytes);
    }

    /// A stream has several readers, so this takes nothing away.
    pub fn read_from(&mut self, from: u64) -> Read {
        let spill_path = match &self.spool.spill {
            Spill::Open(file) => whole_path(file),
            _ => self.spill_path.clone(),
        };
        let (bytes, offset) = self.spool.read_from(from);
        let excerpt = Excerpt {
            bytes,
            offset,
            starts_cut: offset > from,
            ends_cut: !self.has_ended,
            earlier: &self.encodings,
        };
        let (text, used) = match decoded(excerpt, self.options) {
            Reading::AsDsh(used) => (String::from_utf8_lossy(&bytes[..used]).into(), used),
            Reading::Decoded { text, used, encodings } => {
                let new: Vec<_> =
                    encodings.into_iter().filter(|it| !self.encodings.contains(it)).collect();
                self.encodings.extend(new);
                (text, used)
            }
        };
        Read { text, next_offset: offset + used as u64, lossy: offset > from, spill_path }
    }

    /// Gives the spill file, if there is one, for `RawSpill::into_text`.
    pub fn end(&mut self) -> Option<RawSpill> {
        self.has_ended = true;
        let file = self.spool.take_file()?;
        self.spill_path = whole_path(&file);
        Some(RawSpill { file, options: self.options })
    }
}

enum Reading {
    /// This many bytes, as UTF-8.
    AsDsh(usize),
    Decoded {
        text: String,
        used: usize,
        encodings: Vec<Encoding>,
    },
}

fn decoded(excerpt: Excerpt<'_>, options: DecodeOptions) -> Reading {
    let is_new = excerpt.earlier.iter().all(|&encoding| encoding == Encoding::UTF_8);
    let as_utf8 = utf8_length(excerpt).filter(|_| is_new);
    if let Some(length) = as_utf8.filter(|_| !may_be_utf16(excerpt.bytes)) {
        return Reading::AsDsh(length);
    }
    let (decoded, used) = winshell_text::decode_excerpt(excerpt, options);
    let is_wide = decoded.encodings.iter().any(|&it| it.is_unicode() && it != Encoding::UTF_8);
    match as_utf8 {
        Some(length) if !is_wide || decoded.lossy || decoded.binary => Reading::AsDsh(length),
        None if decoded.binary => Reading::AsDsh(excerpt.bytes.len()),
        _ => Reading::Decoded { text: decoded.text, used: used.end, encodings: decoded.encodings },
    }
}

/// Where the last whole character ends, if the bytes are UTF-8 but for their cut ends.
fn utf8_length(Excerpt { bytes, starts_cut, ends_cut, .. }: Excerpt<'_>) -> Option<usize> {
    let is_continuation = |byte: &&u8| starts_cut && (0x80..0xc0).contains(*byte);
    let start = bytes.iter().take(3).take_while(is_continuation).count();
    match std::str::from_utf8(&bytes[start..]) {
        Ok(_) => Some(bytes.len()),
        Err(error) => {
            (ends_cut && error.error_len().is_none()).then(|| start + error.valid_up_to())
        }
    }
}

/// ASCII in UTF-16, as `wsl` prints it, is valid UTF-8 too. But so are a few short names that end
/// in NUL, as from `find -print0`.
fn may_be_utf16(bytes: &[u8]) -> bool {
    memchr::memchr(0, bytes).is_some() && (bytes.len() >= 16 || bytes.ends_with(b"\n\0"))
}

fn whole_path(file: &SpillFile) -> Option<String> {
    file.saved().filter(|saved| saved.is_whole).map(|saved| saved.path)
}

impl RawSpill {
    /// Rewrites the file as UTF-8, unless it is that. This waits for the end, since
    /// a stream that passes its limit loses its file, and the work would be wasted.
    pub fn into_text(mut self) {
        if self.file.is_whole() && !self.is_plain_utf8() {
            let (mut decoder, mut text) = (StreamDecoder::new(self.options), Vec::new());
            self.file.rewrite(|bytes, file| {
                text.clear();
                decoder.push(bytes, bytes.is_empty(), &mut text);
                file.append(&text);
            });
        }
    }

    fn is_plain_utf8(&self) -> bool {
        let (mut held, mut offset) = (Vec::new(), 0);
        let read = self.file.read_pieces(|piece| {
            held.extend_from_slice(piece);
            let ends_cut = !piece.is_empty();
            let excerpt = Excerpt { bytes: &held, offset, ends_cut, ..Excerpt::default() };
            let Reading::AsDsh(used) = decoded(excerpt, self.options) else { return false };
            held.drain(..used);
            offset += used as u64;
            true
        });
        read.unwrap_or(true)
    }
}
