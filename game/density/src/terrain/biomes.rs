//! The biome of each cube of 4×4×4 blocks, a quart.

use chunkboard_voxel::{Biome, ColumnBuf};

use super::nearest::{DEPTH, Index, Leaf, Target, gap};
use super::site::Site;
use crate::compile::CLIMATE;
use crate::compile::machine::Machine;
use crate::model::Route;
use crate::model::biomes::{BiomeId, Source};
use crate::tuning::{Optimisation, vectorised};

/// Each measure's values, y slowest. One that is the same for every y has a single layer.
struct Climates {
    measures: [Vec<f32>; 6],
    columns: usize,
}

impl Climates {
    #[inline(always)]
    fn target(&self, layer: usize, column: usize) -> Target {
        let mut target = [0.0; 8];
        for (value, all) in target.iter_mut().zip(&self.measures) {
            *value = *all.get(layer * self.columns + column).unwrap_or(&all[column]);
        }
        target
    }

    /// The distance and leaf of the nearest biome, for every point.
    #[inline(always)]
    fn nearest(&self, index: &Index, layers: usize, by_column: bool) -> Vec<(f64, Leaf)> {
        let is_flat = |axis: usize| axis == DEPTH || self.measures[axis].len() == self.columns;
        let (mut found, mut hint) = (vec![(f64::MAX, 0); layers * self.columns], 0);
        if !by_column || index.bands.is_empty() || !(0..6).all(is_flat) {
            for (at, found) in found.iter_mut().enumerate() {
                (found.0, found.1, hint) =
                    index.tree.nearest(&self.target(at / self.columns, at % self.columns), hint);
            }
            return found;
        }
        let mut across = vec![(0.0, 0); self.columns];
        for (depths, tree) in &index.bands {
            hint = 0;
            for (column, across) in across.iter_mut().enumerate() {
                let mut target = self.target(0, column);
                target[DEPTH] = 0.0;
                (across.0, across.1, hint) = tree.nearest(&target, hint);
            }
            for (found, depth) in found
                .chunks_mut(self.columns)
                .zip(self.measures[DEPTH].chunks(self.columns).cycle())
            {
                for ((found, depth), across) in found.iter_mut().zip(depth).zip(&across) {
                    let distance = across.0 + gap(*depth, *depths);
                    let is_better =
                        (distance < found.0) | (distance == found.0) & (across.1 < found.1);
                    *found =
                        std::hint::select_unpredictable(is_better, (distance, across.1), *found);
                }
            }
        }
        found
    }
}

/// The chunk's biomes: y slowest, then z, then x.
pub fn biomes(site: &Site<'_>, machine: &mut Machine) -> Vec<BiomeId> {
    let height = site.model.height;
    let ys: Vec<_> = (height.min_y()..height.max_y()).step_by(4).collect();
    // The game goes by section, x, y and z.
    let order = (0..16 * ys.len())
        .map(|nth| (nth / 64 * 4 + (nth >> 2 & 3), (nth & 3) << 2 | nth >> 4 & 3));
    biomes_in(site, machine, &site.grid(4, 4), &ys, Some(order))
}

/// Gives the chunk its [`biomes`]. It learns the names of those that only a pack has.
pub fn store(site: &Site<'_>, biomes: &[BiomeId], chunk: &mut ColumnBuf) {
    let mut last_own = None;
    for (section, ids) in biomes.as_chunks::<64>().0.iter().enumerate() {
        let stored = ids.map(|id| {
            let info = &site.model.biomes[usize::from(id)];
            info.known.unwrap_or_else(|| {
                let same = last_own.filter(|(last, _): &(BiomeId, Biome)| *last == id);
                last_own.insert(same.unwrap_or_else(|| (id, chunk.biome_named(&info.name)))).1
            })
        });
        chunk.set_biomes(section, &stored);
    }
}

/// For columns whose x and z are multiples of 4, y slowest. `order` gives each layer and column in
/// the order in which a tie goes to the biome before.
pub fn biomes_in(
    site: &Site<'_>,
    machine: &mut Machine,
    columns: &[[i32; 2]],
    ys: &[i32],
    order: Option<impl Iterator<Item = (usize, usize)>>,
) -> Vec<BiomeId> {
    let each_layer = |layer: Vec<BiomeId>| layer.repeat(ys.len());
    let index = match (&site.model.source, site.index) {
        (Source::Checkerboard { biomes, shift }, _) => {
            let square = |[x, z]: &[i32; 2]| {
                ((x >> 2 >> shift) + (z >> 2 >> shift)).rem_euclid(biomes.len() as i32)
            };
            return each_layer(columns.iter().map(|it| biomes[square(it) as usize]).collect());
        }
        (Source::End(biomes), _) => return end_biomes(site, machine, biomes, columns, ys),
        (Source::Nearest(_), index) => index.expect("it was built with the programs"),
    };
    let measures = site.in_columns(machine, (&site.programs.climate, CLIMATE), columns, ys);
    vectorised!(site.tuning.arch(), {
        let mut climates = Climates { measures: Default::default(), columns: columns.len() };
        for (whole, values) in climates.measures.iter_mut().zip(measures) {
            whole.resize(values.len(), 0.0);
            for (whole, value) in whole.iter_mut().zip(values) {
                *whole = if value.is_nan() {
                    0.0
                } else {
                    (value as f32 * 10_000.0).trunc().clamp(-1e7, 1e7)
                };
            }
        }
        let mut found =
            climates.nearest(index, ys.len(), site.tuning.has(Optimisation::BiomeColumns));
        let mut last = None;
        for (layer, column) in order.into_iter().flatten() {
            let (distance, leaf) = &mut found[layer * columns.len() + column];
            match last {
                Some(last)
                    if last == *leaf
                        || index.distance(last, &climates.target(layer, column)) == *distance =>
                {
                    *leaf = last
                }
                _ => last = Some(*leaf),
            }
        }
        found.into_iter().map(|it| index.biome(it.1)).collect()
    })
}

/// A chunk goes by the erosion at its middle.
fn end_biomes(
    site: &Site<'_>,
    machine: &mut Machine,
    biomes: &[BiomeId],
    columns: &[[i32; 2]],
    ys: &[i32],
) -> Vec<BiomeId> {
    let middles: Vec<_> = columns.iter().map(|it| it.map(|it| it & !15 | 8)).collect();
    let [erosion] =
        site.in_columns(machine, (&site.programs.climate, [Route::Erosion]), &middles, ys);
    let biome = |(erosion, middle): (&f64, &[i32; 2])| match *erosion {
        _ if middle.iter().map(|it| i64::from(it >> 4).pow(2)).sum::<i64>() <= 64 * 64 => biomes[0],
        it if it > 0.25 => biomes[1],
        it if it >= -0.0625 => biomes[2],
        it if it < -0.21875 => biomes[4],
        _ => biomes[3],
    };
    erosion
        .iter()
        .cycle()
        .zip(middles.iter().cycle())
        .take(columns.len() * ys.len())
        .map(biome)
        .collect()
}

/// The biome at one quart, whatever was found before.
pub fn biome_at(site: &Site<'_>, machine: &mut Machine, [x, y, z]: [i32; 3]) -> BiomeId {
    biomes_in(site, machine, &[[x & !3, z & !3]], &[y & !3], None::<std::iter::Empty<_>>)[0]
}
