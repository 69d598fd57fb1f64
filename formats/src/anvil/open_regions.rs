//! The region files that a world has open. Each has a lock of its own, so that one being written or
//! synced holds up no other.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::region::{Region, file_of};
use super::{Error, locked};

/// Empty while its file does not exist.
type Slot = Arc<Mutex<Option<Region>>>;

pub(super) struct OpenRegions {
    pub folder: PathBuf,
    /// The one used last comes last.
    slots: Mutex<Vec<([i32; 2], Slot)>>,
    most: usize,
}

/// A quarter of the descriptors that this process may have, and at most 128.
fn most_open() -> usize {
    #[cfg(unix)]
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    #[cfg(not(unix))]
    let limit = None::<u64>;
    limit.map_or(128, |it| (it / 4).clamp(2, 128) as usize)
}

fn commit(slot: &Slot) -> Result<(), Error> {
    locked(slot).as_mut().map_or(Ok(()), Region::commit)
}

impl OpenRegions {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, slots: Mutex::default(), most: most_open() }
    }

    /// Calls `then` with a region, unless it is only to be read and does not exist.
    pub fn with<T>(
        &self,
        key: [i32; 2],
        write: bool,
        then: impl FnOnce(&mut Region) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let slot = self.slot(key)?;
        let mut region = locked(&slot);
        if region.as_ref().is_none_or(|region| write && !region.writable) {
            *region = Region::open(file_of(&self.folder, key), write)?;
        }
        region.as_mut().map(then).transpose()
    }

    fn slot(&self, key: [i32; 2]) -> Result<Slot, Error> {
        let mut slots = locked(&self.slots);
        let known = slots.iter().rposition(|it| it.0 == key).map(|at| slots.remove(at).1);
        // Nobody can take up an idle one while the list is locked.
        while slots.len() >= self.most
            && known.is_none()
            && let Some(idle) = slots.iter().position(|it| Arc::strong_count(&it.1) == 1)
        {
            commit(&slots[idle].1)?;
            slots.remove(idle);
        }
        let slot = known.unwrap_or_default();
        slots.push((key, slot.clone()));
        Ok(slot)
    }

    /// Commits every region, though one may fail.
    pub fn commit(&self) -> Result<(), Error> {
        let open: Vec<_> = locked(&self.slots).iter().map(|it| Arc::downgrade(&it.1)).collect();
        open.iter().filter_map(|it| Some(commit(&it.upgrade()?))).fold(Ok(()), Result::and)
    }
}
