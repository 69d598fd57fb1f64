//! A piece of a mineshaft.

use std::sync::Arc;

use chunkboard_voxel::Direction;
use chunkboard_voxel::nbt::{Tag, Writer};

use super::corridor::Corridor;
use super::halls;
use super::mine::Mine;
use super::miner::Miner;
use crate::placing::Placing;
use crate::tags::{self, Tags};
use crate::{Bounds, piece};

pub(super) enum Shape {
    Room { entrances: Vec<Bounds> },
    Corridor(Corridor),
    Crossing { heading: Direction, has_two_floors: bool },
    Stairs { heading: Direction },
}

pub(super) struct Part {
    pub shape: Shape,
    pub depth: i32,
    pub mine: Arc<Mine>,
}

impl piece::Part for Part {
    fn depth(&self) -> i32 {
        self.depth
    }

    fn id(&self) -> &'static str {
        match self.shape {
            Shape::Room { .. } => "minecraft:msroom",
            Shape::Corridor(_) => "minecraft:mscorridor",
            Shape::Crossing { .. } => "minecraft:mscrossing",
            Shape::Stairs { .. } => "minecraft:msstairs",
        }
    }

    /// A crossing keeps its own under another name.
    fn heading(&self) -> Option<Direction> {
        match self.shape {
            Shape::Corridor(Corridor { heading, .. }) | Shape::Stairs { heading } => Some(heading),
            Shape::Room { .. } | Shape::Crossing { .. } => None,
        }
    }

    fn write(&self, out: &mut Writer) {
        out.int("MST", self.mine.is_mesa.into());
        match self.shape {
            Shape::Room { ref entrances } => {
                out.list("Entrances", Tag::IntArray, entrances.len());
                entrances.iter().for_each(|it| _ = out.bounds(*it));
            }
            Shape::Corridor(Corridor { sections, has_rails, has_spiders, .. }) => {
                out.flag("hr", has_rails)
                    .flag("sc", has_spiders)
                    .flag("hps", false)
                    .int("Num", sections);
            }
            Shape::Crossing { heading, has_two_floors } => {
                out.flag("tf", has_two_floors).byte("D", tags::heading(Some(heading)) as i8);
            }
            Shape::Stairs { .. } => {}
        }
    }

    fn place(&self, placing: &mut Placing<'_, '_>) {
        let mut miner = Miner::new(placing, &self.mine);
        if miner.is_barred() {
            return;
        }
        match &self.shape {
            Shape::Room { entrances } => halls::room(&mut miner, entrances),
            Shape::Corridor(corridor) => corridor.place(&mut miner),
            Shape::Crossing { has_two_floors, .. } => halls::crossing(&mut miner, *has_two_floors),
            Shape::Stairs { heading } => halls::stairs(&mut miner, *heading),
        }
    }
}
