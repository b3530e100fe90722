//! The PowerShell that we type: the loader, the helper that it loads, and scripts for workers.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::DeflateEncoder;
use sha2::{Digest, Sha256};

use crate::job::STREAM_CAP;
use crate::uuyc::screen::{COLUMNS, ROWS};
use winshell_link::PIECE;

/// A script for workers, typed once for each terminal, when it is first needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stored {
    Cmd,
    Upload,
    Download,
    Sweep,
}

impl Stored {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cmd => "cmd",
            Self::Upload => "up",
            Self::Download => "down",
            Self::Sweep => "sweep",
        }
    }

    /// In a scope of its own, so that it leaves a session's variables alone.
    pub fn text(self) -> String {
        let source = match self {
            Self::Cmd => include_str!("../../../../helper/old/cmd.ps1"),
            Self::Upload => include_str!("../../../../helper/old/upload.ps1"),
            Self::Download => include_str!("../../../../helper/old/download.ps1"),
            Self::Sweep => include_str!("../../../../helper/old/sweep.ps1"),
        };
        format!("&{{{}}} $args[0]", compact(source, "\n"))
    }
}

/// The helper: three parts in one compressed text, so that each can start work while the next is
/// typed.
#[derive(Debug)]
pub struct Helper {
    /// For the loader, all of one length. They hold the first part.
    pub pieces: Vec<String>,
    /// For the first part to load. Each completes another.
    pub rest: [String; 2],
    hash: String,
}

impl Helper {
    pub fn new(entered_by_cmd: bool) -> Self {
        let script = |source| compact(source, "\n");
        let leave = script(if entered_by_cmd {
            include_str!("../../../../helper/old/leave-cmd.ps1")
        } else {
            ""
        });
        let link = script(include_str!("../../../../helper/old/link.ps1"));
        let worker = script(include_str!("../../../../helper/old/worker.ps1"));
        let parts = [
            format!("$maxwidth={COLUMNS};$maxheight={ROWS};$leave={{{leave}}};{link}~"),
            format!(
                "$workerscript={{{worker}}};{}~",
                script(include_str!("../../../../helper/old/spawn.ps1"))
            ),
            format!(
                "$half={};{}~",
                STREAM_CAP / 2,
                script(include_str!("../../../../helper/old/jobs.ps1"))
            ),
        ];
        let (packed, ends) = deflate_in_parts(&parts);
        let packed = BASE64_STANDARD.encode(packed);
        let reaching = |end: usize, step: usize| (end * 4).div_ceil(3).next_multiple_of(step);
        let (first, second) = (reaching(ends[0], PIECE), reaching(ends[1], PIECE / 2));
        let first_bytes = BASE64_STANDARD.decode(&packed[..first]).unwrap_or_default();
        Self {
            pieces: (0..first).step_by(PIECE).map(|at| packed[at..at + PIECE].into()).collect(),
            rest: [packed[first..second].into(), packed[second..].into()],
            hash: BASE64_STANDARD.encode(&Sha256::digest(first_bytes)[..12]),
        }
    }

    /// `tag` tells this attempt's marks on the screen from those of earlier ones.
    pub fn loader(&self, tag: char) -> Loader {
        let line = compact(include_str!("../../../../helper/old/loader.ps1"), "")
            .replace("$count", &self.pieces.len().to_string())
            .replace("LENGTH", &PIECE.to_string())
            .replace("TAG", &tag.to_string())
            .replace("HASH", &self.hash);
        Loader { line, tag }
    }
}

/// One stream, and where each part ends in it. Each ends a block, since .NET Framework's inflater
/// hands over nothing of an unfinished one.
fn deflate_in_parts(parts: &[String]) -> (Vec<u8>, Vec<usize>) {
    let mut deflate = DeflateEncoder::new(Vec::new(), Compression::best());
    let mut ends = Vec::new();
    for part in parts {
        let written = deflate.write_all(part.as_bytes()).and_then(|()| deflate.flush());
        written.expect("writing to memory cannot fail");
        ends.push(deflate.get_ref().len());
    }
    (deflate.finish().expect("writing to memory cannot fail"), ends)
}

#[derive(Debug)]
pub struct Loader {
    pub line: String,
    tag: char,
}

impl Loader {
    pub fn has_piece(&self, screen: &str, number: u32) -> bool {
        screen.contains(&format!("<{}{number}>", self.tag))
    }

    pub fn has_ended(&self, screen: &str) -> bool {
        screen.contains(&format!("<{}>", self.tag))
    }
}

/// `source` without comment lines, indentation, and the spaces around punctuation. Outside strings
/// it is in lower case, which compresses better.
fn compact(source: &str, line_end: &str) -> String {
    let lines = source.lines().map(str::trim).filter(|l| !l.is_empty() && !l.starts_with('#'));
    let text = lines.collect::<Vec<_>>().join(line_end);
    let is_punctuation = |c: char| "={},;|".contains(c);
    let (mut short, mut quote) = (String::new(), None);
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + 1..]);
        match (c, quote) {
            (' ', None) if before.ends_with(is_punctuation) => continue,
            (' ', None) if after.starts_with(is_punctuation) || after.starts_with("+=") => continue,
            ('"' | '\'', None) => quote = Some(c),
            (_, Some(open)) if c == open && !before.ends_with('`') => quote = None,
            _ => {}
        }
        short.push(if quote.is_none() { c.to_ascii_lowercase() } else { c });
    }
    short.replace("{\n", "{").replace("\n}", "}").replace("if (", "if(")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compacting_leaves_strings_alone() {
        let source = "# why\nif ($a) {\n    $b = 'x = 1', \"`\" { y\"\n}\n";
        assert_eq!(compact(source, "\n"), "if($a){$b='x = 1',\"`\" { y\"}");
    }

    #[test]
    fn the_first_part_ends_a_block_within_the_pieces() {
        let typed = BASE64_STANDARD.decode(Helper::new(false).pieces.concat()).unwrap();
        let block_end = memchr::memmem::find(&typed, &[0, 0, 0xff, 0xff]).unwrap() + 4;
        let mut inflate = flate2::write::DeflateDecoder::new(Vec::new());
        inflate.write_all(&typed[..block_end]).and_then(|()| inflate.flush()).unwrap();
        assert!(inflate.get_ref().ends_with(b"~"));
    }

    #[test]
    fn the_echo_of_the_loader_is_none_of_its_marks() {
        let helper = Helper::new(true);
        let loader = helper.loader('a');
        assert!(helper.pieces.len() < 100, "piece numbers have two digits");
        assert!(!loader.has_piece(&loader.line, 0) && !loader.has_ended(&loader.line));
        assert!(!loader.line.contains(char::is_control));
    }
}
