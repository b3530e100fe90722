//! Messages share a link by channels, which take turns. Within a channel they keep their order.

use std::collections::{BTreeMap, VecDeque};

pub type Channel = u32;
/// Goes before all others.
pub const CONTROL: Channel = 0;
/// Names a message that was sent.
pub type Ticket = u64;

#[derive(Debug)]
struct Queued {
    ticket: Ticket,
    channel: Channel,
    text: String,
    /// How much of it is in packets already.
    packed: usize,
}

/// Messages that are yet to be cut into packets.
#[derive(Debug, Default)]
pub struct Outbox {
    queue: VecDeque<Queued>,
    last_ticket: Ticket,
    /// The channel, other than control, that had the last turn.
    last_turn: Channel,
}

impl Outbox {
    pub fn push(&mut self, channel: Channel, message: &str) -> Ticket {
        self.last_ticket += 1;
        let text = format!("{message}!");
        self.queue.push_back(Queued { ticket: self.last_ticket, channel, text, packed: 0 });
        self.last_ticket
    }

    /// Takes a message back, if its end is in no packet yet. Then it will never be acted on.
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

    pub fn holds(&self, ticket: Ticket) -> bool {
        self.queue.iter().any(|queued| queued.ticket == ticket)
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// The channel whose turn it is, and how much is left of its first message.
    pub fn turn(&self) -> Option<(Channel, usize)> {
        let rank = |queued: &&Queued| {
            (queued.channel != CONTROL, queued.channel <= self.last_turn, queued.channel)
        };
        let first = self.queue.iter().min_by_key(rank)?;
        Some((first.channel, first.text.len() - first.packed))
    }

    /// Up to `room` characters of a channel, and the messages that end in them.
    pub fn cut(&mut self, channel: Channel, room: usize) -> (String, Vec<Ticket>) {
        if channel != CONTROL {
            self.last_turn = channel;
        }
        let (mut text, mut ended) = (String::new(), Vec::new());
        self.queue.retain_mut(|queued| {
            if queued.channel == channel {
                let end = queued.text.len().min(queued.packed + room - text.len());
                text.push_str(&queued.text[queued.packed..end]);
                queued.packed = end;
            }
            let is_whole = queued.packed == queued.text.len();
            ended.extend(is_whole.then_some(queued.ticket));
            !is_whole
        });
        (text, ended)
    }
}

/// Puts messages together from rows, which it must be given in order.
#[derive(Debug, Default)]
pub struct Inbox {
    channel: Channel,
    unfinished: BTreeMap<Channel, String>,
    messages: VecDeque<String>,
}

impl Inbox {
    pub fn push(&mut self, channel: Option<Channel>, text: &str) {
        self.channel = channel.unwrap_or(self.channel);
        for part in text.split_inclusive('!') {
            self.unfinished.entry(self.channel).or_default().push_str(part.trim_end_matches('!'));
            if part.ends_with('!') {
                self.messages.extend(self.unfinished.remove(&self.channel));
            }
        }
    }

    pub fn pop(&mut self) -> Option<String> {
        self.messages.pop_front()
    }

    pub fn unfinished(&self) -> impl Iterator<Item = &str> {
        self.unfinished.values().map(String::as_str)
    }

    pub fn forget_unfinished(&mut self) {
        self.unfinished.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_goes_first_and_the_rest_take_turns() {
        let mut outbox = Outbox::default();
        for (channel, message) in [(5, "aaa"), (5, "b"), (1, "ccc"), (CONTROL, "ddd")] {
            outbox.push(channel, message);
        }
        let cut = || outbox.turn().map(|(channel, _)| outbox.cut(channel, 2).0);
        let packets: Vec<_> = std::iter::from_fn(cut).collect();
        assert_eq!(packets, ["dd", "d!", "cc", "aa", "c!", "a!", "b!"]);
    }
}
