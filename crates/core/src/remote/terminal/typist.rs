//! Types lines at a prompt, and gets from the shell that a terminal opens with to PowerShell.

use std::time::Duration;

use tokio::time::Instant;
use winshell_link::WRITE_LIMIT;

use super::prompt::{SETTLE, is_powershell, is_prompt};
use super::{Ended, Entrance, OPEN_LIMIT, Setback, TICK, Terminal};
use crate::remote::Error;

/// Each attempt at a line: characters a write, and milliseconds between writes.
pub const ATTEMPTS: [(usize, u64); 6] = [
    (WRITE_LIMIT, 120),
    (WRITE_LIMIT, 250),
    (114, 150),
    (63, 100),
    (114, 700),
    (WRITE_LIMIT, 1500),
];
/// Spaces that a line can afford to lose from its start.
pub const MARGIN: usize = 12;
pub const CTRL_C: &str = "\x03";

/// Types lines at a shell, which may get only part of them.
pub struct Typist<'a> {
    pub terminal: &'a mut Terminal,
    /// From the first key to its echo.
    round_trip: Option<Duration>,
}

impl<'a> Typist<'a> {
    pub fn new(terminal: &'a mut Terminal) -> Self {
        Self { terminal, round_trip: None }
    }

    pub async fn type_line(&mut self, line: &str, attempt: usize) -> Result<(), Ended> {
        let (size, gap) = ATTEMPTS[attempt];
        let (start, line) = (Instant::now(), format!("{}{line}\r", " ".repeat(MARGIN)));
        for (index, write) in (0..).zip(line.as_bytes().chunks(size)) {
            while start.elapsed() < Duration::from_millis(gap * index) {
                self.read(start).await?;
            }
            self.terminal.type_text(&String::from_utf8_lossy(write));
        }
        while self.round_trip.is_none() && start.elapsed() < Duration::from_secs(15) {
            self.read(start).await?;
        }
        Ok(())
    }

    async fn read(&mut self, typed_at: Instant) -> Result<(), Ended> {
        if !self.terminal.read(TICK).await?.is_empty() {
            self.round_trip.get_or_insert(typed_at.elapsed());
        }
        Ok(())
    }

    pub fn round_trip(&self) -> Duration {
        self.round_trip.unwrap_or(Duration::from_secs(1))
    }

    /// Waits until `done`, or until the screen has stood still for `patience`.
    async fn until(
        &mut self,
        patience: Duration,
        done: impl Fn(&Terminal) -> bool,
    ) -> Result<bool, Ended> {
        let start = Instant::now();
        while !done(self.terminal) {
            let quiet = self.terminal.shown_at.max(start).elapsed();
            if quiet > patience + 2 * self.round_trip() || start.elapsed() > OPEN_LIMIT {
                return Ok(false);
            }
            self.terminal.read(4 * TICK).await?;
        }
        Ok(true)
    }

    /// Abandons a damaged line, or a script that is stuck.
    pub async fn interrupt(&mut self) -> Result<(), Ended> {
        self.terminal.type_text(CTRL_C);
        self.until(Duration::from_millis(500), |_| false).await.map(drop)
    }

    /// The other shell ends with PowerShell, or the session would outlive the helper.
    pub async fn reach_powershell(&mut self, entrance: Entrance) -> Result<(), Setback> {
        const NO_PWSH: &str = "<no-pwsh>";
        let lines = match entrance {
            _ if is_powershell(self.terminal.screen.cursor_row()) => return Ok(()),
            Entrance::PowerShell => return Ok(()),
            Entrance::Cmd => {
                ["powershell -NoLogo -NoProfile && exit", "pwsh -NoLogo -NoProfile && exit"]
            }
            Entrance::Zsh | Entrance::Bash => {
                ["command -v pwsh && exec pwsh -NoLogo -NoProfile || echo '<no''-pwsh>'"; 2]
            }
        };
        for (attempt, line) in lines.repeat(3).into_iter().enumerate() {
            self.type_line(line, attempt).await?;
            self.terminal.watch(self.round_trip()).await?;
            let prompts = |terminal: &Terminal| {
                is_prompt(terminal.screen.cursor_row()) && terminal.shown_at.elapsed() > 4 * SETTLE
            };
            self.until(Duration::from_secs(15), prompts).await?;
            if is_powershell(self.terminal.screen.cursor_row()) {
                return Ok(());
            }
            if self.terminal.screen.unbroken_text().contains(NO_PWSH) {
                return Err(Setback::Final(Error::NoPowerShell));
            }
            self.interrupt().await?;
        }
        Err(Setback::Final(Error::HelperFailed(self.terminal.last_lines())))
    }
}
