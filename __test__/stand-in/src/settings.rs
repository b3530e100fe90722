//! `settings.json`, beside the binary. README.md describes each key.

use std::fs;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    pub dialect: Dialect,
    pub pwsh: PathBuf,
    pub seed: u64,
    pub client: Client,
    pub devices: Vec<Device>,
    pub link: Link,
    pub faults: Faults,
}

impl Settings {
    pub fn read(home: &Path) -> Result<Self> {
        serde_json::from_slice(&fs::read(home.join("settings.json"))?).context("settings.json")
    }

    pub fn device(&self, id: &str) -> Option<&Device> {
        self.devices.iter().find(|device| device.id == id)
    }
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
pub enum Dialect {
    A,
    B,
    M,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "camelCase")]
pub enum Client {
    Running,
    Down,
    SignedOut,
}

#[derive(Deserialize, Clone)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Device {
    pub id: String,
    pub name: String,
    pub online: bool,
    pub platform: Platform,
    /// The screen is locked if there is one.
    pub password: Option<String>,
    pub restriction: Option<Restriction>,
    #[serde(default)]
    pub execution_policy: ExecutionPolicy,
    #[serde(default)]
    pub wmi: Wmi,
    /// What a Windows shell prints before its first prompt.
    pub banner: Option<String>,
    /// Whether a Mac or a Linux device has PowerShell on its PATH.
    #[serde(default)]
    pub pwsh: bool,
}

/// The default is real on Windows. Elsewhere only an imitation could refuse a script.
#[derive(Deserialize, Clone, Copy, Debug, Default)]
pub enum ExecutionPolicy {
    #[cfg_attr(windows, default)]
    Restricted,
    #[cfg_attr(unix, default)]
    RemoteSigned,
}

#[derive(Deserialize, Clone, Copy, Default)]
#[serde(rename_all = "camelCase")]
pub enum Wmi {
    #[default]
    Allowed,
    Denied,
    Stopped,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
pub enum Platform {
    Windows,
    #[serde(rename = "macOS")]
    Mac,
    Linux,
}

impl Platform {
    pub fn name(self) -> &'static str {
        match self {
            Self::Windows => "Windows",
            Self::Mac => "macOS",
            Self::Linux => "Linux",
        }
    }

    /// Only 1 is known; the others are invented.
    pub fn number(self) -> u8 {
        match self {
            Self::Windows => 1,
            Self::Mac => 2,
            Self::Linux => 7,
        }
    }
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "camelCase")]
pub enum Restriction {
    ConstrainedLanguage,
    GroupPolicy,
    Antivirus,
    AntivirusOnFiles,
    Quarantine,
}

impl Restriction {
    /// As powershell/rules.ps1 knows it.
    pub fn name(self) -> &'static str {
        match self {
            Self::ConstrainedLanguage => "constrainedLanguage",
            Self::GroupPolicy => "groupPolicy",
            Self::Antivirus => "antivirus",
            Self::AntivirusOnFiles => "antivirusOnFiles",
            Self::Quarantine => "quarantine",
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Link {
    pub round_trip_ms: u64,
    pub open_ms: u64,
    pub frames_per_second: NonZeroU32,
    pub input_bytes_per_second: NonZeroU32,
    pub output_bytes_per_second: Option<NonZeroU32>,
    pub columns: NonZeroU16,
    pub rows: NonZeroU16,
}

/// Each `f64` is a probability.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[expect(clippy::struct_excessive_bools, reason = "independent switches")]
pub struct Faults {
    pub torn_frames: f64,
    pub blanked_characters: f64,
    pub interrupted_repaints: f64,
    pub split_frames: bool,
    pub silent_clears: bool,
    pub truncated_bursts: bool,
    pub late_tails: f64,
    pub dropped_line_starts: f64,
    pub stale_rows: bool,
    pub lost_detached_sessions: bool,
    pub rate_limit: Option<RateLimit>,
    pub cold_ms: u64,
    pub control_delay_ms: u64,
    pub quoted_passwords: bool,
    pub errors_exit_zero: bool,
    pub json_on_stderr: bool,
    pub progress_on_stdout: bool,
    pub cursor_query: bool,
    pub english: bool,
    pub bom: bool,
    pub unnamed_session_table: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RateLimit {
    pub calls: usize,
    pub window_ms: u64,
}
