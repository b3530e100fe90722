//! The local end of a transfer. We read and write it ourselves, so the sandbox's rules are applied
//! here, to the path with its links resolved.

use std::io;
use std::path::{Path, PathBuf};

use crate::tools::fields::Invalid;
use crate::tools::host::Call;
use crate::tools::{Error, Result};

/// The file or folder to upload.
pub fn source(call: &Call<'_>, path: &str) -> Result<PathBuf> {
    let path = call.path(path);
    dunce::canonicalize(&path).map_err(|error| invalid("an existing file or folder", &path, &error))
}

pub fn is_outside_workspace(call: &Call<'_>, real: &Path) -> bool {
    call.caller.policy.as_ref().is_some_and(|policy| !policy.is_in_workspace(real))
}

/// Where to download to, if the sandbox would let a command write there.
pub fn destination(call: &Call<'_>, path: &str) -> Result<PathBuf> {
    let path = call.path(path);
    let real =
        resolve(&path).map_err(|error| invalid("a path that can be written", &path, &error))?;
    match &call.caller.policy {
        Some(policy) if !policy.may_write(&real) => Err(Error::Refused(format!(
            "{} Cannot write {}. Downloads need workspace-write mode and a path in the workspace.",
            policy.mode.denial_marker(),
            real.display()
        ))),
        _ => Ok(real),
    }
}

/// The end of the path need not exist. A link that leads nowhere is an error, and so is `..` after
/// a missing folder: where they would lead can't be checked.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    // Without its trailing slash, or a link would be looked through.
    let path = path.components().as_path();
    match (path.symlink_metadata(), path.parent(), path.file_name()) {
        (Err(_), Some(folder), Some(name)) => Ok(resolve(folder)?.join(name)),
        _ => dunce::canonicalize(path),
    }
}

fn invalid(what: &str, path: &Path, why: &io::Error) -> Error {
    Invalid::new("local_path", format_args!("expected {what}, got {} ({why})", path.display()))
        .into()
}
