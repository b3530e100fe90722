//! Page 866 has the Cyrillic `а` where other pages have the no-break space, which editors and web pages
//! turn into a plain one. The letters around a space tell which it was.

use super::Step;
use super::cells::Cell;
use crate::Encoding;
use crate::model::{Cost, bits};
use crate::page::Inverse;

/// The weights that `scripts/text-model/gaps.js` fits, by the hash of a window.
static WEIGHTS: &[u8; 1 << 17] = include_bytes!("../model/tables/gaps.bin");
/// So many characters before a gap, and after it.
#[rustfmt::skip]
const WINDOWS: [(usize, usize); 15] = [
    (1, 0), (2, 0), (3, 0), (4, 0), (6, 0), (0, 1), (0, 2), (0, 3), (0, 4), (0, 6), (1, 1), (2, 1), (1, 2), (2, 2), (3, 3),
];
/// Shorter odds than these leave a gap in doubt.
const SURE: Cost = bits(3);

/// Restores the letter in a line that `step` made, if it was lost. Tells whether that is beyond doubt.
pub fn restore(cells: &mut [Cell], step: Step) -> bool {
    let may_be_lost = step.to == Encoding::CP866
        && step.from.is_page()
        && Inverse::of(step.from).code('\u{a0}') == Some(0xa0);
    if !may_be_lost || cells.iter().any(|cell| cell.is_fresh && cell.char == 'а') {
        return true;
    }
    let is_letter =
        |at: usize| cells.get(at).is_some_and(|it| it.is_fresh && it.char.is_alphabetic());
    // The letter is also a word, and may stand between words that end and start with it.
    let is_near_word = |at: usize| {
        let near = |back: usize, ahead: usize| {
            (1..=back).any(|it| is_letter(at.wrapping_sub(it)))
                || (1..=ahead).any(|it| is_letter(at + it))
        };
        near(1, 1) || near(3, 0) && near(0, 3)
    };
    let gaps = (0..cells.len()).filter(|&at| cells[at].char == ' ' && is_near_word(at));
    let gaps: Vec<_> = gaps.map(|at| (at, odds(cells, at))).collect();
    // The line may just have had no such letter.
    if gaps.iter().all(|&(_, odds)| odds < SURE) {
        return gaps.iter().all(|&(_, odds)| odds <= 0);
    }
    for &(at, _) in gaps.iter().filter(|&&(_, odds)| odds > 0) {
        cells[at] = Cell::fresh('а');
    }
    gaps.iter().all(|&(_, odds)| odds.abs() >= SURE)
}

/// The odds that the space at `at` was the letter.
fn odds(cells: &[Cell], at: usize) -> Cost {
    let folded = |place: usize| match cells.get(place).map_or('\n', |cell| cell.char) {
        'a'..='z' | 'A'..='Z' => 'a',
        '0'..='9' => '0',
        '\r' => '\n',
        c => c.to_lowercase().next().unwrap_or(c),
    };
    let weight = |(seed, (before, after)): (u32, (usize, usize))| {
        let window = (0..=before + after).map(|offset| folded((at + offset).wrapping_sub(before)));
        let hash = window.fold(seed, |hash, c| (hash ^ u32::from(c)).wrapping_mul(0x9e37_79b1));
        Cost::from(WEIGHTS[(hash >> 15) as usize].cast_signed())
    };
    (1..).zip(WINDOWS).map(weight).sum()
}
