//! The actions that need a device's terminal. When the terminal fails, that is a result with
//! `ok: false`, not an error.

use serde_json::json;

use super::access::Resolved;
use super::arguments::{Action, Arguments};
use super::{Outcome, UuycTerminal, local_file};
use crate::remote::{self, Command, Ending, Session, Target, Transfer, Transferred};
use crate::tools::Error;
use crate::tools::config::Config;
use crate::tools::fields::Invalid;
use crate::tools::host::Call;
use crate::tools::transcript::Transcript;
use crate::uuyc::{Cause, Shell};
use winshell_text::DecodeOptions;

pub struct OnDevice<'a> {
    pub tool: &'a UuycTerminal,
    pub config: &'a Config,
    pub call: &'a Call<'a>,
    pub arguments: &'a Arguments,
    pub resolved: &'a Resolved,
}

/// Why an action stopped short.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
enum Stop {
    Tool(#[from] Error),
    Invalid(#[from] Invalid),
    Remote(#[from] remote::Error),
}

type Result<T> = std::result::Result<T, Stop>;

impl OnDevice<'_> {
    pub async fn perform(&self, session: Option<Session>) -> crate::tools::Result<Outcome> {
        let action = self.arguments.action;
        let result = match action {
            Action::OpenSession => self.open_session().await,
            Action::ListSessions => self.list_sessions().await,
            Action::Upload | Action::Download => self.transfer().await,
            _ => self.run(session.as_ref()).await,
        };
        // The device may have a new id, or have gone since it was listed.
        if let Err(Stop::Remote(remote::Error::Cli(failure))) = &result
            && matches!(failure.cause, Cause::NoSuchDevice | Cause::NoControlConnection)
        {
            self.tool.directory().forget_listing().await;
        }
        let (mut outcome, words) = match result {
            Ok(outcome) => (outcome, String::new()),
            Err(Stop::Tool(error)) => return Err(error),
            Err(Stop::Invalid(error)) => return Err(error.into()),
            Err(Stop::Remote(remote::Error::Cancelled)) => return Err(Error::Cancelled),
            Err(Stop::Remote(remote::Error::Cli(failure))) => {
                (Outcome::from(&failure), failure.words)
            }
            Err(Stop::Remote(error)) => (Outcome::failed(error.to_string()), String::new()),
        };
        // A command's result has the same fields whether or not it started.
        if matches!(action, Action::Exec | Action::RunInSession) && outcome.transcript.is_none() {
            outcome.transcript = Some(Transcript { stderr: words, ..Transcript::default() });
        }
        Ok(match session {
            Some(session) => outcome.with("session_id", session.id),
            None => outcome,
        })
    }

    /// The device, once the user allows `deed` on it.
    async fn target(&self, deed: String, always_ask: bool) -> Result<Target> {
        let Self { tool, config, call, resolved, .. } = self;
        resolved.has_terminal().map_err(remote::Error::Cli)?;
        tool.access.allow(config, call, resolved, deed, always_ask).await?;
        Ok(tool.access.target(config, call, resolved).await?)
    }

    fn shell(&self, session: Option<&Session>) -> Shell {
        self.arguments
            .shell
            .or(session.map(|session| session.shell))
            .unwrap_or(self.config.default_shell)
    }

    async fn run(&self, session: Option<&Session>) -> Result<Outcome> {
        let Self { tool, call, arguments, .. } = self;
        let (text, shell, workdir) =
            (arguments.command()?, self.shell(session), arguments.workdir.as_deref());
        let place = workdir.map(|workdir| format!(" in {workdir}")).unwrap_or_default();
        let target =
            self.target(format!("run with {}{place}: {text}", shell.name()), false).await?;
        let command = Command { text, shell, workdir, timeout: arguments.timeout };
        let ran = match session {
            Some(Session { id, .. }) => {
                tool.remotes
                    .run_in_session(&target, id, call.agent(), command, &call.cancel)
                    .await?
            }
            None => tool.remotes.exec(&target, command, &call.cancel).await?,
        };

        let options =
            DecodeOptions { encoding: None, code_pages: ran.code_pages.or(self.config.code_pages) };
        let mut transcript = Transcript::decode(ran.stdout, ran.stderr, options).await?;
        let mut outcome = Outcome::default();
        let mut notes = Vec::new();
        match ran.ending {
            Ending::Exited(code) => {
                outcome.ok = true;
                transcript.exit_code = Some(code.into());
            }
            Ending::TimedOut => transcript.time_out(arguments.timeout),
            Ending::Unknown(failure) => {
                outcome = outcome.with("outcomeUnknown", true);
                let failure = failure.to_string().replace('\n', " ");
                notes.push(format!("outcome unknown: the link died after the command was sent, and it was not sent again. Check what it did before repeating it. {failure}"));
            }
        }
        if ran.cut_short {
            outcome = outcome.with("cutShort", true);
            notes.push("the output was too large to fetch in the time left; raise timeout_ms, or print less".into());
        }
        if ran.state_lost {
            outcome = outcome.with("stateLost", true);
            notes.push("the session's state is gone: set its variables and directory again".into());
        }
        Ok(Outcome { transcript: Some(transcript), message: notes.join("\n"), ..outcome })
    }

    async fn open_session(&self) -> Result<Outcome> {
        let Self { tool, call, arguments, .. } = self;
        let shell = self.shell(None);
        let target = self.target(format!("open a {} session", shell.name()), false).await?;
        let workdir = arguments.workdir.as_deref();
        let id =
            tool.remotes.open_session(&target, call.agent(), shell, workdir, &call.cancel).await?;
        let idle = self.config.session_idle_ttl.as_millis();
        let message = format!(
            "Opened {} session {id} on {}. It closes after {idle}ms idle.",
            shell.name(),
            target.device
        );
        Ok(Outcome::done(message).with("session_id", id))
    }

    async fn list_sessions(&self) -> Result<Outcome> {
        let Self { tool, config, call, resolved, .. } = self;
        resolved.has_terminal().map_err(remote::Error::Cli)?;
        let target = tool.access.target_unasked(config, call, resolved).await?;
        let listing = tool.remotes.list_sessions(&target, call.agent(), &call.cancel).await?;

        let section = |heading: &str, rows: Vec<String>, when_empty: &str| match rows[..] {
            [] => format!("{heading}: {when_empty}"),
            _ => format!("{heading}:\n- {}", rows.join("\n- ")),
        };
        let ours =
            listing.ours.iter().map(|session| format!("{} ({})", session.id, session.shell.name()));
        let terminals =
            listing.terminals.iter().map(|it| format!("{} ({}, {})", it.id, it.shell, it.state));
        let age =
            if listing.stale { "last known list, since asking would displace ours; " } else { "" };
        let message = [
            section(&format!("Your sessions on {}", target.device), ours.collect(), "none"),
            section(
                &format!("UU Remote terminals there ({age}not usable as session_id)"),
                terminals.collect(),
                if listing.stale { "none known" } else { "none" },
            ),
        ];
        let sessions = listing
            .ours
            .iter()
            .map(|session| json!({ "session_id": session.id, "shell": session.shell.name() }));
        Ok(Outcome::done(message.join("\n"))
            .with("sessions", sessions.collect::<Vec<_>>())
            .with("terminals", json!(listing.terminals))
            .with("stale", listing.stale))
    }

    async fn transfer(&self) -> Result<Outcome> {
        let Self { tool, call, arguments, .. } = self;
        let Arguments { overwrite, timeout, .. } = **arguments;
        let (path, remote) = arguments.paths()?;
        let is_upload = arguments.action == Action::Upload;
        let check = || {
            if is_upload {
                local_file::source(call, path)
            } else {
                Ok((local_file::destination(call, path)?, false))
            }
        };
        let (local, is_outside) = check()?;
        let local_name = local.display().to_string();
        let (from, to) = if is_upload { (&*local_name, remote) } else { (remote, &*local_name) };
        let deed = format!(
            "{} {from}{} to {to}{}",
            arguments.action.name(),
            if is_outside { " (outside the workspace)" } else { "" },
            if overwrite { ", replacing any file there" } else { "" },
        );
        let target = self.target(deed, is_outside).await?;
        if check()?.0 != local {
            return Err(Invalid::new(
                "local_path",
                "it changed while the user was asked; try again",
            )
            .into());
        }

        let progress = &|done, total| call.host.progress(done, total);
        let transfer = Transfer { local: &local, remote, overwrite, timeout, progress };
        let transferred = if is_upload {
            tool.remotes.upload(&target, transfer, &call.cancel).await?
        } else {
            tool.remotes.download(&target, transfer, &call.cancel).await?
        };
        Ok(describe(transferred, is_upload, &local_name).with("local_path", local_name))
    }
}

fn describe(transferred: Transferred, is_upload: bool, local: &str) -> Outcome {
    match transferred {
        Transferred::Complete { size, sha256, remote_path, resumed_from } => {
            let (verb, to) =
                if is_upload { ("Uploaded", &*remote_path) } else { ("Downloaded", local) };
            Outcome::done(format!("{verb} {size} bytes to {to}, verified by SHA-256."))
                .with("bytes", size)
                .with("sha256", sha256)
                .with("remote_path", remote_path)
                .with("resumedFrom", resumed_from)
        }
        Transferred::OutOfTime { done, size, remaining } => Outcome::failed(format!(
            "Timed out after {done} of {size} bytes; the rest needs about {} s. The destination is \
             unchanged. Repeat the same call to resume.",
            remaining.as_secs() + 1
        ))
        .with("timedOut", true)
        .with("bytes", size)
        .with("bytesDone", done)
        .with("remainingMs", json!(remaining.as_millis())),
    }
}
