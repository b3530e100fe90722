//! Rules out most files by their bytes, so that only the few that may match are decoded.
//!
//! A pattern usually has a word that every match holds. If a file has none of that word's
//! spellings, in any encoding, then its own encoding does not matter.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Hir, HirKind};

use winshell_text::Encoding;

/// More words than this are slow to look for. They are shortened until they are fewer.
const MOST_WORDS: usize = 16;

const MULTI_BYTE: [Encoding; 7] = [
    Encoding::JOHAB,
    Encoding::GBK,
    Encoding::GB18030,
    Encoding::CP950,
    Encoding::CP932,
    Encoding::CP949,
    Encoding::EUC_JP,
];

pub struct Prefilter(Regex);

impl Prefilter {
    /// `None` if the pattern has no word to go by.
    pub fn new(pattern: &str) -> Option<Self> {
        let pattern = regex_syntax::ParserBuilder::new().utf8(false).build().parse(pattern).ok()?;
        let parts = if let HirKind::Concat(parts) = pattern.kind() { &parts[..] } else { &[] };
        let shortest = |words: &BTreeSet<String>| words.iter().map(String::len).min();
        let words = parts.iter().chain([&pattern]).filter_map(first_words).max_by_key(shortest)?;
        let mut spellings: BTreeSet<_> = words.iter().flat_map(|word| spellings(word)).collect();
        // What follows a shift in ISO-2022-JP could be anything.
        spellings.extend([r"\x1b\$", r"\x1b\("].map(String::from));
        let any = Vec::from_iter(spellings).join("|");
        RegexBuilder::new(&any).unicode(false).build().ok().map(Self)
    }

    pub fn passes(&self, bytes: &[u8]) -> bool {
        self.0.is_match(bytes)
    }
}

/// Words with one of which every match of `pattern` starts.
fn first_words(pattern: &Hir) -> Option<BTreeSet<String>> {
    // These come from malformed bytes, or in Big5 share a code with the letter before them.
    let has_own_code = |c: &char| !matches!(c, '\u{fffd}' | '\u{304}' | '\u{30c}');
    let prefixes = Extractor::new().extract(pattern);
    let cut = |length| {
        let words = prefixes.literals()?.iter().map(|prefix| {
            let text = prefix.as_bytes().utf8_chunks().next()?.valid();
            let word: String = text.chars().take_while(has_own_code).take(length).collect();
            Some(word).filter(|word| !word.is_empty())
        });
        words.collect::<Option<BTreeSet<_>>>().filter(|words| words.len() <= MOST_WORDS)
    };
    [12, 4, 2].into_iter().find_map(cut)
}

/// For each encoding that has the word, a pattern for its bytes.
fn spellings(word: &str) -> Vec<String> {
    let mut codes = BTreeMap::<(char, Encoding), BTreeSet<Vec<u8>>>::new();
    if !word.is_ascii() {
        for code in CODES.iter().filter(|code| word.contains(code.character)) {
            codes.entry((code.character, code.encoding)).or_default().insert(code.bytes().into());
        }
    }
    let spell = |character: char, encoding: Encoding| {
        let mut known = codes.get(&(character, encoding)).cloned().unwrap_or_default();
        if character.is_ascii() && !encoding.is_unicode() {
            known.insert(vec![character as u8]);
        } else if encoding.is_unicode() || character > '\u{ffff}' {
            known.extend(encoding.encode(character.encode_utf8(&mut [0; 4])));
        }
        let known: Vec<_> = known.iter().map(|code| escaped(code)).collect();
        (!known.is_empty()).then(|| format!("(?:{})", known.join("|")))
    };
    let spell_word = |&encoding| word.chars().map(|character| spell(character, encoding)).collect();
    Encoding::ALL.iter().filter_map(spell_word).collect()
}

fn escaped(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut pattern, byte| {
        let _ = write!(pattern, r"\x{byte:02x}");
        pattern
    })
}

struct Code {
    character: char,
    encoding: Encoding,
    /// With zeros after the code's own.
    padded: [u8; 4],
}

impl Code {
    fn bytes(&self) -> &[u8] {
        self.padded.split(|&byte| byte == 0).next().unwrap_or_default()
    }
}

/// Every legacy code beyond ASCII, less GB18030's for the higher planes. They are found by decoding,
/// since an encoder gives only one of the codes that a character may have.
static CODES: LazyLock<Vec<Code>> = LazyLock::new(|| {
    let legacy = Encoding::ALL.iter().filter(|encoding| !encoding.is_unicode());
    legacy.flat_map(|&encoding| codes_of(encoding)).collect()
});

fn codes_of(encoding: Encoding) -> Vec<Code> {
    let pairs = || (0x81..=0xfe).flat_map(|lead| (0x31..=0xfe).map(move |trail| (lead, trail)));
    let mut candidates: Vec<_> = (0x80..=0xff).map(|byte| [byte, 0, 0, 0]).collect();
    if MULTI_BYTE.contains(&encoding) {
        candidates.extend(pairs().map(|(lead, trail)| [lead, trail, 0, 0]));
    }
    if encoding == Encoding::EUC_JP {
        candidates.extend(pairs().map(|(lead, trail)| [0x8f, lead, trail, 0]));
    }
    if encoding == Encoding::GB18030 {
        let halves =
            |last| (0x81..=last).flat_map(|it| (b'0'..=b'9').map(move |digit| (it, digit)));
        candidates
            .extend(halves(0x84).flat_map(|(a, b)| halves(0xfe).map(move |(c, d)| [a, b, c, d])));
    }
    let lines = candidates.iter().flat_map(|code| code.iter().filter(|&&it| it != 0).chain(b"\n"));
    let mut text = String::new();
    encoding.decode_into(&lines.copied().collect::<Vec<_>>(), &mut text);
    let read = |(line, padded): (&str, [u8; 4])| {
        let mut characters = line.chars();
        let character = characters.next().filter(|&c| c != char::REPLACEMENT_CHARACTER)?;
        let is_one_code = characters.all(|c| matches!(c, '\u{304}' | '\u{30c}'));
        is_one_code.then_some(Code { character, encoding, padded })
    };
    text.split('\n').zip(candidates).filter_map(read).collect()
}
