//! What `encoding_run` takes.

use std::time::Duration;

use serde_json::{Value, json};

use crate::local::Shell;
use crate::local::sandbox::Mode;
use crate::tools::fields::{Checked, Fields, Invalid, required};
use crate::tools::jobs::JobArguments;
use crate::tools::transcript::Transcript;
use winshell_text::Encoding;

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(2);

pub fn definition() -> Value {
    json!({
        "description": "Run a local command and decode its output, whatever the encoding. Sandboxed like the built-in shell.",
        "parameters": {
            "type": "object",
            "properties": {
                "command": { "type": "string" },
                "shell": { "type": "string", "enum": Shell::ALL.map(Shell::name), "description": format!("Default {}", Shell::DEFAULT.name()) },
                "workdir": { "type": "string" },
                "timeoutMs": { "type": "number", "description": format!("Default {}; none in the background", DEFAULT_TIMEOUT.as_millis()) },
                "encoding": { "type": "string", "description": "Default auto" },
                "stdin": { "type": "string" },
                "run_in_background": { "type": "boolean", "description": "Start a job. For servers and long work, not & or start" },
                "interactive": { "type": "boolean", "description": "Keep a job's stdin open" },
                "sandbox_permissions": { "type": "string", "enum": [Mode::WorkspaceWrite, Mode::DangerFullAccess], "description": "Only to retry a denied command, with justification" },
                "justification": { "type": "string" },
            },
            "required": ["command"],
        },
        "schema": {
            "type": "object",
            "properties": Transcript::schema_properties(),
            "required": ["stdout", "stderr", "exitCode", "timedOut"],
        },
    })
}

pub struct Arguments {
    pub command: String,
    pub shell: Shell,
    pub workdir: Option<String>,
    pub timeout: Option<Duration>,
    pub encoding: Option<Encoding>,
    pub job: JobArguments,
    pub escalation: Option<Escalation>,
}

/// A request for a wider sandbox mode than the caller's.
pub struct Escalation {
    pub mode: Mode,
    pub justification: String,
}

impl Arguments {
    pub fn parse(mut fields: Fields, current_mode: Mode) -> Checked<Self> {
        let command = fields.command("command")?;
        let shell = fields.choice("shell", &Shell::ALL, Shell::name)?.unwrap_or(Shell::DEFAULT);
        let workdir = fields.word("workdir")?;
        let timeout = fields.timeout("timeoutMs")?;
        let encoding = fields.encoding("encoding")?;
        let job = JobArguments::parse(&mut fields)?;
        let mode = fields.choice("sandbox_permissions", &Mode::ALL, Mode::name)?;
        let justification = fields.command("justification")?;
        fields.finish()?;
        let command = required("command", "a non-empty string", command)?;
        let escalation = match (mode, justification) {
            (Some(mode), why) if mode > current_mode => {
                let what = "a sentence on why sandbox_permissions is needed";
                Some(Escalation { mode, justification: required("justification", what, why)? })
            }
            (None, Some(_)) => {
                let problem = "expected only together with sandbox_permissions";
                return Err(Invalid::new("justification", problem));
            }
            _ => None,
        };
        let timeout = timeout.or((!job.background).then_some(DEFAULT_TIMEOUT));
        Ok(Self { command, shell, workdir, timeout, encoding, job, escalation })
    }
}
