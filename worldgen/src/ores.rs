//! Ore veins.

use chunkboard_stepper::StageError;
use chunkboard_voxel::{Block, Column, SectionView};

use crate::Noise;
use crate::lanes::{Kernel, Lanes, set_bits};
use crate::noise::named_seed;
use crate::tables::Tables;

/// Calls `found` with each block of a chunk's terrain that becomes ore, the ore, and the block that
/// it replaces. Each block is named once, for the ore that wins it.
pub(crate) struct Veins<'a, F> {
    pub tables: &'a Tables,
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
        for ore in self.tables.settings.ores.iter().rev() {
            let host = ore.replace.unwrap_or(self.tables.stone());
            if host == Block::BEDROCK || host.is_air() || ore.threshold >= 1.0 {
                continue;
            }
            let seed = named_seed(named_seed(self.seed, "ore"), &ore.id);
            let mut sheet = Noise::new(seed, ore.scale).sheet::<L>(self.origin);
            let (low, high) = (ore.min_y.unwrap_or(i32::MIN), ore.max_y.unwrap_or(i32::MAX));
            // The columns in which the current cell of the noise may reach the threshold.
            let (mut strips, mut live, threshold) = ([0u8; 256], 0, L::splat(ore.threshold));
            for section in 0..height.sections() {
                let blocks = match terrain.section(section) {
                    SectionView::Uniform(block) if block != host => continue,
                    SectionView::Uniform(_) => None,
                    SectionView::Mixed(blocks) => Some(blocks),
                };
                let floor = height.min_y() + 16 * section as i32;
                for y in floor.max(low)..(floor + 15).min(high) + 1 {
                    let layer = sheet.layer::<L>(y);
                    if layer.in_new_cell {
                        live = 0;
                        for at in (0..256 / L::WIDTH).map(|strip| strip * L::WIDTH) {
                            strips[live % 256] = at as u8;
                            live += usize::from(layer.bound(at).above(threshold).signs() != 0);
                        }
                    }
                    let mut rich = [0; 16];
                    for &at in &strips[..live] {
                        layer
                            .at(usize::from(at) & !(L::WIDTH - 1))
                            .above(threshold)
                            .mark(&mut rich, at.into());
                    }
                    let taken = &mut self.taken[(y - height.min_y()) as usize];
                    for [x, z] in set_bits(rich) {
                        let block =
                            blocks.map_or(host, |it| it[((y & 15) << 8 | z << 4 | x) as usize]);
                        if block == host && taken[z as usize] >> x & 1 == 0 {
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
