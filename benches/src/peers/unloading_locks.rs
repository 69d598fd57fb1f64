//! An engine's own scheduler: one copy of each chunk, which features and light take by value with
//! its neighbours, and which is unloaded once no wanted chunk is near. Its margins are Pumpkin's. Its
//! worlds depend on the order in which chunks are asked for.

use std::collections::VecDeque;

use chunkboard::{Area, ChunkPos, Step};
use crossbeam_channel::unbounded;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine_chunk::{Chunk, Passes};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pass {
    Terrain,
    Features,
    Light,
}

fn grown(area: Area, by: i32) -> Area {
    Area::between(area.min().offset((-by, -by)), area.max().offset((by, by)))
}

/// Finishes each area in turn, and returns a digest of their chunks.
pub fn run(areas: &[Area], passes: &Passes, workers: usize) -> u64 {
    let ((send, tasks), (send_done, done)) =
        (unbounded::<(Pass, ChunkPos, u16, Vec<Chunk>)>(), unbounded());
    let work = || {
        for (pass, pos, starts, mut chunks) in &tasks {
            match pass {
                Pass::Terrain => chunks.push(passes.terrain(pos, starts)),
                Pass::Features => {
                    Step::ALL.into_iter().for_each(|it| passes.change(pos, Some(it), &mut chunks))
                }
                Pass::Light => passes.change(pos, None, &mut chunks),
            }
            chunks.iter_mut().for_each(|it| it.log = Vec::new());
            let _ = send_done.send((pos, chunks));
        }
    };
    let (mut level, mut starts) = (FxHashMap::<ChunkPos, Chunk>::default(), FxHashMap::default());
    let (mut passed, mut finished, mut digest) = (FxHashSet::default(), FxHashSet::default(), 0u64);
    std::thread::scope(|scope| {
        (0..workers).for_each(|_| _ = scope.spawn(work));
        for &area in areas {
            level.retain(|&pos, _| grown(area, 5).contains(pos));
            for (pass, margin) in [(Pass::Terrain, 5), (Pass::Features, 3), (Pass::Light, 1)] {
                let held = |pos| Area::square(pos, u32::from(pass != Pass::Terrain)).positions();
                let due = grown(area, margin).positions().filter(|&it| passed.insert((pass, it)));
                let (mut due, mut running): (VecDeque<_>, _) = (due.collect(), 0);
                while running > 0 || !due.is_empty() {
                    let is_free = |&pos: &ChunkPos| {
                        pass == Pass::Terrain || held(pos).all(|it| level.contains_key(&it))
                    };
                    let next =
                        (running < 4 * workers).then(|| due.iter().position(is_free)).flatten();
                    if let Some(pos) = next.and_then(|nth| due.remove(nth)) {
                        let around =
                            Area::square(pos, 8).positions().take_while(|_| pass == Pass::Terrain);
                        let near = around.map(|it| {
                            u16::from(*starts.entry(it).or_insert_with(|| passes.starts(it)))
                        });
                        let _ = send.send((
                            pass,
                            pos,
                            near.sum(),
                            held(pos).filter_map(|it| level.remove(&it)).collect(),
                        ));
                        running += 1;
                    } else if let Ok((pos, chunks)) = done.recv() {
                        level.extend(held(pos).zip(chunks));
                        running -= 1;
                    }
                }
            }
            let new = area.positions().filter(|&it| finished.insert(it));
            digest = new.fold(digest, |sum, it| sum.wrapping_add(level[&it].digest()));
        }
        drop(send);
    });
    digest
}
