//! Blocks, seeds and digests of the built-in world.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;

use chunkboard_builtin::Error;
use chunkboard_voxel::{Biome, Block, Digest, Release};

use crate::ffi::{self, Status, given};
use crate::world::World;

fn block_of(id: u16) -> Result<Block, Error> {
    Block::from_any_id(id).ok_or_else(|| Error::invalid(format_args!("{id} is not a block state")))
}

/// The id of a state such as "stone" or "oak_log[axis=x]", or -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_block_id(name: *const c_char) -> i32 {
    // SAFETY: the crate's contract.
    let block = ffi::attempt(|| Ok(unsafe { ffi::text(name, "name") }?.parse::<Block>()?));
    block.map_or(-1, |block| block.id().into())
}

/// A state's name and properties. Release it with `chunkboard_text_free`.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_block_name(id: u16) -> *mut c_char {
    let name = ffi::attempt(|| Ok(ffi::c_string(&block_of(id)?.to_string())));
    name.map_or(std::ptr::null_mut(), CString::into_raw)
}

/// A state's id in a release such as "26.3", for packets of your own; -1 if that lacks it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_block_id_in(id: u16, release: *const c_char) -> i32 {
    let theirs = ffi::attempt(|| {
        // SAFETY: the crate's contract.
        let release: Release = unsafe { ffi::text(release, "release") }?.parse()?;
        Ok(release.state_id(block_of(id)?)?)
    });
    theirs.map_or(-1, i32::from)
}

/// A biome's name. Release it with `chunkboard_text_free`.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_biome_name(id: u8) -> *mut c_char {
    let unknown = || Error::invalid(format_args!("{id} is not a biome"));
    let name = ffi::attempt(|| Ok(ffi::c_string(Biome::from_id(id).ok_or_else(unknown)?.name())));
    name.map_or(std::ptr::null_mut(), CString::into_raw)
}

/// Sets one block of the built-in world. The chunks within reach of its light are redone.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_world_set_block(
    world: Option<&World>,
    x: i32,
    y: i32,
    z: i32,
    id: u16,
) -> Status {
    ffi::status(|| {
        let world = given(world, "world")?;
        let builtin = world
            .builtin
            .as_ref()
            .ok_or_else(|| Error::invalid("only the built-in world has blocks"));
        world.edit(builtin?.block_edits([x, y, z], block_of(id)?)?)
    })
}

/// Adds the 16 bytes of a chunk's `digest` stage to the 16 of `sum`, which start as zeros.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_digest_add(sum: *mut u8, chunk: *const u8) -> Status {
    ffi::status(|| {
        // SAFETY: the crate's contract; a digest is 16 bytes with no alignment.
        let &chunk = given(unsafe { chunk.cast::<Digest>().as_ref() }, "chunk's digest")?;
        // SAFETY: likewise.
        given(unsafe { sum.cast::<Digest>().as_mut() }, "sum").map(|sum| *sum += chunk)
    })
}

/// Writes the 16 bytes of `sum` to the 33 of `text`, as `chunkboard generate` prints them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_digest_text(sum: *const u8, text: *mut c_char) -> Status {
    ffi::status(|| {
        // SAFETY: the crate's contract, with the sizes above.
        let (sum, text) = unsafe {
            (sum.cast::<Digest>().as_ref(), text.cast::<MaybeUninit<[u8; 33]>>().as_mut())
        };
        let digits = format!("{}\0", given(sum, "sum")?);
        given(text, "text")?.write(bytemuck::pod_read_unaligned(digits.as_bytes()));
        Ok(())
    })
}
