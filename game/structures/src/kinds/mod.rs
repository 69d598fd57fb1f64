//! The types of structure, each in a file of its name. Those that are left to the game share one.

mod buried_treasure;
mod drawn;
mod end_city;
mod fortress;
mod igloo;
mod mineshaft;
mod nether_fossil;
mod ocean_ruin;
mod ruined_portal;
mod shipwreck;

use chunkboard_features::Footprint;
use chunkboard_pack::{At, Result};

use self::drawn::Drawn;
use crate::attempt::Attempt;
use crate::footprint;
use crate::jigsaw::{self, Pools, PoolsReader};
use crate::plan::{Outcome, Plan};
use crate::reader::Reader;

const TYPES: &str = "buried_treasure desert_pyramid end_city fortress igloo jigsaw jungle_temple \
    mineshaft nether_fossil ocean_monument ocean_ruin ruined_portal shipwreck stronghold swamp_hut \
    woodland_mansion";

pub(crate) enum Kind {
    BuriedTreasure,
    Drawn(Drawn),
    EndCity(end_city::Settings),
    Igloo(igloo::Settings),
    Jigsaw(jigsaw::Settings),
    Mineshaft(mineshaft::Settings),
    NetherFossil(nether_fossil::Settings),
    OceanRuin(ocean_ruin::Settings),
    RuinedPortal(ruined_portal::Settings),
    Shipwreck(shipwreck::Settings),
}

impl Kind {
    /// `adapts` says whether the structure bends the ground.
    pub fn read(
        reader: &mut Reader<'_>,
        pools: &mut PoolsReader,
        at: At<'_>,
        adapts: bool,
    ) -> Result<Self> {
        Ok(match at.kind()? {
            "buried_treasure" => Self::BuriedTreasure,
            "desert_pyramid" => Self::Drawn(Drawn::DesertPyramid),
            "end_city" => Self::EndCity(end_city::Settings::read(reader, at)),
            "fortress" => Self::Drawn(Drawn::Fortress),
            "igloo" => Self::Igloo(igloo::Settings::read(reader, at)),
            "jigsaw" => Self::Jigsaw(jigsaw::Settings::read(reader, pools, at, adapts)?),
            "jungle_temple" => Self::Drawn(Drawn::JungleTemple),
            "mineshaft" => Self::Mineshaft(mineshaft::Settings::read(reader, at)?),
            "nether_fossil" => Self::NetherFossil(nether_fossil::Settings::read(reader, at)?),
            "ocean_monument" => Self::Drawn(Drawn::monument(reader, at)?),
            "ocean_ruin" => Self::OceanRuin(ocean_ruin::Settings::read(reader, at)?),
            "ruined_portal" => Self::RuinedPortal(ruined_portal::Settings::read(reader, at)?),
            "shipwreck" => Self::Shipwreck(shipwreck::Settings::read(reader, at)?),
            "stronghold" => Self::Drawn(Drawn::Stronghold),
            "swamp_hut" => Self::Drawn(Drawn::SwampHut),
            "woodland_mansion" => Self::Drawn(Drawn::Mansion),
            _ => return Err(at.unknown_kind("type of structure", TYPES)),
        })
    }

    pub fn attempt(&self, attempt: &mut Attempt<'_>, pools: &Pools) -> Option<Outcome> {
        match self {
            Self::BuriedTreasure => buried_treasure::attempt(attempt),
            Self::Drawn(drawn) => drawn.attempt(attempt),
            Self::EndCity(settings) => settings.attempt(attempt),
            Self::Igloo(settings) => settings.attempt(attempt),
            Self::Jigsaw(settings) => {
                let (anchor, beginning) = settings.attempt(attempt, pools)?;
                Some(Outcome { anchor, plan: Plan::Jigsaw(beginning) })
            }
            Self::Mineshaft(settings) => settings.attempt(attempt),
            Self::NetherFossil(settings) => settings.attempt(attempt),
            Self::OceanRuin(settings) => settings.attempt(attempt),
            Self::RuinedPortal(settings) => settings.attempt(attempt),
            Self::Shipwreck(settings) => settings.attempt(attempt),
        }
    }

    /// How many blocks beyond its chunk a piece may lie. It is worked out for the two kinds that have a
    /// candidate every few chunks, so that a chunk need not try all those within 8.
    pub fn overhang(&self) -> Option<i32> {
        match self {
            Self::BuriedTreasure => Some(0),
            Self::NetherFossil(settings) => Some(settings.overhang()),
            Self::Drawn(_)
            | Self::EndCity(_)
            | Self::Igloo(_)
            | Self::Jigsaw(_)
            | Self::Mineshaft(_)
            | Self::OceanRuin(_)
            | Self::RuinedPortal(_)
            | Self::Shipwreck(_) => None,
        }
    }

    /// How far beyond a chunk its pieces may read and write while they are placed there, leaving aside
    /// the features of pools.
    pub fn footprint(&self) -> Footprint {
        match self {
            Self::BuriedTreasure | Self::Drawn(_) | Self::Mineshaft(_) => Footprint::default(),
            Self::EndCity(_) => footprint::of_clipped(),
            Self::Igloo(settings) => settings.footprint(),
            // It updates no shapes, but water seeps in from outside.
            Self::Jigsaw(_) => Footprint::new(0, 1, 0),
            Self::NetherFossil(settings) => settings.footprint(),
            Self::OceanRuin(settings) => settings.footprint(),
            Self::RuinedPortal(settings) => settings.footprint(),
            Self::Shipwreck(settings) => settings.footprint(),
        }
    }

    /// Whether a piece of it may leave something for later chunks to recall.
    pub fn remembers(&self) -> bool {
        matches!(self, Self::Mineshaft(_) | Self::Shipwreck(_))
    }
}
