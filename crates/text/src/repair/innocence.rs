//! Sound text that a step would change by chance. The model overprices it, since it is rare in any
//! corpus, though it is far less rare than a text garbled in that one place.

use super::Step;
use super::cells::Cell;
use super::undo::{Piece, Undone};
use crate::Encoding;
use crate::model::{Cost, bits, each, is_foreign_letter};

/// What may follow the last letter of a word.
const AFTER_WORDS: &str = " \u{a0}…’”»¿¡´–—™®";
/// Signs that a legacy page reads as letters, and that people put anywhere.
const ANYWHERE: &str = "\u{a0}…";
const OPERATORS: &str = "±×÷¬¦≈≠≡≤≥∙√Ω";
/// Each language pairs these in its own way: `”så”`, `»so«`, `„tako“`.
const QUOTES: &str = "„“”‚‘’«»‹›";

/// What to charge a step all of whose pieces could as well be sound text.
pub fn of(garbled: &[Cell], undone: &Undone, step: Step) -> Cost {
    let Some(first) = undone.pieces.first() else { return 0 };
    let change = Change { garbled, undone, first, step };
    let per_piece = if change.all(|piece| is_operator(garbled, piece)) {
        24
    } else if step.from.is_double_byte() || step.from.is_unicode() {
        change.of_wide_reader()
    } else if step.to == Encoding::UTF_8 {
        change.of_utf8_writer()
    } else {
        change.of_legacy_writer()
    };
    each(bits(per_piece), undone.pieces.len())
}

/// What a step does to a line. The methods `of_…` give the bits to charge for each piece.
struct Change<'a> {
    garbled: &'a [Cell],
    undone: &'a Undone,
    first: &'a Piece,
    step: Step,
}

impl Change<'_> {
    fn all(&self, test: impl Fn(&Piece) -> bool) -> bool {
        self.undone.pieces.iter().all(test)
    }

    fn source(&self, piece: &Piece) -> impl Iterator<Item = char> {
        self.garbled[piece.garbled.clone()].iter().map(|cell| cell.char)
    }

    /// The first character of a piece, before the step and after it.
    fn swap(&self, piece: &Piece) -> (char, char) {
        (self.garbled[piece.garbled.start].char, self.undone.cells[piece.repaired.start].char)
    }

    /// The same piece over again is hardly more evidence.
    fn is_one_piece(&self) -> bool {
        self.all(|piece| self.source(piece).eq(self.source(self.first)))
    }

    fn of_wide_reader(&self) -> Cost {
        let from = self.step.from;
        // As bytes, the alphabets of Europe and India are half tabs and controls, which no text is.
        if from.is_utf16() && self.all(|piece| self.source(piece).all(|c| c < '\u{2000}')) {
            return 32;
        }
        let is_thin = self.is_one_piece() && self.first.garbled.len() == 1;
        if is_thin && from != Encoding::GBK { 16 } else { 0 }
    }

    fn of_utf8_writer(&self) -> Cost {
        if self.all(|piece| is_end_of_word(self.garbled, piece)) {
            return 24;
        }
        if self.step.from == Encoding::CP1252 || !self.is_one_piece() {
            return 0;
        }
        // An accent in a word is what such readers usually garble; alone, the piece may be a face.
        let follows_letter = around(self.garbled, self.first).0.is_ascii_alphabetic();
        let is_console =
            matches!(self.step.from, Encoding::CP437 | Encoding::CP850 | Encoding::CP852);
        let (_, new) = self.swap(self.first);
        if (follows_letter || is_console) && new.is_alphabetic() && new < 'ɐ' { 2 } else { 12 }
    }

    fn of_legacy_writer(&self) -> Cost {
        let Self { garbled, first, step: Step { from, to }, .. } = *self;
        let (old, new) = self.swap(first);
        let is_one_piece = self.is_one_piece();
        let is_usual = matches!(from, Encoding::CP1252 | Encoding::CP437 | Encoding::CP850);
        if is_one_piece && to.is_double_byte() && (!is_usual || is_foreign_letter(new))
            || are_quotes(garbled, &self.undone.pieces)
            || self.all(|piece| is_within_word(garbled, piece))
        {
            return 24;
        }

        let is_lone_letter =
            || is_foreign_letter(new) && garbled.iter().all(|cell| !is_foreign_letter(cell.char));
        // As in `Ó meu Deus`.
        let is_opening_word =
            first.garbled.start == 0 && old.is_uppercase() && letters_around(garbled, first) == 0;
        let is_spoilt = |(old, new): (char, char)| old.is_alphabetic() && !new.is_alphabetic();
        if is_one_piece && (to.is_double_byte() || is_opening_word || is_lone_letter())
            || self.all(|piece| is_spoilt(self.swap(piece)))
            || self.all(|piece| ANYWHERE.contains(self.swap(piece).0))
        {
            return 10;
        }

        // One accent for another only moves a word into a language that the model happens to know.
        let is_latin = |c: char| c.is_alphabetic() && !is_foreign_letter(c);
        let is_repeated = is_one_piece && self.undone.pieces.len() > 1;
        if is_repeated && from == Encoding::CP1252 && is_latin(old) && is_latin(new) {
            5
        } else {
            0
        }
    }
}

/// Whether a piece is the last letter of a word with its punctuation, like `É¡` in `YO SÉ¡`.
fn is_end_of_word(garbled: &[Cell], piece: &Piece) -> bool {
    let [letter, signs @ ..] = &garbled[piece.garbled.clone()] else { return false };
    let (before, after) = around(garbled, piece);
    let further = garbled[..piece.garbled.start].iter().nth_back(1).map_or(' ', |cell| cell.char);
    let fits_its_word = match letter.char {
        // These two start most garbled pieces, and end sound words only in text of capitals.
        'Â' | 'Ã' => {
            let is_amid_capitals = before.is_uppercase() && !after.is_lowercase()
                || before == ' ' && further.is_uppercase() && after.is_uppercase();
            is_amid_capitals && signs.iter().all(|sign| sign.char.is_whitespace())
        }
        letter if letter.is_lowercase() => before.is_alphabetic(),
        letter => letter.is_uppercase() && !before.is_lowercase(),
    };
    let is_last = !after.is_alphabetic()
        || signs.last().is_some_and(|sign| matches!(sign.char, ' ' | '\u{a0}' | '’'));
    fits_its_word && is_last && signs.iter().all(|sign| AFTER_WORDS.contains(sign.char))
}

/// What stands before a piece, and after it.
pub fn around(garbled: &[Cell], piece: &Piece) -> (char, char) {
    let char_of = |cell: Option<&Cell>| cell.map_or(' ', |cell| cell.char);
    (char_of(garbled[..piece.garbled.start].last()), char_of(garbled.get(piece.garbled.end)))
}

/// Whether the pieces are quotation marks that open and close in turn.
pub fn are_quotes(garbled: &[Cell], pieces: &[Piece]) -> bool {
    let is_mark =
        |piece: &Piece| matches!(garbled[piece.garbled.clone()], [it] if QUOTES.contains(it.char));
    let encloses = |[opening, closing]: &[Piece; 2]| {
        let (before, after) = (around(garbled, opening).0, around(garbled, closing).1);
        let closes = !matches!(garbled[closing.garbled.start].char, '„' | '‚');
        closes && !before.is_alphanumeric() && !after.is_alphanumeric()
    };
    let (pairs, rest) = pieces.as_chunks();
    rest.is_empty() && pieces.iter().all(is_mark) && pairs.iter().all(encloses)
}

/// Whether a piece is a sign that people write in a word: `it´s`, or Catalan's `l·l`.
fn is_within_word(garbled: &[Cell], piece: &Piece) -> bool {
    let [sign] = garbled[piece.garbled.clone()] else { return false };
    match (sign.char, around(garbled, piece)) {
        ('´', (before, _)) => before.is_ascii_alphabetic(),
        ('·', letters) => matches!(letters, ('l', 'l') | ('L', 'L')),
        _ => false,
    }
}

/// How many ASCII letters are in the same word as a piece.
pub fn letters_around(garbled: &[Cell], piece: &Piece) -> usize {
    let is_letter = |cell: &&Cell| cell.char.is_ascii_alphabetic();
    let before = garbled[..piece.garbled.start].iter().rev().take_while(is_letter).count();
    before + garbled[piece.garbled.end..].iter().take_while(is_letter).count()
}

/// Whether a piece is a sign of a formula such as `a÷b`.
fn is_operator(garbled: &[Cell], piece: &Piece) -> bool {
    let [sign, rest @ ..] = &garbled[piece.garbled.clone()] else { return false };
    OPERATORS.contains(sign.char)
        && rest.iter().all(|cell| cell.char.is_ascii())
        && rest.len() + letters_around(garbled, piece) <= 2
}
