//! What a world looks like, from Rust or from a TOML file. The field names are the file's keys.

mod check;
mod error;
mod fields;
mod file;
pub(crate) mod limited;
mod parts;

use std::collections::BTreeMap;

use chunkboard_voxel::Block;
use serde::{Deserialize, Serialize};

pub use self::error::SettingsError;
use crate::Template;

/// The commented file that gives [`Settings::default_preset`].
pub const DEFAULT_PRESET: &str = include_str!("../default.toml");

/// Declares a table of settings, each field with its default.
macro_rules! table {
    ($(#[$doc:meta])* $name:ident { $($(#[$meta:meta])* $field:ident: $type:ty = $default:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$meta])* pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    };
}

table! {
    /// A world's settings. The `Default` is bare noise terrain, with every feature off.
    Settings {
        /// A seed for front ends to use when they are given none. Stages take their world's.
        #[serde(deserialize_with = "fields::seed")]
        seed: Option<i64> = None,
        /// The lowest y; a multiple of 16.
        min_y: i32 = -64,
        /// The number of layers; a multiple of 16.
        height: i32 = 384,
        /// Whether the sky gives light.
        sky_light: bool = true,
        /// The generator that features draw from.
        rng: Rng = Rng::Chacha8,
        /// Flat terrain.
        flat: Option<Flat> = None,
        /// Noise terrain, which is also what a world with neither gets.
        noise: Option<NoiseTerrain> = None,
        /// Changes to the noise terrain's heights.
        shaping: Shaping = Shaping::default(),
        /// One biome everywhere.
        biome: Option<String> = None,
        /// Or a table. The first row that matches a column wins; the last takes the rest.
        biomes: Vec<BiomeRow> = Vec::new(),
        /// Cycles of temperature and humidity per block.
        climate_scale: f64 = 0.002,
        /// Chambers and tunnels.
        caves: Option<Caves> = None,
        /// Veins.
        ores: Vec<Ore> = Vec::new(),
        /// Trees.
        trees: Option<Trees> = None,
        /// The smaller features.
        features: Features = Features::default(),
        /// Templates by name, beside the built-in `boulder`, `ruin`, `cabin`, `well` and `hall`.
        templates: BTreeMap<String, Template> = BTreeMap::new(),
        /// Templates placed by hand, in order, after the structures of the surface.
        placements: Vec<Placement> = Vec::new(),
        /// Templates placed all over the world.
        structures: Vec<Structure> = Vec::new(),
    }
}

/// Which generator features draw from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Rng {
    Chacha8,
    JavaLegacy,
    JavaXoroshiro,
}

table! {
    /// Layers of blocks.
    Flat {
        /// From the bottom of the world up.
        layers: Vec<Layer> = Vec::new(),
    }
}

/// One band of a flat world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Layer {
    /// What it is made of.
    pub block: Block,
    /// How thick it is; in a file, 1 unless given.
    #[serde(default = "fields::one")]
    pub height: u16,
}

table! {
    /// Hills and seas, on bedrock.
    NoiseTerrain {
        /// Water fills everything below this y.
        sea_level: i32 = 63,
        /// The mean y of the ground.
        base_height: f32 = 70.0,
        /// The most that the ground lies above or below that, before ridges.
        amplitude: f32 = 32.0,
        /// 1 to 16.
        octaves: u32 = 5,
        /// Of the first octave, in cycles per block.
        scale: f64 = 0.005,
        /// How much finer each octave is.
        lacunarity: f64 = 2.0,
        /// How much weaker.
        persistence: f32 = 0.5,
        /// The bulk of the ground.
        stone: Block = Block::STONE,
        /// The three blocks beneath the top one.
        filler: Block = Block::DIRT,
        /// The top block.
        top: Block = Block::GRASS_BLOCK,
        /// Top and filler at and below the sea level.
        beach: Block = Block::SAND,
        /// The sea.
        water: Block = Block::WATER,
    }
}

table! {
    /// Ridges, bends and terraces.
    Shaping {
        /// 0 to 1: how far ridges rise from the high ground.
        ridge_strength: f32 = 0.0,
        /// How many blocks the terrain is pushed sideways.
        warp_amplitude: f32 = 0.0,
        /// In cycles per block.
        warp_scale: f64 = 0.005,
        /// Heights are rounded down to multiples of this; 0 is off.
        terrace_step: u16 = 0,
    }
}

table! {
    /// Where a biome lies, and what differs from that biome's own look.
    BiomeRow {
        /// A biome of Java Edition, or `snowy_peaks`.
        name: String = String::new(),
        /// A range within −1 to 1.
        temperature: [f32; 2] = [-1.0, 1.0],
        /// Likewise.
        humidity: [f32; 2] = [-1.0, 1.0],
        /// The lowest y of its ground.
        min_y: Option<i32> = None,
        /// The highest.
        max_y: Option<i32> = None,
        /// Its top block.
        top: Option<Block> = None,
        /// The three blocks beneath.
        filler: Option<Block> = None,
        /// The share of tries at a tree that go ahead, 0 to 1.
        trees: Option<f32> = None,
        /// Whether it gets snow and ice.
        cold: Option<bool> = None,
    }
}

table! {
    /// Chambers, and tunnels where two noises cross.
    Caves {
        /// Chambers lie where their noise is above this; 1 is none.
        threshold: f32 = 0.5,
        /// 0 to 1; 0 is none.
        tunnel_width: f32 = 0.06,
        /// Caves at and below this y hold lava. In a file, `"none"` for none.
        #[serde(deserialize_with = "fields::level")]
        lava_level: Option<i32> = Some(-55),
        /// The blocks left above every cave; with 0, caves open to the sky.
        surface_depth: u16 = 0,
        /// Whether caves may open into the sea.
        under_water: bool = false,
        /// The lowest y; by default just above the world's bottom layer.
        min_y: Option<i32> = None,
        /// The highest.
        max_y: Option<i32> = None,
    }
}

table! {
    /// Veins where a 3D noise is high.
    Ore {
        /// Its noise is seeded from this. Where ores meet, the last id in lexical order wins.
        id: String = String::new(),
        /// The ore; it must be given.
        block: Block = Block::AIR,
        /// The lowest y; by default the world's.
        min_y: Option<i32> = None,
        /// The highest.
        max_y: Option<i32> = None,
        /// In cycles per block.
        scale: f64 = 0.12,
        /// Higher is rarer.
        threshold: f32 = 0.65,
        /// The only block that it takes the place of; by default the terrain's stone.
        replace: Option<Block> = None,
    }
}

table! {
    /// Trees, on grass and dirt.
    Trees {
        /// Tries per chunk.
        density: f32 = 4.0,
        /// Chosen among at random; if empty, the biome's.
        species: Vec<Species> = Vec::new(),
/// Whether leaves decay once their tree is felled, as the game's own do.
#[serde(skip_serializing_if = "std::ops::Not::not")]
leaves_decay: bool = false,
    }
}

/// A kind of tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Species {
    Oak,
    Birch,
    Spruce,
}

table! {
    /// Tries per chunk for each small feature. A fraction is a chance.
    Features {
        /// Rock spires; at most 1.
        spires: f32 = 0.0,
        /// Ponds; at most 1.
        water_lakes: f32 = 0.0,
        /// Pools of lava; at most 1.
        lava_lakes: f32 = 0.0,
        /// Mossy boulders; at most 1.
        boulders: f32 = 0.0,
        /// Amethyst geodes; at most 1.
        geodes: f32 = 0.0,
        /// Rooms with a spawner and a chest; at most 1.
        dungeons: f32 = 0.0,
        /// Sand, gravel and clay under water.
        discs: f32 = 0.0,
        /// Stalactites and stalagmites.
        dripstone: f32 = 0.0,
        /// On cave ceilings.
        glow_lichen: f32 = 0.0,
        /// Water and lava in cave walls.
        springs: f32 = 0.0,
        /// Grass and ferns.
        grass: f32 = 0.0,
        /// Flowers.
        flowers: f32 = 0.0,
        /// Cacti, in deserts.
        cacti: f32 = 0.0,
        /// Snow and ice in cold biomes.
        snow: bool = false,
    }
}

/// Which blocks a template may take the place of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Replace {
    All,
    Air,
}

/// The coordinates that are negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Mirror {
    None,
    X,
    Z,
    Xz,
}

table! {
    /// A template placed by hand, clipped to the world's height.
    Placement {
        /// The template's name.
        template: String = String::new(),
        /// Where its origin goes.
        position: [i32; 3] = [0; 3],
        /// Done first.
        mirror: Mirror = Mirror::None,
        /// 0, 90, 180 or 270 degrees, clockwise from above.
        rotation: u16 = 0,
        /// What it may take the place of.
        replace: Replace = Replace::All,
        /// Only its part in the chunk at this x and z.
        chunk: Option<[i32; 2]> = None,
    }
}

/// The steps in which structures can be placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum StructureStep {
    UndergroundStructures,
    SurfaceStructures,
    Strongholds,
}

table! {
    /// A template with one candidate in each cell of a grid.
    Structure {
        /// Its places are seeded from this. Within a step, later ids in lexical order write last.
        id: String = String::new(),
        /// The template's name.
        template: String = String::new(),
        /// When it is written.
        step: StructureStep = StructureStep::SurfaceStructures,
        /// The side of a cell, in blocks; at least 16.
        spacing: i32 = 256,
        /// The least distance between the origins of neighbouring cells; below `spacing`.
        separation: i32 = 0,
        /// The share of candidates that are tried.
        chance: f32 = 1.0,
        /// Added to its y.
        offset_y: i32 = 0,
        /// A fixed y for its origin. Without one, its lowest layer lies one block above the highest
        /// ground of its footprint; with one, slope, water and foundation do not apply.
        y: Option<i32> = None,
        /// The most that the ground of its footprint may vary.
        max_slope: Option<u16> = None,
        /// Fills the gap beneath its lowest layer.
        foundation: Option<Block> = None,
        /// Whether it may stand in the sea.
        underwater: bool = false,
        /// 0, 90, 180 or 270; by default one of them at random.
        rotation: Option<u16> = None,
        /// No origin lies nearer than this to x = z = 0.
        min_distance_from_origin: u32 = 0,
    }
}

impl Settings {
    /// The default world, with every feature on.
    pub fn default_preset() -> Self {
        Self::from_toml(DEFAULT_PRESET).expect("the preset is valid")
    }

    /// Has its templates placed as a saved world's record says. A world that was begun before they were
    /// [made to work in the game](Template::for_game) then goes on with the same blocks.
    pub fn follow(&mut self, recorded: &Settings) {
        for (name, template) in &mut self.templates {
            if recorded.templates.get(name).is_some_and(|it| it.for_game.is_none()) {
                template.for_game = None;
            }
        }
    }

    /// Bedrock, two layers of dirt, and grass.
    pub fn flat_preset() -> Self {
        let layers = [(Block::BEDROCK, 1), (Block::DIRT, 2), (Block::GRASS_BLOCK, 1)];
        let layers = layers.map(|(block, height)| Layer { block, height }).into();
        Self { flat: Some(Flat { layers }), ..Self::default() }
    }
}
