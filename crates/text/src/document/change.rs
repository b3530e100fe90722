//! What differs between two texts.

use std::borrow::Cow;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// Past this the changes come out coarser, but still right.
const PATIENCE: Duration = Duration::from_millis(500);

/// New text for a range of the old. Lists of changes are in order, and do not overlap.
#[derive(Debug)]
pub struct Change<'a> {
    pub range: Range<usize>,
    pub text: Cow<'a, str>,
}

impl Change<'_> {
    pub fn moved_by(&self, offset: usize) -> Change<'_> {
        let range = self.range.start + offset..self.range.end + offset;
        Change { range, text: Cow::Borrowed(&self.text) }
    }
}

/// The lines that differ, less what each stretch of them starts and ends with in both texts.
pub fn between<'a>(old: &str, new: &'a str) -> Vec<Change<'a>> {
    let ((old_lines, old_starts), (new_lines, new_starts)) = (lines(old), lines(new));
    let deadline = Some(Instant::now() + PATIENCE);
    let steps = capture_diff_slices_deadline(Algorithm::Myers, &old_lines, &new_lines, deadline);
    let (mut changes, mut old_line, mut new_line) = (Vec::new(), 0, 0);
    for step in steps {
        let range = old_starts[old_line]..old_starts[old_line + step.old_range().len()];
        let text = &new[new_starts[new_line]..new_starts[new_line + step.new_range().len()]];
        old_line += step.old_range().len();
        new_line += step.new_range().len();
        if step.tag() != DiffTag::Equal {
            let removed = &old[range.clone()];
            let head = shared(removed.chars(), text.chars());
            let tail = shared(removed[head..].chars().rev(), text[head..].chars().rev());
            let range = range.start + head..range.end - tail;
            changes.push(Change { range, text: text[head..text.len() - tail].into() });
        }
    }
    changes
}

pub fn apply(text: &str, changes: &[Change<'_>]) -> String {
    let (mut result, mut copied) = (String::with_capacity(text.len() + 1024), 0);
    for change in changes {
        result += &text[copied..change.range.start];
        result += &change.text;
        copied = change.range.end;
    }
    result + &text[copied..]
}

/// Takes the changes to one part of a text, counted from its start. A change that reaches into the
/// next part has its new text in the first, and stays in `rest` to delete there.
pub fn take_within<'a>(
    rest: &mut &'a [Change<'_>],
    part: Range<usize>,
    is_last: bool,
) -> Vec<Change<'a>> {
    let mut taken = Vec::new();
    while let Some(Change { range, text }) = rest.first()
        && (is_last || range.start < part.end)
    {
        let clip = |at: usize| at.clamp(part.start, part.end) - part.start;
        let text = if range.start < part.start { "" } else { text };
        taken.push(Change { range: clip(range.start)..clip(range.end), text: text.into() });
        if range.end > part.end {
            break;
        }
        *rest = &rest[1..];
    }
    taken
}

/// The lines of a text, and where each starts and the last ends.
fn lines(text: &str) -> (Vec<&str>, Vec<usize>) {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let mut starts = vec![0];
    for (index, line) in lines.iter().enumerate() {
        starts.push(starts[index] + line.len());
    }
    (lines, starts)
}

/// The length in bytes of what both start with.
fn shared(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    one.zip(other).take_while(|(one, other)| one == other).map(|(c, _)| c.len_utf8()).sum()
}
