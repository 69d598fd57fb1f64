//! Whether a block can stay where it is.
//!
//! Nothing is lit yet while features are placed. The game then reads full daylight everywhere in a
//! dimension with a sky, even underground, and darkness everywhere in one without.

use chunkboard_voxel::Direction::{self, Down, Up};
use chunkboard_voxel::{Block, Support};

use super::face::{Face, is_clingable, is_covered};
use super::fire;
use super::rule::{Need, Reaction, Sides, Stalk};
use super::rules::BlockRules;
use super::tag::Tag;
use crate::fluids::Fluids;
use crate::state::State;
use crate::{Level, Pos, block};

/// Whether `state` could stay at `at`, whatever is there now. It reads at most one block away along
/// each axis.
#[inline]
pub fn survives(level: &Level<'_>, at: Pos, state: Block) -> bool {
    let rules = &level.world().rules;
    match rules.of(state).need {
        Need::Nothing => true,
        Need::Tagged(side, tag) => rules.has(tag, level.get(at.beside(side))),
        need => Site { level, rules, at }.meets(need, state),
    }
}

/// Those of a vine's faces that something still holds.
pub(super) fn held_vine_faces(level: &Level<'_>, at: Pos, faces: Sides) -> Sides {
    let above = level.get(at.above());
    let hanging = match level.world().rules.of(above).need {
        Need::Vine(faces) => faces,
        _ => Sides::NONE,
    };
    faces.filter(|side| match side {
        // The game tests the far side of the block above.
        Up => is_clingable(above, Up),
        _ => hanging.has(side) || is_clingable(level.get(at.beside(side)), side.opposite()),
    })
}

/// Whether redstone dust can lie on a block.
pub(super) fn carries_wire(block: Block) -> bool {
    block.has_full_face(Up) || block.is(block!("hopper"))
}

/// The place where a block would be.
struct Site<'a, 'b> {
    level: &'a Level<'b>,
    rules: &'a BlockRules,
    at: Pos,
}

impl Site<'_, '_> {
    fn meets(&self, need: Need, state: Block) -> bool {
        let has_light = self.level.world().has_sky;
        match need {
            Need::Nothing => true,
            Need::Tagged(side, tag) => self.is_tagged(side, tag),
            Need::Sturdy(side, support) => self.is_sturdy(side, support),
            Need::Solid(side) => self.on(side).is_solid(),
            Need::Floor => !self.on(Down).is_air(),
            Need::Ceiling => self.has_ceiling(),
            Need::LowerHalf => {
                self.on(Down).is(state) && self.on(Down).property("half") == Some("lower")
            }
            Need::BigDripleaf => self.on(Down).is(state) || self.holds_dripleaf_stem(),
            Need::BubbleColumn => {
                self.on(Down).is(state)
                    || self.is_tagged(Down, Tag::DragsDown)
                    || self.is_tagged(Down, Tag::PushesUp)
            }
            Need::Cactus => self.holds_cactus(),
            Need::CactusFlower => {
                self.is_tagged(Down, Tag::CactusFlowerSoil) || self.is_sturdy(Down, Support::Center)
            }
            Need::ChorusFlower => self.holds_chorus_flower(),
            Need::ChorusPlant => self.holds_chorus_plant(),
            Need::Crop => has_light && self.is_tagged(Down, Tag::CropSoil),
            Need::DirtPath => {
                let above = self.on(Up);
                !above.is_solid() || matches!(self.rules.of(above).reaction, Reaction::Gate(_))
            }
            Need::DripleafStem => {
                let above = self.on(Up);
                self.holds_dripleaf_stem() && (above.is(state) || above.is(block!("big_dripleaf")))
            }
            Need::Farmland => !self.on(Up).is_solid() || self.is_tagged(Up, Tag::KeepsFarmland),
            Need::Fire => fire::has_hold(self.level, self.at),
            Need::Frogspawn => self.floats(Tag::FrogspawnSoil, self.rules.under_frogspawn),
            Need::HangingMoss => self.on(Up).is(state) || self.can_cling(Up),
            Need::Lichen(faces) => {
                faces != Sides::NONE && faces.iter().all(|side| self.can_cling(side))
            }
            Need::LilyPad => self.floats(Tag::LilyPadSoil, self.rules.under_lily_pad),
            Need::Mushroom => {
                self.is_tagged(Down, Tag::MushroomSoil)
                    || !has_light && self.on(Down).is_opaque_cube()
            }
            Need::PistonHead(side) => is_piston_of(self.on(side), state),
            Need::PressurePlate => {
                self.is_sturdy(Down, Support::Rigid) || self.is_sturdy(Down, Support::Center)
            }
            Need::Seagrass => self.holds_seagrass(),
            Need::SeaPickle => {
                self.is_sturdy(Down, Support::Full) || Face::of(self.on(Down), Up) != Face::EMPTY
            }
            Need::SmallDripleaf => {
                self.is_tagged(Down, Tag::SmallDripleafSoil)
                    || self.here().has_water_source() && self.is_tagged(Down, Tag::Soil)
            }
            Need::Snow => self.holds_snow(),
            Need::Speleothem(side) => {
                let behind = self.on(side);
                self.is_sturdy(side, Support::Full)
                    || behind.is(state) && self.rules.of(behind).need == need
            }
            Need::SporeBlossom => self.has_ceiling() && !self.here().has_water(),
            Need::Stalk(stalk) => self.holds_stalk(stalk),
            Need::SugarCane => self.on(Down).is(state) || self.has_watered_soil(),
            Need::TallSeagrass => {
                let is_submerged =
                    self.here().fluid().is_some_and(|fluid| !fluid.is_lava && fluid.amount == 8);
                is_submerged && self.holds_seagrass()
            }
            Need::UpperMossCarpet => self.on(Down).is(state) && self.on(Down).flag("bottom"),
            Need::Vine(faces) => held_vine_faces(self.level, self.at, faces) != Sides::NONE,
            Need::Wire => carries_wire(self.on(Down)),
        }
    }

    fn here(&self) -> Block {
        self.level.get(self.at)
    }

    fn on(&self, side: Direction) -> Block {
        self.level.get(self.at.beside(side))
    }

    fn is_tagged(&self, side: Direction, tag: Tag) -> bool {
        self.rules.has(tag, self.on(side))
    }

    fn is_sturdy(&self, side: Direction, support: Support) -> bool {
        self.on(side).is_sturdy(side.opposite(), support)
    }

    fn can_cling(&self, side: Direction) -> bool {
        is_clingable(self.on(side), side.opposite())
    }

    fn has_ceiling(&self) -> bool {
        self.is_sturdy(Up, Support::Center) && !self.is_tagged(Up, Tag::UnstableBottom)
    }

    fn floats(&self, blocks: Tag, fluids: Fluids) -> bool {
        (fluids.holds(self.on(Down)) || self.is_tagged(Down, blocks)) && !self.here().has_fluid()
    }

    fn holds_cactus(&self) -> bool {
        let is_clear = |side| !self.on(side).is_solid() && !self.on(side).has_lava();
        (self.on(Down).is(block!("cactus")) || self.is_tagged(Down, Tag::CactusSoil))
            && Direction::COMPASS.into_iter().all(is_clear)
            && !self.on(Up).is_liquid()
    }

    fn holds_chorus_flower(&self) -> bool {
        let below = self.on(Down);
        if is_chorus(below) || self.rules.has(Tag::ChorusFlowerSoil, below) {
            return true;
        }
        let around = Direction::COMPASS.map(|side| self.on(side));
        let mut others = around.into_iter().filter(|block| !block.is_air());
        below.is_air() && others.next().is_some_and(is_chorus) && others.next().is_none()
    }

    fn holds_chorus_plant(&self) -> bool {
        let carries = |block| is_chorus(block) || self.rules.has(Tag::ChorusPlantSoil, block);
        let is_hemmed_in = !self.on(Up).is_air() && !self.on(Down).is_air();
        let mut branches =
            Direction::COMPASS.into_iter().filter(|side| is_chorus(self.on(*side))).peekable();
        if is_hemmed_in && branches.peek().is_some() {
            return false;
        }
        carries(self.on(Down))
            || branches.any(|side| carries(self.level.get(self.at.beside(side).below())))
    }

    fn holds_dripleaf_stem(&self) -> bool {
        self.on(Down).is(block!("big_dripleaf_stem")) || self.is_tagged(Down, Tag::BigDripleafSoil)
    }

    fn holds_seagrass(&self) -> bool {
        self.is_sturdy(Down, Support::Full) && !self.is_tagged(Down, Tag::RefusesSeagrass)
    }

    fn holds_snow(&self) -> bool {
        let below = self.on(Down);
        !self.rules.has(Tag::RefusesSnow, below)
            && (is_covered(below, Up)
                || self.rules.has(Tag::HoldsSnow, below)
                || below == block!("snow[layers=8]"))
    }

    fn holds_stalk(&self, stalk: Stalk) -> bool {
        let root = self.on(stalk.growth().opposite());
        let is_refused = stalk == Stalk::Kelp && self.rules.has(Tag::RefusesKelp, root);
        !is_refused
            && (self.rules.of(root).need == Need::Stalk(stalk)
                || root.has_full_face(stalk.growth()))
    }

    fn has_watered_soil(&self) -> bool {
        let waters = |side| {
            let block = self.level.get(self.at.below().beside(side));
            self.rules.beside_sugar_cane.holds(block) || self.rules.has(Tag::WatersSugarCane, block)
        };
        self.is_tagged(Down, Tag::SugarCaneSoil) && Direction::COMPASS.into_iter().any(waters)
    }
}

fn is_chorus(block: Block) -> bool {
    block.is(block!("chorus_plant"))
}

fn is_piston_of(base: Block, head: Block) -> bool {
    let fitting = match head.property("type") {
        Some("sticky") => block!("sticky_piston"),
        _ => block!("piston"),
    };
    let is_out = base.is(fitting) && base.flag("extended") || base.is(block!("moving_piston"));
    is_out && base.property("facing") == head.property("facing")
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn each_block_needs_its_own_ground() {
        let cases = [
            ("oak_sapling", "grass_block", "stone"),
            ("dead_bush", "sand", "stone"),
            ("red_mushroom", "podzol", "stone"),
            ("lily_pad", "water", "water[level=1]"),
            ("snow", "oak_leaves", "ice"),
            ("snow", "oak_stairs[half=top]", "oak_stairs"),
            ("snow", "snow[layers=8]", "snow[layers=7]"),
            ("leaf_litter", "stone", "oak_leaves"),
            ("sea_pickle", "oak_stairs", "oak_slab"),
            ("kelp", "kelp_plant", "magma_block"),
            ("torch", "oak_fence", "oak_slab"),
            ("peony[half=upper]", "peony[half=lower]", "lilac[half=lower]"),
            ("pointed_dripstone", "pointed_dripstone", "sulfur_spike"),
        ];
        Bed::new(&[]).act(|level| {
            for (state, good, bad) in cases {
                for ground in [good, bad] {
                    level.set(ORIGIN.below(), ground.parse().unwrap());
                    assert_eq!(
                        survives(level, ORIGIN, state.parse().unwrap()),
                        ground == good,
                        "{state} on {ground}"
                    );
                }
            }
        });
    }

    #[test]
    fn sugar_cane_needs_water_beside_its_soil_and_a_cactus_needs_room() {
        Bed::new(&[("sand", 64)])
            .block([9, -1, 8], "water[level=3]")
            .block([7, 0, 8], "stone")
            .act(|level| {
                assert!(survives(level, ORIGIN, block!("sugar_cane")));
                assert!(!survives(level, ORIGIN, block!("cactus")));
                assert!(!survives(level, ORIGIN.offset(0, 0, 1), block!("sugar_cane")));
                assert!(survives(level, ORIGIN.offset(0, 0, 1), block!("cactus")));
            });
    }
}
