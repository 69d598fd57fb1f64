//! The native half of the npm package; `lib/native.d.ts` describes it, and `lib` is its only
//! caller. Nothing here waits on the event loop's thread: what may block is a [`job::job`].
// Its exports are registered only in the addon itself, whose tests are in JavaScript.
#![cfg(not(test))]

mod errands;
mod job;
mod module;
mod pool;
mod stage;
mod task;
mod wake;
mod worker;
mod world;

use chunkboard_builtin::Error;
use chunkboard_voxel::{Biome, Block, Digest};
use napi::bindgen_prelude::Buffer;
use napi_derive::napi;

/// The code goes first in the message, for the JavaScript side to take off.
fn throw(error: impl Into<Error>) -> napi::Error {
    let Error { code, message, .. } = error.into();
    napi::Error::from_reason(format!("{code:?}: {}", reworded(&message)))
}

/// A message of the runtime's, in this package's words.
fn reworded(message: &str) -> String {
    let words = [
        ("; it must call chunkboard::worker_main first thing in main", ""),
        ("so with reads()", "it in the stage's reads"),
        ("it panicked: its JavaScript", "its JavaScript"),
    ];
    chunkboard_builtin::foreign::reworded(message, &words)
}

/// The name of a biome.
#[napi(catch_unwind)]
pub fn biome_name(id: u8) -> napi::Result<&'static str> {
    Biome::from_id(id)
        .map(Biome::name)
        .ok_or_else(|| throw(Error::invalid(format_args!("{id} is not a biome"))))
}

/// The id of a block state.
#[napi(catch_unwind)]
pub fn block_id(name: String) -> napi::Result<u16> {
    name.parse().map(Block::id).map_err(throw)
}

/// The id of a block state in one release.
#[napi(catch_unwind)]
pub fn block_id_in(id: u16, release: String) -> napi::Result<u16> {
    let release: chunkboard_voxel::Release = release.parse().map_err(throw)?;
    release.state_id(block_of(id)?).map_err(throw)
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
    Block::from_any_id(id)
        .ok_or_else(|| throw(Error::invalid(format_args!("{id} is not a block state"))))
}
