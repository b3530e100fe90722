//! ripgrep's search of a tree, over the text of each file rather than its bytes.

mod blocks;
mod prefilter;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::sinks::Bytes;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder};
use ignore::overrides::OverrideBuilder;
use ignore::{DirEntry, WalkBuilder, WalkState};
use tokio_util::sync::CancellationToken;

use super::Workspace;
use blocks::Blocks;
use prefilter::Prefilter;
use winshell_text::Condition;
use winshell_text::document::Document;

pub struct Query<'a> {
    pub pattern: &'a str,
    pub glob: Option<&'a str>,
    /// What the glob is relative to.
    pub directory: &'a Path,
    /// A file or a folder.
    pub root: &'a Path,
    /// How many bytes of matching lines are too many.
    pub limit: usize,
}

pub struct FileMatches {
    pub path: PathBuf,
    /// By number, each with its line end. Only those of a binary file may not be UTF-8.
    pub lines: Vec<(u64, Vec<u8>)>,
}

#[derive(Debug)]
pub enum Failure {
    /// The pattern or the glob is not valid.
    BadQuery,
    TooManyMatches,
    Unreadable(String),
    Cancelled,
}

/// The files that match, in order of their paths.
pub fn search(
    workspace: &Workspace,
    query: &Query<'_>,
    cancel: &CancellationToken,
) -> Result<Vec<FileMatches>, Failure> {
    let search = Search {
        workspace,
        matcher: matcher(query.pattern).map_err(|_| Failure::BadQuery)?,
        prefilter: Prefilter::new(query.pattern),
        found: AtomicUsize::new(0),
        limit: query.limit,
        cancel,
    };
    let (results, collected) = mpsc::channel();
    walker(query).map_err(|_| Failure::BadQuery)?.build_parallel().run(|| {
        let (search, results) = (&search, results.clone());
        let mut searcher = SearcherBuilder::new().bom_sniffing(false).build();
        let mut buffer = Vec::new();
        Box::new(move |entry| {
            let result = entry
                .map_err(|error| Failure::Unreadable(error.to_string()))
                .and_then(|entry| search.visit(entry, &mut searcher, &mut buffer));
            let next = if result.is_ok() { WalkState::Continue } else { WalkState::Quit };
            match result.transpose().map(|result| results.send(result)) {
                Some(Err(_)) => WalkState::Quit,
                _ => next,
            }
        })
    });
    let mut files = collected.try_iter().collect::<Result<Vec<_>, _>>()?;
    files.sort_unstable_by(|one, other| one.path.cmp(&other.path));
    Ok(files)
}

/// With ripgrep's defaults.
fn matcher(pattern: &str) -> Result<RegexMatcher, grep_regex::Error> {
    let mut builder = RegexMatcherBuilder::new();
    builder.multi_line(true).line_terminator(Some(b'\n')).ban_byte(Some(0)).build(pattern)
}

/// With ripgrep's defaults.
fn walker(query: &Query<'_>) -> Result<WalkBuilder, ignore::Error> {
    let mut globs = OverrideBuilder::new(query.directory);
    if let Some(glob) = query.glob {
        globs.add(glob)?;
    }
    let mut walker = WalkBuilder::new(query.root);
    walker.overrides(globs.build()?).add_custom_ignore_filename(".rgignore");
    walker.current_dir(query.directory);
    Ok(walker)
}

struct Search<'a> {
    workspace: &'a Workspace,
    matcher: RegexMatcher,
    prefilter: Option<Prefilter>,
    /// Bytes of matching lines so far.
    found: AtomicUsize,
    limit: usize,
    cancel: &'a CancellationToken,
}

impl Search<'_> {
    fn visit(
        &self,
        entry: DirEntry,
        searcher: &mut Searcher,
        buffer: &mut Vec<u8>,
    ) -> Result<Option<FileMatches>, Failure> {
        let is_named = entry.depth() == 0;
        let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
        let path = entry.into_path();
        let mut lines = Vec::new();
        if is_file || is_named && path.is_file() {
            self.search_file(&path, is_named, searcher, buffer, &mut lines)
                .map_err(|error| Failure::Unreadable(format!("{}: {error}", path.display())))?;
        }
        match self.reason_to_stop() {
            Some(failure) => Err(failure),
            None => Ok((!lines.is_empty()).then_some(FileMatches { path, lines })),
        }
    }

    /// As in ripgrep, a NUL ends the search of a file unless it was asked for by name.
    fn search_file(
        &self,
        path: &Path,
        is_named: bool,
        searcher: &mut Searcher,
        buffer: &mut Vec<u8>,
        lines: &mut Vec<(u64, Vec<u8>)>,
    ) -> io::Result<()> {
        let at_nul = if is_named { BinaryDetection::none() } else { BinaryDetection::quit(0) };
        searcher.set_binary_detection(at_nul);
        let mut blocks = Blocks::open(path, buffer)?;
        if !is_named && blocks.starts_binary(self.workspace) {
            return Ok(());
        }
        let mut lines_before = 0;
        while let Some(block) = blocks.next(self.workspace)?
            && self.reason_to_stop().is_none()
        {
            if block.is_last && self.prefilter.as_ref().is_some_and(|it| !it.passes(block.bytes)) {
                break;
            }
            let document = block.open(self.workspace);
            let text = (document.identity.condition != Condition::Binary).then(|| document.text());
            let text = text.as_ref().map_or(block.bytes, |text| text.as_bytes());
            let count = lines.len();
            self.search_text(text, lines_before, searcher, lines)?;
            // The word that is sought may be what tells two close readings apart.
            if let Some(rival) = document.identity.rival
                && lines.len() == count
                && self.prefilter.is_some()
            {
                let text = Document::exactly(block.bytes, rival).text();
                self.search_text(text.as_bytes(), lines_before, searcher, lines)?;
            }
            if block.is_last || !is_named && memchr::memchr(0, text).is_some() {
                break;
            }
            lines_before += memchr::memchr_iter(b'\n', text).count() as u64;
        }
        Ok(())
    }

    fn search_text(
        &self,
        text: &[u8],
        lines_before: u64,
        searcher: &mut Searcher,
        lines: &mut Vec<(u64, Vec<u8>)>,
    ) -> io::Result<()> {
        let keep = Bytes(|number, line: &[u8]| {
            lines.push((lines_before + number, line.to_vec()));
            // A short line costs more than its bytes.
            Ok(self.found.fetch_add(line.len() + 64, Ordering::Relaxed) <= self.limit)
        });
        // A slice would be checked for NUL only at its start.
        searcher.search_reader(&self.matcher, text, keep)
    }

    fn reason_to_stop(&self) -> Option<Failure> {
        if self.cancel.is_cancelled() {
            return Some(Failure::Cancelled);
        }
        (self.found.load(Ordering::Relaxed) > self.limit).then_some(Failure::TooManyMatches)
    }
}
