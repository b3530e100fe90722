//! A stream that is read from an offset while it grows. Memory holds its end, and a file all of it.

use std::collections::VecDeque;

use super::spill::{SpillFile, Spills};

pub struct Spool {
    tail: VecDeque<u8>,
    /// The most that `tail` holds.
    kept: usize,
    length: u64,
    pub spill: Spill,
}

pub enum Spill {
    /// All of the stream is in memory. A file would have this name.
    NotYetNeeded(Spills, &'static str),
    Open(SpillFile),
    None,
}

impl Spool {
    pub fn new(kept: usize, spill: Spill) -> Self {
        Self { tail: VecDeque::new(), kept, length: 0, spill }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        let excess = (self.tail.len() + bytes.len()).saturating_sub(self.kept);
        if let Spill::NotYetNeeded(spills, name) = &self.spill
            && excess > 0
        {
            self.spill = spills.create(name).map_or(Spill::None, |mut file| {
                file.append(self.tail.make_contiguous());
                Spill::Open(file)
            });
        }
        if let Spill::Open(file) = &mut self.spill {
            file.append(bytes);
        }
        let from_tail = excess.min(self.tail.len());
        self.tail.drain(..from_tail);
        self.tail.extend(&bytes[excess - from_tail..]);
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    /// What memory holds from `offset` on, and where that starts: later, if bytes were dropped.
    pub fn read_from(&mut self, offset: u64) -> (&[u8], u64) {
        let wanted = usize::try_from(self.length.saturating_sub(offset)).unwrap_or(usize::MAX);
        let tail = self.tail.make_contiguous();
        let bytes = &tail[tail.len().saturating_sub(wanted)..];
        (bytes, self.length - bytes.len() as u64)
    }

    /// Ends the file, which may then be removed to make room.
    pub fn take_file(&mut self) -> Option<SpillFile> {
        match std::mem::replace(&mut self.spill, Spill::None) {
            Spill::Open(file) => Some(file),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::Limits;

    #[test]
    fn any_chunking_and_offset_reads_the_same_bytes() {
        let mut random = fastrand::Rng::with_seed(3);
        let spills = Spills::new(Limits::DEFAULT);
        for _ in 0..50 {
            let kept = random.usize(1..200);
            let mut spool = Spool::new(kept, Spill::NotYetNeeded(spills.clone(), "test"));
            let mut whole = Vec::new();
            for _ in 0..random.usize(..10) {
                let chunk: Vec<_> = (0..random.usize(..150)).map(|_| random.u8(..)).collect();
                spool.push(&chunk);
                whole.extend(chunk);
                let offset = random.usize(..=whole.len());
                let start = offset.max(whole.len().saturating_sub(kept));
                assert_eq!(spool.read_from(offset as u64), (&whole[start..], start as u64));
            }
            let file = spool.take_file().map(|file| std::fs::read(file.path()).unwrap());
            assert_eq!(file, (whole.len() > kept).then_some(whole));
        }
    }
}
