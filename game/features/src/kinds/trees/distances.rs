//! The last step of a tree: its leaves get their distances from a log, and then the blocks along its
//! surface follow each other's shapes. Nothing is drawn.
//!
//! The distances are the game's, which are not the shortest. A leaf can wait at two distances at once,
//! and then ends with the greater; whether it does depends on the order of the sets.

use super::growth::Written;
use super::leaves::{FAR, LEAVES};
use crate::pos_set::PosSet;
use crate::prelude::*;

/// What a cell is to the spreading of distances.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Unread,
    /// Neither a log nor a leaf, or outside the box.
    Other,
    /// A log or a leaf that has not been reached.
    Open,
    /// Part of the tree's shape: a root, a decoration, or a block that has been reached.
    Filled,
}

#[derive(Clone, Copy)]
struct Cell {
    kind: Kind,
    /// That of its state: 0 for a log.
    distance: u8,
    /// A bit for each distance in whose set it has been put. It leaves one only by being filled.
    waits: u8,
}

/// The box around all that a tree wrote, and one more cell on each side.
struct Grid {
    min: Pos,
    max: Pos,
    /// From one cell to the next along z, and along y.
    row: i32,
    layer: i32,
    cells: Vec<Cell>,
}

impl Grid {
    /// It is cut off one block beyond the level, where all is air and stays so.
    fn around<'a>(level: &Level<'_>, all: impl Iterator<Item = &'a Pos>) -> Self {
        let lowest = |a: Pos, b: Pos| Pos::new(a.x.min(b.x), a.y.min(b.y), a.z.min(b.z));
        let highest = |a: Pos, b: Pos| Pos::new(a.x.max(b.x), a.y.max(b.y), a.z.max(b.z));
        let first = level.origin().offset(-17, -1, -17);
        let last = level.origin().offset(32, 0, 32).at_y(level.max_y() + 1);
        let [min, max] =
            all.fold([last, first], |[min, max], at| [lowest(min, *at), highest(max, *at)]);
        let min = highest(min, first);
        let max = lowest(max, last);
        let size = (max - min).offset(3, 3, 3);
        let unread = Cell { kind: Kind::Unread, distance: 0, waits: 0 };
        let cells = vec![unread; (size.x * size.z * size.y) as usize];
        Self { min, max, row: size.x, layer: size.x * size.z, cells }
    }

    #[inline]
    fn contains(&self, at: Pos) -> bool {
        (self.min.x..=self.max.x).contains(&at.x)
            && (self.min.y..=self.max.y).contains(&at.y)
            && (self.min.z..=self.max.z).contains(&at.z)
    }

    /// Of a block in the box or beside it.
    #[inline]
    fn place(&self, at: Pos) -> usize {
        let Pos { x, y, z } = (at - self.min).offset(1, 1, 1);
        (y * self.layer + z * self.row + x) as usize
    }

    /// Whether it is in the box.
    #[inline]
    fn fill(&mut self, at: Pos) -> bool {
        let is_inside = self.contains(at);
        if is_inside {
            let place = self.place(at);
            self.cells[place].kind = Kind::Filled;
        }
        is_inside
    }

    /// Only filled cells are written, so each other is read once.
    fn spread(&mut self, level: &mut Level<'_>, logs: &Blocks, seeds: &[Pos]) {
        let leaves = &*LEAVES;
        let mut waiting: [PosSet; FAR as usize] = std::array::from_fn(|_| level.pos_set());
        waiting[0].extend(seeds.iter().copied());
        let mut nearest = 0;
        while nearest < FAR {
            let distance = nearest;
            let Some(at) = waiting[usize::from(distance)].take_first() else {
                nearest += 1;
                continue;
            };
            if !self.fill(at) {
                continue;
            }
            if distance > 0 {
                level.set_unmarked(at, leaves.with_distance(level.get(at), distance));
            }
            for side in Direction::ALL {
                let next = at.beside(side);
                let place = self.place(next);
                let mut cell = self.cells[place];
                if cell.kind == Kind::Unread {
                    let block = if self.contains(next) { level.get(next) } else { Block::AIR };
                    if logs.contains(block) {
                        cell.kind = Kind::Open;
                    } else if let Some(own) = leaves.distance(block) {
                        cell = Cell { kind: Kind::Open, distance: own, waits: 0 };
                    } else {
                        cell.kind = Kind::Other;
                    }
                }
                // A nearer neighbour on an earlier side lowers what the later ones are offered.
                let offered = cell.distance.min(nearest + 1);
                if cell.kind == Kind::Open && offered < FAR && cell.waits & 1 << offered == 0 {
                    cell.waits |= 1 << offered;
                    waiting[usize::from(offered)].insert(next);
                    nearest = nearest.min(offered);
                }
                self.cells[place] = cell;
            }
        }
    }
}

/// `written.logs` must be in the order of their set. `logs` keep leaves from decaying.
pub fn settle(level: &mut Level<'_>, logs: &Blocks, written: &Written, decorations: &[Pos]) {
    let solid = written.roots.iter().chain(decorations);
    let mut grid = Grid::around(level, solid.clone().chain(&written.logs).chain(&written.leaves));
    for at in solid {
        grid.fill(*at);
    }
    grid.spread(level, logs, &written.logs);
    let is_filled = |at| grid.contains(at) && grid.cells[grid.place(at)].kind == Kind::Filled;
    reshape_edges(level, grid.min, grid.max, is_filled, true);
}
