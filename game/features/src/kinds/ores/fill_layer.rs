//! Fills the air of one layer, 16 blocks square from the origin's column. It draws nothing.

use crate::prelude::*;

struct FillLayer {
    /// Above the bottom of the world.
    height: i32,
    state: Block,
}

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    let height = config.get("height")?.int_in(0..=4064)?;
    Ok(Box::new(FillLayer { height, state: reader.state(config.get("state")?)? }))
}

impl Feature for FillLayer {
    fn place(&self, level: &mut Level<'_>, _: &mut Random, origin: Pos) -> bool {
        let corner = origin.at_y(level.min_y() + self.height);
        for x in 0..16 {
            for z in 0..16 {
                let at = corner.offset(x, 0, z);
                if level.is_air(at) {
                    level.set(at, self.state);
                }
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
    fn it_fills_only_air() {
        let bed = Bed::new(&[("stone", 10)]).block([9, -44, 9], "dirt");
        let run = bed.runs("sample:fill_layer", ORIGIN).remove(0);
        assert_eq!(run.count("calcite"), 255);
        assert!(run.writes.keys().all(|at| at.y == -44));
    }
}
