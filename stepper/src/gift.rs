//! Outputs that every request shares, and that the game takes out once.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::TransparentWrapper;

use crate::exec::Payload;
use crate::pipeline::{Erase, View};
use crate::{Encoded, Encoding, Stage, StageBuilder};

/// Tells which came first of two things that the game has done: taking a gift, and having it
/// forgotten. The pool hears of both later, and in either order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(u64);

impl Moment {
    /// One that is later than all before it.
    pub fn now() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Relaxed)) // It guards no data, and need only rise.
    }
}

enum Contents {
    Value(Box<dyn Any + Send>),
    Taken(Moment),
}

/// A [`Gift`] of any type.
pub struct AnyGift(Mutex<Contents>);

impl AnyGift {
    /// One that was taken before anything else happened.
    pub(crate) fn long_taken() -> Self {
        Self(Mutex::new(Contents::Taken(Moment(0))))
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// When an output was taken, if it is a gift that has been.
    pub fn taken_at(payload: Payload<'_>) -> Option<Moment> {
        let Payload::Value(value) = payload else { return None };
        match *value.downcast_ref::<Self>()?.contents() {
            Contents::Value(_) => None,
            Contents::Taken(moment) => Some(moment),
        }
    }
}

/// The output of a stage that is [handed over once](StageBuilder::handed_over_once).
#[derive(TransparentWrapper)]
#[repr(transparent)]
#[transparent(AnyGift)]
pub struct Gift<T>(AnyGift, PhantomData<fn() -> T>);

impl<T: 'static> Gift<T> {
    /// The value, or `None` if the game has taken it before, through any request or view.
    pub fn take(&self) -> Option<T> {
        let mut contents = self.0.contents();
        if let Contents::Value(_) = *contents
            && let Contents::Value(value) =
                std::mem::replace(&mut *contents, Contents::Taken(Moment::now()))
        {
            return value.downcast().ok().map(|value| *value);
        }
        None
    }
}

impl<T> fmt::Debug for Gift<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self.0.contents() {
            Contents::Value(_) => "Gift",
            Contents::Taken(_) => "Gift(taken)",
        })
    }
}

impl<T: Send + 'static> From<Box<T>> for AnyGift {
    fn from(value: Box<T>) -> Self {
        Self(Mutex::new(Contents::Value(value)))
    }
}

mod sealed {
    pub trait Sealed {}
}

/// A stage whose outputs can be [handed over once](StageBuilder::handed_over_once) as `T`s: one that
/// makes values, or an [encoded](StageBuilder::encoded) one.
pub trait Giveable<T>: sealed::Sealed + Copy {
    /// Adds the stage of gifts. Returns it with whether it must run in the pool's own process.
    #[doc(hidden)]
    fn wrap(
        self,
        stage: StageBuilder<'_>,
        measure: impl Fn(&AnyGift) -> usize + Send + Sync + 'static,
    ) -> (Stage<AnyGift>, bool);
}

impl<T: ?Sized> sealed::Sealed for Stage<T> {}

/// A stage of another pipeline is refused when this one is built.
fn estimate<T: ?Sized>(stage: &StageBuilder<'_>, finished: Stage<T>) -> usize {
    stage.pipeline.max_len(finished.id()).unwrap_or(0)
}

impl<T: Send + Sync + 'static> Giveable<T> for Stage<T> {
    fn wrap(
        self,
        stage: StageBuilder<'_>,
        measure: impl Fn(&AnyGift) -> usize + Send + Sync + 'static,
    ) -> (Stage<AnyGift>, bool) {
        let bytes = estimate(&stage, self);
        (stage.consume(self, bytes, measure, |_, value| Ok(Box::new(value).into())), false)
    }
}

impl<T: Encoding + Send> Giveable<T> for Stage<Encoded<T>> {
    fn wrap(
        self,
        mut stage: StageBuilder<'_>,
        measure: impl Fn(&AnyGift) -> usize + Send + Sync + 'static,
    ) -> (Stage<AnyGift>, bool) {
        let bytes = estimate(&stage, self);
        stage.reads.clear();
        let decode = move |task: &crate::Task<'_>| {
            Ok(Box::new(task.input(self, (0, 0))?.decode_in(task)?).into())
        };
        (stage.reads(self, 0).measured_value(bytes, measure, decode), true)
    }
}

impl StageBuilder<'_> {
    /// For a game that keeps its chunks by value. However many requests and views overlap on a chunk
    /// of `finished`, it is made once, and one [`Gift::take`] gets it. The others, and later ones, are
    /// answered with an empty gift.
    ///
    /// A stage of values is [consumed](Self::consume). An [encoded](Self::encoded) one is decoded by a
    /// thread of the pool's own process, so the pipeline can still run on worker processes.
    ///
    /// The chunk is made again after the world is told to unload or forget it, and after an edit
    /// beneath it. A view that has got an empty gift then gets the chunk. No stage may read this one,
    /// and it cannot be edited.
    pub fn handed_over_once<T: Send + Sync + 'static>(
        self,
        finished: impl Giveable<T>,
        measure: impl Fn(&T) -> usize + Send + Sync + 'static,
    ) -> Stage<Gift<T>> {
        let Self { pipeline, name, reads, is_flat, .. } = self;
        let measure = move |gift: &AnyGift| match &*gift.contents() {
            Contents::Value(value) => value.downcast_ref().map_or(0, &measure),
            Contents::Taken(_) => 0,
        };
        let (stage, is_hosted) =
            finished.wrap(StageBuilder { reads, is_flat, ..pipeline.stage(name) }, measure);
        let view: View<Gift<T>> = |payload| match *payload {
            Payload::Value(value) => value.downcast_ref().map(Gift::wrap_ref),
            Payload::Bytes(_) => None,
        };
        let erase = Erase::Value(|gift: Box<Gift<T>>| Arc::new(gift.0));
        let stage = stage.read_as((view, erase));
        let info = pipeline.retype(stage);
        info.is_gift = true;
        info.is_hosted = is_hosted;
        stage
    }
}
