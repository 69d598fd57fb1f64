//! `ordered` and `patched`: any schedule against a serial loop in rank order.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::Instant;

use anyhow::ensure;
use chunkboard::{Area, ChunkPos, Radius};
use chunkboard_stress::features::{Blocks, decorate, hash, terrain};
use chunkboard_stress::patches::serially;
use chunkboard_stress::recipe::Recipe;
use fastrand::Rng;

use super::pieces;
use crate::outcome::Outcome;
use crate::rig::{Hashes, Rig, builder, least_memory};
use crate::{Options, Transport};

const RADIUS: i32 = 10;
/// No chain of ranks reaches further than this.
const MARGIN: u32 = 12;

/// Decorates in the order given, on `threads`, each locking its neighbourhood.
fn with_locks(seed: i64, order: Vec<ChunkPos>, threads: usize) -> Hashes {
    let all = Area::square((0, 0), RADIUS as u32 + MARGIN + 1).positions();
    let chunks: HashMap<_, Mutex<Blocks>> =
        all.map(|pos| (pos, terrain(seed, pos).into())).collect();
    let order = Mutex::new(order.into_iter());
    let work = || {
        for pos in std::iter::from_fn(|| order.lock().ok()?.next()) {
            let mut locks: Vec<_> = Radius::from(1)
                .offsets()
                .filter_map(|it| chunks[&pos.offset(it)].lock().ok())
                .collect();
            decorate(seed, pos, &mut locks.iter_mut().map(|it| &mut **it).collect::<Vec<_>>());
        }
    };
    std::thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(work)));
    Area::square((0, 0), RADIUS as u32)
        .positions()
        .filter_map(|pos| Some((pos, hash(&*chunks[&pos].lock().ok()?))))
        .collect()
}

pub fn run(options: &Options, outcome: &mut Outcome) -> anyhow::Result<()> {
    let (mut rng, seed, start) =
        (Rng::with_seed(options.seed), options.seed as i64, Instant::now());
    let mut order: Vec<_> = Area::square((0, 0), RADIUS as u32 + MARGIN).positions().collect();
    order.sort_by_key(|&pos| chunkboard::rank(1.into(), pos));
    let reference = with_locks(seed, order.clone(), 1);

    let control = |_| {
        rng.shuffle(&mut order);
        with_locks(seed, order.clone(), 2).values().fold(0u64, |sum, &it| sum.wrapping_add(it))
    };
    let digests = (0..20).map(control).collect::<HashSet<_>>().len() as u64;
    outcome.extra.insert("digests_of_20_runs_with_locks_only", digests);
    ensure!(digests > 10, "the control is repeatable, so these features do not compete");

    schedules(options, outcome, (Recipe::Ordered, reference), (start, [0.5, 1.0]))
}

pub fn run_patched(options: &Options, outcome: &mut Outcome) -> anyhow::Result<()> {
    let (seed, start) = (options.seed as i64, Instant::now());
    let [area, around] = [0, MARGIN].map(|it| Area::square((0, 0), RADIUS as u32 + it));
    let references = [0, 1, 2].map(|sight| serially(seed, sight, area, around));
    ensure!(
        references[0] != references[1] && references[1] != references[2],
        "sight changes nothing"
    );
    let mut order: Vec<_> = around.positions().collect();
    order.sort_by_key(|&pos| chunkboard::rank(1.into(), pos));
    ensure!(
        references[2] == with_locks(seed, order, 1),
        "the longest sight is not the serial loop"
    );
    for (sight, reference) in references.into_iter().enumerate() {
        let shares = [1.0, 2.0].map(|it| (2.0 * sight as f64 + it) / 6.0);
        schedules(options, outcome, (Recipe::Patched(sight), reference), (start, shares))?;
    }
    Ok(())
}

/// In a small budget and then a large one, each until that share of the whole run is done.
fn schedules(
    options: &Options,
    outcome: &mut Outcome,
    (recipe, reference): (Recipe, Hashes),
    (start, shares): (Instant, [f64; 2]),
) -> anyhow::Result<()> {
    let (mut rng, seed) = (Rng::with_seed(options.seed), options.seed as i64);
    let transport = options.transport.unwrap_or(Transport::Processes);
    for (share, cones) in shares.into_iter().zip([3, 100]) {
        let (pool, last) = builder(&recipe, transport, options.workers.unwrap_or(4).into())?;
        let mut rig = Rig::new(options, (pool.clone().memory(cones * least_memory(&pool)), last))?;
        (rig.flips, rig.kills) = (true, transport == Transport::Processes);
        loop {
            let alone = Area::from((rng.i32(-RADIUS..=RADIUS), rng.i32(-RADIUS..=RADIUS)));
            rig.round(seed, &[alone], &reference, &mut rng, outcome)?;
            // Only the region counts as a schedule.
            outcome.rounds -= 1;
            rig.round(seed, &pieces(RADIUS, rng.i32(2..8)), &reference, &mut rng, outcome)?;
            if outcome.has_reached(options, start, share) {
                break;
            }
        }
    }
    Ok(())
}
