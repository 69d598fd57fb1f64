//! A coordinator for the vanilla-shaped pipeline, as engines have: a features task runs once nobody
//! holds any of its 3×3 chunks. Its worlds depend on the order in which that happens.

use std::time::{Duration, Instant};

use chunkboard::{Area, ChunkPos};
use crossbeam_channel::unbounded;

use crate::graph::spin;
use crate::vanilla::{FEATURES, STAGES};

pub fn run(side: i32, rounds: u64, workers: usize) -> Duration {
    // Light reads the 3×3 around it only once every feature that can write there has run.
    let radius = |stage: usize| i32::from(STAGES[stage].1) + i32::from(stage == FEATURES + 1);
    let margin = |stage: usize| (stage + 1..STAGES.len()).map(radius).sum::<i32>();
    let areas: Vec<_> = (0..STAGES.len())
        .map(|it| {
            Area::between(
                (-margin(it), -margin(it)),
                (side - 1 + margin(it), side - 1 + margin(it)),
            )
        })
        .collect();
    let (edge, width) = (margin(0), side + 2 * margin(0));
    let index = |pos: ChunkPos| ((pos.z + edge) * width + pos.x + edge) as usize;
    let ((send, tasks), (send_done, done)) = (unbounded::<(usize, ChunkPos)>(), unbounded());
    std::thread::scope(|scope| {
        for _ in 0..workers {
            scope.spawn(|| {
                tasks.iter().inspect(|_| spin(rounds)).try_for_each(|task| send_done.send(task))
            });
        }
        let start = Instant::now();
        let mut missing: Vec<_> = (0..STAGES.len())
            .map(|it| vec![(2 * radius(it) + 1).pow(2); (width * width) as usize])
            .collect();
        let (mut locked, mut blocked) =
            (vec![false; (width * width) as usize], vec![false; (width * width) as usize]);
        areas[0].positions().for_each(|pos| _ = send.send((0, pos)));
        let mut left = side * side;
        while left > 0
            && let Ok((stage, pos)) = done.recv()
        {
            let mut candidates = smallvec::SmallVec::<[ChunkPos; 25]>::new();
            if stage == FEATURES {
                Area::square(pos, 1).positions().for_each(|it| locked[index(it)] = false);
                candidates
                    .extend(Area::square(pos, 2).positions().filter(|&it| blocked[index(it)]));
            }
            let Some(area) = areas.get(stage + 1) else {
                left -= 1;
                continue;
            };
            for reader in Area::square(pos, radius(stage + 1) as u32)
                .positions()
                .filter(|&it| area.contains(it))
            {
                missing[stage + 1][index(reader)] -= 1;
                match missing[stage + 1][index(reader)] {
                    0 if stage + 1 == FEATURES => candidates.push(reader),
                    0 => _ = send.send((stage + 1, reader)),
                    _ => {}
                }
            }
            for pos in candidates {
                blocked[index(pos)] = Area::square(pos, 1).positions().any(|it| locked[index(it)]);
                if !blocked[index(pos)] {
                    Area::square(pos, 1).positions().for_each(|it| locked[index(it)] = true);
                    let _ = send.send((FEATURES, pos));
                }
            }
        }
        drop(send);
        start.elapsed()
    })
}
