//! The generator of `README.md` in Rust.

use std::time::Duration;

use chunkboard::*;
use chunkboard_stress::chaos::{Signal, signal};

const CELLS: usize = 16 * 8 * 16;

fn cell(x: i32, y: i32, z: i32) -> usize {
    (256 * y + 16 * (z & 15) + (x & 15)) as usize
}

fn mix(hash: u32, value: i32) -> u32 {
    (hash ^ value as u32).wrapping_mul(16_777_619)
}

fn rng(task: &Task<'_>, kind: RngKind, step: Step, index: u16) -> FeatureRng {
    let index = FeatureIndex::new(index).expect("it is small");
    DecorationSeed::new(kind, task.seed(), task.pos()).feature_rng(step, index)
}

fn pipeline(_: &[u8]) -> Result<Pipeline, PipelineError> {
    let mut pipeline = Pipeline::builder("parity");
    let terrain = pipeline.stage("terrain").list(CELLS, |task, out| {
        let (cells, pos) = (out.extend_zeroed(CELLS)?, task.pos());
        for (x, z) in (0..256).map(|at| (at & 15, at >> 4)) {
            let height = mix(mix(task.seed() as u32, 16 * pos.x + x), 16 * pos.z + z) >> 20 & 3;
            (0..=height as i32).for_each(|y| cells[cell(x, y, z)] = 1u16);
        }
        Ok(())
    });
    let trees =
        pipeline.stage("trees").reads(terrain, 1).decoration(60, move |task, step, list| {
            let mut rng = rng(task, RngKind::ChaCha8, step, 7);
            for _ in (0..20).filter(|_| [1, 4, 9].contains(&(step as u8))) {
                let (x, z) = (rng.next_int(48) - 16, rng.next_int(48) - 16);
                let y = 2 + i32::from(task.input(terrain, (x >> 4, z >> 4))?[cell(x, 2, z)]);
                list.push([x, y, z], 2 + list.earlier().len() as u32, rng.next_bool().into())?;
            }
            Ok(())
        });
    let merged =
        pipeline.stage("merged").reads(terrain, 0).reads(trees, 1).list(CELLS, move |task, out| {
            let cells = out.extend_zeroed(CELLS)?;
            cells.copy_from_slice(task.input(terrain, (0, 0))?);
            merge_writes(task, trees, |_, _, write| {
                let old = &mut cells[cell(write.x.into(), write.y.into(), write.z.into())];
                if write.condition == 0 || *old == 0 {
                    *old = write.value as u16;
                }
            })
        });
    let patching = Patching::new(Sight::One, 200 * 6);
    pipeline.stage("veins").patched_list(merged, patching, |task, step, around| {
        let mut rng = rng(task, RngKind::JavaXoroshiro, step, 3);
        for _ in (0..100).filter(|_| [6, 8].contains(&(step as u8))) {
            let (x, z) = (rng.next_int(32) - 8, rng.next_int(32) - 8);
            let old = &mut around.get_mut((x >> 4, z >> 4))?[cell(x, 2, z)];
            *old = old.wrapping_mul(31).wrapping_add((rng.next_float() * 256.0) as u16);
        }
        Ok(())
    });
    pipeline.build()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    worker_main(pipeline);
    let numbers: Vec<i64> =
        std::env::args().skip(1).map(|it| it.parse()).collect::<Result<_, _>>()?;
    let &[workers, grouping, seed, chaos] = &numbers[..] else {
        return Err("see README.md".into());
    };
    let pool =
        Pool::builder(pipeline(&[])?).transport(Transport::Processes).workers(workers as usize);
    let pool = pool
        .grouping([Grouping::Auto, Grouping::Each, Grouping::All][grouping as usize])
        .start()?;
    let (world, mut dice) =
        (pool.world(seed), FeatureRng::new(RngKind::ChaCha8, std::process::id().into()));
    let rows = (-8..8).map(|z| world.request("veins", Area::between((-8, z), (7, z)), Band::Idle));
    let (rows, mut digest, mut chunks) = (rows.collect::<Result<Vec<_>, _>>()?, 0u32, 0);
    while chunks < 256 {
        pool.wait(Duration::from_secs(60));
        pool.drain(DrainBudget::UNLIMITED.at_most(1), |event| {
            let Event::Ready(chunk) = event else { panic!("{event:?}") };
            let cells: &[u16] = bytemuck::cast_slice(chunk.bytes().unwrap_or_default());
            let start = mix(mix(1, chunk.pos().x), chunk.pos().z);
            digest =
                digest.wrapping_add(cells.iter().fold(start, |hash, &it| mix(hash, it.into())));
            chunks += 1;
        });
        if chaos == 1 {
            rows[dice.next_int(16) as usize].set_band(Band::ALL[dice.next_int(3) as usize]);
            let victim = pool.stats().workers[dice.next_int(workers as i32 + 1) as usize].pid;
            if let Some(pid) = victim.filter(|_| chunks % 16 == 1) {
                signal(pid, Signal::Kill);
            }
        }
    }
    println!("{digest} {}", pool.stats().worker_deaths);
    Ok(())
}
