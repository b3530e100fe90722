//! Searches over bulk bytes, written so that they vectorise.

const BLOCK: usize = 64;

/// The position of the first byte that passes `test`.
#[inline]
pub fn find(bytes: &[u8], test: impl Fn(u8) -> bool) -> Option<usize> {
    let has_one = |block: &[u8; BLOCK]| block.iter().fold(false, |any, &byte| any | test(byte));
    let (blocks, _) = bytes.as_chunks();
    let start = blocks.iter().position(has_one).unwrap_or(blocks.len()) * BLOCK;
    bytes[start..].iter().position(|&byte| test(byte)).map(|at| start + at)
}

/// A control that text seldom has, but that the bytes of UTF-16 often are.
#[inline]
pub fn is_odd_control(byte: u8) -> bool {
    byte < 0x20 && byte != b'\t' && byte != b'\n' && byte != b'\r' && byte != 0x1b
}

pub fn odd_control(bytes: &[u8]) -> Option<usize> {
    find(bytes, is_odd_control)
}
