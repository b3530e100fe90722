//! What detection and repair pay for each assumption, in bits.
//!
//! `examples/fit.rs` chooses the numbers, to make the fewest errors on cases from open data.

use crate::model::{Cost, bits};

macro_rules! prices {
    ($($(#[$doc:meta])* $name:ident = $bits:literal,)*) => {
        #[derive(Clone, Copy, Debug)]
        pub enum Price { $($(#[$doc])* $name),* }

        impl Price {
            #[cfg(feature = "fit")]
            pub const ALL: &[Self] = &[$(Self::$name),*];
            const BITS: &[Cost] = &[$($bits),*];
        }
    };
}

prices! {
    // The model, where counts cannot say.
    /// A control, or a private or unassigned code point.
    Junk = 29,
    /// U+FFFD.
    Lost = 10,
    RepeatedSign = 0,
    /// Box drawing that does not continue the line before it, and a corner whose line does not go on.
    BrokenLine = 12,
    LooseEnd = 9,
    /// A word's first letter and its end, where no alphabet's pairs apply.
    FirstAsciiLetter = 8,
    WordEnd = 0,
    /// The first letter of Greek, Hebrew, Arabic or Thai; of a script with no pairs; of a second script.
    RareScript = 4,
    UnknownScript = 5,
    SecondScript = 8,
    /// A change of language; one word in another language than its line; kana or Hangul in another.
    OtherLanguage = 15,
    OtherLanguageWord = 18,
    OtherCjk = 12,
    /// Two characters that are not known to go together.
    UnknownPair = 2,
    UnknownHangulPair = 0,
    /// An accented letter that is a word by itself, next to punctuation.
    LoneAccent = 4,
    /// Four letters in a row that no known word has.
    UnknownLatinSpelling = 2,
    UnknownCyrillicSpelling = 6,
    /// The most that a character costs, on average, in sound text. Beyond that, text is odd.
    UsualAsciiLetter = 5,
    UsualAccent = 6,
    UsualLetter = 7,
    UsualHan = 13,
    UsualHangul = 16,
    UsualKana = 12,
    UsualPunctuation = 6,
    UsualSign = 8,
    UsualBox = 4,

    // Detection.
    /// A page that is not one of the known host's.
    ForeignPage = 17,
    /// Any page but GBK, on a host that is unknown. Most of our users are Chinese.
    NotChinese = 4,
    /// The host's OEM page for a file, or its ANSI page for a batch file.
    OtherHostPage = 9,
    /// An OEM page for a stream that starts as a source file does, with lines of ASCII.
    ConsolePage = 5,
    /// Bytes that the encoding does not define, on top of their U+FFFD.
    Malformed = 22,
    /// A change to an encoding that the stream has had.
    Return = 6,
    /// A change to UTF-8, for the first time.
    FirstUtf8 = 6,
    /// More for UTF-8 that starts with a word that is not valid, or with one of a single short character.
    FirstMalformed = 4,
    FirstLetter = 2,
    /// A change from UTF-8 to the stream's first page.
    FirstPage = 3,
    /// More for that, if the page is not the host's and is wanted for one stray byte.
    LoneByte = 6,
    /// A second page that is the host's, or goes with the first.
    SecondHostPage = 19,
    /// Any other second page.
    SecondPage = 15,
    /// A new encoding, for each doubling of the text that did without it.
    Habit = 0,
    /// A change within a line.
    WithinLine = 3,
    /// A change with no space or punctuation of ASCII at it.
    WithinWord = 14,
    /// A change in a file.
    WithinFile = 10,
    /// A page for a word that is valid UTF-8, where others are not.
    ValidWord = 2,
    /// The same where all are.
    ValidText = 4,
    /// The same for a word of one character.
    ValidLetter = 7,

    // Repair.
    /// How odd a line must be to be searched, and to be searched with every pair of encodings.
    Odd = 3,
    VeryOdd = 26,
    /// How much odder each Chinese character makes it, since any pair of bytes is one.
    OddHan = 3,
    /// What a repair may hope to gain from each odd character, beyond its oddness.
    Hope = 4,
    /// How odd the start of a reading in a page may get, before it is given up.
    Hopeless = 36,
    /// How odd a repair must be to be searched for a further layer, and for a better repair.
    StillOdd = 10,
    Unsound = 8,
    /// Any change to the text.
    Repair = 3,
    /// A misread page, rather than UTF-8; one that is not a usual mistake; any on a host that is unknown.
    MisreadPage = 0,
    UnusualMisreading = 10,
    UnknownHost = 3,
    /// A page that is not the host's, and the mix-up of one host's two pages.
    ForeignMisreading = 6,
    PartnerMisreading = 0,
    /// A further layer: the same misreading again, another one, and one that shows nothing by itself.
    SameLayer = 0,
    OtherLayer = 6,
    BlindLayer = 0,
    /// Passing between sound and garbled text, with ASCII between them and without.
    NewSpan = 9,
    NewSpanInWord = 14,
    /// A piece that could be sound as it is: as Chinese, as letters, as the end of a word, or as a sign.
    PlausibleHan = 0,
    PlausibleLetters = 3,
    PlausibleEnding = 2,
    PlausibleSign = 4,
    /// Such a piece over again.
    PlausibleRepeat = 9,
    /// A line with no other pieces, by what the misreading is of: UTF-8, a double-byte page read as a
    /// single-byte one, one single-byte page read as another, or anything read as a double-byte page.
    AllPlausibleUtf8 = 13,
    AllPlausibleDouble = 11,
    AllPlausibleSingle = 2,
    AllPlausibleWide = 0,
    /// What the characters that such a line gets must each be cheaper than usual.
    PlausibleMargin = 0,
    /// A line with only one distinct piece, likewise.
    OnePieceUtf8 = 2,
    OnePieceDouble = 9,
    OnePieceSingle = 0,
    OnePieceWide = 2,
    /// More for UTF-8, if its reader is not page 1252 and the piece is not an accent in a word.
    LoneUtf8 = 10,
    /// A single-byte page that turns a letter into a sign, or into another script.
    SpoiltLetter = 6,
    /// Bytes read as UTF-16, where that gave no Chinese characters.
    NarrowUtf16 = 33,
    /// For each doubling of a text's lines, and of its sound lines for each odd one.
    ManyLines = 2,
    SoundLines = 3,
    /// What is taken off a misreading that another line has shown, and added to any other.
    KnownMisreading = 6,
    SecondMisreading = 5,
    /// How odd a repair may be: at all, and more for each of its first characters.
    OddRepair = 9,
    OddRepairCharacter = 1,
    OddUtf8Character = 9,
}

impl Price {
    #[inline]
    pub fn cost(self) -> Cost {
        #[cfg(feature = "fit")]
        let change = CHANGES[self as usize].load(std::sync::atomic::Ordering::Relaxed);
        #[cfg(not(feature = "fit"))]
        let change = 0;
        bits(Self::BITS[self as usize] + change)
    }

    /// As the model keeps it for each language.
    #[inline]
    pub fn lag(self) -> i16 {
        self.cost().try_into().unwrap_or(i16::MAX)
    }

    /// Raises the price for the whole process.
    #[cfg(feature = "fit")]
    pub fn raise(self, bits: Cost) {
        CHANGES[self as usize].fetch_add(bits, std::sync::atomic::Ordering::Relaxed);
    }
}

#[cfg(feature = "fit")]
static CHANGES: [std::sync::atomic::AtomicI64; Price::ALL.len()] =
    [const { std::sync::atomic::AtomicI64::new(0) }; Price::ALL.len()];
