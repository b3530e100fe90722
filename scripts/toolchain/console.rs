//! `console.exe REPORT PROGRAM ARGUMENT…` starts a program under Wine as a Windows terminal would,
//! and writes its exit code to the file REPORT.
//!
//! Wine gives a program no console, without which PowerShell does nothing and `chcp` fails, and it
//! hands over Unix pipes, which Node can't open. This supplies a hidden console and Windows pipes.

use std::io::{self, Read, Write};
use std::os::windows::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

const CREATE_NO_WINDOW: u32 = 0x0800_0000;

fn main() -> io::Result<()> {
    let mut argv = env::args_os().skip(1);
    let report = argv.next().expect("a file for the exit code");
    let mut child = Command::new(argv.next().expect("a program to start"))
        .args(argv)
        .creation_flags(CREATE_NO_WINDOW)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    relay(io::stdin(), child.stdin.take().expect("piped"));
    let outputs = [
        relay(child.stdout.take().expect("piped"), io::stdout()),
        relay(child.stderr.take().expect("piped"), io::stderr()),
    ];
    let status = child.wait()?;

    // A process that was left behind may hold the pipes open for ever.
    let deadline = Instant::now() + Duration::from_secs(2);
    while !outputs.iter().all(thread::JoinHandle::is_finished) && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(5));
    }
    // Unix keeps one byte of an exit code, which must not turn a failure into 0.
    let code = status.code().and_then(|code| u8::try_from(code).ok());
    fs::write(report, code.unwrap_or(u8::MAX).to_string())
}

fn relay(
    mut from: impl Read + Send + 'static,
    mut to: impl Write + Send + 'static,
) -> thread::JoinHandle<io::Result<()>> {
    thread::spawn(move || {
        let mut buffer = [0; 8192];
        loop {
            match from.read(&mut buffer)? {
                0 => return Ok(()),
                length => to.write_all(&buffer[..length])?,
            }
            to.flush()?;
        }
    })
}
