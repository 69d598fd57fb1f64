//! Surface rules for a whole layer at once.
//!
//! A rule is entered with the set of columns that have got so far, and a condition is a set too: a
//! constant, a comparison of 256 small numbers, or worked out once for the chunk. Deep in the ground
//! a layer so costs a handful of operations.

use chunkboard_voxel::{Block, ColumnBuf};
use pulp::Arch;

use super::ground::{Depths, Ground, NO_WATER};
use super::plane::{Plane, place};
use super::rule_point::{self, secondary_depth};
use super::site::Site;
use super::zoom::{Moves, Zoom};
use crate::bands;
use crate::model::biomes::BiomeId;
use crate::model::noises::NoiseId;
use crate::model::rule::{Condition, Rule};
use crate::noise::LANES;
use crate::tuning::vectorised;

/// What is kept of a condition.
#[derive(Clone, Default)]
struct Known {
    /// Its columns, and the y for which that holds, if not for all.
    plane: Option<(Plane, Option<i32>)>,
    /// What it compares with in each column.
    limits: Option<Box<[i16; 256]>>,
}

pub(super) struct LayerRules<'a> {
    site: &'a Site<'a>,
    arch: Option<Arch>,
    ground: &'a Ground,
    zoom: &'a Zoom,
    known: Vec<Known>,
    noises: Vec<Option<Box<[f64; 256]>>>,
    y: i32,
    /// The last noise that was sampled in three dimensions, at which y and in which columns.
    solid_noise: Option<(NoiseId, i32, Plane, Box<[f64; 256]>)>,
    /// The biomes that this layer may have, and the quart layer that they are of.
    nearby: (Vec<BiomeId>, i32),
    /// Those of a layer's blocks, and its y.
    biomes: ([BiomeId; 256], i32),
    moves: Moves,
    /// What the rules have decided for this layer.
    painted: Vec<(Block, Plane)>,
}

/// A noise at `y` in some columns.
pub(super) fn noise_in(site: &Site<'_>, noise: NoiseId, y: i32, columns: Plane) -> Box<[f64; 256]> {
    let mut all = Box::new([0.0; 256]);
    for half in [Plane([!0, !0, 0, 0]), Plane([0, 0, !0, !0])] {
        let ([mut xs, mut zs, mut out], mut count) = ([[0.0; LANES]; 3], 0);
        for column in (columns & half).columns() {
            let [x, _, z] = site.world(place(column, 0));
            (xs[count], zs[count], count) = (x.into(), z.into(), count + 1);
        }
        site.seeded.noises[noise].fill(
            site.tuning.arch(),
            [&xs, &[y.into(); LANES], &zs],
            count,
            &mut out,
        );
        (columns & half).columns().enumerate().for_each(|(nth, column)| all[column] = out[nth]);
    }
    all
}

impl<'a> LayerRules<'a> {
    pub fn new(site: &'a Site<'a>, ground: &'a Ground, zoom: &'a Zoom) -> Self {
        Self {
            site,
            arch: site.tuning.arch(),
            ground,
            zoom,
            known: vec![Known::default(); site.model.surface.conditions.len()],
            noises: vec![None; site.model.noises.len()],
            y: 0,
            solid_noise: None,
            nearby: (Vec::new(), i32::MIN),
            biomes: ([0; 256], i32::MIN),
            moves: Moves::UNKNOWN,
            painted: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn paint(&mut self, y: i32, columns: Plane, depths: &Depths<'_>, chunk: &mut ColumnBuf) {
        self.y = y;
        self.apply(&self.site.model.surface.rule, columns, depths);
        let mut wet = Plane::NONE;
        for (block, columns) in self.painted.drain(..) {
            chunk.paint(y, columns.rows(), block);
            wet |= columns & Plane::all_if(block.has_fluid());
        }
        wet.columns().for_each(|column| chunk.add_mark(place(column, y)));
    }

    fn give(&mut self, block: Block, columns: Plane) {
        match self.painted.iter_mut().find(|it| it.0 == block) {
            Some(same) => same.1 |= columns,
            None => self.painted.push((block, columns)),
        }
    }

    /// Returns the columns for which the rule has no block.
    fn apply(&mut self, rule: &Rule, mut columns: Plane, depths: &Depths<'_>) -> Plane {
        match rule {
            Rule::Block(block) => self.give(*block, columns),
            Rule::Bands(noise) => {
                for column in columns.columns() {
                    let (noise, mut one) = (self.flat_noise(*noise)[column], Plane::NONE);
                    one.insert(column);
                    self.give(bands::at(&self.site.seeded.bands, self.y, noise), one);
                }
            }
            Rule::Sequence(rules) => {
                for rule in rules {
                    columns = self.apply(rule, columns, depths);
                    if columns == Plane::NONE {
                        break;
                    }
                }
                return columns;
            }
            Rule::If { condition, is_inverted, then } => {
                let holds = match self.known[*condition].plane {
                    Some((plane, y)) if y.is_none_or(|it| it == self.y) => plane,
                    _ => vectorised!(self.arch, self.test(*condition, columns, depths)),
                };
                let taken = columns & if *is_inverted { !holds } else { holds };
                return if taken == Plane::NONE {
                    columns
                } else {
                    columns & !taken | self.apply(then, taken, depths)
                };
            }
        }
        Plane::NONE
    }

    fn flat_noise(&mut self, noise: NoiseId) -> &[f64; 256] {
        self.noises[noise].get_or_insert_with(|| noise_in(self.site, noise, 0, Plane::ALL))
    }

    #[inline(never)]
    fn biomes(&mut self) -> &[BiomeId; 256] {
        if std::mem::replace(&mut self.biomes.1, self.y) != self.y {
            vectorised!(self.arch, self.zoom.layer(self.y, &mut self.moves, &mut self.biomes.0));
        }
        &self.biomes.0
    }

    fn nearby(&mut self) -> &[BiomeId] {
        let (nearby, layer) = &mut self.nearby;
        if std::mem::replace(layer, (self.y - 2) >> 2) != *layer {
            nearby.clear();
            for biome in self.zoom.layers_at(self.y).into_iter().flatten() {
                if nearby.last() != Some(biome) && !nearby.contains(biome) {
                    nearby.push(*biome);
                }
            }
        }
        nearby
    }

    /// No y and no depth of stone comes near the ends of their range, so clamping changes no comparison.
    #[inline(always)]
    fn limits(&mut self, id: usize, limit: impl Fn(usize) -> i32) -> &[i16; 256] {
        self.known[id].limits.get_or_insert_with(|| {
            Box::new(std::array::from_fn(|it| limit(it).clamp(-16_000, 16_000) as i16))
        })
    }

    /// Right for `columns`, at least.
    #[inline(always)]
    fn test(&mut self, id: usize, columns: Plane, depths: &Depths<'_>) -> Plane {
        let (site, ground, y) = (self.site, self.ground, self.y);
        let in_this_layer = |plane| (plane, Some(y));
        let known = match site.model.surface.conditions[id] {
            Condition::Biome(ref wanted) => {
                let is_wanted = |it: &BiomeId| wanted[usize::from(*it)];
                let nearby = self.nearby();
                let mut plane = Plane::all_if(nearby.iter().all(is_wanted));
                for nth in 0..if plane == Plane::NONE { nearby.len() } else { 0 } {
                    if let Some(&biome) = self.nearby.0.get(nth).filter(|it| is_wanted(it)) {
                        let biomes = self.biomes();
                        plane |= Plane::of(|it| biomes[it] == biome);
                    }
                }
                in_this_layer(plane)
            }
            Condition::Cold => {
                let biomes = self.biomes();
                return columns.filter(|it| rule_point::is_cold(site, biomes[it], place(it, y)));
            }
            Condition::Gradient { ys, .. } if y <= ys[0] || y >= ys[1] => {
                return Plane::all_if(y <= ys[0]);
            }
            Condition::Gradient { random, ys } => {
                return columns
                    .filter(|it| rule_point::in_gradient(site, random, ys, place(it, y)));
            }
            Condition::Noise { noise, range: [least, most], is_3d: true } => {
                let kept = self
                    .solid_noise
                    .take()
                    .filter(|it| (it.0, it.1, it.2 | columns) == (noise, y, it.2));
                let (.., values) = self.solid_noise.insert(
                    kept.unwrap_or_else(|| (noise, y, columns, noise_in(site, noise, y, columns))),
                );
                return Plane::of(|it| (least..=most).contains(&values[it]));
            }
            Condition::Noise { noise, range: [least, most], .. } => {
                let values = self.flat_noise(noise);
                (Plane::of(|it| (least..=most).contains(&values[it])), None)
            }
            Condition::Hole => (Plane::of(|it| ground.depths[it] <= 0), None),
            Condition::Steep => (ground.steep, None),
            Condition::NearSurface if y < ground.lowest_near_surface => return Plane::NONE,
            Condition::NearSurface => {
                let limits = self.limits(id, |it| ground.near_surface[it]);
                in_this_layer(Plane::of(|it| y as i16 >= limits[it]))
            }
            Condition::Above { is_water, offset, times_depth, adds_stone } => {
                let limits = self.limits(id, |it| offset + times_depth * ground.depths[it]);
                let (stone, water) = (i16::from(adds_stone), i16::from(is_water));
                in_this_layer(Plane::of(|it| {
                    let is_dry = is_water & (depths.water[it] == NO_WATER);
                    let from = depths.water[it].wrapping_mul(water).wrapping_add(limits[it]);
                    is_dry | ((y as i16).wrapping_add(depths.above[it].wrapping_mul(stone)) >= from)
                }))
            }
            Condition::StoneDepth { is_ceiling, offset, adds_depth, secondary } => {
                let unknown = secondary.filter(|_| self.known[id].limits.is_none());
                let more = unknown.map(|(noise, range)| {
                    self.flat_noise(noise).map(|it| secondary_depth(it, range))
                });
                let limit = |it: usize| {
                    1 + offset
                        + i32::from(adds_depth) * ground.depths[it]
                        + more.as_ref().map_or(0, |all| all[it])
                };
                let (limits, stone) =
                    (self.limits(id, limit), if is_ceiling { depths.below } else { depths.above });
                in_this_layer(Plane::of(|it| stone[it] <= limits[it]))
            }
        };
        self.known[id].plane = Some(known);
        known.0
    }
}
