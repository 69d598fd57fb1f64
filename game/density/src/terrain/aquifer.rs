//! What fills a block that is not solid.
//!
//! Space is cut into cells of 16×12×16 blocks, each with a source somewhere in it and a level of water
//! or lava. A block takes after the nearest source, and a wall of stone grows between two that differ.

use bytemuck::{Pod, Zeroable};
use chunkboard_voxel::Block;

use super::site::{Levels, Site};
use crate::compile::machine::Machine;
use crate::interpreter::Context;
use crate::math::{remap, remap_clamped};
use crate::model::{Model, Route};
use crate::tuning::Optimisation;

const CELL_HEIGHT: i32 = 12;
const LAVA_LEVEL: i32 = -54;
/// The level of a source that is dry.
const DRY: i32 = -32_512;
/// Fluid may flow between two sources whose squared distances from it differ by no more than this.
const CLOSE: i32 = 44;
/// How many chunks away the ground is looked at, at most.
pub(crate) const REACH: u8 = 4;
/// The chunks around a source in which it looks for a sea, in the game's order.
const LOOKS: [[i32; 2]; 13] = [
    [0, 0],
    [-2, -1],
    [-1, -1],
    [0, -1],
    [1, -1],
    [-3, 0],
    [-2, 0],
    [-1, 0],
    [1, 0],
    [-2, 1],
    [-1, 1],
    [0, 1],
    [1, 1],
];

#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Fluid {
    level: i32,
    block: Block,
    unused: u16,
}

impl Fluid {
    #[inline(always)]
    fn at(self, y: i32) -> Block {
        if y < self.level { self.block } else { Block::AIR }
    }
}

/// A chunk's list has nine of these for each layer of cells, z slowest, and one more whose y is the
/// highest at which they count.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Source {
    /// x and z are from the chunk's first block.
    at: [i32; 3],
    fluid: Fluid,
}

#[inline(always)]
fn quarter_of(x: i32, z: i32) -> usize {
    2 * usize::from(z >= 5) + usize::from(x >= 5)
}

fn cell_of(y: i32) -> i32 {
    (y + 1).div_euclid(CELL_HEIGHT)
}

impl Model {
    /// What there is without aquifers.
    #[inline(always)]
    fn sea(&self, y: i32) -> Fluid {
        let (level, block) = if y < LAVA_LEVEL.min(self.sea_level) {
            (LAVA_LEVEL, Block::LAVA)
        } else {
            (self.sea_level, self.fluid)
        };
        Fluid { level, block, unused: 0 }
    }

    pub fn most_sources(&self) -> usize {
        9 * (self.span.blocks / CELL_HEIGHT + 4) as usize + 1
    }
}

/// The offsets of the chunks whose levels [`sources`] asks for.
pub fn looked_at() -> impl Iterator<Item = [i32; 2]> {
    (-2..=2).flat_map(|z| (-4..=2).map(move |x| [x, z]))
}

/// Those that the blocks from `lowest` up need. `levels` gives those of the chunk at an offset.
pub fn sources(
    site: &Site<'_>,
    machine: &mut Machine,
    lowest: i32,
    levels: impl Fn([i32; 2]) -> Levels,
) -> Vec<Source> {
    let around: [[Levels; 7]; 5] =
        std::array::from_fn(|z| std::array::from_fn(|x| levels([x as i32 - 4, z as i32 - 2])));
    let ground = |x: i32, z: i32| {
        around[((z >> 4) + 2) as usize][((x >> 4) + 4) as usize][(z & 12 | x >> 2 & 3) as usize]
    };
    let highest =
        (-4..=6).flat_map(|x| (-4..=6).map(move |z| ground(4 * x, 4 * z))).fold(i32::MIN, i32::max);
    let (span, ceiling) =
        (site.model.span, ((highest + 20).div_euclid(CELL_HEIGHT) + 1) * CELL_HEIGHT + 10);
    let (mut sources, mut inland) = (Vec::with_capacity(site.model.most_sources()), Vec::new());
    for y in cell_of(lowest) - 1..=cell_of(ceiling.min(span.top())) + 1 {
        for (x, z) in (0..9).map(|at| (at % 3 - 1, at / 3 - 1)) {
            let mut random =
                site.seeded.aquifers.at([site.origin[0] / 16 + x, y, site.origin[1] / 16 + z]);
            let at = [
                16 * x + random.below(10),
                CELL_HEIGHT * y + random.below(9),
                16 * z + random.below(10),
            ];
            let grounds = LOOKS.map(|[dx, dz]| ground(at[0] + 16 * dx, at[2] + 16 * dz));
            let fluid = open_to_the_sea(site, at[1], &grounds).unwrap_or_else(|| {
                inland.push(Inland {
                    source: sources.len(),
                    at: site.world(at),
                    grounds,
                    is_full: false,
                });
                Fluid { level: DRY, ..site.model.sea(at[1]) }
            });
            sources.push(Source { at, fluid });
        }
    }
    flood(site, machine, inland, &mut sources);
    sources.push(Source { at: [0, ceiling, 0], fluid: Fluid::zeroed() });
    sources
}

fn is_under_the_sea(site: &Site<'_>, ground: i32) -> bool {
    !site.model.sea(ground + 8).at(ground + 8).is_air()
}

fn open_to_the_sea(site: &Site<'_>, y: i32, grounds: &[i32; 13]) -> Option<Fluid> {
    if y - CELL_HEIGHT > grounds[0] + 8 {
        return Some(site.model.sea(y));
    }
    let shore = grounds.iter().find(|&&it| y + CELL_HEIGHT > it + 8 && is_under_the_sea(site, it));
    shore.map(|it| site.model.sea(it + 8))
}

/// Each question is put for all sources together, and only for those that the last left open.
fn flood(site: &Site<'_>, machine: &mut Machine, mut wet: Vec<Inland>, sources: &mut [Source]) {
    let mut ask = |route, all: &[Inland], cell: [i32; 3]| {
        let points: Vec<_> =
            all.iter().map(|it| [0, 1, 2].map(|axis| it.at[axis].div_euclid(cell[axis]))).collect();
        site.at_points(machine, route, &points).into_iter()
    };
    let mut answers = ask(Route::Floodedness, &wet, [1; 3]);
    wet.retain_mut(|it| {
        let (noise, depth) =
            (answers.next().unwrap_or(0.0).clamp(-1.0, 1.0), it.lowest() + 8 - it.at[1]);
        let nearness = if is_under_the_sea(site, it.grounds[0]) {
            remap_clamped(depth.into(), [0.0, 64.0], [1.0, 0.0])
        } else {
            0.0
        };
        it.is_full = noise > remap(nearness, [1.0, 0.0], [-0.3, 0.8]);
        it.is_full || noise > remap(nearness, [1.0, 0.0], [-0.8, 0.4])
    });
    // The deep dark stays dry.
    let mut answers = ask(Route::Erosion, &wet, [1; 3]);
    let rugged: Vec<_> =
        wet.extract_if(.., |_| answers.next() < Some((-0.225f32).into())).collect();
    let depths = ask(Route::Depth, &rugged, [1; 3]);
    wet.extend(
        rugged
            .into_iter()
            .zip(depths)
            .filter(|it| it.1 <= 0.9f32.into() || it.1.is_nan())
            .map(|it| it.0),
    );

    for (it, spread) in wet.iter().zip(ask(Route::Spread, &wet, [16, 40, 16])) {
        let own = (it.at[1].div_euclid(40) * 40 + 20)
            .saturating_add(((spread * 10.0 / 3.0).floor() as i32).clamp(-1 << 24, 1 << 24) * 3);
        sources[it.source].fluid.level =
            if it.is_full { site.model.sea(it.at[1]).level } else { own.min(it.lowest()) };
    }
    wet.retain(|it| sources[it.source].fluid.level <= -10);
    for (it, _) in
        wet.iter().zip(ask(Route::Lava, &wet, [64, 40, 64])).filter(|it| it.1.abs() > 0.3)
    {
        sources[it.source].fluid.block = Block::LAVA;
    }
}

/// A source whose level is its own.
struct Inland {
    source: usize,
    at: [i32; 3],
    grounds: [i32; 13],
    is_full: bool,
}

impl Inland {
    fn lowest(&self) -> i32 {
        self.grounds.into_iter().fold(i32::MAX, i32::min)
    }
}

/// The twelve sources that the blocks of one region choose among, in the game's order.
struct Region {
    at: [[i16; 16]; 3],
    fluids: [Fluid; 12],
    /// No wall reaches below the first y, under which all is fluid, or the second, from which all is air.
    calm: [i32; 2],
    /// Whether all are the same.
    is_uniform: bool,
}

/// What a block becomes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    Open(Block),
    Wall,
    /// A wall, or not, by the barrier noise.
    Undecided,
}

pub(crate) struct Aquifers<'a> {
    model: &'a Model,
    ceiling: i32,
    /// By layer, then by whether z and x are 5 or more.
    regions: Vec<[Region; 4]>,
    /// The layer of cells that the first of those is for.
    first_cell: i32,
    /// The most that the barrier noise can be; NaN if that is not known.
    strongest: f64,
    takes_shortcuts: bool,
    /// The dimension's fluid; lava if that is no fluid.
    wet: Block,
}

impl<'a> Aquifers<'a> {
    pub fn new(site: &Site<'a>, sources: &[Source]) -> Self {
        let ceiling = sources.last().map_or(i32::MIN, |it| it.at[1]);
        let regions = sources
            .as_chunks::<9>()
            .0
            .windows(3)
            .map(|layers| [0, 1, 3, 4].map(|first| Region::new(layers, first)));
        let takes_shortcuts =
            site.tuning.has(Optimisation::CalmAquifers) && site.tuning.has(Optimisation::Compiling);
        let points = &site.programs.points;
        let strongest = if takes_shortcuts {
            points.graph.nodes[points.root(Route::Barrier, Context::Near)].range[1]
        } else {
            f64::NAN
        };
        let wet = Some(site.model.fluid).filter(|it| it.has_fluid()).unwrap_or(Block::LAVA);
        Self {
            model: site.model,
            ceiling,
            regions: regions.collect(),
            first_cell: sources.first().map_or(0, |it| it.at[1].div_euclid(CELL_HEIGHT) + 1),
            strongest,
            takes_shortcuts,
            wet,
        }
    }

    #[inline(always)]
    fn region(&self, y: i32, quarter: usize) -> &Region {
        &self.regions[(cell_of(y) - self.first_cell) as usize][quarter]
    }

    /// What every open block at `y` is, if aquifers have no say there.
    #[inline(always)]
    pub fn sea_at(&self, y: i32) -> Option<Block> {
        Some(self.model.sea(y).at(y)).filter(|&it| y > self.ceiling || it == Block::LAVA)
    }

    /// What every open block at `y` is in a quarter of the chunk, if all are alike.
    #[inline(always)]
    pub fn calm_at(&self, y: i32, quarter: usize) -> Option<Block> {
        let region = self.region(y, quarter);
        let is_calm = self.takes_shortcuts && !(region.calm[0]..region.calm[1]).contains(&y);
        is_calm.then(|| region.fluids[0].at(y))
    }

    /// Whether what an open block becomes may depend on its density.
    pub fn is_stirred(&self, [x, y, z]: [i32; 3]) -> bool {
        self.sea_at(y).or_else(|| self.calm_at(y, quarter_of(x, z))).is_none()
    }

    /// For a block whose density is not positive. Given the `barrier` noise there, it is never undecided.
    #[inline(always)]
    pub fn decide(&self, [x, y, z]: [i32; 3], density: f64, barrier: Option<f64>) -> Verdict {
        let quarter = quarter_of(x, z);
        if let Some(block) = self.sea_at(y).or_else(|| self.calm_at(y, quarter)) {
            return Verdict::Open(block);
        }
        let [(d1, first), (d2, second), (d3, third)] = self.region(y, quarter).nearest([x, y, z]);
        let block = first.at(y);
        if d2 - d1 >= 25 || block == Block::WATER && self.is_over_lava(y) {
            return Verdict::Open(block);
        }
        let likeness = |near: i32, far: i32| 1.0 - f64::from(far - near) / 25.0;
        let (both, mut verdict) = (likeness(d1, d2), Verdict::Open(block));
        for (weight, a, b) in [
            (1.0, first, second),
            (likeness(d1, d3), first, third),
            (likeness(d2, d3), second, third),
        ] {
            let Some((slope, is_noisy)) = steepness(a, b, y).filter(|_| weight > 0.0) else {
                continue;
            };
            let with = |noise: f64| density + both * weight * (2.0 * (noise + slope));
            let noise = if is_noisy { barrier } else { Some(0.0) };
            match noise {
                Some(noise) if with(noise) > 0.0 => return Verdict::Wall,
                None if with(self.strongest) > 0.0 || self.strongest.is_nan() => {
                    verdict = Verdict::Undecided
                }
                _ => {}
            }
        }
        verdict
    }

    #[inline(always)]
    fn is_over_lava(&self, y: i32) -> bool {
        self.model.sea(y - 1).at(y - 1) == Block::LAVA
    }

    /// Whether it is one of the fluids that they place.
    #[inline(always)]
    pub fn is_fluid(&self, block: Block) -> bool {
        (block != self.model.stone) & ((block == Block::LAVA) | (block == self.wet))
    }

    /// False if no fluid at `y` in a quarter of the chunk [is restless](Self::is_restless).
    #[inline(always)]
    pub fn may_be_restless(&self, y: i32, quarter: usize) -> bool {
        self.sea_at(y).is_none() && {
            let region = self.region(y, quarter);
            !self.takes_shortcuts
                || y < region.calm[1] && !region.is_uniform
                || self.is_over_lava(y)
        }
    }

    /// Whether fluid in a block that is open would flow, as the game guesses it.
    #[inline(always)]
    pub fn is_restless(&self, [x, y, z]: [i32; 3]) -> bool {
        if self.sea_at(y).is_some() {
            return false;
        }
        let [first, second, third, fourth] = self.region(y, quarter_of(x, z)).nearest([x, y, z]);
        let meet =
            |near: (i32, Fluid), far: (i32, Fluid)| far.0 - near.0 <= CLOSE && near.1 != far.1;
        meet(first, second)
            || second.0 - first.0 < 25
                && (first.1.at(y) == Block::WATER && self.is_over_lava(y)
                    || meet(second, third)
                    || meet(first, third)
                    || meet(first, fourth))
    }
}

/// Half of the pressure for a wall between two fluids, and whether the barrier noise adds to it.
#[inline(always)]
fn steepness(a: Fluid, b: Fluid, y: i32) -> Option<(f64, bool)> {
    if matches!((a.at(y), b.at(y)), (Block::LAVA, Block::WATER) | (Block::WATER, Block::LAVA)) {
        return Some((1.0, false));
    }
    if a.level == b.level {
        return None;
    }
    let above = f64::from(y) + 0.5 - 0.5 * f64::from(a.level + b.level);
    let inside = f64::from((a.level - b.level).abs()) / 2.0 - above.abs();
    let (inside, within, beyond) =
        if above > 0.0 { (inside, 1.5, 2.5) } else { (3.0 + inside, 3.0, 10.0) };
    let slope = inside / if inside > 0.0 { within } else { beyond };
    Some((slope, (-2.0..=2.0).contains(&slope)))
}

impl Region {
    fn new(layers: &[[Source; 9]], first: usize) -> Self {
        let sources: [Source; 12] =
            std::array::from_fn(|nth| layers[nth / 2 % 3][first + nth / 6 + nth % 2 * 3]);
        let fluids = sources.map(|it| it.fluid);
        let (lowest, highest) = fluids
            .iter()
            .fold((i32::MAX, i32::MIN), |all, it| (all.0.min(it.level), all.1.max(it.level)));
        let (under, over) = if lowest == highest { (0, 0) } else { (23, 5) };
        let is_one_fluid = fluids.iter().all(|it| it.block == fluids[0].block);
        Self {
            at: [0, 1, 2].map(|axis| {
                std::array::from_fn(|nth| sources.get(nth).map_or(0, |it| it.at[axis] as i16))
            }),
            fluids,
            calm: [if is_one_fluid { lowest - under } else { i32::MIN }, highest + over],
            is_uniform: is_one_fluid && lowest == highest,
        }
    }

    /// The nearest, with the squares of their distances. Of equals, the later comes first.
    #[inline(always)]
    fn nearest<const N: usize>(&self, at: [i32; 3]) -> [(i32, Fluid); N] {
        const RANKS: [u16; 16] = [11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, !0, !0, !0, !0];
        let mut keys = [0u16; 16];
        for (nth, key) in keys.iter_mut().enumerate() {
            let away = |axis: usize| self.at[axis][nth].wrapping_sub(at[axis] as i16);
            let square = |axis| away(axis).wrapping_mul(away(axis)) as u16;
            *key = square(0).wrapping_add(square(1)).wrapping_add(square(2)) << 4 | RANKS[nth];
        }
        let (mut found, mut from) = ([(0, self.fluids[0]); N], 0u16);
        for found in &mut found {
            let key =
                keys.iter().fold(u16::MAX, |least, it| least.min(it.wrapping_sub(from))) + from;
            (*found, from) =
                (((key >> 4).into(), self.fluids[11 - usize::from(key & 15)]), key + 1);
        }
        found
    }
}
