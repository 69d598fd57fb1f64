//! Which rules each block follows. This file knows no level.

use chunkboard_pack::{At, Library, Result};
use chunkboard_voxel::Block;

use super::rule::Rule;
use super::table::RULES;
use super::tag::{FluidTag, NAMES, Tag};
use crate::state::Blocks;
use crate::tags::Tags;

/// The game's rules for blocks, with the tags that some packs give them.
pub struct BlockRules {
    by_state: &'static [Rule; 1 << 16],
    /// By [`Tag`].
    tags: [Blocks; NAMES.len()],
    pub(super) under_frogspawn: FluidTag,
    pub(super) under_lily_pad: FluidTag,
    pub(super) beside_sugar_cane: FluidTag,
}

impl BlockRules {
    /// Errors in tags name `from`.
    pub(crate) fn read(library: &mut Library<'_>, tags: &mut Tags, from: At<'_>) -> Result<Self> {
        let sets: Vec<_> =
            NAMES.iter().map(|name| tags.named(library, name, from)).collect::<Result<_>>()?;
        Ok(Self {
            by_state: &RULES,
            tags: std::array::from_fn(|nth| sets[nth].clone()),
            under_frogspawn: FluidTag::read(library, Tag::FrogspawnSoil, from)?,
            under_lily_pad: FluidTag::read(library, Tag::LilyPadSoil, from)?,
            beside_sugar_cane: FluidTag::read(library, Tag::WatersSugarCane, from)?,
        })
    }

    #[inline]
    pub(super) fn of(&self, state: Block) -> Rule {
        self.by_state[usize::from(state.id())]
    }

    #[inline]
    pub(super) fn has(&self, tag: Tag, state: Block) -> bool {
        self.tags[tag as usize].contains(state)
    }
}
