//! The command line.

use std::path::PathBuf;

use chunkboard::{Area, Pipeline, PoolBuilder};
use chunkboard_builtin::{Choices, Recipe, Source};
use chunkboard_formats::anvil::{Access, DimensionName, Edge, GameVersion};

use clap::{CommandFactory, Parser, Subcommand, ValueEnum};

use crate::BadInput;
use crate::output::say;
use crate::selection::Shard;

/// Generates Minecraft worlds and maps on every core.
#[derive(Parser)]
#[command(name = "chunkboard", version)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Generate an area; save it with --out, draw it with --map
    Generate(Box<Generate>),
    /// Fill an area of a server's world, new or played, with the game's own terrain, features and structures
    Pregenerate(Box<Pregenerate>),
    /// Generate an area and export its meshes as glTF
    Mesh(Box<Mesh>),
    /// Draw a large area at once, from samples of its ground
    Preview(Box<Preview>),
    /// List the structures that data packs start in an area, without generating it
    Locate(Box<Locate>),
    /// Write a commented settings file for --config
    Init {
        /// It must not exist yet
        #[arg(default_value = "world.toml")]
        file: PathBuf,
    },
    /// Print the digest of a saved world of 1.18 or later
    Digest {
        #[command(flatten)]
        saved: Saved,
    },
    /// Draw a saved world of 1.18 or later
    Map {
        #[command(flatten)]
        saved: Saved,
        /// The picture to write
        #[arg(long, visible_alias = "out", value_name = "FILE.png", default_value = "world.png")]
        map: PathBuf,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Shape {
    Square,
    Circle,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Transport {
    Threads,
    Processes,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Grouping {
    Auto,
    Each,
    All,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Simd {
    Auto,
    Off,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Priority {
    /// Give way to every other program
    Low,
    /// Share the cores with them; much faster on a busy machine
    Normal,
}

/// Which world, and which part of it.
#[derive(clap::Args)]
pub struct World {
    /// A 64-bit integer, or any text [default: the settings file's, the saved world's, or 0]
    #[arg(long, allow_hyphen_values = true, value_parser = seed)]
    pub seed: Option<i64>,
    #[command(flatten)]
    pub part: Part,
    /// World settings in TOML; see `chunkboard init`. Or a saved world's chunkboard.json
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Make the terrain of Minecraft 26.2's data packs, and with --features the rest: first the game's jar, then any folders or zips [default on top of the jar: the saved world's]
    #[arg(long, value_name = "PATH", conflicts_with = "config")]
    pub pack: Vec<PathBuf>,
    /// Of the packs: overworld, the_nether, the_end, or one that they add [default: overworld]
    #[arg(long, value_name = "NAME")]
    pub dimension: Option<String>,
    /// Of the packs: amplified, large_biomes, flat, or one that they add [default: the saved world's, or normal]
    #[arg(long, value_name = "NAME")]
    pub preset: Option<String>,
    /// For the packs: the folder that the game's --reports wrote, or a file of its biome parameters
    #[arg(long, value_name = "PATH")]
    pub biome_parameters: Option<PathBuf>,
    /// Make the packs' features and structures too, such as trees, ores and villages; a preview marks the structures [default: as the saved world was made]
    #[arg(long)]
    pub features: bool,
    /// With --features: as the game's generate-structures=false
    #[arg(long, requires = "features")]
    pub no_structures: bool,
}

#[derive(clap::Args)]
pub struct Part {
    /// In chunks of 16 blocks, not in blocks [default: 16; for `map` and `digest`, the whole world]
    #[arg(long, value_name = "CHUNKS", allow_negative_numbers = true)]
    radius: Option<u32>,
    /// The same in blocks, rounded up to whole chunks
    #[arg(long, value_name = "BLOCKS", allow_negative_numbers = true, conflicts_with = "radius")]
    radius_blocks: Option<u32>,
    /// In chunks [default: 0,0]
    #[arg(long, value_name = "X,Z", allow_hyphen_values = true, value_parser = numbers::<2>)]
    center: Option<[i32; 2]>,
    /// The same in blocks
    #[arg(long, value_name = "X,Z", allow_hyphen_values = true, value_parser = numbers::<2>, conflicts_with = "center")]
    center_blocks: Option<[i32; 2]>,
    /// The shape around the center
    #[arg(long, default_value = "square")]
    shape: Shape,
    /// A rectangle of chunks, both corners included
    #[arg(long, value_name = "X0,Z0,X1,Z1", allow_hyphen_values = true, value_parser = numbers::<4>, conflicts_with_all = ["radius", "radius_blocks", "center", "center_blocks", "shape"])]
    area: Option<[i32; 4]>,
}

#[derive(clap::Args)]
pub struct Saved {
    /// The world's folder
    pub world: PathBuf,
    /// overworld, the_nether, the_end, or a pack's, such as isles:sky [default: overworld, or the only one]
    #[arg(long, value_name = "NAME")]
    pub dimension: Option<DimensionName>,
    #[command(flatten)]
    pub part: Part,
}

#[derive(clap::Args)]
pub struct Preview {
    #[command(flatten)]
    pub world: World,
    /// The picture to write
    #[arg(long, visible_alias = "out", value_name = "FILE.png", default_value = "preview.png")]
    pub map: PathBuf,
    /// Mark only this structure, or those whose names begin with this word; may be repeated
    #[arg(long, value_name = "NAME", requires = "features", conflicts_with = "no_structures")]
    pub structure: Vec<String>,
}

#[derive(clap::Args)]
pub struct Locate {
    #[command(flatten)]
    pub world: World,
    /// Only this structure, or those whose names begin with this word, such as village; may be repeated
    #[arg(long, value_name = "NAME")]
    pub structure: Vec<String>,
}

#[derive(clap::Args)]
pub struct Generate {
    #[command(flatten)]
    pub world: World,
    /// Save a Java Edition world there, or resume or extend it
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Of the saved world: 1.21.1, 1.21.11, 26.1, 26.2 or 26.3 [default: its own, or 1.21.1, or with packs 26.2]
    #[arg(long, value_name = "VERSION")]
    pub game_version: Option<GameVersion>,
    /// What the game generates past a built-in world: void, or its own land, blended [default: the saved world's, or void]
    #[arg(long, value_name = "void|blended", requires = "out")]
    pub edge: Option<Edge>,
    /// For the Ray driver: if the world has features, write the plan for all shards there
    #[arg(long, hide = true, value_name = "FILE", requires = "out")]
    pub write_plan: Option<PathBuf>,
    /// For the Ray driver: follow that plan, whatever else the folder has or lacks
    #[arg(long, hide = true, value_name = "FILE", requires = "out", conflicts_with_all = ["write_plan", "finish"])]
    pub plan: Option<PathBuf>,
    /// Draw the area from above
    #[arg(long, value_name = "FILE.png")]
    pub map: Option<PathBuf>,
    #[command(flatten)]
    pub saving: Saving,
}

#[derive(clap::Args)]
// Each process would load the packs' templates, and lay out each village, for itself.
#[command(mut_arg("transport", |arg| arg.default_value("threads")))]
pub struct Pregenerate {
    /// A server's folder, or a world's. It may be new
    #[arg(value_name = "DIR", id = "out")]
    pub folder: PathBuf,
    #[command(flatten)]
    pub part: Part,
    /// overworld, the_nether, the_end, one that a pack adds, or all; may be repeated
    #[arg(long, value_name = "NAME", default_value = "overworld")]
    pub dimension: Vec<String>,
    /// Say what was found and what would be done, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Draw the area from above. With several dimensions, each gets a picture of its own
    #[arg(long, value_name = "FILE.png")]
    pub map: Option<PathBuf>,
    /// Of a new world: a 64-bit integer, or any text [default: that of server.properties, or a random one]
    #[arg(long, allow_hyphen_values = true, value_parser = seed)]
    pub seed: Option<i64>,
    /// The game's jar, or for a new world another data pack; may be repeated [default: the folder's]
    #[arg(long, value_name = "PATH")]
    pub pack: Vec<PathBuf>,
    /// Of a new world: amplified, large_biomes, flat, or a pack's [default: that of server.properties]
    #[arg(long, value_name = "NAME")]
    pub preset: Option<String>,
    /// The folder that the game's --reports wrote, or a file of its biome parameters. It is remembered
    #[arg(long, value_name = "PATH")]
    pub biome_parameters: Option<PathBuf>,
    /// For a new world: as the game's generate-structures=false
    #[arg(long)]
    pub no_structures: bool,
    #[command(flatten)]
    pub saving: Saving,
}

/// How chunks are made and saved.
#[derive(clap::Args)]
pub struct Saving {
    /// Set the game's world border to the largest square within the area
    #[arg(long, requires = "out")]
    pub border: bool,
    /// With features: save chunks as finished, for map renderers. The game then adds no animals to them
    #[arg(long, requires = "out")]
    pub finish: bool,
    /// Only the region files of shard I of N, counted from 0
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Decoration steps per claim
    #[arg(long, default_value = "auto")]
    pub grouping: Grouping,
    /// Vector instructions; the blocks are the same either way
    #[arg(long, default_value = "auto")]
    pub simd: Simd,
    #[command(flatten)]
    pub pool: Pool,
}

#[derive(clap::Args)]
pub struct Mesh {
    #[command(flatten)]
    pub world: World,
    /// The glTF file to write
    #[arg(long, value_name = "FILE.glb", default_value = "world.glb")]
    pub out: PathBuf,
    #[command(flatten)]
    pub pool: Pool,
}

#[derive(clap::Args)]
pub struct Pool {
    /// [default: the cores that this process may use]
    #[arg(long, value_name = "N")]
    pub workers: Option<usize>,
    /// What the workers are
    #[arg(long, default_value = "processes")]
    pub transport: Transport,
    /// The board's budget, such as 64MiB or 2G [default: 256MiB, and with features 32MiB more for each
    /// worker]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory: Option<usize>,
    /// Of the workers
    #[arg(long, default_value = "low")]
    pub priority: Priority,
    /// Write a timeline that Perfetto opens
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
}

impl Args {
    pub fn read() -> Self {
        // A seed may start with a hyphen, so an unset variable would make the next option the seed.
        let words: Vec<_> = std::env::args_os().collect();
        if let Some([_, next]) = words
            .array_windows()
            .find(|[flag, next]| flag == "--seed" && next.as_encoded_bytes().starts_with(b"--"))
        {
            let message = format!(
                "--seed has no value before {0}; if that is the seed, write --seed={0}",
                next.display()
            );
            Self::command().error(clap::error::ErrorKind::InvalidValue, message).exit();
        }
        Self::parse_from(words)
    }
}

impl Part {
    pub fn is_given(&self) -> bool {
        self.radius.or(self.radius_blocks).is_some()
            || self.center.or(self.center_blocks).is_some()
            || self.area.is_some()
    }

    /// The area, which must lie within a pipeline's `limit`.
    pub fn area(&self, limit: Area) -> Result<Area, BadInput> {
        let [x, z] = self
            .center
            .or(self.center_blocks.map(|it| it.map(|axis| axis >> 4)))
            .unwrap_or_default();
        let radius = self.radius.or(self.radius_blocks.map(|it| it.div_ceil(16))).unwrap_or(16);
        let area = match self.area {
            Some([x0, z0, x1, z1]) => Area::between((x0, z0), (x1, z1)),
            None if self.shape == Shape::Circle => Area::circle((x, z), radius),
            None => Area::square((x, z), radius),
        };
        match limit.covers(area) {
            true => Ok(area),
            false => Err(BadInput(format!(
                "the area {area} is out of range; chunks must lie within {limit}"
            ))),
        }
    }
}

impl World {
    /// The seed, and the rest without it. `choices` has those of the command's other flags.
    pub fn resolve(&self, mut choices: Choices) -> anyhow::Result<(i64, Recipe)> {
        let given = [
            (self.dimension.is_some(), "--dimension"),
            (self.preset.is_some(), "--preset"),
            (self.biome_parameters.is_some(), "--biome-parameters"),
            (self.features, "--features"),
        ];
        let has_packs =
            !self.pack.is_empty() || choices.folder.as_ref().is_some_and(|it| it.exists());
        if let Some((_, flag)) = given.iter().find(|it| it.0 && !has_packs) {
            anyhow::bail!(BadInput(format!("{flag} is for data packs; name them with --pack")));
        }
        choices.config.clone_from(&self.config);
        choices.packs.clone_from(&self.pack);
        choices.dimension.clone_from(&self.dimension);
        choices.preset.clone_from(&self.preset);
        choices.biome_parameters.clone_from(&self.biome_parameters);
        choices.features |= self.features;
        choices.no_structures = self.no_structures;
        let mut recipe = Recipe::choose(&choices)?;
        Ok((self.seed.or(recipe.settings.seed.take()).unwrap_or(0), recipe))
    }
}

/// A recipe's source, after telling the user what that leaves out.
pub fn source(recipe: &Recipe) -> anyhow::Result<Source> {
    let source = recipe.source()?;
    source.caveat().inspect(|caveat| say!("{caveat}"));
    Ok(source)
}

impl From<Simd> for chunkboard_worldgen::Simd {
    fn from(simd: Simd) -> Self {
        match simd {
            Simd::Auto => Self::Auto,
            Simd::Off => Self::Off,
        }
    }
}

impl Saving {
    pub fn access(&self) -> Access {
        if self.shard.is_some() { Access::Shared } else { Access::Exclusive }
    }

    pub fn start_pool(
        &self,
        pipeline: Pipeline,
        source: &Source,
    ) -> Result<chunkboard::Pool, chunkboard::Error> {
        let pool = self.pool.builder(pipeline, source).grouping(match self.grouping {
            Grouping::Auto => chunkboard::Grouping::Auto,
            Grouping::Each => chunkboard::Grouping::Each,
            Grouping::All => chunkboard::Grouping::All,
        });
        pool.start()
    }
}

impl Pool {
    /// With features, a row of chunks needs a wide margin, and each worker's tasks are large.
    pub fn memory(&self, source: &Source) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let workers = self.workers.unwrap_or_else(cores).min(256);
        let mebibytes = if source.decorated().is_some() { 256 + 32 * workers } else { 256 };
        self.memory.unwrap_or(mebibytes << 20)
    }

    pub fn builder(&self, pipeline: Pipeline, source: &Source) -> PoolBuilder {
        let mut pool = chunkboard::Pool::builder(pipeline).memory(self.memory(source));
        pool = pool.priority(match self.priority {
            Priority::Low => chunkboard::Priority::Low,
            Priority::Normal => chunkboard::Priority::Normal,
        });
        pool = pool.transport(match self.transport {
            Transport::Threads => chunkboard::Transport::Threads,
            Transport::Processes => chunkboard::Transport::Processes,
        });
        pool = self.workers.into_iter().fold(pool, PoolBuilder::workers);
        self.trace.iter().fold(pool, PoolBuilder::trace)
    }
}

fn seed(text: &str) -> Result<i64, &'static str> {
    if text.trim().is_empty() {
        Err("a seed cannot be empty")
    } else {
        Ok(chunkboard::parse_seed(text))
    }
}

fn numbers<const N: usize>(text: &str) -> Result<[i32; N], String> {
    let numbers: Option<Vec<i32>> = text.split(',').map(|it| it.trim().parse().ok()).collect();
    numbers
        .and_then(|it| it.try_into().ok())
        .ok_or(format!("expected {N} whole numbers with commas between"))
}

fn size(text: &str) -> Result<usize, &'static str> {
    let text = text.to_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power = |letter| "kmgt".find(letter).map(|it| it as i32 + 1);
    let unit = match unit.trim().chars().collect::<Vec<_>>()[..] {
        [] | ['b'] => Some(1.0),
        [letter] | [letter, 'i'] | [letter, 'i', 'b'] => power(letter).map(|it| 1024f64.powi(it)),
        [letter, 'b'] => power(letter).map(|it| 1000f64.powi(it)),
        _ => None,
    };
    let bytes = number.trim().parse::<f64>().ok().zip(unit).map(|(number, unit)| number * unit);
    let bytes = bytes.filter(|it| (0.0..=(1u64 << 40) as f64).contains(it));
    bytes.map(|it| it as usize).ok_or("expected a size of up to 1TiB, such as 256MiB")
}
