//! Requests whose chunks go to the requester, not to the drain.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use chunkboard_board::Band;
use chunkboard_stepper::Stage;

use crate::outbox::{Item, Outbox};
use crate::ticket::Lease;
use crate::{AnyChunk, Chunk, Error, Event, local};

type Next = Option<Result<AnyChunk, Error>>;

/// A request and its mailbox.
pub(crate) struct Delivery {
    pub lease: Lease,
    pub mailbox: Arc<Outbox>,
    /// Set by an error after which nothing can come.
    pub over: bool,
}

/// The chunks of an area, in the order in which they finish. Dropping it cancels the rest.
///
/// A failed chunk is an `Err` and the rest go on. Generation keeps ahead of the reader by at most
/// a quarter of the memory budget.
#[must_use = "dropping a stream cancels its request"]
pub struct Stream<T: ?Sized> {
    pub(crate) delivery: Delivery,
    pub(crate) stage: Stage<T>,
}

impl<T: ?Sized> Stream<T> {
    /// Raises or lowers the rest of the request.
    pub fn set_band(&self, band: Band) {
        self.delivery.lease.set_band(band);
    }

    /// Like `next`, but gives [`Error::TimedOut`] if no chunk comes in time. It can be called again.
    pub fn next_timeout(&mut self, timeout: Duration) -> Option<Result<Chunk<T>, Error>> {
        let next = self.delivery.block(Some(timeout));
        self.typed(next)
    }

    /// The asynchronous `next`, for any executor.
    pub fn poll_next(
        &mut self,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Chunk<T>, Error>>> {
        let next = match chunkboard_worker::in_stage() {
            true => Poll::Ready(self.delivery.end(Error::BlockingInStage)),
            false => self.delivery.take(Some(context.waker())),
        };
        next.map(|next| self.typed(next))
    }

    fn typed(&self, next: Next) -> Option<Result<Chunk<T>, Error>> {
        Some(next?.map(|chunk| chunk.typed(self.stage).expect("it was requested")))
    }
}

impl Delivery {
    pub fn block(&mut self, timeout: Option<Duration>) -> Next {
        if chunkboard_worker::in_stage() {
            return self.end(Error::BlockingInStage);
        }
        let mut deadline = None;
        loop {
            if let Poll::Ready(next) = self.take(None) {
                return next;
            }
            let deadline = deadline.get_or_insert_with(|| Instant::now().checked_add(timeout?));
            if !local::wait(&self.lease.source.hub, &self.mailbox, *deadline) {
                return Some(Err(Error::TimedOut));
            }
        }
    }

    fn take(&mut self, waker: Option<&Waker>) -> Poll<Next> {
        let source = &self.lease.source;
        if self.over || source.remaining() == 0 {
            return Poll::Ready(None);
        }
        if !source.is_live() {
            return Poll::Ready(self.end(Error::WorldGone));
        }
        let next = match self.mailbox.pop(waker) {
            Err(closed) => return Poll::Ready(self.end(closed.into())),
            Ok(None) => {
                // The keeper may be holding this request back until its results are taken.
                source.hub.site.board.mention();
                return Poll::Pending;
            }
            Ok(Some(Item::Ready(chunk))) if chunk.is_asked_again(Some(&self.mailbox)) => {
                return self.take(waker);
            }
            Ok(Some(Item::Ready(chunk))) => Ok(chunk),
            Ok(Some(Item::Other(_, Event::Failed { failure, .. }))) => Err(failure.into()),
            Ok(Some(_)) => unreachable!("a mailbox gets only chunks and failures"),
        };
        source.count_taken();
        Poll::Ready(Some(next))
    }

    fn end(&mut self, error: Error) -> Next {
        (!std::mem::replace(&mut self.over, true)).then_some(Err(error))
    }
}

impl<T: ?Sized> Iterator for Stream<T> {
    type Item = Result<Chunk<T>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.delivery.block(None);
        self.typed(next)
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

fn once<T: ?Sized>(next: Option<Result<Chunk<T>, Error>>) -> Result<Chunk<T>, Error> {
    next.unwrap_or_else(|| Err(Error::Invalid("this request has already been answered".into())))
}
