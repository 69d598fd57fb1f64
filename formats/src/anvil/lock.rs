//! `session.lock`, held as the game holds it.

use std::fs::File;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;

use super::{DRAFT, Error};

pub(super) const LOCK_FILE: &str = "session.lock";

/// Keeps the locks on a file until it is dropped.
pub(super) struct Held(
    #[expect(dead_code, reason = "it is only dropped")]
    Box<dyn Send + Sync + UnwindSafe + RefUnwindSafe>,
);

impl Held {
    /// A lock lasts as long as its open file. On Linux a mapping keeps that alive without a descriptor,
    /// so that a process can lock more worlds than it may open files. The mapping is never read.
    pub fn new(file: File) -> Self {
        #[cfg(target_os = "linux")]
        if let Ok(mapping) = memmap2::MmapOptions::new().len(1).map_raw_read_only(&file) {
            return Self(Box::new(mapping));
        }
        Self(Box::new(file))
    }
}

fn open(path: &Path) -> Result<File, Error> {
    File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)
        .map_err(Error::io(path))
}

/// Locks a world until the result is dropped. Shared locks exclude only exclusive ones. Some network
/// file systems have no locks; there it goes ahead.
pub(super) fn lock(world: &Path, shared: bool) -> Result<Held, Error> {
    let file = open(&world.join(LOCK_FILE))?;
    if is_taken(&file, shared) {
        return Err(Error::refused(
            world,
            "another process has locked this world; stop the game, server or run that has it open",
        ));
    }
    Ok(Held::new(file))
}

/// Java takes a POSIX lock. This kind excludes that one, and unlike it does not end when some other
/// part of the process closes the same file.
#[cfg(target_os = "linux")]
fn is_taken(file: &File, shared: bool) -> bool {
    use nix::errno::Errno::{EACCES, EAGAIN};
    use nix::fcntl::{FcntlArg, fcntl};
    use nix::libc;

    let l_type = if shared { libc::F_RDLCK } else { libc::F_WRLCK } as _;
    let whole = libc::flock { l_type, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 };
    matches!(fcntl(file, FcntlArg::F_OFD_SETLK(&whole)), Err(EAGAIN | EACCES))
}

/// Elsewhere the standard library's locks and Java's exclude each other.
#[cfg(not(target_os = "linux"))]
fn is_taken(file: &File, shared: bool) -> bool {
    let locked = if shared { file.try_lock_shared() } else { file.try_lock() };
    matches!(locked, Err(std::fs::TryLockError::WouldBlock))
}

/// Runs `change` while no other process does, since shards share the world's lock.
pub(super) fn one_at_a_time<E: From<Error>>(
    world: &Path,
    change: impl FnOnce() -> Result<(), E>,
) -> Result<(), E> {
    let path = world.join(format!("creation.{DRAFT}"));
    let _turn = loop {
        let file = open(&path)?;
        let _ = file.lock();
        // Whoever had it before has removed it, and a later process may have locked a new one.
        if !is_removed(&file) {
            break file;
        }
    };
    let changed = change();
    let _ = std::fs::remove_file(path);
    changed
}

#[cfg(unix)]
fn is_removed(file: &File) -> bool {
    file.metadata().is_ok_and(|it| std::os::unix::fs::MetadataExt::nlink(&it) == 0)
}

#[cfg(not(unix))]
fn is_removed(_: &File) -> bool {
    false
}
