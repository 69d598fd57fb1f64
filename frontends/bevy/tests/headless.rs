//! The plugin in an app with no window.

use std::collections::HashSet;
use std::time::Duration;

use bevy::camera::primitives::Aabb;
use bevy::prelude::*;
use chunkboard::{ChunkPos, Edit, Pipeline, Pool, Stage, StageError, Tile};
use chunkboard_bevy::*;
use chunkboard_voxel::Block;
use chunkboard_worldgen::Settings;

fn app_with(terrain: Terrain) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, AssetPlugin::default(), TransformPlugin, ChunkboardPlugin));
    app.init_asset::<Mesh>().insert_resource(terrain);
    app
}

fn until(app: &mut App, mut done: impl FnMut(&mut World) -> bool) {
    for _ in 0..120_000 {
        app.update();
        if done(app.world_mut()) {
            return;
        }
        app.world().get_resource::<Terrain>().map(|it| it.pool().wait(Duration::from_millis(1)));
    }
    panic!("it never happened");
}

fn shown(world: &mut World) -> HashSet<Tile> {
    let mut tiles = world.query::<(&TerrainTile, &Visibility)>();
    tiles.iter(world).filter(|it| it.1 != Visibility::Hidden).map(|it| **it.0).collect()
}

fn count<C: Component>(world: &mut World) -> usize {
    world.query::<&C>().iter(world).count()
}

/// The top of a chunk's part, and that part.
fn top_of(world: &mut World, pos: ChunkPos) -> Option<(f32, Entity)> {
    let mut parts = world.query::<(Entity, &ChildOf, &Aabb)>();
    let is_there =
        |parent| world.get::<TerrainTile>(parent).is_some_and(|it| **it == Tile { level: 0, pos });
    parts.iter(world).find(|it| is_there(it.1.parent())).map(|it| (it.2.max().y, it.0))
}

/// Layers of cubes, each as high as its number. It fails at x = 1,000.
fn cubes() -> (Terrain, Stage<f32>) {
    let mut pipeline = Pipeline::builder("cubes");
    pipeline.layers(-1..=1);
    let sizes = pipeline.stage("sizes").value(4, |task| match task.pos().x {
        1000 => Err(StageError::new("no cube here")),
        _ => Ok(2.0f32),
    });
    let meshes =
        TileMeshes::stage(pipeline.stage("meshes").reads(sizes, 0), 4096, move |task, out| {
            out.add(7, Cuboid::from_length(*task.input(sizes, (0, 0))?).into());
            Ok(())
        });
    let pool = Pool::new(pipeline.build().unwrap()).unwrap();
    let world = pool.world(0);
    (Terrain::new(pool, world, [meshes], Vec3::new(4.0, 8.0, 4.0)).unwrap(), sizes)
}

#[test]
fn a_frame_takes_in_no_more_than_its_budget() {
    let mut app = app_with(cubes().0);
    let mut budget = app.world_mut().resource_mut::<FrameBudget>();
    (budget.normal.1, budget.startup.1) = (Duration::MAX, Duration::MAX);
    let viewer = app.world_mut().spawn(TerrainViewer::new(9)).id();
    let mut most = [0, 0];
    for x in [0, 100] {
        app.world_mut().entity_mut(viewer).insert(Transform::from_xyz(4.0 * x as f32, 0.0, 0.0));
        app.update();
        while app.world().resource::<Terrain>().pool().backlog() < 50 {
            std::thread::yield_now();
        }
        until(&mut app, |world| {
            let stats = world.resource::<TerrainStats>();
            most[usize::from(stats.starting_up)] =
                most[usize::from(stats.starting_up)].max(stats.tiles);
            let tiles = shown(world);
            tiles.len() == 1083 && tiles.iter().all(|it| (it.pos.x - x).abs() <= 9)
        });
    }
    assert_eq!((most, count::<TerrainPart>(app.world_mut())), ([4, 12], 1083));
    until(&mut app, |world| world.resource::<Assets<Mesh>>().len() == 1083);

    app.world_mut().resource_mut::<FrameBudget>().normal.1 = Duration::ZERO;
    app.world_mut().entity_mut(viewer).insert(TerrainViewer::new(10));
    until(&mut app, |world| {
        assert!(world.resource::<TerrainStats>().tiles <= 1);
        count::<TerrainTile>(world) == 3 * 21 * 21
    });
    app.world_mut().despawn(viewer);
    until(&mut app, |world| count::<TerrainTile>(world) + count::<TerrainPart>(world) == 0);
}

#[test]
fn an_edit_changes_a_mesh_in_place_and_a_new_terrain_starts_afresh() {
    let ((terrain, sizes), pos) = (cubes(), ChunkPos::xyz(-3, 1, 2));
    let world = terrain.world().clone();
    let mut app = app_with(terrain);
    let ship = app.world_mut().spawn(Transform::from_xyz(-10.0, 0.0, 0.0)).id();
    app.world_mut().spawn((
        TerrainViewer::new(0),
        Transform::from_xyz(0.0, 9.0, 9.0),
        ChildOf(ship),
    ));
    until(&mut app, |world| shown(world) == [Tile { level: 0, pos }].into());
    let (top, part) = top_of(app.world_mut(), pos).unwrap();
    let place = app.world().get::<GlobalTransform>(part).unwrap().translation();
    assert_eq!(
        (top, place, **app.world().get::<TerrainPart>(part).unwrap()),
        (1.0, Vec3::new(-12.0, 8.0, 8.0), 7)
    );

    world.edit([Edit::replace(sizes, pos, Box::new(6.0))]).unwrap();
    until(&mut app, |world| top_of(world, pos) == Some((3.0, part)));
    app.insert_resource(cubes().0);
    until(&mut app, |world| top_of(world, pos).is_some_and(|it| it.0 == 1.0));
    assert_eq!(count::<TerrainTile>(app.world_mut()), 1);
    app.world_mut().remove_resource::<Terrain>();
    until(&mut app, |world| count::<TerrainPart>(world) == 0);
}

#[test]
fn failures_become_messages() {
    let mut app = app_with(cubes().0);
    app.world_mut().spawn((TerrainViewer::new(0), Transform::from_xyz(4001.0, 0.0, 0.0)));
    app.world_mut().spawn(TerrainViewer::new(u32::MAX));
    let mut messages = Vec::new();
    until(&mut app, |world| {
        messages
            .extend(world.resource_mut::<Messages<TerrainError>>().drain().map(|it| it.message));
        messages.len() == 2
    });
    assert!(
        messages[0].contains("view distance") && messages[1].contains("no cube here"),
        "{messages:?}"
    );
}

#[test]
fn the_builtin_world_reaches_the_horizon_and_takes_edits() {
    let (builtin, mut terrain) = BuiltinWorld::open(Settings::default_preset(), 42, None).unwrap();
    terrain.set_rings(1);
    let mut app = app_with(terrain);
    app.world_mut().spawn((TerrainViewer::new(2), Transform::from_xyz(8.0, 100.0, 8.0)));
    until(&mut app, |world| {
        world.resource::<Terrain>().missing() == [0; 9] && count::<TerrainCollider>(world) == 9
    });
    app.update();
    let tiles = shown(app.world_mut());
    assert_eq!(tiles.iter().map(|it| it.level).collect::<HashSet<_>>().len(), 9);
    assert_eq!(tiles.iter().map(|it| it.area().count()).sum::<u64>(), 25 << 16);

    builtin.set_block(IVec3::new(-3, 300, 5), Block::STONE).unwrap();
    let mut colliders = app.world_mut().query::<&TerrainCollider>();
    until(&mut app, |world| {
        let solid = colliders
            .iter(world)
            .flat_map(|it| it.iter())
            .any(|it| it.min == Vec3A::new(-3.0, 300.0, 5.0));
        solid && top_of(world, ChunkPos::new(-1, 0)).is_some_and(|it| it.0 == 301.0)
    });
    assert_eq!(count::<TerrainCollider>(app.world_mut()), 9);
}
