//! A terminal that delays, loses and damages both ways.

use std::collections::VecDeque;
use std::time::Duration;

use fastrand::Rng;

use super::helper::Helper;
use crate::{Link, WRITE_LIMIT};

/// Rates are in percent, times in ticks. A tick is the time between two samples of the screen.
#[derive(Clone, Debug)]
pub struct Wire {
    pub tick: Duration,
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
    /// Frames in which a space, sent as a move of the cursor, leaves the old character standing.
    skipped_spaces: u8,
}

impl Wire {
    pub fn random(random: &mut Rng) -> Self {
        let mut rate = |most| if random.bool() { random.u8(..=most) } else { 0 };
        let [
            damaged_writes,
            lost_frames,
            torn_frames,
            blanked_frames,
            repeated_rows,
            skipped_spaces,
        ] = [30, 20, 50, 50, 30, 30].map(&mut rate);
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
            skipped_spaces,
        }
    }

    /// The benchmarks' reference link, or one that is `slowness` times slower, with these faults.
    pub fn like_reference(self, slowness: u32) -> Self {
        let tick = Duration::from_millis(50) * slowness;
        Self { tick, delay: 3, width: 120, height: 39, input_rate: 85, ..self }
    }

    pub fn loses_keys(&self) -> bool {
        self.damaged_writes > 0 || self.burst_limit < WRITE_LIMIT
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

/// The screen as last sampled, and as the controller has it: only changed cells are sent.
struct Mirror {
    sampled: Vec<Vec<u8>>,
    shown: Vec<Vec<u8>>,
}

impl Mirror {
    fn sample(&mut self, screen: &[Vec<u8>], wire: &Wire, random: &mut Rng) -> Vec<String> {
        let mut happens = |rate| random.u8(..100) < rate;
        let [is_lost, is_torn, is_blanked, repeats, skips_spaces] = [
            wire.lost_frames,
            wire.torn_frames,
            wire.blanked_frames,
            wire.repeated_rows,
            wire.skipped_spaces,
        ]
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
                    && !(skips_spaces && cell == b' ')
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

/// One terminal: a helper, and what is on its way to it and from it.
pub struct Terminal {
    pub helper: Helper,
    wire: Wire,
    mirror: Mirror,
    ticks: u32,
    keys: VecDeque<(u32, char)>,
    frames: VecDeque<(u32, Frame)>,
}

#[derive(Default)]
pub struct Frame {
    pub receipts: Vec<u32>,
    pub rows: Vec<String>,
}

impl Terminal {
    /// With the controller's end.
    pub fn open(now: Duration, wire: &Wire, pieces: &[String]) -> (Self, Link) {
        let helper = Helper::new(wire.width, wire.height, pieces.len());
        let mirror = Mirror { sampled: helper.screen.clone(), shown: helper.screen.clone() };
        let link = Link::new(now, pieces, wire.tick * (2 * wire.delay + 1), WRITE_LIMIT);
        let (keys, frames) = Default::default();
        (Self { helper, wire: wire.clone(), mirror, ticks: 0, keys, frames }, link)
    }

    /// Lets one tick pass, in which both ends act several times. Returns what the controller sees.
    pub fn tick(
        &mut self,
        now: Duration,
        random: &mut Rng,
        mut transmit: impl FnMut(Duration) -> Option<String>,
    ) -> Frame {
        let Self { helper, wire, ticks, keys, .. } = self;
        *ticks += 1;
        let mut receipts = Vec::new();
        for now in [0, 1, 2].map(|third| now + wire.tick * third / 3) {
            if let Some(write) = transmit(now) {
                assert!(write.len() <= WRITE_LIMIT && !write.contains(char::is_control));
                keys.extend(
                    wire.damage(write, random).chars().map(|key| (*ticks + wire.delay, key)),
                );
            }
            for _ in 0..wire.input_rate / 3 {
                let Some((_, key)) = keys.pop_front_if(|(due, _)| due <= ticks) else { break };
                receipts
                    .extend(helper.key(key).filter(|_| random.u8(..100) >= wire.blanked_frames));
            }
            helper.paint(now, random);
        }
        let rows = self.mirror.sample(&helper.screen, wire, random);
        self.frames.push_back((*ticks + wire.delay, Frame { receipts, rows }));
        self.frames
            .pop_front_if(|(due, _)| due <= ticks)
            .map(|(_, frame)| frame)
            .unwrap_or_default()
    }
}
