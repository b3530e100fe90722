//! A second look at a line in a Latin alphabet. One misread accent is not odd enough to start a
//! search, yet the language of the other words can give it away.

use super::Step;
use super::cells::Cell;
use super::draft::{Buffers, Draft};
use super::steps::Steps;
use crate::Encoding;
use crate::model::{Cost, Scorer};
use crate::page::{Inverse, Page};

/// The ANSI and OEM pages of one host, each of which is often read as the other.
const PAIRS: [[Encoding; 2]; 4] = [
    [Encoding::CP1252, Encoding::CP850],
    [Encoding::CP1252, Encoding::CP437],
    [Encoding::CP1250, Encoding::CP852],
    [Encoding::CP1254, Encoding::CP857],
];
/// No such page has a later character.
const LAST: char = '■';

/// A draft that beats both `root` and the steps that the search has `found`, and by how much.
pub fn reread(
    root: &Draft,
    found: &[Step],
    steps: &Steps,
    buffers: &mut Buffers,
) -> Option<(Draft, Cost)> {
    let wide = || root.cells.iter().map(|cell| cell.char).filter(|char| !char.is_ascii());
    let is_alike = |step: &Step| step.from != step.to && PAIRS.as_flattened().contains(&step.to);
    if found.len() > 1 || !found.iter().all(is_alike) || wide().any(|char| char > LAST) {
        return None;
    }
    let both_ways = |[from, to]: [Encoding; 2]| [Step { from, to }, Step { from: to, to: from }];
    // A small letter is as good as any character can be, so it may only become another.
    let may_improve = |step: &Step| {
        let (reader, writer) = (Inverse::of(step.from), Page::of(step.to).singles());
        let stays_small = |old: char| {
            let new = char::from_u32(writer[usize::from(reader.code(old)?)].into())?;
            Some(!old.is_lowercase() || new.is_lowercase() || new == '\u{a0}')
        };
        !found.contains(step) && wide().all(|old| stays_small(old) == Some(true))
    };
    let mut candidates = PAIRS.into_iter().flat_map(both_ways).filter(may_improve).peekable();
    candidates.peek()?;

    let context = Scorer::in_language_of(root.cells.iter().map(|cell| cell.char));
    let cost = |cells: &[Cell]| {
        let mut scorer = context;
        for char in cells.iter().map(|cell| cell.char).chain(['\n']) {
            scorer.push(char);
        }
        scorer.cost()
    };
    let as_it_stands = cost(&root.cells);
    let attempt = |step: Step| {
        let draft = buffers.force(root, step, steps.cost(step)).filter(Draft::is_credible)?;
        let gain = as_it_stands - cost(&draft.cells) - draft.price;
        (gain > 0).then_some((draft, gain))
    };
    let best = found.iter().copied().chain(candidates).filter_map(attempt).min_by_key(|it| -it.1);
    best.filter(|(draft, _)| draft.steps != found)
}
