//! Trees, grass, flowers and cacti.

use chunkboard_voxel::Block;

use super::ground::{Taken, is_open_ground, square};
use crate::decorator::Done;
use crate::settings::Species;
use crate::{Decorator, When};

/// How far a canopy reaches from its trunk.
const CANOPY: i32 = 3;

pub fn trees(d: &mut Decorator<'_, '_, '_>, tries: u32) -> Done {
    let chosen = d.tables.settings.trees.as_ref().map_or(&[][..], |trees| &trees.species);
    let mut taken = None;
    for _ in 0..tries {
        let [x, y, z] = d.spot();
        let look = d.look(x, z);
        let species = if chosen.is_empty() { look.species } else { chosen };
        let species = species[d.rng.next_int(species.len() as i32) as usize];
        let trunk = d.rng.between(4, 6) + [0, 1, 3][species as usize];
        let suits = d.rng.chance(look.trees)
            && [Block::GRASS_BLOCK, Block::DIRT].contains(&d.block([x, y, z]))
            && is_open_ground(d, [x, y, z])
            && y + trunk + 2 <= d.tables.relief.height.max_y();
        if suits
            && let taken = taken.get_or_insert_with(|| Taken::new(d, CANOPY + 1))
            && !taken.has(x, z)
        {
            taken.add([[x - 2, z - 2], [x + 2, z + 2]]);
            tree(d, [x, y, z], species, trunk)?;
        }
    }
    Ok(())
}

fn tree(d: &mut Decorator<'_, '_, '_>, [x, y, z]: [i32; 3], species: Species, trunk: i32) -> Done {
    let [log, leaves] = d.tables.palette.trees[species as usize];
    let decays = d.tables.settings.trees.as_ref().is_some_and(|it| it.leaves_decay);
    let decaying = decays.then(|| d.tables.palette.decaying[species as usize]);
    d.place([x, y, z], Block::DIRT, When::Over(Block::GRASS_BLOCK))?;
    (1..=trunk).try_for_each(|up| d.place([x, y + up, z], log, When::Soft))?;
    // The radius of each layer, from one above the trunk down.
    let layers: &[i32] = match species {
        Species::Spruce => &[0, 1, 0, 1, 2, 1, 2, CANOPY][..trunk as usize - 1],
        _ => &[1, 1, 2, 2],
    };
    for (down, &radius) in (0..).zip(layers) {
        for [dx, dz] in square(radius) {
            let corner = radius > 0 && dx.abs().min(dz.abs()) == radius;
            if !corner || species != Species::Spruce && down > 0 && d.rng.next_bool() {
                let leaves = match decaying {
                    Some(by_distance) => {
                        by_distance[(dx.abs() + dz.abs() + i32::from(down == 0)) as usize]
                    }
                    None => leaves,
                };
                d.place([x + dx, y + trunk + 1 - down, z + dz], leaves, When::Air)?;
            }
        }
    }
    Ok(())
}

pub fn grass(d: &mut Decorator<'_, '_, '_>, tries: u32) -> Done {
    (0..tries).try_for_each(|_| {
        let [x, y, z] = d.spot();
        let fern = d.look(x, z).species == [Species::Spruce];
        plant(d, [x, y, z], d.tables.palette.grass[usize::from(fern)])
    })
}

pub fn flowers(d: &mut Decorator<'_, '_, '_>, tries: u32) -> Done {
    let flower = d.tables.palette.flowers[d.rng.next_int(4) as usize];
    (0..tries).try_for_each(|_| {
        let at = d.spot();
        plant(d, at, flower)
    })
}

fn plant(d: &mut Decorator<'_, '_, '_>, [x, y, z]: [i32; 3], plant: Block) -> Done {
    if d.look(x, z).cold {
        Ok(())
    } else {
        d.place([x, y + 1, z], plant, When::On(Block::GRASS_BLOCK))
    }
}

pub fn cacti(d: &mut Decorator<'_, '_, '_>, tries: u32) -> Done {
    let cactus = d.tables.palette.cactus;
    for _ in 0..tries {
        let ([x, y, z], tall) = (d.spot(), d.rng.between(1, 3));
        // A cactus breaks beside any block. On these columns alone, no two are neighbours.
        if (x + z) % 2 == 0
            && d.look(x, z).dry
            && square(1).all(|[dx, dz]| d.block([x + dx, y + 1, z + dz]).is_air())
        {
            d.place([x, y + 1, z], cactus, When::On(Block::SAND))?;
            (2..=tall).try_for_each(|up| d.place([x, y + up, z], cactus, When::On(cactus)))?;
        }
    }
    Ok(())
}
