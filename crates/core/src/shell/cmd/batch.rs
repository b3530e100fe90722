//! Writes a command of several lines as a batch file.

use std::fmt::Write;

use winshell_text::Encoding;

/// A batch file, and the variables that it must be run with.
pub struct Batch {
    pub bytes: Vec<u8>,
    pub env: Vec<(String, String)>,
}

impl Batch {
    /// cmd reads a batch file in the console's page, which may lack a character, or be changed by
    /// the script itself. So text beyond ASCII goes into variables, which cmd holds as Unicode and
    /// substitutes before it parses the line.
    pub fn new(text: &str, console: Option<Encoding>) -> Self {
        let mut batch = Self { bytes: b"@echo off\r\n".into(), env: Vec::new() };
        for line in text.lines() {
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

/// The length of the `%` reference with which `text` starts, as cmd's first pass reads it.
pub fn reference_length(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [b'%', b'%' | b'*' | b'~' | b'0'..=b'9', ..] => Some(2),
        [b'%', ..] => {
            text[1..].find(['%', '\n']).map(|n| n + 2).filter(|&n| text[..n].ends_with('%'))
        }
        _ => None,
    }
}

/// Splits a batch line into text and `%` references.
fn pieces(mut line: &str) -> impl Iterator<Item = (&str, bool)> {
    std::iter::from_fn(move || {
        let reference = reference_length(line);
        if reference.is_none() {
            // A lone `%` is dropped. Left in, it would pair up with one of ours.
            line = line.strip_prefix('%').unwrap_or(line);
        }
        let (piece, rest) = line.split_at(reference.or(line.find('%')).unwrap_or(line.len()));
        line = rest;
        (!piece.is_empty()).then_some((piece, reference.is_some()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn batch(text: &str) -> (Vec<u8>, Vec<String>) {
        let batch = Batch::new(text, Encoding::for_page(936));
        let body = batch.bytes.strip_prefix(b"@echo off\r\n").unwrap();
        (body.into(), batch.env.into_iter().map(|(_, value)| value).collect())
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
}
