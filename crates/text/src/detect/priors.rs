//! What it costs to assume an encoding, before looking at the bytes.

use crate::model::{Cost, bits};
use crate::{CodePages, Encoding};

/// The legacy encodings that detection tries, each with its bits on a host of unknown language.
/// Most of our users are Chinese. Any other encoding is tried only if it is the host's.
pub const LEGACY: &[(Encoding, Cost)] = &[
    (Encoding::GBK, 1),
    (Encoding::CP1252, 2),
    (Encoding::CP850, 3),
    (Encoding::CP1251, 3),
    (Encoding::CP866, 3),
    (Encoding::CP950, 3),
    (Encoding::CP932, 3),
    (Encoding::CP949, 4),
    (Encoding::CP437, 4),
    (Encoding::CP1250, 5),
    (Encoding::CP852, 6),
    (Encoding::CP1254, 6),
    (Encoding::CP1253, 5),
    (Encoding::CP1255, 5),
    (Encoding::CP1256, 5),
    (Encoding::CP874, 5),
    (Encoding::CP1257, 7),
    (Encoding::CP1258, 7),
    (Encoding::ISO_8859_2, 8),
    (Encoding::EUC_JP, 9),
    (Encoding::KOI8_R, 9),
    (Encoding::ISO_8859_7, 9),
    (Encoding::CP857, 10),
    (Encoding::KOI8_U, 11),
    (Encoding::ISO_8859_5, 11),
    (Encoding::ISO_8859_6, 11),
    (Encoding::ISO_8859_8, 11),
    (Encoding::ISO_8859_13, 11),
    (Encoding::ISO_8859_15, 11),
    (Encoding::CP737, 12),
    (Encoding::CP775, 12),
    (Encoding::ISO_8859_4, 13),
    (Encoding::CP862, 14),
    (Encoding::CP720, 14),
    (Encoding::CP855, 14),
    (Encoding::MAC_ROMAN, 15),
    (Encoding::MAC_CYRILLIC, 15),
];

/// The ANSI and OEM pages that one host has together.
pub const PARTNERS: &[(Encoding, Encoding)] = &[
    (Encoding::CP1252, Encoding::CP850),
    (Encoding::CP1252, Encoding::CP437),
    (Encoding::CP1251, Encoding::CP866),
    (Encoding::CP1250, Encoding::CP852),
    (Encoding::CP1254, Encoding::CP857),
    (Encoding::CP1253, Encoding::CP737),
    (Encoding::CP1257, Encoding::CP775),
    (Encoding::CP1255, Encoding::CP862),
    (Encoding::CP1256, Encoding::CP720),
];

/// How many lines the earlier part of a stream counts for.
const EARLIER_LINES: u32 = 64;

/// The legacy pages of a host, OEM first.
#[derive(Clone, Copy, Default)]
pub struct Host([Option<Encoding>; 2]);

impl Host {
    pub fn new(pages: Option<CodePages>) -> Self {
        let legacy = |page| Encoding::for_page(page).filter(|it| !it.is_unicode());
        Self(pages.map_or([None; 2], |pages| [pages.oem, pages.ansi].map(legacy)))
    }

    pub fn has(self, encoding: Encoding) -> bool {
        self.0.contains(&Some(encoding))
    }

    pub fn is_known(self) -> bool {
        self.0 != [None; 2]
    }

    pub fn pages(self) -> impl Iterator<Item = Encoding> {
        self.0.into_iter().flatten()
    }
}

/// What is known of a stream's legacy encodings so far.
#[derive(Clone, Default)]
pub struct Priors {
    host: Host,
    /// The latest first.
    seen: Vec<Encoding>,
    /// How many lines were in them.
    lines: u32,
}

impl Priors {
    pub fn new(host: Host, earlier: &[Encoding]) -> Self {
        let seen: Vec<_> = earlier.iter().rev().copied().filter(|it| !it.is_unicode()).collect();
        Self { host, lines: if seen.is_empty() { 0 } else { EARLIER_LINES }, seen }
    }

    pub fn seen(&self) -> &[Encoding] {
        &self.seen
    }

    pub fn note(&mut self, encoding: Encoding, lines: u32) {
        if encoding.is_unicode() {
            return;
        }
        self.lines = self.lines.saturating_add(lines);
        if self.seen.first() != Some(&encoding) {
            self.seen.retain(|&it| it != encoding);
            self.seen.insert(0, encoding);
        }
    }

    /// The encodings that would be no surprise, with their costs.
    pub fn expected(&self) -> impl Iterator<Item = (Encoding, Cost)> {
        let partners = PARTNERS.iter().flat_map(|&(ansi, oem)| [ansi, oem]);
        let mut likely = self.seen.clone();
        for encoding in self.host.pages().chain(partners.filter(|&it| self.has_partner(it))) {
            if !likely.contains(&encoding) {
                likely.push(encoding);
            }
        }
        likely.into_iter().map(|encoding| (encoding, self.cost(encoding)))
    }

    /// Every encoding worth trying, with its cost, the likeliest about first.
    pub fn all(&self) -> Vec<(Encoding, Cost)> {
        let mut all = Vec::with_capacity(LEGACY.len() + 2);
        all.extend(self.expected());
        let expected = all.len();
        for &(encoding, base) in LEGACY {
            if all[..expected].iter().all(|&(it, _)| it != encoding) {
                all.push((encoding, self.stranger(base)));
            }
        }
        all
    }

    pub fn cost(&self, encoding: Encoding) -> Cost {
        if let Some(age) = self.seen.iter().position(|&it| it == encoding) {
            return if age == 0 { 0 } else { bits(1) };
        }
        if self.host.has(encoding) {
            let is_at_home = self.seen.iter().any(|&it| self.host.has(it));
            let second =
                if is_at_home { bits(2) + self.habit() / 2 } else { bits(6) + self.habit() };
            return if self.seen.is_empty() { 0 } else { second };
        }
        let base = LEGACY.iter().find(|&&(it, _)| it == encoding).map_or(16, |&(_, base)| base);
        if self.has_partner(encoding) && !self.host.is_known() {
            return bits(base + 2) + self.habit();
        }
        self.stranger(base)
    }

    fn stranger(&self, base: Cost) -> Cost {
        let abroad = if self.host.is_known() { bits(12) } else { 0 };
        let second = if self.seen.is_empty() { 0 } else { bits(14) + self.habit() };
        bits(base) + abroad.max(second)
    }

    /// The longer a stream has kept to its encodings, the less likely another is.
    pub fn habit(&self) -> Cost {
        bits(3) * Cost::from(self.lines.checked_ilog2().unwrap_or(0).min(8))
    }

    fn has_partner(&self, encoding: Encoding) -> bool {
        let pair =
            |seen| PARTNERS.contains(&(seen, encoding)) || PARTNERS.contains(&(encoding, seen));
        self.seen.iter().copied().any(pair)
    }
}
