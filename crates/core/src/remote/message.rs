//! What the controller and the helper say to each other: fields parted by colons, with any text or
//! bytes deflated and in base64, so that they are never read as code or as framing.

use std::fmt;
use std::io::{Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;

use super::script::Stored;
use winshell_text::CodePages;

/// The most bytes asked for, or accepted, in one chunk.
pub const CHUNK_LIMIT: usize = 512 << 10;

pub type WorkerId = u32;

/// Something for a worker to run.
#[derive(Clone, Copy, Debug)]
pub struct Job<'a> {
    pub script: Script<'a>,
    pub directory: Option<&'a str>,
}

#[derive(Clone, Copy, Debug)]
pub enum Script<'a> {
    PowerShell(&'a str),
    /// With its argument.
    Stored(Stored, &'a [u8]),
}

#[derive(Debug)]
pub enum Request<'a> {
    /// More of the helper, packed already.
    Load(&'a str),
    Define(Stored),
    /// Starts the worker if it is new. The job's end is reported with up to `eager` bytes of each
    /// stream, or not at all.
    Run {
        worker: WorkerId,
        job: Job<'a>,
        eager: Option<usize>,
    },
    /// Stops the worker's job, and the processes that the job started.
    Stop(WorkerId),
    Kill(WorkerId),
    Get {
        worker: WorkerId,
        stream: usize,
        from: usize,
        length: usize,
    },
    End(WorkerId),
    Quit,
}

impl fmt::Display for Request<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Load(packed) => write!(out, "load:{packed}"),
            Self::Define(script) => {
                write!(out, "define:{}:{}", script.name(), pack(script.text().as_bytes()))
            }
            Self::Run { worker, job, eager } => {
                write!(out, "run:{worker}:{}:", eager.map(|n| n.to_string()).unwrap_or_default())?;
                match job.script {
                    Script::PowerShell(text) => write!(out, ":{}:", pack(text.as_bytes()))?,
                    Script::Stored(script, data) => {
                        write!(out, "{}::{}", script.name(), pack(data))?;
                    }
                }
                job.directory.map_or(Ok(()), |path| write!(out, ":{}", pack(path.as_bytes())))
            }
            // Any line stops a job; this one has nothing to run.
            Self::Stop(worker) => write!(out, "run:{worker}:::"),
            Self::Kill(worker) => write!(out, "kill:{worker}"),
            Self::Get { worker, stream, from, length } => {
                write!(out, "get:{worker}:{stream}:{from}:{length}")
            }
            Self::End(worker) => write!(out, "end:{worker}"),
            Self::Quit => write!(out, "quit"),
        }
    }
}

/// The helper's first message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hello {
    /// How many the helper paints.
    pub cells: u32,
    pub code_pages: Option<CodePages>,
}

impl Hello {
    pub fn parse(message: &str) -> Option<Self> {
        let mut fields = message.strip_prefix("h:")?.split(':');
        let cells = fields.next()?.parse().ok()?;
        let mut page = || fields.next()?.parse().ok().filter(|&page| page != 0);
        let code_pages = page().zip(page()).map(|(ansi, oem)| CodePages { ansi, oem });
        Some(Self { cells, code_pages })
    }
}

#[derive(Debug, PartialEq)]
pub enum Reply {
    Finished(Finished),
    Chunk { stream: usize, from: usize, bytes: Vec<u8> },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Finished {
    pub verdict: Verdict,
    pub worker_ended: bool,
    /// Of stdout and stderr.
    pub sizes: [Size; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Exited(i32),
    Stopped,
    /// Not run: the directory could not be entered.
    NoDirectory,
    /// Not run: the worker had ended before.
    WorkerGone,
}

/// The helper holds `kept` bytes of a stream, and has dropped some after the first half of the cap.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Size {
    pub kept: usize,
    pub dropped: u64,
}

impl Reply {
    pub fn parse(message: &str) -> Option<(WorkerId, Self)> {
        let size = |kept: &str, dropped: &str| {
            Some(Size { kept: kept.parse::<u32>().ok()? as usize, dropped: dropped.parse().ok()? })
        };
        let (worker, reply) = match message.split(':').collect::<Vec<_>>()[..] {
            ["c", worker, stream @ ("0" | "1"), from, packed] => {
                let (stream, from) = (stream.parse().ok()?, from.parse::<u32>().ok()? as usize);
                (worker, Self::Chunk { stream, from, bytes: unpack(packed)? })
            }
            ["f", worker, verdict, ended, out, out_dropped, err, err_dropped] => {
                let verdict = match verdict {
                    "stopped" => Verdict::Stopped,
                    "nowhere" => Verdict::NoDirectory,
                    "gone" => Verdict::WorkerGone,
                    code => Verdict::Exited(code.parse().ok()?),
                };
                let sizes = [size(out, out_dropped)?, size(err, err_dropped)?];
                (worker, Self::Finished(Finished { verdict, worker_ended: ended == "1", sizes }))
            }
            _ => return None,
        };
        Some((worker.parse().ok()?, reply))
    }
}

pub fn pack(bytes: &[u8]) -> String {
    let mut deflate = DeflateEncoder::new(Vec::new(), Compression::best());
    let packed = deflate.write_all(bytes).and_then(|()| deflate.finish());
    BASE64_STANDARD.encode(packed.expect("writing to memory cannot fail"))
}

fn unpack(text: &str) -> Option<Vec<u8>> {
    let (packed, mut bytes) = (BASE64_STANDARD.decode(text).ok()?, Vec::new());
    DeflateDecoder::new(&packed[..]).take(CHUNK_LIMIT as u64 + 1).read_to_end(&mut bytes).ok()?;
    (bytes.len() <= CHUNK_LIMIT).then_some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_never_shows_in_its_request() {
        let job = Job { script: Script::PowerShell("a.b,c!d-e\r"), directory: Some("C:\\目录") };
        let text = Request::Run { worker: 1, job, eager: Some(9) }.to_string();
        assert!(text.chars().all(|c| c.is_ascii_alphanumeric() || "+/=:".contains(c)), "{text}");
    }

    #[test]
    fn a_chunk_cannot_inflate_past_its_limit() {
        let chunk = |length| Reply::parse(&format!("c:1:0:0:{}", pack(&vec![0; length])));
        assert!(chunk(CHUNK_LIMIT).is_some());
        assert_eq!(chunk(CHUNK_LIMIT + 1), None);
    }

    #[test]
    fn a_remote_without_code_pages_gives_no_priors() {
        let pages = |message| Hello::parse(message).unwrap().code_pages;
        assert_eq!(pages("h:4641:"), None);
        assert_eq!(pages("h:4641:1252:437"), Some(CodePages { ansi: 1252, oem: 437 }));
    }
}
