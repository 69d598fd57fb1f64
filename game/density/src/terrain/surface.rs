//! The stage `surface`: the dimension's stone, replaced by what its rules say.

use chunkboard_voxel::{Block, ColumnBuf, SectionView};

use super::ground::{Depths, Ground, NO_WATER};
use super::landmarks;
use super::plane::{Plane, column_of, place};
use super::rule_layers::{self, LayerRules};
use super::rule_point::{self, Spot, is_steep, near_surface};
use super::site::Site;
use super::zoom::Zoom;
use crate::tuning::{Optimisation, vectorised};

/// By layer, [`Depths::below`].
#[derive(Default)]
pub(crate) struct Memory(Vec<[i16; 256]>);

/// The few blocks that the stage before places, by kind.
#[derive(Clone, Copy)]
struct Kinds {
    airs: [u16; 3],
    fluids: [u16; 3],
}

impl Kinds {
    #[inline(always)]
    fn of(self, block: Block) -> (bool, bool) {
        let among = |[a, b, c]: [u16; 3]| (block.id() == a) | (block.id() == b) | (block.id() == c);
        (among(self.airs), among(self.fluids))
    }
}

#[inline(always)]
fn layer_of(chunk: &ColumnBuf, layer: usize) -> [Block; 256] {
    match chunk.section(layer / 16) {
        SectionView::Uniform(block) => [block; 256],
        SectionView::Mixed(blocks) => blocks.as_chunks().0[layer % 16],
    }
}

/// `corners` has the rough level of the ground at the chunk's four.
pub fn dress(
    site: &Site<'_>,
    memory: &mut Memory,
    corners: [i32; 4],
    zoom: &Zoom,
    chunk: &mut ColumnBuf,
) {
    let (model, arch) = (site.model, site.tuning.arch());
    if model.layers.is_some() {
        return;
    }
    let those = |usual: Block, test: fn(Block) -> bool| {
        [usual, model.stone, model.fluid].map(|it| if test(it) { it } else { usual }.id())
    };
    let kinds = Kinds {
        airs: those(Block::AIR, Block::is_air),
        fluids: those(Block::LAVA, Block::has_fluid),
    };
    let before = vectorised!(arch, measure(site, kinds, chunk, &mut memory.0));
    let biomes = landmarks::landmark_biomes(site, zoom, &before);
    let after = match landmarks::raise_pillars(site, &biomes, &before, chunk) {
        true => vectorised!(arch, measure(site, kinds, chunk, &mut memory.0)),
        false => before,
    };
    let ground = vectorised!(arch, ground(site, corners, [&before, &after]));
    vectorised!(arch, apply_rules(site, kinds, &memory.0, (&ground, corners), zoom, chunk));
    landmarks::float_icebergs(site, &biomes, &before, &ground, chunk);
}

/// Fills `below` up to the highest block, and returns the y above each column's.
#[inline(always)]
fn measure(
    site: &Site<'_>,
    kinds: Kinds,
    chunk: &ColumnBuf,
    below: &mut Vec<[i16; 256]>,
) -> [i16; 256] {
    let height = site.model.height;
    let filled =
        (0..height.sections()).rfind(|it| chunk.section(*it) != SectionView::Uniform(Block::AIR));
    let (mut tops, mut stone) = ([height.min_y() as i16; 256], [0i16; 256]);
    below.clear();
    for layer in 0..filled.map_or(0, |it| 16 * it + 16) {
        let (blocks, over) = (layer_of(chunk, layer), (height.min_y() + layer as i32 + 1) as i16);
        for column in 0..256 {
            let (is_air, is_fluid) = kinds.of(blocks[column]);
            stone[column] = if is_air | is_fluid { 0 } else { stone[column] + 1 };
            tops[column] = std::hint::select_unpredictable(is_air, tops[column], over);
        }
        below.push(stone);
    }
    tops
}

#[inline(always)]
fn ground(site: &Site<'_>, corners: [i32; 4], [before, after]: [&[i16; 256]; 2]) -> Ground {
    let (mut depths, mut near) = ([0; 256], [0; 256]);
    if let Some(noise) = site.model.surface.depth {
        let noise = rule_layers::noise_in(site, noise, 0, Plane::ALL);
        for column in 0..256 {
            depths[column] = rule_point::depth_from(site, noise[column], place(column, 0));
            near[column] = near_surface(corners, place(column, 0), depths[column]);
        }
    }
    // The game goes by x and then z, and so sees only the pillars of the columns up to this one.
    let steep = Plane::of(|column| {
        let at = place(column, 0);
        let seen = |x, z| if (x, z) <= (at[0], at[2]) { after } else { before };
        is_steep(at, |x, z| seen(x, z)[column_of([x, 0, z])].into())
    });
    Ground {
        depths,
        near_surface: near,
        lowest_near_surface: near.into_iter().fold(i32::MAX, i32::min),
        steep,
    }
}

#[inline(always)]
fn apply_rules(
    site: &Site<'_>,
    kinds: Kinds,
    below: &[[i16; 256]],
    (ground, corners): (&Ground, [i32; 4]),
    zoom: &Zoom,
    chunk: &mut ColumnBuf,
) {
    let (model, mut rules) = (site.model, LayerRules::new(site, ground, zoom));
    let by_layer =
        site.tuning.has(Optimisation::SurfaceLayers) && site.tuning.has(Optimisation::Compiling);
    if kinds.of(model.stone) != (false, false) {
        return;
    }
    let (mut above, mut water) = ([0i16; 256], [NO_WATER; 256]);
    for (layer, below) in below.iter().enumerate().rev() {
        let (blocks, y) = (layer_of(chunk, layer), model.height.min_y() + layer as i32);
        for column in 0..256 {
            let (is_air, is_fluid) = kinds.of(blocks[column]);
            above[column] = if is_air { 0 } else { above[column] + i16::from(!is_fluid) };
            let level = water[column].max(if is_fluid { y as i16 + 1 } else { NO_WATER });
            water[column] = if is_air { NO_WATER } else { level };
        }
        let plain = Plane::of(|it| blocks[it] == model.stone);
        if by_layer && plain != Plane::NONE {
            rules.paint(y, plain, &Depths { above: &above, below, water: &water }, chunk);
            continue;
        }
        for column in plain.columns() {
            let spot = Spot {
                at: place(column, y),
                corners,
                depth: ground.depths[column],
                stone: [above[column].into(), below[column].into()],
                water: Some(water[column].into()).filter(|_| water[column] != NO_WATER),
                is_steep: ground.steep.rows()[column / 16] >> (column % 16) & 1 == 1,
                biome: &|at| zoom.biome(at),
            };
            rule_point::paint(site, &spot, chunk);
        }
    }
}
