//! The two Korean encodings that `encoding_rs` lacks. Both are rearrangements of EUC-KR.
//! ISO-2022-KR, which only old mail is in, is read but not written.

use crate::Encoding;
use crate::page::Page;

pub const ISO_2022_HEADER: &[u8] = b"\x1b$)C";
const SHIFT_OUT: u8 = 0x0e;
const SHIFT_IN: u8 = 0x0f;

/// The UTF-16 unit of two bytes of Johab.
pub fn read_johab(lead: u8, trail: u8) -> Option<u16> {
    let (row, cell) = match (lead, trail) {
        (0x84..=0xd3, _) => return hangul(u16::from_be_bytes([lead, trail])),
        (_, 0x31..=0x7e) => (lead, trail - 0x31),
        (_, 0x91..=0xfe) => (lead, trail - 0x43),
        _ => return None,
    };
    // Each first byte holds two rows of signs, or of Chinese characters.
    let row = match row {
        0xd9..=0xde => 0xa1 + 2 * (row - 0xd9),
        0xe0..=0xf9 => 0xca + 2 * (row - 0xe0),
        _ => return None,
    };
    Some(Page::of(Encoding::CP949).read_unit(&[row + cell / 94, 0xa1 + cell % 94])?.0)
}

/// A syllable, or a lone letter, from five bits for each of its three parts.
fn hangul(code: u16) -> Option<u16> {
    const VOWELS: [u16; 21] =
        [3, 4, 5, 6, 7, 10, 11, 12, 13, 14, 15, 18, 19, 20, 21, 22, 23, 26, 27, 28, 29];
    const LONE_INITIALS: &str = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ";
    let [initial, vowel, last] = [10, 5, 0].map(|shift| code >> shift & 31);
    let vowel_number = (0..).zip(VOWELS).find(|&(_, it)| it == vowel).map(|(number, _)| number);
    match (initial, vowel_number, last) {
        (2..=20, Some(vowel), 1..=17 | 19..=29) => {
            Some(0xac00 + ((initial - 2) * 21 + vowel) * 28 + last - 1 - u16::from(last > 18))
        }
        (2..=20, None, 1) if vowel == 2 => LONE_INITIALS.encode_utf16().nth((initial - 2).into()),
        (1, Some(vowel), 1) => Some(0x314f + vowel),
        _ => None,
    }
}

pub fn write_johab(text: &str) -> Option<Vec<u8>> {
    let (inverse, mut bytes) = (crate::page::Inverse::of(Encoding::JOHAB), Vec::new());
    for c in text.chars() {
        if c.is_ascii() {
            bytes.push(c as u8);
        } else {
            bytes.extend(inverse.code(c)?.to_be_bytes());
        }
    }
    Some(bytes)
}

/// ISO-2022-KR as EUC-KR. A byte beyond ASCII becomes one that is malformed there.
pub fn read_iso_2022(mut bytes: &[u8]) -> Vec<u8> {
    let (mut euc, mut high_bit) = (Vec::with_capacity(bytes.len()), 0);
    while let [byte, rest @ ..] = bytes.strip_prefix(ISO_2022_HEADER).unwrap_or(bytes) {
        match *byte {
            SHIFT_OUT => high_bit = 0x80,
            SHIFT_IN => high_bit = 0,
            b'!'..=b'~' => euc.push(byte | high_bit),
            _ => euc.push(if byte.is_ascii() { *byte } else { 0xff }),
        }
        bytes = rest;
    }
    euc
}
