//! The structures and placements of the settings, as rules for where templates start.

use std::collections::BTreeMap;
use std::sync::Arc;

use chunkboard_stepper::Step;
use chunkboard_voxel::{Block, Transform};

use crate::settings::{Placement, Replace, Structure, StructureStep};
use crate::template::stamp::Stamp;
use crate::{Settings, Template};

/// The lowest and the highest x and z of a rectangle of blocks.
pub(crate) type Rect = [[i32; 2]; 2];

/// One template in the world.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Start {
    /// The structure's id; for a placement by hand, the template's name.
    pub id: Arc<str>,
    /// Where its origin is.
    pub position: [i32; 3],
    /// How it is turned.
    pub transform: Transform,
    /// The lowest corner of the box around it.
    pub min: [i32; 3],
    /// The highest.
    pub max: [i32; 3],
}

pub(crate) enum Source {
    Manual(Placement),
    Grid(Structure),
}

pub(crate) struct Rule {
    id: Arc<str>,
    pub step: Step,
    pub stamp: Arc<Stamp>,
    pub only_air: bool,
    pub foundation: Option<Block>,
    pub source: Source,
}

/// The rules in the order in which they write. The settings' structures are sorted by id.
pub(crate) fn rules(settings: &Settings) -> Vec<Rule> {
    let mut stamps = BTreeMap::new();
    let mut stamp = |name: &String| {
        let preset = || Stamp::new(&Template::preset(name).unwrap_or_default());
        let new = || Arc::new(settings.templates.get(name).map_or_else(preset, Stamp::new));
        Arc::clone(stamps.entry(name.clone()).or_insert_with(new))
    };
    let mut rules = Vec::new();
    rules.extend(settings.structures.iter().map(|it| Rule {
        id: it.id.as_str().into(),
        step: match it.step {
            StructureStep::UndergroundStructures => Step::UndergroundStructures,
            StructureStep::SurfaceStructures => Step::SurfaceStructures,
            StructureStep::Strongholds => Step::Strongholds,
        },
        stamp: stamp(&it.template),
        only_air: false,
        foundation: it.foundation.filter(|_| it.y.is_none()),
        source: Source::Grid(it.clone()),
    }));
    rules.extend(settings.placements.iter().map(|it| Rule {
        id: it.template.as_str().into(),
        step: Step::SurfaceStructures,
        stamp: stamp(&it.template),
        only_air: it.replace == Replace::Air,
        foundation: None,
        source: Source::Manual(it.clone()),
    }));
    rules
}

impl Rule {
    pub fn reach(&self) -> i32 {
        self.stamp
            .footprint(Transform::default())
            .as_flattened()
            .iter()
            .map(|it| it.abs())
            .max()
            .unwrap_or(0)
    }

    /// The most starts that can touch one chunk.
    pub fn most_starts(&self) -> usize {
        match &self.source {
            Source::Manual(_) => 1,
            Source::Grid(grid) => (((2 * self.reach() + 16) / grid.spacing + 2) as usize).pow(2),
        }
    }

    pub fn footprint(&self, [x, z]: [i32; 2], transform: Transform) -> Rect {
        self.stamp.footprint(transform).map(|it| [it[0] + x, it[1] + z])
    }

    pub fn start(&self, position: [i32; 3], transform: Transform) -> Start {
        let [low, high] = self.footprint([position[0], position[2]], transform);
        let min = [low[0], position[1] + self.stamp.min[1], low[1]];
        let max = [high[0], position[1] + self.stamp.max[1], high[1]];
        Start { id: self.id.clone(), position, transform, min, max }
    }
}
