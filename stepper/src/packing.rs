//! Compressing outputs that wait in a cache.
//!
//! A packed output is its length as bytes, in four bytes, and then those bytes as a block of LZ4.

use std::any::Any;
use std::sync::Arc;

use lz4_flex::block::{compress_into, decompress_into, get_maximum_output_size};

use crate::exec::{Job, Output, Payload, SharedValue};
use crate::{Encoding, Pipeline, PipelineBuilder, Stage, StageError, Task};

/// Packing pays if it leaves at most this fraction.
const WORTH: usize = 3;

type AnyValue = dyn Any + Send + Sync;
type Encode = Box<dyn Fn(&AnyValue, &mut Vec<u8>) -> Result<(), StageError> + Send + Sync>;
type Decode = Box<dyn Fn(&[u8], &Task<'_>) -> Result<SharedValue, StageError> + Send + Sync>;

/// How a stage's values become bytes and back.
pub(crate) struct Codec {
    encode: Encode,
    decode: Decode,
}

#[derive(Default)]
struct Buffers {
    plain: Vec<u8>,
    packed: Vec<u8>,
}

impl PipelineBuilder {
    /// Lets the pool compress this stage's values while they wait in its cache, where it would
    /// otherwise drop them and make them again. Plain data needs no such call. The encoding should
    /// just write the value out, and leave compressing to the pool.
    pub fn pack<T: Encoding + Send + Sync>(&mut self, stage: Stage<T>) -> &mut Self {
        self.pack_with(stage, |value, out| value.encode(out), T::decode_in)
    }

    #[doc(hidden)]
    pub fn pack_with<T: Send + Sync + 'static>(
        &mut self,
        stage: Stage<T>,
        encode: fn(&T, &mut Vec<u8>) -> Result<(), StageError>,
        decode: fn(&[u8], &Task<'_>) -> Result<T, StageError>,
    ) -> &mut Self {
        if let Some(declared) = self.declared(stage, "pack") {
            declared.codec = Some(Codec {
                encode: Box::new(move |value, out| {
                    encode(value.downcast_ref().expect("the stage made it"), out)
                }),
                decode: Box::new(move |bytes, task| Ok(Arc::new(decode(bytes, task)?))),
            });
        }
        self
    }
}

impl Pipeline {
    fn codec(&self, job: &Job<'_>) -> Option<&Codec> {
        self.0.bodies[job.stage.index()].codec.as_ref()
    }

    /// Packs an output of the job's stage, which counts as `size` bytes. Returns the length in `room`,
    /// or 0 if packing does not pay.
    #[doc(hidden)]
    pub fn pack(
        &self,
        job: &Job<'_>,
        source: Payload<'_>,
        size: usize,
        room: &mut [u8],
    ) -> Result<usize, StageError> {
        let Buffers { plain, packed } = &mut *job.scratch.take(Buffers::default);
        let bytes = match source {
            Payload::Bytes(bytes) => bytes,
            Payload::Value(value) => {
                let Some(codec) = self.codec(job) else { return Ok(0) };
                plain.clear();
                (codec.encode)(value, plain)?;
                plain
            }
        };
        packed.resize(packed.len().max(4 + get_maximum_output_size(bytes.len())), 0);
        packed[..4].copy_from_slice(&u32::try_from(bytes.len())?.to_le_bytes());
        let len = 4 + compress_into(bytes, &mut packed[4..])?;
        if len > room.len().min(size / WORTH) {
            return Ok(0);
        }
        room[..len].copy_from_slice(&packed[..len]);
        Ok(len)
    }

    /// Makes an output from what [`pack`](Self::pack) has written.
    #[doc(hidden)]
    pub fn unpack(
        &self,
        job: &Job<'_>,
        packed: &[u8],
        output: &mut Output<'_>,
    ) -> Result<(), StageError> {
        let (len, block) =
            packed.split_first_chunk().ok_or_else(|| StageError::new("it is empty"))?;
        let Some(codec) = self.codec(job) else {
            output.len = decompress_into(block, output.bytes)?;
            return Ok(());
        };
        let Buffers { plain, .. } = &mut *job.scratch.take(Buffers::default);
        plain.resize(u32::from_le_bytes(*len) as usize, 0);
        decompress_into(block, plain)?;
        let value = (codec.decode)(plain, &self.task(job))?;
        output.len = self.measure(job.stage, &*value)?;
        output.value = Some(value);
        Ok(())
    }
}
