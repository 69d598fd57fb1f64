//! A bees' nest beside the trunk, just under the leaves. It draws whether there is one, its height
//! if the tree has no leaves, a shuffle of the places for it, the number of bees, and how long each
//! has been inside.

use super::decorator::{Decorator, Outline, Parts, Site};
use crate::kinds::trees::settings::chance;
use crate::prelude::*;
use chunkboard_voxel::nbt::{Tag, Writer};

const SIDES: [Direction; 3] = [Direction::East, Direction::South, Direction::West];

/// The data of a nest's block entity.
fn bees(random: &mut Random) -> Vec<u8> {
    let count = 2 + random.index(2);
    let mut data = Writer::default();
    data.list("bees", Tag::Compound, count);
    for _ in 0..count {
        data.compound("entity_data").string("id", "minecraft:bee").end();
        data.int("ticks_in_hive", random.below(599)).int("min_ticks_in_hive", 600).end();
    }
    data.end();
    data.0
}

pub struct Beehive {
    probability: f32,
}

impl Beehive {
    pub(super) fn read(at: At<'_>) -> Result<Self> {
        Ok(Self { probability: chance(at, "probability")? })
    }
}

impl Decorator for Beehive {
    fn place(&self, site: &mut Site<'_, '_>, tree: &Parts<'_>) {
        let Some((lowest, highest)) = tree.logs.first().zip(tree.logs.last()) else { return };
        if site.random.float() >= self.probability {
            return;
        }
        let y = match tree.lowest_leaf_y() {
            Some(leaf_y) => (leaf_y - 1).max(lowest.y + 1),
            None => (lowest.y + 1 + site.random.below(3)).min(highest.y),
        };
        let logs = tree.logs.iter().filter(|log| log.y == y);
        let mut places: Vec<_> = logs.flat_map(|log| SIDES.map(|side| log.beside(side))).collect();
        site.random.shuffle(&mut places);
        let is_free =
            |at: &Pos| site.level.is_air(*at) && site.level.is_air(at.beside(Direction::South));
        let Some(nest) = places.into_iter().find(is_free) else { return };
        site.set(nest, block!("bee_nest[facing=south]"));
        if site.level.get(nest).is(block!("bee_nest")) {
            site.level.set_block_entity(nest, bees(site.random));
        }
    }

    fn footprint(&self, tree: Outline) -> Footprint {
        tree.wood.moved(1).or(Footprint::new(0, tree.wood.writes + 2, 0)).times(3)
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn a_nest_has_two_or_three_bees() {
        for run in grown("tree_bees") {
            assert_eq!(run.count("bee_nest"), 1);
            let data = run.events.iter().find_map(|event| match &event.what {
                crate::What::BlockEntity(_, data) => Some(data),
                _ => None,
            });
            let data = chunkboard_voxel::nbt::Value::compound(data.unwrap()).unwrap();
            assert!((2..=3).contains(&data.get("bees").unwrap().items().count()));
        }
    }
}
