//! The generator as stages of a pipeline.

use chunkboard_stepper::{
    DecorationSeed, PipelineBuilder, RngKind, Stage, StageError, Write, merge_writes,
};
use chunkboard_voxel::{Block, Column, ColumnBuf, Light, Lighter};

use crate::lanes::{Kernel, Lanes};
use crate::merge::Merge;
use crate::relief::Source;
use crate::settings::Rng;
use crate::tables::origin;
use crate::terrain::{Build, Ground};
use crate::{Decorator, Generator, GeneratorBuilder, Terrain};

/// The built-in stages, each under the name of its field.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Stages {
    /// Ground, sea and caves.
    pub terrain: Stage<Terrain>,
    /// What the 11 steps write. Reads `terrain` at radius 1.
    pub decorate: Stage<[Write]>,
    /// The finished blocks. Reads `terrain`, and `decorate` at radius 1.
    pub merge: Stage<Column>,
    /// Sky and block light. Reads `merge` at radius 1.
    pub light: Stage<Light>,
}

struct Flood<'a>(&'a mut Lighter, [Option<&'a Column>; 9], bool);

impl<'a> Kernel for Flood<'a> {
    type Output = &'a Light;

    #[inline(always)]
    fn run<L: Lanes>(self) -> &'a Light {
        self.0.light(&self.1, self.2)
    }
}

impl Generator {
    /// Declares the four stages, and limits the pipeline to [`LIMIT`](Self::LIMIT). Add stages of
    /// your own that read them.
    pub fn add_stages(&self, pipeline: &mut PipelineBuilder) -> Stages {
        if let Source::Landscape(other) = &self.tables.relief.source {
            let ground = other.add_stages(pipeline);
            return self.add_stages_over(pipeline, ground);
        }
        let height = self.height();
        pipeline.limit(Self::LIMIT);

        let tables = self.tables.clone();
        let terrain = pipeline.stage("terrain").wrapped_list::<Terrain, _>(
            Terrain::max_words(height),
            move |task, out| {
                let chunk = &mut *task.scratch(|| ColumnBuf::new(height));
                let ground = tables.simd.run(Build {
                    tables: &tables,
                    seed: task.seed(),
                    origin: origin(task.pos()),
                    chunk,
                });
                out.extend_from_slice(bytemuck::cast_slice(&[ground]))?;
                chunk.pack(|words| out.extend_from_slice(words))
            },
        );

        self.add_after(pipeline, terrain, true)
    }

    /// The same on another generator's ground, which must have this one's height. `terrain` is then a
    /// copy of `ground`, and only the [features](crate::GeneratorBuilder::feature) that you added run.
    pub fn add_stages_over(&self, pipeline: &mut PipelineBuilder, ground: Stage<Column>) -> Stages {
        let height = self.height();
        pipeline.limit(Self::LIMIT);
        let most = Terrain::max_words(height) + Column::max_words(height)
            - Column::max_block_words(height);
        let terrain = pipeline.stage("terrain").reads(ground, 0).wrapped_list::<Terrain, _>(
            most,
            move |task, out| {
                let column = task.input(ground, (0, 0))?;
                if column.height() != height {
                    return Err(StageError::new(
                        "the ground has another height than the generator's settings",
                    ));
                }
                let heights = column.heightmap(Block::is_opaque).map(|row| row.map(|it| it - 1));
                out.extend_from_slice(bytemuck::cast_slice(&[Ground {
                    heights,
                    looks: [[0; 16]; 16],
                }]))?;
                out.extend_from_slice(column.as_words())
            },
        );
        self.add_after(pipeline, terrain, false)
    }

    fn add_after(
        &self,
        pipeline: &mut PipelineBuilder,
        terrain: Stage<Terrain>,
        is_own: bool,
    ) -> Stages {
        let (height, first) =
            (self.height(), if is_own { 0 } else { GeneratorBuilder::FIRST_INDEX });
        let (tables, features) = (self.tables.clone(), self.features.clone());
        let kind = match tables.settings.rng {
            Rng::Chacha8 => RngKind::ChaCha8,
            Rng::JavaLegacy => RngKind::JavaLegacy,
            Rng::JavaXoroshiro => RngKind::JavaXoroshiro,
        };
        let decorate = pipeline.stage("decorate").reads(terrain, 1);
        let decorate = decorate.decoration(tables.max_writes, move |task, step, list| {
            let (own, seed) =
                (task.input(terrain, (0, 0))?, DecorationSeed::new(kind, task.seed(), task.pos()));
            let terrain = &task.inputs_around(terrain)?.map(|it| it.unwrap_or(own));
            features.iter().filter(|it| it.step == step && it.index.get() >= first).try_for_each(
                |feature| {
                    let rng = seed.feature_rng(step, feature.index);
                    (feature.run)(&mut Decorator {
                        tables: &tables,
                        task,
                        terrain,
                        is_own,
                        list,
                        rng,
                    })
                },
            )
        });

        let tables = self.tables.clone();
        let merge = pipeline.stage("merge").reads(terrain, 0).reads(decorate, 1);
        let merge = merge.wrapped_list::<Column, _>(Column::max_words(height), move |task, out| {
            let (terrain, chunk) =
                (task.input(terrain, (0, 0))?, &mut *task.scratch(|| ColumnBuf::new(height)));
            chunk.copy_from(terrain.column());
            let mut merge =
                Merge { tables: &tables, terrain, chunk, overflowed: false, needy: Vec::new() };
            merge_writes(task, decorate, |_, _, write| merge.apply(write))?;
            if merge.overflowed {
                return Err(StageError::new(
                    "its block entities are over the limit of 256 KiB a chunk",
                ));
            }
            let needy = merge.needy;
            if !needy.is_empty() {
                chunk.complete_entities(needy);
            }
            chunk.pack(|words| out.extend_from_slice(words))
        });

        let light = self.add_light(pipeline, merge);
        Stages { terrain, decorate, merge, light }
    }

    fn add_light(&self, pipeline: &mut PipelineBuilder, merge: Stage<Column>) -> Stage<Light> {
        if let Source::Landscape(other) = &self.tables.relief.source
            && let Some(light) = other.add_light(pipeline, merge)
        {
            return light;
        }
        let (simd, sky) = (self.tables.simd, self.tables.settings.sky_light);
        pipeline.stage("light").reads(merge, 1).wrapped_list(
            Light::max_words(self.height()),
            move |task, out| {
                let lighter = &mut *task.scratch(Lighter::default);
                out.extend_from_slice(
                    simd.run(Flood(lighter, task.inputs_around(merge)?, sky)).as_words(),
                )
            },
        )
    }
}
