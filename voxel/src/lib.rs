//! What the built-in world is made of: [`Block`] states, the [`Column`] that a chunk is published
//! as, its [`Light`], the [`Digest`] of both, and its [`mesh`].
//!
//! Columns and light are lists of 64-bit words, so that they can be read in place in shared memory.
//! [`ColumnBuf`] and [`LightBuf`] build them.

#[cfg(target_endian = "big")]
compile_error!("chunk layouts and digests are little-endian");

mod biome;
mod block;
mod column;
mod column_buf;
mod convert;
mod digest;
mod direction;
mod entity;
mod flood;
mod form;
mod light;
pub mod mesh;
mod names;
pub mod nbt;
mod odd_blocks;
pub mod property;
mod registry;
mod release;
mod rimmed;
mod saved_state;
pub mod structure_file;
mod transform;
mod turning;

pub use biome::Biome;
pub use block::Block;
pub use column::{Column, Height, Mask, SectionView};
pub use column_buf::ColumnBuf;
pub use convert::Converted;
pub use digest::Digest;
pub use direction::{Axis, Direction, Mirror, Rotation};
pub use entity::{BlockEntity, group_by_chunk};
pub use flood::Lighter;
pub use form::{Fluid, Shape, Support};
pub use light::{Light, LightBuf, LightKind, LightSection};
pub use names::{NameError, plain_name};
pub use odd_blocks::ShapedSections;
pub use release::Release;
pub use rimmed::RimmedLight;
pub use transform::Transform;
