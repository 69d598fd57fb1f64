//! What a server's folder says about its world, and so all that is needed to generate more of it.

mod folders;
mod generators;
mod jar;
mod pack_order;
mod properties;
mod report;
mod spawn;

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use chunkboard_density::{ErrorKind, Packs};
use chunkboard_dimension::{Mods, open_packs};
use chunkboard_formats::anvil::{
    Access, AnvilWorld, DimensionName, Features, GameVersion, SavedLevel, WorldSpec,
};
use chunkboard_pack::Game;
use serde::de::IgnoredAny;

use self::folders::Folders;
use self::generators::Generators;
use self::pack_order::PackOrder;
use self::report::Report;
use crate::packs::dimension_name;
use crate::{Choices, Code, Error, PackTerrain, Recipe};

/// The one whose terrain, structures and features are made.
const VERSION: GameVersion = GameVersion::V26_2;

/// A world of Java Edition 26.2, new or played, with the jar, the packs and the settings that its server
/// would generate it from. Displayed, it says what was found.
///
/// ```no_run
/// use chunkboard_builtin::{Choices, Server};
///
/// let server = Server::find("my-server".as_ref(), &Choices::default(), None)?;
/// println!("{server}");
/// server.prepare()?;
/// let nether = server.recipe("the_nether")?.source()?;
/// # Ok::<(), chunkboard_builtin::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Server {
    folders: Folders,
    game: Option<Game>,
    order: PackOrder,
    report: Report,
    generators: Generators,
    packs: Packs,
    /// `None` for a new world.
    level: Option<SavedLevel>,
    /// Of a new world.
    has_structures: bool,
    start: Mutex<Start>,
    overworld: OnceLock<PackTerrain>,
    warnings: Vec<String>,
}

/// What is only settled once a new world's level files are written.
#[derive(Clone, Copy, Debug)]
struct Start {
    seed: i64,
    is_random: bool,
    spawn: Option<[i32; 3]>,
}

impl Server {
    /// Reads a server's folder or a world's. One that is empty or absent is a new world's. Nothing on disk
    /// is changed.
    ///
    /// `seed`, and of `choices` the packs, the preset, the biome parameters and `no_structures`, take the
    /// place of what the folder says.
    ///
    /// # Errors
    /// If the folder is neither kind, the world or the jar is of another version, a choice contradicts a
    /// world that exists, or a file cannot be read.
    pub fn find(dir: &Path, choices: &Choices, seed: Option<i64>) -> Result<Self, Error> {
        let mut warnings = Vec::new();
        let folders = Folders::find(dir)?;
        let level = SavedLevel::read(&folders.world, VERSION)?;
        let start = match &level {
            Some(level) => Start::of_saved(&folders.world, level, choices, seed)?,
            None => Start::of_new(&folders, seed)?,
        };
        if let Some(stated) =
            folders.properties.seed().filter(|stated| level.is_some() && *stated != start.seed)
        {
            warnings.push(format!(
                "level-seed gives {stated}, but the world exists and keeps its seed, {}",
                start.seed
            ));
        }
        let misnamed = dir.join(format!("{}.txt", properties::FILE));
        if misnamed.exists() && !folders.properties.path.exists() {
            warnings.push(format!(
                "{} is not read, by the server either: take .txt off its name",
                misnamed.display()
            ));
        }
        let has_structures =
            level.is_none() && !choices.no_structures && folders.properties.has_structures()?;

        let (game, given) = jar::choose(&folders, &choices.packs, &mut warnings)?;
        let order = PackOrder::new(&folders, level.as_ref(), game.as_ref(), &given, &mut warnings);
        if game.is_none() && order.paths.is_empty() {
            return Err(jar::missing(&folders));
        }
        let mut stack = open_packs(&order.paths)?.stack().clone();
        let given = choices.biome_parameters.as_deref();
        let report = Report::add(&mut stack, given, &folders, game.as_ref(), &mut warnings)?;
        let preset = choices.preset.as_deref();
        let generators = match &level {
            Some(level) => Generators::of_saved(&mut stack, preset, &folders.world, level)?,
            None => Generators::of_new(&mut stack, preset, &folders.properties, &mut warnings)?,
        };
        match &game {
            Some(_) => warnings.extend(generators.left_out()),
            None if !generators.names().contains(&DimensionName::default()) => {
                return Err(jar::missing(&folders));
            }
            None => warnings.push(
                "the game's jar was not found, so the world gets none of the game's own structures and features".into(),
            ),
        }
        Ok(Self {
            folders,
            game,
            order,
            report,
            generators,
            packs: Packs::of_stack(stack),
            level,
            has_structures,
            start: start.into(),
            overworld: OnceLock::new(),
            warnings,
        })
    }

    /// The world's folder, which a new one may not have yet.
    pub fn world(&self) -> &Path {
        &self.folders.world
    }

    /// Whether the world had no `level.dat` when it was found.
    pub fn is_new(&self) -> bool {
        self.level.is_none()
    }

    /// The world's seed. A random one is only final after [`prepare`](Self::prepare): of several
    /// processes that create one world, all go on with the seed of the first.
    pub fn seed(&self) -> i64 {
        self.start().seed
    }

    /// Those that can be generated, the game's three first.
    pub fn dimensions(&self) -> &[DimensionName] {
        self.generators.names()
    }

    /// Why the server might generate something else. What is doubtful within a pack is logged by
    /// [`recipe`](Self::recipe).
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The world's spawn in the overworld, if it has one. For a new world it is the one that the game
    /// would choose, which takes some chunks to find; `None` if those cannot be generated.
    pub fn spawn(&self) -> Option<[i32; 3]> {
        match &self.level {
            Some(level) => level.spawn,
            None => self.new_spawn().ok(),
        }
    }

    /// What makes one dimension, with its features, for 26.2.
    ///
    /// # Errors
    /// If the world has no such dimension, a pack is wrong, or the biome parameters are needed and
    /// missing. Then the message has the command that makes them.
    pub fn recipe(&self, dimension: &str) -> Result<Recipe, Error> {
        let terrain = self.terrain(&dimension_name(dimension)?)?;
        let mut recipe = Recipe::load_with(Some(terrain), None, Some(&VERSION.to_string()), None)?;
        recipe.settings.seed = Some(self.seed());
        Ok(recipe)
    }

    /// Gives a new world its level files, its packs and its spawn; several processes may do so at once. No
    /// file of a world that exists is changed. Biome parameters from elsewhere are copied into the folder,
    /// where later runs find them.
    ///
    /// # Errors
    /// As for the overworld's [`recipe`](Self::recipe) if the world is new, if another process has locked
    /// it or created it with other settings, and if a file cannot be written.
    pub fn prepare(&self) -> Result<(), Error> {
        if self.is_new() {
            match self.create() {
                Err(_) if self.follow_recorded_seed()? => self.create()?,
                created => created?,
            }
        }
        self.report.remember(self.packs.stack())
    }

    fn create(&self) -> Result<(), Error> {
        let spec = self.terrain(&DimensionName::default())?.spec(self.seed(), VERSION)?;
        AnvilWorld::try_create(self.world(), &spec, Access::Shared, || self.new_spawn())?;
        let spawn = SavedLevel::read(self.world(), VERSION)?.and_then(|level| level.spawn);
        self.start().spawn = spawn;
        Ok(())
    }

    /// Whether another process has drawn another seed for the world, which is now ours too.
    fn follow_recorded_seed(&self) -> Result<bool, Error> {
        let mut start = self.start();
        match recorded_seed(self.world())? {
            Some(seed) if start.is_random && seed != start.seed => {
                *start = Start { seed, is_random: true, spawn: None };
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    fn start(&self) -> MutexGuard<'_, Start> {
        self.start.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn new_spawn(&self) -> Result<[i32; 3], Error> {
        let overworld = self.terrain(&DimensionName::default())?;
        let mut start = self.start();
        let spawn = start.spawn.map_or_else(|| spawn::choose(overworld.land()?, start.seed), Ok)?;
        Ok(*start.spawn.insert(spawn))
    }

    fn terrain(&self, name: &DimensionName) -> Result<PackTerrain, Error> {
        if *name != DimensionName::default() {
            return self.compile(name);
        }
        if let Some(overworld) = self.overworld.get() {
            return Ok(overworld.clone());
        }
        let overworld = self.compile(name)?;
        Ok(self.overworld.get_or_init(|| overworld).clone())
    }

    fn compile(&self, name: &DimensionName) -> Result<PackTerrain, Error> {
        self.report.require_for(self.generators.definition(name)?, self.packs.stack())?;
        let features = match self.has_structures(name) {
            true => Features::WithStructures,
            false => Features::WithoutStructures,
        };
        let known = name.known();
        let dimension = known.map_or(name.as_str(), |known| known.name());
        let preset = self.generators.preset().map(String::from);
        match PackTerrain::compile(&self.packs, dimension, features, preset, Mods::LeftToTheGame) {
            Ok(terrain) => {
                let is_hardcore = self.folders.properties.is_hardcore();
                Ok(terrain.for_server(&self.order.files, &self.order.lists, is_hardcore))
            }
            Err(error) if self.game.is_none() && error.kind() == ErrorKind::Input => {
                Err(Error::invalid(format_args!("{}\n{error}", jar::missing(&self.folders))))
            }
            Err(error) => Err(error.into()),
        }
    }

    fn has_structures(&self, name: &DimensionName) -> bool {
        let Some(level) = &self.level else { return self.has_structures };
        let saved = level.dimensions.get(name).or(level.dimensions.get(&DimensionName::default()));
        saved.is_none_or(|saved| saved.has_structures)
    }
}

impl Start {
    fn of_saved(
        world: &Path,
        level: &SavedLevel,
        choices: &Choices,
        seed: Option<i64>,
    ) -> Result<Self, Error> {
        if let Some(seed) = seed.filter(|&seed| seed != level.seed) {
            return Err(contradiction(
                world,
                format_args!("has the seed {}, not {seed}", level.seed),
            ));
        }
        if choices.no_structures && level.dimensions[&DimensionName::default()].has_structures {
            return Err(contradiction(world, "has structures, which cannot be left out now"));
        }
        Ok(Self { seed: level.seed, is_random: false, spawn: level.spawn })
    }

    /// A run that was killed, or another shard, may have recorded a seed before any level file.
    fn of_new(folders: &Folders, seed: Option<i64>) -> Result<Self, Error> {
        folders.require_vacant_world()?;
        let chosen = seed.or(folders.properties.seed());
        let drawn = || RandomState::new().hash_one(std::process::id()).cast_signed();
        let seed = chosen.or(recorded_seed(&folders.world)?).unwrap_or_else(drawn);
        Ok(Self { seed, is_random: chosen.is_none(), spawn: None })
    }
}

fn recorded_seed(world: &Path) -> Result<Option<i64>, Error> {
    Ok(WorldSpec::<IgnoredAny>::read_any(world)?.map(|spec| spec.seed))
}

/// `fact` follows "this world".
fn contradiction(world: &Path, fact: impl fmt::Display) -> Error {
    let advice = "leave that choice out, or name a new folder";
    Error::new(Code::Refused, format_args!("{}: this world {fact}; {advice}", world.display()))
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Start { seed, is_random, spawn } = *self.start();
        let age = if self.is_new() { "new" } else { "existing" };
        let random = if is_random { " (random)" } else { "" };
        write!(f, "World:       {} ({age}), seed {seed}{random}", self.world().display())?;
        if let Some([x, y, z]) = spawn {
            write!(f, ", spawn at {x}, {y}, {z}")?;
        }
        let with = if self.has_structures(&DimensionName::default()) { "with" } else { "without" };
        write!(f, "\nType:        {}, {with} structures", self.generators)?;
        let names: Vec<_> = self.dimensions().iter().map(ToString::to_string).collect();
        write!(f, "\nDimensions:  {}", names.join(", "))?;
        if let Some(game) = &self.game {
            write!(f, "\nGame:        {}", game.path.display())?;
            game.version.iter().try_for_each(|version| write!(f, " ({version})"))?;
        }
        write!(f, "\nPacks:       {}", self.order.names.join(", "))?;
        self.report
            .path()
            .iter()
            .try_for_each(|path| write!(f, "\nBiomes:      {}", path.display()))
    }
}
