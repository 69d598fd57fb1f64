//! A voxel type, a generator and a mesher of your own, streamed with no window.

use bevy::prelude::*;
use chunkboard::{Pipeline, Pool};
use chunkboard_bevy::{ChunkboardPlugin, Terrain, TerrainPart, TerrainViewer, TileMeshes};

struct Pillar {
    height: f32,
}

fn main() -> Result {
    let mut pipeline = Pipeline::builder("pillars");
    let pillars = pipeline.stage("pillars").value(4, |task| {
        Ok(Pillar { height: 1.0 + (task.pos().x ^ task.pos().z).rem_euclid(5) as f32 })
    });
    let stage = pipeline.stage("meshes").reads(pillars, 0);
    let meshes = TileMeshes::stage(stage, 4096, move |task, meshes| {
        meshes.add(0, Cuboid::new(8.0, task.input(pillars, (0, 0))?.height, 8.0).into());
        Ok(())
    });
    let pool = Pool::new(pipeline.build()?)?;
    let world = pool.world(42);

    let mut app = App::new();
    app.add_plugins((MinimalPlugins, AssetPlugin::default(), ChunkboardPlugin))
        .init_asset::<Mesh>()
        .insert_resource(Terrain::new(pool, world, [meshes], Vec3::splat(8.0))?);
    app.world_mut().spawn(TerrainViewer::new(4));
    let mut parts = app.world_mut().query::<&TerrainPart>();
    while parts.iter(app.world()).count() < 81 {
        app.update();
    }
    println!("81 pillars stand");
    Ok(())
}
