//! Where templates go. Any chunk can work that out alone, so a template may span any number.

use std::collections::HashMap;

use chunkboard_stepper::Step;
use chunkboard_voxel::Transform;

use crate::noise::{mix, named_seed};
use crate::position_hash;
use crate::relief::Heights;
use crate::rules::{Rect, Rule, Source, Start};
use crate::settings::{Mirror, Structure};
use crate::tables::Tables;
use crate::template::stamp::Stamp;

/// What is kept of finding where templates stand, which may take many chunks' heights.
#[derive(Default)]
pub(crate) struct Sites {
    /// By seed, rule and cell, the y of a candidate.
    found: HashMap<(i64, usize, [i32; 2]), Option<i32>>,
    /// By seed and corner, a chunk's lowest and highest ground.
    ranges: HashMap<(i64, [i32; 2]), [f32; 2]>,
}

/// The footprints of four of the widest templates.
const MAX_RANGES: usize = 1 << 16;

fn overlap(a: Rect, b: Rect) -> Option<Rect> {
    let both = [[0, 1].map(|it| a[0][it].max(b[0][it])), [0, 1].map(|it| a[1][it].min(b[1][it]))];
    (both[0][0] <= both[1][0] && both[0][1] <= both[1][1]).then_some(both)
}

/// The blocks of the chunk at `origin`, and `margin` more on each side.
pub(crate) fn chunk_rect(origin: [i32; 2], margin: i32) -> Rect {
    [origin.map(|it| it - margin), origin.map(|it| it + 15 + margin)]
}

impl Tables {
    /// Calls `each` with the rule's number and the start, for the starts of `step` whose box touches
    /// `rect`. `wanted` is asked first, with each one's x and z, and spares the search for its y.
    pub fn starts(
        &self,
        seed: i64,
        step: Step,
        rect: Rect,
        sites: &mut Sites,
        wanted: impl Fn(&Rule, [i32; 2], Transform) -> bool,
        mut each: impl FnMut(usize, Start),
    ) {
        for (index, rule) in self.rules.iter().enumerate().filter(|it| it.1.step == step) {
            match &rule.source {
                Source::Manual(manual) => {
                    let [x, _, z] = manual.position;
                    let mirror_x = matches!(manual.mirror, Mirror::X | Mirror::Xz);
                    let mirror_z = matches!(manual.mirror, Mirror::Z | Mirror::Xz);
                    let transform =
                        Transform { mirror_x, mirror_z, turns: (manual.rotation / 90) as u8 };
                    let only = manual.chunk.map_or(rect, |it| {
                        chunk_rect(it.map(|axis| 16 * axis.clamp(-1 << 26, 1 << 26)), 0)
                    });
                    if overlap(rect, only)
                        .and_then(|it| overlap(it, rule.footprint([x, z], transform)))
                        .is_some()
                    {
                        each(index, rule.start(manual.position, transform));
                    }
                }
                Source::Grid(grid) => {
                    let cells = |axis: usize| {
                        (rect[0][axis] - rule.reach()).div_euclid(grid.spacing)
                            ..=(rect[1][axis] + rule.reach()).div_euclid(grid.spacing)
                    };
                    for cell in cells(1).flat_map(|z| cells(0).map(move |x| [x, z])) {
                        let Some((at, transform)) = candidate(grid, seed, cell) else { continue };
                        let footprint = rule.footprint(at, transform);
                        if overlap(rect, footprint).is_none() || !wanted(rule, at, transform) {
                            continue;
                        }
                        let Sites { found, ranges } = sites;
                        if found.len() > 3000 {
                            found.clear();
                        }
                        if ranges.len() > MAX_RANGES {
                            ranges.clear();
                        }
                        let site = found.entry((seed, index, cell));
                        if let Some(y) = *site.or_insert_with(|| {
                            self.site(seed, grid, &rule.stamp, footprint, ranges)
                        }) {
                            each(index, rule.start([at[0], y, at[1]], transform));
                        }
                    }
                }
            }
        }
    }

    /// The lowest and the highest ground in a part of the chunk at `origin`.
    fn ground_range(&self, seed: i64, origin: [i32; 2], part: Rect) -> [f32; 2] {
        let heights = self.simd.run(Heights(&self.relief, seed, origin));
        let [from, to] = part.map(|it| it.map(|axis| axis as usize & 15));
        let all = heights[from[1]..=to[1]].iter().flat_map(|row| &row[from[0]..=to[0]]);
        all.fold([f32::MAX, f32::MIN], |[low, high], &it| [low.min(it), high.max(it)])
    }

    /// The y of a candidate's origin, unless the place does not suit it.
    fn site(
        &self,
        seed: i64,
        grid: &Structure,
        stamp: &Stamp,
        footprint: Rect,
        ranges: &mut HashMap<(i64, [i32; 2]), [f32; 2]>,
    ) -> Option<i32> {
        let standing = || {
            let (mut low, mut high) = (f32::MAX, f32::MIN);
            let is_flat = matches!(self.relief.source, crate::relief::Source::Flat(_));
            let footprint = if is_flat { [footprint[0]; 2] } else { footprint };
            let origins = |axis: usize| (footprint[0][axis] & !15..=footprint[1][axis]).step_by(16);
            for origin in origins(1).flat_map(|z| origins(0).map(move |x| [x, z])) {
                let part = overlap(footprint, chunk_rect(origin, 0))?;
                let range = || self.ground_range(seed, origin, part);
                let [least, most] = if part == chunk_rect(origin, 0) {
                    *ranges.entry((seed, origin)).or_insert_with(range)
                } else {
                    range()
                };
                (low, high) = (low.min(least), high.max(most));
                let dry = grid.underwater || low as i32 + 1 >= self.relief.sea_level();
                (dry && grid.max_slope.is_none_or(|most| high - low <= most.into()))
                    .then_some(())?;
            }
            Some(high as i32 + 1 - stamp.min[1])
        };
        let y = grid.y.or_else(standing)? + grid.offset_y;
        [stamp.min[1], stamp.max[1]]
            .iter()
            .all(|end| self.relief.height.layer(y + end).is_some())
            .then_some(y)
    }
}

fn candidate(grid: &Structure, seed: i64, [x, z]: [i32; 2]) -> Option<([i32; 2], Transform)> {
    let mut state = position_hash(named_seed(named_seed(seed, "structure"), &grid.id), [x, 0, z]);
    let mut below = |bound: i32| {
        state = mix(state);
        (state % bound as u64) as i32
    };
    let tried = (below(1 << 24) as f32) < grid.chance * (1 << 24) as f32;
    let at = [x, z].map(|cell| cell * grid.spacing + below(grid.spacing - grid.separation));
    let turns = grid.rotation.map_or(below(4) as u8, |degrees| (degrees / 90) as u8);
    let far = at.iter().map(|&it| i64::from(it).pow(2) as u64).sum::<u64>()
        >= u64::from(grid.min_distance_from_origin).pow(2);
    (tried && far).then_some((at, Transform { turns, ..Transform::default() }))
}
