//! One dimension's part of a run: what is there, what is to be made, and making it.

use std::path::Path;

use chunkboard::{Area, ChunkPos, Stats};
use chunkboard_builtin::{Recipe, Source};
use chunkboard_dimension::{ChunkSet, Dimension, Plan, Serial};
use chunkboard_formats::anvil::{AnvilWorld, Encoder};
use chunkboard_voxel::Lighter;
use indicatif::HumanCount;
use xxhash_rust::xxh3::xxh3_64;

use super::census::Census;
use super::handover::Handover;
use super::records::Planned;
use super::{holes, pieces, sample};
use crate::drain::{Drain, Threads};
use crate::output::say;
use crate::product::Product;
use crate::report::Totals;
use crate::selection::{Shard, grown};
use crate::writers::Destination;
use crate::{BadInput, args, saved, space, usage};

/// No chunk is saved that is further than this from a finished one.
pub const FRONTIER: u32 = 12;
/// No building reaches further from its start.
const BUILDING_REACH: u32 = 8;
/// The most chunks on a side. The plan has a few bits for each chunk, and a list of them is made once.
const MAX_SIDE: u32 = 8193;
/// So many chunks tell how much room the rest will take.
const SIZE_SAMPLES: u64 = 12;

pub struct Job {
    recipe: Recipe,
    pub source: Source,
    seed: i64,
    pub area: Area,
    shard: Option<Shard>,
    planned: Planned,
    census: Census,
    /// The chunks whose biomes have a mod's features.
    modded: ChunkSet,
    /// What this run is to write, with the frontier.
    todo: ChunkSet,
    /// Of the area, in this shard: those that it is to finish, those that were there, and the others.
    pub to_finish: u64,
    pub kept: u64,
    pub left_to_the_game: u64,
    /// By structure, how many of its buildings in the area are left to the game.
    pub buildings: std::collections::BTreeMap<String, u64>,
}

pub struct Outcome {
    /// With the chunks that were there.
    pub totals: Totals,
    pub finished: u64,
    pub stats: Stats,
    pub threads: Threads,
    pub peak_rss_bytes: Option<u64>,
}

fn decorated(source: &Source) -> Result<&Dimension, BadInput> {
    source.decorated().ok_or_else(|| BadInput("this world has no features".into()))
}

impl Job {
    /// Refuses at once an area that cannot be planned.
    pub fn check_area(area: Area) -> Result<(), BadInput> {
        let (min, max) = (area.min(), area.max());
        if max.x.abs_diff(min.x).max(max.z.abs_diff(min.z)) < MAX_SIDE {
            return Ok(());
        }
        Err(BadInput(format!(
            "the area {area} is over the limit for one run with features, of 8,193 chunks on a side; a radius counts chunks of 16 blocks, and --radius-blocks counts blocks"
        )))
    }

    /// Looks at what `world` has, and writes nothing.
    pub fn plan(
        recipe: Recipe,
        seed: i64,
        area: Area,
        options: &args::Saving,
        world: Option<&AnvilWorld>,
    ) -> anyhow::Result<Self> {
        let source = recipe.source()?;
        let dimension = decorated(&source)?;
        let salt = [dimension.hash_without_terrain(), seed as u128, dimension.sight() as u128];
        let census = Census::take(world, source.dimension(), xxh3_64(bytemuck::bytes_of(&salt)))?;
        if let Some(first) = census.damage.first() {
            say!(
                "warning: {first}. Region files with damage are left as they are; there are {}.",
                census.damage.len()
            );
        }
        if let Some(world) = world {
            sample::check(world, dimension, seed, &census.samples)?;
        }

        // Earlier runs' chunks count as wanted, so that their frontier stays whole.
        let near = grown(area, 2 * FRONTIER);
        let mut wanted: ChunkSet = area.positions().collect();
        wanted.extend(census.finished.positions().filter(|pos| near.contains(*pos)));
        let mut untouchable = census.kept.clone();
        untouchable.add(&census.near_old);
        untouchable.add(&census.near_damage);
        let planned =
            Planned { plan: Default::default(), stamp: census.stamp, finish: options.finish };
        let mut job = Self::uncounted(recipe, source.clone(), seed, area, options.shard, planned);
        let around = grown(near, FRONTIER + BUILDING_REACH);
        let (sites, buildings) =
            holes::of_buildings((dimension, seed), around, |pos| job.includes(pos));
        job.buildings = buildings;
        job.modded = holes::of_mods((dimension, seed), grown(near, FRONTIER))?;
        untouchable.add(&sites);
        untouchable.add(&job.modded);
        untouchable.add(&beyond_the_limit(near));
        job.planned.plan = Plan::new(dimension.sight(), &wanted, &untouchable).into();
        Ok(job.counted(census))
    }

    /// For shards that do not have the whole world.
    pub fn write_plan(&self, path: &Path) -> anyhow::Result<()> {
        Handover::new(&self.source, self.seed, self.area, &self.planned, &self.census).write(path)
    }

    /// Takes what [`write_plan`](Self::write_plan) wrote, and looks at no world.
    pub fn read_plan(
        recipe: Recipe,
        seed: i64,
        area: Area,
        options: &args::Saving,
        path: &Path,
    ) -> anyhow::Result<Self> {
        let source = recipe.source()?;
        let (planned, census) = Handover::read(path, &source, seed, area)?.into_parts();
        Ok(Self::uncounted(recipe, source, seed, area, options.shard, planned).counted(census))
    }

    fn uncounted(
        recipe: Recipe,
        source: Source,
        seed: i64,
        area: Area,
        shard: Option<Shard>,
        planned: Planned,
    ) -> Self {
        Self {
            recipe,
            source,
            seed,
            area,
            shard,
            planned,
            census: Census::default(),
            modded: ChunkSet::default(),
            todo: ChunkSet::default(),
            to_finish: 0,
            kept: 0,
            left_to_the_game: 0,
            buildings: Default::default(),
        }
    }

    fn is_own(&self, pos: ChunkPos) -> bool {
        self.shard.is_none_or(|shard| shard.has_in_band(grown(self.area, FRONTIER), pos))
    }

    fn includes(&self, pos: ChunkPos) -> bool {
        self.area.contains(pos) && self.is_own(pos)
    }

    fn counted(mut self, census: Census) -> Self {
        let plan = self.planned.plan.clone();
        let reach = grown(self.area, FRONTIER);
        let is_due = |pos: &ChunkPos| {
            reach.contains(*pos) && self.is_own(*pos) && !census.finished.contains(*pos)
        };
        self.todo = plan.saved().positions().filter(is_due).collect();
        for pos in self.area.positions() {
            match pos {
                _ if !self.is_own(pos) => {}
                _ if census.kept.contains(pos) || census.finished.contains(pos) => self.kept += 1,
                _ if plan.finished().contains(pos) => self.to_finish += 1,
                _ => self.left_to_the_game += 1,
            }
        }
        Self { census, ..self }
    }

    /// What it will do, in a sentence or two.
    pub fn describe(&self) -> String {
        let [to_finish, kept, left] =
            [self.to_finish, self.kept, self.left_to_the_game].map(HumanCount);
        let frontier = HumanCount(self.todo.count() - self.to_finish);
        let mut words = format!(
            "{}: {to_finish} chunks to finish, and {frontier} unfinished ones around them; {kept} are there already, and {left} are left to the game.",
            self.source.dimension()
        );
        let reasons = [
            (
                &self.census.near_old,
                "lie near an older version's chunks, which only the game can blend into",
            ),
            (&self.census.kept, "lie beside chunks that are kept"),
            (&self.modded, "lie in or beside a biome with a mod's feature"),
        ];
        let mut explained = self.census.kept.clone();
        for (cause, reason) in reasons {
            let mut near = cause.grown(2);
            near.remove(&explained);
            explained.add(&near);
            let is_left =
                |pos: &ChunkPos| self.includes(*pos) && !self.census.finished.contains(*pos);
            match near.positions().filter(is_left).count() {
                0 => {}
                count => words += &format!(" {} of those {reason}.", HumanCount(count as u64)),
            }
        }
        let unfinished = self.census.kept_unfinished.positions().filter(|pos| self.includes(*pos));
        if let count @ 1.. = unfinished.count() as u64 {
            let count = HumanCount(count);
            words += &format!(" Of those that are there, the game has yet to finish {count}.");
        }
        if self.census.keeps_ours {
            words += " Earlier runs' chunks stay as they are, since the world has been played or its packs have changed.";
        }
        let buildings: Vec<_> =
            self.buildings.iter().map(|(name, count)| format!("{count} {name}")).collect();
        if !buildings.is_empty() {
            words +=
                &format!(" The game will build {} when a player comes near.", buildings.join(", "));
        }
        if self.planned.finish && self.kept > 0 {
            words += " --finish changes no chunk that is there already.";
        }
        words
    }

    /// How many of the chunks that it keeps lie outside its area.
    pub fn kept_outside(&self) -> usize {
        self.census.kept.positions().filter(|pos| !self.area.contains(*pos)).count()
    }

    /// How many chunks it will write, and about how many bytes.
    pub fn size(&self) -> anyhow::Result<(u64, u64)> {
        let (dimension, target) = (decorated(&self.source)?, self.source.target());
        let chunks = self.todo.count();
        let each = space::bytes_each(self.area, chunks.min(SIZE_SAMPLES), |pos| {
            let mut serial = Serial::new(dimension, self.seed);
            // At the edge of the world it stays bare.
            let _ = serial.decorate(pos, None);
            let column = serial.column(pos)?;
            let mut lighter = Lighter::default();
            let light = lighter.light(&[Some(&*column); 9], target.has_sky);
            Ok(Encoder::default().encode_for(target, pos, &column, light).len())
        })?;
        Ok((chunks, chunks * each))
    }

    /// Refuses a budget that is too small, before anything is written.
    pub fn check_pool(&self, options: &args::Saving) -> anyhow::Result<()> {
        let product = Product::Planned { map: false, planned: self.planned.clone() };
        let (pipeline, _) = product.pipeline(&self.recipe, &self.source)?;
        let pool = chunkboard::Pool::builder(pipeline).memory(options.pool.memory(&self.source));
        Ok(pool.workers(1).start().map(drop)?)
    }

    pub fn run(
        &self,
        world: &AnvilWorld,
        options: &args::Saving,
        map: Option<&Path>,
    ) -> anyhow::Result<Outcome> {
        let product = Product::Planned { map: map.is_some(), planned: self.planned.clone() };
        let (pipeline, encode) = product.pipeline(&self.recipe, &self.source)?;
        let limit = pipeline.limit();
        let pool = options.start_pool(pipeline, &self.source)?;
        let mut totals = Totals::unchecked(map, self.area);
        if self.kept > 0 {
            saved::scan(world, |pos| self.includes(pos), &mut totals)?;
        }
        if options.border {
            world.set_border(self.area)?;
        }

        let before = totals.chunks;
        let shape = Some(grown(self.area, FRONTIER)).filter(|shape| limit.covers(*shape));
        let drain = Drain {
            pool: &pool,
            seed: self.seed,
            encode,
            pieces: &mut pieces::covering(&self.todo, shape.unwrap_or(limit)).into_iter(),
            count: self.todo.count(),
            take: &mut |pos, summary| {
                let is_due = self.todo.contains(pos);
                if is_due && self.planned.plan.finished().contains(pos) {
                    totals.add(pos, summary);
                }
                is_due
            },
        };
        let threads = drain.run(Some(Destination { world, stamp: Some(self.planned.stamp) }))?;
        let peak_rss_bytes = usage::peak_rss_bytes(&pool.stats());
        Ok(Outcome {
            finished: totals.chunks - before,
            totals,
            stats: pool.shutdown()?,
            threads,
            peak_rss_bytes,
        })
    }
}

/// The chunks near an area that are outside the world.
fn beyond_the_limit(near: Area) -> ChunkSet {
    let world = Area::square((0, 0), chunkboard_density::Generator::LIMIT);
    let near = grown(near, FRONTIER);
    if world.covers(near) {
        return ChunkSet::default();
    }
    near.positions().filter(|pos| !world.contains(*pos)).collect()
}
