//! The pillars of eroded badlands and the icebergs of frozen oceans, which no pack can turn off.

use chunkboard_voxel::{Block, ColumnBuf};

use super::ground::Ground;
use super::plane::place;
use super::site::{Site, block};
use super::zoom::Zoom;
use crate::model::biomes::BiomeInfo;
use crate::model::noises::NoiseId;

/// The columns that may have one, with their biomes.
type Candidates<'a> = Vec<(usize, &'a BiomeInfo)>;

/// `tops` has the y above each column's highest block.
pub(super) fn landmark_biomes<'a>(
    site: &Site<'a>,
    zoom: &Zoom,
    tops: &[i16; 256],
) -> Candidates<'a> {
    let biome = |id: u16| &site.model.biomes[usize::from(id)];
    let has_any = |it: &BiomeInfo| it.has_pillars || it.has_icebergs;
    if !zoom.all().iter().any(|it| has_any(biome(*it))) {
        return Vec::new();
    }
    let y = |column: usize| if site.model.is_legacy { 0 } else { tops[column].into() };
    (0..256)
        .map(|it| (it, biome(zoom.biome(place(it, y(it))))))
        .filter(|it| has_any(it.1))
        .collect()
}

/// How strongly a column has one, and a function for its roof.
fn landmark(
    site: &Site<'_>,
    noises: [NoiseId; 3],
    scales: [f64; 2],
    column: usize,
) -> (f64, impl Fn() -> f64) {
    let at = site.world(place(column, 0));
    let noise = move |nth: usize, scale: f64| {
        site.seeded.noises[noises[nth]].at(at.map(|it| f64::from(it) * scale))
    };
    ((noise(0, 1.0) * 8.25).abs().min(noise(1, scales[0]) * 15.0), move || {
        (noise(2, scales[1]) * 1.5).abs()
    })
}

/// Returns whether there are any.
pub(super) fn raise_pillars(
    site: &Site<'_>,
    biomes: &Candidates<'_>,
    tops: &[i16; 256],
    chunk: &mut ColumnBuf,
) -> bool {
    let (model, mut any) = (site.model, false);
    for (noises, &(column, _)) in biomes
        .iter()
        .filter(|it| it.1.has_pillars)
        .filter_map(|it| Some((model.surface.pillars?, it)))
    {
        let (strength, roof) = landmark(site, noises, [0.2, 0.75], column);
        let top =
            (64.0 + (strength * strength * 2.5).min((roof() * 50.0).ceil() + 24.0)).floor() as i32;
        let bottom = i32::from(tops[column]);
        let mut under = (model.height.min_y()..bottom).rev().map(|y| chunk.block(place(column, y)));
        if strength > 0.0
            && under
                .find(|it| [model.stone, Block::WATER].contains(it))
                .is_none_or(|it| it == model.stone)
        {
            (bottom..=top.min(model.height.max_y()))
                .for_each(|y| chunk.set(place(column, y), model.stone));
            any |= bottom <= top;
        }
    }
    any
}

pub(super) fn float_icebergs(
    site: &Site<'_>,
    biomes: &Candidates<'_>,
    tops: &[i16; 256],
    ground: &Ground,
    chunk: &mut ColumnBuf,
) {
    let (model, sea) = (site.model, site.model.sea_level);
    for (noises, &(column, biome)) in biomes
        .iter()
        .filter(|it| it.1.has_icebergs)
        .filter_map(|it| Some((model.surface.icebergs?, it)))
    {
        let (strength, roof) = landmark(site, noises, [1.28, 1.17], column);
        if strength <= 1.8 {
            continue;
        }
        let melted =
            if biome.temperature_at(site.world(place(column, sea)), sea) > 0.1 { 2.0 } else { 0.0 };
        let size = (strength * strength * 1.2).min((roof() * 40.0).ceil() + 14.0) - melted;
        let (keel, peak) = if size > 2.0 {
            (f64::from(sea) - size - 7.0, size + f64::from(sea))
        } else {
            (0.0, 0.0)
        };
        let mut random = site.seeded.root.at(site.world(place(column, 0)));
        let (mut snow_left, snow_line) = (3 + random.below(4), sea + 18 + random.below(10));
        let (from, [ice, snow]) = (
            i32::from(tops[column]).max((peak as i32).min(8192) + 1),
            ["packed_ice", "snow_block"].map(block),
        );
        for y in (ground.near_surface[column].max(-8192)..=from).rev() {
            let freezes = match chunk.block(place(column, y)) {
                Block::WATER => y > keel as i32 && y < sea && keel != 0.0 && random.double() > 0.15,
                other => other.is_air() && y < peak as i32 && random.double() > 0.01,
            };
            if freezes {
                let is_snow = snow_left > 0 && y > snow_line;
                snow_left -= i32::from(is_snow);
                chunk.set(place(column, y), if is_snow { snow } else { ice });
            }
        }
    }
}
