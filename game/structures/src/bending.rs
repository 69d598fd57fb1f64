//! Which pieces and junctions bend the ground of a chunk.

use chunkboard_density::ground::Bend;

use crate::world::BEND_REACH;
use crate::{Bounds, Start};

/// In the order in which the game adds them up: the pieces of all starts, and then their junctions.
pub(crate) fn bends<'a>(starts: impl Iterator<Item = &'a Start>, chunk: [i32; 2]) -> Vec<Bend> {
    let (mut bodies, mut junctions) = (Vec::new(), Vec::new());
    let near = Bounds::of_chunk(chunk).grown(BEND_REACH);
    for start in starts {
        let Some(adaptation) = start.structure.adaptation else { continue };
        for piece in start.pieces.iter().filter(|it| it.bounds.meets(near)) {
            let Bounds { min, max } = piece.bounds;
            let ground = piece.part.ground_delta().map(|delta| min[1] + delta);
            bodies.extend(ground.map(|ground| Bend::body(adaptation, [min, max], ground)));
            let is_near = |at: &[i32; 3]| near.grown(-1).holds(Bounds::of_block(*at));
            junctions.extend(
                piece.part.junctions().iter().map(|it| it.at).filter(is_near).map(Bend::junction),
            );
        }
    }
    bodies.append(&mut junctions);
    bodies
}
