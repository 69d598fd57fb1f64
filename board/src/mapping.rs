//! Mapped memory: anonymous for threads, a sealed memfd for processes. Or the heap.
#![allow(unsafe_code)]

use std::io;
use std::ops::Range;
#[cfg(target_os = "linux")]
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering, fence};
use std::time::Duration;

use memmap2::{MmapOptions, MmapRaw};

use crate::{Memory, futex};

/// Zeroed memory whose pages cost nothing until touched.
pub struct Mapping {
    start: *mut u8,
    len: usize,
    backing: Backing,
    shared: bool,
}

enum Backing {
    Mapped(MmapRaw),
    Heap(#[expect(dead_code, reason = "it owns what `start` points into")] Vec<u64>),
}

// SAFETY: it owns its memory, and hands that out only as atomics or under the callers' promises.
unsafe impl Send for Mapping {}
// SAFETY: likewise.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// Memory for this process alone.
    pub fn private(len: usize) -> io::Result<Self> {
        let map: MmapRaw =
            MmapOptions::new().len(len.next_multiple_of(8)).no_reserve_swap().map_anon()?.into();
        // Extents are sparse: huge pages would make their untouched parts resident.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::NoHugePage);
        Ok(Self::mapped(map, false))
    }

    /// Memory from the global allocator, for hosts that have no other.
    pub fn heap(len: usize) -> Self {
        let mut words = vec![0u64; (len + crate::PAGE).div_ceil(8)];
        let start = words.as_mut_ptr().cast::<u8>();
        let start = start.wrapping_add(start.addr().wrapping_neg() % crate::PAGE);
        Self { start, len: len.next_multiple_of(8), backing: Backing::Heap(words), shared: false }
    }

    fn mapped(map: MmapRaw, shared: bool) -> Self {
        // A core dump would read every hole, and so make the whole mapping resident.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::DontDump);
        Self { start: map.as_mut_ptr(), len: map.len(), backing: Backing::Mapped(map), shared }
    }

    /// Memory that children can map through the returned descriptor. It has no name in any file
    /// system, so nothing outlives the last process, and `/dev/shm`'s size does not limit it.
    #[cfg(target_os = "linux")]
    pub fn shared(len: usize) -> io::Result<(Self, OwnedFd)> {
        use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, ftruncate, memfd_create};
        use std::os::fd::AsFd;
        let fd = memfd_create("chunkboard", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
        ftruncate(&fd, len.next_multiple_of(8) as u64)?;
        // Nobody can shrink it under the others, which would raise SIGBUS in them.
        fcntl_add_seals(&fd, SealFlags::SHRINK | SealFlags::GROW | SealFlags::SEAL)?;
        Ok((Self::attach(fd.as_fd())?, fd))
    }

    /// Maps the whole of a [`shared`](Self::shared) mapping's descriptor.
    #[cfg(target_os = "linux")]
    pub fn attach(fd: BorrowedFd<'_>) -> io::Result<Self> {
        let map = MmapOptions::new().map_raw(&fd)?;
        let _ = map.advise(memmap2::Advice::NoHugePage);
        Ok(Self::mapped(map, true))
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
        let Backing::Mapped(map) = &self.backing else { return };
        #[cfg(unix)]
        {
            use memmap2::UncheckedAdvice as Advice;
            // On a memfd, `DontNeed` would only unmap the pages here, and free nothing.
            #[cfg(target_os = "linux")]
            let advice = if self.shared { Advice::Remove } else { Advice::DontNeed };
            #[cfg(not(target_os = "linux"))]
            let advice = Advice::DontNeed;
            // The system's pages may be larger than the layout's: spare the neighbours.
            let page = system_page();
            let (start, end) = (range.start.next_multiple_of(page), range.end / page * page);
            if start < end {
                // SAFETY: the caller vouches that nobody uses these bytes.
                let _ = unsafe { map.unchecked_advise_range(advice, start, end - start) };
            }
        }
        #[cfg(not(unix))]
        let _ = (map, range);
    }
}

#[cfg(target_os = "linux")]
fn system_page() -> usize {
    rustix::param::page_size()
}

#[cfg(all(unix, not(target_os = "linux")))]
fn system_page() -> usize {
    1 << 14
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
        futex::wait(self.half(at), expected, timeout, self.shared);
    }

    fn wake(&self, at: usize) {
        futex::wake(self.half(at), self.shared);
    }
}
