//! What a template's blocks need to work in the game.
//!
//! A template holds its blocks as they were given, and is corrected only when it is placed. So a
//! world that was begun without the corrections records the same template, and goes on without.

use chunkboard_voxel::nbt::Value;
use chunkboard_voxel::{Block, BlockEntity, Converted, Release};

use super::{At, Entity, Template};

impl Entity {
    pub(super) fn converted(&self, from: i32) -> Converted {
        let entity = BlockEntity { at: [0; 3], id: &self.0, data: &self.1 };
        entity.converted(from, Release::default().data_version())
    }

    /// What the game puts in place of a jigsaw block. It ignores whatever follows the properties.
    pub(super) fn final_state(&self) -> Option<Result<Block, String>> {
        let text = Value::compound(&self.1).ok()?.get("final_state")?.text()?;
        let state = text.split_inclusive(']').next().unwrap_or("air");
        Some(state.parse().map_err(|_| state.into()))
    }
}

impl Template {
    /// Has it placed so that it works in the game, as templates from files are. Blocks that need a
    /// block entity get one, signs suit the version that they are saved for, leaves that would decay
    /// at once are persistent, and a jigsaw block becomes its final state.
    pub fn for_game(mut self) -> Self {
        self.for_game.get_or_insert_default();
        self
    }

    /// Its blocks and their entities as they are placed, by x, then y, then z.
    pub(crate) fn placed(&self) -> impl Iterator<Item = (At, Block, Option<Entity>)> {
        let (jigsaw, void) =
            (Block::named("jigsaw").map(Block::entity_type), Block::named("structure_void"));
        self.blocks().filter_map(move |(at, mut block)| {
            let mut entity = self.entities.get(&at).cloned();
            let Some(for_game) = &self.for_game else { return Some((at, block, entity)) };
            if Some(block.entity_type()) == jigsaw
                && let Some(state) = entity.as_ref().and_then(Entity::final_state)
            {
                (block, entity) =
                    (Some(state.unwrap_or(Block::AIR)).filter(|&it| Some(it) != void)?, None);
            }
            if block.is_leaves() && block.property("distance") == Some("7") {
                block = block.with("persistent", "true").unwrap_or(block);
            }
            if let Some(entity) = &mut entity {
                entity.1 = for_game
                    .versions
                    .get(&at)
                    .map_or(entity.1.clone(), |&it| entity.converted(it).data);
                // Hanging signs and trapped chests are declared like the plain ones.
                let kind = block
                    .entity_type()
                    .filter(|_| ["minecraft:sign", "minecraft:chest"].contains(&&*entity.0));
                entity.0 = kind.map_or(entity.0.clone(), |it| format!("minecraft:{it}"));
            }
            Some((at, block, entity))
        })
    }
}
