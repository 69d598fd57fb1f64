//! Ice on still water and a layer of snow on the ground, wherever it is cold in the 16×16 columns that
//! begin at the origin. It draws nothing.

use crate::prelude::*;

/// It is cold below this temperature.
const FREEZING: f32 = 0.15;

struct FreezeTopLayer {
    /// By biome, a y up to which it is nowhere cold.
    warm_up_to: Vec<i32>,
}

pub(super) fn read(reader: &mut Reader<'_>, _: At<'_>) -> Result<Box<dyn Feature>> {
    let world = &reader.world;
    let biomes = 0..world.has_precipitation.len();
    let warm_up_to =
        biomes.map(|biome| world.climates.warm_up_to(biome as u16, FREEZING)).collect();
    Ok(Box::new(FreezeTopLayer { warm_up_to }))
}

/// Turns ground white under snow. It keeps its last answer, since the next column is mostly alike.
struct Whitener {
    bare: Block,
    white: Block,
}

impl Whitener {
    fn whiten(&mut self, level: &mut Level<'_>, at: Pos) {
        let bare = level.get(at);
        if bare != self.bare {
            *self = Self { bare, white: bare.having("snowy", true) };
        }
        if self.white != bare {
            level.set(at, self.white);
        }
    }
}

/// `top` is just above the ground or the water.
fn freeze(level: &mut Level<'_>, top: Pos, whitener: &mut Whitener) {
    let world = level.world();
    let biome = level.biome(top);
    let is_cold = |at: Pos| world.climates.temperature(biome, at.into()) < FREEZING;
    let ground = top.below();
    if level.get(ground) == Block::WATER && is_cold(ground) {
        level.set(ground, block!("ice"));
    }
    let snow = block!("snow");
    let there = level.get(top);
    let has_room = level.has_y(top.y) && (there.is_air() || there.is(snow));
    if has_room
        && world.has_precipitation[usize::from(biome)]
        && is_cold(top)
        && survives(level, top, snow)
    {
        level.set(top, snow);
        whitener.whiten(level, ground);
    }
}

impl Feature for FreezeTopLayer {
    fn place(&self, level: &mut Level<'_>, _: &mut Random, origin: Pos) -> bool {
        // Most chunks are warm throughout, and need no biome or temperature of any column.
        let biomes = level.biomes_around().iter();
        let warm_up_to =
            biomes.map(|biome| self.warm_up_to[usize::from(*biome)]).min().unwrap_or(i32::MIN);
        if warm_up_to > level.max_y() {
            return true;
        }
        let mut whitener = Whitener { bare: Block::AIR, white: Block::AIR };
        for x in origin.x..origin.x + 16 {
            for z in origin.z..origin.z + 16 {
                let y = level.height(Heightmap::MotionBlocking, x, z);
                if y > warm_up_to {
                    freeze(level, Pos::new(x, y, z), &mut whitener);
                }
            }
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(15, 15, 3 * 256)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    fn frozen(layers: &[(&str, usize)], biome: &str) -> Run {
        Bed::new(layers).biome(biome).runs("sample:freeze_top_layer", Pos::new(0, -64, 0)).remove(0)
    }

    #[test]
    fn a_cool_biome_freezes_only_high_up() {
        let biome = "minecraft:snowy_plains";
        assert!(frozen(&[("grass_block", 130)], biome).writes.is_empty());
        assert_eq!(frozen(&[("water", 180)], biome).count("ice"), 256);
        let hill = frozen(&[("grass_block", 180)], biome);
        assert_eq!(hill.count("snow"), 256);
        assert_eq!(hill.writes.values().filter(|block| block.flag("snowy")).count(), 256);
    }

    #[test]
    fn no_biome_is_cold_where_it_is_skipped() {
        Bed::new(&[]).act(|level| {
            let climates = &level.world().climates;
            for biome in 0..level.world().has_precipitation.len() as u16 {
                let y = climates.warm_up_to(biome, super::FREEZING);
                let is_warm = |nth: i32| {
                    climates.temperature(biome, [3 * nth, y, 7 * nth]) >= super::FREEZING
                };
                assert!(y == i32::MIN || (0..2000).all(is_warm), "biome {biome}");
            }
        });
    }
}
