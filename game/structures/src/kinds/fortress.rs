//! How far a fortress spreads. Its rooms are laid out as bare boxes, since the game builds them.
//!
//! From a first crossing, rooms that wait are taken at random, and each of their doors draws the room
//! behind it. There are two lists to draw from: the bridges, and the castle's corridors.

use chunkboard_pack::random::{Bits, Legacy};
use chunkboard_voxel::{Axis, Direction};

use self::Wall::{Ahead, High, Low};
use self::Wing::{Bridges, Castle};
use crate::Bounds;
use crate::random::{Draws, weighted};

/// The first room's least corner, from its chunk's.
const FIRST_CORNER: [i32; 3] = [2, 64, 2];
/// No door is further from that along x or z, nor behind more rooms, and no floor is this low.
const MAX_DISTANCE: i32 = 112;
const MAX_DEPTH: i32 = 30;
const TOO_LOW: i32 = 10;
const TRIES: usize = 5;

#[derive(Clone, Copy)]
enum Wing {
    Bridges,
    Castle,
}

/// The side walls go by the axes: the low one faces west or north.
#[derive(Clone, Copy)]
enum Wall {
    Ahead,
    Low,
    High,
}

/// With how far along its wall it is, and how far above the floor.
#[derive(Clone, Copy)]
struct Door(Wall, i32, i32);

#[derive(Clone, Copy, PartialEq)]
enum Trait {
    Plain,
    /// It may be drawn twice in a row.
    Repeats,
    /// It draws whether it has a chest.
    Turn,
    /// Its doors lead to the castle.
    Gate,
    /// Each of its doors draws where it leads, and they lie by its heading.
    Balcony,
}

struct Kind {
    weight: i32,
    most: Option<u8>,
    /// Across, up and along.
    size: [i32; 3],
    /// Of its entrance, across and up.
    entrance: [i32; 2],
    doors: &'static [Door],
    special: Trait,
}

const fn kind(
    weight: i32,
    most: u8,
    size: [i32; 3],
    entrance: [i32; 2],
    doors: &'static [Door],
    special: Trait,
) -> Kind {
    Kind { weight, most: if most == 0 { None } else { Some(most) }, size, entrance, doors, special }
}

const fn three_ways(along: i32, up: i32) -> [Door; 3] {
    [Door(Ahead, along, up), Door(Low, along, up), Door(High, along, up)]
}

/// A span, a large and a small crossing, stairs, the blazes' platform, and the castle's gate.
static BRIDGES: [Kind; 6] = [
    kind(30, 0, [5, 10, 19], [1, 3], &[Door(Ahead, 1, 3)], Trait::Repeats),
    kind(10, 4, [19, 10, 19], [8, 3], &three_ways(8, 3), Trait::Plain),
    kind(10, 4, [7, 9, 7], [2, 0], &three_ways(2, 0), Trait::Plain),
    kind(10, 3, [7, 11, 7], [2, 0], &[Door(High, 2, 6)], Trait::Plain),
    kind(5, 2, [7, 8, 9], [2, 0], &[], Trait::Plain),
    kind(5, 1, [13, 14, 13], [5, 3], &[Door(Ahead, 5, 3)], Trait::Gate),
];

/// A corridor, its crossing, its two turns, its stairs, a balcony, and the room of warts.
static CASTLE: [Kind; 7] = [
    kind(25, 0, [5, 7, 5], [1, 0], &[Door(Ahead, 1, 0)], Trait::Repeats),
    kind(15, 5, [5, 7, 5], [1, 0], &three_ways(1, 0), Trait::Plain),
    kind(5, 10, [5, 7, 5], [1, 0], &[Door(High, 1, 0)], Trait::Turn),
    kind(5, 10, [5, 7, 5], [1, 0], &[Door(Low, 1, 0)], Trait::Turn),
    kind(10, 3, [5, 14, 10], [1, 7], &[Door(Ahead, 1, 0)], Trait::Repeats),
    kind(7, 2, [9, 7, 9], [3, 0], &[Door(Low, 1, 0), Door(High, 1, 0)], Trait::Balcony),
    kind(5, 2, [13, 14, 13], [5, 3], &[Door(Ahead, 5, 3), Door(Ahead, 5, 11)], Trait::Plain),
];

static DEAD_END: Kind = kind(0, 0, [5, 10, 8], [1, 3], &[], Trait::Plain);

#[derive(Clone, Copy)]
struct Room {
    kind: &'static Kind,
    wing: Wing,
    bounds: Bounds,
    heading: Direction,
    depth: i32,
}

/// The block just outside a door, and the way in which it leads.
#[derive(Clone, Copy)]
struct Threshold {
    at: [i32; 3],
    heading: Direction,
}

impl Room {
    fn threshold(&self, Door(wall, along, up): Door) -> Threshold {
        let runs_along_z = self.heading.axis() == Axis::Z;
        let heading = match (wall, runs_along_z) {
            (Ahead, _) => self.heading,
            (Low, true) => Direction::West,
            (Low, false) => Direction::North,
            (High, true) => Direction::East,
            (High, false) => Direction::South,
        };
        let Bounds { min, max } = self.bounds;
        let mut at = [min[0] + along, min[1] + up, min[2] + along];
        let axis = heading.axis() as usize;
        at[axis] = if heading.step()[axis] < 0 { min[axis] - 1 } else { max[axis] + 1 };
        Threshold { at, heading }
    }
}

impl Threshold {
    fn box_for(self, kind: &Kind) -> Bounds {
        let [width, height, length] = kind.size;
        let along = self.heading.axis() as usize;
        let across = 2 - along;
        let mut near = self.at;
        near[across] -= kind.entrance[0];
        near[1] -= kind.entrance[1];
        let mut far = near;
        far[across] += width - 1;
        far[1] += height - 1;
        far[along] += (length - 1) * self.heading.step()[along];
        Bounds::between(near, far)
    }
}

struct Layout<'a> {
    random: &'a mut Legacy,
    taken: Vec<Bounds>,
    waiting: Vec<Room>,
    /// By wing, the kinds that may still be drawn, each with how often it has been.
    left: [Vec<(&'static Kind, u8)>; 2],
    last: Option<&'static Kind>,
}

impl Layout<'_> {
    fn fits(&self, bounds: Bounds) -> bool {
        bounds.min[1] > TOO_LOW && !self.taken.iter().any(|other| other.meets(bounds))
    }

    fn open_doors(&mut self, room: Room) {
        for &(mut door) in room.kind.doors {
            let mut wing = if room.kind.special == Trait::Gate { Castle } else { room.wing };
            if room.kind.special == Trait::Balcony {
                if matches!(room.heading, Direction::West | Direction::North) {
                    door.1 = 5;
                }
                wing = if self.random.below(8) == 0 { Bridges } else { Castle };
            }
            self.go_through(room.threshold(door), wing, room.depth + 1);
        }
    }

    fn go_through(&mut self, threshold: Threshold, wing: Wing, depth: i32) {
        let is_near = [0, 2]
            .iter()
            .all(|&axis| (threshold.at[axis] - FIRST_CORNER[axis]).abs() <= MAX_DISTANCE);
        let drawn = (is_near && depth <= MAX_DEPTH).then(|| self.draw(threshold, wing)).flatten();
        let kind = drawn.unwrap_or(&DEAD_END);
        let bounds = threshold.box_for(kind);
        if drawn.is_none() {
            if !self.fits(bounds) {
                return;
            }
            // The seed of its ragged edge, which is drawn even if it is too far out to be kept.
            self.random.next_u32();
        }
        if is_near {
            self.taken.push(bounds);
            self.waiting.push(Room { kind, wing, bounds, heading: threshold.heading, depth });
        }
    }

    /// A kind that does not fit gives way to the next in its list.
    fn draw(&mut self, threshold: Threshold, wing: Wing) -> Option<&'static Kind> {
        let left = &self.left[wing as usize];
        left.iter().find(|(kind, _)| kind.most.is_some())?;
        let weights = || left.iter().map(|(kind, _)| kind.weight);
        let is_allowed = |kind: &Kind| {
            kind.special == Trait::Repeats
                || !self.last.is_some_and(|last| std::ptr::eq(last, kind))
        };
        let mut found = None;
        for _ in 0..TRIES {
            let first = weighted(weights(), self.random.below(weights().sum()));
            let mut candidates = (first..left.len()).take_while(|nth| is_allowed(left[*nth].0));
            found = candidates.find(|nth| self.fits(threshold.box_for(left[*nth].0)));
            if found.is_some() {
                break;
            }
        }
        let (left, nth) = (&mut self.left[wing as usize], found?);
        let kind = left[nth].0;
        left[nth].1 = left[nth].1.saturating_add(1);
        if kind.most == Some(left[nth].1) {
            left.remove(nth);
        }
        if kind.special == Trait::Turn {
            self.random.below(3);
        }
        self.last = Some(kind);
        Some(kind)
    }
}

/// The box around its rooms, from its chunk's corner, before it gets its height.
pub(super) fn spread(random: &mut Legacy) -> Bounds {
    let crossing = &BRIDGES[1];
    let bounds = Bounds::between([0; 3], crossing.size.map(|size| size - 1)).moved(FIRST_CORNER);
    let heading = random.pick(&Direction::COMPASS);
    let unused = |kinds: &'static [Kind]| kinds.iter().map(|kind| (kind, 0)).collect();
    let left = [unused(&BRIDGES), unused(&CASTLE)];
    let mut layout = Layout { random, taken: vec![bounds], waiting: Vec::new(), left, last: None };
    layout.open_doors(Room { kind: crossing, wing: Bridges, bounds, heading, depth: 0 });
    while !layout.waiting.is_empty() {
        let room = layout.waiting.remove(layout.random.index(layout.waiting.len()));
        layout.open_doors(room);
    }
    layout.taken.into_iter().fold(bounds, Bounds::union)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Seed;

    /// By chunk, the west, north, east and south edges of fortresses in a world that the game made.
    #[test]
    fn it_spreads_as_far_as_the_games() {
        let measured = [
            ([-21, 81], [-107, -58, 92, 93]),
            ([-37, 81], [-89, -126, 41, 104]),
            ([-66, -32], [-93, -119, 98, 128]),
            ([-68, 11], [-26, 2, 123, 117]),
            ([-75, 74], [-101, -70, 114, 88]),
        ];
        for (chunk, edges) in measured {
            let Bounds { min, max } = spread(&mut Seed::new(-8366695680055859418).of_chunk(chunk));
            assert_eq!([min[0], min[2], max[0], max[2]], edges, "{chunk:?}");
        }
    }
}
