//! Where each of a world's outputs comes from, if not from its stage.

use std::sync::Arc;

use chunkboard_stepper::{ChunkPos, StageId, StageOutput};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::policy::cone::Cones;
use crate::types::accounts::{Account, Charge};
use crate::types::ids::Place;
use crate::types::places::PlaceSet;
use crate::types::probe;

/// An output that edits have made.
pub struct Edited {
    pub output: StageOutput,
    pub len: usize,
    pub charge: Charge,
    /// The offsets of the readers that must be redone; `None` for all.
    pub affects: Option<Vec<ChunkPos>>,
}

pub struct Versions {
    cones: Arc<Cones>,
    has_store: bool,
    saved_stage: Option<StageId>,
    /// Edited outputs that the store has not given back yet.
    edited: FxHashMap<Place, Edited>,
    /// Every place that was ever edited. It is not redone when something beneath it changes, and
    /// the store is asked for it whatever `has` says.
    standing: PlaceSet,
    /// Outputs that the store may have in an older version.
    stale: PlaceSet,
}

impl Versions {
    pub fn new(cones: Arc<Cones>, has_store: bool, saved_stage: Option<StageId>) -> Self {
        let (edited, standing, stale) = Default::default();
        Self { cones, has_store, saved_stage, edited, standing, stale }
    }

    pub fn edited(&self, place: Place) -> Option<&Edited> {
        self.edited.get(&place)
    }

    /// Whether the store should be asked for an output that is not in memory.
    #[inline]
    pub fn is_stored(&self, place: Place, has: impl FnOnce() -> bool) -> bool {
        !self.stale.contains(place) && (self.standing.contains(place) || has())
    }

    /// Whether an edit of `stage` can reach the store.
    pub fn is_saved(&self, stage: StageId) -> bool {
        self.saved_stage.is_some_and(|saved| self.cones.reach(saved, stage).is_some())
    }

    /// The places at `pos` that the saved stage there is made from, itself included. An edit higher
    /// up cuts those beneath it off.
    fn in_record(&self, pos: ChunkPos) -> impl Iterator<Item = Place> {
        let levels = self.saved_stage.map_or(&[][..], |saved| &self.cones.of(saved).levels);
        let stages = move || levels.iter().map(|level| level.reach.stage);
        let is_cut_off = move |stage: StageId| {
            stages().filter(|&above| above != stage).any(|above| {
                self.standing.contains((above, pos)) && self.cones.reach(above, stage).is_some()
            })
        };
        stages().filter(move |&stage| !is_cut_off(stage)).map(move |stage| (stage, pos))
    }

    /// The edited outputs that saving `pos` may put into the store.
    pub fn edited_in_record(&self, pos: ChunkPos) -> impl Iterator<Item = Place> {
        self.in_record(pos).filter(|place| self.edited.contains_key(place))
    }

    /// Puts edited outputs in force, and returns every place whose output they change. Those that
    /// no save will carry are charged to `kept`.
    pub fn enter(&mut self, outputs: Vec<(Place, Edited)>, kept: &Account) -> FxHashSet<Place> {
        let (mut changed, mut open) = (FxHashSet::default(), Vec::new());
        for (place, mut edited) in outputs {
            self.standing.set(place, true);
            if !self.in_record(place.1).any(|it| it == place) {
                edited.charge.move_to(kept);
            }
            open.push((place, edited.affects.take()));
            self.edited.insert(place, edited);
            changed.insert(place);
        }
        // By geometry, not by edges: a result may be cached or stored long after its inputs have gone.
        while let Some(((stage, from), affects)) = open.pop() {
            for (reader @ (_, at), input) in self.cones.readers((stage, from)) {
                let y = input.flattens_to.unwrap_or(at.y);
                let offset = ChunkPos::xyz(at.x - from.x, y - from.y, at.z - from.z);
                let stands = match probe::planted("saved-edit-falls") {
                    true => self.edited.contains_key(&reader),
                    false => self.standing.contains(reader),
                };
                if affects.as_ref().is_none_or(|all| all.contains(&offset))
                    && !stands
                    && changed.insert(reader)
                {
                    open.push((reader, None));
                }
            }
        }
        for &place in changed.iter().filter(|_| self.has_store) {
            if self.saved_stage.is_none() || self.is_saved(place.0) {
                self.stale.set(place, true);
            }
        }
        changed
    }

    /// Notes that the store has the latest version of `pos`, and has given these edits back.
    pub fn saved(&mut self, pos: ChunkPos, given_back: &FxHashSet<Place>, kept: &Account) {
        for place in self.in_record(pos).collect::<Vec<_>>() {
            self.stale.set(place, false);
            if given_back.contains(&place) {
                self.edited.remove(&place);
            }
        }
        let levels = self.saved_stage.map_or(&[][..], |saved| &self.cones.of(saved).levels);
        for level in levels {
            if let Some(edited) = self.edited.get_mut(&(level.reach.stage, pos)) {
                probe::reached("a saved edit stays in memory");
                edited.charge.move_to(kept);
            }
        }
    }
}
