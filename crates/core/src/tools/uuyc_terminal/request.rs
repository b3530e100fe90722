//! From the tool's one flat list of parameters to the typed arguments of each action.

use std::time::Duration;

use serde_json::Value;

use super::command::Command;
use super::definition::Action;
use super::sessions::OpenSession;
use super::transfer::{Direction, Transfer};
use crate::tools::config::Config;
use crate::tools::fields::{self, Checked, Fields, Invalid, required};
use crate::uuyc::Shell;

/// Each device in use has a process of `uuyc-cli` to itself.
const MOST_TARGETS: usize = 100;

pub enum Request {
    ListDevices,
    KillSession { session_id: String },
    RunInSession { session_id: String, target: Option<String>, command: Command },
    OnDevice { target: String, task: Task },
    OnDevices { targets: Vec<String>, task: Task },
}

/// What is to be done with a device.
pub enum Task {
    Connect,
    Disconnect,
    WaitOnline { timeout: Duration },
    Run(Command),
    OpenSession(OpenSession),
    ListSessions,
    Transfer(Transfer),
}

pub fn parse(mut fields: Fields, config: &Config) -> Checked<(Action, Request)> {
    let action = fields.choice("action", &Action::ALL, Action::name)?;
    let parameters = Parameters::read(fields, config)?;
    let actions = format!("one of {}", Action::ALL.map(Action::name).join(", "));
    let action = required("action", &actions, action)?;
    parameters.refuse_what_would_be_ignored(action)?;
    Ok((action, parameters.into_request(action)?))
}

/// Every parameter, as given. Models fill in some that their action has no use for.
struct Parameters {
    target: Option<String>,
    targets: Vec<String>,
    command: Option<String>,
    shell: Option<Shell>,
    session_id: Option<String>,
    timeout: Duration,
    workdir: Option<String>,
    local_path: Option<String>,
    remote_path: Option<String>,
    overwrite: bool,
}

impl Parameters {
    fn read(mut fields: Fields, config: &Config) -> Checked<Self> {
        let parameters = Self {
            target: fields.word("target")?,
            targets: targets(fields.value("targets")?)?,
            command: fields.command("command")?,
            shell: fields.choice("shell", &Shell::ALL, Shell::name)?,
            session_id: fields.word("session_id")?.map(|id| id.to_lowercase()),
            timeout: fields.timeout("timeout_ms")?.unwrap_or(config.exec_timeout),
            workdir: fields.word("workdir")?,
            local_path: fields.word("local_path")?,
            remote_path: fields.word("remote_path")?,
            overwrite: fields.flag("overwrite")?,
        };
        fields.finish()?;
        Ok(parameters)
    }

    /// Silence here would let the model believe that a command ran, or that a path lay elsewhere.
    fn refuse_what_would_be_ignored(&self, action: Action) -> Checked<()> {
        use Action::{Download, Exec, ListDevices, RunInSession, Upload, WaitOnline};
        let runs = matches!(action, Exec | RunInSession);
        let copies = matches!(action, Upload | Download);
        let takes_many = copies || matches!(action, Exec | WaitOnline | ListDevices);
        let (has_session, has_many) = (self.session_id.is_some(), !self.targets.is_empty());
        let in_full = "has no directory; give remote_path in full";
        let misfits = [
            (
                "session_id",
                has_session && action == Exec,
                "starts from clean state; use run_in_session",
            ),
            ("workdir", self.workdir.is_some() && copies, in_full),
            ("session_id", has_session && copies, in_full),
            (
                "command",
                self.command.is_some() && !runs,
                "runs no command; use exec or run_in_session",
            ),
            ("targets", has_many && !takes_many, "acts on one device; give target"),
            ("targets", has_many && self.target.is_some(), "takes target or targets, not both"),
        ];
        match misfits.into_iter().find(|(_, is_misfit, _)| *is_misfit) {
            Some((field, _, why)) => {
                Err(Invalid::new(field, format_args!("{} {why}", action.name())))
            }
            None => Ok(()),
        }
    }

    fn into_request(mut self, action: Action) -> Checked<Request> {
        let task = match action {
            Action::ListDevices => return Ok(Request::ListDevices),
            Action::KillSession => {
                return Ok(Request::KillSession { session_id: self.session_id()? });
            }
            Action::RunInSession => {
                let (session_id, command) = (self.session_id()?, self.command()?);
                return Ok(Request::RunInSession { session_id, target: self.target, command });
            }
            Action::Connect => Task::Connect,
            Action::Disconnect => Task::Disconnect,
            Action::WaitOnline => Task::WaitOnline { timeout: self.timeout },
            Action::Exec => Task::Run(self.command()?),
            Action::OpenSession => {
                Task::OpenSession(OpenSession { shell: self.shell, workdir: self.workdir })
            }
            Action::ListSessions => Task::ListSessions,
            Action::Upload => Task::Transfer(self.transfer(Direction::Upload)?),
            Action::Download => Task::Transfer(self.transfer(Direction::Download)?),
        };
        if self.targets.is_empty() {
            let target = required("target", "a device name or id from list_devices", self.target)?;
            Ok(Request::OnDevice { target, task })
        } else {
            Ok(Request::OnDevices { targets: self.targets, task })
        }
    }

    fn session_id(&mut self) -> Checked<String> {
        required("session_id", "an id from open_session", self.session_id.take())
    }

    fn remote_path(&mut self) -> Checked<String> {
        required("remote_path", "a path on the device", self.remote_path.take())
    }

    fn command(&mut self) -> Checked<Command> {
        Ok(Command {
            text: required("command", "a non-empty string", self.command.take())?,
            shell: self.shell,
            session: None,
            workdir: self.workdir.take(),
            timeout: self.timeout,
        })
    }

    fn transfer(&mut self, direction: Direction) -> Checked<Transfer> {
        Ok(Transfer {
            direction,
            local_path: required("local_path", "a path on this PC", self.local_path.take())?,
            remote_path: self.remote_path()?,
            overwrite: self.overwrite,
            timeout: self.timeout,
        })
    }
}

fn targets(value: Option<Value>) -> Checked<Vec<String>> {
    const FIELD: &str = "targets";
    let list = match value {
        None => Vec::new(),
        Some(Value::Array(list)) => list,
        Some(Value::String(text)) if text.trim().is_empty() => Vec::new(),
        // Models sometimes write the list as text, or one name in its place.
        Some(Value::String(text)) => serde_json::from_str(&text).unwrap_or(vec![text.into()]),
        Some(other) => {
            return Err(Invalid::expected(FIELD, "a list of device names or ids", &other));
        }
    };
    if list.len() > MOST_TARGETS {
        return Err(Invalid::new(FIELD, format_args!("expected at most {MOST_TARGETS} devices")));
    }
    let name = |value| required(FIELD, "a device name or id", fields::word(FIELD, value)?);
    list.iter().map(name).collect()
}
