//! Work for every core that needs no pool.

use std::num::NonZero;
use std::sync::mpsc::sync_channel;
use std::sync::{Mutex, PoisonError};

use crate::interrupted;

/// Calls `work` for each item on as many threads as there are cores, and `take` with each result on this
/// one, in no stated order. It ends early if interrupted.
pub fn on_every_core<T, R: Send>(
    items: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> R + Sync,
    take: impl FnMut(R),
) {
    let items = Mutex::new(items);
    let next =
        || items.lock().unwrap_or_else(PoisonError::into_inner).next().filter(|_| !interrupted());
    std::thread::scope(|scope| {
        let (send, results) = sync_channel(64);
        for _ in 0..std::thread::available_parallelism().map_or(1, NonZero::get) {
            let (send, work) = (send.clone(), &work);
            scope.spawn(move || {
                std::iter::from_fn(next).try_for_each(|item| send.send(work(item)).ok())
            });
        }
        drop(send);
        results.into_iter().for_each(take);
    });
}
