//! A dimension's features, shared.

use std::collections::BTreeSet;
use std::sync::Arc;

use chunkboard_density::{Generator, PackError, Packs};
use chunkboard_pack::{Library, Result as PackResult};
use chunkboard_stepper::Step;

use crate::allowance::Allowance;
use crate::kinds::FAMILIES;
use crate::reader::Reader;
use crate::schedule::{Mods, Schedule};
use crate::world::World;
use crate::{Footprint, Level};

/// Those under `data/<namespace>/` that features need, beside the terrain's.
pub const FOLDERS: [&str; 6] = [
    crate::reader::CONFIGURED,
    crate::reader::PLACED,
    "structure",
    "tags/fluid",
    "tags/worldgen/placed_feature",
    "worldgen/processor_list",
];

/// What reads every type of feature, for the dimension of `terrain`.
pub fn reader<'a>(library: Library<'a>, terrain: &Generator) -> PackResult<Reader<'a>> {
    Reader::of_families(library, terrain, FAMILIES)
}

struct Loaded {
    world: Arc<World>,
    schedule: Schedule,
    packs: Packs,
    hash: u128,
    warnings: Vec<String>,
}

/// The features of one dimension of some packs, for any seed. Cheap to clone.
#[derive(Clone)]
pub struct Features(Arc<Loaded>);

impl Features {
    /// Reads those that the biomes of `terrain` list.
    ///
    /// # Errors
    /// For the first thing that is wrong in one of them, or that only a mod knows.
    pub fn new(packs: &Packs, terrain: &Generator) -> Result<Self, PackError> {
        Self::with_mods(packs, terrain, Mods::Refused)
    }

    #[doc(hidden)]
    pub fn with_mods(packs: &Packs, terrain: &Generator, mods: Mods) -> Result<Self, PackError> {
        let mut reader = reader(Library::new(packs.stack()), terrain)?;
        let schedule = Schedule::read(&mut reader, terrain, mods)?;
        let mut used = reader.library.close();
        used.warnings.retain(|warning| !terrain.warnings().contains(warning));
        used.warnings.extend(schedule.modded().map(|(error, biomes)| {
            let listing = terrain.biomes().zip(biomes).filter(|(_, lists_it)| **lists_it);
            let names: Vec<_> = listing.map(|((name, _), _)| name).collect();
            format!("{}; the game is left to make {}", error.message(), names.join(", "))
        }));
        let packs = Packs::of_stack(used.stack);
        let loaded = Loaded {
            world: reader.world,
            schedule,
            packs,
            hash: used.hash,
            warnings: used.warnings,
        };
        Ok(Self(loaded.into()))
    }

    /// Only the files that they are made from.
    pub fn packs(&self) -> &Packs {
        &self.0.packs
    }

    /// Of those files.
    pub fn hash(&self) -> u128 {
        self.0.hash
    }

    /// What loaded, but may not be what the packs' authors meant. Each names its file.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// The name of each placed feature that can act, and how far it can reach beyond the chunk that tries it.
    pub fn footprints(&self) -> impl Iterator<Item = (&str, Footprint)> {
        self.0.schedule.footprints()
    }

    /// The places in [`Generator::biomes`] of those that list a feature which only a mod knows.
    #[doc(hidden)]
    pub fn modded_biomes(&self) -> BTreeSet<u16> {
        let listing = self.0.schedule.modded().flat_map(|(_, biomes)| (0..).zip(biomes));
        listing.filter_map(|(biome, &lists_it)| lists_it.then_some(biome)).collect()
    }

    /// Places the features of one step, after its structures.
    ///
    /// # Errors
    /// If together they pass a limit on the work or the events of one step. The level is then unfinished.
    pub fn run(&self, step: Step, level: &mut Level<'_>) -> Result<(), PackError> {
        level.allowance.check("a structure")?;
        self.0.schedule.run(step, level)?;
        level.allowance = Allowance::default();
        Ok(())
    }

    #[doc(hidden)]
    pub fn world(&self) -> &World {
        &self.0.world
    }
}

impl std::fmt::Debug for Features {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Features({})", self.footprints().count())
    }
}
