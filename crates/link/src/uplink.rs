//! Types numbered frames until each is acknowledged, at a pace that the wire can take.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::frame::WRITE_LIMIT;

/// Frames in flight: enough to fill a round trip, and few enough not to flood a slow wire.
const WINDOW: usize = 8;
const SHORTEST_GAP: Duration = Duration::from_millis(15);
const LONGEST_BACKOFF: Duration = Duration::from_secs(4);
/// A late wake-up is made up for, up to one tick of Windows's clock.
const CATCH_UP: Duration = Duration::from_millis(16);
/// After this many losses in a row, the wire may want writes of another size: at first, and once a
/// full frame has got through in writes of the present size.
const LOSSES_TO_RESIZE: u32 = 5;
const LOSSES_TO_RESIZE_AGAIN: u32 = 24;
/// Dots that a repeated frame can afford to lose from its start.
const PADDING: &str = "............";

#[derive(Debug)]
struct Unacked {
    frame: String,
    /// When it was last typed, and as which of all the frames; none if it must be typed.
    sent: Option<(Duration, u64)>,
    tries: u32,
}

#[derive(Debug)]
pub struct Uplink {
    unacked: BTreeMap<u32, Unacked>,
    frames_sent: u64,
    last_ack: Duration,
    expired_at: Duration,
    ack_interval: Duration,
    losses_to_resize: u32,
    round_trip: Duration,
    /// Grows while frames time out. They may only be queued, and repeats would lengthen the queue.
    backoff: Duration,
    /// The quickest that a full frame was acknowledged, so with no queue before it.
    quickest: Duration,
    /// The time allowed for each `WRITE_LIMIT` characters.
    gap: Duration,
    write_size: usize,
    /// Composed, and waiting to be typed in writes of `write_size`.
    unwritten: String,
    /// Characters typed since the wire was last free, and when it will be again.
    burst: usize,
    free_at: Duration,
}

impl Uplink {
    pub fn new(round_trip: Duration, write_size: usize) -> Self {
        Self {
            unacked: BTreeMap::new(),
            frames_sent: 0,
            last_ack: Duration::ZERO,
            expired_at: Duration::ZERO,
            ack_interval: Duration::ZERO,
            losses_to_resize: LOSSES_TO_RESIZE,
            round_trip,
            // The first guess says nothing of how fast the other end reads.
            backoff: Duration::from_secs(1),
            quickest: Duration::MAX,
            gap: (round_trip / 3).clamp(2 * SHORTEST_GAP, Duration::from_millis(1200)),
            write_size,
            unwritten: String::new(),
            burst: 0,
            free_at: Duration::ZERO,
        }
    }

    pub fn round_trip(&self) -> Duration {
        self.round_trip
    }

    /// Characters of text a second, at the present pace.
    pub fn rate(&self) -> f64 {
        const TEXT_IN_A_FULL_FRAME: f64 = 204.0;
        TEXT_IN_A_FULL_FRAME / self.gap.as_secs_f64()
    }

    /// How long an answer may take before the question counts as lost.
    pub fn timeout(&self) -> Duration {
        2 * self.round_trip + Duration::from_millis(250) + self.backoff
    }

    pub fn first_unacked(&self) -> Option<u32> {
        self.unacked.keys().next().copied()
    }

    pub fn is_idle(&self) -> bool {
        self.unacked.is_empty() && self.unwritten.is_empty()
    }

    /// Whether a new frame would be the next to go. The helper reports each frame that is ahead of
    /// its turn, so their span is bounded too.
    pub fn wants(&self, number: u32) -> bool {
        !self.has_unsent()
            && self.first_unacked().is_none_or(|first| ((number - first) as usize) < WINDOW)
    }

    pub fn has_unsent(&self) -> bool {
        self.unacked.values().any(|unacked| unacked.sent.is_none())
    }

    pub fn push(&mut self, number: u32, frame: String) {
        self.unacked.insert(number, Unacked { frame, sent: None, tries: 0 });
    }

    /// Returns whether any frame was newly acknowledged.
    pub fn acknowledge(&mut self, now: Duration, has_arrived: impl Fn(u32) -> bool) -> bool {
        let arrived: Vec<_> = self.unacked.extract_if(.., |&n, _| has_arrived(n)).collect();
        for (_, Unacked { frame, sent, tries }) in &arrived {
            let interval = now.saturating_sub(std::mem::replace(&mut self.last_ack, now));
            self.ack_interval = (self.ack_interval * 7 + interval.min(2 * self.gap)) / 8;
            if frame.len() > self.write_size * 3 / 4 {
                self.losses_to_resize = LOSSES_TO_RESIZE_AGAIN;
            }
            // Which copy of a repeated frame arrived is unknown, so it proves nothing more.
            if let (Some((at, order)), 1) = (*sent, tries) {
                self.measure(now.saturating_sub(at), frame.len());
                self.lose_through(order);
            }
        }
        !arrived.is_empty()
    }

    /// Gives up on the oldest frame if nothing has come of it. The others may only be queued behind
    /// a slow reader, so they are left for a poll to settle, if there `are_polls`.
    pub fn expire(&mut self, now: Duration, are_polls: bool) {
        let in_flight = self.unacked.values().filter_map(|unacked| unacked.sent);
        let Some((at, order)) = in_flight.min() else { return };
        if now > at.max(self.last_ack).max(self.expired_at) + self.timeout() {
            self.expired_at = now;
            self.backoff = (self.backoff + self.timeout() / 8).min(LONGEST_BACKOFF);
            self.lose_through(if are_polls { order } else { self.frames_sent });
        }
    }

    pub fn frames_sent(&self) -> u64 {
        self.frames_sent
    }

    /// Speeds up until answers slow down, which shows a queue, and then matches the rate at which
    /// that drains.
    fn measure(&mut self, round_trip: Duration, length: usize) {
        self.backoff = Duration::ZERO;
        self.round_trip = (self.round_trip * 7 + round_trip) / 8;
        if length > WRITE_LIMIT / 2 {
            self.quickest = self.quickest.min(round_trip);
            if round_trip <= self.quickest + self.quickest / 4 + self.gap {
                // Quickly, after losses have left the wire idle for most of a round trip.
                self.scale_gap(if self.gap > self.quickest / 3 { 0.85 } else { 0.96 });
            } else if self.gap < self.ack_interval {
                self.scale_gap(1.04);
            }
        }
    }

    fn scale_gap(&mut self, factor: f64) {
        let longest = self.round_trip.max(Duration::from_millis(300)) + self.backoff / 2;
        self.gap = self.gap.mul_f64(factor).clamp(SHORTEST_GAP, longest);
    }

    /// Counts as lost whatever is unacknowledged of the first `frames` sent.
    pub fn lose_through(&mut self, frames: u64) {
        let mut losses = 0;
        for unacked in self.unacked.values_mut() {
            if unacked.sent.is_some_and(|(_, order)| order <= frames) {
                unacked.sent = None;
                losses += 1;
            }
        }
        if losses > 0 {
            self.scale_gap(1.15_f64.powf(f64::from(losses)));
            self.losses_to_resize = self.losses_to_resize.saturating_sub(losses);
        }
        if self.losses_to_resize == 0 {
            self.losses_to_resize = LOSSES_TO_RESIZE;
            let is_smallest = self.write_size <= WRITE_LIMIT / 3;
            let half = self.write_size.midpoint(PADDING.len());
            self.write_size = if is_smallest { WRITE_LIMIT } else { half };
        }
    }

    /// The longest frame that goes in one write. Each further write is one more chance to lose it.
    pub fn best_length(&self) -> usize {
        if self.write_size < WRITE_LIMIT { self.write_size - PADDING.len() } else { WRITE_LIMIT }
    }

    /// How many more characters may be composed now.
    pub fn room(&mut self, now: Duration) -> usize {
        if now >= self.free_at {
            self.burst = 0;
        }
        if self.burst == 0 && self.unwritten.len() < WRITE_LIMIT {
            WRITE_LIMIT - self.unwritten.len()
        } else {
            self.write_size.saturating_sub(self.burst + self.unwritten.len())
        }
    }

    /// Composes a frame that needs no acknowledgement. It must fit the `room`.
    pub fn compose(&mut self, frame: &str) {
        self.unwritten.push_str(frame);
    }

    /// Composes the oldest frame that must be typed, if it fits.
    pub fn compose_next(&mut self, now: Duration) -> bool {
        let room = self.room(now);
        let in_flight = self.unacked.values().filter(|unacked| unacked.sent.is_some()).count();
        let next = self.unacked.values_mut().find(|unacked| unacked.sent.is_none());
        let Some(next) = next.filter(|next| next.frame.len() <= room && in_flight < WINDOW) else {
            return false;
        };
        if next.tries > 1 {
            self.unwritten.push_str(PADDING);
        }
        self.unwritten.push_str(&next.frame);
        self.frames_sent += 1;
        next.sent = Some((now, self.frames_sent));
        next.tries += 1;
        true
    }

    /// What to type now, in one write.
    pub fn write(&mut self, now: Duration) -> Option<String> {
        let length = self.unwritten.len().min(self.write_size);
        if length == 0 || now < self.free_at && self.burst + length > self.write_size {
            return None;
        }
        self.burst += length;
        #[expect(clippy::cast_precision_loss, reason = "both are a few hundred at most")]
        let cost = self.gap.mul_f64(length as f64 / WRITE_LIMIT as f64);
        let pause = (self.gap / 2).min(Duration::from_millis(40));
        self.free_at = (self.free_at.max(now.saturating_sub(CATCH_UP)) + cost).max(now + pause);
        Some(self.unwritten.drain(..length).collect())
    }
}
