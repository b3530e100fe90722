//! A file or folder to a device.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;

use super::clock::Clock;
use super::delta::{self, Gap, Run};
use super::names::{self, NameRules};
use super::plan::{Plan, PlannedFile};
use super::server::{Blocks, Content, Replaces, Requests, Root, Server};
use super::tree::{Kind, Tree};
use super::{
    CALL_LIMIT, FileError, Obstacle, Result, Transfer, Transferred, Unfinished, WHOLE_DIGEST,
    digest, disk, off_thread, sha256_hex, typing,
};
use crate::remote::{Remotes, Target};

/// A smaller file is typed whole, without asking what the device has of it.
const WORTH_ASKING: usize = 1024;
/// Deflated bytes. Less is typed sooner than the old bytes could be fetched.
const WORTH_FETCHING: usize = 1500;
/// Old bytes that can be fetched in the time that one deflated byte is typed.
const FETCHED_PER_TYPED: usize = 40;
/// Old bytes to fetch for each second of the timeout, at most: half of what a typical link carries.
const FETCHED_PER_SECOND: u64 = 16 << 10;

pub async fn upload(
    remotes: &Remotes,
    target: &Target,
    transfer: &Transfer<'_>,
) -> Result<Transferred> {
    let local = transfer.local.to_owned();
    let source = off_thread(move || disk::whole_tree(&local)).await?;
    let mut result = Transferred {
        local_path: transfer.local.into(),
        is_folder: source.is_folder(),
        ..Transferred::default()
    };
    let budget = 2 * source.entries.len() + 200;

    // All that a single file needs to know is asked at once, before the path is known to exist.
    let (mut first, mut single) = (Requests::open(transfer.remote, ""), None);
    if result.is_folder {
        first.list(&[0], budget);
    } else {
        let local = transfer.local.to_owned();
        let bytes = off_thread(move || disk::read(&local)).await;
        let bytes = bytes
            .map_err(|obstacle| FileError::at(transfer.local.display().to_string(), obstacle))?;
        let file = Outgoing::new(String::new(), Some(0), true, bytes);
        first = Requests::open(transfer.remote, &source.root().name);
        file.ask(&mut first);
        single = Some(file);
    }
    let (server, mut root) = Server::start(remotes, target, transfer.remote, &first).await?;
    result.remote_path.clone_from(&root.path);
    result.oddities.extend(root.oddity());

    let clock = Clock::start(transfer.timeout);
    let mut upload = Upload { transfer, server, clock, result };
    let survey = async {
        let (new_folders, mut files) = match single {
            Some(file) => (Vec::new(), upload.survey_file(&source, &root, file).await?),
            None => upload.survey_folder(&source, &mut root, budget).await?,
        };
        upload.compare_gaps(&mut files).await?;
        Ok((new_folders, files))
    };
    let (new_folders, files) = clock.in_overtime(survey).await?;
    upload.write(new_folders, files).await?;
    Ok(upload.result)
}

struct Upload<'a> {
    transfer: &'a Transfer<'a>,
    server: Server,
    clock: Clock,
    result: Transferred,
}

/// A file to send, and what the device has of it.
struct Outgoing {
    /// In the destination.
    path: String,
    /// The number of the file that it replaces.
    old: Option<usize>,
    has_part: bool,
    bytes: Arc<[u8]>,
    old_size: usize,
    runs: Vec<Run>,
    /// Bytes of the part that are right.
    kept: usize,
}

impl Outgoing {
    fn new(path: String, old: Option<usize>, has_part: bool, bytes: Vec<u8>) -> Self {
        let has_part = has_part && bytes.len() >= WORTH_ASKING;
        Self { path, old, has_part, bytes: bytes.into(), old_size: 0, runs: Vec::new(), kept: 0 }
    }

    /// A single file's old digest is always wanted; in a folder it is known by now.
    fn asks_for_blocks(&self) -> Option<usize> {
        self.old.filter(|_| self.path.is_empty() || self.bytes.len() >= WORTH_ASKING)
    }

    fn ask(&self, requests: &mut Requests) {
        if let Some(old) = self.asks_for_blocks() {
            requests.blocks(old, delta::block_size(self.bytes.len()), self.bytes.len());
        }
        if self.has_part {
            requests.part(&self.path);
        }
    }

    /// Reads the replies to `ask`, and tells whether the old file is the same as the new.
    async fn hear(&mut self, server: &mut Server) -> Result<bool> {
        let blocks =
            if self.asks_for_blocks().is_some() { server.blocks().await?.ok() } else { None };
        let part = if self.has_part { server.content().await?.ok() } else { None };
        self.old_size = blocks.as_ref().map_or(0, |blocks| blocks.size);
        let new = self.bytes.clone();
        let is_same;
        (is_same, self.runs, self.kept) = off_thread(move || {
            let is_start = |part: &Content| {
                new.get(..part.size).is_some_and(|it| digest(it, WHOLE_DIGEST) == part.digest)
            };
            let runs = |old: &Blocks| delta::runs_from_blocks(&new, old.size, &old.block_digests);
            (
                blocks.as_ref().is_some_and(|old| old.digest == digest(&new, WHOLE_DIGEST)),
                blocks.as_ref().map(runs).unwrap_or_default(),
                part.filter(is_start).map_or(0, |part| part.size),
            )
        })
        .await;
        Ok(is_same)
    }

    /// The gaps whose old bytes are worth fetching, at most `allowance` of them.
    async fn promising_gaps(&self, allowance: usize) -> Vec<Gap> {
        let (new, kept) = (self.bytes.clone(), self.kept);
        let mut gaps = delta::gaps(&self.runs, self.old_size, new.len());
        gaps.retain(|gap| gap.new.end > kept);
        let to_fetch: usize = gaps.iter().map(|gap| gap.old.len()).sum();
        if gaps.is_empty() || to_fetch > allowance {
            return Vec::new();
        }
        off_thread(move || {
            let to_type: usize = gaps
                .iter()
                .map(|gap| typing::cost(&new[gap.new.start.max(kept)..gap.new.end]))
                .sum();
            if to_type >= WORTH_FETCHING && to_fetch <= to_type * FETCHED_PER_TYPED {
                gaps
            } else {
                Vec::new()
            }
        })
        .await
    }
}

impl Upload<'_> {
    fn skip(&mut self, path: &str, obstacle: Obstacle) -> Result<()> {
        let root = format!("{} on the device", self.result.remote_path);
        self.result.skip(path, obstacle, &root)
    }

    async fn survey_file(
        &mut self,
        source: &Tree,
        root: &Root,
        mut file: Outgoing,
    ) -> Result<Vec<Outgoing>> {
        let (name, there) = (&source.root().name, root.tree.root());
        let is_forbidden = names::windows_forbids(if root.took_name { name } else { &there.name });
        let exists = match &there.kind {
            _ if root.rules == NameRules::Windows && is_forbidden => Err(Obstacle::ForbiddenName),
            _ if root.link_target.is_some() => Err(Obstacle::LinkAtDestination),
            Kind::Missing => Ok(false),
            Kind::File { .. } => Ok(true),
            _ => Err(Obstacle::KindsDiffer),
        };
        let exists = exists.map_err(|obstacle| FileError::at(root.on_device(), obstacle))?;
        let bytes = file.bytes.clone();
        self.result.size = bytes.len() as u64;
        self.result.sha256 = Some(off_thread(move || sha256_hex(&bytes)).await);
        if file.hear(&mut self.server).await? {
            self.result.unchanged = 1;
            return Ok(Vec::new());
        }
        if exists && !self.transfer.overwrite {
            return Err(FileError::at(root.on_device(), Obstacle::Exists));
        }
        Ok(vec![file])
    }

    /// The folders to make, and the files to send.
    async fn survey_folder(
        &mut self,
        source: &Tree,
        root: &mut Root,
        budget: usize,
    ) -> Result<(Vec<String>, Vec<Outgoing>)> {
        let mut plan = loop {
            self.server.listing(&mut root.tree).await?;
            let plan = Plan::new(source, &root.tree, root.rules);
            if plan.unlisted.is_empty() {
                break plan;
            }
            let mut requests = Requests::default();
            requests.list(&plan.unlisted, budget);
            self.server.send(&requests);
        };
        for skipped in plan.skipped {
            self.skip(&skipped.path, skipped.obstacle)?;
        }
        self.result.oddities.append(&mut plan.oddities);

        let mut files = self.read_changed(source, plan.files).await?;
        let mut requests = Requests::default();
        for file in &files {
            file.ask(&mut requests);
        }
        self.server.send(&requests);
        for file in &mut files {
            file.hear(&mut self.server).await?;
        }
        Ok((plan.new_folders, files))
    }

    async fn read_changed(
        &mut self,
        source: &Tree,
        mut planned: Vec<PlannedFile>,
    ) -> Result<Vec<Outgoing>> {
        let may_be_same = |file: &PlannedFile| file.existing.filter(|it| it.size == file.size);
        let is_sure_to_go = |file: &&PlannedFile| {
            may_be_same(file).is_none() && (file.existing.is_none() || self.transfer.overwrite)
        };
        let sure_size = planned.iter().filter(is_sure_to_go).map(|file| file.size).sum();
        if sure_size > CALL_LIMIT {
            return Err(FileError::TooMuch(sure_size));
        }
        planned.sort_by_key(|file| file.existing.map(|it| it.number));
        let numbers: Vec<_> = planned.iter().filter_map(may_be_same).map(|it| it.number).collect();
        let (mut requests, digits) = (Requests::default(), self.result.digits());
        requests.digests(&numbers, digits);
        self.server.send(&requests);

        let (mut files, mut size) = (Vec::new(), 0);
        for file in planned {
            let theirs =
                if may_be_same(&file).is_some() { self.server.content().await?.ok() } else { None };
            let path = disk::locate(self.transfer.local, &source.entries[file.source].path);
            let read = move || {
                let bytes = disk::read(&path)?;
                Ok((theirs.is_some_and(|theirs| theirs.digest == digest(&bytes, digits)), bytes))
            };
            match off_thread(read).await {
                Err(obstacle) => self.skip(&file.path, obstacle)?,
                Ok((true, bytes)) => {
                    self.result.unchanged += 1;
                    self.result.size += bytes.len() as u64;
                }
                Ok(_) if file.existing.is_some() && !self.transfer.overwrite => {
                    self.skip(&file.path, Obstacle::Exists)?;
                }
                Ok((false, bytes)) => {
                    size += bytes.len() as u64;
                    files.push(Outgoing::new(
                        file.path,
                        file.existing.map(|it| it.number),
                        file.has_part,
                        bytes,
                    ));
                }
            }
            if size > CALL_LIMIT {
                return Err(FileError::TooMuch(size));
            }
        }
        self.result.size += size;
        Ok(files)
    }

    async fn compare_gaps(&mut self, files: &mut [Outgoing]) -> Result<()> {
        let allowance = (self.clock.left().as_secs() * FETCHED_PER_SECOND).min(CALL_LIMIT);
        let mut allowance = usize::try_from(allowance).unwrap_or(usize::MAX);
        let (mut requests, mut asked) = (Requests::default(), Vec::new());
        for file in files {
            let gaps = file.promising_gaps(allowance).await;
            if let (Some(old), false) = (file.old, gaps.is_empty()) {
                allowance -= gaps.iter().map(|gap| gap.old.len()).sum::<usize>();
                requests.ranges(old, gaps.iter().map(|gap| gap.old.clone()));
                asked.push((file, gaps));
            }
        }
        self.server.send(&requests);
        for (file, gaps) in asked {
            // If the old file can't be read now, more of the new one is typed.
            let Ok(content) = self.server.content().await? else { continue };
            let (old, new, mut runs) =
                (self.server.bytes(content.size).await?, file.bytes.clone(), file.runs.clone());
            file.runs = off_thread(move || {
                let mut rest = &old[..];
                for gap in gaps {
                    let Some(old) = rest.split_off(..gap.old.len()) else { break };
                    runs.extend(delta::runs_in_gap(&gap, old, &new));
                }
                delta::in_order(runs)
            })
            .await;
        }
        Ok(())
    }

    async fn write(&mut self, new_folders: Vec<String>, files: Vec<Outgoing>) -> Result<()> {
        if new_folders.is_empty() && files.is_empty() {
            return Ok(());
        }
        self.result.copied = files.len();
        self.result.resumed_from = files.iter().map(|file| file.kept as u64).sum();
        let sizes: HashMap<_, _> =
            files.iter().map(|file| (file.path.clone(), file.bytes.len() as u64)).collect();
        let replaces_single = self.transfer.overwrite && !self.result.is_folder;
        let (digits, is_folder) = (self.result.digits(), self.result.is_folder);
        let requests = off_thread(move || {
            let mut requests = Requests::default();
            for path in &new_folders {
                requests.make_folder(path);
            }
            for Outgoing { path, old, bytes, runs, kept, .. } in files {
                // In a folder, a file that was not listed may be another name for one just written.
                let may_replace = replaces_single || is_folder && old.is_some();
                let replaces = if may_replace { Replaces::Anything } else { Replaces::Nothing };
                let steps = delta::steps(&runs, kept..bytes.len());
                requests.write(&path, replaces, &digest(&bytes, digits), kept, &steps, &bytes);
            }
            requests.done();
            requests.0
        })
        .await;

        let (size, length, clock, progress) =
            (self.result.size, requests.len() as u64, self.clock, self.transfer.progress);
        let report = |left: u64| progress(size.saturating_sub(left), size);
        report(length);
        let typing = typing::type_all(self.server.job.control(), requests, clock, report);
        let unfinished = {
            let mut confirmed = pin!(clock.in_overtime(self.confirm(&sizes)));
            tokio::select! {
                biased;
                confirmed = &mut confirmed => return confirmed,
                typed = typing => match typed {
                    Ok(Some(unfinished)) => unfinished,
                    // The job's own ending says best why typing failed.
                    Ok(None) | Err(_) => return confirmed.await,
                },
            }
        };
        self.server.stop().await;
        let done = size.saturating_sub(length - unfinished.done).max(self.result.resumed_from);
        self.result.unfinished = Some(Unfinished { done, ..unfinished });
        Ok(())
    }

    /// Waits for the device's word on the writes of these files.
    async fn confirm(&mut self, sizes: &HashMap<String, u64>) -> Result<()> {
        while let Some((path, obstacle)) = self.server.next_failure().await? {
            let Some(size) = sizes.get(&path) else {
                let folder =
                    format!("The folder {:?} in {} on the device", path, self.result.remote_path);
                let root = format!("{} on the device", self.result.remote_path);
                return Err(FileError::at(if path.is_empty() { root } else { folder }, obstacle));
            };
            self.result.copied = self.result.copied.saturating_sub(1);
            self.result.size = self.result.size.saturating_sub(*size);
            self.skip(&path, obstacle)?;
        }
        Ok(())
    }
}
