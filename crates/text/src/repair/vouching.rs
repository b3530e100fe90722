//! Lets the sound lines of a text speak for their characters. Among thousands of lines, a few look
//! better in another single-byte page by chance; had the text been misread, most would.

use std::collections::HashMap;

use super::search::{Fix, Search};
use crate::Encoding;

/// How many other lines with a character are asked.
const WITNESSES: usize = 24;
/// Longer ones are not.
const LONGEST: usize = 1024;

pub struct Vouching<'a> {
    text: &'a str,
    is_sound: HashMap<char, bool>,
}

impl<'a> Vouching<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, is_sound: HashMap::new() }
    }

    /// Whether `fix` only swaps characters of `line` that are sound in the rest of the text.
    pub fn overrules(&mut self, line: &str, fix: &Fix, search: &mut Search) -> bool {
        let is_single_byte = |it: Encoding| !it.is_double_byte() && !it.is_unicode();
        let is_swap =
            matches!(fix.steps[..], [it] if is_single_byte(it.from) && is_single_byte(it.to));
        let mut swapped = line.chars().zip(fix.text.chars()).filter(|(old, new)| old != new);
        is_swap
            && line.len() < self.text.len()
            && !search.is_suspected(fix)
            && swapped.all(|(old, _)| self.is_sound(old, line, search))
    }

    fn is_sound(&mut self, char: char, accused: &str, search: &mut Search) -> bool {
        *self.is_sound.entry(char).or_insert_with(|| {
            let witnesses =
                self.text.split('\n').filter(|it| it.len() <= LONGEST && it.contains(char));
            let (mut sound, mut garbled) = (0, 0);
            for line in witnesses.filter(|&it| it != accused).take(WITNESSES) {
                if search.mend(line).fix.is_some() {
                    garbled += 1;
                } else {
                    sound += 1;
                }
            }
            sound >= 2 && sound >= 8 * garbled
        })
    }
}
