//! What every foliage placer can do, and the square layers that most build their crowns of.

use crate::kinds::trees::growth::{Anchor, Growth};
use crate::prelude::*;

/// What a tree draws once for all its crowns.
#[derive(Clone, Copy)]
pub struct CrownSize {
    pub height: i32,
    pub radius: i32,
}

/// The leaves around one anchor.
#[derive(Clone, Copy)]
pub struct Crown {
    pub anchor: Anchor,
    pub height: i32,
    pub radius: i32,
    /// How far above the anchor it is.
    pub offset: i32,
}

/// The settings at which a crown is widest.
#[derive(Clone, Copy)]
pub struct Widest {
    pub radius: i32,
    pub offset: i32,
    pub tree_height: i32,
}

pub trait FoliagePlacer: Send + Sync {
    fn height(&self, random: &mut Random, tree_height: i32) -> i32;

    /// What it adds to the radius, in a tree that has so much trunk below its crown.
    fn extra_radius(&self, _: &mut Random, _bare_height: i32) -> i32 {
        0
    }

    fn place(&self, growth: &mut Growth<'_, '_>, crown: Crown);

    /// Of one crown around a narrow anchor without a bonus.
    fn footprint(&self, widest: Widest) -> Footprint;
}

/// One place in a layer.
#[derive(Clone, Copy)]
pub struct Cell {
    /// From the anchor.
    pub offset: Pos,
    /// How far it is from the nearest column of the trunk, along x and along z.
    pub x: i32,
    pub z: i32,
    /// The layer's.
    pub radius: i32,
}

impl Cell {
    pub fn is_corner(self) -> bool {
        self.x == self.radius && self.z == self.radius
    }

    /// A corner of a layer that has more than its middle.
    pub fn is_outer_corner(self) -> bool {
        self.is_corner() && self.radius > 0
    }

    /// Outside a circle, which is cut off at 6 steps from the trunk.
    pub fn is_outside_disc(self) -> bool {
        self.x + self.z >= 7 || self.x.pow(2) + self.z.pow(2) > self.radius.pow(2)
    }
}

impl Crown {
    /// The radius with the anchor's bonus.
    pub fn full_radius(self) -> i32 {
        self.radius + self.anchor.bonus
    }

    /// From the top down, the heights above the anchor of a crown that hangs from its offset.
    pub fn downwards(self) -> impl Iterator<Item = i32> {
        (self.offset - self.height..=self.offset).rev()
    }

    /// Tries a leaf in each cell of a square at `y` above the anchor, row by row along z. `omits` is
    /// asked first, whatever is there.
    #[inline]
    pub fn layer(
        self,
        growth: &mut Growth<'_, '_>,
        y: i32,
        radius: i32,
        omits: impl Fn(&mut Random, Cell) -> bool,
    ) {
        if radius < 0 {
            return;
        }
        let extra = i32::from(self.anchor.is_wide);
        let from_trunk = |along: i32| (-along).max(along - extra);
        for x in -radius..radius + extra + 1 {
            for z in -radius..radius + extra + 1 {
                let offset = Pos::new(x, y, z);
                if !omits(
                    growth.random,
                    Cell { offset, x: from_trunk(x), z: from_trunk(z), radius },
                ) {
                    growth.leaf(self.anchor.at + offset);
                }
            }
        }
    }
}

/// The plain `height` that several placers have.
pub fn fixed_height(at: At<'_>) -> Result<i32> {
    at.get("height")?.int_in(0..=16)
}
