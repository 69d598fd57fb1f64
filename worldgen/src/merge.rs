//! Applying writes to a chunk's terrain.

use chunkboard_stepper::Write;
use chunkboard_voxel::{Block, BlockEntity, ColumnBuf, Release};

use crate::decorator::Action;
use crate::rules::Rule;
use crate::tables::Tables;
use crate::template::Entity;
use crate::template::stamp::transform;
use crate::{Terrain, When};

pub(crate) struct Merge<'a> {
    pub tables: &'a Tables,
    pub terrain: &'a Terrain,
    pub chunk: &'a mut ColumnBuf,
    /// Whether a block entity did not fit.
    pub overflowed: bool,
    /// Where blocks were set that need a block entity.
    pub needy: Vec<[i32; 3]>,
}

impl Merge<'_> {
    #[inline]
    pub fn apply(&mut self, write: Write) {
        let at = [write.x.into(), write.y.into(), write.z.into()];
        match Action::decode(write) {
            Action::Place(block, when) => {
                if self.place(at, block, when) && block.entity_type().is_some() {
                    self.needy.push(at);
                }
            }
            Action::Spring(fluid, host) => {
                if self.place(at, fluid, When::Over(host)) {
                    self.chunk.add_fluid_tick(at);
                }
            }
            Action::Entity(block, entity) => {
                if self.place(at, block, When::Always) {
                    self.attach(at, &self.tables.palette.entities[usize::from(entity)]);
                }
            }
            Action::Freeze => self.freeze(),
            Action::Stamp { rule, origin, transform } => {
                self.stamp(&self.tables.rules[rule], [origin[0], at[1], origin[1]], transform)
            }
        }
    }

    #[inline]
    fn place(&mut self, at: [i32; 3], block: Block, when: When) -> bool {
        let (old, beside) =
            (self.chunk.block(at), |dy| self.chunk.block([at[0], at[1] + dy, at[2]]));
        let holds = match when {
            When::Always => true,
            When::Air => old.is_air(),
            When::Soft => old.is_leaves() || !(old.collides() || old.has_fluid()),
            When::Solid => old.is_opaque(),
            When::Over(other) => old == other,
            When::On(other) => old.is_air() && beside(-1) == other,
            When::Under(other) => old.is_air() && beside(1) == other,
        } && old != Block::BEDROCK;
        if holds {
            self.set(at, block);
        }
        holds
    }

    #[inline]
    fn set(&mut self, at: [i32; 3], block: Block) {
        self.chunk.set(at, block);
        self.chunk.remove_entities(at);
    }

    fn attach(&mut self, at: [i32; 3], Entity(id, data): &Entity) {
        self.overflowed |= !self.chunk.add_entity(BlockEntity { at, id, data });
    }

    fn stamp(&mut self, rule: &Rule, origin: [i32; 3], number: u32) {
        let height = self.chunk.height();
        if rule.stamp.is_for_game {
            self.chunk.set_data_version(Release::default().data_version());
        }
        for (x, z) in (0..256).map(|at| (at & 15, at >> 4)) {
            for (up, block, entity) in
                rule.stamp.column(transform(number), [x - origin[0], z - origin[2]])
            {
                let at = [x, origin[1] + up, z];
                if height.layer(at[1]).is_none() || rule.only_air && !self.chunk.block(at).is_air()
                {
                    continue;
                }
                self.set(at, block);
                entity.inspect(|entity| self.attach(at, entity));
                if rule.stamp.is_for_game && block.entity_type().is_some() {
                    self.needy.push(at);
                }
                if let Some(foundation) =
                    rule.foundation.filter(|_| up == rule.stamp.min[1] && !block.is_air())
                {
                    let mut y = at[1] - 1;
                    while y >= height.min_y() && !self.chunk.block([x, y, z]).is_opaque() {
                        self.set([x, y, z], foundation);
                        y -= 1;
                    }
                }
            }
        }
    }

    fn freeze(&mut self) {
        let palette = &self.tables.palette;
        for (at, &row) in (0..).zip(self.terrain.ground().looks.as_flattened()) {
            let (x, z, cold) = (at & 15, at >> 4, self.tables.biomes.looks[usize::from(row)].cold);
            let Some(y) = cold.then(|| self.chunk.top(x, z)).flatten() else { continue };
            let top = self.chunk.block([x, y, z]);
            if top == Block::WATER {
                self.chunk.set([x, y, z], palette.ice);
            } else if top.is_opaque() || top.is_leaves() {
                self.chunk.set([x, y + 1, z], palette.snow);
                self.place([x, y, z], palette.snowy_grass, When::Over(Block::GRASS_BLOCK));
            }
        }
    }
}
