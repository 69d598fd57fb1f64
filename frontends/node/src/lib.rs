//! The native half of the npm package; `lib/native.d.ts` describes it, and `lib` is its only
//! caller. Nothing here waits on the event loop's thread: what may block is a [`job::Job`].
// Its exports are registered only in the addon itself, whose tests are in JavaScript.
#![cfg(all(unix, not(test)))]

mod job;
mod pool;
mod wake;
mod world;

use chunkboard_builtin::Error;
use chunkboard_voxel::{Block, Digest};
use napi::bindgen_prelude::Buffer;
use napi_derive::napi;

/// The code goes first in the message, for the JavaScript side to take off.
fn throw(error: impl Into<Error>) -> napi::Error {
    let Error { code, message, .. } = error.into();
    napi::Error::from_reason(format!("{code:?}: {message}"))
}

/// The id of a block state.
#[napi(catch_unwind)]
pub fn block_id(name: String) -> napi::Result<u16> {
    name.parse().map(Block::id).map_err(throw)
}

/// The name and properties of a block state.
#[napi(catch_unwind)]
pub fn block_name(id: u16) -> napi::Result<String> {
    Ok(block_of(id)?.to_string())
}

/// The sum of a run of 16-byte digests, in hexadecimal.
#[napi(catch_unwind)]
pub fn sum_digests(bytes: Buffer) -> napi::Result<String> {
    let digests = bytemuck::try_cast_slice::<_, Digest>(&bytes);
    let digests = digests.map_err(|_| throw(Error::invalid("a digest is 16 bytes")))?;
    Ok(digests.iter().copied().sum::<Digest>().to_string())
}

fn block_of(id: u16) -> napi::Result<Block> {
    Block::from_id(id)
        .ok_or_else(|| throw(Error::invalid(format_args!("{id} is not a block state"))))
}
