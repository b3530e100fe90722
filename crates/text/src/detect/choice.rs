//! Weighs the readings of one line against what is known of its stream.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use super::lines::Line;
use super::priors::Priors;
use super::rank::{Reading, Sample};
use crate::Encoding;
use crate::codec::{Read, Reader};
use crate::model::{Cost, bits, is_foreign_letter};

/// By how much another reading must beat valid UTF-8.
const BENEFIT_OF_DOUBT: Cost = bits(8);
/// With this many lines of UTF-8 around it, a line is in a stream of UTF-8.
const UTF8_STREAM: u32 = 5;
/// How far ahead lines are sought that bear on a choice.
const LOOKAHEAD: usize = 256 * 1024;
/// How often a stream may weigh its later lines. Garbage would at every line.
const LOOKAHEADS: u32 = 32;

pub struct Chooser {
    pub priors: Priors,
    has_utf8: bool,
    /// How many of the latest lines were UTF-8.
    utf8_streak: u32,
    lookaheads: u32,
}

impl Chooser {
    pub fn new(priors: Priors, has_utf8: bool) -> Self {
        Self { priors, has_utf8, utf8_streak: 0, lookaheads: LOOKAHEADS }
    }

    /// Records the encoding of a line, however it was chosen.
    pub fn note(&mut self, encoding: Encoding) {
        let is_utf8 = encoding == Encoding::UTF_8;
        self.priors.note(encoding, 1);
        self.has_utf8 |= is_utf8;
        self.utf8_streak = if is_utf8 { self.utf8_streak.saturating_add(1) } else { 0 };
    }

    /// The encoding of `line`. `rest` follows it, and may end inside a character if `is_cut`.
    pub fn choose(&mut self, line: &Line<'_>, rest: &[u8], is_cut: bool) -> Encoding {
        let near = &rest[..rest.len().min(LOOKAHEAD)];
        let later = || Line::all(near, is_cut || near.len() < rest.len());
        let mut sample = Sample::default();
        sample.add(line.bytes, line.ends_cut);
        let mut readings = if line.is_utf8 {
            self.rank_valid(&sample, later())
        } else {
            self.rank_invalid(&sample)
        };

        let (best, seen) = (readings[0].encoding, self.priors.seen());
        let is_new = if best == Encoding::UTF_8 { seen.is_empty() } else { !seen.contains(&best) };
        if is_new && readings.len() > 1 && self.lookaheads > 0 {
            self.lookaheads -= 1;
            self.weigh_later_lines(&mut readings, later());
        }
        readings[0].encoding
    }

    /// What it costs to assume UTF-8 in a stream that has long had none.
    fn utf8_surprise(&self) -> Cost {
        if self.has_utf8 { 0 } else { self.priors.habit() * 2 / 3 }
    }

    /// Ranks a line that is valid UTF-8. That proves little of a short one: so is GBK `目录`.
    fn rank_valid<'a>(
        &self,
        sample: &Sample,
        mut later: impl Iterator<Item = Line<'a>>,
    ) -> Vec<Reading> {
        let utf8 = (Encoding::UTF_8, self.utf8_surprise() - BENEFIT_OF_DOUBT);
        let alone = || vec![Reading::new(Encoding::UTF_8, 0)];
        // Latin-1 in UTF-8 is mostly valid GBK too, and must stay even if it is itself mojibake.
        if utf8.1 < 0 && sample.bytes.iter().all(|&byte| byte < 0xc4) {
            return alone();
        }
        let first = sample.rank([utf8])[0];
        if first.at >= 24 && first.scorer.excess() < -bits(8) {
            return alone();
        }
        let expected: Vec<_> = self.priors.expected().map(|(it, _)| it).collect();
        let is_rival =
            |it: Encoding| it.is_double_byte() || it == Encoding::CP866 || expected.contains(&it);
        let rivals = self.priors.all().into_iter().filter(|&(it, _)| is_rival(it));
        let mut readings = sample.rank([utf8].into_iter().chain(rivals));
        readings.retain(|it| it.encoding == Encoding::UTF_8 || it.is_sound(0));
        let Some(best) = readings.first() else { return alone() };

        // A table of characters has lines that read as anything. Amid UTF-8, only a common word is believed.
        let is_word = sample.bytes.windows(4).any(|four| four.iter().all(|byte| !byte.is_ascii()));
        let is_believed = best.encoding == Encoding::UTF_8
            || is_word && best.scorer.excess() <= -bits(4)
            || !(self.utf8_streak..UTF8_STREAM)
                .all(|_| later.next().is_some_and(|line| line.is_utf8));
        if is_believed { readings } else { alone() }
    }

    /// Ranks a line that is not valid UTF-8. It may still be UTF-8 with a stray byte.
    fn rank_invalid(&self, sample: &Sample) -> Vec<Reading> {
        if let Some(writer) = self.misreader(sample) {
            return vec![Reading::new(writer, 0)];
        }
        let seen = self.priors.seen();
        let prior = if self.has_utf8 && seen.is_empty() {
            -bits(7)
        } else {
            bits(2) + self.utf8_surprise()
        };
        let utf8 = [(Encoding::UTF_8, prior)];
        if seen.is_empty() {
            // Sound but for its stray bytes, as in a log that cuts its lines at a length.
            if self.utf8_streak >= UTF8_STREAM
                && let stray = sample.rank(utf8)
                && sample.lone_byte().is_none()
                && stray[0].scorer.excess() <= bits(8)
            {
                return stray;
            }
            let doubted = |(it, prior)| (it, prior + lone_byte_doubt(sample, it));
            return survey(sample, self.priors.all().into_iter().map(doubted).chain(utf8));
        }
        let expected = sample.rank(self.priors.expected().chain(utf8));
        if seen.contains(&expected[0].encoding) && expected[0].scorer.excess() <= 0 {
            return expected;
        }
        // Only sound text brings a new encoding into a stream. Well-formed pairs of bytes, however
        // rare their characters, hardly come from a single-byte page.
        let habit = self.priors.habit();
        let is_paired = seen.iter().any(|it| it.is_double_byte() && !it.decode(&sample.bytes).1);
        let mut readings = sample.rank(self.priors.all().into_iter().chain(utf8));
        readings.retain(|it| {
            let strictness =
                if is_paired && !it.encoding.is_double_byte() { 2 * habit } else { habit };
            it.encoding == Encoding::UTF_8 || seen.contains(&it.encoding) || it.is_sound(strictness)
        });
        if readings.is_empty() { expected } else { readings }
    }

    /// The page of a program that misread UTF-8 and printed the result. Its bytes are UTF-8 again,
    /// but for a `?` where one was left over. They are evidence of the fault, and stay as they are.
    fn misreader(&self, sample: &Sample) -> Option<Encoding> {
        let (page, _) = self.priors.expected().find(|(it, _)| it.is_double_byte())?;
        let mut chunks = sample.bytes.utf8_chunks();
        let mut follows_error = false;
        let is_marked = chunks.all(|chunk| {
            let is_marked = !follows_error || chunk.valid().starts_with('?');
            follows_error = true;
            is_marked && chunk.invalid().len() != 1
        });
        (is_marked && !page.decode(&sample.bytes).1 && sample.bytes.contains(&b'?')).then_some(page)
    }

    /// Charges each reading what the later lines would cost after it, and sorts them again.
    fn weigh_later_lines<'a>(
        &self,
        readings: &mut [Reading],
        later: impl Iterator<Item = Line<'a>>,
    ) {
        let mut lines = later.filter(|it| !it.is_utf8);
        let (mut sample, mut count) = (Sample::default(), 0);
        while !sample.is_full()
            && let Some(line) = lines.next()
        {
            sample.add(line.bytes, line.ends_cut);
            count += 1;
        }
        if sample.bytes.is_empty() {
            return;
        }
        let later = survey(&sample, self.priors.all());
        for reading in &mut *readings {
            let mut after = self.priors.clone();
            after.note(reading.encoding, count);
            let costs = later
                .iter()
                .map(|it| it.total() - self.priors.cost(it.encoding) + after.cost(it.encoding));
            reading.prior += costs.min().unwrap_or(0);
            if reading.is_lossy && reading.encoding == Encoding::UTF_8 && !later[0].is_lossy {
                reading.prior += bits(8);
            }
            // One line in an encoding of its own, amid lines in a known one, is most unusual.
            if self.priors.seen().contains(&later[0].encoding) {
                reading.prior += self.priors.cost(reading.encoding) / 2;
            }
        }
        readings.sort_by_key(Reading::total);
    }
}

/// One byte beyond ASCII may be an accented letter, but it is hardly a line's only Cyrillic one.
fn lone_byte_doubt(sample: &Sample, encoding: Encoding) -> Cost {
    let Some(byte) = sample.lone_byte() else { return 0 };
    match Reader::new(encoding).read(&[byte]) {
        (Read::Char(c), _) if is_foreign_letter(c) => bits(12),
        _ => 0,
    }
}

/// Ranks a sample. If no reading of a long one is sound, it may be in a language that the model
/// does not know, and chardetng has a say.
fn survey(
    sample: &Sample,
    candidates: impl IntoIterator<Item = (Encoding, Cost)> + Clone,
) -> Vec<Reading> {
    const VOTE: Cost = bits(24);
    let readings = sample.rank(candidates.clone());
    if sample.bytes.len() < 256 || readings[0].scorer.excess() <= 0 || readings.len() == 1 {
        return readings;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample.bytes, !sample.ends_cut);
    let guess = Encoding::for_web(detector.guess(None, Utf8Detection::Deny));
    let backed =
        |(encoding, prior)| (encoding, if Some(encoding) == guess { prior - VOTE } else { prior });
    sample.rank(candidates.into_iter().map(backed))
}
