//! The bytes that stand for each character of a file.

use crate::Encoding;
use crate::codec::{Read, Reader};

/// The escape sequence under which ISO-2022-JP reads a character. Other encodings never leave
/// `Shift::ASCII`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shift([u8; 3]);

impl Shift {
    pub const ASCII: Self = Self(*b"\x1b(B");

    pub fn escape(&self) -> &[u8] {
        &self.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spelling<'a> {
    pub bytes: &'a [u8],
    pub shift: Shift,
}

#[derive(Clone, Copy, Debug)]
pub struct Spelled<'a> {
    /// U+FFFD for malformed bytes.
    pub character: char,
    pub spelling: Spelling<'a>,
    pub start: usize,
}

/// The characters of some bytes, in order.
pub struct Characters<'a> {
    bytes: &'a [u8],
    at: usize,
    encoding: Encoding,
    reader: Reader,
    /// `None` unless the encoding has shifts.
    shift: Option<Shift>,
}

impl<'a> Characters<'a> {
    pub fn new(bytes: &'a [u8], encoding: Encoding) -> Self {
        let shift = (encoding == Encoding::ISO_2022_JP).then_some(Shift::ASCII);
        Self { bytes, at: 0, encoding, reader: Reader::new(encoding), shift }
    }

    #[cold]
    fn read_shifted(&mut self, mut shift: Shift) -> Option<(char, usize)> {
        while let Some(&escape @ [0x1b, b'(' | b'$', _]) = self.bytes[self.at..].first_chunk() {
            shift = Shift(escape);
            self.at += escape.len();
        }
        self.shift = Some(shift);
        let rest = &self.bytes[self.at..];
        let code = &rest[..rest.len().min(if shift.0[1] == b'$' { 2 } else { 1 })];
        let (text, _) = Encoding::ISO_2022_JP.decode(&[shift.escape(), code].concat());
        Some((text.chars().next()?, code.len()))
    }
}

impl<'a> Iterator for Characters<'a> {
    type Item = Spelled<'a>;

    #[inline]
    fn next(&mut self) -> Option<Spelled<'a>> {
        let rest = Some(&self.bytes[self.at..]).filter(|rest| !rest.is_empty())?;
        let (character, length) = match self.shift {
            Some(shift) => self.read_shifted(shift)?,
            None => match self.reader.read(rest) {
                (Read::Char(character), length) => (character, length),
                _ if self.encoding.is_double_byte() => {
                    (char::REPLACEMENT_CHARACTER, malformed_length(rest, self.encoding))
                }
                (_, length) => (char::REPLACEMENT_CHARACTER, length),
            },
        };
        let (start, shift) = (self.at, self.shift.unwrap_or(Shift::ASCII));
        self.at += length;
        let spelling = Spelling { bytes: &self.bytes[start..self.at], shift };
        Some(Spelled { character, spelling, start })
    }
}

/// How many bytes the decoder turns into the U+FFFD that `bytes` start with.
#[cold]
fn malformed_length(bytes: &[u8], encoding: Encoding) -> usize {
    let window = &bytes[..bytes.len().min(8)];
    let (whole, _) = encoding.decode(window);
    let rest = whole.strip_prefix(char::REPLACEMENT_CHARACTER).unwrap_or(&whole);
    (1..=window.len()).find(|&length| encoding.decode(&window[length..]).0 == rest).unwrap_or(1)
}
