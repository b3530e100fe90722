//! Legacy pages to UTF-16, without a branch for each character.

use super::page::{NONE, Page};

pub const BLOCK: usize = 64;

impl Page {
    /// Appends the units of as many leading bytes as the table alone can read, and gives their
    /// count. It may stop up to a block short of what it cannot read, and of the end.
    pub(super) fn read_most(&self, bytes: &[u8], units: &mut Vec<u16>) -> usize {
        match self.pairs() {
            Some(pairs) => read_pairs(pairs, bytes, units),
            None => self.read_singles(bytes, units),
        }
    }

    fn read_singles(&self, bytes: &[u8], units: &mut Vec<u16>) -> usize {
        let mut at = 0;
        for block in bytes.chunks(BLOCK) {
            let start = units.len();
            units.extend(block.iter().map(|&byte| self.singles()[usize::from(byte)]));
            if units[start..].contains(&NONE) {
                units.truncate(start);
                break;
            }
            at += block.len();
        }
        at
    }
}

fn read_pairs(pairs: &[u16; 0x8000], bytes: &[u8], units: &mut Vec<u16>) -> usize {
    let mut at = 0;
    while let Some(block) = bytes[at..].first_chunk::<{ BLOCK + 1 }>() {
        let high = high_bytes(block);
        if high == 0 {
            units.extend(block[..BLOCK].iter().map(|&byte| u16::from(byte)));
            at += BLOCK;
            continue;
        }
        let all_starts = !trail_bytes(high);
        let (mut read, mut starts) = ([0; BLOCK], all_starts);
        let count = starts.count_ones() as usize;
        for unit in &mut read[..count] {
            let start = starts.trailing_zeros() as usize % BLOCK;
            starts &= starts.wrapping_sub(1);
            let pair = u16::from_be_bytes([block[start], block[start + 1]]);
            let (as_ascii, as_pair) = (pair >> 8, pairs[usize::from(pair) % 0x8000]);
            *unit = std::hint::select_unpredictable(pair < 0x8000, as_ascii, as_pair);
        }
        if read.contains(&NONE) {
            break;
        }
        units.extend_from_slice(&read[..count]);
        at += BLOCK + usize::from((high & all_starts) >> 63 == 1);
    }
    at
}

/// A bit for each byte of a block, set if it is beyond ASCII.
#[inline]
pub fn high_bytes<const LENGTH: usize>(block: &[u8; LENGTH]) -> u64 {
    let gather = |eight: &[u8; 8]| {
        (u64::from_le_bytes(*eight) & 0x8080_8080_8080_8080).wrapping_mul(0x0002_0408_1020_4081)
            >> 56
    };
    block[..BLOCK].as_chunks().0.iter().rev().fold(0, |mask, eight| mask << 8 | gather(eight))
}

/// The bytes that end a pair: every second one from the start of a run of high bytes. An addition
/// carries through the runs that start at an odd place, which flips the pattern there.
fn trail_bytes(high: u64) -> u64 {
    const EVEN: u64 = 0x5555_5555_5555_5555;
    let after_high = high << 1;
    let odd_starts = high & !after_high & !EVEN;
    (EVEN ^ (odd_starts.wrapping_add(high) << 1)) & after_high
}
