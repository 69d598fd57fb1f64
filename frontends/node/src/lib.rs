//! The native half of the npm package; `lib/native.d.ts` describes it, and `lib` is its only
//! caller. Nothing here waits on the event loop's thread: what may block is a [`job::job`].
// Its exports are registered only in the addon itself, whose tests are in JavaScript.
#![cfg(not(test))]

mod errands;
mod fiber;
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

/// An error as JSON, from which `lib/errors.js` makes a `ChunkboardError`.
fn to_json(error: Error) -> String {
    let (x, z) = error.pos.map(|pos| (pos.x, pos.z)).unzip();
    let code = format!("{:?}", error.code);
    serde_json::json!({ "code": code, "message": error.message, "stage": error.stage, "x": x, "z": z }).to_string()
}

fn throw(error: impl Into<Error>) -> napi::Error {
    napi::Error::from_reason(to_json(error.into()))
}

/// A hash of a file's bytes, if it can be read.
#[napi(catch_unwind)]
pub fn hash_file(path: String) -> Option<String> {
    std::fs::read(path).ok().map(|bytes| format!("{:x}", xxhash_rust::xxh3::xxh3_64(&bytes)))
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
