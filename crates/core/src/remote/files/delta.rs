//! How to build a new file from an old one that is on the device.
//!
//! Digests of blocks find, in one round trip, all that stands where it stood, counted from either
//! end. Where much is left between those, the old bytes are fetched and compared in earnest.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

use super::{SHORT_DIGEST, digest};

/// Typing the step for a shorter run would cost more than typing the run.
const SHORTEST_RUN: usize = 24;
/// After this the comparison settles for a coarser answer.
const COMPARING_TIME: Duration = Duration::from_secs(3);

/// Bytes that both files have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub old: usize,
    pub new: usize,
    pub length: usize,
}

/// A stretch of the new file that no run covers, and what the old file has in its place.
#[derive(Clone, Debug)]
pub struct Gap {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    /// A range of the old file.
    Copy(Range<usize>),
    /// A range of the new file.
    Type(Range<usize>),
}

/// Balances the digests that are fetched against the block that is typed for a small change.
pub fn block_size(file_size: usize) -> usize {
    (file_size.isqrt() * 3 / 2).max(256)
}

/// `digests` has two for each block of the old file: from its start, and from its end.
pub fn runs_from_blocks(new: &[u8], old_size: usize, digests: &str) -> Vec<Run> {
    let length = block_size(new.len());
    let pairs =
        digests.as_bytes().chunks_exact(2 * SHORT_DIGEST).take(new.len().min(old_size) / length);
    let mut runs = Vec::new();
    for (index, pair) in pairs.enumerate() {
        let (start, end) = (index * length, (index + 1) * length);
        let from_start = Run { old: start, new: start, length };
        let from_end = Run { old: old_size - end, new: new.len() - end, length };
        for (run, expected) in [from_start, from_end].into_iter().zip(pair.chunks(SHORT_DIGEST)) {
            if digest(&new[run.new..][..length], SHORT_DIGEST).as_bytes() == expected {
                runs.push(run);
            }
        }
    }
    in_order(runs)
}

/// The runs within a gap, whose old bytes are `old`.
pub fn runs_in_gap(gap: &Gap, old: &[u8], new: &[u8]) -> Vec<Run> {
    let new = &new[gap.new.clone()];
    let ((old_pieces, old_starts), (new_pieces, new_starts)) = (pieces(old), pieces(new));
    let deadline = Some(Instant::now() + COMPARING_TIME);
    let mut runs = Vec::new();
    for op in capture_diff_slices_deadline(Algorithm::Myers, &old_pieces, &new_pieces, deadline) {
        let (from, to) = (op.old_range(), op.new_range());
        let (from, to) = (
            old_starts[from.start]..old_starts[from.end],
            new_starts[to.start]..new_starts[to.end],
        );
        if matches!(op, DiffOp::Equal { .. }) {
            runs.push(Run { old: from.start, new: to.start, length: to.len() });
            continue;
        }
        // Pieces that differ may still start or end alike.
        let pairs = || (old[from.clone()].iter(), new[to.clone()].iter());
        let head = std::iter::zip(pairs().0, pairs().1).take_while(|(a, b)| a == b).count();
        let tail = pairs().0.rev().zip(pairs().1.rev()).take_while(|(a, b)| a == b).count();
        runs.push(Run { old: from.start, new: to.start, length: head });
        runs.push(Run { old: from.end - tail, new: to.end - tail, length: tail });
    }
    let placed =
        |run: Run| Run { old: run.old + gap.old.start, new: run.new + gap.new.start, ..run };
    runs.into_iter().map(placed).collect()
}

/// Lines, cut further where their content says so, and where each starts. An insertion then moves
/// no later cut, even in a file with no lines.
fn pieces(bytes: &[u8]) -> (Vec<&[u8]>, Vec<usize>) {
    let is_cut = |a: u8, b: u8| a == b'\n' || a != b && (a.wrapping_mul(29) ^ b) % 64 == 1;
    let pieces: Vec<_> = bytes.chunk_by(|&a, &b| !is_cut(a, b)).collect();
    let mut starts = vec![0];
    for piece in &pieces {
        starts.push(starts[starts.len() - 1] + piece.len());
    }
    (pieces, starts)
}

/// Sorted, without overlaps, and joined where they continue each other.
pub fn in_order(mut runs: Vec<Run>) -> Vec<Run> {
    runs.sort_by_key(|run| run.new);
    let mut ordered: Vec<Run> = Vec::new();
    for run in runs {
        let covered =
            ordered.last().map_or(0, |last| last.new + last.length).saturating_sub(run.new);
        if covered >= run.length {
            continue;
        }
        let run =
            Run { old: run.old + covered, new: run.new + covered, length: run.length - covered };
        match ordered.last_mut() {
            Some(last)
                if (last.old + last.length, last.new + last.length) == (run.old, run.new) =>
            {
                last.length += run.length;
            }
            _ => ordered.push(run),
        }
    }
    ordered
}

/// The gaps between ordered runs, where both files have something.
pub fn gaps(runs: &[Run], old_size: usize, new_size: usize) -> Vec<Gap> {
    let (mut gaps, mut old, mut new) = (Vec::new(), 0, 0);
    for run in runs.iter().chain([&Run { old: old_size, new: new_size, length: 0 }]) {
        if old < run.old && new < run.new {
            gaps.push(Gap { old: old..run.old, new: new..run.new });
        }
        (old, new) = (run.old + run.length, run.new + run.length);
    }
    gaps
}

/// The steps that build `wanted`, a range up to the end of the new file, from ordered runs.
pub fn steps(runs: &[Run], wanted: Range<usize>) -> Vec<Step> {
    let (mut steps, mut at) = (Vec::new(), wanted.start);
    for run in runs {
        let built = at.saturating_sub(run.new);
        if run.length < built + SHORTEST_RUN {
            continue;
        }
        if at < run.new {
            steps.push(Step::Type(at..run.new));
        }
        steps.push(Step::Copy(run.old + built..run.old + run.length));
        at = run.new + run.length;
    }
    steps.extend((at < wanted.end).then_some(Step::Type(at..wanted.end)));
    steps
}

/// The steps from `old` to `new`, when both are at hand.
pub fn between(old: &[u8], new: &[u8]) -> Vec<Step> {
    let whole = Gap { old: 0..old.len(), new: 0..new.len() };
    steps(&in_order(runs_in_gap(&whole, old, new)), 0..new.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As `Send-Blocks` in the script.
    fn block_digests(old: &[u8], new_size: usize) -> String {
        let size = block_size(new_size);
        let pairs = old.chunks_exact(size).zip(old.rchunks_exact(size)).take(new_size / size);
        pairs
            .flat_map(|(first, last)| [first, last])
            .map(|block| digest(block, SHORT_DIGEST))
            .collect()
    }

    #[test]
    fn the_steps_build_the_new_file_and_type_little() {
        let mut random = fastrand::Rng::with_seed(15);
        for round in 0..120 {
            let alphabet: &[u8] =
                [&b"etaoin shrdlu=\n"[..], b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", b"\0"][round % 3];
            let old: Vec<u8> = (0..random.usize(..20_000))
                .map(|_| alphabet[random.usize(..alphabet.len())])
                .collect();
            let (mut new, edits) = (old.clone(), random.usize(..6));
            for _ in 0..edits {
                let start = random.usize(..=new.len());
                let end = new.len().min(start + random.usize(..300));
                new.splice(
                    start..end,
                    (0..random.usize(..40)).map(|_| random.u8(..)).collect::<Vec<_>>(),
                );
            }

            let mut runs = runs_from_blocks(&new, old.len(), &block_digests(&old, new.len()));
            for gap in gaps(&runs, old.len(), new.len()) {
                runs.extend(runs_in_gap(&gap, &old[gap.old.clone()], &new));
            }
            let held = if random.bool() { 0 } else { random.usize(..=new.len()) };
            for (steps, held) in
                [(steps(&in_order(runs), held..new.len()), held), (between(&old, &new), 0)]
            {
                let (mut built, mut typed) = (new[..held].to_vec(), 0);
                for step in steps {
                    match step {
                        Step::Copy(range) => built.extend(&old[range]),
                        Step::Type(range) => {
                            typed += range.len();
                            built.extend(&new[range]);
                        }
                    }
                }
                assert!(built == new, "round {round}");
                // A run of one byte has no landmarks, and costs nothing once deflated.
                assert!(
                    alphabet.len() == 1 || typed <= SHORTEST_RUN + 300 * edits,
                    "round {round}: {typed}"
                );
            }
        }
    }
}
