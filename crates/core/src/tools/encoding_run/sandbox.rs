//! dsh's sandbox around one command: the mode that it gets, and what its failure means.

use serde::{Deserialize, Serialize};

use super::arguments::Escalation;
use crate::local::sandbox::{Confinement, Mode, StartFailure};
use crate::process::Spec;
use crate::tools::host::{Approval, Call};
use crate::tools::{Error, Result};

/// dsh's own marker, which the model knows from its shell tool.
const ESCALATION_HINT: &str = "[sandbox: escalation available — retry this exact command once with sandbox_permissions (the narrowest wider mode that suffices) + justification; the approval prompt asks the user]";

pub struct Sandbox {
    mode: Mode,
    /// `None` with full access.
    confinement: Option<Confinement>,
}

/// Why a command failed, as far as that lies outside it.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    #[serde(skip_serializing_if = "Option::is_none")]
    sandbox: Option<SandboxReport>,
    /// The shell died before it ran anything: the cause, and the way out.
    #[serde(skip_serializing_if = "Option::is_none")]
    start_failure: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct SandboxReport {
    mode: Mode,
    denied: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    enforcement: Option<String>,
}

impl Sandbox {
    /// Puts `spec` in the sandbox.
    pub async fn enter(
        call: &Call<'_>,
        escalation: Option<&Escalation>,
        spec: &mut Spec,
    ) -> Result<Self> {
        let mode = match escalation {
            Some(escalation) => granted(call, escalation).await?,
            None => call.mode(),
        };
        if mode == Mode::DangerFullAccess {
            return Ok(Self { mode, confinement: None });
        }
        let confinement =
            call.unless_cancelled(call.host.confine(spec.argv.clone(), mode)).await??;
        let confinement =
            confinement.ok_or_else(|| unavailable(mode, "dsh has no sandbox service"))?;
        spec.argv.clone_from(&confinement.argv);
        Ok(Self { mode, confinement: Some(confinement) })
    }

    /// An error if the sandbox never started the command.
    pub fn diagnose(&self, code: Option<i64>, has_stdout: bool, stderr: &str) -> Result<Diagnosis> {
        let (mode, failure) = (self.mode, code.filter(|&code| code != 0));
        let start_failure = failure.and_then(|code| StartFailure::find(code, has_stdout, stderr));
        let start_failure = start_failure.map(|failure| failure.note(mode));
        let Some(confinement) = &self.confinement else {
            return Ok(Diagnosis { sandbox: None, start_failure });
        };
        if let Some(line) = failure.and_then(|code| confinement.runner_failure(code, stderr)) {
            return Err(unavailable(mode, line));
        }
        let denied = start_failure.is_some() || failure.is_some() && confinement.is_denial(stderr);
        let report = SandboxReport { mode, denied, enforcement: confinement.enforcement.clone() };
        Ok(Diagnosis { sandbox: Some(report), start_failure })
    }
}

impl Diagnosis {
    pub fn markers(&self) -> Vec<String> {
        match (&self.start_failure, &self.sandbox) {
            (Some(note), _) => vec![note.clone()],
            (None, Some(SandboxReport { mode, denied: true, .. })) => {
                vec![mode.denial_marker(), ESCALATION_HINT.into()]
            }
            _ => Vec::new(),
        }
    }
}

async fn granted(call: &Call<'_>, Escalation { mode, justification }: &Escalation) -> Result<Mode> {
    let name = mode.name();
    let english = format!("escalate sandbox to {name}: {justification}");
    let chinese = format!("允许本次操作使用 {name} 权限：{justification}");
    let refusal = match call.ask_in(english, chinese).await? {
        Approval::AllowedOnce => return Ok(*mode),
        Approval::Rejected => format!("the user rejected escalating this command to \"{name}\""),
        Approval::Cancelled => format!("approval for escalating to \"{name}\" was cancelled"),
        Approval::Unavailable => format!(
            "sandbox escalation to \"{name}\" requires approval, but no approval channel is \
             available: nobody can be asked in a subagent or a headless run. The user can start \
             dsh with DSH_PERMISSION_MODE={name}"
        ),
    };
    Err(Error::Refused(format!(
        "{refusal}. It did not run; do without that access, or ask the user."
    )))
}

fn unavailable(mode: Mode, detail: &str) -> Error {
    Error::Refused(format!(
        "sandbox mode \"{}\" is requested but the sandbox is unavailable ({detail}); refusing to run \
         the command unconfined. Ask the user to repair the sandbox, or to choose another mode.",
        mode.name()
    ))
}
