//! Help for dsh's own shell tools, which read every byte as UTF-8.

mod collector;

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use serde_json::Value;

pub use collector::{Collector, RawSpill};

use super::cards;
use super::config::Config;
use crate::job::Spills;
use crate::process::Stream;
use winshell_text::DecodeOptions;

/// The tools whose results may get a hint.
pub const WATCHED: [&str; 3] = ["bash", "pwsh", "read"];

const SEAM_DIFFERS: &str = "fixBuiltinShell stays off: this dsh's subprocess service is not one that we know. Use encoding_run.";

pub struct BuiltinShell {
    is_wanted: bool,
    seam_differs: AtomicBool,
    /// The agents whose shell has come through us. One on a terminal, as in `minimal`, never does.
    reached: Mutex<HashSet<String>>,
    spills: Spills,
    options: DecodeOptions,
}

/// How dsh asks for a stream to be collected.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Collect {
    max_bytes: usize,
    spill: Option<Box<Collect>>,
}

impl BuiltinShell {
    pub fn new(config: &Config, spills: Spills) -> Self {
        Self {
            is_wanted: config.fix_builtin_shell,
            seam_differs: AtomicBool::new(false),
            reached: Mutex::default(),
            spills,
            options: DecodeOptions { encoding: None, code_pages: config.code_pages },
        }
    }

    fn is_on(&self) -> bool {
        self.is_wanted && !self.seam_differs.load(Ordering::Relaxed)
    }

    /// Falls back to hints. The first time, gives the words for the user.
    pub fn give_up(&self) -> Option<&'static str> {
        (!self.seam_differs.swap(true, Ordering::Relaxed)).then_some(SEAM_DIFFERS)
    }

    /// For stdout and stderr, if the `stdio` of a spawn asks to collect both in a way that we know.
    pub fn collectors(&self, agent: String, stdio: &Value) -> Option<[Collector; 2]> {
        self.reached().insert(agent);
        let [stdout, stderr] = Stream::BOTH.map(|stream| {
            let Collect { max_bytes, spill } = Collect::deserialize(&stdio[stream.name()]).ok()?;
            let limits = (max_bytes, spill.map(|spill| spill.max_bytes as u64));
            Some(Collector::new(stream, limits, self.spills.clone(), self.options))
        });
        Some([stdout?, stderr?]).filter(|_| self.is_on())
    }

    pub fn forget_agent(&self, agent: &str) {
        self.reached().remove(agent);
    }

    fn reached(&self) -> MutexGuard<'_, HashSet<String>> {
        self.reached.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `text` with one more line, if the model needs help to read it.
    pub fn hinted(&self, agent: &str, tool: &str, text: &str, is_error: bool) -> Option<String> {
        // dsh's cap may cut the first character of sound text.
        let is_cut = text.contains("[output truncated");
        let sound = if is_cut { text.trim_start_matches('\u{fffd}') } else { text };
        let looks_wrong = || winshell_text::looks_misdecoded(sound);
        let is_mended = self.is_on() && self.reached().contains(agent);
        let hint = match (tool, is_mended) {
            ("read", _) if is_error && text.contains("invalid UTF-8") => {
                let printer = if cfg!(windows) { "type" } else { "cat" };
                format!(
                    "[hint: the file is in another encoding; read it with encoding_run and `{printer}`]"
                )
            }
            // bash passes bytes through, so what it gives is what was printed.
            ("bash", true) => return None,
            ("pwsh", true) if !is_error && looks_wrong() => {
                "[hint: PowerShell itself misread some text, so running it again gives the same. Pass \
                 the text to encoding_decode; for a file, use read or Get-Content -Encoding]"
                    .into()
            }
            ("bash" | "pwsh", _) if !is_error && looks_wrong() => {
                let shell = if tool == "pwsh" { powershell_of_dsh() } else { tool };
                format!(
                    "[hint: this output looks wrongly decoded. Don't repeat the command for that, since \
                     it has had its effects; run later ones with encoding_run and shell \"{shell}\"]"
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
}

/// dsh's `pwsh` tool uses Windows PowerShell where PowerShell 7 is not installed.
fn powershell_of_dsh() -> &'static str {
    use crate::local::Shell;
    if cfg!(windows) && Shell::Pwsh.program().is_none() { Shell::PowerShell } else { Shell::Pwsh }
        .name()
}
