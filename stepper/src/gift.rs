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
use crate::{Stage, StageBuilder};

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

impl StageBuilder<'_> {
    /// [Consumes](Self::consume) `finished`, for a game that keeps its chunks by value. However many
    /// requests and views overlap on a chunk, it is made once, and one [`Gift::take`] gets it. The
    /// others, and later ones, are answered with an empty gift.
    ///
    /// The chunk is made again after the world is told to forget it, as when the game unloads it,
    /// and after an edit beneath it. A view that has got an empty gift then gets the chunk. No stage may read this one, and it cannot be edited.
    pub fn handed_over_once<T: Send + Sync + 'static>(
        self,
        finished: Stage<T>,
        measure: impl Fn(&T) -> usize + Send + Sync + 'static,
    ) -> Stage<Gift<T>> {
        let Self { pipeline, name, reads, is_flat, .. } = self;
        // A stage of another pipeline is refused when this one is built.
        let max_bytes = pipeline.max_len(finished.id()).unwrap_or(0);
        let measure = move |gift: &AnyGift| match &*gift.contents() {
            Contents::Value(value) => value.downcast_ref().map_or(0, &measure),
            Contents::Taken(_) => 0,
        };
        let stage = StageBuilder { reads, is_flat, ..pipeline.stage(name) };
        let stage = stage.consume(finished, max_bytes, measure, |_, value| {
            Ok(AnyGift(Mutex::new(Contents::Value(Box::new(value)))))
        });
        let view: View<Gift<T>> = |payload| match *payload {
            Payload::Value(value) => value.downcast_ref().map(Gift::wrap_ref),
            Payload::Bytes(_) => None,
        };
        let erase = Erase::Value(|gift: Box<Gift<T>>| Arc::new(gift.0));
        let stage = stage.read_as((view, erase));
        pipeline.retype(stage).is_gift = true;
        stage
    }
}
