//! The shape updates around a tree or a template that has just been placed.

use chunkboard_voxel::{Block, Direction};

use super::rule::{Reaction, Rule, WaterTick};
use super::shapes::{leaves_tick, reshaped};
use crate::{Level, Pos};

/// Updates and writes the two blocks at each face between a filled block and one that is not, in the
/// game's order. All that are filled lie in the box from `min` to `max`. `marks` says whether it writes
/// with [`Level::set`], or with [`Level::set_unmarked`]. Along x and z, it writes up to one block from
/// those that are filled, and reads up to two.
pub fn reshape_edges(
    level: &mut Level<'_>,
    min: Pos,
    max: Pos,
    is_filled: impl Fn(Pos) -> bool,
    marks: bool,
) {
    // Faces further out have nothing but air on both sides.
    let lowest = level.origin().offset(-17, -1, -17);
    let highest = level.origin().offset(32, 0, 32).at_y(level.max_y() + 1);
    let min = Pos::new(min.x.max(lowest.x), min.y.max(lowest.y), min.z.max(lowest.z));
    let max = Pos::new(max.x.min(highest.x), max.y.min(highest.y), max.z.min(highest.z));
    if min.x > max.x || min.y > max.y || min.z > max.z {
        return;
    }
    let size = <[i32; 3]>::from(max - min).map(|span| span as usize + 1);
    let mut cells = Vec::with_capacity(size.iter().product());
    for x in min.x..=max.x {
        for y in min.y..=max.y {
            let cell = |z| if is_filled(Pos::new(x, y, z)) { Cell::Filled } else { Cell::Empty };
            cells.extend((min.z..=max.z).map(cell));
        }
    }
    let mut body = Body { min, size, cells, marks };
    for forwards in [Direction::South, Direction::Up, Direction::East] {
        body.sweep(level, forwards);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cell {
    Empty,
    Filled,
    /// Filled with leaves that have asked for their tick. A chunk keeps only the first.
    TickedLeaves,
}

/// What has been placed.
struct Body {
    min: Pos,
    size: [usize; 3],
    /// By x, y and z.
    cells: Vec<Cell>,
    marks: bool,
}

impl Body {
    /// Follows each line along one axis, and updates both ends of each run of filled cells.
    fn sweep(&mut self, level: &mut Level<'_>, forwards: Direction) {
        let along = forwards.axis() as usize;
        let outer = (along + 1) % 3;
        let middle = (along + 2) % 3;
        let strides = [self.size[1] * self.size[2], self.size[2], 1];
        let length = self.size[along];
        let mut offset = [0; 3];
        for row in 0..self.size[outer] {
            offset[outer] = row as i32;
            for line in 0..self.size[middle] {
                offset[middle] = line as i32;
                let start = self.min + offset.into();
                let index =
                    |nth| row * strides[outer] + line * strides[middle] + nth * strides[along];
                let mut is_inside = false;
                for nth in 0..=length {
                    let is_filled = nth < length && self.cells[index(nth)] != Cell::Empty;
                    if is_filled == is_inside {
                        continue;
                    }
                    is_inside = is_filled;
                    let end = if is_filled { nth } else { nth - 1 };
                    let side = if is_filled { forwards.opposite() } else { forwards };
                    self.update_face(level, index(end), start.towards(forwards, end as i32), side);
                }
            }
        }
    }

    #[inline]
    fn update_face(&mut self, level: &mut Level<'_>, index: usize, at: Pos, side: Direction) {
        let beyond = at.beside(side);
        let outer = level.get(beyond);
        if outer == Block::AIR && self.cells[index] == Cell::TickedLeaves {
            return;
        }
        let old = level.get(at);
        let inner = match level.world().rules.of(old) {
            Rule { reaction: Reaction::Leaves { is_beside_log }, water_tick, .. } => {
                if self.cells[index] == Cell::Filled {
                    if water_tick == WaterTick::Always {
                        level.tick_fluid(at, Block::WATER);
                    }
                    if leaves_tick(level, is_beside_log, outer) {
                        level.tick_block(at, old);
                        self.cells[index] = Cell::TickedLeaves;
                    }
                }
                old
            }
            _ => self.update(level, at, old, side, outer),
        };
        self.update(level, beyond, outer, side.opposite(), inner);
    }

    #[inline]
    fn update(
        &self,
        level: &mut Level<'_>,
        at: Pos,
        old: Block,
        side: Direction,
        neighbour: Block,
    ) -> Block {
        let new = reshaped(level, at, old, side, neighbour);
        if new != old {
            match self.marks {
                true => level.set(at, new),
                false => level.set_unmarked(at, new),
            };
        }
        new
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn faces_come_along_z_then_y_then_x() {
        let far = ORIGIN.offset(1, 0, 0);
        let run =
            Bed::new(&[("sand", 70)]).block(ORIGIN, "stone").block(far, "stone").act(|level| {
                reshape_edges(
                    level,
                    ORIGIN,
                    far.offset(2, 2, 2),
                    |at| at == ORIGIN || at == far,
                    true,
                )
            });
        let ticked: Vec<[i32; 3]> =
            run.events.iter().map(|event| (event.at - ORIGIN).into()).collect();
        let along_z = [[0, 0, -1], [0, 0, 1], [1, 0, -1], [1, 0, 1]];
        let along_y = [[0, -1, 0], [0, 1, 0], [1, -1, 0], [1, 1, 0]];
        assert_eq!(ticked, [&along_z[..], &along_y, &[[-1, 0, 0], [2, 0, 0]]].concat());
    }

    #[test]
    fn leaves_tick_once_and_break_the_plant_whose_top_they_replace() {
        let top = ORIGIN.above();
        let bed = Bed::new(&[("dirt", 64)])
            .block(ORIGIN, "tall_grass[half=lower]")
            .block(top, "oak_leaves");
        let run = bed.act(|level| reshape_edges(level, top, top, |_| true, true));
        assert_eq!(run.writes, [(ORIGIN, Block::AIR)].into());
        assert_eq!(run.events.len(), 1);
    }
}
