//! Flies over the built-in world. W, A, S, D, Space and Shift move; the arrow keys, or dragging with
//! the middle button, look around; the left button mines and the right one places a lamp.
//!
//! With a file's name as its argument it flies by itself, mines and places, prints what its frames
//! cost, and saves a screenshot there.

use std::path::PathBuf;
use std::time::Duration;

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::input::mouse::AccumulatedMouseMotion;
use bevy::math::bounding::RayCast3d;
use bevy::prelude::*;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured, save_to_disk};
use chunkboard_bevy::*;
use chunkboard_voxel::Block;
use chunkboard_worldgen::Settings;

/// 33×33 chunks in view, of which 32×32 are drawn.
const DISTANCE: u32 = 16;
const SPEED: f32 = 40.0;
const REACH: f32 = 64.0;
const SKY: Color = Color::srgb(0.66, 0.8, 0.95);

fn main() -> Result<AppExit> {
    let (world, terrain) = BuiltinWorld::open(Settings::default_preset(), 42, None)?;
    let mut app = App::new();
    app.add_plugins((DefaultPlugins, ChunkboardPlugin))
        .insert_resource(world)
        .insert_resource(terrain)
        .insert_resource(ClearColor(SKY))
        .add_systems(Startup, set_up)
        .add_systems(Update, (fly, build));
    if let Some(path) = std::env::args_os().nth(1) {
        app.insert_resource(Tour { path: path.into(), ..default() })
            .add_systems(Update, tour.before(build));
    }
    Ok(app.run())
}

fn set_up(
    mut commands: Commands,
    world: Res<BuiltinWorld>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) -> Result {
    let eye = world.spawn_point()?.as_vec3() + Vec3::new(0.5, 24.0, 0.5);
    commands.spawn((
        Camera3d::default(),
        Projection::from(PerspectiveProjection { far: 30_000.0, fov: 1.0, ..default() }),
        Tonemapping::None,
        Msaa::Off,
        DistanceFog {
            color: SKY,
            falloff: FogFalloff::Exponential { density: 2.5e-4 },
            ..default()
        },
        Transform::from_translation(eye).looking_to(Vec3::new(1.0, -0.2, 0.6), Vec3::Y),
        TerrainViewer::new(DISTANCE),
    ));

    let unlit = |base_color, alpha_mode| StandardMaterial {
        base_color,
        alpha_mode,
        unlit: true,
        ..default()
    };
    let solid = materials.add(unlit(Color::WHITE, AlphaMode::Opaque));
    let fluid = materials.add(unlit(Color::WHITE.with_alpha(0.8), AlphaMode::Blend));
    commands.add_observer(
        move |new: On<Add, TerrainPart>, parts: Query<&TerrainPart>, mut commands: Commands| {
            let is_fluid = parts.get(new.entity).is_ok_and(|part| **part == BuiltinWorld::FLUID);
            commands
                .entity(new.entity)
                .insert(MeshMaterial3d(if is_fluid { &fluid } else { &solid }.clone()));
        },
    );
    Ok(())
}

fn fly(
    mut camera: Single<&mut Transform, With<TerrainViewer>>,
    (keys, buttons): (Res<ButtonInput<KeyCode>>, Res<ButtonInput<MouseButton>>),
    (mouse, time): (Res<AccumulatedMouseMotion>, Res<Time>),
) {
    use KeyCode::*;
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let mut turn =
        1.5 * time.delta_secs() * Vec2::new(axis(ArrowLeft, ArrowRight), axis(ArrowUp, ArrowDown));
    if buttons.pressed(MouseButton::Middle) {
        turn += 0.003 * mouse.delta;
    }
    let (yaw, pitch, _) = camera.rotation.to_euler(EulerRot::YXZ);
    camera.rotation =
        Quat::from_euler(EulerRot::YXZ, yaw - turn.x, (pitch - turn.y).clamp(-1.55, 1.55), 0.0);
    let way = camera.rotation * Vec3::new(axis(KeyA, KeyD), 0.0, axis(KeyW, KeyS))
        + Vec3::Y * axis(ShiftLeft, Space);
    camera.translation += way * SPEED * time.delta_secs();
}

/// Aims at the middle of the window, against the collision shapes nearby.
fn build(
    camera: Single<&Transform, With<TerrainViewer>>,
    buttons: Res<ButtonInput<MouseButton>>,
    colliders: Query<&TerrainCollider>,
    world: Res<BuiltinWorld>,
) -> Result {
    let (block, depth) = match () {
        () if buttons.just_pressed(MouseButton::Left) => (Block::AIR, 0.01),
        () if buttons.just_pressed(MouseButton::Right) => ("glowstone".parse()?, -0.01),
        () => return Ok(()),
    };
    let ray = RayCast3d::new(camera.translation, camera.forward(), REACH);
    let hits =
        colliders.iter().flat_map(|it| it.iter()).filter_map(|it| ray.aabb_intersection_at(it));
    if let Some(distance) = hits.reduce(f32::min) {
        let at = (camera.translation + camera.forward() * (distance + depth)).floor().as_ivec3();
        match world.set_block(at, block) {
            Ok(()) => info!("{at} is now {block}"),
            Err(error) => warn!("{error}"),
        }
    }
    Ok(())
}

#[derive(Resource, Default)]
struct Tour {
    path: PathBuf,
    /// Frames in which nothing was missing.
    step: u32,
    /// Tiles and time, for the frames that took some in: after start-up, and during it.
    frames: [Vec<(usize, Duration)>; 2],
}

fn tour(
    (mut commands, mut tour): (Commands, ResMut<Tour>),
    (terrain, stats): (Res<Terrain>, Res<TerrainStats>),
    mut camera: Single<&mut Transform, With<TerrainViewer>>,
    mut buttons: ResMut<ButtonInput<MouseButton>>,
    tiles: Query<(&TerrainTile, &Visibility)>,
) {
    tour.frames[usize::from(stats.starting_up)]
        .extend((stats.tiles > 0).then_some((stats.tiles, stats.time)));
    if tiles.is_empty() {
        // At the sky while tiles come, so that a software renderer gets through the frames.
        camera.look_to(Vec3::Y, Vec3::X);
    }
    if tiles.is_empty() || stats.tiles > 0 || terrain.missing().iter().any(|&it| it > 0) {
        return;
    }
    tour.step += 1;
    match tour.step {
        1 => camera.look_to(Vec3::new(0.1, -1.0, 0.1), Vec3::Y),
        2 => buttons.press(MouseButton::Left),
        3 => buttons.press(MouseButton::Right),
        4 => camera.look_to(Vec3::Y, Vec3::X),
        5..=8 => camera.translation += Vec3::new(12.0, 8.0, 6.0),
        13 => camera.look_to(Vec3::new(1.0, -0.2, 0.6), Vec3::Y),
        14 => {
            let shown = || tiles.iter().filter(|it| it.1 != Visibility::Hidden);
            println!(
                "{} chunks and {} far tiles are shown",
                shown().filter(|it| it.0.level == 0).count(),
                shown().filter(|it| it.0.level > 0).count()
            );
            for (frames, when) in
                tour.frames.iter_mut().zip(["later", "start-up"]).filter(|it| !it.0.is_empty())
            {
                frames.sort_by_key(|it| it.1);
                let [median, p99, worst] =
                    [50, 99, 100].map(|it| frames[(frames.len() - 1) * it / 100].1);
                let most = frames.iter().map(|it| it.0).max().unwrap_or(0);
                println!(
                    "{} {when} frames: up to {most} tiles; median {median:.2?}, p99 {p99:.2?}, worst {worst:.2?}",
                    frames.len()
                );
            }
            let exit = |_: On<ScreenshotCaptured>, mut exit: MessageWriter<AppExit>| {
                _ = exit.write(AppExit::Success)
            };
            commands
                .spawn(Screenshot::primary_window())
                .observe(save_to_disk(tour.path.clone()))
                .observe(exit);
        }
        _ => {}
    }
}
