//! `single_pool_element` and `legacy_single_pool_element`: one template, and its processors.

use std::sync::Arc;

use chunkboard_features::Heightmap;
use chunkboard_features::internal::template::{
    BlockIgnore, Gravity, JigsawReplacement, Pose, Processor, Processors, Settings,
};
use chunkboard_pack::{At, Result};

use crate::name::one_of;
use crate::placing::Placing;
use crate::reader::Reader;
use crate::template::Template;

/// Puts a template's lowest layer in the place of the ground's highest.
const ONTO_THE_GROUND: Gravity = Gravity { heightmap: Heightmap::WorldSurfaceWg, offset: -1 };

pub(super) struct Single {
    pub template: Arc<Template>,
    processors: Arc<Processors>,
    /// A legacy one writes no air.
    is_legacy: bool,
    /// If it says, that counts instead of what its structure says.
    ignores_waterlogging: Option<bool>,
}

/// Whether the value says `ignore_waterlogging`.
pub(super) fn ignores_waterlogging(at: At<'_>) -> Result<bool> {
    one_of(at, &[("apply_waterlogging", false), ("ignore_waterlogging", true)])
}

impl Single {
    pub fn read(reader: &mut Reader<'_>, at: At<'_>, is_legacy: bool) -> Result<Self> {
        let location = at.get("location")?;
        let liquids = at.maybe("override_liquid_settings");
        Ok(Self {
            template: reader.template(&location.name()?, location),
            processors: Processors::read(&mut reader.features, at.get("processors")?)?,
            is_legacy,
            ignores_waterlogging: liquids.map(ignores_waterlogging).transpose()?,
        })
    }

    pub fn place(
        &self,
        placing: &mut Placing<'_, '_>,
        pose: Pose,
        is_rigid: bool,
        ignores_waterlogging: bool,
    ) -> bool {
        let mut processors: Vec<&dyn Processor> = Vec::with_capacity(4);
        if !self.is_legacy {
            processors.push(&BlockIgnore::StructureBlocks);
        }
        processors.push(&JigsawReplacement);
        processors.push(&*self.processors);
        if !is_rigid {
            processors.push(&ONTO_THE_GROUND);
        }
        if self.is_legacy {
            processors.push(&BlockIgnore::StructureBlocksAndAir);
        }
        let settings = Settings {
            processors: &processors,
            ignores_waterlogging: self.ignores_waterlogging.unwrap_or(ignores_waterlogging),
            knows_shapes: true,
            ..Settings::new(placing.clip, placing.reference)
        };
        self.template.blocks.place(placing.level, placing.random, pose, &settings)
    }
}
