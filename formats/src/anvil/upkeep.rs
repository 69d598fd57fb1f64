//! Creating a world, and bringing one up to date before it is written.
//!
//! Each step can be done twice, and the record says that it is done only once its files are on disk.
//! So a run that is killed anywhere leaves a world that opens, and that the next run finishes.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use serde::de::IgnoredAny;

use super::generators::{Generators, name_inline, usual};
use super::level::{LEVEL_FILE, Level};
use super::manifest::recorded;
use super::notes::Notes;
use super::{
    Access, AnvilWorld, Dimension, DimensionName, Edge, Error, Features, PackSetup, WorldSpec,
    datapacks,
};

/// The sea level of a world that states none.
const SEA_LEVEL: i32 = 63;
/// Rewritten chunks are committed in batches of this many, so that a file reuses their old sectors.
const BATCH: usize = 128;

/// Whether [`run`] has anything to do.
pub(super) fn is_due<S>(folder: &Path, spec: &WorldSpec<S>) -> Result<bool, Error> {
    for dimension in recorded(folder) {
        if Notes::read(folder, &dimension)?.is_some_and(|it| !it.has_right_heights) {
            return Ok(true);
        }
    }
    let Some(notes) = Notes::read(folder, &spec.dimension)? else { return Ok(true) };
    Ok(new_edge(spec, &notes).is_some() || needs_describing(folder, spec, &notes))
}

/// Refuses a [`run`] that would spoil what others have written, or are writing.
pub(super) fn refuse_harm<S>(
    folder: &Path,
    spec: &WorldSpec<S>,
    access: Access,
) -> Result<(), Error> {
    let notes = Notes::read(folder, &spec.dimension)?;
    let why = if access == Access::Shared && notes.is_some_and(|it| new_edge(spec, &it).is_some()) {
        "changing the edge rewrites chunks that other shards may be writing; change it in a run without shards"
    } else if !folder.join(LEVEL_FILE).exists() && folder.join("level.dat_old").exists() {
        "level.dat is missing; copy level.dat_old, the game's backup, to that name"
    } else {
        return Ok(());
    };
    Err(Error::refused(folder, why))
}

fn new_edge<S>(spec: &WorldSpec<S>, notes: &Notes) -> Option<Edge> {
    spec.edge.filter(|&it| spec.packs.is_none() && notes.edge != Some(it))
}

fn needs_describing<S>(folder: &Path, spec: &WorldSpec<S>, notes: &Notes) -> bool {
    let is_known = spec.packs.is_none() || spec.setup.is_some();
    !folder.join(LEVEL_FILE).exists() || is_known && !notes.is_described
}

/// The caller has checked the folder against `spec`, and keeps other runs out.
pub(super) fn run<S: Serialize, E: From<Error>>(
    folder: &Path,
    spec: &WorldSpec<S>,
    spawn: impl FnOnce() -> Result<[i32; 3], E>,
) -> Result<(), E> {
    if Notes::read(folder, &spec.dimension)?.is_none() {
        let edge = spec.packs.is_none().then(|| spec.edge.unwrap_or_default());
        spec.write(folder, &Notes { has_right_heights: true, edge, ..Notes::default() })?;
    }
    recorded(folder).iter().try_for_each(|it| mend_heights(folder, it))?;

    let mut notes = Notes::read(folder, &spec.dimension)?.unwrap_or_default();
    if let Some(edge) = new_edge(spec, &notes) {
        notes = Notes { edge: Some(edge), is_described: false, ..notes };
        notes.write(folder, &spec.dimension)?;
    }
    if !needs_describing(folder, spec, &notes) {
        return Ok(());
    }
    if notes.edge == Some(Edge::Blended) && !notes.is_described {
        refit_chunks(folder, &spec.dimension)?;
    }
    if let Some(setup) = &spec.setup {
        let names = setup.packs.iter().map(|it| datapacks::install(folder, it));
        notes.datapacks = Some(names.collect::<Result<_, _>>()?);
        notes.preset.clone_from(&setup.preset);
        notes.needs_game_pack = setup.needs_game_pack;
        (notes.has_sky, notes.has_ceiling) = (Some(setup.has_sky), Some(setup.has_ceiling));
    }
    describe(folder, spec, &notes, spawn)?;
    notes.is_described = spec.packs.is_none() || spec.setup.is_some();
    Ok(notes.write(folder, &spec.dimension)?)
}

/// Earlier releases counted every heightmap from the bottom of the usual overworld.
fn mend_heights(folder: &Path, dimension: &DimensionName) -> Result<(), Error> {
    let Some(mut notes) = Notes::read(folder, dimension)?.filter(|it| !it.has_right_heights) else {
        return Ok(());
    };
    if WorldSpec::<IgnoredAny>::read_dimension(folder, dimension)?
        .is_some_and(|it| it.packs.is_some())
    {
        refit_chunks(folder, dimension)?;
    } else if let Some(level) = Level::read(folder)? {
        notes.had_blending_void = Generators::read(folder)?.has_inline_void(&level);
    }
    Notes { has_right_heights: true, ..notes }.write(folder, dimension)
}

/// Rewrites the chunks whose tags do not suit the dimension. Damaged ones are left for a reader to name.
fn refit_chunks(folder: &Path, dimension: &DimensionName) -> Result<(), Error> {
    let Some(regions) = dimension.region_folder(folder) else { return Ok(()) };
    let world = AnvilWorld::at(folder.into(), dimension.clone(), regions, None)?;
    if world.fit.is_usual() {
        return Ok(());
    }
    let mut written = 0;
    for pos in world.regions()?.into_iter().flat_map(|it| it.positions()) {
        let refitted = world.read_record(pos).map(|it| world.fit.refit(pos, &it?));
        match refitted
            .and_then(|it| it.map(|record| world.write_unlocked(pos, &record)).transpose())
        {
            Ok(None) | Err(Error::Unreadable { .. }) => continue,
            outcome => outcome?,
        };
        written += 1;
        if written % BATCH == 0 {
            world.commit()?;
        }
    }
    world.commit()
}

/// Writes the level files. `level.dat` comes last, so that a world that has it is whole.
fn describe<S, E: From<Error>>(
    folder: &Path,
    spec: &WorldSpec<S>,
    notes: &Notes,
    spawn: impl FnOnce() -> Result<[i32; 3], E>,
) -> Result<(), E> {
    let (mut level, mut generators) = match Level::read(folder)? {
        Some(level) => (level, Generators::read(folder)?),
        None => {
            let mut level = Level::new(folder, spec.game_version);
            spec.setup.iter().for_each(|setup| level.set_pack_lists(&setup.initial));
            if spec.setup.as_ref().is_some_and(|setup| setup.is_hardcore) {
                level.make_hardcore();
            }
            let has_structures = spec.features != Features::WithoutStructures;
            let mut generators = Generators::new(folder, &mut level, spec.seed, has_structures);
            Dimension::ALL
                .into_iter()
                .for_each(|it| generators.set(&mut level, &it.into(), &usual(it)));
            (level, generators)
        }
    };
    let overworld = DimensionName::from(Dimension::Overworld);
    if let Some(setup) = &spec.setup {
        let mut packs = notes.datapacks.clone().unwrap_or_default();
        packs.extend(describe_packs(folder, &spec.dimension, setup, &mut level, &mut generators)?);
        level.enable_packs(&packs);
        if Notes::read(folder, &overworld)?
            .is_some_and(|it| it.had_blending_void && !it.is_described)
            && generators.has_inline_void(&level)
        {
            generators.set(&mut level, &overworld, &Edge::Void.overworld(SEA_LEVEL));
        }
    } else if spec.packs.is_none() {
        // Any other generator in a world of an earlier release survives upgrades, and may be its owner's.
        let is_due =
            notes.edge.is_some() || !level.has_spawn() || generators.has_inline_void(&level);
        let definition =
            notes.edge.unwrap_or_default().overworld(spec.sea_level.unwrap_or(SEA_LEVEL));
        if is_due {
            generators.set(&mut level, &overworld, &definition);
        }
    }
    if !level.was_played() {
        level.forbid_cheats();
        // Earlier releases took the spawn from whichever dimension was saved first.
        let dimensions = recorded(folder);
        if spec.dimension == overworld && (!level.has_spawn() || dimensions.len() > 1) {
            level.set_spawn(spawn()?);
        } else if !dimensions.contains(&overworld) {
            level.leave_spawn_to_the_game();
        }
    }
    generators.save()?;
    Ok(level.file.save()?)
}

/// Lists the packs' dimensions. Another one that has chunks keeps the generator that made those.
/// Returns the name of our own pack, if the level files need it.
fn describe_packs(
    folder: &Path,
    own: &DimensionName,
    setup: &PackSetup,
    level: &mut Level,
    generators: &mut Generators,
) -> Result<Option<String>, Error> {
    let (mut files, made) = (BTreeMap::new(), recorded(folder));
    for (name, definition) in &setup.dimensions {
        let has_chunks = made.contains(name) || name.has_regions(folder);
        if name == own || !has_chunks || !generators.has(level, name, &[]) {
            let mut definition = definition.clone();
            files.append(&mut name_inline(name, &mut definition));
            generators.set(level, name, &definition);
        }
    }
    if files.is_empty() {
        return Ok(None);
    }
    datapacks::add_own(folder, setup.format, &files)?;
    Ok(Some(datapacks::OWN_PACK.into()))
}
