//! Finds the garbled spans of a line that is partly sound.

use super::cells::Cell;
use super::undo::{Piece, Undone};
use crate::Encoding;
use crate::model::{Cost, Scorer};
use crate::prices::Price;

/// One way of keeping or repairing each piece so far.
#[derive(Clone, Copy)]
struct Path {
    scorer: Scorer,
    /// For doubts and changes.
    price: Cost,
    /// Whether the latest text beyond ASCII was repaired.
    is_repairing: Option<bool>,
    /// Whether that text ends here.
    is_adjacent: bool,
}

impl Path {
    fn total(&self) -> Cost {
        self.scorer.cost() + self.price
    }

    fn turn(&mut self, repairs: bool) {
        if self.is_repairing == Some(!repairs) {
            self.price +=
                if self.is_adjacent { Price::NewSpanInWord } else { Price::NewSpan }.cost();
        }
        (self.is_repairing, self.is_adjacent) = (Some(repairs), true);
    }

    fn keep(mut self, cells: &[Cell]) -> Self {
        for cell in cells {
            self.scorer.push(cell.char);
            if cell.char.is_ascii() || cell.is_lost() {
                self.is_adjacent = false;
            } else if !cell.is_fresh {
                self.turn(false);
            }
        }
        self
    }

    fn repair(mut self, cells: &[Cell], doubt: Cost) -> Self {
        self.turn(true);
        self.price += doubt;
        for cell in cells {
            self.scorer.push(cell.char);
        }
        self
    }
}

/// Takes those pieces of `undone` that make the line cheapest, and keeps the rest of `garbled`.
/// Gives the line, the price of its doubts and changes, and the pieces taken.
pub fn select<'a>(
    garbled: &[Cell],
    undone: &'a Undone,
    to: Encoding,
) -> (Vec<Cell>, Cost, Vec<&'a Piece>) {
    let start = Path { scorer: Scorer::new(to), price: 0, is_repairing: None, is_adjacent: false };
    // The cheapest path that kept the latest piece, and the cheapest that repaired it.
    let mut paths = [start; 2];
    let mut origins: Vec<[bool; 2]> = Vec::with_capacity(undone.pieces.len());
    let cheaper = |[kept, repaired]: [Path; 2]| {
        if repaired.total() < kept.total() { (repaired, true) } else { (kept, false) }
    };
    let mut at = 0;
    for piece in &undone.pieces {
        let before = paths.map(|path| path.keep(&undone.cells[at..piece.repaired.start]));
        let as_it_is: Vec<_> =
            garbled[piece.garbled.clone()].iter().map(|it| Cell::kept(it.char)).collect();
        let keeping = cheaper(before.map(|path| path.keep(&as_it_is)));
        let repairing = cheaper(
            before.map(|path| path.repair(&undone.cells[piece.repaired.clone()], piece.doubt)),
        );
        paths = [keeping.0, repairing.0];
        origins.push([keeping.1, repairing.1]);
        at = piece.repaired.end;
    }
    let (best, mut repairs) =
        cheaper(paths.map(|path| path.keep(&undone.cells[at..]).keep(&[Cell::kept('\n')])));

    let (mut refused, mut taken) = (Vec::new(), Vec::new());
    for (piece, origin) in undone.pieces.iter().zip(origins).rev() {
        if repairs { &mut taken } else { &mut refused }.push(piece);
        repairs = origin[usize::from(repairs)];
    }
    let (mut cells, mut at) = (Vec::with_capacity(garbled.len()), 0);
    for piece in refused.into_iter().rev() {
        cells.extend_from_slice(&undone.cells[at..piece.repaired.start]);
        cells.extend(garbled[piece.garbled.clone()].iter().map(|it| Cell::kept(it.char)));
        at = piece.repaired.end;
    }
    cells.extend_from_slice(&undone.cells[at..]);
    (cells, best.price, taken)
}
