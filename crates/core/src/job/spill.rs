//! Files that hold output too long for memory, in a private temporary folder of bounded size.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::future::BoxFuture;
use tempfile::TempDir;
use tokio::sync::watch;

const FOLDER_PREFIX: &str = "dsh-winshell-output-";
/// Locked for as long as its folder is in use, so that a folder left by a crash can be told.
const LOCK_FILE: &str = "in-use";

const PIECE: usize = 128 * 1024;

/// In bytes.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// A longer stream keeps its start.
    pub file: u64,
    /// The oldest finished files make room.
    pub folder: u64,
}

impl Limits {
    pub const DEFAULT: Self = Self { file: 512 << 20, folder: 2 << 30 };
}

#[derive(Clone)]
pub struct Spills {
    limits: Limits,
    store: Arc<Mutex<Store>>,
    /// Each piece of work in the background holds a receiver.
    unfinished: watch::Sender<()>,
}

#[derive(Default)]
struct Store {
    folder: Folder,
    created: u64,
    used: u64,
    /// With their lengths, the oldest first.
    finished: VecDeque<(PathBuf, u64)>,
}

#[derive(Default)]
enum Folder {
    #[default]
    NotYetNeeded,
    /// The lock comes first, since Windows can't remove a folder while a file in it is open.
    Open {
        _lock: File,
        path: TempDir,
    },
    Removed,
}

/// Where a stream was saved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Saved {
    pub path: String,
    /// If not, a limit or the disk cut it short.
    pub is_whole: bool,
}

/// It can be removed to make room once it is dropped.
pub struct SpillFile {
    spills: Spills,
    path: PathBuf,
    /// `None` once no more will be written.
    file: Option<File>,
    is_whole: bool,
    length: u64,
    limit: u64,
}

impl Spills {
    pub fn new(limits: Limits) -> Self {
        Self { limits, store: Arc::default(), unfinished: watch::Sender::new(()) }
    }

    /// `None` if there is no place for a file.
    pub fn create(&self, name: &str) -> Option<SpillFile> {
        let mut store = self.store();
        if matches!(store.folder, Folder::NotYetNeeded) {
            store.folder = open_folder().ok()?;
            std::thread::spawn(remove_abandoned_folders);
        }
        store.created += 1;
        let Folder::Open { path: folder, .. } = &store.folder else { return None };
        let path = folder.path().join(format!("{}-{name}.log", store.created));
        let file = File::create_new(&path).ok()?;
        Some(SpillFile {
            spills: self.clone(),
            path,
            file: Some(file),
            is_whole: true,
            length: 0,
            limit: self.limits.file,
        })
    }

    /// Does work on a file that has been named already. `finished` waits for it.
    pub fn finish_later(&self, work: impl FnOnce() + Send + 'static) {
        let unfinished = self.unfinished.subscribe();
        std::thread::spawn(move || {
            work();
            drop(unfinished);
        });
    }

    /// What a call must wait for, if its `arguments` may name a file that is being worked on.
    pub fn finished(&self, arguments: impl FnOnce() -> String) -> Option<BoxFuture<'static, ()>> {
        let must_wait = !self.unfinished.is_closed() && arguments().contains(FOLDER_PREFIX);
        let unfinished = must_wait.then(|| self.unfinished.clone())?;
        Some(Box::pin(async move { unfinished.closed().await }))
    }

    /// Removes every file, and makes no more.
    pub fn remove_all(&self) {
        let folder = std::mem::replace(&mut self.store().folder, Folder::Removed);
        drop(folder);
    }

    fn reserve(&self, length: u64) -> bool {
        let mut store = self.store();
        let mut evicted = Vec::new();
        while store.used + length > self.limits.folder
            && let Some((path, freed)) = store.finished.pop_front()
        {
            store.used -= freed;
            evicted.push(path);
        }
        let has_room = store.used + length <= self.limits.folder;
        store.used += if has_room { length } else { 0 };
        drop(store);
        for path in evicted {
            // One that is open elsewhere goes with the folder.
            let _ = fs::remove_file(path);
        }
        has_room
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl SpillFile {
    /// Writes all of `bytes` or, from the first refusal on, nothing.
    pub fn append(&mut self, bytes: &[u8]) {
        let Some(file) = &mut self.file else { return };
        let length = bytes.len() as u64;
        let has_room = self.length + length <= self.limit && self.spills.reserve(length);
        self.length += if has_room { length } else { 0 };
        if !has_room || file.write_all(bytes).is_err() {
            (self.file, self.is_whole) = (None, false);
        }
    }

    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    #[cfg(test)]
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// `None` once the folder is gone.
    pub fn saved(&self) -> Option<Saved> {
        let is_there = matches!(self.spills.store().folder, Folder::Open { .. });
        is_there
            .then(|| Saved { path: self.path.to_string_lossy().into(), is_whole: self.is_whole() })
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    /// Passes the content to `convert` in pieces, the last of them empty, and takes what that
    /// writes in its place. The path never holds less than one or the other.
    pub fn rewrite(&mut self, mut convert: impl FnMut(&[u8], &mut Self)) {
        let Some(mut new) = self.spills.create("text") else { return };
        // The limit is on what the command printed, and UTF-8 is longer.
        new.limit = u64::MAX;
        let read = self.read_pieces(|piece| {
            convert(piece, &mut new);
            new.saved().is_some_and(|saved| saved.is_whole)
        });
        // Windows may refuse to replace a file that is open.
        (self.file, new.file) = (None, None);
        if read.is_ok_and(|is_done| is_done) && fs::rename(&new.path, &self.path).is_ok() {
            std::mem::swap(&mut self.length, &mut new.length);
        }
        new.discard();
    }

    /// The last piece is empty. Tells whether `accept` took them all.
    pub fn read_pieces(&self, mut accept: impl FnMut(&[u8]) -> bool) -> io::Result<bool> {
        let (mut file, mut piece) = (File::open(&self.path)?, vec![0; PIECE]);
        loop {
            let length = file.read(&mut piece)?;
            let is_accepted = accept(&piece[..length]);
            if length == 0 || !is_accepted {
                return Ok(is_accepted);
            }
        }
    }

    pub fn discard(mut self) {
        self.spills.store().used -= std::mem::take(&mut self.length);
        // Freeing megabytes takes a while, and the caller may be dsh's event loop.
        std::thread::spawn(move || {
            self.file = None;
            let _ = fs::remove_file(&self.path);
        });
    }
}

impl Drop for SpillFile {
    fn drop(&mut self) {
        if self.length > 0 {
            self.spills.store().finished.push_back((std::mem::take(&mut self.path), self.length));
        }
    }
}

fn open_folder() -> io::Result<Folder> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let path = builder.prefix(FOLDER_PREFIX).tempdir()?;
    let mut lock = File::create_new(path.path().join(LOCK_FILE))?;
    // It has content only once it is locked, so that nobody takes a new folder for an old one.
    if lock.lock().is_ok() {
        writeln!(lock, "{}", std::process::id())?;
    }
    Ok(Folder::Open { _lock: lock, path })
}

fn remove_abandoned_folders() {
    let is_abandoned = |folder: &Path| {
        let lock = folder.join(LOCK_FILE);
        lock.metadata().is_ok_and(|lock| lock.is_file() && lock.len() > 0)
            && File::open(lock).is_ok_and(|lock| lock.try_lock().is_ok())
    };
    for entry in fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(FOLDER_PREFIX)
            && is_abandoned(&entry.path())
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(spills: &Spills, pieces: usize) -> SpillFile {
        let mut file = spills.create("test").unwrap();
        (0..pieces).for_each(|_| file.append(b"0123456789"));
        file
    }

    #[test]
    fn a_long_stream_keeps_its_start_and_says_so() {
        let file = filled(&Spills::new(Limits { file: 25, folder: 100 }), 4);
        assert!(!file.saved().unwrap().is_whole);
        assert_eq!(fs::read(file.path()).unwrap().len(), 20);
    }

    #[test]
    fn only_finished_files_make_room_and_the_oldest_first() {
        let spills = Spills::new(Limits { file: 100, folder: 50 });
        let live = filled(&spills, 1);
        let [oldest, newer] = [2, 2].map(|pieces| filled(&spills, pieces).path().to_owned());
        let mut last = filled(&spills, 2);
        assert!(last.is_whole() && !oldest.exists() && newer.exists());
        last.append(&[0; 21]);
        assert!(!last.is_whole() && live.path().exists());
    }
}
