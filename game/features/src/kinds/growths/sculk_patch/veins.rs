//! How sculk veins spread, turn the ground into sculk, and wither on it.

use crate::blocks::can_cling;
use crate::kinds::growths::film::{Faces, Film};
use crate::prelude::*;

pub struct Veins {
    film: Film,
    /// What they turn into sculk.
    food: Blocks,
    /// What draws a cursor to a vein that lies against it.
    bait: Blocks,
}

impl Veins {
    /// Errors name `from`.
    pub fn read(reader: &mut Reader<'_>, from: At<'_>) -> Result<Self> {
        Ok(Self {
            film: Film::vein(reader, from)?,
            food: reader.tag("minecraft:sculk_replaceable_world_gen", from)?,
            bait: reader.tag("minecraft:sculk_replaceable", from)?,
        })
    }

    /// None for anything but a vein.
    #[inline]
    pub fn faces(&self, block: Block) -> Option<Faces> {
        self.film.faces(block)
    }

    /// Whether it is sculk or a vein.
    #[inline]
    pub fn carries_charge(&self, block: Block) -> bool {
        block == block!("sculk") || self.faces(block).is_some()
    }

    /// Whether `block` at `at` is a vein that draws cursors.
    pub fn lures(&self, level: &Level<'_>, at: Pos, block: Block) -> bool {
        let is_bait = |face| self.bait.contains(level.get(at.beside(face)));
        self.faces(block).is_some_and(|faces| faces.iter().any(is_bait))
    }

    /// Spreads each face of `source` towards each side that it lacks. Any block but a vein spreads all
    /// faces towards all sides. Whether any did spread.
    pub fn spread(&self, level: &mut Level<'_>, from: Pos, source: Block) -> bool {
        let faces = self.faces(source);
        let mut has_spread = false;
        for face in Direction::ALL {
            for way in Direction::ALL.into_iter().filter(|way| way.axis() != face.axis()) {
                if faces.is_none_or(|faces| faces.has(face) && !faces.has(way)) {
                    has_spread |= self.film.spread(level, from, face, way);
                }
            }
        }
        has_spread
    }

    /// Gives one block every face that fits. Whether any did.
    pub fn sprout(&self, level: &mut Level<'_>, at: Pos) -> bool {
        let mut has_sprouted = false;
        for face in Direction::ALL {
            has_sprouted |= self.film.spread_to(level, at, face) == Some(true);
        }
        has_sprouted
    }

    /// Puts back those of some faces that still fit. Whether any did.
    pub fn regrow(&self, level: &mut Level<'_>, at: Pos, faces: Faces) -> bool {
        let old = level.get(at);
        let fitting = faces.iter().filter(|&face| can_cling(level, at, face));
        let faces = fitting.fold(Faces::bare(old.has_fluid()), Faces::with);
        let fits = !faces.is_bare() && (old.is_air() || old.has_water_source());
        if fits {
            level.set_unmarked(at, self.film.state(faces));
        }
        fits
    }

    /// If `state` is a vein, writes it without its faces that lie against sculk, whatever is there now.
    pub fn prune(&self, level: &mut Level<'_>, at: Pos, state: Block) {
        let Some(faces) = self.faces(state) else { return };
        let kept = faces.iter().filter(|&face| level.get(at.beside(face)) != block!("sculk"));
        let kept = kept.fold(Faces::bare(faces.is_wet()), Faces::with);
        let nothing = if kept.is_wet() { Block::WATER } else { Block::AIR };
        level.set_unmarked(at, if kept.is_bare() { nothing } else { self.film.state(kept) });
    }

    /// Turns one block that the vein at `at` lies against into sculk, if it can. It shuffles the sides.
    pub fn feed(&self, level: &mut Level<'_>, random: &mut Random, at: Pos) -> bool {
        let mut sides = Direction::ALL;
        random.shuffle(&mut sides);
        let faces = self.faces(level.get(at)).unwrap_or_default();
        let mut grounds =
            sides.into_iter().filter(|&side| faces.has(side)).map(|side| at.beside(side));
        let Some(ground) = grounds.find(|&ground| self.food.contains(level.get(ground))) else {
            return false;
        };
        level.set_unmarked(ground, block!("sculk"));
        self.spread(level, ground, block!("sculk"));
        for beside in Direction::ALL.map(|side| ground.beside(side)) {
            if beside != at {
                self.prune(level, beside, level.get(beside));
            }
        }
        true
    }
}
