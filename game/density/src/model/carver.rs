//! Carvers as packs write them.

use chunkboard_pack::provider::{Floats, Heights, Span};
use chunkboard_pack::{At, BlockSet, Library, Member, Registry, Result};
use rustc_hash::FxHashMap;

const FOLDER: &str = "worldgen/configured_carver";
/// In a dimension.
const MAX_CARVERS: usize = 4096;
/// Of a biome's carvers, and of the tunnels that they start in a chunk on average. Each chunk follows
/// those of 289 chunks. The game's overworld has 3 carvers and 1 tunnel.
const MAX_IN_BIOME: usize = 256;
/// Of a canyon, in usual lengths. A longer one leaves the chunks that it may carve.
const MAX_LENGTH: f32 = 64.0;
/// About how many tunnels a cave has.
const CAVE_TUNNELS: f32 = 4.0;

pub(crate) struct Carver {
    pub probability: f32,
    pub y: Heights,
    pub y_scale: Floats,
    pub lava_level: i32,
    pub replaces: BlockSet,
    pub shape: Shape,
}

pub(crate) enum Shape {
    Cave { is_nether: bool, across: Floats, up: Floats, floor: Floats },
    Canyon(Canyon),
}

pub(crate) struct Canyon {
    pub pitch: Floats,
    pub length: Floats,
    pub thickness: Floats,
    pub smoothness: i32,
    pub across: Floats,
    /// Everywhere, and what is added towards the middle.
    pub up: [f32; 2],
}

/// Those of a dimension, each once.
pub(super) struct Carvers {
    pub all: Vec<Carver>,
    /// By name, or by the JSON of one that has none.
    ids: FxHashMap<String, usize>,
    registry: Registry,
    blocks: Registry,
}

impl Carvers {
    pub fn new() -> Self {
        Self {
            all: Vec::new(),
            ids: FxHashMap::default(),
            registry: Registry::new(FOLDER, |_| false),
            blocks: Registry::blocks(),
        }
    }

    /// The places in `all` of a biome's set.
    pub fn of_biome(
        &mut self,
        library: &mut Library<'_>,
        span: Span,
        set: At<'_>,
    ) -> Result<Vec<usize>> {
        if set.maybe("air").or(set.maybe("liquid")).is_some() {
            return Err(set.invalid("since 1.21.2 this is one list, with no \"air\" or \"liquid\""));
        }
        let members = self.registry.set(library, set)?;
        if members.len() > MAX_IN_BIOME {
            return Err(set.unsupported("it is over the limit of 256 carvers"));
        }
        let ids = members.into_iter().map(|it| self.id(library, span, it));
        let ids: Vec<_> = ids.collect::<Result<_>>()?;
        if ids.iter().map(|&id| self.all[id].tunnels()).sum::<f32>() > MAX_IN_BIOME as f32 {
            let cause = "by their probability and length, they are over the limit of 256 tunnels in a chunk";
            return Err(set.unsupported(cause));
        }
        Ok(ids)
    }

    fn id(&mut self, library: &mut Library<'_>, span: Span, member: Member<'_>) -> Result<usize> {
        let key = member.name.as_deref().map_or_else(|| member.at.to_string(), String::from);
        if let Some(&id) = self.ids.get(&key) {
            return Ok(id);
        }
        if self.all.len() == MAX_CARVERS {
            return Err(member.at.unsupported("the dimension is over the limit of 4,096 carvers"));
        }
        let file = member.name.map(|name| library.get(FOLDER, &name, member.at)).transpose()?;
        let at = file.as_ref().map_or(member.at, |it| it.root());
        self.all.push(Carver::read(library, &mut self.blocks, span, at)?);
        Ok(*self.ids.entry(key).or_insert(self.all.len() - 1))
    }
}

impl Carver {
    fn read(
        library: &mut Library<'_>,
        blocks: &mut Registry,
        span: Span,
        at: At<'_>,
    ) -> Result<Self> {
        let shape = match at.kind()? {
            "cave" => Shape::cave(at.get("config")?, false)?,
            "nether_cave" => Shape::cave(at.get("config")?, true)?,
            "canyon" => Shape::canyon(at.get("config")?)?,
            _ => return Err(at.unknown_kind("carver", "cave nether_cave canyon")),
        };
        let config = at.get("config")?;
        if let Some(mode) = config.maybe("debug_settings").and_then(|it| it.maybe("debug_mode"))
            && mode.flag()?
        {
            return Err(mode.unsupported("in this mode a carver places markers"));
        }
        Ok(Self {
            probability: config.get("probability")?.float_in(0.0..=1.0)?,
            y: Heights::read(span, config.get("y")?)?,
            y_scale: Floats::read(config.get("yScale")?)?,
            lava_level: span.anchor(config.get("lava_level")?)?,
            replaces: BlockSet::read(library, blocks, config.get("replaceable")?)?,
            shape,
        })
    }

    /// About how many tunnels of the usual length it starts in a chunk.
    fn tunnels(&self) -> f32 {
        match &self.shape {
            Shape::Cave { .. } => self.probability * CAVE_TUNNELS,
            Shape::Canyon(canyon) => self.probability * canyon.length.most().max(1.0),
        }
    }
}

impl Shape {
    fn cave(config: At<'_>, is_nether: bool) -> Result<Self> {
        Ok(Self::Cave {
            is_nether,
            across: Floats::read(config.get("horizontal_radius_multiplier")?)?,
            up: Floats::read(config.get("vertical_radius_multiplier")?)?,
            floor: Floats::read(config.get("floor_level")?)?,
        })
    }

    fn canyon(config: At<'_>) -> Result<Self> {
        let shape = config.get("shape")?;
        let factor = shape.get("distance_factor")?;
        let length = Floats::read(factor)?;
        if length.most() > MAX_LENGTH || length.most().is_nan() {
            return Err(factor.unsupported("it can be over the limit of 64"));
        }
        Ok(Self::Canyon(Canyon {
            pitch: Floats::read(config.get("vertical_rotation")?)?,
            length,
            thickness: Floats::read(shape.get("thickness")?)?,
            smoothness: shape.get("width_smoothness")?.int_in(1..=i32::MAX)?,
            across: Floats::read(shape.get("horizontal_radius_factor")?)?,
            up: [
                shape.get("vertical_radius_default_factor")?.float()?,
                shape.get("vertical_radius_center_factor")?.float()?,
            ],
        }))
    }
}
