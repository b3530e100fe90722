//! Runs `uuyc-cli`'s control commands. Only this module knows its dialects.

mod dialect;
pub mod messages;
mod reply;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

pub use dialect::Dialect;
pub use reply::RemoteSession;
use reply::Reply;

use super::{Cause, Device, Failure, Unlock};
use crate::process::{Child, Event, Spec, Stream};

/// `term` calls connect to the device first, which can take half a minute.
const TERM_TIMEOUT: Duration = Duration::from_mins(1);
const STATUS_POLL: Duration = Duration::from_millis(500);
/// Far more than any real answer.
const REPLY_LIMIT: usize = 4 << 20;

#[derive(Debug)]
pub struct Cli {
    path: PathBuf,
    dialect: Dialect,
    control_timeout: Duration,
}

impl Cli {
    pub async fn detect(path: PathBuf, control_timeout: Duration) -> Result<Self, Failure> {
        let mut cli = Self { path, dialect: Dialect::Unknown, control_timeout };
        let help = cli.run(&["term", "--help"], control_timeout, &Unlock::default()).await?;
        // Later macOS builds list the Windows subcommands, but they too only open a window.
        let real_path = dunce::canonicalize(&cli.path).unwrap_or_default();
        let is_mac_app = real_path.iter().any(|part| part == "UURemote.app");
        cli.dialect = if is_mac_app { Dialect::Mac } else { Dialect::from_help(&help.text()) };
        if cli.dialect == Dialect::Unknown {
            help.check(cli.dialect)?;
        }
        Ok(cli)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub async fn version(&self) -> Result<String, Failure> {
        Ok(self.control(&["--version"]).await?.stdout.trim().to_owned())
    }

    pub async fn devices(&self) -> Result<Vec<Device>, Failure> {
        self.control(&self.dialect.json(&["device", "list"])).await?.devices()
    }

    /// Asks for a desktop connection, and tells whether it came up in time.
    pub async fn connect(&self, device: &Device) -> Result<bool, Failure> {
        self.control(&self.dialect.json(&["device", "connect", &device.id])).await?;
        let start = Instant::now();
        while start.elapsed() < self.control_timeout {
            let status = self.control(&self.dialect.json(&["device", "status"])).await?;
            if status.is_connected(&device.id)? {
                return Ok(true);
            }
            sleep(STATUS_POLL).await;
        }
        Ok(false)
    }

    /// Takes a `Device`, whose id is never empty: without one the CLI drops every connection.
    pub async fn disconnect(&self, device: &Device) -> Result<(), Failure> {
        self.control(&self.dialect.json(&["device", "disconnect", &device.id])).await.map(drop)
    }

    /// What to start under a PTY to open a terminal. `shell` is the CLI's word for the way in:
    /// `powershell`, `cmd`, `zsh` or `bash`. The older dialect ignores `session_name`.
    pub fn terminal_command(
        &self,
        device_id: &str,
        shell: impl AsRef<str>,
        session_name: &str,
    ) -> Spec {
        self.spec(&self.dialect.open(device_id, shell.as_ref(), session_name))
    }

    pub async fn list_sessions(
        &self,
        device_id: &str,
        unlock: &Unlock,
    ) -> Result<Vec<RemoteSession>, Failure> {
        let reply = self.run(&self.dialect.list_sessions(device_id), TERM_TIMEOUT, unlock).await?;
        match (reply.check(self.dialect), reply.sessions()) {
            // The older dialect's code for "no data".
            (Err(_), Ok(sessions)) if reply.code == Some(4) => Ok(sessions),
            (checked, sessions) => checked.and(sessions),
        }
    }

    /// Succeeds too when the session is gone already.
    pub async fn kill_session(
        &self,
        device_id: &str,
        session: &str,
        unlock: &Unlock,
    ) -> Result<(), Failure> {
        let arguments = self.dialect.kill_session(device_id, session);
        match self.run(&arguments, TERM_TIMEOUT, unlock).await?.check(self.dialect) {
            Err(failure) if failure.cause == Cause::SessionNotFound => Ok(()),
            checked => checked,
        }
    }

    fn spec(&self, arguments: &[&str]) -> Spec {
        let program = self.path.to_string_lossy();
        Spec {
            argv: [&*program].iter().chain(arguments).map(|&word| word.to_owned()).collect(),
            // The CLI finds the running client from its own folder.
            cwd: self.path.parent().unwrap_or(Path::new(".")).to_owned(),
            env: Vec::new(),
        }
    }

    async fn control(&self, arguments: &[&str]) -> Result<Reply, Failure> {
        let reply = self.run(arguments, self.control_timeout, &Unlock::default()).await?;
        reply.check(self.dialect).map(|()| reply)
    }

    async fn run(
        &self,
        arguments: &[&str],
        limit: Duration,
        unlock: &Unlock,
    ) -> Result<Reply, Failure> {
        let answer = timeout(limit, converse(self.spec(arguments), unlock)).await;
        answer.unwrap_or_else(|_| Err(Cause::NoAnswer.saying(format_args!("waited {limit:?}"))))
    }
}

/// Runs the CLI to its end, answering its lock prompt at most once.
async fn converse(spec: Spec, unlock: &Unlock) -> Result<Reply, Failure> {
    let cannot_run = |error| Cause::CannotRun.saying(format_args!("{}: {error}", spec.argv[0]));
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace('\u{feff}', "");
    let may_prompt = spec.argv[1] == "term";
    let mut child = Child::spawn(&spec, Stdio::piped()).map_err(cannot_run)?;
    let (mut stdout, mut stderr, mut answered) = (Vec::new(), Vec::new(), false);
    let code = loop {
        match child.next().await.map_err(cannot_run)? {
            Event::Output(Stream::Stdout, bytes) => stdout.extend(bytes),
            Event::Output(Stream::Stderr, bytes) => stderr.extend(bytes),
            Event::Ended(exit) => break exit.code,
        }
        if stdout.len() + stderr.len() > REPLY_LIMIT {
            return Err(Cause::Unknown.saying("it printed without end"));
        }
        // Names in a listing could imitate the prompt, which never follows a table or JSON.
        let prompts = |bytes: &[u8]| {
            let before = bytes.split(|byte| b"{\t".contains(byte)).next().unwrap_or_default();
            messages::password_prompts(&text(before))
        };
        match if may_prompt { prompts(&stdout) + prompts(&stderr) } else { 0 } {
            1 if !answered => {
                answered = true;
                // If the CLI has gone meanwhile, its exit tells why.
                let _ = child.write(format!("{}\n", unlock.answer()?).as_bytes()).await;
            }
            0 | 1 => {}
            _ => return Err(unlock.refused()),
        }
    };
    let mut reply = Reply { stdout: text(&stdout), stderr: text(&stderr), code };
    if answered && let Err(failure) = reply.check(Dialect::Unknown) {
        if failure.cause == Cause::WrongPassword {
            return Err(unlock.refused());
        }
        reply = Reply {
            stdout: unlock.redact(&reply.stdout),
            stderr: unlock.redact(&reply.stderr),
            code,
        };
    }
    Ok(reply)
}
