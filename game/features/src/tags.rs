//! Sets of blocks, as a pack's files and the game's code name them.

use std::sync::Arc;

use chunkboard_pack::{At, BlockSet, Library, Registry, Result, full_name};
use rustc_hash::FxHashMap;

use crate::state::Blocks;

/// Each set takes 8 KiB. The game's pack has under 200.
const MAX_SETS: usize = 8192;

/// Reads each set once.
pub struct Tags {
    registry: Registry,
    /// By the JSON that gave them.
    sets: FxHashMap<String, Blocks>,
}

impl Default for Tags {
    fn default() -> Self {
        Self { registry: Registry::blocks(), sets: FxHashMap::default() }
    }
}

impl Tags {
    /// From a name, a list of names, or a `#tag`.
    pub fn set(&mut self, library: &mut Library<'_>, at: At<'_>) -> Result<Blocks> {
        self.once(at.to_string(), at, |registry| BlockSet::read(library, registry, at))
    }

    /// The tag of this name, which has no `#`. As in the game, it is empty if no pack has it. Errors
    /// name `from`.
    pub fn named(&mut self, library: &mut Library<'_>, name: &str, from: At<'_>) -> Result<Blocks> {
        let name = full_name(name);
        self.once(format!("#{name}"), from, |registry| match library.has("tags/block", &name) {
            true => BlockSet::of(registry.tagged(library, &name, from)?),
            false => BlockSet::of(Vec::new()),
        })
    }

    fn once(
        &mut self,
        key: String,
        at: At<'_>,
        read: impl FnOnce(&mut Registry) -> Result<BlockSet>,
    ) -> Result<Blocks> {
        if let Some(known) = self.sets.get(&key) {
            return Ok(known.clone());
        }
        if self.sets.len() == MAX_SETS {
            return Err(
                at.unsupported("with it, the features are over the limit of 8,192 sets of blocks")
            );
        }
        let set = Arc::new(read(&mut self.registry)?);
        self.sets.insert(key, set.clone());
        Ok(set)
    }
}
