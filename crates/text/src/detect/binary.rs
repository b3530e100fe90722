//! Finds the stretches of a stream that are not text.

use std::ops::Range;

use super::priors::Priors;
use super::rank::Reading;
use super::scan;
use crate::Encoding;
use crate::model::{Cost, Scorer, bits, each};

/// How many bytes are judged together. Binary data seldom goes a quarter as far without a control.
const WINDOW: usize = 1024;
/// How far from the nearest control the edge of binary data is sought.
const EDGE: usize = 96;

/// Text has bells, backspaces, escapes and separators, but not these. It has NUL only to end names.
fn is_binary_control(byte: u8) -> bool {
    matches!(byte, 0..=6 | 0x0e..=0x1a)
}

/// The first stretch of binary data that starts in `bytes[part]`. It may end beyond the part.
/// `goes_on` if the bytes before the part were binary.
pub fn find(
    bytes: &[u8],
    part: Range<usize>,
    goes_on: bool,
    priors: &Priors,
) -> Option<Range<usize>> {
    let mut at = part.start;
    loop {
        let first = at + scan::find(&bytes[at..part.end], is_binary_control)?;
        let window = first..part.end.min(first + WINDOW);
        let last = cluster_end(&bytes[..window.end], first, priors);
        let is_continued =
            goes_on && first - part.start < EDGE && !has_message(&bytes[part.start..first], priors);
        if is_continued || is_noise(&bytes[first..last]) {
            let start = if is_continued {
                part.start
            } else {
                part.start + text_before(&bytes[part.start..first], priors)
            };
            let end = cluster_end(bytes, first, priors);
            let end = end - utf16_ending(&bytes[first..end]);
            return Some(start..end + noise_before_text(&bytes[end..], priors));
        }
        at = last;
    }
}

/// Whether there is padding, or a variety of controls, and not just here and there.
fn is_noise(bytes: &[u8]) -> bool {
    let (mut count, mut variety, mut nuls, mut is_padded) = (0, 0_u32, 0, false);
    for &byte in bytes {
        nuls = if byte == 0 { nuls + 1 } else { 0 };
        is_padded |= nuls >= 3;
        if is_binary_control(byte) && nuls != 1 {
            count += 1;
            variety |= 1 << byte;
        }
    }
    let is_varied = variety.count_ones() >= if std::str::from_utf8(bytes).is_ok() { 6 } else { 3 };
    count >= 3 && count * 32 >= bytes.len() && (is_padded || is_varied)
}

/// The end of the last control that follows the one at `first` with no text between.
fn cluster_end(bytes: &[u8], first: usize, priors: &Priors) -> usize {
    let mut end = first + 1;
    while let Some(length) =
        bytes[end..].iter().take(4 * WINDOW).position(|&it| is_binary_control(it))
    {
        // A program's strings are part of it.
        let is_string = || bytes[end - 1] == 0 && bytes[end + length] == 0;
        if length > 8 && !is_string() && has_message(&bytes[end..end + length], priors) {
            break;
        }
        end += length + 1;
    }
    end
}

/// Whether some bytes between controls hold a line that is far likelier text than noise.
fn has_message(bytes: &[u8], priors: &Priors) -> bool {
    let is_clear = |feed: usize| {
        let line = &bytes[feed.saturating_sub(EDGE)..=feed];
        // Its end alone rules out nearly all noise, and quickly.
        line.len() > 8
            && best_start(&line[line.len() - 9..], 3, priors).1 > 0
            && best_start(line, 16, priors).1 >= bits(28)
    };
    memchr::memchr_iter(b'\n', bytes).take(8).any(is_clear)
}

/// How many bits it saves to read `bytes` as text, where noise takes eight for each.
fn saving(bytes: &[u8], priors: &Priors) -> Cost {
    let as_noise = each(bits(8), bytes.len());
    let read = |(encoding, prior)| {
        let mut reading = Reading::new(encoding, prior);
        reading.advance(bytes, bytes.len(), as_noise.min(bits(64) + prior), true);
        // Noise soon costs more than its length allows.
        while reading.at < bytes.len() && reading.total() < each(bits(8), reading.at) + bits(16) {
            reading.advance(bytes, bytes.len().min(reading.at + 4), Cost::MAX, true);
        }
        if reading.at < bytes.len() { 0 } else { as_noise - reading.total() }
    };
    priors.likeliest().take(if bytes.is_ascii() { 1 } else { 8 }).map(read).max().unwrap_or(0)
}

/// Of the first `starts` places in `line`, the one from which text saves the most, and how much.
fn best_start(line: &[u8], starts: usize, priors: &Priors) -> (usize, Cost) {
    let savings = (0..starts.min(line.len())).rev().map(|at| (at, saving(&line[at..], priors)));
    savings.max_by_key(|&(_, saving)| saving).unwrap_or_default()
}

/// How much of `bytes`, which binary data follows, is text.
fn text_before(bytes: &[u8], priors: &Priors) -> usize {
    let line_start = |end: usize| memchr::memrchr(b'\n', &bytes[..end]).map_or(0, |feed| feed + 1);
    let near = bytes.len().saturating_sub(EDGE);
    // The signature of PNG has a line end, and so has noise now and then.
    let mut start = line_start(bytes.len());
    while start > near {
        let line = &bytes[line_start(start - 1).max(start.saturating_sub(EDGE))..start];
        if line.is_ascii()
            || line.len() == EDGE
            || saving(line, priors) > 0 && !line.ends_with(b"\x89PNG\r\n")
        {
            break;
        }
        start -= line.len();
    }
    // Text with no line end after it.
    let from = bytes[..near].iter().rposition(u8::is_ascii).map_or(start, |at| start.max(at + 1));
    let from = from.max(bytes.len().saturating_sub(4 * EDGE));
    let savings = (from..=bytes.len()).map(|end| (saving(&bytes[from..end], priors), end));
    savings.max().filter(|&(saving, _)| saving >= bits(16)).map_or(from, |(_, end)| end)
}

/// How much of `bytes`, which follow the last control of binary data, is more of it.
fn noise_before_text(bytes: &[u8], priors: &Priors) -> usize {
    let mut at = 0;
    for line in bytes[..bytes.len().min(4 * EDGE)].split_inclusive(|&byte| byte == b'\n') {
        let (start, saving) = best_start(&line[..line.len().min(2 * EDGE)], EDGE, priors);
        let is_plain = at > 0 && line.ends_with(b"\n") && line.is_ascii();
        if is_plain || at >= EDGE {
            break;
        }
        if saving >= bits(if line.ends_with(b"\n") && line.len() > 2 { 4 } else { 16 }) {
            // To keep a stray letter is better than to cut one off.
            return at + start
                - line[..start].iter().rev().take_while(|it| it.is_ascii_graphic()).count();
        }
        at += line.len();
    }
    at
}

/// The length of the lines of UTF-16LE at the end of `bytes`, whose NULs pass for binary data.
fn utf16_ending(bytes: &[u8]) -> usize {
    let (mut saving, mut best) = (0, (bits(32), 0));
    let units = bytes.as_rchunks::<2>().1.iter().rev().take_while(|_| bytes.ends_with(b"\n\0"));
    for (index, &unit) in units.enumerate() {
        let Some(c) = char::from_u32(u16::from_le_bytes(unit).into()).filter(|&c| c != '\0') else {
            break;
        };
        let mut scorer = Scorer::new(Encoding::UTF_16LE);
        scorer.push(c);
        saving += bits(16) - scorer.cost();
        best = best.max((saving, 2 * index + 2));
        if saving < best.0 - bits(96) {
            break;
        }
    }
    best.1.min(bytes.len() - 1)
}
