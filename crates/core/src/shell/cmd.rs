//! Carries text to cmd.exe unchanged, although whoever starts it quotes each argument by the C
//! runtime's rules, which cmd does not undo.
//!
//! The text travels in a variable. An outer cmd with delayed expansion on substitutes it after
//! parsing its own line, so none of its characters is interpreted, and starts the inner cmd with
//! exactly `/d /s /c "<text>"`. See Microsoft's reference for `cmd` (`/s`, `/v`).

use std::fmt::Write;

use winshell_text::Encoding;

/// Holds the quoted line for the outer cmd.
pub const LINE_VARIABLE: &str = "WINSHELL_LINE";

/// cmd takes 8,191 characters a line, of which its own path and switches use some.
pub const LINE_LIMIT: usize = 8100;

#[derive(Debug, thiserror::Error)]
#[error(
    "invalid command: expected at most {LINE_LIMIT} characters a line for cmd, got {0}. \
     Split the line, or use shell \"powershell\"."
)]
pub struct TooLong(usize);

/// How cmd must be given a command.
#[derive(Debug, PartialEq)]
pub enum Script {
    /// Behaves as under `cmd /d /s /c`.
    Line(String),
    Batch(Batch),
}

/// A batch file, and the variables that it must be run with.
#[derive(Debug, Default, PartialEq)]
pub struct Batch {
    pub bytes: Vec<u8>,
    pub env: Vec<(String, String)>,
}

impl Script {
    /// `console` is the page in which cmd will read a batch file.
    pub fn new(command: &str, console: Option<Encoding>) -> Result<Self, TooLong> {
        let lines: Vec<&str> = command.trim_matches(['\r', '\n']).lines().collect();
        let longest = lines.iter().map(|line| line.encode_utf16().count()).max().unwrap_or(0);
        match lines[..] {
            _ if longest > LINE_LIMIT => Err(TooLong(longest)),
            [line] => Ok(Self::Line(line.to_owned())),
            _ => Ok(Self::Batch(Batch::new(&lines, console))),
        }
    }
}

/// The argv that runs one line under the cmd at `program`, and the variable that it needs.
pub fn launch(program: &str, line: &str) -> (Vec<String>, (String, String)) {
    let text = format!("!{LINE_VARIABLE}!");
    let argv = [program, "/d", "/v:on", "/c", program, "/d", "/s", "/c", &text];
    (argv.map(String::from).into(), (LINE_VARIABLE.into(), format!("\"{line}\"")))
}

impl Batch {
    /// cmd reads a batch file in the console's page, which may lack a character, or be changed by
    /// the script itself. So text beyond ASCII goes into variables, which cmd holds as Unicode and
    /// substitutes before it parses the line.
    fn new(lines: &[&str], console: Option<Encoding>) -> Self {
        let mut batch = Self { bytes: b"@echo off\r\n".into(), env: Vec::new() };
        for line in lines {
            let is_label = line.trim_start().starts_with(':');
            for (piece, is_reference) in pieces(line) {
                // Labels and the inside of a `%reference%` are read without substitution.
                if is_label || is_reference {
                    let encoded = console.and_then(|page| page.encode(piece));
                    batch.bytes.extend(encoded.as_deref().unwrap_or(piece.as_bytes()));
                } else {
                    batch.push_through_variables(piece);
                }
            }
            batch.bytes.extend(b"\r\n");
        }
        batch
    }

    fn push_through_variables(&mut self, mut text: &str) {
        let mut line = String::new();
        while let Some(start) = text.find(|c: char| !c.is_ascii()) {
            let end = text[start..].find(|c: char| c.is_ascii()).map_or(text.len(), |n| start + n);
            let name = format!("_W{}", self.env.len());
            let _ = write!(line, "{}%{name}%", &text[..start]);
            self.env.push((name, text[start..end].to_owned()));
            text = &text[end..];
        }
        self.bytes.extend(line.bytes().chain(text.bytes()));
    }
}

/// Splits a batch line into text and `%` references, as cmd's first pass does.
fn pieces(mut line: &str) -> impl Iterator<Item = (&str, bool)> {
    std::iter::from_fn(move || {
        let (length, is_reference) = match line.as_bytes() {
            [] => return None,
            [b'%', b'%' | b'*' | b'~' | b'0'..=b'9', ..] => (2, true),
            // A lone `%` is dropped. Left in, it would pair up with one of ours.
            [b'%', ..] if !line[1..].contains('%') => {
                line = &line[1..];
                (line.len(), false)
            }
            [b'%', ..] => (line[1..].find('%')? + 2, true),
            _ => (line.find('%').unwrap_or(line.len()), false),
        };
        let (piece, rest) = line.split_at(length);
        line = rest;
        Some((piece, is_reference))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn batch(command: &str) -> (Vec<u8>, Vec<String>) {
        let Ok(Script::Batch(batch)) = Script::new(command, Encoding::for_page(936)) else {
            panic!("expected a batch file")
        };
        let body = batch.bytes.strip_prefix(b"@echo off\r\n").unwrap();
        (body.into(), batch.env.into_iter().map(|(_, value)| value).collect())
    }

    #[test]
    fn a_final_line_end_does_not_make_a_batch_file() {
        assert_eq!(Script::new("echo hi\r\n", None).unwrap(), Script::Line("echo hi".into()));
    }

    #[test]
    fn text_beyond_ascii_goes_through_variables() {
        let (bytes, values) = batch("echo 中文 %A% 😀\necho %~dp0目录 %%i 50%好");
        assert_eq!(bytes, b"echo %_W0% %A% %_W1%\r\necho %~dp0%_W2% %%i 50%_W3%\r\n");
        assert_eq!(values, ["中文", "😀", "目录", "好"]);
    }

    #[test]
    fn labels_and_names_are_written_in_the_console_page() {
        assert_eq!(batch(":中\necho %中%").0, b":\xD6\xD0\r\necho %\xD6\xD0%\r\n");
    }

    #[test]
    fn a_line_past_the_limit_is_refused() {
        assert!(Script::new(&"x".repeat(LINE_LIMIT), None).is_ok());
        assert!(Script::new(&"😀".repeat(LINE_LIMIT / 2 + 1), None).is_err());
    }
}
