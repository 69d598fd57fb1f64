//! The calls to a user's store or edits, which may block or panic, and what comes of them.

use std::sync::Arc;

use chunkboard_board::SlotId;
use chunkboard_stepper::exec::{Change, OwnedPayload, SharedValue};
use chunkboard_stepper::{ChunkPos, StageError, StageId, StageOutput, Store, Unsaved};
use rustc_hash::FxHashSet;

use crate::channel::chunk::AnyChunk;
use crate::channel::command::AcceptedEdit;
use crate::channel::shared::Shared;
use crate::channel::store_cell::StoreCell;
use crate::channel::sync::caught;
use crate::storage::pages::off_the_heap;
use crate::storage::versions::Edited;
use crate::types::accounts::{Account, Charge};
use crate::types::ids::{EpochId, Place};

/// What an edit counts as beside its output.
pub const EDIT_OVERHEAD: usize = 128;

/// A chunk on its way to a store. It has left the board, so that a slow store takes no room there.
pub struct ToSave {
    pub place: Place,
    pub output: OwnedPayload,
    pub version: u64,
    pub _charge: Charge,
    /// The chunk on the board, for a planted fault.
    pub _pin: Option<AnyChunk>,
}

pub enum Work {
    /// With an id from before the call.
    Load(Arc<StoreCell>, SlotId, Place, u64),
    /// One place's edits, in order, its output before them if the first needs that, and the account
    /// for the new one.
    Edit(Place, Vec<AcceptedEdit>, Result<AnyChunk, String>, Account),
    /// Chunks, and the edited outputs that the store may then have.
    Save(Arc<StoreCell>, Vec<ToSave>, Vec<Place>),
    LetGo(Arc<StoreCell>),
    /// A task of a hosted stage, with the job's id and the task's input.
    Host(SlotId, u64, StageId, AnyChunk),
}

pub enum Outcome {
    Loaded(SlotId, u64, Result<Option<(StageOutput, usize)>, String>),
    /// The new output unless every edit failed, and why each that failed did.
    Edited(Place, Option<Edited>, Vec<String>),
    /// With the edited outputs that the store gave back.
    Saved(Vec<(ChunkPos, u64)>, Result<FxHashSet<Place>, String>),
    LetGo,
    Hosted(SlotId, u64, Result<(SharedValue, usize), String>),
}

pub struct Job {
    pub epoch: EpochId,
    pub work: Work,
}

/// Calls a user's store or edit, whose panic is a failure like any other.
fn guarded<T>(call: impl FnOnce() -> Result<T, StageError>) -> Result<T, String> {
    caught(call).map_err(|why| format!("it panicked: {why}"))?.map_err(|error| error.to_string())
}

fn open(cell: &StoreCell) -> Result<Arc<dyn Store>, String> {
    cell.get().ok_or_else(|| "its world has closed".into())
}

impl Job {
    pub fn run(self, shared: &Shared) -> (EpochId, Outcome) {
        let outcome = match self.work {
            Work::Load(cell, slot, place, asked) => Outcome::Loaded(
                slot,
                asked,
                open(&cell).and_then(|store| load(shared, &*store, place)),
            ),
            Work::Edit(place, edits, old, unsaved) => edit(shared, place, edits, &old, &unsaved),
            Work::Save(cell, chunks, edited) => {
                let versions = chunks.iter().map(|chunk| (chunk.place.1, chunk.version)).collect();
                Outcome::Saved(
                    versions,
                    open(&cell).and_then(|store| save(shared, &*store, chunks, edited)),
                )
            }
            Work::Host(slot, id, stage, input) => {
                let origin = input.recipient.epoch.origin;
                let run =
                    || shared.site().run_hosted(origin, (stage, input.pos()), input.payload());
                Outcome::Hosted(slot, id, guarded(run))
            }
            Work::LetGo(cell) => {
                shared.guard("a store's destructor", || cell.let_go());
                Outcome::LetGo
            }
        };
        (self.epoch, outcome)
    }
}

fn load(
    shared: &Shared,
    store: &dyn Store,
    (stage, pos): Place,
) -> Result<Option<(StageOutput, usize)>, String> {
    let measured =
        |output: StageOutput| output.measure(shared.pipeline(), stage).map(|len| (output, len));
    guarded(|| store.load(stage, pos)?.map(measured).transpose())
}

/// Applies one place's edits in order. One that fails is left out.
fn edit(
    shared: &Shared,
    place: Place,
    edits: Vec<AcceptedEdit>,
    old: &Result<AnyChunk, String>,
    unsaved: &Account,
) -> Outcome {
    let (mut new, mut failures) = (None::<(StageOutput, usize)>, Vec::new());
    let mut affects = Some(Vec::new());
    for edit in edits {
        let output = guarded(|| {
            let output = match (edit.change, &new, old) {
                (Change::Replace(output), ..) => output,
                (Change::Rewrite(rewrite), Some((new, _)), _) => rewrite(new.payload())?,
                (Change::Rewrite(rewrite), None, Ok(old)) => rewrite(old.payload())?,
                (Change::Rewrite(_), None, Err(why)) => return Err(StageError::new(why)),
            };
            output.measure(shared.pipeline(), place.0).map(|len| (output, len))
        });
        match output {
            Ok(output) => {
                let replaced = new.replace(output);
                shared.guard("a value's destructor", || drop(replaced));
                affects = affects.zip(edit.affects).map(|(mut all, more)| {
                    all.extend(more);
                    all.sort_unstable();
                    all.dedup();
                    all
                });
            }
            Err(why) => failures.push(why),
        }
    }
    let edited = new.map(|(output, len)| {
        let charge = unsaved.charge(len + EDIT_OVERHEAD);
        let output = off_the_heap(output, &shared.tallies.edit_mappings);
        Edited { output, len, charge, affects }
    });
    Outcome::Edited(place, edited, failures)
}

/// Saves the chunks, and returns those of `edited` that the store then gives back. No other may be
/// forgotten: a store need not supply what it saves, and its `has` may be wrong.
fn save(
    shared: &Shared,
    store: &dyn Store,
    chunks: Vec<ToSave>,
    edited: Vec<Place>,
) -> Result<FxHashSet<Place>, String> {
    let unsaved: Vec<_> = (chunks.iter())
        .map(|chunk| Unsaved::new(chunk.place.0, chunk.place.1, chunk.output.payload()))
        .collect();
    let saved = guarded(|| store.save(&unsaved));
    shared.guard("a value's destructor", || drop(chunks));
    saved?;
    let is_given_back = |&(stage, pos): &Place| {
        let loads =
            || store.has(stage, pos) && matches!(load(shared, store, (stage, pos)), Ok(Some(_)));
        caught(loads).unwrap_or(false)
    };
    Ok(edited.into_iter().filter(is_given_back).collect())
}
