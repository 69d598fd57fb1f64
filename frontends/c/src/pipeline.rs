//! Declaring stages, in the program and again in each of its worker processes.

use std::ffi::{c_char, c_void};
use std::sync::{Arc, OnceLock};

use chunkboard::{Area, Step};
use chunkboard_builtin::foreign::{Blueprint, Code, Declaration, Makes, Sizes};
use chunkboard_builtin::{Builtin, Error, Recipe};

use crate::ffi::{self, CHUNKBOARD_OK, Owned, Pos, Release, Status, User, given};
use crate::state::States;
use crate::stdio;
use crate::task::{Run, Task};

/// A pipeline being declared.
#[derive(Default)]
pub struct Pipeline {
    blueprint: Blueprint,
    pub(crate) states: States,
    owned: Vec<Owned>,
    /// Where those two go once all is declared. Each callback keeps it.
    kept: Arc<OnceLock<Kept>>,
    /// The first mistake, in case the callback ignores its status.
    mistake: Option<Error>,
}

/// What a pipeline's callbacks use.
struct Kept {
    /// These are dropped first, as they may point into the rest.
    states: States,
    _owned: Vec<Owned>,
}

/// A pipeline that has been declared.
pub(crate) struct Built {
    pub pipeline: chunkboard::Pipeline,
    pub builtin: Option<Builtin>,
    pub sizes: Sizes,
}

/// Declares a program's own stages. It is called when a pool starts and in each worker process,
/// with the options' `settings`, and must declare the same each time.
pub type Declare =
    Option<unsafe extern "C" fn(pipeline: &mut Pipeline, settings: *const c_char) -> Status>;

/// One input of a stage: the outputs of `stage` within `radius` chunks along x and z, and within
/// `vertical_radius` along y.
#[repr(C)]
pub struct Read {
    pub stage: *const c_char,
    pub radius: u8,
    pub vertical_radius: u8,
}

/// How a patched stage changes its base. Set `size` to `sizeof(chunkboard_patching)`.
#[repr(C)]
pub struct Patching {
    pub size: usize,
    /// A stage that has been declared, whose output is an array.
    pub base: *const c_char,
    /// The size of the array's items: 1, 2, 4 or 8. Changes are found and kept item by item.
    pub item_bytes: usize,
    /// The most items that one run changes, in all its chunks.
    pub max_changed: usize,
    /// What a run sees of other runs' changes: 0 none, 1 those next to it, 2 all that can touch it.
    pub sight: u32,
    /// How far a run may change chunks. 0 means 1.
    pub write_radius: u8,
    /// Whether the callback is called once, and not for each of the 11 steps.
    pub in_one_step: bool,
}

pub(crate) fn build(
    recipe: Option<&Recipe>,
    settings: &str,
    declare: Declare,
) -> Result<Built, Error> {
    let for_workers = serde_json::to_vec(&(recipe, settings)).map_err(Error::invalid)?;
    let (mut pipeline, settings) = (Pipeline::default(), ffi::c_string(settings));
    // SAFETY: both arguments are valid for the call.
    let status = declare.map(|declare| unsafe { declare(&mut pipeline, settings.as_ptr()) });
    stdio::flush_in_worker();
    let Pipeline { blueprint, states, owned, kept, mistake } = pipeline;
    kept.get_or_init(|| Kept { states, _owned: owned });
    match (mistake, status) {
        (Some(mistake), _) => Err(mistake),
        (None, None | Some(CHUNKBOARD_OK)) => {
            let sizes = blueprint.sizes();
            let (pipeline, builtin) = blueprint.build("c", for_workers, recipe)?;
            Ok(Built { pipeline, builtin, sizes })
        }
        (None, Some(status)) => {
            Err(Error::invalid(format_args!("the declare callback returned {status}")))
        }
    }
}

/// If this process was started as a worker, works until its pool ends, and exits. Otherwise returns
/// at once. Put it first in `main`, with the options' `declare`, which may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_worker_main(declare: Declare) {
    let serve = || {
        chunkboard::worker_main(|bytes| {
            stdio::become_worker();
            let (recipe, settings): (Option<Recipe>, String) =
                serde_json::from_slice(bytes).map_err(Error::invalid)?;
            Ok::<_, Error>(build(recipe.as_ref(), &settings, declare)?.pipeline)
        });
        Ok(())
    };
    // Only a worker can get that far, and it must not go on into the program's own `main`.
    if ffi::status(serve) != CHUNKBOARD_OK {
        std::process::abort();
    }
}

pub(crate) fn declaring(
    pipeline: Option<&mut Pipeline>,
    body: impl FnOnce(&mut Pipeline) -> Result<(), Error>,
) -> Status {
    ffi::status(|| {
        let pipeline = given(pipeline, "pipeline")?;
        body(pipeline)
            .inspect_err(|error| _ = pipeline.mistake.get_or_insert_with(|| error.clone()))
    })
}

impl Pipeline {
    fn code(&self, run: Run, user: *mut c_void) -> Result<Code, Error> {
        let run = given(run, "callback")?;
        let user = User::new(user);
        let kept = self.kept.clone();
        Ok(Arc::new(move |call| {
            let states = &kept.get().expect("no task runs before all is declared").states;
            // SAFETY: the task is valid for the call.
            let outcome = Task::lend(call, states, |task| unsafe { run(task, user.get()) });
            stdio::flush_in_worker();
            outcome
        }))
    }

    /// # Safety
    /// The crate's contract.
    unsafe fn declared(&mut self, name: *const c_char) -> Result<&mut Declaration, Error> {
        // SAFETY: the crate's contract.
        let name = unsafe { ffi::text(name, "stage's name") }?;
        let mut stages = self.blueprint.stages.iter_mut().map(|(stage, _)| stage);
        let unknown = || Error::invalid(format_args!("\"{name}\" has not been declared"));
        stages.find(|stage| stage.name == name).ok_or_else(unknown)
    }

    /// # Safety
    /// The crate's contract.
    unsafe fn add(
        &mut self,
        name: *const c_char,
        (reads, count): (*const Read, usize),
        makes: Makes,
        (run, user): (Run, *mut c_void),
    ) -> Result<(), Error> {
        // SAFETY: the crate's contract.
        let text = |text, what| unsafe { ffi::text(text, what) }.map(String::from);
        // SAFETY: likewise.
        let (name, reads) =
            (text(name, "stage's name")?, unsafe { ffi::slice(reads, count, "list of reads") }?);
        let read =
            |it: &Read| Ok((text(it.stage, "name in a read")?, it.radius, it.vertical_radius));
        let reads = reads.iter().map(read).collect::<Result<_, Error>>()?;
        let code = self.code(run, user)?;
        self.blueprint.stages.push((Declaration { name, reads, makes, is_flat: false }, code));
        Ok(())
    }
}

/// Adds a stage whose output is up to `max_bytes`. `run` gets `user`, on any worker, several at
/// once. A cycle or an unknown stage is reported when the pool starts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_pipeline_stage(
    pipeline: Option<&mut Pipeline>,
    name: *const c_char,
    reads: *const Read,
    read_count: usize,
    max_bytes: usize,
    run: Run,
    user: *mut c_void,
) -> Status {
    // SAFETY: the crate's contract.
    declaring(pipeline, |it| unsafe {
        it.add(
            name,
            (reads, read_count),
            Makes::Bytes { max_bytes, is_exact: false, item_bytes: 0 },
            (run, user),
        )
    })
}

/// Says that every output of a stage that `chunkboard_pipeline_stage` has added is just `max_bytes` long. A
/// task, load or edit that gives another length fails, so readers can take it on trust. The same then holds
/// for the patched stages over it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_pipeline_exact(
    pipeline: Option<&mut Pipeline>,
    name: *const c_char,
) -> Status {
    declaring(pipeline, |pipeline| {
        // SAFETY: the crate's contract.
        let stage = unsafe { pipeline.declared(name) }?;
        let Makes::Bytes { is_exact, .. } = &mut stage.makes else {
            return Err(Error::invalid(format_args!(
                "stage \"{}\" cannot have an exact size, as only a plain stage can",
                stage.name
            )));
        };
        *is_exact = true;
        Ok(())
    })
}

/// Adds a stage whose output is a list of up to `max_writes`, for `chunkboard_task_merge`. `run` is
/// called for each of the 11 steps in order, maybe by different workers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_pipeline_decoration(
    pipeline: Option<&mut Pipeline>,
    name: *const c_char,
    reads: *const Read,
    read_count: usize,
    max_writes: usize,
    run: Run,
    user: *mut c_void,
) -> Status {
    // SAFETY: the crate's contract.
    declaring(pipeline, |it| unsafe {
        it.add(name, (reads, read_count), Makes::Writes { max_writes }, (run, user))
    })
}

/// Adds a stage whose outputs are those of its base, after `run` has changed the chunks around every
/// position in place, through `chunkboard_task_chunk`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_pipeline_patched(
    pipeline: Option<&mut Pipeline>,
    name: *const c_char,
    reads: *const Read,
    read_count: usize,
    patching: *const Patching,
    run: Run,
    user: *mut c_void,
) -> Status {
    // SAFETY: the crate's contract, and zero is valid for every field.
    declaring(pipeline, |pipeline| unsafe {
        let it = ffi::sized(patching, ("patching", "chunkboard_patching"), &[])?;
        let Patching { item_bytes, max_changed, sight, .. } = it;
        let (base, write_radius) = (ffi::text(it.base, "base")?.into(), it.write_radius.max(1));
        let makes = Makes::Patches {
            base,
            sight,
            write_radius,
            item_bytes,
            max_changed,
            has_steps: !it.in_one_step,
        };
        pipeline.add(name, (reads, read_count), makes, (run, user))
    })
}

/// Adds a feature to one of the built-in world's steps, 0 to 10. Its `index`, 100 to 9999, orders and
/// seeds it. `run` works through `chunkboard_task_terrain`, `chunkboard_task_place` and
/// `chunkboard_task_own_rng`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_pipeline_feature(
    pipeline: Option<&mut Pipeline>,
    step: u32,
    index: u16,
    run: Run,
    user: *mut c_void,
) -> Status {
    declaring(pipeline, |pipeline| {
        let unknown = || Error::invalid(format_args!("{step} is not a step; they are 0 to 10"));
        let feature =
            (*Step::ALL.get(step as usize).ok_or_else(unknown)?, index, pipeline.code(run, user)?);
        pipeline.blueprint.features.push(feature);
        Ok(())
    })
}

/// Has `release` called with `user` once no callback of this pipeline can run any more, also if the
/// pool does not start.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_pipeline_own(
    pipeline: Option<&mut Pipeline>,
    user: *mut c_void,
    release: Release,
) -> Status {
    let owned = Owned(User::new(user), release);
    declaring(pipeline, |pipeline| {
        pipeline.owned.push(owned);
        Ok(())
    })
}

/// In `declare`, says why the pipeline cannot be declared. Returns a status for it to return.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_pipeline_fail(
    pipeline: Option<&mut Pipeline>,
    message: *const c_char,
) -> Status {
    // SAFETY: the crate's contract.
    declaring(pipeline, |_| Err(Error::invalid(unsafe { ffi::text(message, "message") }?)))
}

/// Makes positions three-dimensional, with `y` from `lowest` to `highest`.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_pipeline_layers(
    pipeline: Option<&mut Pipeline>,
    lowest: i32,
    highest: i32,
) -> Status {
    declaring(pipeline, |pipeline| {
        pipeline.blueprint.layers = Some((lowest, highest));
        Ok(())
    })
}

/// In a pipeline with layers, has a stage that has been declared run once for each column. It may
/// read only flat stages.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_pipeline_flat(
    pipeline: Option<&mut Pipeline>,
    name: *const c_char,
) -> Status {
    declaring(pipeline, |pipeline| {
        // SAFETY: the crate's contract.
        unsafe { pipeline.declared(name) }.map(|stage| stage.is_flat = true)
    })
}

/// Makes the world the box between two corners. No task exists outside it.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_pipeline_bounds(
    pipeline: Option<&mut Pipeline>,
    from: Pos,
    to: Pos,
) -> Status {
    declaring(pipeline, |pipeline| {
        pipeline.blueprint.bounds = Some(Area::between(from, to));
        Ok(())
    })
}

/// Names this build of the stages' code. A worker program of another version is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_pipeline_version(
    pipeline: Option<&mut Pipeline>,
    version: *const c_char,
) -> Status {
    declaring(pipeline, |pipeline| {
        // SAFETY: the crate's contract.
        unsafe { ffi::text(version, "version") }.map(|it| pipeline.blueprint.version = it.into())
    })
}
