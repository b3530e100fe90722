//! UTF-16 that a program has edited as if it were bytes. Git and the C runtime put a byte 0D before
//! each 0A, and `cat -n` or `grep -n` put a number after it. Either shifts the characters that follow.

use std::ops::Range;

use super::priors::Priors;
use super::utf16::Finder;
use crate::Encoding;
use crate::model::is_common;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    LineEnds,
    LineNumbers,
}

impl Edit {
    /// The line less what the edit added, if it shows the edit.
    fn undo(self, line: &[u8]) -> Option<(&[u8], [&[u8]; 2])> {
        match self {
            Self::LineEnds if !line.ends_with(b"\n") => Some((b"", [line, b""])),
            Self::LineEnds => Some((b"", [line.strip_suffix(b"\r\n")?, b"\n"])),
            Self::LineNumbers => {
                let indent = line.iter().take_while(|&&byte| byte == b' ').count();
                let end =
                    indent + line[indent..].iter().take_while(|it| it.is_ascii_digit()).count();
                let is_number = end > indent && matches!(line.get(end), Some(b'\t' | b':' | b'-'));
                is_number.then(|| (&line[..=end], [&line[end + 1..], b""]))
            }
        }
    }

    /// The UTF-16 that `bytes` were, with any line numbers as part of the text.
    pub fn mend(self, bytes: &[u8], encoding: Encoding) -> Vec<u8> {
        let is_little = encoding == Encoding::UTF_16LE;
        let mut mended = Vec::with_capacity(bytes.len() + 1);
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            let (mut number, [mut body, end]) = self.undo(line).unwrap_or((b"", [line, b""]));
            if mended.is_empty() {
                body = encoding.bom().and_then(|bom| body.strip_prefix(bom)).unwrap_or(body);
            }
            // The second half of a line feed comes after the number.
            if let Some(rest) = body.strip_prefix(b"\0").filter(|_| is_little) {
                mended.extend((mended.len() % 2 == 1).then_some(0));
                body = rest;
                number = if body.is_empty() && end.is_empty() { b"" } else { number };
            }
            let starts_line =
                mended.is_empty() || mended.ends_with(if is_little { b"\n\0" } else { b"\0\n" });
            for &digit in
                number.iter().filter(|_| starts_line && mended.len() % 2 == 0).collect::<Vec<_>>()
            {
                mended.extend(if is_little { [digit, 0] } else { [0, digit] });
            }
            mended.extend(body.iter().chain(end));
        }
        mended.extend((is_little && mended.len() % 2 == 1 && mended.ends_with(b"\n")).then_some(0));
        mended
    }
}

/// The edited lines of UTF-16 that start with the first line of `bytes[from..]` to hold a NUL.
pub fn find(
    bytes: &[u8],
    from: usize,
    ends_cut: bool,
    priors: &Priors,
) -> Option<(Range<usize>, Encoding, Edit)> {
    let nul = from + memchr::memchr(0, &bytes[from..])?;
    let line_start =
        |at: usize| memchr::memrchr(b'\n', &bytes[from..at]).map_or(from, |feed| from + feed + 1);
    [Edit::LineNumbers, Edit::LineEnds].into_iter().find_map(|edit| {
        let mut start = line_start(nul);
        // A first line with no ASCII has its first NUL after its line feed.
        for _ in 0..4 {
            let before = line_start(start.saturating_sub(1).max(from));
            let Some((_, [body, _])) = edit.undo(&bytes[before..start]).filter(|_| before < start)
            else {
                break;
            };
            let is_marked = body.starts_with(b"\xff\xfe") || body.starts_with(b"\xfe\xff");
            let is_first_half =
                edit == Edit::LineEnds && start == nul && std::str::from_utf8(body).is_err();
            if !is_marked && !is_first_half {
                break;
            }
            start = before;
        }
        let end = start + extent(&bytes[start..], edit, ends_cut)?;
        let sample = &bytes[start..end.min(start + 1024)];
        let is_utf16 = |&encoding: &Encoding| {
            let mended = edit.mend(sample, encoding);
            let found = Finder::new(&mended, priors, None, true).next(0);
            found.is_some_and(|(run, it)| {
                it == encoding && run.start == 0 && run.end + 1 >= mended.len()
            })
        };
        let encoding = [Encoding::UTF_16LE, Encoding::UTF_16BE].into_iter().find(is_utf16)?;
        Some((start..end, encoding, edit))
    })
}

/// The length of the leading lines that show `edit` and may be UTF-16, if a line end is among them.
fn extent(bytes: &[u8], edit: Edit, ends_cut: bool) -> Option<usize> {
    let (mut at, mut end, mut has_line_end) = (0, 0, false);
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        let Some((number, [body, _])) = edit.undo(line) else { break };
        let is_whole = line.ends_with(b"\n");
        let is_plain =
            |text: &[u8]| !text.contains(&0) && text.len() > 3 && std::str::from_utf8(text).is_ok();
        let starts_with_nul = at > 0 && body.first() == Some(&0);
        has_line_end |=
            starts_with_nul || is_whole && (body.ends_with(b"\0") || body.ends_with(b"\0\n"));
        if starts_with_nul
            && (body.len() == 1 && !is_whole
                || is_plain(&body[1..])
                    && body[1..].is_ascii()
                    && !bytes[at + line.len()..].starts_with(b"\0"))
        {
            end = at + number.len() + 1;
            break;
        }
        if !is_whole && ends_cut {
            end = if starts_with_nul { at } else { end };
            break;
        }
        at += line.len();
        if body.contains(&0) || !is_whole && !is_plain(body) {
            end = at;
        } else if at - end > 256 {
            break;
        }
    }
    (has_line_end && end > 0).then_some(end)
}

/// Whether a run that reads without error still shows that its characters are shifted.
pub fn is_shifted(run: &[u8], encoding: Encoding) -> bool {
    let is_interleaved = |ten: &[u8]| {
        let units = ten.as_chunks::<2>().0;
        units.iter().all(|unit| unit[0] == 0 && matches!(unit[1], b'\r' | b' '..=b'~'))
            && units[0] != units[1]
    };
    let has_letters = |bytes: &[u8], step| {
        bytes.windows(10).step_by(step).any(|ten| ten[0] == 0 && is_interleaved(ten))
    };
    // Something came between the halves of a line feed after ASCII.
    let is_split_feed = |feed: usize| match run[feed.saturating_sub(2)..] {
        [b' '..=b'~', 0, b'\n', high @ b' '..=b'~', ..] if feed.is_multiple_of(2) => {
            let c = char::from_u32(u32::from(high) << 8 | 0x0a).unwrap_or_default();
            high == b' '
                || ![Encoding::GBK, Encoding::CP950, Encoding::CP932]
                    .iter()
                    .any(|&it| is_common(c, it))
        }
        _ => false,
    };
    let mut line_ends = memchr::memmem::find_iter(run, b"\r\0\n");
    match encoding {
        Encoding::UTF_16LE => {
            line_ends.any(|at| at % 2 == 1 || run.get(at + 3).is_some_and(|&it| it != 0))
                || has_letters(run, 2)
                || memchr::memchr_iter(b'\n', run).any(is_split_feed)
        }
        Encoding::UTF_16BE => {
            line_ends.any(|at| at % 2 == 0) || has_letters(run.get(1..).unwrap_or(run), 2)
        }
        _ => line_ends.next().is_some() || has_letters(run, 1),
    }
}
