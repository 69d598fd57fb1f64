//! The generator as stages of a pipeline.

use std::cell::LazyCell;

use chunkboard_stepper::{ListWriter, PipelineBuilder, Pod, Stage, StageError, Task};
use chunkboard_voxel::{Column, ColumnBuf, Light, Lighter, ShapedSections};

use crate::Generator;
use crate::compile::machine::Machine;
use crate::terrain::aquifer::{self, Aquifers};
use crate::terrain::bend::Bend;
use crate::terrain::carve::{self, Topsoil};
use crate::terrain::site::{Levels, Site};
use crate::terrain::zoom::Zoom;
use crate::terrain::{biomes, fill, surface};
use crate::tuning::vectorised;

/// The stages of a dimension, each under the name of its field. Two more serve them: `levels`, the
/// rough height of the ground, and `aquifers`, which reads that at radius 4.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Stages {
    /// For each cube of 4×4×4 blocks, its biome's place in [`Generator::biomes`]: y slowest, from the
    /// bottom up, then z, then x.
    pub climate: Stage<[u16]>,
    /// Stone, seas, aquifers, the caves that the density has, and veins of ore.
    pub noise: Stage<Column>,
    /// The same with biomes, and after the surface rules. Reads `climate` at radius 1.
    pub surface: Stage<Column>,
    /// The same after the carvers: the finished terrain, without features or structures. Its
    /// [marks](Column::marks) are the fluids that the game will set moving.
    pub carvers: Stage<Column>,
}

/// What the stages read of others. Past a pipeline's bounds there are no chunks, so those values are
/// computed on the spot, and bounds change no block.
#[derive(Clone, Copy)]
struct Inputs {
    levels: Stage<Levels>,
    climate: Stage<[u16]>,
}

impl Inputs {
    fn beside<'a>(site: &Site<'a>, [dx, dz]: [i32; 2]) -> Site<'a> {
        Site { origin: [site.origin[0] + 16 * dx, site.origin[1] + 16 * dz], ..*site }
    }

    fn levels(self, task: &Task<'_>, site: &Site<'_>, offset @ [dx, dz]: [i32; 2]) -> Levels {
        let found = task.try_input(self.levels, (dx, dz)).ok().flatten().copied();
        found.unwrap_or_else(|| {
            Self::beside(site, offset).levels(&mut task.scratch(Machine::default))
        })
    }

    fn corners(self, task: &Task<'_>, site: &Site<'_>) -> [i32; 4] {
        [[0, 0], [1, 0], [0, 1], [1, 1]].map(|it| self.levels(task, site, it)[0])
    }

    fn zoom(self, task: &Task<'_>, site: &Site<'_>) -> Zoom {
        let biomes: [_; 9] = std::array::from_fn(|at| {
            let offset @ [dx, dz] = [at as i32 % 3 - 1, at as i32 / 3 - 1];
            let found =
                task.try_input(self.climate, (dx, dz)).ok().flatten().map(std::borrow::Cow::from);
            found.unwrap_or_else(|| {
                biomes::biomes(&Self::beside(site, offset), &mut task.scratch(Machine::default))
                    .into()
            })
        });
        Zoom::new(
            site.seeded.zoom,
            site.origin,
            site.model.height,
            biomes.each_ref().map(|it| &**it),
        )
    }

    fn dress(
        self,
        task: &Task<'_>,
        site: &Site<'_>,
        zoom: &Zoom,
        chunk: &mut ColumnBuf,
    ) -> Result<(), StageError> {
        biomes::store(site, task.input(self.climate, (0, 0))?, chunk);
        let corners = self.corners(task, site);
        surface::dress(site, &mut task.scratch(surface::Memory::default), corners, zoom, chunk);
        Ok(())
    }

    /// `number` is the generator's.
    fn carve<'z>(
        self,
        task: &Task<'_>,
        site: &Site<'_>,
        number: u64,
        aquifers: &Aquifers<'_>,
        zoom: impl Fn() -> &'z Zoom,
        chunk: &mut ColumnBuf,
    ) {
        let topsoil = Topsoil { corners: self.corners(task, site), biome: &|at| zoom().biome(at) };
        carve::carve(
            site,
            &mut task.scratch(carve::Memory::default),
            number,
            aquifers,
            &topsoil,
            chunk,
        );
    }
}

impl Generator {
    /// A stage's function, which is handed the task's site.
    fn at_site<T: Pod>(
        &self,
        run: impl Fn(&Task<'_>, &Site<'_>, &mut ListWriter<'_, T>) -> Result<(), StageError>
        + Send
        + Sync
        + 'static,
    ) -> impl Fn(&Task<'_>, &mut ListWriter<'_, T>) -> Result<(), StageError> + Send + Sync + 'static
    {
        let generator = self.clone();
        move |task, out| run(task, &generator.site(&generator.seeded(task.seed()), task.pos()), out)
    }

    /// Declares the stages, and limits the pipeline to [`LIMIT`](Self::LIMIT). Add stages of your own
    /// that read them, and then [light](Self::add_light).
    pub fn add_stages(&self, pipeline: &mut PipelineBuilder) -> Stages {
        self.add_bent_stages(pipeline, None)
    }

    /// Declares those before the noise.
    fn add_inputs(&self, pipeline: &mut PipelineBuilder) -> (Inputs, Stage<[aquifer::Source]>) {
        let (model, generator) = (self.model(), self.clone());
        let height = model.height;
        pipeline.limit(Self::LIMIT);
        let levels = pipeline.stage("levels").plain(move |task, out: &mut Levels| {
            let seeded = generator.seeded(task.seed());
            *out = generator.site(&seeded, task.pos()).levels(&mut task.scratch(Machine::default));
            Ok(())
        });
        let run = self.at_site(|task, site, out| {
            out.extend_from_slice(&biomes::biomes(site, &mut task.scratch(Machine::default)))
        });
        let climate = pipeline.stage("climate").list(64 * height.sections(), run);
        let inputs = Inputs { levels, climate };

        let run = self.at_site(move |task, site, out| match site.model.has_aquifers {
            true => out.extend_from_slice(&aquifer::sources(
                site,
                &mut task.scratch(Machine::default),
                site.model.span.bottom,
                |it| inputs.levels(task, site, it),
            )),
            false => Ok(()),
        });
        let reach = if model.has_aquifers { aquifer::REACH } else { 0 };
        let aquifers =
            pipeline.stage("aquifers").reads(levels, reach).list(model.most_sources(), run);
        (inputs, aquifers)
    }

    /// The same, with a stage that says what bends each chunk's ground.
    #[doc(hidden)]
    pub fn add_bent_stages(
        &self,
        pipeline: &mut PipelineBuilder,
        bending: Option<Stage<[Bend]>>,
    ) -> Stages {
        let (inputs @ Inputs { levels, climate }, aquifers) = self.add_inputs(pipeline);
        let height = self.height();
        let words = Column::max_block_words(height);

        let run = self.at_site(move |task, site, out| {
            let (aquifers, chunk) = (
                Aquifers::new(site, task.input(aquifers, (0, 0))?),
                &mut *task.scratch(|| ColumnBuf::new(height)),
            );
            chunk.reset(height);
            let bends = bending.map_or(Ok(&[][..]), |it| task.input(it, (0, 0)))?;
            fill::fill(site, &mut task.scratch(fill::Memory::default), &aquifers, bends, chunk);
            chunk.pack(|words| out.extend_from_slice(words))
        });
        let noise = pipeline.stage("noise").reads(aquifers, 0);
        let noise = bending.into_iter().fold(noise, |noise, it| noise.reads(it, 0));
        let noise = noise.wrapped_list::<Column, _>(words, run);

        let run = self.at_site(move |task, site, out| {
            let chunk = &mut *task.scratch(|| ColumnBuf::new(height));
            chunk.copy_from(task.input(noise, (0, 0))?);
            inputs.dress(task, site, &inputs.zoom(task, site), chunk)?;
            chunk.pack(|words| out.extend_from_slice(words))
        });
        let surface = pipeline.stage("surface").reads(noise, 0).reads(levels, 1).reads(climate, 1);
        let surface = surface.wrapped_list::<Column, _>(words, run);

        let number = self.number();
        let run = self.at_site(move |task, site, out| {
            let (aquifers, chunk) = (
                Aquifers::new(site, task.input(aquifers, (0, 0))?),
                &mut *task.scratch(|| ColumnBuf::new(height)),
            );
            chunk.copy_from(task.input(surface, (0, 0))?);
            let zoom = LazyCell::new(|| inputs.zoom(task, site));
            inputs.carve(task, site, number, &aquifers, || &*zoom, chunk);
            chunk.pack(|words| out.extend_from_slice(words))
        });
        let carvers = pipeline
            .stage("carvers")
            .reads(surface, 0)
            .reads(aquifers, 0)
            .reads(levels, 1)
            .reads(climate, 1);
        // With room for the block entities that edits may add.
        Stages {
            climate,
            noise,
            surface,
            carvers: carvers.wrapped_list(Column::max_words(height), run),
        }
    }

    /// Declares `climate`, and a `carvers` that does the work of `noise` and `surface` too.
    /// A chunk with features depends on the terrain of hundreds, and this takes a quarter of the room.
    #[doc(hidden)]
    pub fn add_carved(
        &self,
        pipeline: &mut PipelineBuilder,
        bends: impl Fn(&Task<'_>) -> Result<Vec<Bend>, StageError> + Send + Sync + 'static,
    ) -> (Stage<[u16]>, Stage<Column>) {
        let (inputs @ Inputs { levels, climate }, aquifers) = self.add_inputs(pipeline);
        let (height, number) = (self.height(), self.number());
        let run = self.at_site(move |task, site, out| {
            let aquifers = Aquifers::new(site, task.input(aquifers, (0, 0))?);
            let bends = bends(task)?;
            let chunk = &mut *task.scratch(|| ColumnBuf::new(height));
            chunk.reset(height);
            fill::fill(site, &mut task.scratch(fill::Memory::default), &aquifers, &bends, chunk);
            let zoom = inputs.zoom(task, site);
            inputs.dress(task, site, &zoom, chunk)?;
            inputs.carve(task, site, number, &aquifers, || &zoom, chunk);
            chunk.pack(|words| out.extend_from_slice(words))
        });
        let terrain =
            pipeline.stage("carvers").reads(aquifers, 0).reads(levels, 1).reads(climate, 1);
        (climate, terrain.wrapped_list(Column::max_block_words(height), run))
    }

    /// Declares `light`: the sky and block light of `blocks`, which it reads at radius 1.
    pub fn add_light(&self, pipeline: &mut PipelineBuilder, blocks: Stage<Column>) -> Stage<Light> {
        let (arch, has_sky) = (self.tuning.arch(), self.has_sky());
        pipeline.stage("light").reads(blocks, 1).wrapped_list(
            Light::max_words(self.height()),
            move |task, out| {
                let (around, lighter) =
                    (task.inputs_around(blocks)?, &mut *task.scratch(Lighter::default));
                vectorised!(arch, out.extend_from_slice(lighter.light(&around, has_sky).as_words()))
            },
        )
    }

    /// The same by all of the game's rules, in which light does not pass the closed side of a slab or a
    /// stair. One more stage, `shapes`, finds where there are any.
    pub fn add_light_with_shapes(
        &self,
        pipeline: &mut PipelineBuilder,
        blocks: Stage<Column>,
    ) -> Stage<Light> {
        let (arch, has_sky) = (self.tuning.arch(), self.has_sky());
        let shapes = pipeline.stage("shapes").reads(blocks, 0).plain(move |task, out| {
            *out = ShapedSections::of(task.input(blocks, (0, 0))?);
            Ok(())
        });
        let light = pipeline.stage("light").reads(blocks, 1).reads(shapes, 1);
        light.wrapped_list(Light::max_words(self.height()), move |task, out| {
            let shaped = task.inputs_around(shapes)?.map(|it| it.copied().unwrap_or_default());
            let (around, lighter) =
                (task.inputs_around(blocks)?, &mut *task.scratch(Lighter::default));
            vectorised!(
                arch,
                out.extend_from_slice(
                    lighter.light_with_shapes(&around, &shaped, has_sky).as_words()
                )
            )
        })
    }
}
