//! One run of `uuyc-cli term`: a keyboard, a screen, and the CLI's last words.

use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::Target;
use super::record::{Recorder, Traffic};
use crate::uuyc::cli::messages;
use crate::uuyc::pty::{Event, Pty};
use crate::uuyc::screen::Screen;
use crate::uuyc::{Cause, Failure, Shell};

/// The CLI has ended. `Terminal::failure` tells why.
#[derive(Debug)]
pub struct Ended;

pub struct Terminal {
    pty: Pty,
    pub screen: Screen,
    pub target: Target,
    /// The session's name, in the dialect that has names. Being random, it proves the session ours.
    pub name: String,
    /// Whether the CLI has connected, so that a session exists.
    pub connected: bool,
    /// When output last came.
    pub shown_at: Instant,
    ending: Option<Result<Option<i64>, String>>,
    recorder: Option<Recorder>,
    /// From the password until we type again, since a console may echo it.
    off_the_record: bool,
}

impl Terminal {
    pub fn start(target: &Target, shell: Shell, recorder: Option<Recorder>) -> Self {
        let name = format!("dsh-{}", &uuid::Uuid::new_v4().simple().to_string()[..20]);
        let terminal = Self {
            pty: Pty::spawn(target.cli.terminal_command(&target.device.id, shell, &name)),
            screen: Screen::default(),
            target: target.clone(),
            name,
            connected: false,
            shown_at: Instant::now(),
            ending: None,
            recorder,
            off_the_record: false,
        };
        terminal.record(Traffic::Opened);
        terminal
    }

    /// Waits up to `limit` for output, and returns the rows that it changed. Cancel-safe.
    pub async fn read(&mut self, limit: Duration) -> Result<Vec<String>, Ended> {
        if self.has_ended() {
            return Err(Ended);
        }
        match timeout(limit, self.pty.next()).await {
            Err(_) => Ok(Vec::new()),
            Ok(Event::Ended(ending)) => {
                self.ending = Some(ending);
                Err(Ended)
            }
            Ok(Event::Output(bytes)) => {
                self.shown_at = Instant::now();
                self.record(Traffic::Shown(&bytes));
                let rows = self.screen.feed(&bytes);
                match self.screen.take_answers().as_str() {
                    "" => {}
                    answers => self.pty.write(answers),
                }
                Ok(rows)
            }
        }
    }

    /// Keeps the screen up to date for a while.
    pub async fn watch(&mut self, time: Duration) -> Result<(), Ended> {
        let end = Instant::now() + time;
        while Instant::now() < end {
            self.read(end - Instant::now()).await?;
        }
        Ok(())
    }

    pub fn type_text(&mut self, text: &str) {
        self.off_the_record = false;
        self.record(Traffic::Typed(text));
        self.pty.write(text);
    }

    /// Only for the CLI's own prompt.
    pub fn type_password(&mut self) -> Result<(), Failure> {
        self.pty.write(&format!("{}\r", self.target.unlock.answer()?));
        self.off_the_record = true;
        Ok(())
    }

    fn record(&self, traffic: Traffic) {
        let Some(recorder) = self.recorder.as_ref().filter(|_| !self.off_the_record) else {
            return;
        };
        if let Traffic::Shown(bytes) = traffic {
            // A repaint may show the echo again.
            let text = String::from_utf8_lossy(bytes);
            let redacted = self.target.unlock.redact(&text);
            if redacted != text {
                return recorder(Traffic::Shown(redacted.as_bytes()));
            }
        }
        recorder(traffic);
    }

    pub fn has_ended(&self) -> bool {
        self.ending.is_some()
    }

    /// The screen, fit to be quoted.
    pub fn words(&self) -> String {
        self.target.unlock.redact(&self.screen.text())
    }

    /// Why the CLI ended. Commands' output is never on the screen as text, so it can't be mistaken
    /// for the CLI's words.
    pub fn failure(&self) -> Failure {
        let code = match &self.ending {
            Some(Err(reason)) => return Cause::CannotRun.saying(reason),
            Some(Ok(code)) => *code,
            None => None,
        };
        let recent = self.target.unlock.redact(&self.screen.recent_text());
        match messages::failure(&recent) {
            // From here on the exit code may be the shell's, and says nothing.
            reported if self.connected => reported.unwrap_or_else(|| Cause::LinkLost.into()),
            Some(_) => self.target.cli.dialect().failure(&recent, code),
            None => self.target.cli.dialect().failure(&self.words(), code),
        }
    }

    /// Ends the CLI, which only detaches from the session.
    pub async fn detach(&mut self) {
        self.pty.kill();
        let _ = self.watch(Duration::from_secs(3)).await;
    }
}
