//! From starting the CLI to a running helper. Only here is the screen read as text.

use std::time::Duration;

use tokio::time::Instant;

use super::Error;
use super::message::{Hello, Request};
use super::script::{Helper, Loader};
use super::terminal::{Ended, Terminal};
use crate::uuyc::cli::messages;
use crate::uuyc::{Cause, Failure, Shell};
use winshell_link::{Link, WRITE_LIMIT};

/// For the CLI to reach a shell. Loading the helper takes as long as it makes progress.
const OPEN_LIMIT: Duration = Duration::from_mins(1);
const TICK: Duration = Duration::from_millis(5);
/// How long a prompt must stand still: it may be the start of some longer text.
const SETTLE: Duration = Duration::from_millis(60);
/// Each attempt at a line: characters a write, and milliseconds between writes.
const ATTEMPTS: [(usize, u64); 6] = [
    (WRITE_LIMIT, 120),
    (WRITE_LIMIT, 250),
    (114, 150),
    (63, 100),
    (114, 700),
    (WRITE_LIMIT, 1500),
];
/// Spaces that a line can afford to lose from its start.
const MARGIN: usize = 12;
const CTRL_C: &str = "\x03";

/// A terminal's helper, ready for requests.
pub struct Opened {
    pub link: Link,
    /// When the link's time began.
    pub epoch: Instant,
    pub hello: Hello,
}

/// Why an attempt came to nothing.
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

pub async fn open(terminal: &mut Terminal, shell: Shell) -> Result<Opened, Error> {
    let steps = async {
        reach_shell(terminal).await?;
        let mut typist = Typist { terminal, round_trip: None };
        let by_cmd = shell == Shell::Cmd && !is_powershell(typist.terminal.screen.cursor_row());
        if by_cmd {
            typist.start_powershell().await?;
        }
        typist.load(&Helper::new(by_cmd)).await
    };
    let error = match steps.await {
        Ok(opened) => return Ok(opened),
        Err(Setback::Final(error)) => error,
        Err(Setback::Ended) => terminal.failure().into(),
    };
    Err(match error {
        Error::Cli(Failure { cause: Cause::WrongPassword, .. }) => {
            terminal.target.unlock.refused().into()
        }
        error => error,
    })
}

/// Waits for a shell, answering the lock prompt once. Nothing else is typed, since a locked device
/// would take it for the password.
async fn reach_shell(terminal: &mut Terminal) -> Result<(), Setback> {
    let start = Instant::now();
    let (mut answered, mut left_prompt) = (false, false);
    while start.elapsed() < OPEN_LIMIT {
        terminal.read(4 * TICK).await?;
        let (text, quiet) = (terminal.words(), terminal.shown_at.elapsed());
        let row = terminal.screen.cursor_row();
        let (asks, is_prompt) = (messages::password_prompts(row) > 0, is_prompt(row));
        // The shell's first frame may wipe the banner within one read.
        terminal.connected |= messages::is_connected(&terminal.screen.recent_text());

        if asks && !terminal.connected {
            if !answered {
                terminal.type_password()?;
                answered = true;
            } else if left_prompt || messages::password_prompts(&text) > 1 {
                return Err(Failure::from(Cause::WrongPassword).into());
            }
            continue;
        }
        left_prompt = answered;
        let reported = messages::failure(&text)
            // Once connected, any `Error:` may come from the shell's profile.
            .filter(|failure| !terminal.connected || failure.cause != Cause::Unknown);
        // Neither the newer dialect's banner nor a customised prompt is known to us.
        let seems_ready = if terminal.connected {
            quiet > Duration::from_secs(8)
        } else {
            let may_be_asking = row.ends_with([':', '：']);
            !row.is_empty() && !may_be_asking && quiet > Duration::from_secs(25)
        };
        match reported {
            _ if is_prompt && quiet > SETTLE => {}
            // The CLI usually exits after a failure, and then its code says more.
            Some(failure) if quiet > Duration::from_secs(2) => return Err(failure.into()),
            None if seems_ready => {}
            _ => continue,
        }
        terminal.connected = true;
        return Ok(());
    }
    Err(Cause::NoAnswer.saying(last_lines(terminal)).into())
}

fn is_prompt(row: &str) -> bool {
    row.ends_with(['>', '❯', '$', '#'])
}

fn is_powershell(row: &str) -> bool {
    row.starts_with("PS") && row.ends_with('>')
}

fn last_lines(terminal: &Terminal) -> String {
    let words = terminal.words();
    let start = words.trim_end().char_indices().rev().nth(400).map_or(0, |(at, _)| at);
    words[start..].trim().to_owned()
}

/// Types lines at a shell, which may get only part of them.
struct Typist<'a> {
    terminal: &'a mut Terminal,
    /// From the first key to its echo.
    round_trip: Option<Duration>,
}

impl Typist<'_> {
    async fn type_line(&mut self, line: &str, attempt: usize) -> Result<(), Ended> {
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

    fn round_trip(&self) -> Duration {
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

    /// Abandons a damaged line, or a loader that is stuck.
    async fn interrupt(&mut self) -> Result<(), Ended> {
        self.terminal.type_text(CTRL_C);
        self.until(Duration::from_millis(500), |_| false).await.map(drop)
    }

    async fn start_powershell(&mut self) -> Result<(), Setback> {
        for (attempt, program) in ["powershell", "pwsh"].repeat(3).into_iter().enumerate() {
            self.type_line(&format!("{program} -NoLogo -NoProfile"), attempt).await?;
            self.terminal.watch(self.round_trip()).await?;
            let prompts = |terminal: &Terminal| {
                is_prompt(terminal.screen.cursor_row()) && terminal.shown_at.elapsed() > 4 * SETTLE
            };
            self.until(Duration::from_secs(15), prompts).await?;
            if is_powershell(self.terminal.screen.cursor_row()) {
                return Ok(());
            }
            self.interrupt().await?;
        }
        Err(Setback::Final(Error::HelperFailed(last_lines(self.terminal))))
    }

    async fn load(&mut self, helper: &Helper) -> Result<Opened, Setback> {
        let mut words = String::new();
        for (attempt, tag) in (0..ATTEMPTS.len()).zip('a'..) {
            let loader = helper.loader(tag);
            self.type_line(&loader.line, attempt).await?;
            // The line editor swallows what is right behind Enter.
            self.terminal.watch(Duration::from_millis(ATTEMPTS[attempt].1)).await?;
            if let Some(opened) = self.feed(helper, &loader, attempt).await? {
                return Ok(opened);
            }
            if let Some(refusal) = refusal(self.terminal) {
                return Err(Setback::Final(refusal));
            }
            words = last_lines(self.terminal);
            self.interrupt().await?;
        }
        Err(Setback::Final(Error::HelperFailed(words)))
    }

    /// Types the helper until it says hello, or the attempt has failed. If the loader isn't running,
    /// that does no harm: no frame ends in Enter.
    async fn feed(
        &mut self,
        helper: &Helper,
        loader: &Loader,
        attempt: usize,
    ) -> Result<Option<Opened>, Ended> {
        let mut link = Link::new(&helper.pieces, self.round_trip(), ATTEMPTS[attempt].0);
        for packed in &helper.rest {
            link.send(&Request::Load(packed).to_string());
        }
        let patience = Duration::from_secs(2 << attempt.min(3)) + 3 * self.round_trip();
        let (epoch, mut has_spoken) = (Instant::now(), false);
        while !link.is_dead(epoch.elapsed()) && (has_spoken || epoch.elapsed() < patience) {
            if let Some(text) = link.transmit(epoch.elapsed()) {
                self.terminal.type_text(&text);
            }
            let rows = self.terminal.read(TICK).await?;
            if rows.is_empty() {
                continue;
            }
            let (screen, now) = (self.terminal.screen.unbroken_text(), epoch.elapsed());
            has_spoken |= link.on_pieces(now, |number| loader.has_piece(&screen, number));
            for row in rows {
                has_spoken |= link.on_row(now, &row);
            }
            if let Some(hello) = link.receive().as_deref().and_then(Hello::parse) {
                return Ok(Some(Opened { link, epoch, hello }));
            }
            if loader.has_ended(&screen) || refusal(self.terminal).is_some() {
                break;
            }
        }
        Ok(None)
    }
}

/// Whether the device has said that it won't run the helper. Error ids are in English everywhere.
pub fn refusal(terminal: &Terminal) -> Option<Error> {
    let text = terminal.screen.unbroken_text() + &terminal.screen.recent_text();
    let text = text.to_lowercase().replace(' ', "");
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
    if says(&["constrainedlanguage", "inthislanguagemode"]) {
        Some(Error::ConstrainedLanguage)
    } else {
        says(&["maliciouscontent", "antivirus", "防病毒"]).then_some(Error::Antivirus)
    }
}

/// Ends the session from its shell, where no helper runs. One `exit` may be lost, or may end only
/// the PowerShell that cmd started.
pub async fn leave(terminal: &mut Terminal) -> Result<(), Ended> {
    // A session that is being created can be ended only once it is there.
    let start = Instant::now();
    while !terminal.connected {
        let row = terminal.screen.cursor_row();
        if start.elapsed() > Duration::from_secs(6) || messages::password_prompts(row) > 0 {
            return Ok(());
        }
        terminal.connected = is_prompt(row) || messages::is_connected(&terminal.screen.text());
        terminal.read(4 * TICK).await?;
    }
    for wait in [1, 2, 4] {
        terminal.type_text(CTRL_C);
        terminal.watch(Duration::from_millis(400)).await?;
        terminal.type_text(&format!("{}exit\r", " ".repeat(MARGIN)));
        terminal.watch(Duration::from_secs(wait)).await?;
    }
    Ok(())
}
