//! Plain signs that text was misread or destroyed.

use super::{RepairOptions, repair};

/// Two U+FFFD in UTF-8, read as GBK.
const MANGLED_REPLACEMENTS: &str = "锟斤拷";

pub fn has_mangled_replacements(text: &str) -> bool {
    text.contains(MANGLED_REPLACEMENTS)
}

/// How many characters of `text` stand for lost ones.
pub fn lost(text: &str) -> usize {
    let count = |mark: &str| memchr::memmem::find_iter(text.as_bytes(), mark).count();
    let has = |byte| memchr::memchr(byte, text.as_bytes()).is_some();
    let replaced = if has(0xbd) { count("\u{fffd}") } else { 0 };
    let mangled = if has(0x9f) { 2 * count(MANGLED_REPLACEMENTS) } else { 0 };
    replaced + mangled + if has(b'?') { text.lines().map(question_marks).sum() } else { 0 }
}

/// The question marks of a line that a page without its characters has turned into little else.
fn question_marks(line: &str) -> usize {
    let is_destroyed =
        |word: &str| word.starts_with("????") || word.contains("\\???") || word.contains("/???");
    if !line.split_whitespace().any(is_destroyed) {
        return 0;
    }
    let marks = line.matches('?').count();
    if marks * 3 >= line.chars().filter(|c| !c.is_whitespace()).count() { marks } else { 0 }
}

/// Whether a line has more C1 controls than any sound text does.
pub fn is_surely_garbled(line: &str) -> bool {
    line.chars().filter(|&c| ('\u{80}'..'\u{a0}').contains(&c)).count() >= 3
}

/// Whether text that was read as lossy UTF-8 shows signs of another encoding. Past a scan for
/// U+FFFD, it looks at a few lines near the start and the end.
pub fn looks_misdecoded(text: &str) -> bool {
    const REACH: usize = 16 * 1024;
    const LINES: usize = 16;
    const LINE_LENGTH: usize = 512;
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return true;
    }
    let head = &text[..text.floor_char_boundary(REACH)];
    let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(REACH)).max(head.len())..];
    let is_misdecoded = |part: &str| {
        let is_plain = |line: &&str| {
            line.bytes().all(|byte| matches!(byte, b'\t'..=b'\r' | 0x1b | b' '..0x7f))
        };
        let lines = part.split_inclusive('\n').filter(|line| !is_plain(line)).take(LINES);
        let sample: String =
            lines.map(|line| &line[..line.floor_char_boundary(LINE_LENGTH)]).collect();
        repair(&sample, RepairOptions::default()).changed
    };
    is_misdecoded(head) || is_misdecoded(tail)
}
