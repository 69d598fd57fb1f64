//! The clerk: one thread per world that has a store or an edit. It runs edits and saves, one after
//! the other, so a save never races with an edit. It gets chunks as any caller does.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use chunkboard_board::Band;
use chunkboard_stepper::exec::{Change, EditParts};
use chunkboard_stepper::{ChunkPos, StageId, StageOutput, Store, Unsaved};

use crate::desk::{Edited, Note, Word, guarded};
use crate::hub::{Command, Epoch, Hub, lock};
use crate::stream::Delivery;
use crate::ticket::Lease;
use crate::{AnyChunk, Cause, Error, Event, Failure};

/// Edits are one burst until none has come for the first time, or the second has passed.
const BURST: (Duration, Duration) = (Duration::from_millis(1), Duration::from_millis(10));
/// How often dirty chunks are checked for having left every view. A save that waits this long for
/// a chunk becomes immediate.
const ROUND: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_secs(5);
/// Chunks asked for, and saved, at a time.
const BATCH: usize = 64;

pub(crate) struct Clerk {
    hub: Arc<Hub>,
    world: Arc<Epoch>,
    /// The same realm, but it does not end with the world.
    own: Arc<Epoch>,
    store: Option<Arc<dyn Store>>,
    /// The positions to be saved, each with the bytes of its edited output.
    dirty: BTreeMap<ChunkPos, usize>,
    /// The first edit that no store will save.
    homeless: Option<(StageId, ChunkPos)>,
}

impl Clerk {
    pub fn new(hub: Arc<Hub>, world: Arc<Epoch>, store: Option<Arc<dyn Store>>) -> Self {
        let own = Epoch::new(world.world, world.realm, world.seed);
        Self { hub, world, own, store, dirty: BTreeMap::new(), homeless: None }
    }

    pub fn run(mut self, notes: &Receiver<Note>) -> Result<(), Failure> {
        let (mut next, mut closed, mut due) = (None, false, None::<Instant>);
        while !(closed && self.dirty.is_empty()) {
            let wait =
                due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
            match next.take().map_or_else(|| notes.recv_timeout(wait), Ok) {
                Ok(Note::Edits(first)) => next = self.take_burst(first, notes),
                Ok(Note::Save(answer)) => {
                    let homeless = self.homeless.map(|(stage, pos)| {
                        self.failure(stage, pos, "its world has no store that saves".into())
                    });
                    let saved = homeless
                        .map_or_else(|| self.save(self.dirty.keys().copied().collect()), Err);
                    if let Err(std::sync::mpsc::SendError(Err(failure))) = answer.send(saved) {
                        self.tell(Event::SaveFailed { world: self.world.world, failure });
                    }
                }
                Ok(Note::Close) => (closed, due) = (true, Some(Instant::now())),
                Ok(Note::Stop) | Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => {}
            }
            if due.is_some_and(|due| Instant::now() >= due) {
                due = self.save_unloaded(closed).err().map(|failure| {
                    self.tell(Event::SaveFailed { world: self.world.world, failure });
                    Instant::now() + RETRY
                });
            }
            due = due.or_else(|| Some(Instant::now() + ROUND)).filter(|_| !self.dirty.is_empty());
        }
        let saved = self.save(self.dirty.keys().copied().collect());
        self.send(Word::Close);
        saved
    }

    fn send(&self, word: Word) {
        let _ = self.hub.send(Command::Desk(self.world.realm, word), true);
    }

    fn tell(&self, event: Event) {
        tracing::error!(?event, "an edit or a save failed");
        self.send(Word::Tell(event));
    }

    fn failure(&self, stage: StageId, pos: ChunkPos, message: String) -> Failure {
        Failure::new(self.hub.site.pipeline.stage_name(stage), pos, Cause::Error, message)
    }

    fn ask(&self, stage: StageId, pos: ChunkPos, band: Band) -> Result<Delivery, Error> {
        let mailbox = Arc::default();
        let lease = Lease::post(
            (&self.hub, self.own.clone(), 0),
            (stage, pos.into(), band),
            Some(Arc::clone(&mailbox)),
        )?;
        Ok(Delivery { lease, mailbox, over: false })
    }

    /// Carries out a burst of edits. Returns the note that ended it.
    fn take_burst(
        &mut self,
        mut edits: Vec<(StageId, EditParts)>,
        notes: &Receiver<Note>,
    ) -> Option<Note> {
        let (start, mut calls, mut next) = (Instant::now(), 1, None);
        while next.is_none()
            && start.elapsed() < BURST.1
            && let Ok(note) = notes.recv_timeout(BURST.0)
        {
            match note {
                Note::Edits(more) => {
                    edits.extend(more);
                    calls += 1;
                }
                other => next = Some(other),
            }
        }
        // An edit of one stage may need what an earlier edit of another has caused.
        let mut edits = edits.into_iter().peekable();
        while let Some(&(stage, _)) = edits.peek() {
            let mut by_chunk = BTreeMap::<_, Vec<_>>::new();
            while let Some((_, edit)) = edits.next_if(|it| it.0 == stage) {
                by_chunk.entry(edit.pos).or_default().push(edit);
            }
            self.edit(stage, by_chunk.into_iter().collect());
        }
        self.send(Word::Applied(self.world.clone(), calls));
        next
    }

    fn edit(&mut self, stage: StageId, chunks: Vec<(ChunkPos, Vec<EditParts>)>) {
        let (mut edited, mut lengths) = (Vec::new(), BTreeMap::new());
        let mut chunks = chunks.into_iter().peekable();
        while chunks.peek().is_some() {
            let ask = |(pos, edits): (ChunkPos, Vec<EditParts>)| {
                let needs_old = matches!(edits[0].change, Change::Rewrite(_));
                (pos, edits, needs_old.then(|| self.ask(stage, pos, Band::Immediate)))
            };
            for (pos, edits, asked) in chunks.by_ref().take(BATCH).map(ask).collect::<Vec<_>>() {
                edited.extend(self.edit_chunk(stage, pos, edits, asked).map(|(chunk, len)| {
                    lengths.insert(pos, len);
                    chunk
                }));
            }
        }
        if self.store.as_ref().and_then(|it| it.saved_stage()).is_none() {
            self.homeless = self.homeless.or(edited.first().map(|it| (stage, it.pos)));
        }
        let (send, dirty) = channel();
        self.send(Word::Edited(self.world.clone(), stage, edited, send));
        // With no keeper of its own, a pool only moves while somebody waits.
        self.hub
            .local
            .get()
            .and_then(std::sync::Weak::upgrade)
            .map(|local| local.run(None, || true));
        for pos in dirty.recv().unwrap_or_default() {
            let bytes = self.dirty.entry(pos).or_default();
            *bytes = lengths.get(&pos).copied().unwrap_or(*bytes);
        }
    }

    /// Applies one chunk's edits in order. One that fails is left out.
    fn edit_chunk(
        &self,
        stage: StageId,
        pos: ChunkPos,
        edits: Vec<EditParts>,
        mut asked: Option<Result<Delivery, Error>>,
    ) -> Option<(Edited, usize)> {
        let (mut old, mut new) = (None::<Result<AnyChunk, String>>, None::<(StageOutput, usize)>);
        let mut affects = Some(Vec::new());
        for edit in edits {
            let output = match (edit.change, &new) {
                (Change::Replace(output), _) => Ok(output),
                (Change::Rewrite(rewrite), Some((new, _))) => guarded(|| rewrite(new.payload())),
                (Change::Rewrite(rewrite), None) => {
                    let fetch = || {
                        let asked =
                            asked.take().unwrap_or_else(|| self.ask(stage, pos, Band::Immediate));
                        asked
                            .and_then(|mut it| it.block(None).unwrap_or(Err(Error::Stopped)))
                            .map_err(|it| it.to_string())
                    };
                    old.get_or_insert_with(fetch)
                        .as_ref()
                        .map_err(String::clone)
                        .and_then(|old| guarded(|| rewrite(old.payload())))
                }
            };
            match output.and_then(|it| {
                guarded(|| it.check(&self.hub.site.pipeline, stage)).map(|len| (it, len))
            }) {
                Ok(output) => {
                    new = Some(output);
                    affects = affects.zip(edit.affects).map(|(mut all, more)| {
                        all.extend(more);
                        all.sort_unstable();
                        all.dedup();
                        all
                    });
                }
                Err(why) => self.tell(Event::EditFailed {
                    world: self.world.world,
                    failure: self.failure(stage, pos, why),
                }),
            }
        }
        new.map(|(output, len)| (Edited { pos, output, affects }, len))
    }

    /// Saves what is in no view; everything, if the world has closed or the edits take too much.
    fn save_unloaded(&mut self, closed: bool) -> Result<(), Failure> {
        let all = closed || self.dirty.values().sum::<usize>() > self.hub.budget / 4;
        let viewed = lock(&self.world.viewed).clone();
        self.save(
            self.dirty
                .keys()
                .copied()
                .filter(|&pos| all || !viewed.iter().any(|it| it.contains(pos)))
                .collect(),
        )
    }

    /// Tries every position, and returns the first failure.
    fn save(&mut self, positions: Vec<ChunkPos>) -> Result<(), Failure> {
        let Some((stage, store)) = self.store.clone().and_then(|it| Some((it.saved_stage()?, it)))
        else {
            return Ok(());
        };
        let mut result = Ok(());
        for batch in positions.chunks(BATCH) {
            let (asked, mut held): (Vec<_>, _) =
                (batch.iter().map(|&pos| self.ask(stage, pos, Band::Soon)).collect(), Vec::new());
            let mut urgent = false;
            for (&pos, asked) in batch.iter().zip(asked) {
                let chunk = asked.and_then(|mut delivery| {
                    loop {
                        if urgent {
                            delivery.lease.set_band(Band::Immediate);
                        }
                        match delivery.block(Some(ROUND)) {
                            // The pool may be paused, or the chunks held here may be what fills it.
                            Some(Err(Error::TimedOut)) => {
                                urgent = true;
                                result = result
                                    .clone()
                                    .and(self.hand_in(&*store, std::mem::take(&mut held)));
                            }
                            other => break other.unwrap_or(Err(Error::Stopped)),
                        }
                    }
                });
                match chunk {
                    Ok(chunk) => held.push(chunk),
                    Err(Error::Failed(failure)) => result = result.and(Err(failure)),
                    Err(other) => {
                        result = result.and(Err(self.failure(stage, pos, other.to_string())))
                    }
                }
            }
            result = result.and(self.hand_in(&*store, held));
        }
        result
    }

    fn hand_in(&mut self, store: &dyn Store, chunks: Vec<AnyChunk>) -> Result<(), Failure> {
        let Some(first) = chunks.first() else { return Ok(()) };
        let unsaved: Vec<_> =
            chunks.iter().map(|it| Unsaved::new(it.stage(), it.pos(), it.payload())).collect();
        guarded(|| store.save(&unsaved))
            .map_err(|why| self.failure(first.stage(), first.pos(), why))?;
        chunks.iter().for_each(|it| _ = self.dirty.remove(&it.pos()));
        self.send(Word::Saved(chunks.iter().map(AnyChunk::pos).collect()));
        Ok(())
    }
}
