//! This PC's side of a transfer. All of it blocks. No link below the root is ever followed.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempPath;

use super::server::OfFile;
use super::tree::{Kind, Tree};
use super::{FILE_LIMIT, Obstacle, Result, digest, names};

/// A part file that nobody has resumed for this long is deleted. The script has the same limit.
const PART_LIFE: Duration = Duration::from_hours(24);

/// The place of an entry's `path` under `root`.
pub fn locate(root: &Path, path: &str) -> PathBuf {
    let mut place = root.to_owned();
    place.extend(path.split('/').filter(|name| !name.is_empty()));
    place
}

/// A tree of `root` alone.
pub fn look_at(root: &Path) -> Tree {
    let name = root.file_name().unwrap_or_default().to_string_lossy().into();
    Tree::new(name, kind(fs::symlink_metadata(root)))
}

fn kind(metadata: io::Result<Metadata>) -> Kind {
    match metadata {
        Ok(found) if found.is_symlink() => Kind::Link,
        Ok(found) if found.is_dir() => Kind::UNLISTED_FOLDER,
        Ok(found) if found.is_file() => Kind::File { size: found.len() },
        Ok(_) => Kind::Unusable(not_a_file()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Kind::Missing,
        Err(error) => Kind::Unusable(error.into()),
    }
}

/// A pipe or a device may never end.
fn not_a_file() -> Obstacle {
    Obstacle::Inaccessible("it is not a regular file".into())
}

pub fn list(root: &Path, tree: &mut Tree, folder: usize) -> Result<()> {
    let listed = fs::read_dir(locate(root, &tree.entries[folder].path));
    let found = match listed
        .and_then(|entries| entries.take(super::ENTRY_LIMIT + 1).collect::<io::Result<Vec<_>>>())
    {
        Ok(found) => found,
        Err(error) => {
            tree.entries[folder].kind = Kind::Unusable(error.into());
            return Ok(());
        }
    };
    tree.begin_listing(folder)?;
    for entry in found {
        let (name, kind) = match entry.file_name().into_string() {
            // Not `entry.metadata()`: on Windows that has the old size of a file that is open.
            Ok(name) => (name, kind(fs::symlink_metadata(entry.path()))),
            Err(name) => {
                let obstacle = Obstacle::Inaccessible("its name is not valid Unicode".into());
                (name.to_string_lossy().into(), Kind::Unusable(obstacle))
            }
        };
        tree.add(folder, name, kind)?;
    }
    Ok(())
}

pub fn whole_tree(root: &Path) -> Result<Tree> {
    let (mut tree, mut number) = (look_at(root), 0);
    while let Some(entry) = tree.entries.get(number) {
        if entry.kind == Kind::UNLISTED_FOLDER {
            list(root, &mut tree, number)?;
        }
        number += 1;
    }
    Ok(tree)
}

/// Reads at one go, so that a change midway can't spoil the copy. `path` must have no links in it:
/// one put there since the listing would lead out of the sandbox.
pub fn read(path: &Path) -> OfFile<Vec<u8>> {
    match kind(fs::symlink_metadata(path)) {
        Kind::File { size } if size > FILE_LIMIT => return Err(Obstacle::TooLarge),
        Kind::File { .. } if is_free_of_links(path) => {}
        Kind::File { .. } | Kind::Link => return Err(Obstacle::Link),
        Kind::Missing => return Err(Obstacle::Missing),
        Kind::Folder { .. } => return Err(Obstacle::IsFolder),
        Kind::Unusable(obstacle) => return Err(obstacle),
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(FILE_LIMIT + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > FILE_LIMIT { Err(Obstacle::TooLarge) } else { Ok(bytes) }
}

/// Whether no folder above `path` is a link.
fn is_free_of_links(path: &Path) -> bool {
    !path.ancestors().skip(1).any(Path::is_symlink)
}

/// Makes a folder and its parents, and deletes the abandoned part files in it.
pub fn prepare_folder(folder: &Path) -> OfFile<()> {
    if !is_free_of_links(&folder.join("file")) {
        return Err(Obstacle::LinkAtDestination);
    }
    fs::create_dir_all(folder)?;
    for entry in fs::read_dir(folder)?.flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_str().is_some_and(names::is_part_name) && age() > Some(PART_LIFE) {
            // Someone else's may be beyond us, which does the download no harm.
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}

pub fn part_path(destination: &Path) -> PathBuf {
    destination.with_file_name(names::part_name(
        &destination.file_name().unwrap_or_default().to_string_lossy(),
    ))
}

/// A download so far. When dropped it stays, for the next call to resume.
pub struct Part {
    /// Open and locked until it has its final name.
    file: File,
    path: TempPath,
    destination: PathBuf,
}

impl Part {
    /// Starts with the bytes `held`.
    pub fn create(destination: &Path, held: &[u8]) -> OfFile<Self> {
        if !is_free_of_links(destination) {
            return Err(Obstacle::LinkAtDestination);
        }
        let shared = part_path(destination);
        let (file, path) = if let Some(file) = claim(&shared) {
            let mut path = TempPath::try_from_path(shared)?;
            path.disable_cleanup(true);
            (file, path)
        } else {
            // Another call is fetching the same file.
            let own =
                destination.with_file_name(names::part_name(&uuid::Uuid::new_v4().to_string()));
            (File::create_new(&own)?, TempPath::try_from_path(own)?)
        };
        // What was private or executable stays so.
        if cfg!(unix)
            && let Ok(old) = fs::metadata(destination)
        {
            file.set_permissions(old.permissions())?;
        }
        let mut part = Self { file, path, destination: destination.into() };
        part.file.set_len(held.len() as u64)?;
        part.append(held)?;
        Ok(part)
    }

    pub fn append(&mut self, bytes: &[u8]) -> OfFile<()> {
        Ok(self.file.write_all(bytes)?)
    }

    /// Becomes the destination, if `bytes`, its content, has the digest that the device gave.
    pub fn commit(self, bytes: &[u8], expected: &str, may_replace: bool) -> OfFile<()> {
        let Self { file, mut path, destination } = self;
        path.disable_cleanup(false);
        if digest(bytes, expected.len().max(super::SHORT_DIGEST)) != expected {
            return Err(Obstacle::Damaged);
        }
        let renamed = if may_replace {
            // A power cut must not leave an empty file where a whole one was.
            file.sync_all()?;
            path.persist(&destination)
        } else {
            path.persist_noclobber(&destination)
        };
        match renamed {
            Ok(()) => Ok(()),
            Err(_) if read(&destination).is_ok_and(|found| found == bytes) => Ok(()),
            Err(refusal) if refusal.error.kind() == io::ErrorKind::AlreadyExists => {
                Err(Obstacle::Taken)
            }
            Err(mut refusal) => {
                refusal.path.disable_cleanup(true);
                Err(refusal.error.into())
            }
        }
    }
}

/// The part file, if it is ours alone. Its name can be foreseen, so it may have been made a link.
fn claim(path: &Path) -> Option<File> {
    let found = fs::symlink_metadata(path).ok();
    if found.as_ref().is_some_and(|found| !found.is_file()) {
        return None;
    }
    let file =
        File::options().read(true).write(true).create_new(found.is_none()).open(path).ok()?;
    file.try_lock().ok()?;
    // Whoever had the lock may have renamed it since we opened it.
    path.exists().then_some(file)
}
