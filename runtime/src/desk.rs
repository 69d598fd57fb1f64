//! How a world reaches its [clerk](crate::clerk), and what the clerk tells the keeper.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use chunkboard_stepper::exec::EditParts;
use chunkboard_stepper::{ChunkPos, StageId, StageOutput, Store};

use crate::clerk::Clerk;
use crate::hub::{Command, Epoch, Hub, lock};
use crate::{Error, Event, Failure};

/// To a clerk.
pub(crate) enum Note {
    Edits(Vec<(StageId, EditParts)>),
    Save(Sender<Result<(), Failure>>),
    /// The world is gone: save, for as long as it takes.
    Close,
    /// The pool is going: save, with one try.
    Stop,
}

/// An output that edits have made.
pub(crate) struct Edited {
    pub pos: ChunkPos,
    pub output: StageOutput,
    pub affects: Option<Vec<ChunkPos>>,
}

/// To the keeper.
pub(crate) enum Word {
    Open(Option<Arc<dyn Store>>),
    /// New outputs of one stage. The keeper answers with the positions that need saving.
    Edited(Arc<Epoch>, StageId, Vec<Edited>, Sender<Vec<ChunkPos>>),
    /// This many more calls to `World::edit` are done with.
    Applied(Arc<Epoch>, u64),
    Saved(Vec<ChunkPos>),
    Tell(Event),
    Close,
}

type Running = (Sender<Note>, JoinHandle<Result<(), Failure>>);

/// A pool's clerks.
#[derive(Default)]
pub(crate) struct Clerks(Mutex<Vec<Running>>);

impl Clerks {
    /// Has each save what it can and end.
    pub fn dismiss(&self) -> Result<(), Failure> {
        let clerks = std::mem::take(&mut *lock(&self.0));
        clerks.iter().for_each(|(notes, _)| drop(notes.send(Note::Stop)));
        clerks.into_iter().filter_map(|(_, thread)| thread.join().ok()).fold(Ok(()), Result::and)
    }
}

/// A world's end of the line. Dropping it closes the world's store, once all is saved.
pub(crate) struct Desk(Sender<Note>);

impl Desk {
    pub fn open(
        hub: &Arc<Hub>,
        epoch: &Arc<Epoch>,
        store: Option<Arc<dyn Store>>,
    ) -> Result<Self, Error> {
        hub.send(Command::Desk(epoch.realm, Word::Open(store.clone())), false)?;
        let ((send, notes), clerk) = (channel(), Clerk::new(hub.clone(), epoch.clone(), store));
        let thread = std::thread::Builder::new()
            .name("chunkboard-clerk".into())
            .spawn(move || clerk.run(&notes));
        let mut clerks = lock(&hub.clerks.0);
        clerks.retain(|(_, thread)| !thread.is_finished());
        clerks.push((send.clone(), thread.map_err(Error::system("start a thread for edits"))?));
        Ok(Self(send))
    }

    pub fn edit(&self, edits: Vec<(StageId, EditParts)>) -> Result<(), Error> {
        self.0.send(Note::Edits(edits)).map_err(|_| Error::Stopped)
    }

    pub fn save(&self) -> Receiver<Result<(), Failure>> {
        let (send, answer) = channel();
        let _ = self.0.send(Note::Save(send));
        answer
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        let _ = self.0.send(Note::Close);
    }
}

/// Calls a user's store or edit, whose panic must not take a thread of the pool with it.
pub(crate) fn guarded<T>(
    call: impl FnOnce() -> Result<T, chunkboard_stepper::StageError>,
) -> Result<T, String> {
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(call)) {
        Ok(result) => result.map_err(|error| error.to_string()),
        Err(panic) => Err(format!("it panicked: {}", chunkboard_worker::panic_message(&*panic))),
    }
}
