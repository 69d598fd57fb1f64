//! `viewers`: players who roam the real generator's world for good, in a fixed budget.

use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use chunkboard::{Area, ChunkPos, DrainBudget, Evaluator, Event, View};
use chunkboard_stress::recipe::Recipe;
use fastrand::Rng;

use crate::outcome::Outcome;
use crate::rig::{Hashes, builder};
use crate::{Options, Transport};

const BUDGET: usize = 512 << 20;
const DISTANCE: u32 = 8;
/// The viewers keep within this many chunks of the origin: about 25 times what the budget holds.
const WORLD: i32 = 120;

fn resident_bytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:")?.trim_end_matches("kB").trim().parse().ok());
    1024 * kilobytes.unwrap_or(0)
}

pub fn run(options: &Options, outcome: &mut Outcome) -> anyhow::Result<()> {
    let (mut rng, seed) = (Rng::with_seed(options.seed), options.seed as i64);
    let transport = options.transport.unwrap_or(Transport::Threads);
    let (pool, last) = builder(&Recipe::World, transport, options.workers.unwrap_or(4).into())?;
    let (pool, start) = (pool.memory(BUDGET).start()?, Instant::now());
    let (world, anywhere) = (pool.world(seed), |rng: &mut Rng| {
        ChunkPos::new(rng.i32(-WORLD..=WORLD), rng.i32(-WORLD..=WORLD))
    });
    let mut viewers = (0..20)
        .map(|_| world.viewer(anywhere(&mut rng), [View::new(last, DISTANCE)]))
        .collect::<Result<Vec<_>, _>>()?;

    let (mut seen, mut problem, mut residents) = (Hashes::new(), None, Vec::new());
    while outcome.chunks == 0 || !outcome.has_reached(options, start, 1.0) {
        // They move on when their views are nearly complete.
        if pool.stats().board.outstanding_tasks < 64 {
            for viewer in &mut viewers {
                let ChunkPos { x, z, .. } = viewer.pos().offset((rng.i32(-1..=1), rng.i32(-1..=1)));
                let walked = ChunkPos::new(x.clamp(-WORLD, WORLD), z.clamp(-WORLD, WORLD));
                viewer.move_to(if rng.u32(..20) == 0 { anywhere(&mut rng) } else { walked });
            }
            outcome.rounds += 1;
        }
        std::thread::sleep(Duration::from_millis(20));
        pool.drain(DrainBudget::UNLIMITED, |event| match event {
            Event::Ready(chunk) => {
                let hash = chunk.get(last).copied().unwrap_or(0);
                outcome.chunks += 1;
                if seen.insert(chunk.pos(), hash).is_some_and(|earlier| earlier != hash) {
                    problem = Some(format!("{chunk:?} came back with different bytes"));
                }
            }
            Event::Left { .. } => {}
            other => problem = Some(format!("{other:?}")),
        });
        if let Some(problem) = problem {
            bail!(problem);
        }
        residents.push(resident_bytes());
    }
    drop(viewers);
    let stats = pool.shutdown()?;
    (outcome.tasks, outcome.evictions) =
        (stats.stages.iter().map(|it| it.tasks).sum(), stats.evictions);
    let names = [
        "resident_bytes_in_quarter_1",
        "resident_bytes_in_quarter_2",
        "resident_bytes_in_quarter_3",
        "resident_bytes_in_quarter_4",
    ];
    outcome.extra.extend(
        names.into_iter().zip(
            residents
                .chunks(residents.len().div_ceil(4))
                .map(|it| it.iter().copied().max().unwrap_or(0)),
        ),
    );
    outcome.extra.insert("peak_board_bytes", stats.board.peak_bytes);
    ensure!(
        stats.board.peak_bytes <= BUDGET as u64,
        "the board grew to {} bytes",
        stats.board.peak_bytes
    );

    let (pipeline, last) = Recipe::World.build()?;
    let mut evaluator = Evaluator::new(&pipeline, seed);
    for pos in Area::square((0, 0), WORLD as u32 + DISTANCE).positions() {
        if pos.x == 0 {
            evaluator.retain(|kept| kept.z >= pos.z - 3);
        }
        let Some(&hash) = seen.get(&pos) else { continue };
        let expected = *evaluator.get(last, pos)?;
        (outcome.digest, outcome.reference_digest) =
            (outcome.digest.wrapping_add(hash), outcome.reference_digest.wrapping_add(expected));
        ensure!(hash == expected, "chunk {pos} differs from the reference");
    }
    Ok(())
}
