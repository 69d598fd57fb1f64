//! Whether a shape of a block fills one of its sides.

use chunkboard_voxel::Shape;

use crate::prelude::*;

pub fn covers(block: Block, shape: Shape, side: Direction) -> bool {
    let axis = side.axis() as usize;
    let depth = if side.step()[axis] > 0 { 15.99 } else { 0.01 };
    let boxes = block.boxes(shape);
    let is_filled = |across: u8, along: u8| {
        let mut point = [depth; 3];
        point[(axis + 1) % 3] = f32::from(across) + 0.5;
        point[(axis + 2) % 3] = f32::from(along) + 0.5;
        boxes.iter().any(|ends| (0..3).all(|nth| (ends[nth]..ends[nth + 3]).contains(&point[nth])))
    };
    boxes == [[0.0, 0.0, 0.0, 16.0, 16.0, 16.0]]
        || (0..16).all(|across| (0..16).all(|along| is_filled(across, along)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stairs_cover_their_back_and_glass_hides_nothing() {
        let stairs = block!("oak_stairs[facing=north]");
        assert!(covers(stairs, Shape::Occlusion, Direction::North));
        assert!(!covers(stairs, Shape::Occlusion, Direction::South));
        assert!(covers(block!("glass"), Shape::Collision, Direction::Up));
        assert!(!covers(block!("glass"), Shape::Occlusion, Direction::Up));
    }
}
