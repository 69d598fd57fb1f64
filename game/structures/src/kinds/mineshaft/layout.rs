//! How a mineshaft is laid out.
//!
//! Each piece grows at a *mouth* of an earlier one, if nothing is in its way, and at once goes on at its
//! own mouths.

use chunkboard_pack::random::{Bits, Legacy};
use chunkboard_voxel::Axis;
use chunkboard_voxel::Direction::{self, East, North, South, West};

use super::corridor::{Corridor, SECTION};
use super::frame::sides;
use super::part::Shape;
use crate::Bounds;
use crate::bounds::plus;
use crate::random::Draws;

/// No mouth opens deeper than this, or further from the room's corner.
const MAX_DEPTH: i32 = 8;
const MAX_DISTANCE: i32 = 80;

/// The first block of a piece that may grow, and the way that it would lead.
#[derive(Clone, Copy)]
struct Mouth {
    at: [i32; 3],
    heading: Direction,
}

impl Mouth {
    /// Just outside one wall of a box, `along` blocks from that wall's lower end.
    fn in_wall(bounds: Bounds, heading: Direction, along: i32, y: i32) -> Self {
        let (Bounds { min, max }, wall) = (bounds, wall_axis(heading));
        let mut at = [0, y, 0];
        at[wall] = min[wall] + along;
        at[2 - wall] =
            if matches!(heading, North | West) { min[2 - wall] - 1 } else { max[2 - wall] + 1 };
        Self { at, heading }
    }

    /// A box that leads away from it. `across` and `ys` count from its block.
    fn reach(self, length: i32, across: [i32; 2], ys: [i32; 2]) -> Bounds {
        let (mut near, mut far) = ([0; 3], self.heading.step().map(|it| it * (length - 1)));
        let wall = wall_axis(self.heading);
        [near[wall], far[wall]] = across;
        [near[1], far[1]] = ys;
        Bounds::between(plus(self.at, near), plus(self.at, far))
    }
}

/// The axis along which the wall on that side runs.
fn wall_axis(side: Direction) -> usize {
    if side.axis() == Axis::Z { 0 } else { 2 }
}

struct Digging<'a> {
    random: &'a mut Legacy,
    /// The room comes first.
    boxes: Vec<Bounds>,
    /// The shape and depth of each other box.
    shapes: Vec<(Shape, i32)>,
}

/// A whole mineshaft, before it is moved up or down.
pub(super) struct Layout {
    /// The room's.
    pub entrances: Vec<Bounds>,
    /// The box of each other piece.
    pub boxes: Vec<Bounds>,
    /// And its shape and depth.
    pub shapes: Vec<(Shape, i32)>,
}

impl Layout {
    pub fn around(room: Bounds, random: &mut Legacy) -> Self {
        let mut digging = Digging { random, boxes: vec![room], shapes: Vec::new() };
        let entrances = digging.walls();
        digging.boxes.remove(0);
        Self { entrances, boxes: digging.boxes, shapes: digging.shapes }
    }
}

impl Digging<'_> {
    fn is_free(&self, bounds: Bounds) -> bool {
        !self.boxes.iter().rev().any(|it| it.meets(bounds))
    }

    fn add(&mut self, bounds: Bounds, shape: Shape, depth: i32) {
        self.boxes.push(bounds);
        self.shapes.push((shape, depth));
    }

    /// Returns the box of the piece that grew there.
    fn grow(&mut self, mouth: Mouth, depth: i32) -> Option<Bounds> {
        let is_far = |axis: usize| (mouth.at[axis] - self.boxes[0].min[axis]).abs() > MAX_DISTANCE;
        if depth > MAX_DEPTH || is_far(0) || is_far(2) {
            return None;
        }
        match self.random.below(100) {
            0..70 => self.corridor(mouth, depth + 1),
            70..80 => self.stairs(mouth, depth + 1),
            _ => self.crossing(mouth, depth + 1),
        }
    }

    fn corridor(&mut self, mouth: Mouth, depth: i32) -> Option<Bounds> {
        let (heading, longest) = (mouth.heading, self.random.between(2, 4));
        let of_length = |sections| (sections, mouth.reach(SECTION * sections, [0, 2], [0, 2]));
        let (sections, bounds) =
            (1..=longest).rev().map(of_length).find(|it| self.is_free(it.1))?;
        let has_rails = self.random.below(3) == 0;
        let has_spiders = !has_rails && self.random.below(23) == 0;
        self.add(
            bounds,
            Shape::Corridor(Corridor { heading, sections, has_rails, has_spiders }),
            depth,
        );

        let way = self.random.index(4);
        let y = bounds.min[1] + self.random.between(-1, 1);
        let far_end = if matches!(heading, North | West) { 0 } else { SECTION * sections - 4 };
        let next = match way {
            0 | 1 => Mouth::in_wall(bounds, heading, 0, y),
            _ => Mouth::in_wall(bounds, sides(heading)[way - 2], far_end, y),
        };
        self.grow(next, depth);
        for gap in (0..sections - 1).filter(|_| depth < MAX_DEPTH) {
            if let Some(&side) = sides(heading).get(self.random.index(5)) {
                self.grow(
                    Mouth::in_wall(bounds, side, 3 + SECTION * gap, bounds.min[1]),
                    depth + 1,
                );
            }
        }
        Some(bounds)
    }

    fn stairs(&mut self, mouth: Mouth, depth: i32) -> Option<Bounds> {
        let bounds = Some(mouth.reach(9, [0, 2], [-5, 2])).filter(|it| self.is_free(*it))?;
        self.add(bounds, Shape::Stairs { heading: mouth.heading }, depth);
        self.grow(Mouth::in_wall(bounds, mouth.heading, 0, bounds.min[1]), depth);
        Some(bounds)
    }

    fn crossing(&mut self, mouth: Mouth, depth: i32) -> Option<Bounds> {
        let (heading, has_two_floors) = (mouth.heading, self.random.below(4) == 0);
        let bounds = mouth.reach(5, [-1, 3], [0, if has_two_floors { 6 } else { 2 }]);
        if !self.is_free(bounds) {
            return None;
        }
        self.add(bounds, Shape::Crossing { heading, has_two_floors }, depth);
        for side in [North, South, West, East].into_iter().filter(|it| *it != heading.opposite()) {
            self.grow(Mouth::in_wall(bounds, side, 1, bounds.min[1]), depth);
        }
        for side in [North, West, East, South].into_iter().filter(|_| has_two_floors) {
            if self.random.flag() {
                self.grow(Mouth::in_wall(bounds, side, 1, bounds.min[1] + 4), depth);
            }
        }
        Some(bounds)
    }

    /// Grows everything from the room's walls, and returns the room's entrances.
    fn walls(&mut self) -> Vec<Bounds> {
        let (room, mut entrances) = (self.boxes[0], Vec::new());
        for side in [North, South, West, East] {
            let (width, inwards) = (room.size()[wall_axis(side)], 2 - wall_axis(side));
            let mut along = 0;
            while along < width {
                along += self.random.below(width);
                if along + 3 > width {
                    break;
                }
                let y = room.min[1] + 1 + self.random.below(room.size()[1] - 4);
                if let Some(mut entrance) = self.grow(Mouth::in_wall(room, side, along, y), 0) {
                    let is_low = matches!(side, North | West);
                    let from = if is_low { room.min[inwards] } else { room.max[inwards] - 1 };
                    (entrance.min[inwards], entrance.max[inwards]) = (from, from + 1);
                    entrances.push(entrance);
                }
                along += 4;
            }
        }
        entrances
    }
}
