//! Ranks the readings of some bytes, and drops the hopeless ones early.

use crate::Encoding;
use crate::codec::{Read, Reader};
use crate::model::{Cost, Scorer, bits, each};

/// A reading that trails the best by this much is dropped.
const BEAM: Cost = bits(56);
/// What an undecodable byte costs on top of its U+FFFD.
const MALFORMED: Cost = bits(11);
/// What a byte that a cut parted from its character costs: more than most bytes of text do.
pub const ORPHAN: Cost = bits(8);

/// Some bytes as read in one encoding.
#[derive(Clone, Copy)]
pub struct Reading {
    pub encoding: Encoding,
    pub prior: Cost,
    pub scorer: Scorer,
    /// How many bytes are read.
    pub at: usize,
    /// Some of them were undecodable.
    pub is_lossy: bool,
}

impl Reading {
    pub fn new(encoding: Encoding, prior: Cost) -> Self {
        Self { encoding, prior, scorer: Scorer::new(encoding), at: 0, is_lossy: false }
    }

    pub fn total(&self) -> Cost {
        self.prior + self.scorer.cost()
    }

    /// Whether this is text, and not merely the least odd noise. `strictness` is taken off the allowance.
    pub fn is_sound(&self, strictness: Cost) -> bool {
        !self.is_lossy
            && self.scorer.excess() + strictness <= bits(8) + each(bits(1), self.at.min(12))
    }

    /// Reads on to `end`, or until the total passes `limit`. If `ends_cut`, the last character of
    /// `bytes` may be incomplete.
    pub fn advance(&mut self, bytes: &[u8], end: usize, limit: Cost, ends_cut: bool) {
        let reader = Reader::new(self.encoding);
        while self.at < end && self.total() <= limit {
            let (read, length) = reader.read(&bytes[self.at..]);
            self.at += length;
            match read {
                Read::Char(c) => self.scorer.push(c),
                Read::Unfinished if ends_cut => self.scorer.charge(ORPHAN / 2),
                _ => {
                    self.scorer.push(char::REPLACEMENT_CHARACTER);
                    self.scorer.charge(MALFORMED);
                    self.is_lossy = true;
                }
            }
        }
    }
}

/// The readings of `bytes` that come near the best, best first. Never empty if there are candidates.
///
/// Reading stops when only one is left, so a lone reading may not have reached the end.
pub fn rank(
    bytes: &[u8],
    candidates: impl IntoIterator<Item = (Encoding, Cost)>,
    ends_cut: bool,
) -> Vec<Reading> {
    let mut end = bytes.len().min(24);
    let mut best = Cost::MAX - BEAM;
    let mut readings = Vec::with_capacity(8);
    for (encoding, prior) in candidates {
        let mut reading = Reading::new(encoding, prior);
        reading.advance(bytes, end, best + BEAM, ends_cut);
        if reading.total() <= best + BEAM {
            best = best.min(reading.total());
            readings.push(reading);
        }
    }
    loop {
        readings.retain(|reading| reading.total() <= best + BEAM);
        readings.sort_by_key(Reading::total);
        if readings.len() <= 1 || end == bytes.len() {
            return readings;
        }
        end = bytes.len().min(end * 2);
        best = Cost::MAX - BEAM;
        for reading in &mut readings {
            reading.advance(bytes, end, best + BEAM, ends_cut);
            best = best.min(reading.total());
        }
    }
}

/// The parts of some lines that tell encodings apart: their bytes beyond ASCII, with a little
/// context. Colour codes and the middle of long ASCII stretches are left out.
#[derive(Default)]
pub struct Sample {
    pub bytes: Vec<u8>,
    /// The last character may be incomplete.
    pub ends_cut: bool,
}

impl Sample {
    const LIMIT: usize = 3072;
    /// Enough ASCII to finish one character and to give the next its case.
    const CONTEXT: usize = 3;

    pub fn is_full(&self) -> bool {
        self.bytes.len() >= Self::LIMIT
    }

    /// The only byte beyond ASCII, if there is just one.
    pub fn lone_byte(&self) -> Option<u8> {
        let mut high = self.bytes.iter().copied().filter(|byte| !byte.is_ascii());
        high.next().filter(|_| high.next().is_none())
    }

    /// Adds a line that has no line end. If `ends_cut`, it may have gone on.
    pub fn add(&mut self, mut line: &[u8], ends_cut: bool) {
        self.bytes.reserve(line.len().min(Self::LIMIT) + 1);
        while !line.is_empty() && !self.is_full() {
            let (ascii, rest) = line.split_at(encoding_rs::Encoding::ascii_valid_up_to(line));
            self.add_ascii(ascii);
            let room = Self::LIMIT.saturating_sub(self.bytes.len());
            let high = rest.iter().take(room).take_while(|byte| !byte.is_ascii()).count();
            self.bytes.extend_from_slice(&rest[..high]);
            line = &rest[high..];
        }
        self.ends_cut = ends_cut || !line.is_empty();
        if !self.ends_cut {
            self.bytes.push(b'\n');
        }
    }

    fn add_ascii(&mut self, ascii: &[u8]) {
        let head = &ascii[..ascii.len().min(Self::CONTEXT)];
        let colour = ascii.iter().rev().take(24).position(|&byte| byte == 0x1b).is_some_and(|back| {
            let code = &ascii[ascii.len() - back..];
            matches!(code, [b'[', numbers @ .., _] if !numbers.iter().any(u8::is_ascii_alphabetic))
        });
        let tail = &ascii[head.len().max(ascii.len().saturating_sub(Self::CONTEXT))..];
        self.bytes.extend_from_slice(head);
        self.bytes.extend_from_slice(if colour { b" " } else { tail });
    }

    pub fn rank(&self, candidates: impl IntoIterator<Item = (Encoding, Cost)>) -> Vec<Reading> {
        rank(&self.bytes, candidates, self.ends_cut)
    }
}
