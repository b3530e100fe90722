//! Searches over bulk bytes, written so that they vectorise.

const BLOCK: usize = 64;

/// The position of the first byte that passes `test`.
#[inline]
fn find(bytes: &[u8], test: impl Fn(u8) -> bool) -> Option<usize> {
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

/// The length of the leading whole lines that are valid UTF-8, and that have none of the two-byte
/// characters which common Chinese and Korean ones can pass for.
pub fn undoubted_utf8(bytes: &[u8]) -> usize {
    // A piece stays in the cache for its second pass, and bounds the work past a doubtful byte.
    const PIECE: usize = 16 * 1024;
    let mut at = 0;
    loop {
        let piece = &bytes[at..bytes.len().min(at + PIECE)];
        let plain =
            &piece[..find(piece, |byte| (0xc4..0xe0).contains(&byte)).unwrap_or(piece.len())];
        let valid = simdutf8::compat::from_utf8(plain).map_or_else(|it| it.valid_up_to(), str::len);
        at += valid;
        if at == bytes.len() {
            return at;
        }
        if valid + 4 <= PIECE {
            return memchr::memrchr3(b'\n', b'\r', 0, &bytes[..at]).unwrap_or(0);
        }
    }
}
