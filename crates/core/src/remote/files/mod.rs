//! Files on a device: folders up and down, and one file read or changed in place.
//!
//! Each call is one job of `helper/files.ps1`, which answers requests in batches, so the round
//! trips don't grow with the number of files. Typing is some 30 times slower than fetching, so the
//! device lists and hashes, this end decides, and only differences are typed.

mod clock;
mod delta;
mod disk;
mod download;
mod error;
mod names;
mod open_file;
mod plan;
mod server;
mod tree;
mod typing;
mod upload;

use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

pub use clock::estimate;
pub use download::download;
pub use error::{FileError, Obstacle};
pub use names::portable_name;
pub use open_file::OpenFile;
pub use plan::{Oddity, Skipped};
pub use upload::upload;

/// About half an hour down, and most of a day up, on a typical link.
pub const FILE_LIMIT: u64 = 64 << 20;
/// Of the files that one call moves. It leaves room in the job's spool for the listing.
pub const CALL_LIMIT: u64 = 192 << 20;
/// Files and folders in one tree.
pub const ENTRY_LIMIT: usize = 50_000;

type Result<T> = std::result::Result<T, FileError>;

pub struct Transfer<'a> {
    /// With its links resolved.
    pub local: &'a Path,
    /// A downloaded file goes inside `local`, though that may not exist yet.
    pub local_is_folder: bool,
    pub remote: &'a str,
    pub overwrite: bool,
    /// Counted from the device's first answer.
    pub timeout: Duration,
    /// Is told the bytes done, and those in all.
    pub progress: &'a (dyn Fn(u64, u64) + Send + Sync),
}

#[derive(Debug, Default)]
pub struct Transferred {
    pub local_path: PathBuf,
    pub remote_path: String,
    pub is_folder: bool,
    /// Of the files that were to be copied, or were the same already.
    pub size: u64,
    pub copied: usize,
    pub unchanged: usize,
    /// Of a single file.
    pub sha256: Option<String>,
    /// Bytes that an earlier call had left at the destination.
    pub resumed_from: u64,
    pub skipped: Vec<Skipped>,
    pub oddities: Vec<Oddity>,
    pub unfinished: Option<Unfinished>,
}

/// The same call carries on from here.
#[derive(Clone, Copy, Debug)]
pub struct Unfinished {
    pub done: u64,
    pub remaining: Duration,
    /// It stopped before its timeout, which it was sure to outlast.
    pub is_foreseen: bool,
}

impl Transferred {
    /// What keeps back something inside a folder is reported. At the `root`, it is the error.
    fn skip(&mut self, path: &str, obstacle: Obstacle, root: &str) -> Result<()> {
        if path.is_empty() {
            return Err(FileError::at(root, obstacle));
        }
        self.skipped.push(Skipped { path: path.into(), obstacle });
        Ok(())
    }

    /// Digits of a digest. A folder's are short, or they would outweigh its small files.
    fn digits(&self) -> usize {
        if self.is_folder { SHORT_DIGEST } else { WHOLE_DIGEST }
    }
}

const WHOLE_DIGEST: usize = 44;
/// 66 bits.
const SHORT_DIGEST: usize = 11;

/// The start of a SHA-256 in base64, as the device writes it.
fn digest(bytes: &[u8], digits: usize) -> String {
    let mut text = BASE64_STANDARD.encode(Sha256::digest(bytes));
    text.truncate(digits);
    text
}

fn sha256_hex(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
