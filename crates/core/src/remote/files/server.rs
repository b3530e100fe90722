//! Our end of `helper/files.ps1`. A request or reply is fields joined by NUL, behind their length
//! as .NET's `BinaryWriter` writes it. Raw bytes may follow.

use std::collections::VecDeque;
use std::fmt::Display;
use std::ops::Range;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use winshell_link::HelperFile;

use super::clock::Clock;
use super::delta::Step;
use super::names::NameRules;
use super::tree::{Kind, Tree};
use super::{FILE_LIMIT, FileError, Obstacle, Oddity, Result};
use crate::process::Stream;
use crate::remote::{Ending, Event, Input, JobSpec, RemoteJob, Remotes, Script, Target};
use crate::uuyc::System;

const SCRIPT: HelperFile =
    HelperFile { name: "files", text: include_str!("../../../../../helper/files.ps1") };
/// More than the digests of the largest file's blocks.
const LONGEST_REPLY: usize = 1 << 20;
const LONGEST_COMPLAINT: usize = 600;
const STOP_WAIT: Duration = Duration::from_secs(5);

/// Requests that go out together.
#[derive(Default)]
pub struct Requests(pub Vec<u8>);

/// What a write may take the place of.
#[derive(Clone, Copy)]
pub enum Replaces<'a> {
    Nothing,
    Anything,
    Digest(&'a str),
}

impl Requests {
    /// The first request. If `path` is a folder or ends in a slash, `file_name` is put after it.
    pub fn open(path: &str, file_name: &str) -> Self {
        let mut requests = Self::default();
        requests.add(&[&"open", &path, &file_name]);
        requests
    }

    fn add(&mut self, fields: &[&dyn Display]) {
        let text = fields.iter().map(ToString::to_string).collect::<Vec<_>>().join("\0");
        let mut length = text.len();
        while length >= 0x80 {
            self.0.push(length.to_le_bytes()[0] | 0x80);
            length >>= 7;
        }
        self.0.push(length.to_le_bytes()[0]);
        self.0.extend(text.as_bytes());
    }

    /// For `Server::listing`. It goes on into subfolders until the tree has `budget` entries.
    pub fn list(&mut self, folders: &[usize], budget: usize) {
        self.add(&[&"list", &number_ranges(folders), &budget]);
    }

    /// For one `Server::content` each, without bytes.
    pub fn digests(&mut self, files: &[usize], digits: usize) {
        if !files.is_empty() {
            self.add(&[&"read", &number_ranges(files), &digits]);
        }
    }

    /// For one `Server::content` each, with the bytes after `held` if the file starts with those.
    pub fn read(&mut self, files: &[usize], digits: usize, held: &[u8]) {
        let digest = if held.is_empty() { String::new() } else { super::digest(held, digits) };
        if !files.is_empty() {
            self.add(&[&"read", &number_ranges(files), &digits, &held.len(), &digest]);
        }
    }

    /// For `Server::content`, without bytes: what an earlier call left of this file.
    pub fn part(&mut self, path: &str) {
        self.add(&[&"part", &path]);
    }

    /// For `Server::blocks`.
    pub fn blocks(&mut self, file: usize, block_size: usize, span: usize) {
        self.add(&[&"blocks", &file, &block_size, &span]);
    }

    /// For `Server::content`, whose bytes are these ranges one after another.
    pub fn ranges(&mut self, file: usize, ranges: impl Iterator<Item = Range<usize>>) {
        let ranges: Vec<_> =
            ranges.map(|range| format!("{}+{}", range.start, range.len())).collect();
        self.add(&[&"ranges", &file, &ranges.join(",")]);
    }

    /// Has a reply only if it fails, and then nothing more is done.
    pub fn make_folder(&mut self, path: &str) {
        self.add(&[&"folder", &path]);
    }

    /// Has a reply only if it fails. The `steps` go on from the first `kept` bytes of the part.
    pub fn write(
        &mut self,
        path: &str,
        replaces: Replaces,
        digest: &str,
        kept: usize,
        steps: &[Step],
        new: &[u8],
    ) {
        let replaces = match replaces {
            Replaces::Nothing => "none",
            Replaces::Anything => "any",
            Replaces::Digest(digest) => digest,
        };
        let (mut words, mut typed) = (Vec::new(), Vec::new());
        for step in steps {
            match step {
                Step::Copy(range) => words.push(format!("{}+{}", range.start, range.len())),
                Step::Type(range) => {
                    words.push(range.len().to_string());
                    typed.push(&new[range.clone()]);
                }
            }
        }
        let length: usize = typed.iter().map(|bytes| bytes.len()).sum();
        self.add(&[&"write", &path, &replaces, &digest, &kept, &words.join(","), &length]);
        for bytes in typed {
            self.0.extend(bytes);
        }
    }

    /// The last request, for `Server::next_failure`.
    pub fn done(&mut self) {
        self.add(&[&"done"]);
    }
}

/// `1-3,7`, since every character is typed.
fn number_ranges(numbers: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",")
}

/// The file or folder that a call is about.
pub struct Root {
    /// In full, with its variables expanded.
    pub path: String,
    pub rules: NameRules,
    /// The file name that `Requests::open` offered was put after the path.
    pub took_name: bool,
    pub link_target: Option<String>,
    pub tree: Tree,
}

impl Root {
    /// For a message.
    pub fn on_device(&self) -> String {
        format!("{} on the device", self.path)
    }

    pub fn oddity(&self) -> Option<Oddity> {
        let target = self.link_target.clone()?;
        Some(Oddity::RootIsLink { path: self.on_device(), target })
    }
}

/// A file of `size` bytes, of which those from `start` follow.
pub struct Content {
    pub size: usize,
    pub start: usize,
    pub digest: String,
}

pub struct Blocks {
    pub size: usize,
    pub digest: String,
    pub block_digests: String,
}

/// What the device says of one file.
pub type OfFile<T> = std::result::Result<T, Obstacle>;

/// Dropping it stops the job, and withdraws what was still to be typed or fetched.
pub struct Server {
    pub job: RemoteJob,
    unread: VecDeque<u8>,
    complaint: Vec<u8>,
}

impl Server {
    /// `first` starts with `Requests::open` of `path`.
    pub async fn start(
        remotes: &Remotes,
        target: &Target,
        path: &str,
        first: &Requests,
    ) -> Result<(Self, Root)> {
        let script = Script::Helper { file: SCRIPT, argument: &first.0 };
        let input = Input { first: &[], is_open: true };
        let spec = JobSpec { input, follow: true, ..JobSpec::new(script, None) };
        // The caller cancels by dropping us.
        let job = remotes.start(target, spec, &CancellationToken::new()).await?;
        let mut server = Self { job, unread: VecDeque::new(), complaint: Vec::new() };
        let clock = Clock::start(Duration::ZERO);
        let root = clock.in_overtime(server.root(path, target.device.system())).await?;
        Ok((server, root))
    }

    async fn root(&mut self, given_path: &str, system: System) -> Result<Root> {
        let refused = |obstacle| FileError::at(format!("{given_path} on the device"), obstacle);
        let [path, on_windows, took_name, link_target] =
            self.expect("root").await?.map_err(refused)?;
        let rules = match system {
            _ if on_windows == "True" => NameRules::Windows,
            System::Windows => NameRules::Windows,
            System::Linux => NameRules::Linux,
            _ => NameRules::MacOs,
        };
        let (name, kind) = entry(self.reply().await?)?;
        let link_target = Some(link_target).filter(|target| !target.is_empty());
        Ok(Root {
            path,
            rules,
            took_name: took_name == "True",
            link_target,
            tree: Tree::new(name, kind),
        })
    }

    /// The replies tell whether they arrived.
    pub fn send(&self, requests: &Requests) {
        if !requests.0.is_empty() {
            drop(self.job.control().write(&requests.0));
        }
    }

    /// Waits a little for the script to end, so that the next call finds its part file free.
    pub async fn stop(&mut self) {
        self.job.control().stop();
        let end = async { while !matches!(self.job.next().await, Event::Ended(_)) {} };
        let _ = tokio::time::timeout(STOP_WAIT, end).await;
    }

    pub async fn listing(&mut self, tree: &mut Tree) -> Result<()> {
        let mut folder = 0;
        loop {
            let reply = self.reply().await?;
            match &reply.iter().map(String::as_str).collect::<Vec<_>>()[..] {
                ["done"] => return Ok(()),
                ["in", listed] => {
                    folder = number(listed)?;
                    tree.begin_listing(folder)?;
                }
                ["failed", reason, unreadable] => {
                    let entry =
                        tree.entries.get_mut(number(unreadable)?).ok_or_else(FileError::garbled)?;
                    entry.kind = Kind::Unusable(Obstacle::from_device(reason));
                }
                _ => {
                    let (name, kind) = entry(reply)?;
                    tree.add(folder, name, kind)?;
                }
            }
        }
    }

    pub async fn content(&mut self) -> Result<OfFile<Content>> {
        let [size, start, digest] = match self.expect("data").await? {
            Ok(fields) => fields,
            Err(obstacle) => return Ok(Err(obstacle)),
        };
        let (size, start) = (number(&size)?, number(&start)?);
        // A log may grow a little between the script's check and its reading.
        if start > size || size as u64 > 2 * FILE_LIMIT {
            return Err(FileError::garbled());
        }
        Ok(Ok(Content { size, start, digest }))
    }

    pub async fn blocks(&mut self) -> Result<OfFile<Blocks>> {
        Ok(match self.expect("blocks").await? {
            Ok([size, digest, block_digests]) => {
                Ok(Blocks { size: number(&size)?, digest, block_digests })
            }
            Err(obstacle) => Err(obstacle),
        })
    }

    /// The path of the next write that failed, and why. `None` when all are done.
    pub async fn next_failure(&mut self) -> Result<Option<(String, Obstacle)>> {
        match &self.reply().await?[..] {
            [done] if done == "done" => Ok(None),
            [failed, reason, path] if failed == "failed" => {
                Ok(Some((path.clone(), Obstacle::from_device(reason))))
            }
            _ => Err(FileError::garbled()),
        }
    }

    async fn expect<const N: usize>(&mut self, verb: &str) -> Result<OfFile<[String; N]>> {
        let mut fields = self.reply().await?;
        match (fields.remove(0), fields) {
            (found, fields) if found == verb => {
                Ok(Ok(fields.try_into().map_err(|_| FileError::garbled())?))
            }
            (found, fields) if found == "failed" && !fields.is_empty() => {
                Ok(Err(Obstacle::from_device(&fields[0])))
            }
            _ => Err(FileError::garbled()),
        }
    }

    async fn reply(&mut self) -> Result<Vec<String>> {
        let mut length = 0;
        for shift in [0, 7, 14] {
            let byte = self.some_bytes(1).await?[0];
            length |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 && length <= LONGEST_REPLY {
                let text = self.bytes(length).await?;
                return Ok(String::from_utf8_lossy(&text).split('\0').map(String::from).collect());
            }
        }
        Err(FileError::garbled())
    }

    pub async fn bytes(&mut self, count: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while bytes.len() < count {
            bytes.extend(self.some_bytes(count - bytes.len()).await?);
        }
        Ok(bytes)
    }

    /// At least one byte, and at most `most`.
    pub async fn some_bytes(&mut self, most: usize) -> Result<Vec<u8>> {
        while self.unread.is_empty() {
            match self.job.next().await {
                Event::Output(Stream::Stdout, bytes) => self.unread = bytes.into(),
                Event::Output(Stream::Stderr, bytes) => {
                    self.complaint.extend(bytes);
                    self.complaint.truncate(LONGEST_COMPLAINT);
                }
                Event::Gap(..) => return Err(FileError::garbled()),
                Event::Ended(Err(error)) => return Err(error.into()),
                Event::Ended(Ok(Ending::Unknown(failure))) => {
                    return Err(FileError::Interrupted(failure.to_string()));
                }
                Event::Ended(Ok(_)) => {
                    let complaint = String::from_utf8_lossy(&self.complaint);
                    return Err(FileError::Interrupted(format!(
                        "our script on the device ended early. {}",
                        complaint.trim()
                    )));
                }
            }
        }
        Ok(self.unread.drain(..most.min(self.unread.len())).collect())
    }
}

fn entry(mut reply: Vec<String>) -> Result<(String, Kind)> {
    let kind = match &reply.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["file", _, size] => Kind::File { size: size.parse().map_err(|_| FileError::garbled())? },
        ["folder", _] => Kind::UNLISTED_FOLDER,
        ["link", _] => Kind::Link,
        ["missing", _] => Kind::Missing,
        _ => return Err(FileError::garbled()),
    };
    Ok((reply.swap_remove(1), kind))
}

fn number(text: &str) -> Result<usize> {
    text.parse().map_err(|_| FileError::garbled())
}
