//! `upload` and `download`.

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use super::answer::Report;
use super::gate::{Purpose, Reach};
use super::local_file;
use super::on_device::{OnDevice, Setback};
use crate::remote::{self, Transferred};
use crate::tools::host::Call;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Upload,
    Download,
}

pub struct Transfer {
    pub direction: Direction,
    pub local_path: String,
    pub remote_path: String,
    pub overwrite: bool,
    pub timeout: Duration,
}

impl Transfer {
    /// The local path with its links resolved, and whether an upload leaves the workspace.
    fn local(&self, call: &Call<'_>) -> crate::tools::Result<(PathBuf, bool)> {
        match self.direction {
            Direction::Upload => local_file::source(call, &self.local_path),
            Direction::Download => Ok((local_file::destination(call, &self.local_path)?, false)),
        }
    }

    pub fn purpose(&self, call: &Call<'_>) -> crate::tools::Result<Purpose> {
        let (local, is_outside) = self.local(call)?;
        let (local, remote) = (local.display(), &self.remote_path);
        let (outside, chinese_outside) = if is_outside {
            (" (outside the workspace)", "（位于工作区之外）")
        } else {
            ("", "")
        };
        let (replacing, chinese_replacing) = if self.overwrite {
            (", replacing any file there", "，并覆盖已有文件")
        } else {
            ("", "")
        };
        let (english, chinese) = match self.direction {
            Direction::Upload => (
                format!("upload {local}{outside} to {remote}"),
                format!("将 {local}{chinese_outside} 上传到 {remote}"),
            ),
            Direction::Download => {
                (format!("download {remote} to {local}"), format!("将 {remote} 下载到 {local}"))
            }
        };
        Ok(Purpose {
            english: english + replacing,
            chinese: chinese + chinese_replacing,
            reach: if is_outside { Reach::OutsideWorkspace } else { Reach::Terminal },
        })
    }
}

#[derive(Serialize)]
pub struct TransferEnded {
    #[serde(skip)]
    direction: Direction,
    local_path: String,
    bytes: u64,
    #[serde(flatten)]
    extent: Extent,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Extent {
    Complete {
        sha256: String,
        #[serde(rename = "remote_path")]
        remote_path: String,
        resumed_from: u64,
    },
    OutOfTime {
        timed_out: bool,
        bytes_done: u64,
        remaining_ms: u128,
    },
}

impl Report for TransferEnded {
    fn ok(&self) -> bool {
        matches!(self.extent, Extent::Complete { .. })
    }

    fn message(&self) -> String {
        let size = self.bytes;
        match &self.extent {
            Extent::Complete { remote_path, .. } => {
                let (verb, to) = match self.direction {
                    Direction::Upload => ("Uploaded", remote_path),
                    Direction::Download => ("Downloaded", &self.local_path),
                };
                format!("{verb} {size} bytes to {to}, verified by SHA-256.")
            }
            Extent::OutOfTime { bytes_done, remaining_ms, .. } => format!(
                "Timed out after {bytes_done} of {size} bytes; the rest needs about {} s. The \
                 destination is unchanged. Repeat the same call to resume.",
                remaining_ms / 1000 + 1
            ),
        }
    }
}

impl OnDevice<'_> {
    pub async fn transfer(&self, transfer: &Transfer) -> Result<TransferEnded, Setback> {
        let Self { tool, call, .. } = self;
        let (target, (local, _)) = (self.target().await?, transfer.local(call)?);
        let Transfer { direction, overwrite, timeout, .. } = *transfer;
        let progress = &|done, total| call.host.progress(done, total);
        let spec = remote::Transfer {
            local: &local,
            remote: &transfer.remote_path,
            overwrite,
            timeout,
            progress,
        };
        let transferred = match direction {
            Direction::Upload => tool.remotes.upload(&target, spec, &call.cancel).await?,
            Direction::Download => tool.remotes.download(&target, spec, &call.cancel).await?,
        };
        let (bytes, extent) = match transferred {
            Transferred::Complete { size, sha256, remote_path, resumed_from } => {
                (size, Extent::Complete { sha256, remote_path, resumed_from })
            }
            Transferred::OutOfTime { done, size, remaining } => {
                let remaining_ms = remaining.as_millis();
                (size, Extent::OutOfTime { timed_out: true, bytes_done: done, remaining_ms })
            }
        };
        Ok(TransferEnded { direction, local_path: local.display().to_string(), bytes, extent })
    }
}
