//! Spires and boulders.

use super::ground::{Taken, is_open_ground, square};
use crate::decorator::Done;
use crate::{Decorator, When};

pub fn spire(d: &mut Decorator<'_, '_, '_>) -> Done {
    let ([x, y, z], radius, height) = (d.spot(), d.rng.between(2, 4), d.rng.between(10, 24));
    if !is_open_ground(d, [x, y, z]) || Taken::new(d, radius).has(x, z) {
        return Ok(());
    }
    for [dx, dz] in square(radius).filter(|[dx, dz]| dx * dx + dz * dz <= radius * radius) {
        let inward = radius * radius + 1 - dx * dx - dz * dz;
        let top = y + height * inward * inward / (radius * radius + 1).pow(2) + d.rng.next_int(3);
        // It grows from each column's own ground, so no side hangs in the air.
        for y in d.height_at(x + dx, z + dz).max(top - 40)..=top {
            d.place(
                [x + dx, y, z + dz],
                d.tables.palette.spire[y.div_euclid(2).rem_euclid(3) as usize],
                When::Always,
            )?;
        }
    }
    Ok(())
}

pub fn boulder(d: &mut Decorator<'_, '_, '_>) -> Done {
    let ([x, y, z], radius) = (d.spot(), d.rng.between(1, 2));
    if !is_open_ground(d, [x, y, z]) || Taken::new(d, radius).has(x, z) {
        return Ok(());
    }
    for [dx, dz] in square(radius) {
        for dy in
            (-radius..=radius).filter(|dy| dx * dx + dy * dy + dz * dz <= radius * (radius + 1))
        {
            let stone = d.tables.palette.mossy[usize::from(d.rng.next_bool())];
            d.place([x + dx, y + dy, z + dz], stone, When::Always)?;
        }
    }
    Ok(())
}
