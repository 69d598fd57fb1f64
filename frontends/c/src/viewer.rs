//! Viewers.

use std::ffi::c_char;

use chunkboard_builtin::{Error, byte_stage};

use crate::ffi::{self, Pos, Status, given};
use crate::world::{World, resolve};

/// Somebody who sees chunks. They arrive through `chunkboard_pool_drain`, nearest first.
pub struct Viewer(chunkboard::Viewer, chunkboard::Pipeline);

/// One stage that a viewer wants, and how far in chunks.
#[repr(C)]
pub struct View {
    pub stage: *const c_char,
    pub distance: u32,
    /// In a pipeline with layers, how far up and down.
    pub vertical_distance: u32,
    /// A circle instead of a square.
    pub round: bool,
}

/// Places a viewer who sees `stage` within `distance` chunks. The 3×3 around it are immediate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_world_viewer(
    world: Option<&World>,
    stage: *const c_char,
    pos: Pos,
    distance: u32,
) -> Option<Box<Viewer>> {
    ffi::boxed(|| {
        // SAFETY: the crate's contract.
        let (inner, stage) = unsafe { resolve(world, stage) }?;
        let viewer = inner.viewer(pos, [chunkboard::View::new(stage, distance)])?;
        Ok(Viewer(viewer, given(world, "world")?.pipeline.clone()))
    })
}

/// Walks or teleports. Within one chunk it costs nothing.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_viewer_move(viewer: Option<&mut Viewer>, pos: Pos) -> Status {
    ffi::status(|| given(viewer, "viewer").map(|it| it.0.move_to(pos)))
}

/// Removes it. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_viewer_free(viewer: Option<Box<Viewer>>) {
    ffi::release(viewer);
}

/// Replaces what it wants.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_viewer_set_views(
    viewer: Option<&mut Viewer>,
    views: *const View,
    count: usize,
) -> Status {
    ffi::status(|| {
        let Viewer(viewer, pipeline) = given(viewer, "viewer")?;
        let view = |it: &View| {
            // SAFETY: the crate's contract.
            let stage = byte_stage(pipeline, unsafe { ffi::text(it.stage, "name in a view") }?)?;
            let view = chunkboard::View::new(stage, it.distance).vertical(it.vertical_distance);
            Ok(if it.round { view.round() } else { view })
        };
        // SAFETY: likewise.
        let views = unsafe { ffi::slice(views, count, "list of views") }?.iter().map(view);
        Ok(viewer.set_views(views.collect::<Result<Vec<_>, Error>>()?)?)
    })
}

/// Sets its motion, in chunks a second. What lies ahead comes sooner.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_viewer_set_velocity(
    viewer: Option<&mut Viewer>,
    x: f32,
    y: f32,
    z: f32,
) -> Status {
    ffi::status(|| given(viewer, "viewer").map(|it| it.0.set_velocity([x, y, z])))
}

/// From now on, the drain says which chunks it has entered, those that it already sees included, and
/// which it has exited.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_viewer_report_chunks(viewer: Option<&mut Viewer>) -> Status {
    ffi::status(|| given(viewer, "viewer").map(|it| it.0.report_chunks()))
}

/// The number that those events carry.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_viewer_id(viewer: Option<&Viewer>) -> u64 {
    viewer.map_or(0, |it| it.0.id().get())
}
