//! A file or folder from a device.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use tokio::time::Instant;

use super::clock::{self, Clock};
use super::disk::{self, Part};
use super::names::{self, NameRules};
use super::plan::{Plan, PlannedFile};
use super::server::{OfFile, Requests, Root, Server};
use super::tree::{Kind, Tree};
use super::{
    CALL_LIMIT, ENTRY_LIMIT, FileError, Obstacle, Result, Transfer, Transferred, Unfinished,
    digest, off_thread, sha256_hex,
};
use crate::remote::{Remotes, Target};

/// Saying that we hold the start of a smaller file takes longer than fetching it.
const WORTH_RESUMING: u64 = 2048;

pub async fn download(
    remotes: &Remotes,
    target: &Target,
    transfer: &Transfer<'_>,
) -> Result<Transferred> {
    let mut first = Requests::open(transfer.remote, "");
    first.list(&[0], ENTRY_LIMIT + 1);
    let (mut server, mut root) = Server::start(remotes, target, transfer.remote, &first).await?;
    let clock = Clock::start(transfer.timeout);
    clock.in_overtime(server.listing(&mut root.tree)).await?;
    if root.tree.entries.iter().any(|entry| entry.kind == Kind::UNLISTED_FOLDER) {
        return Err(FileError::TooManyEntries);
    }
    let result = Transferred {
        local_path: destination(transfer, &root)?,
        remote_path: root.path.clone(),
        is_folder: root.tree.is_folder(),
        oddities: root.oddity().into_iter().collect(),
        ..Transferred::default()
    };
    let mut download = Download { transfer, server, clock, result, pace: Pace::new() };
    let plan = download.plan(root.tree).await?;
    let changed = clock.in_overtime(download.leave_out_unchanged(plan.files)).await?;
    download.fetch(plan.new_folders, changed).await?;
    Ok(download.result)
}

fn destination(transfer: &Transfer<'_>, root: &Root) -> Result<PathBuf> {
    let name = &root.tree.root().name;
    if root.tree.is_folder() || !(transfer.local_is_folder || transfer.local.is_dir()) {
        Ok(transfer.local.into())
    } else if names::is_unsafe(name) {
        Err(FileError::at(root.on_device(), Obstacle::UnsafeName))
    } else if NameRules::HERE == NameRules::Windows && names::windows_forbids(name) {
        Err(FileError::at(root.on_device(), Obstacle::ForbiddenName))
    } else {
        Ok(transfer.local.join(name))
    }
}

struct Download<'a> {
    transfer: &'a Transfer<'a>,
    server: Server,
    clock: Clock,
    result: Transferred,
    pace: Pace,
}

struct Pace {
    since: Instant,
    /// Bytes fetched in this call.
    moved: u64,
    /// Those, and the bytes that needed no fetching.
    done: u64,
}

impl Pace {
    fn new() -> Self {
        Self { since: Instant::now(), moved: 0, done: 0 }
    }
}

/// A file to fetch, and what we have that may be its start.
struct Wanted {
    file: PlannedFile,
    held: Vec<u8>,
}

impl Download<'_> {
    async fn plan(&mut self, source: Tree) -> Result<Plan> {
        let root = self.result.local_path.clone();
        let mut plan = off_thread(move || {
            let mut destination = disk::look_at(&root);
            loop {
                let plan = Plan::new(&source, &destination, NameRules::HERE);
                if plan.unlisted.is_empty() {
                    return Ok::<_, FileError>(plan);
                }
                for folder in plan.unlisted {
                    disk::list(&root, &mut destination, folder)?;
                }
            }
        })
        .await?;
        for skipped in std::mem::take(&mut plan.skipped) {
            self.skip(&skipped.path, skipped.obstacle)?;
        }
        self.result.oddities.append(&mut plan.oddities);
        self.result.size = plan.files.iter().map(|file| file.size).sum();
        Ok(plan)
    }

    fn skip(&mut self, path: &str, obstacle: Obstacle) -> Result<()> {
        let root = match obstacle {
            Obstacle::Exists
            | Obstacle::Taken
            | Obstacle::LinkAtDestination
            | Obstacle::KindsDiffer => self.result.local_path.display().to_string(),
            _ => format!("{} on the device", self.result.remote_path),
        };
        self.result.skip(path, obstacle, &root)
    }

    /// As `skip`, for what went wrong on this PC.
    fn skip_here(&mut self, path: &str, obstacle: Obstacle) -> Result<()> {
        let root = self.result.local_path.display().to_string();
        self.result.skip(path, obstacle, &root)
    }

    fn locate(&self, file: &PlannedFile) -> PathBuf {
        disk::locate(&self.result.local_path, &file.path)
    }

    async fn leave_out_unchanged(&mut self, files: Vec<PlannedFile>) -> Result<Vec<PlannedFile>> {
        let may_be_same = |file: &PlannedFile| file.existing.is_some_and(|it| it.size == file.size);
        let numbers: Vec<_> =
            files.iter().filter(|it| may_be_same(it)).map(|it| it.source).collect();
        let (mut requests, digits) = (Requests::default(), self.result.digits());
        requests.digests(&numbers, digits);
        self.server.send(&requests);

        let mut changed = Vec::new();
        for file in files {
            if may_be_same(&file) {
                let path = self.locate(&file);
                let ours = off_thread(move || {
                    disk::read(&path).map(|it| (digest(&it, digits), sha256_hex(&it)))
                });
                match (ours.await, self.server.content().await?) {
                    (_, Err(obstacle)) => {
                        self.leave_out(&file, obstacle)?;
                        continue;
                    }
                    (Ok((ours, sha256)), Ok(theirs)) if ours == theirs.digest => {
                        self.result.sha256 = (!self.result.is_folder).then_some(sha256);
                        self.result.unchanged += 1;
                        self.pace.done += file.size;
                        continue;
                    }
                    _ => {}
                }
            }
            if file.existing.is_some() && !self.transfer.overwrite {
                self.leave_out(&file, Obstacle::Exists)?;
            } else {
                changed.push(file);
            }
        }
        Ok(changed)
    }

    fn leave_out(&mut self, file: &PlannedFile, obstacle: Obstacle) -> Result<()> {
        self.result.size -= file.size;
        self.skip(&file.path, obstacle)
    }

    async fn fetch(&mut self, new_folders: Vec<String>, files: Vec<PlannedFile>) -> Result<()> {
        let size = files.iter().map(|file| file.size).sum();
        if size > CALL_LIMIT {
            return Err(FileError::TooMuch(size));
        }
        let root = self.result.local_path.clone();
        let wanted = off_thread(move || prepare(&root, &new_folders, files)).await?;

        let (mut requests, digits) = (Requests::default(), self.result.digits());
        for group in wanted.chunk_by(|one, next| one.held.is_empty() && next.held.is_empty()) {
            let numbers: Vec<_> = group.iter().map(|wanted| wanted.file.source).collect();
            requests.read(&numbers, digits, &group[0].held);
        }
        requests.done();
        self.server.send(&requests);

        self.pace.since = Instant::now();
        for Wanted { file, held } in wanted {
            if self.receive(&file, held).await?.is_none() {
                let Pace { since, moved, done } = self.pace;
                let remaining =
                    clock::estimate(self.result.size.saturating_sub(done), moved, since.elapsed());
                self.result.unfinished = Some(Unfinished { done, remaining, is_foreseen: false });
                break;
            }
        }
        Ok(())
    }

    /// `None` if the time ran out.
    async fn receive(&mut self, file: &PlannedFile, mut bytes: Vec<u8>) -> Result<Option<()>> {
        let content = match self.clock.in_time(self.pace.moved > 0, self.server.content()).await? {
            None => return Ok(None),
            Some(Err(obstacle)) => return self.leave_out(file, obstacle).map(Some),
            Some(Ok(content)) if content.start > bytes.len() => return Err(FileError::garbled()),
            Some(Ok(content)) => content,
        };
        bytes.truncate(content.start);
        // It may have grown since it was listed.
        self.result.size = self.result.size - file.size + content.size as u64;
        self.result.resumed_from += content.start as u64;
        self.pace.done += content.start as u64;

        let path = self.locate(file);
        let (mut part, mut bytes) = off_thread(move || (Part::create(&path, &bytes), bytes)).await;
        // In a folder, the bytes of a file that can't be written must still be read past.
        while bytes.len() < content.size && (part.is_ok() || self.result.is_folder) {
            (self.transfer.progress)(self.pace.done, self.result.size);
            let more = self.server.some_bytes(content.size - bytes.len());
            let Some(more) = self.clock.in_time(self.pace.moved > 0, more).await? else {
                return Ok(None);
            };
            part = part.and_then(|mut part| part.append(&more).map(|()| part));
            self.pace.moved += more.len() as u64;
            self.pace.done += more.len() as u64;
            bytes.extend(more);
        }

        let is_folder = self.result.is_folder;
        // In a folder, a file that was not listed may be another name for one that was just written.
        let may_replace = self.transfer.overwrite && (file.existing.is_some() || !is_folder);
        let commit = move || -> OfFile<_> {
            part?.commit(&bytes, &content.digest, may_replace)?;
            Ok((!is_folder).then(|| sha256_hex(&bytes)))
        };
        match off_thread(commit).await {
            Ok(sha256) => {
                self.result.sha256 = sha256;
                self.result.copied += 1;
            }
            Err(obstacle) => {
                self.result.size -= content.size as u64;
                self.pace.done -= content.size as u64;
                self.skip_here(&file.path, obstacle)?;
            }
        }
        Ok(Some(()))
    }
}

/// Makes the folders, and finds what is held of each file: an earlier call's part, or else an
/// older copy, since a log only grows.
fn prepare(root: &Path, new_folders: &[String], files: Vec<PlannedFile>) -> Result<Vec<Wanted>> {
    let new_folders = new_folders.iter().map(|path| disk::locate(root, path));
    let parents =
        files.iter().filter_map(|file| Some(disk::locate(root, &file.path).parent()?.to_owned()));
    let mut prepared = HashSet::new();
    for folder in new_folders.chain(parents) {
        if prepared.insert(folder.clone()) {
            disk::prepare_folder(&folder)
                .map_err(|obstacle| FileError::at(folder.display().to_string(), obstacle))?;
        }
    }
    let wanted = |file: PlannedFile| {
        let path = disk::locate(root, &file.path);
        let has_shorter = file.existing.is_some_and(|it| it.size < file.size);
        let candidates =
            [file.has_part.then(|| disk::part_path(&path)), has_shorter.then_some(path)];
        let candidates = candidates.into_iter().flatten().filter(|_| file.size >= WORTH_RESUMING);
        let held =
            candidates.filter_map(|path| disk::read(&path).ok()).find(|held| !held.is_empty());
        Wanted { file, held: held.unwrap_or_default() }
    };
    Ok(files.into_iter().map(wanted).collect())
}
