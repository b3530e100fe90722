//! All that the server remembers between calls.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, UNIX_EPOCH};

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use crate::call::Event;
use crate::failure::Failure;
use crate::session::Session;
use crate::settings::{Device, Settings};
use crate::wmi::Detached;
use crate::{shells, wire};

/// Real ids don't fit an `i32` either.
const FIRST_SESSION_ID: u64 = 2_147_483_650;

pub struct World {
    pub home: PathBuf,
    settings: Mutex<Arc<Settings>>,
    state: Mutex<State>,
    log: Mutex<File>,
}

#[derive(Default)]
pub struct State {
    /// Every session ever started.
    pub sessions: Vec<Arc<Session>>,
    /// Every process ever created through WMI.
    pub detached: Vec<Arc<Detached>>,
    /// The devices that nothing reaches for now.
    pub outages: HashSet<String>,
    pub connected: Vec<String>,
    pub script: Vec<ScriptedFailure>,
    pub aborted_opens: HashMap<String, Instant>,
    term_calls: Vec<Instant>,
}

impl State {
    /// Ends every process of one device or all, as a loss of power does.
    pub fn kill_everything(&self, device: Option<&str>) {
        let is_chosen = |id: &str| device.is_none_or(|device| id == device);
        for detached in self.detached.iter().filter(|it| is_chosen(&it.device)) {
            detached.family.kill();
        }
        for session in self.sessions.iter().filter(|it| is_chosen(&it.device)) {
            session.state().was_killed = true;
            session.family.kill();
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScriptedFailure {
    failure: Failure,
    /// The first word of the calls that it strikes.
    command: String,
    /// Strike only opens with this shell.
    shell: Option<String>,
    /// None means always.
    times: Option<u32>,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn epoch_ms() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis().try_into().unwrap_or_default()
}

impl World {
    pub fn new(home: &Path) -> Result<Self> {
        Ok(Self {
            home: home.to_owned(),
            settings: Mutex::new(Arc::new(Settings::read(home)?)),
            state: Mutex::default(),
            log: Mutex::new(File::create(home.join("log.jsonl"))?),
        })
    }

    pub fn settings(&self) -> Arc<Settings> {
        lock(&self.settings).clone()
    }

    pub fn reload(&self) -> Result<()> {
        let mut settings = lock(&self.settings);
        *settings = Arc::new(Settings::read(&self.home)?);
        Ok(())
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn log(&self, event: &str, mut fields: Value) {
        fields["event"] = event.into();
        fields["at"] = epoch_ms().into();
        wire::send(&*lock(&self.log), &fields).expect("the log can be written");
    }

    pub fn scripted_failure(&self, command: &str, shell: Option<&str>) -> Option<Failure> {
        let mut state = self.state();
        let next = state.script.iter_mut().find(|it| {
            it.command == command
                && it.times != Some(0)
                && (it.shell.is_none() || it.shell.as_deref() == shell)
        })?;
        next.times = next.times.map(|times| times - 1);
        Some(next.failure.clone())
    }

    /// Every `term` call counts towards the rate limit, even a refused one.
    pub fn admit_term_call(&self, device: &str) -> Result<(), Failure> {
        let faults = &self.settings().faults;
        let within = |at: &Instant, ms| at.elapsed() < Duration::from_millis(ms);
        let mut state = self.state();
        state.term_calls.push(Instant::now());
        if let Some(limit) = &faults.rate_limit
            && state.term_calls.iter().filter(|at| within(at, limit.window_ms)).count()
                > limit.calls
        {
            return Err(Failure::RateLimit);
        }
        match state.aborted_opens.get(device) {
            Some(at) if within(at, faults.cold_ms) => Err(Failure::EnvironmentWait),
            _ => Ok(()),
        }
    }

    pub fn start_session(
        &self,
        device: &Device,
        name: Option<&str>,
        shell: &str,
    ) -> Result<Arc<Session>> {
        let settings = self.settings();
        let mut state = self.state();
        let number = state.sessions.len() as u64;
        let name = name.map_or_else(|| format!("session{}", number + 1), str::to_owned);
        let command = shells::command(&self.home, &settings.pwsh, device, shell)?;
        let id = FIRST_SESSION_ID + number;
        let session = Session::start(id, name, device, shell, command, &settings.link)?;
        state.sessions.push(session.clone());
        Ok(session)
    }

    /// The rows that the CLI shows, which may include dead sessions.
    pub fn listed_sessions(&self) -> Vec<Arc<Session>> {
        let keeps_dead = self.settings().faults.stale_rows;
        let mut sessions = self.state().sessions.clone();
        sessions.retain(|session| {
            let state = session.state();
            !state.was_killed && (keeps_dead || state.exit_code.is_none())
        });
        sessions
    }

    /// Tells each attached CLI, of one device or all, and returns their sessions.
    pub fn tell_attached(
        &self,
        device: Option<&str>,
        event: impl Fn() -> Event,
    ) -> Vec<Arc<Session>> {
        let mut sessions = self.state().sessions.clone();
        sessions.retain(|session| {
            let client = session.state().client.clone();
            device.is_none_or(|device| session.device == device)
                && client.is_some_and(|(_, client)| client.send(event()).is_ok())
        });
        sessions
    }
}
