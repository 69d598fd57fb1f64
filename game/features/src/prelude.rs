//! What nearly every type of feature needs.

pub use std::sync::Arc;

pub use chunkboard_pack::provider::{Floats, Ints, Weighted};
pub use chunkboard_pack::random::{Bits, Draws};
pub use chunkboard_pack::{At, Result};
pub use chunkboard_voxel::{Axis, Block, Direction, Rotation};

pub use crate::block;
pub use crate::blocks::{reshape_edges, reshaped, reshaped_by_all, survives};
pub use crate::configured::Configured;
pub use crate::feature::Feature;
pub use crate::footprint::Footprint;
pub use crate::heights::Heightmap;
pub use crate::level::{Level, Random};
pub use crate::limits::{limited, limited_either_way, limited_list, over_limit};
pub use crate::placed::Placed;
pub use crate::pos::Pos;
pub use crate::predicate::{Predicate, direction, position};
pub use crate::provider::Provider;
pub use crate::reader::{Kinds, Optional, Reader};
pub use crate::rule_test::RuleTest;
pub use crate::state::{Blocks, State};
