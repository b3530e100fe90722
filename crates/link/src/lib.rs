//! A reliable link over a keyboard and a sampled screen: messages arrive once, whole and in order.
//!
//! It has no I/O and no clock. Its driver hands it rows, asks it what to type, and tells it the
//! time since it began. `helper/link.ps1` is the other end.

mod downlink;
mod frame;
#[cfg(test)]
mod simulation;
mod uplink;

use std::collections::VecDeque;
use std::time::Duration;

use downlink::Downlink;
pub use frame::check;
use frame::{ENVELOPE, Row};
pub use frame::{PIECE, WRITE_LIMIT};
use uplink::Uplink;

/// Names a message. Later messages have greater tickets.
pub type Ticket = u64;

#[derive(Debug)]
struct Queued {
    ticket: Ticket,
    text: String,
    /// How much of it is in packets already.
    packed: usize,
}

#[derive(Debug)]
pub struct Link {
    uplink: Uplink,
    downlink: Downlink,
    /// Until the helper's first row.
    loading: bool,
    queue: VecDeque<Queued>,
    last_ticket: Ticket,
    next_packet: u32,
    /// Messages on their way, each with the packet that ends it.
    undelivered: VecDeque<(Ticket, u32)>,
    delivered: Ticket,
    partial_message: String,
    messages: VecDeque<String>,
    last_poll: u32,
    polled_at: Duration,
    /// How many frames were typed before that poll.
    polled_after: u64,
    /// When the first row came that no poll has acknowledged.
    unacked_since: Option<Duration>,
    heard_at: Duration,
    /// When something last got through, or nothing had to.
    progress_at: Duration,
}

impl Link {
    /// Begins by typing the helper's `pieces` to the loader; packets are numbered on from them.
    /// `round_trip` is a first guess.
    pub fn new(pieces: &[String], round_trip: Duration, write_size: usize) -> Self {
        let mut uplink = Uplink::new(round_trip, write_size);
        (0..)
            .zip(pieces)
            .for_each(|(number, text)| uplink.push(number, frame::piece(number, text)));
        Self {
            uplink,
            downlink: Downlink::new(round_trip),
            loading: true,
            queue: VecDeque::new(),
            last_ticket: 0,
            next_packet: (0..).zip(pieces).last().map_or(0, |(number, _)| number + 1),
            undelivered: VecDeque::new(),
            delivered: 0,
            partial_message: String::new(),
            messages: VecDeque::new(),
            last_poll: 0,
            polled_at: Duration::ZERO,
            polled_after: 0,
            unacked_since: None,
            heard_at: Duration::ZERO,
            progress_at: Duration::ZERO,
        }
    }

    /// Queues a message, which must have none of the link's own characters: `.`, `,`, `!`, `-`.
    pub fn send(&mut self, message: &str) -> Ticket {
        self.last_ticket += 1;
        let text = format!("{message}!");
        self.queue.push_back(Queued { ticket: self.last_ticket, text, packed: 0 });
        self.last_ticket
    }

    /// Takes a message back, if its end has not been typed. Then it will never be acted on.
    pub fn withdraw(&mut self, ticket: Ticket) -> bool {
        let Some(at) = self.queue.iter().position(|queued| queued.ticket == ticket) else {
            return false;
        };
        match &mut self.queue[at] {
            Queued { packed: 0, .. } => drop(self.queue.remove(at)),
            Queued { text, packed, .. } => text.replace_range(*packed.., "-!"),
        }
        true
    }

    pub fn withdraw_all(&mut self) {
        for ticket in self.queue.iter().map(|queued| queued.ticket).collect::<Vec<_>>() {
            self.withdraw(ticket);
        }
    }

    /// Every message up to this one has reached the helper, or was withdrawn.
    pub fn delivered(&self) -> Ticket {
        self.delivered
    }

    pub fn receive(&mut self) -> Option<String> {
        self.messages.pop_front()
    }

    /// Takes the loader's receipts, and tells whether any was new.
    pub fn on_pieces(&mut self, now: Duration, has_arrived: impl Fn(u32) -> bool) -> bool {
        let is_news = self.loading && self.uplink.acknowledge(now, has_arrived);
        if is_news {
            (self.heard_at, self.progress_at) = (now, now);
        }
        is_news
    }

    /// Takes a row of the screen, and tells whether it was an intact frame.
    pub fn on_row(&mut self, now: Duration, line: &str) -> bool {
        let Some(row) = Row::parse(line) else { return false };
        self.heard_at = now;
        self.loading = false;
        match row {
            Row::Data { number, text } => {
                if self.downlink.on_data(now, number, text) {
                    self.progress_at = now;
                    self.unacked_since.get_or_insert(now);
                    self.split_messages();
                }
            }
            Row::Status(status) => {
                self.downlink.on_status(now, &status);
                if self
                    .uplink
                    .acknowledge(now, |n| n < status.expected || status.early.contains(&n))
                {
                    self.progress_at = now;
                }
                if status.answered == self.last_poll {
                    self.uplink.lose_through(self.polled_after);
                }
                while let Some((ticket, _)) =
                    self.undelivered.pop_front_if(|(_, packet)| *packet < status.expected)
                {
                    self.delivered = ticket;
                }
            }
        }
        true
    }

    fn split_messages(&mut self) {
        for part in self.downlink.take_text().split_inclusive('!') {
            self.partial_message.push_str(part.trim_end_matches('!'));
            if part.ends_with('!') {
                self.messages.push_back(std::mem::take(&mut self.partial_message));
            }
        }
    }

    /// What to type now, in one write. Call it after each event, and often while `is_busy`.
    pub fn transmit(&mut self, now: Duration) -> Option<String> {
        if self.uplink.is_idle() && !self.downlink.has_gaps() {
            self.progress_at = now;
        }
        self.uplink.expire(now, !self.loading);
        if self.is_poll_due(now) {
            self.compose_poll(now);
        }
        loop {
            self.pack(now);
            if !self.uplink.compose_next(now) {
                return self.uplink.write(now);
            }
        }
    }

    fn is_poll_due(&self, now: Duration) -> bool {
        let (waited, pace) = (now.saturating_sub(self.polled_at), self.downlink.pace());
        // Polls go first, so they must leave a lost packet its turn.
        let spacing = if self.uplink.has_unsent() { 2 * self.heartbeat() } else { pace };
        !self.loading
            && waited >= spacing
            && (self.last_poll == 0
                || self.downlink.has_lost_rows(now)
                || self.unacked_since.is_some_and(|since| now >= since + 2 * pace)
                || self.downlink.answered < self.last_poll && waited > self.uplink.timeout()
                || waited.min(now.saturating_sub(self.heard_at)) > self.heartbeat())
    }

    fn compose_poll(&mut self, now: Duration) {
        let lease = self.patience() + Duration::from_secs(10);
        let poll = self.downlink.poll(now, self.last_poll + 1, self.round_trip(), lease);
        let frame = poll.frame();
        if frame.len() <= self.uplink.room(now) {
            self.uplink.compose(&frame);
            self.downlink.polled(&poll);
            self.polled_after = self.uplink.frames_sent();
            (self.last_poll, self.polled_at, self.unacked_since) = (poll.id, now, None);
        }
    }

    /// Cuts the next packet from the queue, as late as possible and to the size that fits.
    fn pack(&mut self, now: Duration) {
        if self.queue.is_empty() || !self.uplink.wants(self.next_packet) {
            return;
        }
        let longest = self.uplink.best_length();
        let overhead = ENVELOPE + self.next_packet.to_string().len() + 1;
        let room = self.uplink.room(now).min(longest).saturating_sub(overhead);
        let first = &self.queue[0];
        if room < (first.text.len() - first.packed).min(longest / 2) {
            return;
        }
        let mut text = String::new();
        while let Some(queued) = self.queue.front_mut().filter(|_| text.len() < room) {
            let end = queued.text.len().min(queued.packed + room - text.len());
            text.push_str(&queued.text[queued.packed..end]);
            queued.packed = end;
            if end == queued.text.len() {
                self.undelivered.push_back((queued.ticket, self.next_packet));
                self.queue.pop_front();
            }
        }
        self.uplink.push(self.next_packet, frame::packet(self.next_packet, &text));
        self.next_packet += 1;
    }

    pub fn is_busy(&self) -> bool {
        !self.queue.is_empty()
            || !self.uplink.is_idle()
            || self.downlink.has_gaps()
            || self.unacked_since.is_some()
    }

    pub fn round_trip(&self) -> Duration {
        self.uplink.round_trip()
    }

    /// How long a screenful of rows takes.
    pub fn pace(&self) -> Duration {
        self.downlink.pace()
    }

    fn heartbeat(&self) -> Duration {
        self.round_trip().max(Duration::from_millis(750))
    }

    fn patience(&self) -> Duration {
        (16 * self.round_trip()).clamp(Duration::from_secs(20), Duration::from_mins(5))
    }

    /// Whether no heartbeat is overdue, so that a command may be risked.
    pub fn is_responsive(&self, now: Duration) -> bool {
        let slack = self.round_trip() * 3 / 2 + Duration::from_millis(150);
        now < self.heard_at + self.heartbeat() + slack
    }

    /// Whether the helper has fallen silent, or answers while nothing gets through.
    pub fn is_dead(&self, now: Duration) -> bool {
        // The loader answers no polls, so its silence means less.
        !self.loading && now > self.heard_at + self.patience()
            || now > self.progress_at + 6 * self.patience()
    }
}
