//! Functions of blocks, a tile at a time: 4×4 columns, 4 or 8 blocks high, within one cell.
//!
//! The corners of cells begin as ranges. [`Cells::narrow`] drops the tiles that those settle, computes
//! one interpolated function at the corners of the rest, drops more, and so on.

use super::site::Site;
use crate::compile::graph::{AXES, Input};
use crate::compile::lanes::{Mask, each, first};
use crate::compile::machine::{Machine, Run, TILE_COLUMNS};
use crate::compile::op::NodeId;
use crate::compile::range::{Range, hull};
use crate::interpreter::Context;
use crate::math::lerp;
use crate::model::Route;
use crate::noise::{LANES, Lanes};
use crate::tuning::Optimisation;

#[derive(Clone, Copy)]
pub(crate) struct Tile {
    /// Its first block, with x and z within the chunk.
    pub at: [i32; 3],
    /// The first corner of its cell.
    corner: usize,
}

/// One interpolated function at every corner: y slowest, then z, then x.
#[derive(Default)]
struct Field {
    source: NodeId,
    /// Where a corner is computed, both are its value.
    low: Vec<f64>,
    high: Vec<f64>,
    /// By batch, the corners that are computed.
    exact: Vec<Mask>,
    /// By its first corner, the least and the most within a cell.
    cells: [Vec<f64>; 2],
    /// The cells for which that is up to date.
    fresh: std::ops::Range<usize>,
}

impl Field {
    #[inline(always)]
    fn refresh(&mut self, cells: std::ops::Range<usize>, offsets: [usize; 8]) {
        if self.fresh.start <= cells.start && cells.end <= self.fresh.end {
            return;
        }
        let [low, high] = &mut self.cells;
        let (low, high) = (&mut low[cells.clone()], &mut high[cells.clone()]);
        low.fill(f64::MAX);
        high.fill(f64::MIN);
        for offset in offsets {
            let (lows, highs) = (
                &self.low[cells.start + offset..][..low.len()],
                &self.high[cells.start + offset..][..low.len()],
            );
            for at in 0..low.len().min(high.len()) {
                [low[at], high[at]] = hull([lows[at], highs[at]], [low[at], high[at]]);
            }
        }
        self.fresh = cells;
    }
}

#[derive(Default)]
pub(crate) struct Memory {
    corners: Machine,
    blocks: Machine,
    fields: Vec<Field>,
}

/// A route, and the inputs that it needs, each with its field.
pub(crate) struct Root {
    node: NodeId,
    inputs: Vec<(Input, usize)>,
    has_axes: bool,
}

pub(crate) struct Cells<'a> {
    site: Site<'a>,
    corners: Run<'a>,
    blocks: Run<'a>,
    fields: &'a mut Vec<Field>,
    /// Of corners: along x, in a layer, and in a batch of whole layers.
    side: usize,
    layer: usize,
    batch: usize,
    /// The y of the lowest corners.
    bottom: i32,
    pub tile_height: i32,
}

impl<'a> Cells<'a> {
    pub fn new(site: Site<'a>, memory: &'a mut Memory) -> Self {
        Self::of_width(site, 16, memory)
    }

    /// For the square of so many blocks from the site's origin, which must be whole cells.
    pub fn of_width(site: Site<'a>, blocks: i32, memory: &'a mut Memory) -> Self {
        let ([width, height], span, programs) = (site.model.cell, site.model.span, site.programs);
        let (side, bottom) =
            ((blocks / width) as usize + 1, span.bottom.div_euclid(height) * height);
        let (layer, layers) = (side * side, ((span.top() - bottom) / height + 2) as usize);
        let mut corners = site.run(&programs.corners, &mut memory.corners);
        corners.start_columns(&site.grid(side as i32, width), LANES / layer);
        let mut sources: Vec<_> = programs.blocks.graph.inputs.iter().map(|it| it.source).collect();
        sources.sort_unstable();
        sources.dedup();
        memory.fields.resize_with(sources.len(), Field::default);
        for (field, source) in memory.fields.iter_mut().zip(sources) {
            field.source = source;
            [&mut field.low, &mut field.high].into_iter().for_each(Vec::clear);
            field.exact.clear();
            field.cells.iter_mut().for_each(|it| it.resize(layer * layers, 0.0));
            field.fresh = 0..0;
        }
        let blocks = site.run(&programs.blocks.graph, &mut memory.blocks);
        let (batch, tile_height) = (LANES / layer * layer, if height % 8 == 0 { 8 } else { 4 });
        let mut cells = Self {
            site,
            corners,
            blocks,
            fields: &mut memory.fields,
            side,
            layer,
            batch,
            bottom,
            tile_height,
        };
        for batch in 0..(layer * layers).div_ceil(batch) {
            cells.move_to(batch);
            for field in cells.fields.iter_mut() {
                let [low, high] = cells.corners.ranges(field.source);
                field.low.extend(&low[..cells.batch]);
                field.high.extend(&high[..cells.batch]);
                field.exact.push(0);
            }
        }
        cells
    }

    fn move_to(&mut self, batch: usize) {
        let (first, height) = ((batch * self.batch / self.layer) as i32, self.site.model.cell[1]);
        self.corners.move_to(self.layer, (first..).map(|it| self.bottom + it * height));
    }

    pub fn root(&self, route: Route) -> Root {
        let program = &self.site.programs.blocks;
        let node = program.root(route, route.block_context());
        let parts = program.graph.parts(&[node]);
        let field = |it: &Input| {
            Some((*it, self.fields.iter().position(|field| field.source == it.source)?))
        };
        let inputs =
            program.graph.inputs.iter().filter(|it| parts[it.node]).filter_map(field).collect();
        Root { node, inputs, has_axes: AXES.iter().any(|it| parts[*it]) }
    }

    /// The tiles of the layers that begin at these heights, which must rise.
    pub fn tiles(&self, ys: impl Iterator<Item = i32>) -> Vec<Tile> {
        let ([width, height], mut tiles) = (self.site.model.cell, Vec::new());
        let across: [_; 16] = std::array::from_fn(|at| {
            (at % 4 * 4 / width as usize) + (at / 4 * 4 / width as usize) * self.side
        });
        for y in ys {
            let layer = ((y - self.bottom) / height) as usize * self.layer;
            tiles.extend((0..16).map(|at| Tile {
                at: [at % 4 * 4, y, at / 4 * 4],
                corner: layer + across[at as usize],
            }));
        }
        tiles
    }

    /// The one that begins at this block.
    pub fn tile(&self, at @ [x, y, z]: [i32; 3]) -> Tile {
        let [width, height] = self.site.model.cell;
        let [x, y, z] = [x / width, (y - self.bottom) / height, z / width].map(|it| it as usize);
        Tile { at, corner: y * self.layer + z * self.side + x }
    }

    /// Drops the heights of whole layers of tiles for whose range `settles` says so.
    #[inline(always)]
    pub fn sift_layers(
        &mut self,
        root: &Root,
        ys: &mut Vec<i32>,
        mut settles: impl FnMut(i32, Range) -> bool,
    ) {
        let (layer, bottom, height) = (self.layer, self.bottom, self.site.model.cell[1]);
        let within = |field: &Field, y: &i32| {
            let from = ((y - bottom) / height) as usize * layer;
            let mut pairs = [[f64::MAX, f64::MIN]; 2];
            for at in from..from + layer {
                pairs[0] = hull([field.low[at], field.high[at]], pairs[0]);
                pairs[1] = hull([field.low[at + layer], field.high[at + layer]], pairs[1]);
            }
            hull(pairs[0], pairs[1])
        };
        self.sift(root, ys, |y| ([0, *y, 0], 16), within, |y, range| settles(*y, range));
    }

    /// Drops the tiles for whose range `settles` says so. The rest can then be [computed](Self::values).
    #[inline(always)]
    pub fn narrow(
        &mut self,
        root: &Root,
        tiles: &mut Vec<Tile>,
        mut settles: impl FnMut(&Tile, Range) -> bool,
    ) {
        let offsets = self.offsets();
        for next in root.inputs.iter().map(|it| Some(it.1)).chain([None]) {
            let [Some(lowest), Some(highest)] = [tiles.first(), tiles.last()] else { return };
            let layers = lowest.corner / self.layer * self.layer
                ..(highest.corner / self.layer + 1) * self.layer;
            for (_, field) in &root.inputs {
                self.fields[*field].refresh(layers.start..layers.end - self.side - 1, offsets);
            }
            let within = |field: &Field, tile: &Tile| {
                [field.cells[0][tile.corner], field.cells[1][tile.corner]]
            };
            self.sift(root, tiles, |tile| (tile.at, 4), within, &mut settles);
            next.into_iter().for_each(|field| self.compute_corners(field, tiles));
        }
    }

    /// From a cell's first corner to each: x changes fastest, then y.
    #[inline(always)]
    fn offsets(&self) -> [usize; 8] {
        let (up, south) = (self.layer, self.side);
        [0, 1, up, up + 1, south, south + 1, south + up, south + up + 1]
    }

    /// `extent` gives an item's first block and its width.
    #[inline(always)]
    fn sift<T: Copy>(
        &mut self,
        root: &Root,
        items: &mut Vec<T>,
        extent: impl Fn(&T) -> ([i32; 3], i32),
        within: impl Fn(&Field, &T) -> Range,
        mut settles: impl FnMut(&T, Range) -> bool,
    ) {
        if !self.site.tuning.has(Optimisation::Cells) {
            return;
        }
        let mut kept = 0;
        for start in (0..items.len()).step_by(LANES) {
            let batch = start..items.len().min(start + LANES);
            self.blocks.start_ranges(batch.len());
            for axis in AXES.into_iter().filter(|_| root.has_axes) {
                let range = |(at, width): ([i32; 3], i32)| {
                    let from = self.site.world(at)[axis];
                    [from, from + [width, self.tile_height, width][axis] - 1].map(f64::from)
                };
                self.blocks.give_ranges(axis, &items[batch.clone()], |it| range(extent(it)));
            }
            for (input, field) in &root.inputs {
                self.blocks.give_ranges(input.node, &items[batch.clone()], |it| {
                    within(&self.fields[*field], it)
                });
            }
            let [low, high] = self.blocks.ranges(root.node);
            for (lane, at) in batch.enumerate() {
                items[kept] = items[at];
                kept += usize::from(!settles(&items[at], [low[lane], high[lane]]));
            }
        }
        items.truncate(kept);
    }

    fn compute_corners(&mut self, field: usize, tiles: &[Tile]) {
        let mut wanted = vec![0 as Mask; self.fields[field].exact.len()];
        self.fields[field].fresh = 0..0;
        let square = 0b11 | 0b11 << self.side;
        for tile in tiles {
            for corner in [tile.corner as u32, (tile.corner + self.layer) as u32] {
                wanted[(corner / self.batch as u32) as usize] |=
                    square << (corner % self.batch as u32);
            }
        }
        for (batch, wanted) in wanted.into_iter().enumerate() {
            let missing = wanted & !self.fields[field].exact[batch];
            if missing != 0 {
                self.move_to(batch);
                let field = &mut self.fields[field];
                let values = self.corners.values(field.source, missing);
                for lane in each(missing) {
                    let at = batch * self.batch + lane;
                    (field.low[at], field.high[at]) = (values[lane], values[lane]);
                }
                field.exact[batch] |= missing;
            }
        }
    }

    #[inline(always)]
    pub fn all_lanes(&self) -> Mask {
        first(TILE_COLUMNS * self.tile_height as usize)
    }

    /// At a tile's blocks, y slowest, then z, then x. Those of `mask` are right.
    #[inline(always)]
    pub fn values(&mut self, root: &Root, tile: &Tile, mask: Mask) -> &Lanes {
        let [width, height] = self.site.model.cell;
        self.blocks.start_tile(self.tile_height as usize);
        for axis in AXES.into_iter().filter(|_| root.has_axes) {
            let from = self.site.world(tile.at)[axis];
            for (lane, value) in self.blocks.given(axis).iter_mut().enumerate() {
                *value = (from + block_of(lane)[axis]).into();
            }
        }
        let (mut x, mut y, mut z) = ([0.0; 4], [0.0; 8], [0.0; 4]);
        fractions(&mut x, tile.at[0] & (width - 1), width);
        fractions(&mut y, (tile.at[1] - self.bottom) % height, height);
        fractions(&mut z, tile.at[2] & (width - 1), width);
        let offsets = self.offsets();
        for (input, field) in &root.inputs {
            let (values, mut corners) = (&self.fields[*field].low[tile.corner..], [0.0; 8]);
            for nth in 0..8 {
                corners[nth] = values[offsets[nth]];
            }
            match input.context {
                Context::Cell => {
                    interpolate::<true>(corners, (x, y, z), self.blocks.given(input.node))
                }
                _ => interpolate::<false>(corners, (x, y, z), self.blocks.given(input.node)),
            }
        }
        self.blocks.values(root.node, mask)
    }
}

/// How far a lane's block is from its tile's first.
#[inline(always)]
pub(crate) fn block_of(lane: usize) -> [i32; 3] {
    [lane as i32 & 3, lane as i32 >> 4, lane as i32 >> 2 & 3]
}

#[inline(always)]
fn fractions<const N: usize>(out: &mut [f64; N], from: i32, of: i32) {
    for (nth, it) in out.iter_mut().enumerate() {
        *it = f64::from(from + nth as i32) / f64::from(of);
    }
}

#[inline(always)]
fn interpolate<const X_FIRST: bool>(
    corners: [f64; 8],
    (x, y, z): ([f64; 4], [f64; 8], [f64; 4]),
    out: &mut Lanes,
) {
    for (layer, y) in out.as_chunks_mut::<16>().0.iter_mut().zip(y) {
        let mut faces = [[0.0; 4]; 2];
        for (face, &[a, b, c, d]) in faces.iter_mut().zip(corners.as_chunks().0) {
            for (value, x) in face.iter_mut().zip(x) {
                *value = if X_FIRST {
                    lerp(y, lerp(x, a, b), lerp(x, c, d))
                } else {
                    lerp(x, lerp(y, a, c), lerp(y, b, d))
                };
            }
        }
        for (at, value) in layer.iter_mut().enumerate() {
            *value = lerp(z[at / 4], faces[0][at % 4], faces[1][at % 4]);
        }
    }
}
