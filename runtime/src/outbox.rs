//! Results on their way from the keeper to a caller: the pool's drain, or one request's mailbox.

use std::collections::VecDeque;
#[cfg(unix)]
use std::io::{self, Read, Write};
#[cfg(unix)]
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::Waker;
use std::time::Instant;

use chunkboard_board::Band;

use crate::hub::{Source, lock};
use crate::{AnyChunk, Error, Event};

pub(crate) enum Item {
    Ready(AnyChunk),
    /// An event that holds no chunk, dropped if its source has ended.
    Other(Option<Arc<Source>>, Event),
    /// Everything in the first view has been queued before this.
    FirstViewDone,
}

impl Item {
    #[inline]
    pub fn source(&self) -> Option<&Source> {
        match self {
            Item::Ready(chunk) => Some(&chunk.source),
            Item::Other(source, _) => source.as_deref(),
            Item::FirstViewDone => None,
        }
    }
}

/// Where an item was put, by which it can be taken back until the caller has it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Receipt {
    queue: usize,
    number: u64,
}

impl Receipt {
    pub fn is_immediate(self) -> bool {
        self.queue <= queue_of(Some(Band::Immediate))
    }
}

/// Why nothing more will come.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Closed {
    Stopped,
    WorldGone,
    BudgetHeld,
}

impl From<Closed> for Error {
    fn from(closed: Closed) -> Self {
        match closed {
            Closed::Stopped => Error::Stopped,
            Closed::WorldGone => Error::WorldGone,
            Closed::BudgetHeld => Error::BudgetHeld,
        }
    }
}

#[derive(Default)]
struct Queue {
    /// `None` marks an item that was taken back.
    items: VecDeque<Option<Item>>,
    /// The number of the first item.
    front: u64,
}

impl Queue {
    /// Drops the gaps at the front. Returns whether an item is left.
    #[inline(always)]
    fn trim(&mut self) -> bool {
        while self.items.pop_front_if(|item| item.is_none()).is_some() {
            self.front += 1;
        }
        !self.items.is_empty()
    }
}

#[derive(Default)]
struct State {
    /// Notices, then the bands.
    queues: [Queue; 4],
    len: usize,
    closed: Option<Closed>,
    waiters: usize,
    waker: Option<Waker>,
    /// Both ends of the descriptor for event loops, and whether a byte is in it.
    #[cfg(unix)]
    signal: Option<(UnixStream, UnixStream, bool)>,
}

#[derive(Default)]
pub(crate) struct Outbox {
    state: Mutex<State>,
    filled: Condvar,
}

fn queue_of(band: Option<Band>) -> usize {
    band.map_or(0, |band| 1 + band as usize)
}

impl State {
    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        let first = self.queues.iter_mut().position(Queue::trim);
        self.len -= usize::from(first.is_some());
        self.update_signal(false);
        let queue = &mut self.queues[first?];
        queue.front += 1;
        queue.items.pop_front()?
    }

    /// Keeps the descriptor readable exactly while there is something to take.
    #[inline]
    fn update_signal(&mut self, may_raise: bool) {
        #[cfg(unix)]
        if let Some((reader, writer, raised)) = &mut self.signal {
            if *raised && self.len == 0 {
                *raised = false;
                let _ = reader.read(&mut [0]);
            } else if !*raised && self.len > 0 && may_raise {
                *raised = writer.write(&[0]).is_ok();
            }
        }
        #[cfg(not(unix))]
        let _ = may_raise;
    }
}

impl Outbox {
    /// Queues an item in a band, or ahead of all bands. Follow with [`notify`](Self::notify).
    #[inline(always)]
    pub fn push(&self, band: Option<Band>, item: Item) -> Receipt {
        let mut state = lock(&self.state);
        state.len += 1;
        let queue = &mut state.queues[queue_of(band)];
        queue.items.push_back(Some(item));
        Receipt { queue: queue_of(band), number: queue.front + queue.items.len() as u64 - 1 }
    }

    /// Takes an item back, unless the caller already has it.
    pub fn recall(&self, receipt: Receipt) -> Option<Item> {
        let mut state = lock(&self.state);
        let queue = &mut state.queues[receipt.queue];
        let item =
            queue.items.get_mut(receipt.number.checked_sub(queue.front)? as usize)?.take()?;
        queue.trim();
        state.len -= 1;
        Some(item)
    }

    /// Takes back every item for which `unwanted` holds.
    pub fn recall_all(&self, mut unwanted: impl FnMut(&Item) -> bool) -> Vec<Item> {
        let mut state = lock(&self.state);
        let items = state.queues.iter_mut().flat_map(|queue| &mut queue.items);
        let taken: Vec<Item> =
            items.filter_map(|item| item.take_if(|item| unwanted(item))).collect();
        state.len -= taken.len();
        taken
    }

    /// Wakes whoever waits, if there is something for them.
    pub fn notify(&self) {
        let mut state = lock(&self.state);
        state.update_signal(true);
        if state.len > 0 || state.closed.is_some() {
            let (waiters, waker) = (state.waiters, state.waker.take());
            drop(state);
            if waiters > 0 {
                self.filled.notify_all();
            }
            waker.into_iter().for_each(Waker::wake);
        }
    }

    pub fn close(&self, why: Closed) {
        lock(&self.state).closed.get_or_insert(why);
        self.notify();
    }

    /// Whether somebody is blocked on it.
    pub fn is_awaited(&self) -> bool {
        let state = lock(&self.state);
        state.len == 0 && (state.waiters > 0 || state.waker.is_some())
    }

    pub fn len(&self) -> usize {
        lock(&self.state).len
    }

    /// The most urgent item. With none, `waker` is woken when there is one.
    #[inline(always)]
    pub fn pop(&self, waker: Option<&Waker>) -> Result<Option<Item>, Closed> {
        let mut state = lock(&self.state);
        match state.closed {
            Some(closed) if state.len == 0 => return Err(closed),
            None if state.len == 0 && waker.is_some() => state.waker = waker.cloned(),
            _ => {}
        }
        Ok(state.pop())
    }

    /// Blocks until there is an item or it is closed. Returns false if the deadline came first.
    pub fn wait(&self, deadline: Option<Instant>) -> bool {
        let mut state = lock(&self.state);
        while state.len == 0 && state.closed.is_none() {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if left.is_some_and(|left| left.is_zero()) {
                return false;
            }
            state.waiters += 1;
            state = match left {
                Some(left) => {
                    self.filled.wait_timeout(state, left).unwrap_or_else(PoisonError::into_inner).0
                }
                None => self.filled.wait(state).unwrap_or_else(PoisonError::into_inner),
            };
            state.waiters -= 1;
        }
        true
    }

    #[cfg(unix)]
    pub fn descriptor(&self) -> io::Result<std::os::fd::OwnedFd> {
        let mut state = lock(&self.state);
        let reader = match &state.signal {
            Some((reader, ..)) => reader.try_clone()?,
            None => {
                let (reader, writer) = UnixStream::pair()?;
                reader.set_nonblocking(true)?;
                state.signal.insert((reader, writer, false)).0.try_clone()?
            }
        };
        state.update_signal(true);
        Ok(reader.into())
    }
}
