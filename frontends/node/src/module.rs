//! The pipeline that a JavaScript module declares.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use chunkboard::{Grouping, Pipeline, Pool, PoolBuilder, Priority, Step, Transport};
use chunkboard_builtin::foreign::{Blueprint, Code, Declaration, Sizes};
use chunkboard_builtin::{Builtin, Choices, Error, Recipe};
use napi_derive::napi;
use serde::Deserialize;

/// Stores wait for the event loop, and often for a network.
const LOADERS: usize = 16;

#[napi(object)]
pub struct Options {
    pub config: Option<String>,
    pub game_version: Option<String>,
    pub folder: Option<String>,
    pub clients: Option<Vec<String>>,
    pub workers: Option<u32>,
    pub memory: Option<f64>,
    pub packs: Option<Vec<String>>,
    pub dimension: Option<String>,
    pub preset: Option<String>,
    pub biome_parameters: Option<String>,
    pub features: Option<bool>,
    pub structures: Option<bool>,
    pub grouping: Option<String>,
    pub priority: Option<String>,
    pub deadline_ms: Option<f64>,
    /// The worker program and its arguments. Without one, the workers are threads.
    pub command: Option<Vec<String>>,
    /// With a module: what it has declared, and what a worker needs to load the same, both as JSON.
    pub declared: Option<String>,
    pub settings: Option<String>,
}

/// The code of each stage is known by its place here, and that of each feature follows.
#[derive(Deserialize)]
struct Declared {
    version: String,
    builtin: bool,
    stages: Vec<Declaration>,
    features: Vec<(String, u16)>,
}

/// What a worker process is told: the built-in world's settings, and the module's.
pub type ForWorkers = (Option<Recipe>, String);

/// A pipeline, and what a world on it needs to know.
#[derive(Clone)]
pub struct Built {
    pub pipeline: Pipeline,
    pub builtin: Option<Builtin>,
    pub sizes: Sizes,
}

pub fn build(declared: &str, for_workers: &ForWorkers) -> Result<Built, Error> {
    let Declared { version, builtin, stages, features } =
        serde_json::from_str(declared).map_err(Error::invalid)?;
    let mut codes =
        (0..).map(|number| -> Code { Arc::new(move |call| crate::stage::run(number, call)) });
    let mut blueprint = Blueprint {
        version,
        stages: stages.into_iter().zip(&mut codes).collect(),
        ..Blueprint::default()
    };
    for ((step, index), code) in features.into_iter().zip(codes) {
        let unknown = || {
            Error::invalid(format_args!(
                "\"{step}\" is not one of: {}",
                Step::ALL.map(Step::name).join(", ")
            ))
        };
        blueprint.features.push((Step::named(&step).ok_or_else(unknown)?, index, code));
    }
    let settings = serde_json::to_vec(for_workers).map_err(Error::invalid)?;
    let sizes = blueprint.sizes();
    let (pipeline, builtin) =
        blueprint.build("node", settings, for_workers.0.as_ref().filter(|_| builtin))?;
    Ok(Built { pipeline, builtin, sizes })
}

impl Options {
    pub fn build(&self) -> Result<Built, Error> {
        let mut choices = Choices::default();
        choices.config = self.config.as_ref().map(PathBuf::from);
        choices.folder = self.folder.as_ref().map(PathBuf::from);
        choices.biome_parameters = self.biome_parameters.as_ref().map(PathBuf::from);
        choices.packs = self.packs.iter().flatten().map(PathBuf::from).collect();
        choices.dimension.clone_from(&self.dimension);
        choices.preset.clone_from(&self.preset);
        choices.features = self.features == Some(true);
        choices.no_structures = self.structures == Some(false);
        choices.game_version.clone_from(&self.game_version);
        // What is doubtful in the packs is logged, and a Node program has no other way to hear of it.
        let warnings = tracing_subscriber::fmt()
            .with_writer(std::io::stderr)
            .with_max_level(tracing::Level::WARN)
            .without_time();
        let recipe =
            tracing::subscriber::with_default(warnings.finish(), || Recipe::choose(&choices))?;
        let recipe = recipe.with_clients(&self.clients.as_deref().unwrap_or_default().join(","))?;
        let Some(declared) = &self.declared else {
            let (pipeline, builtin) = recipe.pipeline()?;
            return Ok(Built { pipeline, builtin: Some(builtin), sizes: Sizes::builtin() });
        };
        let built = build(declared, &(Some(recipe), self.settings.clone().unwrap_or_default()))?;
        if built.builtin.is_none()
            && (self.config.is_some() || self.game_version.is_some() || !choices.packs.is_empty())
        {
            return Err(Error::invalid(
                "config, packs and gameVersion are the built-in world's: call pipeline.builtin()",
            ));
        }
        Ok(built)
    }

    pub fn transport(&self) -> Transport {
        match self.command.as_deref() {
            Some([program]) => Transport::Program(program.into()),
            Some([program, args @ ..]) => {
                Transport::Command(program.into(), args.iter().map(OsString::from).collect())
            }
            _ if self.declared.is_some() => Transport::Guests,
            _ => Transport::Threads,
        }
    }

    pub fn builder(&self, pipeline: Pipeline) -> Result<PoolBuilder, Error> {
        let mut pool = Pool::builder(pipeline).transport(self.transport());
        pool = pool.grouping(match self.grouping.as_deref() {
            None | Some("auto") => Grouping::Auto,
            Some("each") => Grouping::Each,
            Some("all") => Grouping::All,
            Some(other) => {
                return Err(Error::invalid(format_args!(
                    "\"{other}\" is not one of: auto, each, all"
                )));
            }
        });
        pool = pool.priority(match self.priority.as_deref() {
            None | Some("beside-game") => Priority::BesideGame,
            Some("low") => Priority::Low,
            Some("normal") => Priority::Normal,
            Some(other) => {
                return Err(Error::invalid(format_args!(
                    "\"{other}\" is not one of: beside-game, low, normal"
                )));
            }
        });
        if let Some(cpu) = self.deadline_ms.map(|it| Duration::from_millis(it as u64)) {
            pool = pool.deadlines(cpu, (20 * cpu).max(Duration::from_secs(600)));
        }
        pool = self.declared.iter().fold(pool, |pool, _| pool.loaders(LOADERS));
        pool = self.workers.into_iter().fold(pool, |pool, count| pool.workers(count as usize));
        if self.features == Some(true) {
            pool = pool.memory(chunkboard_builtin::MEMORY_WITH_FEATURES);
        }
        Ok(self.memory.into_iter().fold(pool, |pool, bytes| pool.memory(bytes as usize)))
    }
}
