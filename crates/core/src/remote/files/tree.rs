//! What is known of a file or folder and of all in it, at either end.

use super::{ENTRY_LIMIT, FileError, Obstacle, Result};

/// No system has longer paths, and a device must not be able to fill our memory with them.
const LONGEST_PATH: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Missing,
    File {
        size: u64,
    },
    /// `children` is `None` until the folder has been listed.
    Folder {
        children: Option<Vec<usize>>,
    },
    Link,
    Unusable(Obstacle),
}

impl Kind {
    pub const UNLISTED_FOLDER: Self = Self::Folder { children: None };
}

#[derive(Debug)]
pub struct Entry {
    pub name: String,
    /// From the root, with `/`. The root's is empty.
    pub path: String,
    pub kind: Kind,
}

/// Entries go by their number, which on a device is the script's too. The root is 0.
#[derive(Debug)]
pub struct Tree {
    pub entries: Vec<Entry>,
}

impl Tree {
    pub fn new(name: String, kind: Kind) -> Self {
        Self { entries: vec![Entry { name, path: String::new(), kind }] }
    }

    pub fn root(&self) -> &Entry {
        &self.entries[0]
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.root().kind, Kind::Folder { .. })
    }

    pub fn children(&self, folder: usize) -> &[usize] {
        match &self.entries[folder].kind {
            Kind::Folder { children: Some(children) } => children,
            _ => &[],
        }
    }

    pub fn begin_listing(&mut self, folder: usize) -> Result<()> {
        match self.entries.get_mut(folder).map(|entry| &mut entry.kind) {
            Some(Kind::Folder { children: children @ None }) => *children = Some(Vec::new()),
            _ => return Err(FileError::garbled()),
        }
        Ok(())
    }

    pub fn add(&mut self, folder: usize, name: String, kind: Kind) -> Result<()> {
        let (number, path) = (self.entries.len(), join(&self.entries[folder].path, &name));
        if number > ENTRY_LIMIT {
            return Err(FileError::TooManyEntries);
        }
        match &mut self.entries[folder].kind {
            Kind::Folder { children: Some(children) } if path.len() <= LONGEST_PATH => {
                children.push(number);
            }
            _ => return Err(FileError::garbled()),
        }
        self.entries.push(Entry { name, path, kind });
        Ok(())
    }
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}
