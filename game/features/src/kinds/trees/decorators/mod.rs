//! Tree decorators: what is added once the logs and the leaves stand.

mod alter_ground;
mod attached_to_leaves;
mod attached_to_logs;
mod beehive;
mod cocoa;
mod creaking_heart;
mod decorator;
mod leave_vine;
mod pale_moss;
mod place_on_ground;
mod trunk_vine;

pub use decorator::Outline;
use decorator::{Decorator, Parts, Site};

use super::growth::Written;
use crate::prelude::*;

const TYPES: &str = "trunk_vine leave_vine cocoa beehive alter_ground attached_to_leaves \
    attached_to_logs place_on_ground pale_moss creaking_heart";

pub struct Decorators(Vec<Box<dyn Decorator>>);

pub fn read(reader: &mut Reader<'_>, list: At<'_>) -> Result<Decorators> {
    list.list()?.map(|at| read_one(reader, at)).collect::<Result<_>>().map(Decorators)
}

fn read_one(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Decorator>> {
    Ok(match at.kind()? {
        "trunk_vine" => Box::new(trunk_vine::TrunkVine),
        "leave_vine" => Box::new(leave_vine::LeaveVine::read(at)?),
        "cocoa" => Box::new(cocoa::Cocoa::read(at)?),
        "beehive" => Box::new(beehive::Beehive::read(at)?),
        "alter_ground" => Box::new(alter_ground::AlterGround::read(reader, at)?),
        "attached_to_leaves" => Box::new(attached_to_leaves::AttachedToLeaves::read(reader, at)?),
        "attached_to_logs" => Box::new(attached_to_logs::AttachedToLogs::read(reader, at)?),
        "place_on_ground" => Box::new(place_on_ground::PlaceOnGround::read(reader, at)?),
        "pale_moss" => Box::new(pale_moss::PaleMoss::read(reader, at)?),
        "creaking_heart" => Box::new(creaking_heart::CreakingHeart::read(reader, at)?),
        _ => return Err(at.unknown_kind("tree decorator", TYPES)),
    })
}

impl Decorators {
    /// Runs each in turn, and returns where they wrote. `written.logs` must be in the order of their
    /// set.
    pub fn place(&self, level: &mut Level<'_>, random: &mut Random, written: &Written) -> Vec<Pos> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let tree = Parts::new(written);
        let mut site = Site { level, random, decorations: Vec::new() };
        self.0.iter().for_each(|decorator| decorator.place(&mut site, &tree));
        site.decorations
    }

    pub fn footprint(&self, tree: Outline) -> Footprint {
        self.0
            .iter()
            .map(|decorator| decorator.footprint(tree))
            .fold(Footprint::default(), Footprint::and)
    }
}
