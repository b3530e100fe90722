//! PowerShell serialises its streams as CLIXML when it takes its caller for another PowerShell.
//! This gives back the text. Whatever doesn't parse stays as it is.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem;
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;
use regex::{Captures, Regex};

const HEADER: &str = "#< CLIXML";
/// A longer record stays as it is. This bounds what is held.
const LONGEST_RECORD: usize = 1 << 20;
const LONGEST_TAG: usize = 256;

/// What is not plain text after the header: its repeats, the envelope, and the start of a record.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let records = "S|Obj|Ref|B|C|D|Db|Sg|DT|TS|G|By|SB|[IU](?:16|32|64)|URI|Version";
    Regex::new(&format!(
        r"#< CLIXML\r{{0,2}}\n|<Objs [^<>\n]{{0,200}}>|</Objs>|(<(?:{records})[ >])"
    ))
    .expect("valid")
});
static CODE_UNITS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?:_x[0-9A-Fa-f]{4}_)+").expect("valid"));

#[derive(Debug, Default, PartialEq, Eq)]
enum State {
    /// Without the header at the start of a line, CLIXML is a document that the command printed.
    #[default]
    Plain,
    Announced,
    InEnvelope,
}

/// Reads a stream that may turn into CLIXML.
#[derive(Debug, Default)]
pub struct Clixml {
    state: State,
    /// The start of a header, a tag or a record.
    held: String,
    is_within_line: bool,
}

impl Clixml {
    /// The text of all that later text cannot change; with `last`, of everything.
    pub fn push<'a>(&mut self, text: &'a str, last: bool) -> Cow<'a, str> {
        if self.state == State::Plain && self.held.is_empty() && self.header(text, last).is_none() {
            self.note_line(text);
            return text.into();
        }
        let all = std::mem::take(&mut self.held) + text;
        let (mut out, mut rest) = (String::new(), &all[..]);
        while let Some(length) = self.step(rest, last, &mut out) {
            self.note_line(&rest[..length]);
            rest = &rest[length..];
        }
        self.held = rest.into();
        out.into()
    }

    fn note_line(&mut self, text: &str) {
        self.is_within_line = text.bytes().last().map_or(self.is_within_line, |it| it != b'\n');
    }

    /// Where a line starts with the header, or with as much of it as has come.
    fn header(&self, text: &str, last: bool) -> Option<usize> {
        let unfinished =
            (1..HEADER.len()).filter(|&length| !last && text.ends_with(&HEADER[..length]));
        memmem::find_iter(text.as_bytes(), HEADER)
            .chain(unfinished.map(|length| text.len() - length))
            .find(|&at| if at == 0 { !self.is_within_line } else { text[..at].ends_with('\n') })
    }

    /// Reads the start of `text` and gives its length, unless that must wait.
    fn step(&mut self, text: &str, last: bool, out: &mut String) -> Option<usize> {
        let mut copy = |length: usize| {
            out.push_str(&text[..length]);
            (length > 0).then_some(length)
        };
        if self.state == State::Plain {
            let start = self.header(text, last).unwrap_or(text.len());
            if start > 0 || !text.starts_with(HEADER) {
                return copy(start);
            }
            self.state = State::Announced;
        }
        // Plain lines from a child process land between the records.
        let Some(markup) = MARKUP.captures(text) else {
            let near_end = text.ceil_char_boundary(text.len().saturating_sub(LONGEST_TAG));
            let is_open = |&at: &usize| !last && !text[at..].contains(['\n', '>']);
            let mut starts =
                text[near_end..].match_indices(['#', '<']).map(|(at, _)| near_end + at);
            return copy(starts.find(is_open).unwrap_or(text.len()));
        };
        let found = markup.get_match();
        if found.start() > 0 {
            return copy(found.start());
        }
        match (markup.get(1), found.as_str()) {
            (Some(_), _) if self.state == State::Announced => return copy(found.end()),
            (Some(_), _) => return self.step_over_record(text, last, out),
            (None, "</Objs>") => self.state = State::Announced,
            (None, tag) if tag.starts_with('<') => self.state = State::InEnvelope,
            _ => {}
        }
        Some(found.end())
    }

    fn step_over_record(&mut self, text: &str, last: bool, out: &mut String) -> Option<usize> {
        if let Some((length, value)) = element(&text[..text.floor_char_boundary(LONGEST_RECORD)]) {
            out.push_str(value.as_deref().unwrap_or(&text[..length]));
            return Some(length);
        }
        (last || text.len() >= LONGEST_RECORD).then(|| {
            self.state = State::Plain;
            0
        })
    }
}

/// The length of the element that `xml` starts with, and its text if it has one.
fn element(xml: &str) -> Option<(usize, Option<String>)> {
    let mut reader = Reader::from_str(xml);
    let value = match reader.read_event().ok()? {
        Event::Start(element) => {
            let stream = element.try_get_attribute("S").ok()?.map(|stream| stream.value);
            let span = reader.read_to_end(element.name()).ok()?;
            let inner = &xml[span.start.try_into().ok()?..span.end.try_into().ok()?];
            record(&stream.unwrap_or_default().to_ascii_uppercase(), inner)
        }
        _ => None,
    };
    Some((reader.buffer_position().try_into().ok()?, value))
}

fn record(stream: &str, inner: &str) -> Option<String> {
    if stream == "PROGRESS" {
        return Some(String::new());
    }
    let value = match inner.split_once("<ToString>") {
        Some((_, rest)) => rest.split_once("</ToString>")?.0,
        None if inner.contains('<') => return None,
        None => inner,
    };
    let value = unescape(value).ok()?;
    let value = CODE_UNITS.replace_all(&value, |run: &Captures| {
        let digits = run[0].split(['_', 'x']);
        let units: Vec<u16> = digits.filter_map(|hex| u16::from_str_radix(hex, 16).ok()).collect();
        String::from_utf16_lossy(&units)
    });
    Some(match stream {
        // Error strings bring their own line ends.
        "ERROR" if !inner.contains('<') => value.into(),
        "WARNING" | "VERBOSE" | "DEBUG" => format!("{stream}: {value}\n"),
        _ => format!("{value}\n"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The same a character at a time as in one piece.
    fn to_text(text: &str) -> String {
        let mut clixml = Clixml::default();
        let mut pieces: String =
            text.chars().map(|c| clixml.push(&c.to_string(), false).into_owned()).collect();
        pieces += &clixml.push("", true);
        assert_eq!(Clixml::default().push(text, true), pieces);
        pieces
    }

    fn check(body: &str, expected: &str) {
        assert_eq!(to_text(&format!("#< CLIXML\r\n<Objs V=\"1\">{body}")), expected);
    }

    #[test]
    fn streams_read_as_on_a_console() {
        check(r#"<S S="warning">a &amp; b</S><S>out</S></Objs>"#, "WARNING: a & b\nout\n");
        check(r#"<Obj S="information"><ToString>hi</ToString><Obj/></Obj></Objs>"#, "hi\n");
    }

    #[test]
    fn plain_lines_between_records_survive() {
        check("<S S=\"Error\">a_x000A_</S>plain\n<S S=\"Error\">b</S></Objs>", "a\nplain\nb");
    }

    #[test]
    fn a_stream_cut_between_records_is_read() {
        check(r#"<S S="Error">a</S>"#, "a");
    }

    #[test]
    fn what_has_no_text_form_stays() {
        check("<Obj><MS>1</MS></Obj></Objs>", "<Obj><MS>1</MS></Obj>");
        check("<S>cut", "<S>cut");
        assert_eq!(to_text("<Objs V=\"1\"><S>a</S></Objs>"), "<Objs V=\"1\"><S>a</S></Objs>");
    }
}
