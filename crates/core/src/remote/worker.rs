//! A child shell of the helper, and the life of one job in it. A job is sent once, never again.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use super::connection::Connection;
use super::fetch::Fetch;
use super::message::{CHUNK_LIMIT, Finished, Job, Reply, Request, Script, Verdict, WorkerId};
use super::script::Stored;
use super::{Command, Ending, Error, Outcome, cmd};
use crate::job::Captured;
use crate::uuyc::{Cause, Failure, Shell};
use winshell_link::Ticket;

/// Output that comes with a job's end, saving a round trip.
const EAGER: std::ops::RangeInclusive<usize> = 2 << 10..=64 << 10;
/// Bytes of a command. Typing this much takes minutes, during which no timeout runs.
const COMMAND_LIMIT: usize = 1 << 20;
/// Chunks asked for at a time.
const PIPELINE: usize = 4;

/// Dropping it ends the shell, and any job that it is running.
#[derive(Debug)]
pub struct Worker {
    pub connection: Arc<Connection>,
    id: WorkerId,
    replies: mpsc::UnboundedReceiver<Reply>,
    /// Requests that may not have been typed yet.
    queued: Vec<Ticket>,
    pub has_run: bool,
    /// Its shell has ended, or is in no known state.
    pub is_spent: bool,
}

/// A job that has ended, with its output still on the device.
pub struct Done {
    pub finished: Finished,
    pub eager: usize,
    /// Of the job, counted from its delivery.
    pub deadline: Instant,
}

/// Why a job has no `Done`.
pub enum Unfinished {
    /// It never ran.
    NotRun(Error),
    /// It was stopped, but the device has not confirmed that.
    Unconfirmed,
    /// The link ended, and it may have run.
    Lost(Failure),
}

impl Worker {
    pub fn new(connection: &Arc<Connection>) -> Self {
        let (id, replies) = connection.add_worker();
        let connection = connection.clone();
        Self { connection, id, replies, queued: Vec::new(), has_run: false, is_spent: false }
    }

    /// Runs a user's command. `keeps_state` is for sessions.
    pub async fn command(
        &mut self,
        command: Command<'_>,
        keeps_state: bool,
        cancel: &CancellationToken,
    ) -> Result<Outcome, Error> {
        if command.text.len() > COMMAND_LIMIT {
            let expected =
                "invalid command: expected at most 1 MiB. Upload it as a file, and run that.";
            return Err(Error::InvalidCommand(expected.into()));
        }
        let code_pages = self.connection.hello().and_then(|hello| hello.code_pages);
        let argument;
        let script = match command.shell {
            Shell::PowerShell => Script::PowerShell(command.text),
            Shell::Cmd => {
                argument = cmd::argument(command.text, keeps_state, code_pages)?;
                Script::Stored(Stored::Cmd, &argument)
            }
        };
        let was_used = self.has_run;
        let done =
            self.run(Job { script, directory: command.workdir }, command.timeout, cancel).await;
        let mut outcome = Outcome {
            ending: Ending::TimedOut,
            stdout: Captured::default(),
            stderr: Captured::default(),
            cut_short: false,
            state_lost: keeps_state && self.is_spent,
            code_pages,
        };
        let Done { finished, eager, deadline } = match done {
            Err(Unfinished::NotRun(error)) => return Err(error),
            _ if cancel.is_cancelled() => return Err(Error::Cancelled),
            Err(Unfinished::Unconfirmed) => return Ok(Outcome { cut_short: true, ..outcome }),
            Err(Unfinished::Lost(why)) => {
                return Ok(Outcome { ending: Ending::Unknown(why), ..outcome });
            }
            Ok(done) => done,
        };

        let mut streams = finished.sizes.map(|size| Fetch::new(size, eager));
        let deadline = deadline.max(Instant::now() + self.connection.grace());
        let fetching = timeout_at(deadline, self.fetch(&mut streams, |_| {}));
        let fetched = cancel.run_until_cancelled(fetching).await.ok_or(Error::Cancelled)?;
        outcome.cut_short = !streams.iter().all(Fetch::is_complete);
        [outcome.stdout, outcome.stderr] = streams.map(Fetch::finish);
        outcome.ending = match (finished.verdict, fetched) {
            (Verdict::NoDirectory, _) => {
                return Err(Error::NoDirectory(command.workdir.unwrap_or_default().into()));
            }
            (Verdict::WorkerGone, _) if was_used => return Err(Error::StateLost),
            (Verdict::WorkerGone, _) => {
                return Err(Error::WorkerFailed(
                    String::from_utf8_lossy(&outcome.stderr.head).into(),
                ));
            }
            (Verdict::Stopped, _) => Ending::TimedOut,
            (Verdict::Exited(_), Ok(Err(why))) => Ending::Unknown(why),
            (Verdict::Exited(code), _) => Ending::Exited(code),
        };
        Ok(outcome)
    }

    /// Runs a job to its end, or stops it after `limit` or at `cancel`.
    pub async fn run(
        &mut self,
        job: Job<'_>,
        limit: Duration,
        cancel: &CancellationToken,
    ) -> Result<Done, Unfinished> {
        let connection = self.connection.clone();
        let in_time = match job.script {
            // Its first bytes must not wait behind later ones: they are what a retry resumes from.
            Script::Stored(Stored::Download, _) => Duration::ZERO,
            _ => (limit / 4).min(Duration::from_secs(2)),
        };
        let eager = connection.capacity(in_time).clamp(*EAGER.start(), *EAGER.end());
        let ticket = self.send(job, Some(eager)).0;
        let delivered = cancel.run_until_cancelled(connection.delivered(ticket)).await;
        if delivered != Some(true) && connection.withdraw(ticket) {
            let error = delivered.map_or(Error::Cancelled, |_| connection.ending());
            return Err(Unfinished::NotRun(error));
        }
        (self.has_run, self.is_spent) = (true, true);
        self.queued.clear();

        let deadline = Instant::now() + limit.min(Duration::from_hours(24 * 365));
        let mut reply = cancel.run_until_cancelled(timeout_at(deadline, self.finished())).await;
        // A job that blocks its shell outlasts a stop.
        for request in [Request::Stop(self.id), Request::Kill(self.id)] {
            if matches!(reply, Some(Ok(_))) {
                break;
            }
            connection.delivered(connection.send(&request).0).await;
            reply = Some(timeout(connection.grace(), self.finished()).await);
            if let Some(Ok(Some(finished))) = &mut reply
                && matches!(request, Request::Kill(_))
                && finished.worker_ended
            {
                finished.verdict = Verdict::Stopped;
            }
        }
        match reply {
            Some(Ok(Some(finished))) => {
                self.is_spent = finished.worker_ended;
                let is_windows = connection.hello().is_some_and(|hello| hello.code_pages.is_some());
                if finished.verdict == Verdict::Stopped && is_windows && !self.is_spent {
                    let job = Job { script: Script::Stored(Stored::Sweep, &[]), directory: None };
                    connection.send(&Request::Run { worker: self.id, job, eager: None });
                }
                Ok(Done { finished, eager, deadline })
            }
            Some(Ok(None)) => Err(Unfinished::Lost(connection.failure())),
            _ => Err(Unfinished::Unconfirmed),
        }
    }

    /// Queues a job. Returns its ticket and its length on the wire.
    pub fn send(&mut self, job: Job, eager: Option<usize>) -> (Ticket, usize) {
        let sent = self.connection.send(&Request::Run { worker: self.id, job, eager });
        self.queued.push(sent.0);
        sent
    }

    /// None if the link ends first. Chunks that an earlier job had no time for are passed over.
    async fn finished(&mut self) -> Option<Finished> {
        loop {
            if let Reply::Finished(finished) = self.replies.recv().await? {
                return Some(finished);
            }
        }
    }

    /// Fetches the last job's stdout and stderr, calling `on_chunk` as stdout grows.
    pub async fn fetch(
        &mut self,
        streams: &mut [Fetch; 2],
        mut on_chunk: impl FnMut(&Fetch),
    ) -> Result<(), Failure> {
        let round_trip = self.connection.round_trip() + Duration::from_millis(200);
        let mut length = self.connection.capacity(2 * round_trip).clamp(4 << 10, 32 << 10);
        let mut asked_at = VecDeque::from(vec![None; streams.iter().map(Fetch::awaited).sum()]);
        loop {
            while asked_at.iter().flatten().count() < PIPELINE {
                // The shorter stream first: it is often the one that says what went wrong.
                let first = usize::from(streams[1].received() <= streams[0].received());
                let ask = |stream: usize| Some((stream, streams[stream].ask(length)?));
                let Some((stream, range)) = [first, 1 - first].into_iter().find_map(ask) else {
                    break;
                };
                let (worker, from, length) = (self.id, range.start, range.len());
                self.connection.send(&Request::Get { worker, stream, from, length });
                asked_at.push_back(Some(Instant::now()));
            }
            let Some(asked_at) = asked_at.pop_front() else { return Ok(()) };
            let is_due = match self.replies.recv().await {
                Some(Reply::Chunk { stream, from, bytes }) => streams[stream].receive(from, bytes),
                Some(Reply::Finished(_)) => false,
                None => return Err(self.connection.failure()),
            };
            if !is_due {
                return Err(Cause::LinkLost.saying("the helper answered out of turn"));
            }
            on_chunk(&streams[0]);
            // Chunks that are too small leave the wire idle; too large, they hold up other calls.
            match asked_at.map(|at| at.elapsed()) {
                Some(took) if took < 3 * round_trip => length = (length * 3 / 2).min(CHUNK_LIMIT),
                Some(took) if took > 6 * round_trip => length = (length * 2 / 3).max(4 << 10),
                _ => {}
            }
        }
    }

    /// Ends the shell, and waits a moment for the device to hear of it.
    pub async fn end(self) {
        let connection = self.connection.clone();
        let ticket = connection.send(&Request::End(self.id)).0;
        drop(self);
        let _ = timeout(connection.grace(), connection.delivered(ticket)).await;
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Last first, so that what does arrive has no hole in it.
        for &ticket in self.queued.iter().rev() {
            self.connection.withdraw(ticket);
        }
        if self.connection.state().routes.remove(&self.id).is_some() {
            self.connection.send(&Request::End(self.id));
        }
    }
}
