//! Parking workers, and waking them.
//!
//! Each worker sleeps on its own futex word, and is listed in one of two sleeper sets by the tasks
//! that it may take, so that a wake never goes to a worker that must refuse the task.
//!
//! | sleeper | announcer |
//! |---|---|
//! | 1. marks its word asleep and joins its set | 1. sets the task's queue bits |
//! | 2. fence | 2. fence |
//! | 3. reads the queue root and its role; if nothing is new, sleeps | 3. takes one sleeper out of a set, marks it awake, wakes it |
//!
//! One of the two fences comes first, so the sleeper sees the task or the announcer sees the
//! sleeper. A woken worker may pick another task than the one it was woken for, so it passes the
//! wake on if any remain. If either dies half way, the sweep wakes everybody.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crate::layout::{WORKER_FUTEX, WORKER_ROLE};
use crate::{Band, Board, Lane, Memory, WorkerId};

const AWAKE: u32 = 0;
const ASLEEP: u32 = 1;

/// Which tasks a worker may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Any.
    All,
    /// Only those of the immediate band.
    Immediate,
    /// None: it leaves.
    Stop,
}

impl Role {
    #[inline]
    pub(crate) fn lanes(self) -> u32 {
        match self {
            Role::All => u32::MAX,
            Role::Immediate => Lane::IMMEDIATE_MASK,
            Role::Stop => 0,
        }
    }
}

impl<M: Memory> Board<M> {
    /// A worker's role; at first [`Role::All`].
    #[inline]
    pub fn role(&self, worker: WorkerId) -> Role {
        // Acquire: pairs with `set_role`.
        match self.memory.load32(self.layout.worker(worker) + WORKER_ROLE, Acquire) {
            0 => Role::All,
            1 => Role::Immediate,
            _ => Role::Stop,
        }
    }

    /// Changes a worker's role from its next claim on. Its replacements inherit it.
    pub fn set_role(&self, worker: WorkerId, role: Role) {
        self.memory.store32(self.layout.worker(worker) + WORKER_ROLE, role as u32, Release);
        self.memory.fence(); // Pairs with the fence in `park`.
        self.wake(worker);
    }

    /// Sleeps until there may be something to do for `role`.
    pub(crate) fn park(&self, worker: WorkerId, role: Role) {
        let futex = self.layout.worker(worker) + WORKER_FUTEX;
        let (set, bit) = self.sleeper(worker, role);
        self.memory.swap32(futex, ASLEEP, AcqRel); // Pairs with the swap in `wake`.
        self.memory.fetch_or(set, bit, AcqRel); // Pairs with the `fetch_and` in `wake_from`.
        self.memory.fence(); // Pairs with the fences in `announce`, `announce_all` and `set_role`.
        if self.busy_lanes() & role.lanes() == 0 && self.role(worker) == role {
            self.memory.wait(futex, ASLEEP, None);
        }
        self.memory.fetch_and(set, !bit, AcqRel);
    }

    /// Wakes one sleeper that may take a task of `band`. The caller has fenced.
    #[inline]
    pub(crate) fn wake_one(&self, band: Band) -> bool {
        band == Band::Immediate && self.wake_from(Role::Immediate) || self.wake_from(Role::All)
    }

    /// Wakes the lowest-numbered sleeper of a set, which keeps the others' caches cold and idle.
    #[inline]
    fn wake_from(&self, role: Role) -> bool {
        for word in 0..self.layout.shape.workers.div_ceil(64) {
            let set = self.layout.sleepers(role as usize, word);
            let known = u64::MAX >> (64 * (word + 1)).saturating_sub(self.layout.shape.workers);
            let mut sleepers = self.memory.load(set, Relaxed) & known;
            while sleepers != 0 {
                let index = sleepers.trailing_zeros();
                sleepers = self.memory.fetch_and(set, !(1 << index), AcqRel) & known;
                if sleepers & 1 << index != 0 {
                    self.wake(WorkerId::new(64 * word + index as usize));
                    return true;
                }
            }
        }
        false
    }

    /// Wakes one worker whatever its word says: a waker may have died between the swap and the call.
    pub(crate) fn wake(&self, worker: WorkerId) {
        let futex = self.layout.worker(worker) + WORKER_FUTEX;
        self.memory.swap32(futex, AWAKE, AcqRel);
        self.memory.wake(futex);
    }

    /// Takes a dead worker out of the sleeper sets, where it would swallow a wake.
    pub(crate) fn forget_sleeper(&self, worker: WorkerId) {
        for role in [Role::All, Role::Immediate] {
            let (set, bit) = self.sleeper(worker, role);
            self.memory.fetch_and(set, !bit, AcqRel);
        }
    }

    fn sleeper(&self, worker: WorkerId, role: Role) -> (usize, u64) {
        (self.layout.sleepers(role as usize, worker.index() / 64), 1 << (worker.index() % 64))
    }
}
