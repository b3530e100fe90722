//! What the command line has in place of dsh: no sandbox, nobody to ask, our own process runner.

use std::process::Stdio;
use std::sync::OnceLock;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use secrecy::SecretString;
use tokio_util::sync::CancellationToken;

use crate::job::Capture;
use crate::local::sandbox::{Confinement, Mode};
use crate::process::{Child, Event, Spec, Stream};
use crate::tools::host::{Approval, Host, Ran};
use crate::tools::{Error, Result};

#[derive(Default)]
pub struct Standalone {
    /// Drawn on stderr, if that is a terminal.
    bar: OnceLock<ProgressBar>,
}

impl Host for Standalone {
    fn approve(&self, _reason: String) -> BoxFuture<'_, Result<Approval>> {
        ready(Ok(Approval::Unavailable)).boxed()
    }

    fn confine(
        &self,
        _argv: Vec<String>,
        _mode: Mode,
    ) -> BoxFuture<'_, Result<Option<Confinement>>> {
        ready(Ok(None)).boxed()
    }

    fn run(&self, spec: Spec, stop: CancellationToken) -> BoxFuture<'_, Result<Ran>> {
        async move {
            let failed = |error| Error::Host(format!("cannot run {}: {error}", spec.argv[0]));
            run(&spec, &stop).await.map_err(failed)
        }
        .boxed()
    }

    fn shares_console(&self) -> bool {
        false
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

async fn run(spec: &Spec, stop: &CancellationToken) -> std::io::Result<Ran> {
    let mut child = Child::spawn(spec, Stdio::null())?;
    let (mut stdout, mut stderr, mut killed) = (Capture::default(), Capture::default(), false);
    loop {
        tokio::select! {
            event = child.next() => match event? {
                Event::Output(Stream::Stdout, bytes) => stdout.push(&bytes),
                Event::Output(Stream::Stderr, bytes) => stderr.push(&bytes),
                Event::Ended(exit) => return Ok(Ran { exit, stdout: stdout.finish(), stderr: stderr.finish() }),
            },
            () = stop.cancelled(), if !killed => {
                child.kill();
                killed = true;
            }
        }
    }
}
