//! Results on their way from the keeper to a caller: the pool's drain, or one request's mailbox.

use std::collections::VecDeque;
#[cfg(unix)]
use std::io::{self, Read, Write};
#[cfg(unix)]
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::Waker;
use std::time::Duration;

use chunkboard_board::Band;

use crate::channel::chunk::AnyChunk;
use crate::channel::event::Event;
use crate::channel::recipient::Recipient;
use crate::channel::sync::lock;
use crate::types::accounts::Charge;
use crate::types::error::{Error, Failure};
use crate::types::ids::{EpochId, Place, ViewerId};

pub enum Item {
    Ready(AnyChunk),
    /// It has a charge if it waits in the drain for a ticket.
    Failed(Arc<Recipient>, Place, Failure, Option<Charge>),
    /// A viewer sees a chunk.
    Entered(Arc<Recipient>, ViewerId, Place),
    /// An event that is for no request.
    Notice(Event),
    /// The same, but it is counted while it waits.
    Report(Box<Event>, Charge),
    /// Everything in the first view has been queued before this.
    FirstViewDone,
    /// Stands in for a result whose request was cancelled, or whose epoch has ended.
    Unwanted,
    /// How a save or a close went.
    Done(Result<(), Failure>),
}

impl Item {
    /// Whom it answers, and for what, if it is a result.
    #[inline]
    pub fn result(&self) -> Option<(&Arc<Recipient>, Place)> {
        match self {
            Item::Ready(chunk) => Some((&chunk.recipient, (chunk.stage(), chunk.pos()))),
            Item::Failed(recipient, place, ..) => Some((recipient, *place)),
            _ => None,
        }
    }
}

/// Where an item was put, by which it can be taken back until the caller has it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Receipt {
    queue: usize,
    number: u64,
}

impl Receipt {
    pub fn is_immediate(self) -> bool {
        self.queue <= queue_of(Some(Band::Immediate))
    }
}

/// Why nothing more will come.
#[derive(Clone, Debug)]
pub enum Closed {
    Stopped,
    WorldGone,
    BudgetHeld,
    Broken(Arc<str>),
}

impl From<Closed> for Error {
    fn from(closed: Closed) -> Self {
        match closed {
            Closed::Stopped => Error::Stopped,
            Closed::WorldGone => Error::WorldGone,
            Closed::BudgetHeld => Error::BudgetHeld,
            Closed::Broken(reason) => Error::Broken(reason.to_string()),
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
    /// An event loop, which unlike a waiter is not blocked meanwhile.
    listener: Option<Waker>,
    /// For each epoch that has ended, where in each queue the first of its views' results was that
    /// no caller got. None after it was delivered either.
    discarded: Vec<(EpochId, Receipt)>,
    /// Both ends of the descriptor for event loops, and whether a byte is in it.
    #[cfg(unix)]
    signal: Option<(UnixStream, UnixStream, bool)>,
}

#[derive(Default)]
pub struct Outbox {
    state: Mutex<State>,
    filled: Condvar,
    /// Whether it is for the requests that the pool's own storage makes.
    pub is_storage: bool,
}

fn queue_of(band: Option<Band>) -> usize {
    band.map_or(0, |band| 1 + band as usize)
}

impl State {
    fn has_news(&self) -> bool {
        self.len > 0 || self.closed.is_some()
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Item> {
        let first = self.queues.iter_mut().position(Queue::trim);
        self.len -= usize::from(first.is_some());
        self.update_signal(false);
        let queue = &mut self.queues[first?];
        let receipt = Receipt { queue: first?, number: queue.front };
        queue.front += 1;
        let item = queue.items.pop_front()??;
        let recipient = match &item {
            Item::Entered(recipient, ..) => Some(recipient),
            item => item.result().map(|it| it.0),
        };
        let Some(recipient) = recipient.filter(|it| !it.is_live()) else { return Some(item) };
        if recipient.ticket.is_none() && !self.was_discarded(recipient.epoch.id, receipt) {
            self.discarded.push((recipient.epoch.id, receipt));
        }
        Some(Item::Unwanted)
    }

    fn was_discarded(&self, epoch: EpochId, receipt: Receipt) -> bool {
        let is_before =
            |first: &Receipt| first.queue == receipt.queue && first.number <= receipt.number;
        self.discarded.iter().any(|(ended, first)| *ended == epoch && is_before(first))
    }

    /// Keeps the descriptor readable exactly while there is news.
    #[inline]
    fn update_signal(&mut self, may_raise: bool) {
        let has_news = self.has_news();
        #[cfg(unix)]
        if let Some((reader, writer, raised)) = &mut self.signal {
            if *raised && !has_news {
                *raised = false;
                let _ = reader.read(&mut [0]);
            } else if !*raised && has_news && may_raise {
                *raised = writer.write(&[0]).is_ok();
            }
        }
        #[cfg(not(unix))]
        let _ = (has_news, may_raise);
    }
}

impl Outbox {
    pub fn for_storage() -> Self {
        Self { is_storage: true, ..Self::default() }
    }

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
        state.update_signal(false);
        Some(item)
    }

    /// Whether an item that has not been taken back has yet to reach the caller.
    pub fn holds(&self, receipt: Receipt) -> bool {
        receipt.number >= lock(&self.state).queues[receipt.queue].front
    }

    /// Moves an item to the immediate band, unless it is there or the caller has it.
    pub fn hasten(&self, receipt: &mut Receipt) {
        if let Some(item) = (!receipt.is_immediate()).then(|| self.recall(*receipt)).flatten() {
            *receipt = self.push(Some(Band::Immediate), item);
        }
    }

    /// Whether a view's result that cannot be recalled was dropped because its epoch had ended.
    pub fn was_discarded(&self, epoch: EpochId, receipt: Receipt) -> bool {
        lock(&self.state).was_discarded(epoch, receipt)
    }

    /// Ends the keeping of those notes, once all of an epoch's results have been recalled.
    pub fn forget(&self, epoch: EpochId) {
        lock(&self.state).discarded.retain(|(ended, _)| *ended != epoch);
    }

    /// Takes back every item for which `unwanted` holds.
    pub fn recall_all(&self, mut unwanted: impl FnMut(&Item) -> bool) -> Vec<Item> {
        let mut state = lock(&self.state);
        let items = state.queues.iter_mut().flat_map(|queue| &mut queue.items);
        let taken: Vec<Item> =
            items.filter_map(|item| item.take_if(|item| unwanted(item))).collect();
        state.len -= taken.len();
        state.queues.iter_mut().for_each(|queue| _ = queue.trim());
        state.update_signal(false);
        taken
    }

    /// Wakes whoever waits, if there is something for them.
    pub fn notify(&self) {
        let mut state = lock(&self.state);
        state.update_signal(true);
        if state.has_news() {
            let (waiters, wakers) = (state.waiters, [state.waker.take(), state.listener.take()]);
            drop(state);
            if waiters > 0 {
                self.filled.notify_all();
            }
            wakers.into_iter().flatten().for_each(Waker::wake);
        }
    }

    pub fn listen(&self, listener: Waker) {
        lock(&self.state).listener = Some(listener);
        self.notify();
    }

    pub fn close(&self, why: Closed) {
        lock(&self.state).closed.get_or_insert(why);
        self.notify();
    }

    /// Answers a save or a close.
    pub fn conclude(&self, result: Result<(), Failure>) {
        self.push(None, Item::Done(result));
        self.notify();
    }

    pub fn has_news(&self) -> bool {
        lock(&self.state).has_news()
    }

    /// Counts as awaited while `wait` runs.
    pub fn awaiting<T>(&self, wait: impl FnOnce() -> T) -> T {
        lock(&self.state).waiters += 1;
        let result = wait();
        lock(&self.state).waiters -= 1;
        result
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
        match &state.closed {
            Some(closed) if state.len == 0 => return Err(closed.clone()),
            None if state.len == 0 && waker.is_some() => state.waker = waker.cloned(),
            _ => {}
        }
        Ok(state.pop())
    }

    /// Blocks until there is news. Returns false if the timeout came first.
    pub fn wait(&self, timeout: Option<Duration>) -> bool {
        let (mut state, quiet) = (lock(&self.state), |state: &mut State| !state.has_news());
        state.waiters += 1;
        state = match timeout {
            Some(timeout) => {
                let waited = self.filled.wait_timeout_while(state, timeout, quiet);
                waited.unwrap_or_else(PoisonError::into_inner).0
            }
            None => self.filled.wait_while(state, quiet).unwrap_or_else(PoisonError::into_inner),
        };
        state.waiters -= 1;
        state.has_news()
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
