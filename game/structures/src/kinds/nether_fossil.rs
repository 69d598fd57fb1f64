//! `nether_fossil`: bones on the first floor below some height.
//!
//! It draws x, z and that height; then its rotation and its template. Whether a dried ghast lies
//! among the bones, and where, is drawn from a generator of their position.

use std::sync::Arc;

use chunkboard_features::internal::template::BlockIgnore;
use chunkboard_features::internal::{Footprint, Level, Pos, State, block};
use chunkboard_pack::provider::Heights;
use chunkboard_pack::random::Bits;
use chunkboard_pack::{At, Result};
use chunkboard_voxel::nbt::Writer;
use chunkboard_voxel::{Block, Direction, Support};

use crate::attempt::Attempt;
use crate::placing::Placing;
use crate::plan::{Outcome, Plan};
use crate::random::{Draws, Seed};
use crate::reader::Reader;
use crate::tags::Tags;
use crate::template::{Stamp, Template};
use crate::{Bounds, Piece, footprint, piece};

pub(crate) struct Settings {
    height: Heights,
    templates: Vec<Arc<Template>>,
}

/// Of a block and the one above it.
fn is_floor(&[block, above]: &[Block; 2]) -> bool {
    above.is_air()
        && !block.is_air()
        && (block.is_sturdy(Direction::Up, Support::Full) || block.name() == "soul_sand")
}

impl Settings {
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let height = Heights::read(reader.world.anchors, at.get("height")?)?;
        let names = (1..=14).map(|number| format!("nether_fossils/fossil_{number}"));
        Ok(Self { height, templates: names.map(|it| reader.template(&it, at)).collect() })
    }

    pub fn overhang(&self) -> i32 {
        let sides = self.templates.iter().map(|it| it.bounds().size());
        sides.map(|[x, _, z]| x.max(z) - 1).fold(0, i32::max)
    }

    pub fn footprint(&self) -> Footprint {
        footprint::of_clipped().moved(self.overhang())
    }

    pub fn attempt(&self, attempt: &mut Attempt<'_>) -> Option<Outcome> {
        let within = [attempt.random.below(16), 0, attempt.random.below(16)];
        let [x, _, z] = attempt.at(within);
        let highest = self.height.draw(&mut attempt.random);
        let lowest = (attempt.world.sea_level + 1).max(attempt.height().min_y());
        attempt.may_allow([x, z], lowest..=highest - 1)?;
        let column = attempt.probe.column([x, z], lowest..=highest);
        let y = lowest + column.array_windows().rposition(is_floor)? as i32;
        let anchor = attempt.allow([x, y, z])?;
        let rotation = attempt.random.rotation();
        let template = &self.templates[attempt.random.index(self.templates.len())];
        let stamp = Stamp::new(template, anchor, rotation);
        let piece = Piece::new(stamp.bounds(), Part(stamp));
        Some(Outcome { anchor, plan: Plan::Pieces(vec![piece]) })
    }
}

struct Part(Stamp);

impl piece::Part for Part {
    fn id(&self) -> &'static str {
        "minecraft:nefos"
    }

    fn write(&self, out: &mut Writer) {
        self.0.write(out).rotation("Rot", self.0.rotation);
    }

    /// As in the game, each chunk that it meets writes all of it.
    fn place(&self, placing: &mut Placing<'_, '_>) {
        placing.clip = placing.clip.union(placing.bounds);
        self.0.place(placing, &[&BlockIgnore::StructureBlocksAndAir], false, |_, _, _| {});
        place_ghast(placing.level, placing.bounds);
    }
}

fn place_ghast(level: &mut Level<'_>, bones: Bounds) {
    let mut random = Seed::new(level.seed()).of_block(bones.center());
    if random.float() < 0.5 {
        let [width, _, depth] = bones.size();
        let at = Pos::from(bones.min).offset(random.below(width), 0, random.below(depth));
        if level.is_air(at) {
            let facing = Direction::COMPASS[random.below(4) as usize];
            level.set(at, block!("dried_ghast").having("facing", facing));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn it_is_whole_and_some_have_a_ghast() {
        let keys = json!({"type": "nether_fossil", "height": {"below_top": 2}});
        for run in Bed::new(keys.clone(), "bone_block", "").runs() {
            assert_eq!(run.places("bone_block").len() as i32, SIZE[0] * SIZE[2]);
        }
        let with_room = Bed::new(keys, "air", "").on(|_| "air").runs();
        assert!(with_room.iter().any(|run| run.places("dried_ghast").len() == 1));
    }
}
