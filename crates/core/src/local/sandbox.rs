//! dsh's sandbox policy, and how to read what a confined command printed.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// dsh knows only the English for "access is denied". Windows and .NET say it in the user's
/// language.
const LOCALISED_DENIALS: &[&str] = &[
    "拒绝访问",
    "访问被拒绝",
    "权限不够",
    "只读文件系统",
    "存取被拒",
    "拒絕存取",
    "アクセスが拒否",
    "액세스가 거부",
    "отказано в доступе",
    "zugriff verweigert",
    "accès refusé",
    "acceso denegado",
];

/// `STATUS_DLL_INIT_FAILED`.
const DLL_INIT_FAILED: u32 = 0xC000_0142;

/// From the narrowest to the widest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    ReadOnly,
    WorkspaceWrite,
    DangerFullAccess,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::ReadOnly, Self::WorkspaceWrite, Self::DangerFullAccess];

    pub fn name(self) -> &'static str {
        match self {
            Self::ReadOnly => "read-only",
            Self::WorkspaceWrite => "workspace-write",
            Self::DangerFullAccess => "danger-full-access",
        }
    }

    pub fn denial_marker(self) -> String {
        format!("[sandbox: file access denied under {} mode]", self.name())
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Policy {
    pub mode: Mode,
    pub workspace_root: PathBuf,
    #[serde(default)]
    pub additional_writable_roots: Vec<PathBuf>,
}

impl Policy {
    /// Whether `path`, whose links must be resolved already, is part of the workspace.
    pub fn is_in_workspace(&self, path: &Path) -> bool {
        let mut roots = [&self.workspace_root].into_iter().chain(&self.additional_writable_roots);
        roots.any(|root| is_under(path, root))
    }

    /// Whether a confined command could write `path`, whose links must be resolved already.
    pub fn may_write(&self, path: &Path) -> bool {
        match self.mode {
            Mode::ReadOnly => false,
            Mode::WorkspaceWrite => self.is_in_workspace(path),
            Mode::DangerFullAccess => true,
        }
    }
}

fn is_under(path: &Path, root: &Path) -> bool {
    dunce::canonicalize(root).is_ok_and(|root| path.starts_with(root))
}

/// The answer of `sandbox.confine`.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Confinement {
    pub argv: Vec<String>,
    pub enforcement: Option<String>,
    #[serde(default)]
    denial_signatures: Vec<String>,
    #[serde(default)]
    runner_failure_rules: Vec<RunnerFailureRule>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct RunnerFailureRule {
    allowed_exit_codes: Option<Vec<i64>>,
    fatal_signatures: Vec<String>,
    informational_lines: Vec<String>,
}

impl Confinement {
    /// The line in which the sandbox's runner says that it never started a failed command.
    pub fn runner_failure<'a>(&self, exit_code: i64, stderr: &'a str) -> Option<&'a str> {
        self.runner_failure_rules.iter().find_map(|rule| {
            if rule.allowed_exit_codes.as_ref().is_some_and(|codes| !codes.contains(&exit_code)) {
                return None;
            }
            stderr.lines().find(|line| {
                let line = line.to_lowercase();
                !rule.informational_lines.iter().any(|harmless| harmless.to_lowercase() == line)
                    && has_signature(&line, &rule.fatal_signatures)
            })
        })
    }

    /// Whether a failed command says that it was denied access.
    pub fn is_denial(&self, stderr: &str) -> bool {
        let stderr = stderr.to_lowercase();
        has_signature(&stderr, &self.denial_signatures)
            || LOCALISED_DENIALS.iter().any(|denial| stderr.contains(denial))
    }
}

/// A shell that died before it ran anything.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StartFailure {
    GitBash,
    DllInitialisation,
}

impl StartFailure {
    pub fn find(exit_code: i64, has_stdout: bool, stderr: &str) -> Option<Self> {
        let is_msys_failure = |line: &str| {
            line.contains("CreateFileMapping") && line.contains("Win32 error 5")
                || line.contains("cygheap_user::init") && line.contains("0xC0000022")
                || line.contains("couldn't create signal pipe") && line.contains("Win32 error 5")
        };
        let codes = [DLL_INIT_FAILED.into(), DLL_INIT_FAILED.cast_signed().into()];
        if exit_code != 0 && stderr.lines().any(is_msys_failure) {
            Some(Self::GitBash)
        } else {
            let is_silent = !has_stdout && stderr.trim().is_empty();
            (is_silent && codes.contains(&exit_code)).then_some(Self::DllInitialisation)
        }
    }

    /// The cause and the way out, for a command that ran in `mode`.
    pub fn note(self, mode: Mode) -> String {
        const ESCALATE: &str = "retry this exact command once with sandbox_permissions \"danger-full-access\" + justification; the approval prompt asks the user";
        match (self, mode) {
            (Self::GitBash, Mode::DangerFullAccess) => "[Git Bash could not start: Windows denied it the memory that it shares with its other processes. Use shell \"powershell\" or \"cmd\"]".into(),
            (Self::GitBash, _) => format!("[sandbox: Git Bash and its tools cannot start under the restricted token of dsh's Windows sandbox. Use shell \"powershell\" or \"cmd\", or {ESCALATE}]"),
            (Self::DllInitialisation, Mode::DangerFullAccess) => "[the shell or its program could not start: a DLL failed to initialise (0xC0000142). Try another shell, or ask the user whether security software blocks it]".into(),
            (Self::DllInitialisation, _) => format!("[sandbox: the shell or its program could not start (0xC0000142), as happens under the restricted token of dsh's Windows sandbox. Try another shell, or {ESCALATE}]"),
        }
    }
}

fn has_signature(lower_case: &str, signatures: &[String]) -> bool {
    let mut signatures = signatures.iter().filter(|signature| !signature.trim().is_empty());
    signatures.any(|signature| lower_case.contains(&signature.to_lowercase()))
}
