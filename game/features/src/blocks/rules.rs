//! Which rules each block follows. This file knows no level.

use chunkboard_pack::{At, Library, Result};
use chunkboard_voxel::Block;

use super::rule::Rule;
use super::table::RULES;
use super::tag::{NAMES, Tag};
use crate::fluids::Fluids;
use crate::state::Blocks;
use crate::tags::Tags;

/// The game's rules for blocks, with the tags that some packs give them.
pub struct BlockRules {
    by_state: &'static [Rule; 1 << 16],
    /// By [`Tag`].
    tags: [Blocks; NAMES.len()],
    pub(super) under_frogspawn: Fluids,
    pub(super) under_lily_pad: Fluids,
    pub(super) beside_sugar_cane: Fluids,
}

impl BlockRules {
    /// Errors in tags name `from`.
    pub(crate) fn read(library: &mut Library<'_>, tags: &mut Tags, from: At<'_>) -> Result<Self> {
        let sets: Vec<_> =
            NAMES.iter().map(|name| tags.named(library, name, from)).collect::<Result<_>>()?;
        let mut fluids = |namesake: Tag| Fluids::tagged(library, NAMES[namesake as usize], from);
        Ok(Self {
            by_state: &RULES,
            tags: std::array::from_fn(|nth| sets[nth].clone()),
            under_frogspawn: fluids(Tag::FrogspawnSoil)?,
            under_lily_pad: fluids(Tag::LilyPadSoil)?,
            beside_sugar_cane: fluids(Tag::WatersSugarCane)?,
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
