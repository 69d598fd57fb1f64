//! Requests whose chunks go to the requester, not to the drain.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use chunkboard_board::Band;
use chunkboard_stepper::Stage;

use crate::api::ticket::Lease;
use crate::channel::chunk::Chunk;
use crate::channel::outbox::{Item, Outbox};
use crate::types::error::Error;

type Next<T> = Option<Result<Chunk<T>, Error>>;

/// The chunks of an area, in the order in which they finish. Dropping it cancels the rest.
///
/// A failed chunk is an `Err` and the rest go on. Generation keeps ahead of the reader by at most
/// a quarter of the memory budget.
#[must_use = "dropping a stream cancels its request"]
pub struct Stream<T: ?Sized> {
    pub(crate) lease: Lease,
    pub(crate) mailbox: Arc<Outbox>,
    pub(crate) stage: Stage<T>,
    /// Set by an error after which nothing can come.
    pub(crate) is_over: bool,
}

impl<T: ?Sized> Stream<T> {
    /// Raises or lowers the rest of the request.
    pub fn set_band(&self, band: Band) {
        self.lease.set_band(band);
    }

    /// Like `next`, but gives [`Error::TimedOut`] if no chunk comes in time. It can be called again.
    pub fn next_timeout(&mut self, timeout: Duration) -> Option<Result<Chunk<T>, Error>> {
        self.block(Some(timeout))
    }

    /// The asynchronous `next`, for any executor. It is also the `Stream` trait's of `futures`.
    pub fn poll_next(
        &mut self,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Chunk<T>, Error>>> {
        self.take(Some(context.waker()))
    }

    fn block(&mut self, timeout: Option<Duration>) -> Next<T> {
        let mut deadline = None;
        loop {
            if let Poll::Ready(next) = self.take(None) {
                return next;
            }
            let shared = &self.lease.world.shared;
            if !shared
                .wait(&self.mailbox, *deadline.get_or_insert_with(|| shared.deadline(timeout)))
            {
                return Some(Err(Error::TimedOut));
            }
        }
    }

    fn take(&mut self, waker: Option<&Waker>) -> Poll<Next<T>> {
        let Lease { recipient, world, .. } = &self.lease;
        let error = match () {
            () if chunkboard_worker::in_stage() => Error::BlockingInStage,
            () if self.is_over || recipient.remaining() == 0 => return Poll::Ready(None),
            () if !recipient.is_live() => Error::WorldGone,
            () => match self.mailbox.pop(waker) {
                Ok(None) => {
                    // The keeper may be holding this request back until its results are taken.
                    world.shared.board().ring_lazily();
                    return Poll::Pending;
                }
                Ok(Some(Item::Ready(chunk))) => {
                    recipient.count_taken();
                    return Poll::Ready(Some(Ok(chunk
                        .typed(self.stage)
                        .expect("it was requested"))));
                }
                Ok(Some(Item::Failed(_, _, failure, _))) => {
                    recipient.count_taken();
                    return Poll::Ready(Some(Err(failure.into())));
                }
                Ok(Some(_)) => Error::WorldGone,
                Err(closed) => closed.into(),
            },
        };
        Poll::Ready((!std::mem::replace(&mut self.is_over, true)).then_some(Err(error)))
    }
}

impl<T: ?Sized> Iterator for Stream<T> {
    type Item = Result<Chunk<T>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.block(None)
    }
}

impl<T: ?Sized> futures_core::Stream for Stream<T> {
    type Item = Result<Chunk<T>, Error>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.get_mut().take(Some(context.waker()))
    }
}

impl<T: ?Sized> fmt::Debug for Stream<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream({}, {} remaining)", self.lease.id.0, self.lease.recipient.remaining())
    }
}

/// One chunk on its way: a future for any executor, or something to wait for. Dropping it cancels
/// the request.
#[must_use = "dropping it cancels its request"]
pub struct Pending<T: ?Sized>(pub(crate) Stream<T>);

impl<T: ?Sized> Pending<T> {
    /// Raises or lowers the request.
    pub fn set_band(&self, band: Band) {
        self.0.set_band(band);
    }

    /// Blocks until the chunk is ready.
    ///
    /// # Errors
    /// If it failed, its world was reset, the pool stopped, or this is called inside a stage.
    pub fn wait(mut self) -> Result<Chunk<T>, Error> {
        once(self.0.next())
    }

    /// Like [`wait`](Self::wait), but gives [`Error::TimedOut`] after `timeout`, and can then be
    /// called again.
    pub fn wait_timeout(&mut self, timeout: Duration) -> Result<Chunk<T>, Error> {
        once(self.0.next_timeout(timeout))
    }
}

impl<T: ?Sized> Future for Pending<T> {
    type Output = Result<Chunk<T>, Error>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.get_mut().0.poll_next(context).map(once)
    }
}

impl<T: ?Sized> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pending({})", self.0.lease.id.0)
    }
}

fn once<T: ?Sized>(next: Next<T>) -> Result<Chunk<T>, Error> {
    next.unwrap_or_else(|| Err(Error::Invalid("this request has already been answered".into())))
}
