//! Plain signs that text was misread or destroyed.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{RepairOptions, repair};
use crate::{CodePages, Encoding, Garbling};

/// How much of a long text is looked at for mojibake.
const REACH: usize = 16 * 1024;

/// U+FFFD in UTF-8 as each page reads it, with how many of them that is: `ï¿½`, and `锟斤拷` for two.
static MANGLED: LazyLock<Vec<(String, usize)>> = LazyLock::new(|| {
    let mangle = |&page: &Encoding| {
        let count = 1 + usize::from(page.is_double_byte());
        let (text, lossy) = page.decode("\u{fffd}".repeat(count).as_bytes());
        // Three letters may be a word.
        let is_word = count == 1 && text.chars().all(|c| c.is_alphabetic() && !c.is_uppercase());
        (!lossy && !is_word).then_some((text, count))
    };
    let pages = Encoding::ALL.iter().filter(|it| it.is_page() && **it != Encoding::JOHAB);
    let mut marks: Vec<_> = pages.filter_map(mangle).collect();
    // Page 932 has no character for the first two bytes, which Windows reads as this dot.
    marks.push(("・ｽ".to_owned(), 1));
    marks.sort();
    marks.dedup();
    marks
});

/// How many U+FFFD were themselves misread in `text`.
pub fn mangled_replacements(text: &str) -> usize {
    static MARKS: LazyLock<Option<AhoCorasick>> =
        LazyLock::new(|| AhoCorasick::new(MANGLED.iter().map(|it| &it.0)).ok());
    let found = MARKS.iter().filter(|_| !text.is_ascii()).flat_map(|marks| marks.find_iter(text));
    found.map(|mark| MANGLED[mark.pattern().as_usize()].1).sum()
}

/// How many characters of `text` stand for lost ones.
pub fn lost(text: &str) -> usize {
    let count = |mark: &str| memchr::memmem::find_iter(text.as_bytes(), mark).count();
    let has = |byte| memchr::memchr(byte, text.as_bytes()).is_some();
    let replaced = if has(0xbd) { count("\u{fffd}") } else { 0 };
    replaced
        + mangled_replacements(text)
        + if has(b'?') { text.lines().map(question_marks).sum() } else { 0 }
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
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return true;
    }
    let head = &text[..text.floor_char_boundary(REACH)];
    let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(REACH)).max(head.len())..];
    let is_misdecoded = |part| repair(&sample(part), RepairOptions::default()).changed;
    is_misdecoded(head) || is_misdecoded(tail)
}

/// Whether the start of some decoded text is itself garbled, and how.
pub fn garbling(text: &str, code_pages: Option<CodePages>) -> Option<Garbling> {
    let options = RepairOptions { code_pages, ..RepairOptions::default() };
    let repaired = repair(&sample(&text[..text.floor_char_boundary(REACH)]), options);
    let misread = repaired.steps.first().map(|&step| Garbling::Misread(step));
    misread.or_else(|| (mangled_replacements(&repaired.text) > 0).then_some(Garbling::Replaced))
}

/// The first few lines that could be garbled.
fn sample(text: &str) -> String {
    const LINES: usize = 16;
    const LINE_LENGTH: usize = 512;
    let is_plain =
        |line: &&str| line.bytes().all(|byte| matches!(byte, b'\t'..=b'\r' | 0x1b | b' '..0x7f));
    let lines = text.split_inclusive('\n').filter(|line| !is_plain(line)).take(LINES);
    lines.map(|line| &line[..line.floor_char_boundary(LINE_LENGTH)]).collect()
}
