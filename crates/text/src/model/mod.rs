//! The text model: how many bits a piece of text costs. Fewer bits are more plausible.
//!
//! Text is scored in every language at once, and pays what its cheapest language asks. Readings of
//! the same bytes can be compared by their costs, as can a text and its repair.

mod kind;
mod tables;

use kind::Kind;
use tables::{ALPHABETS, Alphabet, CYRILLIC, Entry, GREEK, LANES, LATIN};

use super::Encoding;

/// A negative log probability, in eighths of a bit.
pub type Cost = i64;

pub const fn bits(count: Cost) -> Cost {
    count * 8
}

/// `cost` for each of `count` things.
pub fn each(cost: Cost, count: usize) -> Cost {
    cost.saturating_mul(count.try_into().unwrap_or(Cost::MAX))
}

/// What a change of language within a line costs.
const LANGUAGE_CHANGE: i16 = 20 * 8;
/// The most that the plain words of a line count against a language: a name may be in any.
const CONTEXT: i16 = 14 * 8;
const ASCII_LETTER_PAR: Cost = bits(4);
/// The script number that Chinese, Japanese and Korean share.
const CJK: u8 = 63;

/// Whether `c` belongs to an alphabet other than the Latin one.
pub fn is_foreign_letter(c: char) -> bool {
    let entry = Entry::of(c);
    entry.kind.is_letter() && entry.script() != LATIN
}

/// Adds up the cost of text, a character at a time.
#[derive(Clone, Copy)]
pub struct Scorer {
    cost: Cost,
    par: Cost,
    previous: char,
    entry: Entry,
    /// The kind of the character before `previous`.
    kind_before: Kind,
    /// The last eight characters, with DEL for any beyond ASCII.
    recent: u64,
    /// The current word has a Latin letter beyond ASCII.
    is_word_accented: bool,
    /// A quotation has been opened.
    has_quote: bool,
    /// It was opened with a mark that usually closes one.
    has_reversed_quote: bool,
    /// One bit for each script met, ASCII aside.
    scripts: u64,
    /// The script whose languages `languages` holds.
    alphabet: Option<u8>,
    /// How far each language trails the cheapest.
    languages: [i16; LANES],
    cjk_languages: [Cost; 4],
}

impl Default for Scorer {
    fn default() -> Self {
        Self::new(Encoding::UTF_8)
    }
}

impl Scorer {
    /// A scorer for text that was written in `encoding`, which hints at its language.
    pub fn new(encoding: Encoding) -> Self {
        let cjk_languages = match encoding {
            Encoding::GBK | Encoding::GB18030 => [0, 5, 7, 16],
            Encoding::CP950 => [10, 0, 10, 16],
            Encoding::CP932 | Encoding::EUC_JP => [12, 10, 0, 16],
            Encoding::CP949 => [16, 14, 16, 0],
            _ => [0, 2, 2, 1],
        };
        Self {
            cost: 0,
            par: 0,
            previous: '\n',
            entry: Entry::SPACE,
            kind_before: Kind::Space,
            recent: 0,
            is_word_accented: false,
            has_quote: false,
            has_reversed_quote: false,
            scripts: 0,
            alphabet: None,
            languages: [0; LANES],
            cjk_languages: cjk_languages.map(bits),
        }
    }

    /// A scorer that expects the language which the ASCII letters at the start of `text` suggest.
    pub fn in_language_of(text: impl Iterator<Item = char>) -> Self {
        let (mut scorer, mut previous) = (Self::default(), ' ');
        let number = |c| if c == ' ' { Alphabet::EDGE } else { Entry::of_ascii(c).number() };
        for c in text.take(160).chain([' ']) {
            let c =
                if c.is_ascii_alphabetic() || !c.is_ascii() { c.to_ascii_lowercase() } else { ' ' };
            if c.is_ascii() && previous.is_ascii() && (previous, c) != (' ', ' ') {
                scorer.pair(LATIN, number(previous), number(c));
            }
            previous = c;
        }
        for lag in &mut scorer.languages {
            *lag = (*lag).min(CONTEXT);
        }
        scorer
    }

    pub fn cost(&self) -> Cost {
        self.cost
    }

    /// How much more the text costs than sound text of its kinds would. Mostly negative if it is sound.
    pub fn excess(&self) -> Cost {
        self.cost - self.par
    }

    /// Adds the cost of something that is not a character, such as an undecodable byte.
    pub fn charge(&mut self, cost: Cost) {
        self.cost += cost;
    }

    #[inline]
    pub fn push(&mut self, c: char) {
        if c.is_ascii() && self.previous.is_ascii() && !self.is_word_accented {
            self.push_plain(c);
        } else {
            self.push_other(c);
        }
    }

    /// Every reading has the same plain ASCII, so it says nothing of soundness.
    #[inline]
    fn push_plain(&mut self, c: char) {
        let cost = tables::ascii_pair(self.previous, c);
        self.cost += cost;
        self.par += cost;
        self.move_to(c, Entry::of_ascii(c));
    }

    #[inline(never)]
    fn push_other(&mut self, c: char) {
        let mut entry = Entry::of(c);
        // German writes »so«, and Swedish ”så”.
        if matches!(c, '»' | '”') && self.entry.kind == Kind::Space && !self.has_quote {
            (entry.kind, self.has_reversed_quote) = (Kind::Open, true);
            self.cost += bits(3);
        } else if self.has_reversed_quote && matches!(c, '«' | '»') {
            entry.kind = if c == '«' { Kind::Close } else { Kind::Open };
        }
        let is_latin = entry.kind.is_letter() && entry.script() == LATIN;
        if c.is_ascii() && self.previous.is_ascii() && !is_latin {
            self.is_word_accented = false;
            return self.push_plain(c);
        }
        self.cost += self.step(c, entry);
        self.par += match (is_latin, c.is_ascii()) {
            (true, true) => ASCII_LETTER_PAR,
            (true, false) => bits(7),
            _ => entry.kind.par(self.entry.kind),
        };
        self.is_word_accented = is_latin && (self.is_word_accented || !c.is_ascii());
        self.move_to(c, entry);
    }

    #[inline]
    fn move_to(&mut self, c: char, entry: Entry) {
        self.recent = self.recent << 8 | u64::from(c.min('\u{7f}'));
        self.kind_before = self.entry.kind;
        (self.previous, self.entry) = (c, entry);
    }

    #[inline]
    fn step(&mut self, c: char, entry: Entry) -> Cost {
        let previous = self.entry;
        if previous.kind.is_cjk() && entry.kind.is_cjk() {
            return entry.kind.after(previous.kind) + self.cjk(c, entry);
        }
        if previous.kind.is_letter()
            && entry.kind.is_letter()
            && previous.script() == entry.script()
        {
            let correction = if self.is_word_accented { 0 } else { self.reread_word() };
            return correction
                + self.letter(previous.number(), entry)
                + self.case_within_word(c, entry.kind);
        }
        // Greek letters serve as symbols: `5μs`, `IL2Rγc`.
        let is_greek = |it: Entry| it.kind.is_letter() && it.script() == GREEK;
        if is_greek(entry) && self.previous.is_ascii_alphabetic() {
            return bits(16);
        }
        if is_greek(previous) && c.is_ascii_alphabetic() {
            return bits(11);
        }
        let link = self.end_word(entry.kind) + entry.kind.after(previous.kind);
        match entry.kind {
            Kind::Lower | Kind::Upper => link + self.start_word(c, entry),
            Kind::Han | Kind::Kana | Kind::Hangul | Kind::HalfKana => link + self.cjk(c, entry),
            Kind::Junk | Kind::Lost => link + entry.cost(),
            // Rules, bars and rows of dots.
            _ if c == self.previous => bits(2),
            _ if previous.joins(entry) => entry.cost(),
            // French puts a no-break space before these; nobody puts one before a space.
            _ if self.previous == '\u{a0}' && matches!(c, ':' | ';' | '!' | '?' | '»' | '%') => {
                bits(1)
            }
            Kind::Space if self.previous == '\u{a0}' => bits(6),
            Kind::Wide if self.scripts & 1 << CJK == 0 => link + entry.cost() + bits(6),
            Kind::Open => {
                self.has_quote = true;
                link + entry.cost()
            }
            Kind::Close if !self.has_quote => link + entry.cost() + bits(3),
            _ => link + entry.cost(),
        }
    }

    /// The ASCII letters that start an accented word tell its language too. Gives what they cost
    /// in it, less what they have cost as plain ASCII.
    fn reread_word(&mut self) -> Cost {
        let recent = self.recent.to_be_bytes();
        let start =
            recent.iter().rposition(|byte| !byte.is_ascii_alphabetic()).map_or(0, |at| at + 1);
        let mut correction = 0;
        for pair in recent[start..].windows(2) {
            let [previous, next] = [pair[0], pair[1]].map(char::from);
            let in_language = self.pair(
                LATIN,
                Entry::of_ascii(previous).number(),
                Entry::of_ascii(next).number(),
            );
            let as_ascii =
                tables::ascii_pair(previous.to_ascii_lowercase(), next.to_ascii_lowercase());
            correction += in_language.unwrap_or(as_ascii) - as_ascii;
            self.par += ASCII_LETTER_PAR - as_ascii;
        }
        correction
    }

    fn start_word(&mut self, c: char, entry: Entry) -> Cost {
        // A word is seldom split by one character of another sort, unless that is its purpose.
        let is_split = self.kind_before.is_letter()
            && entry.kind == Kind::Lower
            && !self.previous.is_ascii()
            && !matches!(
                self.entry.kind,
                Kind::Lower | Kind::Upper | Kind::Joiner | Kind::Wide | Kind::Lost
            );
        let split = if is_split { bits(5) } else { 0 };
        if c.is_ascii() {
            return match self.previous {
                'µ' => 0,
                // An exclamation starts with a capital.
                '¡' if entry.kind == Kind::Lower => split + bits(10),
                _ => split + bits(5),
            };
        }
        let capital = if entry.kind == Kind::Upper { bits(2) } else { 0 };
        let glued = if self.entry.kind.is_cjk() { bits(5) } else { 0 };
        split + capital + glued + self.letter(Alphabet::EDGE, entry)
    }

    fn end_word(&mut self, next: Kind) -> Cost {
        let last = self.entry;
        if !last.kind.is_letter() || next == Kind::Lost {
            return 0;
        }
        if self.previous.is_ascii() {
            return (tables::ascii_pair(self.previous, ' ') - bits(1)).min(bits(4));
        }
        let glued = if next.is_cjk() { bits(5) } else { 0 };
        glued + self.pair(last.script(), last.number(), Alphabet::EDGE).unwrap_or(bits(3))
    }

    fn case_within_word(&self, c: char, kind: Kind) -> Cost {
        match (self.kind_before, self.entry.kind, kind) {
            (_, Kind::Lower, Kind::Upper) if c.is_ascii() => bits(7),
            (_, Kind::Lower, Kind::Upper) => bits(11),
            (Kind::Upper, Kind::Upper, Kind::Lower) => bits(8),
            (before, Kind::Upper, Kind::Upper) if before != Kind::Upper => bits(3),
            _ => 0,
        }
    }

    fn letter(&mut self, previous: u8, entry: Entry) -> Cost {
        let pair = self.pair(entry.script(), previous, entry.number()).unwrap_or(0);
        self.meet(entry.script()) + pair + entry.cost()
    }

    /// What a script costs on its first appearance.
    fn meet(&mut self, script: u8) -> Cost {
        let before = self.scripts;
        self.scripts |= 1 << script;
        if before == self.scripts {
            return 0;
        }
        let alone = match script {
            LATIN | CJK => 0,
            CYRILLIC => 1,
            _ if usize::from(script) < ALPHABETS.len() => 4,
            _ => 9,
        };
        bits(alone + if before == 0 { 0 } else { 7 })
    }

    /// The cost of a pair of letters, if their script has a model.
    fn pair(&mut self, script: u8, previous: u8, next: u8) -> Option<Cost> {
        let alphabet = ALPHABETS.get(usize::from(script))?;
        if self.alphabet != Some(script) {
            (self.alphabet, self.languages) = (Some(script), alphabet.priors);
        }
        let row = alphabet.row(previous, next);
        let sums: [i16; LANES] = std::array::from_fn(|lane| {
            self.languages[lane] + i16::from(row[lane]) + alphabet.unused[lane]
        });
        let least = sums.into_iter().fold(i16::MAX, i16::min);
        self.languages = sums.map(|sum| (sum - least).min(LANGUAGE_CHANGE));
        Some(least.into())
    }

    fn cjk(&mut self, c: char, entry: Entry) -> Cost {
        // Hangul and half-width kana have few enough pairs for the table to hold most of them.
        let unknown =
            if matches!(entry.kind, Kind::Hangul | Kind::HalfKana) { bits(3) } else { bits(5) / 4 };
        let bonus = if self.entry.kind.is_cjk() {
            let repeated = if c == self.previous { bits(2) } else { -unknown };
            tables::pair_bonus(self.previous, c).unwrap_or(repeated)
        } else {
            0
        };
        let mut least = Cost::MAX;
        for (sum, cost) in self.cjk_languages.iter_mut().zip(entry.cjk_costs()) {
            *sum += (cost - bonus).max(bits(1));
            least = least.min(*sum);
        }
        for sum in &mut self.cjk_languages {
            *sum = (*sum - least).min(LANGUAGE_CHANGE.into());
        }
        least + self.meet(CJK)
    }
}
