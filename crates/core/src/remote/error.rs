//! Why a remote call failed. In each case but `Cancelled` and `SessionClosed`, no command ran.

use std::path::PathBuf;

use super::files::FILE_LIMIT;
use super::sessions::SESSION_LIMIT;
use crate::uuyc::Failure;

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
    #[error("{0} already exists. Set overwrite to replace it, or choose another path.")]
    FileExists(String),
    #[error("{0} is a directory. Give the path of a file; pack a directory into an archive first.")]
    IsDirectory(String),
    #[error("{0} does not exist. Check the path.")]
    NoSuchFile(String),
    #[error("The directory of {0} does not exist. Create it first.")]
    NoParent(String),
    #[error(
        "{0} is larger than the limit of {limit} MiB. Use UU Remote's own file transfer, or split the file.",
        limit = FILE_LIMIT >> 20
    )]
    TooLarge(String),
    #[error(
        "The copy failed its SHA-256 check and was discarded; the destination is unchanged. Try again once the file has stopped changing."
    )]
    Corrupt,
    #[error("The device could not access {path}: {reason} Check the path and its permissions.")]
    RemoteFile { path: String, reason: String },
    #[error("Could not access {}: {reason}. Check the path and its permissions.", path.display())]
    LocalFile { path: PathBuf, reason: String },
    #[error("{0} The same call resumes the transfer.")]
    Interrupted(Failure),
}
