//! Whether a world's chunks have the terrain that the packs give.

use chunkboard::ChunkPos;
use chunkboard_dimension::{Dimension, Serial};
use chunkboard_formats::anvil::AnvilWorld;
use chunkboard_voxel::Column;

use crate::BadInput;
use crate::parallel::on_every_core;

/// A chunk with fewer floors and ceilings than this is too empty to tell by them.
const LEAST_FACES: usize = 64;

/// Features and players cover some floors and ceilings, but other terrain has nearly none in the same
/// places. Biomes change only by command.
fn difference(ours: &Column, theirs: &Column) -> Option<&'static str> {
    let height = ours.height();
    let places = |step| {
        let ys = (height.min_y()..height.max_y()).step_by(step);
        ys.flat_map(move |y| {
            (0..16).step_by(step).flat_map(move |z| (0..16).step_by(step).map(move |x| [x, y, z]))
        })
    };
    let name = |column: &'_ Column, at| column.biome_name(column.biome(at)).into_owned();
    if 10 * places(4).filter(|at| name(ours, *at) != name(theirs, *at)).count() > places(4).count()
    {
        return Some("biomes");
    }
    let face = |column: &Column, [x, y, z]: [i32; 3]| {
        [y, y + 1].map(|y| column.block([x, y, z]).blocks_motion())
    };
    let faces: Vec<_> =
        places(1).filter(|at| matches!(face(ours, *at), [a, b] if a != b)).collect();
    let shared = faces.iter().filter(|at| face(ours, **at) == face(theirs, **at)).count();
    (faces.len() >= LEAST_FACES && 2 * shared < faces.len()).then_some("ground")
}

/// Refuses a world in which more than a quarter of the samples differ.
pub fn check(
    world: &AnvilWorld,
    dimension: &Dimension,
    seed: i64,
    samples: &[ChunkPos],
) -> Result<(), BadInput> {
    let compare = |pos: ChunkPos| {
        let theirs = world.read_unfinished(pos).ok()??;
        let ours = Serial::new(dimension, seed).column(pos).ok()?;
        Some((pos, difference(&ours, theirs.column())?))
    };
    let mut differing = Vec::new();
    on_every_core(samples.iter().copied(), compare, |found| differing.extend(found));
    differing.sort_unstable_by_key(|(pos, _)| [pos.x, pos.z]);
    match differing.first() {
        Some((pos, what)) if 4 * differing.len() > samples.len() => Err(BadInput(format!(
            "{}: of {} chunks that were compared, {} are not what the seed {seed} and these packs give, such as chunk {pos} in its {what}; a mod, a plugin or other packs made this world, or a pack has been added since, and new chunks would not fit it",
            world.region_folder().display(),
            samples.len(),
            differing.len(),
        ))),
        _ => Ok(()),
    }
}
