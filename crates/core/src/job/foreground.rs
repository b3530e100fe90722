//! A job that is waited for. The ends of each stream stay in memory, and all of a longer one goes
//! to a file, as text.

use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::capture::{Capture, Captured};
use super::feed::{EVENTS_AHEAD, Event};
use super::spill::{Saved, Spills};
use super::text_stream::TextStream;
use crate::process::Stream;
use winshell_text::DecodeOptions;

/// One stream of a job that has ended.
pub struct Gathered {
    pub ends: Captured,
    pub saving: Saving,
}

/// The file of a stream that is more than its ends, which may still be being written.
#[derive(Default)]
pub struct Saving(Option<JoinHandle<Option<Saved>>>);

struct Gatherer {
    stream: Stream,
    capture: Capture,
    overflow: Option<mpsc::Sender<Vec<u8>>>,
    saving: Saving,
}

/// Reads stdout and stderr until the source lets go.
pub async fn gather(
    mut events: mpsc::Receiver<Event>,
    spills: &Spills,
    options: DecodeOptions,
) -> [Gathered; 2] {
    let mut gatherers = Stream::BOTH.map(|stream| Gatherer {
        stream,
        capture: Capture::default(),
        overflow: None,
        saving: Saving::default(),
    });
    while let Some(event) = events.recv().await {
        if let Event::Output(stream, bytes) = event {
            gatherers[stream as usize].push(bytes, spills, options).await;
        }
    }
    gatherers.map(|Gatherer { capture, saving, .. }| Gathered { ends: capture.finish(), saving })
}

impl Gatherer {
    async fn push(&mut self, bytes: Vec<u8>, spills: &Spills, options: DecodeOptions) {
        if self.overflow.is_none() && !self.capture.has_room_for(bytes.len()) {
            let (sender, rest) = mpsc::channel(EVENTS_AHEAD);
            let (start, spills, name) = (self.capture.to_vec(), spills.clone(), self.stream.name());
            let save = move || save(start, rest, &spills, name, options);
            self.saving = Saving(Some(tokio::task::spawn_blocking(save)));
            self.overflow = Some(sender);
        }
        self.capture.push(&bytes);
        if let Some(overflow) = &self.overflow {
            // Refused once the file is full.
            let _ = overflow.send(bytes).await;
        }
    }
}

impl Saving {
    pub async fn finish(self) -> Option<Saved> {
        self.0?.await.ok()?
    }
}

fn save(
    start: Vec<u8>,
    mut rest: mpsc::Receiver<Vec<u8>>,
    spills: &Spills,
    name: &str,
    options: DecodeOptions,
) -> Option<Saved> {
    let mut file = spills.create(name)?;
    let mut text = TextStream::new(options);
    text.push_all(&start, |piece| file.append(piece.as_bytes()));
    drop(start);
    while file.is_whole()
        && let Some(bytes) = rest.blocking_recv()
    {
        file.append(text.push(&bytes, false).as_bytes());
    }
    file.append(text.push(&[], true).as_bytes());
    file.saved()
}
