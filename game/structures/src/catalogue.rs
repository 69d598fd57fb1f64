//! All that the packs say of one dimension's structures, checked. It has no seed.

use std::collections::BTreeMap;
use std::sync::Arc;

use chunkboard_pack::{At, Dimension, Library, Registry, Result};

use crate::jigsaw::{Pools, PoolsReader};
use crate::name::sort_as_the_game_does;
use crate::placement::{self, Placement};
use crate::reader::Reader;
use crate::steps::Steps;
use crate::structure::{self, Structure};
use crate::world::World;

const MAX_SETS: usize = 1024;
/// Of one set.
const MAX_CHOICES: usize = 1024;
const MAX_STRUCTURES: usize = 4096;

/// One of the structures among which a set chooses.
#[derive(Clone)]
pub(crate) struct Choice {
    /// `None` if the dimension has none of its biomes. It still takes part in the draw.
    pub structure: Option<Arc<Structure>>,
    pub weight: i32,
}

/// Structures that share their places.
pub(crate) struct Set {
    pub choices: Vec<Choice>,
    pub placement: Placement,
}

impl Set {
    pub fn structures(&self) -> impl Iterator<Item = &Arc<Structure>> {
        self.choices.iter().filter_map(|it| it.structure.as_ref())
    }

    pub fn has(&self, structure: &Structure) -> bool {
        self.structures().any(|it| it.number == structure.number)
    }
}

pub(crate) struct Catalogue {
    pub world: World,
    /// In the order in which a chunk tries them.
    pub sets: Vec<Set>,
    /// For each set, the earlier ones that have one of its structures.
    pub rivals: Vec<Vec<usize>>,
    pub structures: Vec<Arc<Structure>>,
    pub steps: Steps,
    pub pools: Pools,
}

impl Catalogue {
    /// With `checks`, every template that the dimension can reach is read now.
    pub fn read<'a>(
        reader: Reader<'a>,
        dimension: &str,
        checks: bool,
    ) -> Result<(Self, Library<'a>)> {
        let pools = PoolsReader::default();
        Reading { reader, pools, structures: BTreeMap::new(), kept: 0 }.finish(dimension, checks)
    }
}

struct Reading<'a> {
    reader: Reader<'a>,
    pools: PoolsReader,
    structures: BTreeMap<String, Option<Arc<Structure>>>,
    /// Of those, how many the dimension has.
    kept: usize,
}

impl<'a> Reading<'a> {
    fn structure(&mut self, at: At<'_>) -> Result<Option<Arc<Structure>>> {
        if at.is_object() {
            return Err(
                at.unsupported("a structure needs a file of its own, for chunks to name it")
            );
        }
        let name = at.name()?;
        if let Some(known) = self.structures.get(&name) {
            return Ok(known.clone());
        }
        if self.structures.len() == MAX_STRUCTURES {
            return Err(at.unsupported("with it, the packs are over the limit of 4,096 structures"));
        }
        let file = self.reader.features.library.get(structure::FOLDER, &name, at)?;
        let structure =
            Structure::read(&mut self.reader, &mut self.pools, &name, self.kept, file.root())?
                .map(Arc::new);
        self.kept += usize::from(structure.is_some());
        self.structures.insert(name, structure.clone());
        Ok(structure)
    }

    /// `None` if no structure of that set can be in this dimension.
    fn choices(&mut self, set: At<'_>) -> Result<Option<Vec<Choice>>> {
        let list = set.get("structures")?;
        if list.list()?.len() > MAX_CHOICES {
            return Err(list.unsupported("the set is over the limit of 1,024 structures"));
        }
        let (mut choices, mut total) = (Vec::new(), 0);
        for entry in list.list()? {
            let weight = entry.get("weight")?.int_in(1..=i32::MAX - total)?;
            total += weight;
            choices.push(Choice { structure: self.structure(entry.get("structure")?)?, weight });
        }
        Ok(choices.iter().any(|it| it.structure.is_some()).then_some(choices))
    }

    /// The names of the sets that the dimension may have, in its order.
    fn set_names(&mut self, dimension: &str) -> Result<Vec<String>> {
        let (_, chosen) =
            Dimension::find(&mut self.reader.features.library, dimension, |library, at| {
                let settings =
                    at.get("generator")?.maybe("settings").filter(|_| self.reader.world.is_flat);
                let Some(list) = settings.and_then(|it| it.maybe("structure_overrides")) else {
                    return Ok(None);
                };
                let members = Registry::new(placement::FOLDER, |_| false).set(library, list)?;
                let mut names = Vec::new();
                for member in members {
                    let name =
                        member.name.ok_or_else(|| member.at.unsupported(placement::INLINE))?;
                    library.require(placement::FOLDER, &name, member.at)?;
                    names.push(name.to_string());
                }
                Ok(Some(names))
            })?;
        Ok(chosen.unwrap_or_else(|| {
            let mut names: Vec<_> =
                self.reader.features.library.stack().names(placement::FOLDER).collect();
            sort_as_the_game_does(&mut names);
            names
        }))
    }

    fn finish(mut self, dimension: &str, checks: bool) -> Result<(Catalogue, Library<'a>)> {
        let mut sets: Vec<Set> = Vec::new();
        for name in self.set_names(dimension)? {
            let Some(file) = self.reader.features.library.find(placement::FOLDER, &name)? else {
                continue;
            };
            let Some(choices) = self.choices(file.root())? else { continue };
            if sets.len() == MAX_SETS {
                let cause = "with it, the dimension is over the limit of 1,024 structure sets";
                return Err(file.root().unsupported(cause));
            }
            sets.push(Set {
                choices,
                placement: Placement::read(&mut self.reader, &name, file.root())?,
            });
        }
        let pools = self.pools.finish(&mut self.reader, checks)?;
        let mut structures: Vec<_> = self.structures.into_values().flatten().collect();
        structures.sort_unstable_by_key(|it| it.number);
        let rivals = rivals(&sets, structures.len());
        let steps = Steps::read(&mut self.reader.features.library, &structures);
        Ok((
            Catalogue { world: self.reader.world, sets, rivals, structures, steps, pools },
            self.reader.features.library,
        ))
    }
}

fn rivals(sets: &[Set], structures: usize) -> Vec<Vec<usize>> {
    let mut sets_with = vec![Vec::new(); structures];
    let earlier = |(nth, set): (usize, &Set)| {
        let mut is_rival = vec![false; nth + 1];
        for structure in set.structures() {
            let others: &mut Vec<usize> = &mut sets_with[structure.number];
            if others.last() != Some(&nth) {
                others.iter().for_each(|it| is_rival[*it] = true);
                others.push(nth);
            }
        }
        (0..nth).filter(|it| is_rival[*it]).collect()
    };
    sets.iter().enumerate().map(earlier).collect()
}
