//! A hollow ball of three layers, mostly with a crack, and buds on its inner wall. It draws how many
//! points shape it, the crack's size, whether there is one, each point, the crack's side, then block by
//! block what the layers draw, and last each bud.

mod field;

use std::ops::RangeInclusive;

use self::field::{Field, Point, depth};
use crate::prelude::*;

/// How far from the origin the cube that is visited may end.
const MAX_OFFSET: i32 = 64;
const LAYERS: [(&str, f64); 4] =
    [("filling", 1.7), ("inner_layer", 2.2), ("middle_layer", 3.2), ("outer_layer", 4.2)];

struct Geode {
    materials: Materials,
    /// How far each layer reaches, from the filling outwards.
    layers: [f64; 4],
    crack_chance: f64,
    crack_size: f64,
    crack_offset: i32,
    bud_chance: f64,
    alternate_chance: f64,
    buds_need_alternate: bool,
    wall_distance: Ints,
    point_count: Ints,
    point_offset: Ints,
    /// Of the cube, from the origin along each axis.
    ends: [i32; 2],
    noise_multiplier: f64,
    most_invalid: i32,
}

struct Materials {
    filling: Provider,
    inner: Provider,
    alternate: Provider,
    middle: Provider,
    outer: Provider,
    buds: Vec<Block>,
    protected: Blocks,
    invalid: Blocks,
}

/// What is drawn before any block is written.
struct Plan {
    points: Vec<Point>,
    /// The depth at which each layer starts, from the filling outwards.
    starts: [f64; 4],
    crack: Option<[Point; 3]>,
    crack_start: f64,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    let share = |at: At<'_>| at.number_in(0.0..=1.0);
    let ints = |key, usual, range: RangeInclusive<i32>| {
        at.or(key, Ints::Uniform(usual), |at| Ints::read_in(at, range))
    };
    let mut layers = [0.0; 4];
    for (layer, (key, usual)) in layers.iter_mut().zip(LAYERS) {
        *layer = at.get("layers")?.or(key, usual, |at| at.number_in(0.01..=50.0))?;
    }
    let crack = at.get("crack")?;
    let mut ends = [at.or("min_gen_offset", -16, end)?, at.or("max_gen_offset", 16, end)?];
    ends.sort_unstable();
    Ok(Box::new(Geode {
        materials: Materials::read(reader, at.get("blocks")?)?,
        layers,
        crack_chance: crack.or("generate_crack_chance", 1.0, share)?,
        crack_size: crack.or("base_crack_size", 2.0, |at| at.number_in(0.0..=5.0))?,
        crack_offset: crack.or("crack_point_offset", 2, |at| at.int_in(0..=10))?,
        bud_chance: at.or("use_potential_placements_chance", 0.35, share)?,
        alternate_chance: at.or("use_alternate_layer0_chance", 0.0, share)?,
        buds_need_alternate: at.or("placements_require_layer0_alternate", true, At::flag)?,
        wall_distance: ints("outer_wall_distance", [4, 5], 1..=20)?,
        point_count: ints("distribution_points", [3, 4], 1..=20)?,
        point_offset: ints("point_offset", [1, 2], 0..=10)?,
        ends,
        noise_multiplier: at.or("noise_multiplier", 0.05, share)?,
        most_invalid: at.get("invalid_blocks_threshold")?.int()?,
    }))
}

fn end(at: At<'_>) -> Result<i32> {
    Some(at.int()?).filter(|end| (-MAX_OFFSET..=MAX_OFFSET).contains(end)).ok_or_else(|| {
        at.unsupported(format_args!("it is over the limit of {MAX_OFFSET} blocks from the origin"))
    })
}

impl Materials {
    fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let list = at.get("inner_placements")?;
        let buds: Vec<_> = list.list()?.map(|bud| reader.state(bud)).collect::<Result<_>>()?;
        if buds.is_empty() {
            return Err(list.expected("at least one state"));
        }
        Ok(Self {
            filling: Provider::read(reader, at.get("filling_provider")?)?,
            inner: Provider::read(reader, at.get("inner_layer_provider")?)?,
            alternate: Provider::read(reader, at.get("alternate_inner_layer_provider")?)?,
            middle: Provider::read(reader, at.get("middle_layer_provider")?)?,
            outer: Provider::read(reader, at.get("outer_layer_provider")?)?,
            buds,
            protected: reader.blocks(at.get("cannot_replace")?)?,
            invalid: reader.blocks(at.get("invalid_blocks")?)?,
        })
    }

    fn put(&self, level: &mut Level<'_>, at: Pos, block: Block) {
        if !self.protected.contains(level.get(at)) {
            level.set(at, block);
        }
    }

    fn lay(&self, level: &mut Level<'_>, random: &mut Random, at: Pos, layer: &Provider) {
        let block = layer.state(level, random, at);
        self.put(level, at, block);
    }

    fn crack(&self, level: &mut Level<'_>, at: Pos) {
        self.put(level, at, Block::AIR);
        for beside in Direction::ALL.map(|side| at.beside(side)) {
            level.tick_fluid(beside, level.get(beside));
        }
    }

    fn grow_bud(&self, level: &mut Level<'_>, random: &mut Random, site: Pos) {
        let bud = random.pick(&self.buds);
        for side in Direction::ALL {
            let old = level.get(site.beside(side));
            let is_full = old.fluid().is_some_and(|fluid| fluid.amount == 8);
            if old.is_air() || old.is(Block::WATER) && is_full {
                // A block that can face only sideways keeps its facing.
                let turns = [Direction::Up, Direction::Down]
                    .iter()
                    .any(|&way| bud.having("facing", way) != bud);
                let bud = if turns { bud.having("facing", side) } else { bud };
                self.put(
                    level,
                    site.beside(side),
                    bud.having("waterlogged", old.has_water_source()),
                );
                return;
            }
        }
    }
}

impl Geode {
    /// None if too many of its points are in the open.
    fn plan(&self, level: &Level<'_>, random: &mut Random, origin: Pos) -> Option<Plan> {
        let count = self.point_count.draw(random);
        let growth = f64::from(count) / f64::from(self.wall_distance.most());
        let crack_size =
            self.crack_size + random.double() / 2.0 + if count > 3 { growth } else { 0.0 };
        let is_cracked = f64::from(random.float()) < self.crack_chance;
        let mut points = Vec::new();
        let mut invalid = 0;
        for _ in 0..count {
            let at = origin + [(); 3].map(|()| self.wall_distance.draw(random)).into();
            if level.is_air(at) || self.materials.invalid.contains(level.get(at)) {
                invalid += 1;
                if invalid > self.most_invalid {
                    return None;
                }
            }
            points.push(Point { at, offset: self.point_offset.draw(random) });
        }
        let crack = is_cracked.then(|| {
            let far = 2 * count + 1;
            let [x, z] = random.pick(&[[far, 0], [0, far], [far, far], [0, 0]]);
            [7, 5, 1].map(|y| Point { at: origin.offset(x, y, z), offset: self.crack_offset })
        });
        let [filling, inner, middle, outer] = self.layers;
        let sizes = [filling, inner + growth, middle + growth, outer + growth];
        let start = |size: f64| 1.0 / size.sqrt();
        Some(Plan { points, starts: sizes.map(start), crack, crack_start: start(crack_size) })
    }

    /// Whether a bud is to grow from the block.
    fn lay_inner(&self, level: &mut Level<'_>, random: &mut Random, at: Pos) -> bool {
        let materials = &self.materials;
        let is_alternate = f64::from(random.float()) < self.alternate_chance;
        let layer = if is_alternate { &materials.alternate } else { &materials.inner };
        materials.lay(level, random, at, layer);
        (is_alternate || !self.buds_need_alternate) && f64::from(random.float()) < self.bud_chance
    }

    fn width(&self) -> i32 {
        self.ends[1] - self.ends[0] + 1
    }
}

impl Feature for Geode {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let Some(plan) = self.plan(level, random, origin) else { return false };
        let materials = &self.materials;
        let [filling, inner, middle, outer] = plan.starts;
        let field = Field::new(level.seed(), self.noise_multiplier);
        let low = origin + [self.ends[0]; 3].into();
        let mut sites = Vec::new();
        field.for_each_candidate(&plan.points, low, self.width(), outer, |at| {
            let noise = field.noise(at);
            let deep = depth(&plan.points, at, noise);
            if deep < outer {
                return;
            }
            if deep >= filling {
                materials.lay(level, random, at, &materials.filling);
            } else if plan.crack.is_some_and(|crack| depth(&crack, at, noise) >= plan.crack_start) {
                materials.crack(level, at);
            } else if deep >= inner {
                sites.extend(self.lay_inner(level, random, at).then_some(at));
            } else if deep >= middle {
                materials.lay(level, random, at, &materials.middle);
            } else {
                materials.lay(level, random, at, &materials.outer);
            }
        });
        for site in sites {
            materials.grow_bud(level, random, site);
        }
        true
    }

    fn footprint(&self) -> Footprint {
        let Materials { filling, inner, alternate, middle, outer, .. } = &self.materials;
        let reach = [filling, inner, alternate, middle, outer].map(Provider::reach);
        let end = self.ends[1].max(-self.ends[0]);
        let reads = (end + reach.into_iter().fold(0, i32::max)).max(self.wall_distance.most());
        Footprint::new(end + 1, reads, (self.width() as u64).pow(3))
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_geode_has_its_layers_and_buds_that_stand_on_the_alternate_block() {
        let runs = Bed::new(&[("stone", 100)]).runs("sample:geode", ORIGIN);
        assert!(runs.iter().any(|run| run.count("amethyst_cluster") > 0));
        for run in runs {
            assert!(
                ["air", "quartz_block", "calcite", "tuff"].iter().all(|name| run.count(name) > 0)
            );
            for (at, bud) in
                run.writes.iter().filter(|(_, block)| block.is(block!("amethyst_cluster")))
            {
                let facing: Direction = bud.value("facing").unwrap();
                assert_eq!(run.writes[&at.beside(facing.opposite())].name(), "budding_amethyst");
            }
        }
    }
}
