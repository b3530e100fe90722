//! `encoding_run`: a local command, under dsh's sandbox, with its output decoded.

use std::pin::pin;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::config::Config;
use super::fields::{Checked, Fields, Invalid, required};
use super::host::{Approval, Call, Ran};
use super::transcript::Transcript;
use super::{Block, Error, Result};
use crate::local::sandbox::{Confinement, Mode};
use crate::local::{Console, Shell};
use crate::process::Spec;
use winshell_text::{DecodeOptions, Encoding};

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(2);

pub fn definition() -> Value {
    json!({
        "description": "Run a local command and return its output correctly decoded, whatever its encoding (GBK, UTF-16, mixed). Sandboxed like the built-in shell.",
        "parameters": {
            "type": "object",
            "properties": {
                "command": { "type": "string" },
                "shell": { "type": "string", "enum": Shell::ALL.map(Shell::name), "description": format!("Default {}", Shell::DEFAULT.name()) },
                "workdir": { "type": "string" },
                "timeoutMs": { "type": "number", "description": format!("Default {}", DEFAULT_TIMEOUT.as_millis()) },
                "encoding": { "type": "string", "description": "auto (default), a label or a code page" },
                "sandbox_permissions": { "type": "string", "enum": [Mode::WorkspaceWrite, Mode::DangerFullAccess], "description": "Only to retry a denied command; asks the user" },
                "justification": { "type": "string", "description": "Why sandbox_permissions is needed" },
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

struct Arguments {
    command: String,
    shell: Shell,
    workdir: Option<String>,
    timeout: Duration,
    encoding: Option<Encoding>,
    /// A mode, and the justification for it.
    escalation: Option<(Mode, String)>,
}

impl Arguments {
    fn parse(mut fields: Fields) -> Checked<Self> {
        let command = fields.command("command")?;
        let shell = fields.choice("shell", &Shell::ALL, Shell::name)?.unwrap_or(Shell::DEFAULT);
        let workdir = fields.word("workdir")?;
        let timeout = fields.timeout("timeoutMs")?.unwrap_or(DEFAULT_TIMEOUT);
        let encoding = fields.encoding("encoding")?;
        let mode = fields.choice("sandbox_permissions", &Mode::ALL, Mode::name)?;
        let justification = fields.command("justification")?;
        fields.finish()?;
        let command = required("command", "a non-empty string", command)?;
        let escalation = match (mode, justification) {
            (None, None) => None,
            (Some(mode), why) => Some((
                mode,
                required("justification", "a sentence on why sandbox_permissions is needed", why)?,
            )),
            (None, Some(_)) => {
                return Err(Invalid::new(
                    "justification",
                    "expected only together with sandbox_permissions",
                ));
            }
        };
        Ok(Self { command, shell, workdir, timeout, encoding, escalation })
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub transcript: Transcript,
    #[serde(skip_serializing_if = "Option::is_none")]
    sandbox: Option<SandboxReport>,
}

#[derive(Debug, Serialize, Deserialize)]
struct SandboxReport {
    mode: Mode,
    denied: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    enforcement: Option<String>,
}

pub async fn execute(config: &Config, call: &Call<'_>, fields: Fields) -> Result<Outcome> {
    let arguments = Arguments::parse(fields)?;
    let cwd = call.path(arguments.workdir.as_deref().unwrap_or("."));
    let console = Console::enter(call.host.shares_console());
    let launch = arguments.shell.launch(&arguments.command, &cwd, &console, false)?;
    let mode = granted_mode(call, arguments.escalation).await?;
    let mut spec = launch.spec.clone();
    let confinement = confine(call, &mut spec, mode).await?;

    let (ran, timed_out) =
        run(call, spec, arguments.timeout).await.map_err(|error| match error {
            // Checked only now, since the host may run commands on another machine.
            Error::Host(_) if !cwd.is_dir() => Invalid::new(
                "workdir",
                format_args!("expected an existing directory, got {}", cwd.display()),
            )
            .into(),
            error => error,
        })?;
    let options = DecodeOptions { encoding: arguments.encoding, code_pages: config.code_pages };
    let mut transcript = Transcript::decode(ran.stdout, ran.stderr, options).await?;
    if timed_out {
        transcript.time_out(arguments.timeout);
    } else {
        transcript.exit_code = ran.exit.signed_code();
        transcript.signal = ran.exit.signal;
    }
    let sandbox =
        confinement.map(|confinement| report(confinement, mode, &transcript)).transpose()?;
    Ok(Outcome { transcript, sandbox })
}

async fn granted_mode(call: &Call<'_>, escalation: Option<(Mode, String)>) -> Result<Mode> {
    let Some((mode, justification)) = escalation.filter(|(mode, _)| *mode > call.mode()) else {
        return Ok(call.mode());
    };
    let name = mode.name();
    let refusal = match call.ask(format!("escalate sandbox to {name}: {justification}")).await? {
        Approval::AllowedOnce => return Ok(mode),
        Approval::Rejected => format!("the user rejected escalating this command to \"{name}\""),
        Approval::Cancelled => format!("approval for escalating to \"{name}\" was cancelled"),
        Approval::Unavailable => {
            format!(
                "sandbox escalation to \"{name}\" requires approval, but no approval channel is available"
            )
        }
    };
    Err(Error::Refused(format!(
        "{refusal}. It did not run; do without that access, or ask the user."
    )))
}

async fn confine(call: &Call<'_>, spec: &mut Spec, mode: Mode) -> Result<Option<Confinement>> {
    if mode == Mode::DangerFullAccess {
        return Ok(None);
    }
    let confinement = call.unless_cancelled(call.host.confine(spec.argv.clone(), mode)).await??;
    let confinement = confinement.ok_or_else(|| no_sandbox(mode, "dsh has no sandbox service"))?;
    spec.argv.clone_from(&confinement.argv);
    Ok(Some(confinement))
}

/// Also tells whether the time ran out.
async fn run(call: &Call<'_>, spec: Spec, timeout: Duration) -> Result<(Ran, bool)> {
    let stop = call.cancel.child_token();
    let mut running = pin!(call.host.run(spec, stop.clone()));
    let (ran, timed_out) = if let Ok(ran) = tokio::time::timeout(timeout, &mut running).await {
        (ran, false)
    } else {
        stop.cancel();
        (running.await, true)
    };
    if call.cancel.is_cancelled() { Err(Error::Cancelled) } else { Ok((ran?, timed_out)) }
}

fn report(confinement: Confinement, mode: Mode, transcript: &Transcript) -> Result<SandboxReport> {
    let failure = transcript.exit_code.filter(|&code| code != 0);
    if let Some(line) =
        failure.and_then(|code| confinement.runner_failure(code, &transcript.stderr))
    {
        return Err(no_sandbox(mode, line));
    }
    let denied = failure.is_some() && confinement.is_denial(&transcript.stderr);
    Ok(SandboxReport { mode, denied, enforcement: confinement.enforcement })
}

fn no_sandbox(mode: Mode, detail: &str) -> Error {
    Error::Refused(format!(
        "sandbox mode \"{}\" is requested but the sandbox is unavailable ({detail}); refusing to run \
         the command unconfined. Ask the user to repair the sandbox, or to choose another mode.",
        mode.name()
    ))
}

impl Outcome {
    pub fn render(&self) -> Vec<Block> {
        // dsh's own markers, which the model knows from its shell tool.
        const ESCALATION_HINT: &str = "[sandbox: escalation available — retry this exact command once with sandbox_permissions (the narrowest wider mode that suffices) + justification; the approval prompt asks the user]";
        let denials = self.sandbox.iter().filter(|sandbox| sandbox.denied);
        self.transcript.render(
            denials.flat_map(|sandbox| [sandbox.mode.denial_marker(), ESCALATION_HINT.into()]),
        )
    }
}
