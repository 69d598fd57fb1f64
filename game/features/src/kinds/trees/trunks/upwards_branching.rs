//! A mangrove's trunk, without soil. Each log but the top one draws whether a branch rises from it.
//! A branch draws its heading, two lengths whose difference lifts its start, and its steps.

use super::placer::{Spread, TrunkPlacer};
use crate::kinds::trees::growth::{Anchor, Growth};
use crate::kinds::trees::settings::chance;
use crate::prelude::*;

pub struct UpwardsBranching {
    steps: Ints,
    length: Ints,
    branch_chance: f32,
    can_grow_through: Blocks,
}

impl UpwardsBranching {
    pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        Ok(Self {
            steps: Ints::read_in(at.get("extra_branch_steps")?, 1..=i32::MAX)?,
            length: Ints::read_in(at.get("extra_branch_length")?, 0..=i32::MAX)?,
            branch_chance: chance(at, "place_branch_per_log_probability")?,
            can_grow_through: reader.blocks(at.get("can_grow_through")?)?,
        })
    }

    fn branch(
        &self,
        growth: &mut Growth<'_, '_>,
        foot: Pos,
        height: i32,
        anchors: &mut Vec<Anchor>,
    ) {
        let heading = growth.heading();
        let start = (self.length.draw(growth.random) - self.length.draw(growth.random) - 1).max(0);
        let end = height.min(start + self.steps.draw(growth.random));
        let mut column = foot;
        let mut tip = start;
        for rise in start.max(1)..end {
            column = column.beside(heading);
            tip = rise + i32::from(growth.log(column.up(rise)));
            anchors.push(Anchor::narrow(column.up(rise)));
        }
        if tip > 1 {
            anchors.extend([column.up(tip), column.up(tip - 2)].map(Anchor::narrow));
        }
    }
}

impl TrunkPlacer for UpwardsBranching {
    fn place(&self, growth: &mut Growth<'_, '_>, base: Pos, height: i32) -> Vec<Anchor> {
        let mut anchors = Vec::new();
        for y in 0..height {
            if growth.log(base.up(y))
                && y < height - 1
                && growth.random.float() < self.branch_chance
            {
                self.branch(growth, base.up(y), height, &mut anchors);
            }
        }
        anchors.extend((height > 0).then(|| Anchor::narrow(base.up(height))));
        anchors
    }

    fn spread(&self, height: i32) -> Spread {
        let reach = self.steps.most().min(height);
        Spread { reach, anchors: 1 + height * (reach + 2) }
    }

    fn can_grow_through(&self) -> Option<Blocks> {
        Some(self.can_grow_through.clone())
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn branches_rise_and_the_soil_stays() {
        let runs = grown("tree_mangrove");
        assert!(runs.iter().all(|run| run.count("dirt") == 0));
        assert!(runs.iter().flat_map(logs).any(|at| aside(at) > 1));
    }
}
