//! What a stage's JavaScript can ask for while it runs.

use chunkboard::{ChunkPos, FeatureRng, StageError, Step, Write};
use chunkboard_builtin::foreign::Call;
use napi::Env;
use napi::bindgen_prelude::{BigInt, BufferSlice};
use napi_derive::napi;

use crate::stage::{Frame, JsBuffer, with_frame};

fn in_task<T>(then: impl FnOnce(&mut Frame<'_, '_>) -> Result<T, StageError>) -> napi::Result<T> {
    let result = with_frame(|frame| {
        then(frame).map_err(|error| frame.error.get_or_insert(error).to_string())
    });
    result.unwrap_or_else(|| Err("no task is running".into())).map_err(napi::Error::from_reason)
}

/// The input with this number.
#[napi(catch_unwind)]
pub fn task_input(env: &Env, number: u32) -> napi::Result<JsBuffer> {
    in_task(|frame| {
        frame.lend(env, |call| Ok(call.inputs().nth(number as usize).flatten().unwrap_or_default()))
    })
}

/// So many zeroed bytes as the output.
#[napi(catch_unwind)]
pub fn task_output(env: &Env, len: u32) -> napi::Result<JsBuffer> {
    in_task(|frame| frame.lend(env, |call| Ok(call.sink.output(len as usize)?)))
}

/// A chunk for a patched stage to change.
#[napi(catch_unwind)]
pub fn task_chunk(env: &Env, x: i32, z: i32) -> napi::Result<JsBuffer> {
    in_task(|frame| frame.lend(env, |call| Ok(call.sink.chunk(ChunkPos::new(x, z))?)))
}

/// The world's context.
#[napi(catch_unwind)]
pub fn task_context() -> napi::Result<String> {
    in_task(|frame| Ok(String::from_utf8_lossy(frame.call.task.context()).into()))
}

/// Throws if nobody wants the task any more.
#[napi(catch_unwind)]
pub fn task_checkpoint() -> napi::Result<()> {
    in_task(|frame| frame.call.task.checkpoint())
}

/// Appends a write.
#[napi(catch_unwind)]
pub fn task_write(x: i32, y: i32, z: i32, value: u32, condition: u16) -> napi::Result<()> {
    in_task(|frame| frame.call.sink.write([x, y, z], value, condition))
}

/// Five 32-bit numbers for each write: those that land here from the stage `lists`, or else the
/// chunk's own so far.
#[napi(catch_unwind)]
pub fn task_writes(env: &Env, lists: Option<String>) -> napi::Result<BufferSlice<'_>> {
    let numbers =
        |it: &Write| [it.x.into(), it.y.into(), it.z.into(), it.value as i32, it.condition.into()];
    let writes = in_task(|frame| {
        let Some(lists) = lists else {
            return Ok(frame.call.sink.earlier()?.iter().map(numbers).collect());
        };
        let mut writes: Vec<[i32; 5]> = Vec::new();
        Call::merge(frame.call.task, &lists, |_, _: Step, write| writes.push(numbers(&write)))?;
        Ok(writes)
    });
    BufferSlice::copy_from(env, bytemuck::cast_slice::<_, u8>(&writes?))
}

/// The terrain's block, height or biome, by `which` from 0.
#[napi(catch_unwind)]
pub fn task_terrain(x: i32, y: i32, z: i32, which: u32) -> napi::Result<i32> {
    let (block, height, biome) = in_task(|frame| frame.call.sink.terrain([x, y, z]))?;
    Ok([block.id().into(), height, biome.id().into()][which as usize % 3])
}

/// Places a block of the built-in world.
#[napi(catch_unwind)]
pub fn task_place(x: i32, y: i32, z: i32, block: u16, when: u32, other: u16) -> napi::Result<()> {
    in_task(|frame| frame.call.place([x, y, z], [block, other], when))
}

/// A new generator's number: for a seed, a feature's index, or with neither the built-in feature's own.
#[napi(catch_unwind)]
pub fn task_rng(kind: u32, index: Option<u32>, seed: Option<BigInt>) -> napi::Result<u32> {
    in_task(|frame| {
        frame.rngs.push(match (seed, index) {
            (Some(seed), _) => FeatureRng::new(Call::rng_kind(kind)?, seed.get_i64().0),
            (None, Some(index)) => frame.call.feature_rng(kind, index)?,
            (None, None) => frame.call.sink.own_rng()?,
        });
        Ok(frame.rngs.len() as u32 - 1)
    })
}

/// A whole number below a positive `what`; or for 0 to -3, 32 signed bits, a float, a double or a bit.
#[napi(catch_unwind)]
pub fn task_draw(number: u32, what: i32) -> napi::Result<f64> {
    in_task(|frame| {
        let rng = frame
            .rngs
            .get_mut(number as usize)
            .ok_or_else(|| StageError::new("no such generator"))?;
        Ok(match what {
            1.. => rng.next_int(what).into(),
            0 => (rng.next_u32() as i32).into(),
            -1 => rng.next_float().into(),
            -2 => rng.next_double(),
            _ => u8::from(rng.next_bool()).into(),
        })
    })
}
