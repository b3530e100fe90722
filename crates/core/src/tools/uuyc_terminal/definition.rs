//! The actions of `uuyc_terminal`, and what the model is told of them.

use serde_json::{Value, json};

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
    WaitOnline,
    ReadFile,
    EditFile,
    ListJobs,
    AttachJob,
    /// Only the command line has it.
    Clean,
}

impl Action {
    /// Those of the tool.
    pub const ALL: [Self; 15] = [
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
        Self::WaitOnline,
        Self::ReadFile,
        Self::EditFile,
        Self::ListJobs,
        Self::AttachJob,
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
            Self::WaitOnline => "wait_online",
            Self::ReadFile => "read_file",
            Self::EditFile => "edit_file",
            Self::ListJobs => "list_jobs",
            Self::AttachJob => "attach_job",
            Self::Clean => "clean",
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
        ("results", "array"),
        ("remote_job", "string"),
        ("jobs", "array"),
        ("lines", "array"),
    ] {
        result[name] = json!({ "type": kind });
    }
    json!({
        "description": "Run commands, copy files or folders, and edit files on the user's other PCs (UU Remote). exec starts clean; a session keeps variables and directory. Background commands outlive dsh. connect only opens a desktop view.",
        "parameters": {
            "type": "object",
            "properties": {
                "action": { "type": "string", "enum": Action::ALL.map(Action::name) },
                "target": { "type": "string", "description": "Device name or id" },
                "targets": { "type": "array", "items": { "type": "string" }, "description": "For exec, upload, download, wait_online" },
                "command": { "type": "string" },
                "shell": { "type": "string", "enum": Shell::ALL.map(Shell::name) },
                "session_id": { "type": "string" },
                "timeout_ms": { "type": "number" },
                "workdir": { "type": "string", "description": "On the device" },
                "local_path": { "type": "string" },
                "remote_path": { "type": "string" },
                "overwrite": { "type": "boolean" },
                "run_in_background": { "type": "boolean" },
                "stdin": { "type": "string" },
                "interactive": { "type": "boolean" },
                "encoding": { "type": "string" },
                "remote_job": { "type": "string" },
                "offset": { "type": "number" },
                "limit": { "type": "number" },
                "old_string": { "type": "string" },
                "new_string": { "type": "string" },
                "replace_all": { "type": "boolean" },
            },
            "required": ["action"],
        },
        "schema": { "type": "object", "properties": result, "required": ["action", "ok"] },
    })
}

/// Calls in a session, and those on files, keep the order in which the model wrote them. So does
/// `wait_online`, which is written between a reboot and the next command.
pub fn is_concurrency_safe(arguments: &Value) -> bool {
    let independent =
        [Action::ListDevices, Action::ListSessions, Action::Exec, Action::OpenSession];
    independent.iter().any(|action| arguments["action"] == action.name())
}
