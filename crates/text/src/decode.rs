//! Bytes in any mix of encodings to text.

use std::ops::Range;

use super::detect::Plan;
use super::text::Text;
use super::{CodePages, Encoding};

#[derive(Clone, Copy, Debug, Default)]
pub struct DecodeOptions {
    /// The encoding of all the bytes, or `None` to detect.
    pub encoding: Option<Encoding>,
    /// The pages of the host that wrote the bytes.
    pub code_pages: Option<CodePages>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Decoded<T = String> {
    /// The exact text, less a byte order mark.
    pub text: T,
    /// Every encoding used, in order of first use. Plain ASCII counts as UTF-8.
    pub encodings: Vec<Encoding>,
    /// Some bytes were undecodable, and became U+FFFD.
    pub lossy: bool,
    /// The bytes are not text in any encoding.
    pub binary: bool,
}

/// A piece of a longer stream.
#[derive(Clone, Copy, Debug, Default)]
pub struct Excerpt<'a> {
    pub bytes: &'a [u8],
    /// Where the piece starts in the stream.
    pub offset: u64,
    /// The piece may start inside a character.
    pub starts_cut: bool,
    /// The piece may end inside a character.
    pub ends_cut: bool,
    /// The encodings seen earlier in the stream.
    pub earlier: &'a [Encoding],
}

/// Decodes a whole stream.
pub fn decode(bytes: &[u8], options: DecodeOptions) -> Decoded {
    decode_excerpt(Excerpt { bytes, ..Excerpt::default() }, options).0
}

/// As [`decode`], straight to UTF-16.
pub fn decode_to_utf16(bytes: &[u8], options: DecodeOptions) -> Decoded<Vec<u16>> {
    read(bytes, &Plan::new(Excerpt { bytes, ..Excerpt::default() }, options))
}

/// Decodes a piece of a stream. A partial character at a cut end is left out; the range says which
/// bytes were used.
pub fn decode_excerpt(excerpt: Excerpt<'_>, options: DecodeOptions) -> (Decoded, Range<usize>) {
    let plan = Plan::new(excerpt, options);
    (read(excerpt.bytes, &plan), plan.used)
}

fn read<T: Text>(bytes: &[u8], plan: &Plan) -> Decoded<T> {
    let mut decoded = Decoded::<T> { binary: plan.binary, ..Decoded::default() };
    decoded.text.expect(bytes.len());
    for run in &plan.runs {
        let bytes = &bytes[run.bytes.clone()];
        if run.is_checked {
            debug_assert!(std::str::from_utf8(bytes).is_ok());
            // SAFETY: detection has validated every line of the run.
            decoded.text.append_str(unsafe { std::str::from_utf8_unchecked(bytes) });
        } else {
            decoded.lossy |= decoded.text.append(run.encoding, bytes);
        }
        if !decoded.encodings.contains(&run.encoding) {
            decoded.encodings.push(run.encoding);
        }
    }
    decoded
}
