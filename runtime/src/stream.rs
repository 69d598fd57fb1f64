//! Requests whose chunks go to the requester, not to the drain.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use chunkboard_board::Band;
use chunkboard_stepper::Stage;

use crate::outbox::{Item, Outbox};
use crate::ticket::Lease;
use crate::{Chunk, Error, Event};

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
    pub(crate) over: bool,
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

    /// The asynchronous `next`, for any executor.
    pub fn poll_next(
        &mut self,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Chunk<T>, Error>>> {
        if chunkboard_worker::in_stage() {
            return Poll::Ready(self.end(Error::BlockingInStage));
        }
        self.take(Some(context.waker()))
    }

    fn block(&mut self, timeout: Option<Duration>) -> Next<T> {
        if chunkboard_worker::in_stage() {
            return self.end(Error::BlockingInStage);
        }
        let mut deadline = None;
        loop {
            if let Poll::Ready(next) = self.take(None) {
                return next;
            }
            let deadline = deadline.get_or_insert_with(|| Instant::now().checked_add(timeout?));
            if !self.mailbox.wait(*deadline) {
                return Some(Err(Error::TimedOut));
            }
        }
    }

    fn take(&mut self, waker: Option<&Waker>) -> Poll<Next<T>> {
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
                source.hub.site.board.note();
                return Poll::Pending;
            }
            Ok(Some(Item::Ready(chunk))) => Ok(chunk.typed(self.stage).expect("it was requested")),
            Ok(Some(Item::Other(_, Event::Failed { failure, .. }))) => Err(failure.into()),
            Ok(Some(_)) => unreachable!("a mailbox gets only chunks and failures"),
        };
        source.count_taken();
        Poll::Ready(Some(next))
    }

    fn end(&mut self, error: Error) -> Next<T> {
        (!std::mem::replace(&mut self.over, true)).then_some(Err(error))
    }
}

impl<T: ?Sized> Iterator for Stream<T> {
    type Item = Result<Chunk<T>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.block(None)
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

fn once<T: ?Sized>(next: Next<T>) -> Result<Chunk<T>, Error> {
    next.unwrap_or_else(|| Err(Error::Invalid("this request has already been answered".into())))
}
