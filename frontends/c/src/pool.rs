//! Starting, governing and stopping a pool.

use std::ffi::{CString, c_char, c_void};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use chunkboard::{Area, Grouping, Impurity, Priority, PurityCheck, Transport};
use chunkboard_builtin::foreign::Sizes;
use chunkboard_builtin::{Builtin, Choices, Code, Error, Recipe};

use crate::ffi::{self, Pos, Status, given};
use crate::pipeline::{self, Built, Declare};

/// A panic costs one task; a crash or a hang is the whole program's.
pub const CHUNKBOARD_THREADS: u32 = 0;
/// A crash, hang or kill costs one task. `main` must start with `chunkboard_worker_main`.
pub const CHUNKBOARD_PROCESSES: u32 = 1;

/// No workers: tasks run in `chunkboard_pool_run_for`, and inside any call that blocks.
pub const CHUNKBOARD_CALLER: u32 = 2;
/// A claim runs steps until more urgent work waits.
pub const CHUNKBOARD_GROUP_AUTO: u32 = 0;
pub const CHUNKBOARD_GROUP_EACH: u32 = 1;
pub const CHUNKBOARD_GROUP_ALL: u32 = 2;
/// The lowest priority, with one more worker at normal priority for immediate tasks.
pub const CHUNKBOARD_BESIDE_GAME: u32 = 0;
pub const CHUNKBOARD_LOW_PRIORITY: u32 = 1;
pub const CHUNKBOARD_NORMAL_PRIORITY: u32 = 2;

/// Set `size` to `sizeof(chunkboard_options)`, by which later releases tell which fields a program
/// knows. Any other field that is 0 or NULL has its default.
#[repr(C)]
pub struct Options {
    pub size: usize,
    /// Declares the program's own stages.
    pub declare: Declare,
    /// What `declare` gets. Default: "".
    pub settings: *const c_char,
    /// Whether the pipeline has the built-in world's stages.
    pub builtin: bool,
    /// The built-in world's settings file, in TOML.
    pub config: *const c_char,
    /// Of its saved worlds. Default: "1.21.1".
    pub game_version: *const c_char,
    /// Default: the cores that this process may use.
    pub workers: u32,
    /// `CHUNKBOARD_THREADS`, `CHUNKBOARD_PROCESSES` or `CHUNKBOARD_CALLER`.
    pub transport: u32,
    /// `CHUNKBOARD_BESIDE_GAME`, `CHUNKBOARD_LOW_PRIORITY` or `CHUNKBOARD_NORMAL_PRIORITY`.
    pub priority: u32,
    /// The CPU time after which a worker process is killed and its task retried. Default: 30 s.
    pub deadline_ms: u32,
    /// The program that worker processes run. Default: this one.
    pub worker_program: *const c_char,
    /// The budget in bytes. Default: 256 MiB, or 512 MiB with `features`.
    pub memory: usize,
    /// How many steps one claim runs: one of `CHUNKBOARD_GROUP_*`. Each gives the same bytes.
    pub grouping: u32,
    /// How many calls to stores may load at once. Default: by the number of workers.
    pub loaders: u32,
    /// A saved world, whose record supplies `config` and `game_version` where they are left out.
    pub folder: *const c_char,
    /// Releases such as "1.21.4,26.3". Each gets the stages "java_26.3" and "java_compressed_26.3".
    pub clients: *const c_char,
    /// Data packs whose terrain takes the place of the built-in world's: the game's jar, then any
    /// folders or zips, then NULL.
    pub packs: *const *const c_char,
    /// Of the packs. Default: "overworld".
    pub dimension: *const c_char,
    /// For the packs: the game's report of them.
    pub biome_parameters: *const c_char,
    /// Of the packs, such as "amplified". Default: the saved world's, or "normal".
    pub preset: *const c_char,
    /// Whether to make the packs' features and structures too. Default: as the saved world was made.
    pub features: bool,
    /// With `features`: as the game's `generate-structures=false`.
    pub no_structures: bool,
}

/// Workers that run one pipeline for any number of worlds.
pub struct Pool {
    pub(crate) pool: chunkboard::Pool,
    pub(crate) builtin: Option<Builtin>,
    pub(crate) sizes: Sizes,
    /// By stage id.
    pub(crate) names: Vec<CString>,
    /// Whether a world with nowhere to save has been edited.
    pub(crate) has_homeless_edits: Arc<AtomicBool>,
}

/// # Safety
/// The crate's contract.
unsafe fn read(options: *const Options) -> Result<Options, Error> {
    // SAFETY: the crate's contract, and zero is valid for every field.
    unsafe {
        ffi::sized(
            options,
            ("options", "chunkboard_options"),
            &[
                std::mem::offset_of!(Options, grouping),
                std::mem::offset_of!(Options, preset),
                std::mem::offset_of!(Options, features),
            ],
        )
    }
}

/// # Safety
/// Likewise.
unsafe fn build(options: &Options) -> Result<Built, Error> {
    // SAFETY: the crate's contract.
    let text = |text, what| unsafe { ffi::maybe_text(text, what) };
    let mut choices = Choices::default();
    choices.config = text(options.config, "config")?.map(PathBuf::from);
    choices.game_version = text(options.game_version, "game version")?.map(String::from);
    if !options.builtin && (choices.config.is_some() || choices.game_version.is_some()) {
        return Err(Error::invalid(
            "config and game_version are the built-in world's: set builtin",
        ));
    }
    choices.folder = text(options.folder, "folder")?.map(PathBuf::from);
    // SAFETY: the crate's contract, by which the list ends with NULL.
    let nth = |nth| unsafe { options.packs.add(nth).read() };
    while let Some(path) =
        if options.packs.is_null() { None } else { text(nth(choices.packs.len()), "pack")? }
    {
        choices.packs.push(path.into());
    }
    choices.dimension = text(options.dimension, "dimension")?.map(String::from);
    choices.preset = text(options.preset, "preset")?.map(String::from);
    choices.biome_parameters =
        text(options.biome_parameters, "biome parameters")?.map(PathBuf::from);
    choices.features = options.features;
    choices.no_structures = options.no_structures;
    let is_for_packs = choices.features
        || choices.dimension.is_some()
        || choices.preset.is_some()
        || choices.biome_parameters.is_some();
    if !options.builtin && (is_for_packs || !choices.packs.is_empty()) {
        return Err(Error::invalid("packs are the built-in world's: set builtin"));
    }
    let clients = text(options.clients, "clients")?.unwrap_or_default();
    let load = || Recipe::choose(&choices)?.with_clients(clients);
    let recipe = options.builtin.then(load).transpose()?;
    let settings = text(options.settings, "settings")?.unwrap_or_default();
    pipeline::build(recipe.as_ref(), settings, options.declare)
}

/// # Safety
/// Likewise.
unsafe fn transport(options: &Options) -> Result<Transport, Error> {
    // SAFETY: the crate's contract.
    match (options.transport, unsafe { ffi::maybe_text(options.worker_program, "program") }?) {
        (CHUNKBOARD_THREADS, _) => Ok(Transport::Threads),
        (CHUNKBOARD_CALLER, _) => Ok(Transport::Caller),
        (CHUNKBOARD_PROCESSES, None) => Ok(Transport::Processes),
        (CHUNKBOARD_PROCESSES, Some(program)) => Ok(Transport::Program(program.into())),
        (other, _) => Err(Error::invalid(format_args!("{other} is not a transport"))),
    }
}

/// # Safety
/// Likewise.
unsafe fn start(options: &Options) -> Result<Pool, Error> {
    let unknown = |what, value| Error::invalid(format_args!("{value} is not a {what}"));
    // SAFETY: the crate's contract.
    let Built { pipeline, builtin, sizes } = unsafe { build(options) }?;
    let names = pipeline.stage_ids().map(|id| ffi::c_string(pipeline.stage_name(id))).collect();

    // SAFETY: likewise.
    let mut pool = chunkboard::Pool::builder(pipeline).transport(unsafe { transport(options) }?);
    pool = pool.priority(match options.priority {
        CHUNKBOARD_BESIDE_GAME => Priority::BesideGame,
        CHUNKBOARD_LOW_PRIORITY => Priority::Low,
        CHUNKBOARD_NORMAL_PRIORITY => Priority::Normal,
        other => return Err(unknown("priority", other)),
    });
    pool = pool.grouping(match options.grouping {
        CHUNKBOARD_GROUP_AUTO => Grouping::Auto,
        CHUNKBOARD_GROUP_EACH => Grouping::Each,
        CHUNKBOARD_GROUP_ALL => Grouping::All,
        other => return Err(unknown("grouping", other)),
    });
    if options.loaders > 0 {
        pool = pool.loaders(options.loaders as usize);
    }
    if options.workers > 0 {
        pool = pool.workers(options.workers as usize);
    }
    if options.memory > 0 {
        pool = pool.memory(options.memory);
    } else if options.features {
        pool = pool.memory(chunkboard_builtin::MEMORY_WITH_FEATURES);
    }
    if options.deadline_ms > 0 {
        let cpu = Duration::from_millis(options.deadline_ms.into());
        pool = pool.deadlines(cpu, (20 * cpu).max(Duration::from_secs(600)));
    }
    Ok(Pool {
        pool: pool.start().map_err(ffi::advised)?,
        builtin,
        sizes,
        names,
        has_homeless_edits: Arc::default(),
    })
}

/// Builds the pipeline and starts its workers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_pool_start(options: *const Options) -> Option<Box<Pool>> {
    // SAFETY: the crate's contract.
    ffi::boxed(|| unsafe { start(&read(options)?) })
}

/// For tests: runs the options' pipeline over the box between two corners, several times and on 1 to 16
/// workers. It gives `CHUNKBOARD_FAILED`, with the stage and position, if an output ever differs. The workers
/// are threads, or with `CHUNKBOARD_PROCESSES` processes, whose outputs must also be this process's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_check_purity(
    options: *const Options,
    seed: i64,
    from: Pos,
    to: Pos,
) -> Status {
    // SAFETY: the crate's contract.
    unsafe { chunkboard_check_purity_with(options, seed, std::ptr::null(), 0, from, to) }
}

/// The same for a world that has a context.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_check_purity_with(
    options: *const Options,
    seed: i64,
    context: *const c_void,
    context_len: usize,
    from: Pos,
    to: Pos,
) -> Status {
    ffi::status(|| {
        // SAFETY: the crate's contract.
        let options = unsafe { read(options) }?;
        // SAFETY: likewise.
        let context = unsafe { ffi::slice(context.cast::<u8>(), context_len, "context") }?;
        // SAFETY: likewise.
        let transport = match unsafe { transport(&options) }? {
            Transport::Caller => Transport::Threads,
            transport => transport,
        };
        // SAFETY: likewise.
        let build = || unsafe { build(&options) }.map(|built| built.pipeline);
        build()?;
        let check = PurityCheck::new(|| {
            build().expect("the declare callback did not declare the same again")
        });
        let check = check.transport(transport).context(context);
        let check = if options.memory > 0 { check.memory(options.memory) } else { check };
        check.run(seed, Area::between(from, to)).map_err(|impurity| match impurity {
            Impurity::Run(error) => ffi::advised(error),
            impurity => impurity.into(),
        })
    })
}

/// Saves what is dirty, stops the workers and releases the pool, also if it fails. It gives
/// `CHUNKBOARD_UNSAVED` if an edit is lost, as any is of a world with nowhere to save. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_pool_stop(pool: Option<Box<Pool>>) -> Status {
    ffi::status(|| {
        let Some(Pool { pool, has_homeless_edits, .. }) = pool.map(|it| *it) else { return Ok(()) };
        pool.shutdown()?;
        let why =
            "edits were not saved: their world had no folder, and no store with a save callback";
        if has_homeless_edits.load(Relaxed) { Err(Error::new(Code::Unsaved, why)) } else { Ok(()) }
    })
}

/// With `CHUNKBOARD_CALLER`, runs tasks on this thread, most urgent first, until `budget_us` has passed
/// or none is left; 0 runs one. Returns how many claims it ran.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_pool_run_for(pool: Option<&Pool>, budget_us: u32) -> usize {
    ffi::attempt(|| Ok(given(pool, "pool")?.pool.run_for(Duration::from_micros(budget_us.into()))))
        .unwrap_or(0)
}

/// Starts at most this many soon and idle chunks a second. `INFINITY` lifts the cap.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_pool_limit_rate(
    pool: Option<&Pool>,
    chunks_per_second: f64,
) -> Status {
    ffi::status(|| Ok(given(pool, "pool")?.pool.limit_rate(Some(chunks_per_second))?))
}

/// Blocks until there may be something to drain; `CHUNKBOARD_TIMED_OUT` if the time passes first.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_pool_wait(pool: Option<&Pool>, timeout_ms: u32) -> Status {
    ffi::status(|| {
        let ready = given(pool, "pool")?.pool.wait(Duration::from_millis(timeout_ms.into()));
        Ok(ready.then_some(()).ok_or(chunkboard::Error::TimedOut)?)
    })
}

/// A new descriptor that is readable while there may be something to drain, or -1. Only poll it,
/// and close it when done. Not on Windows.
#[cfg(unix)]
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_pool_ready_fd(pool: Option<&Pool>) -> std::ffi::c_int {
    let descriptor = ffi::attempt(|| Ok(given(pool, "pool")?.pool.ready_fd()?));
    descriptor.map_or(-1, std::os::fd::IntoRawFd::into_raw_fd)
}

/// Says how late this tick is. Late ticks cut background work.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_pool_report_tick(pool: Option<&Pool>, lateness_us: u64) -> Status {
    ffi::status(|| {
        given(pool, "pool").map(|it| it.pool.report_tick(Duration::from_micros(lateness_us)))
    })
}

/// Holds back, or lets go on, all but immediate work.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_pool_set_paused(pool: Option<&Pool>, paused: bool) -> Status {
    ffi::status(|| {
        given(pool, "pool").map(|it| if paused { it.pool.pause() } else { it.pool.resume() })
    })
}

/// The stats as JSON. Release it with `chunkboard_text_free`.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_pool_stats(pool: Option<&Pool>) -> *mut c_char {
    let json = ffi::attempt(|| Ok(ffi::c_string(&given(pool, "pool")?.pool.stats().to_json())));
    json.map_or(std::ptr::null_mut(), CString::into_raw)
}
