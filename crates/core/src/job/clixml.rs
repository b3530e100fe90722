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

static PARTS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"#< CLIXML\r*\n|<Objs [^<>]*>((?s:.)*?)(</Objs>|\z)").expect("valid")
});
static CODE_UNITS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?:_x[0-9A-Fa-f]{4}_)+").expect("valid"));

pub fn to_text(text: &str) -> Cow<'_, str> {
    // Without the header at the start of a line, it is a document that the command printed.
    let mut headers = memmem::find_iter(text.as_bytes(), HEADER);
    let Some(start) = headers.find(|&at| at == 0 || text[..at].ends_with('\n')) else {
        return text.into();
    };
    let rest = PARTS.replace_all(&text[start..], |part: &Captures| match part.get(1) {
        Some(body) => records(body.as_str()).unwrap_or_else(|| part[0].to_owned()),
        None => String::new(),
    });
    format!("{}{rest}", &text[..start]).into()
}

fn records(xml: &str) -> Option<String> {
    let mut reader = Reader::from_str(xml);
    let position = |reader: &Reader<&[u8]>| usize::try_from(reader.buffer_position()).ok();
    let mut text = String::new();
    loop {
        let start = position(&reader)?;
        match reader.read_event().ok()? {
            Event::Eof => return Some(text),
            Event::Start(element) => {
                let stream = element.try_get_attribute("S").ok()?.map(|stream| stream.value);
                let stream = stream.unwrap_or_default().to_ascii_uppercase();
                let span = reader.read_to_end(element.name()).ok()?;
                let inner = &xml[span.start.try_into().ok()?..span.end.try_into().ok()?];
                text += &record(&stream, inner).unwrap_or(xml[start..position(&reader)?].into());
            }
            // Plain lines from a child process land between the records.
            _ => text += &xml[start..position(&reader)?],
        }
    }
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
        check("<S>cut", "<Objs V=\"1\"><S>cut");
        assert_eq!(to_text("<Objs V=\"1\"><S>a</S></Objs>"), "<Objs V=\"1\"><S>a</S></Objs>");
    }
}
