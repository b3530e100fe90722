//! Frames on their way to the CLI: delayed, queued behind one another, and perhaps cut in pieces.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::settings::Settings;

/// The sender's socket buffer. Until a capped link has filled it, the screen is sampled as often as
/// ever, so what is painted now may wait behind this much that nobody wants any more.
const BUFFER_BYTES: usize = 16 << 10;
const LARGEST_PIECE: usize = 400;

pub struct Downlink {
    /// Each piece, and when it arrives.
    in_flight: VecDeque<(Instant, String)>,
    is_capped: bool,
    rng: Rng,
}

impl Downlink {
    pub fn new(rng: Rng) -> Self {
        Self { in_flight: VecDeque::new(), is_capped: false, rng }
    }

    pub fn has_room(&self) -> bool {
        !self.is_capped
            || self.in_flight.iter().map(|(_, piece)| piece.len()).sum::<usize>() < BUFFER_BYTES
    }

    pub fn send(&mut self, mut frame: &str, settings: &Settings) {
        self.is_capped = settings.link.output_bytes_per_second.is_some();
        let earliest = Instant::now() + Duration::from_millis(settings.link.round_trip_ms) / 2;
        let mut due = self.in_flight.back().map_or(earliest, |(last, _)| earliest.max(*last));
        while !frame.is_empty() {
            let length = if settings.faults.split_frames {
                frame.ceil_char_boundary(self.rng.usize(1..=LARGEST_PIECE))
            } else {
                frame.len()
            };
            let (piece, rest) = frame.split_at(length);
            due += sending_time(piece, settings);
            self.in_flight.push_back((due, piece.to_owned()));
            frame = rest;
        }
    }

    /// What a stall has held back still arrives no faster than the link carries it.
    pub fn resume(&mut self, settings: &Settings) {
        let mut earliest = Instant::now();
        for (due, piece) in &mut self.in_flight {
            *due = (earliest + sending_time(piece, settings)).max(*due);
            earliest = *due;
        }
    }

    pub fn next_arrival(&self) -> Option<Instant> {
        self.in_flight.front().map(|(due, _)| *due)
    }

    pub fn arrived(&mut self, now: Instant) -> Option<String> {
        self.in_flight.pop_front_if(|(due, _)| *due <= now).map(|(_, piece)| piece)
    }
}

fn sending_time(piece: &str, settings: &Settings) -> Duration {
    let rate = settings.link.output_bytes_per_second;
    rate.map_or(Duration::ZERO, |rate| Duration::from_secs(piece.len() as u64) / rate.get())
}
