//! The square of obsidian on which players arrive, with three layers of air above. It draws nothing.

use crate::prelude::*;

struct EndPlatform;

pub(super) fn read(_: &mut Reader<'_>, _: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(EndPlatform))
}

impl Feature for EndPlatform {
    fn place(&self, level: &mut Level<'_>, _: &mut Random, origin: Pos) -> bool {
        for at in origin.offset(-2, -1, -2).between(origin.offset(2, 2, 2)) {
            let block = if at.y < origin.y { block!("obsidian") } else { Block::AIR };
            if level.get(at) != block {
                level.set(at, block);
            }
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(2, 2, 100)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_platform_clears_only_what_is_in_its_way() {
        let run = Bed::new(&[("end_stone", 65)]).runs("sample:end_platform", ORIGIN).remove(0);
        assert_eq!([run.count("obsidian"), run.count("air")], [25, 25]);
    }
}
