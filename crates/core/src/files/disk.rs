//! Reading a file, and replacing one in a single step.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::Path;

use super::SIZE_LIMIT;

/// How much of an oversized file is read to tell its encoding.
const HEAD: usize = 1 << 20;

pub enum Content {
    Whole(Vec<u8>),
    /// The first lines of a file that is larger than `SIZE_LIMIT`.
    Oversized(Vec<u8>),
}

/// `None` if there is no regular file at `path`. Opening a pipe could block for good.
pub fn read(path: &Path) -> io::Result<Option<Content>> {
    let size = match path.metadata() {
        Ok(metadata) if metadata.is_file() => metadata.len(),
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => return Ok(None),
    };
    if let Ok(size @ ..=SIZE_LIMIT) = usize::try_from(size) {
        let mut bytes = Vec::with_capacity(size + 1);
        File::open(path)?.take(SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() <= SIZE_LIMIT {
            return Ok(Some(Content::Whole(bytes)));
        }
    }
    Ok(Some(Content::Oversized(read_lines(path, HEAD)?)))
}

/// The whole lines among the first `limit` bytes of a file.
pub fn read_lines(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(limit);
    if File::open(path)?.take(limit as u64).read_to_end(&mut bytes)? == limit {
        // One long line is cut at punctuation, which no character has as a later byte.
        let last =
            memchr::memrchr(b'\n', &bytes).or_else(|| bytes.iter().rposition(|&it| it < b'0'));
        bytes.truncate(last.map_or(limit, |at| at + 1));
    }
    Ok(bytes)
}

/// Whether a file has not been written between two looks at it.
pub fn is_unchanged(earlier: &Metadata, later: &Metadata) -> bool {
    earlier.len() == later.len() && earlier.modified().ok() == later.modified().ok()
}

pub fn changed() -> io::Error {
    io::Error::other("it changed meanwhile; try again")
}

/// Puts `bytes` in the place of a file that is still as it was `seen`, with its permissions.
/// Whenever this is killed, the file is whole: either the old one or the new.
pub fn replace(path: &Path, seen: &Metadata, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let draft = tempfile::Builder::new().prefix(".winshell-").suffix(".tmp").tempfile_in(folder)?;
    let draft = draft.into_temp_path();
    imitate(path, seen, &draft)?;
    let mut file = File::options().write(true).open(&draft)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.set_permissions(seen.permissions())?;
    file.sync_data()?;
    drop(file);
    if !is_unchanged(seen, &path.symlink_metadata()?) {
        return Err(changed());
    }
    // `TempPath::persist` would clear the attributes on Windows.
    fs::rename(&draft, path)
}

/// Gives the draft the file's owner.
#[cfg(unix)]
fn imitate(_path: &Path, seen: &Metadata, draft: &Path) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, chown};

    let own = draft.metadata()?;
    if (own.uid(), own.gid()) == (seen.uid(), seen.gid()) {
        return Ok(());
    }
    chown(draft, Some(seen.uid()), Some(seen.gid()))
}

/// Gives the draft the file's access list, attributes and alternate streams. `ReplaceFileW` would
/// too, but between its two renames the file is missing.
#[cfg(windows)]
fn imitate(path: &Path, _seen: &Metadata, draft: &Path) -> io::Result<()> {
    use std::os::windows::ffi::OsStrExt;

    use windows_sys::Win32::Foundation::{ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED};
    use windows_sys::Win32::Security::{
        DACL_SECURITY_INFORMATION, GetFileSecurityW, SetFileSecurityW,
    };

    /// An access list takes at most 64 KiB.
    const ROOM: u32 = 65 << 10;

    // The canonical form may be longer than MAX_PATH.
    let wide = |path: &Path| -> io::Result<Vec<u16>> {
        Ok(path.canonicalize()?.as_os_str().encode_wide().chain([0]).collect())
    };
    let (from, to) = (wide(path)?, wide(draft)?);
    let (mut room, mut needed) = (vec![0_u32; ROOM as usize / 4], 0);
    let (descriptor, part) = (room.as_mut_ptr().cast(), DACL_SECURITY_INFORMATION);
    // SAFETY: both names end in NUL, and `descriptor` has `ROOM` bytes.
    let is_copied = unsafe {
        GetFileSecurityW(from.as_ptr(), part, descriptor, ROOM, &raw mut needed) != 0
            && SetFileSecurityW(to.as_ptr(), part, descriptor) != 0
    };
    let error = io::Error::last_os_error();
    let code = error.raw_os_error().map(i32::cast_unsigned);
    // Some drives and shares have no access lists.
    if !is_copied && !matches!(code, Some(ERROR_INVALID_FUNCTION | ERROR_NOT_SUPPORTED)) {
        return Err(error);
    }
    fs::copy(path, draft).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_changed_meanwhile_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        fs::write(&path, "old").unwrap();
        let seen = path.metadata().unwrap();
        fs::write(&path, "theirs").unwrap();
        assert!(replace(&path, &seen, b"ours").is_err());
        assert_eq!(fs::read(&path).unwrap(), b"theirs");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
