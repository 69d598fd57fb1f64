//! What both huge mushrooms have: their settings, their height and their stem.

use crate::prelude::*;

const MAX_RADIUS: i32 = 64;
const MAX_HEIGHT: i32 = 12;
/// Up to this block of the stem, only the stem needs room.
const BARE_STEM: i32 = 3;

pub struct Mushroom {
    /// Of the cap.
    pub radius: i32,
    cap: Provider,
    stem: Provider,
    ground: Predicate,
    leaves: Blocks,
    replaceable: Blocks,
}

impl Mushroom {
    pub fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Self> {
        let radius = config.or("foliage_radius", 2, |at| limited_either_way(at, MAX_RADIUS))?;
        Ok(Self {
            radius,
            cap: Provider::read(reader, config.get("cap_provider")?)?,
            stem: Provider::read(reader, config.get("stem_provider")?)?,
            ground: Predicate::read(reader, config.get("can_place_on")?)?,
            leaves: reader.tag("leaves", config)?,
            replaceable: reader.tag("replaceable_by_mushrooms", config)?,
        })
    }

    /// Draws the stem's height, and whether that is doubled. `None` if it cannot stand there, or has not
    /// `clearance` blocks of room around its upper part.
    pub fn height(
        &self,
        level: &Level<'_>,
        random: &mut Random,
        origin: Pos,
        clearance: i32,
    ) -> Option<i32> {
        let height = random.between(4, 6) * if random.below(12) == 0 { 2 } else { 1 };
        let is_free = |at: Pos| level.is_air(at) || self.leaves.contains(level.get(at));
        let has_room = |y: i32| {
            let radius = if y <= BARE_STEM { 0 } else { clearance };
            square(radius).all(|[x, z]| is_free(origin.offset(x, y, z)))
        };
        let fits = origin.y > level.min_y()
            && origin.y + height < level.max_y()
            && self.ground.test(level, origin.below())
            && (0..=height).all(has_room);
        fits.then_some(height)
    }

    /// Draws a state for the cap. If it has all the properties that `skin` names, they get those values.
    pub fn cap_state(
        &self,
        level: &Level<'_>,
        random: &mut Random,
        origin: Pos,
        skin: &[(Direction, bool)],
    ) -> Block {
        let state = self.cap.state(level, random, origin);
        if skin.iter().any(|(side, _)| state.value::<bool>(side.name()).is_none()) {
            return state;
        }
        skin.iter().fold(state, |state, (side, has_skin)| state.having(side.name(), *has_skin))
    }

    pub fn grow_stem(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos, height: i32) {
        for y in 0..height {
            let state = self.stem.state(level, random, origin);
            self.put(level, origin.up(y), state);
        }
    }

    /// Writes a block, unless something firm is there.
    pub fn put(&self, level: &mut Level<'_>, at: Pos, state: Block) {
        let old = level.get(at);
        if old.is_air() || self.replaceable.contains(old) {
            level.set(at, state);
        }
    }

    pub fn footprint(&self) -> Footprint {
        let sight = self.ground.reach().max(self.cap.reach()).max(self.stem.reach());
        Footprint::square(self.radius.max(0), MAX_HEIGHT + 1).or(Footprint::new(0, sight, 0))
    }
}

/// The offsets of a square, by x and then z.
pub fn square(radius: i32) -> impl Iterator<Item = [i32; 2]> {
    (-radius..=radius).flat_map(move |x| (-radius..=radius).map(move |z| [x, z]))
}
