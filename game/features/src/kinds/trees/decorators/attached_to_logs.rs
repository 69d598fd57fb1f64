//! Blocks on the logs, such as mushrooms. It shuffles the logs. Each draws a side, and whether it
//! has one.

use super::decorator::{Decorator, Outline, Parts, Site};
use crate::kinds::trees::settings::{chance, directions, provided};
use crate::prelude::*;

pub struct AttachedToLogs {
    probability: f32,
    provider: Provider,
    directions: Vec<Direction>,
}

impl AttachedToLogs {
    pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        Ok(Self {
            probability: chance(at, "probability")?,
            provider: Provider::read(reader, at.get("block_provider")?)?,
            directions: directions(at.get("directions")?)?,
        })
    }
}

impl Decorator for AttachedToLogs {
    fn place(&self, site: &mut Site<'_, '_>, tree: &Parts<'_>) {
        for log in site.shuffled(&tree.logs) {
            let at = log.beside(site.random.pick(&self.directions));
            if site.random.float() <= self.probability && site.level.is_air(at) {
                site.provide(at, &self.provider);
            }
        }
    }

    fn footprint(&self, tree: Outline) -> Footprint {
        provided(tree.wood.moved(1), &self.provider)
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn they_stand_on_the_logs() {
        let runs = grown("fallen_tree");
        assert!(runs.iter().any(|run| run.count("moss_carpet") > 0));
        for run in runs {
            assert!(places(&run, "moss_carpet").iter().all(|at| logs(&run).contains(&at.below())));
        }
    }
}
