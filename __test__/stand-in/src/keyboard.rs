//! Input on its way to the remote shell: delayed, paced, and sometimes lost.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::settings::{Faults, Settings};
use crate::wire::Input;

/// Bursts up to the first length are safe, and those past the second nearly always break.
const SAFE_BURST: usize = 220;
const DOOMED_BURST: usize = 1000;
const LUCKY_BURSTS: f64 = 0.05;
const LATE_TAIL: Duration = Duration::from_secs(2);
/// How long a shell takes to come back to its prompt.
const PROMPT_RETURN: Duration = Duration::from_millis(250);

pub struct Keyboard {
    /// Each byte, and when it arrives.
    in_flight: VecDeque<(Instant, u8)>,
    /// How much more of this burst gets through, if it is to break.
    burst_room: Option<usize>,
    line_ended: Option<Instant>,
    to_drop: usize,
    rng: Rng,
}

impl Keyboard {
    pub fn new(rng: Rng) -> Self {
        Self { in_flight: VecDeque::new(), burst_room: None, line_ended: None, to_drop: 0, rng }
    }

    pub fn send(&mut self, input: &Input, settings: &Settings) {
        let Settings { link, faults, .. } = settings;
        if input.starts_burst {
            let breaks = faults.truncated_bursts && self.rng.f64() >= LUCKY_BURSTS;
            self.burst_room = breaks.then(|| self.rng.usize(SAFE_BURST..DOOMED_BURST));
        }
        let pace = Duration::from_secs(1) / link.input_bytes_per_second.get();
        let earliest = Instant::now() + Duration::from_millis(link.round_trip_ms) / 2;
        let mut due = self.in_flight.back().map_or(earliest, |(last, _)| earliest.max(*last));
        for &byte in &input.bytes {
            match self.burst_room {
                Some(0) => break,
                Some(1) if self.rng.f64() < faults.late_tails => {
                    self.burst_room = None;
                    due += LATE_TAIL;
                }
                room => self.burst_room = room.map(|room| room - 1),
            }
            due += pace;
            self.in_flight.push_back((due, byte));
        }
    }

    /// What a stall has held back still arrives no faster than the link carries it.
    pub fn resume(&mut self, settings: &Settings) {
        let pace = Duration::from_secs(1) / settings.link.input_bytes_per_second.get();
        let mut earliest = Instant::now();
        for (due, _) in &mut self.in_flight {
            *due = earliest.max(*due);
            earliest = *due + pace;
        }
    }

    pub fn next_arrival(&self) -> Option<Instant> {
        self.in_flight.front().map(|(due, _)| *due)
    }

    pub fn arrived(&mut self, now: Instant, faults: &Faults) -> Vec<u8> {
        let mut bytes = Vec::new();
        while let Some((due, byte)) = self.in_flight.pop_front_if(|(due, _)| *due <= now) {
            // A pseudoconsole reads LF as Ctrl+Enter, which ends no line.
            if byte == b'\n' {
                continue;
            }
            if self.line_ended.take().is_some_and(|at| due < at + PROMPT_RETURN)
                && self.rng.f64() < faults.dropped_line_starts
            {
                self.to_drop = self.rng.usize(1..=8);
            }
            if byte == b'\r' {
                (self.line_ended, self.to_drop) = (Some(due), 0);
            }
            if self.to_drop == 0 {
                bytes.push(byte);
            }
            self.to_drop = self.to_drop.saturating_sub(1);
        }
        bytes
    }
}
