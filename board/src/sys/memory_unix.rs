//! Anonymous memory for threads. For processes, a sealed memfd on Linux, and elsewhere POSIX shared
//! memory that is unlinked at once. Neither has a name, so nothing outlives the last process.
#![allow(unsafe_code)]

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::fd::OwnedFd;

use memmap2::{MmapOptions, MmapRaw, UncheckedAdvice};
use rustix::process::{Resource, getrlimit};
use rustix::{fs, shm};

use super::Waits;

const HAS_MEMFD: bool = cfg!(all(target_os = "linux", not(feature = "posix")));

/// What another process needs to map a shared board.
pub type Key = OwnedFd;

/// The unit in which the system hands out memory.
#[inline]
pub fn page_size() -> usize {
    rustix::param::page_size()
}

pub struct Region {
    map: MmapRaw,
    is_shared: bool,
}

/// A limit that the user can lift.
fn over_limit(len: usize, what: &str, flag: char) -> io::Error {
    let needed = len.div_ceil(1 << 20);
    let cure = format!(
        "it needs {needed} MiB of {what}; raise that limit (ulimit -{flag}), or lower the memory budget"
    );
    io::Error::new(ErrorKind::QuotaExceeded, cure)
}

/// Unlike POSIX shared memory, it is not limited by the size of `/dev/shm`.
#[cfg(target_os = "linux")]
fn memfd(len: u64) -> io::Result<OwnedFd> {
    use fs::{MemfdFlags, SealFlags};
    let fd = fs::memfd_create("chunkboard", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
    fs::ftruncate(&fd, len)?;
    // Nobody can shrink it under the others, which would raise SIGBUS in them.
    fs::fcntl_add_seals(&fd, SealFlags::SHRINK | SealFlags::GROW | SealFlags::SEAL)?;
    Ok(fd)
}

fn shared_object(len: u64) -> io::Result<OwnedFd> {
    #[cfg(target_os = "linux")]
    if HAS_MEMFD {
        return memfd(len);
    }
    // macOS allows 31 letters.
    let name = format!("/chunkboard-{:016x}", fastrand::u64(..) ^ u64::from(std::process::id()));
    let flags = shm::OFlags::CREATE | shm::OFlags::EXCL | shm::OFlags::RDWR;
    let fd = shm::open(&name, flags, fs::Mode::RUSR | fs::Mode::WUSR)?;
    shm::unlink(&name)?;
    fs::ftruncate(&fd, len)?;
    Ok(fd)
}

impl Region {
    /// Whether untouched pages cost nothing, and [`discard`](Self::discard) gives pages back.
    pub fn is_lazy(is_shared: bool) -> bool {
        HAS_MEMFD || !is_shared
    }

    pub fn private(len: usize) -> io::Result<Self> {
        Self::new(
            MmapOptions::new().len(len).no_reserve_swap().map_anon().map(Into::into),
            len,
            false,
        )
    }

    pub fn shared(len: usize) -> io::Result<(Self, Key)> {
        // Past that limit the system would end the process.
        if getrlimit(Resource::Fsize).current.is_some_and(|most| most < len as u64) {
            return Err(over_limit(len, "file size to share memory with processes", 'f'));
        }
        let key = shared_object(len as u64)?;
        Ok((Self::attach(&key, len)?, key))
    }

    pub fn attach(key: &Key, len: usize) -> io::Result<Self> {
        if (fs::fstat(key)?.st_size as usize) < len {
            return Err(io::Error::other("the board is of another build"));
        }
        Self::new(MmapOptions::new().len(len).map_raw(key), len, true)
    }

    fn new(map: io::Result<MmapRaw>, len: usize, is_shared: bool) -> io::Result<Self> {
        let map = map.map_err(|error| match error.kind() {
            ErrorKind::OutOfMemory if !is_shared && getrlimit(Resource::Data).current.is_some() => {
                over_limit(len, "data", 'd')
            }
            ErrorKind::OutOfMemory => over_limit(len, "address space", 'v'),
            _ => error,
        })?;
        // Extents are sparse. Huge pages, or a core dump, would make their holes resident.
        #[cfg(target_os = "linux")]
        let _ = [memmap2::Advice::NoHugePage, memmap2::Advice::DontDump].map(|it| map.advise(it));
        Ok(Self { map, is_shared })
    }

    pub fn start(&self) -> *mut u8 {
        self.map.as_mut_ptr()
    }

    pub fn waits(&self) -> Waits {
        Waits { is_shared: self.is_shared }
    }

    #[inline(always)]
    pub fn commit(&self, _end: usize) -> io::Result<()> {
        Ok(())
    }

    /// # Safety
    /// Nobody may be using these whole pages.
    pub unsafe fn discard(&self, pages: Range<usize>) {
        // On a memfd, `DontNeed` would only unmap the pages here, and free nothing.
        #[cfg(target_os = "linux")]
        let advice = if self.is_shared && HAS_MEMFD {
            UncheckedAdvice::Remove
        } else {
            UncheckedAdvice::DontNeed
        };
        #[cfg(target_os = "macos")]
        let advice = UncheckedAdvice::Free;
        #[cfg(not(any(target_os = "linux", target_os = "macos")))]
        let advice = UncheckedAdvice::DontNeed;
        // SAFETY: the caller's promise.
        let _ = unsafe { self.map.unchecked_advise_range(advice, pages.start, pages.len()) };
    }
}
