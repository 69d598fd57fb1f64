//! A pipeline as another language declares it.

use std::sync::Arc;

use chunkboard::{
    Area, Patching, Pipeline, PipelineBuilder, Pod, Radius, Sight, StageBuilder, StageError, Step,
};
use serde::Deserialize;

use super::call::Reads;
use super::sizes::Rule;
use super::{Call, Sizes};
use crate::{Builtin, Error, Recipe};

/// One stage's or feature's code.
pub type Code = Arc<dyn Fn(&mut Call<'_>) -> Result<(), StageError> + Send + Sync>;

#[derive(Clone, Deserialize)]
pub enum Makes {
    Bytes {
        max_bytes: usize,
        /// Whether every output has just that many.
        #[serde(default)]
        is_exact: bool,
        /// The size of its items, if it is an array; otherwise 0.
        #[serde(default)]
        item_bytes: usize,
    },
    Writes {
        max_writes: usize,
    },
    Patches {
        base: String,
        sight: u32,
        write_radius: u8,
        item_bytes: usize,
        max_changed: usize,
        has_steps: bool,
    },
}

#[derive(Clone, Deserialize)]
pub struct Declaration {
    pub name: String,
    /// Each with its horizontal and its vertical radius.
    pub reads: Vec<(String, u8, u8)>,
    pub makes: Makes,
    #[serde(default)]
    pub is_flat: bool,
}

#[derive(Default)]
pub struct Blueprint {
    pub version: String,
    pub bounds: Option<Area>,
    pub layers: Option<(i32, i32)>,
    pub stages: Vec<(Declaration, Code)>,
    /// Of the built-in world, each with its index.
    pub features: Vec<(Step, u16, Code)>,
}

impl Blueprint {
    /// What the loads and edits of its pipeline must be held to.
    pub fn sizes(&self) -> Sizes {
        let mut sizes = Sizes::builtin();
        for (stage, _) in &self.stages {
            let rule = match stage.makes {
                Makes::Bytes { is_exact, item_bytes, .. } => Rule { is_exact, item_bytes },
                Makes::Writes { .. } => Rule::default(),
                Makes::Patches { ref base, item_bytes, .. } => {
                    Rule { item_bytes, ..sizes.rule(base) }
                }
            };
            sizes.set(&stage.name, rule);
        }
        sizes
    }

    /// `settings` is what a worker process needs to declare the same. With a `recipe`, the built-in
    /// stages come first.
    pub fn build(
        self,
        name: &str,
        settings: Vec<u8>,
        recipe: Option<&Recipe>,
    ) -> Result<(Pipeline, Option<Builtin>), Error> {
        let Self { version, bounds, layers, stages, features } = self;
        if recipe.is_none() && !features.is_empty() {
            return Err(Error::invalid(
                "features are for the built-in world, which this pipeline lacks",
            ));
        }
        let mut pipeline = Pipeline::builder(name);
        pipeline.version(version).settings(settings);
        bounds.map(|it| pipeline.bounds(it.min(), it.max()));
        layers.map(|(lowest, highest)| pipeline.layers(lowest..=highest));
        let builtin = recipe.map(|recipe| {
            recipe.add_stages_with(&mut pipeline, |generator| {
                features.into_iter().fold(generator, |generator, (step, index, code)| {
                    generator.feature(step, index, move |it| {
                        code(&mut Call::new(it.task(), Some(step), &Reads::default(), it))
                    })
                })
            })
        });
        let builtin = builtin.transpose()?;
        // A program may have had a stage of such a name before the built-in world did.
        let is_free = |name: &str| stages.iter().all(|it| it.0.name != name);
        builtin.iter().for_each(|it| it.add_geometry(&mut pipeline, is_free));
        stages.into_iter().try_for_each(|(stage, code)| stage.add(&mut pipeline, code))?;
        Ok((pipeline.build()?, builtin))
    }
}

impl Declaration {
    fn radii(&self) -> impl Iterator<Item = (&str, Radius)> {
        self.reads.iter().map(|&(ref name, x, y)| (name.as_str(), Radius { x, y, z: x }))
    }

    fn declared_reads(&self) -> Reads {
        let mut stages: Vec<_> = self.radii().map(|(name, _)| name.into()).collect();
        if let Makes::Patches { base, .. } = &self.makes {
            stages.push(base.clone());
        }
        Reads { stages, inputs: self.radii().map(|(_, radius)| radius.volume()).sum() }
    }

    fn start<'p>(&self, pipeline: &'p mut PipelineBuilder) -> StageBuilder<'p> {
        let stage =
            self.radii().fold(pipeline.stage(&self.name), |stage, it| stage.reads(it.0, it.1));
        if self.is_flat { stage.flat() } else { stage }
    }

    fn refusal(&self, why: std::fmt::Arguments<'_>) -> Error {
        Error::invalid(format_args!("stage \"{}\" {why}", self.name))
    }

    fn add(&self, pipeline: &mut PipelineBuilder, code: Code) -> Result<(), Error> {
        let reads = self.declared_reads();
        match self.makes {
            Makes::Bytes { max_bytes, is_exact, item_bytes } => {
                self.start(pipeline).bytes(max_bytes, move |task, out| {
                    code(&mut Call::new(task, None, &reads, out))?;
                    Rule { is_exact, item_bytes }.check(out.as_slice().len(), max_bytes)
                });
            }
            Makes::Writes { max_writes } => {
                self.start(pipeline).decoration(max_writes, move |task, step, list| {
                    code(&mut Call::new(task, Some(step), &reads, list))
                });
            }
            Makes::Patches { item_bytes: 1, .. } => self.add_patched::<u8>(pipeline, code)?,
            Makes::Patches { item_bytes: 2, .. } => self.add_patched::<u16>(pipeline, code)?,
            Makes::Patches { item_bytes: 4, .. } => self.add_patched::<u32>(pipeline, code)?,
            Makes::Patches { item_bytes: 8, .. } => self.add_patched::<u64>(pipeline, code)?,
            Makes::Patches { item_bytes, .. } => {
                return Err(self.refusal(format_args!(
                    "has items of {item_bytes} bytes; they may have 1, 2, 4 or 8"
                )));
            }
        }
        Ok(())
    }

    fn add_patched<T: Pod + Send + Sync>(
        &self,
        pipeline: &mut PipelineBuilder,
        code: Code,
    ) -> Result<(), Error> {
        let Makes::Patches { ref base, sight, write_radius, max_changed, has_steps, .. } =
            self.makes
        else {
            unreachable!("only a patched stage is added so")
        };
        let unknown = || {
            self.refusal(format_args!("has the base \"{base}\", which is not declared before it"))
        };
        let base = pipeline.list_named::<T>(base).ok_or_else(unknown)?;
        let reads = self.declared_reads();
        let sight = [Sight::Zero, Sight::One, Sight::Two].get(sight as usize).copied().ok_or_else(
            || self.refusal(format_args!("has a sight of {sight}; it may be 0, 1 or 2")),
        )?;
        let patching = Patching::new(sight, max_changed.saturating_mul(4 + size_of::<T>()))
            .write_radius(write_radius);
        let patching = if has_steps { patching } else { patching.in_one_step() };
        self.start(pipeline).patched_list(base, patching, move |task, step, around| {
            code(&mut Call::new(task, Some(step), &reads, around))
        });
        pipeline.show_as_bytes(&self.name);
        Ok(())
    }
}
