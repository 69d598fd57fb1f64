//! What grows and drips in caves.

use chunkboard_voxel::{Block, Mask};

use crate::decorator::{Action, Done};
use crate::{Decorator, When};

/// In a random column, the first block of air from a random depth on whose neighbour, `way` up or
/// down, is stone.
fn cave_face(d: &mut Decorator<'_, '_, '_>, way: i32) -> Option<[i32; 3]> {
    let ([x, ground, z], column) = (d.spot(), d.terrain[4].column());
    let (min_y, top) = (column.height().min_y(), ground - 6);
    let from = (min_y < top).then(|| d.rng.between(min_y, top))?;
    let mut y = from;
    while y <= top {
        let layer = (y - min_y) as usize;
        let rows =
            column.mask(layer / 16, Mask::Opaque)[layer % 16..].iter().map(|rows| rows[z as usize]);
        for (y, _) in (y..=top).zip(rows).filter(|it| it.1 >> x & 1 == 0) {
            if column.block([x, y, z]).is_air() && column.block([x, y + way, z]) == d.tables.stone()
            {
                return Some([x, y, z]);
            }
        }
        y = (y | 15) + 1;
    }
    None
}

pub fn dripstone(d: &mut Decorator<'_, '_, '_>, tries: u32) -> Done {
    for _ in 0..tries {
        let (standing, long) = (d.rng.next_bool(), d.rng.next_bool());
        let (way, [base, tip]) =
            (if standing { -1 } else { 1 }, d.tables.palette.dripstone[usize::from(standing)]);
        let Some([x, y, z]) = cave_face(d, way) else { continue };
        let held_by = if standing { When::On } else { When::Under };
        if long && d.block([x, y - way, z]).is_air() {
            d.place([x, y, z], base, held_by(d.tables.stone()))?;
            d.place([x, y - way, z], tip, held_by(base))?;
        } else {
            d.place([x, y, z], tip, held_by(d.tables.stone()))?;
        }
    }
    Ok(())
}

pub fn lichen(d: &mut Decorator<'_, '_, '_>, tries: u32) -> Done {
    for _ in 0..tries {
        if let Some(at) = cave_face(d, 1) {
            d.place(at, d.tables.palette.lichen, When::Under(d.tables.stone()))?;
        }
    }
    Ok(())
}

pub fn springs(d: &mut Decorator<'_, '_, '_>, tries: u32) -> Done {
    const SIDES: [[i32; 3]; 6] =
        [[1, 0, 0], [-1, 0, 0], [0, 0, 1], [0, 0, -1], [0, 1, 0], [0, -1, 0]];
    for _ in 0..tries {
        let Some([x, y, z]) = cave_face(d, 1) else { continue };
        let [dx, _, dz] = SIDES[d.rng.next_int(4) as usize];
        let (at, stone) = ([x + dx, y, z + dz], d.tables.stone());
        let walls =
            SIDES.iter().filter(|it| d.block([at[0] + it[0], y + it[1], at[2] + it[2]]) == stone);
        if d.block(at) == stone && walls.count() == 5 {
            let fluid = if y < 0 && d.rng.next_int(4) == 0 { Block::LAVA } else { Block::WATER };
            d.push(at, Action::Spring(fluid, stone))?;
        }
    }
    Ok(())
}
