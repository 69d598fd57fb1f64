//! Two thick cones of dripstone, from a cave's ceiling and from its floor, which a wind may bend. It
//! draws their radius, the bluntness and scale of the hanging one and then of the standing one, the
//! wind's speed and angle, and for each column of each cone whether and how much it is cut short.

use std::f32::consts::{PI, TAU};

use chunkboard_density::ground::turn;

use super::floats::floats_in;
use crate::kinds::caves::gap::{Gap, is_open};
use crate::prelude::*;

/// No block is further from the origin along x or z, however the wind blows.
const REACH: i32 = 16;

struct LargeDripstone {
    replaceable: Blocks,
    /// What a column ends at.
    stone: Blocks,
    search_range: i32,
    /// The least and the most.
    radii: [i32; 2],
    most_radius_by_height: f32,
    height_scale: Floats,
    hanging_bluntness: Floats,
    standing_bluntness: Floats,
    wind_speed: Floats,
    least_radius_for_wind: i32,
    least_bluntness_for_wind: f32,
}

#[derive(Clone, Copy)]
struct Cone {
    root: Pos,
    pointing: Direction,
    radius: i32,
    bluntness: f32,
    scale: f32,
}

#[derive(Clone, Copy, Default)]
struct Wind {
    /// Along x and z, for each block below `still_y`.
    speed: [f64; 2],
    still_y: i32,
    most_shift: i32,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    let radius = Ints::read_in(at.get("column_radius")?, 1..=REACH)?;
    Ok(Box::new(LargeDripstone {
        replaceable: reader.blocks(at.get("replaceable_blocks")?)?,
        stone: reader.tag("minecraft:base_stone_overworld", at)?,
        search_range: at.or("floor_to_ceiling_search_range", 30, |at| at.int_in(1..=512))?,
        radii: [radius.least(), radius.most()],
        most_radius_by_height: at
            .get("max_column_radius_to_cave_height_ratio")?
            .float_in(0.1..=1.0)?,
        height_scale: floats_in(at.get("height_scale")?, 0.0..=20.0)?,
        hanging_bluntness: floats_in(at.get("stalactite_bluntness")?, 0.1..=10.0)?,
        standing_bluntness: floats_in(at.get("stalagmite_bluntness")?, 0.1..=10.0)?,
        wind_speed: floats_in(at.get("wind_speed")?, 0.0..=2.0)?,
        least_radius_for_wind: at.get("min_radius_for_wind")?.int_in(0..=100)?,
        least_bluntness_for_wind: at.get("min_bluntness_for_wind")?.float_in(0.0..=5.0)?,
    }))
}

fn is_hollow(block: Block) -> bool {
    is_open(block) || block.is(Block::LAVA)
}

/// Whether a block and some on a circle around it are all in the rock.
fn is_embedded(level: &Level<'_>, middle: Pos, radius: i32) -> bool {
    let radius = radius as f32;
    let angles = std::iter::successors(Some(0.0), |angle| Some(angle + 6.0 / radius));
    let circle = angles.take_while(|&angle| angle < TAU).map(|angle| {
        let [sine, cosine] = turn(angle);
        middle.offset((cosine * radius) as i32, 0, (sine * radius) as i32)
    });
    std::iter::once(middle).chain(circle).all(|at| !is_hollow(level.get(at)))
}

impl Wind {
    fn shifted(self, at: Pos) -> Pos {
        let below = f64::from(self.still_y - at.y);
        let shift =
            |speed: f64| ((speed * below).floor() as i32).clamp(-self.most_shift, self.most_shift);
        at.offset(shift(self.speed[0]), 0, shift(self.speed[1]))
    }
}

impl Cone {
    /// Of a column so far from its axis.
    fn length(self, distance: f32) -> i32 {
        let radius = f64::from(self.radius);
        let out = f64::from(distance.max(self.bluntness)) / radius * 0.384;
        let curve = 0.75 * libm::pow(out, 4.0 / 3.0)
            - libm::pow(out, 2.0 / 3.0)
            - 1.0 / 3.0 * libm::log(out);
        ((f64::from(self.scale) * curve).max(0.0) / 0.384 * radius) as i32
    }

    /// Moved back, and made thinner, until its root is within the rock.
    fn seated(mut self, level: &Level<'_>, wind: Wind) -> Option<Self> {
        while self.radius > 1 {
            for back in 0..self.length(0.0).min(10) {
                let root = self.root.towards(self.pointing, -back);
                if level.get(root).is(Block::LAVA) {
                    return None;
                }
                if is_embedded(level, wind.shifted(root), self.radius) {
                    return Some(Self { root, ..self });
                }
            }
            self.radius /= 2;
        }
        None
    }

    fn build(self, level: &mut Level<'_>, random: &mut Random, wind: Wind, stone: &Blocks) {
        // By the square of the distance.
        let mut lengths = [None; (REACH * REACH + 1) as usize];
        for x in -self.radius..=self.radius {
            for z in -self.radius..=self.radius {
                let square = x * x + z * z;
                if square > self.radius * self.radius {
                    continue;
                }
                let known = &mut lengths[square as usize];
                let mut length = *known.get_or_insert_with(|| self.length((square as f32).sqrt()));
                if length <= 0 {
                    continue;
                }
                if random.float() < 0.2 {
                    length = (length as f32 * (random.float() * (1.0 - 0.8) + 0.8)) as i32;
                }
                let start = self.root.offset(x, 0, z);
                if self.pointing == Direction::Up {
                    length = length
                        .min(level.height(Heightmap::WorldSurfaceWg, start.x, start.z) - start.y);
                }
                fill(
                    level,
                    (0..length).map(|nth| wind.shifted(start.towards(self.pointing, nth))),
                    stone,
                );
            }
        }
    }
}

/// Fills what is hollow of a column, up to the first stone after that.
fn fill(level: &mut Level<'_>, column: impl Iterator<Item = Pos>, stone: &Blocks) {
    let mut has_emerged = false;
    for at in column {
        let old = level.get(at);
        if is_hollow(old) {
            level.set_unmarked(at, block!("dripstone_block"));
            has_emerged = true;
        } else if has_emerged && stone.contains(old) {
            return;
        }
    }
}

impl LargeDripstone {
    fn wind(&self, random: &mut Random, origin: Pos, cones: &[Cone; 2]) -> Wind {
        let bends = |cone: &Cone| {
            cone.radius >= self.least_radius_for_wind
                && cone.bluntness >= self.least_bluntness_for_wind
        };
        if !cones.iter().all(bends) {
            return Wind::default();
        }
        let speed = self.wind_speed.draw(random);
        let [sine, cosine] = turn(random.float() * PI);
        let speed = [cosine * speed, sine * speed].map(f64::from);
        Wind { speed, still_y: origin.y, most_shift: REACH - cones[0].radius }
    }
}

impl Feature for LargeDripstone {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let is_end = |block: Block| {
            block == block!("dripstone_block")
                || block.is(Block::LAVA)
                || self.replaceable.contains(block)
        };
        let gap = Gap::around(level, origin, self.search_range, is_open, is_end);
        let Some(Gap { floor: Some(floor), ceiling: Some(ceiling) }) = gap else { return false };
        let height = ceiling - floor - 1;
        if height < 4 {
            return false;
        }
        let [least, most] = self.radii;
        let widest = (height as f32 * self.most_radius_by_height) as i32;
        let radius = random.between(least, widest.min(most).max(least));
        let mut cone = |y, pointing, bluntness: &Floats| {
            let bluntness = bluntness.draw(random);
            Cone {
                root: origin.at_y(y),
                pointing,
                radius,
                bluntness,
                scale: self.height_scale.draw(random),
            }
        };
        let cones = [
            cone(ceiling - 1, Direction::Down, &self.hanging_bluntness),
            cone(floor + 1, Direction::Up, &self.standing_bluntness),
        ];
        let wind = self.wind(random, origin, &cones);
        for cone in cones.map(|cone| cone.seated(level, wind)).into_iter().flatten() {
            cone.build(level, random, wind, &self.stone);
        }
        true
    }

    fn footprint(&self) -> Footprint {
        let radius = self.radii[1];
        let can_bend = radius >= self.least_radius_for_wind && self.wind_speed.most() > 0.0;
        let reach = if can_bend { REACH } else { radius };
        let layers = 2 * radius * (self.height_scale.most() as i32 + 1);
        let work = Footprint::square(radius, layers).work + 2 * self.search_range as u64;
        Footprint::new(reach, reach, work)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn cones_fill_only_the_cave_and_are_widest_at_its_floor_and_ceiling() {
        let bed = Bed::new(&[("stone", 64), ("air", 21), ("stone", 8)]);
        for run in bed.runs("sample:large_dripstone", ORIGIN.up(10)) {
            let layer = |y| run.writes.keys().filter(|at| at.y == y).count();
            assert_eq!((0..21).map(layer).sum::<usize>(), run.writes.len());
            assert!(layer(0) > layer(10) && layer(20) > layer(10));
        }
    }
}
