//! Where each entry of a source goes in a destination, the same in both directions.

use std::collections::HashMap;
use std::fmt;

use super::Obstacle;
use super::names::{self, NameRules};
use super::tree::{Entry, Kind, Tree, join};

/// An entry that was not copied, with all that is in it.
#[derive(Debug, PartialEq, Eq)]
pub struct Skipped {
    pub path: String,
    pub obstacle: Obstacle,
}

/// Something to know about an entry that was copied.
#[derive(Debug, PartialEq, Eq)]
pub enum Oddity {
    RootIsLink {
        path: String,
        target: String,
    },
    /// The destination has it under a name that differs in case.
    Respelled {
        path: String,
        there: String,
    },
    CaseTwin {
        path: String,
        twin: String,
    },
    ForbiddenOnWindows {
        path: String,
    },
}

impl fmt::Display for Oddity {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::RootIsLink { path, target } => {
                write!(out, "{path} is a link to {target}, which was used")
            }
            Self::Respelled { path, there } => {
                write!(
                    out,
                    "{path:?} was taken for the destination's {there:?}, which differs only in case"
                )
            }
            Self::CaseTwin { path, twin } => {
                write!(
                    out,
                    "{path:?} differs only in case from {twin:?}; Windows could not hold both"
                )
            }
            Self::ForbiddenOnWindows { path } => {
                write!(out, "{path:?} has a name that Windows forbids")
            }
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct PlannedFile {
    /// Its number in the source.
    pub source: usize,
    pub size: u64,
    /// In the destination.
    pub path: String,
    pub existing: Option<Existing>,
    /// An earlier call left a part of it.
    pub has_part: bool,
}

/// A file of the destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Existing {
    pub number: usize,
    pub size: u64,
}

#[derive(Debug, Default)]
pub struct Plan {
    /// Paths in the destination, parents first.
    pub new_folders: Vec<String>,
    pub files: Vec<PlannedFile>,
    pub skipped: Vec<Skipped>,
    pub oddities: Vec<Oddity>,
    /// Folders of the destination that must be listed before the plan is whole. The rest of the
    /// destination, which may be a whole disk, is never looked at.
    pub unlisted: Vec<usize>,
}

/// An entry of the source, and its place in the destination.
struct Placed {
    source: usize,
    path: String,
    existing: Option<usize>,
    has_part: bool,
}

impl Plan {
    pub fn new(source: &Tree, destination: &Tree, rules: NameRules) -> Self {
        let mut plan = Self::default();
        let mut pending =
            vec![Placed { source: 0, path: String::new(), existing: Some(0), has_part: true }];
        while let Some(placed) = pending.pop() {
            let entry = &source.entries[placed.source];
            let there = placed.existing.map_or(&Kind::Missing, |it| &destination.entries[it].kind);
            match (&entry.kind, there) {
                (Kind::Missing, _) => plan.skip(entry, Obstacle::Missing),
                (Kind::Link, _) => plan.skip(entry, Obstacle::Link),
                (Kind::Unusable(obstacle), _) | (_, Kind::Unusable(obstacle)) => {
                    plan.skip(entry, obstacle.clone());
                }
                (_, Kind::Link) => plan.skip(entry, Obstacle::LinkAtDestination),
                (Kind::File { .. }, Kind::Folder { .. })
                | (Kind::Folder { .. }, Kind::File { .. }) => {
                    plan.skip(entry, Obstacle::KindsDiffer);
                }
                (&Kind::File { size }, _) if size > super::FILE_LIMIT => {
                    plan.skip(entry, Obstacle::TooLarge);
                }
                (&Kind::File { size }, _) => {
                    let existing = match (placed.existing, there) {
                        (Some(number), &Kind::File { size }) => Some(Existing { number, size }),
                        _ => None,
                    };
                    let Placed { source, path, has_part, .. } = placed;
                    plan.files.push(PlannedFile { source, size, path, existing, has_part });
                }
                (Kind::Folder { .. }, Kind::Folder { children: None }) => {
                    plan.unlisted.extend(placed.existing);
                }
                (Kind::Folder { .. }, _) => {
                    if *there == Kind::Missing {
                        plan.new_folders.push(placed.path.clone());
                    }
                    pending.extend(plan.place_children(&placed, source, destination, rules));
                }
            }
        }
        plan.files.sort_by_key(|file| file.source);
        plan.unlisted.sort_unstable();
        plan
    }

    fn place_children(
        &mut self,
        folder: &Placed,
        source: &Tree,
        destination: &Tree,
        rules: NameRules,
    ) -> Vec<Placed> {
        let listed = folder.existing.map_or(&[][..], |number| destination.children(number));
        let name_of = |number: usize| &destination.entries[number].name;
        let by_name: HashMap<_, _> = listed.iter().map(|&it| (name_of(it), it)).collect();
        let by_key: HashMap<_, _> = listed.iter().map(|&it| (rules.key(name_of(it)), it)).collect();
        let mut children = source.children(folder.source).to_vec();
        children.sort_by_key(|&number| &source.entries[number].name);

        let (mut placed, mut spellings) = (Vec::new(), HashMap::new());
        for number in children {
            let entry = &source.entries[number];
            if names::is_part_name(&entry.name) {
                continue;
            }
            // The nearest before it, which is the same name if the device gave that twice.
            let twin = spellings.insert(names::without_case(&entry.name), &entry.name);
            if let Err(obstacle) = self.check_name(entry, twin, rules) {
                self.skip(entry, obstacle);
                continue;
            }
            let existing =
                by_name.get(&entry.name).or(by_key.get(&rules.key(&entry.name))).copied();
            let name = existing.map_or(&entry.name, name_of);
            if *name != entry.name {
                self.oddities
                    .push(Oddity::Respelled { path: entry.path.clone(), there: name.clone() });
            }
            let has_part = by_name.contains_key(&names::part_name(name));
            placed.push(Placed {
                source: number,
                path: join(&folder.path, name),
                existing,
                has_part,
            });
        }
        placed.reverse();
        placed
    }

    fn check_name(
        &mut self,
        entry: &Entry,
        twin: Option<&String>,
        rules: NameRules,
    ) -> Result<(), Obstacle> {
        let path = || entry.path.clone();
        if names::is_unsafe(&entry.name) {
            return Err(Obstacle::UnsafeName);
        }
        if names::windows_forbids(&entry.name) {
            if rules == NameRules::Windows {
                return Err(Obstacle::ForbiddenName);
            }
            self.oddities.push(Oddity::ForbiddenOnWindows { path: path() });
        }
        match twin {
            Some(twin) if rules.ignores_case() || *twin == entry.name => {
                return Err(Obstacle::CaseTwin(twin.clone()));
            }
            Some(twin) => self.oddities.push(Oddity::CaseTwin { path: path(), twin: twin.clone() }),
            None => {}
        }
        Ok(())
    }

    fn skip(&mut self, entry: &Entry, obstacle: Obstacle) {
        self.skipped.push(Skipped { path: entry.path.clone(), obstacle });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whatever a device calls its entries, each has a place of its own inside the destination.
    #[test]
    fn no_listing_leads_outside_or_merges() {
        let pieces = ["..", ".", "/", "\\", "a", "A", "C:", " ", "nul", "é", "É", ""];
        let mut random = fastrand::Rng::with_seed(15);
        for _ in 0..500 {
            let mut source = Tree::new("root".into(), Kind::Folder { children: Some(Vec::new()) });
            let mut folders = vec![0];
            for number in 1..30 {
                let name =
                    (0..random.usize(1..4)).map(|_| pieces[random.usize(..pieces.len())]).collect();
                let parent = folders[random.usize(..folders.len())];
                let is_folder = random.bool();
                let folder = Kind::Folder { children: Some(Vec::new()) };
                source
                    .add(parent, name, if is_folder { folder } else { Kind::File { size: 1 } })
                    .unwrap();
                folders.extend(is_folder.then_some(number));
            }
            for rules in [NameRules::Windows, NameRules::MacOs, NameRules::Linux] {
                let plan = Plan::new(&source, &Tree::new("copy".into(), Kind::Missing), rules);
                let paths = plan.files.iter().map(|file| &file.path).chain(&plan.new_folders[1..]);
                let mut seen = std::collections::HashSet::new();
                for path in paths {
                    assert!(seen.insert(rules.key(path)), "{path} twice");
                    assert!(path.split('/').all(|name| !matches!(name, "" | "." | "..")), "{path}");
                    assert!(rules != NameRules::Windows || !path.contains(['\\', ':']), "{path}");
                }
            }
        }
    }
}
