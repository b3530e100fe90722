//! All that callers share of one device. `driver` keeps a terminal open for them.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::sync::{Notify, Semaphore, watch};
use tokio::time::Instant;
use winshell_link::Client;
use winshell_text::CodePages;

use super::{Error, Target, lock};
use crate::uuyc::cli::RemoteSession;

/// Foreground jobs at a time, outside sessions. Each costs the device a PowerShell process.
const JOBS_AT_ONCE: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    /// No driver runs.
    Closed,
    /// For the first time, or again.
    Opening,
    Linked,
}

#[derive(Debug)]
pub struct State {
    pub client: Client,
    pub phase: Phase,
    /// With the latest password.
    pub target: Target,
    pub code_pages: Option<CodePages>,
    /// UU Remote's own sessions, as last listed.
    pub terminals: Vec<RemoteSession>,
    /// Live sessions, which a lost link must be mended for.
    pub sessions: usize,
    pub is_close_wanted: bool,
    calls: usize,
    used_at: Instant,
    /// How often a driver has given up, and why it last did.
    endings: u64,
    ending: Error,
    /// An ending that the next call must hear of, instead of opening again.
    unreported: Option<Error>,
}

#[derive(Debug)]
pub struct Connection {
    state: Mutex<State>,
    /// Tells callers that the state has changed.
    changes: watch::Sender<()>,
    /// Tells the driver that there is something to type.
    pub wake: Notify,
    pub turns: Arc<Semaphore>,
    /// Held while a `term` process of ours runs: in the older dialect a second displaces the first.
    pub term_process: tokio::sync::Mutex<()>,
    /// When the links' time began.
    pub epoch: Instant,
}

/// One call's use of a connection. It keeps the terminal open, and has it reopened.
#[derive(Debug)]
pub struct Lease {
    pub connection: Arc<Connection>,
    endings: u64,
}

impl Connection {
    pub fn new(target: &Target) -> Arc<Self> {
        let state = State {
            client: Client::default(),
            phase: Phase::Closed,
            target: target.clone(),
            code_pages: None,
            terminals: Vec::new(),
            sessions: 0,
            is_close_wanted: false,
            calls: 0,
            used_at: Instant::now(),
            endings: 0,
            ending: Error::Cancelled,
            unreported: None,
        };
        Arc::new(Self {
            state: Mutex::new(state),
            changes: watch::Sender::default(),
            wake: Notify::new(),
            turns: Semaphore::new(JOBS_AT_ONCE).into(),
            term_process: tokio::sync::Mutex::default(),
            epoch: Instant::now(),
        })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Changes what the device is to do.
    pub fn with_client<T>(&self, change: impl FnOnce(&mut Client) -> T) -> T {
        let result = change(&mut self.state().client);
        self.wake.notify_one();
        self.announce();
        result
    }

    pub fn announce(&self) {
        self.changes.send_replace(());
    }

    /// Waits until `look` finds something.
    pub async fn until<T>(&self, mut look: impl FnMut(&mut State) -> Option<T>) -> T {
        let mut changes = self.changes.subscribe();
        loop {
            if let Some(found) = look(&mut self.state()) {
                return found;
            }
            // The sender is our own, so it is never gone.
            let _ = changes.changed().await;
        }
    }

    /// Also tells whether the caller must start a driver.
    pub fn lease(self: &Arc<Self>, target: &Target) -> Result<(Lease, bool), Error> {
        let mut state = self.state();
        if let Some(ending) = state.unreported.take() {
            return Err(ending);
        }
        let is_closed = state.phase == Phase::Closed;
        if is_closed {
            state.phase = Phase::Opening;
        }
        state.calls += 1;
        state.target = target.clone();
        Ok((Lease { connection: self.clone(), endings: state.endings }, is_closed))
    }
}

impl State {
    /// Whether a lost link would be missed.
    pub fn is_needed(&self) -> bool {
        self.calls > 0 || self.sessions > 0 || self.client.jobs().next().is_some()
    }

    pub fn is_done(&self, idle_ttl: Duration) -> bool {
        let has_expired = self.sessions == 0 && self.used_at.elapsed() >= idle_ttl;
        self.calls == 0 && (has_expired || self.is_close_wanted)
    }

    /// Fails the calls that are under way. A later one opens afresh.
    pub fn end(&mut self, reason: Error) {
        self.client.disconnect();
        // Opening at once would take the terminal back from whoever took it.
        if self.calls == 0 && reason.is_displacement() {
            self.unreported = Some(reason.clone());
        }
        (self.phase, self.ending, self.is_close_wanted) = (Phase::Closed, reason, false);
        self.endings += 1;
    }
}

impl Lease {
    /// Waits until `look` finds something, or the device is out of reach for good.
    pub async fn until<T>(
        &self,
        mut look: impl FnMut(&mut State) -> Option<T>,
    ) -> Result<T, Error> {
        let look = |state: &mut State| match look(state) {
            Some(found) => Some(Ok(found)),
            None => (state.endings != self.endings).then(|| Err(state.ending.clone())),
        };
        self.connection.until(look).await
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut state = self.connection.state();
        state.calls -= 1;
        state.used_at = Instant::now();
    }
}
