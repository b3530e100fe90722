//! Bytes in any mix of encodings to text.

use std::ops::Range;

use super::detect::Detector;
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
    /// Some bytes were undecodable and became U+FFFD, or are UTF-16 that was damaged.
    pub lossy: bool,
    /// Half of the bytes or more are not text in any encoding. They are read as UTF-8.
    pub binary: bool,
    /// The bytes began with a byte order mark.
    pub bom: bool,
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

impl<'a> Excerpt<'a> {
    pub(super) fn whole(bytes: &'a [u8]) -> Self {
        Self { bytes, ..Self::default() }
    }
}

/// Decodes a whole stream.
pub fn decode(bytes: &[u8], options: DecodeOptions) -> Decoded {
    read(Excerpt::whole(bytes), options).0
}

/// As [`decode`], straight to UTF-16.
pub fn decode_to_utf16(bytes: &[u8], options: DecodeOptions) -> Decoded<Vec<u16>> {
    read(Excerpt::whole(bytes), options).0
}

/// Decodes a piece of a stream. A partial character at a cut end is left out; the range says which
/// bytes were used.
pub fn decode_excerpt(excerpt: Excerpt<'_>, options: DecodeOptions) -> (Decoded, Range<usize>) {
    read(excerpt, options)
}

fn read<T: Text>(excerpt: Excerpt<'_>, options: DecodeOptions) -> (Decoded<T>, Range<usize>) {
    let plan = Detector::new(options, excerpt.earlier).plan(excerpt);
    let mut decoded =
        Decoded::<T> { binary: plan.is_binary(), bom: plan.bom, ..Decoded::default() };
    decoded.text.expect(excerpt.bytes.len());
    for run in &plan.runs {
        let (encoding, lossy) = run.read(excerpt.bytes, &mut decoded.text);
        decoded.lossy |= lossy;
        note_encoding(&mut decoded.encodings, encoding);
    }
    (decoded, plan.used)
}

/// Adds an encoding to a list of them. GB18030 takes the place of GBK.
pub(super) fn note_encoding(encodings: &mut Vec<Encoding>, encoding: Encoding) {
    match encodings.iter_mut().find(|it| it.family() == encoding.family()) {
        Some(known) => *known = encoding.max(*known),
        None => encodings.push(encoding),
    }
}
