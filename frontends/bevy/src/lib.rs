//! Streams chunks into a Bevy app as meshes that workers have already built.
//!
//! Add the [`ChunkboardPlugin`], insert a [`Terrain`], and give a camera a [`TerrainViewer`]. Each
//! tile becomes an entity with a child for each [`TerrainPart`]; give those your materials.

#[cfg(feature = "builtin")]
mod builtin;
mod streaming;
mod terrain;

use std::time::Duration;

use bevy::math::bounding::Aabb3d;
use bevy::prelude::*;
use chunkboard::Tile;

#[cfg(feature = "builtin")]
pub use builtin::BuiltinWorld;
pub use chunkboard;
pub use terrain::{Terrain, TileMeshes};

/// Runs [`TerrainSystems`] in `PostUpdate`, while there is a [`Terrain`].
#[derive(Default)]
pub struct ChunkboardPlugin;

/// What follows the viewers and takes in their tiles. It runs before transforms are propagated.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct TerrainSystems;

impl Plugin for ChunkboardPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<FrameBudget>()
            .init_resource::<TerrainStats>()
            .add_message::<TerrainError>();
        let systems =
            (streaming::forget_replaced, streaming::stream.run_if(resource_exists::<Terrain>));
        let systems = systems.chain().in_set(TerrainSystems).before(TransformSystems::Propagate);
        app.add_systems(PostUpdate, systems);
    }
}

/// Has terrain streamed in around its entity.
#[derive(Component, Clone, Debug)]
#[require(Transform)]
#[non_exhaustive]
pub struct TerrainViewer {
    /// How far it sees in full detail, in chunks.
    pub distance: u32,
}

impl TerrainViewer {
    /// A viewer with this distance.
    pub fn new(distance: u32) -> Self {
        Self { distance }
    }
}

/// A chunk or a far tile. The plugin sets its `Visibility`, and despawns it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Deref)]
pub struct TerrainTile(Tile);

/// A tile's child with a `Mesh3d`: the number that its mesher gave to [`TileMeshes::add`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Deref)]
pub struct TerrainPart(usize);

/// The solid boxes of a chunk around or ahead of a viewer, in world space.
#[derive(Component, Clone, Debug, Default, PartialEq, Deref)]
pub struct TerrainCollider(pub Vec<Aabb3d>);

/// How many tiles one frame may take in, and for how long.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameBudget {
    /// Default: 4 or 2 ms.
    pub normal: (usize, Duration),
    /// Until the first view is complete, for 30 s at most. Default: 12 or 14 ms.
    pub startup: (usize, Duration),
}

impl Default for FrameBudget {
    fn default() -> Self {
        Self { normal: (4, Duration::from_millis(2)), startup: (12, Duration::from_millis(14)) }
    }
}

/// What the last frame did.
#[derive(Resource, Clone, Debug, Default)]
#[non_exhaustive]
pub struct TerrainStats {
    /// The tiles that it took in.
    pub tiles: usize,
    /// All its time in [`TerrainSystems`], spawning included.
    pub time: Duration,
    /// Whether it had the start-up budget.
    pub starting_up: bool,
}

/// A tile, an edit or a save has failed, or a viewer was refused. It is logged too.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct TerrainError {
    /// What, where and why.
    pub message: String,
}
