//! Commands and files on remote PCs, through a terminal that is a sampled screen and loses input.
//!
//! Each device gets one terminal. A helper is typed into it, a reliable link runs to the helper,
//! and commands run in the helper's child shells. See docs/remote-link.md.

mod cmd;
mod connection;
mod disk;
mod driver;
mod error;
mod fetch;
mod files;
mod message;
mod open;
mod record;
mod script;
mod sessions;
mod terminal;
mod worker;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use connection::{Connection, InUse};
use driver::Driver;
pub use error::Error;
pub use files::{FILE_LIMIT, Transfer, Transferred};
pub use record::{Recorder, Replay, Traffic, replay};
pub use sessions::Session;
use sessions::Sessions;
use worker::Worker;

use crate::job::Captured;
use crate::uuyc::cli::{Cli, Dialect, RemoteSession};
use crate::uuyc::{Device, Failure, Shell, Unlock};
use winshell_text::CodePages;

#[derive(Clone)]
pub struct Settings {
    /// Of a session, and of a terminal.
    pub idle_ttl: Duration,
    pub handshake_retries: u32,
    pub handshake_backoff: Duration,
    pub recorder: Option<Recorder>,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub cli: Arc<Cli>,
    pub device: Device,
    pub unlock: Unlock,
}

#[derive(Clone, Copy, Debug)]
pub struct Command<'a> {
    pub text: &'a str,
    pub shell: Shell,
    pub workdir: Option<&'a str>,
    /// Counted from when the device has the whole command.
    pub timeout: Duration,
}

#[derive(Debug)]
pub struct Outcome {
    pub ending: Ending,
    pub stdout: Captured,
    pub stderr: Captured,
    /// Output was left on the device for lack of time.
    pub cut_short: bool,
    /// The session's shell has ended. Its next command starts in a fresh one.
    pub state_lost: bool,
    pub code_pages: Option<CodePages>,
}

#[derive(Debug, PartialEq)]
pub enum Ending {
    Exited(i32),
    TimedOut,
    /// The link ended after the command was sent. It ran at most once.
    Unknown(Failure),
}

#[derive(Debug)]
pub struct Listing {
    pub ours: Vec<Session>,
    pub terminals: Vec<RemoteSession>,
    /// `terminals` is the last known list, since asking would displace our terminal.
    pub stale: bool,
}

/// What is kept for each device.
#[derive(Default)]
struct Station {
    /// The last is the current one. Those before it are still cleaning up.
    connections: Vec<Arc<Connection>>,
    channel: Arc<tokio::sync::Mutex<()>>,
    terminals: Vec<RemoteSession>,
}

/// All terminals and sessions of one plugin instance. Nothing starts before its first use.
pub struct Remotes {
    settings: Settings,
    stations: Mutex<HashMap<String, Station>>,
    sessions: Sessions,
    shutdown: CancellationToken,
}

impl Remotes {
    pub fn new(settings: Settings) -> Self {
        let shutdown = CancellationToken::new();
        Self { settings, stations: Mutex::default(), sessions: Sessions::default(), shutdown }
    }

    /// Runs a command in a shell of its own.
    pub async fn exec(
        &self,
        target: &Target,
        command: Command<'_>,
        cancel: &CancellationToken,
    ) -> Result<Outcome, Error> {
        let in_use = self.connect(target, cancel).await?;
        let _turn =
            cancel.run_until_cancelled(in_use.0.turns.acquire()).await.ok_or(Error::Cancelled)?;
        Worker::new(&in_use.0).command(command, false, cancel).await
    }

    pub async fn list_sessions(
        &self,
        target: &Target,
        owner: &str,
        cancel: &CancellationToken,
    ) -> Result<Listing, Error> {
        let Target { cli, device, unlock } = target;
        let list = async {
            let channel = self.station(&device.id, |station| station.channel.clone());
            let _channel = loop {
                if cli.dialect() != Dialect::Flags {
                    break None;
                } else if let Ok(channel) = channel.try_lock() {
                    break Some(channel);
                } else if self.station(&device.id, |station| station.is_attached()) {
                    return Ok(true);
                }
                tokio::time::sleep(Duration::from_millis(50)).await;
            };
            let terminals = cli.list_sessions(&device.id, unlock).await?;
            self.station(&device.id, |station| station.terminals = terminals);
            Ok::<_, Error>(false)
        };
        let stale = cancel.run_until_cancelled(list).await.ok_or(Error::Cancelled)??;
        let terminals = self.station(&device.id, |station| station.terminals.clone());
        Ok(Listing { ours: self.sessions_on(&device.id, owner), terminals, stale })
    }

    /// Ends every call, session and terminal, for good.
    pub async fn shutdown(&self) {
        self.shutdown.cancel();
        lock(&self.sessions).clear();
        let closing: Vec<_> =
            lock(&self.stations).values().flat_map(|station| station.connections.clone()).collect();
        for connection in closing {
            connection.cleaned_up.cancelled().await;
        }
    }

    fn station<T>(&self, device_id: &str, action: impl FnOnce(&mut Station) -> T) -> T {
        action(lock(&self.stations).entry(device_id.into()).or_default())
    }

    /// The device's terminal, with a helper that answers. One that has died is replaced, once.
    async fn connect(&self, target: &Target, cancel: &CancellationToken) -> Result<InUse, Error> {
        let mut may_reopen = true;
        loop {
            let in_use = self.station(&target.device.id, |station| self.enter(station, target))?;
            let connection = &in_use.0;
            if cancel.run_until_cancelled(connection.ready()).await.ok_or(Error::Cancelled)? {
                return Ok(in_use);
            }
            if connection.hello().is_none() || !std::mem::take(&mut may_reopen) {
                return Err(connection.ending());
            }
        }
    }

    fn enter(&self, station: &mut Station, target: &Target) -> Result<InUse, Error> {
        if self.shutdown.is_cancelled() {
            return Err(Error::Cancelled);
        }
        if let Some(current) = station.connections.last() {
            if let Some(in_use) = current.enter() {
                return Ok(in_use);
            }
            // Opening at once would take the terminal back from whoever took it.
            if current.is_newly_displaced() {
                return Err(current.ending());
            }
        }
        station.connections.retain(|connection| !connection.cleaned_up.is_cancelled());
        let in_use = Connection::open(self.shutdown.child_token());
        station.connections.push(in_use.0.clone());
        let (connection, channel) = (in_use.0.clone(), station.channel.clone());
        Driver { connection, target: target.clone(), settings: self.settings.clone(), channel }
            .spawn();
        Ok(in_use)
    }
}

impl Drop for Remotes {
    fn drop(&mut self) {
        self.shutdown.cancel();
    }
}

impl Station {
    fn is_attached(&self) -> bool {
        self.connections.last().is_some_and(|connection| !connection.ended.is_cancelled())
    }
}

/// A panic elsewhere must not make every later call panic too.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
