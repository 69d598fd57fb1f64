//! A *cursor* wanders over sculk and veins with a charge, which it spends on more sculk and on what
//! grows from it. In each turn it draws for its charge and then, if it has some left, shuffles its steps.

use super::veins::Veins;
use crate::kinds::growths::film::Faces;
use crate::prelude::*;

/// A cursor ends when it gets this far from the origin, seen from above.
pub const RANGE: i32 = 15;
/// What a sensor or a shrieker takes from the charge.
const GROWTH_COST: i32 = 50;
/// To the blocks that share a face or an edge: x fastest, then y, then z.
#[rustfmt::skip]
const STEPS: [[i8; 3]; 18] = [
    [0, -1, -1], [-1, 0, -1], [0, 0, -1], [1, 0, -1], [0, 1, -1],
    [-1, -1, 0], [0, -1, 0], [1, -1, 0], [-1, 0, 0], [1, 0, 0], [-1, 1, 0], [0, 1, 0], [1, 1, 0],
    [0, -1, 1], [-1, 0, 1], [0, 0, 1], [1, 0, 1], [0, 1, 1],
];

/// What the cursors of one round share.
pub struct Round<'a> {
    pub veins: &'a Veins,
    pub origin: Pos,
    /// Otherwise it makes no veins and no sculk, only what grows from that.
    pub spreads: bool,
}

#[derive(Clone)]
pub struct Cursor {
    at: Pos,
    charge: i32,
    /// Whether it would keep its charge for a turn on a block that carries none.
    has_grace: bool,
    /// Those of the last vein or sculk that it was on.
    faces: Option<Faces>,
}

impl Cursor {
    pub fn new(at: Pos, charge: i32) -> Self {
        Self { at, charge, has_grace: true, faces: None }
    }

    /// Whether it lives on.
    pub fn take_turn(
        &mut self,
        level: &mut Level<'_>,
        random: &mut Random,
        round: &Round<'_>,
    ) -> bool {
        let veins = round.veins;
        // As in the game, this goes out of date when the charge is spent, and is pruned all the same.
        let mut seen = level.get(self.at);
        if round.spreads && self.grow_veins(level, veins, seen) {
            seen = level.get(self.at);
        }
        self.charge -= self.spend(level, random, round, seen);
        if self.charge <= 0 {
            veins.prune(level, self.at, seen);
            return false;
        }
        self.has_grace = veins.carries_charge(seen);
        if let Some(next) = self.next_place(level, random, veins) {
            veins.prune(level, self.at, seen);
            let away = next - round.origin;
            if away.x * away.x + away.z * away.z >= RANGE * RANGE {
                return false;
            }
            self.at = next;
            seen = level.get(next);
        }
        if veins.carries_charge(seen) {
            self.faces = Some(veins.faces(seen).unwrap_or_default());
        }
        true
    }

    fn grow_veins(&self, level: &mut Level<'_>, veins: &Veins, seen: Block) -> bool {
        match self.faces {
            _ if veins.carries_charge(seen) => veins.spread(level, self.at, seen),
            None => veins.sprout(level, self.at),
            Some(faces) if faces.is_bare() => veins.spread(level, self.at, seen),
            Some(faces) => veins.regrow(level, self.at, faces),
        }
    }

    /// How much charge this turn takes.
    fn spend(
        &self,
        level: &mut Level<'_>,
        random: &mut Random,
        round: &Round<'_>,
        seen: Block,
    ) -> i32 {
        if seen == block!("sculk") {
            self.spend_on_sculk(level, random, round.origin)
        } else if round.veins.faces(seen).is_none() {
            if self.has_grace { 0 } else { self.charge }
        } else if round.spreads && round.veins.feed(level, random, self.at) {
            1
        } else if random.below(5) == 0 {
            self.charge - self.charge / 2
        } else {
            0
        }
    }

    fn spend_on_sculk(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> i32 {
        if random.below(5) != 0 {
            return 0;
        }
        if self.at != origin && is_fertile(level, self.at) {
            if random.below(GROWTH_COST) < self.charge {
                let growth = match random.below(11) {
                    0 => block!("sculk_shrieker[can_summon=true]"),
                    _ => block!("sculk_sensor"),
                };
                let above = self.at.above();
                level.set(above, growth.having("waterlogged", level.get(above).has_fluid()));
            }
            return GROWTH_COST;
        }
        if random.below(10) != 0 {
            return 0;
        }
        let beyond = (self.at.distance_squared(origin).sqrt() as f32 - 1.0).max(0.0);
        let share = (beyond * beyond / 529.0).min(1.0);
        ((self.charge as f32 * share * 0.5) as i32).max(1)
    }

    /// The first neighbour that lures it, or else the last that it can go to.
    fn next_place(&self, level: &Level<'_>, random: &mut Random, veins: &Veins) -> Option<Pos> {
        let mut steps = STEPS;
        random.shuffle(&mut steps);
        let mut last = None;
        for step in steps {
            let next = self.at + step.map(i32::from).into();
            let block = level.get(next);
            if veins.carries_charge(block) && self.can_take(level, step) {
                last = Some(next);
                if veins.lures(level, next, block) {
                    break;
                }
            }
        }
        last
    }

    /// A diagonal step needs one of the two ways round to be open.
    fn can_take(&self, level: &Level<'_>, [x, y, z]: [i8; 3]) -> bool {
        let is_open = |along: i8, less: Direction| {
            let side = if along < 0 { less } else { less.opposite() };
            along != 0 && !level.get(self.at.beside(side)).has_full_face(side.opposite())
        };
        x.abs() + y.abs() + z.abs() == 1
            || is_open(x, Direction::West)
            || is_open(y, Direction::Down)
            || is_open(z, Direction::North)
    }
}

/// Whether a block has room above it, and at most two growths near it.
fn is_fertile(level: &Level<'_>, at: Pos) -> bool {
    let above = level.get(at.above());
    let growths = [block!("sculk_sensor"), block!("sculk_shrieker")];
    let near = at.offset(-4, 0, -4).between(at.offset(4, 2, 4));
    (above.is_air() || above == Block::WATER)
        && near.filter(|&near| growths.contains(&level.get(near).default_state())).nth(2).is_none()
}
