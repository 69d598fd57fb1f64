//! The built-in world as a [`Terrain`].

use std::path::Path;

use bevy::asset::RenderAssetUsages;
use bevy::math::bounding::Aabb3d;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use chunkboard::{Pipeline, PipelineBuilder, Pool, Stage};
use chunkboard_builtin::{Builtin, Error, Recipe};
use chunkboard_formats::colours::Shader;
use chunkboard_voxel::Block;
use chunkboard_voxel::mesh::{self, Collider, Cuboid, FarMesher, Part};
use chunkboard_worldgen::Settings;

use crate::{Terrain, TerrainCollider, TileMeshes};

/// Positions, normals, colours and indices.
const QUAD_BYTES: usize = 4 * (12 + 12 + 16) + 6 * 4;
const MEMORY: usize = 512 << 20;

/// The built-in generator behind a [`Terrain`]. Its meshes have normals, and colours with the light
/// baked in, which suit an unlit material. One block is one world unit.
#[derive(Resource)]
pub struct BuiltinWorld {
    builtin: Builtin,
    world: chunkboard::World,
}

impl BuiltinWorld {
    /// The [part](crate::TerrainPart) that is opaque.
    pub const SOLID: usize = 0;
    /// Water and lava.
    pub const FLUID: usize = 1;

    /// Starts a pool, with levels of detail 0 to 8 and collision shapes. With a `folder`, chunks come
    /// from that Java Edition world where it has them, and edits go there.
    ///
    /// # Errors
    /// For an impossible setting, or a folder that is locked or of another world.
    pub fn open(
        settings: Settings,
        seed: i64,
        folder: Option<&Path>,
    ) -> Result<(Self, Terrain), Error> {
        Self::from_recipe(&Recipe::new(settings), seed, folder)
    }

    /// The same for any world, such as one that [`Recipe::choose`] has read from data packs.
    ///
    /// # Errors
    /// Likewise.
    pub fn from_recipe(
        recipe: &Recipe,
        seed: i64,
        folder: Option<&Path>,
    ) -> Result<(Self, Terrain), Error> {
        let mut pipeline = Pipeline::builder("bevy");
        let builtin = recipe.add_stages(&mut pipeline)?;
        let meshes = builtin.generator.add_mesh_stages(&mut pipeline, builtin.stages);
        let levels: Vec<_> = (0..)
            .zip(meshes.levels)
            .map(|(level, it)| add_level(&mut pipeline, level, it))
            .collect();
        let most = Collider::max_boxes(builtin.generator.height());
        let collision = add_collision(&mut pipeline, meshes.collision, most);
        let pool = Pool::builder(pipeline.build()?).memory(MEMORY).start()?;
        let world = builtin.open_world(&pool, Some(seed), folder)?;
        let terrain = Terrain::new(pool, world.clone(), levels, Vec3::splat(16.0))?;
        Ok((Self { builtin, world }, terrain.with_collision(collision, 1)))
    }

    /// Sets a block. The chunks within reach of its light are remeshed, nearest first.
    ///
    /// # Errors
    /// If it is outside the world.
    pub fn set_block(&self, at: IVec3, block: Block) -> Result<(), Error> {
        self.builtin.set_block(&self.world, at.into(), block)
    }

    /// Where a player can stand, near the origin. It generates up to 17 chunks on this thread.
    ///
    /// # Errors
    /// If one of them fails.
    pub fn spawn_point(&self) -> Result<IVec3, Error> {
        self.builtin.spawn_point(self.world.seed()).map(IVec3::from)
    }
}

fn add_level(
    pipeline: &mut PipelineBuilder,
    level: u8,
    meshes: Stage<mesh::Mesh>,
) -> Stage<TileMeshes> {
    let quads = if level == 0 { mesh::Mesh::MAX_QUADS } else { FarMesher::MAX_QUADS };
    let stage = pipeline.stage(format!("bevy_mesh_{level}")).reads(meshes, 0);
    TileMeshes::stage(stage, quads * QUAD_BYTES, move |task, out| {
        let (mesh, shader) = (task.input(meshes, (0, 0))?, &mut *task.scratch(Shader::default));
        out.add(BuiltinWorld::SOLID, convert(mesh, &[Part::Solid, Part::Skirt], shader));
        out.add(BuiltinWorld::FLUID, convert(mesh, &[Part::Fluid], shader));
        Ok(())
    })
}

fn convert(mesh: &mesh::Mesh, parts: &[Part], shader: &mut Shader) -> Mesh {
    let quads = parts.iter().map(|&part| mesh.quads(part).len()).sum();
    let [mut positions, mut normals] = [(); 2].map(|()| Vec::with_capacity(4 * quads));
    let mut colours = Vec::with_capacity(4 * quads);
    for quad in parts.iter().flat_map(|&part| mesh.quads(part)) {
        positions.extend(quad.map(|vertex| vertex.position().map(|it| it as f32)));
        normals.extend([quad[0].face().normal().map(|it| it as f32); 4]);
        colours.extend(shader.quad(quad).map(|[r, g, b]| [r, g, b, 1.0]));
    }
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals)
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colours)
        .with_inserted_indices(Indices::U32(mesh::Mesh::indices(quads).collect()))
}

fn add_collision(
    pipeline: &mut PipelineBuilder,
    boxes: Stage<[Cuboid]>,
    most: usize,
) -> Stage<TerrainCollider> {
    let stage = pipeline.stage("bevy_collision").reads(boxes, 0).handed_over();
    let bytes = |it: &TerrainCollider| size_of_val(&*it.0);
    stage.measured_value(most * size_of::<Aabb3d>(), bytes, move |task| {
        let corner = IVec3::new(16 * task.pos().x, 0, 16 * task.pos().z);
        let point = |it: [i16; 3]| (corner + IVec3::from(it.map(i32::from))).as_vec3a();
        let boxes = task
            .input(boxes, (0, 0))?
            .iter()
            .map(|it| Aabb3d { min: point(it.min), max: point(it.max) });
        Ok(TerrainCollider(boxes.collect()))
    })
}
