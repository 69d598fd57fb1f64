//! A creaking heart in place of a log that has logs on all sides. It draws whether there is one,
//! and shuffles the logs.

use super::decorator::{Decorator, Outline, Parts, Site};
use crate::kinds::trees::settings::chance;
use crate::prelude::*;

pub struct CreakingHeart {
    probability: f32,
    logs: Blocks,
}

impl CreakingHeart {
    pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        Ok(Self { probability: chance(at, "probability")?, logs: reader.tag("logs", at)? })
    }
}

impl Decorator for CreakingHeart {
    fn place(&self, site: &mut Site<'_, '_>, tree: &Parts<'_>) {
        if tree.logs.is_empty() || site.random.float() >= self.probability {
            return;
        }
        let logs = site.shuffled(&tree.logs);
        let is_hidden = |at: &Pos| {
            Direction::ALL.iter().all(|side| self.logs.contains(site.level.get(at.beside(*side))))
        };
        if let Some(at) = logs.into_iter().find(is_hidden) {
            site.set(
                at,
                block!("creaking_heart[axis=y,creaking_heart_state=dormant,natural=true]"),
            );
        }
    }

    fn footprint(&self, tree: Outline) -> Footprint {
        tree.wood.or(Footprint::new(0, tree.wood.writes + 1, 0)).times(6)
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn a_heart_is_hidden_among_logs() {
        let runs = grown("tree_dark_oak");
        assert!(runs.iter().any(|run| run.count("creaking_heart") == 1));
        for run in runs {
            for at in places(&run, "creaking_heart") {
                assert!(Direction::ALL.iter().all(|side| logs(&run).contains(&at.beside(*side))));
            }
        }
    }
}
