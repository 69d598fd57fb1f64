//! Biomes and blocks at single places, without making their chunks.

use std::ops::RangeInclusive;
use std::sync::Arc;

use chunkboard_stepper::ChunkPos;
use chunkboard_voxel::Block;

use super::shaft::{self, Shaft};
use crate::Generator;
use crate::compile::machine::Machine;
use crate::noise::LANES;
use crate::seeded::Seeded;
use crate::terrain::biomes::{biome_at, biomes_in};

/// Answers questions about one world's terrain, as the game does before it has made any. Its blocks are
/// those of the stage `noise`, unbent, and with the dimension's stone in place of veins of ore.
pub struct Probe {
    generator: Generator,
    seeded: Arc<Seeded>,
    climate: Machine,
    shaft: shaft::Memory,
}

const ORIGIN: ChunkPos = ChunkPos::new(0, 0);

impl Probe {
    pub(super) fn new(generator: Generator, seed: i64) -> Self {
        let seeded = generator.seeded(seed);
        Self { generator, seeded, climate: Machine::default(), shaft: shaft::Memory::default() }
    }

    pub(super) fn turn_to(&mut self, generator: &Generator, seed: i64) {
        (self.generator, self.seeded) = (generator.clone(), generator.seeded(seed));
        self.shaft.forget_the_world();
    }

    /// The biomes of all quarts that these parts of some columns meet, in no stated order. Each is a
    /// place in [`Generator::biomes`].
    pub fn biomes(&mut self, columns: &[[i32; 2]], ys: RangeInclusive<i32>) -> Vec<u16> {
        if ys.is_empty() {
            return Vec::new();
        }
        let site = self.generator.site(&self.seeded, ORIGIN);
        let ys: Vec<_> = (ys.start() & !3..=*ys.end()).step_by(4).collect();
        let mut all = Vec::new();
        for batch in quarts(columns).chunks(LANES) {
            all.extend(biomes_in(
                &site,
                &mut self.climate,
                batch,
                &ys,
                None::<std::iter::Empty<_>>,
            ));
        }
        all
    }

    /// The biome of each column at one y. As in the game, a tie goes to the biome before.
    pub fn biomes_in_turn(&mut self, columns: &[[i32; 2]], y: i32) -> Vec<u16> {
        let (site, columns) = (self.generator.site(&self.seeded, ORIGIN), quarts(columns));
        let mut all = Vec::new();
        while all.len() < columns.len() {
            // Each batch begins with the last column of the one before, for its ties.
            let repeated = all.len().min(1);
            let batch = &columns[all.len() - repeated..];
            let batch = &batch[..batch.len().min(LANES)];
            let order = (0..batch.len()).map(|column| (0, column));
            let found = biomes_in(&site, &mut self.climate, batch, &[y & !3], Some(order));
            all.extend(&found[repeated..]);
        }
        all
    }

    /// That of the biome at a block, which falls with its height.
    pub fn temperature(&mut self, at: [i32; 3]) -> f32 {
        let site = self.generator.site(&self.seeded, ORIGIN);
        let biome = biome_at(&site, &mut self.climate, at);
        site.model.biomes[usize::from(biome)].temperature_at(at, site.model.sea_level)
    }

    /// Some blocks of a column, from the bottom up. Outside the terrain they are air.
    pub fn column(&mut self, column: [i32; 2], ys: RangeInclusive<i32>) -> Vec<Block> {
        let site = self.generator.site(&self.seeded, ORIGIN);
        let Some(layers) = &site.model.layers else {
            return Shaft::new(site, column, &mut self.shaft).blocks(ys);
        };
        let layer = |y: i32| layers.get(site.model.height.layer(y)?).copied();
        ys.map(|y| layer(y).unwrap_or(Block::AIR)).collect()
    }

    /// The y above the highest block of a column that `counts`, or else the bottom of the world.
    pub fn first_free(&mut self, column: [i32; 2], counts: impl Fn(Block) -> bool) -> i32 {
        let site = self.generator.site(&self.seeded, ORIGIN);
        let (model, bottom) = (site.model, site.model.height.min_y());
        let (from, blocks) = if model.layers.is_none() && counts(model.stone) {
            let mut shaft = Shaft::new(site, column, &mut self.shaft);
            let from = shaft.highest_solid().unwrap_or(bottom);
            (from, shaft.blocks(from..=model.highest_filled))
        } else {
            let top = model.height.max_y();
            (bottom, self.column(column, bottom..=top))
        };
        blocks.into_iter().rposition(counts).map_or(bottom, |nth| from + nth as i32 + 1)
    }
}

fn quarts(columns: &[[i32; 2]]) -> Vec<[i32; 2]> {
    columns.iter().map(|column| column.map(|it| it & !3)).collect()
}
