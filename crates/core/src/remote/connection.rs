//! A device's one terminal, as its callers share it. `driver` runs it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::sync::{Notify, Semaphore, mpsc, watch};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::message::{Hello, Reply, Request, Script, WorkerId};
use super::script::Stored;
use super::{Error, lock};
use crate::uuyc::{Cause, Failure};
use winshell_link::{Link, Ticket};

/// Commands and transfers at a time, outside sessions. Each costs the device a PowerShell process.
const CALLS_AT_ONCE: usize = 8;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    pub hello: Option<Hello>,
    /// No heartbeat is overdue.
    pub responsive: bool,
    pub delivered: Ticket,
}

#[derive(Debug)]
pub struct State {
    /// Once the helper runs.
    pub link: Option<Link>,
    pub routes: HashMap<WorkerId, mpsc::UnboundedSender<Reply>>,
    last_worker: WorkerId,
    defined: HashSet<Stored>,
    calls: usize,
    used_at: Instant,
    ending: Option<Error>,
    /// Whether a caller has been told of the ending.
    reported: bool,
}

#[derive(Debug)]
pub struct Connection {
    state: Mutex<State>,
    pub status: watch::Sender<Status>,
    /// Tells the driver that there is something to type.
    pub wake: Notify,
    pub turns: Semaphore,
    /// Tells the driver to close the terminal.
    pub close: CancellationToken,
    /// Fires when no call can go on, and `cleaned_up` when nothing is left to wait for.
    pub ended: CancellationToken,
    pub cleaned_up: CancellationToken,
}

/// Keeps a connection from expiring.
#[derive(Debug)]
pub struct InUse(pub Arc<Connection>);

impl Drop for InUse {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.calls -= 1;
        state.used_at = Instant::now();
    }
}

impl Connection {
    pub fn open(close: CancellationToken) -> InUse {
        let state = State {
            link: None,
            routes: HashMap::new(),
            last_worker: 0,
            defined: HashSet::new(),
            calls: 1,
            used_at: Instant::now(),
            ending: None,
            reported: false,
        };
        InUse(Arc::new(Self {
            state: Mutex::new(state),
            status: watch::Sender::default(),
            wake: Notify::new(),
            turns: Semaphore::new(CALLS_AT_ONCE),
            close,
            ended: CancellationToken::new(),
            cleaned_up: CancellationToken::new(),
        }))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// None if it has ended, or is about to.
    pub fn enter(self: &Arc<Self>) -> Option<InUse> {
        let mut state = self.state();
        (state.ending.is_none() && !self.close.is_cancelled()).then(|| {
            state.calls += 1;
            InUse(self.clone())
        })
    }

    pub fn close_if_idle(&self, idle_ttl: Duration) {
        let state = self.state();
        if state.calls == 0 && state.used_at.elapsed() >= idle_ttl {
            self.close.cancel();
        }
    }

    /// The first reason stands.
    pub fn end(&self, reason: Error) {
        let mut state = self.state();
        state.ending.get_or_insert(reason);
        state.routes.clear();
        self.ended.cancel();
    }

    /// Why it ended, for telling a caller.
    pub fn ending(&self) -> Error {
        let mut state = self.state();
        state.reported = true;
        state.ending.clone().unwrap_or(Error::Cancelled)
    }

    /// Whether somebody took the terminal, and no caller has been told.
    pub fn is_newly_displaced(&self) -> bool {
        let state = self.state();
        !state.reported
            && matches!(state.ending, Some(Error::Cli(Failure { cause: Cause::Displaced, .. })))
    }

    /// Why a link that was up has ended.
    pub fn failure(&self) -> Failure {
        match self.ending() {
            Error::Cli(failure) => failure,
            _ => Cause::LinkLost.saying("the terminal was closed from this side"),
        }
    }

    async fn wait_for(&self, done: impl FnMut(&Status) -> bool) -> bool {
        let mut status = self.status.subscribe();
        tokio::select! {
            biased;
            () = self.ended.cancelled() => false,
            _ = status.wait_for(done) => true,
        }
    }

    /// Waits until the helper runs and answers. False if the connection ends first.
    pub async fn ready(&self) -> bool {
        self.wait_for(|status| status.responsive).await
    }

    /// False if the connection ends first.
    pub async fn delivered(&self, ticket: Ticket) -> bool {
        self.wait_for(|status| status.delivered >= ticket).await
    }

    pub fn hello(&self) -> Option<Hello> {
        self.status.borrow().hello
    }

    /// A new worker's id, and its replies, which end with the connection.
    pub fn add_worker(&self) -> (WorkerId, mpsc::UnboundedReceiver<Reply>) {
        let (route, replies) = mpsc::unbounded_channel();
        let mut state = self.state();
        state.last_worker += 1;
        let id = state.last_worker;
        if state.ending.is_none() {
            state.routes.insert(id, route);
        }
        (id, replies)
    }

    /// Returns the request's ticket and length.
    pub fn send(&self, request: &Request) -> (Ticket, usize) {
        let text = request.to_string();
        let State { link: Some(link), defined, .. } = &mut *self.state() else { return (0, 0) };
        if let Request::Run { job, .. } = request
            && let Script::Stored(script, _) = job.script
            && defined.insert(script)
        {
            link.send(&Request::Define(script).to_string());
        }
        self.wake.notify_one();
        (link.send(&text), text.len())
    }

    /// True if the request will never be acted on.
    pub fn withdraw(&self, ticket: Ticket) -> bool {
        self.state().link.as_mut().is_none_or(|link| link.withdraw(ticket))
    }

    pub fn round_trip(&self) -> Duration {
        self.state().link.as_ref().map_or(Duration::ZERO, Link::round_trip)
    }

    /// About how many incompressible bytes the helper can send in `time`.
    pub fn capacity(&self, time: Duration) -> usize {
        let pace = self.state().link.as_ref().map_or(Duration::MAX, Link::pace);
        let bytes = self.hello().map_or(0, |hello| hello.cells) * 2 / 3;
        usize::try_from(u128::from(bytes) * time.as_millis() / pace.as_millis())
            .unwrap_or(usize::MAX)
    }

    /// How long to wait for an answer that the helper can give at once.
    pub fn grace(&self) -> Duration {
        Duration::from_secs(3) + 4 * self.round_trip()
    }
}
