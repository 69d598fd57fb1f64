//! The chunks that a game keeps by value, as the guide says: it takes each gift, and unloads and
//! forgets a chunk when that leaves.

use chunkboard::Area;
use rustc_hash::FxHashMap;

use crate::simulate::reference::Place;

#[derive(Clone, Copy, PartialEq)]
enum Keeping {
    Loaded,
    Unloaded,
    /// The game has left the guide here: it may get the chunk again, and may not.
    Unknown,
}

struct Taken {
    word: u64,
    keeping: Keeping,
}

#[derive(Default)]
pub struct Gifts(FxHashMap<Place, Taken>);

impl Gifts {
    /// Takes in what came out of a gift. Returns that, or for an empty one what came out before.
    pub fn unwrap(
        &mut self,
        place: Place,
        word: Option<u64>,
        is_edited: bool,
    ) -> Result<u64, String> {
        let Some(word) = word else {
            return self.0.get(&place).map(|it| it.word).ok_or(format!("{place:?} came empty"));
        };
        let before = self.0.insert(place, Taken { word, keeping: Keeping::Loaded });
        if before.is_some_and(|it| it.keeping == Keeping::Loaded) && !is_edited {
            return Err(format!("{place:?} was given twice"));
        }
        Ok(word)
    }

    pub fn unload(&mut self, place: Place) {
        self.0.entry(place).and_modify(|it| it.keeping = Keeping::Unloaded);
    }

    /// Notes that the game has had chunks forgotten which it keeps.
    pub fn lose_track(&mut self, area: Area) {
        for (place, taken) in &mut self.0 {
            if area.contains(place.1) && taken.keeping == Keeping::Loaded {
                taken.keeping = Keeping::Unknown;
            }
        }
    }

    /// Whether the game has unloaded a chunk, and not been given it since.
    pub fn is_unloaded(&self, place: Place) -> bool {
        self.0.get(&place).is_some_and(|it| it.keeping == Keeping::Unloaded)
    }
}
