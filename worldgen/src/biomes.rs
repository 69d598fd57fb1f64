//! Which biome a column is in, and what each looks like.

use chunkboard_voxel::{Biome, Block, NameError, plain_name};

use crate::lanes::{Lanes, rows_where, set_bits};
use crate::noise::named_seed;
use crate::settings::{BiomeRow, Species};
use crate::{Noise, Settings, Tile};

pub(crate) fn parse(name: &str) -> Result<Biome, NameError> {
    match plain_name(name).as_str() {
        "snowy_peaks" => "frozen_peaks".parse(),
        name => name.parse(),
    }
}

/// One row of the table, with everything filled in.
pub(crate) struct Look {
    pub biome: Biome,
    pub top: Option<Block>,
    pub filler: Option<Block>,
    pub trees: f32,
    pub species: &'static [Species],
    pub cold: bool,
    pub dry: bool,
    /// Temperature, humidity and the ground's y.
    ranges: [[f32; 2]; 3],
}

impl Look {
    fn new(row: &BiomeRow) -> Self {
        let biome = parse(&row.name).unwrap_or(Biome::PLAINS);
        let has = |words: &[&str]| words.iter().any(|word| biome.name().contains(word));
        let (top, filler) = match () {
            () if has(&["desert", "beach"]) => ("sand", "sand"),
            () if has(&["frozen_peaks", "jagged_peaks", "snowy_slopes"]) => ("snow_block", "stone"),
            () => ("", ""),
        };
        let (trees, species): (f32, &[Species]) = match () {
            () if has(&["taiga", "grove"]) => (0.8, &[Species::Spruce]),
            () if has(&["birch"]) => (1.0, &[Species::Birch]),
            () if has(&["forest", "jungle"]) => {
                (1.0, &[Species::Oak, Species::Oak, Species::Birch])
            }
            () => (0.02, &[Species::Oak]),
        };
        let ys = [row.min_y.unwrap_or(i32::MIN), row.max_y.unwrap_or(i32::MAX)];
        Self {
            biome,
            top: row.top.or(Block::named(top)),
            filler: row.filler.or(Block::named(filler)),
            trees: row.trees.unwrap_or(trees),
            species,
            cold: row.cold.unwrap_or(has(&["snowy", "frozen", "ice_", "jagged"])),
            dry: has(&["desert", "badlands"]),
            ranges: [row.temperature, row.humidity, ys.map(|y| y as f32)],
        }
    }
}

pub(crate) struct Biomes {
    pub looks: Vec<Look>,
    scale: f64,
}

impl Biomes {
    pub fn new(settings: &Settings) -> Self {
        let only = match &settings.biome {
            Some(name) => BiomeRow { name: name.clone(), ..BiomeRow::default() },
            // With no biome named, none thins the trees out.
            None => BiomeRow { name: "plains".into(), trees: Some(1.0), ..BiomeRow::default() },
        };
        let rows = if settings.biomes.is_empty() { &[only][..] } else { &settings.biomes };
        Self { looks: rows.iter().map(Look::new).collect(), scale: settings.climate_scale }
    }

    /// Temperature and humidity.
    #[inline(always)]
    pub fn climate(&self, seed: i64) -> [Noise; 2] {
        ["temperature", "humidity"]
            .map(|name| Noise::new(named_seed(seed, name), self.scale).fractal(4, 3.0, 0.3))
    }

    /// The row for one temperature, humidity and height.
    pub fn look(&self, values: [f32; 3]) -> &Look {
        let fits = |look: &&Look| {
            look.ranges.iter().zip(values).all(|([low, high], it)| (*low..=*high).contains(&it))
        };
        self.looks.iter().find(fits).unwrap_or(&self.looks[self.looks.len() - 1])
    }

    /// The row of each column of a chunk whose ground is at `heights`.
    #[inline(always)]
    pub fn choose<L: Lanes>(&self, seed: i64, origin: [i32; 2], heights: &Tile) -> [[u8; 16]; 16] {
        let last = self.looks.len() - 1;
        let (mut rows, mut left) = ([[last as u8; 16]; 16], [u16::MAX; 16]);
        let mut values = [*heights; 3];
        for (tile, noise) in values.iter_mut().zip(self.climate(seed)).filter(|_| last > 0) {
            noise.tile::<L>(origin, tile);
        }
        for (index, look) in self.looks[..last].iter().enumerate() {
            let mut matching = left;
            for (tile, [low, high]) in values.iter().zip(look.ranges) {
                let (tile, low, high) = (tile.as_flattened(), L::splat(low), L::splat(high));
                let outside = rows_where!(L, |at| low.above(L::load(&tile[at..]))
                    ^ L::load(&tile[at..]).above(high));
                matching = std::array::from_fn(|z| matching[z] & !outside[z]);
            }
            left = std::array::from_fn(|z| left[z] & !matching[z]);
            set_bits(matching).for_each(|[x, z]| rows[z as usize][x as usize] = index as u8);
        }
        rows
    }
}
