//! What the command line has in place of dsh: no sandbox, nobody to ask, our own process runner.

use std::io::{self, IsTerminal};
use std::process::Stdio;
use std::sync::OnceLock;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use secrecy::SecretString;

use super::run::Attachment;
use crate::job::{self, Feed};
use crate::local::sandbox::{Confinement, Mode};
use crate::process::{Child, Event, Exit, Spec};
use crate::tools::host::{Approval, Host};
use crate::tools::jobs::Reader;
use crate::tools::{Error, Result};

#[derive(Default)]
pub struct Standalone {
    /// Drawn on stderr, if that is a terminal.
    bar: OnceLock<ProgressBar>,
    attachment: Option<Attachment>,
}

impl Standalone {
    pub fn attached(attachment: Attachment) -> Self {
        Self { attachment: Some(attachment), ..Self::default() }
    }
}

impl Host for Standalone {
    fn approve(&self, _english: String, _chinese: String) -> BoxFuture<'_, Result<Approval>> {
        ready(Ok(Approval::Unavailable)).boxed()
    }

    fn confine(
        &self,
        _argv: Vec<String>,
        _mode: Mode,
    ) -> BoxFuture<'_, Result<Option<Confinement>>> {
        ready(Ok(None)).boxed()
    }

    /// The command line gives no input but its own stdin.
    fn run(&self, spec: Spec, _has_input: bool, feed: Feed) -> BoxFuture<'static, Result<Exit>> {
        match self.attachment.clone() {
            Some(attachment) => attachment.run(spec, feed).boxed(),
            None => {
                async move { follow(Child::spawn(&spec, Stdio::null()), &spec, feed).await }.boxed()
            }
        }
    }

    fn start_job(&self, _job: Reader) -> BoxFuture<'_, Result<Option<String>>> {
        ready(Ok(None)).boxed()
    }

    fn shares_console(&self) -> bool {
        self.attachment.is_some() && io::stdin().is_terminal()
    }

    fn gives_own_stdin(&self) -> bool {
        self.attachment.is_some()
    }

    fn credential(&self, name: String) -> BoxFuture<'_, Result<Option<SecretString>>> {
        ready(Ok(std::env::var(name).ok().map(SecretString::from))).boxed()
    }

    fn progress(&self, done: u64, total: u64) {
        const LAYOUT: &str = "{wide_bar} {bytes}/{total_bytes} {bytes_per_sec}, {eta} left";
        let bar = self.bar.get_or_init(|| {
            let style = ProgressStyle::with_template(LAYOUT).expect("valid");
            ProgressBar::new(total).with_style(style).with_finish(ProgressFinish::AndClear)
        });
        bar.set_length(total);
        bar.set_position(done);
    }
}

/// Feeds a child's output to a job, until the child ends.
pub async fn follow(child: io::Result<Child>, spec: &Spec, feed: Feed) -> Result<Exit> {
    let failed = |error| Error::Host(format!("cannot run {}: {error}", spec.argv[0]));
    let (mut child, mut killed) = (child.map_err(failed)?, false);
    let mut unsent = None;
    loop {
        tokio::select! {
            event = child.next(), if unsent.is_none() => match event.map_err(failed)? {
                Event::Output(stream, bytes) => unsent = Some(job::Event::Output(stream, bytes)),
                Event::Ended(exit) => return Ok(exit),
            },
            room = feed.events.reserve(), if unsent.is_some() => {
                if let (Ok(room), Some(event)) = (room, unsent.take()) {
                    room.send(event);
                }
            }
            () = feed.stop.cancelled(), if !killed => {
                child.kill();
                killed = true;
            }
        }
    }
}
