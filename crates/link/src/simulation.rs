//! The link against a model of the loader and the helper, over a wire that loses and damages both
//! ways. The model follows `scripts/link.ps1`, and echoes each message.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use fastrand::Rng;

use super::{Link, PIECE, WRITE_LIMIT, check};

const RUNS: u64 = 10_000;
const ALPHABET: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=:";

/// Rates are in percent, times in ticks. A tick is the time between two samples of the screen.
#[derive(Debug)]
struct Wire {
    tick: Duration,
    delay: u32,
    width: usize,
    height: usize,
    /// Characters that reach the helper in a tick.
    input_rate: usize,
    /// Writes longer than this always lose their tails.
    burst_limit: usize,
    damaged_writes: u8,
    lost_frames: u8,
    torn_frames: u8,
    blanked_frames: u8,
    repeated_rows: u8,
}

impl Wire {
    fn random(random: &mut Rng) -> Self {
        let mut rate = |most| if random.bool() { random.u8(..=most) } else { 0 };
        let [damaged_writes, lost_frames, torn_frames, blanked_frames, repeated_rows] =
            [30, 20, 50, 50, 30].map(&mut rate);
        let (width, height) = [(120, 39), (160, 52), (80, 24), (40, 6)][random.usize(..4)];
        Self {
            tick: Duration::from_millis([20, 50, 50, 500][random.usize(..4)]),
            delay: random.u32(..=6),
            width,
            height,
            input_rate: random.usize(45..400),
            burst_limit: if random.u8(..20) == 0 { 120 } else { 220 },
            damaged_writes,
            lost_frames,
            torn_frames,
            blanked_frames,
            repeated_rows,
        }
    }

    fn damage(&self, mut write: String, random: &mut Rng) -> String {
        write.truncate(self.burst_limit);
        if random.u8(..100) < self.damaged_writes {
            let (length, at) = (write.len(), random.usize(..write.len()));
            let lost = [0..at.min(8), at..length, 0..length, at..at + 1];
            write.replace_range(lost[random.usize(..4)].clone(), "");
        }
        write
    }
}

#[derive(Default)]
struct Helper {
    /// How many the loader needs, and those that it has.
    pieces: (usize, BTreeSet<u32>),
    typed: String,
    expected: u32,
    early: BTreeMap<u32, String>,
    inbox: String,
    /// Every request that it acted on.
    ran: Vec<String>,
    rows: Vec<String>,
    again: VecDeque<usize>,
    painted: usize,
    acked: usize,
    limit: usize,
    poll: usize,
    answered: usize,
    owed: bool,
    pace: Duration,
    due: Duration,
    screen: Vec<Vec<u8>>,
    slots_used: usize,
}

impl Helper {
    fn new(wire: &Wire, pieces: u32) -> Self {
        let mut helper = Self {
            pieces: (pieces as usize, BTreeSet::new()),
            expected: pieces,
            limit: 99,
            pace: Duration::from_millis(99),
            screen: vec![vec![b' '; wire.width]; wire.height],
            ..Self::default()
        };
        helper.send("hello");
        helper
    }

    fn is_loaded(&self) -> bool {
        self.pieces.1.len() == self.pieces.0
    }

    fn send(&mut self, message: &str) {
        let mut text = &*format!("{message}!");
        while !text.is_empty() {
            let number = self.rows.len().to_string();
            let (row, rest) =
                text.split_at(text.len().min(self.screen[0].len() - 9 - number.len()));
            self.rows.push(format!("{number},{row}"));
            text = rest;
        }
    }

    /// Returns the loader's receipt, if any.
    fn key(&mut self, key: char) -> Option<u32> {
        if key != '.' {
            self.typed.push(key);
            return None;
        }
        let frame = std::mem::take(&mut self.typed);
        if !self.is_loaded() {
            let (number, _) =
                frame.split_once('-').filter(|(n, text)| n.len() == 2 && text.len() == PIECE)?;
            let number = number.parse().ok()?;
            self.pieces.1.insert(number);
            return Some(number);
        }
        let (_, body) = frame.split_at_checked(6).filter(|(sum, body)| *sum == check('>', body))?;
        self.receive(body);
        None
    }

    fn receive(&mut self, body: &str) {
        self.owed = true;
        let (number, text) = body.split_once(',').unwrap();
        if let Ok(number) = number.parse() {
            if number >= self.expected {
                self.early.insert(number, text.into());
            }
        } else {
            let fields: Vec<usize> = text.split(',').map(|field| field.parse().unwrap()).collect();
            (self.poll, self.acked, self.limit) = (fields[0], fields[1], fields[2]);
            self.pace = Duration::from_millis(fields[3] as u64);
            self.again.extend(fields[5..].chunks(2).flat_map(|range| range[0]..=range[1]));
        }
        while let Some(text) = self.early.remove(&self.expected) {
            self.expected += 1;
            self.inbox += &text;
            while let Some(end) = self.inbox.find('!') {
                let request = self.inbox[..end].to_owned();
                self.inbox.drain(..=end);
                if !request.ends_with('-') {
                    self.send(&answer(&request));
                    self.ran.push(request);
                }
            }
        }
    }

    fn paint(&mut self, now: Duration, random: &mut Rng) {
        let (height, last) = (self.screen.len(), self.rows.len().min(self.limit));
        let reminds = self.acked < self.painted && now > self.due + 4 * self.pace;
        let has_news = self.owed || !self.again.is_empty() || self.painted < last;
        if !self.is_loaded() || now < self.due || !(has_news || reminds) {
            return;
        }
        let mut page = Vec::new();
        for _ in 1..height {
            if let Some(number) = self.again.pop_front() {
                page.extend((number >= self.acked).then(|| self.rows[number].clone()));
            } else if self.painted < last {
                page.push(self.rows[self.painted].clone());
                self.painted += 1;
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

/// Some requests have answers of many screens.
fn answer(request: &str) -> String {
    request.repeat(if request.len().is_multiple_of(7) { 40 } else { 1 })
}

/// The screen as last sampled, and as the controller has it: only changed cells are sent.
struct Mirror {
    sampled: Vec<Vec<u8>>,
    shown: Vec<Vec<u8>>,
}

impl Mirror {
    fn sample(&mut self, screen: &[Vec<u8>], wire: &Wire, random: &mut Rng) -> Vec<String> {
        let mut happens = |rate| random.u8(..100) < rate;
        let [is_lost, is_torn, is_blanked, repeats] =
            [wire.lost_frames, wire.torn_frames, wire.blanked_frames, wire.repeated_rows]
                .map(&mut happens);
        let changed: Vec<_> =
            (0..wire.height).filter(|&row| self.sampled[row] != screen[row]).collect();
        let cells = changed.len() * wire.width;
        let tear = if is_torn { random.usize(..=cells) } else { cells };
        let blanks = [(); 5].map(|()| if is_blanked { random.usize(..=cells) } else { cells });
        let mut rows = Vec::new();
        for (index, &row) in changed.iter().enumerate() {
            for (column, &cell) in screen[row].iter().enumerate() {
                let at = index * wire.width + column;
                if at < tear
                    && std::mem::replace(&mut self.sampled[row][column], cell) != cell
                    && !is_lost
                {
                    self.shown[row][column] = if blanks.contains(&at) { b' ' } else { cell };
                }
            }
            rows.push(row);
        }
        rows.extend(repeats.then(|| random.usize(..wire.height)));
        rows.iter().map(|&row| String::from_utf8(self.shown[row].clone()).unwrap()).collect()
    }
}

fn simulate(seed: u64) {
    let random = &mut Rng::with_seed(seed);
    let wire = Wire::random(random);
    let text = |random: &mut Rng, length| -> String {
        (0..length).map(|_| char::from(ALPHABET[random.usize(..ALPHABET.len())])).collect()
    };
    let pieces: Vec<_> = (0..random.u32(1..4)).map(|_| text(random, PIECE)).collect();
    let mut link = Link::new(&pieces, wire.tick * (2 * wire.delay + 1), WRITE_LIMIT);
    let mut helper = Helper::new(&wire, pieces.len().try_into().unwrap());
    let mut mirror = Mirror { sampled: helper.screen.clone(), shown: helper.screen.clone() };
    let (mut keys, mut frames) = (VecDeque::new(), VecDeque::new());
    let (mut unsent, mut sent, mut received) = (random.u32(1..6), Vec::new(), Vec::new());

    for tick in 0.. {
        let now = wire.tick * tick;
        assert!(!link.is_dead(now) && tick < 20_000, "seed {seed} is stuck at {now:?}: {wire:?}");
        if unsent > 0 && random.u8(..4) == 0 {
            let length = random.usize(1..400);
            let request = text(random, length);
            sent.push((link.send(&request), request));
            unsent -= 1;
        }
        if random.u8(..30) == 0 {
            sent.pop_if(|(ticket, _)| link.withdraw(*ticket));
        }
        // Both ends act several times between two samples.
        let mut receipts = Vec::new();
        for now in [0, 1, 2].map(|third| now + wire.tick * third / 3) {
            if let Some(write) = link.transmit(now) {
                assert!(write.len() <= WRITE_LIMIT && !write.contains(char::is_control));
                keys.extend(wire.damage(write, random).chars().map(|key| (tick + wire.delay, key)));
            }
            for _ in 0..wire.input_rate / 3 {
                let Some((_, key)) = keys.pop_front_if(|(due, _)| *due <= tick) else { break };
                receipts
                    .extend(helper.key(key).filter(|_| random.u8(..100) >= wire.blanked_frames));
            }
            helper.paint(now, random);
        }
        frames.push_back((
            tick + wire.delay,
            receipts,
            mirror.sample(&helper.screen, &wire, random),
        ));
        while let Some((_, receipts, rows)) = frames.pop_front_if(|(due, ..)| *due <= tick) {
            link.on_pieces(now + wire.tick, |number| receipts.contains(&number));
            for row in rows {
                link.on_row(now + wire.tick, &row);
            }
        }
        received.extend(std::iter::from_fn(|| link.receive()));

        let delivered = sent.iter().filter(|(ticket, _)| *ticket <= link.delivered()).count();
        assert!(delivered <= helper.ran.len(), "seed {seed} claims a delivery too soon");
        if unsent == 0 && delivered == sent.len() && received.len() > sent.len() && !link.is_busy()
        {
            break;
        }
    }
    let requests: Vec<_> = sent.into_iter().map(|(_, request)| request).collect();
    assert_eq!(helper.ran, requests, "seed {seed}: each request runs once, in order");
    let answers: Vec<_> = requests.iter().map(|request| answer(request)).collect();
    assert_eq!(received[0], "hello");
    assert_eq!(received[1..], answers, "seed {seed}");
}

#[test]
fn every_message_arrives_once_and_exactly() {
    (0..RUNS).for_each(simulate);
}

#[test]
fn silence_is_noticed() {
    let mut link = Link::new(&[], Duration::from_millis(300), WRITE_LIMIT);
    let status = format!(",0,0,0,{}", check('<', ",0,0,0,"));
    assert!(link.on_row(Duration::ZERO, &status));
    let at = Duration::from_secs;
    assert!(link.is_responsive(at(1)) && !link.is_responsive(at(2)));
    assert!(!link.is_dead(at(20)) && link.is_dead(at(21)));
}
