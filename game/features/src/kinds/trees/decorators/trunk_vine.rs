//! Vines on the logs. Each side of each log draws whether it has one.

use super::decorator::{Decorator, Outline, Parts, Site, vines};
use crate::prelude::*;

pub struct TrunkVine;

impl Decorator for TrunkVine {
    fn place(&self, site: &mut Site<'_, '_>, tree: &Parts<'_>) {
        let vines = vines();
        for log in &tree.logs {
            for (side, vine) in vines {
                if site.random.below(3) > 0 && site.level.is_air(log.beside(side)) {
                    site.set(log.beside(side), vine);
                }
            }
        }
    }

    fn footprint(&self, tree: Outline) -> Footprint {
        tree.wood.moved(1).times(4)
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn a_vine_faces_its_log() {
        for run in grown("fallen_tree") {
            for at in places(&run, "vine") {
                let side =
                    Direction::COMPASS.into_iter().find(|side| at.beside(*side) == ORIGIN).unwrap();
                assert!(run.writes[&at].flag(side.name()));
            }
        }
        assert!(grown("fallen_tree").iter().any(|run| run.count("vine") > 1));
    }
}
