//! Patched stages: runs that change their neighbours in place, and publish only what they changed.
//!
//! A run keeps its chunks for as many steps as it keeps its claim. To give way, it publishes its
//! patches so far as a draft, from which the next claim rebuilds the chunks. Patches always lead from
//! the chunks as the first step got them, so the last are the same however the steps were grouped.
//! A draft that a fault has spoilt is ignored, and the run starts again.

use std::cell::{OnceCell, RefCell};
use std::marker::PhantomData;

use crate::exec::Kind;
use crate::history::{History, Reaches};
use crate::neighbourhood::Before;
use crate::patch_forms::{AsBytes, AsValues, ChunkForm, Diff, PatchForm, Patches};
use crate::pipeline::Run;
use crate::{
    Encoded, Encoding, Neighbourhood, Patch, Patching, Stage, StageBuilder, StageError, StageId,
    Step, Task,
};

/// The copies of a worker's last run. Freeing nine chunks at once has the allocator give their pages
/// back, and faulting those in again took a quarter of an engine's time. So each is kept until a
/// new copy replaces it.
type Spare<C> = RefCell<Vec<Box<C>>>;

/// Builds chunks from their bases, kept as `C`, and from patches, kept as `F`.
struct Replay<'a, P: Diff, C: ChunkForm<P::Chunk>, F> {
    task: &'a Task<'a>,
    history: History<'a, C::Base>,
    spare: &'a Spare<P::Chunk>,
    form: PhantomData<F>,
}

impl<P: Diff, C: ChunkForm<P::Chunk>, F: PatchForm<P>> Before<P::Chunk> for Replay<'_, P, C, F> {
    fn shared(&self, place: usize) -> Result<Option<&P::Chunk>, ()> {
        let untouched = || !self.history.touching(place).any(|(patches, at)| F::has(patches, at));
        Ok(C::in_place(self.history.bases[place].ok_or(())?).filter(|_| untouched()))
    }

    fn copy(&self, place: usize) -> Result<Box<P::Chunk>, StageError> {
        let base = self.history.bases[place].expect("only chunks that exist are copied");
        let spare = self.spare.borrow_mut().pop();
        let mut chunk = C::copy(base, spare, self.task)?;
        for (patches, at) in self.history.touching(place) {
            F::apply(patches, at, &mut chunk, self.task)?;
        }
        P::forget_writes(&mut chunk);
        Ok(chunk)
    }
}

impl<P: Diff, C: ChunkForm<P::Chunk>, F: PatchForm<P>> Replay<'_, P, C, F> {
    fn patches(&self, view: &Neighbourhood<'_, P::Chunk>, steps: u8) -> Patches<P> {
        let patch = |(place, new): (usize, Option<&P::Chunk>)| {
            let copy = OnceCell::new();
            let again = || &**copy.get_or_init(|| self.copy(place).expect("it was copied before"));
            let patch =
                P::between(new?, || self.shared(place).ok().flatten().unwrap_or_else(again));
            self.spare.borrow_mut().extend(copy.into_inner());
            patch
        };
        Patches { steps, by_place: view.lent().enumerate().map(patch).collect() }
    }
}

/// The code of the inner half.
pub(crate) fn inner<P: Diff, C: ChunkForm<P::Chunk>, F: PatchForm<P>>(
    base: Stage<C::Base>,
    reaches: Reaches,
    steps: u8,
    run: impl Fn(&Task<'_>, Step, &mut Neighbourhood<'_, P::Chunk>) -> Result<(), StageError>
    + Send
    + Sync
    + 'static,
) -> Run {
    Box::new(move |task, first, output| {
        let spare = &*task.scratch(Spare::<P::Chunk>::default);
        let history = History::around(task, base, reaches)?;
        let before = Replay::<P, C, F> { task, history, spare, form: PhantomData };
        let (mut view, mut done) = (Neighbourhood::new(reaches.writes, &before), 0);
        if let Some(draft) = (first > 0).then(|| F::draft(output, task)).flatten() {
            for (place, patch) in draft.by_place.iter().enumerate() {
                patch.iter().try_for_each(|it| view.at(place).map(|chunk| it.redo(chunk)))?;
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
                && F::publish(before.patches(&view, done), true, output).is_ok()
            {
                output.steps = done;
                return Ok(());
            }
        }
        output.steps = steps;
        let patches = before.patches(&view, steps);
        spare.borrow_mut().extend(view.into_copies()?.flatten().map(|it| it.0));
        F::publish(patches, false, output)
    })
}

/// The code of the outer half: its chunk, with every patch applied.
pub(crate) fn outer<P: Diff, C: ChunkForm<P::Chunk>, F: PatchForm<P>>(
    task: &Task<'_>,
    halves: (Stage<C::Base>, StageId, Reaches),
) -> Result<Box<P::Chunk>, StageError> {
    let history = History::own(task, halves)?;
    Replay::<P, C, F> { task, history, spare: &Spare::default(), form: PhantomData }.copy(0)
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
        let framing = <AsBytes>::framing(reaches.writes.volume());
        let limits = (patching.steps, patching.max_patches.saturating_add(framing));
        let run = inner::<P, AsBytes, AsBytes>(base, reaches, patching.steps, run);
        let (last, halves) =
            self.split((base, "patches", reaches), |it| it.opaque(Kind::List, limits, run));
        last.encoded(max_chunk, move |task| Ok(*outer::<P, AsBytes, AsBytes>(task, halves)?))
    }

    /// [`patched`](Self::patched) for chunks and patches that stay values, on threads. A run
    /// clones each chunk that it changes. `measure` is as for
    /// [`PipelineBuilder::measure`](crate::PipelineBuilder::measure), and the sizes in `patching` are only estimates.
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
        let limits = (patching.steps, patching.max_patches.max(1));
        let run = inner::<P, AsValues, AsValues>(base, reaches, patching.steps, run);
        let (last, halves) =
            self.split((base, "patches", reaches), |it| it.opaque(Kind::Value, limits, run));
        last.measured_value(max_chunk, measure, move |task| {
            Ok(*outer::<P, AsValues, AsValues>(task, halves)?)
        })
    }

    fn max_chunk<B: ?Sized, P>(&self, base: Stage<B>, patching: &Patching<P>) -> usize {
        // A base of another pipeline is refused when this one is built.
        patching.max_chunk.or(self.pipeline.max_len(base.id())).unwrap_or(0)
    }
}
