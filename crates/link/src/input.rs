//! A job's open input: kept until the device has it, and typed a little at a time.

use std::collections::VecDeque;

use crate::message::pack;
use crate::{Channel, Installed, Link, Needs, Request, Ticket};

/// Characters in a request. Its overhead is 1%, and a lost link costs two of them at most.
const REQUEST_LENGTH: usize = 5000;
const MOST_BYTES: usize = 256 << 10;

#[derive(Debug, Default)]
pub struct Input {
    /// Where our first byte goes in the device's file, which another controller may have begun.
    start: Option<u64>,
    /// Bytes that the device has, and those after them.
    done: u64,
    waiting: VecDeque<u8>,
    is_end_wanted: bool,
    is_closed: bool,
    /// What the device must have to take input.
    pub needs: Needs,
    sent: Sent,
}

/// On the present link.
#[derive(Debug, Default)]
struct Sent {
    up_to: u64,
    end: bool,
    tickets: VecDeque<Ticket>,
    /// Bytes in the last request, from which the next one's are guessed.
    last_size: usize,
}

impl Input {
    /// Returns what `done` will be once the device has these bytes.
    pub fn push(&mut self, bytes: &[u8]) -> u64 {
        self.waiting.extend(bytes);
        self.done + self.waiting.len() as u64
    }

    pub fn end(&mut self) {
        self.is_end_wanted = true;
    }

    /// Bytes that the device has.
    pub fn done(&self) -> u64 {
        self.done
    }

    /// Whether the device has said that the job takes no more.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// `start` is how much the device's file has before ours, if that is known.
    pub(crate) fn after(start: Option<u64>) -> Self {
        Self { start, ..Self::default() }
    }

    pub(crate) fn on_state(&mut self, length: u64, is_open: bool) {
        let has = length.saturating_sub(*self.start.get_or_insert(length));
        let arrived = usize::try_from(has.saturating_sub(self.done)).unwrap_or(usize::MAX);
        self.done += self.waiting.drain(..arrived.min(self.waiting.len())).len() as u64;
        self.is_closed |= !is_open;
    }

    pub(crate) fn on_link_lost(&mut self) {
        self.sent = Sent::default();
    }

    pub(crate) fn withdraw(&mut self, link: &mut Link) {
        for ticket in self.sent.tickets.drain(..) {
            link.withdraw(ticket);
        }
    }

    pub(crate) fn send(
        &mut self,
        link: &mut Link,
        installed: &mut Installed,
        id: &str,
        channel: Channel,
    ) {
        let Some(start) = self.start.filter(|_| !self.is_closed) else { return };
        if !installed.ensure(link, channel, &self.needs) {
            return;
        }
        self.sent.tickets.retain(|&ticket| !link.is_delivered(ticket));
        while self.sent.tickets.len() < 3 {
            let from = self.sent.up_to.max(self.done);
            let skipped = usize::try_from(from - self.done).unwrap_or_default();
            let unsent = &self.waiting.make_contiguous()[skipped..];
            if unsent.is_empty() {
                if self.is_end_wanted && !std::mem::replace(&mut self.sent.end, true) {
                    self.sent.tickets.push_back(link.send(channel, &Request::EndInput(id)));
                }
                return;
            }
            let (size, packed) = pack_some(unsent, self.sent.last_size);
            let request = Request::Input { id, from: start + from, size, packed: &packed };
            self.sent.tickets.push_back(link.send(channel, &request));
            (self.sent.up_to, self.sent.last_size) = (from + size as u64, size);
        }
    }
}

/// As many bytes as fill about one request, and their packed form.
fn pack_some(bytes: &[u8], last_size: usize) -> (usize, String) {
    let mut size = bytes.len().min((4 * last_size).clamp(16 << 10, MOST_BYTES));
    loop {
        let packed = pack(&bytes[..size]);
        if packed.len() <= REQUEST_LENGTH * 5 / 4 {
            return (size, packed);
        }
        size = size * REQUEST_LENGTH / packed.len();
    }
}
