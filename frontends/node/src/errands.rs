//! Calls from the pool's storage threads to JavaScript on the event loop: stores, and edits.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;

use chunkboard::{Area, ChunkPos, StageError};
use chunkboard_builtin::foreign::ByteStore;
use napi::bindgen_prelude::Buffer;
use napi_derive::napi;

#[napi(object, object_from_js = false)]
pub struct Parcel {
    pub x: i32,
    pub z: i32,
    pub data: Buffer,
}

#[napi(object, object_from_js = false)]
pub struct Errand {
    pub id: u32,
    /// `load`, `save`, `edit`, or `release`, which wants no answer.
    pub kind: &'static str,
    /// The number that JavaScript gave its store or function.
    pub target: u32,
    pub chunks: Vec<Parcel>,
}

pub type Answer = Result<Option<Vec<u8>>, String>;

#[derive(Default)]
struct State {
    untaken: Vec<Errand>,
    unanswered: HashMap<u32, SyncSender<Answer>>,
    next_id: u32,
    is_closed: bool,
}

pub struct Errands {
    state: Mutex<State>,
    waker: Waker,
}

impl Errands {
    pub fn new(waker: Waker) -> Arc<Self> {
        Arc::new(Self { state: Mutex::default(), waker })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn post(
        &self,
        (kind, target): (&'static str, u32),
        chunks: &[(ChunkPos, &[u8])],
        answer: Option<SyncSender<Answer>>,
    ) {
        let parcel =
            |&(pos, bytes): &(ChunkPos, &[u8])| Parcel { x: pos.x, z: pos.z, data: bytes.into() };
        let (chunks, mut state) = (chunks.iter().map(parcel).collect(), self.state());
        if !state.is_closed {
            let id = state.next_id;
            state.next_id = id.wrapping_add(1);
            state.unanswered.extend(answer.map(|it| (id, it)));
            state.untaken.push(Errand { id, kind, target, chunks });
            self.waker.wake_by_ref();
        }
    }

    /// Blocks until JavaScript has answered.
    pub fn ask(
        &self,
        what: (&'static str, u32),
        chunks: &[(ChunkPos, &[u8])],
    ) -> Result<Option<Vec<u8>>, StageError> {
        let (send, answer) = sync_channel(1);
        self.post(what, chunks, Some(send));
        let gone = |_| {
            Err("the process is exiting, and JavaScript can no longer run: await pool.close() first".into())
        };
        answer.recv().unwrap_or_else(gone).map_err(StageError::new)
    }

    pub fn take(&self) -> Vec<Errand> {
        std::mem::take(&mut self.state().untaken)
    }

    pub fn answer(&self, id: u32, answer: Answer) {
        self.state().unanswered.remove(&id).map(|it| it.send(answer));
    }

    /// Fails every errand, now and later.
    pub fn close(&self) {
        *self.state() = State { is_closed: true, ..State::default() };
    }
}

/// Something of JavaScript's, which that can let go of once this is dropped.
pub struct Target {
    pub errands: Arc<Errands>,
    pub number: u32,
}

impl Drop for Target {
    fn drop(&mut self) {
        self.errands.post(("release", self.number), &[], None);
    }
}

/// Where a store has chunks, for the pool to know without asking the event loop.
pub struct Index(Mutex<Option<HashSet<ChunkPos>>>);

impl Index {
    /// The most positions that are added at once. With more, every chunk is asked for from then on.
    const MOST: u64 = 1 << 16;

    /// From each position's x and z. Without them, the store may have any chunk.
    pub fn new(numbers: Option<&[i32]>) -> Arc<Self> {
        let position = |&[x, z]: &[i32; 2]| ChunkPos::new(x, z);
        let positions = numbers.map(|numbers| numbers.as_chunks().0.iter().map(position).collect());
        Arc::new(Self(Mutex::new(positions)))
    }

    fn positions(&self) -> MutexGuard<'_, Option<HashSet<ChunkPos>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes that the store may now have these.
    pub fn add(&self, area: Area) {
        let mut positions = self.positions();
        positions.take_if(|_| area.count() > Self::MOST);
        positions.iter_mut().for_each(|known| known.extend(area.positions()));
    }
}

pub struct Store {
    pub target: Target,
    pub saves: bool,
    pub index: Arc<Index>,
}

impl ByteStore for Store {
    fn has(&self, pos: ChunkPos) -> bool {
        self.index.positions().as_ref().is_none_or(|known| known.contains(&pos))
    }

    fn load(&self, pos: ChunkPos) -> Result<Option<Vec<u8>>, StageError> {
        self.target.errands.ask(("load", self.target.number), &[(pos, &[])])
    }

    fn saves(&self) -> bool {
        self.saves
    }

    fn save(&self, chunks: &[(ChunkPos, &[u8])]) -> Result<(), StageError> {
        chunks.iter().for_each(|&(pos, _)| self.index.add(pos.into()));
        self.target.errands.ask(("save", self.target.number), chunks).map(drop)
    }
}
