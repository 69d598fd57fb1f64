//! The stage `noise`: stone, fluids and veins of ore.

use chunkboard_voxel::{Block, ColumnBuf};

use super::aquifer::{Aquifers, Verdict};
use super::bend::{Bend, Bending};
use super::cells::{self, Cells, Tile, block_of};
use super::marks::mark_aquifers;
use super::plane::{Plane, QUARTERS, column_of, place};
use super::site::Site;
use super::veins::{self, Veins};
use crate::compile::lanes::{Mask, each, those};
use crate::compile::machine::Machine;
use crate::model::Route;
use crate::tuning::{Optimisation, vectorised};

#[derive(Clone, Copy, Default)]
struct Layer {
    solid: Plane,
    /// Where a block that is not solid is the dimension's fluid, or lava.
    fluid: Plane,
    lava: Plane,
    /// Where that has to be decided block by block.
    stirred: Plane,
}

impl Layer {
    #[inline(always)]
    fn open(&mut self, block: Block) -> Option<&mut Plane> {
        match block {
            Block::AIR => None,
            Block::LAVA => Some(&mut self.lava),
            _ => Some(&mut self.fluid),
        }
    }
}

struct Layers {
    all: Vec<Layer>,
    bottom: i32,
    tile_height: usize,
}

impl Layers {
    #[inline(always)]
    fn of(&mut self, y: i32) -> &mut [Layer] {
        &mut self.all[(y - self.bottom) as usize..][..self.tile_height]
    }

    #[inline(always)]
    fn get(&mut self, Tile { at: [x, y, z], .. }: &Tile, plane: impl Fn(&Layer) -> &Plane) -> Mask {
        let mut squares = [0; 8];
        for (square, layer) in squares.iter_mut().zip(self.of(*y)) {
            *square = plane(layer).square(*x, *z);
        }
        bytemuck::cast(squares)
    }

    #[inline(always)]
    fn make_solid(&mut self, Tile { at: [x, y, z], .. }: &Tile, mask: Mask) {
        for (layer, square) in self.of(*y).iter_mut().zip(bytemuck::cast::<_, [u16; 8]>(mask)) {
            layer.solid.insert_square(*x, *z, square);
        }
    }

    #[inline(always)]
    fn set(&mut self, at: [i32; 3], verdict: Verdict) {
        let layer = &mut self.all[(at[1] - self.bottom) as usize];
        let plane = if let Verdict::Open(block) = verdict {
            layer.open(block)
        } else {
            Some(&mut layer.solid)
        };
        plane.into_iter().for_each(|it| it.insert(column_of(at)));
    }
}

#[derive(Default)]
pub(crate) struct Memory {
    cells: cells::Memory,
    points: Machine,
    bending: Bending,
}

#[inline(always)]
fn block_at(tile: &Tile, lane: usize) -> [i32; 3] {
    let [x, y, z] = block_of(lane);
    [tile.at[0] + x, tile.at[1] + y, tile.at[2] + z]
}

pub fn fill(
    site: &Site<'_>,
    memory: &mut Memory,
    aquifers: &Aquifers<'_>,
    bends: &[Bend],
    chunk: &mut ColumnBuf,
) {
    vectorised!(site.tuning.arch(), memory.bending.sum(site, bends));
    match &site.model.layers {
        Some(layers) => {
            for (y, &block) in (site.model.height.min_y()..).zip(layers) {
                chunk.paint(y, Plane::ALL.rows(), block);
            }
        }
        None if site.tuning.has(Optimisation::Compiling) => {
            fill_cells(site, memory, aquifers, chunk)
        }
        None => fill_plainly(site, &mut memory.points, aquifers, &memory.bending, chunk),
    }
    vectorised!(site.tuning.arch(), mark_aquifers(site, aquifers, chunk));
}

fn fill_cells(
    site: &Site<'_>,
    memory: &mut Memory,
    aquifers: &Aquifers<'_>,
    chunk: &mut ColumnBuf,
) {
    let mut cells = Cells::new(*site, &mut memory.cells);
    let mut layers = calm_layers(site, aquifers, cells.tile_height as usize);
    let arch = site.tuning.arch();
    vectorised!(
        arch,
        shape(site, &mut cells, &mut memory.points, aquifers, &memory.bending, &mut layers)
    );
    layers.all[(site.model.highest_filled + 1 - layers.bottom) as usize..].fill(Layer::default());
    vectorised!(arch, paint(site, &layers, chunk));
    if site.model.has_veins {
        vectorised!(arch, lay_veins(site, &mut cells, &mut layers, chunk));
    }
}

fn calm_layers(site: &Site<'_>, aquifers: &Aquifers<'_>, tile_height: usize) -> Layers {
    let span = site.model.span;
    let mut all = vec![Layer::default(); span.blocks as usize];
    for (y, layer) in (span.bottom..).zip(&mut all) {
        if let Some(block) = aquifers.sea_at(y) {
            layer.open(block).into_iter().for_each(|it| *it = Plane::ALL);
            continue;
        }
        for (quarter, columns) in QUARTERS.into_iter().enumerate() {
            match aquifers.calm_at(y, quarter) {
                Some(block) => layer.open(block).into_iter().for_each(|it| *it |= columns),
                None => layer.stirred |= columns,
            }
        }
    }
    Layers { all, bottom: span.bottom, tile_height }
}

#[inline(always)]
fn shape(
    site: &Site<'_>,
    cells: &mut Cells<'_>,
    points: &mut Machine,
    aquifers: &Aquifers<'_>,
    bending: &Bending,
    layers: &mut Layers,
) {
    let (span, root, all) = (site.model.span, cells.root(Route::Density), cells.all_lanes());
    let mut ys = (span.bottom..span.top()).step_by(layers.tile_height).collect();
    cells.sift_layers(&root, &mut ys, |y, [_, high]| {
        high + bending.most_at(y) <= 0.0 && layers.of(y).iter().all(|it| it.stirred == Plane::NONE)
    });
    let mut tiles = cells.tiles(ys.into_iter());
    cells.narrow(
        &root,
        &mut tiles,
        #[inline(always)]
        |tile, [low, high]| {
            let [least, most] = bending.range(tile);
            let (low, high) = (low + least, high + most);
            if low > 0.0 {
                layers.make_solid(tile, all);
            }
            low > 0.0 || high <= 0.0 && layers.get(tile, |it| &it.stirred) == 0
        },
    );
    let mut undecided = Vec::new();
    for tile in &tiles {
        let (mut density, mut bent) = (cells.values(&root, tile, all), None);
        if bending.range(tile) != [0.0; 2] {
            let bent = bent.insert(*density);
            bending.add_to(tile, bent);
            density = bent;
        }
        let solid = those(all, |lane| density[lane] > 0.0);
        layers.make_solid(tile, solid);
        for lane in each(layers.get(tile, |it| &it.stirred) & !solid) {
            let at = block_at(tile, lane);
            match aquifers.decide(at, density[lane], None) {
                Verdict::Undecided => undecided.push((at, density[lane])),
                verdict => layers.set(at, verdict),
            }
        }
    }
    let places: Vec<_> = undecided.iter().map(|it| site.world(it.0)).collect();
    for ((at, density), barrier) in
        undecided.into_iter().zip(site.at_points(points, Route::Barrier, &places))
    {
        layers.set(at, aquifers.decide(at, density, Some(barrier)));
    }
}

#[inline(always)]
fn paint(site: &Site<'_>, layers: &Layers, chunk: &mut ColumnBuf) {
    let model = site.model;
    for (y, layers) in (layers.bottom..).step_by(16).zip(layers.all.chunks(16)) {
        let is_mostly_stone = layers[8].solid.0[1] != 0;
        if is_mostly_stone {
            chunk.fill_section((y - model.height.min_y()) as usize / 16, model.stone);
        }
        for (y, &Layer { solid, fluid, lava, .. }) in (y..).zip(layers) {
            let rest = if is_mostly_stone {
                (!(solid | fluid | lava), Block::AIR)
            } else {
                (solid, model.stone)
            };
            for (plane, block) in
                [rest, (fluid & !solid, model.fluid), (lava & !solid, Block::LAVA)]
            {
                chunk.paint(y, plane.rows(), block);
            }
        }
    }
}

#[inline(always)]
fn lay_veins(site: &Site<'_>, cells: &mut Cells<'_>, layers: &mut Layers, chunk: &mut ColumnBuf) {
    let (span, height) = (site.model.span, cells.tile_height);
    let [toggle, ridged, gap] =
        [Route::VeinToggle, Route::VeinRidged, Route::VeinGap].map(|it| cells.root(it));
    let ys = (span.bottom..span.top()).step_by(height as usize);
    let mut tiles = cells.tiles(ys.filter(|&y| veins::may_lie_in(y..y + height, [f64::NAN; 2])));
    cells.narrow(&toggle, &mut tiles, |tile, range| {
        !veins::may_lie_in(tile.at[1]..tile.at[1] + height, range)
    });
    cells.narrow(&ridged, &mut tiles, |_, [low, _]| low >= 0.0);
    cells.narrow(&gap, &mut tiles, |_, _| false);
    let veins = Veins::new(site.seeded.ores);
    for tile in &tiles {
        let solid = layers.get(tile, |it| &it.solid);
        let ridges = cells.values(&ridged, tile, solid);
        let within = solid & !those(solid, |lane| ridges[lane] >= 0.0);
        if within != 0 {
            let toggles = *cells.values(&toggle, tile, within);
            let within = each(within)
                .filter(|&it| veins::kind(block_at(tile, it)[1], toggles[it]).is_some());
            let within = within.fold(0, |all, lane| all | 1 << lane);
            let gaps = cells.values(&gap, tile, within);
            for lane in each(within) {
                let at = site.world(block_at(tile, lane));
                veins
                    .block(at, toggles[lane], gaps[lane])
                    .into_iter()
                    .for_each(|it| chunk.set(at, it));
            }
        }
    }
}

fn fill_plainly(
    site: &Site<'_>,
    points: &mut Machine,
    aquifers: &Aquifers<'_>,
    bending: &Bending,
    chunk: &mut ColumnBuf,
) {
    let (model, mut interpreter, veins) =
        (site.model, site.interpreter(), Veins::new(site.seeded.ores));
    for at in (model.span.bottom..=model.highest_filled)
        .flat_map(|y| (0..256).map(move |it| place(it, y)))
    {
        let mut value = |route: Route| {
            interpreter.value(model.route(route), site.world(at), route.block_context())
        };
        let density = value(Route::Density) + bending.at(at);
        let verdict =
            if density > 0.0 { Verdict::Wall } else { decide(site, points, aquifers, at, density) };
        let block = match verdict {
            Verdict::Open(block) => Some(block),
            _ if !model.has_veins || value(Route::VeinRidged) >= 0.0 => None,
            _ => veins.block(site.world(at), value(Route::VeinToggle), value(Route::VeinGap)),
        };
        chunk.set(at, block.unwrap_or(model.stone));
    }
}

/// Never [`Verdict::Undecided`].
#[inline(always)]
pub fn decide(
    site: &Site<'_>,
    points: &mut Machine,
    aquifers: &Aquifers<'_>,
    at: [i32; 3],
    density: f64,
) -> Verdict {
    match aquifers.decide(at, density, None) {
        Verdict::Undecided => aquifers.decide(
            at,
            density,
            site.at_points(points, Route::Barrier, &[site.world(at)]).pop(),
        ),
        verdict => verdict,
    }
}
