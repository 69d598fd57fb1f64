//! Placement modifiers. Each turns one position into none, one or several.

use chunkboard_density::ground::patch_noise;
use chunkboard_pack::provider::{Heights, Ints};
use chunkboard_pack::random::Bits;
use chunkboard_pack::{At, Result};
use chunkboard_voxel::{Block, Direction};

use crate::predicate::{Predicate, direction, position};
use crate::reader::{Optional, Reader};
use crate::state::State;
use crate::{Heightmap, Level, Pos, Random};

const TYPES: &str = "biome block_predicate_filter count count_on_every_layer environment_scan \
    fixed_placement height_range heightmap in_square noise_based_count noise_threshold_count \
    random_offset rarity_filter surface_relative_threshold_filter surface_water_depth_filter";

pub(crate) enum Modifier {
    /// It gives copies of its position.
    Repeat(Count),
    /// It gives one position or none.
    Move(Move),
    /// On each floor of random columns, from the highest floor down.
    EveryLayer(Ints),
    /// Those of these that are in the chunk.
    Fixed(Vec<Pos>),
}

pub(crate) enum Count {
    Drawn(Ints),
    ByNoise { ratio: i32, factor: f64, offset: f64 },
    ByThreshold { level: f64, below: i32, above: i32 },
}

pub(crate) enum Move {
    InSquare,
    Offset {
        across: Ints,
        up: Ints,
    },
    HeightRange(Heights),
    OnHeightmap(Heightmap),
    Scan(Scan),
    Biome,
    /// The chance to go on.
    Rarity(f32),
    Filter(Predicate),
    NearSurface {
        map: Heightmap,
        least: i32,
        most: i32,
    },
    WaterDepth(i32),
}

/// Looks up or down for a block.
pub(crate) struct Scan {
    way: Direction,
    target: Predicate,
    allowed: Predicate,
    steps: i32,
}

/// Coordinates are divided by it, and must then still fit the noise's grid of 32 bits.
fn noise_factor(at: At<'_>) -> Result<f64> {
    let factor = Some(at.number()?).filter(|factor| factor.abs() >= 0.05);
    factor.ok_or_else(|| at.unsupported("it is nearer to zero than the limit of 0.05"))
}

impl Modifier {
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let int = |key| at.get(key)?.int();
        let map = || Heightmap::read(at.get("heightmap")?);
        Ok(match at.kind()? {
            "count" => Self::Repeat(Count::Drawn(Ints::read_in(at.get("count")?, 0..=4096)?)),
            "noise_based_count" => Self::Repeat(Count::ByNoise {
                ratio: int("noise_to_count_ratio")?,
                factor: noise_factor(at.get("noise_factor")?)?,
                offset: at.or("noise_offset", 0.0, At::number)?,
            }),
            "noise_threshold_count" => Self::Repeat(Count::ByThreshold {
                level: at.get("noise_level")?.number()?,
                below: int("below_noise")?,
                above: int("above_noise")?,
            }),
            "count_on_every_layer" => Self::EveryLayer(Ints::read_in(at.get("count")?, 0..=256)?),
            "fixed_placement" => {
                let positions = at.get("positions")?.list()?;
                Self::Fixed(positions.map(|it| position(it, 1 << 25)).collect::<Result<_>>()?)
            }
            "in_square" => Self::Move(Move::InSquare),
            "random_offset" => Self::Move(Move::Offset {
                across: Ints::read_in(at.get("xz_spread")?, -16..=16)?,
                up: Ints::read_in(at.get("y_spread")?, -16..=16)?,
            }),
            "height_range" => Self::Move(Move::HeightRange(Heights::read(
                reader.world.anchors,
                at.get("height")?,
            )?)),
            "heightmap" => Self::Move(Move::OnHeightmap(map()?)),
            "environment_scan" => Self::Move(Move::Scan(Scan::read(reader, at)?)),
            "biome" => Self::Move(Move::Biome),
            "rarity_filter" => {
                Self::Move(Move::Rarity(1.0 / at.get("chance")?.int_in(1..=i32::MAX)? as f32))
            }
            "block_predicate_filter" => {
                Self::Move(Move::Filter(Predicate::read(reader, at.get("predicate")?)?))
            }
            "surface_relative_threshold_filter" => Self::Move(Move::NearSurface {
                map: map()?,
                least: at.or("min_inclusive", i32::MIN, At::int)?,
                most: at.or("max_inclusive", i32::MAX, At::int)?,
            }),
            "surface_water_depth_filter" => Self::Move(Move::WaterDepth(int("max_water_depth")?)),
            _ => return Err(at.unknown_kind("placement modifier", TYPES)),
        })
    }
}

impl Count {
    #[inline]
    pub fn at(&self, random: &mut Random, at: Pos) -> i32 {
        let noise = |factor: f64| patch_noise(f64::from(at.x) / factor, f64::from(at.z) / factor);
        match *self {
            Self::Drawn(ref count) => count.draw(random),
            Self::ByNoise { ratio, factor, offset } => {
                ((noise(factor) + offset) * f64::from(ratio)).ceil() as i32
            }
            Self::ByThreshold { level, below, .. } if noise(200.0) < level => below,
            Self::ByThreshold { above, .. } => above,
        }
    }

    pub fn most(&self) -> i32 {
        match *self {
            Self::Drawn(ref count) => count.most(),
            Self::ByNoise { ratio, offset, .. } => {
                let [low, high] = [-1.0, 1.0].map(|noise| (noise + offset) * f64::from(ratio));
                low.max(high).ceil() as i32
            }
            Self::ByThreshold { below, above, .. } => below.max(above),
        }
    }
}

impl Move {
    /// `biomes` says by biome whether it has the feature. Within another feature there is none.
    #[inline]
    pub fn apply(
        &self,
        level: &Level<'_>,
        random: &mut Random,
        at: Pos,
        biomes: Option<&[bool]>,
    ) -> Option<Pos> {
        let height = |map| level.height(map, at.x, at.z);
        let only_if = |holds: bool| holds.then_some(at);
        match self {
            Self::InSquare => Some(at.offset(random.below(16), 0, random.below(16))),
            Self::Offset { across, up } => {
                Some(at.offset(across.draw(random), up.draw(random), across.draw(random)))
            }
            Self::HeightRange(heights) => Some(at.at_y(heights.draw(random))),
            Self::OnHeightmap(map) => Some(at.at_y(height(*map))).filter(|it| it.y > level.min_y()),
            Self::Scan(scan) => scan.from(level, at),
            Self::Biome => only_if(biomes.is_none_or(|has| has[usize::from(level.biome(at))])),
            Self::Rarity(chance) => only_if(random.float() < *chance),
            Self::Filter(predicate) => only_if(predicate.test(level, at)),
            Self::NearSurface { map, least, most } => {
                only_if((*least..=*most).contains(&(at.y - height(*map))))
            }
            Self::WaterDepth(most) => {
                only_if(height(Heightmap::WorldSurface) - height(Heightmap::OceanFloor) <= *most)
            }
        }
    }

    /// The least and the most by which it moves a position along x or z.
    pub fn shift(&self) -> [i32; 2] {
        match self {
            Self::InSquare => [0, 15],
            Self::Offset { across, .. } => [across.least(), across.most()],
            _ => [0, 0],
        }
    }

    /// How far along x or z it looks.
    pub fn reach(&self) -> i32 {
        match self {
            Self::Scan(scan) => scan.target.reach().max(scan.allowed.reach()),
            Self::Filter(predicate) => predicate.reach(),
            _ => 0,
        }
    }
}

impl Scan {
    fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let named = at.get("direction_of_search")?;
        let way = direction(named)?;
        if !matches!(way, Direction::Up | Direction::Down) {
            return Err(named.expected("up or down"));
        }
        Ok(Self {
            way,
            target: Predicate::read(reader, at.get("target_condition")?)?,
            allowed: at.or("allowed_search_condition", Predicate::True, |it| {
                Predicate::read(reader, it)
            })?,
            steps: at.get("max_steps")?.int_in(1..=32)?,
        })
    }

    fn from(&self, level: &Level<'_>, mut at: Pos) -> Option<Pos> {
        if !self.allowed.test(level, at) {
            return None;
        }
        for _ in 0..self.steps {
            if self.target.test(level, at) {
                return Some(at);
            }
            at = at.beside(self.way);
            if !level.has_y(at.y) {
                return None;
            }
            if !self.allowed.test(level, at) {
                break;
            }
        }
        self.target.test(level, at).then_some(at)
    }
}

/// For each layer, columns are drawn until they are as many as a count that is drawn again each time.
/// The first layer that none of its columns has is the last.
pub(crate) fn on_every_layer(
    level: &Level<'_>,
    random: &mut Random,
    from: Pos,
    count: &Ints,
) -> Vec<Pos> {
    let mut found = Vec::new();
    for layer in 0.. {
        let (before, mut tries) = (found.len(), 0);
        while tries < count.draw(random) {
            tries += 1;
            found.extend(floor(level, from.offset(random.below(16), 0, random.below(16)), layer));
        }
        if found.len() == before {
            break;
        }
    }
    found
}

/// The block above a column's `nth` floor from the top. Bedrock is no floor.
fn floor(level: &Level<'_>, column: Pos, nth: usize) -> Option<Pos> {
    let is_open = |block: Block| block.is_air() || block.is(Block::WATER) || block.is(Block::LAVA);
    let top = column.at_y(level.height(Heightmap::MotionBlocking, column.x, column.z));
    let mut was_open = is_open(level.get(top));
    let is_on_floor = |at: &Pos| {
        let below = level.get(at.below());
        std::mem::replace(&mut was_open, is_open(below)) && !was_open && below != Block::BEDROCK
    };
    (level.min_y() + 1..=top.y).rev().map(|y| column.at_y(y)).filter(is_on_floor).nth(nth)
}
