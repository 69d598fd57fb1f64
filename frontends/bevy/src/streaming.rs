//! One frame's work: follow the viewers, take in what the budget allows, swap tiles.

use std::time::Instant;

use bevy::camera::visibility::NoAutoAabb;
use bevy::prelude::*;
use chunkboard::{AnyChunk, ChunkPos, DrainBudget, Event, Tile, TileChange};

use crate::{
    FrameBudget, Terrain, TerrainError, TerrainPart, TerrainStats, TerrainTile, TerrainViewer,
    TileMeshes,
};

/// The terrain that spawned an entity.
#[derive(Component)]
struct Owner(u64);

pub(crate) fn forget_replaced(world: &mut World, mut last: Local<Option<u64>>) {
    let current = world.get_resource::<Terrain>().map(|it| it.id);
    if std::mem::replace(&mut *last, current) != current {
        let mut owned = world.query::<(Entity, &Owner)>();
        let old: Vec<_> =
            owned.iter(world).filter(|it| Some(it.1.0) != current).map(|it| it.0).collect();
        old.into_iter().for_each(|entity| _ = world.despawn(entity));
    }
}

/// It has the whole world, so that spawning counts against the budget and is not deferred past it.
pub(crate) fn stream(world: &mut World, viewers: &mut QueryState<(Entity, &TerrainViewer)>) {
    let start = Instant::now();
    world.resource_scope(|world, mut terrain: Mut<Terrain>| {
        let viewers: Vec<_> =
            viewers.iter(world).map(|(entity, it)| (entity, it.distance)).collect();
        follow(world, &mut terrain, &viewers);
        // Before the drain, so that its time comes out of this frame's budget.
        terrain.horizon.update(|_, change| apply(world, change));

        let (budget, starting_up) =
            (*world.resource::<FrameBudget>(), terrain.pool.is_starting_up());
        let ((most, time), mut tiles) =
            (if starting_up { budget.startup } else { budget.normal }, 0);
        while tiles < most {
            let (before, mut next) = (Instant::now(), None);
            terrain.pool.drain(DrainBudget::UNLIMITED.at_most(1), |event| next = Some(event));
            let Some(event) = next else { break };
            tiles += usize::from(take(world, &mut terrain, event));
            // Stop while there is no time for another like it.
            if start.elapsed() + before.elapsed() >= time {
                break;
            }
        }
        *world.resource_mut::<TerrainStats>() =
            TerrainStats { tiles, time: start.elapsed(), starting_up };
    });
}

/// Where an entity is now. Its `GlobalTransform` is a frame old, and at first the origin.
fn place_of(world: &World, entity: Entity) -> Vec3 {
    let line =
        std::iter::successors(Some(entity), |&it| world.get::<ChildOf>(it).map(ChildOf::parent));
    line.filter_map(|it| world.get::<Transform>(it))
        .fold(Vec3::ZERO, |place, it| it.transform_point(place))
}

fn follow(world: &mut World, terrain: &mut Terrain, viewers: &[(Entity, u32)]) {
    let seconds = world.get_resource::<Time>().map_or(0.0, Time::delta_secs);
    terrain.horizon.retain(|id| viewers.iter().any(|it| it.0.to_bits() == id));
    terrain.places.retain(|entity, _| viewers.iter().any(|it| it.0 == *entity));
    for &(entity, distance) in viewers {
        let place = place_of(world, entity) / terrain.chunk_size;
        let moved = place - terrain.places.insert(entity, place).unwrap_or(place);
        let velocity = if seconds > 0.0 { moved / seconds } else { Vec3::ZERO };
        let IVec3 { x, y, z } = place.floor().as_ivec3();
        let placed = terrain.horizon.place(
            entity.to_bits(),
            ChunkPos { x, y, z },
            velocity.into(),
            distance,
        );
        if let Err(error) = placed {
            world.entity_mut(entity).remove::<TerrainViewer>();
            report(world, format!("the TerrainViewer of {entity} was removed: {error}"));
        }
    }
}

fn apply(world: &mut World, change: TileChange<'_, Entity>) {
    let (entity, visibility) = match change {
        TileChange::Show(&entity) => (entity, Visibility::Inherited),
        TileChange::Hide(&entity) => (entity, Visibility::Hidden),
        TileChange::Drop(entity) => {
            let _ = world.try_despawn(entity);
            return;
        }
        _ => return,
    };
    if let Some(mut current) = world.get_mut::<Visibility>(entity) {
        *current = visibility;
    }
}

/// Returns whether the event brought a tile.
fn take(world: &mut World, terrain: &mut Terrain, event: Event) -> bool {
    let Terrain { horizon, levels, collision, colliders, chunk_size, id, .. } = terrain;
    let mut brought = false;
    let make = |tile: Tile, chunk: AnyChunk, old: Option<Entity>| {
        brought = true;
        let meshes =
            chunk.typed(levels[usize::from(tile.level)]).ok().and_then(|it| it.into_value().ok());
        if meshes.is_none() {
            report(
                world,
                format!("{tile:?} cannot be taken; declare its stage with TileMeshes::stage"),
            );
        }
        let entity = old.filter(|&it| world.get_entity(it).is_ok()).unwrap_or_else(|| {
            let (ChunkPos { x, y, z }, width) = (tile.area().min(), (1u32 << tile.level) as f32);
            let transform =
                Transform::from_translation(IVec3::new(x, y, z).as_vec3() * *chunk_size);
            let transform = transform.with_scale(Vec3::new(width, 1.0, width));
            world.spawn((TerrainTile(tile), Owner(*id), transform, Visibility::Hidden)).id()
        });
        fill(world, entity, meshes.unwrap_or_default());
        entity
    };
    match (horizon.handle(event, make), *collision) {
        (Some(Event::Ready(chunk)), Some(stage)) => {
            if let Ok(chunk) = chunk.typed(stage) {
                let (pos, boxes) =
                    (chunk.pos(), chunk.into_value().unwrap_or_else(|it| (*it).clone()));
                let old = colliders.insert(pos, world.spawn((boxes, Owner(*id))).id());
                old.into_iter().for_each(|old| _ = world.try_despawn(old));
            }
        }
        (Some(Event::Left { stage, pos, .. }), Some(collision)) if stage == collision.id() => {
            colliders.remove(&pos).into_iter().for_each(|old| _ = world.try_despawn(old));
        }
        (
            Some(
                Event::Failed { failure, .. }
                | Event::EditFailed { failure, .. }
                | Event::Overdue { failure, .. },
            ),
            _,
        ) => report(world, failure.to_string()),
        (Some(Event::SaveFailed { failure, .. }), _) => {
            report(world, format!("cannot save: {failure}"))
        }
        (Some(Event::Panicked { message, .. } | Event::Broken { reason: message, .. }), _) => {
            report(world, message)
        }
        _ => {}
    }
    brought
}

/// Gives a tile these parts. One that it has keeps its entity and its handle, so no frame lacks it.
fn fill(world: &mut World, tile: Entity, meshes: TileMeshes) {
    let children = world.get::<Children>(tile).into_iter().flatten();
    let part = |&child: &Entity| {
        Some((child, *world.get::<TerrainPart>(child)?, world.get::<Mesh3d>(child)?.id()))
    };
    let mut old: Vec<_> = children.filter_map(part).collect();
    for (part, mesh, bounds) in meshes.0 {
        let mut assets = world.resource_mut::<Assets<Mesh>>();
        if let Some((child, _, asset)) = old.extract_if(.., |it| it.1.0 == part).next() {
            let _ = assets.insert(asset, mesh);
            world.entity_mut(child).insert(bounds);
        } else {
            let mesh = Mesh3d(assets.add(mesh));
            world.spawn((
                TerrainPart(part),
                mesh,
                bounds,
                NoAutoAabb,
                Visibility::Inherited,
                ChildOf(tile),
            ));
        }
    }
    old.into_iter().for_each(|it| _ = world.despawn(it.0));
}

fn report(world: &mut World, message: String) {
    error!("{message}");
    world.write_message(TerrainError { message });
}
