//! Types a long batch of requests in pieces, which show the progress and the link's real speed.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::time::Duration;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use tokio::time::Instant;

use super::clock::{self, Clock};
use super::{Result, Unfinished, off_thread};
use crate::remote::Control;

/// Deflated bytes in a piece. The first ones are small, so that the speed is known early.
const FIRST_PIECES: [usize; 8] = [500; 8];
const PIECE: usize = 3500;
const LONGEST_PIECE: usize = 256 << 10;
/// Enough to keep the keyboard busy. More would be joined, and be confirmed together.
const PIECES_IN_FLIGHT: usize = 3;
/// The shortest stretch over which a speed is measured.
const SAMPLE: Duration = Duration::from_millis(700);

/// About how many bytes the link must carry for these.
pub fn cost(bytes: &[u8]) -> usize {
    let mut encoder = DeflateEncoder::new(io::sink(), Compression::new(3));
    let deflated = encoder.write_all(bytes).and_then(|()| encoder.try_finish());
    deflated.ok().and_then(|()| encoder.total_out().try_into().ok()).unwrap_or(bytes.len())
}

/// Each piece, with its cost.
fn cut(mut bytes: &[u8]) -> Vec<(Vec<u8>, u64)> {
    let (mut pieces, mut ratio) = (Vec::new(), (1, 1));
    while !bytes.is_empty() {
        let wanted = FIRST_PIECES.get(pieces.len()).copied().unwrap_or(PIECE);
        let mut length = (wanted * ratio.0 / ratio.1).clamp(wanted, LONGEST_PIECE).min(bytes.len());
        let mut deflated = cost(&bytes[..length]);
        if deflated > 2 * wanted {
            length = wanted.min(length);
            deflated = cost(&bytes[..length]);
        }
        pieces.push((bytes[..length].to_vec(), deflated as u64));
        (bytes, ratio) = (&bytes[length..], (length, deflated.max(1)));
    }
    pieces
}

/// `None` once the device has them all. `progress` is told how many bytes are still to go.
/// The `done` of what is unfinished counts typed bytes.
pub async fn type_all(
    control: Control,
    requests: Vec<u8>,
    clock: Clock,
    progress: impl Fn(u64),
) -> Result<Option<Unfinished>> {
    let length = requests.len() as u64;
    let pieces = off_thread(move || cut(&requests)).await;
    let mut speed = Speedometer::new(pieces.iter().map(|(_, cost)| cost).sum());
    let mut writes =
        pieces.into_iter().map(|(piece, cost)| (control.write(&piece), piece.len() as u64, cost));
    let mut in_flight: VecDeque<_> = writes.by_ref().take(PIECES_IN_FLIGHT).collect();
    let mut done = 0;
    while let Some((written, length_of_piece, cost)) = in_flight.pop_front() {
        let written = async { Ok(written.await?) };
        // The script needs a moment to write what it was given, so one piece is not enough.
        let has_moved = speed.pieces > 1;
        if clock.in_time(has_moved, written).await?.is_none() {
            return Ok(Some(Unfinished { done, remaining: speed.remaining(), is_foreseen: false }));
        }
        in_flight.extend(writes.next());
        done += length_of_piece;
        progress(length - done);
        speed.delivered(cost);
        let remaining = speed.remaining();
        if speed.will_outlast(clock.left()) {
            return Ok(Some(Unfinished { done, remaining, is_foreseen: !clock.left().is_zero() }));
        }
    }
    Ok(None)
}

/// Goes by the best stretch so far, so that a stall is not taken for a slow link.
struct Speedometer {
    cost_left: u64,
    pieces: usize,
    samples: usize,
    /// When this stretch began, and the cost delivered in it.
    stretch: (Instant, u64),
    best: Option<(u64, Duration)>,
}

impl Speedometer {
    fn new(cost: u64) -> Self {
        Self { cost_left: cost, pieces: 0, samples: 0, stretch: (Instant::now(), 0), best: None }
    }

    fn delivered(&mut self, cost: u64) {
        self.cost_left -= cost;
        self.pieces += 1;
        self.stretch.1 += cost;
        let (moved, elapsed) = (self.stretch.1, self.stretch.0.elapsed());
        if elapsed >= SAMPLE {
            let is_better = |(best_moved, best_elapsed)| {
                clock::estimate(moved, best_moved, best_elapsed) > elapsed
            };
            if self.best.is_none_or(is_better) {
                self.best = Some((moved, elapsed));
            }
            self.samples += 1;
            self.stretch = (Instant::now(), 0);
        }
    }

    /// Any one stretch may include a stall, and the small first pieces make a busy device look slow.
    fn will_outlast(&self, time_left: Duration) -> bool {
        let with_margin =
            if self.pieces > FIRST_PIECES.len() + 1 { time_left * 5 / 4 } else { time_left * 2 };
        self.samples >= 3 && self.remaining() > with_margin + Duration::from_secs(2)
    }

    fn remaining(&self) -> Duration {
        let (moved, elapsed) = self.best.unwrap_or((self.stretch.1, self.stretch.0.elapsed()));
        clock::estimate(self.cost_left, moved, elapsed)
    }
}
