//! Blocks that lie flat against the sides of their neighbours, and how they spread: glow lichen and
//! sculk veins. A *face* of one lies against the neighbour in that direction.

use crate::blocks::is_clingable;
use crate::prelude::*;

/// A state, as a bit for each face and one for water.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Faces(u8);

impl Faces {
    const WATER: u8 = 1 << 6;

    /// No face yet.
    pub fn bare(is_wet: bool) -> Self {
        Self(if is_wet { Self::WATER } else { 0 })
    }

    #[inline]
    pub fn has(self, face: Direction) -> bool {
        self.0 >> face as u8 & 1 == 1
    }

    pub fn is_bare(self) -> bool {
        self.0 & !Self::WATER == 0
    }

    pub fn is_wet(self) -> bool {
        self.0 & Self::WATER != 0
    }

    pub fn with(self, face: Direction) -> Self {
        Self(self.0 | 1 << face as u8)
    }

    pub fn iter(self) -> impl Iterator<Item = Direction> {
        Direction::ALL.into_iter().filter(move |&face| self.has(face))
    }
}

enum Habit {
    Lichen,
    Vein { fire: Blocks },
}

/// One such block.
pub struct Film {
    habit: Habit,
    /// By the bits of [`Faces`].
    states: [Block; 128],
    first_id: u16,
    /// By id, from that one.
    by_id: Vec<Option<Faces>>,
}

impl Film {
    pub fn lichen() -> Self {
        Self::new(block!("glow_lichen"), Habit::Lichen)
    }

    /// Errors name `from`.
    pub fn vein(reader: &mut Reader<'_>, from: At<'_>) -> Result<Self> {
        Ok(Self::new(
            block!("sculk_vein"),
            Habit::Vein { fire: reader.tag("minecraft:fire", from)? },
        ))
    }

    fn new(block: Block, habit: Habit) -> Self {
        let states: [Block; 128] = std::array::from_fn(|bits| {
            let faces = Faces(bits as u8);
            let bare = block.having("waterlogged", faces.is_wet());
            faces.iter().fold(bare, |state, face| state.having(face.name(), true))
        });
        let ids = states.map(Block::id);
        let first_id = ids.into_iter().fold(u16::MAX, u16::min);
        let last_id = ids.into_iter().fold(0, u16::max);
        let faces = |id| ids.iter().position(|&known| known == id).map(|bits| Faces(bits as u8));
        Self { habit, states, first_id, by_id: (first_id..=last_id).map(faces).collect() }
    }

    pub fn state(&self, faces: Faces) -> Block {
        self.states[usize::from(faces.0)]
    }

    /// None for any other block.
    #[inline]
    pub fn faces(&self, block: Block) -> Option<Faces> {
        *self.by_id.get(usize::from(block.id().wrapping_sub(self.first_id)))?
    }

    /// What `old` becomes with one more face, if it lacks that and the neighbour can hold it.
    #[inline]
    pub fn added(&self, old: Block, face: Direction, neighbour: Block) -> Option<Faces> {
        let faces = self.faces(old).unwrap_or_else(|| Faces::bare(old.has_water_source()));
        (!faces.has(face) && is_clingable(neighbour, face.opposite())).then(|| faces.with(face))
    }

    #[inline]
    fn can_enter(&self, old: Block) -> bool {
        let is_free = old.is_air() || old == Block::WATER || self.faces(old).is_some();
        match &self.habit {
            Habit::Lichen => is_free,
            Habit::Vein { fire } => {
                (is_free || old.is_replaceable())
                    && (!old.has_fluid() || old.has_water_source())
                    && !fire.contains(old)
            }
        }
    }

    /// Spreads one face to a block. None if it does not fit, and otherwise whether it was written.
    #[inline]
    pub fn spread_to(&self, level: &mut Level<'_>, at: Pos, face: Direction) -> Option<bool> {
        let old = level.get(at);
        if !self.can_enter(old) {
            return None;
        }
        let neighbour = level.get(at.beside(face));
        if matches!(self.habit, Habit::Vein { .. }) && repels_veins(neighbour) {
            return None;
        }
        let faces = self.added(old, face, neighbour)?;
        level.mark(at);
        Some(level.set_unmarked(at, self.state(faces)))
    }

    /// Spreads a face one step `towards` a side that is square to it: within its block, or else along
    /// the surface, or else round the corner.
    pub fn spread(
        &self,
        level: &mut Level<'_>,
        from: Pos,
        face: Direction,
        towards: Direction,
    ) -> bool {
        let next = from.beside(towards);
        let back = towards.opposite();
        let straight =
            self.spread_to(level, from, towards).or_else(|| self.spread_to(level, next, face));
        straight.unwrap_or_else(|| {
            let is_barred =
                matches!(self.habit, Habit::Vein { .. }) && level.get(next).has_full_face(back);
            !is_barred && self.spread_to(level, next.beside(face), back) == Some(true)
        })
    }
}

#[inline]
fn repels_veins(block: Block) -> bool {
    let block = block.default_state();
    block == block!("sculk")
        || block == block!("sculk_catalyst")
        || block == block!("moving_piston")
}
