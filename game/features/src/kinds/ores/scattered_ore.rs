//! Single blocks of ore, each up to one block further out than the last. It draws their number, and
//! then for each two floats along x, along y and along z.

use super::targets::Deposit;
use crate::prelude::*;

const MAX_SPREAD: i32 = 7;

struct ScatteredOre(Deposit);

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(ScatteredOre(Deposit::read(reader, config)?)))
}

impl Feature for ScatteredOre {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        for nth in 0..random.below(self.0.size + 1) {
            let spread = nth.min(MAX_SPREAD) as f32;
            let offset = [(); 3].map(|()| {
                let exact = (random.float() - random.float()) * spread;
                (f64::from(exact) + 0.5).floor() as i32
            });
            let at = origin + offset.into();
            if let Some(state) = self.0.state(level, random, at) {
                level.set(at, state);
            }
        }
        true
    }

    fn footprint(&self) -> Footprint {
        let spread = (self.0.size - 1).clamp(0, MAX_SPREAD);
        Footprint::new(spread, spread + 1, 7).times(self.0.size)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn its_first_block_is_at_the_origin() {
        let origin = ORIGIN.up(-20);
        let runs = Bed::new(&[("stone", 64)]).runs("sample:scattered_ore", origin);
        assert!(runs.iter().any(|run| run.writes.len() > 4));
        for run in runs {
            assert!(run.writes.len() <= 10);
            assert!(run.writes.is_empty() || run.writes.contains_key(&origin));
        }
    }
}
