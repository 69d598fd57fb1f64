//! What a dimension has on disk, and which of that a run may replace.
//!
//! A chunk at the edge of a run is replaced when a later run goes further. That is right only while both
//! runs have the same idea of where they may not go. So each chunk gets a stamp that is a hash of the
//! carved chunks which were there before. Once the game has saved one more, no stamp fits any longer,
//! and a later run leaves our earlier chunks alone as it does the game's.

use std::collections::BTreeMap;

use chunkboard::{Area, ChunkPos};
use chunkboard_dimension::ChunkSet;
use chunkboard_formats::anvil::{
    self, AnvilWorld, Dimension, DimensionName, GameVersion, Standing,
};
use xxhash_rust::xxh3::xxh3_64;

use crate::parallel::on_every_core;
use crate::report::Progress;

/// So far from an older version's chunk, the game blends its terrain or builds its structures.
const OLD_REACH: u32 = 8;
/// How many candidates for a sample each region gives.
const SAMPLES: usize = 24;

/// The carved chunks with one stamp, or with none.
#[derive(Default)]
struct Group {
    carved: ChunkSet,
    finished: ChunkSet,
    /// The sum of their positions' hashes.
    sum: u64,
}

#[derive(Default)]
struct Counted {
    groups: BTreeMap<Option<u64>, Group>,
    old: ChunkSet,
    /// With how long players have been near each, and its hash.
    samples: Vec<(i64, u64, [i32; 2])>,
    damage: Vec<String>,
    near_damage: ChunkSet,
}

#[derive(Default)]
pub struct Census {
    pub stamp: u64,
    /// The carved chunks without that stamp, and the damaged ones.
    pub kept: ChunkSet,
    /// Those of them that the game has yet to finish.
    pub kept_unfinished: ChunkSet,
    /// Whether an earlier run made some of them.
    pub keeps_ours: bool,
    /// The finished chunks with the stamp.
    pub finished: ChunkSet,
    /// Those that only the game can fit to an older version's.
    pub near_old: ChunkSet,
    /// Carved chunks that this version made on its own, the least visited first.
    pub samples: Vec<ChunkPos>,
    /// The first cause in each region that has any.
    pub damage: Vec<String>,
    /// All of those regions. A damaged table cannot say which sectors are free, and a tool that mends a
    /// file may need those that look so.
    pub near_damage: ChunkSet,
}

fn hash(pos: ChunkPos, is_old: bool) -> u64 {
    xxh3_64(bytemuck::bytes_of(&[pos.x, pos.z, is_old.into()]))
}

impl Counted {
    fn of(world: &AnvilWorld, region: Area, is_overworld: bool) -> Self {
        let mut counted = Self::default();
        for pos in region.positions() {
            // Another shard may commit this region between the reads of its length and of its table.
            match world.standing(pos).or_else(|_| world.standing(pos)) {
                Ok(None) => {}
                Ok(Some(standing)) => counted.add(pos, standing, is_overworld),
                Err(error) => {
                    counted.damage.extend(counted.damage.is_empty().then(|| error.to_string()));
                    counted.add_carved(pos, None, false);
                }
            }
        }
        if !counted.damage.is_empty() {
            counted.near_damage.extend(region.positions());
        }
        counted.samples.sort_unstable();
        counted.samples.truncate(SAMPLES);
        counted
    }

    fn add(&mut self, pos: ChunkPos, standing: Standing, is_overworld: bool) {
        let is_older = standing.data_version < GameVersion::V26_2.data_version();
        let is_old = standing.is_blended
            || is_older && (standing.has_starts || standing.is_carved && is_overworld);
        if is_old {
            self.old.insert(pos);
        }
        if standing.is_carved || is_old {
            let group = self.add_carved(pos, standing.stamp, is_old);
            group.finished.extend(standing.is_finished.then_some(pos));
        }
        if standing.is_carved && !is_older && !is_old {
            self.samples.push((standing.inhabited, hash(pos, false), [pos.x, pos.z]));
        }
    }

    fn add_carved(&mut self, pos: ChunkPos, stamp: Option<u64>, is_old: bool) -> &mut Group {
        let group = self.groups.entry(stamp).or_default();
        group.carved.insert(pos);
        group.sum = group.sum.wrapping_add(hash(pos, is_old));
        group
    }

    fn merge(&mut self, mut other: Self) {
        for (stamp, theirs) in other.groups {
            let group = self.groups.entry(stamp).or_default();
            group.carved.add(&theirs.carved);
            group.finished.add(&theirs.finished);
            group.sum = group.sum.wrapping_add(theirs.sum);
        }
        self.old.add(&other.old);
        self.samples.append(&mut other.samples);
        self.damage.append(&mut other.damage);
        self.near_damage.add(&other.near_damage);
    }
}

impl Census {
    /// Reads every chunk of a dimension, if that has any. `salt` stands for all else that a run's chunks
    /// depend on.
    pub fn take(
        world: Option<&AnvilWorld>,
        dimension: &DimensionName,
        salt: u64,
    ) -> Result<Self, anvil::Error> {
        let mut all = Counted::default();
        if let Some(world) = world.filter(|world| world.region_folder().is_dir()) {
            let regions = world.regions()?;
            let is_overworld = dimension.known() == Some(Dimension::Overworld);
            let mut progress = Progress::new(1024 * regions.len() as u64);
            let count = |region| Counted::of(world, region, is_overworld);
            on_every_core(regions.into_iter(), count, |counted| {
                all.merge(counted);
                progress.advance(1024);
            });
        }
        let total = all.groups.values().fold(0, |sum: u64, group| sum.wrapping_add(group.sum));
        let stamp_of = |sum: u64| xxh3_64(bytemuck::bytes_of(&[salt, sum]));
        let fits = |(stamp, group): (&Option<u64>, &Group)| {
            stamp.filter(|it| *it == stamp_of(total.wrapping_sub(group.sum)))
        };
        let stamp = all.groups.iter().find_map(fits).unwrap_or(stamp_of(total));
        let finished = all.groups.remove(&Some(stamp)).unwrap_or_default().finished;

        let mut kept = ChunkSet::default();
        all.groups.values().for_each(|group| kept.add(&group.carved));
        let mut kept_unfinished = kept.clone();
        all.groups.values().for_each(|group| kept_unfinished.remove(&group.finished));
        let keeps_ours = all.groups.keys().any(Option::is_some);
        let near_old = all.old.grown(OLD_REACH);
        all.samples.sort_unstable();
        let samples = all.samples.into_iter().map(|(_, _, [x, z])| ChunkPos::new(x, z));
        let samples = samples.filter(|pos| !near_old.contains(*pos)).take(SAMPLES).collect();
        all.damage.sort_unstable();
        let Counted { damage, near_damage, .. } = all;
        Ok(Self {
            stamp,
            kept,
            kept_unfinished,
            keeps_ours,
            finished,
            near_old,
            samples,
            damage,
            near_damage,
        })
    }
}
