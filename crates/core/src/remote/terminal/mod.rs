//! One run of `uuyc-cli term`: a keyboard, a screen, and the CLI's last words.

mod launch;
mod prompt;
mod refusal;
mod typist;

use std::time::Duration;

use tokio::time::{Instant, timeout};

pub use launch::{Launch, Launched};
pub use prompt::leave;
use typist::Typist;

use super::recording::{Recorder, Traffic};
use super::{Error, Target};
use crate::uuyc::cli::messages;
use crate::uuyc::pty::{Event, Pty};
use crate::uuyc::screen::Screen;
use crate::uuyc::{Cause, Device, Failure, System};

/// For the CLI to reach a shell. Installing the helper takes as long as it makes progress.
pub const OPEN_LIMIT: Duration = Duration::from_mins(1);
const TICK: Duration = Duration::from_millis(5);

/// The shell that a terminal is opened with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Entrance {
    PowerShell,
    Cmd,
    Zsh,
    Bash,
}

impl Entrance {
    /// The one to try first, and the one to try if that fails.
    pub fn for_device(device: &Device) -> [Self; 2] {
        match device.system() {
            System::Linux => [Self::Bash, Self::Zsh],
            _ if device.is_listed_as_other_than_windows() => [Self::Zsh, Self::Bash],
            _ => [Self::PowerShell, Self::Cmd],
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::PowerShell => "powershell",
            Self::Cmd => "cmd",
            Self::Zsh => "zsh",
            Self::Bash => "bash",
        }
    }
}

/// Why opening came to nothing.
enum Setback {
    Ended,
    Final(Error),
}

impl From<Ended> for Setback {
    fn from(_: Ended) -> Self {
        Self::Ended
    }
}

impl From<Failure> for Setback {
    fn from(failure: Failure) -> Self {
        Self::Final(failure.into())
    }
}

/// The CLI has ended. `Terminal::why_ended` tells why.
#[derive(Debug)]
pub struct Ended;

pub struct Terminal {
    pty: Pty,
    pub screen: Screen,
    pub target: Target,
    entrance: Entrance,
    /// What was shown before we typed anything, which is no answer to us.
    banner: String,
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
    pub fn start(target: &Target, entrance: Entrance, recorder: Option<Recorder>) -> Self {
        let name = format!("dsh-{}", &uuid::Uuid::new_v4().simple().to_string()[..20]);
        let terminal = Self {
            pty: Pty::spawn(target.cli.terminal_command(&target.device.id, entrance.name(), &name)),
            screen: Screen::default(),
            target: target.clone(),
            entrance,
            banner: String::new(),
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

    /// Reaches a shell within `limit`, and starts the helper in it.
    pub async fn open(&mut self, launch: Launch<'_>, limit: Duration) -> Result<Launched, Error> {
        let steps = async {
            prompt::reach_shell(self, limit).await?;
            self.banner = self.latest_words();
            let entrance = self.entrance;
            let mut typist = Typist::new(self);
            typist.reach_powershell(entrance).await?;
            launch.run(&mut typist).await
        };
        let error = match steps.await {
            Ok(launched) => return Ok(launched),
            Err(Setback::Final(error)) => error,
            Err(Setback::Ended) => self.why_ended(),
        };
        Err(match error {
            Error::Cli(Failure { cause: Cause::WrongPassword, .. }) => {
                self.target.unlock.refused().into()
            }
            error => error,
        })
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

    fn last_lines(&self) -> String {
        let words = self.words();
        let start = words.trim_end().char_indices().rev().nth(400).map_or(0, |(at, _)| at);
        words[start..].trim().to_owned()
    }

    /// What is on the screen or was lately, with no regard to where rows end.
    fn latest_words(&self) -> String {
        self.screen.unbroken_text() + &self.screen.recent_text()
    }

    /// Whether the device has said that it won't run the helper.
    fn refusal(&self) -> Option<Error> {
        refusal::find(&self.latest_words(), &self.banner)
    }

    pub fn why_ended(&self) -> Error {
        let recent = self.screen.recent_text();
        let helper_error = recent.rsplit_once(":dsh-winshell").and_then(|(before, _)| {
            let words: Vec<_> = before.rsplit_once("dsh-winshell:")?.1.split_whitespace().collect();
            Some(Error::HelperFailed(words.join(" ")))
        });
        self.refusal().or(helper_error).unwrap_or_else(|| self.failure().into())
    }

    /// Why the CLI ended. Commands' output is never on the screen as text, so it can't be mistaken
    /// for the CLI's words.
    fn failure(&self) -> Failure {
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
