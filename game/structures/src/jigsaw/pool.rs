//! Pools: the elements that may be attached at a jigsaw.

use std::ops::Index;
use std::sync::{Arc, OnceLock};

use chunkboard_features::Footprint;
use chunkboard_pack::random::Legacy;
use chunkboard_pack::{At, Result};
use chunkboard_voxel::Rotation;
use rustc_hash::{FxHashMap, FxHashSet};

use super::element::Element;
use crate::name::Name;
use crate::random::Draws;
use crate::reader::Reader;

pub(crate) const FOLDER: &str = "worldgen/template_pool";
/// Of one pool's weights together, and of those of all pools.
const MAX_WEIGHT: usize = 1 << 16;
const MAX_WEIGHT_IN_ALL: usize = 1 << 24;

pub(super) type PoolId = usize;

#[derive(Default)]
pub(crate) struct Pool {
    pub(super) elements: Vec<Arc<Element>>,
    /// The place of each element, as often as its weight says.
    pub(super) tickets: Vec<u16>,
    /// What is tried after it, and in its place at the greatest depth.
    pub(super) fallback: PoolId,
    is_the_empty_one: bool,
    height: OnceLock<i32>,
}

impl Pool {
    fn read(reader: &mut Reader<'_>, pools: &mut PoolsReader, at: At<'_>) -> Result<Self> {
        let mut pool =
            Self { fallback: pools.refer(reader, at.get("fallback")?)?, ..Self::default() };
        for entry in at.get("elements")?.list()? {
            let weight = entry.get("weight")?.int_in(1..=150)? as usize;
            pools.weight += weight;
            if pool.tickets.len() + weight > MAX_WEIGHT || pools.weight > MAX_WEIGHT_IN_ALL {
                let cause = "with it, the weights are over the limit of 65,536 in a pool, or of 16,777,216 in all";
                return Err(entry.unsupported(cause));
            }
            pool.tickets.extend(std::iter::repeat_n(pool.elements.len() as u16, weight));
            pool.elements.push(Element::read(reader, entry.get("element")?)?.into());
        }
        Ok(pool)
    }

    /// The game takes any other pool without elements for a mistake, and passes over its jigsaws.
    pub(super) fn is_usable(&self) -> bool {
        self.is_the_empty_one || !self.elements.is_empty()
    }

    pub(super) fn draw(&self, random: &mut Legacy) -> Option<&Arc<Element>> {
        let tickets = Some(&self.tickets).filter(|it| !it.is_empty())?;
        Some(&self.elements[usize::from(tickets[random.index(tickets.len())])])
    }

    /// That of its tallest element.
    pub(super) fn height(&self) -> i32 {
        *self.height.get_or_init(|| {
            let boxes = self.elements.iter().filter_map(|it| it.bounds(Rotation::None));
            boxes.map(|it| it.size()[1]).fold(0, i32::max)
        })
    }
}

#[derive(Default)]
pub(crate) struct Pools {
    all: Vec<Pool>,
    ids: FxHashMap<Name, PoolId>,
}

impl Index<PoolId> for Pools {
    type Output = Pool;

    fn index(&self, id: PoolId) -> &Pool {
        &self.all[id]
    }
}

/// The pools that have been named so far. Pools name each other in cycles, so a name gets its id at once,
/// and its file is read later.
#[derive(Default)]
pub(crate) struct PoolsReader {
    pools: Pools,
    unread: Vec<Name>,
    /// Jigsaws may name these without there being such a pool.
    pub(super) aliases: FxHashSet<Name>,
    weight: usize,
}

impl Pools {
    /// The widest of any feature that a pool offers, around its piece.
    pub fn footprint(&self) -> Footprint {
        let elements = self.all.iter().flat_map(|pool| &pool.elements);
        elements.map(|element| element.footprint()).fold(Footprint::default(), Footprint::or)
    }

    pub(super) fn named(&self, name: &Name) -> Option<&Pool> {
        self.ids.get(name).map(|id| &self.all[*id])
    }
}

impl PoolsReader {
    /// Reads those that have been named. With `checks` it also reads their templates, and goes on to the
    /// pools that those name. Without, the packs have no other pools than such a walk has found.
    pub fn finish(mut self, reader: &mut Reader<'_>, checks: bool) -> Result<Pools> {
        self.wish(reader, &Name::new(Name::EMPTY));
        if !checks {
            for name in reader.features.library.stack().names(FOLDER) {
                self.wish(reader, &Name::new(&name));
            }
        }
        while let Some(name) = self.unread.pop() {
            let id = self.pools.ids[&name];
            let pool = match reader.features.library.find(FOLDER, name.as_str())? {
                Some(file) => Pool::read(reader, &mut self, file.root())?,
                None => Pool { fallback: id, ..Pool::default() },
            };
            self.pools.all[id] = Pool { is_the_empty_one: name.as_str() == Name::EMPTY, ..pool };
            if checks {
                self.follow_jigsaws(reader)?;
            }
        }
        Ok(self.pools)
    }

    fn follow_jigsaws(&mut self, reader: &mut Reader<'_>) -> Result<()> {
        for (pool, file) in reader.templates.check()? {
            if !self.wish(reader, &pool) && !self.aliases.contains(&pool) {
                reader.features.library.warn_of(format_args!(
                    "{file}: a jigsaw names the pool {:.200}, which no pack has; as in the game, nothing is attached there",
                    pool.as_str()
                ));
            }
        }
        Ok(())
    }

    /// Has the pool of this name read, and says whether there is one. Every world has the empty one.
    pub(super) fn wish(&mut self, reader: &mut Reader<'_>, name: &Name) -> bool {
        if self.pools.ids.contains_key(name) {
            return true;
        }
        let exists =
            reader.features.library.has(FOLDER, name.as_str()) || name.as_str() == Name::EMPTY;
        if exists {
            self.pools.ids.insert(name.clone(), self.pools.all.len());
            self.pools.all.push(Pool::default());
            self.unread.push(name.clone());
        }
        exists
    }

    /// The pool that a value names, which must exist, or that it writes out.
    pub(super) fn refer(&mut self, reader: &mut Reader<'_>, at: At<'_>) -> Result<PoolId> {
        if at.is_object() {
            let pool = Pool::read(reader, self, at)?;
            self.pools.all.push(pool);
            return Ok(self.pools.all.len() - 1);
        }
        let name = Name::read(at)?;
        if !self.wish(reader, &name) {
            reader.features.library.require(FOLDER, name.as_str(), at)?;
        }
        Ok(self.pools.ids[&name])
    }
}
