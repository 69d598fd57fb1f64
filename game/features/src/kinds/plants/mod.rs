//! Plants other than trees.

mod bamboo;
mod block_column;
mod coral_claw;
mod coral_mushroom;
mod coral_tree;
mod huge_brown_mushroom;
mod huge_red_mushroom;
mod kelp;
mod mushroom;
mod pale_moss_carpet;
mod patch;
mod reef;
mod sea_floor;
mod sea_pickle;
mod seagrass;
mod simple_block;
mod vegetation_patch;
mod vines;
mod waterlogged_vegetation_patch;

use crate::reader::Kinds;

pub(super) const KINDS: Kinds = &[
    ("bamboo", bamboo::read),
    ("block_column", block_column::read),
    ("coral_claw", coral_claw::read),
    ("coral_mushroom", coral_mushroom::read),
    ("coral_tree", coral_tree::read),
    ("huge_brown_mushroom", huge_brown_mushroom::read),
    ("huge_red_mushroom", huge_red_mushroom::read),
    ("kelp", kelp::read),
    ("sea_pickle", sea_pickle::read),
    ("seagrass", seagrass::read),
    ("simple_block", simple_block::read),
    ("vegetation_patch", vegetation_patch::read),
    ("vines", vines::read),
    ("waterlogged_vegetation_patch", waterlogged_vegetation_patch::read),
];
