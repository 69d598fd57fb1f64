//! The pieces that draw nothing: the room, stairs and crossings.

use chunkboard_features::Pos;
use chunkboard_voxel::Direction;

use super::frame::Frame;
use super::miner::Miner;
use crate::Bounds;

/// For each block along a flight of stairs, the lowest and the highest layer that is dug.
const STEPS: [[i32; 2]; 9] =
    [[5, 7], [5, 7], [4, 7], [3, 6], [2, 5], [1, 4], [1, 3], [0, 2], [0, 2]];

/// The same columns, from one y to another.
fn layers(mut bounds: Bounds, lowest: i32, highest: i32) -> Bounds {
    bounds.min[1] = lowest;
    bounds.max[1] = highest;
    bounds
}

/// One block less at both ends of an axis.
fn narrowed(mut bounds: Bounds, axis: usize) -> Bounds {
    bounds.min[axis] += 1;
    bounds.max[axis] -= 1;
    bounds
}

/// Three layers under a dome, and the ways out.
pub(super) fn room(miner: &mut Miner<'_, '_, '_>, entrances: &[Bounds]) {
    let room = miner.placing.bounds;
    let floor = room.min[1];
    miner.carve(layers(room, floor + 1, floor + 3));
    for &entrance in entrances {
        miner.carve(layers(entrance, entrance.max[1] - 2, entrance.max[1]));
    }

    // As in the game, it is coarse far from the middle of the world, where floats are.
    let dome = layers(room, floor + 4, room.max[1]);
    let [width, height, depth] = dome.size().map(|blocks| blocks as f32);
    let middle_x = dome.min[0] as f32 + width / 2.0;
    let middle_z = dome.min[2] as f32 + depth / 2.0;
    for at in Pos::from(dome.min).between(dome.max.into()) {
        let x = (at.x as f32 - middle_x) / (width * 0.5);
        let y = (at.y - dome.min[1]) as f32 / height;
        let z = (at.z as f32 - middle_z) / (depth * 0.5);
        if x * x + y * y + z * z <= 1.05 {
            miner.carve_block(at);
        }
    }
}

pub(super) fn stairs(miner: &mut Miner<'_, '_, '_>, heading: Direction) {
    let frame = Frame::new(miner.placing.bounds, heading);
    for (along, ups) in (0..).zip(STEPS) {
        miner.carve(frame.stretch(ups, [along, along]));
    }
}

/// Two corridors across each other on each floor, and four pillars where there is a roof to hold.
pub(super) fn crossing(miner: &mut Miner<'_, '_, '_>, has_two_floors: bool) {
    let whole = miner.placing.bounds;
    let middle = narrowed(narrowed(whole, 0), 2);
    let mut carve_floor = |lowest: i32| {
        miner.carve(layers(narrowed(whole, 0), lowest, lowest + 2));
        miner.carve(layers(narrowed(whole, 2), lowest, lowest + 2));
    };
    let bottom = whole.min[1];
    let top = whole.max[1];
    carve_floor(bottom);
    if has_two_floors {
        carve_floor(top - 2);
        miner.carve(layers(middle, bottom + 3, bottom + 3));
    }
    for [x, z] in middle.corners() {
        if !miner.look(Pos::new(x, top + 1, z)).is_air() {
            miner.fill(Bounds::between([x, bottom, z], [x, top, z]), miner.mine.planks);
        }
    }
    miner.lay_floor();
}
