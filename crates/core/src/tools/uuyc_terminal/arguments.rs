//! What `uuyc_terminal` is asked to do.

use std::time::Duration;

use serde_json::{Value, json};

use crate::tools::config::Config;
use crate::tools::fields::{Checked, Fields, Invalid, required};
use crate::tools::transcript::Transcript;
use crate::uuyc::Shell;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    ListDevices,
    Connect,
    Disconnect,
    Exec,
    OpenSession,
    RunInSession,
    KillSession,
    ListSessions,
    Upload,
    Download,
}

impl Action {
    const ALL: [Self; 10] = [
        Self::ListDevices,
        Self::Connect,
        Self::Disconnect,
        Self::Exec,
        Self::OpenSession,
        Self::RunInSession,
        Self::KillSession,
        Self::ListSessions,
        Self::Upload,
        Self::Download,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::ListDevices => "list_devices",
            Self::Connect => "connect",
            Self::Disconnect => "disconnect",
            Self::Exec => "exec",
            Self::OpenSession => "open_session",
            Self::RunInSession => "run_in_session",
            Self::KillSession => "kill_session",
            Self::ListSessions => "list_sessions",
            Self::Upload => "upload",
            Self::Download => "download",
        }
    }
}

pub fn definition() -> Value {
    let mut result = Transcript::schema_properties();
    for (name, kind) in [
        ("action", "string"),
        ("ok", "boolean"),
        ("message", "string"),
        ("session_id", "string"),
        ("device", "object"),
        ("devices", "array"),
    ] {
        result[name] = json!({ "type": kind });
    }
    json!({
        "description": "Run commands on the user's other Windows PCs through UU Remote, and copy files. exec starts from clean state; a session keeps variables and directory. connect opens a desktop view, which commands don't need.",
        "parameters": {
            "type": "object",
            "properties": {
                "action": { "type": "string", "enum": Action::ALL.map(Action::name) },
                "target": { "type": "string", "description": "Device name or id" },
                "command": { "type": "string" },
                "shell": { "type": "string", "enum": Shell::ALL.map(Shell::name) },
                "session_id": { "type": "string" },
                "timeout_ms": { "type": "number" },
                "workdir": { "type": "string", "description": "On the device" },
                "local_path": { "type": "string" },
                "remote_path": { "type": "string" },
                "overwrite": { "type": "boolean" },
            },
            "required": ["action"],
        },
        "schema": { "type": "object", "properties": result, "required": ["action", "ok"] },
    })
}

/// The fields that only some actions need are checked by their accessors.
pub struct Arguments {
    pub action: Action,
    pub target: Option<String>,
    command: Option<String>,
    pub shell: Option<Shell>,
    pub session_id: Option<String>,
    pub timeout: Duration,
    pub workdir: Option<String>,
    local_path: Option<String>,
    remote_path: Option<String>,
    pub overwrite: bool,
}

impl Arguments {
    pub fn parse(mut fields: Fields, config: &Config) -> Checked<Self> {
        let action = fields.choice("action", &Action::ALL, Action::name)?;
        let actions = format!("one of {}", Action::ALL.map(Action::name).join(", "));
        let arguments = Self {
            action: required("action", &actions, action)?,
            target: fields.word("target")?,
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
        arguments.refuse_what_would_be_ignored()?;
        Ok(arguments)
    }

    /// Silence here would let the model believe that a command ran, or that a path lay elsewhere.
    fn refuse_what_would_be_ignored(&self) -> Checked<()> {
        let action = self.action.name();
        match self.action {
            Action::Exec if self.session_id.is_some() => {
                Err(Invalid::new("session_id", "exec starts from clean state; use run_in_session"))
            }
            Action::Exec | Action::RunInSession => Ok(()),
            Action::Upload | Action::Download
                if self.workdir.is_some() || self.session_id.is_some() =>
            {
                let field = if self.workdir.is_some() { "workdir" } else { "session_id" };
                Err(Invalid::new(
                    field,
                    format_args!("{action} has no directory; give remote_path in full"),
                ))
            }
            _ if self.command.is_some() => Err(Invalid::new(
                "command",
                format_args!("{action} runs no command; use exec or run_in_session"),
            )),
            _ => Ok(()),
        }
    }

    pub fn target(&self) -> Checked<&str> {
        required("target", "a device name or id from list_devices", self.target.as_deref())
    }

    pub fn command(&self) -> Checked<&str> {
        required("command", "a non-empty string", self.command.as_deref())
    }

    pub fn session_id(&self) -> Checked<&str> {
        required("session_id", "an id from open_session", self.session_id.as_deref())
    }

    /// The local path and the remote one.
    pub fn paths(&self) -> Checked<(&str, &str)> {
        Ok((
            required("local_path", "a file's path on this PC", self.local_path.as_deref())?,
            required("remote_path", "a file's path on the device", self.remote_path.as_deref())?,
        ))
    }
}

/// Calls in a session, and transfers, keep the order in which the model wrote them.
pub fn is_concurrency_safe(arguments: &Value) -> bool {
    let independent =
        [Action::ListDevices, Action::ListSessions, Action::Exec, Action::OpenSession];
    independent.iter().any(|action| arguments["action"] == action.name())
}
