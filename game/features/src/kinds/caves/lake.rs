//! A hollow of a few ellipsoids, its lower half full of a fluid, lined with a barrier. It draws how many
//! ellipsoids, the three diameters and then the centre of each, the fluid, the barrier, and for each
//! block of the upper rim whether it is lined.

use crate::kinds::marks::mark_above;
use crate::prelude::*;

/// The lowest layer of the grid that has air in place of the fluid.
const SURFACE: i32 = 4;

struct Lake {
    fluid: Provider,
    barrier: Provider,
    can_border: Predicate,
    can_hollow: Predicate,
    can_line: Predicate,
}

/// Some blocks of a grid of 16 × 8 × 16: by x and z, a bit for each y.
#[derive(Default)]
struct Cells([[u8; 16]; 16]);

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(Lake {
        fluid: Provider::read(reader, at.get("fluid")?)?,
        barrier: Provider::read(reader, at.get("barrier")?)?,
        can_border: Predicate::read(reader, at.get("can_place_feature")?)?,
        can_hollow: Predicate::read(reader, at.get("can_replace_with_air_or_fluid")?)?,
        can_line: Predicate::read(reader, at.get("can_replace_with_barrier")?)?,
    }))
}

/// For each coordinate along one axis, its term in the equation of an ellipsoid.
fn terms<const N: usize>(random: &mut Random, diameter: f64, margin: f64) -> [f64; N] {
    let centre = random.double() * (N as f64 - diameter - 2.0 * margin) + margin + diameter / 2.0;
    std::array::from_fn(|nth| {
        let away = (nth as f64 - centre) / (diameter / 2.0);
        away * away
    })
}

impl Cells {
    fn hollow(random: &mut Random) -> Self {
        let mut cells = Self::default();
        for _ in 0..4 + random.below(4) {
            let width = random.double() * 6.0 + 3.0;
            let height = random.double() * 4.0 + 2.0;
            let length = random.double() * 6.0 + 3.0;
            let xs: [f64; 16] = terms(random, width, 1.0);
            let ys: [f64; 8] = terms(random, height, 2.0);
            let zs: [f64; 16] = terms(random, length, 1.0);
            for x in (1..15).filter(|&x| xs[x] < 1.0) {
                for z in (1..15).filter(|&z| zs[z] < 1.0) {
                    let inside = (1..7).filter(|&y| xs[x] + ys[y] + zs[z] < 1.0);
                    cells.0[x][z] |= inside.fold(0, |bits, y| bits | 1 << y);
                }
            }
        }
        cells
    }

    /// Those that are not among these, but share a face with one.
    fn rim(&self) -> Self {
        let column =
            |x: usize, z: usize| self.0.get(x).and_then(|row| row.get(z)).map_or(0, |bits| *bits);
        let rim = |x: usize, z: usize| {
            let own = column(x, z);
            let along_x = column(x.wrapping_sub(1), z) | column(x + 1, z);
            let along_z = column(x, z.wrapping_sub(1)) | column(x, z + 1);
            (own << 1 | own >> 1 | along_x | along_z) & !own
        };
        Self(std::array::from_fn(|x| std::array::from_fn(|z| rim(x, z))))
    }

    /// With y fastest, then z, then x.
    fn iter(&self) -> impl Iterator<Item = Pos> {
        let columns = (0..).zip(self.0.as_flattened()).filter(|(_, bits)| **bits != 0);
        columns.flat_map(|(nth, &bits)| {
            (0..8).filter(move |y| bits >> y & 1 == 1).map(move |y| Pos::new(nth / 16, y, nth % 16))
        })
    }
}

impl Lake {
    fn line(&self, level: &mut Level<'_>, random: &mut Random, corner: Pos, rim: &Cells) {
        let barrier = self.barrier.state(level, random, corner);
        if barrier.is_air() {
            return;
        }
        for cell in rim.iter().filter(|cell| cell.y < SURFACE || random.below(2) != 0) {
            let at = corner + cell;
            if level.get(at).is_solid() && self.can_line.test(level, at) {
                level.set(at, barrier);
                mark_above(level, at);
            }
        }
    }

    fn freeze(&self, level: &mut Level<'_>, corner: Pos) {
        for at in (0..256).map(|nth| corner.offset(nth / 16, SURFACE, nth % 16)) {
            if level.get(at) == Block::WATER
                && level.world().climates.temperature(level.biome(at), at.into()) < 0.15
                && self.can_hollow.test(level, at)
            {
                level.set(at, block!("ice"));
            }
        }
    }
}

impl Feature for Lake {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        if origin.y <= level.min_y() + SURFACE {
            return false;
        }
        let corner = origin.offset(-8, -SURFACE, -8);
        let hollow = Cells::hollow(random);
        let rim = hollow.rim();
        let fluid = self.fluid.state(level, random, corner);
        let is_tight = |cell: Pos| {
            let block = level.get(corner + cell);
            let holds = if cell.y < SURFACE {
                block.is_solid() || block == fluid
            } else {
                !block.is_liquid()
            };
            holds && self.can_border.test(level, corner + cell)
        };
        if !rim.iter().all(is_tight) {
            return false;
        }
        for cell in hollow.iter() {
            let at = corner + cell;
            if !self.can_hollow.test(level, at) {
                continue;
            }
            if cell.y < SURFACE {
                level.set(at, fluid);
            } else {
                level.set(at, block!("cave_air"));
                level.tick_block(at, block!("cave_air"));
                mark_above(level, at);
            }
        }
        self.line(level, random, corner, &rim);
        if fluid.has_water() {
            self.freeze(level, corner);
        }
        true
    }

    fn footprint(&self) -> Footprint {
        let tests = self.can_border.reach().max(self.can_hollow.reach()).max(self.can_line.reach());
        let reach = tests.max(self.fluid.reach()).max(self.barrier.reach());
        Footprint::new(8, 8 + reach, 16 * 8 * 16)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn the_fluid_is_lined_on_all_sides_but_the_top() {
        for run in Bed::new(&[("stone", 80)]).runs("sample:lake", ORIGIN) {
            assert!(run.count("water") > 0);
            for (at, _) in run.writes.iter().filter(|(_, block)| **block == Block::WATER) {
                for side in Direction::COMPASS.into_iter().chain([Direction::Down]) {
                    assert!(["water", "clay"].contains(&run.writes[&at.beside(side)].name()));
                }
            }
        }
    }
}
