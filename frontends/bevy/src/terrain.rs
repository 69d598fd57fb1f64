//! What is streamed: a pool, a world and the stages that mesh it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use bevy::camera::primitives::{Aabb, MeshAabb};
use bevy::prelude::*;
use chunkboard::{ChunkPos, Horizon, Pool, Stage, StageBuilder, StageError, Task};

use crate::TerrainCollider;

/// One tile's meshes, each for one material.
#[derive(Debug, Default)]
pub struct TileMeshes(pub(crate) Vec<(usize, Mesh, Aabb)>);

impl TileMeshes {
    /// Adds a mesh, unless it is empty. Its positions are relative to the tile's lowest corner, in
    /// world units along y and in world units ÷ 2^level along x and z.
    pub fn add(&mut self, part: usize, mesh: Mesh) {
        let bounds = mesh.compute_aabb().filter(|_| mesh.count_vertices() > 0);
        self.0.extend(bounds.map(|bounds| (part, mesh, bounds)));
    }

    /// Ends a stage's declaration with a mesher, whose meshes take up to `max_bytes` together. They are
    /// built on a worker and moved into Bevy's assets, never copied.
    pub fn stage(
        stage: StageBuilder<'_>,
        max_bytes: usize,
        mesher: impl Fn(&Task<'_>, &mut TileMeshes) -> Result<(), StageError> + Send + Sync + 'static,
    ) -> Stage<Self> {
        stage.handed_over().measured_value(max_bytes, Self::bytes, move |task| {
            let mut meshes = Self::default();
            mesher(task, &mut meshes).map(|()| meshes)
        })
    }

    fn bytes(&self) -> usize {
        let indices = |mesh: &Mesh| mesh.get_index_buffer_bytes().map_or(0, <[u8]>::len);
        self.0.iter().map(|(_, mesh, _)| mesh.get_vertex_buffer_size() + indices(mesh)).sum()
    }
}

/// The world that is streamed. Replacing or removing it despawns its entities, and saves its edits.
#[derive(Resource)]
pub struct Terrain {
    pub(crate) id: u64,
    pub(crate) horizon: Horizon<Entity>,
    pub(crate) levels: Vec<Stage<TileMeshes>>,
    pub(crate) collision: Option<Stage<TerrainCollider>>,
    pub(crate) colliders: HashMap<ChunkPos, Entity>,
    /// Where each viewer was in the last frame.
    pub(crate) places: HashMap<Entity, Vec3>,
    pub(crate) chunk_size: Vec3,
    world: chunkboard::World,
    pub(crate) pool: Pool,
}

impl Terrain {
    /// Streams a world of `pool`, whose drain the plugin takes over. `levels[n]` meshes tiles that are
    /// 2ⁿ chunks wide; one level will do. A chunk is `chunk_size` in world units.
    ///
    /// # Errors
    /// As for [`Horizon::new`], and for a size that is not positive.
    pub fn new(
        pool: Pool,
        world: chunkboard::World,
        levels: impl IntoIterator<Item = Stage<TileMeshes>>,
        chunk_size: Vec3,
    ) -> Result<Self, chunkboard::Error> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        if !chunk_size.is_finite() || chunk_size.min_element() <= 0.0 {
            return Err(chunkboard::Error::Invalid(format!(
                "a chunk cannot have the size {chunk_size}"
            )));
        }
        let levels = Vec::from_iter(levels);
        Ok(Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed), // The ids need only differ.
            horizon: Horizon::new(&world, levels.iter().copied())?,
            levels,
            collision: None,
            colliders: HashMap::new(),
            places: HashMap::new(),
            chunk_size,
            world,
            pool,
        })
    }

    /// Also spawns the outputs of `stage`, within `distance` chunks of each viewer and of where it
    /// will be in half a second. They are moved if the stage is handed over, and copied otherwise.
    #[must_use]
    pub fn with_collision(mut self, stage: Stage<TerrainCollider>, distance: u32) -> Self {
        self.horizon.set_nearby(stage, distance);
        self.collision = Some(stage);
        self
    }

    /// See [`Horizon::set_rings`].
    pub fn set_rings(&mut self, rings: u32) {
        self.horizon.set_rings(rings);
    }

    /// See [`Horizon::missing`].
    pub fn missing(&self) -> Vec<usize> {
        self.horizon.missing()
    }

    /// For edits, saves, and requests that do not go through the drain.
    pub fn world(&self) -> &chunkboard::World {
        &self.world
    }

    /// For stats, and to pause or govern it.
    pub fn pool(&self) -> &Pool {
        &self.pool
    }
}
