//! The argument of `scripts/cmd.ps1`: a cmd command, carried as local ones are.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Error;
use crate::shell::cmd::Script;
use winshell_text::{CodePages, Encoding};

pub fn argument(
    command: &str,
    keeps_state: bool,
    pages: Option<CodePages>,
) -> Result<Vec<u8>, Error> {
    if command.contains('\0') {
        return Err(Error::InvalidCommand("invalid command: expected no NUL character.".into()));
    }
    let console = pages.and_then(|pages| Encoding::for_page(pages.oem));
    let script =
        |text| Script::new(text, console).map_err(|e| Error::InvalidCommand(e.to_string()));
    let (script, keeps_state) = match script(command)? {
        Script::Line(line) if keeps_state => match in_session(&line) {
            InSession::Line => (Script::Line(line), true),
            InSession::Stateless => (Script::Line(line), false),
            InSession::Batch => (script(&format!("{line}\n "))?, true),
        },
        script => (script, keeps_state),
    };
    let mut fields = vec![if keeps_state { "keep" } else { "" }.to_owned()];
    match script {
        Script::Line(line) => fields.extend([line, String::new()]),
        Script::Batch(batch) => {
            fields.extend([String::new(), BASE64_STANDARD.encode(batch.bytes)]);
            fields.extend(batch.env.iter().map(|(name, value)| format!("{name}={value}")));
        }
    }
    Ok(fields.join("\0").into())
}

#[derive(Debug, PartialEq)]
enum InSession {
    Line,
    /// It cannot change the state, so that need not be saved.
    Stateless,
    Batch,
}

/// A session's state is saved by a command that is joined to the line with `&`. Some lines would
/// swallow or repeat that one. As a batch file they don't, but there `%` has other rules.
fn in_session(line: &str) -> InSession {
    let has_word = |words: &[&str]| {
        let mut found = line.split(|c: char| !c.is_ascii_alphanumeric());
        found.any(|found| words.iter().any(|word| found.eq_ignore_ascii_case(word)))
    };
    let is_open = line.matches('"').count() % 2 == 1 || line.trim_end().ends_with(['^', '&', '|']);
    if has_word(&["for"])
        && !has_word(&["set", "cd", "chdir", "pushd", "call"])
        && line.contains('%')
    {
        InSession::Stateless
    } else if is_open || has_word(&["if", "rem", "exit"]) && !line.contains('%') {
        InSession::Batch
    } else {
        InSession::Line
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_would_swallow_the_saving_of_state_goes_another_way() {
        for (line, way) in [
            ("set A=%B%& cd ..", InSession::Line),
            ("for %i in (1 2) do echo %i", InSession::Stateless),
            ("for /f %i in ('ver') do @set V=%i", InSession::Line),
            ("cd \"C:\\Program Files", InSession::Batch),
            ("set A=1& exit /b 3", InSession::Batch),
            ("set A=1& IF exist x echo y", InSession::Batch),
        ] {
            assert_eq!(in_session(line), way, "{line}");
        }
    }
}
