//! The only piece of a ruined portal.

use std::sync::Arc;

use chunkboard_features::internal::template::{
    BlackstoneReplace, BlockAge, BlockIgnore, LavaSubmergedBlock, Processor, ProtectedBlocks, Rule,
    Rules,
};
use chunkboard_features::internal::{Block, block};
use chunkboard_pack::{At, Result};
use chunkboard_voxel::Mirror;
use chunkboard_voxel::nbt::Writer;

use super::decay::{Decay, MAGMA_CHANCE};
use super::setup::{PLACEMENTS, Placement, Setup};
use crate::piece;
use crate::placing::Placing;
use crate::reader::Reader;
use crate::tags::Tags;
use crate::template::Stamp;

/// The processors that need the packs' tags.
pub(super) struct Wear {
    age: BlockAge,
    protected: ProtectedBlocks,
}

impl Wear {
    pub fn read(reader: &mut Reader<'_>, from: At<'_>) -> Result<Self> {
        Ok(Self {
            age: BlockAge::new(&mut reader.features, 0.0, from)?,
            protected: ProtectedBlocks(reader.features.tag("features_cannot_replace", from)?),
        })
    }
}

pub(super) struct Part {
    pub stamp: Stamp,
    pub setup: Setup,
    pub has_air_pocket: bool,
    pub is_cold: bool,
    pub wear: Arc<Wear>,
}

impl Part {
    /// Some of its gold is gone, and its lava may have cooled.
    fn rules(&self) -> Rules {
        let [lava, magma, netherrack] =
            [block!("lava"), block!("magma_block"), block!("netherrack")];
        let gold = Rule::new(block!("gold_block"), Block::AIR).with_chance(0.3);
        let cooling = match self.setup.placement {
            Placement::OnOceanFloor => Rule::new(lava, magma),
            _ if self.is_cold => Rule::new(lava, netherrack),
            _ => Rule::new(lava, magma).with_chance(0.2),
        };
        let heat = (!self.is_cold).then(|| Rule::new(netherrack, magma).with_chance(MAGMA_CHANCE));
        Rules([gold, cooling].into_iter().chain(heat).collect())
    }
}

impl piece::Part for Part {
    fn id(&self) -> &'static str {
        "minecraft:rupo"
    }

    fn write(&self, out: &mut Writer) {
        let Self { stamp, setup, .. } = self;
        stamp.write(out).rotation("Rotation", stamp.rotation);
        out.string("Mirror", if stamp.mirror == Mirror::None { "NONE" } else { "FRONT_BACK" });
        out.string("VerticalPlacement", PLACEMENTS[setup.placement as usize].0);
        out.compound("Properties").float("mossiness", setup.mossiness).flag("cold", self.is_cold);
        out.flag("air_pocket", self.has_air_pocket).flag("overgrown", setup.is_overgrown);
        out.flag("vines", setup.has_vines)
            .flag("replace_with_blackstone", setup.is_blackstone)
            .end();
    }

    /// The chunk that has its middle places all of it.
    fn place(&self, placing: &mut Placing<'_, '_>) {
        let bounds = placing.bounds;
        if !placing.has(bounds.center().into()) {
            return;
        }
        placing.clip = placing.clip.union(bounds);
        let ignored = match self.has_air_pocket {
            true => BlockIgnore::StructureBlocks,
            false => BlockIgnore::StructureBlocksAndAir,
        };
        let rules = self.rules();
        let age = self.wear.age.with_mossiness(self.setup.mossiness);
        let mut processors: Vec<&dyn Processor> =
            vec![&ignored, &rules, &age, &self.wear.protected, &LavaSubmergedBlock];
        if self.setup.is_blackstone {
            processors.push(&BlackstoneReplace);
        }
        self.stamp.place(placing, &processors, false, |_, _, _| {});
        let decay = Decay {
            level: placing.level,
            random: placing.random,
            bounds,
            setup: &self.setup,
            is_cold: self.is_cold,
            protected: &self.wear.protected.0,
        };
        decay.run();
    }
}
