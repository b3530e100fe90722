//! One file on a device, read whole and perhaps written back.

use std::sync::Arc;
use std::time::Duration;

use winshell_text::CodePages;

use super::clock::Clock;
use super::server::{Replaces, Requests, Root, Server};
use super::tree::Kind;
use super::{FileError, Obstacle, Result, WHOLE_DIGEST, delta, digest, off_thread};
use crate::remote::{Remotes, Target};

pub struct OpenFile {
    pub bytes: Arc<[u8]>,
    /// Of `bytes`, as the device gave it.
    pub digest: String,
    root: Root,
    server: Server,
    clock: Clock,
}

impl OpenFile {
    /// If the file starts with `held`, as it does when it was read before, those are not fetched.
    pub async fn read(
        remotes: &Remotes,
        target: &Target,
        path: &str,
        held: &[u8],
        timeout: Duration,
    ) -> Result<Self> {
        let mut first = Requests::open(path, "");
        first.read(&[0], WHOLE_DIGEST, held);
        let (mut server, root) = Server::start(remotes, target, path, &first).await?;
        let clock = Clock::start(timeout);
        let refused = |obstacle| FileError::at(root.on_device(), obstacle);
        match root.tree.root().kind {
            Kind::File { .. } => {}
            Kind::Missing => return Err(refused(Obstacle::Missing)),
            _ => return Err(refused(Obstacle::IsFolder)),
        }
        let content = clock.in_overtime(server.content()).await?.map_err(refused)?;
        let start = held.get(..content.start).ok_or_else(FileError::garbled)?;
        let rest = clock.in_time(true, server.bytes(content.size - content.start)).await?;
        let bytes: Arc<[u8]> =
            [start, &rest.ok_or(FileError::TooSlow(content.size))?].concat().into();
        let received = bytes.clone();
        if off_thread(move || digest(&received, WHOLE_DIGEST)).await != content.digest {
            return Err(refused(Obstacle::Damaged));
        }
        Ok(Self { bytes, digest: content.digest, root, server, clock })
    }

    /// In full, with its variables expanded.
    pub fn path(&self) -> &str {
        &self.root.path
    }

    pub fn name(&self) -> &str {
        &self.root.tree.root().name
    }

    pub fn code_pages(&self) -> Option<CodePages> {
        self.server.job.code_pages()
    }

    /// Types the difference, unless the file has changed since it was read. Gives the new digest.
    pub async fn replace(mut self, new: Arc<[u8]>) -> Result<String> {
        let path = self.root.on_device();
        if let Some(target) = self.root.link_target {
            return Err(FileError::at(
                format!("{path}, which leads to {target},"),
                Obstacle::LinkAtDestination,
            ));
        }
        let (old, old_digest) = (self.bytes, self.digest);
        let (requests, new_digest) = off_thread(move || {
            let (mut requests, new_digest) = (Requests::default(), digest(&new, WHOLE_DIGEST));
            requests.write(
                "",
                Replaces::Digest(&old_digest),
                &new_digest,
                0,
                &delta::between(&old, &new),
                &new,
            );
            requests.done();
            (requests, new_digest)
        })
        .await;
        self.server.send(&requests);
        match self.clock.in_overtime(self.server.next_failure()).await {
            Ok(None) => Ok(new_digest),
            Ok(Some((_, obstacle))) => Err(FileError::at(path, obstacle)),
            Err(FileError::Interrupted(why)) => Err(FileError::Unconfirmed(why)),
            Err(error) => Err(error),
        }
    }

    /// Lets the script end by itself, which is cheaper for the device than being stopped.
    pub fn close(self) {
        let mut requests = Requests::default();
        requests.done();
        self.server.send(&requests);
    }
}
