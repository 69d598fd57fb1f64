//! `nether_fossil`: bones on the first floor below some height.
//!
//! It draws x, z and that height; then its rotation and its template.

use std::sync::Arc;

use chunkboard_pack::provider::Heights;
use chunkboard_pack::random::Bits;
use chunkboard_pack::{At, Result};
use chunkboard_voxel::nbt::Writer;
use chunkboard_voxel::{Block, Direction, Support};

use crate::Piece;
use crate::attempt::Attempt;
use crate::piece;
use crate::plan::{Outcome, Plan};
use crate::random::Draws;
use crate::reader::Reader;
use crate::tags::Tags;
use crate::template::{Stamp, Template};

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
}
