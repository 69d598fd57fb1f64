//! `session.lock`, held as the game holds it.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::Error;

pub(super) const LOCK_FILE: &str = "session.lock";

/// Locks a world until the file is dropped. Shared locks exclude only exclusive ones.
pub(super) fn lock(world: &Path, shared: bool) -> Result<File, Error> {
    let path = world.join(LOCK_FILE);
    let file = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(&path)
        .map_err(Error::io(&path))?;
    let taken = || {
        Error::refused(
            world,
            "another process has locked this world; stop the game, server or run that has it open",
        )
    };
    match if shared { file.try_lock_shared() } else { file.try_lock() } {
        Err(TryLockError::WouldBlock) => return Err(taken()),
        // Some network file systems have no locks.
        Err(TryLockError::Error(_)) | Ok(()) => {}
    }
    // On Linux, Java's locks and the one above do not see each other.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::FlockOperation::{NonBlockingLockExclusive, NonBlockingLockShared};
        use rustix::io::Errno;
        let kind = if shared { NonBlockingLockShared } else { NonBlockingLockExclusive };
        if matches!(rustix::fs::fcntl_lock(&file, kind), Err(Errno::AGAIN | Errno::ACCESS)) {
            return Err(taken());
        }
    }
    Ok(file)
}
