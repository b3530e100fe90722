//! One task on one device, after the gate. What the device or its link prevents is a result with
//! `ok: false`, not an error.

use tokio::time::Instant;

use super::UuycTerminal;
use super::access::Resolved;
use super::answer::{Answer, Failed};
use super::definition::Action;
use super::request::Task;
use super::transfer::Progress;
use crate::remote::files::FileError;
use crate::remote::{self, Target};
use crate::tools::config::Config;
use crate::tools::host::Call;
use crate::tools::{Error, Result};
use crate::uuyc::Failure;

pub struct OnDevice<'a> {
    pub tool: &'a UuycTerminal,
    pub config: &'a Config,
    pub call: &'a Call<'a>,
    pub action: Action,
    pub called_at: Instant,
    pub resolved: &'a Resolved,
    /// The call named a list of devices.
    pub is_one_of_many: bool,
    pub progress: &'a Progress,
}

/// Why a task stopped short.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub enum Setback {
    Here(#[from] Error),
    OnDevice(#[from] remote::Error),
    File(FileError),
}

impl From<FileError> for Setback {
    fn from(error: FileError) -> Self {
        match error {
            FileError::NotStarted(error) => Self::OnDevice(error),
            error => Self::File(error),
        }
    }
}

impl From<Failure> for Setback {
    fn from(failure: Failure) -> Self {
        Self::OnDevice(failure.into())
    }
}

impl OnDevice<'_> {
    pub async fn answer(&self, task: &Task) -> Result<Answer> {
        let mut failed = match self.perform(task).await {
            Ok(answer) => return Ok(answer),
            Err(Setback::Here(Error::Cancelled) | Setback::OnDevice(remote::Error::Cancelled)) => {
                return Err(Error::Cancelled);
            }
            // An error would hide what happened on the other devices.
            Err(Setback::Here(error)) if self.is_one_of_many => {
                Failed::new(self.action, error.to_string(), None)
            }
            Err(Setback::Here(error)) => return Err(error),
            Err(Setback::File(error)) => Failed::new(self.action, error.to_string(), None),
            Err(Setback::OnDevice(error)) => {
                // The device may have a new id, or have gone since it was listed.
                if matches!(error, remote::Error::Cli(_)) && self.resolved.device.online {
                    self.tool.directory.forget_listing().await;
                }
                Failed::new(self.action, error.to_string(), Some(&error))
            }
        };
        if let Task::Run(command) = task {
            failed.session_id = command.session_id();
        }
        Ok(Answer::new(self.action, &failed).about(self.resolved))
    }

    async fn perform(&self, task: &Task) -> std::result::Result<Answer, Setback> {
        let action = self.action;
        let answer = match task {
            Task::Connect => Answer::new(action, &self.connect().await?),
            Task::Disconnect => Answer::new(action, &self.disconnect().await?),
            Task::WaitOnline { timeout } => {
                let waited = self.wait_online(*timeout).await?;
                let mut answer = Answer::new(action, &waited).about(self.resolved);
                answer.device = Some(waited.device);
                return Ok(answer);
            }
            Task::Run(command) if command.job.background => {
                Answer::new(action, &self.start_command(command).await?)
            }
            Task::Run(command) => Answer::new(action, &self.run(command).await?),
            Task::OpenSession(open) => Answer::new(action, &self.open_session(open).await?),
            Task::ListSessions => Answer::new(action, &self.list_sessions().await?),
            Task::Transfer(transfer) if transfer.background => {
                Answer::new(action, &self.start_transfer(transfer).await?)
            }
            Task::Transfer(transfer) => Answer::new(action, &self.transfer(transfer).await?),
            Task::ReadFile(read) => Answer::new(action, &self.read_file(read).await?),
            Task::EditFile(edit) => Answer::new(action, &self.edit_file(edit).await?),
            Task::RemoveHelper => Answer::new(action, &self.remove_helper().await?),
            Task::ListJobs => Answer::new(action, &self.list_jobs().await?),
            Task::AttachJob(attach) => Answer::new(action, &self.attach_job(attach).await?),
        };
        Ok(answer.about(self.resolved))
    }

    /// The device with its password, if it has a terminal.
    pub async fn target(&self) -> std::result::Result<Target, Setback> {
        self.resolved.has_terminal()?;
        Ok(self.resolved.with_password(self.config, self.call, &self.tool.refusals).await?)
    }
}
