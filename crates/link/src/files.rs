//! The helper's script files, and which of them a device has.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::{Channel, Link, Request, Ticket};

/// Saved on the device as it is, as `<name>.ps1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HelperFile {
    pub name: &'static str,
    pub text: &'static str,
}

/// The files that something needs on the device.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    /// For a worker to find.
    pub scripts: Vec<HelperFile>,
    /// For the job host to load.
    pub host_parts: Vec<HelperFile>,
}

/// 72 bits of SHA-256, as the helper writes them.
pub fn short_hash(text: &str) -> String {
    BASE64_STANDARD.encode(&Sha256::digest(text)[..9])
}

/// What one link knows of the files on its device. The link's checks vouch for those that it saves.
#[derive(Debug, Default)]
pub struct Installed {
    /// As reported when the link began.
    hashes: HashMap<String, String>,
    /// The last request that each file has needed.
    requests: HashMap<&'static str, (Channel, Ticket)>,
}

impl Installed {
    pub fn on_report(&mut self, hashes: HashMap<String, String>) {
        self.hashes = hashes;
    }

    /// Saves what is missing or damaged, and has host parts loaded. Tells whether a request that is
    /// sent on `channel` now would find all that done.
    pub fn ensure(&mut self, link: &mut Link, channel: Channel, needs: &Needs) -> bool {
        let all = || needs.scripts.iter().chain(&needs.host_parts);
        let new: Vec<_> = all().filter(|file| !self.requests.contains_key(file.name)).collect();
        let is_wrong =
            |file: &HelperFile| self.hashes.get(file.name) != Some(&short_hash(file.text));
        let wrong: Vec<_> = new.iter().map(|&&file| file).filter(is_wrong).collect();
        let saved = (!wrong.is_empty()).then(|| link.send(channel, &Request::Save(&wrong)));
        for file in new {
            let is_part = needs.host_parts.contains(file);
            let loaded = is_part.then(|| link.send(channel, &Request::Load(file.name)));
            self.requests.insert(file.name, (channel, loaded.or(saved).unwrap_or_default()));
        }
        let mut requests = all().filter_map(|file| self.requests.get(file.name));
        requests.all(|&(used, ticket)| used == channel || link.is_delivered(ticket))
    }
}
