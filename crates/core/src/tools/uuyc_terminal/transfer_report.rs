//! The result of `upload` and `download`, and its words.

use std::time::Duration;

use indicatif::HumanBytes;
use serde::Serialize;

use super::answer::Report;
use super::transfer::Direction;
use crate::remote::files::{self, Obstacle, Transferred};

/// Of each list, in the text. The fields have them all.
const MOST_LINES: usize = 20;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TransferEnded {
    #[serde(skip)]
    direction: Direction,
    #[serde(rename = "local_path")]
    local_path: String,
    #[serde(rename = "remote_path")]
    remote_path: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    folder: bool,
    bytes: u64,
    #[serde(flatten)]
    extent: Extent,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<Skipped>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Extent {
    Complete {
        copied: usize,
        unchanged: usize,
        #[serde(skip_serializing_if = "Option::is_none")]
        sha256: Option<String>,
        resumed_from: u64,
    },
    Unfinished {
        timed_out: bool,
        stopped_early: bool,
        bytes_done: u64,
        remaining_ms: u64,
    },
}

#[derive(Serialize)]
struct Skipped {
    path: String,
    reason: String,
    /// Leaving links out is how a folder is copied, so it is no failure.
    #[serde(skip)]
    is_link: bool,
}

impl TransferEnded {
    pub fn new(direction: Direction, transferred: Transferred) -> Self {
        let Transferred { copied, unchanged, sha256, resumed_from, .. } = transferred;
        let extent = match transferred.unfinished {
            None => Extent::Complete { copied, unchanged, sha256, resumed_from },
            Some(unfinished) => Extent::Unfinished {
                timed_out: true,
                stopped_early: unfinished.is_foreseen,
                bytes_done: unfinished.done,
                remaining_ms: unfinished.remaining.as_millis().try_into().unwrap_or(u64::MAX),
            },
        };
        let skipped = |files::Skipped { path, obstacle }| Skipped {
            path,
            reason: obstacle.to_string(),
            is_link: obstacle == Obstacle::Link,
        };
        Self {
            direction,
            local_path: transferred.local_path.display().to_string(),
            remote_path: transferred.remote_path,
            folder: transferred.is_folder,
            bytes: transferred.size,
            extent,
            skipped: transferred.skipped.into_iter().map(skipped).collect(),
            notes: transferred.oddities.iter().map(ToString::to_string).collect(),
        }
    }

    fn headline(&self) -> String {
        let size = self.bytes;
        let (verb, to) = match self.direction {
            Direction::Upload => ("Uploaded", &self.remote_path),
            Direction::Download => ("Downloaded", &self.local_path),
        };
        match self.extent {
            Extent::Complete { copied, unchanged, .. } if self.folder => {
                let (files, skipped) =
                    (if copied == 1 { "file" } else { "files" }, self.skipped.len());
                format!(
                    "{verb} {copied} {files} to {to}, verified by SHA-256; {unchanged} unchanged, {skipped} skipped."
                )
            }
            Extent::Complete { copied: 0, .. } => {
                format!("{to} already has these {size} bytes, verified by SHA-256.")
            }
            Extent::Complete { .. } => format!("{verb} {size} bytes to {to}, verified by SHA-256."),
            Extent::Unfinished { stopped_early, bytes_done, remaining_ms, .. } => {
                let start = if stopped_early {
                    "This would outlast its timeout, so it stopped"
                } else {
                    "Timed out"
                };
                let state = if self.folder {
                    "Each file is either as it was or complete"
                } else {
                    "The destination is unchanged"
                };
                format!(
                    "{start} after {bytes_done} of {size} bytes; the rest needs about {}. {state}. To resume, \
                     repeat the call with run_in_background and no timeout_ms, or with a longer one.",
                    rough(Duration::from_millis(remaining_ms))
                )
            }
        }
    }
}

impl Report for TransferEnded {
    fn ok(&self) -> bool {
        matches!(self.extent, Extent::Complete { .. }) && self.skipped.iter().all(|it| it.is_link)
    }

    fn message(&self) -> String {
        let (symlinks, others): (Vec<_>, Vec<_>) = self.skipped.iter().partition(|it| it.is_link);
        let skipped =
            others.iter().chain(&symlinks).map(|it| format!("{:?} {}", it.path, it.reason));
        let lines = [self.headline()].into_iter();
        let lines = lines
            .chain(markers("skipped", skipped.collect()))
            .chain(markers("note", self.notes.clone()));
        lines.collect::<Vec<_>>().join("\n")
    }
}

fn markers(kind: &str, mut lines: Vec<String>) -> impl Iterator<Item = String> {
    if lines.len() > MOST_LINES {
        let more = lines.drain(MOST_LINES..).count();
        lines.push(format!("{more} more"));
    }
    lines.into_iter().map(move |line| format!("[{kind}: {line}]"))
}

/// For a job that has gone from `from` to `done` bytes in `elapsed`.
pub fn progress_line(from: u64, done: u64, size: u64, elapsed: Duration) -> String {
    let line =
        format!("{} of {} ({}%)", HumanBytes(done), HumanBytes(size), done * 100 / size.max(1));
    if done <= from || elapsed.as_secs() < 2 {
        return line;
    }
    format!(
        "{line}, about {} left",
        rough(files::estimate(size.saturating_sub(done), done - from, elapsed))
    )
}

/// Always in seconds, since the reader must turn it into a timeout.
fn rough(time: Duration) -> String {
    match time.as_secs() + 1 {
        seconds @ ..120 => format!("{seconds} s"),
        seconds => format!("{seconds} s ({} min)", seconds / 60),
    }
}
