//! A section that is reserved whole, and committed from its start as far as it is used. Windows
//! cannot take a section's commit back, so the keeper fills the lowest addresses first.
#![allow(unsafe_code)]

use std::io;
use std::ops::Range;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::ptr::null;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Memory::*;

use super::Waits;

/// Memory is committed in steps of this size.
const STEP: usize = 1 << 20;

/// What another process needs to map a shared board: its name.
pub type Key = String;

/// The unit in which the system hands out memory, on every processor that Windows runs on.
#[inline]
pub fn page_size() -> usize {
    4096
}

pub struct Region {
    view: MEMORY_MAPPED_VIEW_ADDRESS,
    len: usize,
    /// How far this process has committed it.
    committed: AtomicUsize,
    name: Key,
    _section: OwnedHandle,
}

pub(super) fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}

/// # Safety
/// `handle` must be null, or just have been created.
pub(super) unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    // SAFETY: the caller's promise.
    unsafe { HandleOrNull::from_raw_handle(handle) }
        .try_into()
        .map_err(|_| io::Error::last_os_error())
}

impl Region {
    pub fn is_lazy(_is_shared: bool) -> bool {
        false
    }

    pub fn private(len: usize) -> io::Result<Self> {
        Ok(Self::shared(len)?.0)
    }

    pub fn shared(len: usize) -> io::Result<(Self, Key)> {
        let name = format!("Local\\chunkboard-{}-{:032x}", std::process::id(), fastrand::u128(..));
        let (high, low, flags) =
            ((len as u64 >> 32) as u32, len as u32, PAGE_READWRITE | SEC_RESERVE);
        // SAFETY: the name ends in zero, and the handle is new.
        let section = unsafe {
            owned(CreateFileMappingW(
                INVALID_HANDLE_VALUE,
                null(),
                flags,
                high,
                low,
                wide(&name).as_ptr(),
            ))
        };
        Ok((Self::map(section?, &name, len)?, name))
    }

    pub fn attach(name: &Key, len: usize) -> io::Result<Self> {
        // SAFETY: likewise.
        let section = unsafe { owned(OpenFileMappingW(FILE_MAP_WRITE, 0, wide(name).as_ptr())) };
        Self::map(section?, name, len)
    }

    fn map(section: OwnedHandle, name: &str, len: usize) -> io::Result<Self> {
        // SAFETY: the handle is open, and a new view overlaps nothing.
        let view = unsafe { MapViewOfFile(section.as_raw_handle(), FILE_MAP_WRITE, 0, 0, len) };
        if view.Value.is_null() {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { view, len, committed: 0.into(), name: name.into(), _section: section })
    }

    pub fn start(&self) -> *mut u8 {
        self.view.Value.cast()
    }

    pub fn waits(&self) -> Waits {
        Waits::named(&self.name)
    }

    /// Pages that another process has committed cost nothing more.
    #[inline]
    pub fn commit(&self, end: usize) -> io::Result<()> {
        let from = self.committed.load(Acquire); // Pairs with the `fetch_max` below.
        if from < end {
            let to = end.next_multiple_of(STEP).min(self.len);
            // SAFETY: the range lies in the view, and committing keeps what pages hold.
            if unsafe {
                VirtualAlloc(self.start().add(from).cast(), to - from, MEM_COMMIT, PAGE_READWRITE)
            }
            .is_null()
            {
                let cure = "the system cannot commit more memory; enlarge its page file, or lower the memory budget";
                return Err(io::Error::new(io::ErrorKind::QuotaExceeded, cure));
            }
            self.committed.fetch_max(to, Release);
        }
        Ok(())
    }

    /// # Safety
    /// Nobody may be using these whole pages.
    pub unsafe fn discard(&self, pages: Range<usize>) {
        // SAFETY: they lie in the view, and the caller vouches that their contents may go.
        unsafe {
            VirtualAlloc(
                self.start().add(pages.start).cast(),
                pages.len(),
                MEM_RESET,
                PAGE_READWRITE,
            )
        };
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: it owns the view, and nothing borrows from it any more.
        unsafe { UnmapViewOfFile(self.view) };
    }
}
