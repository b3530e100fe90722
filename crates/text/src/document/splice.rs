//! Puts changes of a text into its bytes.

use std::collections::{HashMap, VecDeque};

use super::change::{self, Change};
use super::spelling::{Characters, Shift, Spelled, Spelling};
use super::{Refusal, format};
use crate::Encoding;

/// Bytes in one encoding, and their text.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub bytes: &'a [u8],
    pub encoding: Encoding,
    pub text: &'a str,
}

impl Run<'_> {
    /// Appends the changed bytes to `out`. `veto` says why no new character beyond ASCII may go to
    /// a place in the text.
    pub fn splice(
        self,
        changes: &[Change<'_>],
        veto: impl Fn(usize) -> Option<Refusal>,
        out: &mut Vec<u8>,
    ) -> Result<(), Refusal> {
        if changes.is_empty() {
            out.extend_from_slice(self.bytes);
            return Ok(());
        }
        let start = out.len();
        let characters = Characters::new(self.bytes, self.encoding);
        let mut splicer = Splicer { run: self, characters, at: 0, shift: Shift::ASCII, out };
        for change in changes {
            splicer.keep(change.range.start);
            let removed = splicer.remove(change.range.end);
            splicer.insert(&change.text, removed, || veto(change.range.start))?;
        }
        splicer.keep_rest();

        // A stray lead byte can join up with what now follows it.
        let mut text = String::with_capacity(self.text.len());
        self.encoding.decode_into(&out[start..], &mut text);
        if text == change::apply(self.text, changes) {
            Ok(())
        } else {
            Err(Refusal::StrayBytes(self.encoding))
        }
    }
}

struct Splicer<'a, 'out> {
    run: Run<'a>,
    characters: Characters<'a>,
    /// How much of the text is behind us.
    at: usize,
    /// The one in force at the end of `out`.
    shift: Shift,
    out: &'out mut Vec<u8>,
}

impl<'a> Splicer<'a, '_> {
    fn next_before(&mut self, end: usize) -> Option<Spelled<'a>> {
        let next = if self.at < end { self.characters.next()? } else { return None };
        self.at += next.character.len_utf8();
        Some(next)
    }

    fn keep(&mut self, end: usize) {
        let Some(first) = self.next_before(end) else { return };
        let last = std::iter::from_fn(|| self.next_before(end)).last().unwrap_or(first);
        self.copy(first, last.start + last.spelling.bytes.len());
        self.shift = last.spelling.shift;
    }

    fn keep_rest(&mut self) {
        match self.characters.next() {
            Some(first) => self.copy(first, self.run.bytes.len()),
            None => self.shift_to(Shift::ASCII),
        }
    }

    fn copy(&mut self, first: Spelled<'_>, end: usize) {
        self.shift_to(first.spelling.shift);
        self.out.extend_from_slice(&self.run.bytes[first.start..end]);
    }

    fn remove(&mut self, end: usize) -> Removed<'a> {
        let mut removed = Removed::default();
        while let Some(spelled) = self.next_before(end) {
            removed.put(spelled);
        }
        removed
    }

    fn insert(
        &mut self,
        text: &str,
        mut removed: Removed<'_>,
        veto: impl Fn() -> Option<Refusal>,
    ) -> Result<(), Refusal> {
        let mut written = 0;
        for (at, character) in text.char_indices().filter(|(_, character)| !character.is_ascii()) {
            if let Some(spelling) = removed.take(character) {
                self.write_new(&text[written..at], &veto)?;
                self.write(spelling);
                written = at + character.len_utf8();
            }
        }
        self.write_new(&text[written..], &veto)
    }

    fn write_new(&mut self, text: &str, veto: impl Fn() -> Option<Refusal>) -> Result<(), Refusal> {
        if !text.is_ascii()
            && let Some(refusal) = veto()
        {
            return Err(refusal);
        }
        let bytes = format::encode(self.run.encoding, text)?;
        for spelled in Characters::new(&bytes, self.run.encoding) {
            self.write(spelled.spelling);
        }
        Ok(())
    }

    fn write(&mut self, spelling: Spelling<'_>) {
        self.shift_to(spelling.shift);
        self.out.extend_from_slice(spelling.bytes);
    }

    fn shift_to(&mut self, shift: Shift) {
        if std::mem::replace(&mut self.shift, shift) != shift {
            self.out.extend_from_slice(shift.escape());
        }
    }
}

/// How the characters that a change removes were spelled: in order, each with its number of
/// repeats. Some have two spellings, or are malformed, and one that comes back must keep its bytes.
#[derive(Default)]
struct Removed<'a>(HashMap<char, VecDeque<(Spelling<'a>, usize)>>);

impl<'a> Removed<'a> {
    fn put(&mut self, Spelled { character, spelling, .. }: Spelled<'a>) {
        if character.is_ascii() {
            return;
        }
        let spellings = self.0.entry(character).or_default();
        match spellings.back_mut() {
            Some((last, count)) if *last == spelling => *count += 1,
            _ => spellings.push_back((spelling, 1)),
        }
    }

    fn take(&mut self, character: char) -> Option<Spelling<'a>> {
        let spellings = self.0.get_mut(&character)?;
        let (spelling, count) = spellings.pop_front()?;
        if count > 1 {
            spellings.push_front((spelling, count - 1));
        }
        Some(spelling)
    }
}
