//! One epoch of a simulated world: its reference, and a store that checks what it is given.

use std::cell::RefCell;
use std::panic::resume_unwind;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chunkboard::{Area, ChunkPos, StageError, StageId, StageOutput, Store, Unsaved};
use fastrand::Rng;
use rustc_hash::FxHashMap;

use crate::simulate::gifts::Gifts;
use crate::simulate::machine;
use crate::simulate::reference::{Output, Place, Reference, Stock, first};
use crate::simulate::shape::{Handle, Kind, Shape};

/// In every failure that a store makes up.
pub const INJECTED: &str = "injected";

thread_local! {
    static LAST_ASKED: RefCell<Option<SharedLedger>> = const { RefCell::new(None) };
}

/// The ledger behind a [`FakeStore`].
pub fn ledger_of(store: &dyn Store) -> Option<SharedLedger> {
    store.saved_stage();
    LAST_ASKED.take()
}

#[derive(Clone, Debug, Default)]
pub struct StoreShape {
    pub stock: Stock,
    pub saved: Option<usize>,
    /// Whether `has` says yes to every position, of every stage.
    pub boasts: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Health {
    Sound,
    /// One call in three fails, or panics.
    Failing,
    Panicking,
    /// `has` panics.
    Confused,
    /// Every call fails.
    Broken,
    /// No call returns.
    Stalled,
}

pub struct Ledger {
    pub reference: Reference,
    pub shape: Arc<Shape>,
    pub store: Option<StoreShape>,
    pub health: Health,
    /// What saves have left, and the edits that each saved position has shown.
    contents: FxHashMap<Place, u64>,
    saved: FxHashMap<ChunkPos, (u64, u64)>,
    /// The same for what has been delivered.
    shown: FxHashMap<Place, u64>,
    pub is_store_dropped: bool,
    pub gifts: Gifts,
    /// The first wrong thing that a store or an edit saw.
    pub violation: Option<String>,
    rng: Rng,
}

#[derive(Clone)]
pub struct SharedLedger(Arc<Mutex<Ledger>>);

impl StoreShape {
    pub fn random(shape: &Shape, rng: &mut Rng) -> Self {
        let (last, storable) = (shape.stages.len() - 1, |it: &usize| shape.is_storable(*it));
        let any = rng.choice((0..=last).filter(storable).collect::<Vec<_>>());
        let (stages, saved) = match rng.u8(..8) {
            0 => ((0..=last).filter(storable).filter(|_| rng.bool()).collect(), None),
            1 => (Vec::from_iter(Some(last).filter(storable)), None),
            2 => (Vec::new(), any),
            _ if shape.stages[last].kind == Kind::Record => {
                (shape.stages[last].reads.iter().map(|it| it.0).collect(), Some(last))
            }
            3..6 if storable(&last) => (vec![last], Some(last)),
            _ => (Vec::from_iter(any), any),
        };
        Self { stock: Stock { stages, one_in: rng.u64(..4) }, saved, boasts: rng.u8(..3) == 0 }
    }
}

impl SharedLedger {
    pub fn new(shape: Arc<Shape>, seed: i64, store: Option<StoreShape>) -> Self {
        let stock = store.as_ref().map(|it| it.stock.clone()).unwrap_or_default();
        Self(Arc::new(Mutex::new(Ledger {
            reference: Reference::new(shape.clone(), seed, stock),
            shape,
            store,
            health: Health::Sound,
            contents: FxHashMap::default(),
            saved: FxHashMap::default(),
            shown: FxHashMap::default(),
            is_store_dropped: false,
            gifts: Gifts::default(),
            violation: None,
            rng: Rng::with_seed(seed as u64),
        })))
    }

    pub fn lock(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ledger {
    pub fn saved_stage(&self) -> Option<usize> {
        self.store.as_ref()?.saved
    }

    /// Checks a result of a request that was made after so many edits.
    pub fn check_result(
        &mut self,
        place: Place,
        output: Output,
        after_edits: usize,
    ) -> Result<(), String> {
        let floor = self.shown.get(&place).unwrap_or(&0) | first(after_edits);
        let shown = self.reference.explain(place, output, floor).ok_or_else(|| {
            let latest = self.reference.latest(place).0;
            format!("{place:?} came as {output:x?}, which no state with edits {floor:b} gives; the latest is {latest:x?}")
        })?;
        self.shown.insert(place, shown);
        Ok(())
    }

    /// Checks what came out of a gift. Returns that, or for an empty one what came out before.
    pub fn unwrap_gift(&mut self, place: Place, word: Option<u64>) -> Result<u64, String> {
        let is_edited = !self.reference.edits.is_empty();
        self.gifts.unwrap(place, word, is_edited)
    }

    /// The positions whose saved stage the first so many edits have changed.
    fn dirtied(&mut self, edits: usize) -> Vec<ChunkPos> {
        let Some(saved) = self.saved_stage() else { return Vec::new() };
        let (shape, state) = (self.shape.clone(), self.reference.effective() & first(edits));
        let reach = |axis: fn(&chunkboard::Radius) -> u8| {
            let of_stage = |it: &crate::simulate::shape::StageShape| {
                let widest =
                    it.reads.iter().map(|read| i32::from(axis(&read.1))).max().unwrap_or(0);
                if it.kind == Kind::Writes { 5 * widest } else { widest }
            };
            shape.stages[..=saved].iter().map(of_stage).sum::<i32>()
        };
        let (x, z) = (reach(|it| it.x), reach(|it| it.z));
        let around = |pos: ChunkPos| {
            Area::between(pos.offset((-x, -z)), pos.offset((x, z)))
                .with_layers(0..=shape.layers - 1)
        };
        let mut near: Vec<_> = self.reference.edits[..edits]
            .iter()
            .flat_map(|it| around(it.place.1).positions())
            .collect();
        near.sort_unstable();
        near.dedup();
        near.retain(|&pos| {
            shape.exists(pos)
                && shape.project(saved, pos) == pos
                && self.reference.evaluate((saved, pos), state).1 != 0
        });
        near
    }

    /// Checks that the store has the first so many edits, but where its stage fails by design.
    pub fn check_saved(&mut self, edits: usize, allows_failures: bool) -> Result<(), String> {
        let Some(saved) = self.saved_stage() else { return Ok(()) };
        for pos in self.dirtied(edits) {
            let word = self.saved.get(&pos).map(|it| it.0);
            let latest = self.reference.latest((saved, pos)).0;
            let is_right = word.is_some()
                && self.reference.explain((saved, pos), word, first(edits)).is_some();
            if !(is_right || allows_failures && latest.is_none()) {
                return Err(format!(
                    "the store has {word:x?} at {pos}, where edits have made {latest:x?}"
                ));
            }
        }
        Ok(())
    }

    /// Whether it has an edit that its store, if any, cannot take.
    pub fn has_homeless_edit(&self) -> bool {
        let is_saved =
            |stage| self.saved_stage().is_some_and(|saved| self.shape.depends(saved, stage));
        self.reference.edits.iter().any(|edit| !is_saved(edit.place.0))
    }

    fn stored(&self, place: Place) -> Option<u64> {
        let is_supplied = self.store.as_ref()?.stock.stages.contains(&place.0);
        self.contents
            .get(&place)
            .copied()
            .or_else(|| self.reference.stocked(place))
            .filter(|_| is_supplied)
    }

    fn call(&mut self) -> Result<(), StageError> {
        match self.health {
            Health::Broken => Err(StageError::new(INJECTED)),
            Health::Failing if self.rng.u8(..3) == 0 => Err(StageError::new(INJECTED)),
            Health::Panicking if self.rng.u8(..3) == 0 => resume_unwind(Box::new(INJECTED)),
            _ => Ok(()),
        }
    }
}

pub struct FakeStore {
    pub ledger: SharedLedger,
    pub handles: Vec<Handle>,
}

impl Store for FakeStore {
    fn has(&self, stage: StageId, pos: ChunkPos) -> bool {
        let ledger = self.ledger.lock();
        if ledger.health == Health::Confused {
            resume_unwind(Box::new(INJECTED));
        }
        ledger.store.as_ref().is_some_and(|it| it.boasts)
            || ledger.stored((stage.index(), pos)).is_some()
    }

    fn load(&self, stage: StageId, pos: ChunkPos) -> Result<Option<StageOutput>, StageError> {
        let mut ledger = self.ledger.lock();
        ledger.call()?;
        Ok(ledger
            .stored((stage.index(), pos))
            .and_then(|word| self.handles[stage.index()].output(word)))
    }

    fn saved_stage(&self) -> Option<StageId> {
        LAST_ASKED.set(Some(self.ledger.clone()));
        self.ledger.lock().saved_stage().map(StageId::new)
    }

    /// A failure may come when a part of the batch has been written.
    fn save(&self, chunks: &[Unsaved<'_>]) -> Result<(), StageError> {
        let ledger = &mut *self.ledger.lock();
        let (saved, shape) = (ledger.saved_stage().unwrap_or(0), ledger.shape.clone());
        for (nth, chunk) in chunks.iter().enumerate() {
            if nth == chunks.len() / 2 {
                ledger.call()?;
            }
            let (pos, words) = (chunk.pos(), self.handles[saved].words(chunk));
            let floor = ledger.saved.get(&pos).map_or(0, |it| it.1);
            let shown = ledger.reference.explain((saved, pos), Some(words[0]), floor);
            if shown.is_none() {
                ledger.violation.get_or_insert(format!(
                    "{pos} was saved as {:x}, which is wrong or older than before",
                    words[0]
                ));
            }
            let shown = shown.unwrap_or(0);
            let before = ledger.saved.insert(pos, (words[0], shown));
            // A chunk that is saved again with no further edit may be part of a circle.
            if before.is_none_or(|(_, shown_before)| shown & !shown_before != 0) {
                machine::note_progress();
            }
            ledger.contents.insert((saved, pos), words[0]);
            if shape.stages[saved].kind == Kind::Record {
                ledger.contents.extend(
                    shape.stages[saved]
                        .reads
                        .iter()
                        .zip(&words[1..])
                        .map(|(read, &word)| ((read.0, pos), word)),
                );
            }
        }
        Ok(())
    }
}

impl Drop for FakeStore {
    fn drop(&mut self) {
        self.ledger.lock().is_store_dropped = true;
    }
}
