//! The one way in which the protocol reaches shared words.

use std::sync::atomic::Ordering;
use std::time::Duration;

/// Atomic words addressed by byte offset. A [`Mapping`](crate::Mapping) in production; the models
/// supply loom's and shuttle's atomics, and so run this crate's code unchanged.
///
/// An offset is only ever used at one width.
#[allow(missing_docs)] // Each operation is the standard library's of the same name.
pub trait Memory {
    fn load(&self, at: usize, order: Ordering) -> u64;
    fn store(&self, at: usize, value: u64, order: Ordering);
    /// Acquires on failure too.
    fn compare_exchange(&self, at: usize, old: u64, new: u64, order: Ordering) -> Result<(), u64>;
    fn fetch_and(&self, at: usize, mask: u64, order: Ordering) -> u64;
    fn fetch_or(&self, at: usize, mask: u64, order: Ordering) -> u64;

    fn load32(&self, at: usize, order: Ordering) -> u32;
    fn store32(&self, at: usize, value: u32, order: Ordering);
    /// Relaxed stores to consecutive 32-bit words.
    fn store32s(&self, at: usize, values: impl ExactSizeIterator<Item = u32>) {
        values
            .enumerate()
            .for_each(|(n, value)| self.store32(at + 4 * n, value, Ordering::Relaxed));
    }
    /// Loads from consecutive 32-bit words, each when the iterator reaches it.
    fn load32s(&self, at: usize, len: usize, order: Ordering) -> impl Iterator<Item = u32> {
        (0..len).map(move |n| self.load32(at + 4 * n, order))
    }
    fn swap32(&self, at: usize, value: u32, order: Ordering) -> u32;
    /// Acquires on failure too.
    fn compare_exchange32(&self, at: usize, old: u32, new: u32, order: Ordering)
    -> Result<(), u32>;

    /// Hints that the cache line at `at`, which may be anywhere, will soon be read.
    fn prefetch(&self, _at: usize) {}
    /// The same for one that will be written.
    fn prefetch_to_write(&self, _at: usize) {}

    /// A sequentially consistent fence.
    fn fence(&self);
    /// The same, straight after a read-modify-write, which on some processors is one already.
    fn fence_after_exchange(&self) {
        self.fence();
    }
    /// Sleeps while the 32-bit word holds `expected`. May return early.
    fn wait(&self, at: usize, expected: u32, timeout: Option<Duration>);
    /// Wakes whoever sleeps on the 32-bit word.
    fn wake(&self, at: usize);
}
