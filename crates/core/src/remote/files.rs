//! Upload and download. Bytes gather in a part file beside the destination, which is renamed once
//! its SHA-256 is right. Its name comes from that hash, so a later call finds it and resumes.

use std::collections::VecDeque;
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::disk::{self, Part};
use super::fetch::Fetch;
use super::message::{Job, Script, Verdict};
use super::script::Stored;
use super::worker::{Done, Unfinished, Worker};
use super::{Error, Remotes, Target};
use crate::job::STREAM_CAP;
use crate::uuyc::Cause;

/// About half an hour down, and most of a day up, on a typical link.
pub const FILE_LIMIT: u64 = 64 << 20;
/// Characters in a block of an upload: its overhead is 1%, and other calls wait behind two at most.
const BLOCK: usize = 4000;
/// For each step on the device, hashing included.
const STEP_LIMIT: Duration = Duration::from_mins(1);

pub struct Transfer<'a> {
    pub local: &'a Path,
    pub remote: &'a str,
    pub overwrite: bool,
    /// Counted from when the bytes start to move.
    pub timeout: Duration,
    /// Is told the bytes done, and the size.
    pub progress: &'a (dyn Fn(u64, u64) + Send + Sync),
}

#[derive(Debug)]
pub enum Transferred {
    Complete {
        size: u64,
        sha256: String,
        remote_path: String,
        resumed_from: u64,
    },
    /// The same call carries on.
    OutOfTime {
        done: u64,
        size: u64,
        remaining: Duration,
    },
}

impl Remotes {
    pub async fn upload(
        &self,
        target: &Target,
        transfer: Transfer<'_>,
        cancel: &CancellationToken,
    ) -> Result<Transferred, Error> {
        let (bytes, hash) = disk::read_source(transfer.local).await?;
        let in_use = self.connect(target, cancel).await?;
        let upload = async {
            let _turn = in_use.0.turns.acquire().await;
            transfer.upload(&mut Worker::new(&in_use.0), &bytes, &hash).await
        };
        cancel.run_until_cancelled(upload).await.ok_or(Error::Cancelled)?
    }

    pub async fn download(
        &self,
        target: &Target,
        transfer: Transfer<'_>,
        cancel: &CancellationToken,
    ) -> Result<Transferred, Error> {
        disk::check_destination(transfer.local, transfer.overwrite)?;
        let in_use = self.connect(target, cancel).await?;
        let download = async {
            let _turn = in_use.0.turns.acquire().await;
            transfer.download(&mut Worker::new(&in_use.0)).await
        };
        cancel.run_until_cancelled(download).await.ok_or(Error::Cancelled)?
    }
}

impl Transfer<'_> {
    async fn upload(
        &self,
        worker: &mut Worker,
        bytes: &[u8],
        hash: &[u8],
    ) -> Result<Transferred, Error> {
        let overwrite = if self.overwrite { "yes" } else { "" };
        let part = part_name(self.remote.rsplit(['/', '\\']).next().unwrap_or_default(), hash);
        let begin = ["", self.remote, &part, &BASE64_STANDARD.encode(hash), overwrite].join("\0");
        let [held, remote_path] = self.ask(worker, Stored::Upload, begin.as_bytes()).await?;
        let held = held.parse::<usize>().map_err(|_| Error::Corrupt)?.min(bytes.len());

        let meter = Meter::new(self, held, bytes.len());
        let (mut sent, mut done, mut length, mut in_flight) =
            (held, held, BLOCK * 3 / 4, VecDeque::new());
        loop {
            while in_flight.len() < 2 && sent < bytes.len() {
                let end = bytes.len().min(sent + length);
                let block = [&[1], &bytes[sent..end]].concat();
                let (ticket, typed) = worker.send(job(Stored::Upload, &block), None);
                length =
                    (length * BLOCK / typed.max(1)).clamp(BLOCK / 2, (4 * length).min(256 << 10));
                in_flight.push_back((ticket, end));
                sent = end;
            }
            // The last step goes right behind the last block.
            let Some((ticket, end)) = in_flight.pop_front().filter(|&(_, end)| end < bytes.len())
            else {
                break;
            };
            match meter.in_time(worker.connection.delivered(ticket)).await {
                Some(true) => done = end,
                Some(false) => return Err(Error::Interrupted(worker.connection.failure())),
                None => return Ok(meter.out_of_time(done)),
            }
            meter.report(done);
        }
        let [] = self.ask(worker, Stored::Upload, &[2]).await?;
        Ok(meter.complete(hash, remote_path))
    }

    async fn download(&self, worker: &mut Worker) -> Result<Transferred, Error> {
        let describe = format!("{}\0{FILE_LIMIT}", self.remote);
        let [size, hash, remote_path] =
            self.ask(worker, Stored::Download, describe.as_bytes()).await?;
        let size = size.parse().ok().filter(|&size| size as u64 <= FILE_LIMIT);
        let size: usize = size.ok_or_else(|| Error::TooLarge(self.on_device()))?;
        let hash = BASE64_STANDARD.decode(hash).map_err(|_| Error::Corrupt)?;

        let name = self.local.file_name().unwrap_or_default().to_string_lossy();
        let (mut part, mut done) = Part::open(self.local, &part_name(&name, &hash))?;
        let meter = Meter::new(self, done, size);
        while done < size {
            let count = (size - done).min(STREAM_CAP / 2);
            let range = format!("{describe}\0{done}\0{count}");
            let Done { finished, eager, .. } =
                self.step(worker, Stored::Download, range.as_bytes()).await?;
            if finished.sizes[0].kept != count {
                return Err(Error::Corrupt);
            }
            let mut streams = finished.sizes.map(|size| Fetch::in_order(size, eager));
            let (start, mut written) = (done, Ok(()));
            let fetch = worker.fetch(&mut streams, |stdout| {
                if written.is_ok() {
                    written = part.append(&stdout.head()[done - start..]);
                    done = start + stdout.head().len();
                    meter.report(done);
                }
            });
            let fetched = meter.in_time(fetch).await;
            written?;
            let Some(fetched) = fetched else { return Ok(meter.out_of_time(done)) };
            fetched.map_err(Error::Interrupted)?;
            let [stdout, _] = streams;
            part.append(&stdout.finish().tail)?;
            done = start + count;
        }

        part.commit(hash.clone(), self.overwrite).await?;
        Ok(meter.complete(&hash, remote_path))
    }

    /// Runs a step on the device. Its output is still to be fetched.
    async fn step(&self, worker: &mut Worker, script: Stored, data: &[u8]) -> Result<Done, Error> {
        let done = match worker.run(job(script, data), STEP_LIMIT, &CancellationToken::new()).await
        {
            Ok(done) => done,
            Err(Unfinished::Lost(failure) | Unfinished::NotRun(Error::Cli(failure))) => {
                return Err(Error::Interrupted(failure));
            }
            Err(Unfinished::NotRun(error)) => return Err(error),
            Err(Unfinished::Unconfirmed) => return Err(Error::Interrupted(Cause::NoAnswer.into())),
        };
        Err(match done.finished.verdict {
            Verdict::Exited(0) => return Ok(done),
            Verdict::Exited(10) => Error::FileExists(self.on_device()),
            Verdict::Exited(11) => Error::IsDirectory(self.on_device()),
            Verdict::Exited(12) => Error::NoSuchFile(self.on_device()),
            Verdict::Exited(13) => Error::NoParent(self.on_device()),
            Verdict::Exited(14) => Error::Corrupt,
            Verdict::Exited(15) => Error::TooLarge(self.on_device()),
            Verdict::Stopped => Error::Interrupted(Cause::NoAnswer.into()),
            _ => {
                let reason = printed(worker, &done).await?.trim().to_owned();
                Error::RemoteFile { path: self.remote.into(), reason }
            }
        })
    }

    /// Runs a step that prints `N` lines.
    async fn ask<const N: usize>(
        &self,
        worker: &mut Worker,
        script: Stored,
        data: &[u8],
    ) -> Result<[String; N], Error> {
        let done = self.step(worker, script, data).await?;
        let text = printed(worker, &done).await?;
        let mut lines = text.lines().map(String::from);
        Ok(std::array::from_fn(|_| lines.next().unwrap_or_default()))
    }

    fn on_device(&self) -> String {
        format!("{} on the device", self.remote)
    }
}

fn job(script: Stored, data: &[u8]) -> Job<'_> {
    Job { script: Script::Stored(script, data), directory: None }
}

async fn printed(worker: &mut Worker, done: &Done) -> Result<String, Error> {
    let mut streams = done.finished.sizes.map(|size| Fetch::new(size, done.eager));
    worker.fetch(&mut streams, |_| {}).await.map_err(Error::Interrupted)?;
    let bytes = streams.map(Fetch::finish).map(|stream| [stream.head, stream.tail].concat());
    Ok(String::from_utf8_lossy(&bytes.concat()).into())
}

/// Of one length, since the destination's own name may be as long as a name can be.
fn part_name(name: &str, hash: &[u8]) -> String {
    let digest = Sha256::new_with_prefix(name).chain_update(hash).finalize();
    format!(".winshell-{}.part", hex::encode(&digest[..8]))
}

/// Reports progress, and estimates the rest.
struct Meter<'a> {
    progress: &'a (dyn Fn(u64, u64) + Send + Sync),
    resumed_from: u64,
    size: u64,
    start: Instant,
    deadline: Instant,
    moved: CancellationToken,
}

impl<'a> Meter<'a> {
    fn new(transfer: &Transfer<'a>, done: usize, size: usize) -> Self {
        let (start, progress) = (Instant::now(), transfer.progress);
        let deadline = start + transfer.timeout.min(Duration::from_hours(24 * 365));
        progress(done as u64, size as u64);
        let moved = CancellationToken::new();
        Self { progress, resumed_from: done as u64, size: size as u64, start, deadline, moved }
    }

    /// None if time runs out. It never does before something has moved, so that repeating a call
    /// always gets further.
    async fn in_time<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let out_of_time = async {
            sleep_until(self.deadline).await;
            self.moved.cancelled().await;
        };
        tokio::select! {
            biased;
            done = work => Some(done),
            () = out_of_time => None,
        }
    }

    fn report(&self, done: usize) {
        if done as u64 > self.resumed_from {
            self.moved.cancel();
        }
        (self.progress)(done as u64, self.size);
    }

    fn out_of_time(&self, done: usize) -> Transferred {
        let (done, size) = (done as u64, self.size);
        let (moved, left) = (done - self.resumed_from, size - done);
        let millis =
            self.start.elapsed().as_millis() * u128::from(left) / u128::from(moved.max(1024));
        let remaining = Duration::from_millis(millis.try_into().unwrap_or(u64::MAX));
        Transferred::OutOfTime { done, size, remaining }
    }

    fn complete(&self, hash: &[u8], remote_path: String) -> Transferred {
        let Self { size, resumed_from, .. } = *self;
        (self.progress)(size, size);
        Transferred::Complete { size, sha256: hex::encode(hash), remote_path, resumed_from }
    }
}
