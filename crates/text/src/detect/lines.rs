//! Walks the lines of bytes in which ASCII is itself, and asks the model only about unfamiliar ones.

use std::ops::Range;

use super::choice::Chooser;
use super::familiar::Familiar;
use super::{Plan, Run, scan};
use crate::Encoding;

/// After this many lines of UTF-8 in a row, only its errors and its two-byte characters are doubted.
const SETTLED_UTF8: u32 = 8;
/// After this many in one legacy page, a glance at each line is enough.
const SETTLED_PAGE: u32 = 256;
/// With no more than this to come, a line is not worth learning.
const NEAR_END: usize = 256;

/// A line that is not all ASCII.
pub struct Line<'a> {
    /// From just before its first byte beyond ASCII, without the line end.
    pub bytes: &'a [u8],
    pub ends_cut: bool,
    /// It is valid UTF-8, as far as it goes.
    pub is_utf8: bool,
}

impl<'a> Line<'a> {
    /// The first such line at or after `from`, and where it lies.
    #[inline]
    fn next(bytes: &'a [u8], from: usize, ends_cut: bool) -> Option<(Self, Range<usize>)> {
        let high = from + encoding_rs::Encoding::ascii_valid_up_to(&bytes[from..]);
        let rest = bytes.get(high..).filter(|rest| !rest.is_empty())?;
        let end = high + memchr::memchr3(b'\n', b'\r', 0, rest).unwrap_or(rest.len());
        // Enough for a colour code. More than one line of ASCII would do no harm.
        let start = from.max(high.saturating_sub(16));
        let ends_cut = ends_cut && end == bytes.len();
        let is_utf8 = simdutf8::compat::from_utf8(&bytes[high..end])
            .err()
            .is_none_or(|error| ends_cut && error.error_len().is_none());
        Some((Self { bytes: &bytes[start..end], ends_cut, is_utf8 }, start..end))
    }

    pub fn all(bytes: &'a [u8], ends_cut: bool) -> impl Iterator<Item = Self> {
        let first = Self::next(bytes, 0, ends_cut);
        std::iter::successors(first, move |(_, span)| Self::next(bytes, span.end, ends_cut))
            .map(|(line, _)| line)
    }
}

pub struct Lines {
    chooser: Chooser,
    familiar: Vec<Familiar>,
    current: Option<Encoding>,
    /// How many lines in a row were in the current encoding.
    streak: u32,
    /// The latest line of this run that is valid UTF-8, and yet is not.
    overruled: Vec<u8>,
}

impl Lines {
    pub fn new(chooser: Chooser) -> Self {
        Self { chooser, familiar: Vec::new(), current: None, streak: 0, overruled: Vec::new() }
    }

    /// Adds the runs of `stream[part]` to `plan`.
    pub fn plan(&mut self, stream: &[u8], part: Range<usize>, ends_cut: bool, plan: &mut Plan) {
        let bytes = &stream[..part.end];
        let (mut start, mut at) = (part.start, part.start);
        // Whether all since `start` is valid UTF-8. A cut line passes for it with half a character.
        let mut is_valid = !ends_cut;
        let mut end_run = |bytes, encoding, is_valid| {
            plan.runs.push(Run {
                bytes,
                encoding,
                is_checked: is_valid && encoding == Encoding::UTF_8,
            });
        };
        while let Some((line, span)) = Line::next(bytes, at, ends_cut) {
            let encoding = self
                .recognise(&line)
                .unwrap_or_else(|| self.learn(&line, &bytes[span.end..], ends_cut));
            self.chooser.note(encoding);
            if self.current != Some(encoding) {
                if let Some(current) = self.current.filter(|_| at > part.start) {
                    end_run(start..span.start, current, is_valid);
                    (start, is_valid) = (span.start, !ends_cut);
                }
                (self.current, self.streak) = (Some(encoding), 0);
                self.overruled.clear();
            }
            self.streak = self.streak.saturating_add(1);
            is_valid &= line.is_utf8;
            at = span.end;
            if encoding == Encoding::UTF_8 && self.streak >= SETTLED_UTF8 {
                at += scan::undoubted_utf8(&bytes[at..]);
            } else if self.is_settled_page() {
                at += self.familiar_with(encoding).glance(&bytes[at..]);
            }
        }
        end_run(start..part.end, self.current.unwrap_or(Encoding::UTF_8), is_valid);
    }

    fn is_settled_page(&self) -> bool {
        self.streak >= SETTLED_PAGE && self.current.as_slice() == self.chooser.priors.seen()
    }

    /// The encoding of a line that is familiar in just one.
    fn recognise(&self, line: &Line<'_>) -> Option<Encoding> {
        // Familiarity alone does not overrule valid UTF-8, but the model need not do so twice in a row.
        let Line { is_utf8, .. } = *line;
        if is_utf8 && line.bytes == self.overruled && self.current != Some(Encoding::UTF_8) {
            return self.current;
        }
        let fits = |it: &&Familiar| (it.encoding == Encoding::UTF_8) == is_utf8;
        let mut known = self.familiar.iter().filter(|it| fits(it) && it.knows(line.bytes));
        known.next().filter(|_| known.next().is_none()).map(|only| only.encoding)
    }

    fn learn(&mut self, line: &Line<'_>, rest: &[u8], is_cut: bool) -> Encoding {
        let encoding = self.chooser.choose(line, rest, is_cut);
        match (rest.len() > NEAR_END, line.is_utf8, encoding == Encoding::UTF_8) {
            (true, true, false) => line.bytes.clone_into(&mut self.overruled),
            (true, true, true) | (true, false, false) => {
                self.familiar_with(encoding).learn(line.bytes);
            }
            _ => {}
        }
        encoding
    }

    fn familiar_with(&mut self, encoding: Encoding) -> &mut Familiar {
        let index = self.familiar.iter().position(|it| it.encoding == encoding);
        let index = index.unwrap_or_else(|| {
            self.familiar.push(Familiar::new(encoding));
            self.familiar.len() - 1
        });
        &mut self.familiar[index]
    }
}
