//! Turns what was written for a terminal into what a reader of that terminal would have seen.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::{memchr, memrchr};
use regex::Regex;

use super::clixml;

/// Complete CSI and OSC sequences, and the character set reset of `tput sgr0`. A VT parser would
/// swallow all the text behind an unfinished one.
static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B)").expect("valid")
});

pub fn tidy(mut text: String) -> String {
    for step in [clixml::to_text, without_escapes] {
        if let Cow::Owned(changed) = step(&text) {
            text = changed;
        }
    }
    last_frames(text)
}

fn without_escapes(text: &str) -> Cow<'_, str> {
    match memchr(0x1b, text.as_bytes()) {
        Some(_) => ESCAPES.replace_all(text, ""),
        None => text.into(),
    }
}

/// Ends lines with LF, and keeps the last frame of a line that was redrawn with CR.
fn last_frames(text: String) -> String {
    if memchr(b'\r', text.as_bytes()).is_none() {
        return text;
    }
    // In place: nearly all Windows output comes here, and fresh megabytes cost more than the work.
    let mut bytes = text.into_bytes();
    let (mut start, mut kept) = (0, 0);
    while start < bytes.len() {
        let end = memchr(b'\n', &bytes[start..]).map_or(bytes.len(), |length| start + length);
        let frame_end =
            end - bytes[start..end].iter().rev().take_while(|&&byte| byte == b'\r').count();
        let frame_start = start + memrchr(b'\r', &bytes[start..frame_end]).map_or(0, |at| at + 1);
        bytes.copy_within(frame_start..frame_end, kept);
        kept += frame_end - frame_start;
        if end < bytes.len() {
            bytes[kept] = b'\n';
            kept += 1;
        }
        start = end + 1;
    }
    bytes.truncate(kept);
    // SAFETY: it was UTF-8, and every piece that was moved is bounded by ASCII.
    unsafe { String::from_utf8_unchecked(bytes) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str, expected: &str) {
        assert_eq!(tidy(text.into()), expected);
    }

    #[test]
    fn line_ends_and_redraws() {
        check("a\r\nb\r\r\n\r\n c \n", "a\nb\n\n c \n");
        check("1%\r50%\r100%\r", "100%");
    }

    #[test]
    fn only_complete_escapes_go() {
        check("\x1b[01;31m\x1b[K红\x1b(B\x1b[m \x1b]8;;url\x1b\\link\x1b]8;;\x07", "红 link");
        check("\x1b]0;unfinished\nkept\0\x07\x1b", "\x1b]0;unfinished\nkept\0\x07\x1b");
    }

    #[test]
    fn any_mix_of_fragments_loses_no_line() {
        let fragments = ["\x1b", "[", "]", "m", "\x07", "\r", "\n", "中", "<Objs ", "</Objs>", "&"];
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..5000 {
            let text: String = (0..20).filter_map(|_| random.choice(fragments)).collect();
            let tidied = tidy(text.clone());
            assert_eq!(tidied.matches('\n').count(), text.matches('\n').count(), "{text:?}");
            assert!(!tidied.contains('\r'), "{text:?}");
        }
    }
}
