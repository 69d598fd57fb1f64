//! The regions whose tables a world has at hand. Each has a lock of its own, so that one being written
//! or synced holds up no other.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::region::{Region, file_of};
use super::{Error, locked};

type Slot = Arc<Mutex<Region>>;

pub(super) struct OpenRegions {
    pub folder: PathBuf,
    is_shared: bool,
    /// The one used last comes last.
    slots: Mutex<Vec<([i32; 2], Slot)>>,
    most: usize,
}

/// A quarter of the descriptors that this process may have, and at most 128. On systems other than
/// Linux, a shard's region with changes takes one for its lock.
fn most_open() -> usize {
    #[cfg(unix)]
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    #[cfg(not(unix))]
    let limit = None::<u64>;
    limit.map_or(128, |it| (it / 4).clamp(2, 128) as usize)
}

/// Nobody can take up an idle one while the list is locked.
fn is_idle(slot: &Slot) -> bool {
    Arc::strong_count(slot) == 1
}

impl OpenRegions {
    pub fn new(folder: PathBuf, is_shared: bool) -> Self {
        Self { folder, is_shared, slots: Mutex::default(), most: most_open() }
    }

    /// Calls `then` with a region, which is empty if its file does not exist.
    pub fn reading<T>(
        &self,
        key: [i32; 2],
        then: impl FnOnce(&mut Region) -> Result<T, Error>,
    ) -> Result<T, Error> {
        then(&mut locked(&self.slot(key)))
    }

    /// The same, after a commit if too many regions have changes. Only writers wait for that.
    pub fn writing(
        &self,
        key: [i32; 2],
        then: impl FnOnce(&mut Region) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let slot = self.slot(key);
        let surplus = {
            let slots = locked(&self.slots);
            let oldest = slots.iter().find(|it| is_idle(&it.1));
            oldest.filter(|_| slots.len() > self.most).map(|it| it.1.clone())
        };
        surplus.map_or(Ok(()), |it| locked(&it).commit())?;
        then(&mut locked(&slot))
    }

    fn slot(&self, key: [i32; 2]) -> Slot {
        let mut slots = locked(&self.slots);
        let known = slots.iter().rposition(|it| it.0 == key).map(|at| slots.remove(at).1);
        let can_go =
            |slot: &Slot| is_idle(slot) && slot.try_lock().is_ok_and(|it| !it.has_changes());
        while slots.len() >= self.most
            && let Some(spare) = slots.iter().position(|it| can_go(&it.1))
        {
            slots.remove(spare);
        }
        let new = || Arc::new(Region::new(file_of(&self.folder, key), self.is_shared).into());
        let slot = known.unwrap_or_else(new);
        slots.push((key, slot.clone()));
        slot
    }

    /// Commits every region, though one may fail.
    pub fn commit(&self) -> Result<(), Error> {
        let open: Vec<_> = locked(&self.slots).iter().map(|it| Arc::downgrade(&it.1)).collect();
        open.iter()
            .filter_map(|it| Some(locked(&*it.upgrade()?).commit()))
            .fold(Ok(()), Result::and)
    }
}
