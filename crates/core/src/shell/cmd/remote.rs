//! The argument of `helper/cmd.ps1`: a cmd command, carried as local ones are.

use winshell_text::{CodePages, Encoding};

use super::{EXIT_ON_FAILURE, InvalidCommand, Script};

/// Ends a session's line. `%errorlevel%` alone would miss a failed `rd` or redirection, and keep the
/// failure of an earlier command.
const SAVE_STATE: &str = r#"||call "%WINSHELL_SAVE_STATE%" failed&call "%WINSHELL_SAVE_STATE%""#;

/// cmd's line, the variables that it needs and any batch file, parted by NULs. `pages` are the
/// device's.
pub fn remote_argument(
    command: &str,
    keeps_state: bool,
    pages: Option<CodePages>,
) -> Result<Vec<u8>, InvalidCommand> {
    let console = pages.and_then(|pages| Encoding::for_page(pages.oem));
    let mut script = Script::new(command, console)?;
    if keeps_state {
        let way = if script.batch.is_some() { InSession::Line } else { in_session(command.trim()) };
        if way == InSession::Batch {
            script = Script::batch(command, console);
        }
        if way != InSession::Stateless {
            script.line = script.line.trim_end_matches(EXIT_ON_FAILURE).to_owned() + SAVE_STATE;
        }
    }
    let mut fields = vec![script.line.into_bytes()];
    fields.extend(script.env.iter().map(|(name, value)| format!("{name}={value}").into_bytes()));
    fields.push(script.batch.unwrap_or_default());
    Ok(fields.join(&0))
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
    let has_word = |words: &[&str]| super::has_word(line, words);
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
