//! `packed`: kills and flips in a budget so small that outputs are packed and unpacked all the time.

use std::time::Instant;

use anyhow::ensure;
use chunkboard::{Area, Evaluator};
use chunkboard_stress::recipe::Recipe;
use fastrand::Rng;

use super::pieces;
use crate::outcome::Outcome;
use crate::rig::{Hashes, Rig, builder, least_memory};
use crate::{Options, Transport};

const RADIUS: i32 = 12;

pub fn run(options: &Options, outcome: &mut Outcome) -> anyhow::Result<()> {
    let start = Instant::now();
    let mut rng = Rng::with_seed(options.seed);
    let seed = options.seed as i64;
    let (pipeline, last) = Recipe::Bulky.build()?;
    let mut evaluator = Evaluator::new(&pipeline, seed);
    let hash = |pos| evaluator.get(last, pos).map(|&hash| (pos, hash));
    let reference =
        Area::square((0, 0), RADIUS as u32).positions().map(hash).collect::<Result<Hashes, _>>()?;

    let transport = options.transport.unwrap_or(Transport::Processes);
    let (pool, last) = builder(&Recipe::Bulky, transport, options.workers.unwrap_or(4).into())?;
    let mut rig = Rig::new(options, (pool.clone().memory(6 * least_memory(&pool)), last))?;
    rig.flips = true;
    rig.kills = transport == Transport::Processes;
    while outcome.rounds == 0 || !outcome.has_reached(options, start, 1.0) {
        rig.round(seed, &pieces(RADIUS, rng.i32(2..5)), &reference, &mut rng, outcome)?;
    }
    let stats = rig.pool.stats();
    outcome.extra.extend([("packed", stats.packed), ("unpacked", stats.unpacked)]);
    ensure!(stats.unpacked > 0, "nothing was unpacked");
    Ok(())
}
