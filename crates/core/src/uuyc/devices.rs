//! The account's devices, and which of them a name means.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::cli::Cli;
use super::{Cause, Failure, discovery};

pub const LIST_TTL: Duration = Duration::from_mins(1);
const WINDOWS: i64 = 1;
/// Ids are random letters and digits, so a short name would be part of one by chance.
const SHORTEST_ID_PART: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Windows,
    MacOs,
    Linux,
    /// A phone or tablet, which has no terminal.
    Mobile,
    /// The older dialect gives a number, and only that of Windows is published.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Device {
    #[serde(rename = "deviceId")]
    pub id: String,
    #[serde(rename = "deviceName")]
    pub name: String,
    #[serde(rename = "isOnline")]
    pub online: bool,
    /// 1 is Windows; 0 is unknown, or named in `platform_name`.
    pub platform: i64,
    /// The newer dialect names the platform.
    #[serde(skip)]
    pub platform_name: Option<String>,
}

impl Device {
    pub(super) fn from_json(json: &Value) -> Option<Self> {
        // An id becomes an argument of the CLI, where it must not be empty or pass for an option.
        let id = json["deviceId"].as_str().filter(|id| id.starts_with(char::is_alphanumeric))?;
        let system = json["platform"].as_str().filter(|name| !name.eq_ignore_ascii_case("unknown"));
        let is_windows = system.is_some_and(|name| name.to_lowercase().starts_with("win"));
        Some(Self {
            id: id.to_owned(),
            name: json["deviceName"].as_str().unwrap_or(id).replace(char::is_control, " "),
            online: json["isOnline"] == true,
            platform: json["platform"].as_i64().unwrap_or(if is_windows { WINDOWS } else { 0 }),
            platform_name: system.filter(|name| !name.is_empty()).map(String::from),
        })
    }

    pub fn system(&self) -> System {
        let name = self.platform_name.as_deref().unwrap_or_default().to_lowercase();
        let is_any = |words: &[&str]| words.iter().any(|word| name.contains(word));
        match self.platform {
            WINDOWS => System::Windows,
            _ if is_any(&["mac", "darwin", "osx"]) => System::MacOs,
            _ if is_any(&["linux"]) => System::Linux,
            _ if is_any(&["android", "ios", "ipad", "harmony"]) => System::Mobile,
            _ => System::Unknown,
        }
    }

    /// Whether the list gives it a platform, and not that of Windows.
    pub fn is_listed_as_other_than_windows(&self) -> bool {
        self.platform != WINDOWS && (self.platform != 0 || self.platform_name.is_some())
    }
}

impl std::fmt::Display for Device {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} ({})", self.name, self.id)
    }
}

/// The devices that `target` means in full: by id, else by name. Letter case doesn't count.
pub fn exact_matches<'a>(devices: &'a [Device], target: &str) -> Vec<&'a Device> {
    let target = target.trim().to_lowercase();
    let by_id: Vec<_> =
        devices.iter().filter(|device| device.id.to_lowercase() == target).collect();
    let by_name = devices.iter().filter(|device| device.name.trim().to_lowercase() == target);
    if by_id.is_empty() { by_name.collect() } else { by_id }
}

/// The devices that `target` could mean: in full, else as part of a name or id.
pub fn matches<'a>(devices: &'a [Device], target: &str) -> Vec<&'a Device> {
    let exact = exact_matches(devices, target);
    let part = target.trim().to_lowercase();
    let partial = devices.iter().filter(|device| {
        is_part_of_name(&part, &device.name.to_lowercase())
            || part.len() >= SHORTEST_ID_PART && device.id.to_lowercase().contains(&part)
    });
    if exact.is_empty() { partial.collect() } else { exact }
}

/// A number counts only as a whole: `build-1` is no part of `build-10` or `build-1b`.
fn is_part_of_name(part: &str, name: &str) -> bool {
    name.match_indices(part).any(|(start, _)| {
        let (before, after) = (&name[..start], &name[start + part.len()..]);
        let cuts_start = part.starts_with(char::is_numeric) && before.ends_with(char::is_numeric);
        let cuts_end = part.ends_with(char::is_numeric)
            && after.starts_with(|next: char| next.is_numeric() || next.is_ascii_alphabetic());
        !cuts_start && !cuts_end
    })
}

/// The CLI and the devices that it listed.
#[derive(Clone, Debug)]
pub struct Listing {
    pub cli: Arc<Cli>,
    pub devices: Arc<[Device]>,
}

/// Finds the CLI and lists the devices on first use, and remembers both.
#[derive(Debug)]
pub struct Directory {
    cli_path: Option<PathBuf>,
    control_timeout: Duration,
    /// With the file's date: UU Remote updates itself, and an update can change the dialect.
    cli: Mutex<Option<(Arc<Cli>, Option<SystemTime>)>>,
    listing: Mutex<Option<(Listing, Instant)>>,
}

impl Directory {
    pub fn new(cli_path: Option<PathBuf>, control_timeout: Duration) -> Self {
        Self { cli_path, control_timeout, cli: Mutex::default(), listing: Mutex::default() }
    }

    pub async fn cli(&self) -> Result<Arc<Cli>, Failure> {
        let modified =
            async |cli: &Cli| tokio::fs::metadata(cli.path()).await.ok()?.modified().ok();
        let mut known = self.cli.lock().await;
        if let Some((cli, date)) = &*known
            && modified(cli).await == *date
        {
            return Ok(cli.clone());
        }
        let configured = self.cli_path.clone();
        let search = tokio::task::spawn_blocking(move || discovery::find(configured.as_deref()));
        let path = search.await.map_err(|error| Cause::CannotRun.saying(error))??;
        let cli = Arc::new(Cli::detect(path, self.control_timeout).await?);
        *known = Some((cli.clone(), modified(&cli).await));
        Ok(cli)
    }

    /// A list no older than `max_age`.
    pub async fn listing(&self, max_age: Duration) -> Result<Listing, Failure> {
        self.listing_unless(|at| at.elapsed() >= max_age).await
    }

    /// A list that arrived after `moment`. Callers that wait side by side share one.
    pub async fn listing_since(&self, moment: Instant) -> Result<Listing, Failure> {
        self.listing_unless(|at| at < moment).await
    }

    async fn listing_unless(&self, is_stale: impl Fn(Instant) -> bool) -> Result<Listing, Failure> {
        let mut known = self.listing.lock().await;
        if let Some((listing, at)) = &*known
            && !is_stale(*at)
        {
            return Ok(listing.clone());
        }
        let cli = self.cli().await?;
        let listing = Listing { devices: cli.devices().await?.into(), cli };
        *known = Some((listing.clone(), Instant::now()));
        Ok(listing)
    }

    pub async fn forget_listing(&self) {
        *self.listing.lock().await = None;
    }
}
