//! One column of the terrain, computed only as far as it is asked for.
//!
//! The game makes it as a chunk of a single cell, with the aquifers of the real chunk around it.

use std::ops::RangeInclusive;

use chunkboard_voxel::Block;
use rustc_hash::FxHashMap;

use crate::compile::machine::Machine;
use crate::model::Route;
use crate::noise::LANES;
use crate::terrain::aquifer::{self, Aquifers, Verdict};
use crate::terrain::cells::{self, Cells, Root, Tile};
use crate::terrain::fill::decide;
use crate::terrain::site::{Levels, Site};
use crate::tuning::vectorised;

/// How many tiles are computed together on the way down to the ground.
const TILES_AT_ONCE: usize = 6;
/// Of chunks whose levels are kept.
const KEPT_LEVELS: usize = 4096;

#[derive(Default)]
pub(super) struct Memory {
    cells: cells::Memory,
    points: Machine,
    /// By the chunk's first block. Neighbouring columns need the same ones.
    levels: FxHashMap<[i32; 2], Levels>,
}

impl Memory {
    pub fn forget_the_world(&mut self) {
        self.levels.clear();
    }
}

/// What is known of the column's density within one tile.
#[derive(Clone, Copy)]
enum Known {
    Nothing,
    Solid,
    /// That none of it is positive.
    Open,
    Values([f64; 8]),
}

pub(super) struct Shaft<'a> {
    /// The chunk that holds it.
    site: Site<'a>,
    /// Its x and z within that chunk, and within its cell.
    in_chunk: [i32; 2],
    in_cell: [i32; 2],
    cells: Cells<'a>,
    root: Root,
    /// From the bottom up.
    tiles: Vec<Known>,
    points: &'a mut Machine,
    levels: &'a mut FxHashMap<[i32; 2], Levels>,
}

impl<'a> Shaft<'a> {
    pub fn new(site: Site<'a>, column: [i32; 2], memory: &'a mut Memory) -> Self {
        let width = site.model.cell[0];
        let cell = column.map(|it| it & -width);
        let cells = Cells::of_width(Site { origin: cell, ..site }, width, &mut memory.cells);
        let snapped = cell.map(|it| [it & 15, (it & 15) + width + 4]);
        Self {
            site: Site { origin: column.map(|it| it & !15), snapped, ..site },
            in_chunk: column.map(|it| it & 15),
            in_cell: column.map(|it| it & (width - 1)),
            root: cells.root(Route::Density),
            tiles: vec![Known::Nothing; (site.model.span.blocks / cells.tile_height) as usize],
            cells,
            points: &mut memory.points,
            levels: &mut memory.levels,
        }
    }

    /// The highest y whose density is positive.
    pub fn highest_solid(&mut self) -> Option<i32> {
        let (span, height) = (self.site.model.span, self.cells.tile_height);
        let filled = self.site.model.highest_filled;
        let mut ys: Vec<_> = (span.bottom..filled).step_by(height as usize).collect();
        self.cells.sift_layers(&self.root, &mut ys, |y, [_, high]| {
            if high <= 0.0 {
                self.tiles[((y - span.bottom) / height) as usize] = Known::Open;
            }
            high <= 0.0
        });
        ys.rchunks(TILES_AT_ONCE).find_map(|ys| {
            self.compute(ys, false);
            let mut blocks = ys.iter().flat_map(|y| *y..y + height);
            blocks.rfind(|y| self.is_solid(*y))
        })
    }

    /// From the bottom up.
    pub fn blocks(&mut self, ys: RangeInclusive<i32>) -> Vec<Block> {
        let model = self.site.model;
        let filled = *ys.start().max(&model.span.bottom)..=*ys.end().min(&model.highest_filled);
        let is_unknown = |y: &i32| matches!(self.known(*y), Known::Nothing);
        self.compute(&self.tiles_of(filled.clone().filter(is_unknown)), false);

        let open: Vec<_> = filled.clone().filter(|y| !self.is_solid(*y)).collect();
        let aquifers = self.aquifers(open.first().copied());
        let [x, z] = self.in_chunk;
        // Only where aquifers meet does it matter how far below 0 the density is.
        let needs_values =
            |y: &i32| matches!(self.known(*y), Known::Open) && aquifers.is_stirred([x, *y, z]);
        self.compute(&self.tiles_of(open.into_iter().filter(needs_values)), true);

        let block = |y: i32| {
            if !filled.contains(&y) {
                return Block::AIR;
            }
            let density = self.density(y);
            if density > 0.0 {
                return model.stone;
            }
            match decide(&self.site, self.points, &aquifers, [x, y, z], density) {
                Verdict::Open(block) => block,
                Verdict::Wall | Verdict::Undecided => model.stone,
            }
        };
        ys.map(block).collect()
    }

    fn known(&self, y: i32) -> &Known {
        &self.tiles[((y - self.site.model.span.bottom) / self.cells.tile_height) as usize]
    }

    /// Of a tile that has no values, only its sign is right.
    fn density(&self, y: i32) -> f64 {
        match self.known(y) {
            Known::Solid => 1.0,
            Known::Open => -1.0,
            Known::Values(values) => values[(y & (self.cells.tile_height - 1)) as usize],
            Known::Nothing => unreachable!("its tile was computed"),
        }
    }

    fn is_solid(&self, y: i32) -> bool {
        self.density(y) > 0.0
    }

    /// The first y of each tile that has one of these, which must rise.
    fn tiles_of(&self, ys: impl Iterator<Item = i32>) -> Vec<i32> {
        let mut firsts: Vec<_> = ys.map(|y| y & -self.cells.tile_height).collect();
        firsts.dedup();
        firsts
    }

    /// Unless it `needs_values`, a tile whose range settles it gets none.
    fn compute(&mut self, ys: &[i32], needs_values: bool) {
        let (bottom, height) = (self.site.model.span.bottom, self.cells.tile_height);
        let place = |tile: &Tile| ((tile.at[1] - bottom) / height) as usize;
        let [x, z] = self.in_cell;
        let mut tiles: Vec<_> = ys.iter().map(|y| self.cells.tile([x & !3, *y, z & !3])).collect();
        let lanes = (0..height as usize).map(|y| 16 * y + (4 * (z & 3) + (x & 3)) as usize);
        let mask = lanes.clone().fold(0, |mask, lane| mask | 1 << lane);
        vectorised!(self.site.tuning.arch(), {
            self.cells.narrow(&self.root, &mut tiles, |tile, [low, high]| {
                let is_settled = !needs_values && (low > 0.0 || high <= 0.0);
                if is_settled {
                    self.tiles[place(tile)] = if low > 0.0 { Known::Solid } else { Known::Open };
                }
                is_settled
            });
            for tile in &tiles {
                let (all, mut values) = (self.cells.values(&self.root, tile, mask), [0.0; 8]);
                values.iter_mut().zip(lanes.clone()).for_each(|(value, lane)| *value = all[lane]);
                self.tiles[place(tile)] = Known::Values(values);
            }
        })
    }

    /// For the blocks from this y up, if there are any.
    fn aquifers(&mut self, lowest: Option<i32>) -> Aquifers<'a> {
        let site = self.site;
        let Some(lowest) = lowest.filter(|_| site.model.has_aquifers) else {
            return Aquifers::new(&site, &[]);
        };
        if self.levels.len() > KEPT_LEVELS {
            self.levels.clear();
        }
        let origin = |[dx, dz]: [i32; 2]| [site.origin[0] + 16 * dx, site.origin[1] + 16 * dz];
        let missing: Vec<_> =
            aquifer::looked_at().map(origin).filter(|it| !self.levels.contains_key(it)).collect();
        for origins in missing.chunks(LANES / 16) {
            let grids = origins.iter().flat_map(|&origin| Site { origin, ..site }.grid(4, 4));
            let levels = site.levels_at(self.points, &grids.collect::<Vec<_>>());
            self.levels.extend(origins.iter().copied().zip(levels.as_chunks().0.iter().copied()));
        }
        let sources = aquifer::sources(&site, self.points, lowest, |it| self.levels[&origin(it)]);
        Aquifers::new(&site, &sources)
    }
}
