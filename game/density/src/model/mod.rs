//! A dimension as its packs describe it, checked, with every reference followed. It has no seed.

pub(crate) mod biomes;
pub(crate) mod carver;
pub(crate) mod function;
pub(crate) mod noises;
pub(crate) mod rule;
pub(crate) mod span;
pub(crate) mod spline;

use chunkboard_voxel::{Block, Height, NameError};

use self::biomes::{BiomeInfo, Biomes, Source};
use self::carver::Carver;
use self::function::{Functions, Shared};
use self::noises::{NoiseSpec, Noises};
use self::rule::Surface;
use self::span::{Span, YS};
use crate::error::{PackError, Result};
use crate::pack::file::full_name;
use crate::pack::json::At;
use crate::pack::library::Library;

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

pub(crate) struct Model {
    /// The file of its noise settings.
    pub origin: String,
    pub height: Height,
    pub has_sky: bool,
    pub has_ceiling: bool,
    pub span: Span,
    /// The width and height of the cells whose corners are interpolated between.
    pub cell: [i32; 2],
    pub sea_level: i32,
    pub stone: Block,
    pub fluid: Block,
    pub has_aquifers: bool,
    pub has_veins: bool,
    pub is_legacy: bool,
    routes: Vec<Shared>,
    pub noises: Vec<NoiseSpec>,
    pub source: Source,
    pub biomes: Vec<BiomeInfo>,
    pub carvers: Vec<Carver>,
    pub surface: Surface,
}

impl Model {
    pub fn route(&self, route: Route) -> &Shared {
        &self.routes[route as usize]
    }

    pub fn read(library: &mut Library<'_>, name: &str) -> Result<Self> {
        if let Some(own) = library.find("dimension", name)? {
            return Self::dimension(library, &own.root());
        }
        let preset = library.find("worldgen/world_preset", "normal")?.ok_or_else(|| {
            let cause = "no pack describes it; give the game's jar first, and then the packs that change it";
            PackError::new(format_args!("dimension {name}"), cause)
        })?;
        let all = preset.root().get("dimensions")?;
        let found = all.maybe(&full_name(name)).or_else(|| all.maybe(name)).ok_or_else(|| {
            let known = all.value.as_object().into_iter().flat_map(|it| it.keys());
            all.error(NameError::unknown("dimension", name, known.map(|it| &**it)))
        })?;
        Self::dimension(library, &found)
    }

    fn dimension(library: &mut Library<'_>, at: &At<'_>) -> Result<Self> {
        let kind = library.follow("dimension_type", &at.get("type")?, |_, it| {
            Ok((height(&it)?, it.get("has_skylight")?.flag()?, it.get("has_ceiling")?.flag()?))
        })?;
        let generator = at.get("generator")?;
        generator.kind("generator", "noise")?;
        library.follow("worldgen/noise_settings", &generator.get("settings")?, |library, it| {
            Self::settings(library, &it, &generator.get("biome_source")?, kind)
        })
    }

    fn settings(
        library: &mut Library<'_>,
        at: &At<'_>,
        source: &At<'_>,
        (world, has_sky, has_ceiling): (Height, bool, bool),
    ) -> Result<Self> {
        let noise = at.get("noise")?;
        let own = height(&noise)?;
        let bottom = own.min_y().max(world.min_y());
        let span = Span { bottom, blocks: own.max_y().min(world.max_y()) + 1 - bottom };
        if span.blocks <= 0 {
            return Err(noise.error("it lies outside the height of the dimension's type"));
        }
        let (across, up) = (noise.get("size_horizontal")?, noise.get("size_vertical")?);
        let cell = [4 * across.int(1..=4)?, 4 * up.int(1..=4)?];
        if cell[0] == 12 {
            return Err(across.error("cells of 12 blocks do not fill a chunk; use 1, 2 or 4"));
        }
        let (mut noises, mut functions, router) =
            (Noises::default(), Functions::default(), at.get("noise_router")?);
        let routes =
            ROUTES.split(' ').map(|key| functions.read(library, &mut noises, &router.get(key)?));
        let routes = routes.collect::<Result<_>>()?;
        let mut biomes = Biomes::new(span);
        let source = biomes.source(library, source)?;
        let surface =
            Surface::read(library, &mut noises, &biomes.all, span, &at.get("surface_rule")?)?;
        Ok(Self {
            origin: at.place(),
            height: world,
            has_sky,
            has_ceiling,
            span,
            cell,
            sea_level: at.get("sea_level")?.int(YS)?,
            stone: at.get("default_block")?.block()?,
            fluid: at.get("default_fluid")?.block()?,
            has_aquifers: at.get("aquifers_enabled")?.flag()?,
            has_veins: at.get("ore_veins_enabled")?.flag()?,
            is_legacy: at.get("legacy_random_source")?.flag()?,
            routes,
            noises: noises.all,
            source,
            biomes: biomes.all,
            carvers: biomes.carvers,
            surface,
        })
    }
}

fn height(at: &At<'_>) -> Result<Height> {
    Height::new(at.get("min_y")?.int(YS)?, at.get("height")?.int(YS)?).ok_or_else(|| {
        at.error("min_y and height must be multiples of 16, within y = -2032 to 2031")
    })
}
