//! What single speleothems and their clusters are made of. Nothing here draws.

use crate::prelude::*;

const THICKNESSES: [&str; 5] = ["tip", "tip_merge", "frustum", "middle", "base"];

/// In the order of their names above.
enum Thickness {
    Tip,
    TipMerge,
    Frustum,
    Middle,
    Base,
}

/// One stalactite or stalagmite.
pub struct Spike {
    pub start: Pos,
    /// Up or down.
    pub pointing: Direction,
    pub length: i32,
    /// Whether its tip joins another's.
    pub is_merged: bool,
}

pub struct Spikes {
    base: Block,
    /// By whether it points up, by thickness, and by whether it is in water.
    pointed: [[[Block; 2]; 5]; 2],
    replaceable: Blocks,
}

impl Spikes {
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let pointed = reader.state(at.get("pointed_block")?)?.default_state();
        let pointed = ["down", "up"].map(|pointing| {
            THICKNESSES.map(|thickness| {
                let state =
                    pointed.having("vertical_direction", pointing).having("thickness", thickness);
                [false, true].map(|is_wet| state.having("waterlogged", is_wet))
            })
        });
        Ok(Self {
            base: reader.state(at.get("base_block")?)?.default_state(),
            pointed,
            replaceable: reader.blocks(at.get("replaceable_blocks")?)?,
        })
    }

    /// Whether it is the base block or the pointed one.
    pub fn is_own(&self, block: Block) -> bool {
        block.is(self.base) || block.is(self.pointed[0][0][0])
    }

    /// Whether a spike can grow from it.
    pub fn is_anchor(&self, block: Block) -> bool {
        block.is(self.base) || self.replaceable.contains(block)
    }

    /// Turns a block into the base block, if it may be replaced.
    pub fn coat(&self, level: &mut Level<'_>, at: Pos) -> bool {
        let is_replaceable = self.replaceable.contains(level.get(at));
        if is_replaceable {
            level.set(at, self.base);
        }
        is_replaceable
    }

    /// If it has an anchor, it replaces whatever is in its way.
    pub fn grow(&self, level: &mut Level<'_>, spike: Spike) {
        let Spike { start, pointing, length, is_merged } = spike;
        if length <= 0 || !self.is_anchor(level.get(start.beside(pointing.opposite()))) {
            return;
        }
        let states = &self.pointed[usize::from(pointing == Direction::Up)];
        for nth in 0..length {
            let thickness = match length - nth {
                1 if is_merged => Thickness::TipMerge,
                1 => Thickness::Tip,
                2 => Thickness::Frustum,
                _ if nth == 0 => Thickness::Base,
                _ => Thickness::Middle,
            };
            let at = start.towards(pointing, nth);
            level.set(at, states[thickness as usize][usize::from(level.get(at).has_water())]);
        }
    }
}
