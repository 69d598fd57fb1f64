//! What the files of structures are read with.

use std::sync::Arc;

use chunkboard_density::Generator;
use chunkboard_density::ground::Ground;
use chunkboard_features::internal as features;
use chunkboard_pack::{At, Library, Member, Registry, Result};
use chunkboard_voxel::Biome;
use rustc_hash::FxHashMap;

use crate::template::{Template, Templates};
use crate::world::{Biomes, World};

fn is_built_in(biome: &str) -> bool {
    biome.strip_prefix("minecraft:").and_then(Biome::named).is_some()
}

pub(crate) struct Reader<'a> {
    /// It has the library, and reads tags of blocks, processors and the features of pools.
    pub features: features::Reader<'a>,
    pub world: World,
    pub templates: Templates,
    biome_tags: Registry,
    biome_numbers: FxHashMap<String, usize>,
}

impl<'a> Reader<'a> {
    pub fn new(library: Library<'a>, generator: &Generator, ground: &Ground) -> Result<Self> {
        Ok(Self {
            features: features::reader(library, generator)?,
            world: World::of(generator, ground),
            templates: Templates::default(),
            biome_tags: Registry::new("worldgen/biome", is_built_in),
            biome_numbers: generator.biomes().map(|(name, _)| name.into()).zip(0..).collect(),
        })
    }

    /// From a name, a list or a tag.
    pub fn biomes(&mut self, at: At<'_>) -> Result<Biomes> {
        let members = self.biome_tags.set(&mut self.features.library, at)?;
        self.among(members)
    }

    /// From a tag that the game's code names, for the structure at `from`.
    pub fn biomes_in_tag(&mut self, name: &str, from: At<'_>) -> Result<Biomes> {
        let members = self.biome_tags.tagged(&mut self.features.library, name, from)?;
        self.among(members)
    }

    fn among(&mut self, members: Vec<Member<'_>>) -> Result<Biomes> {
        let mut biomes = vec![false; self.biome_numbers.len()];
        for member in members {
            let name = member.name.ok_or_else(|| member.at.expected("a biome's name"))?;
            match self.biome_numbers.get(&*name) {
                Some(&number) => biomes[number] = true,
                None if is_built_in(&name) => {}
                None => self.features.library.require("worldgen/biome", &name, member.at)?,
            }
        }
        Ok(Biomes(biomes))
    }

    pub fn template(&mut self, name: &str, from: At<'_>) -> Arc<Template> {
        self.templates.get(&mut self.features.library, name, from)
    }
}
