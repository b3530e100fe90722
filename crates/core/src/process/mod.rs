//! Starting programs without a host: `uuyc-cli`, and the command line's commands.

mod runner;

use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use runner::{Child, DRAIN, Event};

/// What to start.
#[derive(Clone, Debug, Serialize)]
pub struct Spec {
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    /// Set on top of the inherited variables.
    pub env: Vec<(String, String)>,
}

impl Spec {
    /// The child's whole environment: ours without its secrets, then `env`.
    pub fn environment(&self) -> impl Iterator<Item = (OsString, OsString)> {
        std::env::vars_os()
            .filter(|(name, _)| !is_scrubbed(&name.to_string_lossy()))
            .chain(self.env.iter().map(|(name, value)| (name.into(), value.into())))
    }
}

/// Whether dsh keeps a variable of this name from child processes. We apply the same rule.
pub fn is_scrubbed(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    name.starts_with("DSH_")
        || ["KEY", "PASSWORD", "SECRET", "TOKEN"].iter().any(|word| name.contains(word))
}

/// How a process ended.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Exit {
    #[serde(rename = "exitCode")]
    pub code: Option<i64>,
    pub signal: Option<String>,
}

impl Exit {
    /// The code as `%ERRORLEVEL%` shows it. Node reports Windows' -1 as 4294967295.
    pub fn signed_code(&self) -> Option<i64> {
        self.code.map(|code| u32::try_from(code).map_or(code, |code| code.cast_signed().into()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    pub const BOTH: [Self; 2] = [Self::Stdout, Self::Stderr];

    pub fn name(self) -> &'static str {
        match self {
            Self::Stdout => "stdout",
            Self::Stderr => "stderr",
        }
    }
}
