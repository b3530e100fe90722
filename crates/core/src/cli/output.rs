//! The command line's stdout and stderr. Rust writes Unicode to a Windows console by itself.

use std::io::{self, ErrorKind, Write};
use std::time::Duration;

use crate::process::Stream;
use crate::tools::{Error, Result};

pub fn print(bytes: &[u8]) -> Result<()> {
    write(Stream::Stdout, bytes)
}

/// One line on stderr. If that fails, there is nowhere left to say so.
pub fn note(line: &str) {
    let _ = write(Stream::Stderr, format!("{}\n", line.trim_end_matches('\n')).as_bytes());
}

pub fn write(stream: Stream, bytes: &[u8]) -> Result<()> {
    let written = match stream {
        Stream::Stdout => write_now(&mut io::stdout().lock(), bytes),
        Stream::Stderr => write_now(&mut io::stderr().lock(), bytes),
    };
    written.map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => Error::ReaderGone,
        _ => Error::Refused(format!("cannot write to {}: {error}", stream.name())),
    })
}

fn write_now(out: &mut impl Write, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match patiently(|| out.write(bytes))? {
            0 => return Err(ErrorKind::WriteZero.into()),
            length => bytes = &bytes[length..],
        }
    }
    patiently(|| out.flush())
}

/// Any Node process that shares a pipe with us, as npm does, may have made it non-blocking.
pub fn patiently<T>(mut step: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match step() {
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
            {
                std::thread::sleep(Duration::from_millis(1));
            }
            result => return result,
        }
    }
}
