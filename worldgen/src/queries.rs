//! Questions about a world that are answered on the calling thread, without generating a region.
//! Positions past [`Generator::LIMIT`] count as on it.

use chunkboard_stepper::{ChunkPos, EvaluateError, Evaluator, Pipeline, Step};
use chunkboard_voxel::{Block, ColumnBuf};

use crate::lanes::Scalar;
use crate::ores::Veins;
use crate::placement::{Sites, chunk_rect};
use crate::relief::Source;
use crate::terrain::Build;
use crate::{Generator, Start, landscape};

/// The corner of a block's chunk, and the block's place from it.
fn split(at: [i32; 2]) -> ([i32; 2], [i32; 2]) {
    let limit = 16 * Generator::LIMIT as i32;
    let at = at.map(|axis| axis.clamp(-limit, limit + 15));
    (at.map(|axis| axis & !15), at.map(|axis| axis & 15))
}

impl Generator {
    /// The y of the top block of the ground at `[x, z]`, before caves and features.
    pub fn height_at(&self, seed: i64, at: [i32; 2]) -> i32 {
        let (origin, [x, z]) = split(at);
        self.tables.relief.points::<Scalar, 1>(seed, origin, [x as f32], [z as f32])[0] as i32
    }

    /// The blocks at `[x, z]` from the bottom up, with caves and ores and no other feature.
    pub fn column_at(&self, seed: i64, at: [i32; 2]) -> Vec<Block> {
        let ((origin, [x, z]), tables, height) = (split(at), &*self.tables, self.height());
        let mut chunk = ColumnBuf::new(height);
        tables.simd.run(Build { tables, seed, origin, chunk: &mut chunk });
        let terrain = &*chunk.to_column();
        let found = |at, ore, _| {
            chunk.set(at, ore);
            Ok(())
        };
        let _ =
            tables.simd.run(Veins { tables, seed, origin, terrain, taken: &mut Vec::new(), found });
        (height.min_y()..=height.max_y()).map(|y| chunk.block([x, y, z])).collect()
    }

    /// Every template that touches a chunk, in the order in which they are written.
    pub fn structures_at(&self, seed: i64, chunk: impl Into<ChunkPos>) -> Vec<Start> {
        let ChunkPos { x, z, .. } = chunk.into();
        let rect = chunk_rect(split([x, z].map(|axis| axis.saturating_mul(16))).0, 0);
        let (mut starts, mut sites) = (Vec::new(), Sites::default());
        for step in Step::ALL {
            self.tables.starts(
                seed,
                step,
                rect,
                &mut sites,
                |_, _, _| true,
                |_, start| starts.push(start),
            );
        }
        starts
    }

    /// Where a player can stand on dry, natural ground under the open sky, as near to `[x, z]` as
    /// such ground is found within `within` chunks. If there is none, the top of that very column.
    /// It generates up to 16 chunks.
    ///
    /// # Errors
    /// If a feature of your own fails.
    pub fn spawn_point(
        &self,
        seed: i64,
        near: [i32; 2],
        within: u32,
    ) -> Result<[i32; 3], EvaluateError> {
        let (origin, inside) = split(near);
        if let Source::Landscape(other) = &self.tables.relief.source {
            let near = [origin[0] + inside[0], origin[1] + inside[1]];
            return landscape::spawn_point(&**other, seed, near, within);
        }
        let mut pipeline = Pipeline::builder("spawn");
        let stages = self.add_stages(&mut pipeline);
        let pipeline = pipeline.build().expect("the built-in stages are valid");
        let mut evaluator = Evaluator::new(&pipeline, seed);
        let center = ChunkPos::of_block(origin[0], origin[1]);

        // Rings of chunks, thinning out with distance.
        let radii = std::iter::successors(Some(0), |radius| Some(radius + 1 + radius / 8));
        let rings =
            radii.take_while(|&radius| radius <= within.min(1024) as i32).flat_map(|radius| {
                let along = (-radius..radius.max(1)).step_by(1 + radius as usize / 8);
                along.flat_map(move |it| {
                    [(it, -radius), (radius, it), (-it, radius), (-radius, -it)]
                        .into_iter()
                        .take(if radius == 0 { 1 } else { 4 })
                })
            });
        let dry = |pos: &ChunkPos| {
            self.height_at(seed, [16 * pos.x + 8, 16 * pos.z + 8]) >= self.tables.relief.sea_level()
        };
        for pos in rings
            .map(|it| center.offset(it))
            .filter(|&it| pipeline.limit().contains(it))
            .filter(dry)
            .take(16)
        {
            let grounds = evaluator.get(stages.terrain, pos)?.ground().heights;
            let chunk = evaluator.get(stages.merge, pos)?;
            let tops = chunk.heightmap(|block| block.collides() || block.has_fluid());
            let spots = (0..256).map(|at| {
                [
                    16 * pos.x + at as i32 % 16,
                    tops[at / 16][at % 16].into(),
                    16 * pos.z + at as i32 / 16,
                ]
            });
            let safe = spots.zip(grounds.as_flattened()).filter(|&([x, y, z], &ground)| {
                y == i32::from(ground) + 1 && chunk.block([x, y - 1, z]).is_opaque()
            });
            if let Some((at, _)) = safe.min_by_key(|([x, _, z], _)| {
                u64::from(x.abs_diff(near[0])) + u64::from(z.abs_diff(near[1]))
            }) {
                return Ok(at);
            }
        }
        let top = evaluator.get(stages.merge, center)?.heightmap(|block| !block.is_air());
        Ok([
            origin[0] + inside[0],
            top[inside[1] as usize][inside[0] as usize].into(),
            origin[1] + inside[1],
        ])
    }
}
