//! The task behind a connection. It opens a terminal, moves frames, opens another when that one is
//! lost, and in the end leaves nothing behind.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::time::{Instant, sleep, timeout};
use winshell_link::Link;

use super::connection::{Connection, Phase};
use super::retry::Retries;
use super::terminal::{self, Ended, Launch, Launched, Terminal};
use super::{Controller, Error, Target};
use crate::uuyc::Cause;
use crate::uuyc::cli::Dialect;

const BUSY_TICK: Duration = Duration::from_millis(4);
const IDLE_TICK: Duration = Duration::from_millis(50);
/// Killing a session connects anew, which can take 18 s.
const KILL_LIMIT: Duration = Duration::from_secs(25);

enum Stage {
    Opening(Retries),
    Linked(Box<Terminal>),
    /// Callers have been told.
    Closed,
}

/// Why a link is no longer served.
enum Parting {
    /// Idle, or unloaded. The link has the request to quit.
    Quit(Option<Box<Link>>),
    Lost(Error),
}

pub struct Driver {
    connection: Arc<Connection>,
    controller: Arc<Controller>,
    /// Our terminal sessions that may still exist. Detaching leaves one running, and even one that
    /// has exited may stay listed.
    leftovers: Vec<String>,
}

impl Driver {
    pub fn spawn(connection: Arc<Connection>, controller: &Arc<Controller>) {
        let mut driver = Self { connection, controller: controller.clone(), leftovers: Vec::new() };
        controller.tasks.spawn(async move {
            if AssertUnwindSafe(driver.run()).catch_unwind().await.is_err() {
                driver.end(Cause::Unknown.saying("the link's driver panicked").into());
            }
        });
    }

    async fn run(&mut self) {
        let connection = self.connection.clone();
        let term_process = connection.term_process.lock().await;
        let mut stage = Stage::Opening(Retries::first(&self.controller.settings, &self.target()));
        loop {
            stage = match stage {
                Stage::Opening(retries) => self.open(retries).await,
                Stage::Linked(terminal) => self.serve(*terminal).await,
                Stage::Closed => break,
            };
        }
        drop(term_process);
        self.kill_leftovers();
    }

    fn target(&self) -> Target {
        self.connection.state().target.clone()
    }

    fn end(&self, reason: Error) -> Stage {
        self.connection.state().end(reason);
        self.connection.announce();
        Stage::Closed
    }

    async fn open(&mut self, mut retries: Retries) -> Stage {
        let controller = self.controller.clone();
        let Controller { id, settings, pacer, shutdown, .. } = &*controller;
        let turn = async {
            sleep(retries.pause()).await;
            pacer.turn().await;
        };
        if shutdown.run_until_cancelled(turn).await.is_none() {
            return self.end(Error::Cancelled);
        }
        let mut terminal =
            Terminal::start(&self.target(), retries.entrance(), settings.recorder.clone());
        let launch = Launch { controller: id, grace: settings.grace, epoch: self.connection.epoch };
        let opening = terminal.open(launch, retries.open_limit());
        let error = match shutdown.run_until_cancelled(opening).await {
            Some(Ok(launched)) => return self.link(terminal, launched),
            Some(Err(error)) => error,
            None => Error::Cancelled,
        };

        if error.cause() == Some(Cause::RateLimited) {
            pacer.slow_down();
        }
        let is_needed = self.connection.state().is_needed();
        let is_final = !is_needed || !retries.allow(&error, terminal.connected);
        let stage = if is_final { self.end(error.clone()) } else { Stage::Opening(retries) };
        if terminal.connected || matches!(error, Error::Cancelled) {
            let _ = terminal::leave(&mut terminal).await;
        }
        self.detach(terminal, &error).await;
        stage
    }

    fn link(&mut self, terminal: Terminal, launched: Launched) -> Stage {
        let Launched { helper, code_pages } = launched;
        {
            let mut state = self.connection.state();
            state.client.connect(self.connection.epoch.elapsed(), helper);
            (state.phase, state.code_pages) = (Phase::Linked, code_pages);
        }
        self.connection.announce();
        self.kill_leftovers();
        Stage::Linked(Box::new(terminal))
    }

    async fn serve(&mut self, mut terminal: Terminal) -> Stage {
        let parting = loop {
            if let Err(parting) = self.step(&mut terminal).await {
                break parting;
            }
        };
        let (stage, reason) = match parting {
            Parting::Quit(link) => {
                if let Some(link) = link {
                    self.quit(&mut terminal, *link).await;
                }
                (Stage::Closed, Error::Cancelled)
            }
            Parting::Lost(reason) => (self.on_lost(&reason), reason),
        };
        self.detach(terminal, &reason).await;
        stage
    }

    fn on_lost(&self, reason: &Error) -> Stage {
        let mut state = self.connection.state();
        let next = if state.is_needed() && reason.may_pass() {
            state.client.disconnect();
            state.phase = Phase::Opening;
            Stage::Opening(Retries::after_loss(&self.controller.settings, &state.target))
        } else {
            state.end(reason.clone());
            Stage::Closed
        };
        self.connection.announce();
        next
    }

    /// Types what is due, and reads for a moment.
    async fn step(&self, terminal: &mut Terminal) -> Result<(), Parting> {
        let connection = &*self.connection;
        let tick = self.transmit(terminal)?;
        let rows = tokio::select! {
            rows = terminal.read(tick) => rows.map_err(|Ended| Parting::Lost(terminal.why_ended()))?,
            () = connection.wake.notified() => return Ok(()),
        };
        let makes_sense = connection.state().client.on_rows(connection.epoch.elapsed(), &rows);
        if !rows.is_empty() {
            connection.announce();
        }
        // Final, since it would say the same on another terminal.
        let nonsense = || Parting::Lost(Error::Nonsense);
        makes_sense.then_some(()).ok_or_else(nonsense)
    }

    /// Returns how long to wait for rows.
    fn transmit(&self, terminal: &mut Terminal) -> Result<Duration, Parting> {
        let Controller { settings, shutdown, .. } = &*self.controller;
        let (now, state) = (self.connection.epoch.elapsed(), &mut *self.connection.state());
        if shutdown.is_cancelled() || state.is_done(settings.idle_ttl) {
            let link = state.client.quit();
            state.end(Error::Cancelled);
            self.connection.announce();
            return Err(Parting::Quit(link.map(Box::new)));
        }
        if let Some(text) = state.client.transmit(now) {
            terminal.type_text(&text);
        }
        let silence =
            || Parting::Lost(Cause::LinkLost.saying("the device stopped answering").into());
        let link = state.client.link().ok_or_else(silence)?;
        link.set_patience(Link::PATIENCE.min(settings.grace));
        if link.is_dead(now) {
            return Err(silence());
        }
        Ok(if link.is_busy() { BUSY_TICK } else { IDLE_TICK })
    }

    /// Gets the request to quit across, which ends the helper's shell, the session and the CLI.
    async fn quit(&self, terminal: &mut Terminal, mut link: Link) {
        let (epoch, limit) =
            (self.connection.epoch, Duration::from_secs(6) + 8 * link.round_trip());
        let goodbye = async {
            // The shell that was the way in may outlive the helper.
            while !terminal.screen.cursor_row().contains('>') {
                if let Some(text) = link.transmit(epoch.elapsed()) {
                    terminal.type_text(&text);
                }
                for row in terminal.read(BUSY_TICK).await? {
                    link.on_row(epoch.elapsed(), &row);
                }
            }
            terminal::leave(terminal).await
        };
        let _: Result<Result<(), Ended>, _> = timeout(limit, goodbye).await;
    }

    /// One that was taken from us is left to its helper's lease.
    async fn detach(&mut self, mut terminal: Terminal, reason: &Error) {
        terminal.detach().await;
        let may_exist =
            terminal.connected || matches!(reason.cause(), None | Some(Cause::NoAnswer));
        if may_exist && !reason.is_displacement() {
            self.leftovers.push(terminal.name);
        }
    }

    fn kill_leftovers(&mut self) {
        let state = self.connection.state();
        // A job host inside a terminal would die with it. It ends that terminal when it is done.
        let is_host_inside = state.client.is_detached() == Some(false);
        if is_host_inside || state.target.cli.dialect() != Dialect::Subcommands {
            return;
        }
        let (target, names) = (state.target.clone(), std::mem::take(&mut self.leftovers));
        self.controller.tasks.spawn(async move {
            let (Target { cli, device, unlock }, start) = (target, Instant::now());
            for name in names.iter().rev().take_while(|_| start.elapsed() < KILL_LIMIT) {
                let _ = timeout(KILL_LIMIT, cli.kill_session(&device.id, name, &unlock)).await;
            }
        });
    }
}
