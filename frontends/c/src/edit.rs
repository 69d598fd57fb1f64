//! Edits: a new output given outright, or made from the old one by a callback.

use std::ffi::{c_char, c_void};

use chunkboard_builtin::Error;
use chunkboard_builtin::foreign::SizedStage;

use crate::callback;
use crate::ffi::{self, Owned, Pos, Release, Status, User, given};
use crate::store::Loaded;
use crate::world::World;

/// Changes `data`, a copy of a chunk's output that is aligned to 16 bytes, in place. For an output of
/// another length, it calls `chunkboard_loaded_set` with `other` instead.
pub type Change = Option<
    unsafe extern "C" fn(
        data: *mut c_void,
        len: usize,
        other: &mut Loaded,
        user: *mut c_void,
    ) -> Status,
>;

/// # Safety
/// The crate's contract.
unsafe fn target(world: &World, stage: *const c_char) -> Result<SizedStage, Error> {
    // SAFETY: the crate's contract.
    world.sizes.stage(&world.pipeline, unsafe { ffi::text(stage, "stage's name") }?)
}

/// Replaces the output of one of your stages with a copy of `data`, unless the stage does not allow that
/// length. What depends on it is redone and sent to viewers again. With a store that saves, this waits
/// while unsaved edits take a quarter of the budget. Without one, every edited chunk stays in memory,
/// beside the budget.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_world_replace(
    world: Option<&World>,
    stage: *const c_char,
    pos: Pos,
    data: *const c_void,
    len: usize,
) -> Status {
    ffi::status(|| {
        let world = given(world, "world")?;
        // SAFETY: the crate's contract.
        let stage = unsafe { target(world, stage) }?;
        // SAFETY: likewise.
        let data = unsafe { ffi::slice(data.cast::<u8>(), len, "data") }?;
        world.edit([stage.replace(pos.into(), data.into())?])
    })
}

/// Like `chunkboard_world_replace`, but `change` makes the new output from the current one, which is loaded
/// or generated if need be. It is called once at most, with `user`, on one of the library's threads in this
/// process, after the chunk's earlier edits. If it fails or leaves a wrong length, the chunk stays as it
/// was and `CHUNKBOARD_EVENT_EDIT_FAILED` comes. `release`, which may be NULL, then gets `user`, also if
/// this call fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_world_edit(
    world: Option<&World>,
    stage: *const c_char,
    pos: Pos,
    change: Change,
    release: Release,
    user: *mut c_void,
) -> Status {
    let owned = Owned(User::new(user), release);
    ffi::status(|| {
        let world = given(world, "world")?;
        let change = given(change, "callback")?;
        // SAFETY: the crate's contract.
        let stage = unsafe { target(world, stage) }?;
        let user = world.gate.admit(owned);
        world.edit([stage.rewrite(pos.into(), move |old| {
            let mut aligned: Vec<u128> = bytemuck::pod_collect_to_vec(old);
            let data = &mut bytemuck::cast_slice_mut::<_, u8>(&mut aligned)[..old.len()];
            let mut other = Loaded::default();
            // SAFETY: it gets the pointer that came with it, and the rest is valid for the call.
            let status = user.call(|user| unsafe {
                change(data.as_mut_ptr().cast(), data.len(), &mut other, user)
            })?;
            callback::outcome("the edit's callback", status)?;
            Ok(other.0.unwrap_or_else(|| data.to_vec()))
        })])
    })
}
