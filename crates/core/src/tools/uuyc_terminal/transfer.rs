//! `upload` and `download`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;
use winshell_text::DecodeOptions;

use super::access::Resolved;
use super::answer::Report;
use super::gate::{Purpose, Reach};
use super::jobs::JobStarted;
use super::local_file;
use super::on_device::{OnDevice, Setback};
use super::transfer_report::{TransferEnded, progress_line};
use crate::job::{Description, Ending, Event, Feed};
use crate::remote::files::{self, FileError};
use crate::remote::{Remotes, Target};
use crate::tools::host::Call;

/// The timeout of a background transfer that was given none.
const NO_HURRY: Duration = Duration::from_hours(7 * 24);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Upload,
    Download,
}

#[derive(Clone)]
pub struct Transfer {
    pub direction: Direction,
    /// With its links resolved, once: one that appears in it later is not followed.
    pub local: PathBuf,
    /// A downloaded file goes inside it.
    pub local_is_folder: bool,
    pub remote_path: String,
    pub overwrite: bool,
    pub timeout: Option<Duration>,
    pub background: bool,
}

impl Transfer {
    pub fn purpose(&self, call: &Call<'_>) -> Purpose {
        let local = &self.local;
        let is_upload = self.direction == Direction::Upload;
        let is_outside = is_upload && local_file::is_outside_workspace(call, local);
        let reach = if is_outside { Reach::OutsideWorkspace } else { Reach::Terminal };
        let (is_folder, local, remote) =
            (is_upload && local.is_dir(), local.display(), &self.remote_path);
        Purpose::new(reach)
            .and_if(is_upload, "upload ", "上传")
            .and_if(is_folder, "the whole folder ", "整个文件夹")
            .and_if(is_upload, &local.to_string(), &format!(" {local}"))
            .and_if(is_outside, " (outside the workspace)", "（位于工作区之外）")
            .and_if(is_upload, &format!(" to {remote}"), &format!(" 到 {remote}"))
            .and_if(
                !is_upload,
                &format!("download {remote} to {local}"),
                &format!("下载 {remote} 到 {local}"),
            )
            .and_if(self.overwrite, ", replacing any file there", "，并覆盖已有文件")
            .and_if(self.background, ", in the background", "（在后台进行）")
    }
}

/// A transfer with all that it needs, so that it can outlast the call.
struct Ready {
    transfer: Transfer,
    remotes: Arc<Remotes>,
    target: Target,
}

impl Ready {
    async fn run(
        &self,
        progress: &(dyn Fn(u64, u64) + Send + Sync),
    ) -> Result<TransferEnded, FileError> {
        let Self { transfer, remotes, target } = self;
        let spec = files::Transfer {
            local: &transfer.local,
            local_is_folder: transfer.local_is_folder,
            remote: &transfer.remote_path,
            overwrite: transfer.overwrite,
            timeout: transfer.timeout.unwrap_or(NO_HURRY),
            progress,
        };
        let transferred = match transfer.direction {
            Direction::Upload => Box::pin(files::upload(remotes, target, &spec)).await?,
            Direction::Download => Box::pin(files::download(remotes, target, &spec)).await?,
        };
        Ok(TransferEnded::new(transfer.direction, transferred))
    }

    /// It needs this end, so unlike a command it ends with its agent. The same call resumes it.
    async fn run_as_job(self, Feed { events, stop, detach, .. }: Feed) {
        let first = Mutex::new(None);
        let progress = |done, size| {
            let mut first = first.lock().unwrap_or_else(PoisonError::into_inner);
            let &mut (since, from) = first.get_or_insert((Instant::now(), done));
            // If the reader is behind, the next line will do.
            let _ =
                events.try_send(Event::Progress(progress_line(from, done, size, since.elapsed())));
        };
        let _ = events.try_send(Event::Progress("looking at what the destination has".into()));
        let ending = tokio::select! {
            ended = self.run(&progress) => match ended {
                Ok(report) if report.ok() => Ending::Finished(report.message()),
                Ok(report) => Ending::Failed(report.message()),
                Err(error) => Ending::Failed(error.to_string()),
            },
            () = stop.cancelled() => Ending::Stopped,
            () = detach.cancelled() => Ending::Stopped,
        };
        let _ = events.send(Event::Ended(ending)).await;
    }
}

impl OnDevice<'_> {
    pub async fn transfer(&self, transfer: &Transfer) -> Result<TransferEnded, Setback> {
        let ready = self.ready(transfer).await?;
        let progress = |done, size| {
            let (done, size) = self.progress.of_all(&self.resolved.device.id, done, size);
            self.call.host.progress(done, size);
        };
        Ok(self.call.unless_cancelled(ready.run(&progress)).await??)
    }

    pub async fn start_transfer(&self, transfer: &Transfer) -> Result<JobStarted, Setback> {
        let ready = self.ready(transfer).await?;
        let (local, remote, device) =
            (transfer.local.display(), &transfer.remote_path, &self.resolved.device.name);
        let label = match transfer.direction {
            Direction::Upload => format!("upload {local} to {remote} on {device}"),
            Direction::Download => format!("download {remote} from {device}"),
        };
        let (job_id, feed) =
            self.call.start_job(Description::new(label, DecodeOptions::default())).await?;
        tokio::spawn(ready.run_as_job(feed));
        Ok(JobStarted { job_id, ..JobStarted::default() })
    }

    async fn ready(&self, transfer: &Transfer) -> Result<Ready, Setback> {
        let (target, mut transfer) = (self.target().await?, transfer.clone());
        if self.is_one_of_many && transfer.direction == Direction::Download {
            transfer.local.push(subfolder(self.resolved));
            transfer.local_is_folder = true;
        }
        Ok(Ready { transfer, remotes: self.tool.remotes.clone(), target })
    }
}

/// The device's name, and its id too if another of the account would have the same folder.
fn subfolder(resolved: &Resolved) -> String {
    let name = files::portable_name(&resolved.device.name);
    let mut others = resolved.listing.devices.iter().filter(|other| other.id != resolved.device.id);
    if others.any(|other| files::portable_name(&other.name).to_lowercase() == name.to_lowercase()) {
        format!("{name} ({})", files::portable_name(&resolved.device.id))
    } else {
        name
    }
}

/// The bytes done and in all, by device, so that one call shows one progress bar.
#[derive(Default)]
pub struct Progress(Mutex<HashMap<String, (u64, u64)>>);

impl Progress {
    fn of_all(&self, device_id: &str, done: u64, size: u64) -> (u64, u64) {
        let mut devices = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        devices.insert(device_id.into(), (done, size));
        devices.values().fold((0, 0), |sum, each| (sum.0 + each.0, sum.1 + each.1))
    }
}
