//! An iceberg at sea level, round or oval. It draws its measures, in the order of [`Berg::draw`]. Then it
//! draws for each block above the water, for each below it, and last for a hollow that it cuts out.

mod outline;

use std::f64::consts::{FRAC_PI_2, PI};

use self::outline::{Heading, Taper};
use crate::prelude::*;

/// No block of one is further from its middle.
const REACH: i32 = 11;

struct Iceberg {
    state: Block,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(Iceberg { state: reader.state(at.get("state")?)? }))
}

/// One iceberg's measures.
struct Berg {
    state: Block,
    /// On the waterline.
    middle: Pos,
    is_snowy: bool,
    is_oval: bool,
    angle: f64,
    heading: Heading,
    /// The half axes of an oval. They also size the hollow of a round one.
    long: i32,
    short: i32,
    above: Taper,
    below: Taper,
}

fn is_berg(block: Block) -> bool {
    block == block!("packed_ice") || block == block!("snow_block") || block == block!("blue_ice")
}

/// Offsets from `-reach` to just short of `reach`, z fastest.
fn columns(reach: i32) -> impl Iterator<Item = Pos> {
    (-reach..reach).flat_map(move |x| (-reach..reach).map(move |z| Pos::new(x, 0, z)))
}

impl Berg {
    fn draw(random: &mut Random, state: Block, middle: Pos) -> Self {
        let is_snowy = random.double() > 0.7;
        let angle = random.double() * 2.0 * PI;
        let long = REACH - random.below(5);
        let short = 3 + random.below(3);
        let is_oval = random.double() > 0.7;
        let mut height = if is_oval { 6 + random.below(6) } else { 3 + random.below(15) };
        if !is_oval && random.double() > 0.9 {
            height += 7 + random.below(19);
        }
        let depth = (height + random.below(11)).min(18);
        let width = (height + random.below(7) - random.below(5)).min(REACH);
        Self {
            state,
            middle,
            is_snowy,
            is_oval,
            angle,
            heading: Heading::new(angle),
            long,
            short,
            above: Taper { height, width },
            below: Taper { height: depth, width },
        }
    }

    fn reach(&self) -> i32 {
        if self.is_oval { self.long } else { REACH }
    }

    /// Whether an offset is in an oval with these half axes. Some of its outer half is left out.
    fn is_in_oval(&self, random: &mut Random, offset: Pos, long: i32, short: i32) -> bool {
        let measure = self.heading.measure(offset, long, short);
        measure < 0.0 && (measure <= -0.5 || random.double() <= 0.9)
    }

    /// The same for a circle, of whose fringe some is left out.
    fn is_in_circle(random: &mut Random, offset: Pos, radius: i32) -> bool {
        let jitter = 10.0 * random.float().clamp(0.2, 0.8) / radius as f32;
        let measure = f64::from(jitter)
            + f64::from(offset.x * offset.x + offset.z * offset.z - radius * radius);
        measure < 0.0 && (measure <= f64::from(-6 - random.below(3)) || random.double() <= 0.9)
    }

    /// Writes ice, or snow near the top of a part that is so high.
    fn fill(&self, level: &mut Level<'_>, random: &mut Random, offset: Pos, height: i32) {
        let at = self.middle + offset;
        let block = level.get(at);
        let is_water = block.is(Block::WATER);
        if !(is_water || block.is_air() || block == block!("snow_block") || block == block!("ice"))
        {
            return;
        }
        let is_bare = self.is_oval && random.double() <= 0.05;
        let is_in_cap = self.is_snowy && !is_water && {
            let extra = random.below((height / if self.is_oval { 3 } else { 2 }).max(1));
            f64::from(height - offset.y) <= f64::from(extra) + f64::from(height) * 0.6
        };
        level.set(at, if is_in_cap && !is_bare { block!("snow_block") } else { self.state });
    }

    fn build_top(&self, level: &mut Level<'_>, random: &mut Random) {
        let height = self.above.height;
        for column in columns(self.reach()) {
            for offset in (0..height).map(|y| column.up(y)) {
                let is_inside = if self.is_oval {
                    // The three highest layers narrow to a ridge.
                    let narrowing = (4 - (height - offset.y)).max(0);
                    self.is_in_oval(random, offset, self.long, self.short - narrowing)
                } else {
                    let radius = self.above.rough(random, offset.y);
                    offset.x < radius && Self::is_in_circle(random, offset, radius)
                };
                if is_inside {
                    self.fill(level, random, offset, height);
                }
            }
        }
    }

    /// Takes away what hangs over air, and what has hardly any neighbours.
    fn smooth(&self, level: &mut Level<'_>) {
        let reach = if self.is_oval { self.long } else { self.above.width / 2 };
        for x in -reach..=reach {
            for z in -reach..=reach {
                for at in (0..=self.above.height).map(|y| self.middle.offset(x, y, z)) {
                    let block = level.get(at);
                    let is_held = |side: &Direction| is_berg(level.get(at.beside(*side)));
                    if (is_berg(block) || block.is(block!("snow"))) && level.is_air(at.below()) {
                        level.set(at, Block::AIR);
                        level.set(at.above(), Block::AIR);
                    } else if is_berg(block)
                        && Direction::COMPASS.into_iter().filter(is_held).count() <= 1
                    {
                        level.set(at, Block::AIR);
                    }
                }
            }
        }
    }

    fn build_keel(&self, level: &mut Level<'_>, random: &mut Random) {
        let height = self.below.height;
        for column in columns(self.reach()) {
            for depth in 1..height {
                let offset = column.up(-depth);
                let radius = self.below.keel(random, depth);
                if offset.x >= radius {
                    continue;
                }
                let is_inside = if self.is_oval {
                    let share = 1.0 - (depth * depth) as f32 / (height * 8) as f32;
                    self.is_in_oval(
                        random,
                        offset,
                        (self.long as f32 * share).ceil() as i32,
                        self.short,
                    )
                } else {
                    Self::is_in_circle(random, offset, radius)
                };
                if is_inside {
                    self.fill(level, random, offset, height);
                }
            }
        }
    }

    /// The offset of the hollow's middle. An oval makes the draws of a round one before its own.
    fn draw_hollow_offset(&self, random: &mut Random) -> Pos {
        let width = self.above.width;
        let signs = [(); 2].map(|()| if random.flag() { -1 } else { 1 });
        let mut distances = [(); 2].map(|()| {
            let near = random.below((width / 2 - 2).max(1));
            if random.flag() {
                width / 2 + 1 - random.below((width - width / 2 - 1).max(1))
            } else {
                near
            }
        });
        if self.is_oval {
            distances = [random.below(self.long - 5); 2];
        }
        Pos::new(signs[0] * distances[0], 0, signs[1] * distances[1])
    }

    fn cut_hollow(&self, level: &mut Level<'_>, random: &mut Random) {
        let hollow = self.draw_hollow_offset(random);
        let heading = Heading::new(if self.is_oval {
            self.angle + FRAC_PI_2
        } else {
            random.double() * 2.0 * PI
        });
        for y in 0..self.above.height - 3 {
            self.cut_layer(level, hollow.up(y), heading, self.above.rough(random, y));
        }
        let mut depth = 1;
        while depth < self.above.height - random.below(5) {
            self.cut_layer(level, hollow.up(-depth), heading, self.above.keel(random, depth));
            depth += 1;
        }
    }

    /// `hollow` is the offset of the hollow's middle in this layer.
    fn cut_layer(&self, level: &mut Level<'_>, hollow: Pos, heading: Heading, radius: i32) {
        let long = radius + 1 + self.long / 3;
        let short = (radius - 3).min(3) + self.short / 2 - 1;
        for column in
            columns(long).filter(|column| heading.measure(*column - hollow, long, short) < 0.0)
        {
            let at = self.middle + column.up(hollow.y);
            if !is_berg(level.get(at)) {
                continue;
            }
            level.set(at, if hollow.y < 0 { Block::WATER } else { Block::AIR });
            if hollow.y >= 0 && level.get(at.above()).is(block!("snow")) {
                level.set(at.above(), Block::AIR);
            }
        }
    }
}

impl Feature for Iceberg {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let berg = Berg::draw(random, self.state, origin.at_y(level.world().sea_level));
        berg.build_top(level, random);
        berg.smooth(level);
        berg.build_keel(level, random);
        if random.double() > if berg.is_oval { 0.1 } else { 0.7 } {
            berg.cut_hollow(level, random);
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::square(REACH, 120)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn icebergs_float_at_sea_level_with_snow_only_above_it() {
        let runs = Bed::new(&[("stone", 90), ("water", 37)]).runs("sample:iceberg", ORIGIN);
        for (at, block) in runs.iter().flat_map(|run| &run.writes) {
            assert!((46..=106).contains(&at.y));
            assert!(
                at.y >= 63 || matches!(block.name(), "packed_ice" | "water"),
                "{block:?} at {at:?}"
            );
        }
        for name in ["packed_ice", "snow_block", "water"] {
            assert!(runs.iter().any(|run| run.count(name) > 20), "{name}");
        }
    }
}
