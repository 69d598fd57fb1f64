//! A dimension as its packs describe it, checked, with every reference followed. It has no seed.

pub(crate) mod biomes;
pub(crate) mod carver;
pub(crate) mod declared;
mod flat;
pub(crate) mod function;
pub(crate) mod noises;
pub(crate) mod rule;
pub(crate) mod spline;

use chunkboard_pack::provider::Span;
use chunkboard_pack::{At, Library, Result};
use chunkboard_voxel::{Block, Height};

use self::biomes::{BiomeInfo, Biomes, Climate, Source};
use self::carver::Carver;
use self::function::{Function, Functions, Shared};
use self::noises::{NoiseSpec, Noises};
use self::rule::Surface;
use crate::math::FAR;

/// The functions that the game asks a dimension for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    Temperature,
    Humidity,
    Continents,
    Erosion,
    Depth,
    Weirdness,
    Barrier,
    Floodedness,
    Spread,
    Lava,
    SurfaceLevel,
    Density,
    VeinToggle,
    VeinRidged,
    VeinGap,
}

/// Their keys, in that order.
const ROUTES: &str = "temperature vegetation continents erosion depth ridges barrier \
    fluid_level_floodedness fluid_level_spread lava preliminary_surface_level final_density \
    vein_toggle vein_ridged vein_gap";
/// What the game needs of a dimension's type, and of noise settings, and terrain does not.
const TYPE_KEYS: &str = "has_ender_dragon_fight coordinate_scale logical_height infiniburn \
    ambient_light monster_spawn_light_level monster_spawn_block_light_limit";
const SETTINGS_KEYS: &str = "spawn_target disable_mob_generation";

pub(crate) struct Model {
    /// The file of its generator's settings.
    pub origin: String,
    pub height: Height,
    pub has_sky: bool,
    pub has_ceiling: bool,
    /// Where the noise and the dimension overlap.
    pub span: Span,
    /// What anchors and carvers go by. It is higher than `span` if the two overlap only in part.
    pub anchors: Span,
    /// The lowest y of the generator's settings, which may lie below the dimension.
    pub floor: i32,
    /// The game fills whole cells only, which may end below the top of `span`.
    pub highest_filled: i32,
    /// The width and height of the cells whose corners are interpolated between.
    pub cell: [i32; 2],
    /// From the bottom up. With these there is no noise, no surface and no carver.
    pub layers: Option<Vec<Block>>,
    pub sea_level: i32,
    pub stone: Block,
    pub fluid: Block,
    pub has_aquifers: bool,
    pub has_veins: bool,
    pub is_legacy: bool,
    routes: Vec<Shared>,
    /// Whether one of those asks how structures bend the ground.
    pub names_bending: bool,
    pub noises: Vec<NoiseSpec>,
    pub source: Source,
    pub biomes: Vec<BiomeInfo>,
    pub carvers: Vec<Carver>,
    pub surface: Surface,
    /// The climates in which players should start.
    pub spawn_targets: Vec<Climate>,
}

/// What terrain needs of a `dimension_type`.
#[derive(Clone, Copy)]
struct Kind {
    height: Height,
    has_sky: bool,
    has_ceiling: bool,
}

impl Kind {
    fn read(library: &mut Library<'_>, at: At<'_>) -> Result<Self> {
        library.note_missing(at, TYPE_KEYS);
        let Span { bottom, blocks } = span(at)?;
        Ok(Self {
            height: Height::new(bottom, blocks).ok_or_else(|| at.invalid("its height is 0"))?,
            has_sky: at.get("has_skylight")?.flag()?,
            has_ceiling: at.get("has_ceiling")?.flag()?,
        })
    }

    fn span(self) -> Span {
        Span { bottom: self.height.min_y(), blocks: 16 * self.height.sections() as i32 }
    }
}

impl Model {
    pub fn route(&self, route: Route) -> &Shared {
        &self.routes[route as usize]
    }

    /// From a dimension's definition.
    pub fn read(library: &mut Library<'_>, at: At<'_>) -> Result<Self> {
        let kind = library.follow("dimension_type", at.get("type")?, Kind::read)?;
        let generator = at.get("generator")?;
        match generator.kind()? {
            "noise" => {
                let source = generator.get("biome_source")?;
                library.follow(
                    "worldgen/noise_settings",
                    generator.get("settings")?,
                    |library, it| Self::of_noise(library, it, source, kind),
                )
            }
            "flat" => Self::of_layers(library, generator.get("settings")?, kind),
            "debug" => {
                Err(generator.unsupported("this generator shows every block, and no terrain"))
            }
            _ => Err(generator.unknown_kind("generator", "noise flat debug")),
        }
    }

    fn of_layers(library: &mut Library<'_>, at: At<'_>, kind: Kind) -> Result<Self> {
        let mut biomes = Biomes::new(None);
        let source = biomes.fixed(library, &flat::biome(at)?, at)?;
        Ok(Self {
            origin: at.place(),
            height: kind.height,
            has_sky: kind.has_sky,
            has_ceiling: kind.has_ceiling,
            span: kind.span(),
            anchors: kind.span(),
            floor: 0,
            names_bending: false,
            highest_filled: kind.height.max_y(),
            cell: [16; 2],
            layers: Some(flat::layers(at, kind.height)?),
            sea_level: flat::SEA_LEVEL,
            stone: Block::AIR,
            fluid: Block::AIR,
            has_aquifers: false,
            has_veins: false,
            is_legacy: false,
            routes: ROUTES.split(' ').map(|_| Function::Constant(0.0).into()).collect(),
            noises: Vec::new(),
            source,
            biomes: biomes.all,
            carvers: Vec::new(),
            surface: Surface::default(),
            spawn_targets: Vec::new(),
        })
    }

    fn of_noise(library: &mut Library<'_>, at: At<'_>, source: At<'_>, kind: Kind) -> Result<Self> {
        library.note_missing(at, SETTINGS_KEYS);
        let noise = at.get("noise")?;
        let (own, world) = (span(noise)?, kind.span());
        let bottom = own.bottom.max(world.bottom);
        let overlap = Span { bottom, blocks: own.top().min(world.top()) + 1 - bottom };
        let anchors = Span { bottom, blocks: own.blocks.min(world.blocks) };
        let is_empty = overlap.blocks <= 0;
        let cell = cell(noise)?;

        let mut noises = Noises::default();
        let mut functions = Functions::default();
        let router = at.get("noise_router")?;
        let routes =
            ROUTES.split(' ').map(|key| functions.read(library, &mut noises, router.get(key)?));
        let routes = routes.collect::<Result<_>>()?;
        let mut biomes = Biomes::new(Some(anchors).filter(|_| !is_empty));
        let source = biomes.source(library, source)?;
        let surface =
            Surface::read(library, &mut noises, &biomes, anchors, at.get("surface_rule")?)?;
        Ok(Self {
            origin: at.place(),
            height: kind.height,
            has_sky: kind.has_sky,
            has_ceiling: kind.has_ceiling,
            span: if is_empty { world } else { overlap },
            anchors,
            floor: own.bottom,
            names_bending: functions.names_bending,
            highest_filled: highest_filled(library, noise, overlap, cell[1]),
            cell,
            layers: is_empty.then(Vec::new),
            sea_level: at.get("sea_level")?.int()?.clamp(-FAR, FAR),
            stone: at.get("default_block")?.block_state(library)?,
            fluid: at.get("default_fluid")?.block_state(library)?,
            has_aquifers: at.get("aquifers_enabled")?.flag()? && !is_empty,
            has_veins: at.get("ore_veins_enabled")?.flag()?,
            is_legacy: at.get("legacy_random_source")?.flag()?,
            routes,
            noises: noises.all,
            source,
            biomes: biomes.all,
            carvers: biomes.carvers.all,
            surface,
            spawn_targets: spawn_targets(library, at),
        })
    }
}

/// It may be empty.
fn span(at: At<'_>) -> Result<Span> {
    let span = Span {
        bottom: at.get("min_y")?.int_in(-2032..=2031)?,
        blocks: at.get("height")?.int_in(0..=4064)?,
    };
    if (span.bottom | span.blocks) % 16 != 0 || span.top() > 2031 {
        let cause = "min_y and height must be multiples of 16, within y = -2032 to 2031";
        return Err(at.invalid(cause));
    }
    Ok(span)
}

fn cell(noise: At<'_>) -> Result<[i32; 2]> {
    let across = noise.get("size_horizontal")?;
    match [4 * across.int_in(1..=4)?, 4 * noise.get("size_vertical")?.int_in(1..=4)?] {
        [12, _] => Err(across.unsupported("cells of 12 blocks do not fill a chunk; use 1, 2 or 4")),
        cell => Ok(cell),
    }
}

fn highest_filled(library: &mut Library<'_>, noise: At<'_>, span: Span, cell_height: i32) -> i32 {
    if span.bottom % cell_height != 0 {
        let words = "its bottom is no multiple of its cells' height, so the game would start below it, and fail if the dimension ends there";
        library.warn(noise, words);
        return span.top();
    }
    span.top() - span.blocks % cell_height
}

/// They change no block, so a fault in them refuses nothing.
fn spawn_targets(library: &mut Library<'_>, settings: At<'_>) -> Vec<Climate> {
    const MAX_TARGETS: usize = 4096;
    let Some(list) = settings.maybe("spawn_target") else { return Vec::new() };
    let targets = list.list().and_then(|it| it.take(MAX_TARGETS).map(biomes::climate).collect());
    targets.unwrap_or_else(|error| {
        library.pass_over(&error);
        Vec::new()
    })
}
