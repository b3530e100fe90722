//! Takes out what was written only for a terminal: escapes, and the frames of a progress bar.
//! Text that a terminal would have overwritten stays, unless it was redrawn.

use std::sync::LazyLock;

use memchr::memchr3;
use regex::Regex;

use super::clixml::Clixml;

/// A longer frame is no progress bar, and a longer escape is not one. This bounds what is held.
const LONGEST: usize = 4096;

/// Tidies a stream in bounded memory. The text is the same however it is chunked.
#[derive(Debug, Default)]
pub struct Tidy {
    clixml: Clixml,
    /// The start of an escape, whose end is still to come.
    escape: String,
    line: Line,
}

impl Tidy {
    /// Appends to `out` all that later text cannot change; with `last`, everything.
    pub fn push(&mut self, text: &str, last: bool, out: &mut String) {
        let text = self.clixml.push(text, last);
        if self.escape.is_empty() {
            self.scan(&text, last, out);
        } else {
            let joined = std::mem::take(&mut self.escape) + &text;
            self.scan(&joined, last, out);
        }
        if last {
            self.line.end("", out);
        }
    }

    /// Shows the unfinished line, such as a prompt. If it is redrawn later, that is a new line.
    pub fn flush(&mut self, out: &mut String) {
        self.line.show(out);
    }

    fn scan(&mut self, mut text: &str, last: bool, out: &mut String) {
        while let Some(at) = memchr3(b'\n', b'\r', 0x1b, text.as_bytes()) {
            let (plain, rest) = text.split_at(at);
            let length = match rest.as_bytes() {
                [b'\n', ..] | [b'\r', b'\n', ..] => {
                    self.line.end(plain, out);
                    out.push('\n');
                    1 + usize::from(rest.starts_with('\r'))
                }
                [b'\r', ..] => {
                    self.line.write(plain, out);
                    self.line.carriage_return(out);
                    1
                }
                bytes => {
                    self.line.write(plain, out);
                    match Escape::at(bytes) {
                        Escape::Whole(length) => {
                            self.line.is_erased |=
                                rest[..length].ends_with('K') && self.line.returns > 0;
                            length
                        }
                        Escape::Unfinished if !last => return self.escape.push_str(rest),
                        _ => {
                            self.line.write("\x1b", out);
                            1
                        }
                    }
                }
            };
            text = &rest[length..];
        }
        self.line.write(text, out);
    }
}

/// CSI and OSC sequences, and the character set reset of `tput sgr0`. A VT parser would swallow all
/// the text behind an unfinished one.
enum Escape {
    Whole(usize),
    Unfinished,
    Malformed,
}

impl Escape {
    fn at(text: &[u8]) -> Self {
        let bytes = &text[..text.len().min(LONGEST)];
        let body =
            |is_part: fn(&u8) -> bool| 2 + bytes[2..].iter().take_while(|it| is_part(it)).count();
        let end = match bytes.get(1) {
            Some(b'[') => body(|byte| (b' '..=b'?').contains(byte)),
            Some(b']') => body(|byte| !b"\x07\x1b\r\n".contains(byte)),
            Some(b'(') => 2,
            Some(_) => return Self::Malformed,
            None => return Self::Unfinished,
        };
        match (bytes[1], &bytes[end..]) {
            (b'[', [b'@'..=b'~', ..]) | (b']', [0x07, ..]) | (b'(', [b'B', ..]) => {
                Self::Whole(end + 1)
            }
            (b']', [0x1b, b'\\', ..]) => Self::Whole(end + 2),
            (_, []) | (b']', [0x1b]) if bytes.len() < LONGEST => Self::Unfinished,
            _ => Self::Malformed,
        }
    }
}

/// What has come since the last line feed. Each carriage return ends a frame.
#[derive(Debug, Default)]
struct Line {
    /// The frame before `current`, which that may redraw.
    previous: Frame,
    current: Frame,
    /// How many carriage returns came since the last text.
    returns: usize,
    /// The line began with a carriage return, as only one that is to be redrawn does.
    is_live: bool,
    /// The program has asked to clear the line.
    is_erased: bool,
}

#[derive(Debug, Default)]
struct Frame {
    text: String,
    /// How much of the text is written out.
    shown: usize,
    /// It is too long to be progress, so `text` keeps only what is not written out.
    is_long: bool,
}

impl Frame {
    fn is_empty(&self) -> bool {
        self.text.is_empty() && !self.is_long
    }

    fn show(&mut self, out: &mut String) {
        out.push_str(&self.text[self.shown..]);
        self.shown = self.text.len();
    }
}

impl Line {
    fn write(&mut self, text: &str, out: &mut String) {
        if text.is_empty() {
            return;
        }
        let returns = std::mem::take(&mut self.returns);
        if returns > 1 && !self.is_live && !Progress::of(&self.previous.text).has_gauge {
            // Blank rows.
            self.keep_previous(out);
            out.extend(std::iter::repeat_n('\n', returns - 1));
        }
        if self.current.is_long || self.current.text.len() + text.len() > LONGEST {
            self.keep_previous(out);
            self.current.show(out);
            out.push_str(text);
            self.current = Frame { is_long: true, ..Frame::default() };
        } else {
            self.current.text.push_str(text);
        }
    }

    fn carriage_return(&mut self, out: &mut String) {
        self.is_live |= self.previous.is_empty() && self.current.is_empty();
        if !self.current.is_empty() {
            self.replace_previous(out);
        }
        self.returns += 1;
    }

    /// Makes the current frame the previous one. Spaces only wipe it.
    fn replace_previous(&mut self, out: &mut String) {
        let current = std::mem::take(&mut self.current);
        let is_blank = !current.is_long && current.text.trim().is_empty();
        if is_blank && current.shown == 0 && !self.previous.is_empty() {
            self.is_erased = true;
            return;
        }
        self.settle_previous(&current.text, out);
        self.previous = current;
    }

    fn settle_previous(&mut self, next: &str, out: &mut String) {
        let Frame { text, shown, is_long } = &self.previous;
        if *shown == 0 && !is_long && self.is_redrawn(text, next) {
            self.previous = Frame::default();
        }
        self.keep_previous(out);
        self.is_erased = false;
    }

    fn keep_previous(&mut self, out: &mut String) {
        if !self.previous.is_empty() {
            std::mem::take(&mut self.previous).show(out);
            out.push('\n');
        }
    }

    /// Ends the line with `text`.
    fn end(&mut self, text: &str, out: &mut String) {
        if self.previous.is_empty() && self.current.is_empty() {
            out.push_str(text);
        } else {
            self.write(text, out);
            if !self.current.is_empty() {
                self.replace_previous(out);
            }
            std::mem::take(&mut self.previous).show(out);
        }
        (self.returns, self.is_live, self.is_erased) = (0, false, false);
    }

    fn show(&mut self, out: &mut String) {
        if self.current.is_empty() {
            return self.previous.show(out);
        }
        self.settle_previous(&self.current.text.clone(), out);
        self.current.show(out);
    }

    fn is_redrawn(&self, old: &str, new: &str) -> bool {
        if old.trim_matches(|c: char| c.is_whitespace() || is_drawing(c)).is_empty() {
            return old.trim().chars().count() <= 1 || self.is_live || self.is_erased;
        }
        let (old, new) = (Progress::of(old), Progress::of(new));
        let is_same_task = old.label == new.label;
        if !old.has_gauge {
            let is_animated = self.is_live || self.is_erased || old.is_ongoing;
            is_animated && is_same_task && !old.label.is_empty()
        } else if old.label.is_empty() {
            self.is_erased || self.is_live || new.has_gauge
        } else {
            self.is_erased || is_same_task || !new.has_gauge && new.label.starts_with(&old.label)
        }
    }
}

/// A character of a spinner or a bar.
fn is_drawing(c: char) -> bool {
    matches!(c, '-' | '\\' | '|' | '/' | '#' | '=' | '>' | '.' | '▀'..='◿' | '━' | '\u{2800}'..='\u{28ff}')
}

/// A frame, seen as a report of progress.
struct Progress {
    /// It shows how far the work is.
    has_gauge: bool,
    /// The letters before the gauge, or else the word after it. With no gauge, all its letters.
    label: String,
    /// It says that work is going on, as `Loading…` does.
    is_ongoing: bool,
}

impl Progress {
    fn of(frame: &str) -> Self {
        static GAUGE: LazyLock<Regex> = LazyLock::new(|| {
            let number = r"[0-9]+(?:[.,][0-9]+)?";
            let size = format!("{number} ?(?:[kKMGT]i?)?B");
            let kinds = [
                &format!("{number} ?%"),
                &format!("{size} ?/ ?{size}"),
                &format!("{number} ?[A-Za-z]{{1,5}}/s"),
                r"(?:^|[^0-9A-Za-z/])[0-9]+(?: ?/ ?| of )[0-9]+(?:$|[^0-9/])",
                r"[\u{2580}-\u{259f}━\u{2800}-\u{28ff}◐-◓]|\[[#=>. -]{4,}\]|^ *[-\\|/] .*ing| [\\|/-] *$",
            ];
            Regex::new(&kinds.join("|")).expect("valid")
        });
        /// The separator of a table's cells, which is not the one of `1,234` or `a, b`.
        static CELLS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\t|[^0-9][,;]\S|\S[,;][^0-9\s]|[0-9]{4}[,;][0-9]|;[0-9]").expect("valid")
        });
        static ONGOING: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?:\.\.\.|…) *[0-9]* *$|^[A-Z][a-z]{3,}ing\.*$|^正在").expect("valid")
        });

        let letters = |text: &str| text.chars().filter(|c| c.is_alphabetic()).collect::<String>();
        let is_row = CELLS.is_match(frame);
        let Some(gauge) = GAUGE.find(frame).filter(|_| !is_row) else {
            let is_ongoing = !is_row && ONGOING.is_match(frame);
            return Self { has_gauge: false, label: letters(frame), is_ongoing };
        };
        // Units change as the numbers grow.
        let words = |text| str::split_whitespace(text).map(letters).filter(|word| !is_unit(word));
        let mut label: String = words(&frame[..gauge.start()]).collect();
        if label.is_empty() {
            label.extend(words(&frame[gauge.start()..]).next());
        }
        Self { has_gauge: true, label, is_ongoing: true }
    }
}

fn is_unit(word: &str) -> bool {
    let rest = word.trim_start_matches(['k', 'K', 'M', 'G', 'T']);
    matches!(rest.trim_start_matches('i'), "" | "B" | "Bs" | "s" | "ts" | "tss" | "of")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tidy(text: &str) -> String {
        let mut tidied = String::new();
        Tidy::default().push(text, true, &mut tidied);
        tidied
    }

    fn in_chunks(text: &str, random: &mut fastrand::Rng) -> String {
        let (mut tidy, mut out, mut rest) = (Tidy::default(), String::new(), text);
        while !rest.is_empty() {
            let (chunk, after) = rest.split_at(rest.ceil_char_boundary(random.usize(1..9)));
            tidy.push(chunk, false, &mut out);
            rest = after;
        }
        tidy.push("", true, &mut out);
        out
    }

    #[track_caller]
    fn check(text: &str, expected: &str) {
        assert_eq!(tidy(text), expected);
        assert_eq!(in_chunks(text, &mut fastrand::Rng::with_seed(1)), expected);
    }

    #[test]
    fn line_ends() {
        check("a\r\nb\r\r\n\r\n c \n", "a\nb\n\n c \n");
    }

    #[test]
    fn progress_folds() {
        check("1%\r50%\r100%\r", "100%");
        check("\r  - \r  \\ \r  | \r  ██░░ 50%\r  ████ 100%\r\nDone\r\n", "  ████ 100%\nDone\n");
        check(
            "Receiving: 10% (1/10)\rReceiving: 100% (10/10), 1 MiB, done.\n",
            "Receiving: 100% (10/10), 1 MiB, done.\n",
        );
        check("  512 KB / 2.0 MB\r  1.5 MB / 2.0 MB\r", "  1.5 MB / 2.0 MB");
        check("\rProcessed 1 files\rProcessed 2 files\n", "Processed 2 files\n");
        check("Building [==> ] 3/10: a\r\x1b[K   Compiling b\n", "   Compiling b\n");
        check("Copying 5%\r          \rDone\n", "Done\n");
        check("⠋ Installing\r⠙ Installing\r", "⠙ Installing");
        check("下载中 10%\r下载中 20%\r", "下载中 20%");
    }

    #[test]
    fn what_is_not_redrawn_stays() {
        for text in [
            "name,qty\rapple,1\rpear,22",
            "row 1\rrow 2\r\rrow 3",
            "same\rsame",
            "1\r2\r3",
            "2020,10%\r2021,20%",
            "10% apples\r20% pears",
            "01/02/2026 paid\r01/03/2026 paid",
            "Downloading 10%\rERROR: disk full\rDownloading 11%",
        ] {
            check(text, &text.replace('\r', "\n"));
        }
    }

    #[test]
    fn only_complete_escapes_go() {
        check("\x1b[01;31m\x1b[K红\x1b(B\x1b[m \x1b]8;;url\x1b\\link\x1b]8;;\x07", "红 link");
        check("\x1b]0;unfinished\nkept\0\x07\x1b", "\x1b]0;unfinished\nkept\0\x07\x1b");
    }

    #[test]
    fn a_prompt_shows_at_once_and_only_once() {
        let (mut tidy, mut out) = (Tidy::default(), String::new());
        for (text, shown) in
            [("Name? ", "Name? "), ("Li\r", "Li"), ("\n5%\r", "\n5%"), ("9%\r", "\n9%")]
        {
            tidy.push(text, false, &mut out);
            tidy.flush(&mut out);
            assert_eq!(std::mem::take(&mut out), shown);
        }
    }

    #[test]
    fn any_mix_of_fragments_keeps_every_message_however_it_is_chunked() {
        let long = "x".repeat(LONGEST - 9);
        let fragments = [
            "\r",
            "\r",
            "\n",
            "\r\n",
            "\x1b[31m",
            "\x1b[K",
            "\x1b]0;title\x07",
            "\x1b\x1b ",
            "\r50%\r",
            "   ",
            "中",
            &long,
            "<Objs >",
            "</Objs>",
            "&",
            "\n#< CLIXML\r\n",
            "<S>a</S>",
        ];
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let (mut text, mut messages) = (String::new(), Vec::new());
            for letter in 'α'..'π' {
                text += fragments[random.usize(..fragments.len())];
                if random.bool() {
                    text.push(letter);
                    messages.push(letter);
                }
            }
            let tidied = tidy(&text);
            assert!(tidied.chars().filter(|c| ('α'..'π').contains(c)).eq(messages), "{text:?}");
            assert!(!tidied.contains('\r') && !tidied.contains("[31m"), "{text:?}");
            assert_eq!(in_chunks(&text, &mut random), tidied, "{text:?}");
        }
    }
}
