//! Puts rows back in order, finds the missing ones, and sets the pace at which they are painted.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use crate::Channel;
use crate::frame::{Poll, Status};

/// The rows of a usual screen. Only the window and the length of a measurement depend on it.
const PAGE: u32 = 40;
/// The rows that the helper may paint before its first poll, and after a skip.
pub const FIRST_LIMIT: u32 = 99;
/// As many as always fit a frame.
const RANGES_A_POLL: usize = 8;
/// A screen is sampled about 20 times a second; a page must outlast that, and some jitter.
const USUAL_PACE: Duration = Duration::from_millis(64);
const SLOWEST_PACE: Duration = Duration::from_secs(10);

#[derive(Debug)]
enum Gap {
    /// Since then. The rest of a torn frame may yet fill it.
    Noticed(Duration),
    /// In that poll.
    Asked(u32),
}

#[derive(Debug)]
pub struct Downlink {
    /// Every row before this one has been taken, or skipped.
    next: u32,
    held: BTreeMap<u32, (Option<Channel>, String)>,
    gaps: BTreeMap<u32, Gap>,
    /// Every row before this one has been painted.
    painted: u32,
    limit: u32,
    pub answered: u32,
    pace: Pace,
}

impl Downlink {
    pub fn new(round_trip: Duration) -> Self {
        Self {
            next: 0,
            held: BTreeMap::new(),
            gaps: BTreeMap::new(),
            painted: 0,
            limit: FIRST_LIMIT,
            answered: 0,
            pace: Pace::new(round_trip),
        }
    }

    pub fn pace(&self) -> Duration {
        self.pace.page
    }

    /// Returns whether the row is new.
    pub fn on_data(
        &mut self,
        now: Duration,
        number: u32,
        channel: Option<Channel>,
        text: &str,
    ) -> bool {
        if !(self.next..self.limit).contains(&number) || self.held.contains_key(&number) {
            return false;
        }
        self.on_painted(now, number + 1);
        if let Some(Gap::Noticed(_)) = self.gaps.remove(&number) {
            self.pace.lost = self.pace.lost.saturating_sub(1);
        }
        self.held.insert(number, (channel, text.to_owned()));
        self.pace.seen += 1;
        true
    }

    pub fn on_status(&mut self, now: Duration, status: &Status) {
        self.on_painted(now, status.painted.min(self.limit));
        self.answered = self.answered.max(status.answered);
        for gap in self.gaps.values_mut() {
            if matches!(*gap, Gap::Asked(poll) if poll <= status.answered) {
                *gap = Gap::Noticed(now);
                self.pace.lost += 1;
            }
        }
        self.pace.on_answer(status.answered);
    }

    fn on_painted(&mut self, now: Duration, painted: u32) {
        self.gaps.extend((self.painted..painted).map(|number| (number, Gap::Noticed(now))));
        self.pace.lost += painted.saturating_sub(self.painted);
        self.painted = self.painted.max(painted);
    }

    pub fn take_row(&mut self) -> Option<(Option<Channel>, String)> {
        let row = self.held.remove(&self.next)?;
        self.next += 1;
        Some(row)
    }

    /// Gives up every row that the helper may have made, and returns the number of the next.
    pub fn skip(&mut self) -> u32 {
        (self.next, self.painted) = (self.limit, self.limit);
        self.limit += FIRST_LIMIT;
        self.held.clear();
        self.gaps.clear();
        self.next
    }

    pub fn has_gaps(&self) -> bool {
        !self.gaps.is_empty()
    }

    fn lost(&self, now: Duration) -> impl Iterator<Item = u32> {
        let is_lost = move |gap: &Gap| matches!(*gap, Gap::Noticed(at) if now > at + self.pace());
        self.gaps.iter().filter(move |(_, gap)| is_lost(gap)).map(|(&number, _)| number)
    }

    pub fn has_lost_rows(&self, now: Duration) -> bool {
        self.lost(now).next().is_some()
    }

    /// A poll for this moment. Call `polled` if it is typed.
    pub fn poll(&self, now: Duration, id: u32, round_trip: Duration, lease: Duration) -> Poll {
        let mut missing: Vec<RangeInclusive<u32>> = Vec::new();
        for number in self.lost(now) {
            let is_full = missing.len() == RANGES_A_POLL;
            match missing.last_mut() {
                Some(last) if last.end() + 1 == number => *last = *last.start()..=number,
                _ if is_full => break,
                _ => missing.push(number..=number),
            }
        }
        let pages = 4 + 2 * round_trip.as_millis() / self.pace().as_millis();
        let window = PAGE * u32::try_from(pages).map_or(32, |pages| pages.min(32));
        // Rows behind a gap are of no use if time runs out, so they must not crowd out its repair.
        let limit = self.painted.min(self.next + window).saturating_add(window);
        Poll {
            id,
            ack: self.next,
            limit: self.limit.max(limit),
            pace_ms: self.pace().as_millis(),
            lease_ms: lease.as_millis(),
            missing,
        }
    }

    pub fn polled(&mut self, poll: &Poll) {
        self.limit = self.limit.max(poll.limit);
        for number in poll.missing.iter().cloned().flatten() {
            self.gaps.insert(number, Gap::Asked(poll.id));
        }
        self.pace.adapt(poll.id + 1);
    }
}

/// Pages painted faster than the screen is sampled are lost, and slowing down cures that. It does
/// not cure damage, so a slower pace is kept only if it helped.
#[derive(Debug)]
struct Pace {
    page: Duration,
    fastest: Duration,
    seen: u32,
    /// Counted when noticed. By the time that they are asked for, the pace may be another.
    lost: u32,
    /// The poll that announces a new pace. Rows until its answer say nothing about it.
    announced_in: Option<u32>,
    /// The pace before the last slowing, and the share of rows that arrived at it.
    before_slowing: Option<(Duration, f64)>,
    /// The share of arriving rows below which slowing is tried.
    tolerated: f64,
}

impl Pace {
    fn new(round_trip: Duration) -> Self {
        Self {
            // A wire with a long delay is likely to sample slowly too.
            page: (round_trip / 6).clamp(USUAL_PACE, SLOWEST_PACE),
            // Probing loses rows, which costs little only where asking again is quick.
            fastest: (round_trip / 4).clamp(USUAL_PACE / 2, USUAL_PACE),
            seen: 0,
            lost: 0,
            announced_in: None,
            before_slowing: None,
            tolerated: 0.62,
        }
    }

    fn on_answer(&mut self, answered: u32) {
        if self.announced_in.take_if(|poll| *poll <= answered).is_some() {
            (self.seen, self.lost) = (0, 0);
        }
    }

    fn adapt(&mut self, next_poll: u32) {
        if self.announced_in.is_some() || self.seen + self.lost < 4 * PAGE {
            return;
        }
        let share = f64::from(self.seen) / f64::from(self.seen + self.lost);
        (self.seen, self.lost) = (0, 0);
        let page = match self.before_slowing.take() {
            Some((page, before)) if share < before * 1.2 => {
                self.tolerated = share * 0.7;
                page
            }
            _ if share < self.tolerated => {
                self.before_slowing = Some((self.page, share));
                self.page.div_f64(share.max(0.2))
            }
            _ if share > 0.95 => self.page.mul_f64(0.8),
            _ => self.page,
        };
        let page = page.clamp(self.fastest, SLOWEST_PACE);
        if page != self.page {
            (self.page, self.announced_in) = (page, Some(next_poll));
        }
    }
}
