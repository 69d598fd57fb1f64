//! Declaring stages, in the program and again in each of its worker processes.

use std::ffi::{c_char, c_void};

use chunkboard::{PipelineBuilder, Radius};
use chunkboard_builtin::{Builtin, Error, Recipe};

use crate::ffi::{self, CHUNKBOARD_OK, Status, User, given};
use crate::task::{Run, Task};

/// A pipeline being declared.
pub struct Pipeline {
    builder: PipelineBuilder,
    /// The first mistake, in case the callback ignores its status.
    mistake: Option<Error>,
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

pub(crate) fn build(
    recipe: Option<Recipe>,
    settings: &str,
    declare: Declare,
) -> Result<(chunkboard::Pipeline, Option<Builtin>), Error> {
    let mut builder = chunkboard::Pipeline::builder("c");
    builder.settings(serde_json::to_vec(&(&recipe, settings)).map_err(Error::invalid)?);
    let builtin = recipe.map(|recipe| recipe.add_stages(&mut builder)).transpose()?;
    let (mut pipeline, settings) = (Pipeline { builder, mistake: None }, ffi::c_string(settings));
    // SAFETY: both arguments are valid for the call.
    let status = declare.map(|declare| unsafe { declare(&mut pipeline, settings.as_ptr()) });
    match (pipeline.mistake, status) {
        (Some(mistake), _) => Err(mistake),
        (None, None | Some(CHUNKBOARD_OK)) => Ok((pipeline.builder.build()?, builtin)),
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
            let (recipe, settings): (_, String) =
                serde_json::from_slice(bytes).map_err(Error::invalid)?;
            Ok::<_, Error>(build(recipe, &settings, declare)?.0)
        });
        Ok(())
    };
    // Only a worker can get that far, and it must not go on into the program's own `main`.
    if ffi::status(serve) != CHUNKBOARD_OK {
        std::process::abort();
    }
}

fn declaring(
    pipeline: Option<&mut Pipeline>,
    body: impl FnOnce(&mut PipelineBuilder) -> Result<(), Error>,
) -> Status {
    ffi::status(|| {
        let Pipeline { builder, mistake } = given(pipeline, "pipeline")?;
        body(builder).inspect_err(|error| _ = mistake.get_or_insert_with(|| error.clone()))
    })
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
    declaring(pipeline, |builder| {
        // SAFETY: the crate's contract.
        let (name, reads) = unsafe {
            (ffi::text(name, "stage's name")?, ffi::slice(reads, read_count, "list of reads")?)
        };
        let (mut stage, run, user) =
            (builder.stage(name), given(run, "callback")?, User::new(user));
        for read in reads {
            let radius = Radius { x: read.radius, y: read.vertical_radius, z: read.radius };
            // SAFETY: the crate's contract.
            stage = stage.reads(unsafe { ffi::text(read.stage, "name in a read") }?, radius);
        }
        stage.bytes(max_bytes, move |task, out| {
            // SAFETY: the task is valid for the call.
            Task::lend(task, out, |task| unsafe { run(task, user.get()) })
        });
        Ok(())
    })
}

/// Makes positions three-dimensional, with `y` from `lowest` to `highest`.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_pipeline_layers(
    pipeline: Option<&mut Pipeline>,
    lowest: i32,
    highest: i32,
) -> Status {
    declaring(pipeline, |builder| {
        builder.layers(lowest..=highest);
        Ok(())
    })
}

/// Names this build of the stages' code. A worker program of another version is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_pipeline_version(
    pipeline: Option<&mut Pipeline>,
    version: *const c_char,
) -> Status {
    declaring(pipeline, |builder| {
        // SAFETY: the crate's contract.
        builder.version(unsafe { ffi::text(version, "version") }?);
        Ok(())
    })
}
