//! The CLI's output as a screen. It sends only changed cells, so its bytes mean nothing alone.

use std::num::NonZeroU16;

/// The size that we ask for, and the largest seen on real devices. The helper paints no more,
/// whatever size it gets.
pub const COLUMNS: u16 = 160;
pub const ROWS: u16 = 52;
const ESCAPE: u8 = 0x1b;
/// Enough of the latest output to hold the CLI's parting message.
const RECENT: usize = 4096;

/// Answers to the queries that a console and PowerShell wait for.
#[derive(Default)]
struct Answers(Vec<String>);

impl vt100::Callbacks for Answers {
    fn unhandled_csi(
        &mut self,
        screen: &mut vt100::Screen,
        intermediate: Option<u8>,
        _: Option<u8>,
        parameters: &[&[u16]],
        action: char,
    ) {
        let (row, column) = screen.cursor_position();
        match (intermediate, parameters, action) {
            (None, [[6]], 'n') => self.0.push(format!("\x1b[{};{}R", row + 1, column + 1)),
            (None, [] | [[0]], 'c') => self.0.push("\x1b[?1;0c".into()),
            _ => {}
        }
    }
}

pub struct Screen {
    parser: vt100::Parser<Answers>,
    /// Each row as it was last reported.
    rows: Vec<String>,
    recent: Vec<u8>,
}

impl Default for Screen {
    fn default() -> Self {
        let size = |cells| NonZeroU16::new(cells).unwrap_or(NonZeroU16::MIN);
        Self {
            parser: vt100::Parser::new_with_callbacks(
                size(ROWS),
                size(COLUMNS),
                0,
                Answers::default(),
            ),
            rows: vec![String::new(); ROWS.into()],
            recent: Vec::new(),
        }
    }
}

impl Screen {
    /// Returns the rows that `bytes` changed. They may hold several frames, so the screen is read
    /// also before each erasure, and whenever the cursor goes back up.
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<String> {
        self.recent.extend(bytes);
        self.recent.drain(..self.recent.len().saturating_sub(RECENT));
        let mut changed = Vec::new();
        for run in bytes.chunk_by(|_, &next| next != ESCAPE) {
            let (sequence, text) = split_sequence(run);
            if sequence.ends_with(b"J") {
                self.read_rows(&mut changed);
            }
            let (row, _) = self.parser.screen().cursor_position();
            self.parser.process(sequence);
            if self.parser.screen().cursor_position().0 < row {
                self.read_rows(&mut changed);
            }
            self.parser.process(text);
        }
        self.read_rows(&mut changed);
        changed
    }

    fn read_rows(&mut self, changed: &mut Vec<String>) {
        for (known, row) in self.rows.iter_mut().zip(self.parser.screen().rows(0, COLUMNS)) {
            if *known != row {
                known.clone_from(&row);
                changed.push(row);
            }
        }
    }

    /// What must be typed in answer to the terminal's queries.
    pub fn take_answers(&mut self) -> String {
        std::mem::take(&mut self.parser.callbacks_mut().0).concat()
    }

    pub fn text(&self) -> String {
        self.parser.screen().contents()
    }

    /// All rows run together, for finding a mark that wraps at a width that we don't know.
    pub fn unbroken_text(&self) -> String {
        self.rows.iter().map(|row| row.trim_end()).collect()
    }

    pub fn cursor_row(&self) -> &str {
        let (row, _) = self.parser.screen().cursor_position();
        self.rows.get(usize::from(row)).map_or("", |row| row.trim())
    }

    /// The latest output as lines. A message printed over frames, or wiped since, is whole here.
    pub fn recent_text(&self) -> String {
        let mut text = Vec::new();
        for run in self.recent.chunk_by(|_, &next| next != ESCAPE) {
            let (sequence, rest) = split_sequence(run);
            match sequence.last() {
                Some(b'm') | None => {}
                Some(b'C') => text.push(b' '),
                Some(_) => text.push(b'\n'),
            }
            text.extend(rest);
        }
        String::from_utf8_lossy(&text).replace("Error:", "\nError:")
    }
}

/// Parts an escape sequence from the text after it. Only roughly: the parser reads both anyway.
fn split_sequence(run: &[u8]) -> (&[u8], &[u8]) {
    let last = run.iter().position(u8::is_ascii_alphabetic).filter(|_| run[0] == ESCAPE);
    run.split_at(last.map_or(0, |last| last + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changed_cells_make_whole_rows() {
        let mut screen = Screen::default();
        assert_eq!(screen.feed(b"M0002\x1b[1Cdone"), ["M0002 done"]);
        assert_eq!(screen.feed(b"\x1b[1;5H3"), ["M0003 done"]);
    }

    #[test]
    fn frames_that_arrive_together_are_all_read() {
        let rows = Screen::default().feed(b"a\r\nb\x1b[Hc\r\nd\x1b[2J\x1b[He");
        assert_eq!(rows, ["a", "b", "c", "d", "", "", "e"]);
    }

    #[test]
    fn a_cursor_query_is_answered() {
        let mut screen = Screen::default();
        screen.feed(b"ab\x1b[6");
        screen.feed(b"n");
        assert_eq!(screen.take_answers(), "\x1b[1;3R");
    }

    #[test]
    fn a_wiped_message_is_still_recent() {
        let mut screen = Screen::default();
        screen.feed(b"QUJDError: link\x1b[1Cgone\r\n\x1b[H\x1b[2J");
        assert!(screen.recent_text().lines().any(|line| line == "Error: link gone"));
    }
}
