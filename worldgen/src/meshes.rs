//! Meshes and collision shapes as stages, with far terrain sampled instead of generated.

use chunkboard_stepper::{ChunkPos, PipelineBuilder, Stage};
use chunkboard_voxel::mesh::{Collider, Cuboid, FarCell, FarMesher, Mesh, Mesher};
use chunkboard_voxel::{Biome, Block, Column, Lighter, RimmedLight};

use crate::lanes::{Kernel, Lanes};
use crate::relief::Source;
use crate::settings::Species;
use crate::{Generator, Noise, Stages, position_hash};

/// How far above the ground a forest's roof is drawn, and how much of the densest it covers.
const CANOPY: (i16, f32) = (5, 0.6);

/// The stages that [`Generator::add_mesh_stages`] declares.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MeshStages {
    /// By level of detail. Level 0, `mesh`, is a chunk in full; it reads `merge` at radius 1. Level
    /// `n`, `mesh_n`, reads nothing: its position is that of a tile 2ⁿ chunks wide, whose cells are
    /// 2ⁿ blocks wide and show the ground, the sea and forests, but no cave, structure or edit.
    pub levels: [Stage<Mesh>; 9],
    /// `collision`: the boxes of a chunk's solid blocks. Reads `merge`.
    pub collision: Stage<[Cuboid]>,
}

struct Flood<'a>(&'a mut Lighter, [Option<&'a Column>; 9], bool);

impl<'a> Kernel for Flood<'a> {
    type Output = &'a RimmedLight;

    #[inline(always)]
    fn run<L: Lanes>(self) -> &'a RimmedLight {
        self.0.light_with_rim(&self.1, self.2)
    }
}

impl Generator {
    /// Declares meshes at levels of detail 0 to 8, and collision shapes.
    pub fn add_mesh_stages(&self, pipeline: &mut PipelineBuilder, stages: Stages) -> MeshStages {
        let (merge, simd, sky) = (stages.merge, self.tables.simd, self.tables.settings.sky_light);
        // It lights the chunk itself. Reading `light` around it would widen its cone, and the chunks
        // that an edit remeshes, by another ring.
        let near = pipeline.stage("mesh").reads(merge, 1);
        let near = near.wrapped_list(Mesh::max_words(Mesh::MAX_QUADS), move |task, out| {
            let (around, lighter) =
                (task.inputs_around(merge)?, &mut *task.scratch(Lighter::default));
            let light = simd.run(Flood(lighter, around, sky));
            out.extend_from_slice(task.scratch(Mesher::default).mesh(&around, light).as_words())
        });
        let mut levels = [near; 9];
        for (level, stage) in (0..).zip(&mut levels).skip(1) {
            let (generator, words) = (self.clone(), Mesh::max_words(FarMesher::MAX_QUADS));
            *stage =
                pipeline.stage(format!("mesh_{level}")).wrapped_list(words, move |task, out| {
                    let cells = generator.far_cells(task.seed(), level, task.pos());
                    let min_y = generator.height().min_y() as i16;
                    out.extend_from_slice(
                        task.scratch(FarMesher::default).mesh(&cells, min_y).as_words(),
                    )
                });
        }
        let collision = pipeline.stage("collision").reads(merge, 0);
        let collision = collision.list(Collider::max_boxes(self.height()), move |task, out| {
            out.extend_from_slice(task.scratch(Collider::default).boxes(task.input(merge, (0, 0))?))
        });
        MeshStages { levels, collision }
    }

    fn far_cells(&self, seed: i64, level: u32, tile: ChunkPos) -> [[FarCell; 16]; 16] {
        self.survey(seed, level, tile).map(|row| row.map(|it| it.0))
    }

    /// The ground of a tile of 16×16 cells, by z and x, without generating it. A cell is 2 to the power
    /// `level` blocks wide, and stands for the column at its middle, with a guess at its trees.
    pub fn survey(&self, seed: i64, level: u32, tile: ChunkPos) -> [[(FarCell, Biome); 16]; 16] {
        if let Source::Landscape(other) = &self.tables.relief.source {
            return other.survey(seed, level, tile);
        }
        let level = level.min(24);
        let (climate, limit) = (self.tables.biomes.climate(seed), 16 * i64::from(Self::LIMIT));
        let middle = |tile: i32, cell: usize| {
            ((32 * i64::from(tile) + 2 * cell as i64 + 1) << level >> 1).clamp(-limit, limit) as i32
        };
        std::array::from_fn(|z| {
            std::array::from_fn(|x| {
                self.far_cell(seed, &climate, [middle(tile.x, x), middle(tile.z, z)])
            })
        })
    }

    fn far_cell(&self, seed: i64, climate: &[Noise; 2], at: [i32; 2]) -> (FarCell, Biome) {
        let (tables, y) = (&*self.tables, self.height_at(seed, at));
        let [temperature, humidity] = climate.each_ref().map(|it| it.at(at.map(f64::from)));
        let look = tables.biomes.look([temperature, humidity, y as f32]);
        let top_of = |column: &[Block]| column.get((y - self.height().min_y()) as usize).copied();
        let top = match &tables.relief.source {
            Source::Flat(layers) => top_of(layers),
            Source::Columns(fill) => tables.relief.with_column(fill, seed, at, top_of),
            Source::Landscape(_) => None,
            Source::Noise(it, _) => {
                look.top.or(Some(if y <= it.sea_level { it.beach } else { it.top }))
            }
        };
        let mut cell =
            FarCell::new(y as i16, top.filter(|it| it.is_opaque()).unwrap_or(Block::STONE));
        let named = |name| Block::named(name).expect("it is a block");
        let luck = position_hash(seed, [at[0], 0, at[1]]);
        match &tables.relief.source {
            Source::Noise(terrain, _) if y + 1 < terrain.sea_level => {
                cell.fluid = Some((terrain.sea_level as i16 - 1, terrain.water));
            }
            _ if tables.settings.trees.is_some()
                && cell.block == Block::GRASS_BLOCK
                && f32::from(luck as u8) < 256.0 * CANOPY.1 * look.trees =>
            {
                cell.y += CANOPY.0;
                cell.block = named(match look.species[(luck >> 8) as usize % look.species.len()] {
                    Species::Spruce => "spruce_leaves",
                    Species::Birch => "birch_leaves",
                    _ => "oak_leaves",
                });
            }
            _ if look.cold => cell.block = named("snow_block"),
            _ => {}
        }
        (cell, look.biome)
    }
}
