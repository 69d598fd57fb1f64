//! Surface rules for one block, computed plainly.

use chunkboard_voxel::{Block, ColumnBuf};

use super::site::Site;
use crate::bands;
use crate::math::{lerp, remap};
use crate::model::biomes::BiomeId;
use crate::model::noises::NoiseId;
use crate::model::rule::{Condition, Rule};

/// What rules may ask about a block.
pub(super) struct Spot<'a> {
    /// With x and z within the chunk.
    pub at: [i32; 3],
    /// The rough level of the ground at the chunk's corners, z slowest.
    pub corners: [i32; 4],
    /// How deep the surface is in its column.
    pub depth: i32,
    /// The solid blocks up to the next air and down to the next air or fluid, itself included.
    pub stone: [i32; 2],
    /// The y just above the fluid over it.
    pub water: Option<i32>,
    pub is_steep: bool,
    pub biome: &'a dyn Fn([i32; 3]) -> BiomeId,
}

/// The lowest y that is near the surface, in a column of this depth.
#[inline(always)]
pub(super) fn near_surface(corners: [i32; 4], [x, _, z]: [i32; 3], depth: i32) -> i32 {
    let ([a, b, c, d], x) = (corners.map(f64::from), f64::from(x) / 16.0);
    lerp(f64::from(z) / 16.0, lerp(x, a, b), lerp(x, c, d)).floor() as i32 + depth - 8
}

/// Whether the ground rises by 4 to the south or the west, within the chunk.
#[inline(always)]
pub(super) fn is_steep([x, _, z]: [i32; 3], height: impl Fn(i32, i32) -> i32) -> bool {
    height(x, (z + 1).min(15)) >= height(x, (z - 1).max(0)) + 4
        || height((x - 1).max(0), z) >= height((x + 1).min(15), z) + 4
}

/// What a condition on stone depth adds for the secondary noise.
#[inline(always)]
pub(super) fn secondary_depth(noise: f64, range: i32) -> i32 {
    (remap(noise, [-1.0, 1.0], [0.0, range.into()]) as i32).clamp(-1 << 20, 1 << 20)
}

fn flat_noise(site: &Site<'_>, noise: NoiseId, [x, _, z]: [i32; 3]) -> f64 {
    site.seeded.noises[noise].at(site.world([x, 0, z]).map(f64::from))
}

/// The depth of the surface, from its noise there.
#[inline(always)]
pub(super) fn depth_from(site: &Site<'_>, noise: f64, [x, _, z]: [i32; 3]) -> i32 {
    let depth = noise * 2.75 + 3.0 + site.seeded.root.at(site.world([x, 0, z])).double() * 0.25;
    (depth as i32).clamp(-1 << 20, 1 << 20)
}

pub(super) fn depth_at(site: &Site<'_>, at: [i32; 3]) -> i32 {
    site.model.surface.depth.map_or(0, |noise| depth_from(site, flat_noise(site, noise, at), at))
}

#[inline(always)]
pub(super) fn in_gradient(site: &Site<'_>, random: usize, ys: [i32; 2], at: [i32; 3]) -> bool {
    let chance = || remap(at[1].into(), ys.map(f64::from), [1.0, 0.0]);
    at[1] <= ys[0]
        || at[1] < ys[1]
            && f64::from(site.seeded.gradients[random].at(site.world(at)).float()) < chance()
}

pub(super) fn is_cold(site: &Site<'_>, biome: BiomeId, at: [i32; 3]) -> bool {
    site.model.biomes[usize::from(biome)].temperature_at(site.world(at), site.model.sea_level)
        < 0.15
}

/// Places what the dimension's rule says. A fluid gets a mark.
pub(super) fn paint(site: &Site<'_>, spot: &Spot<'_>, chunk: &mut ColumnBuf) {
    if let Some(block) = apply(site, &site.model.surface.rule, spot) {
        chunk.set(spot.at, block);
        if block.has_fluid() {
            chunk.add_mark(spot.at);
        }
    }
}

pub(super) fn apply(site: &Site<'_>, rule: &Rule, spot: &Spot<'_>) -> Option<Block> {
    match rule {
        Rule::Block(block) => Some(*block),
        Rule::Bands(noise) => {
            Some(bands::at(&site.seeded.bands, spot.at[1], flat_noise(site, *noise, spot.at)))
        }
        Rule::Sequence(rules) => rules.iter().find_map(|it| apply(site, it, spot)),
        Rule::If { condition, is_inverted, then } => {
            let holds = holds(site, &site.model.surface.conditions[*condition], spot);
            (holds != *is_inverted).then(|| apply(site, then, spot))?
        }
    }
}

fn holds(site: &Site<'_>, condition: &Condition, spot: &Spot<'_>) -> bool {
    let Spot { at, depth, stone, .. } = *spot;
    match *condition {
        Condition::Biome(ref wanted) => wanted[usize::from((spot.biome)(at))],
        Condition::Noise { noise, range: [least, most], is_3d } => {
            let at = site.world([at[0], if is_3d { at[1] } else { 0 }, at[2]]);
            (least..=most).contains(&site.seeded.noises[noise].at(at.map(f64::from)))
        }
        Condition::Gradient { random, ys } => in_gradient(site, random, ys, at),
        Condition::Above { is_water, offset, times_depth, adds_stone } => {
            let from = if is_water { spot.water } else { Some(0) };
            from.is_none_or(|from| {
                at[1] + i32::from(adds_stone) * stone[0] >= from + offset + times_depth * depth
            })
        }
        Condition::StoneDepth { is_ceiling, offset, adds_depth, secondary } => {
            let more = secondary
                .map_or(0, |(noise, range)| secondary_depth(flat_noise(site, noise, at), range));
            stone[usize::from(is_ceiling)] <= 1 + offset + i32::from(adds_depth) * depth + more
        }
        Condition::NearSurface => at[1] >= near_surface(spot.corners, at, depth),
        Condition::Hole => depth <= 0,
        Condition::Steep => spot.is_steep,
        Condition::Cold => is_cold(site, (spot.biome)(at), at),
    }
}
