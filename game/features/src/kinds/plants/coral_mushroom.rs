//! A hollow box of coral without its edges, sunk into the ground. It draws its block, its size along y,
//! x and z, and how far it sinks. Then, by x, y and z, each block of its faces draws whether it is a
//! [piece](super::reef::Coral::grow).

use super::reef::Reef;
use crate::prelude::*;

struct CoralMushroom(Arc<Reef>);

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(CoralMushroom(Reef::read(reader, config)?)))
}

impl Feature for CoralMushroom {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let Some(coral) = self.0.coral(random) else { return false };
        let [last_y, last_x, last_z] = [(); 3].map(|()| random.between(3, 5));
        let corner = origin.up(-random.between(1, 3));
        let is_end = |nth: i32, last: i32| u8::from(nth == 0 || nth == last);
        for x in 0..=last_x {
            for y in 0..=last_y {
                for z in 0..=last_z {
                    let faces = is_end(x, last_x) + is_end(y, last_y) + is_end(z, last_z);
                    if faces == 1 && random.float() >= 0.1 {
                        coral.grow(level, random, corner.offset(x, y, z));
                    }
                }
            }
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(6, 6, 6 * 96)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn its_box_has_no_edges() {
        for run in Bed::new(&[("sand", 50), ("water", 30)]).runs("sample:coral_mushroom", ORIGIN) {
            let bodies: Vec<_> =
                run.writes.iter().filter(|(_, state)| state.is_full_cube()).collect();
            assert!((8..=96).contains(&bodies.len()), "{}", bodies.len());
            assert!(bodies.iter().all(|(at, _)| at.x > ORIGIN.x || at.z > ORIGIN.z));
        }
    }
}
