//! Waiting for a save or a close.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use crate::channel::outbox::{Item, Outbox};
use crate::channel::shared::Shared;
use crate::types::error::Error;

/// A world that is being saved and closed: a future for any executor, or something to wait for.
/// Dropping it stops nothing.
#[must_use = "wait for it, or await it, to learn whether the world was saved"]
pub struct Closing {
    pub(crate) shared: Arc<Shared>,
    pub(crate) mailbox: Arc<Outbox>,
}

impl Closing {
    /// Blocks until the store has every edit and has been dropped.
    ///
    /// # Errors
    /// [`Error::Unsaved`] if the store fails, in which case the pool keeps it and goes on trying, or
    /// if there are edits and no store that saves them.
    pub fn wait(self) -> Result<(), Error> {
        loop {
            match self.take(None) {
                Poll::Ready(result) => return result,
                Poll::Pending if chunkboard_worker::in_stage() => {
                    return Err(Error::BlockingInStage);
                }
                Poll::Pending => _ = self.shared.wait(&self.mailbox, None),
            }
        }
    }

    fn take(&self, waker: Option<&Waker>) -> Poll<Result<(), Error>> {
        match self.mailbox.pop(waker)? {
            Some(Item::Done(result)) => Poll::Ready(result.map_err(Error::Unsaved)),
            _ => Poll::Pending,
        }
    }
}

impl Future for Closing {
    type Output = Result<(), Error>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.take(Some(context.waker()))
    }
}

impl fmt::Debug for Closing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Closing")
    }
}
