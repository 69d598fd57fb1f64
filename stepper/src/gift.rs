//! Outputs that every request shares, and that the game takes out once.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::TransparentWrapper;

use crate::exec::Payload;
use crate::pipeline::{Erase, View};
use crate::{Stage, StageBuilder};

/// A [`Gift`] of any type.
#[derive(Default)]
pub struct AnyGift(Mutex<Option<Box<dyn Any + Send>>>);

impl AnyGift {
    fn contents(&self) -> MutexGuard<'_, Option<Box<dyn Any + Send>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether an output is a gift that has been taken.
    pub fn is_taken(payload: Payload<'_>) -> bool {
        let Payload::Value(value) = payload else { return false };
        value.downcast_ref::<Self>().is_some_and(|it| it.contents().is_none())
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
        self.0.contents().take()?.downcast().ok().map(|it| *it)
    }
}

impl<T> fmt::Debug for Gift<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.contents().is_some() { "Gift" } else { "Gift(taken)" })
    }
}

impl StageBuilder<'_> {
    /// [Consumes](Self::consume) `finished`, for a game that keeps its chunks by value. However many
    /// requests and views overlap on a chunk, it is made once, and one [`Gift::take`] gets it. The
    /// others, and later ones, are answered with an empty gift.
    ///
    /// The chunk is made again after the world is told to forget it, as when the game unloads it,
    /// and after an edit beneath it. No stage may read this one, and it cannot be edited.
    pub fn handed_over_once<T: Send + Sync + 'static>(
        self,
        finished: Stage<T>,
        measure: impl Fn(&T) -> usize + Send + Sync + 'static,
    ) -> Stage<Gift<T>> {
        let Self { pipeline, name, reads, is_flat, .. } = self;
        // A stage of another pipeline is refused when this one is built.
        let max_bytes = pipeline.max_len(finished.id()).unwrap_or(0);
        let measure = move |gift: &AnyGift| {
            gift.contents().as_ref().and_then(|it| it.downcast_ref()).map_or(0, &measure)
        };
        let stage = StageBuilder { reads, is_flat, ..pipeline.stage(name) };
        let stage = stage.consume(finished, max_bytes, measure, |_, value| {
            Ok(AnyGift(Mutex::new(Some(Box::new(value)))))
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
