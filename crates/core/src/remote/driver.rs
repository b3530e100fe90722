//! The task behind a connection: opens the terminal, moves frames, and leaves nothing behind.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep, timeout};

use super::connection::{Connection, State, Status};
use super::message::{Hello, Reply, Request};
use super::open::{self, Opened};
use super::terminal::{Ended, Terminal};
use super::{Error, Settings, Target};
use crate::uuyc::cli::Dialect;
use crate::uuyc::{Cause, Failure, Shell};
use winshell_link::Link;

const BUSY_TICK: Duration = Duration::from_millis(4);
const IDLE_TICK: Duration = Duration::from_millis(50);
/// The waits that other wrappers found to clear the rate limit.
const RATE_LIMIT_WAITS: [Duration; 2] = [Duration::from_secs(8), Duration::from_secs(16)];
/// Killing a session connects anew, which can take 18 s.
const KILL_LIMIT: Duration = Duration::from_secs(25);

pub struct Driver {
    pub connection: Arc<Connection>,
    pub target: Target,
    pub settings: Settings,
    /// Held while a `term` process of ours runs: in the older dialect a second displaces the first.
    pub channel: Arc<Mutex<()>>,
}

impl Driver {
    pub fn spawn(self) {
        tokio::spawn(async move {
            // After a panic, calls must fail rather than wait.
            let _ = AssertUnwindSafe(self.run()).catch_unwind().await;
            self.connection.end(Cause::Unknown.saying("the link's driver panicked").into());
            self.connection.cleaned_up.cancel();
        });
    }

    async fn run(&self) {
        let Some(channel) = self.connection.close.run_until_cancelled(self.channel.lock()).await
        else {
            return self.connection.end(Error::Cancelled);
        };
        let (mut terminal, opened) = self.open().await;
        let reason = match opened {
            Ok(opened) => self.serve(&mut terminal, opened).await,
            Err(error) => error,
        };
        let cause = if let Error::Cli(failure) = &reason { Some(failure.cause) } else { None };
        self.connection.end(reason);
        terminal.detach().await;
        drop(channel);

        // Detaching leaves the session running, and even one that has exited may stay listed. One
        // that was taken from us is left to its helper's lease.
        let may_exist = terminal.connected || matches!(cause, None | Some(Cause::NoAnswer));
        let Target { cli, device, unlock } = &self.target;
        if may_exist && cli.dialect() == Dialect::Subcommands && cause != Some(Cause::Displaced) {
            let _ = timeout(KILL_LIMIT, cli.kill_session(&device.id, &terminal.name, unlock)).await;
        }
    }

    /// Returns the last terminal tried, and its helper or the reason why it has none.
    async fn open(&self) -> (Terminal, Result<Opened, Error>) {
        let close = &self.connection.close;
        let (mut shell, mut retries) = (Shell::PowerShell, 0);
        let mut rate_limit_waits = RATE_LIMIT_WAITS.into_iter();
        loop {
            let mut terminal = Terminal::start(&self.target, shell, self.settings.recorder.clone());
            let error = match close.run_until_cancelled(open::open(&mut terminal, shell)).await {
                Some(Ok(opened)) => return (terminal, Ok(opened)),
                Some(Err(error)) => error,
                None => Error::Cancelled,
            };
            let wait = match &error {
                Error::Cli(Failure { cause: Cause::RateLimited, .. }) => rate_limit_waits.next(),
                Error::Cli(Failure {
                    cause: Cause::Handshake | Cause::BridgeUnavailable, ..
                }) => {
                    if retries < self.settings.handshake_retries {
                        retries += 1;
                        Some(self.settings.handshake_backoff.saturating_mul(retries))
                    } else if shell == Shell::PowerShell {
                        (shell, retries) = (Shell::Cmd, 0);
                        Some(Duration::ZERO)
                    } else {
                        None
                    }
                }
                _ => None,
            };
            let Some(wait) = wait else {
                self.connection.end(error.clone());
                if terminal.connected || matches!(error, Error::Cancelled) {
                    let _ = open::leave(&mut terminal).await;
                }
                return (terminal, Err(error));
            };
            terminal.detach().await;
            if close.run_until_cancelled(sleep(wait)).await.is_none() {
                self.connection.end(Error::Cancelled);
                return (terminal, Err(error));
            }
        }
    }

    /// Runs the link until it ends, and tells why.
    async fn serve(&self, terminal: &mut Terminal, opened: Opened) -> Error {
        let Opened { link, epoch, hello } = opened;
        let connection = &*self.connection;
        connection.state().link = Some(link);
        let reason = loop {
            connection.close_if_idle(self.settings.idle_ttl);
            match self.step(terminal, epoch, hello).await {
                Err(Ended) => return open::refusal(terminal).unwrap_or(terminal.failure().into()),
                Ok(false) => break Cause::LinkLost.saying("the device stopped answering").into(),
                Ok(true) if connection.close.is_cancelled() => break Error::Cancelled,
                Ok(true) => {}
            }
        };
        connection.end(reason.clone());
        let is_dead = !matches!(reason, Error::Cancelled);
        // Even a dead link may still work one way.
        let grace = if is_dead { Duration::from_millis(500) } else { 2 * connection.grace() };
        let _ = timeout(grace, self.quit(terminal, epoch, hello)).await;
        reason
    }

    /// Has the helper end its workers and its shell, and with that the session and the CLI.
    async fn quit(
        &self,
        terminal: &mut Terminal,
        epoch: Instant,
        hello: Hello,
    ) -> Result<(), Ended> {
        self.connection.state().link.as_mut().map(Link::withdraw_all);
        self.connection.send(&Request::Quit);
        loop {
            self.step(terminal, epoch, hello).await?;
            // The shell that was the way in may have outlived the helper.
            if terminal.screen.cursor_row().contains('>') {
                return open::leave(terminal).await;
            }
        }
    }

    /// Types what is due, and reads for a moment. Returns whether the link is alive.
    async fn step(
        &self,
        terminal: &mut Terminal,
        epoch: Instant,
        hello: Hello,
    ) -> Result<bool, Ended> {
        let connection = &*self.connection;
        let tick = {
            let State { link: Some(link), .. } = &mut *connection.state() else { return Ok(false) };
            if let Some(text) = link.transmit(epoch.elapsed()) {
                terminal.type_text(&text);
            }
            if link.is_busy() { BUSY_TICK } else { IDLE_TICK }
        };
        let rows = tokio::select! {
            rows = terminal.read(tick) => rows?,
            () = connection.wake.notified() => Vec::new(),
        };

        let State { link: Some(link), routes, .. } = &mut *connection.state() else {
            return Ok(false);
        };
        let now = epoch.elapsed();
        for row in rows {
            link.on_row(now, &row);
        }
        while let Some(message) = link.receive() {
            let Some((worker, reply)) = Reply::parse(&message) else { return Ok(false) };
            // Its caller may have gone.
            let _ = routes.get(&worker).map(|route| route.send(reply));
        }
        let (responsive, delivered) = (link.is_responsive(now), link.delivered());
        let status = Status { hello: Some(hello), responsive, delivered };
        connection.status.send_if_modified(|old| std::mem::replace(old, status.clone()) != status);
        Ok(!link.is_dead(now))
    }
}
