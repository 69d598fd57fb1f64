//! A guess at the ground of many columns, without making their chunks.

use chunkboard_voxel::mesh::FarCell;
use chunkboard_voxel::{Biome, Block};

use super::biomes;
use super::rule_point::{self, Spot};
use super::site::Site;
use crate::compile::lanes::{each, first, those};
use crate::compile::machine::Machine;
use crate::interpreter::Context;
use crate::model::Route;

/// For up to 128 columns whose x and z are multiples of 4. The site's origin must be 0, 0.
pub fn survey(
    site: &Site<'_>,
    machine: &mut Machine,
    columns: &[[i32; 2]],
) -> Vec<(FarCell, Biome)> {
    let model = site.model;
    let sea_level = model.sea_level.min(model.span.top() + 1);
    let sea = [sea_level.max(model.span.bottom) & !3];
    let coastal = biomes::biomes_in(site, machine, columns, &sea, None::<std::iter::Empty<_>>);
    let known = |biome: u16| model.biomes[usize::from(biome)].known.unwrap_or(Biome::PLAINS);
    if let Some(layers) = &model.layers {
        let cell = top_of(layers, model.height.min_y());
        return coastal.into_iter().map(|biome| (cell, known(biome))).collect();
    }
    let heights = heights(site, machine, columns);
    let has_sea = sea_level > model.span.bottom && !model.fluid.is_air();
    let cell = |((&[x, z], y), biome): ((&[i32; 2], Option<i32>), u16)| {
        let water = Some(sea_level).filter(|it| has_sea && y < Some(it - 1));
        let (at, site) = ([0, y.unwrap_or(model.span.bottom), 0], Site { origin: [x, z], ..*site });
        let spot = Spot {
            at,
            corners: [at[1]; 4],
            depth: 3,
            stone: [1, 16],
            water,
            is_steep: false,
            biome: &|_| biome,
        };
        let top = y.map_or(Block::AIR, |_| {
            rule_point::apply(&site, &model.surface.rule, &spot).unwrap_or(model.stone)
        });
        let mut cell = FarCell::new(at[1] as i16, top);
        cell.fluid = water.map(|it| (it as i16 - 1, model.fluid));
        (cell, known(biome))
    };
    columns.iter().zip(heights).zip(coastal).map(cell).collect()
}

/// Of a flat dimension.
fn top_of(layers: &[Block], bottom: i32) -> FarCell {
    let y = |layer: usize| (bottom + layer as i32) as i16;
    let ground = layers.iter().rposition(|it| !it.is_air() && !it.has_fluid());
    let mut cell = FarCell::new(y(ground.unwrap_or(0)), ground.map_or(Block::AIR, |it| layers[it]));
    let fluid = layers.iter().rposition(|it| it.has_fluid()).filter(|it| Some(*it) > ground);
    cell.fluid = fluid.map(|it| (y(it), layers[it]));
    cell
}

/// The y of the highest solid block of each; under a ceiling, the highest below some air.
fn heights(site: &Site<'_>, machine: &mut Machine, columns: &[[i32; 2]]) -> Vec<Option<i32>> {
    let (program, span, step) = (&site.programs.survey, site.model.span, site.model.cell[1]);
    let (root, mut run) =
        (program.root(Route::Density, Context::Near), site.run(&program.graph, machine));
    run.start_columns(columns, 1);
    let (mut heights, mut left) = (vec![None; columns.len()], first(columns.len()));
    let mut in_ceiling = if site.model.has_ceiling { left } else { 0 };
    for y in (span.bottom..span.top() + 1).step_by(step as usize).rev() {
        run.move_to(columns.len(), [y].into_iter());
        let [_, high] = run.ranges(root);
        let open = left & !those(left, |lane| high[lane] <= 0.0);
        let here = *run.values(root, open);
        let solid = those(open, |lane| here[lane] > 0.0);
        in_ceiling &= solid;
        let found = solid & !in_ceiling;
        if found != 0 {
            run.move_to(columns.len(), [y + step].into_iter());
            let above = run.values(root, found);
            let rise =
                |lane: usize| (here[lane] / (here[lane] - above[lane]) * f64::from(step)) as i32;
            each(found).for_each(|lane| heights[lane] = Some(y + rise(lane).clamp(0, step - 1)));
            left &= !found;
        }
        if left == 0 {
            break;
        }
    }
    heights
}
