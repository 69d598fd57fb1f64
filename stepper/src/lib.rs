//! What a generator is: a [`Pipeline`] of pure stages, the 11 decoration [`Step`]s, their seeds,
//! and write lists with their canonical merge. Nothing here is concurrent; the [`Evaluator`] runs
//! a pipeline on the calling thread and is the reference that the executor is checked against.

mod builder;
mod edit;
mod encoding;
mod error;
mod evaluator;
mod gift;
mod graph;
mod history;
mod neighbourhood;
mod ordered;
mod ordered_values;
mod output;
mod owned;
mod packing;
mod patch;
mod patch_forms;
mod patched;
mod patched_list;
mod per_world;
mod pipeline;
mod position;
mod rank;
mod rng;
mod scratch;
mod seeds;
mod step;
mod store;
mod task;
mod writes;

pub use builder::{PipelineBuilder, StageBuilder};
pub use bytemuck::{Pod, Zeroable};
pub use edit::Edit;
pub use encoding::{Encoded, Encoding};
pub use error::{EvaluateError, PipelineError, StageError};
pub use evaluator::Evaluator;
pub use gift::{Gift, Giveable};
pub use neighbourhood::Neighbourhood;
pub use output::ListWriter;
pub use patch::{Patch, Patching, Sight};
pub use patched_list::ItemChanges;
pub use per_world::PerWorld;
pub use pipeline::{Pipeline, Stage, StageId, StageRef};
pub use position::{Area, ChunkPos, Radius};
pub use rank::rank;
pub use rng::{FeatureRng, RngKind};
pub use scratch::ScratchGuard;
pub use seeds::{DecorationSeed, FeatureIndex, parse_seed};
pub use step::{Grouping, Step};
pub use store::{StageOutput, Store, Unsaved};
pub use task::Task;
pub use writes::{Write, WriteList, merge_writes};

/// What an executor needs to run a pipeline. Not part of the stable API.
#[doc(hidden)]
pub mod exec {
    pub use crate::edit::{Change, EditParts};
    pub use crate::gift::{AnyGift, Moment};
    pub use crate::graph::{Access, Graph, Input, Kind, Reach, StageInfo};
    pub use crate::output::{Output, Payload, SharedValue};
    pub use crate::owned::OwnedPayload;
    pub use crate::per_world::WorldValues;
    pub use crate::scratch::Scratch;
    pub use crate::task::{Executor, Job};
}
