//! The cheapest path through bytes in which ASCII is itself.
//!
//! A path reads each word in some encoding. It pays what the model asks for the text, and a price
//! for each change of encoding. Paths that fall far behind are dropped.

use std::ops::Range;

use super::priors::{Encodings, Priors, is_oem};
use super::rank::{BEAM, Reading};
use super::skim::Skimmer;
use super::word::{Doubts, Word, is_separator};
use super::{Run, cut, push_run};
use crate::Encoding;
use crate::codec::{Read, Reader};
use crate::model::{Cost, bits, script};
use crate::prices::Price;

/// How many bytes of a word every path reads, and how many the paths read that stay close.
const HEAD: usize = 12;
const WHOLE: usize = 240;
/// After this many words with one encoding in the lead, what is familiar in it is skimmed.
const SETTLED: u32 = 8;
/// After this many changes of encoding, or words that no page made sound, unexpected pages are
/// tried only now and then.
const PATIENCE: u32 = 256;

/// What a stream has been in so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct History {
    used: Encodings,
    current: Option<Encoding>,
    /// The latest that is not UTF-8.
    page: Option<Encoding>,
}

impl History {
    fn doubt(self, encoding: Encoding, doubts: Doubts) -> Cost {
        match encoding {
            Encoding::UTF_8 if self.used.has(encoding) => 0,
            Encoding::UTF_8 => doubts.first_utf8,
            _ => doubts.page,
        }
    }

    pub fn then(self, encoding: Encoding) -> Self {
        let page = Some(encoding).filter(|it| it.is_page()).or(self.page);
        Self { used: self.used.with(encoding), current: Some(encoding), page }
    }
}

#[derive(Clone, Copy)]
struct Path {
    reading: Reading,
    history: History,
    /// The index of its latest change.
    change: Option<usize>,
}

struct Change {
    at: usize,
    to: Encoding,
    previous: Option<usize>,
    before: History,
}

/// What lasts from one part of a stream to the next.
#[derive(Clone, Debug)]
pub struct Searcher {
    pub priors: Priors,
    history: History,
    skimmer: Skimmer,
    /// How many words were read, and how many in a row with the same encoding in the lead.
    words: u32,
    streak: u32,
    /// How often the lead has changed.
    changes: u32,
    fruitless: u32,
    /// The previous piece of the stream ended within a word.
    pub is_within_word: bool,
    /// The other encodings in which all of the latest part reads nearly as well, with how far they trail.
    pub rivals: Vec<(Encoding, Cost)>,
}

impl Searcher {
    pub fn new(mut priors: Priors, earlier: &[Encoding]) -> Self {
        let mut history = History::default();
        for encoding in earlier.iter().map(|it| it.family()) {
            if encoding.is_page() {
                priors.expect(encoding, 0);
            }
            if encoding.is_page() || encoding == Encoding::UTF_8 {
                history = history.then(encoding);
            }
        }
        // ASCII counts as UTF-8, so a page says more.
        history.current = history.page.or(history.current);
        let words = if history.page.is_some() { 256 } else { 0 };
        let skimmer = Skimmer::default();
        Self {
            priors,
            history,
            skimmer,
            words,
            streak: 0,
            changes: 0,
            fruitless: 0,
            is_within_word: false,
            rivals: Vec::new(),
        }
    }

    /// Takes note that the stream starts with UTF-8's byte order mark.
    pub fn note_mark(&mut self) {
        self.history = self.history.then(Encoding::UTF_8);
    }

    /// Adds the runs of `stream[part]` to `runs`.
    pub fn plan(&mut self, stream: &[u8], part: Range<usize>, ends_cut: bool, runs: &mut Vec<Run>) {
        let bytes = &stream[..part.end];
        let first = self.history.current.unwrap_or(Encoding::UTF_8);
        let mut reading = Reading::new(first, 0);
        reading.at = part.start;
        let mut paths = Vec::with_capacity(16);
        paths.push(Path { reading, history: self.history, change: None });
        let mut search = Search {
            bytes,
            ends_cut,
            utf8_end: utf8_end(bytes, part.start, ends_cut),
            all_is_utf8: false,
            paths,
            next: Vec::with_capacity(16),
            changes: Vec::new(),
            searcher: self,
        };
        search.all_is_utf8 = search.utf8_end == part.end && search.searcher.history.page.is_none();
        search.run(part.start);

        let Search { paths, changes, all_is_utf8, .. } = search;
        let misreader = self.priors.double_byte_host().filter(|_| !all_is_utf8);
        let mut add = |run: Range<usize>, encoding| match misreader {
            Some(page) if encoding == Encoding::UTF_8 => push_misread_lines(runs, bytes, run, page),
            _ => push_run(runs, Run::text(run, encoding)),
        };
        let best = paths[0];
        let mut starts: Vec<_> = std::iter::successors(best.change, |&it| changes[it].previous)
            .map(|it| &changes[it])
            .collect();
        starts.reverse();
        let (mut start, mut encoding) = (part.start, first);
        for change in starts {
            if !bytes[start..change.at].is_ascii() {
                add(start..change.at, encoding);
                start = change.at;
            }
            encoding = change.to;
        }
        add(start..part.end, encoding);
        // A change for the start of a character is made again when the rest has come.
        let is_open =
            |it: &&Change| ends_cut && cut::unfinished(&bytes[it.at..], it.to) == part.end - it.at;
        self.history =
            best.change.map(|it| &changes[it]).filter(is_open).map_or(best.history, |it| it.before);
        let is_whole =
            |it: &&Path| it.history.used == Encodings::default().with(it.reading.encoding);
        let lag = |it: &Path| (it.reading.encoding, it.reading.total() - best.reading.total());
        self.rivals.clear();
        self.rivals
            .extend(paths[1..].iter().filter(is_whole).filter(|it| !it.reading.is_lossy).map(lag));
    }

    /// How far a path may trail. A long stream that keeps changing its encoding must still be read quickly.
    fn beam(&self) -> Cost {
        if self.changes < PATIENCE { BEAM } else { BEAM / 2 }
    }

    /// One byte beyond ASCII is often a sign of the host's page, and seldom a word in a foreign script.
    fn lone_letter(&self, page: Encoding, word: &[u8]) -> Cost {
        let is_foreign = || matches!(Reader::new(page).read(word).0, Read::Char(c) if script(c).is_some_and(|it| Some(it) != script('a')));
        let is_lone = word.get(1).is_none_or(u8::is_ascii) && word[1..].is_ascii();
        if is_lone && page.is_page() && self.priors.is_abroad(page) && is_foreign() {
            2 * Price::LoneByte.cost()
        } else {
            0
        }
    }

    /// What it costs to go from `history` into `to` at the start of a line. `rarity` is its prior.
    fn price(&self, history: History, to: Encoding, rarity: Cost) -> Cost {
        let habit =
            Price::Habit.cost() * Cost::from((self.words / 2).checked_ilog2().unwrap_or(0).min(8));
        let change = match history {
            History { current: None, .. } => return rarity,
            History { used, .. } if used.has(to) => Price::Return.cost(),
            _ if to == Encoding::UTF_8 => Price::FirstUtf8.cost() + habit / 2,
            History { page: None, .. } => Price::FirstPage.cost() + rarity,
            History { page, .. } if self.priors.expects(to, page) => {
                Price::SecondHostPage.cost() + habit
            }
            _ => Price::SecondPage.cost() + rarity + habit,
        };
        change + self.priors.surcharge()
    }
}

/// Adds a run of UTF-8. A program that misread UTF-8 as `page` and printed the result has written
/// UTF-8 again, but for a `?` where a byte was left over. Such lines show the fault, so they stay as printed.
fn push_misread_lines(runs: &mut Vec<Run>, bytes: &[u8], run: Range<usize>, page: Encoding) {
    let mut at = run.start;
    let is_marked = |line: &[u8]| {
        let mut pairs = line.utf8_chunks().zip(line.utf8_chunks().skip(1)).peekable();
        pairs.peek().is_some()
            && pairs.all(|(cut, next)| cut.invalid().len() > 1 && next.valid().starts_with('?'))
    };
    if memchr::memchr(b'?', &bytes[run.clone()]).is_some() {
        for line in bytes[run.clone()].split_inclusive(|&byte| byte == b'\n') {
            let encoding =
                if is_marked(line) && !page.decode(line).1 { page } else { Encoding::UTF_8 };
            push_run(runs, Run::text(at..at + line.len(), encoding));
            at += line.len();
        }
    } else {
        push_run(runs, Run::text(run, Encoding::UTF_8));
    }
}

/// Where the valid UTF-8 that starts at `from` ends.
fn utf8_end(bytes: &[u8], from: usize, ends_cut: bool) -> usize {
    match simdutf8::compat::from_utf8(&bytes[from..]) {
        Err(error) if !ends_cut || error.error_len().is_some() => from + error.valid_up_to(),
        _ => bytes.len(),
    }
}

struct Search<'a> {
    searcher: &'a mut Searcher,
    bytes: &'a [u8],
    ends_cut: bool,
    /// The next byte that is not valid UTF-8, unless it has been passed.
    utf8_end: usize,
    /// Nothing in the stream so far has needed a page.
    all_is_utf8: bool,
    /// The cheapest first. Never empty.
    paths: Vec<Path>,
    next: Vec<Path>,
    changes: Vec<Change>,
}

impl Search<'_> {
    fn run(&mut self, start: usize) {
        /// With no more than this to come, skimming would not pay for its tables.
        const NEAR_END: usize = 512;
        let (mut at, mut doubted) = (start, start);
        let starts_line =
            start > 0 || !self.searcher.is_within_word || self.paths[0].history.current.is_none();
        while let Some(word) = Word::next(self.bytes, at, at == start && starts_line, self.ends_cut)
        {
            let leader = self.paths[0].reading.encoding;
            self.read(&word);
            at = word.end;
            let Searcher { words, streak, changes, skimmer, .. } = self.searcher;
            let best = self.paths[0].reading.encoding;
            *words = words.saturating_add(1);
            *changes = changes.saturating_add((best != leader).into());
            *streak = if best == leader { streak.saturating_add(1) } else { 0 };
            if self.bytes.len() - at < NEAR_END {
                continue;
            }
            skimmer.learn(best, &self.bytes[word.start..word.end]);
            if at > doubted && *streak >= SETTLED && self.bytes[at - 1].is_ascii() {
                (at, doubted) = self.skim(at);
            }
        }
    }

    /// Passes over what is familiar in the leading encoding. Gives the place to go on from, and
    /// that of the first doubtful word.
    fn skim(&mut self, from: usize) -> (usize, usize) {
        /// A rival in step with the leader has seen the same bytes before. Any other must be this far behind.
        const BEATEN: Cost = bits(16);
        const LINE: usize = 256;
        let Path { reading: leader, history, .. } = self.paths[0];
        let is_single = |it: Encoding| it.is_page() && !it.is_double_byte();
        let is_in_step = |it: &Path| {
            let encoding = it.reading.encoding;
            encoding == leader.encoding || is_single(encoding) && is_single(leader.encoding)
        };
        let is_close = |it: &Path| !is_in_step(it) && it.reading.total() < leader.total() + BEATEN;
        if self.searcher.streak < 8 * SETTLED && self.paths.iter().any(is_close) {
            return (from, from);
        }
        let mut end = self.bytes.len();
        if leader.encoding == Encoding::UTF_8 {
            if self.utf8_end < from {
                self.utf8_end = utf8_end(self.bytes, from, self.ends_cut);
            }
            end = self.utf8_end;
        }
        let has_utf8 = history.used.has(Encoding::UTF_8);
        let doubted =
            from + self.searcher.skimmer.skim(leader.encoding, has_utf8, &self.bytes[from..end]);
        // What is doubtful may have begun with its line.
        let near = from.max(doubted.saturating_sub(LINE));
        let resume = match memchr::memrchr(b'\n', &self.bytes[near..doubted]) {
            _ if doubted == self.bytes.len() => doubted,
            Some(feed) => near + feed,
            None => (from..=near).rfind(|&at| is_separator(self.bytes[at])).unwrap_or(from),
        };
        if !self.bytes[from..resume].is_ascii() {
            self.paths.retain(is_in_step);
        }
        (resume, doubted)
    }

    /// Takes every path through a word, and starts new ones at it.
    fn read(&mut self, word: &Word<'_>) {
        let (bytes, ends_cut) = (self.bytes, self.ends_cut);
        let doubts = word.doubts(bytes, self.all_is_utf8);
        let beam = self.searcher.beam();
        let head = word.end.min(word.start + HEAD);
        let (mut least, mut is_sound) = (Cost::MAX / 8, false);
        self.next.clear();
        for path in &mut self.paths {
            let taken = path.reading.at.saturating_sub(word.start - word.before.len());
            for &byte in word.before.iter().skip(taken) {
                path.reading.scorer.push(byte.into());
            }
            path.reading.at = path.reading.at.max(word.start);
            let mut next = Path { history: path.history.then(path.reading.encoding), ..*path };
            next.reading.prior += path.history.doubt(path.reading.encoding, doubts);
            next.reading.prior +=
                self.searcher.lone_letter(next.reading.encoding, &bytes[word.start..word.end]);
            next.reading.advance(bytes, head, least + beam, ends_cut);
            if next.reading.total() <= least {
                least = next.reading.total();
                is_sound = next.reading.scorer.excess() <= path.reading.scorer.excess();
            }
            if next.reading.total() <= least + beam {
                self.next.push(next);
            }
        }
        if self.next.is_empty() {
            self.next.push(self.paths[0]);
        }
        self.branch(word, doubts, head, least, is_sound);
        std::mem::swap(&mut self.paths, &mut self.next);

        let mut end = head;
        loop {
            self.prune();
            let leader = self.paths[0].reading.encoding;
            let is_decided = self.paths.iter().all(|it| it.reading.encoding == leader);
            if is_decided || end == word.end || end >= word.start + WHOLE {
                break;
            }
            end = word.end.min(end + HEAD);
            for path in &mut self.paths {
                path.reading.advance(bytes, end, Cost::MAX, ends_cut);
            }
        }
        for Path { reading, .. } in &mut self.paths {
            // A word that ends with no ASCII may end within a character of a double-byte page.
            while reading.encoding.is_double_byte()
                && !bytes[word.end - 1].is_ascii()
                && reading.at < word.end
            {
                reading.at += Reader::new(reading.encoding).read(&bytes[reading.at..]).1;
            }
            reading.at = reading.at.max(word.end);
        }
    }

    /// Adds the paths that change encoding at a word, and are within reach of `least` at `head`.
    /// If the word `is_sound` as it is read already, unexpected pages are not tried.
    fn branch(
        &mut self,
        word: &Word<'_>,
        doubts: Doubts,
        head: usize,
        mut least: Cost,
        is_sound: bool,
    ) {
        let Self { searcher, paths, next, changes, .. } = self;
        let (leader, beam) = (paths[0].history, searcher.beam());
        let needs_page = leader.page.is_none() && !self.all_is_utf8;
        let is_patient =
            searcher.fruitless.max(searcher.changes) < PATIENCE || searcher.words % 31 == 0;
        let may_start = word.starts_line || leader.current == Some(Encoding::UTF_8);
        let tries_all = (needs_page || !is_sound) && may_start && is_patient;
        let is_lone = self
            .bytes
            .get(word.start + 1)
            .is_none_or(|it| it.is_ascii() && !it.is_ascii_alphabetic())
            && !word.before.last().is_some_and(u8::is_ascii_alphabetic);
        let feeds = || memchr::memchr_iter(b'\n', &self.bytes[..word.start]);
        let is_source =
            leader.current.is_none() && !searcher.priors.is_file && feeds().nth(2).is_some();
        let sources = paths.iter().filter(|it| it.reading.at == word.start);
        let place = |source: &Path| if source.history.current.is_some() { word.place } else { 0 };

        let mut start = |source: &Path, to: Encoding, price: Cost| {
            let history = source.history.then(to);
            let price = price
                + source.history.doubt(to, doubts)
                + searcher.lone_letter(to, &self.bytes[word.start..word.end]);
            let total = source.reading.total() + price;
            let is_better = |it: &Path| {
                (it.reading.encoding, it.history.page) == (to, history.page)
                    && it.reading.total() + it.history.doubt(to, doubts) <= total
            };
            if total > least + beam || paths.iter().any(is_better) {
                return;
            }
            let mut reading =
                Reading { encoding: to, prior: source.reading.prior + price, ..source.reading };
            reading.scorer.restart(to);
            reading.advance(self.bytes, head, least + beam, self.ends_cut);
            // Only sound text brings a second page into a stream. Rare characters would bring any.
            let is_second =
                source.history.page.is_some() && to.is_page() && !source.history.used.has(to);
            let is_odd = reading.scorer.excess() - source.reading.scorer.excess() > bits(8);
            if reading.total() <= least + beam && !(is_second && is_odd) {
                least = least.min(reading.total());
                changes.push(Change {
                    at: word.start,
                    to,
                    previous: source.change,
                    before: source.history,
                });
                next.push(Path { reading, history, change: Some(changes.len() - 1) });
            }
        };
        if word.is_utf8 || word.starts_line {
            for source in sources.clone().filter(|it| it.reading.encoding.is_page()).take(4) {
                start(
                    source,
                    Encoding::UTF_8,
                    searcher.price(source.history, Encoding::UTF_8, 0) + place(source),
                );
            }
        }
        // Valid UTF-8 throughout gives way only in whole lines.
        for &(page, rarity) in
            searcher.priors.pages().iter().filter(|_| word.starts_line || !self.all_is_utf8)
        {
            let is_expected = leader.used.has(page) || searcher.priors.expects(page, leader.page);
            // Other pages are hardly ever valid UTF-8.
            let may_fit = !word.is_utf8 || page.is_double_byte() || page == Encoding::CP866;
            if !(is_expected || tries_all && may_fit) {
                continue;
            }
            let rarity =
                rarity + if is_source && is_oem(page) { Price::ConsolePage.cost() } else { 0 };
            let others = sources.clone().filter(|it| it.reading.encoding != page).take(4);
            let priced =
                others.map(|it| (it, searcher.price(it.history, page, rarity) + place(it)));
            if let Some((source, price)) =
                priced.min_by_key(|(it, price)| it.reading.total() + price)
            {
                let is_stray = is_lone && source.history.current.is_some() && !is_expected;
                start(source, page, price + if is_stray { Price::LoneByte.cost() } else { 0 });
            }
        }
        if tries_all || is_sound {
            searcher.fruitless = if is_sound {
                searcher.fruitless.saturating_sub(1)
            } else {
                searcher.fruitless + 1
            };
        }
    }

    /// Sorts the paths, and drops those that trail by far, or behind one with the same future.
    fn prune(&mut self) {
        self.paths.sort_by_key(|it| it.reading.total());
        let limit = self.paths[0].reading.total() + self.searcher.beam();
        let (mut pages, mut pages_before_utf8) = (Encodings::default(), Encodings::default());
        self.paths.retain(|it| {
            let met =
                if it.reading.encoding.is_page() { &mut pages } else { &mut pages_before_utf8 };
            let page = it.history.page.unwrap_or(Encoding::UTF_8);
            let is_new = !met.has(page);
            *met = met.with(page);
            is_new && it.reading.total() <= limit
        });
    }
}
