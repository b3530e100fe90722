//! One child process and its descendants, read as a series of events.

use std::io::{self, IsTerminal};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::time::{Instant, sleep_until};

use super::{Exit, Spec, Stream};

/// How long output is still read after a process has ended. A daemon that it started may hold
/// the pipes open for ever.
pub const DRAIN: Duration = Duration::from_secs(1);

/// A slow reader may come back after that to find the process's own output still in the pipes.
/// This many reads empty them, and each gets this long.
const LATE_READS: (u32, Duration) = (32, Duration::from_millis(50));

const CHUNK: usize = 64 * 1024;

pub enum Event {
    Output(Stream, Vec<u8>),
    /// The last event.
    Ended(Exit),
}

/// Dropping one that is still running kills its whole tree.
pub struct Child {
    tree: Box<dyn ChildWrapper>,
    /// Kept apart, since waiting for a child closes the stdin that it still holds.
    stdin: Option<ChildStdin>,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
    ended: Option<(ExitStatus, Instant)>,
    late_reads: u32,
}

impl Child {
    pub fn spawn(spec: &Spec, stdin: Stdio) -> io::Result<Self> {
        Self::start(spec, stdin, false)
    }

    /// With our own stdin. On Windows, only a process in the same console can read its keyboard.
    pub fn spawn_with_our_stdin(spec: &Spec) -> io::Result<Self> {
        // Node marks its own stdin close-on-exec, so a child needs a copy.
        #[cfg(unix)]
        let stdin = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned()?.into();
        #[cfg(not(unix))]
        let stdin = Stdio::inherit();
        Self::start(spec, stdin, io::stdin().is_terminal())
    }

    #[cfg_attr(unix, expect(unused_variables, reason = "only Windows has consoles"))]
    fn start(spec: &Spec, stdin: Stdio, shares_console: bool) -> io::Result<Self> {
        let (program, arguments) = spec.argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = CommandWrap::with_new(program, |command| {
            command.args(arguments).current_dir(&spec.cwd).env_clear().envs(spec.environment());
            command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        });
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessSession);
        // A hidden console of its own: no window flashes, and `chcp` can't touch the user's.
        #[cfg(windows)]
        if !shares_console {
            use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;
            command.wrap(process_wrap::tokio::CreationFlags(CREATE_NO_WINDOW));
        }
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let mut tree = command.spawn()?;
        Ok(Self {
            stdin: tree.stdin().take(),
            stdout: tree.stdout().take(),
            stderr: tree.stderr().take(),
            tree,
            ended: None,
            late_reads: 0,
        })
    }

    /// Reads both pipes at once, because a child blocks for ever on a full one.
    pub async fn next(&mut self) -> io::Result<Event> {
        loop {
            let (most_late_reads, patience) = LATE_READS;
            let drained = self.ended.map(|(_, at)| (at + DRAIN).max(Instant::now() + patience));
            if let Some((status, at)) = self.ended {
                self.late_reads += u32::from(at.elapsed() >= DRAIN);
                let is_read = self.stdout.is_none() && self.stderr.is_none();
                if is_read || self.late_reads > most_late_reads {
                    return Ok(Event::Ended(exit(status)));
                }
            }
            let (stream, bytes) = tokio::select! {
                bytes = read(&mut self.stdout) => (Stream::Stdout, bytes?),
                bytes = read(&mut self.stderr) => (Stream::Stderr, bytes?),
                // The wrapper's own `wait` would wait for every descendant.
                status = self.tree.inner_mut().wait(), if drained.is_none() => {
                    self.ended = Some((status?, Instant::now()));
                    continue;
                }
                () = sleep_until(drained.unwrap_or_else(Instant::now)), if drained.is_some() => {
                    (self.stdout, self.stderr) = (None, None);
                    continue;
                }
            };
            if !bytes.is_empty() {
                return Ok(Event::Output(stream, bytes));
            }
        }
    }

    pub async fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let stdin = self.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        stdin.write_all(bytes).await?;
        stdin.flush().await
    }

    /// Kills the process and its descendants. `next` still yields what they wrote.
    pub fn kill(&mut self) {
        // This fails only when nothing is left to kill.
        let _ = self.tree.start_kill();
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if self.ended.is_none() {
            self.kill();
        }
    }
}

/// The next chunk. At its end a pipe gives one empty chunk, is closed, and is never ready again.
async fn read(pipe: &mut Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let Some(open) = pipe else { return std::future::pending().await };
    let mut bytes = Vec::with_capacity(CHUNK);
    if open.read_buf(&mut bytes).await? == 0 {
        *pipe = None;
    }
    Ok(bytes)
}

fn exit(status: ExitStatus) -> Exit {
    #[cfg(unix)]
    let signal = std::os::unix::process::ExitStatusExt::signal(&status).map(|n| n.to_string());
    #[cfg(not(unix))]
    let signal = None;
    Exit { code: status.code().map(i64::from), signal }
}
