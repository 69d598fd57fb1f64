//! The board's memory: the system's, for threads or for processes, or the heap's.
#![allow(unsafe_code)]

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering, fence};
use std::time::Duration;

use crate::sys::{Region, Waits};
use crate::{Key, Layout, Memory, page_size};

/// Zeroed memory whose pages cost nothing until touched.
pub struct Mapping {
    start: *mut u8,
    len: usize,
    backing: Backing,
    waits: Waits,
}

enum Backing {
    Mapped(Region),
    Heap(#[expect(dead_code, reason = "it owns what `start` points into")] Vec<u64>),
}

// SAFETY: it owns its memory, and hands that out only as atomics or under the callers' promises.
unsafe impl Send for Mapping {}
// SAFETY: likewise.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// Whether pages of the system's memory cost nothing before they are touched, and again after
    /// [`discard`](Self::discard).
    pub fn is_lazy(is_shared: bool) -> bool {
        Region::is_lazy(is_shared)
    }

    /// Memory for this process alone. Here and below, an error of the kind `QuotaExceeded` names a
    /// limit that the user can lift.
    pub fn private(layout: &Layout) -> io::Result<Self> {
        Self::mapped(Region::private(layout.mapping_bytes())?, layout)
    }

    /// Memory that children can map with the key.
    pub fn shared(layout: &Layout) -> io::Result<(Self, Key)> {
        let (region, key) = Region::shared(layout.mapping_bytes())?;
        Ok((Self::mapped(region, layout)?, key))
    }

    /// Maps what another process has [`shared`](Self::shared).
    pub fn attach(key: &Key, layout: &Layout) -> io::Result<Self> {
        Self::mapped(Region::attach(key, layout.mapping_bytes())?, layout)
    }

    /// Memory from the global allocator, for hosts that have no other.
    pub fn heap(len: usize) -> Self {
        let mut words = vec![0u64; (len + page_size()).div_ceil(8)];
        let start = words.as_mut_ptr().cast::<u8>();
        let start = start.wrapping_add(start.addr().wrapping_neg() % page_size());
        Self {
            start,
            len: len.next_multiple_of(8),
            backing: Backing::Heap(words),
            waits: Waits::default(),
        }
    }

    fn mapped(region: Region, layout: &Layout) -> io::Result<Self> {
        region.commit(layout.extents())?;
        let (start, waits) = (region.start(), region.waits());
        Ok(Self { start, len: layout.mapping_bytes(), backing: Backing::Mapped(region), waits })
    }

    /// Has the system set memory aside up to `end`, where it does not overcommit. Payload bytes do this
    /// by themselves, but panic if it fails.
    #[inline(always)]
    pub fn commit(&self, end: usize) -> io::Result<()> {
        match &self.backing {
            Backing::Mapped(region) => region.commit(end),
            Backing::Heap(_) => Ok(()),
        }
    }

    /// The 64-bit word at `at`.
    #[inline]
    pub fn word(&self, at: usize) -> &AtomicU64 {
        // SAFETY: `place` checks bounds and alignment, the map outlives the reference, and the
        // layout keeps words apart from payloads, so they are only accessed atomically.
        unsafe { AtomicU64::from_ptr(self.place(at)) }
    }

    /// `len` such words.
    #[inline]
    pub fn words(&self, at: usize, len: usize) -> &[AtomicU64] {
        // SAFETY: as in `word`.
        unsafe { &*self.places(at, len) }
    }

    #[inline]
    fn half(&self, at: usize) -> &AtomicU32 {
        // SAFETY: as in `word`.
        unsafe { AtomicU32::from_ptr(self.place(at)) }
    }

    #[inline]
    fn halves(&self, at: usize, len: usize) -> &[AtomicU32] {
        // SAFETY: as in `word`.
        unsafe { &*self.places(at, len) }
    }

    #[inline]
    fn place<T>(&self, at: usize) -> *mut T {
        debug_assert!(at.is_multiple_of(size_of::<T>()));
        // The map ends on a word, so an aligned start within it is enough.
        let at = at & !(size_of::<T>() - 1);
        assert!(at < self.len, "a word outside the board");
        self.start.wrapping_add(at).cast()
    }

    #[inline]
    fn places<T>(&self, at: usize, len: usize) -> *const [T] {
        debug_assert!(at.is_multiple_of(size_of::<T>()));
        let first = at / size_of::<T>();
        // Neither term comes near overflowing the sum.
        assert!(
            (first as u64 + u64::from(len as u32)) <= (self.len / size_of::<T>()) as u64,
            "words outside the board"
        );
        std::ptr::slice_from_raw_parts(
            self.start.cast::<T>().wrapping_add(first),
            len as u32 as usize,
        )
    }

    #[inline]
    fn span(&self, range: Range<usize>) -> *mut [u8] {
        assert!(range.start <= range.end && range.end <= self.len, "bytes outside the board");
        self.commit(range.end).expect("the keeper has committed it");
        let start = self.start.wrapping_add(range.start);
        std::ptr::slice_from_raw_parts_mut(start, range.len())
    }

    /// Payload bytes.
    ///
    /// # Safety
    /// Nobody may write them while the slice lives.
    #[inline]
    pub unsafe fn bytes(&self, range: Range<usize>) -> &[u8] {
        // SAFETY: `span` checks the bounds; the caller rules out writers.
        unsafe { &*self.span(range) }
    }

    /// Payload bytes, to be written.
    ///
    /// # Safety
    /// Nobody else may access them while the slice lives.
    #[inline]
    #[allow(clippy::mut_from_ref)]
    pub unsafe fn bytes_mut(&self, range: Range<usize>) -> &mut [u8] {
        // SAFETY: `span` checks the bounds; the caller rules out other users.
        unsafe { &mut *self.span(range) }
    }

    /// Hands whole pages back to the system, where it can take them.
    ///
    /// # Safety
    /// Nobody may be using them.
    pub unsafe fn discard(&self, range: Range<usize>) {
        assert!(range.end <= self.len, "bytes outside the board");
        if let Backing::Mapped(region) = &self.backing {
            // SAFETY: the caller's promise.
            unsafe { region.discard(range) };
        }
    }
}

impl Memory for Mapping {
    #[inline]
    fn load(&self, at: usize, order: Ordering) -> u64 {
        self.word(at).load(order)
    }

    #[inline]
    fn store(&self, at: usize, value: u64, order: Ordering) {
        self.word(at).store(value, order);
    }

    #[inline]
    fn compare_exchange(&self, at: usize, old: u64, new: u64, order: Ordering) -> Result<(), u64> {
        self.word(at).compare_exchange(old, new, order, Ordering::Acquire).map(drop)
    }

    #[inline]
    fn fetch_and(&self, at: usize, mask: u64, order: Ordering) -> u64 {
        self.word(at).fetch_and(mask, order)
    }

    #[inline]
    fn fetch_or(&self, at: usize, mask: u64, order: Ordering) -> u64 {
        self.word(at).fetch_or(mask, order)
    }

    #[inline]
    fn load32(&self, at: usize, order: Ordering) -> u32 {
        self.half(at).load(order)
    }

    #[inline]
    fn store32(&self, at: usize, value: u32, order: Ordering) {
        self.half(at).store(value, order);
    }

    #[inline]
    fn store32s(&self, at: usize, values: impl ExactSizeIterator<Item = u32>) {
        let words = self.halves(at, values.len());
        words.iter().zip(values).for_each(|(word, value)| word.store(value, Ordering::Relaxed));
    }

    #[inline]
    fn load32s(&self, at: usize, len: usize, order: Ordering) -> impl Iterator<Item = u32> {
        self.halves(at, len).iter().map(move |word| word.load(order))
    }

    #[inline]
    fn swap32(&self, at: usize, value: u32, order: Ordering) -> u32 {
        self.half(at).swap(value, order)
    }

    #[inline]
    fn compare_exchange32(
        &self,
        at: usize,
        old: u32,
        new: u32,
        order: Ordering,
    ) -> Result<(), u32> {
        self.half(at).compare_exchange(old, new, order, Ordering::Acquire).map(drop)
    }

    #[cfg(target_arch = "x86_64")]
    #[inline]
    fn prefetch(&self, at: usize) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch changes nothing and cannot fault, whatever its address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(self.start.wrapping_add(at).cast()) };
    }

    /// The intrinsic would need a target feature, and without it fetches the line to share.
    #[cfg(target_arch = "x86_64")]
    #[inline]
    fn prefetch_to_write(&self, at: usize) {
        // SAFETY: as in `prefetch`. Intel's processors from before the instruction ignore it.
        unsafe {
            std::arch::asm!(
                "prefetchw [{}]",
                in(reg) self.start.wrapping_add(at),
                options(nostack, readonly, preserves_flags),
            );
        }
    }

    #[inline]
    fn fence(&self) {
        fence(Ordering::SeqCst);
    }

    /// A locked instruction is a full barrier on x86, so only the compiler needs stopping.
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    #[inline]
    fn fence_after_exchange(&self) {
        std::sync::atomic::compiler_fence(Ordering::SeqCst);
    }

    fn wait(&self, at: usize, expected: u32, timeout: Option<Duration>) {
        self.waits.wait(self.half(at), at, expected, timeout);
    }

    fn wake(&self, at: usize) {
        self.waits.wake(self.half(at), at);
    }
}
