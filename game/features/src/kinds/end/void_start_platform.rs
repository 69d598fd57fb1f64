//! The part within the origin's chunk of the stone square on which a void world starts. It draws nothing.

use crate::prelude::*;

/// The x and the z of the square's middle.
const MIDDLE: i32 = 8;
const RADIUS: i32 = 16;

struct VoidStartPlatform;

pub(super) fn read(_: &mut Reader<'_>, _: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(VoidStartPlatform))
}

impl Feature for VoidStartPlatform {
    fn place(&self, level: &mut Level<'_>, _: &mut Random, origin: Pos) -> bool {
        let span =
            |within: i32| (within & !15).max(MIDDLE - RADIUS)..=(within | 15).min(MIDDLE + RADIUS);
        for z in span(origin.z) {
            for x in span(origin.x) {
                let block =
                    if x == MIDDLE && z == MIDDLE { Block::COBBLESTONE } else { Block::STONE };
                level.set(Pos::new(x, origin.y + 3, z), block);
            }
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(15, 15, 256)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn each_chunk_gets_its_own_part() {
        let part = |origin| Bed::new(&[]).runs("sample:void_start_platform", origin).remove(0);
        assert_eq!(part(ORIGIN).count("stone"), 255);
        assert_eq!(part(Pos::new(-16, 0, 16)).count("stone"), 8 * 9);
    }
}
