//! Cocoa on the lowest three layers of logs. It draws whether the tree has any; then each side of
//! each of those logs draws whether it has a pod, and a pod its age.

use super::decorator::{Decorator, Outline, Parts, Site};
use crate::kinds::trees::settings::chance;
use crate::prelude::*;

pub struct Cocoa {
    probability: f32,
}

impl Cocoa {
    pub(super) fn read(at: At<'_>) -> Result<Self> {
        Ok(Self { probability: chance(at, "probability")? })
    }
}

impl Decorator for Cocoa {
    fn place(&self, site: &mut Site<'_, '_>, tree: &Parts<'_>) {
        if site.random.float() >= self.probability {
            return;
        }
        for log in tree.logs.iter().take_while(|log| log.y <= tree.logs[0].y + 2) {
            for facing in Direction::COMPASS {
                let at = log.beside(facing.opposite());
                if site.random.float() <= 0.25 && site.level.is_air(at) {
                    let age = site.random.below(3) as u8;
                    site.set(at, block!("cocoa").having("age", age).having("facing", facing));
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
    fn pods_face_the_low_logs() {
        let runs = grown("tree_mega_jungle");
        assert!(runs.iter().any(|run| run.count("cocoa") > 0));
        for run in runs {
            for at in places(&run, "cocoa") {
                let facing = run.writes[&at].value("facing").unwrap();
                assert!(at.y <= 1 && logs(&run).contains(&at.beside(facing)));
            }
        }
    }
}
