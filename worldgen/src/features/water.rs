//! Lakes, and discs on the floor of the sea.

use chunkboard_voxel::Block;

use super::ground::{Taken, is_open_ground, square};
use crate::decorator::Done;
use crate::{Decorator, When};

/// A lake keeps to its own chunk. Trees, which cannot see a neighbour's features, then never stand
/// in one.
pub fn lake(d: &mut Decorator<'_, '_, '_>, fluid: Block) -> Done {
    let [x, z] = [(); 2].map(|()| d.rng.between(7, 8));
    let ([a, b], skew) = ([(); 2].map(|()| d.rng.between(4, 6)), d.rng.between(-2, 2));
    // Under 100 within the shore.
    let out = move |dx: i32, dz: i32| match dx.abs().max(dz.abs()) {
        7.. => 100,
        _ => 100 * dx * dx / (a * a) + 100 * dz * dz / (b * b) + skew * dx * dz,
    };
    let near = |&[dx, dz]: &[i32; 2]| square(1).any(|[i, j]| out(dx + i, dz + j) < 100);
    let columns = square(7).filter(near).map(|[dx, dz]| (x + dx, z + dz, out(dx, dz)));
    let grounds = columns.clone().map(|(x, z, _)| [x, d.height_at(x, z), z]);
    let (level, high) = grounds
        .clone()
        .fold((i32::MAX, i32::MIN), |(low, high), at| (low.min(at[1]), high.max(at[1])));
    let taken = Taken::new(d, 2);
    if high - level > 3
        || !grounds.clone().all(|at| is_open_ground(d, at) && !taken.has(at[0], at[2]))
    {
        return Ok(());
    }
    let stone = d.tables.stone();
    for (x, z, out) in columns {
        let depth = if out < 100 { 1 + (100 - out) / 40 } else { 0 };
        for y in level - 3..=d.height_at(x, z) {
            let (block, when) = match () {
                () if depth > 0 && y > level => (Block::AIR, When::Always),
                () if depth > 0 && y > level - depth => (fluid, When::Always),
                // Rock keeps lava from the grass, and closes the caves that would drain it.
                () if fluid == Block::LAVA => (stone, When::Always),
                () => (stone, When::Air),
            };
            d.place([x, y, z], block, when)?;
        }
    }
    Ok(())
}

pub fn discs(d: &mut Decorator<'_, '_, '_>, tries: u32) -> Done {
    for _ in 0..tries {
        let ([x, _, z], radius, kind) = (d.spot(), d.rng.between(2, 5), d.rng.next_int(3));
        for [dx, dz] in square(radius).filter(|[dx, dz]| dx * dx + dz * dz < radius * radius) {
            let at = [x + dx, d.height_at(x + dx, z + dz), z + dz];
            if at[1] + 1 < d.tables.relief.sea_level() && d.block(at).is_opaque() {
                d.place(at, d.tables.palette.discs[kind as usize], When::Over(d.block(at)))?;
            }
        }
    }
    Ok(())
}
