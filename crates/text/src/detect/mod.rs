//! Works out which bytes of a stream are in which encoding.

mod binary;
mod choice;
mod cut;
mod familiar;
mod lines;
pub(super) mod priors;
mod rank;
mod scan;
mod utf16;

use std::ops::Range;

use self::choice::Chooser;
use self::lines::Lines;
use self::priors::{Host, Priors};
pub(super) use self::scan::odd_control;
use super::{DecodeOptions, Encoding, Excerpt};

/// Bytes in one encoding.
#[derive(Clone, Debug)]
pub(super) struct Run {
    pub bytes: Range<usize>,
    pub encoding: Encoding,
    /// The bytes were found to be valid UTF-8, and need no second check.
    pub is_checked: bool,
}

/// How to read a stream.
#[derive(Default)]
pub(super) struct Plan {
    /// In order, and never empty. Byte order marks and the remains of cut characters are in no run.
    pub runs: Vec<Run>,
    /// The bytes that are accounted for.
    pub used: Range<usize>,
    pub binary: bool,
}

impl Plan {
    pub fn new(excerpt: Excerpt<'_>, options: DecodeOptions) -> Self {
        let Excerpt { bytes, ends_cut, earlier, .. } = excerpt;
        let priors = Priors::new(Host::new(options.code_pages), earlier);
        let marked = marked_encoding(bytes).filter(|_| !excerpt.starts_cut);
        // A stream cannot leave UTF-32 or ISO-2022-JP, since nothing in them reads as a line of bytes.
        let is_total = |it: &Encoding| {
            matches!(*it, Encoding::UTF_32LE | Encoding::UTF_32BE | Encoding::ISO_2022_JP)
        };
        let sole = match options.encoding {
            // `utf-16` names both byte orders.
            Some(asked) if asked.is_utf16() => marked.filter(|it| it.is_utf16()).or(Some(asked)),
            Some(asked) => Some(asked),
            None => {
                marked.iter().chain(earlier).copied().find(is_total).or_else(|| iso_2022_jp(bytes))
            }
        };

        let start = if excerpt.starts_cut { cut::first_whole(excerpt, sole, &priors) } else { 0 };
        let mut plan = Self { used: start..bytes.len(), ..Self::default() };
        plan.binary = sole.is_none() && binary::is_binary(bytes, &priors);
        match sole.or(plan.binary.then_some(Encoding::UTF_8)) {
            Some(encoding) => plan.push(start..bytes.len(), encoding),
            None => plan.detect(excerpt, &priors),
        }
        plan.drop_marks(excerpt);
        if ends_cut && let Some(last) = plan.runs.last_mut() {
            last.bytes.end -= cut::unfinished(&bytes[last.bytes.clone()], last.encoding);
            plan.used.end = last.bytes.end;
        }
        plan
    }

    fn detect(&mut self, excerpt: Excerpt<'_>, priors: &Priors) {
        let Excerpt { bytes, ends_cut, earlier, .. } = excerpt;
        let wide = earlier.iter().rev().copied().find(|it| it.is_utf16());
        let mut finder = utf16::Finder::new(bytes, priors, wide, ends_cut);
        let mut lines =
            Lines::new(Chooser::new(priors.clone(), earlier.contains(&Encoding::UTF_8)));
        let mut at = self.used.start;
        while let Some((run, encoding)) = finder.next(at) {
            if at < run.start {
                lines.plan(bytes, at..run.start, false, self);
            }
            at = run.end;
            self.push(run, encoding);
        }
        if at < bytes.len() || self.runs.is_empty() {
            lines.plan(bytes, at..bytes.len(), ends_cut, self);
        }
    }

    fn push(&mut self, bytes: Range<usize>, encoding: Encoding) {
        self.runs.push(Run { bytes, encoding, is_checked: false });
    }

    /// Leaves out the mark at the start of the stream, and that of a UTF-16 file printed midway.
    fn drop_marks(&mut self, excerpt: Excerpt<'_>) {
        for run in &mut self.runs {
            let may_have_one =
                run.encoding.is_utf16() || (excerpt.offset, run.bytes.start) == (0, 0);
            let mark =
                run.encoding.bom().filter(|it| excerpt.bytes[run.bytes.clone()].starts_with(it));
            run.bytes.start += mark.filter(|_| may_have_one).map_or(0, <[u8]>::len);
        }
    }
}

fn marked_encoding(bytes: &[u8]) -> Option<Encoding> {
    let longest_first =
        [Encoding::UTF_32LE, Encoding::UTF_32BE, Encoding::UTF_16LE, Encoding::UTF_16BE];
    longest_first.into_iter().find(|it| it.bom().is_some_and(|bom| bytes.starts_with(bom)))
}

/// ISO-2022-JP is ASCII with escapes that no terminal program writes.
fn iso_2022_jp(bytes: &[u8]) -> Option<Encoding> {
    let ascii =
        &bytes[..encoding_rs::Encoding::ascii_valid_up_to(&bytes[..bytes.len().min(1 << 16)])];
    let shifts = |at: usize| matches!(ascii[at..], [_, b'$', b'B' | b'@', ..]);
    let is_likely = memchr::memchr_iter(0x1b, ascii).any(shifts) && bytes.is_ascii();
    (is_likely && !Encoding::ISO_2022_JP.decode(bytes).1).then_some(Encoding::ISO_2022_JP)
}
