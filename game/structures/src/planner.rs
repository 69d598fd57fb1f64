//! Finding and laying out the structures of one world.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use chunkboard_density::PackError;
use chunkboard_density::ground::{Ground, Probe};
use chunkboard_features::Level;
use chunkboard_pack::random::Bits;
use chunkboard_stepper::{Area, ChunkPos, Step};

use crate::attempt::Attempt;
use crate::cache::{Cache, Key};
use crate::catalogue::{Catalogue, Set};
use crate::kinds::Kind;
use crate::placement::Chunks;
use crate::random::{Seed, weighted};
use crate::site::Progress;
use crate::structure::Structure;
use crate::{Bounds, Site, Start, jigsaw, references};

/// What all the planners of one dimension have in common.
pub(crate) struct Shared {
    pub catalogue: Catalogue,
    pub cache: Cache,
    /// How many jigsaw structures they have assembled.
    pub assemblies: AtomicU64,
}

/// Finds the structures of one world, without making a chunk. Each thread needs its own; those of the
/// same [`Structures`](crate::Structures) share what they find.
pub struct Planner {
    shared: Arc<Shared>,
    seed: Seed,
    probe: Probe,
}

impl Planner {
    pub(crate) fn new(shared: &Arc<Shared>, ground: &Ground, seed: i64) -> Self {
        let probe = ground.probe(seed);
        Self { shared: shared.clone(), seed: Seed::new(seed), probe }
    }

    /// Goes on to another world, and keeps the memory that it works in.
    pub(crate) fn turn_to(&mut self, shared: &Arc<Shared>, ground: &Ground, seed: i64) {
        if !Arc::ptr_eq(&self.shared, shared) || self.seed.world != seed {
            ground.reuse(&mut self.probe, seed);
            (self.shared, self.seed) = (shared.clone(), Seed::new(seed));
        }
    }

    /// The sites in an area of the structures whose names are `wanted`, by z, then x, then name.
    /// Its time grows with the area.
    pub fn sites(&mut self, area: Area, wanted: impl Fn(&str) -> bool) -> Vec<Arc<Site>> {
        let [min, max] = [area.min(), area.max()].map(|it| [it.x, it.z]);
        let mut sites = self.find(|it| wanted(&it.name), |_| Chunks { min, max });
        sites.retain(|site| area.contains(site.chunk()));
        sites.sort_by(|a, b| {
            let place = |site: &Site| [site.chunk[1], site.chunk[0]];
            (place(a), a.name()).cmp(&(place(b), b.name()))
        });
        sites
    }

    /// The starts in an area of the buildings that are left to the game, in no stated order.
    pub fn left_to_the_game(&mut self, area: Area) -> Vec<Arc<Start>> {
        let [min, max] = [area.min(), area.max()].map(|it| [it.x, it.z]);
        let sites = self.find(|it| matches!(it.kind, Kind::Drawn(_)), |_| Chunks { min, max });
        let within = sites.iter().filter(|site| area.contains(site.chunk()));
        within.filter_map(|site| site.laid_out().cloned()).collect()
    }

    /// Lays out one of this world's sites, unless that has been done.
    ///
    /// # Errors
    /// If it passes the limit on pieces or on work.
    pub fn start(&mut self, site: &Site) -> Result<Arc<Start>, PackError> {
        Ok(self.lay_out(site, &|| true)?)
    }

    /// The starts that a chunk refers to, which are those that may place or bend something in it. Those
    /// of one structure come together, in the game's order.
    ///
    /// # Errors
    /// As for [`start`](Self::start).
    pub fn reaching(&mut self, chunk: impl Into<ChunkPos>) -> Result<Vec<Arc<Start>>, PackError> {
        Ok(self.referred_to(chunk.into(), |_| true, &|| true)?)
    }

    /// Places what the structures of one step have in the level's chunk. The game does so just before
    /// that step's features. The level must have this planner's seed and dimension.
    ///
    /// # Errors
    /// As for [`start`](Self::start).
    pub fn place(&mut self, step: Step, level: &mut Level<'_>) -> Result<(), PackError> {
        if !self.shared.catalogue.steps.has_pieces(step) {
            return Ok(());
        }
        let is_due = |structure: &Structure| structure.step == step && structure.has_pieces();
        let mut starts = self.referred_to(level.chunk(), is_due, &|| true)?;
        let index = |start: &Arc<Start>| self.shared.catalogue.steps.index(&start.structure);
        starts.sort_by_key(index);
        for of_one_structure in starts.chunk_by(|a, b| index(a) == index(b)) {
            level.with_random(step, index(&of_one_structure[0]), |level, random| {
                of_one_structure.iter().for_each(|start| start.place(level, random));
            });
        }
        Ok(())
    }

    /// Only sites that can reach the chunk are laid out. `goes_on` is asked now and then.
    pub(crate) fn referred_to(
        &mut self,
        ChunkPos { x, z, .. }: ChunkPos,
        wanted: impl Fn(&Structure) -> bool,
        goes_on: &dyn Fn() -> bool,
    ) -> chunkboard_pack::Result<Vec<Arc<Start>>> {
        let near = |set: &Set| {
            let reaches = set.structures().filter(|it| wanted(it)).map(|it| it.reach());
            Chunks::around([x, z], reaches.fold(0, i32::max))
        };
        let mut starts = Vec::new();
        for site in self.find(&wanted, near) {
            let reaches = |bounds| site.structure.influence(bounds).meets(Bounds::of_chunk([x, z]));
            if reaches(site.reach) {
                let start = self.lay_out(&site, goes_on)?;
                starts.extend(reaches(start.bounds).then_some(start));
            }
        }
        Ok(references::in_the_games_order(starts))
    }

    pub(crate) fn lay_out(
        &mut self,
        site: &Site,
        goes_on: &dyn Fn() -> bool,
    ) -> chunkboard_pack::Result<Arc<Start>> {
        let (beginning, kept) = match &site.progress {
            Progress::Whole(start) => return Ok(start.clone()),
            Progress::Jigsaw(beginning, kept) => (beginning, kept),
        };
        if let Some(start) = kept.get() {
            return Ok(start.clone());
        }
        let pieces =
            jigsaw::assemble(beginning, &self.shared.catalogue.pools, &mut self.probe, goes_on);
        let pieces = pieces.map_err(|halt| {
            let cause = format!("its start in chunk {} {}", site.chunk(), halt.cause());
            chunkboard_pack::Error::unsupported(&site.structure.origin, cause)
        })?;
        self.shared.cache.charge(pieces.len());
        // Relaxed: it guards no data.
        self.shared.assemblies.fetch_add(1, Relaxed);
        let start = Arc::new(Start::of_pieces(site.structure.clone(), site.chunk, pieces));
        Ok(kept.get_or_init(|| start).clone())
    }

    fn find(
        &mut self,
        wanted: impl Fn(&Structure) -> bool,
        within: impl Fn(&Set) -> Chunks,
    ) -> Vec<Arc<Site>> {
        let (shared, mut sites) = (self.shared.clone(), Vec::new());
        for (number, set) in shared.catalogue.sets.iter().enumerate() {
            if set.structures().any(|it| wanted(it)) {
                for chunk in set.placement.places(self.seed, &mut self.probe, within(set)) {
                    sites.extend(
                        self.site(&shared, number, chunk).filter(|it| wanted(&it.structure)),
                    );
                }
            }
        }
        sites
    }

    /// What a set starts at one of its places.
    fn site(&mut self, shared: &Shared, set: usize, chunk: [i32; 2]) -> Option<Arc<Site>> {
        let key = Key { seed: self.seed.world, set, chunk };
        shared.cache.get(key).unwrap_or_else(|| {
            let own = &shared.catalogue.sets[set];
            let is_free = !own.placement.is_excluded(self.seed, &mut self.probe, chunk)
                && !self.is_taken(shared, set, chunk);
            shared.cache.keep(key, if is_free { self.choose(own, chunk) } else { None })
        })
    }

    /// Whether an earlier set has started one of this one's structures there.
    fn is_taken(&mut self, shared: &Shared, set: usize, chunk: [i32; 2]) -> bool {
        let sets = &shared.catalogue.sets;
        shared.catalogue.rivals[set].iter().any(|&rival| {
            let here = Chunks::around(chunk, 0);
            !sets[rival].placement.places(self.seed, &mut self.probe, here).is_empty()
                && self.site(shared, rival, chunk).is_some_and(|it| sets[set].has(&it.structure))
        })
    }

    /// Draws from the set's structures by their weights, until one can start.
    fn choose(&mut self, set: &Set, chunk: [i32; 2]) -> Option<Arc<Site>> {
        let mut random = self.seed.of_chunk(chunk);
        let mut left: Vec<_> = set.choices.iter().collect();
        while !left.is_empty() {
            let weights = || left.iter().map(|it| it.weight);
            let choice = left.remove(weighted(weights(), random.below(weights().sum())));
            if let Some(site) = choice.structure.as_ref().and_then(|it| self.attempt(it, chunk)) {
                return Some(site.into());
            }
        }
        None
    }

    fn attempt(&mut self, structure: &Arc<Structure>, chunk: [i32; 2]) -> Option<Site> {
        let catalogue = &self.shared.catalogue;
        let mut attempt = Attempt {
            world: &catalogue.world,
            probe: &mut self.probe,
            biomes: &structure.biomes,
            seed: self.seed,
            random: self.seed.of_chunk(chunk),
            origin: chunk.map(|it| 16 * it),
        };
        let outcome = structure.kind.attempt(&mut attempt, &catalogue.pools)?;
        Some(Site::new(structure.clone(), chunk, outcome))
    }
}

impl std::fmt::Debug for Planner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Planner({})", self.seed.world)
    }
}
