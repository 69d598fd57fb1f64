//! Geodes and dungeons.

use chunkboard_voxel::Block;

use super::ground::square;
use crate::decorator::{Action, Done};
use crate::{Decorator, When};

/// A place whose box of `radius` lies well under the ground and over the bedrock.
fn buried(d: &mut Decorator<'_, '_, '_>, radius: i32) -> Option<[i32; 3]> {
    let [x, _, z] = d.spot();
    let roof = square(radius).map(|[dx, dz]| d.height_at(x + dx, z + dz)).min()?;
    let (low, high) = (d.tables.relief.height.min_y() + 12 + radius, roof - 8 - radius);
    (low <= high).then(|| [x, d.rng.between(low, high), z])
}

pub fn geode(d: &mut Decorator<'_, '_, '_>) -> Done {
    let (radius, shells) = (d.rng.between(5, 7), d.tables.palette.geode);
    let Some([x, y, z]) = buried(d, radius) else { return Ok(()) };
    for [dx, dz] in square(radius) {
        for dy in -radius..=radius {
            let block = match radius - (dx * dx + dy * dy + dz * dz).isqrt() {
                ..0 => continue,
                2 if d.rng.next_int(12) == 0 => shells[3],
                depth @ 0..3 => shells[2 - depth as usize],
                _ => Block::AIR,
            };
            d.place([x + dx, y + dy, z + dz], block, When::Solid)?;
        }
    }
    Ok(())
}

pub fn dungeon(d: &mut Decorator<'_, '_, '_>) -> Done {
    let (radius, palette) = (d.rng.between(3, 4), &d.tables.palette);
    let Some([x, y, z]) = buried(d, radius) else { return Ok(()) };
    for [dx, dz] in square(radius) {
        for dy in -1..=4 {
            let stone = palette.mossy[usize::from(d.rng.next_bool())];
            // Where a cave meets a wall, it leaves a way in.
            let (block, when) = match dy {
                -1 => (stone, When::Always),
                _ if dy == 4 || dx.abs().max(dz.abs()) == radius => (stone, When::Solid),
                _ => (Block::AIR, When::Always),
            };
            d.place([x + dx, y + dy, z + dz], block, when)?;
        }
    }
    d.push([x, y, z + 1 - radius], Action::Entity(palette.chest, 0))?;
    d.push([x, y, z], Action::Entity(palette.spawner, 1))
}
