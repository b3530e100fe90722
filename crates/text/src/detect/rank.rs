//! Ranks the readings of some bytes, and drops the hopeless ones early.

use crate::Encoding;
use crate::codec::{Read, Reader};
use crate::model::{Cost, Scorer, bits};
use crate::prices::Price;

/// A reading that trails the best by this much is dropped.
pub const BEAM: Cost = bits(48);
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
                    self.scorer.charge(Price::Malformed.cost());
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
