//! Undoes UTF-16 that was read as bytes, which leaves NULs and other controls among the characters.

use super::cells::{Cell, Score};
use super::undo::Unread;
use super::{RepairOptions, Step};
use crate::codec::{Read, Reader};
use crate::detect::priors::Host;
use crate::detect::{self, Detector};
use crate::model::{Cost, bits, each};
use crate::{DecodeOptions, Encoding, Excerpt};

const READERS: [Encoding; 7] = [
    Encoding::UTF_8,
    Encoding::CP1252,
    Encoding::GBK,
    Encoding::CP437,
    Encoding::CP850,
    Encoding::CP1251,
    Encoding::CP866,
];

/// A byte order mark as lossy UTF-8 reads it.
const LOST_MARK: &str = "\u{fffd}\u{fffd}";

/// Whether the text or the caller hints at UTF-16.
pub fn is_signalled(text: &str, options: RepairOptions) -> bool {
    let is_named = [options.from, options.to].into_iter().flatten().any(Encoding::is_utf16);
    is_named
        || text.starts_with("ÿþ")
        || text.starts_with("þÿ")
        || detect::odd_control(text.as_bytes()).is_some()
}

/// The text with its UTF-16 lines read as such, if it has any. With no signal of them, the result
/// must be ordinary text in itself.
pub fn undo(text: &str, options: RepairOptions, is_signalled: bool) -> Option<(String, Step)> {
    let named = [options.from, options.to].into_iter().flatten();
    let asked = named.clone().find(|it| it.is_utf16());
    let cells: Vec<_> =
        text.strip_prefix(LOST_MARK).unwrap_or(text).chars().map(Cell::kept).collect();
    let others = named.filter(|it| !it.is_unicode()).chain(Host::new(options.code_pages).pages());
    let mut readers: Vec<_> = others.chain(READERS).collect();
    if cells.iter().all(|cell| cell.char.is_ascii() || cell.is_lost()) {
        readers = vec![Encoding::UTF_8];
    }
    let readings = readers.into_iter().filter_map(|from| read(&cells, from, asked));
    let (cost, cells_read, step) = readings.min_by_key(|&(cost, ..)| cost)?;
    let is_credible = is_signalled || Score::of(&cells_read, step.to).fresh_excess <= bits(4);
    (is_credible && cost + bits(8) < Score::of(&cells, Encoding::UTF_8).cost)
        .then(|| (super::cells::text_of(&cells_read), step))
}

fn read(
    cells: &[Cell],
    from: Encoding,
    asked: Option<Encoding>,
) -> Option<(Cost, Vec<Cell>, Step)> {
    let mut unread = Unread::default();
    unread.fill(cells, from);
    if unread.foreign > 0 {
        return None;
    }
    let mut bytes = unread.bytes.clone();
    // Trimming takes the last NUL away, and splitting at line feeds leaves it over.
    match bytes[..] {
        [.., 0, 0] | [0, .., 0] if bytes.len() % 2 == 1 => drop(bytes.pop()),
        [.., 0, 1..0x80] if bytes.len() % 2 == 1 && bytes[0] != 0 => bytes.push(0),
        _ => {}
    }
    let earlier = asked.as_slice();
    let plan = Detector::new(DecodeOptions::default(), earlier).plan(Excerpt::whole(&bytes));
    let to = plan.runs.iter().map(|run| run.encoding).find(|it| it.is_utf16())?;

    let owner = |at: usize| unread.owner(at.min(unread.bytes.len()));
    let (mut text, mut lost) = (Vec::with_capacity(cells.len()), 0);
    for run in &plan.runs {
        if !run.encoding.is_utf16() {
            text.extend_from_slice(&cells[owner(run.bytes.start)..owner(run.bytes.end)]);
            continue;
        }
        let (reader, mut at) = (Reader::new(run.encoding), run.bytes.start);
        while at < run.bytes.end {
            let (read, length) = reader.read(&bytes[at..run.bytes.end]);
            let has_lost_byte =
                (at..at + length).any(|it| cells.get(owner(it)).is_some_and(|cell| cell.is_lost()));
            match read {
                Read::Char(char) if !has_lost_byte => text.push(Cell::fresh(char)),
                _ => {
                    text.push(Cell::lost(0));
                    lost += 1;
                }
            }
            at += length;
        }
    }
    Some((Score::of(&text, to).cost + each(bits(2), lost), text, Step { from, to }))
}
