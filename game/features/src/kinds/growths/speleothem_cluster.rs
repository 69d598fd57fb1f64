//! A rectangle of stalactites, stalagmites and puddles. It draws its height, wetness, density and two
//! radii. Each column with a floor or a ceiling then draws its puddle, its stalactite, its stalagmite,
//! where the two meet if they overlap, and whether their tips join.

use super::floats::floats_in;
use super::spikes::{Spike, Spikes};
use crate::kinds::caves::gap::{Gap, is_open};
use crate::prelude::*;

struct Cluster {
    spikes: Spikes,
    /// What can hold a puddle.
    stone: Blocks,
    search_range: i32,
    height: Ints,
    radius: Ints,
    coat_thickness: Ints,
    /// Between the two spikes of a column.
    most_difference: i32,
    height_deviation: i32,
    density: Floats,
    wetness: Floats,
    chance_at_edge: f32,
    /// Over so many blocks from the edge the chance rises to 1.
    edge_width: i32,
    /// Over so many from the middle the mean length falls to 0.
    bias_width: i32,
}

/// What one column goes by.
struct Site {
    at: Pos,
    height: i32,
    wetness: f32,
    density: f32,
    chance: f64,
    /// Along x plus along z.
    from_middle: i32,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    let int = |key, range| at.get(key)?.int_in(range);
    Ok(Box::new(Cluster {
        spikes: Spikes::read(reader, at)?,
        stone: reader.tag("minecraft:base_stone_overworld", at)?,
        search_range: int("floor_to_ceiling_search_range", 1..=512)?,
        height: Ints::read_in(at.get("height")?, 1..=128)?,
        radius: Ints::read_in(at.get("radius")?, 1..=128)?,
        coat_thickness: Ints::read_in(at.get("speleothem_block_layer_thickness")?, 0..=128)?,
        most_difference: int("max_stalagmite_stalactite_height_diff", 0..=64)?,
        height_deviation: int("height_deviation", 1..=64)?,
        density: floats_in(at.get("density")?, 0.0..=2.0)?,
        wetness: floats_in(at.get("wetness")?, 0.0..=2.0)?,
        chance_at_edge: at
            .get("chance_of_speleothem_at_max_distance_from_center")?
            .float_in(0.0..=1.0)?,
        edge_width: int("max_distance_from_edge_affecting_chance_of_speleothem", 1..=64)?,
        bias_width: int("max_distance_from_center_affecting_height_bias", 1..=64)?,
    }))
}

impl Cluster {
    fn chance(&self, from_edge: i32) -> f64 {
        if from_edge >= self.edge_width {
            return 1.0;
        }
        let share = from_edge as f32 / self.edge_width as f32;
        f64::from(self.chance_at_edge + share * (1.0 - self.chance_at_edge))
    }

    fn length(&self, random: &mut Random, site: &Site, most: i32) -> i32 {
        if random.float() > site.density {
            return 0;
        }
        let half = f64::from(most) / 2.0;
        let share = (f64::from(site.from_middle) / f64::from(self.bias_width)).min(1.0);
        let mean = (half - share * half) as f32;
        let length = mean + random.gaussian() as f32 * self.height_deviation as f32;
        length.clamp(0.0, most as f32) as i32
    }

    fn can_be_puddle(&self, level: &Level<'_>, at: Pos) -> bool {
        let holds = |side| {
            let block = level.get(at.beside(side));
            self.stone.contains(block) || block.has_water()
        };
        let old = level.get(at);
        !old.is(Block::WATER)
            && !self.spikes.is_own(old)
            && !level.get(at.above()).has_water()
            && Direction::COMPASS.into_iter().all(holds)
            && holds(Direction::Down)
    }

    /// Draws whether one end of a column gets a spike, and if so coats the rock there.
    fn prepare_end(
        &self,
        level: &mut Level<'_>,
        random: &mut Random,
        site: &Site,
        end: Option<i32>,
        inwards: Direction,
    ) -> bool {
        let is_chosen = random.double() < site.chance;
        let Some(end) = end.map(|y| site.at.at_y(y)) else { return false };
        if !is_chosen || level.get(end).is(Block::LAVA) {
            return false;
        }
        for depth in 0..self.coat_thickness.draw(random) {
            if !self.spikes.coat(level, end.towards(inwards, depth)) {
                break;
            }
        }
        true
    }

    fn place_column(&self, level: &mut Level<'_>, random: &mut Random, site: &Site, mut gap: Gap) {
        let is_wet = random.float() < site.wetness;
        if let Some(floor) =
            gap.floor.filter(|&y| is_wet && self.can_be_puddle(level, site.at.at_y(y)))
        {
            level.set(site.at.at_y(floor), Block::WATER);
            gap.floor = Some(floor - 1);
        }
        let mut hanging = 0;
        if self.prepare_end(level, random, site, gap.ceiling, Direction::Up) {
            let most = gap.height().map_or(site.height, |height| site.height.min(height + 1));
            hanging = self.length(random, site, most);
        }
        let mut standing = 0;
        if self.prepare_end(level, random, site, gap.floor, Direction::Down) {
            standing = match gap.ceiling {
                Some(_) => {
                    (hanging + random.between(-self.most_difference, self.most_difference)).max(0)
                }
                None => self.length(random, site, site.height),
            };
        }
        let ends = gap.floor.zip(gap.ceiling);
        if let Some((floor, ceiling)) =
            ends.filter(|(floor, ceiling)| ceiling - hanging <= floor + standing)
        {
            let lowest = (ceiling - hanging).max(floor + 1);
            let tip = random.between(lowest, (floor + standing + 1).min(ceiling));
            hanging = ceiling - tip;
            standing = tip - 1 - floor;
        }
        let is_merged = random.flag()
            && hanging > 0
            && standing > 0
            && gap.height() == Some(hanging + standing);
        for (end, pointing, length) in
            [(gap.ceiling, Direction::Down, hanging), (gap.floor, Direction::Up, standing)]
        {
            if let Some(y) = end {
                let start = site.at.at_y(y).beside(pointing);
                self.spikes.grow(level, Spike { start, pointing, length, is_merged });
            }
        }
    }
}

impl Feature for Cluster {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        if !is_open(level.get(origin)) {
            return false;
        }
        let height = self.height.draw(random);
        let wetness = self.wetness.draw(random);
        let density = self.density.draw(random);
        let radius_x = self.radius.draw(random);
        let radius_z = self.radius.draw(random);
        for x in -radius_x..=radius_x {
            for z in -radius_z..=radius_z {
                let at = origin.offset(x, 0, z);
                let gap = Gap::around(level, at, self.search_range, is_open, |_| true);
                let Some(gap) = gap.filter(|gap| gap.floor.or(gap.ceiling).is_some()) else {
                    continue;
                };
                let chance = self.chance((radius_x - x.abs()).min(radius_z - z.abs()));
                let site =
                    Site { at, height, wetness, density, chance, from_middle: x.abs() + z.abs() };
                self.place_column(level, random, &site, gap);
            }
        }
        true
    }

    fn footprint(&self) -> Footprint {
        let each_way = self.search_range + self.coat_thickness.most() + self.height.most();
        Footprint::square(self.radius.most(), 2 * each_way)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn spikes_hang_from_the_ceiling_stand_on_the_floor_and_join_in_pairs() {
        let bed = Bed::new(&[("stone", 64), ("air", 5), ("stone", 8)]);
        let mut joined = 0;
        for run in bed.runs("sample:speleothem_cluster", ORIGIN) {
            for (at, state) in &run.writes {
                let Some(pointing) = state.value::<Direction>("vertical_direction") else {
                    continue;
                };
                assert!(run.writes[&at.beside(pointing.opposite())].name().contains("dripstone"));
                if state.property("thickness") == Some("tip_merge") {
                    assert_eq!(
                        run.writes[&at.beside(pointing)].property("thickness"),
                        Some("tip_merge")
                    );
                    joined += 1;
                }
            }
        }
        assert!(joined > 0);
    }
}
