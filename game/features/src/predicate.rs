//! Block predicates: tests of a place, which never draw.

use chunkboard_pack::{At, Registry, Result};
use chunkboard_voxel::{Block, Direction};

use crate::blocks::survives;
use crate::fluids::Fluids;
use crate::limits::over_limit;
use crate::reader::{BIOMES, Optional, Reader};
use crate::state::{Blocks, State};
use crate::{Level, Pos};

const TYPES: &str = "all_of any_of not true has_sturdy_face inside_world_bounds matching_biomes \
    matching_block_tag matching_blocks matching_fluids replaceable solid unobstructed would_survive";
/// Within one `all_of` or `any_of`, however deep. A footprint counts a predicate as one visit.
const MAX_TESTS: usize = 4096;
/// How far from a block its survival can depend on others.
const SURVIVAL_REACH: i32 = 1;

pub enum Predicate {
    True,
    Not(Box<Predicate>),
    AllOf(Vec<Predicate>),
    AnyOf(Vec<Predicate>),
    /// Of the block at an offset.
    Block(Pos, Test),
    InsideWorld(Pos),
    WouldSurvive(Pos, Block),
    /// By biome, whether it matches.
    Biomes(Vec<bool>),
}

pub enum Test {
    Among(Blocks),
    Fluids(Fluids),
    Solid,
    Replaceable,
    Sturdy(Direction),
}

/// A direction by its name.
pub fn direction(at: At<'_>) -> Result<Direction> {
    let names = Direction::ALL.map(Direction::name);
    Direction::named(at.text()?).ok_or_else(|| at.unknown("direction", names.into_iter()))
}

/// A list of three numbers, each at most `reach` from zero.
pub fn position(at: At<'_>, reach: i32) -> Result<Pos> {
    let numbers: Vec<_> = at.list()?.map(|it| it.int_in(-reach..=reach)).collect::<Result<_>>()?;
    <[i32; 3]>::try_from(numbers).map(Pos::from).map_err(|_| at.expected("three numbers"))
}

impl Predicate {
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let offset = at.or("offset", Pos::default(), |it| position(it, 16))?;
        let of_block = |test| Self::Block(offset, test);
        Ok(match at.kind()? {
            // No entity is in the way while chunks are generated.
            "true" | "unobstructed" => Self::True,
            "all_of" => Self::AllOf(Self::several(reader, at.get("predicates")?)?),
            "any_of" => Self::AnyOf(Self::several(reader, at.get("predicates")?)?),
            "not" => Self::Not(Self::read(reader, at.get("predicate")?)?.into()),
            "matching_blocks" => of_block(Test::Among(reader.blocks(at.get("blocks")?)?)),
            "matching_block_tag" => of_block(Test::Among(reader.tag(&at.get("tag")?.name()?, at)?)),
            "matching_fluids" => {
                of_block(Test::Fluids(Fluids::read(&mut reader.library, at.get("fluids")?)?))
            }
            "solid" => of_block(Test::Solid),
            "replaceable" => of_block(Test::Replaceable),
            "has_sturdy_face" => of_block(Test::Sturdy(direction(at.get("direction")?)?)),
            "inside_world_bounds" => Self::InsideWorld(offset),
            "would_survive" => Self::WouldSurvive(offset, reader.state(at.get("state")?)?),
            "matching_biomes" => Self::biomes(reader, at.get("biomes")?)?,
            _ => return Err(at.unknown_kind("block predicate", TYPES)),
        })
    }

    fn several(reader: &mut Reader<'_>, list: At<'_>) -> Result<Vec<Self>> {
        let all: Vec<_> =
            list.list()?.map(|item| Self::read(reader, item)).collect::<Result<_>>()?;
        if all.iter().map(Self::size).sum::<usize>() > MAX_TESTS {
            return Err(over_limit(list, MAX_TESTS, "predicates"));
        }
        Ok(all)
    }

    /// How many it consists of, with itself.
    fn size(&self) -> usize {
        match self {
            Self::Not(inner) => 1 + inner.size(),
            Self::AllOf(all) | Self::AnyOf(all) => 1 + all.iter().map(Self::size).sum::<usize>(),
            Self::True
            | Self::Block(..)
            | Self::InsideWorld(_)
            | Self::WouldSurvive(..)
            | Self::Biomes(_) => 1,
        }
    }

    fn biomes(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let members = Registry::new(BIOMES, |_| false).set(&mut reader.library, at)?;
        let is_named = |name| members.iter().any(|member| member.name.as_deref() == Some(name));
        Ok(Self::Biomes(reader.world.climates.0.biomes().map(|(name, _)| is_named(name)).collect()))
    }

    #[inline]
    pub fn test(&self, level: &Level<'_>, at: Pos) -> bool {
        match self {
            Self::True => true,
            Self::Not(inner) => !inner.test(level, at),
            Self::AllOf(all) => all.iter().all(|it| it.test(level, at)),
            Self::AnyOf(all) => all.iter().any(|it| it.test(level, at)),
            Self::Block(offset, test) => test.passes(level.get(at + *offset)),
            Self::InsideWorld(offset) => level.has_y(at.y + offset.y),
            Self::WouldSurvive(offset, state) => survives(level, at + *offset, *state),
            Self::Biomes(matches) => matches[usize::from(level.biome(at))],
        }
    }

    /// How far along x or z it looks.
    pub fn reach(&self) -> i32 {
        let across = |offset: &Pos| offset.x.abs().max(offset.z.abs());
        match self {
            Self::True | Self::InsideWorld(_) | Self::Biomes(_) => 0,
            Self::Not(inner) => inner.reach(),
            Self::AllOf(all) | Self::AnyOf(all) => all.iter().map(Self::reach).fold(0, i32::max),
            Self::Block(offset, _) => across(offset),
            Self::WouldSurvive(offset, _) => across(offset) + SURVIVAL_REACH,
        }
    }
}

impl Test {
    #[inline]
    fn passes(&self, block: Block) -> bool {
        match self {
            Self::Among(blocks) => blocks.contains(block),
            Self::Fluids(fluids) => fluids.holds(block),
            Self::Solid => block.is_solid(),
            Self::Replaceable => block.is_replaceable(),
            Self::Sturdy(side) => block.has_full_face(*side),
        }
    }
}
