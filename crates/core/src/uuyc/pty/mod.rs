//! A program under a pseudo-terminal. Its calls block, so each has a thread.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod program;

use std::error::Error;
use std::io::{Read, Write};
use std::sync::mpsc::{self as blocking, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use tokio::sync::mpsc;

use self::program::Program;
use crate::process::Spec;

const EXIT_POLL: Duration = Duration::from_millis(25);
/// The output pipe can outlive the program, so its end is awaited only this long.
const DRAIN: Duration = Duration::from_millis(300);

pub enum Event {
    Output(Vec<u8>),
    /// With its exit code, or the reason why it never started.
    Ended(Result<Option<i64>, String>),
}

/// Dropping it kills the program.
pub struct Pty {
    events: mpsc::Receiver<Event>,
    input: blocking::Sender<Vec<u8>>,
    keep_alive: Option<blocking::Sender<()>>,
}

impl Pty {
    pub fn spawn(spec: Spec) -> Self {
        let (report, events) = mpsc::channel(64);
        let (input, typed) = blocking::channel();
        let (keep_alive, wanted) = blocking::channel();
        thread::spawn(move || {
            let ended = run(&spec, typed, report.clone(), &wanted);
            let _ = report.blocking_send(Event::Ended(ended.map_err(|error| error.to_string())));
        });
        Self { events, input, keep_alive: Some(keep_alive) }
    }

    pub async fn next(&mut self) -> Event {
        self.events.recv().await.unwrap_or(Event::Ended(Ok(None)))
    }

    /// If the program has gone, `next` tells.
    pub fn write(&self, text: &str) {
        let _ = self.input.send(text.into());
    }

    /// `next` tells when it is done.
    pub fn kill(&mut self) {
        self.keep_alive = None;
    }
}

/// Runs the program until it exits or is no longer `wanted`, and returns its exit code.
fn run(
    spec: &Spec,
    typed: blocking::Receiver<Vec<u8>>,
    report: mpsc::Sender<Event>,
    wanted: &blocking::Receiver<()>,
) -> Result<Option<i64>, Box<dyn Error>> {
    let (mut program, mut reader, mut writer) = Program::start(spec)?;
    let (is_reading, reading) = blocking::channel::<()>();
    thread::spawn(move || {
        let (_is_reading, mut buffer) = (is_reading, vec![0; 16 << 10]);
        // Reads on when nobody listens: closing a ConPTY waits for its output to be taken.
        while let Ok(length @ 1..) = reader.read(&mut buffer) {
            let _ = report.blocking_send(Event::Output(buffer[..length].into()));
        }
    });
    let (_is_running, running) = blocking::channel::<()>();
    thread::spawn(move || {
        let _ = typed.iter().try_for_each(|bytes| writer.write_all(&bytes));
        // On Unix, dropping the writer types a line end, which a live CLI would pass on.
        let _ = running.recv();
    });

    while program.is_running() {
        if wanted.recv_timeout(EXIT_POLL) == Err(RecvTimeoutError::Disconnected) {
            program.kill();
            break;
        }
    }
    let code = program.close();
    let _ = reading.recv_timeout(DRAIN);
    Ok(code)
}
