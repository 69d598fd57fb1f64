//! What blocks need to stay where they are, and how they follow their neighbours' shapes.
//!
//! `table` gives each state a `Rule`: a need, which `survival` tests, and a reaction, which `shapes`
//! hands to the file of its family.

mod connecting;
mod edges;
mod face;
mod fire;
mod furniture;
mod plants;
mod redstone;
mod rule;
mod rules;
mod shapes;
mod survival;
mod table;
mod tag;
mod terrain;
mod update;

pub use edges::reshape_edges;
pub use face::{can_cling, hides, is_clingable};
pub use rules::BlockRules;
pub use shapes::{reshaped, reshaped_by_all};
pub use survival::survives;
