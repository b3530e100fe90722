//! Puts `call` before each command that may be a batch file, as `npm`, `mvn` and `gradlew` are.
//!
//! A batch file that starts another without `call` never resumes, and on a command line the other's
//! exit code can be lost. Which names are batch files is known only when they run.

use super::Context;
use super::commands::{self, Command};

const BUILT_IN: &[&str] = &[
    "assoc", "break", "call", "cd", "chdir", "cls", "color", "copy", "date", "del", "dir", "dpath",
    "echo", "endlocal", "erase", "exit", "ftype", "goto", "keys", "md", "mkdir", "mklink", "move",
    "path", "pause", "popd", "prompt", "pushd", "rd", "rem", "ren", "rename", "rmdir", "set",
    "setlocal", "shift", "start", "time", "title", "type", "ver", "verify", "vol",
];

/// `text` has LF line ends.
pub fn insert(text: &str, context: Context) -> String {
    // There, `%name:"=%` is a reference only if the variable is set.
    if context == Context::Line && text.contains('%') && text.contains('=') {
        return text.into();
    }
    let (mut result, mut copied) = (String::new(), 0);
    for command in commands::find(text, context) {
        if !command.is_piped
            && may_be_batch_file(&command)
            && let Some(called) = called(&command, &text[command.span.clone()], context)
        {
            result.extend([&text[copied..command.span.start], &called]);
            copied = command.span.end;
        }
    }
    result + &text[copied..]
}

/// The built-in command that `command` is, if any.
pub fn built_in(command: &Command) -> Option<&'static str> {
    let words = command.words.trim_start();
    let name =
        words.split([' ', '\t', '.', '\\', '/', ':', '(', '[', ']', '+', ',', ';', '=']).next()?;
    BUILT_IN.iter().copied().find(|known| known.eq_ignore_ascii_case(name))
}

fn may_be_batch_file(command: &Command) -> bool {
    let mut is_quoted = false;
    let mut parts = command.words.trim_start().split(|character| {
        is_quoted ^= character == '"';
        !is_quoted && " \t,;=".contains(character)
    });
    let program = parts.next().unwrap_or_default().trim_matches('"').to_ascii_lowercase();
    match program.rsplit_once('.') {
        Some((_, "bat" | "cmd")) => true,
        Some((_, "exe" | "com")) => false,
        // `d:` changes the drive.
        _ => built_in(command).is_none() && !program.is_empty() && !program.ends_with(':'),
    }
}

/// `call` reads its text a second time: it expands `%` again, doubles quoted carets and answers `/?`
/// itself. A variable that only this second reading expands gets past all three.
fn called(command: &Command, text: &str, context: Context) -> Option<String> {
    if !command.words.contains(['%', '^', '!']) && !command.words.contains("/?") {
        let starts_with_words =
            !text.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(['<', '>']);
        return Some(if starts_with_words {
            format!("call {text}")
        } else {
            format!("call {}{}", command.words.trim(), command.redirections)
        });
    }
    (context == Context::Batch).then(|| {
        let words = escaped_twice(command.words.trim());
        // `set` fails on an empty value, which references alone may give.
        let end = if command.has_open_quote {
            "\""
        } else if words.starts_with('%') && words.ends_with('%') {
            " "
        } else {
            ""
        };
        // Whether `call` takes off one more caret differs between cmds. A new cmd always does.
        let run = if words == command.words.trim() { "call" } else { "\"%ComSpec%\" /d /c" };
        format!("set _WCALL={words}{end}&&{run} %%_WCALL%%{}", command.redirections)
    })
}

/// Keeps what a caret escapes escaped in the second reading.
fn escaped_twice(words: &str) -> String {
    let (mut result, mut is_quoted) = (String::new(), false);
    let mut characters = words.chars();
    while let Some(character) = characters.next() {
        is_quoted ^= character == '"';
        result.push(character);
        if character == '^' && !is_quoted {
            let escaped = characters.next();
            if escaped.is_some_and(|escaped| "^&|<>()\"".contains(escaped)) {
                result += "^^";
            }
            result.extend(escaped);
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_may_be_a_batch_file_is_called_wherever_it_stands() {
        for expected in [
            "§npm ci\n@§npm test\necho done",
            "cd web && §npm ci || §.\\fix.CMD & §\"C:\\a b\\gradlew\" x",
            "if exist \"a b\" (§mvn) else §mvn -q",
            "if /i not \"%A%\" == \"b c\" §yarn\nif %N% GEQ 2 §yarn\nif errorlevel 1 §yarn",
            "for /f \"delims=(\" %%i in ('dir ^| sort') do (\n  §tsc -b\n)",
            "§start.bat >log 2>&1 & §npm (a) \"b & c\"",
            "(§npm a) >log",
            "echo %A:\"=% & §npm",
        ] {
            let text = expected.replace('§', "");
            assert_eq!(insert(&text, Context::Batch), expected.replace('§', "call "));
        }
    }

    #[test]
    fn nothing_else_is_touched() {
        for text in [
            "echo a ^& npm \"& npm\" (npm)\necho.\ncd..\nd:\nCALL npm\ndir/w",
            "rem a & npm\n:: a & npm\n:npm",
            "node.exe 100%% ^&\nnpm ls | findstr x",
            "echo a ^\n  npm",
            "if %CONDITION% echo a b",
            "for %%i in (\n a\n b\n) do echo %%i",
        ] {
            assert_eq!(insert(text, Context::Batch), text);
        }
    }

    #[test]
    fn text_that_call_would_change_goes_through_a_variable() {
        let text = "2>nul npm i \"a@^1\" %X% ^& >log b";
        assert_eq!(
            insert(text, Context::Batch),
            "set _WCALL=npm i \"a@^1\" %X% ^^^&  b&&\"%ComSpec%\" /d /c %%_WCALL%% 2>nul >log"
        );
        assert_eq!(insert("npm %X%", Context::Batch), "set _WCALL=npm %X%&&call %%_WCALL%%");
        assert_eq!(insert(text, Context::Line), text);
    }

    #[test]
    fn any_text_is_only_added_to() {
        let parts = [
            "npm", "if", "for", "do", " ", "\n", "\"", "^", "%", "(", ")", "&", "|", ">", "2",
            "==", "中",
        ];
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..20_000 {
            let text: String =
                (0..random.usize(..14)).map(|_| parts[random.usize(..parts.len())]).collect();
            for context in [Context::Line, Context::Batch] {
                let result = insert(&text, context);
                for part in ["npm", "中", "|", ">", "2"] {
                    assert_eq!(
                        result.matches(part).count(),
                        text.matches(part).count(),
                        "{text:?}"
                    );
                }
            }
        }
    }
}
