//! The forms in which a patched stage keeps its chunks and its patches.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use crate::exec::{Output, Payload};
use crate::graph::MAX_OUTPUT;
use crate::output::over_declared_size;
use crate::{Encoded, Encoding, ListWriter, Patch, StageError, Task};

/// What the machinery needs of a [`Patch`]. Its chunks never leave their worker, so unlike a patch's
/// they need be neither `Send` nor `Sync`.
pub(crate) trait Diff: Sized + 'static {
    type Chunk: 'static;

    fn between<'a>(new: &Self::Chunk, old: impl FnOnce() -> &'a Self::Chunk) -> Option<Self>;
    fn redo(&self, chunk: &mut Self::Chunk);
    fn forget_writes(_: &mut Self::Chunk) {}
}

impl<P: Patch> Diff for P {
    type Chunk = P::Chunk;

    fn between<'a>(new: &P::Chunk, old: impl FnOnce() -> &'a P::Chunk) -> Option<Self> {
        P::of_changes(new, old)
    }

    fn redo(&self, chunk: &mut P::Chunk) {
        self.apply(chunk);
    }

    fn forget_writes(chunk: &mut P::Chunk) {
        P::clear_log(chunk);
    }
}

/// One run's patches by place, after so many steps.
pub(crate) struct Patches<P> {
    pub steps: u8,
    pub by_place: Vec<Option<P>>,
}

/// How the base's outputs hold chunks.
pub(crate) trait ChunkForm<C>: 'static {
    type Base: ?Sized + 'static;

    fn in_place(base: &Self::Base) -> Option<&C>;
    /// `spare` is an old copy, to be used again or dropped afterwards.
    fn copy(
        base: &Self::Base,
        spare: Option<Box<C>>,
        task: &Task<'_>,
    ) -> Result<Box<C>, StageError>;
}

/// How the inner half's outputs hold patches.
pub(crate) trait PatchForm<P: Diff>: 'static {
    fn has(patches: Payload<'_>, place: usize) -> bool;
    fn apply(
        patches: Payload<'_>,
        place: usize,
        to: &mut P::Chunk,
        task: &Task<'_>,
    ) -> Result<(), StageError>;
    fn publish(
        patches: Patches<P>,
        is_draft: bool,
        output: &mut Output<'_>,
    ) -> Result<(), StageError>;
    fn draft(output: &mut Output<'_>, task: &Task<'_>) -> Option<Patches<P>>;
}

pub(crate) struct AsValues;

impl AsValues {
    fn patch<P: Patch>(patches: Payload<'_>, place: usize) -> Option<&P> {
        let Payload::Value(patches) = patches else { return None };
        patches.downcast_ref::<Patches<P>>()?.by_place[place].as_ref()
    }
}

impl<C: Clone + 'static> ChunkForm<C> for AsValues {
    type Base = C;

    fn in_place(base: &C) -> Option<&C> {
        Some(base)
    }

    fn copy(base: &C, spare: Option<Box<C>>, _: &Task<'_>) -> Result<Box<C>, StageError> {
        let Some(mut chunk) = spare else { return Ok(Box::new(base.clone())) };
        C::clone_from(&mut chunk, base);
        Ok(chunk)
    }
}

impl<P: Patch> PatchForm<P> for AsValues {
    fn has(patches: Payload<'_>, place: usize) -> bool {
        Self::patch::<P>(patches, place).is_some()
    }

    fn apply(
        patches: Payload<'_>,
        place: usize,
        to: &mut P::Chunk,
        _: &Task<'_>,
    ) -> Result<(), StageError> {
        Self::patch::<P>(patches, place).inspect(|patch| patch.apply(to));
        Ok(())
    }

    fn publish(patches: Patches<P>, _: bool, output: &mut Output<'_>) -> Result<(), StageError> {
        let len = patches.by_place.iter().flatten().map(P::size).sum();
        if len > MAX_OUTPUT {
            return Err(over_declared_size(len, MAX_OUTPUT));
        }
        output.len = len;
        output.value = Some(Arc::new(patches));
        Ok(())
    }

    fn draft(output: &mut Output<'_>, _: &Task<'_>) -> Option<Patches<P>> {
        Arc::into_inner(output.value.take()?.downcast().ok()?)
    }
}

/// Patches are a checksum, which only a draft needs, and the number of steps; then for each place,
/// one more than its patch's length, or 0 for none, and the patch.
/// Runs of one step have no drafts, and can do without that header.
pub(crate) struct AsBytes<const HEADER: usize = 9>;

impl<const HEADER: usize> AsBytes<HEADER> {
    /// What it takes beside the patches of so many places.
    pub fn framing(places: usize) -> usize {
        HEADER + 4 * places
    }

    fn patch(patches: Payload<'_>, place: usize) -> Option<&[u8]> {
        let (mut rest, mut patch) = (patches.bytes()?.get(HEADER..)?, None);
        for _ in 0..=place {
            let (len, after) = rest.split_first_chunk()?;
            let len = u32::from_le_bytes(*len).checked_sub(1);
            let (bytes, after) = after.split_at_checked(len.unwrap_or(0) as usize)?;
            (patch, rest) = (len.map(|_| bytes), after);
        }
        patch
    }

    fn checksum(bytes: &[u8]) -> [u8; 8] {
        let mut hasher = DefaultHasher::new();
        bytes.hash(&mut hasher);
        hasher.finish().to_le_bytes()
    }
}

impl<C: Encoding> ChunkForm<C> for AsBytes {
    type Base = Encoded<C>;

    fn in_place(_: &Self::Base) -> Option<&C> {
        None
    }

    fn copy(
        base: &Self::Base,
        _spare: Option<Box<C>>,
        task: &Task<'_>,
    ) -> Result<Box<C>, StageError> {
        base.decode_in(task).map(Box::new)
    }
}

impl<P: Diff + Encoding, const HEADER: usize> PatchForm<P> for AsBytes<HEADER> {
    fn has(patches: Payload<'_>, place: usize) -> bool {
        Self::patch(patches, place).is_some()
    }

    fn apply(
        patches: Payload<'_>,
        place: usize,
        to: &mut P::Chunk,
        task: &Task<'_>,
    ) -> Result<(), StageError> {
        let Some(bytes) = Self::patch(patches, place) else { return Ok(()) };
        P::decode_in(bytes, task).map(|patch| patch.redo(to))
    }

    fn publish(
        patches: Patches<P>,
        is_draft: bool,
        output: &mut Output<'_>,
    ) -> Result<(), StageError> {
        let mut out = ListWriter { items: output.bytes, len: 0, overflow: None };
        if let Some(steps) = out.extend_zeroed(HEADER)?.last_mut() {
            *steps = patches.steps;
        }
        for patch in &patches.by_place {
            let start = out.len;
            out.extend_zeroed(4)?;
            if let Some(patch) = patch {
                patch.encode(&mut out)?;
                let len = (out.len - start - 3) as u32;
                out.items[start..][..4].copy_from_slice(&len.to_le_bytes());
            }
        }
        let len = out.overflow.map_or(Ok(out.len), Err)?;
        if is_draft {
            let checksum = Self::checksum(&output.bytes[8..len]);
            output.bytes[..8].copy_from_slice(&checksum);
        }
        output.len = len;
        Ok(())
    }

    fn draft(output: &mut Output<'_>, task: &Task<'_>) -> Option<Patches<P>> {
        let bytes = output.bytes.get(..output.len)?;
        let (_, rest) = bytes.split_first_chunk().filter(|it| *it.0 == Self::checksum(it.1))?;
        let (mut by_place, mut end) = (Vec::new(), HEADER);
        while end < bytes.len() {
            let patch = Self::patch(Payload::Bytes(bytes), by_place.len());
            end += 4 + patch.map_or(0, <[u8]>::len);
            by_place.push(patch.map(|bytes| P::decode_in(bytes, task)).transpose().ok()?);
        }
        Some(Patches { steps: *rest.first()?, by_place })
    }
}
