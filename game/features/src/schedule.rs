//! Which placed features each biome has, step by step.

use std::sync::Arc;

use chunkboard_density::Generator;
use chunkboard_pack::{At, Error, Result};
use chunkboard_stepper::Step;
use rustc_hash::FxHashMap;

use crate::order::{self, Node};
use crate::placed::Placed;
use crate::reader::{BIOMES, PLACED, Reader};
use crate::{Footprint, Level};

/// In a dimension. The game's overworld has under 200.
const MAX_FEATURES: usize = 9000;
/// What a flat dimension with `lakes` has in place of its biome's.
const FLAT_LAKES: [&str; 2] = ["minecraft:lake_lava_underground", "minecraft:lake_lava_surface"];

/// What becomes of a biome's feature that only a mod knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mods {
    /// The packs do not load.
    Refused,
    /// It keeps its place in the order, and a chunk that would try it fails.
    LeftToTheGame,
}

/// The error says which mod's it is.
type Listed = Result<Arc<Placed>>;

struct Entry {
    name: Arc<str>,
    placed: Listed,
    /// By biome, whether it lists this in any step.
    biomes: Vec<bool>,
}

#[derive(Default)]
pub(crate) struct Schedule {
    /// In the order of first mention.
    entries: Vec<Entry>,
    /// By step and index, a place among the entries.
    steps: [Vec<usize>; 11],
    /// By biome and step, the indices of those that can act.
    indices: Vec<[Vec<usize>; 11]>,
}

/// The biomes in the order in which the game's source of them has them.
fn in_the_games_order(terrain: &Generator) -> Vec<(usize, &str)> {
    let mut biomes: Vec<_> = terrain.biomes().map(|(name, _)| name).enumerate().collect();
    if terrain.dimension().definition["generator"]["biome_source"]["type"] == "minecraft:the_end" {
        // The small islands come before the barrens.
        biomes.swap(3, 4);
    }
    biomes
}

/// A biome's features, by step, each with its name if it has one.
type Lists = Vec<Vec<(Option<String>, Listed)>>;

fn lists_of(
    reader: &mut Reader<'_>,
    terrain: &Generator,
    biome: At<'_>,
    mods: Mods,
) -> Result<Lists> {
    let generator = &terrain.dimension().definition["generator"];
    let is_flat = generator["type"] == "minecraft:flat";
    let has_lakes = is_flat && generator["settings"]["lakes"] == true;
    let is_wanted = |step: Option<&Step>| match step {
        _ if !is_flat => true,
        _ if generator["settings"]["features"] != true => false,
        Some(Step::UndergroundStructures | Step::SurfaceStructures) => false,
        Some(Step::Lakes) => !has_lakes,
        _ => true,
    };
    let mut lists = Lists::new();
    lists.resize_with(Step::ALL.len(), Vec::new);
    for (step, set) in
        biome.maybe("features").map(At::list).transpose()?.into_iter().flatten().enumerate()
    {
        if !is_wanted(Step::ALL.get(step)) {
            continue;
        }
        let features = reader.set_with(PLACED, set, Placed::written_out, |read| match read {
            Err(error) if mods == Mods::Refused || !error.needs_mod() => Err(error),
            listed => Ok(listed),
        })?;
        if step >= lists.len() && !features.is_empty() {
            return Err(set.unsupported("it has features after the game's 11 steps"));
        }
        lists.get_mut(step).into_iter().zip([features]).for_each(|(list, all)| *list = all);
    }
    for name in FLAT_LAKES.into_iter().filter(|_| has_lakes) {
        let lake = reader.file(PLACED, name, biome, Placed::written_out)?;
        lists[Step::Lakes as usize].push((Some(name.into()), Ok(lake)));
    }
    Ok(lists)
}

impl Schedule {
    pub fn read(reader: &mut Reader<'_>, terrain: &Generator, mods: Mods) -> Result<Self> {
        let biomes = in_the_games_order(terrain);
        let mut schedule = Self::default();
        let mut numbers = FxHashMap::default();
        let mut nodes: Vec<Vec<Node>> = vec![Vec::new(); biomes.len()];
        for &(biome, biome_name) in &biomes {
            let document =
                reader.library.find(BIOMES, biome_name)?.expect("the reader has found it");
            for (step, list) in
                lists_of(reader, terrain, document.root(), mods)?.into_iter().enumerate()
            {
                for (name, placed) in list {
                    let next = schedule.entries.len();
                    let number = name.clone().map_or(next, |it| *numbers.entry(it).or_insert(next));
                    if number == next {
                        let name =
                            name.unwrap_or_else(|| format!("a feature of {biome_name}")).into();
                        let biomes = vec![false; biomes.len()];
                        schedule.entries.push(Entry { name, placed, biomes });
                    }
                    if number == MAX_FEATURES {
                        return Err(document.root().unsupported(
                            "with it, the dimension is over the limit of 9,000 placed features",
                        ));
                    }
                    schedule.entries[number].biomes[biome] = true;
                    nodes[biome].push((step, number));
                }
            }
        }
        let sorted = order::sorted(&nodes).map_err(|pair| {
            let [first, second] = pair.map(|(_, number)| &schedule.entries[number].name);
            let has_both = |biome: usize| pair.iter().all(|node| nodes[biome].contains(node));
            let involved: Vec<_> = biomes.iter().filter(|it| has_both(it.0)).map(|it| it.1).take(8).collect();
            let cause = format!(
                "no order of its features agrees with all its biomes: {first} must come both before and after {second}; see {}",
                involved.join(", ")
            );
            Error::invalid(&terrain.dimension().name, cause)
        })?;
        schedule.number(&sorted, &nodes);
        Ok(schedule)
    }

    fn number(&mut self, sorted: &[Node], by_biome: &[Vec<Node>]) {
        let mut indices = FxHashMap::default();
        for &(step, number) in sorted {
            indices.insert((step, number), self.steps[step].len());
            self.steps[step].push(number);
        }
        for nodes in by_biome {
            let mut own: [Vec<usize>; 11] = Default::default();
            for node @ &(step, number) in nodes {
                let can_act = self.entries[number].placed.as_deref().map_or(true, Placed::can_act);
                own[step].extend(can_act.then(|| indices[node]));
            }
            self.indices.push(own);
        }
    }

    pub fn footprints(&self) -> impl Iterator<Item = (&str, Footprint)> {
        self.entries.iter().filter_map(|entry| {
            let placed = entry.placed.as_deref().ok().filter(|placed| placed.can_act())?;
            Some((&*entry.name, placed.footprint_beyond_chunk()))
        })
    }

    /// For each feature that only a mod knows, why, and by biome whether that lists it.
    pub fn modded(&self) -> impl Iterator<Item = (&Error, &[bool])> {
        self.entries.iter().filter_map(|it| Some((it.placed.as_ref().err()?, &*it.biomes)))
    }

    /// Places the step's features of every biome in the nine chunks.
    pub fn run(&self, step: Step, level: &mut Level<'_>) -> Result<()> {
        let all = &self.steps[step as usize];
        if all.is_empty() {
            return Ok(());
        }
        let mut is_due = vec![false; all.len()];
        for biome in level.biomes_around() {
            self.indices[usize::from(*biome)][step as usize]
                .iter()
                .for_each(|&index| is_due[index] = true);
        }
        for (index, &number) in all.iter().enumerate().filter(|(index, _)| is_due[*index]) {
            let Entry { name, placed, biomes } = &self.entries[number];
            let placed = placed.as_ref().map_err(Error::clone)?;
            level.sign(|| name.clone());
            level.with_random(step, index, |level, random| {
                placed.place_from(0, level, random, level.origin(), Some(biomes))
            });
            level.allowance.check(name)?;
        }
        Ok(())
    }
}
