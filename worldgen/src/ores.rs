//! Ore veins.

use chunkboard_stepper::StageError;
use chunkboard_voxel::{Block, Column, SectionView};

use crate::Noise;
use crate::generator::Plan;
use crate::lanes::{Kernel, Lanes, rows_where, set_bits};
use crate::noise::named_seed;

/// Calls `found` with each block of a chunk's terrain that becomes ore, the ore, and the block that
/// it replaces. Each block is named once, for the ore that wins it.
pub(crate) struct Veins<'a, F> {
    pub plan: &'a Plan,
    pub seed: i64,
    pub origin: [i32; 2],
    pub terrain: &'a Column,
    /// For each layer, the blocks that are taken.
    pub taken: &'a mut Vec<[u16; 16]>,
    pub found: F,
}

impl<F: FnMut([i32; 3], Block, Block) -> Result<(), StageError>> Kernel for Veins<'_, F> {
    type Output = Result<(), StageError>;

    #[inline(always)]
    fn run<L: Lanes>(mut self) -> Self::Output {
        let (terrain, height) = (self.terrain, self.terrain.height());
        self.taken.clear();
        self.taken.resize(16 * height.sections(), [0; 16]);
        for ore in self.plan.settings.ores.iter().rev() {
            let host = ore.replace.unwrap_or(self.plan.stone());
            if host == Block::BEDROCK || host.is_air() || ore.threshold >= 1.0 {
                continue;
            }
            let seed = named_seed(named_seed(self.seed, "ore"), &ore.id);
            let mut sheet = Noise::new(seed, ore.scale).sheet::<L>(self.origin);
            let (low, high) = (ore.min_y.unwrap_or(i32::MIN), ore.max_y.unwrap_or(i32::MAX));
            for section in 0..height.sections() {
                if matches!(terrain.section(section), SectionView::Uniform(block) if block != host)
                {
                    continue;
                }
                let floor = height.min_y() + 16 * section as i32;
                for y in floor.max(low)..(floor + 15).min(high) + 1 {
                    let layer = sheet.layer::<L>(y);
                    let rich = rows_where!(L, |at| layer.at(at).above(L::splat(ore.threshold)));
                    let taken = &mut self.taken[(y - height.min_y()) as usize];
                    for [x, z] in set_bits(std::array::from_fn(|z| rich[z] & !taken[z])) {
                        if terrain.block([x, y, z]) == host {
                            taken[z as usize] |= 1 << x;
                            (self.found)([x, y, z], ore.block, host)?;
                        }
                    }
                }
            }
        }
        Ok(())
    }
}
