//! The built-in features. Each has a fixed index in its step, from which it is seeded.

mod cave;
mod ground;
pub(crate) mod palette;
mod plants;
mod rocks;
mod rooms;
mod water;

use chunkboard_stepper::{FeatureIndex, Step};

use crate::decorator::{Action, Done};
use crate::ores::Veins;
use crate::placement::{Sites, chunk_rect};
use crate::rules::Rule;
use crate::template::stamp::number;
use crate::{Decorator, Settings, When};

pub(crate) type Run = Box<dyn Fn(&mut Decorator<'_, '_, '_>) -> Done + Send + Sync>;

pub(crate) struct Feature {
    pub step: Step,
    pub index: FeatureIndex,
    pub run: Run,
}

/// The most that the features other than ores and templates write for one chunk, at the highest
/// settings.
pub(crate) const MOST_WRITES: usize = 16_384;

/// Those that `settings` turn on.
pub(crate) fn built_in(settings: &Settings) -> Vec<Feature> {
    use Step::*;
    type Repeated = fn(&mut Decorator<'_, '_, '_>, u32) -> Done;
    let (it, trees) = (&settings.features, settings.trees.as_ref().map_or(0.0, |it| it.density));
    let once = |on: bool| f32::from(u8::from(on));
    let templates = once(!settings.structures.is_empty() || !settings.placements.is_empty());
    let all: [(Step, u16, f32, Repeated); 19] = [
        (RawGeneration, 0, it.spires, |d, _| rocks::spire(d)),
        (Lakes, 0, it.water_lakes, |d, _| water::lake(d, chunkboard_voxel::Block::WATER)),
        (Lakes, 1, it.lava_lakes, |d, _| water::lake(d, chunkboard_voxel::Block::LAVA)),
        (LocalModifications, 0, it.boulders, |d, _| rocks::boulder(d)),
        (LocalModifications, 1, it.geodes, |d, _| rooms::geode(d)),
        (UndergroundStructures, 0, it.dungeons, |d, _| rooms::dungeon(d)),
        (UndergroundStructures, 1, templates, |d, _| stamps(d, UndergroundStructures)),
        (SurfaceStructures, 0, templates, |d, _| stamps(d, SurfaceStructures)),
        (Strongholds, 0, templates, |d, _| stamps(d, Strongholds)),
        (UndergroundOres, 0, once(!settings.ores.is_empty()), |d, _| ores(d)),
        (UndergroundOres, 1, it.discs, water::discs),
        (UndergroundDecoration, 0, it.dripstone, cave::dripstone),
        (UndergroundDecoration, 1, it.glow_lichen, cave::lichen),
        (FluidSprings, 0, it.springs, cave::springs),
        (VegetalDecoration, 0, trees, plants::trees),
        (VegetalDecoration, 1, it.grass, plants::grass),
        (VegetalDecoration, 2, it.flowers, plants::flowers),
        (VegetalDecoration, 3, it.cacti, plants::cacti),
        (TopLayerModification, 0, once(it.snow), |d, _| freeze(d)),
    ];
    let feature = |(step, index, mean, run): (Step, u16, f32, Repeated)| {
        let run: Run = Box::new(move |d| match d.tries(mean) {
            0 => Ok(()),
            tries => run(d, tries),
        });
        (mean > 0.0).then_some(Feature { step, index: FeatureIndex::new(index)?, run })
    };
    all.into_iter().filter_map(feature).collect()
}

/// The merge does the writing, so a template of any size takes one write.
fn stamps(d: &mut Decorator<'_, '_, '_>, step: Step) -> Done {
    let (origin, mut sites, mut done) = (d.origin(), d.task.scratch(Sites::default), Ok(()));
    let rect = chunk_rect(origin, 0);
    let writes = |rule: &Rule, [x, z]: [i32; 2], transform| {
        rule.stamp.touches(transform, rect.map(|it| [it[0] - x, it[1] - z]))
    };
    d.tables.starts(d.seed(), step, rect, &mut sites, writes, |rule, start| {
        let ([x, y, z], transform) = (start.position, number(start.transform));
        let stamp = Action::Stamp { rule, origin: [x - origin[0], z - origin[1]], transform };
        done = done.clone().and(d.push([0, y, 0], stamp));
    });
    done
}

fn ores(d: &mut Decorator<'_, '_, '_>) -> Done {
    let (tables, seed, origin, terrain) = (d.tables, d.seed(), d.origin(), d.terrain[4].column());
    let taken = &mut *d.task.scratch(Vec::new);
    let found = |at, ore, host| d.push(at, Action::Place(ore, When::Over(host)));
    tables.simd.run(Veins { tables, seed, origin, terrain, taken, found })
}

/// Snow must lie on the neighbours' trees too, which only the merge sees.
fn freeze(d: &mut Decorator<'_, '_, '_>) -> Done {
    let looks = d.terrain[4].ground().looks.as_flattened();
    match looks.iter().any(|&row| d.tables.biomes.looks[usize::from(row)].cold) {
        true => d.push([0, 0, 0], Action::Freeze),
        false => Ok(()),
    }
}
