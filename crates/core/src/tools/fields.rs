//! Reads tool arguments and config, which dsh hands over unchecked. What has one meaning is
//! accepted however it is spelled (`timeout_ms` for `timeoutMs`, `"500"`, `CMD`, a quoted path);
//! the rest gets an error that names the field and the fix.

use std::fmt::Display;
use std::time::Duration;

use serde_json::{Map, Value};

use winshell_text::Encoding;

pub const LONGEST_WAIT: Duration = Duration::from_hours(24);
const QUOTED_LIMIT: usize = 60;

#[derive(Debug, thiserror::Error)]
#[error("invalid {field}: {problem}")]
pub struct Invalid {
    pub field: String,
    pub problem: String,
}

impl Invalid {
    pub fn new(field: &str, problem: impl Display) -> Self {
        Self { field: field.to_owned(), problem: problem.to_string() }
    }

    pub fn expected(field: &str, what: impl Display, got: &Value) -> Self {
        let got = match got {
            Value::Array(_) => "a list".into(),
            Value::Object(_) => "an object".into(),
            Value::String(text) if text.len() > QUOTED_LIMIT => "a long string".into(),
            other => other.to_string(),
        };
        Self::new(field, format_args!("expected {what}, got {got}"))
    }
}

pub type Checked<T> = Result<T, Invalid>;

/// The fields of one object, each taken once. `finish` refuses those that nobody asked for.
pub struct Fields {
    rest: Map<String, Value>,
    known: Vec<&'static str>,
}

impl Fields {
    /// `what` names the whole object in an error.
    pub fn new(what: &str, object: Value) -> Checked<Self> {
        let rest = match object {
            Value::Object(rest) => rest,
            Value::Null => Map::new(),
            // Not quoted: a config may hold a password.
            _ => return Err(Invalid::new(what, "expected a well-formed JSON object")),
        };
        Ok(Self { rest, known: Vec::new() })
    }

    /// The field as it was given. Null counts as absent.
    pub fn value(&mut self, name: &'static str) -> Checked<Option<Value>> {
        Ok(self.nullable(name)?.filter(|value| !value.is_null()))
    }

    pub fn nullable(&mut self, name: &'static str) -> Checked<Option<Value>> {
        self.known.push(name);
        let spellings: Vec<_> =
            self.rest.keys().filter(|key| same_word(key, name)).cloned().collect();
        let mut values: Vec<_> = spellings.iter().filter_map(|key| self.rest.remove(key)).collect();
        values.dedup();
        match values.len() {
            0 | 1 => Ok(values.pop()),
            _ => Err(Invalid::new(
                name,
                format_args!("given as both {}; keep one", spellings.join(" and ")),
            )),
        }
    }

    /// A string exactly as it was given.
    pub fn text(&mut self, name: &'static str) -> Checked<Option<String>> {
        match self.value(name)? {
            None => Ok(None),
            Some(Value::String(text)) => Ok(Some(text)),
            Some(other) => Err(Invalid::expected(name, "a string", &other)),
        }
    }

    /// A command as it was given, less a BOM. Blank counts as absent.
    pub fn command(&mut self, name: &'static str) -> Checked<Option<String>> {
        let text = self.text(name)?.map(|text| text.trim_start_matches('\u{feff}').to_owned());
        Ok(text.filter(|text| !text.trim().is_empty()))
    }

    /// A name or path, without spaces or quotes around it. Blank counts as absent.
    pub fn word(&mut self, name: &'static str) -> Checked<Option<String>> {
        self.value(name)?.map_or(Ok(None), |value| word(name, &value))
    }

    pub fn choice<T: Copy>(
        &mut self,
        name: &'static str,
        options: &[T],
        name_of: fn(T) -> &'static str,
    ) -> Checked<Option<T>> {
        let Some(word) = self.word(name)? else { return Ok(None) };
        let bare = word.to_lowercase();
        let bare = bare.trim_end_matches(".exe");
        let found = options.iter().copied().find(|&option| same_word(bare, name_of(option)));
        found.map(Some).ok_or_else(|| {
            let names: Vec<_> = options.iter().copied().map(name_of).collect();
            Invalid::expected(name, format_args!("one of {}", names.join(", ")), &word.into())
        })
    }

    pub fn flag(&mut self, name: &'static str) -> Checked<bool> {
        Ok(self.optional_flag(name)?.unwrap_or(false))
    }

    pub fn optional_flag(&mut self, name: &'static str) -> Checked<Option<bool>> {
        match self.value(name)? {
            None => Ok(None),
            Some(Value::Bool(flag)) => Ok(Some(flag)),
            Some(other) => {
                (other.as_str().and_then(|text| text.trim().to_lowercase().parse().ok()))
                    .map(Some)
                    .ok_or_else(|| Invalid::expected(name, "true or false", &other))
            }
        }
    }

    /// `None` for `auto`.
    pub fn encoding(&mut self, name: &'static str) -> Checked<Option<Encoding>> {
        encoding(name, self.word(name)?)
    }

    /// A number that `convert` accepts; `what` describes those.
    pub fn number<T>(
        &mut self,
        name: &'static str,
        what: impl Display,
        convert: impl Fn(f64) -> Option<T>,
    ) -> Checked<Option<T>> {
        let Some(value) = self.value(name)?.filter(|value| value != "") else { return Ok(None) };
        let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        number.and_then(convert).map(Some).ok_or_else(|| Invalid::expected(name, what, &value))
    }

    /// A positive number of milliseconds.
    pub fn timeout(&mut self, name: &'static str) -> Checked<Option<Duration>> {
        let what =
            format_args!("a positive number of milliseconds, at most {}", LONGEST_WAIT.as_millis());
        self.number(name, what, |millis| duration(millis).filter(|wait| !wait.is_zero()))
    }

    /// Drops a field that models add out of habit and that changes nothing.
    pub fn ignore(&mut self, name: &str) {
        self.rest.remove(name);
    }

    pub fn finish(self) -> Checked<()> {
        let mut unknown = self.rest.iter().filter(|(_, value)| !value.is_null());
        let Some((key, _)) = unknown.next() else { return Ok(()) };
        Err(Invalid::new(
            key,
            format_args!("unknown name; expected one of {}", self.known.join(", ")),
        ))
    }
}

pub fn required<T>(name: &str, what: &str, value: Option<T>) -> Checked<T> {
    value.ok_or_else(|| Invalid::new(name, format_args!("expected {what}, got nothing")))
}

/// `None` for `auto`.
pub fn encoding(name: &str, label: Option<String>) -> Checked<Option<Encoding>> {
    Encoding::parse_choice(&label.unwrap_or_default()).map_err(|error| Invalid::new(name, error))
}

pub fn duration(millis: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(millis.ceil() / 1000.0).ok().filter(|wait| *wait <= LONGEST_WAIT)
}

pub fn word(name: &str, value: &Value) -> Checked<Option<String>> {
    let text = match value {
        Value::String(text) if !text.contains('\0') => text.clone(),
        Value::Number(number) => number.to_string(),
        other => return Err(Invalid::expected(name, "a string without NUL", other)),
    };
    // Explorer's "Copy as path" adds quotes, and its Security tab a direction mark.
    let text =
        text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{202a}'));
    let quotes = [('"', '"'), ('\'', '\''), ('“', '”')];
    let unquoted =
        quotes.iter().find_map(|&(open, close)| text.strip_prefix(open)?.strip_suffix(close));
    Ok(Some(unquoted.unwrap_or(text).to_owned()).filter(|word| !word.trim().is_empty()))
}

fn same_word(one: &str, other: &str) -> bool {
    fn letters(word: &str) -> impl Iterator<Item = char> {
        word.chars().filter(|c| !matches!(c, '_' | '-' | ' ')).map(|c| c.to_ascii_lowercase())
    }
    letters(one).eq(letters(other))
}
