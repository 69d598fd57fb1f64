//! The block at the origin, replaced by the first target that matches it. Only the targets draw.

use super::targets::Target;
use crate::prelude::*;

struct ReplaceSingleBlock(Vec<Target>);

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(ReplaceSingleBlock(Target::read_all(reader, config)?)))
}

impl Feature for ReplaceSingleBlock {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let old = level.get(origin);
        if let Some(target) = self.0.iter().find(|target| target.test.test(old, random)) {
            level.set(origin, target.state);
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(0, 0, 1)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn it_succeeds_whether_or_not_a_target_matches() {
        for (ground, count) in [("stone", 1), ("dirt", 0)] {
            let runs =
                Bed::new(&[(ground, 64)]).runs("sample:replace_single_block", ORIGIN.below());
            assert!(runs.iter().all(|run| run.succeeded && run.count("emerald_ore") == count));
        }
    }
}
