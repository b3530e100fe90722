//! Sessions: workers that are kept between commands, each for the agent that opened it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::worker::Worker;
use super::{Command, Ending, Error, Outcome, Remotes, Target, lock};
use crate::uuyc::{Device, Shell};

/// On one device. Each is a PowerShell process there.
pub const SESSION_LIMIT: usize = 32;
const START_LIMIT: Duration = Duration::from_mins(1);

#[derive(Clone, Debug)]
pub struct Session {
    pub id: String,
    pub device: Device,
    pub shell: Shell,
}

pub type Sessions = Arc<Mutex<HashMap<String, Arc<Entry>>>>;

#[derive(Debug)]
pub struct Entry {
    session: Session,
    owner: String,
    /// Where a fresh shell starts.
    workdir: Option<String>,
    closed: CancellationToken,
    /// Locked for the length of a command.
    slot: tokio::sync::Mutex<Slot>,
}

#[derive(Debug)]
struct Slot {
    worker: Option<Worker>,
    /// Whether the caller believes that the shell has its state. If it hasn't, a command could act
    /// in the wrong directory, so the caller is told first.
    has_state: bool,
    used_at: Instant,
}

impl Remotes {
    /// Returns the session's id, once its shell has answered.
    pub async fn open_session(
        &self,
        target: &Target,
        owner: &str,
        shell: Shell,
        workdir: Option<&str>,
        cancel: &CancellationToken,
    ) -> Result<String, Error> {
        let in_use = self.connect(target, cancel).await?;
        let mut worker = Worker::new(&in_use.0);
        let nothing = Command { text: "", shell: Shell::PowerShell, workdir, timeout: START_LIMIT };
        match worker.command(nothing, true, cancel).await? {
            Outcome { ending: Ending::Unknown(failure), .. } => return Err(failure.into()),
            Outcome { ending: Ending::Exited(0), state_lost: false, .. } => {}
            Outcome { stderr, .. } => {
                return Err(Error::WorkerFailed(String::from_utf8_lossy(&stderr.head).into()));
            }
        }

        let id = uuid::Uuid::new_v4().to_string();
        let entry = Arc::new(Entry {
            session: Session { id: id.clone(), device: target.device.clone(), shell },
            owner: owner.into(),
            workdir: workdir.map(Into::into),
            closed: self.shutdown.child_token(),
            slot: Slot { worker: Some(worker), has_state: true, used_at: Instant::now() }.into(),
        });
        let mut sessions = lock(&self.sessions);
        let on_device =
            sessions.values().filter(|entry| entry.session.device.id == target.device.id);
        if on_device.count() >= SESSION_LIMIT {
            return Err(Error::TooManySessions);
        }
        sessions.insert(id.clone(), entry.clone());
        tokio::spawn(expire(entry, self.sessions.clone(), self.settings.idle_ttl));
        Ok(id)
    }

    /// Another agent's session is as good as none.
    fn entry(&self, id: &str, owner: &str) -> Result<Arc<Entry>, Error> {
        let entry = lock(&self.sessions).get(id).cloned();
        entry.filter(|entry| entry.owner == owner).ok_or(Error::NoSuchSession)
    }

    pub fn session(&self, id: &str, owner: &str) -> Result<Session, Error> {
        self.entry(id, owner).map(|entry| entry.session.clone())
    }

    pub(super) fn sessions_on(&self, device_id: &str, owner: &str) -> Vec<Session> {
        let sessions = lock(&self.sessions);
        let ours =
            sessions.values().filter(|e| e.owner == owner && e.session.device.id == device_id);
        ours.map(|entry| entry.session.clone()).collect()
    }

    /// Commands in one session take turns.
    pub async fn run_in_session(
        &self,
        target: &Target,
        id: &str,
        owner: &str,
        command: Command<'_>,
        cancel: &CancellationToken,
    ) -> Result<Outcome, Error> {
        let entry = self.entry(id, owner)?;
        let stop = entry.closed.child_token();
        let mut run = std::pin::pin!(self.take_turn(target, &entry, command, &stop));
        match cancel.run_until_cancelled(&mut run).await {
            Some(Err(Error::Cancelled)) => Err(Error::SessionClosed),
            Some(result) => result,
            None => {
                stop.cancel();
                run.await
            }
        }
    }

    async fn take_turn(
        &self,
        target: &Target,
        entry: &Entry,
        mut command: Command<'_>,
        stop: &CancellationToken,
    ) -> Result<Outcome, Error> {
        let mut slot = stop.run_until_cancelled(entry.slot.lock()).await.ok_or(Error::Cancelled)?;
        slot.used_at = Instant::now();
        let in_use = self.connect(target, stop).await?;
        // Taken out, so that if this call is dropped its command is ended too.
        let worker = slot.worker.take().filter(|worker| Arc::ptr_eq(&worker.connection, &in_use.0));
        if worker.is_none() {
            if std::mem::take(&mut slot.has_state) {
                return Err(Error::StateLost);
            }
            command.workdir = command.workdir.or(entry.workdir.as_deref());
        }
        let mut worker = worker.unwrap_or_else(|| Worker::new(&in_use.0));
        slot.has_state = true;
        let result = worker.command(command, true, stop).await;
        let told = matches!(result, Ok(Outcome { state_lost: true, .. }) | Err(Error::StateLost));
        let has_state = worker.has_run && !told;
        let worker = Some(worker).filter(|worker| worker.has_run && !worker.is_spent);
        *slot = Slot { worker, has_state, used_at: Instant::now() };
        result
    }

    pub async fn kill_session(&self, id: &str, owner: &str) -> Result<(), Error> {
        self.entry(id, owner)?;
        self.close_sessions(|entry| entry.session.id == id).await;
        Ok(())
    }

    pub async fn close_owner(&self, owner: &str) {
        self.close_sessions(|entry| entry.owner == owner).await;
    }

    async fn close_sessions(&self, chosen: impl Fn(&Entry) -> bool) {
        let entries: Vec<_> = lock(&self.sessions).extract_if(|_, entry| chosen(entry)).collect();
        let close = async |entry: Arc<Entry>| {
            entry.closed.cancel();
            let worker = entry.slot.lock().await.worker.take();
            if let Some(worker) = worker {
                worker.end().await;
            }
        };
        futures_util::future::join_all(entries.into_iter().map(|(_, entry)| close(entry))).await;
    }
}

/// Recycles a session once it has been idle for `ttl`.
async fn expire(entry: Arc<Entry>, sessions: Sessions, ttl: Duration) {
    let idle = async {
        loop {
            let slot = entry.slot.lock().await;
            let Some(left) = ttl.checked_sub(slot.used_at.elapsed()) else { break };
            drop(slot);
            sleep(left).await;
        }
    };
    entry.closed.run_until_cancelled(idle).await;
    lock(&sessions).remove(&entry.session.id);
}
