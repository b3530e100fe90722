//! Tells binary output from text.

use super::priors::Priors;
use super::utf16::Finder;

const WINDOW: usize = 1024;
const WINDOWS: usize = 8;

/// Whether at least half of some evenly spread windows are not text in any encoding.
pub fn is_binary(bytes: &[u8], priors: &Priors) -> bool {
    let count = (bytes.len() / WINDOW).clamp(1, WINDOWS);
    let is_noise = |index: usize| {
        let start = bytes.len() / count * index;
        let window = &bytes[start..bytes.len().min(start + 2 * WINDOW / count.min(2))];
        // UTF-16 may start at either parity, or after the second half of a surrogate pair.
        has_binary_controls(window)
            && (0..4).all(|skip| {
                has_binary_controls(&without_utf16(&window[skip.min(window.len())..], priors))
            })
    };
    (0..count).filter(|&index| is_noise(index)).count() * 2 >= count
}

fn without_utf16(window: &[u8], priors: &Priors) -> Vec<u8> {
    let mut finder = Finder::new(window, priors, None, true);
    let (mut rest, mut at) = (Vec::new(), 0);
    while let Some((run, _)) = finder.next(at) {
        rest.extend_from_slice(&window[at..run.start]);
        at = run.end;
    }
    rest.extend_from_slice(&window[at..]);
    rest
}

/// Text has bells, backspaces, escapes and separators, NUL among them, but not a variety of other
/// controls, nor padding.
fn has_binary_controls(bytes: &[u8]) -> bool {
    let (mut count, mut variety, mut nuls, mut is_padded) = (0, 0_u32, 0, false);
    for &byte in bytes {
        nuls = if byte == 0 { nuls + 1 } else { 0 };
        is_padded |= nuls >= 3;
        if matches!(byte, 1..=6 | 0x0e..=0x1a) || nuls >= 2 {
            count += 1;
            variety |= 1 << byte;
        }
    }
    let is_varied = variety.count_ones() >= if std::str::from_utf8(bytes).is_ok() { 6 } else { 3 };
    count >= 3 && count * 32 >= bytes.len() && (is_padded || is_varied)
}
