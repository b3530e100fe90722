//! Which parts of a job's stream to ask for, and what they add up to.

use std::collections::VecDeque;
use std::ops::Range;

use crate::message::{CHUNK_LIMIT, FIRST_WANT};

/// How far asking runs ahead of reading.
const WINDOW: u64 = FIRST_WANT;
/// What is still fetched of each end when time has run out. A screenful holds all four.
const LAST_ASK: u64 = 700;
const LONGEST_LAST_ASK: u64 = 32 << 10;

#[derive(Debug, PartialEq)]
pub enum Piece {
    Bytes(Vec<u8>),
    /// So many bytes are no longer in the device's spool.
    Gap(u64),
}

/// What came of a stream: `omitted` bytes stood between `head` and `tail`.
#[derive(Debug, Default, PartialEq)]
pub struct Ends {
    pub head: Vec<u8>,
    pub tail: Vec<u8>,
    pub omitted: u64,
}

/// Reads one range of a stream, in order.
#[derive(Debug)]
struct Cursor {
    start: u64,
    /// These never pass one another.
    taken: u64,
    received: u64,
    asked: u64,
    end: u64,
    pieces: VecDeque<Piece>,
}

impl Cursor {
    fn new(Range { start, end }: Range<u64>) -> Self {
        Self { start, taken: start, received: start, asked: start, end, pieces: VecDeque::new() }
    }

    /// The part of `range` that continues what has been received.
    fn accept(&mut self, range: &Range<u64>) -> Option<Range<u64>> {
        let new = self.received..range.end.min(self.end);
        (range.start <= new.start && !new.is_empty()).then(|| {
            (self.received, self.asked) = (new.end, self.asked.max(new.end));
            new
        })
    }

    fn is_complete(&self) -> bool {
        self.received >= self.end
    }

    fn take_bytes(&mut self) -> Vec<u8> {
        let bytes = |piece| if let Piece::Bytes(bytes) = piece { Some(bytes) } else { None };
        self.pieces.drain(..).map_while(bytes).collect::<Vec<_>>().concat()
    }
}

#[derive(Debug)]
pub struct Output {
    head: Cursor,
    tail: Option<Cursor>,
    /// The most bytes to keep, half from each end. Without it, the reader takes all as it comes.
    cap: Option<u64>,
    /// Once the job has ended.
    size: Option<u64>,
    is_hurried: bool,
}

impl Output {
    pub fn new(cap: Option<u64>) -> Self {
        let head = Cursor::new(0..cap.map_or(u64::MAX, |cap| cap / 2));
        Self { head, tail: None, cap, size: None, is_hurried: false }
    }

    fn cursors(&mut self) -> impl Iterator<Item = &mut Cursor> {
        [&mut self.head].into_iter().chain(&mut self.tail)
    }

    pub fn on_data(&mut self, from: u64, bytes: &[u8]) {
        let index = |offset: u64| usize::try_from(offset - from).unwrap_or(bytes.len());
        for cursor in self.cursors() {
            if let Some(new) = cursor.accept(&(from..from + bytes.len() as u64)) {
                cursor
                    .pieces
                    .push_back(Piece::Bytes(bytes[index(new.start)..index(new.end)].into()));
            }
        }
    }

    pub fn on_gap(&mut self, range: &Range<u64>) {
        for cursor in self.cursors() {
            if let Some(new) = cursor.accept(range) {
                cursor.pieces.push_back(Piece::Gap(new.end - new.start));
            }
        }
    }

    pub fn on_end(&mut self, size: u64) {
        if self.size.is_none() {
            self.size = Some(size.max(self.head.received));
            self.plan();
        }
    }

    /// Settles for a little of each end.
    pub fn hurry(&mut self) {
        self.is_hurried = true;
        self.plan();
    }

    fn plan(&mut self) {
        // What came from past the old end was dropped, so it must be asked for again.
        self.head.asked = self.head.asked.min(self.head.end).max(self.head.received);
        let (received, size) = (self.head.received, self.size.unwrap_or(u64::MAX));
        let (head, tail) = match self.cap {
            None => (size, 0),
            // The tail costs a twentieth of the time that the head has had.
            Some(_) if self.is_hurried => {
                (received.max(LAST_ASK), (received / 20).clamp(LAST_ASK, LONGEST_LAST_ASK))
            }
            Some(cap) => (cap / 2, cap / 2),
        };
        if size <= head.saturating_add(tail) {
            (self.head.end, self.tail) = (size, None);
            return;
        }
        self.head.end = head;
        if self.size.is_some() && !self.tail.as_ref().is_some_and(Cursor::is_complete) {
            self.tail = Some(Cursor::new(size - tail..size));
        }
    }

    /// The next range to ask for, and whether it is of the tail.
    pub fn ask(&mut self) -> Option<(Range<u64>, bool)> {
        let is_kept = self.cap.is_some();
        self.cursors().find_map(|cursor| {
            let read = if is_kept { cursor.received } else { cursor.taken };
            let range = cursor.asked..cursor.end.min(read + WINDOW);
            let is_worth_it =
                range.end == cursor.end || range.end >= range.start + CHUNK_LIMIT as u64;
            (!range.is_empty() && is_worth_it).then(|| {
                cursor.asked = range.end;
                (range, cursor.start > 0)
            })
        })
    }

    /// The device has forgotten what was asked for, or a `Run` has asked for this much.
    pub fn set_asked(&mut self, asked: u64) {
        for cursor in self.cursors() {
            cursor.asked = cursor.received.max(asked);
        }
    }

    pub fn is_complete(&self) -> bool {
        self.size.is_some() && self.head.is_complete() && self.tail.iter().all(Cursor::is_complete)
    }

    /// Whether less came than the cap allows.
    pub fn is_cut_short(&self) -> bool {
        let tail = self.tail.iter().filter(|tail| tail.is_complete());
        let kept = self.head.received + tail.map(|tail| tail.end - tail.start).sum::<u64>();
        self.size.is_some_and(|size| kept < size.min(self.cap.unwrap_or(size)))
    }

    pub fn take(&mut self) -> Option<Piece> {
        let piece = self.head.pieces.pop_front()?;
        self.head.taken += match &piece {
            Piece::Bytes(bytes) => bytes.len() as u64,
            Piece::Gap(length) => *length,
        };
        Some(piece)
    }

    pub fn take_ends(&mut self) -> Ends {
        let is_whole = |tail: &&mut Cursor| {
            tail.is_complete() && tail.pieces.iter().all(|piece| matches!(piece, Piece::Bytes(_)))
        };
        let head = self.head.take_bytes();
        let tail = self.tail.as_mut().filter(is_whole).map(Cursor::take_bytes).unwrap_or_default();
        let kept = (head.len() + tail.len()) as u64;
        let omitted = self.size.map_or(0, |size| size.saturating_sub(kept));
        Ends { head, tail, omitted }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hurrying_at_any_point_leaves_the_true_ends() {
        const CAP: usize = 4 << 20;
        let mut random = fastrand::Rng::with_seed(1);
        let mut stream = vec![0; 2 * CAP];
        random.fill(&mut stream);
        for size in [0, 1, 1400, 1401, 70_000, CAP, CAP + 1, 2 * CAP] {
            for asks_in_time in [0, 1, 2, 3, usize::MAX] {
                let (stream, mut output) = (&stream[..size], Output::new(Some(CAP as u64)));
                let answer = |output: &mut Output| {
                    let (range, _) = output.ask()?;
                    let [from, to] =
                        [range.start, range.end].map(|at| usize::try_from(at).unwrap());
                    output.on_data(range.start, &stream[from..to]);
                    Some(())
                };
                output.on_end(size as u64);
                (0..asks_in_time).try_for_each(|_| answer(&mut output));
                if !output.is_complete() {
                    output.hurry();
                    while answer(&mut output).is_some() {}
                }
                assert!(output.is_complete());
                let is_cut_short = output.is_cut_short();
                let Ends { head, tail, omitted } = output.take_ends();
                assert!(stream.starts_with(&head) && stream.ends_with(&tail));
                assert_eq!((head.len() + tail.len()) as u64 + omitted, size as u64);
                assert!(omitted == 0 || head.len().min(tail.len()) >= 700);
                assert_eq!(is_cut_short, head.len() + tail.len() < size.min(CAP));
            }
        }
    }
}
