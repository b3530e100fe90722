//! The incompatible command lines that have shipped under the name `uuyc-cli`.

use super::messages;
use crate::uuyc::{Cause, Failure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Windows, up to UU Remote 4.42: `term --device-id ID --new-session`. It never tells a new
    /// session's id, and a second `term` call displaces the attached one.
    Flags,
    /// Windows, from 4.43: `term -d ID new NAME`, which needs a console.
    Subcommands,
    /// macOS: `term open ID` only opens a window.
    Mac,
    /// Device commands are tried, terminal commands are not.
    Unknown,
}

impl Dialect {
    /// From `term --help`: version numbers don't tell the dialects apart.
    pub fn from_help(help: &str) -> Self {
        let lists = |word| help.lines().any(|line| line.split_whitespace().next() == Some(word));
        if help.contains("--new-session") {
            Self::Flags
        } else if lists("open") || help.contains("term open") {
            Self::Mac
        } else if help.contains("attach") {
            Self::Subcommands
        } else {
            Self::Unknown
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Flags => "flags (Windows, up to 4.42)",
            Self::Subcommands => "subcommands (Windows, from 4.43)",
            Self::Mac => "macOS (devices only)",
            Self::Unknown => "unknown (devices only)",
        }
    }

    pub fn has_terminal(self) -> Result<(), Failure> {
        match self {
            Self::Flags | Self::Subcommands => Ok(()),
            Self::Mac => Err(Cause::MacController.into()),
            Self::Unknown => Err(Cause::UnknownDialect.into()),
        }
    }

    /// The arguments of a control command that should answer in JSON.
    pub(super) fn json<'a>(self, arguments: &[&'a str]) -> Vec<&'a str> {
        arguments.iter().copied().chain((self == Self::Subcommands).then_some("--json")).collect()
    }

    pub(super) fn open<'a>(self, id: &'a str, shell: &'a str, name: &'a str) -> Vec<&'a str> {
        match self {
            Self::Flags => {
                vec!["term", "--device-id", id, "--new-session", "--shell", shell]
            }
            _ => vec!["term", "-d", id, "new", name, "--shell", shell],
        }
    }

    pub(super) fn list_sessions(self, id: &str) -> Vec<&str> {
        match self {
            Self::Flags => vec!["term", "--device-id", id, "--list-sessions"],
            _ => self.json(&["term", "-d", id, "ls"]),
        }
    }

    pub(super) fn kill_session<'a>(self, id: &'a str, session: &'a str) -> Vec<&'a str> {
        match self {
            Self::Flags => vec!["term", "--device-id", id, "--kill-session", session],
            _ => self.json(&["term", "-d", id, "kill", session]),
        }
    }

    /// Why a call failed. Its words decide where we know them, since one code covers many causes.
    pub fn failure(self, words: &str, code: Option<i64>) -> Failure {
        let reported = messages::failure(words);
        if let Some(known) = reported.clone().filter(|failure| failure.cause != Cause::Unknown) {
            return known;
        }
        let is_usage_error = words.to_lowercase().contains("usage");
        let cause = match (self, code.unwrap_or_default()) {
            (_, 2) if !is_usage_error => Cause::NotRunning,
            (Self::Subcommands, 101 | 102) | (_, 1001 | 1002) => Cause::NotRunning,
            (Self::Flags, 4) | (Self::Subcommands, 106) | (_, 1006) => Cause::NoSuchDevice,
            (Self::Flags, 5) => Cause::NoAnswer,
            (Self::Subcommands, 105) => Cause::Cold,
            (Self::Subcommands, 108) => Cause::NeedsConsole,
            (Self::Subcommands, 110) | (_, 1010) => Cause::Offline,
            (Self::Subcommands, 127) => Cause::Controlled,
            _ => Cause::Unknown,
        };
        let words = reported.as_ref().map_or(words.trim(), |failure| &failure.words);
        match code {
            Some(code @ 1..) if words.is_empty() => cause.saying(format_args!("code {code}")),
            Some(code @ 1..) => cause.saying(format_args!("{words}; code {code}")),
            _ => cause.saying(words),
        }
    }
}
