//! A model of `helper/install.ps1` and `helper/link.ps1`.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use fastrand::Rng;

use crate::{CONTROL, Channel, PIECE, check};

#[derive(Default)]
pub struct Helper {
    pieces_needed: usize,
    pub pieces: BTreeMap<u32, String>,
    typed: String,
    expected: u32,
    early: BTreeMap<u32, (Option<Channel>, String)>,
    in_channel: Channel,
    inbox: BTreeMap<Channel, String>,
    /// Whole, and for the job host to take.
    pub requests: VecDeque<(Channel, String)>,
    outbox: VecDeque<(Channel, String)>,
    out_channel: Option<Channel>,
    rows: BTreeMap<usize, String>,
    again: VecDeque<usize>,
    painted: usize,
    acked: usize,
    limit: usize,
    poll: usize,
    answered: usize,
    owed: bool,
    pace: Duration,
    due: Duration,
    pub screen: Vec<Vec<u8>>,
    slots_used: usize,
}

impl Helper {
    pub fn new(width: usize, height: usize, pieces_needed: usize) -> Self {
        Self {
            pieces_needed,
            expected: pieces_needed.try_into().unwrap(),
            limit: 99,
            owed: true,
            pace: Duration::from_millis(99),
            screen: vec![vec![b' '; width]; height],
            ..Self::default()
        }
    }

    fn is_installed(&self) -> bool {
        self.pieces.len() == self.pieces_needed
    }

    pub fn send(&mut self, channel: Channel, message: &str) {
        match self.outbox.iter_mut().find(|(it, _)| *it == channel) {
            Some((_, text)) => text.extend([message, "!"]),
            None => self.outbox.push_back((channel, format!("{message}!"))),
        }
    }

    /// Returns the receipt for a piece, if any.
    pub fn key(&mut self, key: char) -> Option<u32> {
        if key != if self.is_installed() { '.' } else { '~' } {
            self.typed.push(key);
            return None;
        }
        let frame = std::mem::take(&mut self.typed);
        if !self.is_installed() {
            let (number, text) =
                frame.split_once(':').filter(|(n, text)| n.len() == 2 && text.len() == PIECE)?;
            let number = number.parse().ok()?;
            self.pieces.insert(number, text.into());
            return Some(number);
        }
        let (_, body) = frame.split_at_checked(6).filter(|(sum, body)| *sum == check('>', body))?;
        self.receive(body);
        None
    }

    fn receive(&mut self, body: &str) {
        self.owed = true;
        let (head, text) = body.split_once(',').unwrap();
        let mut head = head.split(':').map(|number| number.parse().ok());
        match head.next().flatten() {
            Some(number) if number < self.expected => {}
            Some(number) => drop(self.early.insert(number, (head.next().flatten(), text.into()))),
            None => {
                let fields: Vec<usize> =
                    text.split(',').map(|field| field.parse().unwrap()).collect();
                (self.poll, self.acked, self.limit) =
                    (fields[0], self.acked.max(fields[1]), fields[2]);
                self.rows = self.rows.split_off(&self.acked);
                self.pace = Duration::from_millis(fields[3] as u64);
                self.again.extend(fields[5..].chunks(2).flat_map(|range| range[0]..=range[1]));
            }
        }
        while let Some((channel, text)) = self.early.remove(&self.expected) {
            self.expected += 1;
            self.in_channel = channel.unwrap_or(self.in_channel);
            for part in text.split_inclusive('!') {
                self.inbox.entry(self.in_channel).or_default().push_str(part.trim_end_matches('!'));
                if part.ends_with('!') {
                    let request = self.inbox.remove(&self.in_channel).unwrap();
                    self.act_on(request);
                }
            }
        }
    }

    fn act_on(&mut self, request: String) {
        if let Some(first_row) = request.strip_prefix("skip:").map(|row| row.parse().unwrap()) {
            (self.painted, self.acked, self.limit) = (first_row, first_row, first_row + 99);
            (self.rows, self.again, self.outbox, self.out_channel) = Default::default();
        }
        if !request.ends_with('-') {
            self.requests.push_back((self.in_channel, request));
        }
    }

    fn new_row(&mut self) -> Option<String> {
        let turn = self.outbox.iter().position(|(channel, _)| *channel == CONTROL).unwrap_or(0);
        let (channel, mut text) = self.outbox.remove(turn)?;
        let mut row = if self.out_channel.replace(channel) == Some(channel) {
            format!("{},", self.painted)
        } else {
            format!("{}:{channel},", self.painted)
        };
        row.extend(text.drain(..text.len().min(self.screen[0].len() - 8 - row.len())));
        self.outbox.extend((!text.is_empty()).then_some((channel, text)));
        self.rows.insert(self.painted, row.clone());
        self.painted += 1;
        Some(row)
    }

    pub fn paint(&mut self, now: Duration, random: &mut Rng) {
        let height = self.screen.len();
        let reminds = self.acked < self.painted && now > self.due + 4 * self.pace;
        let has_rows =
            !self.again.is_empty() || !self.outbox.is_empty() && self.painted < self.limit;
        if !self.is_installed() || now < self.due || !(self.owed || has_rows || reminds) {
            return;
        }
        let mut page = Vec::new();
        for _ in 1..height {
            if let Some(number) = self.again.pop_front() {
                page.extend(self.rows.get(&number).cloned());
            } else if self.painted < self.limit {
                page.extend(self.new_row());
            }
        }
        if self.again.is_empty() {
            self.answered = self.poll;
        }
        let early: Vec<_> = self.early.keys().map(u32::to_string).collect();
        page.push(format!(
            ",{},{},{},{}",
            self.answered,
            self.painted,
            self.expected,
            early.join(",")
        ));
        for row in &page {
            let (sum, is_odd_lap) = (check('<', row), self.slots_used / height % 2 == 1);
            let line = if is_odd_lap { format!("{sum}{row}.") } else { format!("{row}{sum}.") };
            let cells = &mut self.screen[self.slots_used % height];
            let line = format!("{line:>0$}", random.usize(..cells.len()));
            cells.fill(b' ');
            cells.iter_mut().zip(line.bytes()).for_each(|(cell, byte)| *cell = byte);
            self.slots_used += 1;
        }
        self.due =
            now + self.pace * u32::try_from(page.len()).unwrap() / u32::try_from(height).unwrap();
        self.owed = false;
    }
}
