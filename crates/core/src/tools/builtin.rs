//! Help for dsh's own tools, which read every byte as UTF-8.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::cards;
use winshell_text::{CodePages, DecodeOptions, Encoding, Excerpt};

/// The tools whose results may get a hint.
pub const WATCHED: [&str; 3] = ["bash", "pwsh", "read"];

pub const PROMPT: &str = "Use encoding_run instead of the built-in shell when output may not be UTF-8 (Windows programs, legacy files), and encoding_decode for text that is already garbled.";
pub const REMOTE_PROMPT: &str = " Use uuyc_terminal for the user's other PCs.";

/// `text` with one more line, if it is a result that `encoding_run` would get right.
pub fn hinted(tool: &str, arguments: &Value, text: &str, is_error: bool) -> Option<String> {
    let hint = match tool {
        "read" if is_error && text.contains("invalid UTF-8") => {
            let printer = if cfg!(windows) { "type" } else { "cat" };
            format!(
                "[hint: the file is in another encoding; read it with encoding_run and `{printer}`]"
            )
        }
        "bash" | "pwsh" if !is_error && winshell_text::looks_misdecoded(text) => {
            let workdir = arguments.get("workdir").filter(|workdir| workdir.is_string());
            let workdir =
                workdir.map(|workdir| format!(" and workdir {workdir}")).unwrap_or_default();
            let shell = if tool == "pwsh" { powershell_of_dsh() } else { tool };
            format!(
                "[hint: this output looks wrongly decoded; encoding_run with shell \"{shell}\"{workdir} \
                 would read it correctly, but runs the command again]"
            )
        }
        _ => return None,
    };
    // dsh's card looks for the exit status on the last line.
    Some(match text.rsplit_once('\n') {
        Some((body, last)) if cards::is_status(last) => format!("{body}\n{hint}\n{last}"),
        _ => format!("{}\n{hint}", text.strip_suffix('\n').unwrap_or(text)),
    })
}

/// dsh's `pwsh` tool uses Windows PowerShell where PowerShell 7 is not installed.
fn powershell_of_dsh() -> &'static str {
    use crate::local::Shell;
    if cfg!(windows) && Shell::Pwsh.program().is_none() { Shell::PowerShell } else { Shell::Pwsh }
        .name()
}

/// Where one read of a built-in shell's output lies in its stream.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Window {
    offset: u64,
    /// Bytes before it were dropped.
    starts_cut: bool,
    /// The command is still running.
    ends_cut: bool,
    /// From the stream's previous read.
    encodings: Vec<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Read {
    text: String,
    /// Before a character that has not fully arrived.
    next_offset: u64,
    encodings: Vec<Encoding>,
}

/// The right text of one read, untidied as dsh gives it. `None` for binary data.
pub fn reread(bytes: &[u8], window: &Window, code_pages: Option<CodePages>) -> Option<Read> {
    let &Window { offset, starts_cut, ends_cut, .. } = window;
    let earlier: Vec<_> =
        window.encodings.iter().flat_map(|name| Encoding::for_label(name)).collect();
    let excerpt = Excerpt { bytes, offset, starts_cut, ends_cut, earlier: &earlier };
    let (decoded, used) =
        winshell_text::decode_excerpt(excerpt, DecodeOptions { encoding: None, code_pages });
    let encodings = if decoded.text.is_empty() { earlier } else { decoded.encodings };
    (!decoded.binary).then(|| Read {
        text: decoded.text,
        next_offset: offset + used.end as u64,
        encodings,
    })
}
