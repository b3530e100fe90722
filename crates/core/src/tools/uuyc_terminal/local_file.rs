//! The local end of a transfer. We read and write it ourselves, so the sandbox's rules are applied
//! here, to the path with its links resolved.

use std::io;
use std::path::{Path, PathBuf};

use crate::tools::fields::Invalid;
use crate::tools::host::Call;
use crate::tools::{Error, Result};

/// The file to upload, and whether it lies outside the workspace.
pub fn source(call: &Call<'_>, path: &str) -> Result<(PathBuf, bool)> {
    let path = call.path(path);
    let real =
        dunce::canonicalize(&path).map_err(|error| invalid("an existing file", &path, &error))?;
    if !real.is_file() {
        return Err(invalid("a file", &path, &"put a folder into an archive first"));
    }
    let is_outside =
        call.caller.policy.as_ref().is_some_and(|policy| !policy.is_in_workspace(&real));
    Ok((real, is_outside))
}

/// The file to download to, if the sandbox would let a command write it.
pub fn destination(call: &Call<'_>, path: &str) -> Result<PathBuf> {
    let path = call.path(path);
    let real =
        resolve(&path).map_err(|error| invalid("a file in an existing folder", &path, &error))?;
    match &call.caller.policy {
        Some(policy) if !policy.may_write(&real) => Err(Error::Refused(format!(
            "{} Cannot write {}. Downloads need workspace-write mode and a path in the workspace.",
            policy.mode.denial_marker(),
            real.display()
        ))),
        _ if real.is_dir() => {
            Err(invalid("a file's path", &path, &"that is a folder; add the file's name"))
        }
        _ => Ok(real),
    }
}

/// A link that leads nowhere is an error: where it would lead can't be checked.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    match (path.symlink_metadata(), path.parent(), path.file_name()) {
        (Err(_), Some(folder), Some(name)) => Ok(dunce::canonicalize(folder)?.join(name)),
        _ => dunce::canonicalize(path),
    }
}

fn invalid(what: &str, path: &Path, why: &dyn std::fmt::Display) -> Error {
    Invalid::new("local_path", format_args!("expected {what}, got {} ({why})", path.display()))
        .into()
}
