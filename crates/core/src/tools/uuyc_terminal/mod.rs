//! `uuyc_terminal`: devices, commands, sessions and files on the user's other PCs.
//!
//! A call is parsed to a `Request`, its devices are resolved, the gate asks the user once, and its
//! `Task` runs on each device. Each task gives a typed `Report`, which words itself.

mod access;
mod answer;
mod command;
mod definition;
mod devices;
mod document;
mod fleet;
mod gate;
mod jobs;
mod local_file;
mod on_device;
mod request;
mod sessions;
mod transfer;
mod transfer_report;

use std::sync::Arc;

use futures_util::future::join_all;
use tokio::time::Instant;

use access::Resolved;
use answer::Answer;
pub use answer::{blank, render};
use definition::Action;
pub use definition::{definition, is_concurrency_safe};
use devices::{DesktopView, DeviceList};
use document::SeenFiles;
use fleet::Fleet;
use gate::{Gate, Purpose, Reach};
use jobs::JobList;
use on_device::OnDevice;
use request::{Request, Task};
use sessions::SessionClosed;
use transfer::Progress;

use super::Result;
use super::config::Config;
use super::fields::{Fields, Invalid};
use super::host::Call;
use crate::remote::{Recorder, Remotes, Session, Settings};
use crate::uuyc::devices::{Directory, LIST_TTL};
use crate::uuyc::{Device, Refusals};

/// What the tool keeps between calls.
pub struct UuycTerminal {
    directory: Directory,
    gate: Gate,
    refusals: Refusals,
    remotes: Arc<Remotes>,
    seen_files: SeenFiles,
}

/// One call of the tool.
struct Dispatch<'a> {
    tool: &'a UuycTerminal,
    config: &'a Config,
    call: &'a Call<'a>,
    action: Action,
    called_at: Instant,
}

impl UuycTerminal {
    pub fn new(config: &Config, recorder: Option<Recorder>) -> Self {
        let remotes = Remotes::new(Settings {
            idle_ttl: config.session_idle_ttl,
            grace: config.reconnect_grace,
            handshake_retries: config.handshake_retries,
            handshake_backoff: config.handshake_backoff,
            recorder,
        });
        let directory = Directory::new(config.cli_path.clone(), config.control_timeout);
        Self {
            directory,
            gate: Gate::default(),
            refusals: Refusals::default(),
            remotes: Arc::new(remotes),
            seen_files: SeenFiles::default(),
        }
    }

    pub fn directory(&self) -> &Directory {
        &self.directory
    }

    /// For the doctor: a sentence for each entry of `trustedDevices` that trusts nothing.
    pub fn idle_trust(config: &Config, devices: &[Device]) -> Vec<String> {
        access::idle_trust(config, devices)
    }

    pub async fn execute(
        &self,
        config: &Config,
        call: &Call<'_>,
        fields: Fields,
    ) -> Result<Answer> {
        let (action, request) = request::parse(fields, config, call)?;
        Dispatch { tool: self, config, call, action, called_at: Instant::now() }
            .serve(request)
            .await
    }

    /// For the command line: removes what we have left on these devices.
    pub async fn clean(
        &self,
        config: &Config,
        call: &Call<'_>,
        targets: &[String],
    ) -> Result<Answer> {
        let request = Request::OnDevices { targets: targets.into(), task: Task::RemoveHelper };
        Dispatch { tool: self, config, call, action: Action::Clean, called_at: Instant::now() }
            .serve(request)
            .await
    }

    pub async fn forget_agent(&self, agent: &str) {
        self.gate.forget(agent).await;
        self.seen_files.forget(agent);
        self.remotes.close_owner(agent).await;
    }

    pub async fn shutdown(&self) {
        self.remotes.shutdown().await;
    }
}

impl Dispatch<'_> {
    async fn serve(&self, request: Request) -> Result<Answer> {
        let Self { tool, call, action, .. } = *self;
        match request {
            Request::ListDevices => {
                let listing = call.unless_cancelled(tool.directory.listing(LIST_TTL)).await??;
                Ok(Answer::new(action, &DeviceList { devices: listing.devices.to_vec() }))
            }
            // Needs no consent: it only ends what the caller opened.
            Request::KillSession { session_id } => {
                let Session { id, device, .. } = self.session(&session_id)?;
                let closed = tool.remotes.kill_session(&id, call.agent()).await;
                closed.map_err(|error| Invalid::new("session_id", error))?;
                let mut answer = Answer::new(action, &SessionClosed { session_id: id });
                answer.device = Some(device);
                Ok(answer)
            }
            Request::RunInSession { session_id, target, mut command } => {
                let session = self.session(&session_id)?;
                let devices =
                    self.resolve("target", &[target.unwrap_or(session.device.id.clone())]).await?;
                if devices[0].device.id != session.device.id {
                    let problem = format!("the session is on {}; leave target out", session.device);
                    return Err(Invalid::new("target", problem).into());
                }
                command.session = Some(session);
                Ok(self.perform(&Task::Run(command), &devices, false).await?.remove(0))
            }
            Request::OnDevice { target, task } => {
                let devices = self.resolve("target", &[target]).await?;
                Ok(self.perform(&task, &devices, false).await?.remove(0))
            }
            Request::OnDevices { targets, task } => {
                let devices = self.resolve("targets", &targets).await?;
                let results = self.perform(&task, &devices, true).await?;
                Ok(Answer::new(action, &Fleet { results }))
            }
        }
    }

    async fn resolve(&self, field: &str, names: &[String]) -> Result<Vec<Resolved>> {
        access::resolve(&self.tool.directory, self.call, field, names).await
    }

    fn session(&self, id: &str) -> Result<Session> {
        let session = self.tool.remotes.session(id, self.call.agent());
        Ok(session.map_err(|error| Invalid::new("session_id", error))?)
    }

    /// An answer for each device, in their order.
    async fn perform(
        &self,
        task: &Task,
        devices: &[Resolved],
        is_one_of_many: bool,
    ) -> Result<Vec<Answer>> {
        let Self { tool, config, call, action, called_at } = *self;
        if let Some(purpose) = self.purpose(task) {
            // Nobody is asked about what can't be done anyway.
            let is_possible = |resolved: &Resolved| {
                purpose.reach == Reach::DesktopView || resolved.has_terminal().is_ok()
            };
            if devices.iter().any(is_possible) {
                tool.gate.pass(config, call, devices, &purpose).await?;
            }
        }
        let progress = &Progress::default();
        let answers = devices.iter().map(|resolved| async move {
            OnDevice { tool, config, call, action, called_at, resolved, is_one_of_many, progress }
                .answer(task)
                .await
        });
        join_all(answers).await.into_iter().collect()
    }

    /// What the user must allow. `None` for a task that only looks.
    fn purpose(&self, task: &Task) -> Option<Purpose> {
        Some(match task {
            Task::WaitOnline { .. } | Task::ListSessions => return None,
            Task::Connect => DesktopView::purpose("connect", "连接"),
            Task::Disconnect => DesktopView::purpose("disconnect", "断开"),
            Task::Run(command) => command.purpose(self.config.default_shell),
            Task::OpenSession(open) => open.purpose(self.config.default_shell),
            Task::Transfer(transfer) => transfer.purpose(self.call),
            Task::ReadFile(read) => read.purpose(),
            Task::EditFile(edit) => edit.purpose(),
            Task::RemoveHelper => {
                Purpose::new(Reach::Terminal).and("remove our helper", "删除辅助脚本")
            }
            Task::ListJobs => JobList::purpose(),
            Task::AttachJob(attach) => attach.purpose(),
        })
    }
}
