//! Patched stages: runs that change their neighbours in place, and publish only what they changed.
//!
//! A run keeps its chunks for as many steps as it keeps its claim. To give way, it publishes its
//! patches so far as a draft, from which the next claim rebuilds the chunks. Patches always lead from
//! the chunks as the first step got them, so the last are the same however the steps were grouped.
//! A draft that a fault has spoilt is ignored, and the run starts again.

use std::cell::{OnceCell, RefCell};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use crate::exec::{Kind, Output, Payload};
use crate::history::{History, Reaches};
use crate::neighbourhood::Before;
use crate::output::over_declared_size;
use crate::pipeline::Run;
use crate::{
    Encoded, Encoding, ListWriter, Neighbourhood, Patch, Patching, Stage, StageBuilder, StageError,
    Step, Task,
};

/// One run's patches by place, after so many steps.
struct Patches<P> {
    steps: u8,
    by_place: Vec<Option<P>>,
}

/// How chunks and patches are kept.
trait Form<P: Patch>: 'static {
    type Base: ?Sized + 'static;

    fn in_place(base: &Self::Base) -> Option<&P::Chunk>;
    fn copy(base: &Self::Base) -> Result<P::Chunk, StageError>;
    fn has(patches: Payload<'_>, place: usize) -> bool;
    fn apply(patches: Payload<'_>, place: usize, to: &mut P::Chunk) -> Result<(), StageError>;
    fn publish(patches: Patches<P>, output: &mut Output<'_>, most: usize)
    -> Result<(), StageError>;
    fn draft(output: &mut Output<'_>) -> Option<Patches<P>>;
}

struct AsValues;

impl AsValues {
    fn patch<P: Patch>(patches: Payload<'_>, place: usize) -> Option<&P> {
        let Payload::Value(patches) = patches else { return None };
        patches.downcast_ref::<Patches<P>>()?.by_place[place].as_ref()
    }
}

impl<P: Patch<Chunk: Clone>> Form<P> for AsValues {
    type Base = P::Chunk;

    fn in_place(base: &P::Chunk) -> Option<&P::Chunk> {
        Some(base)
    }

    fn copy(base: &P::Chunk) -> Result<P::Chunk, StageError> {
        Ok(base.clone())
    }

    fn has(patches: Payload<'_>, place: usize) -> bool {
        Self::patch::<P>(patches, place).is_some()
    }

    fn apply(patches: Payload<'_>, place: usize, to: &mut P::Chunk) -> Result<(), StageError> {
        Self::patch::<P>(patches, place).inspect(|patch| patch.apply(to));
        Ok(())
    }

    fn publish(
        patches: Patches<P>,
        output: &mut Output<'_>,
        most: usize,
    ) -> Result<(), StageError> {
        let len = patches.by_place.iter().flatten().map(P::size).sum();
        if len > most {
            return Err(over_declared_size(len, most));
        }
        output.len = len;
        output.value = Some(Arc::new(patches));
        Ok(())
    }

    fn draft(output: &mut Output<'_>) -> Option<Patches<P>> {
        Arc::into_inner(output.value.take()?.downcast().ok()?)
    }
}

/// A checksum and the number of steps; then for each place, one more than its patch's length, or 0
/// for none, and the patch.
struct AsBytes;

impl AsBytes {
    const HEADER: usize = 9;

    fn patch(patches: Payload<'_>, place: usize) -> Option<&[u8]> {
        let (mut rest, mut patch) = (patches.bytes()?.get(Self::HEADER..)?, None);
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

impl<P: Patch<Chunk: Encoding> + Encoding> Form<P> for AsBytes {
    type Base = Encoded<P::Chunk>;

    fn in_place(_: &Self::Base) -> Option<&P::Chunk> {
        None
    }

    fn copy(base: &Self::Base) -> Result<P::Chunk, StageError> {
        base.decode()
    }

    fn has(patches: Payload<'_>, place: usize) -> bool {
        Self::patch(patches, place).is_some()
    }

    fn apply(patches: Payload<'_>, place: usize, to: &mut P::Chunk) -> Result<(), StageError> {
        Self::patch(patches, place).map_or(Ok(()), |bytes| P::decode(bytes).map(|it| it.apply(to)))
    }

    fn publish(patches: Patches<P>, output: &mut Output<'_>, _: usize) -> Result<(), StageError> {
        let mut out = ListWriter { items: output.bytes, len: 0, overflow: None };
        out.extend_zeroed(Self::HEADER)?[8] = patches.steps;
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
        let checksum = Self::checksum(&output.bytes[8..len]);
        output.bytes[..8].copy_from_slice(&checksum);
        output.len = len;
        Ok(())
    }

    fn draft(output: &mut Output<'_>) -> Option<Patches<P>> {
        let bytes = output.bytes.get(..output.len)?;
        let (_, rest) = bytes.split_first_chunk().filter(|it| *it.0 == Self::checksum(it.1))?;
        let (mut by_place, mut end) = (Vec::new(), Self::HEADER);
        while end < bytes.len() {
            let patch = Self::patch(Payload::Bytes(bytes), by_place.len());
            end += 4 + patch.map_or(0, <[u8]>::len);
            by_place.push(patch.map(P::decode).transpose().ok()?);
        }
        Some(Patches { steps: *rest.first()?, by_place })
    }
}

/// The copies of a worker's last run. Freeing nine chunks at once has the allocator give their pages
/// back, and faulting those in again took a quarter of an engine's time. So each is kept until a
/// new copy replaces it.
type Spare<P> = RefCell<Vec<Box<<P as Patch>::Chunk>>>;

struct Replay<'a, P: Patch, F: Form<P>>(History<'a, F::Base>, &'a Spare<P>);

impl<P: Patch, F: Form<P>> Before<P::Chunk> for Replay<'_, P, F> {
    fn shared(&self, place: usize) -> Result<Option<&P::Chunk>, ()> {
        let untouched = || !self.0.touching(place).any(|(patches, at)| F::has(patches, at));
        Ok(F::in_place(self.0.bases[place].ok_or(())?).filter(|_| untouched()))
    }

    fn copy(&self, place: usize) -> Result<Box<P::Chunk>, StageError> {
        let mut chunk = F::copy(self.0.bases[place].expect("only chunks that exist are copied"))?;
        self.0.touching(place).try_for_each(|(patches, at)| F::apply(patches, at, &mut chunk))?;
        P::clear_log(&mut chunk);
        self.1.borrow_mut().pop();
        Ok(Box::new(chunk))
    }
}

impl<P: Patch, F: Form<P>> Replay<'_, P, F> {
    fn patches(&self, view: &Neighbourhood<'_, P::Chunk>, steps: u8) -> Patches<P> {
        let patch = |(place, new): (usize, Option<&P::Chunk>)| {
            let copy = OnceCell::new();
            let again = || &**copy.get_or_init(|| self.copy(place).expect("it was copied before"));
            P::of_changes(new?, || self.shared(place).ok().flatten().unwrap_or_else(again))
        };
        Patches { steps, by_place: view.lent().enumerate().map(patch).collect() }
    }
}

/// The code of the inner half.
fn inner<P: Patch, F: Form<P>>(
    (base, reaches): (Stage<F::Base>, Reaches),
    (steps, most): (u8, usize),
    run: impl Fn(&Task<'_>, Step, &mut Neighbourhood<'_, P::Chunk>) -> Result<(), StageError>
    + Send
    + Sync
    + 'static,
) -> Run {
    Box::new(move |task, first, output| {
        let spare = &*task.scratch(Spare::<P>::default);
        let before = Replay::<P, F>(History::around(task, base, reaches)?, spare);
        let (mut view, mut done) = (Neighbourhood::new(reaches.writes, &before), 0);
        if let Some(draft) = (first > 0).then(|| F::draft(output)).flatten() {
            for (place, patch) in draft.by_place.iter().enumerate() {
                patch.iter().try_for_each(|it| view.at(place).map(|chunk| it.apply(chunk)))?;
            }
            done = draft.steps;
        }
        while done < steps {
            run(task, Step::ALL[usize::from(done)], &mut view)?;
            view.check()?;
            done += 1;
            // A draft may be larger than the end result. If it does not fit, the run goes on.
            if done < steps
                && task.job.executor.pauses_after(done - 1)
                && F::publish(before.patches(&view, done), output, most).is_ok()
            {
                output.steps = done;
                return Ok(());
            }
        }
        output.steps = steps;
        let patches = before.patches(&view, steps);
        spare.borrow_mut().extend(view.into_copies()?.flatten().map(|it| it.0));
        F::publish(patches, output, most)
    })
}

impl StageBuilder<'_> {
    /// The outputs of `base`, after `run` has changed the chunks around every position, in place.
    ///
    /// `run` is called for each of the 11 steps in order, and may give way to more urgent work
    /// between them. It sees what other runs changed as far as its [`Sight`](crate::Sight) goes. Only
    /// its [`Patch`]es are kept, in a stage called `NAME/patches`. What the stage
    /// [`reads`](Self::reads) is there for `run` too.
    ///
    /// Chunks and patches are kept as bytes, so the pipeline can run on processes.
    pub fn patched<P: Patch<Chunk: Encoding> + Encoding>(
        self,
        base: Stage<Encoded<P::Chunk>>,
        patching: Patching<P>,
        run: impl Fn(&Task<'_>, Step, &mut Neighbourhood<'_, P::Chunk>) -> Result<(), StageError>
        + Send
        + Sync
        + 'static,
    ) -> Stage<Encoded<P::Chunk>> {
        let (reaches, max_chunk) = (patching.reaches(), self.max_chunk(base, &patching));
        let framing = AsBytes::HEADER + 4 * reaches.writes.volume();
        let limits = (patching.steps, patching.max_patches.saturating_add(framing));
        let run = inner::<P, AsBytes>((base, reaches), limits, run);
        let (outer, halves) =
            self.split((base, "patches", reaches), |it| it.opaque(Kind::List, limits, run));
        outer.encoded(max_chunk, move |task| {
            Replay::<P, AsBytes>(History::own(task, halves)?, &RefCell::default())
                .copy(0)
                .map(|it| *it)
        })
    }

    /// Like [`patched`](Self::patched), for chunks and patches that stay values, on threads. A run
    /// clones each chunk that it changes. `measure` is as in
    /// [`measured_value`](Self::measured_value).
    pub fn patched_values<P: Patch<Chunk: Clone>>(
        self,
        base: Stage<P::Chunk>,
        patching: Patching<P>,
        measure: impl Fn(&P::Chunk) -> usize + Send + Sync + 'static,
        run: impl Fn(&Task<'_>, Step, &mut Neighbourhood<'_, P::Chunk>) -> Result<(), StageError>
        + Send
        + Sync
        + 'static,
    ) -> Stage<P::Chunk> {
        let (reaches, max_chunk) = (patching.reaches(), self.max_chunk(base, &patching));
        let limits = (patching.steps, patching.max_patches);
        let run = inner::<P, AsValues>((base, reaches), limits, run);
        let (outer, halves) =
            self.split((base, "patches", reaches), |it| it.opaque(Kind::Value, limits, run));
        outer.measured_value(max_chunk, measure, move |task| {
            Replay::<P, AsValues>(History::own(task, halves)?, &RefCell::default())
                .copy(0)
                .map(|it| *it)
        })
    }

    fn max_chunk<B: ?Sized, P>(&self, base: Stage<B>, patching: &Patching<P>) -> usize {
        // A base of another pipeline is refused when this one is built.
        patching.max_chunk.or(self.pipeline.max_len(base.id())).unwrap_or(0)
    }
}
