//! This PC's side of a file transfer.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tempfile::TempPath;

use super::Error;
use super::files::FILE_LIMIT;

fn failed(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| match error.kind() {
        io::ErrorKind::NotFound => Error::NoSuchFile(path.display().to_string()),
        io::ErrorKind::AlreadyExists => Error::FileExists(path.display().to_string()),
        _ => Error::LocalFile { path: path.into(), reason: error.to_string() },
    }
}

async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

/// A file's bytes and their SHA-256. It is read once, so a change midway can't spoil the copy.
pub async fn read_source(path: &Path) -> Result<(Vec<u8>, Vec<u8>), Error> {
    let path = path.to_owned();
    off_thread(move || {
        let (name, mut bytes) = (path.display().to_string(), Vec::new());
        match fs::metadata(&path).map_err(failed(&path))? {
            found if found.is_dir() => return Err(Error::IsDirectory(name)),
            found if found.len() > FILE_LIMIT => return Err(Error::TooLarge(name)),
            // A pipe or a device may never end.
            found if !found.is_file() => return Err(failed(&path)(not_a_file())),
            _ => {}
        }
        File::open(&path)
            .and_then(|mut file| file.read_to_end(&mut bytes))
            .map_err(failed(&path))?;
        let hash = Sha256::digest(&bytes).to_vec();
        Ok((bytes, hash))
    })
    .await
}

fn not_a_file() -> io::Error {
    io::Error::other("it is not a regular file")
}

pub fn check_destination(path: &Path, overwrite: bool) -> Result<(), Error> {
    let name = path.display().to_string();
    match fs::symlink_metadata(path) {
        Ok(_) if path.is_dir() => Err(Error::IsDirectory(name)),
        Ok(_) if !overwrite => Err(Error::FileExists(name)),
        Err(_) if !path.with_file_name(".").is_dir() => Err(Error::NoParent(name)),
        _ => Ok(()),
    }
}

/// A download so far.
pub struct Part {
    file: File,
    path: PathBuf,
    destination: PathBuf,
}

impl Part {
    /// Also tells how many bytes it has.
    pub fn open(destination: &Path, name: &str) -> Result<(Self, usize), Error> {
        let path = destination.with_file_name(name);
        let open = || {
            // Its name can be foreseen, and a link there would lead out of the sandbox.
            let found = fs::symlink_metadata(&path).ok();
            if found.as_ref().is_some_and(|found| !found.is_file()) {
                return Err(not_a_file());
            }
            let mut file =
                File::options().read(true).write(true).create_new(found.is_none()).open(&path)?;
            let length = file.seek(SeekFrom::End(0))?;
            Ok((file, usize::try_from(length).unwrap_or(usize::MAX)))
        };
        let (file, length) = open().map_err(failed(&path))?;
        Ok((Self { file, path, destination: destination.into() }, length))
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.file.write_all(bytes).map_err(failed(&self.path))
    }

    /// Becomes the destination if its SHA-256 is `hash`, and is discarded if not.
    pub async fn commit(self, hash: Vec<u8>, overwrite: bool) -> Result<(), Error> {
        let Self { file, path, destination } = self;
        off_thread(move || {
            file.sync_all().map_err(failed(&path))?;
            drop(file);
            let bytes = fs::read(&path).map_err(failed(&path))?;
            let part = TempPath::try_from_path(&path).map_err(failed(&path))?;
            if Sha256::digest(bytes)[..] != hash {
                return Err(Error::Corrupt);
            }
            let renamed = if overwrite {
                // What was private or executable stays so.
                if let Ok(old) = fs::metadata(&destination) {
                    fs::set_permissions(&part, old.permissions()).map_err(failed(&path))?;
                }
                part.persist(&destination)
            } else {
                part.persist_noclobber(&destination)
            };
            renamed.map_err(|mut refusal| {
                refusal.path.disable_cleanup(true);
                failed(&destination)(refusal.error)
            })
        })
        .await
    }
}
