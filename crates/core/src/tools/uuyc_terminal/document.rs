//! `read_file` and `edit_file`: dsh's `read` and `edit` for a file on a device, in any encoding.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Serialize;
use winshell_text::document::{Document, Refusal};
use winshell_text::{Condition, Encoding};

use super::answer::Report;
use super::gate::{Purpose, Reach};
use super::on_device::{OnDevice, Setback};
use crate::files;
use crate::remote::files::{FileError, Obstacle, OpenFile};
use crate::tools::{Error, off_runtime};

// The limits of dsh's `read`.
pub const MOST_LINES: usize = 2000;
const LONGEST_LINE: usize = 2000;
/// Below the size at which dsh would cut the text.
const MOST_BYTES: usize = 45_000;

/// Characters of each string of an edit that the user is shown.
const SHOWN: usize = 300;
/// A larger file is not kept between calls.
const LARGEST_KEPT: usize = 16 << 20;

pub struct RemoteFile {
    pub path: String,
    pub encoding: Option<Encoding>,
    pub timeout: Duration,
}

pub struct ReadFile {
    pub file: RemoteFile,
    /// The first line, from 1.
    pub offset: usize,
    pub limit: usize,
}

pub struct EditFile {
    pub file: RemoteFile,
    pub old_string: String,
    pub new_string: String,
    pub replace_all: bool,
}

impl ReadFile {
    pub fn purpose(&self) -> Purpose {
        let path = &self.file.path;
        Purpose::new(Reach::Terminal).and(&format!("read {path}"), &format!("读取 {path}"))
    }
}

impl EditFile {
    pub fn purpose(&self) -> Purpose {
        let shown = |text: &str| match text.char_indices().nth(SHOWN) {
            Some((end, _)) => format!("{:?}… (+{})", &text[..end], text[end..].chars().count()),
            None => format!("{text:?}"),
        };
        let (path, old, new) = (&self.file.path, shown(&self.old_string), shown(&self.new_string));
        Purpose::new(Reach::Terminal)
            .and(
                &format!("edit {path}, replacing {old} with {new}"),
                &format!("编辑 {path}，将 {old} 替换为 {new}"),
            )
            .and_if(self.replace_all, " everywhere", "（全部替换）")
    }
}

/// What each agent has seen of the devices' files.
#[derive(Default)]
pub struct SeenFiles(Mutex<HashMap<String, Seen>>);

/// A device's id, and a path there.
type DevicePath = (String, String);

#[derive(Default)]
struct Seen {
    /// By full path. An edit of any other content is refused.
    digests: HashMap<DevicePath, String>,
    /// The last file, by the path as given, so that it need not be fetched again.
    last: Option<(DevicePath, Arc<[u8]>)>,
}

impl SeenFiles {
    pub fn forget(&self, agent: &str) {
        self.lock().remove(agent);
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Seen>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FileRead {
    #[serde(rename = "remote_path")]
    remote_path: String,
    #[serde(flatten)]
    reading: Reading,
    offset: usize,
    lines: Vec<Line>,
    total_lines: usize,
}

#[derive(Serialize)]
struct Line {
    number: usize,
    text: String,
}

/// How a file's bytes were taken.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Reading {
    encoding: &'static str,
    /// It is doubtful, mixed or damaged.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    doubtful: bool,
    /// For all but plain UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    encoding_note: Option<String>,
}

impl Reading {
    fn of(document: &Document<'_>) -> Self {
        Self {
            encoding: document.identity.encoding.name(),
            doubtful: !document.is_settled(),
            encoding_note: (!document.is_plain()).then(|| document.to_string()),
        }
    }

    fn marker(&self) -> String {
        self.encoding_note.as_ref().map(|note| format!("\n[encoding: {note}]")).unwrap_or_default()
    }
}

impl FileRead {
    fn new(remote_path: String, document: &Document<'_>, offset: usize, limit: usize) -> Self {
        let text = document.text();
        let mut room = MOST_BYTES;
        let window =
            (1..).zip(text.lines()).skip(offset - 1).take(limit).map_while(|(number, line)| {
                let text = match line.char_indices().nth(LONGEST_LINE) {
                    Some((end, _)) => {
                        format!("{}... (line truncated to {LONGEST_LINE} chars)", &line[..end])
                    }
                    None => line.to_owned(),
                };
                room = room.checked_sub(text.len() + "1234: \n".len())?;
                Some(Line { number, text })
            });
        let (lines, total_lines) = (window.collect(), text.lines().count());
        Self { remote_path, reading: Reading::of(document), offset, lines, total_lines }
    }
}

impl Report for FileRead {
    fn ok(&self) -> bool {
        self.offset <= self.total_lines.max(1)
    }

    fn message(&self) -> String {
        let Self { remote_path, offset, total_lines, .. } = self;
        if !self.ok() {
            return format!(
                "offset {offset} is beyond the end of {remote_path}, which has {total_lines} lines."
            );
        }
        let footer = match self.lines.last().map(|line| line.number) {
            Some(last) if last < *total_lines => {
                format!(
                    "(Showing lines {offset}-{last} of {total_lines}. Use offset={} to continue.)",
                    last + 1
                )
            }
            _ => format!("(End of file - total {total_lines} lines)"),
        };
        let lines: Vec<_> =
            self.lines.iter().map(|line| format!("{}: {}\n", line.number, line.text)).collect();
        let (lines, marker) = (lines.concat(), self.reading.marker());
        format!("<path>{remote_path}</path>\n<content>\n{lines}\n{footer}\n</content>{marker}")
    }
}

#[derive(Serialize)]
pub struct FileEdited {
    remote_path: String,
    replacements: usize,
    #[serde(flatten)]
    reading: Reading,
}

impl Report for FileEdited {
    fn message(&self) -> String {
        let Self { remote_path, replacements, reading } = self;
        let plural = if *replacements == 1 { "" } else { "s" };
        format!("Edited {remote_path}: {replacements} replacement{plural}.{}", reading.marker())
    }
}

impl OnDevice<'_> {
    pub async fn read_file(&self, read: &ReadFile) -> Result<FileRead, Setback> {
        let file = self.open(&read.file).await?;
        let (path, name, bytes) =
            (file.path().to_owned(), file.name().to_owned(), file.bytes.clone());
        let (code_pages, encoding, offset, limit) =
            (file.code_pages(), read.file.encoding, read.offset, read.limit);
        self.remember(&read.file, &path, file.digest.clone(), &bytes);
        file.close();
        let read = off_runtime(bytes.len(), move || {
            let document = files::open(Path::new(&name), &bytes, code_pages, encoding);
            match document.identity.condition {
                Condition::Binary => Err(refused("read", &path, &Refusal::Binary)),
                _ => Ok(FileRead::new(path, &document, offset, limit)),
            }
        });
        Ok(read.await??)
    }

    pub async fn edit_file(&self, edit: &EditFile) -> Result<FileEdited, Setback> {
        let file = self.open(&edit.file).await?;
        let remote_path = file.path().to_owned();
        let key = (self.resolved.device.id.clone(), remote_path.clone());
        if self.seen(|seen| seen.digests.get(&key).is_some_and(|digest| *digest != file.digest)) {
            return Err(FileError::at(remote_path, Obstacle::Changed).into());
        }

        let (name, bytes, code_pages) =
            (file.name().to_owned(), file.bytes.clone(), file.code_pages());
        let (old, new) = (edit.old_string.clone(), edit.new_string.clone());
        let (encoding, replace_all) = (edit.file.encoding, edit.replace_all);
        let revised = off_runtime(bytes.len(), move || {
            let name = Path::new(&name);
            let document = files::open(name, &bytes, code_pages, encoding);
            let revision =
                files::edit(name, &document, code_pages, encoding, &old, &new, replace_all)?;
            // An ASCII file may have gained an encoding.
            let now = document
                .is_ascii()
                .then(|| files::open(name, &revision.bytes, code_pages, encoding));
            let reading = Reading::of(now.as_ref().unwrap_or(&document));
            Ok((Arc::<[u8]>::from(revision.bytes), revision.replacements, reading))
        });
        let (bytes, replacements, reading) =
            revised.await?.map_err(|refusal| refused("edit", &remote_path, &refusal))?;

        let digest = self.call.unless_cancelled(file.replace(bytes.clone())).await??;
        self.remember(&edit.file, &remote_path, digest, &bytes);
        Ok(FileEdited { remote_path, replacements, reading })
    }

    async fn open(&self, file: &RemoteFile) -> Result<OpenFile, Setback> {
        let target = self.target().await?;
        let key = (target.device.id.clone(), file.path.clone());
        let held = self.seen(|seen| seen.last.clone()).filter(|(last, _)| *last == key);
        let held = held.as_ref().map_or(&[][..], |(_, bytes)| bytes);
        let reading = OpenFile::read(&self.tool.remotes, &target, &file.path, held, file.timeout);
        Ok(self.call.unless_cancelled(reading).await??)
    }

    fn remember(&self, file: &RemoteFile, full_path: &str, digest: String, bytes: &Arc<[u8]>) {
        let key = |path: &str| (self.resolved.device.id.clone(), path.to_owned());
        self.seen(|seen| {
            seen.digests.insert(key(full_path), digest);
            seen.last = (bytes.len() <= LARGEST_KEPT).then(|| (key(&file.path), bytes.clone()));
        });
    }

    fn seen<T>(&self, action: impl FnOnce(&mut Seen) -> T) -> T {
        action(self.tool.seen_files.lock().entry(self.call.agent().into()).or_default())
    }
}

fn refused(verb: &str, path: &str, refusal: &Refusal) -> Error {
    let advice = match refusal {
        Refusal::NotFound => "Use read_file, and copy the text exactly.".into(),
        Refusal::SeveralMatches(_) => "Give more of the text around it, or set replace_all.".into(),
        Refusal::Lacks { .. } => "Use another character, or an escape.".into(),
        Refusal::Doubtful { likelier, rival } => {
            format!(
                "Repeat it with encoding \"{likelier}\" if it reads right, or else \"{rival}\"."
            )
        }
        Refusal::Mixed => "Keep the new text to ASCII.".into(),
        Refusal::StrayBytes(_) => "Leave the text next to each U+FFFD as it is.".into(),
        Refusal::Misaligned => "Restore it from a sound copy.".into(),
        Refusal::Binary => "Use download and upload.".into(),
    };
    Error::Refused(format!("cannot {verb} {path}: {refusal}. {advice}"))
}
