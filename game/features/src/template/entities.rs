//! A template's mobs, item frames and the like, moved and turned with it.

use chunkboard_voxel::nbt::{Tag, Value, Writer};
use chunkboard_voxel::{Direction, Mirror};

use super::contents::Resident;
use super::pose::Pose;
use crate::saved::write_position;
use crate::{Level, Pos};

/// By the number that an item frame saves.
const FRAME_SIDES: [Direction; 6] = [
    Direction::Down,
    Direction::Up,
    Direction::North,
    Direction::South,
    Direction::West,
    Direction::East,
];
/// The same for a painting.
const PAINTING_SIDES: [Direction; 4] =
    [Direction::South, Direction::West, Direction::North, Direction::East];

pub(super) fn place(resident: &Resident, level: &mut Level<'_>, pose: Pose) {
    let Ok(data) = Value::compound(&resident.data) else { return };
    let point = pose.locate_point(resident.at);
    if data.get("id").is_some() && point.iter().all(|coordinate| coordinate.is_finite()) {
        let mut out = Writer::default();
        write(&mut out, data, point, pose);
        level.add_entity(block_of(point), out.0);
    }
}

fn block_of(point: [f64; 3]) -> Pos {
    point.map(|coordinate| coordinate.floor() as i32).into()
}

/// Without its `UUID`, so that each copy gets one of its own.
fn write(out: &mut Writer, data: Value<'_>, point: [f64; 3], pose: Pose) {
    let id = data.get("id").and_then(Value::text).unwrap_or_default();
    let id = id.trim_start_matches("minecraft:");
    for (name, value) in data.entries() {
        match (name, id) {
            (b"UUID" | b"Pos" | b"Rotation" | b"block_pos" | b"TileX" | b"TileY" | b"TileZ", _) => {
            }
            (b"Facing", "item_frame" | "glow_item_frame") => {
                _ = out.byte("Facing", facing(value, &FRAME_SIDES, pose))
            }
            (b"facing", "painting") => _ = out.byte("facing", facing(value, &PAINTING_SIDES, pose)),
            (b"Passengers", _) => {
                out.list("Passengers", Tag::Compound, value.items().count());
                value.items().for_each(|passenger| write(out, passenger, point, pose));
            }
            _ => _ = out.copy(name, value),
        }
    }
    // The game arms a brute as it spawns, and never one that it loads.
    if id == "piglin_brute" && data.get("equipment").is_none() {
        out.compound("equipment").compound("mainhand");
        out.string("id", "minecraft:golden_axe").int("count", 1).end().end();
    }
    if matches!(id, "item_frame" | "glow_item_frame" | "painting" | "leash_knot") {
        write_position(out, "block_pos", block_of(point));
    }
    let mut angles = data.get("Rotation").into_iter().flat_map(Value::items).map(float);
    let yaw = turned_yaw(angles.next().unwrap_or(0.0), pose);
    let pitch = angles.next().unwrap_or(0.0);
    out.list("Pos", Tag::Double, 3).raw(point.map(f64::to_be_bytes).as_flattened());
    out.list("Rotation", Tag::Float, 2).raw([yaw, pitch].map(f32::to_be_bytes).as_flattened());
    out.end();
}

fn float(value: Value<'_>) -> f32 {
    let bytes = value.raw().try_into().ok().filter(|_| value.tag() == Tag::Float);
    bytes.map_or(0.0, f32::from_be_bytes)
}

/// Unlike a block, what hangs on a wall is turned first and then mirrored.
fn facing(number: Value<'_>, sides: &[Direction], pose: Pose) -> i8 {
    let side = sides[number.int().unwrap_or(0).unsigned_abs() as usize % sides.len()];
    let side = side.turned(pose.rotation).mirrored(pose.mirror);
    sides.iter().position(|known| *known == side).unwrap_or(0) as i8
}

fn turned_yaw(yaw: f32, pose: Pose) -> f32 {
    let yaw = match yaw % 360.0 {
        high if high >= 180.0 => high - 360.0,
        low if low < -180.0 => low + 360.0,
        within => within,
    };
    let mirrored = match pose.mirror {
        Mirror::None => yaw,
        Mirror::LeftRight => 180.0 - yaw,
        Mirror::FrontBack => -yaw,
    };
    (yaw + 90.0 * f32::from(pose.rotation as u8)) + (mirrored - yaw)
}
