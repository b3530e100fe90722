//! Why a remote call failed. In each case but `Cancelled` and `SessionClosed`, no command ran.

use super::sessions::SESSION_LIMIT;
use crate::uuyc::{Cause, Failure};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Cli(#[from] Failure),
    #[error("The call was cancelled.")]
    Cancelled,
    #[error(
        "PowerShell on the device is in constrained language mode, which blocks our helper. Ask its administrator to allow full language mode for this user."
    )]
    ConstrainedLanguage,
    #[error(
        "Antivirus software on the device blocked our helper. Ask the user whether it may be allowed there; docs/remote-link.md says what it does."
    )]
    Antivirus,
    #[error(
        "The device's execution policy, set by its administrator, forbids our helper's scripts. Ask them to allow local scripts (RemoteSigned) for this user."
    )]
    ExecutionPolicy,
    #[error(
        "The device has no PowerShell, which our helper needs. Ask the user to install PowerShell 7 (pwsh) there, and to put it on PATH."
    )]
    NoPowerShell,
    #[error("The device's job host could not do this, so nothing was run: {0}")]
    JobHostFailed(String),
    #[error("The helper on the device gave an answer that makes no sense. Please report it.")]
    Nonsense,
    #[error("The device has no job {0:?}. Ended jobs are kept for a week; call list_jobs.")]
    NoSuchJob(String),
    #[error("The job takes no more input: it has ended, or its input was closed.")]
    InputClosed,
    #[error(
        "The helper is in use on the device, by a running job or by another controller, so nothing was removed. Try again when that has ended."
    )]
    HelperInUse,
    #[error(
        "The terminal opened, but our helper could not be started in it. Try again, or run `dsh-winshell doctor --device NAME`. The screen ended with: {0}"
    )]
    HelperFailed(String),
    #[error(
        "The device's PowerShell ended before it could run anything. Try again; if it recurs, ask the user whether security software there blocks child shells. {0}"
    )]
    WorkerFailed(String),
    #[error(
        "invalid workdir: expected a directory on the device, got {0:?}. The command was not run."
    )]
    NoDirectory(String),
    #[error("{0}")]
    InvalidCommand(String),
    #[error(
        "There is no such session: it was closed, or it expired while idle. Call open_session."
    )]
    NoSuchSession,
    #[error("The session was closed, which stopped its command. Call open_session for a new one.")]
    SessionClosed,
    #[error(
        "The session's shell has ended, so its state is lost: variables and directory are gone. The command was not run. Run it again to continue in a fresh shell."
    )]
    StateLost,
    #[error(
        "The device has {SESSION_LIMIT} sessions, which is the limit. Close one with kill_session."
    )]
    TooManySessions,
}

impl Error {
    pub(super) fn cause(&self) -> Option<Cause> {
        if let Self::Cli(failure) = self { Some(failure.cause) } else { None }
    }

    pub(super) fn is_displacement(&self) -> bool {
        self.cause() == Some(Cause::Displaced)
    }

    /// Whether waiting may cure it. A refusal, a wrong password or another controller it won't.
    pub(super) fn may_pass(&self) -> bool {
        self.cause().is_some_and(|cause| !cause.is_locked()) && !self.is_displacement()
    }
}
