//! A room of cobblestone beside a cave, with a spawner and up to two chests. It draws its two half
//! widths, the moss of each block of its floor, each chest's places and loot seed, and last the mob.

use crate::prelude::*;
use crate::saved::{loot_data, spawner_data};

const MOBS: [&str; 4] =
    ["minecraft:skeleton", "minecraft:zombie", "minecraft:zombie", "minecraft:spider"];
const LOOT: &str = "minecraft:chests/simple_dungeon";

struct MonsterRoom {
    protected: Blocks,
}

#[derive(Clone, Copy)]
struct Room {
    /// Just above the floor.
    middle: Pos,
    /// How far the walls are from it.
    half_x: i32,
    half_z: i32,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(MonsterRoom { protected: reader.tag("minecraft:features_cannot_replace", at)? }))
}

impl Room {
    fn is_wall(self, at: Pos) -> bool {
        (at.x - self.middle.x).abs() == self.half_x || (at.z - self.middle.z).abs() == self.half_z
    }

    /// Whether it has a whole floor and roof, and a few ways in.
    fn fits(self, level: &Level<'_>) -> bool {
        let mut doors = 0;
        for z in -self.half_z..=self.half_z {
            for x in -self.half_x..=self.half_x {
                let at = self.middle.offset(x, 0, z);
                if !level.get(at.below()).is_solid() || !level.get(at.up(4)).is_solid() {
                    return false;
                }
                doors +=
                    i32::from(self.is_wall(at) && level.is_air(at) && level.is_air(at.above()));
            }
        }
        (1..=5).contains(&doors)
    }

    /// One try at a free place against a wall.
    fn place_for_chest(self, level: &Level<'_>, random: &mut Random) -> Option<Pos> {
        let x = random.between(1 - self.half_x, self.half_x - 1);
        let z = random.between(1 - self.half_z, self.half_z - 1);
        let at = self.middle.offset(x, 0, z);
        let walls =
            Direction::COMPASS.iter().filter(|&&side| level.get(at.beside(side)).is_solid());
        (level.is_air(at) && walls.count() == 1).then_some(at)
    }
}

/// Away from the wall, if there is just one.
fn facing_of_chest(level: &Level<'_>, at: Pos) -> Direction {
    let is_open = |side: &Direction| !level.get(at.beside(*side)).is_opaque_cube();
    let mut wall = None;
    for side in Direction::COMPASS {
        if level.get(at.beside(side)).is(block!("chest")) {
            return Direction::North;
        }
        if !is_open(&side) && wall.replace(side).is_some() {
            wall = None;
            break;
        }
    }
    let first_open =
        [Direction::North, Direction::South, Direction::West].into_iter().find(is_open);
    wall.map(Direction::opposite).or(first_open).unwrap_or(Direction::East)
}

impl MonsterRoom {
    fn put(&self, level: &mut Level<'_>, at: Pos, block: Block) {
        if !self.protected.contains(level.get(at)) {
            level.set(at, block);
        }
    }

    fn build_block(&self, level: &mut Level<'_>, random: &mut Random, room: Room, at: Pos) {
        let old = level.get(at);
        let is_floor = at.y < room.middle.y;
        if !is_floor && !room.is_wall(at) {
            if !old.is(block!("chest")) && !old.is(block!("spawner")) {
                self.put(level, at, block!("cave_air"));
            }
        } else if at.y >= level.min_y() && !level.get(at.below()).is_solid() {
            level.set(at, block!("cave_air"));
        } else if old.is_solid() && !old.is(block!("chest")) {
            let is_mossy = is_floor && random.below(4) != 0;
            self.put(
                level,
                at,
                if is_mossy { block!("mossy_cobblestone") } else { Block::COBBLESTONE },
            );
        }
    }
}

impl Feature for MonsterRoom {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let room =
            Room { middle: origin, half_x: 3 + random.below(2), half_z: 3 + random.below(2) };
        if !room.fits(level) {
            return false;
        }
        for x in -room.half_x..=room.half_x {
            for y in (-1..=3).rev() {
                for z in -room.half_z..=room.half_z {
                    self.build_block(level, random, room, origin.offset(x, y, z));
                }
            }
        }
        for _ in 0..2 {
            let Some(at) = (0..3).find_map(|_| room.place_for_chest(level, random)) else {
                continue;
            };
            let chest = block!("chest").having("facing", facing_of_chest(level, at));
            self.put(level, at, chest);
            if level.get(at) == chest {
                level.set_block_entity(at, loot_data(LOOT, random.long()));
            }
        }
        self.put(level, origin, block!("spawner"));
        if level.get(origin).is(block!("spawner")) {
            level.set_block_entity(origin, spawner_data(random.pick(&MOBS)));
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(4, 4, 9 * 9 * 6)
    }
}

#[cfg(test)]
mod tests {
    use crate::event::What;
    use crate::testing::*;

    #[test]
    fn a_room_needs_a_way_in_and_fills_its_spawner_and_chests() {
        let mut bed = Bed::new(&[("stone", 80)]);
        assert!(bed.runs("sample:monster_room", ORIGIN).iter().all(|run| run.writes.is_empty()));
        for at in Pos::new(11, 0, 8).between(Pos::new(12, 1, 8)) {
            bed = bed.block(at, "air");
        }
        let runs = bed.runs("sample:monster_room", ORIGIN);
        for run in &runs {
            let filled =
                run.events.iter().filter(|event| matches!(event.what, What::BlockEntity(..)));
            assert_eq!(run.count("spawner"), 1);
            assert_eq!(filled.count(), 1 + run.count("chest"));
        }
        assert!(runs.iter().any(|run| run.count("chest") == 2));
    }
}
