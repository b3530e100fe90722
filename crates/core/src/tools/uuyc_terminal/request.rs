//! From the tool's one flat list of parameters to the typed arguments of each action.

use std::time::Duration;

use serde_json::Value;
use winshell_text::Encoding;

use super::command::Command;
use super::definition::Action;
use super::document::{EditFile, MOST_LINES, ReadFile, RemoteFile};
use super::jobs::AttachJob;
use super::local_file;
use super::sessions::OpenSession;
use super::transfer::{Direction, Transfer};
use crate::tools::Result;
use crate::tools::config::Config;
use crate::tools::fields::{self, Checked, Fields, Invalid, required};
use crate::tools::host::Call;
use crate::tools::jobs::JobArguments;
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
    ReadFile(ReadFile),
    EditFile(EditFile),
    ListJobs,
    AttachJob(AttachJob),
    RemoveHelper,
}

pub fn parse(mut fields: Fields, config: &Config, call: &Call<'_>) -> Result<(Action, Request)> {
    let action = fields.choice("action", &Action::ALL, Action::name)?;
    let parameters = Parameters::read(fields, config)?;
    let actions = format!("one of {}", Action::ALL.map(Action::name).join(", "));
    let action = required("action", &actions, action)?;
    parameters.refuse_what_would_be_ignored(action)?;
    Ok((action, parameters.into_request(action, call)?))
}

/// Every parameter, as given. Models fill in some that their action has no use for.
struct Parameters {
    target: Option<String>,
    targets: Vec<String>,
    command: Option<String>,
    shell: Option<Shell>,
    session_id: Option<String>,
    timeout: Option<Duration>,
    default_timeout: Duration,
    workdir: Option<String>,
    local_path: Option<String>,
    remote_path: Option<String>,
    overwrite: bool,
    job: JobArguments,
    encoding: Option<Encoding>,
    remote_job: Option<String>,
    offset: Option<usize>,
    limit: Option<usize>,
    old_string: Option<String>,
    new_string: Option<String>,
    replace_all: bool,
}

impl Parameters {
    fn read(mut fields: Fields, config: &Config) -> Checked<Self> {
        let parameters = Self {
            target: fields.word("target")?,
            targets: targets(fields.value("targets")?)?,
            command: fields.command("command")?,
            shell: fields.choice("shell", &Shell::ALL, Shell::name)?,
            session_id: fields.word("session_id")?.map(|id| id.to_lowercase()),
            timeout: fields.timeout("timeout_ms")?,
            default_timeout: config.exec_timeout,
            workdir: fields.word("workdir")?,
            local_path: fields.word("local_path")?,
            remote_path: fields.word("remote_path")?,
            overwrite: fields.flag("overwrite")?,
            job: JobArguments::parse(&mut fields)?,
            encoding: fields.encoding("encoding")?,
            remote_job: fields.word("remote_job")?.map(|id| id.to_lowercase()),
            offset: fields.number("offset", "a line's number, from 1", whole_number)?,
            limit: fields.number("limit", "a positive number of lines", whole_number)?,
            old_string: fields.text("old_string")?.filter(|text| !text.is_empty()),
            new_string: fields.text("new_string")?,
            replace_all: fields.flag("replace_all")?,
        };
        fields.finish()?;
        Ok(parameters)
    }

    /// Silence here would let the model believe that a command ran, or that a path lay elsewhere.
    fn refuse_what_would_be_ignored(&self, action: Action) -> Checked<()> {
        use Action::{
            AttachJob, Download, EditFile, Exec, ListDevices, ReadFile, RunInSession, Upload,
            WaitOnline,
        };
        let runs = matches!(action, Exec | RunInSession);
        let copies = matches!(action, Upload | Download);
        let has_path = copies || matches!(action, ReadFile | EditFile);
        let has_input =
            self.job.interactive || self.job.stdin.as_ref().is_some_and(|text| !text.is_empty());
        let is_job = runs || copies || action == AttachJob;
        let takes_many = copies || matches!(action, Exec | WaitOnline | ListDevices);
        let (has_session, has_many) = (self.session_id.is_some(), !self.targets.is_empty());
        let in_full = "has no directory; give remote_path in full";
        let misfits = [
            (
                "session_id",
                has_session && action == Exec,
                "starts from clean state; use run_in_session",
            ),
            ("workdir", self.workdir.is_some() && has_path, in_full),
            ("session_id", has_session && has_path, in_full),
            (
                "command",
                self.command.is_some() && !runs,
                "runs no command; use exec or run_in_session",
            ),
            ("stdin", has_input && !runs, "runs no command, so it takes no input"),
            ("run_in_background", self.job.background && !is_job, "can't run in the background"),
            ("encoding", self.encoding.is_some() && copies, "copies bytes as they are"),
            (
                "old_string",
                self.old_string.is_some() && action != EditFile,
                "edits nothing; use edit_file",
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

    fn into_request(mut self, action: Action, call: &Call<'_>) -> Result<Request> {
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
            Action::WaitOnline => {
                Task::WaitOnline { timeout: self.timeout.unwrap_or(self.default_timeout) }
            }
            Action::Exec => Task::Run(self.command()?),
            Action::OpenSession => {
                Task::OpenSession(OpenSession { shell: self.shell, workdir: self.workdir })
            }
            Action::ListSessions => Task::ListSessions,
            Action::Upload => Task::Transfer(self.transfer(Direction::Upload, call)?),
            Action::Download => Task::Transfer(self.transfer(Direction::Download, call)?),
            Action::ReadFile => Task::ReadFile(ReadFile {
                file: self.remote_file()?,
                offset: self.offset.unwrap_or(1),
                limit: self.limit.unwrap_or(MOST_LINES).min(MOST_LINES),
            }),
            Action::EditFile => Task::EditFile(self.edit()?),
            Action::Clean => Task::RemoveHelper,
            Action::ListJobs => Task::ListJobs,
            Action::AttachJob => Task::AttachJob(AttachJob {
                remote_job: required("remote_job", "an id from list_jobs", self.remote_job)?,
                encoding: self.encoding,
            }),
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

    /// Background work has no limit unless it is given one.
    fn job_timeout(&self) -> Option<Duration> {
        self.timeout.or((!self.job.background).then_some(self.default_timeout))
    }

    fn remote_file(&mut self) -> Checked<RemoteFile> {
        let timeout = self.timeout.unwrap_or(self.default_timeout);
        Ok(RemoteFile { path: self.remote_path()?, encoding: self.encoding, timeout })
    }

    fn edit(&mut self) -> Checked<EditFile> {
        let file = self.remote_file()?;
        let old_string = required("old_string", "the text to replace", self.old_string.take())?;
        let new_string =
            required("new_string", "the text to put in its place", self.new_string.take())?;
        if old_string == new_string {
            return Err(Invalid::new("new_string", "expected text that differs from old_string"));
        }
        Ok(EditFile { file, old_string, new_string, replace_all: self.replace_all })
    }

    fn command(&mut self) -> Checked<Command> {
        Ok(Command {
            text: required("command", "a non-empty string", self.command.take())?,
            shell: self.shell,
            session: None,
            workdir: self.workdir.take(),
            timeout: self.job_timeout(),
            encoding: self.encoding,
            job: std::mem::take(&mut self.job),
        })
    }

    fn transfer(&mut self, direction: Direction, call: &Call<'_>) -> Result<Transfer> {
        let local_path = required("local_path", "a path on this PC", self.local_path.take())?;
        Ok(Transfer {
            direction,
            remote_path: self.remote_path()?,
            local: match direction {
                Direction::Upload => local_file::source(call, &local_path)?,
                Direction::Download => local_file::destination(call, &local_path)?,
            },
            local_is_folder: local_path.ends_with(std::path::is_separator),
            overwrite: self.overwrite,
            timeout: self.job_timeout(),
            background: self.job.background,
        })
    }
}

fn whole_number(number: f64) -> Option<usize> {
    number.to_string().parse().ok().filter(|&number| number > 0)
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
