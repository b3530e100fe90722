//! One more line for a result of dsh's own tools that the model could not otherwise make sense of.

use serde::Deserialize;

use crate::local::Shell;
use crate::local::sandbox::{Mode, StartFailure};
use crate::tools::cards;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BuiltinResult {
    pub(super) agent: Option<String>,
    tool: String,
    text: String,
    #[serde(default)]
    is_error: bool,
    /// Of the sandbox in which a command ran.
    mode: Option<Mode>,
}

impl BuiltinResult {
    /// `is_mended`: a command's output was decoded by us.
    pub(super) fn hinted(&self, is_mended: bool) -> Option<String> {
        let hint = match (self.tool.as_str(), self.is_error) {
            ("read", true) => self.for_refused_file(),
            ("bash" | "pwsh", false) => {
                self.for_start_failure().or_else(|| self.for_garbling(is_mended))
            }
            _ => None,
        }?;
        // dsh's card looks for the exit status on the last line.
        Some(match self.text.rsplit_once('\n') {
            Some((body, last)) if cards::is_status(last) => format!("{body}\n{hint}\n{last}"),
            _ => format!("{}\n{hint}", self.text.strip_suffix('\n').unwrap_or(&self.text)),
        })
    }

    fn for_refused_file(&self) -> Option<String> {
        let printer = if cfg!(windows) { "type" } else { "cat" };
        self.text.contains("invalid UTF-8").then(|| {
            format!(
                "[hint: the file is in another encoding; read it with encoding_run and `{printer}`]"
            )
        })
    }

    fn for_start_failure(&self) -> Option<String> {
        let (body, last) = self.text.rsplit_once('\n')?;
        let (stdout, stderr) = body.split_once("[stderr]\n").unwrap_or((body, ""));
        let has_stdout = !matches!(stdout, "" | "(no output)");
        let failure = StartFailure::find(cards::exit_code(last)?, has_stdout, stderr)?;
        Some(failure.note(self.mode.unwrap_or(Mode::DangerFullAccess)))
    }

    fn for_garbling(&self, is_mended: bool) -> Option<String> {
        let Self { tool, text, .. } = self;
        // bash passes bytes through, so what it gives is what was printed.
        if is_mended && tool == "bash" {
            return None;
        }
        // dsh's cap may cut the first character of sound text.
        let is_cut = text.contains("[output truncated");
        let text = if is_cut { text.trim_start_matches('\u{fffd}') } else { text };
        if !winshell_text::looks_misdecoded(text) {
            return None;
        }
        Some(if is_mended {
            "[hint: PowerShell or the program misread some text, so running it again gives the same. \
             Pass the text to encoding_decode; for a file, use read or Get-Content -Encoding]"
                .into()
        } else {
            let shell = if tool == "pwsh" { powershell_of_dsh() } else { Shell::Bash }.name();
            format!(
                "[hint: this output looks wrongly decoded. Don't repeat the command for that, since \
                 it may have had effects; run later ones with encoding_run and shell \"{shell}\"]"
            )
        })
    }
}

/// dsh's `pwsh` tool uses Windows PowerShell where PowerShell 7 is not installed.
fn powershell_of_dsh() -> Shell {
    if cfg!(windows) && Shell::Pwsh.program().is_none() { Shell::PowerShell } else { Shell::Pwsh }
}
