//! Recognises lines that are like earlier lines in an encoding, so that bulk output skips the model.

use crate::Encoding;
use crate::codec::is_continuation;
use crate::page::Page;

/// How many characters of a line are checked.
const CHECKED: usize = 8;
/// How many are learnt.
const LEARNT: usize = 256;

/// The characters met in one encoding. Those of a single-byte page are told apart by what stands
/// around them, since most pages give most bytes some ordinary character.
pub struct Familiar {
    pub encoding: Encoding,
    page: Option<&'static Page>,
    met: Box<[u64; 1024]>,
}

impl Familiar {
    pub fn new(encoding: Encoding) -> Self {
        let page = encoding.is_double_byte().then(|| Page::of(encoding));
        Self { encoding, page, met: Box::new([0; 1024]) }
    }

    pub fn learn(&mut self, line: &[u8]) {
        let mut at = 0;
        for _ in 0..LEARNT {
            let Some(key) = self.next_key(line, &mut at) else { return };
            self.met[usize::from(key / 64)] |= 1 << (key % 64);
        }
    }

    fn has_met(&self, key: u16) -> bool {
        self.met[usize::from(key / 64)] >> (key % 64) & 1 == 1
    }

    /// The length of the leading lines that start with familiar double-byte characters, and not as
    /// UTF-8 could. It is a glance with hardly a branch, for a stream that has long kept to this page.
    #[expect(clippy::needless_bitwise_bool, reason = "branches here would be mispredicted")]
    pub fn glance(&self, bytes: &[u8]) -> usize {
        let mut at = 0;
        while self.page.is_some() {
            let high = at + encoding_rs::Encoding::ascii_valid_up_to(&bytes[at..]);
            let Some(head) = bytes[high..].first_chunk::<8>() else { break };
            let (mut count, mut known, mut goes_on) = (0, 0, true);
            for &pair in head.as_chunks().0 {
                goes_on &= !pair[0].is_ascii();
                count += u8::from(goes_on);
                known += u8::from(goes_on & self.has_met(u16::from_be_bytes(pair)));
            }
            let may_end = |byte: u8| !is_continuation(byte);
            let is_two = (head[0] < 0xe0)
                & (head[2].is_ascii() | may_end(head[2]) & is_continuation(head[3]));
            let is_longer = (head[0] >= 0xe0) & is_continuation(head[2]);
            if (head[0] >= 0xc2) & is_continuation(head[1]) & (is_two | is_longer)
                | (known + count / 4 < count)
            {
                break;
            }
            at = high
                + memchr::memchr3(b'\n', b'\r', 0, &bytes[high..]).unwrap_or(bytes.len() - high);
        }
        at
    }

    #[inline]
    pub fn knows(&self, line: &[u8]) -> bool {
        let (mut at, mut count, mut known) = (0, 0, 0);
        while count < CHECKED
            && let Some(key) = self.next_key(line, &mut at)
        {
            count += 1;
            known += usize::from(self.has_met(key));
        }
        // Chinese has too many characters to have met them all.
        known + if self.page.is_some() { count / 4 } else { 0 } >= count
    }

    #[inline]
    fn next_key(&self, line: &[u8], at: &mut usize) -> Option<u16> {
        let start = *at + line.get(*at..)?.iter().position(|byte| !byte.is_ascii())?;
        let (byte, next) = (line[start], line.get(start + 1).copied().unwrap_or(b' '));
        let (second, length) = if self.encoding == Encoding::UTF_8 {
            (next, 1 + line[start + 1..].iter().take_while(|&&it| is_continuation(it)).count())
        } else if self.page.is_some_and(|page| page.is_lead(byte)) {
            (next, 2)
        } else {
            let previous = start.checked_sub(1).map_or(b' ', |before| line[before]);
            (shape(previous) << 3 | shape(next), 1)
        };
        *at = start + length;
        Some(u16::from_be_bytes([byte, second]))
    }
}

/// Tells letters of either case from other ASCII, and the four rows of the upper half apart.
fn shape(byte: u8) -> u8 {
    match byte {
        b'a'..=b'z' => 1,
        b'A'..=b'Z' => 2,
        0x80.. => byte >> 5,
        _ => 0,
    }
}
