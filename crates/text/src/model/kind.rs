//! Kinds of character, and how readily each follows another.

use super::{Cost, bits};

/// In the order of `KINDS` in `scripts/text-model/characters.js`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Space,
    Digit,
    Punctuation,
    /// A letter that is not a capital, in any alphabet.
    Lower,
    Upper,
    Han,
    Kana,
    Hangul,
    HalfKana,
    /// Full-width punctuation.
    Wide,
    Open,
    Close,
    /// Apostrophes, dashes and no-break spaces, which may stand between two letters.
    Joiner,
    Symbol,
    Box,
    Emoji,
    /// Controls, and private or unassigned code points.
    Junk,
    /// U+FFFD.
    Lost,
}

const COUNT: usize = Kind::Lost as usize + 1;

/// The bits that it costs for the column's kind to follow the row's. The end of a word and the
/// choice of a character within its kind are paid for apart.
#[rustfmt::skip]
const FOLLOWS: [[u8; COUNT]; COUNT] = [
    //Sp Dig Pun Low Upp Han Kan Hgl Hlf Wid Opn Cls Joi Sym Box Emo Jnk Lost
    [  2,  3,  3,  1,  1,  1,  1,  1, 13,  5,  5,  8,  7,  6,  5,  6, 17, 14], // Space
    [  1,  1,  2,  5,  5,  3,  4,  3, 14,  3,  9,  4,  5,  4,  8,  9, 17, 14], // Digit
    [  1,  3,  2,  2,  2,  2,  2,  2, 13,  3,  7,  4,  7,  7,  8,  7, 17, 14], // Punctuation
    [  0,  4,  1, 12, 12,  5,  5,  4, 14,  3,  9,  4,  4,  9, 10,  9, 17, 12], // Lower
    [  0,  3,  1, 12, 12,  4,  4,  4, 14,  3,  9,  5,  5,  9, 10,  9, 17, 12], // Upper
    [  3,  5,  3,  6,  6,  0,  0,  3, 14,  3,  4,  5,  8,  8, 11,  9, 18, 13], // Han
    [  3,  5,  3,  6,  6,  0,  0,  9, 12,  3,  7,  6,  8,  8, 11,  8, 18, 13], // Kana
    [  1,  6,  3,  8,  8,  8,  9,  0, 16,  8,  9,  6,  8,  9, 11,  9, 18, 13], // Hangul
    [  2,  5,  3,  6,  6, 10,  6, 16,  0,  5,  9,  9,  9,  9, 12, 10, 18, 14], // HalfKana
    [  1,  4,  4,  4,  4,  1,  1,  4, 11,  3,  5,  5,  8,  7, 10,  7, 18, 13], // Wide
    [  5,  3,  4,  1,  1,  1,  2,  2, 14,  6,  8,  8,  4,  8, 11,  8, 18, 13], // Open
    [  0,  6,  1,  8,  8,  1,  2,  3, 14,  2,  7,  6,  5, 10, 11,  8, 18, 13], // Close
    [  1,  3,  2,  1,  1,  3,  4,  4, 14,  6,  6,  3,  5,  6,  9,  8, 18, 13], // Joiner
    [  1,  2,  2,  6,  4,  4,  4,  4, 14,  4,  9,  7,  6,  8,  9,  8, 18, 14], // Symbol
    [  1,  4,  4,  6,  5,  5,  5,  5, 14,  7, 10, 11,  6,  7,  9,  7, 18, 14], // Box
    [  1,  5,  3,  4,  4,  4,  4,  4, 14,  5,  9,  6,  7,  8,  9,  2, 16, 14], // Emoji
    [  1,  4,  3,  2,  2,  3,  3,  3, 14,  6,  8,  8,  8,  8,  9,  8, 10, 14], // Junk
    [  1,  3,  2,  1,  1,  1,  1,  1, 14,  3,  6,  6,  6,  7,  8,  7, 18, 12], // Lost
];

impl Kind {
    #[rustfmt::skip]
    pub(super) const ALL: [Self; COUNT] = [
        Self::Space, Self::Digit, Self::Punctuation, Self::Lower, Self::Upper, Self::Han,
        Self::Kana, Self::Hangul, Self::HalfKana, Self::Wide, Self::Open, Self::Close,
        Self::Joiner, Self::Symbol, Self::Box, Self::Emoji, Self::Junk, Self::Lost,
    ];

    pub fn is_letter(self) -> bool {
        matches!(self, Self::Lower | Self::Upper)
    }

    pub fn is_cjk(self) -> bool {
        matches!(self, Self::Han | Self::Kana | Self::Hangul | Self::HalfKana)
    }

    pub(super) fn after(self, previous: Self) -> Cost {
        bits(FOLLOWS[previous as usize][self as usize].into())
    }

    /// The most that a character of this kind costs, on average, in sound text.
    pub(super) fn par(self, previous: Self) -> Cost {
        let is_sign = |kind| matches!(kind, Self::Open | Self::Close | Self::Symbol);
        bits(match self {
            // Each of a pile of signs may be common, but the pile is not.
            _ if is_sign(self) && is_sign(previous) => 5,
            Self::Lower | Self::Upper | Self::HalfKana | Self::Junk => 6,
            Self::Space | Self::Box => 7,
            Self::Kana | Self::Wide | Self::Digit | Self::Punctuation => 8,
            Self::Open | Self::Close | Self::Joiner | Self::Hangul => 10,
            Self::Han | Self::Symbol => 11,
            Self::Emoji | Self::Lost => 14,
        })
    }
}
