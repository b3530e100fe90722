//! Which parts of a finished job's output to ask for, and what they add up to. A stream is fetched
//! from both ends, so that whenever time runs out there is a head and a tail.

use std::collections::VecDeque;
use std::ops::Range;

use super::message::Size;
use crate::job::{Captured, STREAM_CAP};

const HALF: usize = STREAM_CAP / 2;
/// Unasked, the helper sends this much of each end of a long stream, so that even a link that has
/// just slowed down brings both. More of the start follows in chunks.
const EAGER_END: usize = 1024;
const EAGER_CHUNK: usize = 16 << 10;

#[derive(Debug)]
pub struct Fetch {
    size: Size,
    /// The head may grow up to the start of this, and the tail down to its end.
    over_cap: Option<Range<usize>>,
    unasked: Range<usize>,
    /// In the order in which they will come, and whether each belongs to the tail.
    awaited: VecDeque<(Range<usize>, bool)>,
    head: Vec<u8>,
    /// Last chunk first.
    tail: Vec<Vec<u8>>,
}

impl Fetch {
    pub fn new(size: Size, eager: usize) -> Self {
        let kept = size.kept;
        let (unasked, ends, from) = if kept > eager + EAGER_END {
            let tail = kept - EAGER_END;
            (eager..tail, vec![(tail..kept, true), (0..EAGER_END, false)], EAGER_END)
        } else {
            (kept..kept, Vec::new(), 0)
        };
        let head = (from..unasked.start).step_by(EAGER_CHUNK);
        let head = head.map(|from| (from..unasked.start.min(from + EAGER_CHUNK), false));
        Self {
            size,
            over_cap: (kept > STREAM_CAP).then(|| HALF..kept - HALF),
            awaited: ends.into_iter().chain(head).collect(),
            unasked,
            head: Vec::new(),
            tail: Vec::new(),
        }
    }

    /// Has the rest asked for from the start on, for a reader that takes the head as it grows.
    pub fn in_order(size: Size, eager: usize) -> Self {
        let fetch = Self::new(size, eager);
        Self { over_cap: Some(fetch.unasked.end..fetch.unasked.end), ..fetch }
    }

    /// The next range to ask for, of at most `length` bytes.
    pub fn ask(&mut self, length: usize) -> Option<Range<usize>> {
        let Range { start, end } = self.unasked;
        let bounds = self.over_cap.clone().unwrap_or(Range { start: end, end: start });
        let (head, tail) = (
            start..bounds.start.min(start + length),
            bounds.end.max(end.saturating_sub(length))..end,
        );
        let is_tail = head.is_empty() || !tail.is_empty() && self.size.kept - end < start;
        let range = Some(if is_tail { tail } else { head }).filter(|range| !range.is_empty())?;
        self.unasked = if is_tail { start..range.start } else { range.end..end };
        self.awaited.push_back((range.clone(), is_tail));
        Some(range)
    }

    /// False if this is not the chunk that is due.
    pub fn receive(&mut self, from: usize, bytes: Vec<u8>) -> bool {
        match self.awaited.pop_front_if(|(range, _)| *range == (from..from + bytes.len())) {
            Some((_, true)) => self.tail.push(bytes),
            Some((_, false)) => self.head.extend(bytes),
            None => return false,
        }
        true
    }

    pub fn awaited(&self) -> usize {
        self.awaited.len()
    }

    pub fn head(&self) -> &[u8] {
        &self.head
    }

    pub fn received(&self) -> usize {
        self.head.len() + self.tail.iter().map(Vec::len).sum::<usize>()
    }

    pub fn is_complete(&self) -> bool {
        self.received() == self.size.kept.min(STREAM_CAP)
    }

    pub fn finish(self) -> Captured {
        let omitted = self.size.dropped.saturating_add((self.size.kept - self.received()) as u64);
        Captured { head: self.head, tail: self.tail.into_iter().rev().flatten().collect(), omitted }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stopping_at_any_point_leaves_the_true_ends() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut stream = vec![0; 3 * HALF];
        random.fill(&mut stream);
        for kept in [0, 1, 2048, 3072, 3073, 70_000, STREAM_CAP, STREAM_CAP + 1, 3 * HALF] {
            for chunks in [0, 1, 2, 5, usize::MAX] {
                let (stream, mut fetch) =
                    (&stream[..kept], Fetch::new(Size { kept, dropped: 0 }, 2048));
                for _ in 0..chunks {
                    fetch.ask(random.usize(1..=kept / 8 + 1));
                    let Some((range, _)) = fetch.awaited.front().cloned() else { break };
                    assert!(fetch.receive(range.start, stream[range].into()));
                }
                assert!(fetch.is_complete() || chunks < usize::MAX);
                let Captured { head, tail, omitted } = fetch.finish();
                assert!(stream.starts_with(&head) && stream.ends_with(&tail));
                assert_eq!((head.len() + tail.len()) as u64 + omitted, kept as u64);
                assert!(omitted == 0 || kept <= STREAM_CAP || head.len().max(tail.len()) <= HALF);
            }
        }
    }
}
