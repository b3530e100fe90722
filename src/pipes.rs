//! A child's output on its way from Node's event loop, which must never wait, to a job, which may.

use std::sync::Arc;

use napi::bindgen_prelude::Uint8ArraySlice;
use napi_derive::napi;
use tokio::sync::{mpsc, watch};

use winshell_core::job::Event;
use winshell_core::process::Stream;

/// With this many chunks waiting, the shim pauses a stream until half have gone.
const BACKLOG: usize = 32;

#[napi]
#[derive(Clone)]
pub struct Pipes {
    /// `None` is the end, since Node holds its clone until a garbage collection.
    chunks: mpsc::UnboundedSender<Option<Event>>,
    waiting: Arc<watch::Sender<usize>>,
}

#[napi]
impl Pipes {
    /// Also gives the task that passes the chunks on, until `close`.
    pub(super) fn to(events: mpsc::Sender<Event>) -> (Self, impl Future<Output = ()>) {
        let (chunks, mut queue) = mpsc::unbounded_channel();
        let waiting = Arc::new(watch::Sender::new(0));
        let pipes = Self { chunks, waiting: waiting.clone() };
        let forwarding = async move {
            while let Some(Some(event)) = queue.recv().await {
                // A job that has failed reads no more.
                let _ = events.send(event).await;
                waiting.send_if_modified(|count| {
                    *count -= 1;
                    *count == BACKLOG / 2
                });
            }
        };
        (pipes, forwarding)
    }

    /// Tells whether there is room for more.
    #[napi(catch_unwind)]
    pub fn push(&self, is_stderr: bool, chunk: Uint8ArraySlice<'_>) -> bool {
        let stream = if is_stderr { Stream::Stderr } else { Stream::Stdout };
        self.waiting.send_if_modified(|count| {
            *count += 1;
            false
        });
        let is_open = self.chunks.send(Some(Event::Output(stream, chunk.to_vec()))).is_ok();
        !is_open || *self.waiting.borrow() < BACKLOG
    }

    #[napi]
    pub async fn room(&self) {
        let _ = self.waiting.subscribe().wait_for(|&count| count <= BACKLOG / 2).await;
    }

    pub(super) fn close(&self) {
        let _ = self.chunks.send(None);
    }
}
