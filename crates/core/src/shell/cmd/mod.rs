//! Carries text to cmd.exe unchanged, on this PC or on a device.

mod batch;
mod calls;
mod commands;
mod remote;

use winshell_text::Encoding;

use batch::Batch;
pub use remote::remote_argument;

/// Holds the path of a script's batch file.
pub const BATCH_VARIABLE: &str = "WINSHELL_BATCH";

/// Holds the quoted line for the outer cmd.
const LINE_VARIABLE: &str = "WINSHELL_LINE";

/// The caret puts the expansion off until `call` reads it, when `||` has set the error level.
const EXIT_ON_FAILURE: &str = "||call exit %^errorlevel%";

/// cmd takes 8,191 characters a line, of which its own path and switches use some.
const LINE_LIMIT: usize = 8100;

#[derive(Debug, thiserror::Error)]
pub enum InvalidCommand {
    #[error("invalid command: expected no NUL character, which no shell can be given")]
    Nul,
    #[error(
        "invalid command: expected at most {LINE_LIMIT} characters a line for cmd, got {0}. \
         Split the line, or use shell \"powershell\"."
    )]
    TooLong(usize),
}

/// Where cmd reads text from. Each has its own rules for `%`.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    Line,
    Batch,
}

/// How cmd must be given a command.
#[derive(Debug, PartialEq)]
pub struct Script {
    /// For `cmd /d /s /c`.
    pub line: String,
    /// A file to write first, and to name in [`BATCH_VARIABLE`].
    pub batch: Option<Vec<u8>>,
    pub env: Vec<(String, String)>,
}

impl Script {
    /// `console` is the page in which cmd will read a batch file.
    pub fn new(command: &str, console: Option<Encoding>) -> Result<Self, InvalidCommand> {
        let command = command.trim_matches(['\r', '\n']);
        let longest = command.lines().map(|line| line.encode_utf16().count()).max().unwrap_or(0);
        if command.contains('\0') {
            Err(InvalidCommand::Nul)
        } else if longest > LINE_LIMIT {
            Err(InvalidCommand::TooLong(longest))
        } else if command.contains('\n') {
            Ok(Self::batch(command, console))
        } else {
            let mut line = calls::insert(command, Context::Line);
            // A lone `%` would pair up with ours, and a loop must outlast a failure.
            let is_plain =
                line.matches('%').count().is_multiple_of(2) && !has_word(&line, &["for"]);
            if is_plain && may_fail_unnoticed(&line) {
                line += EXIT_ON_FAILURE;
            }
            let called = Some(line).filter(|line| fits(line));
            Ok(Self { line: called.unwrap_or(command.into()), batch: None, env: Vec::new() })
        }
    }

    fn batch(command: &str, console: Option<Encoding>) -> Self {
        let mut text =
            calls::insert(command.replace("\r\n", "\n").trim_end_matches('\n'), Context::Batch);
        if may_fail_unnoticed(&text) {
            text += "||rem";
        }
        let Batch { bytes, env } = Batch::new(&text, console);
        // Without `call`, cmd's exit code is not always the batch file's.
        Self { line: format!("call \"%{BATCH_VARIABLE}%\""), batch: Some(bytes), env }
    }
}

/// Whether `text` ends with `rd` or a redirection, whose failure sets `%errorlevel%` only when
/// `||` follows.
fn may_fail_unnoticed(text: &str) -> bool {
    commands::find(text, Context::Batch).last().is_some_and(|last| {
        let is_whole = last.span.end == text.len() && !last.has_open_quote && !text.ends_with('^');
        is_whole
            && (!last.redirections.is_empty()
                || matches!(calls::built_in(last), Some("rd" | "rmdir")))
    })
}

fn has_word(line: &str, words: &[&str]) -> bool {
    let mut found = line.split(|c: char| !c.is_ascii_alphanumeric());
    found.any(|found| words.iter().any(|word| found.eq_ignore_ascii_case(word)))
}

fn fits(line: &str) -> bool {
    line.encode_utf16().count() <= LINE_LIMIT
}

/// The argv that runs one line under the cmd at `program`, and the variable that it needs.
///
/// Whoever starts cmd quotes each argument by the C runtime's rules, which cmd does not undo. So an
/// outer cmd with delayed expansion on substitutes the line after parsing its own, and starts the
/// inner cmd with exactly `/d /s /c "<line>"`. See Microsoft's reference for `cmd` (`/s`, `/v`).
pub fn launch(program: &str, line: &str) -> (Vec<String>, (String, String)) {
    let text = format!("!{LINE_VARIABLE}!");
    let argv = [program, "/d", "/v:on", "/c", program, "/d", "/s", "/c", &text];
    (argv.map(String::from).into(), (LINE_VARIABLE.into(), format!("\"{line}\"")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_final_line_end_does_not_make_a_batch_file() {
        let script = Script::new("echo hi\r\n", None).unwrap();
        assert_eq!((&*script.line, script.batch), ("echo hi", None));
    }

    #[test]
    fn a_last_command_that_fails_quietly_is_made_to_set_the_error_level() {
        for (last, is_marked) in [
            ("RD /s x", true),
            ("echo a> b", true),
            ("(ver) >b", true),
            ("echo \"> b", false),
            ("rem > b", false),
            ("rd x\nver", false),
        ] {
            let batch = Script::new(&format!("ver\n{last}\n"), None).unwrap().batch.unwrap();
            assert_eq!(batch.ends_with(b"||rem\r\n"), is_marked, "{last}");
        }
    }

    #[test]
    fn a_failure_does_not_end_a_loop() {
        let line = "for %i in (a b) do rd %i";
        assert_eq!(Script::new(line, None).unwrap().line, line);
    }

    #[test]
    fn a_line_past_the_limit_is_refused() {
        assert!(Script::new(&"x".repeat(LINE_LIMIT), None).is_ok());
        assert!(Script::new(&"😀".repeat(LINE_LIMIT / 2 + 1), None).is_err());
    }
}
