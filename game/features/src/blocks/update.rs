//! One shape update: a block hears what is now on one of its sides.

use chunkboard_voxel::{Axis, Block, Direction};

use super::rule::{Reaction, Sides};
use super::rules::BlockRules;
use super::survival::survives;
use super::tag::Tag;
use crate::{Level, Pos};

pub struct Update<'a, 'b> {
    pub level: &'a mut Level<'b>,
    pub at: Pos,
    pub state: Block,
    pub side: Direction,
    /// What is on that side. The level need not have it yet.
    pub neighbour: Block,
}

impl<'b> Update<'_, 'b> {
    pub fn rules(&self) -> &'b BlockRules {
        &self.level.world().rules
    }

    pub fn reaction_of(&self, block: Block) -> Reaction {
        self.rules().of(block).reaction
    }

    pub fn neighbour_is(&self, tag: Tag) -> bool {
        self.rules().has(tag, self.neighbour)
    }

    /// What the level has on a side.
    pub fn on(&self, side: Direction) -> Block {
        self.level.get(self.at.beside(side))
    }

    pub fn is_vertical(&self) -> bool {
        self.side.axis() == Axis::Y
    }

    /// Whether the block cannot stay.
    pub fn fails(&self) -> bool {
        !survives(self.level, self.at, self.state)
    }

    /// Whether the change is on one of these sides, and the block cannot stay.
    pub fn fails_on(&self, sides: Sides) -> bool {
        sides.has(self.side) && self.fails()
    }

    /// Asks for a tick if the block cannot stay, and tells whether it did.
    pub fn ticks_if_failing(&mut self, sides: Sides) -> bool {
        let fails = self.fails_on(sides);
        if fails {
            self.tick();
        }
        fails
    }

    /// An unfinished chunk keeps no delays, so all ticks are alike.
    pub fn tick(&mut self) {
        self.level.tick_block(self.at, self.state);
    }
}
